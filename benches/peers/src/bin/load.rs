//! The time to write a kernel's C, against the time that a driver takes to compile it.
//!
//! It loads the benchmark's kernels on the device that `Device::best` picks. Turn the caches off.

use std::hint::black_box;
use std::time::Instant;

use streamexecutor::{Device, Dialect, KernelDef, Result};

#[allow(dead_code, reason = "the command has more than the nine")]
#[path = "../../../../crates/streamexecutor-cli/src/bench/kernels.rs"]
mod kernels;

fn measure<S>(device: &Device, kernel: fn() -> KernelDef<S>) -> Result<()> {
    let dialect = if device.platform().name() == "CUDA" { Dialect::Cuda } else { Dialect::OpenCl };
    let start = Instant::now();
    black_box(kernel().source(dialect));
    let written = start.elapsed();
    device.load(kernel())?;
    let loaded = start.elapsed() - written;
    let share = 100.0 * written.div_duration_f64(loaded);
    println!("{:12}{written:>12.1?}{loaded:>12.1?}{share:>9.2}%", kernel().name());
    Ok(())
}

fn main() -> Result<()> {
    let device = Device::best()?;
    // A driver's first compilation also starts its compiler.
    device.load(kernels::increment())?;
    println!("{:12}{:>12}{:>12}{:>10}", device.to_string(), "Writing C", "Loading", "Share");
    measure(&device, kernels::saxpy)?;
    measure(&device, kernels::reduce)?;
    measure(&device, kernels::matmul)?;
    measure(&device, kernels::transpose)?;
    measure(&device, kernels::mandelbrot)?;
    measure(&device, kernels::stencil)?;
    measure(&device, kernels::histogram)?;
    measure(&device, kernels::nbody)?;
    measure(&device, kernels::activation)
}
