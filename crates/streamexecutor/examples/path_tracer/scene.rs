//! What is in the picture: three balls in a spiral of beads, before a row of lit panels.

use crate::material::{Material, Record};
use crate::shape::{Quad, Sphere};
use crate::tracer::Camera;
use crate::tree::{self, Node};
use crate::vector::{Random, Vec3, vec3};

const GLASS: Material = Material::Glass { index: 1.5 };
const GOLD: Material = Material::Metal { tint: vec3(0.95, 0.68, 0.28), roughness: 0.08 };
const STEEL: Material = Material::Metal { tint: vec3(0.85, 0.87, 0.9), roughness: 0.0 };
const PALETTE: [Vec3; 5] = [
    vec3(0.85, 0.08, 0.1),
    vec3(0.95, 0.35, 0.06),
    vec3(0.9, 0.72, 0.4),
    vec3(0.04, 0.55, 0.5),
    vec3(0.08, 0.22, 0.8),
];

pub struct Scene {
    pub quads: Vec<Quad>,
    pub nodes: Vec<Node>,
    pub spheres: Vec<Sphere>,
    pub materials: Vec<Record>,
}

pub fn still_life() -> Scene {
    let mut materials = Vec::new();
    let mut add = |material: Material| {
        materials.push(material.encode());
        materials.len() as u32 - 1
    };

    let (x, y, z) = (vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0));
    let floor = Material::Metal { tint: Vec3::splat(0.3), roughness: 0.2 };
    let ceiling = Material::Lamp(vec3(1.15, 1.08, 0.98));
    let mut quads = vec![
        Quad::new(Vec3::splat(0.0), z * 500.0, x * 500.0, add(floor)),
        Quad::new(vec3(-1.0, 5.0, 3.0), x * 7.0, z * 6.5, add(ceiling)),
    ];
    quads.extend(PALETTE.iter().zip(-2..).map(|(&colour, place)| {
        let (sin, cos) = (0.4 * place as f32).sin_cos();
        let (centre, along) = (vec3(6.5 * sin, 1.55, -6.5 * cos), vec3(cos, 0.0, sin));
        Quad::new(centre, along, y * 1.5, add(Material::Lamp(colour * 1.1)))
    }));

    let on_floor = |x, z, radius, material| Sphere { centre: vec3(x, radius, z), radius, material };
    let mut spheres = vec![
        on_floor(0.0, 0.7, 1.0, add(GLASS)),
        on_floor(-2.05, -0.5, 1.0, add(GOLD)),
        on_floor(2.05, -0.5, 1.0, add(STEEL)),
    ];
    let mut random = Random::new(3);
    for seed in 0..96 {
        // A sunflower's seeds are a golden angle apart.
        let ((sin, cos), out) = ((2.399_963 * seed as f32).sin_cos(), 0.46 * (seed as f32).sqrt());
        let colour = PALETTE[seed % PALETTE.len()];
        let [kind, size, ..] = random.fractions();
        let material = match kind {
            ..0.6 => Material::Matte(colour),
            0.6..0.8 => Material::Metal { tint: colour * 0.7 + Vec3::splat(0.25), roughness: 0.1 },
            0.8..0.92 => GLASS,
            _ => Material::Lamp(vec3(1.8, 1.0, 0.35)),
        };
        let bead = on_floor(out * cos, out * sin, 0.1 + 0.13 * size, add(material));
        let is_clear = |other: &Sphere| {
            let gap = other.centre - bead.centre;
            gap.dot(gap).sqrt() > other.radius + bead.radius
        };
        if spheres.iter().all(is_clear) {
            spheres.push(bead);
        }
    }
    Scene { quads, nodes: tree::build(&spheres), spheres, materials }
}

pub fn camera((width, height): (u32, u32), samples: u32) -> Camera {
    let (eye, target) = (vec3(0.0, 2.5, 10.5), vec3(0.0, 0.8, 0.0));
    let forward = (target - eye).unit();
    let right = forward.cross(vec3(0.0, 1.0, 0.0)).unit() * (0.86 / width as f32);
    let down = forward.cross(right);
    let corner = forward - (right * width as f32 + down * height as f32) * 0.5;
    Camera { eye, corner, right, down, width, samples }
}
