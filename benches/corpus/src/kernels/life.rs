//! One generation of the Game of Life on a torus.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn life(next: &mut [u8], cells: &[u8], width: u32, height: u32) {
        let (x, y) = (global_idx().x, global_idx().y);
        let (width, height) = (width as usize, height as usize);
        if x >= width || y >= height {
            return;
        }
        let (left, right) = ((x + width - 1) % width, (x + 1) % width);
        let (up, down) = ((y + height - 1) % height * width, (y + 1) % height * width);
        let row = y * width;
        let around = cells[up + left]
            + cells[up + x]
            + cells[up + right]
            + cells[row + left]
            + cells[row + right]
            + cells[down + left]
            + cells[down + x]
            + cells[down + right];
        next[row + x] = (around == 3 || (around == 2 && cells[row + x] == 1)) as u8;
    }
}

pub fn workload(size: Size) -> Workload {
    let (width, height) = size.pick((2000, 1500), (50, 20));
    let cells = Random::new(1).many(width * height, |random| u8::from(random.below(3) == 0));
    let inputs = (Out(width * height), cells, width as u32, height as u32);
    Workload::new(device::life(), Dims::cover((width, height)).block((32, 8)), inputs)
        .ispc(include_str!("life.ispc"), height)
}
