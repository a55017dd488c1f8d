//! Agreeing on sends and receives, and finding ranks that wait for each other.

use std::time::Duration;

use super::{Cause, Party, describe, disagreement};
use crate::call::Half;
use crate::link::{Direction, Link, Note, Offer, Transfer};
use crate::wait::Wait;

/// How long a rank waits in a send or a receive before it looks for a cycle of waits.
const SUSPICION: Duration = Duration::from_millis(100);

/// A half of the call in hand.
struct Side<'a> {
    direction: Direction,
    half: Half,
    stage: Stage<'a>,
}

enum Stage<'a> {
    Offered,
    Moving(Transfer<'a>),
    Over(Result<(), Cause>),
}

impl Party {
    /// Carries out a send, a receive or both. Each is started once its peer is known to match it, and
    /// is seen through even if the other fails.
    pub fn pair<'a>(
        &mut self,
        link: &dyn Link,
        turn: u64,
        halves: impl IntoIterator<Item = (Direction, Half)>,
        mut start: impl FnMut(Direction, Half) -> Transfer<'a>,
    ) -> Result<(), Cause> {
        let offer = |(direction, half): (Direction, Half)| {
            let offer = Offer { direction, shape: half.shape, turn, collectives: self.collectives };
            link.post(half.peer, Note::Offer(offer));
            Side { direction, half, stage: Stage::Offered }
        };
        let mut sides: Vec<_> = halves.into_iter().map(offer).collect();
        let (wait, mut patience, mut has_probed) = (Wait::start(), Duration::ZERO, false);
        let mut passed_on = Vec::new();
        loop {
            self.collect(link, patience);
            for side in &mut sides {
                if let Stage::Offered = side.stage {
                    match self.answer(side) {
                        Some(Ok(())) => {
                            side.stage = Stage::Moving(start(side.direction, side.half))
                        }
                        Some(failure) => side.stage = Stage::Over(failure),
                        None => {}
                    }
                }
                if let Stage::Moving(transfer) = &mut side.stage
                    && transfer()
                {
                    side.stage = Stage::Over(Ok(()));
                }
            }
            if !has_probed && wait.so_far() > SUSPICION {
                has_probed = true;
                probe(link, &sides, &[(self.rank, turn)]);
            }
            self.follow_probes(link, turn, &mut sides, &mut passed_on);
            if sides.iter().all(|side| matches!(side.stage, Stage::Over(_))) {
                return sides.into_iter().try_for_each(|side| match side.stage {
                    Stage::Over(result) => result,
                    _ => Ok(()),
                });
            }
            patience = if sides.iter().any(|side| matches!(side.stage, Stage::Moving(_))) {
                std::thread::yield_now();
                Duration::ZERO
            } else {
                wait.pause()
            };
        }
    }

    /// What the peer says to an offer, if it has said anything yet.
    fn answer(&mut self, side: &Side<'_>) -> Option<Result<(), Cause>> {
        let Half { peer, shape } = side.half;
        let offer = self.remove(peer, |note| match *note {
            Note::Offer(offer) if offer.direction != side.direction => Some(offer),
            _ => None,
        });
        match offer {
            Some(offer) if offer.shape == shape => Some(Ok(())),
            Some(offer) => {
                let theirs =
                    describe(offer.direction, Half { peer: self.rank, shape: offer.shape });
                Some(Err(disagreement(
                    (self.rank, describe(side.direction, side.half)),
                    (peer, theirs),
                )))
            }
            None => self.notes.iter().find_map(|(from, note)| match note {
                Note::End { cause, .. } if *from == peer => Some(Err(cause.clone())),
                _ => None,
            }),
        }
    }

    /// Passes on the probes of ranks that wait for a later call of this one. One that comes back
    /// to where it started has found ranks that wait for each other.
    fn follow_probes(
        &mut self,
        link: &dyn Link,
        turn: u64,
        sides: &mut [Side<'_>],
        passed_on: &mut Vec<[(usize, u64); 2]>,
    ) {
        let is_probe = |(_, note): &mut (usize, Note)| matches!(note, Note::Probe { .. });
        for (sender, note) in self.notes.extract_if(.., is_probe).collect::<Vec<_>>() {
            let Note::Probe { mut path } = note else { continue };
            let is_waiting = self.notes.iter().any(|(from, note)| {
                matches!(note, Note::Offer(offer) if *from == sender && path.last() == Some(&(sender, offer.turn)))
            });
            if !is_waiting {
                continue;
            }
            path.push((self.rank, turn));
            if path[0] == (self.rank, turn) {
                let ranks: Vec<_> = path.iter().map(|(rank, _)| format!("rank {rank}")).collect();
                for side in sides.iter_mut().filter(|side| side.awaits() == Some(path[1].0)) {
                    side.stage = Stage::Over(Err(format!(
                        "the ranks disagree: rank {} {}, but each of these waits for the next: {}. \
                         A send ends only with its receive, so use `exchange` to do both at once",
                        self.rank,
                        describe(side.direction, side.half),
                        ranks.join(", ")
                    )));
                }
            } else if !passed_on.contains(&[path[0], path[1]]) {
                passed_on.push([path[0], path[1]]);
                probe(link, sides, &path);
            }
        }
    }
}

impl Side<'_> {
    /// The peer, if it has yet to answer.
    fn awaits(&self) -> Option<usize> {
        matches!(self.stage, Stage::Offered).then_some(self.half.peer)
    }
}

fn probe(link: &dyn Link, sides: &[Side<'_>], path: &[(usize, u64)]) {
    for peer in sides.iter().filter_map(Side::awaits) {
        link.post(peer, Note::Probe { path: path.into() });
    }
}
