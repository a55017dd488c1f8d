//! One rank's planes of the cube, and a step in time.

use std::ops::Range;

use streamexecutor::{DeviceMemory, Dims, In, InOut, Kernel, Result, Stream, kernels};
use streamexecutor_collectives::Communicator;

use crate::problem::{Problem, WALL};

#[kernels]
mod stencil {
    use streamexecutor::thread::*;

    /// Moves each point towards the mean of its six neighbours. The slices are planes of `side` ×
    /// `side` points, whose rims are walls, and `below` and `above` are one plane off from `here`.
    #[kernel(block = (64, 4))]
    pub fn relax(next: &mut [f32], below: &[f32], here: &[f32], above: &[f32], side: usize) {
        let (x, y, z) = (global_idx().x + 1, global_idx().y + 1, global_idx().z);
        if x + 1 < side && y + 1 < side {
            let i = (z * side + y) * side + x;
            let around = (here[i - 1] + here[i + 1]) + (here[i - side] + here[i + side]);
            next[i] = 0.25 * here[i] + 0.125 * (around + (below[i] + above[i]));
        }
    }
}

type Relax = Kernel<(InOut<f32>, In<f32>, In<f32>, In<f32>, usize)>;

pub struct Slab<'a> {
    rank: &'a Communicator,
    /// Its planes' places in the cube.
    pub planes: Range<usize>,
    side: usize,
    relax: Relax,
    field: DeviceMemory<f32>,
    next: DeviceMemory<f32>,
    /// The halos: copies of the neighbours' nearest planes, or else walls.
    below: DeviceMemory<f32>,
    above: DeviceMemory<f32>,
    kernels: Stream,
    halos: Stream,
}

impl<'a> Slab<'a> {
    /// There must be a plane for each rank.
    pub fn new(rank: &'a Communicator, problem: &Problem) -> Result<Self> {
        let start = |index: usize| index * problem.size / rank.size();
        let planes = start(rank.rank())..start(rank.rank() + 1);
        let (device, side) = (rank.device(), problem.side());
        let (field, wall) = (problem.exact(planes.clone(), 0), vec![WALL; side * side]);
        Ok(Self {
            rank,
            planes,
            side,
            relax: device.load(stencil::relax())?,
            field: device.upload(&field)?,
            next: device.upload(&field)?,
            below: device.upload(&wall)?,
            above: device.upload(&wall)?,
            kernels: device.create_stream()?,
            halos: device.create_stream()?,
        })
    }

    /// Queues a step. The runtime orders the two streams by the memory that they use.
    pub fn step(&mut self) -> Result<()> {
        let Self { rank, side, ref relax, ref field, .. } = *self;
        let (area, last) = (side * side, self.planes.len() - 1);
        let points = |planes: Range<usize>| planes.start * area..planes.end * area;
        let plane = |z: usize| field.slice(points(z..z + 1));
        let dims = |planes: usize| Dims::cover((side - 2, side - 2, planes));

        let down = rank.rank().checked_sub(1);
        let up = Some(rank.rank() + 1).filter(|&up| up < rank.size());
        let mut faces = [(up, last, &mut self.above), (down, 0, &mut self.below)];
        // Odd ranks start downwards, so that all the pairs swap at once and not one after another.
        faces.rotate_left(rank.rank() % 2);
        for (neighbour, z, halo) in faces {
            if let Some(neighbour) = neighbour {
                rank.exchange(&self.halos, (plane(z)?, neighbour), (halo, neighbour))?;
            }
        }

        // The interior needs no halo, so it is computed while they travel.
        if last > 1 {
            let shifted = |first: usize| field.slice(points(first..first + last - 1));
            let next = self.next.slice_mut(points(1..last))?;
            self.kernels.launch(
                relax,
                dims(last - 1),
                (next, shifted(0)?, shifted(1)?, shifted(2)?, side),
            )?;
        }

        // The runtime would add this wait, but to hold a stream back costs a switch of threads.
        self.halos.synchronize()?;
        for z in [0, last].into_iter().take(self.planes.len()) {
            let below = if z == 0 { self.below.slice(..) } else { plane(z - 1) }?;
            let above = if z == last { self.above.slice(..) } else { plane(z + 1) }?;
            let next = self.next.slice_mut(points(z..z + 1))?;
            self.kernels.launch(relax, dims(1), (next, below, plane(z)?, above, side))?;
        }
        std::mem::swap(&mut self.field, &mut self.next);
        Ok(())
    }

    /// Waits until every rank has finished the steps that it has queued.
    pub fn synchronize(&self) -> Result<()> {
        self.rank.barrier(&self.kernels)?;
        self.kernels.synchronize()
    }

    pub fn to_vec(&self) -> Result<Vec<f32>> {
        self.field.to_vec()
    }
}
