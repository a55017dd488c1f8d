//! Shades rows of rings and boxes on a floor. Each ray steps by its distance from the nearest surface.

use corpus::prelude::*;

#[kernels]
mod device {
    use std::ops::{Add, Mul};

    use streamexecutor::thread::*;

    struct Vec3 {
        x: f32,
        y: f32,
        z: f32,
    }

    fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3 { x, y, z }
    }

    impl Add for Vec3 {
        type Output = Vec3;

        fn add(self, other: Vec3) -> Vec3 {
            vec3(self.x + other.x, self.y + other.y, self.z + other.z)
        }
    }

    impl Mul<f32> for Vec3 {
        type Output = Vec3;

        fn mul(self, by: f32) -> Vec3 {
            vec3(self.x * by, self.y * by, self.z * by)
        }
    }

    impl Vec3 {
        fn norm(self) -> f32 {
            (self.x * self.x + self.y * self.y + self.z * self.z).sqrt()
        }

        fn unit(self) -> Vec3 {
            self * (1.0 / self.norm())
        }
    }

    /// The distance to the scene, which repeats every four units.
    fn scene(p: Vec3) -> f32 {
        let x = p.x - 4.0 * (p.x * 0.25).floor() - 2.0;
        let z = p.z - 4.0 * (p.z * 0.25).floor() - 2.0;
        let (rim, lift) = ((x * x + z * z).sqrt() - 1.1, p.y - 0.5);
        let ring = (rim * rim + lift * lift).sqrt() - 0.2;
        let outside =
            vec3((x.abs() - 0.3).max(0.0), (lift.abs() - 0.7).max(0.0), (z.abs() - 0.3).max(0.0));
        p.y.min(ring).min(outside.norm() - 0.1)
    }

    #[kernel(block = (16, 8))]
    pub fn sphere_tracing(picture: &mut [f32], width: u32, height: u32) {
        let (x, y) = (global_idx().x as u32, global_idx().y as u32);
        if x >= width || y >= height {
            return;
        }
        let (u, v) = (x as f32 - 0.5 * width as f32, 0.15 * height as f32 - y as f32);
        let (eye, ray) = (vec3(0.3, 3.0, 0.0), vec3(u, v, height as f32).unit());
        let (mut t, mut shade) = (0.0f32, 0.8);
        for _ in 0..80 {
            let p = eye + ray * t;
            let gap = scene(p);
            if gap < 0.002 * t {
                let normal = vec3(
                    scene(p + vec3(0.02, 0.0, 0.0)) - gap,
                    scene(p + vec3(0.0, 0.02, 0.0)) - gap,
                    scene(p + vec3(0.0, 0.0, 0.02)) - gap,
                )
                .unit();
                let light = (0.48 * normal.x + 0.8 * normal.y - 0.36 * normal.z).max(0.0);
                shade = (0.15 + light) / (1.0 + 0.03 * t);
                break;
            }
            t += gap;
            if t > 40.0 {
                break;
            }
        }
        picture[(y * width + x) as usize] = shade;
    }
}

pub fn workload(size: Size) -> Workload {
    let (width, height) = size.pick((640, 400), (40, 20));
    let inputs = (Out(width * height), width as u32, height as u32);
    Workload::new(device::sphere_tracing(), Dims::cover((width, height)).block((16, 8)), inputs)
        .outliers(0.01)
}
