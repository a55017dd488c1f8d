//! One level of a breadth-first search: each vertex of the frontier claims its unvisited neighbours.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const UNSEEN: u32 = u32::MAX;

    #[kernel]
    pub fn bfs(
        parents: &mut [u32],
        levels: &[u32],
        starts: &[u32],
        edges: &[u32],
        level: u32,
        n: u32,
    ) {
        let v = global_idx().x;
        if v < n as usize && levels[v] == level {
            for e in starts[v]..starts[v + 1] {
                let neighbour = edges[e as usize] as usize;
                if levels[neighbour] == UNSEEN {
                    atomic_min(&mut parents[neighbour], v as u32);
                }
            }
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(600_000, 500));
    let graph = random.sparse(n, 6.0);
    // The middle of a search, with a quarter of the graph in the frontier and half of it unseen.
    let levels =
        random.many(n, |random| [4, 5, device::UNSEEN, device::UNSEEN][random.below(4) as usize]);
    let inputs = (vec![device::UNSEEN; n], levels, graph.starts, graph.columns, 5, n as u32);
    Workload::new(device::bfs(), Dims::cover(n).block(512), inputs)
}
