//! A radix sort by bytes, from the lowest. For each byte, the tiles count their digits, a scan gives
//! each tile's place for each digit, and the tiles move their elements there in order.

use streamexecutor::{DeviceSliceMut, Dims, Result, Scalar, Stream, kernels};

use super::run::flips;
use crate::scan::running_totals;
use crate::word::with_word_of;

#[kernels]
mod tiles {
    use streamexecutor::thread::*;

    /// Also the threads of a block.
    pub const DIGITS: usize = 256;
    const WARPS: usize = DIGITS / WARP;
    const TURNS: usize = 16;
    pub const TILE: usize = TURNS * DIGITS;

    /// Which byte of a key is the digit.
    pub struct Digit {
        pub shift: u32,
        /// The bits of it that are inverted if the key's top bit is clear, and if that is set.
        pub flip: u32,
        pub flip_negative: u32,
    }

    impl Digit {
        fn of<K: Scalar>(self, key: K) -> usize {
            let flip =
                if key > K::MAX / (K::ONE + K::ONE) { self.flip_negative } else { self.flip };
            (((key.cast::<u64>() >> self.shift) as u32 ^ flip) & 255) as usize
        }
    }

    /// `counts` has a row for each digit, with an element for each tile.
    #[kernel(block = DIGITS, no_host)]
    pub fn count_digits<K: Scalar>(keys: &[K], digit: Digit, counts: &mut [u64]) {
        let mut own = shared::<[u32; DIGITS]>();
        let (thread, start) = (thread_idx().x, block_idx().x * TILE);
        own[thread] = 0;
        sync_threads();
        for i in (start + thread..keys.len().min(start + TILE)).step_by(DIGITS) {
            atomic_add(&mut own[digit.of(keys[i])], 1);
        }
        sync_threads();
        counts[thread * grid_dim().x + block_idx().x] = own[thread] as u64;
    }

    /// A value is `width` words. The tile is put in order first, so that neighbouring threads write
    /// neighbouring elements.
    #[kernel(block = DIGITS, no_host)]
    pub fn move_by_digit<K: Scalar, W: Scalar>(
        keys: &[K],
        values: &[W],
        width: usize,
        digit: Digit,
        starts: &[u64],
        out_keys: &mut [K],
        out_values: &mut [W],
    ) {
        // These are kept within 16 KiB, since Rusticl counts them twice.
        let mut counts = shared::<[[u16; DIGITS]; WARPS]>();
        let mut lanes = shared::<[[u32; DIGITS]; WARPS]>();
        let mut shifts = shared::<[usize; DIGITS]>();
        let (thread, warp, lane) = (thread_idx().x, warp_idx(), lane_idx());
        let start = block_idx().x * TILE;
        let own = |turn: usize| (warp * TURNS + turn) * WARP + lane;
        for row in 0..WARPS {
            (counts[row][thread], lanes[row][thread]) = (0, 0);
        }
        // An absent element has the last digit, and so stays behind the others.
        let mut ranks: [u32; TURNS] = std::array::from_fn(|turn| {
            if start + own(turn) < keys.len() {
                digit.of(keys[start + own(turn)]) as u32
            } else {
                255
            }
        });
        sync_threads();

        // Above its digit, each gets the number of those with that digit which its warp has before it.
        for rank in &mut ranks {
            let digit = *rank as usize % DIGITS;
            atomic_or(&mut lanes[warp][digit], 1 << lane);
            sync_warp();
            let (alike, seen) = (lanes[warp][digit], counts[warp][digit] as u32);
            sync_warp();
            let before = (alike & ((1 << lane) - 1)).count_ones();
            if before == 0 {
                (lanes[warp][digit], counts[warp][digit]) = (0, (seen + alike.count_ones()) as u16);
            }
            sync_warp();
            *rank |= (seen + before) << 8;
        }
        sync_threads();

        let mut next =
            block_exclusive_sum((0..WARPS).map(|row| counts[row][thread] as u32).sum::<u32>())
                as u16;
        shifts[thread] = starts[thread * grid_dim().x + block_idx().x] as usize - next as usize;
        for row in 0..WARPS {
            next += std::mem::replace(&mut counts[row][thread], next);
        }
        sync_threads();
        // `lanes` is all zeros again, and now takes the element for each place, in 16 bits.
        for (turn, rank) in ranks.into_iter().enumerate() {
            let place = counts[warp][rank as usize % DIGITS] as usize + (rank >> 8) as usize;
            atomic_or(
                &mut lanes[place / DIGITS % WARPS][place % DIGITS],
                (own(turn) as u32) << (place / (TILE / 2) * 16),
            );
        }
        sync_threads();

        for place in (thread..TILE.min(keys.len() - start)).step_by(DIGITS) {
            let both = lanes[place / DIGITS % WARPS][place % DIGITS];
            let from = start + (both >> (place / (TILE / 2) * 16)) as u16 as usize;
            let key = keys[from];
            let to = shifts[digit.of(key)] + place;
            out_keys[to] = key;
            for word in 0..width {
                out_values[to * width + word] = values[from * width + word];
            }
        }
    }
}

/// There are two keys or more. `values` has the same number of words for each, which may be none.
pub fn sort<K: Scalar, W: Scalar>(
    stream: &Stream,
    keys: DeviceSliceMut<'_, K>,
    values: DeviceSliceMut<'_, W>,
) -> Result<()> {
    with_word_of!(K as Bits => sort_bits::<Bits, W>(stream, keys.cast()?, flips::<K>(), values))
}

fn sort_bits<K: Scalar, W: Scalar>(
    stream: &Stream,
    mut keys: DeviceSliceMut<'_, K>,
    flips: [u64; 2],
    mut values: DeviceSliceMut<'_, W>,
) -> Result<()> {
    let count = stream.device().load(tiles::count_digits())?;
    let scatter = stream.device().load(tiles::move_by_digit())?;
    let (tiles, width) = (keys.len().div_ceil(tiles::TILE), values.len() / keys.len());
    let (mut spare_keys, mut spare_values) =
        (stream.alloc(keys.len())?, stream.alloc(values.len())?);
    let mut counts = stream.alloc(tiles * tiles::DIGITS)?;
    let mut from = (keys.slice_mut(..)?, values.slice_mut(..)?);
    let mut to = (spare_keys.slice_mut(..)?, spare_values.slice_mut(..)?);
    for shift in (0..8 * size_of::<K>() as u32).step_by(8) {
        let [flip, flip_negative] = flips.map(|flip| (flip >> shift) as u32);
        let digit = tiles::Digit { shift, flip, flip_negative };
        stream.launch(&count, Dims::grid(tiles), (&from.0, digit, &mut counts))?;
        let starts = running_totals(stream, &counts)?;
        stream.launch(
            &scatter,
            Dims::grid(tiles),
            (&from.0, &from.1, width, digit, &starts, &mut to.0, &mut to.1),
        )?;
        std::mem::swap(&mut from, &mut to);
    }
    if size_of::<K>() == 1 {
        stream.copy(&from.0, to.0)?.copy(&from.1, to.1)?;
    }
    Ok(())
}
