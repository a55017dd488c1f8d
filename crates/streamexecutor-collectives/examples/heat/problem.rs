//! A cube whose walls are kept at one temperature. It starts as a sum of sine waves, each of which
//! the stencil only scales, so the exact result is known.

use std::f64::consts::PI;
use std::ops::Range;

pub const WALL: f32 = 1.0;

/// Each wave's height, and its half periods along x, y and z.
const WAVES: [(f64, [usize; 3]); 4] =
    [(0.1, [1, 1, 1]), (0.15, [2, 1, 3]), (0.25, [5, 1, 2]), (0.45, [3, 3, 6])];

pub struct Problem {
    /// The points between two walls.
    pub size: usize,
    pub steps: u32,
}

impl Problem {
    /// The points along a plane's side, with its two walls.
    pub fn side(&self) -> usize {
        self.size + 2
    }

    /// Some planes after so many steps, if nothing were rounded.
    pub fn exact(&self, planes: Range<usize>, steps: u32) -> Vec<f32> {
        let (side, angle) = (self.side(), PI / (self.size + 1) as f64);
        let waves = WAVES.map(|(height, halves)| {
            let scale = 0.25 + 0.25 * halves.map(|k| (k as f64 * angle).cos()).iter().sum::<f64>();
            let sines = halves
                .map(|k| (0..side).map(|i| ((k * i) as f64 * angle).sin()).collect::<Vec<_>>());
            (height * scale.powf(steps.into()), sines)
        });
        let mut field = Vec::with_capacity(planes.len() * side * side);
        for (z, y) in planes.flat_map(|z| (0..side).map(move |y| (z + 1, y))) {
            field.extend((0..side).map(|x| {
                let waves = waves.iter().map(|(height, [a, b, c])| height * a[x] * b[y] * c[z]);
                WALL + waves.sum::<f64>() as f32
            }));
        }
        field
    }

    /// How far rounding can move a point. A step takes means, so earlier errors do not grow.
    pub fn tolerance(&self) -> f32 {
        2.0 * f32::EPSILON * (self.steps as f32 + 1.0)
    }
}
