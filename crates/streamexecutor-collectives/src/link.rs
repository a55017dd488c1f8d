//! What carries notes and data between ranks.

use std::time::Duration;

use crate::call::{Call, Collective, Shape};

/// What ranks tell each other in order to agree on a call.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Note {
    /// The sender is in its collective of this number, and so is each rank that it has heard of.
    Arrived { number: u64, call: Collective },
    /// The sender is ready to send to the addressee, or to receive from it.
    Offer(Offer),
    /// Each rank of the path has waited long for the next to take its offer of the given turn.
    Probe { path: Vec<(usize, u64)> },
    /// NCCL has failed on the sender, so all ranks give it up.
    Abort { cause: String },
    /// The sender's last note. It takes part in no collective from this number on.
    End { collectives: u64, cause: String },
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Offer {
    pub direction: Direction,
    pub shape: Shape,
    /// The number of the sender's call, among all that it has made.
    pub turn: u64,
    /// How many of the earlier calls were collectives.
    pub collectives: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Direction {
    Send,
    Receive,
}

/// A call's source and destination. One that the call does not have is null.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub from: *const u8,
    pub to: *mut u8,
}

// SAFETY: they are only numbers, and each use of them is unsafe.
unsafe impl Send for Addresses {}

/// Data on its way. Calling it makes progress, and says whether all has been moved.
pub type Transfer<'a> = Box<dyn FnMut() -> bool + 'a>;

/// One rank's connection to all the ranks, itself included. One thread uses it at a time.
pub trait Link: Send + Sync {
    /// Sends a note, without waiting. Those from one rank to another keep their order.
    fn post(&self, to: usize, note: Note);

    /// Helps posted notes on their way, before a time in which the link is not used.
    fn flush(&self) {}

    /// Whether each rank has a thread of its own to make its calls on.
    fn has_own_threads(&self) -> bool {
        false
    }

    /// The next note and its sender. It may wait for one, for `patience` at most.
    fn take(&self, patience: Duration) -> Option<(usize, Note)>;

    /// Says that the rank has posted its last note.
    fn end(&self) {}

    /// Whether a call's addresses are of the rank's GPU, instead of the host.
    fn takes_device_memory(&self, _call: &Call) -> bool {
        false
    }

    /// Why data can no longer be moved, in which case the last call's may not have been.
    fn status(&self) -> Result<(), String> {
        Ok(())
    }

    /// Says how many sends and receives the call in hand starts, if their peers agree.
    fn expect_transfers(&self, _count: usize) {}

    /// Carries out a collective that moves data.
    ///
    /// # Safety
    ///
    /// Every rank makes this call. The addresses are of arrays that fit it and that nothing else
    /// uses meanwhile. They do not overlap, but those of an `all_reduce` may be equal. The root of a
    /// broadcast has only a source, and the other ranks only a destination.
    unsafe fn collective(&self, call: &Collective, memory: Addresses);

    /// Starts to send bytes.
    ///
    /// # Safety
    ///
    /// The peer receives as many. The result is called until it is true, and the bytes are valid and
    /// unchanged until then.
    unsafe fn send(&self, to: usize, bytes: *const [u8]) -> Transfer<'_>;

    /// Starts to receive bytes.
    ///
    /// # Safety
    ///
    /// As for [`Link::send`], and nothing else reads the bytes either.
    unsafe fn receive(&self, from: usize, bytes: *mut [u8]) -> Transfer<'_>;
}
