//! The state of a launch, and its blocks in turn.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;

use super::fences::Fences;
use super::order::Order;
use super::races::History;
use super::rows::{Assignment, Row, Unwritten};
use super::{Argument, Stop, Written};
use crate::kernel::{Kernel, Layout, MAX_BLOCK_THREADS, Mem, Memory, Space, Stmt, Value, any_stmt};

pub type Flow<T = ()> = Result<T, Box<Stop>>;

/// The numbers of the threads that run a statement, in ascending order.
pub type Threads = Vec<usize>;

pub struct Machine<'a> {
    pub kernel: &'a Kernel,
    pub assignment: &'a Assignment,
    pub grid: [usize; 3],
    pub block: [usize; 3],
    /// Of a block.
    pub threads: usize,
    /// Each thread's position in its block.
    pub positions: Vec<[usize; 3]>,
    pub block_idx: [usize; 3],
    pub order: Order,
    pub rows: Vec<Row>,
    pub stores: Vec<Store<'a>>,
    /// The elements of private arrays that hold an unwritten value, by their byte offsets.
    pub unwritten_elements: HashMap<(Mem, usize), Unwritten>,
    /// For each label, the threads that have broken to it.
    pub waiting: Vec<Threads>,
    /// Whether this is in a `Stmt::Debug`, whose barriers other devices do not have.
    pub in_debug: bool,
    pub suspicion: Option<Suspicion>,
    /// Counts the stores and atomics that have left other bits than they found.
    pub changes: u64,
    /// Whether threads of this block wait in a loop for ever, so that none passes a barrier.
    pub has_stuck_threads: bool,
}

/// A read of an unwritten place, or an endless wait. It is a race instead if another thread has yet
/// to write there.
pub struct Suspicion {
    pub mem: Mem,
    pub stop: Box<Stop>,
    /// How many more turns of loops this block may make, since the value could keep one going.
    pub turns_left: u32,
}

impl Suspicion {
    const TURNS: u32 = 1 << 14;

    pub fn new(mem: Mem, stop: Box<Stop>) -> Self {
        Self { mem, stop, turns_left: Self::TURNS }
    }
}

/// What a launch has for one memory.
pub struct Store<'a> {
    pub bytes: Bytes<'a>,
    /// The elements of a slice.
    pub len: usize,
    pub marks: Marks<'a>,
    /// If several threads can reach it, and it is writable.
    pub history: Option<History>,
    /// The logarithm of the size of its smallest scalar.
    pub place_shift: u32,
}

pub enum Bytes<'a> {
    Lent(&'a [u8]),
    LentMut(&'a mut [u8]),
    Own(Vec<u8>),
}

/// Which bytes have been written.
pub enum Marks<'a> {
    Lent(Option<Written<'a>>),
    Own(Vec<AtomicU64>),
}

impl Bytes<'_> {
    #[inline]
    pub fn get(&self) -> &[u8] {
        match self {
            Bytes::Lent(bytes) => bytes,
            Bytes::LentMut(bytes) => bytes,
            Bytes::Own(bytes) => bytes,
        }
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut [u8] {
        match self {
            Bytes::Lent(_) => panic!("a `&mut [T]` parameter was given a read-only argument"),
            Bytes::LentMut(bytes) => bytes,
            Bytes::Own(bytes) => bytes,
        }
    }
}

impl Marks<'_> {
    #[inline]
    pub fn get(&self) -> Option<Written<'_>> {
        match self {
            Marks::Lent(written) => *written,
            Marks::Own(words) => Some(Written::new(words, 0)),
        }
    }
}

