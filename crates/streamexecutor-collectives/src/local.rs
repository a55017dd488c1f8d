//! Ranks in one process, which read and write each other's host memory.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{ptr, slice};

use crate::call::{Collective, Pattern};
use crate::link::{Addresses, Link, Note, Transfer};
use crate::number::{Arithmetic, Reduction, Select};
use crate::wait::{lock, poll_until};

/// How much is reduced at a time. It stays in the first-level cache while each rank's is added.
const BLOCK_BYTES: usize = 8 << 10;

struct Group {
    seats: Vec<Seat>,
    /// How often any rank has reached a barrier.
    arrivals: AtomicUsize,
}

/// What the other ranks see of one.
struct Seat {
    notes: Sender<(usize, Note)>,
    /// The memory of its last collective.
    memory: Mutex<Option<Addresses>>,
    /// The receiver and the source of its send, until that has been copied.
    sent: Mutex<Option<(usize, Addresses)>>,
}

pub struct LocalLink {
    rank: usize,
    notes: Mutex<Receiver<(usize, Note)>>,
    group: Arc<Group>,
}

/// A link for each rank.
pub fn links(size: usize) -> impl Iterator<Item = LocalLink> {
    let (senders, receivers): (Vec<_>, Vec<_>) = (0..size).map(|_| channel()).unzip();
    let seat = |notes| Seat { notes, memory: Mutex::default(), sent: Mutex::default() };
    let seats = senders.into_iter().map(seat).collect();
    let group = Arc::new(Group { seats, arrivals: AtomicUsize::new(0) });
    let link =
        move |(rank, notes)| LocalLink { rank, notes: Mutex::new(notes), group: group.clone() };
    receivers.into_iter().enumerate().map(link)
}

impl Group {
    fn barrier(&self) {
        let all = (self.arrivals.fetch_add(1, AcqRel) + 1).next_multiple_of(self.seats.len());
        poll_until(|| self.arrivals.load(Acquire) >= all);
    }
}

impl Link for LocalLink {
    fn post(&self, to: usize, note: Note) {
        // A rank that is gone has said so in its last note.
        _ = self.group.seats[to].notes.send((self.rank, note));
    }

    fn take(&self, patience: Duration) -> Option<(usize, Note)> {
        let notes = lock(&self.notes);
        if patience.is_zero() { notes.try_recv().ok() } else { notes.recv_timeout(patience).ok() }
    }

    unsafe fn collective(&self, call: &Collective, own: Addresses) {
        let (rank, seats) = (self.rank, &self.group.seats);
        *lock(&seats[rank].memory) = Some(own);
        self.group.barrier();
        let all: Vec<_> = seats.iter().filter_map(|seat| *lock(&seat.memory)).collect();
        let (len, bytes) = (call.shape.len, call.shape.byte_len());
        // SAFETY: by each rank's contract its arrays are valid until the second barrier, and have
        // the parts that are named here. No two ranks write the same bytes, and what one writes of
        // an array that is also a source, no other reads.
        unsafe {
            let pull = |from: usize, their_part: usize, own_part: usize| {
                let source = all[from].from.add(their_part * bytes);
                ptr::copy_nonoverlapping(source, own.to.add(own_part * bytes), bytes);
            };
            match call.pattern {
                Pattern::AllReduce(number, reduction) => {
                    let cut = |rank: usize| len.min(rank * len.div_ceil(all.len()));
                    let range = cut(rank)..cut(rank + 1);
                    let (start, targets) = (range.start, &all[..]);
                    number.select(Reduce)(reduction, &all, range, targets, start);
                }
                Pattern::ReduceScatter(number, reduction) => {
                    number.select(Reduce)(reduction, &all, rank * len..(rank + 1) * len, &[own], 0);
                }
                Pattern::Broadcast { root } if root != rank => pull(root, 0, 0),
                Pattern::AllGather => (0..all.len()).for_each(|from| pull(from, 0, from)),
                Pattern::AllToAll => (0..all.len()).for_each(|from| pull(from, rank, from)),
                Pattern::Broadcast { .. } | Pattern::Barrier => {}
            }
        }
        self.group.barrier();
    }

    unsafe fn send(&self, to: usize, bytes: *const [u8]) -> Transfer<'_> {
        let sent = &self.group.seats[self.rank].sent;
        *lock(sent) = Some((to, Addresses { from: bytes.cast(), to: ptr::null_mut() }));
        Box::new(|| lock(sent).is_none())
    }

    unsafe fn receive(&self, from: usize, bytes: *mut [u8]) -> Transfer<'_> {
        let sent = &self.group.seats[from].sent;
        Box::new(move || {
            let Some((_, source)) = lock(sent).filter(|(to, _)| *to == self.rank) else {
                return false;
            };
            // SAFETY: both sides are of one length, and the sender waits until the entry is gone.
            unsafe { ptr::copy_nonoverlapping(source.from, bytes.cast(), bytes.len()) };
            *lock(sent) = None;
            true
        })
    }
}

struct Reduce;

impl Select for Reduce {
    type Output = unsafe fn(Reduction, &[Addresses], Range<usize>, &[Addresses], usize);

    fn of<T: Arithmetic>(self) -> Self::Output {
        reduce::<T>
    }
}

/// Reduces a range of the sources in their order, and writes it to each target from `start` on.
///
/// # Safety
///
/// They are arrays of `T` that have those elements, which nothing else writes meanwhile.
unsafe fn reduce<T: Arithmetic>(
    reduction: Reduction,
    sources: &[Addresses],
    range: Range<usize>,
    targets: &[Addresses],
    start: usize,
) {
    let (block, mut totals) = (BLOCK_BYTES / size_of::<T>(), Vec::new());
    for at in range.clone().step_by(block) {
        let len = block.min(range.end - at);
        // SAFETY: the caller's contract. Each slice has gone before a target is written.
        let values = |source: &Addresses| unsafe {
            slice::from_raw_parts(source.from.cast::<T>().add(at), len)
        };
        totals.clear();
        totals.extend_from_slice(values(&sources[0]));
        sources[1..].iter().for_each(|source| reduction.fold(&mut totals, values(source)));
        for target in targets {
            // SAFETY: the caller's contract.
            unsafe {
                ptr::copy_nonoverlapping(
                    totals.as_ptr(),
                    target.to.cast::<T>().add(start + at - range.start),
                    len,
                )
            };
        }
    }
}
