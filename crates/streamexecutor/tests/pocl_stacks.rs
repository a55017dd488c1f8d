//! PoCL keeps a whole block's arrays on one stack. Each test has a process with a small `ulimit -s`.

#![cfg(all(feature = "opencl", target_os = "linux", target_env = "gnu"))]

use std::ffi::c_void;
use std::process::Command;
use std::{env, ptr, thread};

use libloading::Library;
use streamexecutor::{Device, Dims, ErrorKind, Result, kernels};

const CHILD: &str = "POCL_STACKS_CHILD";

#[kernels]
mod work {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn rotate(out: &mut [u32]) {
        let t = thread_idx().x;
        let mut own = [0u32; 4096];
        for j in 0..4096 {
            own[j] = (t + j) as u32;
        }
        let threads = block_sum(1);
        out[t] = own[(out[t] + threads) as usize];
    }
}

/// Whether this is the test's own process. If not, the test has been run in one.
fn is_child(pocl_devices: &str) -> bool {
    if env::var_os(CHILD).is_some() {
        return true;
    }
    let device = Device::open("opencl");
    if !device.as_ref().is_ok_and(|device| device.info().driver.starts_with("Portable")) {
        assert!(device.is_ok() || !test_support::is_required("opencl"), "{device:?}");
        println!("skipped: the first OpenCL device is not PoCL's");
        return false;
    }
    let output = Command::new("sh")
        .args(["-c", "ulimit -s 1024 && exec \"$0\" --exact \"$1\""])
        .arg(env::current_exe().unwrap())
        .arg(thread::current().name().unwrap())
        .envs([(CHILD, "1"), ("POCL_DEVICES", pocl_devices)])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
    false
}

fn run_block(device: &Device, threads: usize) -> Result<()> {
    let (stream, mut out) = (device.create_stream()?, device.zeros(threads)?);
    stream.launch(&device.load(work::rotate())?, Dims::grid(1).block(threads), (&mut out,))?;
    assert!(out.to_vec()?.into_iter().eq(threads as u32..2 * threads as u32));
    Ok(())
}

#[test]
fn the_largest_block_runs_on_the_drivers_threads() -> Result<()> {
    if is_child("pthread") { run_block(&Device::open("opencl")?, 1024) } else { Ok(()) }
}

#[test]
fn the_largest_block_runs_on_a_device_without_threads() -> Result<()> {
    if is_child("basic") { run_block(&Device::open("opencl")?, 1024) } else { Ok(()) }
}

#[test]
fn blocks_are_limited_to_the_stacks_of_a_driver_that_had_already_started() -> Result<()> {
    if !is_child("pthread") {
        return Ok(());
    }
    type Platforms = unsafe extern "C" fn(u32, *mut *mut c_void, *mut u32) -> i32;
    type Devices = unsafe extern "C" fn(*mut c_void, u64, u32, *mut *mut c_void, *mut u32) -> i32;
    let (mut platforms, mut count, mut devices) = ([ptr::null_mut(); 16], 0, 0);
    // SAFETY: these are the types in `CL/cl.h`, the list is as long as said, and the loader stays.
    unsafe {
        let loader = Box::leak(Box::new(Library::new("libOpenCL.so.1").unwrap()));
        loader.get::<Platforms>("clGetPlatformIDs").unwrap()(
            16,
            platforms.as_mut_ptr(),
            &mut count,
        );
        let list = loader.get::<Devices>("clGetDeviceIDs").unwrap();
        for &platform in &platforms[..count as usize] {
            list(platform, u32::MAX.into(), 0, ptr::null_mut(), &mut devices);
        }
    }
    let device = Device::open("opencl")?;
    let most = device.load(work::rotate())?.max_block_threads();
    assert!((48..64).contains(&most), "{most} threads of 16 KiB in 1 MiB");
    assert_eq!(run_block(&device, most + 1).unwrap_err().kind(), ErrorKind::InvalidArgument);
    run_block(&device, most)
}
