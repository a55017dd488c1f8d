//! Multiplies the last axis of a tensor by a square matrix, in double precision.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn doitgen(out: &mut [f64], tensor: &[f64], basis: &[f64], nq: i32, np: i32) {
        let p = global_idx().x as i32;
        let q = global_idx().y as i32;
        let r = global_idx().z as i32;
        if p < np && q < nq {
            let mut sum = 0.0;
            for s in 0..np {
                sum += tensor[((r * nq + q) * np + s) as usize] * basis[(s * np + p) as usize];
            }
            out[((r * nq + q) * np + p) as usize] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (nr, nq, np)) = (Random::new(1), size.pick((40, 72, 128), (2, 10, 20)));
    let [tensor, basis] =
        [nr * nq * np, np * np].map(|len| random.many(len, |random| f64::from(random.bell())));
    let inputs = (Out(nr * nq * np), tensor, basis, nq as i32, np as i32);
    Workload::new(device::doitgen(), Dims::cover((np, nq, nr)).block((32, 8)), inputs)
}
