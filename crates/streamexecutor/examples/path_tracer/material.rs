//! What surfaces do to light.

pub use optics::*;

#[streamexecutor::kernels(import(crate::vector::algebra))]
pub mod optics {
    #[derive(Clone, Copy)]
    pub enum Material {
        Matte(Vec3),
        Metal { tint: Vec3, roughness: f32 },
        Glass { index: f32 },
        Lamp(Vec3),
    }

    /// A [`Material`] in device memory, where any bytes must make a valid value.
    #[derive(Clone, Copy)]
    pub struct Record {
        kind: u32,
        colour: Vec3,
        number: f32,
    }

    pub enum Bounce {
        Emitted(Vec3),
        Scattered { direction: Vec3, filter: Vec3 },
    }

    impl Material {
        pub fn encode(self) -> Record {
            let (kind, colour, number) = match self {
                Self::Matte(colour) => (0, colour, 0.0),
                Self::Metal { tint, roughness } => (1, tint, roughness),
                Self::Glass { index } => (2, Vec3::splat(1.0), index),
                Self::Lamp(light) => (3, light, 0.0),
            };
            Record { kind, colour, number }
        }

        pub fn decode(Record { kind, colour, number }: Record) -> Self {
            match kind {
                0 => Self::Matte(colour),
                1 => Self::Metal { tint: colour, roughness: number },
                2 => Self::Glass { index: number },
                _ => Self::Lamp(colour),
            }
        }

        /// What becomes of a ray that meets a surface with this outward normal.
        pub fn bounce(self, incoming: Vec3, outward: Vec3, random: &mut Random) -> Bounce {
            let is_entering = incoming.dot(outward) < 0.0;
            let normal = if is_entering { outward } else { outward * -1.0 };
            let cos = -incoming.dot(normal);
            let mirrored = incoming + normal * (2.0 * cos);
            let [height, turn, chance, _] = random.fractions();
            // Just short of 1, so that it never cancels the normal.
            let jitter = Vec3::direction(height, turn) * 0.999;
            let (direction, filter) = match self {
                Self::Lamp(light) => return Bounce::Emitted(light),
                Self::Matte(colour) => (normal + jitter, colour),
                Self::Metal { tint, roughness } => (mirrored + jitter * (roughness * cos), tint),
                Self::Glass { index } => {
                    let ratio = if is_entering { 1.0 / index } else { index };
                    let refracted = refract(incoming, normal, ratio)
                        .filter(|_| chance > reflectance(cos, ratio));
                    (refracted.unwrap_or(mirrored), Vec3::splat(1.0))
                }
            };
            Bounce::Scattered { direction: direction.unit(), filter }
        }
    }

    /// Snell's law, or `None` past the critical angle.
    fn refract(incoming: Vec3, normal: Vec3, ratio: f32) -> Option<Vec3> {
        let along = (incoming - normal * incoming.dot(normal)) * ratio;
        let rest = 1.0 - along.dot(along);
        (rest > 0.0).then(|| along - normal * rest.sqrt())
    }

    /// Schlick's approximation of the share of light that glass reflects.
    fn reflectance(cos: f32, ratio: f32) -> f32 {
        let (root, grazing) = ((1.0 - ratio) / (1.0 + ratio), 1.0 - cos);
        let (head_on, square) = (root * root, grazing * grazing);
        head_on + (1.0 - head_on) * square * square * grazing
    }
}
