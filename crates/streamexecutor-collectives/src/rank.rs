//! One rank's calls, taking their turns, and its end.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use streamexecutor::{Error, ErrorKind, Result};

use crate::agree::{Cause, Party};
use crate::call::{Call, Half};
use crate::link::{Addresses, Direction, Link};
use crate::wait::lock;

/// The most bytes of a fault's message that other ranks get. MPI sends so few without a receiver.
const MAX_CAUSE: usize = 1500;

/// The most bytes that a caller moves itself, and how long it waits for the other ranks first. A
/// library thread takes about 30 µs to start and to hand back, and the wait must outlast that.
const BRIEF: (usize, Duration) = (64 << 10, Duration::from_micros(100));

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
    /// The calls that wait for their turn.
    waiting: usize,
    /// The running call has it.
    party: Option<Party>,
    /// No call starts once there is one.
    failure: Option<Cause>,
    /// No more calls are made.
    has_left: bool,
    /// The other ranks have been told of either.
    has_ended: bool,
}

impl State {
    fn is_between_calls(&self) -> bool {
        self.party.as_ref().is_some_and(|party| !party.is_joining())
    }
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

    /// Starts on a small collective, and says whether the ranks agree on it soon. It must be run.
    pub fn agree_briefly(&self, turn: u64, call: &Call) -> bool {
        let Call::Collective(call) = *call else { return false };
        let mut state = lock(&self.state);
        let may_start = state.finished == turn && state.failure.is_none();
        may_start
            && self.link.has_own_threads()
            && call.shape.byte_len() <= BRIEF.0 / self.size
            && state.party.as_mut().is_some_and(|party| party.try_join(&*self.link, call, BRIEF.1))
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
        let mut state = lock(&self.state);
        state.waiting += 1;
        let is_early = |state: &mut State| state.finished < turn && state.failure.is_none();
        state = self.changed.wait_while(state, is_early).unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        if let Some(cause) = &state.failure
            && (state.finished != turn || state.is_between_calls())
        {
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
        if is_over
            && !state.has_ended
            && state.is_between_calls()
            && let Some(party) = &state.party
        {
            let left = || {
                format!("rank {} has dropped its communicator without making this call", self.index)
            };
            party.end(&*self.link, &state.failure.clone().unwrap_or_else(left));
            state.has_ended = true;
            self.link.end();
        }
        if state.waiting > 0 {
            self.changed.notify_all();
        }
    }
}

fn halves(send: Option<Half>, receive: Option<Half>) -> impl Iterator<Item = (Direction, Half)> {
    let send = send.map(|half| (Direction::Send, half));
    send.into_iter().chain(receive.map(|half| (Direction::Receive, half)))
}

fn failure(call: &Call, cause: &str) -> Error {
    Error::new(ErrorKind::Fault, format!("{}: {cause}", call.name()))
}