impl<'a> Store<'a> {
    fn new(memory: &'a Memory, argument: Option<Argument<'a>>, threads: usize) -> Self {
        let size = memory.layout.byte_size();
        let shared = |len: usize| {
            let words = (len * size).div_ceil(Written::WORD_BYTES);
            let marks = Marks::Own(Vec::from_iter((0..words).map(|_| AtomicU64::new(0))));
            (Bytes::Own(vec![0; len * size]), len, marks)
        };
        let (bytes, len, marks) = match (argument, memory.table()) {
            (Some(Argument::Value(bytes)), _) | (None, Some(bytes)) => {
                (Bytes::Lent(bytes), 0, Marks::Lent(None))
            }
            (Some(Argument::Slice(bytes, len, marks)), _) => {
                (Bytes::Lent(bytes), len, Marks::Lent(marks))
            }
            (Some(Argument::SliceMut(bytes, len, marks)), _) => {
                (Bytes::LentMut(bytes), len, Marks::Lent(marks))
            }
            (Some(Argument::Shared(len)), _) => shared(len),
            (None, None) if memory.space == Space::Shared => shared(1),
            (None, None) => (Bytes::Own(vec![0; threads * size]), 0, Marks::Lent(None)),
        };
        let history = match memory.space {
            Space::Shared => Some(History::new(true)),
            Space::Global { writable: true } => Some(History::new(false)),
            _ => None,
        };
        Self { bytes, len, marks, history, place_shift: smallest_scalar(&memory.layout).ilog2() }
    }
}

fn smallest_scalar(layout: &Layout) -> usize {
    match layout {
        Layout::Scalar(_) => layout.byte_size(),
        Layout::Array(element, _) | Layout::Slice(element) => smallest_scalar(element),
        Layout::Record(record) => {
            record.fields.iter().map(|field| smallest_scalar(&field.1)).min().unwrap_or(1)
        }
    }
}

/// The position that has this number, with x fastest.
pub fn position(number: usize, [x, y, _]: [usize; 3]) -> [usize; 3] {
    [number % x, number / x % y, number / x / y]
}

impl<'a> Machine<'a> {
    pub fn new(
        kernel: &'a Kernel,
        assignment: &'a Assignment,
        grid: [usize; 3],
        block: [usize; 3],
        arguments: Vec<Argument<'a>>,
    ) -> Self {
        let threads = block.iter().product();
        assert!(
            (1..=MAX_BLOCK_THREADS).contains(&threads),
            "a block cannot have {threads} threads"
        );
        assert_eq!(arguments.len(), kernel.params.len(), "the number of arguments is wrong");
        let mut arguments: HashMap<_, _> = kernel.params.iter().copied().zip(arguments).collect();
        let store = |(number, memory)| Store::new(memory, arguments.remove(&Mem(number)), threads);
        let has_fence = any_stmt(&kernel.body, &|stmt| *stmt == Stmt::Fence);
        Self {
            kernel,
            assignment,
            grid,
            block,
            threads,
            positions: (0..threads).map(|thread| position(thread, block)).collect(),
            block_idx: [0; 3],
            order: Order::new(grid.iter().product(), has_fence.then(|| Fences::new(threads))),
            rows: vec![Row { bits: vec![0; threads], ..Row::default() }; assignment.count],
            stores: kernel.memories.iter().enumerate().map(store).collect(),
            unwritten_elements: HashMap::new(),
            waiting: vec![Threads::new(); kernel.labels],
            in_debug: false,
            suspicion: None,
            changes: 0,
            has_stuck_threads: false,
        }
    }

    pub fn run(&mut self) -> Flow {
        let ended = (0..self.grid.iter().product()).try_for_each(|block| self.run_block(block));
        // Any other fault may have come from the value that was read.
        self.suspicion.take().map_or(ended, |suspicion| Err(suspicion.stop))
    }

    fn run_block(&mut self, number: usize) -> Flow {
        self.block_idx = position(number, self.grid);
        self.order.start_block(number);
        self.has_stuck_threads = false;
        for store in &mut self.stores {
            if let Marks::Own(words) = &mut store.marks {
                words.fill_with(AtomicU64::default);
            }
        }
        self.suspicion.iter_mut().for_each(|suspicion| suspicion.turns_left = Suspicion::TURNS);
        self.list(&self.kernel.body, &mut (0..self.threads).collect())?;
        self.settle_shared()
    }

    /// Ends the launch if it has read shared memory that no thread has written in time to race.
    pub fn settle_shared(&mut self) -> Flow {
        let is_shared = |found: &mut Suspicion| *self.kernel.space_of(found.mem) == Space::Shared;
        self.suspicion.take_if(is_shared).map_or(Ok(()), |suspicion| Err(suspicion.stop))
    }

    #[inline(always)]
    pub fn row(&self, value: Value) -> &Row {
        &self.rows[self.assignment.values[value.0]]
    }
}
