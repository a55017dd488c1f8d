//! The colour of a pixel, and the kernel that gives a thread to each.

pub use paths::*;

#[streamexecutor::kernels(import(
    crate::material::optics,
    crate::shape::geometry,
    crate::tree::walk,
    crate::vector::algebra
))]
pub mod paths {
    use streamexecutor::thread::*;

    const MOST_BOUNCES: u32 = 10;

    #[derive(Clone, Copy)]
    pub struct Camera {
        pub eye: Vec3,
        /// From the eye to the picture's top left corner.
        pub corner: Vec3,
        /// From a pixel to its neighbours.
        pub right: Vec3,
        pub down: Vec3,
        pub width: u32,
        pub samples: u32,
    }

    impl Camera {
        fn ray(&self, [column, row]: [f32; 2], random: &mut Random) -> Ray {
            let [across, down, ..] = random.fractions();
            let (x, y) = (column + across, row + down);
            let direction = self.corner + self.right * x + self.down * y;
            Ray { origin: self.eye, direction: direction.unit() }
        }
    }

    pub struct World<'a> {
        /// They are few and large, so a tree would rule out little.
        pub quads: &'a [Quad],
        pub spheres: Tree<'a, Sphere>,
        pub materials: &'a [Record],
    }

    impl World<'_> {
        fn hit(&self, ray: &Ray) -> Option<Hit> {
            let nearer = |nearest, quad: &Quad| quad.hit(ray, reach(nearest)).or(nearest);
            self.spheres.hit(ray, self.quads.iter().fold(None, nearer))
        }

        /// Takes a path one bounce further. If that ends it, gives the light that it has found.
        fn advance(&self, path: &mut Path, random: &mut Random) -> Option<Vec3> {
            let Some(hit) = self.hit(&path.ray) else {
                return Some(path.filter * sky(path.ray.direction));
            };
            let material = Material::decode(self.materials[hit.material as usize]);
            match material.bounce(path.ray.direction, hit.normal, random) {
                Bounce::Emitted(light) => Some(path.filter * light),
                Bounce::Scattered { direction, filter } => {
                    path.ray = Ray { origin: path.ray.at(hit.distance), direction };
                    path.filter = path.filter * filter;
                    path.bounces += 1;
                    (path.bounces > MOST_BOUNCES).then_some(Vec3::splat(0.0))
                }
            }
        }

        pub fn pixel(&self, camera: &Camera, index: u32) -> [u8; 3] {
            let place = [index % camera.width, index / camera.width].map(|at| at as f32);
            let start = |random: &mut Random| Path {
                ray: camera.ray(place, random),
                filter: Vec3::splat(1.0),
                bounces: 0,
            };
            let mut random = Random::new(index);
            let (mut path, mut sum, mut samples) = (start(&mut random), Vec3::splat(0.0), 0);
            // One loop for samples and bounces, so that a thread whose path ends starts another
            // and does not wait for its neighbours' longer ones.
            while samples < camera.samples {
                if let Some(light) = self.advance(&mut path, &mut random) {
                    sum = sum + light;
                    samples += 1;
                    path = start(&mut random);
                }
            }
            (sum * (1.0 / samples as f32)).to_array().map(develop)
        }
    }

    struct Path {
        ray: Ray,
        /// The share of each colour that gets back to the eye.
        filter: Vec3,
        bounces: u32,
    }

    fn sky(direction: Vec3) -> Vec3 {
        vec3(0.015, 0.018, 0.035) + vec3(0.2, 0.25, 0.4) * (direction.y * direction.y)
    }

    /// Rolls off the highlights as film does, and applies a gamma of 2.
    fn develop(light: f32) -> u8 {
        let tone = light * (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14);
        (255.0 * tone.sqrt() + 0.5) as u8
    }

    /// Renders a run of pixels, the first of which has the index `first` in the picture.
    #[kernel(block = 64)]
    pub fn trace(
        pixels: &mut [[u8; 3]],
        first: u32,
        camera: Camera,
        quads: &[Quad],
        nodes: &[Node],
        spheres: &[Sphere],
        materials: &[Record],
    ) {
        let world = World { quads, spheres: Tree { nodes, shapes: spheres }, materials };
        let i = global_idx().x;
        if let Some(pixel) = pixels.get_mut(i) {
            *pixel = world.pixel(&camera, first + i as u32);
        }
    }
}
