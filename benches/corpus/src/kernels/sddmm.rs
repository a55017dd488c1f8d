//! A product of two dense matrices at a sparse matrix's entries only, with a thread to each entry.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn sddmm(
        out: &mut [f32],
        places: &[[u32; 2]],
        values: &[f32],
        left: &[f32],
        right: &[f32],
        depth: u32,
        entries: u32,
    ) {
        let e = global_idx().x;
        if e < entries as usize {
            let [row, column] = places[e];
            let depth = depth as usize;
            let a = &left[row as usize * depth..][..depth];
            let b = &right[column as usize * depth..][..depth];
            let mut sum = 0.0f32;
            for (x, y) in a.iter().zip(b) {
                sum = x.mul_add(*y, sum);
            }
            out[e] = values[e] * sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (n, depth)) = (Random::new(1), size.pick((30_000, 48), (60, 12)));
    let pattern = random.sparse(n, 12.0);
    let mut places = Vec::new();
    for (row, ends) in pattern.starts.windows(2).enumerate() {
        let columns = &pattern.columns[ends[0] as usize..ends[1] as usize];
        places.extend(columns.iter().map(|&column| [row as u32, column]));
    }
    let entries = places.len();
    let values = random.floats(entries, 0.5..1.5);
    let (left, right) = (random.bells(n * depth), random.bells(n * depth));
    let inputs = (Out(entries), places, values, left, right, depth as u32, entries as u32);
    Workload::new(device::sddmm(), Dims::cover(entries).block(256), inputs)
}
