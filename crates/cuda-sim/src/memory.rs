//! Allocations, and the unified address space in which copies and kernels find them.

use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What fresh memory holds: a NaN, a negative integer and no zero byte.
pub const JUNK: u32 = 0xFFA5_5AC3;
/// The alignment CUDA promises. Device addresses get no more than this.
const ALIGN: usize = 256;
/// Device memory is initialised in pieces of this size, each on first use.
const CHUNK: usize = 1 << 20;
/// The host may read pinned memory at any time, so its junk is written at once, up to this much.
const PINNED_JUNK: usize = 64 << 20;
const PAGE: u64 = 4096;
/// How many released ranges are remembered, to tell a use after free from a wild pointer.
const REMEMBERED: usize = 4096;

/// Where an allocation came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    /// A module's variable.
    Variable,
    Pinned,
    Registered {
        portable: bool,
    },
    /// Unregistered host memory, or a copy of some, for the length of one transfer.
    Pageable,
}

impl Kind {
    pub fn on_device(self) -> bool {
        matches!(self, Self::Device | Self::Variable)
    }
}

/// A fresh device address. It is never reused, has unmapped pages on both sides, and is outside
/// the range that a host can dereference.
pub fn reserve(len: usize) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0x7A00_0000_0000_0000);
    NEXT.fetch_add((len as u64).next_multiple_of(PAGE) + 16 * PAGE, Relaxed) + ALIGN as u64
}

pub struct Allocation {
    pub kind: Kind,
    /// The handle of the context that made it.
    pub context: u64,
    /// The address by which a device knows it.
    pub address: u64,
    pub len: usize,
    /// The flags it was allocated or registered with.
    pub flags: u32,
    host: *mut u8,
    owned: Option<Layout>,
    /// For each chunk of device memory not touched yet, the pattern it is to hold.
    untouched: Mutex<Vec<Option<u32>>>,
    released: AtomicBool,
}

// SAFETY: `host` is plain memory that any thread may use. Ordering the uses is the CUDA program's
// duty, as it is on a real device.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Memory of our own, holding junk. `None` if the host has no more.
    pub fn new(kind: Kind, context: u64, len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), ALIGN).ok()?;
        // SAFETY: the size is not zero.
        let host = unsafe { alloc::alloc(layout) };
        if host.is_null() {
            return None;
        }
        // SAFETY: `host` has `len` bytes and lives until `drop` frees it.
        let mut new = unsafe { Self::borrowed(kind, context, host, len) };
        new.owned = Some(layout);
        if kind.on_device() {
            new.address = reserve(len);
            new.untouched = Mutex::new(vec![Some(JUNK); len.div_ceil(CHUNK)]);
        } else if kind == Kind::Pinned {
            new.paint(0..len.min(PINNED_JUNK), JUNK);
        }
        Some(new)
    }

    /// The caller's memory.
    ///
    /// # Safety
    /// `host` must stay valid for `len` bytes while work uses the allocation.
    pub unsafe fn borrowed(kind: Kind, context: u64, host: *mut u8, len: usize) -> Self {
        let address = match kind {
            // Not the host's address: CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM is 0.
            Kind::Registered { .. } => reserve(len) + host as u64 % ALIGN as u64,
            _ => host as u64,
        };
        let (untouched, released) = Default::default();
        Self { kind, context, address, len, flags: 0, host, owned: None, untouched, released }
    }

    /// The address by which the host knows it, unless it is device memory.
    pub fn host_address(&self) -> Option<u64> {
        (!self.kind.on_device()).then_some(self.host as u64)
    }

    pub fn is_released(&self) -> bool {
        self.released.load(Acquire)
    }

    fn untouched(&self) -> MutexGuard<'_, Vec<Option<u32>>> {
        self.untouched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn chunk(&self, index: usize) -> Range<usize> {
        index * CHUNK..self.len.min((index + 1) * CHUNK)
    }

    /// Gives the byte at each offset `i` the value of byte `i % 4` of `pattern`.
    fn paint(&self, range: Range<usize>, pattern: u32) {
        assert!(range.start <= range.end && range.end <= self.len);
        let pattern = pattern.rotate_right(range.start as u32 % 4 * 8).to_le_bytes();
        // SAFETY: the range is inside the allocation, and neither type needs alignment.
        unsafe {
            let start = self.host.add(range.start);
            let words = range.len() / 4;
            (0..words).for_each(|i| start.cast::<[u8; 4]>().add(i).write(pattern));
            start.add(words * 4).copy_from(pattern.as_ptr(), range.len() % 4);
        }
    }

    /// Initialises the range if need be and returns its start.
    fn touch(&self, range: Range<usize>) -> *mut u8 {
        assert!(range.start <= range.end && range.end <= self.len);
        if self.kind.on_device() {
            let mut untouched = self.untouched();
            for index in range.start / CHUNK..range.end.div_ceil(CHUNK) {
                if let Some(pattern) = untouched[index].take() {
                    self.paint(self.chunk(index), pattern);
                }
            }
        }
        self.host.wrapping_add(range.start)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(layout) = self.owned {
            // SAFETY: `new` allocated `host` with this layout.
            unsafe { alloc::dealloc(self.host, layout) }
        }
    }
}

