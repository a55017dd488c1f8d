//! How a product is dealt out to the workers. It has no effect on the order of any sum.

use std::ops::Range;

/// The multiplications that are worth another worker.
const WORTH_A_WORKER: usize = 1 << 17;
/// The multiplications that are worth a further task for each worker, which evens out their speeds
/// but packs some operands again.
const WORTH_A_TASK: usize = 1 << 24;
const MOST_TASKS_EACH: usize = 4;
/// The multiplications that take as long as fetching one element, and as starting on one matrix.
const FETCH: usize = 16;
const START: usize = 2048;

/// A grid of tasks over a number of matrices.
pub struct Shares {
    /// For matrices, rows and columns: how many there are, their granule, and the number of parts.
    axes: [Axis; 3],
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    granule: usize,
    parts: usize,
}

impl Axis {
    #[inline]
    fn new(len: usize, granule: usize, parts: usize) -> Self {
        Self { len, granule, parts: parts.min(len.div_ceil(granule)) }
    }

    #[inline]
    fn part(self, index: usize) -> Range<usize> {
        let granules = self.len.div_ceil(self.granule);
        let (each, extra) = (granules / self.parts, granules % self.parts);
        let edge = |index: usize| self.len.min((index * each + index.min(extra)) * self.granule);
        edge(index)..edge(index + 1)
    }
}

impl Shares {
    pub fn new(workers: usize, count: usize, [m, n, k]: [usize; 3], tile: [usize; 2]) -> Self {
        let each = (m * n + FETCH * (m + n)).saturating_mul(k).saturating_add(START);
        let work = each.saturating_mul(count);
        let workers = workers.min(work / WORTH_A_WORKER).max(1);
        let tasks = match workers {
            1 => 1,
            _ => workers * (work / WORTH_A_TASK / workers).clamp(1, MOST_TASKS_EACH),
        };
        let parts = tasks.div_ceil(count);
        let grid = |down| [Axis::new(m, tile[0], down), Axis::new(n, tile[1], parts / down)];
        // A task packs its columns of `b`, which costs more than reading its rows of `a`.
        let cost = |[rows, columns]: &[Axis; 2]| {
            let (m, n) = (rows.part(0).len(), columns.part(0).len());
            m * n + FETCH / 4 * (m + 2 * n)
        };
        let grids = (1..=parts).filter(|&down| parts.is_multiple_of(down)).map(grid);
        let [rows, columns] = grids.min_by_key(cost).expect("1 divides every number");
        Self { axes: [Axis::new(count, 1, tasks), rows, columns] }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.parts).product()
    }

    /// The matrices, rows and columns of a task. No two tasks have an element in common.
    #[inline]
    pub fn task(&self, index: usize) -> [Range<usize>; 3] {
        let [matrices, rows, columns] = self.axes;
        let (rest, column) = (index / columns.parts, index % columns.parts);
        [matrices.part(rest / rows.parts), rows.part(rest % rows.parts), columns.part(column)]
    }
}
