//! Seeded inputs.

use std::iter::repeat_with;
use std::ops::Range;

pub struct Random(fastrand::Rng);

/// The pattern of a sparse matrix, or a graph, in compressed rows.
pub struct Sparse {
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn many<T>(&mut self, len: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        repeat_with(|| make(self)).take(len).collect()
    }

    pub fn float(&mut self, range: Range<f32>) -> f32 {
        range.start + self.0.f32() * (range.end - range.start)
    }

    pub fn below(&mut self, limit: usize) -> u32 {
        self.0.u32(..limit as u32)
    }

    pub fn floats(&mut self, len: usize, range: Range<f32>) -> Vec<f32> {
        self.many(len, |random| random.float(range.clone()))
    }

    /// Roughly normal, with a mean of 0 and a deviation of 1.
    pub fn bell(&mut self) -> f32 {
        let sum: u32 = self.0.u64(..).to_le_bytes().into_iter().map(u32::from).sum();
        (sum as f32 + self.0.f32() - 1020.5) / 209.0
    }

    pub fn bells(&mut self, len: usize) -> Vec<f32> {
        self.many(len, Self::bell)
    }

    pub fn words(&mut self, len: usize) -> Vec<u32> {
        self.many(len, |random| random.0.u32(..))
    }

    /// A grey picture with smooth shading, edges and noise, from 0 to 255.
    pub fn picture(&mut self, width: usize, height: usize) -> Vec<f32> {
        let wave = |i: usize| (i as f32 * 0.021).sin();
        let waves: Vec<f32> = (0..width.max(height)).map(wave).collect();
        let pixel = |i: usize| {
            let (x, y) = (i % width, i / width);
            let patch = ((x / 37 + y / 23) % 3) as f32;
            (90.0 + 60.0 * waves[x] * waves[y] + 40.0 * patch + 6.0 * self.bell()).clamp(0.0, 255.0)
        };
        (0..width * height).map(pixel).collect()
    }

    /// A square pattern whose rows have exponentially distributed lengths. Nine entries in ten are
    /// near the diagonal, as after a mesh or a graph has been reordered.
    pub fn sparse(&mut self, n: usize, mean_len: f32) -> Sparse {
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for row in 0..n {
            let len = 1 + (-(mean_len - 0.5) * (1.0 - self.0.f32()).ln()) as usize;
            let mut entries = self.many(len, |random| match random.below(10) {
                0 => random.below(n),
                _ => (row as i64 + (random.bell() * 500.0) as i64).rem_euclid(n as i64) as u32,
            });
            entries.sort_unstable();
            entries.dedup();
            columns.extend(entries);
            starts.push(columns.len() as u32);
        }
        Sparse { starts, columns }
    }
}
