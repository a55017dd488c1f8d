//! Counts the boxes that each query box overlaps, by walking a bounding volume hierarchy with a stack.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    /// A leaf has no `left`, which is 0.
    pub struct Node {
        pub low: [f32; 3],
        pub left: u32,
        pub high: [f32; 3],
        pub right: u32,
    }

    impl Node {
        fn is_near(&self, point: [f32; 3], reach: f32) -> bool {
            let mut near = true;
            for axis in 0..3 {
                near = near
                    && point[axis] + reach >= self.low[axis]
                    && point[axis] - reach <= self.high[axis];
            }
            near
        }
    }

    #[kernel(block = 64)]
    pub fn bvh_walk(counts: &mut [u32], nodes: &[Node], points: &[[f32; 3]], reach: f32, n: u32) {
        let i = global_idx().x;
        if i >= n as usize {
            return;
        }
        let point = points[i];
        let mut stack = [0u32; 32];
        let (mut depth, mut count) = (1, 0);
        while depth > 0 {
            depth -= 1;
            let node = nodes[stack[depth] as usize];
            if !node.is_near(point, reach) {
                continue;
            }
            if node.left == 0 {
                count += 1;
            } else {
                stack[depth] = node.right;
                stack[depth + 1] = node.left;
                depth += 2;
            }
        }
        counts[i] = count;
    }
}

/// Adds a tree over small boxes at these centres, split at the median of the longest axis.
fn build(nodes: &mut Vec<device::Node>, centres: &mut [[f32; 3]]) -> u32 {
    let bound = |pick: fn(f32, f32) -> f32, margin: f32| {
        [0, 1, 2].map(|axis| centres.iter().map(|c| c[axis]).fold(centres[0][axis], pick) + margin)
    };
    let (low, high, index) = (bound(f32::min, -0.005), bound(f32::max, 0.005), nodes.len());
    nodes.push(device::Node { low, left: 0, high, right: 0 });
    if centres.len() > 1 {
        let side = |axis: usize| high[axis] - low[axis];
        let axis = (1..3).fold(0, |best, axis| if side(axis) > side(best) { axis } else { best });
        centres.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        let (left, right) = centres.split_at_mut(centres.len() / 2);
        nodes[index].left = build(nodes, left);
        nodes[index].right = build(nodes, right);
    }
    index as u32
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (n, reach)) = (Random::new(1), size.pick((25_000, 0.02), (200, 0.1)));
    let mut points = random.many(n, |random| [(); 3].map(|()| random.float(0.0..1.0)));
    let mut nodes = Vec::new();
    // This leaves the points in the tree's order, in which a search for collisions takes them.
    build(&mut nodes, &mut points);
    let inputs = (Out(n), nodes, points, reach, n as u32);
    Workload::new(device::bvh_walk(), Dims::cover(n).block(64), inputs)
}
