//! A bounding-volume tree. The host builds it by recursion, and a kernel walks it without a stack.

use crate::shape::Sphere;
use crate::vector::Vec3;

pub use walk::*;

#[streamexecutor::kernels(import(crate::vector::algebra, crate::shape::geometry))]
pub mod walk {
    /// The `shape` of a node that is not a leaf.
    pub const BRANCH: u32 = u32::MAX;

    /// A box. Nodes are stored depth first, so a branch's first child comes right after it.
    #[derive(Clone, Copy)]
    pub struct Node {
        pub low: Vec3,
        pub high: Vec3,
        /// The first node that is not below this one.
        pub skip: u32,
        pub shape: u32,
    }

    impl Node {
        /// Whether a ray enters it within reach, given the reciprocals of the ray's direction.
        fn is_met(&self, origin: Vec3, slopes: Vec3, reach: f32) -> bool {
            let (a, b) = ((self.low - origin) * slopes, (self.high - origin) * slopes);
            let enters = a.zip_with(b, lesser).to_array().into_iter().fold(0.0, greater);
            let leaves = a.zip_with(b, greater).to_array().into_iter().fold(reach, lesser);
            enters <= leaves
        }
    }

    // On x86 these take one instruction, where `min` and `max` take three to deal with NaN.
    fn lesser(a: f32, b: f32) -> f32 {
        if b < a { b } else { a }
    }

    fn greater(a: f32, b: f32) -> f32 {
        if b > a { b } else { a }
    }

    pub struct Tree<'a, S> {
        pub nodes: &'a [Node],
        pub shapes: &'a [S],
    }

    impl<S: Shape> Tree<'_, S> {
        /// The ray's first hit: on one of the shapes, or else the one that is already known.
        pub fn hit(&self, ray: &Ray, mut nearest: Option<Hit>) -> Option<Hit> {
            let slopes = Vec3::splat(1.0).zip_with(ray.direction, |a, b| a / b);
            let mut at = 0u32;
            while let Some(&node) = self.nodes.get(at as usize) {
                let is_met = node.is_met(ray.origin, slopes, reach(nearest));
                if is_met && node.shape != BRANCH {
                    nearest = self.shapes[node.shape as usize].hit(ray, reach(nearest)).or(nearest);
                }
                at = if is_met { at + 1 } else { node.skip };
            }
            nearest
        }
    }
}

pub fn build(spheres: &[Sphere]) -> Vec<Node> {
    let leaf = |(sphere, shape): (&Sphere, u32)| {
        let corner = Vec3::splat(sphere.radius);
        Node { low: sphere.centre - corner, high: sphere.centre + corner, skip: 0, shape }
    };
    let mut nodes = Vec::new();
    add(&mut nodes, &mut spheres.iter().zip(0..).map(leaf).collect::<Vec<_>>());
    nodes
}

/// Adds a tree over the leaves, split where a ray can expect to meet the fewest of them.
fn add(nodes: &mut Vec<Node>, leaves: &mut [Node]) {
    let Some(root) = enclose(leaves) else { return };
    let at = nodes.len();
    nodes.push(root);
    let sort = |leaves: &mut [Node], axis: usize| {
        let middle = |leaf: &Node| (leaf.low + leaf.high).to_array()[axis];
        leaves.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
    };
    let mut splits = Vec::new();
    for axis in 0..3 {
        sort(leaves, axis);
        splits
            .extend((1..leaves.len()).map(|n| (cost(&leaves[..n]) + cost(&leaves[n..]), axis, n)));
    }
    if let Some((_, axis, n)) = splits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        sort(leaves, axis);
        add(nodes, &mut leaves[..n]);
        add(nodes, &mut leaves[n..]);
    }
    nodes[at].skip = nodes.len() as u32;
}

fn enclose(leaves: &[Node]) -> Option<Node> {
    leaves.iter().copied().reduce(|a, b| {
        let (low, high) = (a.low.zip_with(b.low, f32::min), a.high.zip_with(b.high, f32::max));
        Node { low, high, skip: 0, shape: BRANCH }
    })
}

/// A ray meets a box with a chance in proportion to its area.
fn cost(leaves: &[Node]) -> f32 {
    let Vec3 { x, y, z } = enclose(leaves).map_or(Vec3::splat(0.0), |all| all.high - all.low);
    (x * y + y * z + z * x) * leaves.len() as f32
}
