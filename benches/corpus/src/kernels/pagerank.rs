//! One round of PageRank, in which each vertex pulls from those that link to it.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn pagerank(
        next: &mut [f32],
        ranks: &[f32],
        degrees: &[u32],
        starts: &[u32],
        sources: &[u32],
        n: u32,
    ) {
        let v = global_idx().x;
        if v < n as usize {
            let mut sum = 0.0f32;
            for &source in &sources[starts[v] as usize..starts[v + 1] as usize] {
                sum += ranks[source as usize] / degrees[source as usize] as f32;
            }
            next[v] = 0.15 / n as f32 + 0.85 * sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(250_000, 400));
    let graph = random.sparse(n, 8.0);
    let mut degrees = vec![0; n];
    graph.columns.iter().for_each(|&source| degrees[source as usize] += 1);
    let ranks = random.floats(n, 0.0..2.0 / n as f32);
    let inputs = (Out(n), ranks, degrees, graph.starts, graph.columns, n as u32);
    Workload::new(device::pagerank(), Dims::cover(n).block(256), inputs)
}
