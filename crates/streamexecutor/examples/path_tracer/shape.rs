//! Where rays meet things.

pub use geometry::*;

#[streamexecutor::kernels(import(crate::vector::algebra))]
pub mod geometry {
    /// Anything nearer is the surface that the ray has just left.
    const NEAREST: f32 = 1e-3;

    #[derive(Clone, Copy)]
    pub struct Hit {
        pub distance: f32,
        pub normal: Vec3,
        pub material: u32,
    }

    pub trait Shape {
        /// How far ahead of the ray it is.
        fn distance(&self, ray: &Ray) -> Option<f32>;

        /// The outward normal at a point on it, and its material's index.
        fn surface(&self, point: Vec3) -> (Vec3, u32);

        fn hit(&self, ray: &Ray, reach: f32) -> Option<Hit> {
            let distance = self.distance(ray).filter(|&distance| distance < reach)?;
            let (normal, material) = self.surface(ray.at(distance));
            Some(Hit { distance, normal, material })
        }
    }

    /// How far a ray can go, given what it is known to hit.
    pub fn reach(hit: Option<Hit>) -> f32 {
        hit.map_or(f32::INFINITY, |hit| hit.distance)
    }

    #[derive(Clone, Copy)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
        pub material: u32,
    }

    impl Shape for Sphere {
        fn distance(&self, ray: &Ray) -> Option<f32> {
            let to_centre = self.centre - ray.origin;
            let middle = to_centre.dot(ray.direction);
            let miss = to_centre - ray.direction * middle;
            let square = self.radius * self.radius - miss.dot(miss);
            let half = (square > 0.0).then(|| square.sqrt())?;
            [middle - half, middle + half].into_iter().find(|&distance| distance > NEAREST)
        }

        fn surface(&self, point: Vec3) -> (Vec3, u32) {
            ((point - self.centre) * (1.0 / self.radius), self.material)
        }
    }

    /// A rectangle.
    #[derive(Clone, Copy)]
    pub struct Quad {
        centre: Vec3,
        normal: Vec3,
        /// Along the sides, and scaled so that an edge is at 1.
        axes: [Vec3; 2],
        material: u32,
    }

    impl Quad {
        /// `u` and `v` go from the centre to two edges, at right angles.
        pub fn new(centre: Vec3, u: Vec3, v: Vec3, material: u32) -> Self {
            let axes = [u, v].map(|side| side * (1.0 / side.dot(side)));
            Self { centre, normal: u.cross(v).unit(), axes, material }
        }
    }

    impl Shape for Quad {
        fn distance(&self, ray: &Ray) -> Option<f32> {
            let height = (self.centre - ray.origin).dot(self.normal);
            let distance = height / ray.direction.dot(self.normal);
            let offset = ray.at(distance) - self.centre;
            let is_inside = |axis: &Vec3| axis.dot(offset).abs() <= 1.0;
            (distance > NEAREST && self.axes.iter().all(is_inside)).then_some(distance)
        }

        fn surface(&self, _: Vec3) -> (Vec3, u32) {
            (self.normal, self.material)
        }
    }
}
