//! The memory that a worker lends to the block it runs.

use std::fmt;
use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::atomic::AtomicPtr;

use streamexecutor_ir::MAX_BLOCK_THREADS;

use super::halt::{Halt, NEVER};
use crate::codegen::lanes::SLACK;

const LINE_BYTES: usize = 64;

/// Room for one value of each thread, and for a collective to run past the end by a group.
pub const COLLECTIVE_BYTES: usize = (MAX_BLOCK_THREADS + 32) * size_of::<u64>();

/// A cache line of scratch memory.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Line([u8; LINE_BYTES]);

/// A worker's shared memory and thread state. It grows on demand and is kept between launches.
#[derive(Default)]
pub struct Scratch {
    shared: Vec<Line>,
    /// Apart from shared memory, which kernels may read before writing: these have padding.
    states: Vec<MaybeUninit<Line>>,
    /// May be null. It is atomic only so that a `Scratch` can change threads.
    halt: AtomicPtr<Halt>,
}

impl Scratch {
    /// Makes the next [`crate::codegen::HostEntry`] that is given this stop once `halt` is raised.
    ///
    /// # Safety
    ///
    /// `halt` outlives that call.
    pub unsafe fn obey(&mut self, halt: &Halt) -> &mut Self {
        *self.halt.get_mut() = ptr::from_ref(halt).cast_mut();
        self
    }

    /// # Safety
    ///
    /// The caller is that entry, and keeps the result no longer than it runs.
    pub(super) unsafe fn take_halt<'a>(&mut self) -> &'a Halt {
        // SAFETY: the contracts of this and of `obey`.
        unsafe { mem::take(self.halt.get_mut()).as_ref() }.unwrap_or(&NEVER)
    }

    pub(super) fn reserve(
        &mut self,
        shared_bytes: usize,
        state_bytes: usize,
    ) -> (&mut [Line], &mut [MaybeUninit<Line>]) {
        if size_of_val(&*self.shared) < shared_bytes {
            self.shared.resize(shared_bytes.div_ceil(LINE_BYTES), Line([0; LINE_BYTES]));
        }
        if size_of_val(&*self.states) < state_bytes {
            self.states.resize(state_bytes.div_ceil(LINE_BYTES), MaybeUninit::uninit());
        }
        (&mut self.shared, &mut self.states)
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").finish_non_exhaustive()
    }
}

/// Lays out a block's shared memory, each piece on a cache line of its own.
#[derive(Debug)]
pub struct Room(usize);

impl Room {
    /// Has only the [`SLACK`] in front of the first piece.
    pub const EMPTY: Self = Self(SLACK);

    /// The byte offset of a new piece.
    #[inline(always)]
    pub fn take(&mut self, bytes: usize) -> usize {
        let offset = self.0;
        self.0 += bytes.next_multiple_of(LINE_BYTES);
        offset
    }

    /// The size of all pieces, with their slack.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        if self.0 == SLACK { 0 } else { self.0 + SLACK }
    }
}
