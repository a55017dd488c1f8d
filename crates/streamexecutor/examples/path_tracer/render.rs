//! Two ways to run the same code: as a kernel, and as plain Rust under rayon.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use rayon::prelude::*;
use streamexecutor::{Device, Dims, Result};

use crate::scene::Scene;
use crate::tracer::{self, Camera, World};
use crate::tree::Tree;

/// The pixels for one step of the progress bar. Fewer would leave much of a GPU idle.
const BAND: usize = 1 << 16;

pub struct Picture {
    pub pixels: Vec<[u8; 3]>,
    pub time: Duration,
}

pub struct Job {
    pub scene: Scene,
    pub camera: Camera,
    pub len: usize,
}

impl Job {
    pub fn on_device(&self, device: &Device, progress: &ProgressBar) -> Result<Picture> {
        let (stream, trace) = (device.create_stream()?, device.load(tracer::trace())?);
        let Scene { quads, nodes, spheres, materials } = &self.scene;
        let (quads, nodes) = (device.upload(quads)?, device.upload(nodes)?);
        let (spheres, materials) = (device.upload(spheres)?, device.upload(materials)?);
        let mut pixels = device.alloc::<[u8; 3]>(self.len)?;

        let start = Instant::now();
        for first in (0..self.len).step_by(BAND) {
            let len = BAND.min(self.len - first);
            let band = pixels.slice_mut(first..first + len)?;
            let args = (band, first as u32, self.camera, &quads, &nodes, &spheres, &materials);
            stream.launch(&trace, Dims::cover(len), args)?;
            stream.synchronize()?;
            progress.inc(len as u64);
        }
        Ok(Picture { pixels: pixels.to_vec()?, time: start.elapsed() })
    }

    pub fn with_rayon(&self, progress: &ProgressBar) -> Picture {
        let Scene { quads, nodes, spheres, materials } = &self.scene;
        let world = World { quads, spheres: Tree { nodes, shapes: spheres }, materials };
        let mut pixels = vec![[0; 3]; self.len];

        let start = Instant::now();
        for (band, first) in pixels.chunks_mut(BAND).zip((0..).step_by(BAND)) {
            band.par_iter_mut().enumerate().for_each(|(i, pixel)| {
                *pixel = world.pixel(&self.camera, first + i as u32);
            });
            progress.inc(band.len() as u64);
        }
        Picture { pixels, time: start.elapsed() }
    }
}
