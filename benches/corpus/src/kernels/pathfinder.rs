//! The cheapest way down a grid. A block does several rows, and its valid columns shrink with each.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn pathfinder(out: &mut [i32], first: &[i32], wall: &[i32], columns: i32, rows: i32) {
        let mut costs = shared::<[i32; 256]>();
        let t = thread_idx().x as i32;
        let x = block_idx().x as i32 * (256 - 2 * rows) - rows + t;
        let inside = x >= 0 && x < columns;
        let mut cost = if inside { first[x as usize] } else { 1 << 30 };
        costs[t as usize] = cost;
        sync_threads();
        for row in 0..rows {
            if inside && t > row && t < 255 - row {
                let best = costs[t as usize - 1].min(cost).min(costs[t as usize + 1]);
                cost = best + wall[(row * columns + x) as usize];
            }
            sync_threads();
            costs[t as usize] = cost;
            sync_threads();
        }
        if inside && t >= rows && t < 256 - rows {
            out[x as usize] = cost;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, columns, rows) = (Random::new(1), size.pick(750_000, 500), 20);
    let mut digits = |len| random.many(len, |random| random.below(10) as i32);
    let inputs =
        (Out(columns), digits(columns), digits(rows * columns), columns as i32, rows as i32);
    let dims = Dims::grid(columns.div_ceil(256 - 2 * rows)).block(256);
    Workload::new(device::pathfinder(), dims, inputs)
}
