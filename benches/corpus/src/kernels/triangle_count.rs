//! Counts the common neighbours of each edge's ends, by merging their sorted lists.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    fn neighbours<'a>(starts: &[u32], edges: &'a [u32], v: u32) -> &'a [u32] {
        &edges[starts[v as usize] as usize..starts[v as usize + 1] as usize]
    }

    #[kernel]
    pub fn triangle_count(
        counts: &mut [u32],
        starts: &[u32],
        sources: &[u32],
        edges: &[u32],
        n: u32,
    ) {
        let e = global_idx().x;
        if e >= n as usize {
            return;
        }
        let a = neighbours(starts, edges, sources[e]);
        let b = neighbours(starts, edges, edges[e]);
        let (mut i, mut j, mut common) = (0, 0, 0);
        while i < a.len() && j < b.len() {
            let (x, y) = (a[i], b[j]);
            if x == y {
                common += 1;
            }
            if x <= y {
                i += 1;
            }
            if y <= x {
                j += 1;
            }
        }
        counts[e] = common;
    }
}

pub fn workload(size: Size) -> Workload {
    let graph = Random::new(1).sparse(size.pick(20_000, 60), 12.0);
    let rows = graph.starts.windows(2).zip(0u32..);
    let sources: Vec<u32> = rows.flat_map(|(row, v)| (row[0]..row[1]).map(move |_| v)).collect();
    let n = sources.len();
    let inputs = (Out(n), graph.starts, sources, graph.columns, n as u32);
    Workload::new(device::triangle_count(), Dims::cover(n).block(128), inputs)
}
