//! The order of a grid's blocks.

use streamexecutor_ir::MAX_BLOCK_THREADS;

/// How many neighbouring blocks of this size may run as one, within this width.
#[inline(always)]
pub fn most_merged([x, y, z]: [usize; 3], width: usize) -> usize {
    // A shift in place of a division, which would weigh on the launch of a tiny kernel.
    let fitting = |room: usize, size: usize| room >> size.next_power_of_two().trailing_zeros();
    fitting(width, x).min(fitting(MAX_BLOCK_THREADS, x * y * z)).max(1)
}

/// The position of a block in the grid, from its number.
#[inline]
pub fn block_position(number: usize, grid: [usize; 3]) -> [usize; 3] {
    if number < grid[0] {
        return [number, 0, 0];
    }
    let row = number / grid[0];
    [number % grid[0], row % grid[1], row / grid[1]]
}

/// The position of the block that follows `count` of them in one row.
#[inline(always)]
pub fn next_block([x, y, z]: [usize; 3], count: usize, grid: [usize; 3]) -> [usize; 3] {
    if x + count < grid[0] {
        [x + count, y, z]
    } else if y + 1 < grid[1] {
        [0, y + 1, z]
    } else {
        [0, 0, z + 1]
    }
}