/// A range of an allocation.
#[derive(Clone)]
pub struct Span {
    pub allocation: Arc<Allocation>,
    pub range: Range<usize>,
}

impl Span {
    pub fn whole(allocation: Arc<Allocation>) -> Self {
        Self { range: 0..allocation.len, allocation }
    }

    pub fn part(&self, offset: usize, len: usize) -> Self {
        let start = self.range.start + offset;
        Self { allocation: self.allocation.clone(), range: start..start + len }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation)
            && self.range.start < other.range.end
            && other.range.start < self.range.end
    }

    fn touch(&self) -> *mut u8 {
        self.allocation.touch(self.range.clone())
    }

    pub fn copy_from(&self, source: &Self) {
        assert_eq!(self.range.len(), source.range.len());
        // SAFETY: `touch` checked both ranges, which have the same length.
        unsafe { self.touch().copy_from(source.touch(), self.range.len()) }
    }

    pub fn read(&self, bytes: &mut [u8]) {
        assert_eq!(self.range.len(), bytes.len());
        // SAFETY: `touch` checked the range, which is as long as `bytes`.
        unsafe { self.touch().copy_to(bytes.as_mut_ptr(), bytes.len()) }
    }

    pub fn write(&self, bytes: &[u8]) {
        assert_eq!(self.range.len(), bytes.len());
        // SAFETY: `touch` checked the range, which is as long as `bytes`.
        unsafe { self.touch().copy_from(bytes.as_ptr(), bytes.len()) }
    }

    /// Repeats `pattern` from the start of the span. Whole chunks that are untouched stay so.
    pub fn fill(&self, pattern: u32) {
        let Self { allocation, range } = self;
        let pattern = pattern.rotate_left(range.start as u32 % 4 * 8);
        for index in range.start / CHUNK..range.end.div_ceil(CHUNK) {
            let chunk = allocation.chunk(index);
            let part = chunk.start.max(range.start)..chunk.end.min(range.end);
            if part == chunk
                && let Some(Some(pending)) = allocation.untouched().get_mut(index)
            {
                *pending = pattern;
                continue;
            }
            allocation.touch(part.clone());
            allocation.paint(part, pattern);
        }
    }

    /// The initialised stretch around the start of the span.
    pub fn window(&self) -> Window {
        let allocation = self.allocation.clone();
        let range = if allocation.kind.on_device() {
            allocation.chunk(self.range.start / CHUNK)
        } else {
            0..allocation.len
        };
        let (address, len) = (allocation.address + range.start as u64, range.len() as u64);
        Window { address, len, host: allocation.touch(range), _allocation: allocation }
    }

    /// The device address of the start.
    pub fn address(&self) -> u64 {
        self.allocation.address + self.range.start as u64
    }
}

/// Initialised memory that a kernel can use without taking a lock.
pub struct Window {
    address: u64,
    len: u64,
    host: *mut u8,
    _allocation: Arc<Allocation>,
}

