//! Kernels of the corpus, written with iterators, closures and enums. Each has the signature of its
//! loop form, and does the same arithmetic in the same order.

use streamexecutor::kernels;

/// `zip`, `map` and `sum`.
#[kernels]
pub mod matvec_rows {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn matvec_rows(y: &mut [f32], a: &[f32], x: &[f32], rows: u32, columns: u32) {
        let (row, columns) = (global_idx().x, columns as usize);
        if row < rows as usize {
            let a = &a[row * columns..][..columns];
            y[row] = a.iter().zip(&x[..columns]).map(|(a, x)| a * x).sum();
        }
    }
}

/// `chunks_exact`, `fold` and `min_by`.
#[kernels]
pub mod kmeans {
    use std::cmp::Ordering;

    use streamexecutor::thread::*;

    fn distance(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a - b).fold(0.0, |sum, gap| gap.mul_add(gap, sum))
    }

    #[kernel(block = 256)]
    pub fn kmeans(labels: &mut [u32], points: &[f32], centres: &[f32], n: u32, k: u32, dims: u32) {
        let (i, dims) = (global_idx().x, dims as usize);
        if i >= n as usize {
            return;
        }
        let point = &points[i * dims..][..dims];
        labels[i] = (0..k)
            .zip(centres.chunks_exact(dims).map(|centre| distance(point, centre)))
            .min_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap_or(Ordering::Equal))
            .map_or(0, |(label, _)| label);
    }
}

/// `filter` and `count`, over shared memory.
#[kernels]
pub mod rank_sort {
    use streamexecutor::thread::*;

    const RUN: usize = 128;

    #[kernel(block = RUN)]
    pub fn rank_sort(out_keys: &mut [u64], out_values: &mut [u32], keys: &[u64], values: &[u32]) {
        let mut run = shared::<[u64; RUN]>();
        let (t, base) = (thread_idx().x, block_idx().x * RUN);
        let key = keys[base + t];
        run[t] = key;
        sync_threads();
        let goes_before = |&(j, &other): &(usize, &u64)| other < key || (other == key && j < t);
        let rank = run.iter().enumerate().filter(goes_before).count();
        out_keys[base + rank] = key;
        out_values[base + rank] = values[base + t];
    }
}

/// `Option` from `get`, and an `Ordering`.
#[kernels]
pub mod triangle_count {
    use std::cmp::Ordering;

    use streamexecutor::thread::*;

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
        let neighbours = |v: usize| &edges[starts[v] as usize..starts[v + 1] as usize];
        let (a, b) = (neighbours(sources[e] as usize), neighbours(edges[e] as usize));
        let (mut i, mut j, mut common) = (0, 0, 0);
        while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
            let order = x.cmp(y);
            if order.is_eq() {
                common += 1;
            }
            if order != Ordering::Greater {
                i += 1;
            }
            if order != Ordering::Less {
                j += 1;
            }
        }
        counts[e] = common;
    }
}

/// An enum of its own, `repeat_with`, `find` and `position`.
#[kernels]
pub mod random_walks {
    use std::iter::repeat_with;

    use streamexecutor::thread::*;

    struct XorShift(u32);

    impl XorShift {
        fn below(&mut self, limit: u32) -> u32 {
            self.0 ^= self.0 << 13;
            self.0 ^= self.0 >> 17;
            self.0 ^= self.0 << 5;
            ((u64::from(self.0) * u64::from(limit)) >> 32) as u32
        }
    }

    enum Move {
        Back,
        Around,
        Away,
    }

    impl Move {
        fn weight(self) -> u32 {
            match self {
                Self::Back => 25,
                Self::Around => 100,
                Self::Away => 70,
            }
        }
    }

    #[kernel]
    pub fn random_walks(walks: &mut [u32], starts: &[u32], edges: &[u32], n: u32, steps: u32) {
        let walker = global_idx().x as u32;
        if walker >= n {
            return;
        }
        let neighbours =
            |v: u32| &edges[starts[v as usize] as usize..starts[v as usize + 1] as usize];
        let classify = |last: u32, next: u32| {
            if next == last {
                return Move::Back;
            }
            match neighbours(last).iter().position(|&other| other == next) {
                Some(_) => Move::Around,
                None => Move::Away,
            }
        };
        let mut random = XorShift(walker.wrapping_mul(0x9e37_79b9) | 1);
        let (mut last, mut here) = (walker, walker);
        for step in 0..steps {
            let choices = neighbours(here);
            let draw = || (choices[random.below(choices.len() as u32) as usize], random.below(100));
            let (next, _) = repeat_with(draw)
                .find(|&(next, roll)| roll < classify(last, next).weight())
                .unwrap();
            (last, here) = (here, next);
            walks[(step * n + walker) as usize] = here;
        }
    }
}

/// An iterator of its own, `take_while`, and `map` and `from_fn` for arrays.
#[kernels]
pub mod volume_render {
    use streamexecutor::thread::*;

