//! A link whose data goes through NCCL. Its notes, and what NCCL cannot reduce, take another link.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use streamexecutor::{Error, Result};

use super::member::{Member, Message, data_type};
use crate::agree::Cause;
use crate::call::{Call, Collective, Pattern};
use crate::link::{Addresses, Link, Note, Transfer};
use crate::wait::{Wait, lock};

/// How long half of an exchange waits for the other's peer, before it starts alone. A peer may need
/// the first half before it can come for the second, so one must start. But around a ring, halves
/// that all start alone wait for each other, so this is far longer than a note takes.
const LONELY: Duration = Duration::from_millis(50);
/// It also looks so often, in case the process was stopped for that time.
const LONELY_LOOKS: u32 = 100;

/// Where the members of a group in one process go. They are closed together, by the last to end,
/// since closing one can wait for the others.
#[derive(Default)]
pub struct Closer(Mutex<Vec<Member>>);

impl Drop for Closer {
    fn drop(&mut self) {
        Member::close_all(std::mem::take(&mut lock(&self.0)));
    }
}

pub struct NcclLink {
    inner: Arc<dyn Link>,
    rank: usize,
    size: usize,
    state: Mutex<State>,
}

struct State {
    /// Or why NCCL has been given up.
    member: Result<Member, Cause>,
    /// Those that came while this link was looking for an abort.
    notes: VecDeque<(usize, Note)>,
    pair: Pair,
    /// `None` if the owner of the link closes the member.
    closer: Option<Arc<Closer>>,
}

/// The halves of the exchange in hand, on their way from `expected` to `finished`.
#[derive(Default)]
struct Pair {
    expected: usize,
    agreed: Vec<Message>,
    started: usize,
    finished: usize,
    /// Since when, and for how many looks, a half has waited for the other.
    waited: Option<(Wait, u32)>,
}

impl NcclLink {
    /// Joins a group, which fails if any rank does. It ends once all have joined or one has failed.
    pub fn join(
        member: Result<Member>,
        inner: Arc<dyn Link>,
        (rank, size): (usize, usize),
        closer: Option<Arc<Closer>>,
    ) -> Result<Self, Cause> {
        let state = State {
            member: Err(Cause::new()),
            notes: VecDeque::new(),
            pair: Pair::default(),
            closer,
        };
        let link = Self { inner, rank, size, state: Mutex::new(state) };
        let mut state = lock(&link.state);
        state.member = member.map_err(|error| link.raise(&error));
        link.finish(&mut state);
        drop(state);
        link.status().map(|()| link)
    }

    /// Aborts a communicator that other ranks have failed to join.
    pub fn abort(&self) {
        drop(self.take_member());
    }

    /// Takes the communicator away, once the rank makes no more calls.
    pub fn take_member(&self) -> Option<Member> {
        std::mem::replace(&mut lock(&self.state).member, Err("NCCL has been closed".into())).ok()
    }

    /// Tells the other ranks to give up. That comes before this one does, as an abort can send junk.
    fn raise(&self, error: &Error) -> Cause {
        let cause = format!("rank {} failed: {}", self.rank, error.message());
        for to in (0..self.size).filter(|&to| to != self.rank) {
            self.inner.post(to, Note::Abort { cause: cause.clone() });
        }
        self.inner.flush();
        cause
    }

    /// Uses the member, unless it has been given up or this fails.
    fn attempt<T>(
        &self,
        state: &mut State,
        work: impl FnOnce(&mut Member) -> Result<T>,
    ) -> Option<T> {
        let result = work(state.member.as_mut().ok()?);
        result.map_err(|error| state.member = Err(self.raise(&error))).ok()
    }

    /// Whether the member's last call is over, for better or worse.
    fn is_done(&self, state: &mut State) -> bool {
        let is_done = self.attempt(state, Member::is_done);
        while let Some(note) = self.inner.take(Duration::ZERO) {
            state.keep(note);
        }
        is_done != Some(false) || state.member.is_err()
    }