impl Window {
    #[inline]
    pub fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) < self.len
    }

    /// The 1, 2, 4 or 8 bytes at `address`, if they are inside and aligned.
    #[inline]
    pub fn word(&self, address: u64, size: u8) -> Option<Word<'_>> {
        let offset = address.wrapping_sub(self.address);
        let host = self.host.wrapping_add(offset as usize);
        let inside = offset < self.len && u64::from(size) <= self.len - offset;
        if !inside || host.addr() & (usize::from(size) - 1) != 0 {
            return None;
        }
        // SAFETY: the bytes are aligned, initialised and inside an allocation that `self` keeps alive.
        unsafe {
            match size {
                1 => Some(Word::U8(AtomicU8::from_ptr(host))),
                2 => Some(Word::U16(AtomicU16::from_ptr(host.cast()))),
                4 => Some(Word::U32(AtomicU32::from_ptr(host.cast()))),
                8 => Some(Word::U64(AtomicU64::from_ptr(host.cast()))),
                _ => None,
            }
        }
    }
}

/// A word of global memory. Kernels on other streams and the host may use it at the same time.
#[derive(Clone, Copy)]
pub enum Word<'a> {
    U8(&'a AtomicU8),
    U16(&'a AtomicU16),
    U32(&'a AtomicU32),
    U64(&'a AtomicU64),
}

macro_rules! each_width {
    ($word:expr, $cell:ident => $action:expr) => {
        match $word {
            Word::U8($cell) => $action,
            Word::U16($cell) => $action,
            Word::U32($cell) => $action,
            Word::U64($cell) => $action,
        }
    };
}

impl Word<'_> {
    #[inline]
    pub fn load(self) -> u64 {
        each_width!(self, cell => cell.load(Acquire) as _)
    }

    #[inline]
    pub fn store(self, value: u64) {
        each_width!(self, cell => cell.store(value as _, Release));
    }

    /// Applies `change` atomically and returns the old value.
    pub fn update(self, change: impl Fn(u64) -> u64) -> u64 {
        each_width!(self, cell => cell.update(AcqRel, Acquire, |old| change(old as _) as _) as _)
    }
}

/// Every live allocation, under its device address and, if it has another, its host address.
pub struct AddressSpace {
    live: BTreeMap<u64, Arc<Allocation>>,
    released: VecDeque<Range<u64>>,
}

/// Locks the address space. It may be taken while the driver's lock is held, never the reverse.
pub fn address_space() -> MutexGuard<'static, AddressSpace> {
    static SPACE: Mutex<AddressSpace> =
        Mutex::new(AddressSpace { live: BTreeMap::new(), released: VecDeque::new() });
    SPACE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl AddressSpace {
    pub fn map(&mut self, allocation: Allocation) -> Arc<Allocation> {
        let allocation = Arc::new(allocation);
        for key in allocation.host_address().into_iter().chain([allocation.address]) {
            self.live.insert(key, allocation.clone());
        }
        allocation
    }

    /// Returns whether it was still mapped.
    pub fn unmap(&mut self, allocation: &Allocation) -> bool {
        if allocation.released.swap(true, AcqRel) {
            return false;
        }
        for key in allocation.host_address().into_iter().chain([allocation.address]) {
            self.live.remove(&key);
        }
        self.released.truncate(REMEMBERED);
        self.released.push_front(allocation.address..allocation.address + allocation.len as u64);
        true
    }

    /// From `address` to the end of the allocation that holds it.
    pub fn find(&self, address: u64) -> Option<Span> {
        let (start, allocation) = self.live.range(..=address).next_back()?;
        let offset = usize::try_from(address - start).ok().filter(|&at| at < allocation.len)?;
        Some(Span { allocation: allocation.clone(), range: offset..allocation.len })
    }

    pub fn overlaps(&self, range: Range<u64>) -> bool {
        let last = self.live.range(..range.end).next_back();
        last.is_some_and(|(start, allocation)| start + allocation.len as u64 > range.start)
    }

    pub fn was_released(&self, address: u64) -> bool {
        self.find(address).is_none() && self.released.iter().any(|range| range.contains(&address))
    }

    pub fn allocations(&self) -> impl Iterator<Item = &Arc<Allocation>> {
        self.live.iter().filter(|(key, found)| **key == found.address).map(|(_, found)| found)
    }
}
