//! The nearest triangle of a small mesh along each pixel's ray, by Möller and Trumbore's test.

use corpus::prelude::*;

#[kernels]
mod device {
    use std::ops::Sub;
    use streamexecutor::thread::*;

    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    impl Sub for Vec3 {
        type Output = Vec3;

        fn sub(self, b: Vec3) -> Vec3 {
            Vec3 { x: self.x - b.x, y: self.y - b.y, z: self.z - b.z }
        }
    }

    impl Vec3 {
        fn dot(self, b: Vec3) -> f32 {
            self.x * b.x + self.y * b.y + self.z * b.z
        }

        fn cross(self, b: Vec3) -> Vec3 {
            Vec3 {
                x: self.y * b.z - self.z * b.y,
                y: self.z * b.x - self.x * b.z,
                z: self.x * b.y - self.y * b.x,
            }
        }
    }

    #[kernel(block = (8, 8))]
    pub fn ray_triangles(
        depth: &mut [f32],
        nearest: &mut [i32],
        vertices: &[Vec3],
        faces: &[[u16; 3]],
        face_count: u32,
        n: u32,
    ) {
        let (px, py, n) = (global_idx().x, global_idx().y, n as usize);
        if px >= n || py >= n {
            return;
        }
        let eye = Vec3 { x: 0.1, y: 0.2, z: -3.0 };
        let pitch = 1.0 / n as f32;
        let ray = Vec3 { x: px as f32 * pitch - 0.5, y: py as f32 * pitch - 0.5, z: 1.0 };
        let (mut best, mut hit) = (100.0f32, -1);
        for (face, &[a, b, c]) in faces[..face_count as usize].iter().enumerate() {
            let corner = vertices[a as usize];
            let (ab, ac) = (vertices[b as usize] - corner, vertices[c as usize] - corner);
            let p = ray.cross(ac);
            let determinant = ab.dot(p);
            if determinant.abs() < 1e-7 {
                continue;
            }
            let (inverse, s) = (1.0 / determinant, eye - corner);
            let u = s.dot(p) * inverse;
            if !(0.0..=1.0).contains(&u) {
                continue;
            }
            let q = s.cross(ab);
            let v = ray.dot(q) * inverse;
            if v < 0.0 || u + v > 1.0 {
                continue;
            }
            let t = ac.dot(q) * inverse;
            if t > 0.0 && t < best {
                (best, hit) = (t, face as i32);
            }
        }
        depth[py * n + px] = best;
        nearest[py * n + px] = hit;
    }
}

/// A bumpy torus of 12 by 6 quadrilaterals.
pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(400, 20));
    let (mut vertices, mut faces) = (Vec::new(), Vec::new());
    let at = |i: u16, j: u16| i % 12 * 6 + j % 6;
    for i in 0..12 {
        for j in 0..6 {
            let (around, across) = (f32::from(i * 30).to_radians(), f32::from(j * 60).to_radians());
            let tube = random.float(0.35..0.45);
            let reach = 0.9 + tube * across.cos();
            let (x, y, z) = (reach * around.cos(), reach * around.sin(), tube * across.sin());
            vertices.push(device::Vec3 { x, y, z });
            faces.push([at(i, j), at(i + 1, j), at(i, j + 1)]);
            faces.push([at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)]);
        }
    }
    let face_count = faces.len() as u32;
    let inputs = (Out(n * n), Out(n * n), vertices, faces, face_count, n as u32);
    Workload::new(device::ray_triangles(), Dims::cover((n, n)).block((8, 8)), inputs)
}
