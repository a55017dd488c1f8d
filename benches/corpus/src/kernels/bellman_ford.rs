//! One round of shortest paths: each vertex that came closer offers its neighbours a new distance.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn bellman_ford(
        next: &mut [u32],
        distance: &[u32],
        changed: &[u8],
        starts: &[u32],
        targets: &[u32],
        lengths: &[u16],
        n: u32,
    ) {
        let v = global_idx().x;
        if v >= n as usize || changed[v] == 0 {
            return;
        }
        let here = distance[v];
        let (begin, end) = (starts[v] as usize, starts[v + 1] as usize);
        for (&target, &length) in targets[begin..end].iter().zip(&lengths[begin..end]) {
            let offer = here + u32::from(length);
            if offer < distance[target as usize] {
                atomic_min(&mut next[target as usize], offer);
            }
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(600_000, 700));
    let graph = random.sparse(n, 8.0);
    let lengths = random.many(graph.columns.len(), |random| 1 + random.below(2000) as u16);
    let distance = random.many(n, |random| match random.below(10) {
        0 => u32::MAX,
        _ => 5000 + random.below(3000),
    });
    let changed: Vec<u8> =
        distance.iter().map(|&d| u8::from(d != u32::MAX && random.below(5) < 2)).collect();
    let inputs =
        (distance.clone(), distance, changed, graph.starts, graph.columns, lengths, n as u32);
    Workload::new(device::bellman_ford(), Dims::cover(n).block(256), inputs)
}
