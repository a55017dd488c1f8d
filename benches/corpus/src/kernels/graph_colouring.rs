//! One round of graph colouring: a vertex that outranks its uncoloured neighbours takes a free colour.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const BLANK: u8 = 255;

    fn rank(vertex: u32) -> u32 {
        let mixed = (vertex ^ (vertex >> 15)).wrapping_mul(0x2c1b_3c6d);
        mixed ^ (mixed >> 13)
    }

    #[kernel]
    pub fn graph_colouring(next: &mut [u8], colours: &[u8], starts: &[u32], edges: &[u32], n: u32) {
        let v = global_idx().x;
        if v >= n as usize {
            return;
        }
        if colours[v] != BLANK {
            next[v] = colours[v];
            return;
        }
        let mine = rank(v as u32);
        let mut taken = 0u64;
        for &other in &edges[starts[v] as usize..starts[v + 1] as usize] {
            let colour = colours[other as usize];
            if colour != BLANK {
                taken |= 1 << colour;
            } else if rank(other) > mine {
                next[v] = BLANK;
                return;
            }
        }
        next[v] = taken.trailing_ones() as u8;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(600_000, 500));
    let graph = random.sparse(n, 10.0);
    // An early round, with two vertices in five coloured.
    let colours = random.many(n, |random| match random.below(5) {
        0 | 1 => random.below(6) as u8,
        _ => device::BLANK,
    });
    let inputs = (Out(n), colours, graph.starts, graph.columns, n as u32);
    Workload::new(device::graph_colouring(), Dims::cover(n).block(256), inputs)
}
