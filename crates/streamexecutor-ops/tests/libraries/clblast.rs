//! Products by CLBlast itself. Each of its kernels takes long to compile, so the tests are few.

use std::ffi::{CStr, CString, c_char};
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
    unsafe {
        Library::new(env::var_os("STREAMEXECUTOR_CLBLAST").unwrap_or("libclblast.so.1".into()))
    }
}

fn with_clblast(variables: &[(&str, &str)], test: impl FnOnce(Device) -> Result<()>) {
    let device = test_support::needed("opencl", Device::open("opencl"));
    if let Some((device, _loaded)) = device.zip(test_support::needed("opencl", clblast())) {
        // PoCL compiles faster if it neither vectorises nor specialises.
        let quick = [("POCL_WORK_GROUP_METHOD", "loops"), ("POCL_WORK_GROUP_SPECIALIZATION", "0")];
        in_child(|child, _| _ = child.envs(quick).envs(variables.to_vec()), || test(device));
    }
}

/// Replaces the tuning of one of CLBlast's kernels, which is given as `NAME=VALUE NAME=VALUE`.
fn tune(device: &Device, kernel: &CStr, settings: &str) -> Result<()> {
    type Override = unsafe extern "C" fn(
        RawHandle,
        *const c_char,
        i32,
        usize,
        *const *const c_char,
        *const usize,
    ) -> i32;
    let pairs = settings.split(' ').filter_map(|setting| setting.split_once('='));
    let (names, values): (Vec<_>, Vec<usize>) = pairs
        .map(|(name, value)| (CString::new(name).unwrap(), value.parse::<usize>().unwrap()))
        .unzip();
    let (device, names) =
        (device.raw_handle()?, Vec::from_iter(names.iter().map(|it| it.as_ptr())));
    for bits in [32, 64] {
        // SAFETY: that is its type in `clblast_c.h`, and the lists are of one length.
        let status = unsafe {
            let function =
                *clblast().unwrap().get::<Override>("CLBlastOverrideParameters").unwrap();
            function(device, kernel.as_ptr(), bits, names.len(), names.as_ptr(), values.as_ptr())
        };
        assert_eq!(status, 0);
    }
    Ok(())
}

/// Gives each thread one element, which compiles fastest, and has products count as large from 24 cubed on.
fn simplify(device: &Device) -> Result<()> {
    let direct = "WGD=8 MDIMCD=8 NDIMCD=8 MDIMAD=8 NDIMBD=8 KWID=1 VWMD=1 VWND=1 PADA=0 PADB=0";
    let tiled = "GEMMK=0 KREG=1 MWG=8 NWG=8 KWG=8 MDIMC=8 NDIMC=8 MDIMA=8 NDIMB=8 KWI=1 VWM=1 VWN=1 \
                 STRM=0 STRN=0 SA=0 SB=0";
    tune(device, c"XgemmDirect", direct)?;
    tune(device, c"Xgemm", tiled)?;
    tune(device, c"Copy", "COPY_DIMX=8 COPY_DIMY=8 COPY_VW=1 COPY_WPT=1")?;
    tune(device, c"Pad", "PAD_DIMX=8 PAD_DIMY=8 PAD_WPTX=1 PAD_WPTY=1")?;
    tune(device, c"Transpose", "TRA_DIM=8 TRA_PAD=0 TRA_SHUFFLE=0 TRA_WPT=1")?;
    tune(device, c"Padtranspose", "PADTRA_PAD=0 PADTRA_TILE=8 PADTRA_WPT=1")?;
    tune(device, c"GemmRoutine", "XGEMM_MIN_INDIRECT_SIZE=24")
}

/// Closes the device, and waits until nothing else has its context.
fn assert_context_is_released(device: Device) -> Result<()> {
    const REFERENCE_COUNT: u32 = 0x1080;
    type Retain = unsafe extern "C" fn(RawHandle) -> i32;
    type Info = unsafe extern "C" fn(RawHandle, u32, usize, &mut u32, *mut usize) -> i32;
    let (library, context, mut count) = (clblast().unwrap(), device.raw_context()?, 0);
    let start = Instant::now();
    // SAFETY: these are the types of `cl.h`, and our reference keeps the context alive.
    unsafe {
        assert_eq!(library.get::<Retain>("clRetainContext").unwrap()(context), 0);
        drop(device);
        let info = library.get::<Info>("clGetContextInfo").unwrap();
        while info(context, REFERENCE_COUNT, 4, &mut count, null_mut()) != 0 || count > 1 {
            assert!(start.elapsed() < Duration::from_secs(60), "it has {count} references");
            thread::sleep(Duration::from_millis(1));
        }
    }
    Ok(())
}

#[test]
fn small_products_reach_it_in_every_layout_and_leave_nothing_behind() {
    with_clblast(&[], |device| {
        simplify(&device)?;
        check_threads(&device, PLAIN, 10)?;
        check::<f32, f32, f32>(&device, layouts([9, 11, 4]), Clblast)?;
        check_held_and_recorded::<f32>(&device, PLAIN, Clblast)?;
        assert_context_is_released(device)
    });
}

/// Its batched routine would ignore the offsets and strides of the matrices that need no padding.
#[test]
fn large_batches_keep_their_offsets_and_strides() {
    with_clblast(&[], |device| {
        simplify(&device)?;
        let large = Case {
            sizes: [2, 32, 24, 32],
            transposed: [true, false, false],
            gaps: [4, 0, 4],
            ..PLAIN
        };
        let shared = Case { broadcast: [false, true, false], beta: 0.0, ..large };
        check::<f64, f64, f64>(&device, [large, shared], Clblast)?;
        check_held_and_recorded::<f64>(&device, large, Clblast)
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
