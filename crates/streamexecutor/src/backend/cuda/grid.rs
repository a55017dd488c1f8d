//! Grids that are taller or deeper than a GPU takes.
//!
//! A generated kernel's blocks are then laid end to end, and *folded* into a grid that fits. A second
//! form of the kernel, which is compiled when it is first needed, works out where each came from.

use crate::Result;
use crate::error::error;

/// A grid within `limit` that has as many blocks as `grid`, or a few more.
#[cold]
pub(super) fn fold(grid: [usize; 3], limit: [usize; 3]) -> Result<[usize; 3]> {
    let blocks: usize = grid.iter().product();
    let rows = blocks.div_ceil(limit[0]);
    let depth = rows.div_ceil(limit[1]);
    if depth > limit[2] {
        return Err(error!(
            InvalidArgument,
            "the grid is {grid:?} blocks, which is more in all than the device's limit of \
             {limit:?}; use larger blocks or several launches"
        ));
    }
    let height = rows.div_ceil(depth);
    Ok([blocks.div_ceil(height * depth), height, depth])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folded_grid_fits_and_has_less_than_a_column_to_spare() {
        let limit = [7, 3, 4];
        for blocks in 1..=7 * 3 * 4 {
            let [x, y, z] = fold([1, blocks, 1], limit).unwrap();
            assert!(x <= 7 && y <= 3 && z <= 4, "{blocks}");
            assert!((blocks..blocks + y * z).contains(&(x * y * z)), "{blocks}");
        }
        assert_eq!(fold([5, 1, 17], limit).unwrap_err().kind(), crate::ErrorKind::InvalidArgument);
    }
}
