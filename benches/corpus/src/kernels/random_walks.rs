//! Second-order random walks as in node2vec: a step is drawn by rejection, with a weight that
//! depends on whether it returns to the last vertex, stays next to it or moves away.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    struct XorShift {
        state: u32,
    }

    impl XorShift {
        fn below(&mut self, limit: u32) -> u32 {
            self.state ^= self.state << 13;
            self.state ^= self.state >> 17;
            self.state ^= self.state << 5;
            ((u64::from(self.state) * u64::from(limit)) >> 32) as u32
        }
    }

    fn neighbours<'a>(starts: &[u32], edges: &'a [u32], vertex: u32) -> &'a [u32] {
        let vertex = vertex as usize;
        &edges[starts[vertex] as usize..starts[vertex + 1] as usize]
    }

    #[kernel]
    pub fn random_walks(walks: &mut [u32], starts: &[u32], edges: &[u32], n: u32, steps: u32) {
        let walker = global_idx().x as u32;
        if walker >= n {
            return;
        }
        let mut random = XorShift { state: walker.wrapping_mul(0x9e37_79b9) | 1 };
        let (mut last, mut here) = (walker, walker);
        for step in 0..steps {
            let choices = neighbours(starts, edges, here);
            let next = loop {
                let candidate = choices[random.below(choices.len() as u32) as usize];
                let weight = if candidate == last {
                    25
                } else if neighbours(starts, edges, last).contains(&candidate) {
                    100
                } else {
                    70
                };
                if random.below(100) < weight {
                    break candidate;
                }
            };
            (last, here) = (here, next);
            walks[(step * n + walker) as usize] = here;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (n, steps)) = (Random::new(1), size.pick((30_000, 16), (200, 5)));
    let graph = random.sparse(n, 8.0);
    let inputs = (Out(n * steps), graph.starts, graph.columns, n as u32, steps as u32);
    Workload::new(device::random_walks(), Dims::cover(n).block(128), inputs)
}
