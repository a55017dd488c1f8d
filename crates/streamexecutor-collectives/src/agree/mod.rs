//! How ranks make sure that they are in matching calls, before any data moves.
//!
//! Neither MPI nor NCCL can leave a transfer that has begun. So a rank that has announced a call
//! stays in it until it either hears the same from all concerned, or has proof that one of them will
//! never come. Then all of them move data, or none does.

mod collective;
mod pair;

use std::time::Duration;

use self::collective::Joining;
use crate::call::Half;
use crate::link::{Direction, Link, Note};

/// Why a call cannot be carried out. It names the ranks at fault.
pub type Cause = String;

/// One rank's side of the protocol.
pub struct Party {
    rank: usize,
    size: usize,
    /// The collectives that have been agreed.
    collectives: u64,
    /// How far it has got with the next, if it has announced that.
    joining: Option<Joining>,
    /// What has arrived and is not yet dealt with, in order.
    notes: Vec<(usize, Note)>,
}

impl Party {
    pub fn new(rank: usize, size: usize) -> Self {
        Self { rank, size, collectives: 0, joining: None, notes: Vec::new() }
    }

    /// Tells every rank that this one makes no more calls.
    pub fn end(&self, link: &dyn Link, cause: &str) {
        for to in (0..self.size).filter(|&to| to != self.rank) {
            link.post(to, Note::End { collectives: self.collectives, cause: cause.into() });
        }
        link.flush();
    }

    fn collect(&mut self, link: &dyn Link, patience: Duration) {
        let mut next = link.take(patience);
        while let Some(note) = next {
            self.notes.push(note);
            next = link.take(Duration::ZERO);
        }
    }

    /// Takes out the first note of a peer in which `find` finds something.
    fn remove<T>(&mut self, peer: usize, find: impl Fn(&Note) -> Option<T>) -> Option<T> {
        let mut notes = self.notes.iter().enumerate().filter(|(_, (from, _))| *from == peer);
        let (index, found) = notes.find_map(|(index, (_, note))| Some((index, find(note)?)))?;
        self.notes.remove(index);
        Some(found)
    }
}

fn describe(direction: Direction, Half { peer, shape }: Half) -> String {
    match direction {
        Direction::Send => format!("sends {shape} to rank {peer}"),
        Direction::Receive => format!("receives {shape} from rank {peer}"),
    }
}

/// The lower rank comes first, so that both sides say the same.
fn disagreement(own: (usize, String), theirs: (usize, String)) -> Cause {
    let [(first, does), (second, also)] =
        if own.0 <= theirs.0 { [own, theirs] } else { [theirs, own] };
    format!("the ranks disagree: rank {first} {does}, and rank {second} {also}")
}
