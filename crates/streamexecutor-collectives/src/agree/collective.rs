//! Agreeing on a collective.

use std::time::Duration;

use super::{Cause, Party, describe, disagreement};
use crate::call::{Collective, Half};
use crate::link::{Link, Note};
use crate::wait::Wait;

pub(super) enum Joining {
    /// It waits for the rank so many places before it.
    Round(usize),
    Over(Result<(), Cause>),
}

impl Party {
    pub fn is_joining(&self) -> bool {
        self.joining.is_some()
    }

    /// Returns once every rank is known to be in this collective.
    pub fn join(&mut self, link: &dyn Link, call: Collective) -> Result<(), Cause> {
        self.try_join(link, call, Duration::MAX);
        let Some(Joining::Over(verdict)) = self.joining.take() else {
            unreachable!("it has no limit")
        };
        verdict.inspect(|()| self.collectives += 1)
    }

    /// Works towards [`Party::join`], which must follow, and says whether that will return at once.
    /// Each round doubles the number of ranks that one has heard of.
    pub fn try_join(&mut self, link: &dyn Link, call: Collective, limit: Duration) -> bool {
        let (rank, size, number) = (self.rank, self.size, self.collectives);
        let start_round = |distance: usize| {
            if distance >= size {
                return Joining::Over(Ok(()));
            }
            link.post((rank + distance) % size, Note::Arrived { number, call });
            Joining::Round(distance)
        };
        let mut joining = self.joining.take().unwrap_or_else(|| start_round(1));
        let mut wait = Wait::start();
        while let Joining::Round(distance) = joining {
            let peer = (rank + size - distance) % size;
            let arrived = self.remove(peer, |note| match *note {
                Note::Arrived { number: theirs, call } if theirs == number => Some(call),
                _ => None,
            });
            match arrived {
                Some(theirs) if theirs == call => {
                    (joining, wait) = (start_round(2 * distance), Wait::start())
                }
                Some(theirs) => {
                    let (own, theirs) = (format!("calls {call}"), format!("calls {theirs}"));
                    joining = Joining::Over(Err(disagreement((rank, own), (peer, theirs))));
                }
                None if wait.so_far() > limit => break,
                None => match self.check_all_can_come(call) {
                    Ok(()) => self.collect(link, wait.pause()),
                    failure => joining = Joining::Over(failure),
                },
            }
        }
        matches!(self.joining.insert(joining), Joining::Over(_))
    }

    fn check_all_can_come(&self, call: Collective) -> Result<(), Cause> {
        // An end comes first: a rank that has failed leaves its last offer behind.
        let end = self.notes.iter().find_map(|(_, note)| match note {
            Note::End { collectives, cause } if *collectives <= self.collectives => Some(cause),
            _ => None,
        });
        let stray = || {
            self.notes.iter().find_map(|(peer, note)| match note {
                Note::Offer(offer) if offer.collectives <= self.collectives => {
                    let theirs =
                        describe(offer.direction, Half { peer: self.rank, shape: offer.shape });
                    Some(disagreement((self.rank, format!("calls {call}")), (*peer, theirs)))
                }
                _ => None,
            })
        };
        end.cloned().or_else(stray).map_or(Ok(()), Err)
    }
}
