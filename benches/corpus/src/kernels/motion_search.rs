//! Sums of absolute differences between each 8 by 8 tile of a frame and 256 places in the last frame.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const TILE: usize = 8;
    pub const SEARCH: usize = 16;

    /// `previous` is `SEARCH` pixels wider and taller than `frame`.
    #[kernel(block = (SEARCH, SEARCH))]
    pub fn motion_search(costs: &mut [u16], frame: &[u8], previous: &[u8], width: u32) {
        let width = width as usize;
        let (left, top) = (block_idx().x * TILE, block_idx().y * TILE);
        let (dx, dy) = (thread_idx().x, thread_idx().y);
        let mut cost = 0u32;
        for y in top..top + TILE {
            let ours = &frame[y * width + left..][..TILE];
            let theirs = &previous[(y + dy) * (width + SEARCH) + left + dx..][..TILE];
            for (&a, &b) in ours.iter().zip(theirs) {
                cost += a.abs_diff(b) as u32;
            }
        }
        let tile = block_idx().y * grid_dim().x + block_idx().x;
        costs[(tile * SEARCH + dy) * SEARCH + dx] = cost as u16;
    }
}

pub fn workload(size: Size) -> Workload {
    use device::{SEARCH, TILE};

    let (mut random, (width, height)) = (Random::new(1), size.pick((640, 480), (24, 16)));
    let [frame, previous] = [0, SEARCH].map(|margin| {
        let picture = random.picture(width + margin, height + margin);
        picture.into_iter().map(|grey| grey as u8).collect::<Vec<_>>()
    });
    let (across, down) = (width / TILE, height / TILE);
    let inputs = (Out(across * down * SEARCH * SEARCH), frame, previous, width as u32);
    Workload::new(
        device::motion_search(),
        Dims::grid((across, down)).block((SEARCH, SEARCH)),
        inputs,
    )
}
