//! The cost of a queued launch with three buffers, the final wait included, against raw calls of the
//! CUDA driver.

use std::ffi::{c_int, c_uint, c_void};
use std::{env, ptr};

use peers::{Result, interleave, ratios, summary};
use streamexecutor::{Device, Dims, In, InOut, KernelSpec, kernels};

const LEN: usize = 32;
const LAUNCHES: usize = 2000;
const ROUNDS: usize = 21;

#[kernels]
mod math {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn accumulate(sum: &mut [u32], a: &[u32], b: &[u32]) {
        let i = global_idx().x;
        if i < sum.len() {
            sum[i] += a[i] * b[i];
        }
    }
}

const ACCUMULATE: &str = r#"
extern "C" __global__ void accumulate(unsigned *sum, const unsigned *a, const unsigned *b) {
    sum[threadIdx.x] += a[threadIdx.x] * b[threadIdx.x];
}"#;

type Handle = *mut c_void;
type LaunchKernel = unsafe extern "C" fn(
    Handle,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    Handle,
    *mut Handle,
    *mut Handle,
) -> c_int;
type WithHandle = unsafe extern "C" fn(Handle) -> c_int;

fn status(code: c_int) -> Result {
    if code == 0 { Ok(()) } else { Err(format!("the driver returned {code}").into()) }
}

fn main() -> Result {
    let device = Device::open("cuda:0")?;
    let generated = device.load(math::accumulate())?;
    let spec = KernelSpec::new("accumulate").cuda(ACCUMULATE);
    let foreign = device.load_foreign::<(InOut<u32>, In<u32>, In<u32>)>(&spec)?;
    let (stream, dims) = (device.create_stream()?, Dims::grid(1).block(LEN));
    let (a, b) = (device.upload(&[2u32; LEN])?, device.upload(&[3u32; LEN])?);
    let zeros = || device.upload(&[0u32; LEN]);
    let (x, mut y, mut z) = (zeros()?, zeros()?, zeros()?);

    let path = env::var_os("STREAMEXECUTOR_CUDA_DRIVER").unwrap_or("libcuda.so.1".into());
    // SAFETY: the device has loaded this library already.
    let driver = unsafe { libloading::Library::new(path) }?;
    // SAFETY: these are the signatures of `cuda.h`.
    let (launch_kernel, synchronize, set_current) = unsafe {
        (
            driver.get::<LaunchKernel>("cuLaunchKernel")?,
            driver.get::<WithHandle>("cuStreamSynchronize")?,
            driver.get::<WithHandle>("cuCtxSetCurrent")?,
        )
    };
    // SAFETY: the device keeps its context alive.
    status(unsafe { set_current(device.raw_context()?.as_ptr()) })?;
    let (function, queue) = (foreign.raw_handle().as_ptr(), stream.raw_handle().as_ptr());
    let mut addresses = [&x, &a, &b].map(|memory| memory.raw_handle().as_u64());
    let mut arguments = addresses.each_mut().map(|address| ptr::from_mut(address).cast());

    let mut raw = || {
        for _ in 0..LAUNCHES {
            let (threads, arguments) = (LEN as c_uint, arguments.as_mut_ptr());
            // SAFETY: each buffer has an element for each thread, and nothing else writes them.
            status(unsafe {
                launch_kernel(
                    function,
                    1,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    0,
                    queue,
                    arguments,
                    ptr::null_mut(),
                )
            })?;
        }
        // SAFETY: the stream is alive.
        status(unsafe { synchronize(queue) })
    };
    let mut ours = || {
        (0..LAUNCHES)
            .try_for_each(|_| stream.launch(&generated, dims, (&mut y, &a, &b)).map(drop))?;
        Ok(stream.synchronize()?)
    };
    let mut through_us = || {
        // SAFETY: each buffer has an element for each thread.
        let launch =
            |_| unsafe { stream.launch_foreign(&foreign, dims, (&mut z, &a, &b)) }.map(drop);
        (0..LAUNCHES).try_for_each(launch)?;
        Ok(stream.synchronize()?)
    };
    let [raw, ours, through_us] = interleave(ROUNDS, [&mut raw, &mut ours, &mut through_us])?;
    for sum in [x, y, z] {
        // One more round has warmed up.
        assert_eq!(sum.to_vec()?, [(6 * (ROUNDS + 1) * LAUNCHES) as u32; LEN]);
    }

    let micros = |side: &[f64]| summary(side.iter().map(|seconds| seconds * 1e6 / LAUNCHES as f64));
    println!(
        "{}: median (quartiles) of {ROUNDS} rounds of {LAUNCHES} launches",
        device.info().name
    );
    println!("  raw calls  {} us", micros(&raw));
    for (name, side) in [("#[kernel]", ours), ("foreign", through_us)] {
        println!("  {name:10} {} us, {} of raw", micros(&side), summary(ratios(&side, &raw)));
    }
    Ok(())
}