    /// Evenly spaced points on a ray.
    struct March {
        at: [f32; 3],
        step: [f32; 3],
    }

    impl Iterator for March {
        type Item = [f32; 3];

        fn next(&mut self) -> Option<[f32; 3]> {
            let here = self.at;
            self.at = std::array::from_fn(|axis| here[axis] + self.step[axis]);
            Some(here)
        }
    }

    fn lerp([a, b]: [f32; 2], t: f32) -> f32 {
        a + (b - a) * t
    }

    fn sample(voxels: &[u8], side: i32, [x, y, z]: [f32; 3]) -> f32 {
        let [i, j, k] = [x, y, z].map(|at| at as i32);
        let (u, v, w) = (x - i as f32, y - j as f32, z - k as f32);
        let line = |at: i32| lerp([at as usize, at as usize + 1].map(|at| voxels[at] as f32), u);
        let plane = |at: i32| lerp([at, at + side].map(line), v);
        let near = (k * side + j) * side + i;
        lerp([near, near + side * side].map(plane), w)
    }

    #[kernel(block = (16, 16))]
    pub fn volume_render(image: &mut [f32], voxels: &[u8], side: i32, width: i32) {
        let (px, py) = (global_idx().x as i32, global_idx().y as i32);
        if px >= width || py >= width {
            return;
        }
        let [u, v] = [px, py].map(|at| (at as f32 + 0.5) / width as f32 - 0.5);
        let edge = (side - 1) as f32;
        let at = [edge * (0.5 + 0.8 * u), edge * (0.5 + 0.8 * v), 0.0];
        let densities = March { at, step: [0.4 * u, 0.4 * v, 0.9] }
            .take_while(|&[x, y, z]| x >= 0.0 && x < edge && y >= 0.0 && y < edge && z < edge)
            .map(|point| sample(voxels, side, point) * (1.0 / 255.0));
        let (mut light, mut clear) = (0.0f32, 1.0f32);
        for density in densities {
            let opacity = (density - 0.3).max(0.0) * 0.25;
            light += clear * opacity * density;
            clear *= 1.0 - opacity;
            if clear < 0.02 {
                break;
            }
        }
        image[(py * width + px) as usize] = light;
    }
}

/// A closure that holds a collective, passed as `impl Fn`, and an iterator that a function returns.
#[kernels]
pub mod top_p {
    use streamexecutor::thread::*;

    const THREADS: usize = 256;
    const ROUNDS: u32 = 12;

    /// This thread's part of a row.
    fn share(row: &[f32]) -> impl Iterator<Item = f32> {
        row.iter().skip(thread_idx().x).step_by(THREADS).copied()
    }

    /// The highest cut that is found to keep the wanted mass, and the mass that it keeps.
    fn bisect(high: f32, wanted: f32, mass_above: impl Fn(f32) -> f32) -> (f32, f32) {
        let (low, _, total) = (0..ROUNDS).fold((0.0, high, 1.0), |(low, high, total), _| {
            let cut = 0.5 * (low + high);
            let mass = mass_above(cut);
            if mass >= wanted { (cut, high, mass) } else { (low, cut, total) }
        });
        (low, total)
    }

    #[kernel(block = THREADS)]
    pub fn top_p(kept: &mut [f32], probabilities: &[f32], vocabulary: u32, wanted: f32) {
        let vocabulary = vocabulary as usize;
        let start = block_idx().x * vocabulary;
        let row = &probabilities[start..start + vocabulary];
        let largest = block_max(share(row).fold(0.0, f32::max));
        let (low, total) =
            bisect(largest, wanted, |cut| block_sum(share(row).filter(|&p| p > cut).sum::<f32>()));
        let scale = total.recip();
        for (token, &p) in row.iter().enumerate().skip(thread_idx().x).step_by(THREADS) {
            kept[start + token] = if p > low { p * scale } else { 0.0 };
        }
    }
}

/// Barriers in the closure of a `fold`, and `bool::then`.
#[kernels]
pub mod pathfinder {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn pathfinder(out: &mut [i32], first: &[i32], wall: &[i32], columns: i32, rows: i32) {
        let mut costs = shared::<[i32; 256]>();
        let t = thread_idx().x as i32;
        let x = block_idx().x as i32 * (256 - 2 * rows) - rows + t;
        let inside = (0..columns).contains(&x);
        let start = if inside { first[x as usize] } else { 1 << 30 };
        costs[t as usize] = start;
        sync_threads();
        let cost = (0..rows).fold(start, |cost, row| {
            let stepped = (inside && t > row && t < 255 - row).then(|| {
                let best = costs[t as usize - 1].min(cost).min(costs[t as usize + 1]);
                best + wall[(row * columns + x) as usize]
            });
            let cost = stepped.unwrap_or(cost);
            sync_threads();
            costs[t as usize] = cost;
            sync_threads();
            cost
        });
        if inside && (rows..256 - rows).contains(&t) {
            out[x as usize] = cost;
        }
    }
}
