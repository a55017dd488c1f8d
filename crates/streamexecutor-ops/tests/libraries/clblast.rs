//! Products by CLBlast itself. Each of its kernels takes long to compile, so the tests are few.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::time::{Duration, Instant};
use std::{env, thread};

use libloading::Library;
use streamexecutor::half::f16;
use streamexecutor::{Device, ErrorKind, RawHandle, Result};
use streamexecutor_ops::Libraries;
use streamexecutor_ops::Provider::{BuiltIn, Clblast};

use crate::product::{Case, PLAIN, check, check_held_and_recorded, check_threads, layouts};
use crate::support::{assert_fails, in_child};

fn clblast() -> Result<Library, libloading::Error> {
    // SAFETY: CLBlast may be initialised at any time.
    unsafe { Library::new(env::var_os("STREAMEXECUTOR_CLBLAST").unwrap_or("libclblast.so.1".into())) }
}

fn with_clblast(variables: &[(&str, &str)], test: impl FnOnce(Device) -> Result<()>) {
    let device = test_support::needed("opencl", Device::open("opencl"));
    if let Some((device, _loaded)) = device.zip(test_support::needed("opencl", clblast())) {
        in_child(|child, _| _ = child.envs(variables.iter().copied()), || test(device));
    }
}

/// Has CLBlast treat a product of `f32` as large from `size` cubed on, as it would on some device.
fn set_least_large_size(device: &Device, size: usize) -> Result<()> {
    type Override =
        unsafe extern "C" fn(*mut c_void, *const c_char, i32, usize, &*const c_char, &usize) -> i32;
    let (device, name) = (device.raw_handle()?.as_ptr(), c"XGEMM_MIN_INDIRECT_SIZE".as_ptr());
    // SAFETY: that is its type in `clblast_c.h`.
    let status = unsafe {
        let function = *clblast().unwrap().get::<Override>("CLBlastOverrideParameters").unwrap();
        function(device, c"GemmRoutine".as_ptr(), 32, 1, &name, &size)
    };
    assert_eq!(status, 0);
    Ok(())
}

#[test]
fn small_products_reach_it_in_every_layout_on_any_stream() {
    with_clblast(&[], |device| {
        check_threads(&device, PLAIN, 10)?;
        // The second shape has whole tiles, which it loads as vectors if it can.
        check::<f32, f32, f32>(&device, layouts([5, 3, 4]).chain(layouts([32, 32, 32]).skip(24).step_by(9)), Clblast)?;
        check_held_and_recorded(&device, PLAIN, Clblast)?;
        check::<f64, f64, f64>(&device, [Case { gaps: [1; 3], sizes: [2, 5, 3, 4], ..PLAIN }], Clblast)
    });
}

/// Its batched routine would ignore the offsets and strides of the matrices that need no padding.
#[test]
fn large_batches_keep_their_offsets_and_strides() {
    with_clblast(&[], |device| {
        set_least_large_size(&device, 8)?;
        let large = Case { sizes: [2, 64, 64, 32], transposed: [true, false, false], gaps: [4, 0, 4], ..PLAIN };
        let shared = Case { broadcast: [false, true, false], beta: 0.0, ..large };
        check::<f32, f32, f32>(&device, [large, shared], Clblast)?;
        // The work area is ours.
        assert!(device.memory_stats().peak_used_bytes > 3 * 4 * (64 * 64 + 2 * 64 * 32));
        check_held_and_recorded(&device, large, Clblast)
    });
}

#[test]
fn halves_and_vectors_are_left_to_our_kernels() {
    with_clblast(&[], |device| {
        check::<f16, f16, f16>(&device, [PLAIN], BuiltIn)?;
        check::<f32, f32, f32>(&device, [Case { sizes: [1, 5, 1, 4], beta: 0.0, ..PLAIN }], BuiltIn)
    });
}

#[test]
fn a_failure_to_compile_leaves_the_work_to_our_kernels_with_the_reason() {
    with_clblast(&[("CLBLAST_BUILD_OPTIONS", "-no-such-option")], |device| {
        check::<f32, f32, f32>(&device, [PLAIN], BuiltIn)?;
        let words = ["CLBlast: CLBlastSgemmStridedBatched returned CLBlast", "Build"];
        assert_fails(Libraries::of(&device)?.gemm_library(), ErrorKind::Compile, &words);
        Ok(())
    });
}

#[test]
fn it_lets_go_of_the_context_when_the_device_closes() {
    const REFERENCE_COUNT: u32 = 0x1080;
    type Retain = unsafe extern "C" fn(RawHandle) -> i32;
    type Info = unsafe extern "C" fn(RawHandle, u32, usize, &mut u32, *mut usize) -> i32;
    with_clblast(&[], |device| {
        Libraries::of(&device)?.gemm_library()?;
        let (library, context, mut count) = (clblast().unwrap(), device.raw_context()?, 0);
        let start = Instant::now();
        // SAFETY: these are the types of `cl.h`, and our reference keeps the context alive.
        unsafe {
            assert_eq!(library.get::<Retain>("clRetainContext").unwrap()(context), 0);
            drop(device);
            let info = library.get::<Info>("clGetContextInfo").unwrap();
            while info(context, REFERENCE_COUNT, 4, &mut count, null_mut()) != 0 || count > 1 {
                assert!(start.elapsed() < Duration::from_secs(120), "it has {count} references");
                thread::sleep(Duration::from_millis(1));
            }
        }
        Ok(())
    });
}
