//! Traces a ray for each pixel among spheres, with a shadow ray from each hit.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    use std::ops::{Mul, Sub};

    pub struct Vector {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    impl Sub for Vector {
        type Output = Vector;

        fn sub(self, other: Vector) -> Vector {
            Vector { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
        }
    }

    impl Mul<f32> for Vector {
        type Output = Vector;

        fn mul(self, scale: f32) -> Vector {
            Vector { x: self.x * scale, y: self.y * scale, z: self.z * scale }
        }
    }

    impl Vector {
        fn dot(self, other: Vector) -> f32 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }
    }

    pub struct Sphere {
        pub centre: Vector,
        pub radius: f32,
    }

    const MISS: f32 = 1e30;

    fn hit(sphere: Sphere, origin: Vector, direction: Vector) -> f32 {
        let to = sphere.centre - origin;
        let along = to.dot(direction);
        let inside = along * along - to.dot(to) + sphere.radius * sphere.radius;
        if inside > 0.0 {
            let t = along - inside.sqrt();
            if t > 0.01 {
                return t;
            }
        }
        MISS
    }

    #[kernel(block = (16, 8))]
    pub fn rays(image: &mut [f32], spheres: &[Sphere], count: u32, side: u32) {
        let (x, y) = (global_idx().x, global_idx().y);
        if x >= side as usize || y >= side as usize {
            return;
        }
        let eye = Vector { x: 0.0, y: 0.0, z: 0.0 };
        let light = Vector { x: 0.48, y: 0.64, z: -0.6 };
        let ray =
            Vector { x: x as f32 / side as f32 - 0.5, y: y as f32 / side as f32 - 0.5, z: 1.0 };
        let ray = ray * (1.0 / ray.dot(ray).sqrt());
        let (mut nearest, mut which) = (MISS, 0);
        for s in 0..count as usize {
            let t = hit(spheres[s], eye, ray);
            if t < nearest {
                nearest = t;
                which = s;
            }
        }
        let mut shade = 0.5;
        if nearest < MISS {
            let (point, sphere) = (ray * nearest, spheres[which]);
            let mut lit = ((point - sphere.centre).dot(light) / sphere.radius).max(0.0);
            for s in 0..count as usize {
                if hit(spheres[s], point, light) < MISS {
                    lit = 0.0;
                    break;
                }
            }
            shade = 0.3 + 0.7 * lit;
        }
        image[y * side as usize + x] = shade;
    }
}

pub fn workload(size: Size) -> Workload {
    let (side, count) = (size.pick(768, 24), 48);
    let spheres = Random::new(1).many(count, |random| {
        let [x, y, z] = [-3.0..3.0, -3.0..3.0, 4.0..8.0].map(|range| random.float(range));
        device::Sphere { centre: device::Vector { x, y, z }, radius: random.float(0.3..0.7) }
    });
    let inputs = (Out(side * side), spheres, count as u32, side as u32);
    Workload::new(device::rays(), Dims::cover((side, side)).block((16, 8)), inputs)
        .ispc(include_str!("rays.ispc"), side)
        .outliers(0.01)
}
