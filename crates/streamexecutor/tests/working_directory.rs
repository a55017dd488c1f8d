//! PoCL looks for a header in the working directory first. The test changes it, so it is alone here.

#![cfg(feature = "opencl")]

use std::{env, fs};

use streamexecutor::{Device, Dims, InOut, KernelSpec};
use test_support::needed;

#[test]
fn a_files_neighbour_comes_before_a_namesake() -> Result<(), Box<dyn std::error::Error>> {
    let Some(device) = needed("opencl", Device::open("opencl")) else { return Ok(()) };
    let root = tempfile::tempdir()?;
    env::set_current_dir(&root)?;
    fs::create_dir("kernels")?;
    fs::write("kernels/k.cl", "#include \"config.h\"\nkernel void k(global int* to) { *to = N; }")?;
    fs::write("kernels/config.h", "#define N 1")?;
    fs::write("config.h", "#define N 2")?;

    let spec = KernelSpec::new("k").opencl_file("kernels/k.cl");
    let (kernel, mut to) = (device.load_foreign::<(InOut<i32>,)>(&spec)?, device.zeros(1)?);
    let stream = device.create_stream()?;
    // SAFETY: one thread writes the first element.
    unsafe { stream.launch_foreign(&kernel, Dims::grid(1).block(1), (&mut to,))? };
    assert_eq!(to.to_vec()?, [1]);
    Ok(())
}
