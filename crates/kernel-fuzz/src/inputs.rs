//! The shape and the data of a launch.

use std::iter::repeat_with;
use std::ops::Range;

use fastrand::Rng;

use crate::Case;
use crate::records::{Params, Record};

/// The most threads in a block that is chosen at launch.
pub const MAX_THREADS: usize = 144;

/// How many elements of `tally` and `totals` each kind of atomic has to itself.
pub const TALLY_GROUP: usize = 4;

/// These seeds have the shapes that the host's passes look for. Their grids are wider,
/// and their slices have lengths of their own.
pub const SHAPES_SEEDS: Range<u64> = 2_000_000..FIRST_EVERYDAY_SEED;

/// The seeds from here up are in everyday Rust, with enums, closures, iterators and traits.
pub const FIRST_EVERYDAY_SEED: u64 = 3_000_000;

/// The seeds from here up have warp calls and fences instead.
pub const FIRST_WARP_SEED: u64 = 4_000_000;

/// How many elements of an output each thread of those three families may own.
pub const OWNED: usize = 8;

/// Elements before and after each output that the kernel is not given.
pub(crate) const GUARD: usize = 19;

/// A block of up to [`MAX_THREADS`] threads, whose width is often next to a multiple of a vector's.
pub fn random_block(rng: &mut Rng, rank: usize) -> [usize; 3] {
    const WIDTHS: [usize; 18] = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 64, 67, 128];
    loop {
        let mut block = [WIDTHS[rng.usize(..WIDTHS.len())], rng.usize(1..6), rng.usize(1..4)];
        block[rank..].fill(1);
        if block.iter().product::<usize>() <= MAX_THREADS {
            return block;
        }
    }
}

/// The slices that a kernel may write, each with its guards.
#[derive(Clone)]
pub(crate) struct Outputs {
    pub o8: Vec<i8>,
    pub o16: Vec<u16>,
    pub o32: Vec<f32>,
    pub hashes: Vec<u64>,
    pub cells: Vec<u32>,
    pub tally: Vec<i32>,
    pub totals: Vec<u64>,
}

#[derive(Clone)]
pub(crate) struct Inputs {
    pub grid: [usize; 3],
    pub block: [usize; 3],
    pub p: Params,
    pub n: usize,
    pub flag: bool,
    pub bytes: Vec<u8>,
    pub words: Vec<i32>,
    pub reals: Vec<f32>,
    pub records: Vec<Record>,
    /// A permutation of the threads' numbers.
    pub order: Vec<u32>,
    pub outputs: Outputs,
}

/// Makes numbers that favour the edges of their types.
struct Values(Rng);

impl Values {
    /// To be cut down to this many bits.
    fn integer(&mut self, bits: u32) -> u64 {
        let near = self.0.i64(-2..=2) as u64;
        match self.0.u8(..8) {
            0..=2 => self.0.u64(..12),
            3 => near,
            4 => near.wrapping_add(1 << (bits - 1)),
            5 => near.wrapping_add(1 << self.0.u32(..bits)),
            _ => self.0.u64(..),
        }
    }

    fn float(&mut self) -> f64 {
        const EDGES: [f64; 8] =
            [0.0, f64::NAN, f64::INFINITY, 1e-41, 1e-310, 3e38, 1e308, 0.49999997];
        let magnitude = match self.0.u8(..16) {
            0 => EDGES[self.0.usize(..EDGES.len())],
            1 | 2 => self.integer(64) as f64,
            3..=6 => f64::from(self.0.u8(..)) / 2.0,
            _ => self.0.f64() * 100.0,
        };
        if self.0.bool() { magnitude } else { -magnitude }
    }

    /// The length of a slice that is tiny, or has about so many elements for each thread.
    fn len(&mut self, threads: usize) -> usize {
        match self.0.u8(..5) {
            0 => self.0.usize(..40),
            _ => threads * self.0.usize(1..=OWNED) + self.0.usize(..3),
        }
    }

    fn many<T>(&mut self, len: usize, one: fn(&mut Self) -> T) -> Vec<T> {
        repeat_with(|| one(self)).take(len).collect()
    }
}

impl Inputs {
    pub fn new(case: &Case, launch: u64, varies_block: bool) -> Self {
        let rng = |launch| Rng::with_seed(case.seed ^ (launch + 1) << 48).fork();
        let chosen = random_block(&mut rng(if varies_block { launch } else { 0 }), case.rank);
        let (block, mut v) = (case.block.unwrap_or(chosen), Values(rng(launch).fork()));
        let has_shapes = SHAPES_SEEDS.contains(&case.seed);
        let mut grid =
            [v.0.usize(1..if has_shapes { 9 } else { 4 }), v.0.usize(1..3), v.0.usize(1..3)];
        grid[case.rank..].fill(1);
        let total: usize = grid.iter().chain(&block).product();
        let mut order: Vec<_> = (0..total as u32).collect();
        v.0.shuffle(&mut order);
        let len = (2 * total).max(64) + v.0.usize(3..9);
        let [bytes, words, reals, records] =
            [(); 4].map(|()| if has_shapes { v.len(total) } else { len });
        let has_rows = has_shapes || case.seed >= FIRST_EVERYDAY_SEED;
        let owned = if has_rows { OWNED } else { 2 } * total + 2 * GUARD;
        let tallies = 6 * TALLY_GROUP + 2 * GUARD;
        let mut inputs = Self {
            grid,
            block,
            p: Params {
                an_u64: v.integer(64),
                an_i64: v.integer(64) as i64,
                an_f64: v.float(),
                an_u32: v.integer(32) as u32,
                an_i32: v.integer(32) as i32,
                an_f32: v.float() as f32,
                row: [(); 3].map(|()| v.integer(32) as u32),
                an_u16: v.integer(16) as u16,
                an_i16: v.integer(16) as i16,
                an_u8: v.integer(8) as u8,
                an_i8: v.integer(8) as i8,
                parity: launch as u16 % 2,
            },
            n: v.0.usize(..40),
            flag: launch.is_multiple_of(2),
            bytes: v.many(bytes, |v| v.integer(8) as u8),
            words: v.many(words.max(total), |v| v.integer(32) as i32),
            reals: v.many(reals, |v| v.float() as f32),
            records: v.many(records, |v| Record {
                wide: v.integer(64),
                double: v.float(),
                single: v.float() as f32,
                halves: [v.integer(16) as i16, v.integer(16) as i16],
            }),
            order,
            outputs: Outputs {
                o8: v.many(owned, |v| v.0.i8(..)),
                o16: v.many(owned, |v| v.0.u16(..)),
                o32: v.many(owned, |v| v.float() as f32),
                hashes: v.many(owned, |v| v.integer(64)),
                cells: v.many(total + 2 * GUARD, |v| v.0.u32(..)),
                tally: v.many(tallies, |v| v.0.i32(..)),
                totals: v.many(tallies, |v| v.0.u64(..)),
            },
        };
        if case.seed >= FIRST_WARP_SEED {
            // It counts tickets.
            inputs.outputs.hashes[GUARD + 2 * total] = 0;
        }
        inputs
    }

    pub fn threads(&self) -> usize {
        self.block.iter().product()
    }
}