    fn finish(&self, state: &mut State) {
        let wait = Wait::start();
        while !self.is_done(state) {
            std::thread::sleep(wait.pause());
        }
    }

    /// # Safety
    ///
    /// As for [`Link::send`] and [`Link::receive`], with this GPU's memory.
    unsafe fn transfer(&self, message: Message) -> Transfer<'_> {
        let pair = &mut lock(&self.state).pair;
        let place = pair.started + pair.agreed.len();
        pair.agreed.push(message);
        Box::new(move || {
            let state = &mut *lock(&self.state);
            if state.pair.finished < state.pair.started && self.is_done(state) {
                state.pair.finished = state.pair.started;
            }
            if let Some(messages) = state.pair.next_group(self.rank) {
                // SAFETY: the caller's contract, and the last group has finished.
                self.attempt(state, |member| unsafe { member.group(messages.into_iter()) });
            }
            place < state.pair.finished || state.member.is_err()
        })
    }
}

impl State {
    fn keep(&mut self, note: (usize, Note)) {
        match note {
            (_, Note::Abort { cause }) if self.member.is_ok() => self.member = Err(cause),
            (_, Note::Abort { .. }) => {}
            note => self.notes.push_back(note),
        }
    }
}

impl Pair {
    /// The halves to start now.
    fn next_group(&mut self, rank: usize) -> Option<Vec<Message>> {
        let (Message::Send { to: peer, .. } | Message::Receive { from: peer, .. }) =
            *self.agreed.first()?;
        let (wait, looks) = self.waited.get_or_insert_with(|| (Wait::start(), 0));
        *looks = looks.saturating_add(1);
        let is_lonely = peer != rank && *looks > LONELY_LOOKS && wait.so_far() > LONELY;
        let are_all_here = self.started + self.agreed.len() == self.expected;
        (self.finished == self.started && (are_all_here || is_lonely)).then(|| {
            self.started += self.agreed.len();
            std::mem::take(&mut self.agreed)
        })
    }
}

impl Link for NcclLink {
    fn post(&self, to: usize, note: Note) {
        self.inner.post(to, note);
    }

    fn flush(&self) {
        self.inner.flush();
    }

    fn take(&self, patience: Duration) -> Option<(usize, Note)> {
        let mut state = lock(&self.state);
        if state.notes.is_empty() {
            state.keep(self.inner.take(patience)?);
        }
        state.notes.pop_front()
    }

    fn end(&self) {
        let closer = lock(&self.state).closer.take();
        closer.inspect(|closer| lock(&closer.0).extend(self.take_member()));
    }

    fn takes_device_memory(&self, call: &Call) -> bool {
        use Pattern::{AllReduce, ReduceScatter};
        match call {
            Call::Collective(Collective {
                pattern: AllReduce(number, _) | ReduceScatter(number, _),
                ..
            }) => data_type(*number).is_some(),
            _ => true,
        }
    }

    fn status(&self) -> Result<(), Cause> {
        lock(&self.state).member.as_ref().map(drop).map_err(Cause::clone)
    }

    unsafe fn collective(&self, call: &Collective, memory: Addresses) {
        if !self.takes_device_memory(&Call::Collective(*call)) {
            // SAFETY: the contract is the same, and the memory is the host's.
            return unsafe { self.inner.collective(call, memory) };
        }
        let state = &mut lock(&self.state);
        // SAFETY: the caller's contract, and every call is finished before its step ends.
        self.attempt(state, |member| unsafe { member.collective(call, memory) });
        self.finish(state);
    }

    fn expect_transfers(&self, count: usize) {
        lock(&self.state).pair = Pair { expected: count, ..Pair::default() };
    }

    unsafe fn send(&self, to: usize, bytes: *const [u8]) -> Transfer<'_> {
        // SAFETY: the contract is the same.
        unsafe { self.transfer(Message::Send { to, bytes }) }
    }

    unsafe fn receive(&self, from: usize, bytes: *mut [u8]) -> Transfer<'_> {
        // SAFETY: the contract is the same.
        unsafe { self.transfer(Message::Receive { from, bytes }) }
    }
}
