//! Grids and arguments that are past what a GPU takes.

use streamexecutor::{Dims, ErrorKind, InOut, KernelSpec, Result, kernels};

use crate::harness::NVRTC;
use crate::sim;
use crate::support::*;

tests! {
    a_second_form_is_loaded_once_and_only_for_a_tall_grid[NVRTC] => |child| child.set("CUDA_SIM_NO_WORK", "1"),
    a_foreign_kernel_has_the_gpus_limit_on_grids,
    arguments_stop_at_32764_bytes[NVRTC],
    arguments_stop_at_4096_bytes_before_volta[NVRTC] => |child| child.set("CUDA_SIM_CAPABILITY", "6.3"),
}

#[kernels]
mod work {
    #[kernel]
    pub fn last<const N: usize>(out: &mut [u8], bytes: [u8; N]) {
        out[0] = bytes[N - 1];
    }
}

fn a_second_form_is_loaded_once_and_only_for_a_tall_grid() -> Result<()> {
    let device = gpu()?;
    let (stream, kernel) = (device.create_stream()?, device.load(work::last::<1>())?);
    let (mut out, most) = (device.zeros(1)?, i32::MAX as usize);
    let mut launch = |grid| stream.launch(&kernel, Dims::grid(grid).block(1), (&mut out, [0]));
    let loads = || sim::calls(Some(c"cuModuleLoadDataEx"));
    let (loaded, launched) = (loads(), sim::calls(Some(c"cuLaunchKernel")));
    launch((most, 65_535, 65_535))?;
    assert_eq!(loads(), loaded);
    // The stand-in checks each of these against a GPU's limits, and does not run it.
    for grid in [(1, 65_536, 1), (1, 70_000, 70_000), (most, most, 1), (1, most, most)] {
        launch(grid)?;
    }
    assert_eq!((loads(), sim::calls(Some(c"cuLaunchKernel"))), (loaded + 1, launched + 5));
    assert_fails(launch((1, most + 1, 1)), ErrorKind::InvalidArgument, &["2147483647"]);
    assert_fails(launch((3, most, most)), ErrorKind::InvalidArgument, &["more in all"]);
    stream.synchronize()
}

fn a_foreign_kernel_has_the_gpus_limit_on_grids() -> Result<()> {
    let (device, spec) = (gpu()?, KernelSpec::new("store").ptx((7, 5), STORE_PTX));
    let (stream, mut out) = (device.create_stream()?, device.zeros(1)?);
    let kernel = device.load_foreign::<(InOut<u32>, u32)>(&spec)?;
    let dims = Dims::grid((1, device.info().max_grid[1] + 1));
    // SAFETY: it is refused.
    let launched = unsafe { stream.launch_foreign(&kernel, dims, (&mut out, 1)) };
    assert_fails(launched, ErrorKind::InvalidArgument, &["65535"]);
    Ok(())
}

/// `FITS` bytes are the most that fit beside the slice and the fault record, and `OVER` one more.
fn arguments_stop_at<const FITS: usize, const OVER: usize>(limit: &str) -> Result<()> {
    let device = gpu()?;
    let (stream, kernel) = (device.create_stream()?, device.load(work::last::<FITS>())?);
    let mut out = device.zeros(1)?;
    stream.launch(&kernel, Dims::grid(1).block(1), (&mut out, [7; FITS]))?;
    assert_eq!(out.to_vec()?, [7]);
    assert_fails(device.load(work::last::<OVER>()), ErrorKind::Unsupported, &["`bytes`", limit]);
    Ok(())
}

fn arguments_stop_at_32764_bytes() -> Result<()> {
    arguments_stop_at::<32_728, 32_729>("32764")
}

fn arguments_stop_at_4096_bytes_before_volta() -> Result<()> {
    arguments_stop_at::<4056, 4057>("4096")
}
