//! A sparse matrix times a dense one, as a graph network gathers its neighbours' features.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn spmm(
        out: &mut [f32],
        starts: &[u32],
        columns: &[u32],
        values: &[f32],
        dense: &[f32],
        rows: u32,
        width: u32,
    ) {
        let (feature, row) = (global_idx().x as u32, global_idx().y as u32);
        if row >= rows || feature >= width {
            return;
        }
        let mut sum = 0.0f32;
        for e in starts[row as usize]..starts[row as usize + 1] {
            let column = columns[e as usize];
            sum += values[e as usize] * dense[(column * width + feature) as usize];
        }
        out[(row * width + feature) as usize] = sum;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, width)) = (Random::new(1), size.pick((40_000, 64), (30, 40)));
    let graph = random.sparse(rows, 14.0);
    let (values, dense) =
        (random.floats(graph.columns.len(), 0.0..0.2), random.bells(rows * width));
    let inputs =
        (Out(rows * width), graph.starts, graph.columns, values, dense, rows as u32, width as u32);
    Workload::new(device::spmm(), Dims::cover((width, rows)).block((32, 4)), inputs)
}
