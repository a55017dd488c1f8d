//! The nine kernels of `streamexecutor bench`, with its CUDA C as their twins.

use corpus::prelude::*;
use streamexecutor::Float4;

use crate::kernels::Entry;

#[path = "../../../../crates/streamexecutor-cli/src/bench/kernels.rs"]
#[allow(dead_code, reason = "one kernel only times launches")]
mod device;

const TWINS: &str = include_str!("../../../../crates/streamexecutor-cli/src/bench/kernels.cu");

macro_rules! entries {
    ($($name:ident($n:ident = $full:expr, $random:ident) $dims:expr, $inputs:expr $(, $mark:ident)?;)*) => {
        pub const BENCH: &[Entry] = &[$(Entry {
            name: stringify!($name),
            c: TWINS,
            workload: |size| {
                #[allow(unused_mut, unused_variables, reason = "one kernel has no input")]
                let ($n, mut $random): (usize, _) = (size.pick($full, 256), Random::new(1));
                Workload::new(device::$name(), $dims, $inputs)$(.$mark())?
            },
        }),*];
    };
}

fn bodies(random: &mut Random, n: usize) -> Vec<Float4> {
    random.many(n, |random| Float4::new(random.bell(), random.bell(), random.bell(), 1.0))
}

entries! {
    saxpy(n = 16 << 20, random)
        Dims::cover(n).block(256), (0.75f32, random.bells(n), random.bells(n), n);
    reduce(n = 16 << 20, random)
        Dims::cover(2 * n).block(256), (Out(n / 128), random.bells(2 * n));
    matmul(n = 1024, random)
        Dims::cover((n, n)).block((16, 16)), (Out(n * n), random.bells(n * n), random.bells(n * n), n);
    transpose(n = 4096, random)
        Dims::cover((n, n)).block((16, 16)), (Out(n * n), random.bells(n * n), n);
    mandelbrot(n = 2048, random)
        Dims::cover((n, n)).block((16, 16)), (Out(n * n), n, 256u32);
    stencil(n = 4096, random)
        Dims::cover((n, n)).block((32, 8)), (vec![0.0f32; n * n], random.bells(n * n), n);
    histogram(n = 16 << 20, random)
        Dims::grid(256).block(256), (vec![0u32; 256], random.many(n, |random| random.below(256) as u8), n);
    nbody(n = 8192, random)
        Dims::cover(n).block(256), (Out(n), bodies(&mut random, n), n);
    activation(n = 4 << 20, random)
        Dims::cover(n).block(256), (Out(n), random.bells(n), n), approximate;
}
