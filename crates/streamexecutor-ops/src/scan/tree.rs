//! A block's totals and prefixes: over each thread's elements in registers, then over a warp by
//! exchanges, and then over the warps.

#[streamexecutor::kernels]
pub mod block {
    use streamexecutor::{bytemuck::Pod, thread::*};

    /// Those of a block.
    pub const THREADS: usize = 256;
    /// A kernel's `kind` when it is to write totals.
    pub const TOTALS: usize = 2;
    const WARPS: usize = THREADS / WARP;
    const WARP_LEVELS: usize = 5;

    /// Leaves each run's total at its end. The parts are of `each` elements, of which `present` exist.
    fn sweep_up<T: Copy, const N: usize>(
        parts: &mut [T; N],
        each: usize,
        present: usize,
        combine: &impl Fn(T, T) -> T,
    ) {
        for level in 0..N.trailing_zeros() {
            let half = 1 << level;
            for pair in 0..N >> (level + 1) {
                let right = (2 * pair + 1) * half;
                let (left_total, right_total) = (parts[right - 1], parts[right + half - 1]);
                parts[right + half - 1] = if right * each < present {
                    combine(left_total, right_total)
                } else {
                    left_total
                };
            }
        }
    }

    /// Turns those totals into the prefix in front of each part.
    fn sweep_down<T: Copy, const N: usize>(
        parts: &mut [T; N],
        prefix: T,
        combine: &impl Fn(T, T) -> T,
    ) {
        parts[N - 1] = prefix;
        for level in 0..N.trailing_zeros() {
            let half = N >> (level + 1);
            for pair in 0..1 << level {
                let right = (2 * pair + 1) * half;
                let (left_total, before) = (parts[right - 1], parts[right + half - 1]);
                (parts[right - 1], parts[right + half - 1]) = (before, combine(before, left_total));
            }
        }
    }

    /// The totals of a tile that one thread needs.
    pub struct Tree<T, const N: usize> {
        own: [T; N],
        /// At each level, that of the lanes which are paired with this one's.
        others: [T; WARP_LEVELS],
        warps: [T; WARPS],
    }

    impl<T: Pod, const N: usize> Tree<T, N> {
        /// Each thread has `N` consecutive elements of a tile, of which the first `present` exist.
        /// `exchange` is `warp_shuffle_xor`.
        pub fn new(
            mut own: [T; N],
            present: usize,
            combine: &impl Fn(T, T) -> T,
            mut exchange: impl FnMut(T, usize) -> T,
        ) -> Self {
            let thread = thread_idx().x;
            sweep_up(&mut own, 1, present.saturating_sub(thread * N), combine);
            let mut total = own[N - 1];
            let mut others = [total; WARP_LEVELS];
            for (level, other) in others.iter_mut().enumerate() {
                let half = 1 << level;
                *other = exchange(total, half);
                let (left, right) =
                    if thread & half == 0 { (total, *other) } else { (*other, total) };
                let right_start = (thread | half) & !(half - 1);
                total = if right_start * N < present { combine(left, right) } else { left };
            }
            let mut totals = shared::<[T; WARPS]>();
            if lane_idx() == 0 {
                totals[warp_idx()] = total;
            }
            sync_threads();
            let mut warps = *totals;
            sweep_up(&mut warps, WARP * N, present, combine);
            Self { own, others, warps }
        }

        /// That of the whole tile.
        pub fn total(&self) -> T {
            self.warps[WARPS - 1]
        }

        /// The prefix in front of each of this thread's elements, from that in front of the tile.
        pub fn prefixes(mut self, mut prefix: T, combine: &impl Fn(T, T) -> T) -> [T; N] {
            sweep_down(&mut self.warps, prefix, combine);
            // An index that is not a constant would take the array out of the registers.
            for (warp, before) in self.warps.into_iter().enumerate() {
                prefix = if warp == warp_idx() { before } else { prefix };
            }
            for step in 1..=WARP_LEVELS {
                if thread_idx().x & (WARP >> step) != 0 {
                    prefix = combine(prefix, self.others[WARP_LEVELS - step]);
                }
            }
            sweep_down(&mut self.own, prefix, combine);
            self.own
        }
    }
}
