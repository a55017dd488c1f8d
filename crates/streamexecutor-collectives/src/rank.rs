//! One rank's calls, taking their turns, and its end.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use streamexecutor::{Error, ErrorKind, Result};

use crate::agree::{Cause, Party};
use crate::call::{Call, Half};
use crate::link::{Addresses, Direction, Link};
use crate::wait::lock;

/// The most bytes of a fault's message that other ranks get. MPI sends so few without a receiver.
const MAX_CAUSE: usize = 1500;

pub struct Rank {
    pub index: usize,
    pub size: usize,
    pub link: Arc<dyn Link>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The calls that have been queued, and those of them that are over.
    made: u64,
    finished: u64,
    /// The running call has it.
    party: Option<Party>,
    /// No call starts once there is one.
    failure: Option<Cause>,
    /// No more calls are made.
    has_left: bool,
    /// The other ranks have been told of either.
    has_ended: bool,
}

impl Rank {
    pub fn new(index: usize, size: usize, link: Arc<dyn Link>) -> Arc<Self> {
        let state = Mutex::new(State { party: Some(Party::new(index, size)), ..State::default() });
        Arc::new(Self { index, size, link, state, changed: Condvar::new() })
    }

    /// Gives the next call its turn. It must be run, or else the rank must [fail](Self::fail).
    pub fn next_turn(&self, call: &Call) -> Result<u64> {
        let mut state = lock(&self.state);
        if let Some(cause) = &state.failure {
            return Err(failure(call, cause));
        }
        if state.has_left {
            let message = format!("{}: MPI has been finalized", call.name());
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        state.made += 1;
        Ok(state.made - 1)
    }

    /// Takes back the last turn, whose call could not be queued.
    pub fn cancel_turn(&self) {
        self.change(|state| state.made -= 1);
    }

    /// Waits for a call's turn, and carries it out with the other ranks.
    ///
    /// # Safety
    ///
    /// The addresses are of arrays that fit the call, as [`Link::collective`] has it.
    pub unsafe fn run(&self, turn: u64, call: &Call, memory: Addresses) -> Result<()> {
        let link = &*self.link;
        self.in_turn(turn, call, |party| match *call {
            Call::Collective(collective) => {
                party.join(link, collective)?;
                if collective.shape.byte_len() > 0 {
                    // SAFETY: all ranks have agreed on the call, and the rest is the caller's contract.
                    unsafe { link.collective(&collective, memory) };
                }
                Ok(())
            }
            Call::Pair { send, receive, .. } => {
                let moving = halves(send, receive).filter(|(_, half)| half.shape.byte_len() > 0);
                link.expect_transfers(moving.count());
                party.pair(link, turn, halves(send, receive), |direction, half| {
                    let byte_len = half.shape.byte_len();
                    // SAFETY: the peer has agreed to the length, and `pair` sees the transfer through.
                    unsafe {
                        match direction {
                            _ if byte_len == 0 => Box::new(|| true),
                            Direction::Send => link.send(
                                half.peer,
                                std::ptr::slice_from_raw_parts(memory.from, byte_len),
                            ),
                            Direction::Receive => link.receive(
                                half.peer,
                                std::ptr::slice_from_raw_parts_mut(memory.to, byte_len),
                            ),
                        }
                    }
                })
            }
        })
    }

    fn in_turn(
        &self,
        turn: u64,
        call: &Call,
        work: impl FnOnce(&mut Party) -> Result<(), Cause>,
    ) -> Result<()> {
        let mut state = self.wait_until(|state| state.finished == turn || state.failure.is_some());
        if let Some(cause) = &state.failure {
            return Err(failure(call, cause));
        }
        let mut party = state.party.take().expect("one call runs at a time");
        drop(state);
        let result = work(&mut party);
        let result = self.link.status().and(result);
        self.link.flush();
        self.change(|state| {
            (state.party, state.finished) = (Some(party), turn + 1);
            state.failure = state.failure.take().or(result.clone().err());
        });
        result.map_err(|cause| failure(call, &cause))
    }

    /// Starts no more calls, and tells the other ranks why once the running one is over.
    pub fn fail(&self, fault: &Error) {
        let message = &fault.message()[..fault.message().floor_char_boundary(MAX_CAUSE)];
        let cause = format!("rank {} failed: {message}", self.index);
        self.change(|state| _ = state.failure.get_or_insert(cause));
    }

    /// Tells the other ranks, once the queued calls are over, that no more will come.
    pub fn leave(&self) {
        self.change(|state| state.has_left = true);
    }

    #[cfg(feature = "mpi")]
    pub fn has_ended(&self) -> bool {
        lock(&self.state).has_ended
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        let is_over = state.failure.is_some() || state.has_left && state.finished == state.made;
        if let Some(party) = state.party.as_ref().filter(|_| is_over && !state.has_ended) {
            let left = || {
                format!("rank {} has dropped its communicator without making this call", self.index)
            };
            party.end(&*self.link, &state.failure.clone().unwrap_or_else(left));
            state.has_ended = true;
            self.link.end();
        }
        self.changed.notify_all();
    }

    fn wait_until(&self, is_met: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_while(lock(&self.state), |state| !is_met(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }
}

fn halves(send: Option<Half>, receive: Option<Half>) -> impl Iterator<Item = (Direction, Half)> {
    let send = send.map(|half| (Direction::Send, half));
    send.into_iter().chain(receive.map(|half| (Direction::Receive, half)))
}

fn failure(call: &Call, cause: &str) -> Error {
    Error::new(ErrorKind::Fault, format!("{}: {cause}", call.name()))
}
