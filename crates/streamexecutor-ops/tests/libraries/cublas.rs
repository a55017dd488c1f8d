//! Products on the double for cuBLAS.

use streamexecutor::half::{bf16, f16};
use streamexecutor::{Device, ErrorKind};
use streamexecutor_ops::Provider::{BuiltIn, Cublas};
use streamexecutor_ops::{Libraries, Matrix, Ops};

use crate::product::{
    Case, PLAIN, Problem, check, check_held_and_recorded, check_threads, layouts,
};
use crate::support::*;

/// Its workspaces are smaller, and the double takes time to spoil one.
fn on_an_older_gpu(capability: &str, test: impl FnOnce(&Device) -> streamexecutor::Result<()>) {
    if has_nvrtc() {
        in_child(
            |child, _| _ = child.env("CUDA_SIM_CAPABILITY", capability),
            || test(&Device::open("cuda:1")?),
        );
    }
}

#[test]
fn every_layout_reaches_it_with_vectors_too() {
    on_doubles(|device| {
        let shapes = [[5, 3, 4], [1, 3, 4], [5, 1, 4], [5, 3, 1], [1, 1, 1]];
        check::<f32, f32, f32>(device, shapes.into_iter().flat_map(layouts), Cublas)?;
        assert_eq!(calls(c"cublasCreate"), 1);
        Ok(())
    });
}

#[test]
fn it_gets_the_mixes_of_types_that_it_has() {
    on_doubles(|device| {
        let cases = || layouts([5, 3, 4]).step_by(7);
        check::<f64, f64, f64>(device, cases(), Cublas)?;
        check::<f16, f16, f16>(device, cases(), Cublas)?;
        check::<f16, f16, f32>(device, cases(), Cublas)?;
        check::<bf16, bf16, bf16>(device, cases(), Cublas)?;
        check::<f32, f16, f32>(device, [PLAIN], BuiltIn)?;
        check::<f32, f32, f16>(device, [PLAIN], BuiltIn)
    });
}

#[test]
fn bf16_is_not_given_to_it_before_ampere() {
    on_an_older_gpu("7.6", |device| {
        check::<f16, f16, f16>(device, [PLAIN], Cublas)?;
        check::<bf16, bf16, bf16>(device, [PLAIN], BuiltIn)
    });
}

#[test]
fn neither_inputs_nor_partial_sums_lose_precision() {
    on_doubles(|device| {
        let (stream, fine) = (device.create_stream()?, 1.0 + f32::EPSILON);
        let (a, x, mut y) =
            (device.upload(&[fine])?, device.upload(&[1.0f32])?, device.alloc::<f32>(1)?);
        stream.gemv(1.0, Matrix::new(&a, 1, 1)?, &x, 0.0, &mut y)?;
        assert_eq!(y.to_vec()?, [fine]);

        // 2049 is no `f16`.
        let a = device.upload(&[2048.0, 1.0, -2048.0, 0.0].map(f16::from_f32))?;
        let (x, mut y) = (device.upload(&[f16::ONE; 4])?, device.alloc::<f16>(1)?);
        stream.gemv(1.0, Matrix::new(&a, 1, 4)?, &x, 0.0, &mut y)?;
        assert_eq!((y.to_vec()?, calls(c"cublasGemmEx")), (vec![f16::ONE], 2));
        Ok(())
    });
}

#[test]
fn what_it_would_get_wrong_is_left_to_our_kernels() {
    on_doubles(|device| {
        let cases = [Case { alpha: 0.0, ..PLAIN }, Case { sizes: [1, 5, 3, 0], ..PLAIN }];
        check::<f32, f32, f32>(device, cases, BuiltIn)?;

        // A leading dimension past an `int`. The stand-in does not touch the pages between the rows.
        let (stream, stride) = (device.create_stream()?, 1 << 31);
        let (mut a, x) = (device.alloc::<f16>(stride + 1)?, device.upload(&[f16::ONE])?);
        stream.fill(a.slice_mut(..1)?, f16::ONE)?.fill(a.slice_mut(stride..)?, f16::MAX)?;
        let mut y = device.alloc::<f16>(2)?;
        stream.gemv(1.0, Matrix::with_row_stride(&a, 2, 1, stride)?, &x, 0.0, &mut y)?;
        assert_eq!((y.to_vec()?, calls(c"cublasGemmEx")), (vec![f16::ONE, f16::MAX], 0));
        Ok(())
    });
}

#[test]
fn its_work_is_held_recorded_and_ordered_like_a_launch() {
    on_doubles(|device| check_held_and_recorded::<f32>(device, PLAIN, Cublas));
}

#[test]
fn threads_share_one_handle() {
    on_an_older_gpu("8.1", |device| {
        check_threads(device, PLAIN, 500)?;
        assert_eq!((calls(c"cublasCreate"), calls(c"cublasGemmEx")), (1, 2000));
        Ok(())
    });
}

#[test]
fn each_device_has_its_own_handle_and_switch() {
    on_doubles(|device| {
        let (other, libraries) = (Device::open("cuda:1")?, Libraries::of(device)?);
        assert_eq!((libraries.last_gemm(), live(Some(c"cublas"))), (None, 0));
        libraries.set_enabled(false);
        check::<f32, f32, f32>(device, [PLAIN], BuiltIn)?;
        check::<f32, f32, f32>(&other, [PLAIN], Cublas)?;
        assert_eq!(live(Some(c"cublas")), 1);
        libraries.set_enabled(true);
        check::<f32, f32, f32>(device, [PLAIN], Cublas)?;
        assert_eq!((live(Some(c"cublas")), libraries.last_fft()), (2, None));
        Ok(())
    });
}

#[test]
fn a_memory_limit_shrinks_the_workspace_and_then_brings_our_kernels() {
    on_doubles(|device| {
        device.set_memory_limit(Some(8 << 10));
        check::<f32, f32, f32>(device, [PLAIN], BuiltIn)?;
        device.set_memory_limit(Some(1 << 20));
        check::<f32, f32, f32>(device, [PLAIN], Cublas)
    });
}

#[test]
fn a_failure_to_start_leaves_the_work_to_our_kernels_with_the_reason() {
    on_doubles(|device| {
        let other = Device::open("cuda:1")?;
        for (device, function) in [(device, c"cublasCreate"), (&other, c"cublasSetMathMode")] {
            fail_next(function, 1);
            check::<f32, f32, f32>(device, [PLAIN; 2], BuiltIn)?;
            let words =
                ["libcuda_sim.so", function.to_str().unwrap(), "CUBLAS_STATUS_NOT_INITIALIZED"];
            assert_fails(Libraries::of(device)?.gemm_library(), ErrorKind::Unavailable, &words);
        }
        assert_eq!((calls(c"cublasCreate"), live(Some(c"cublas"))), (2, 0));
        Ok(())
    });
}

#[test]
fn a_failed_call_is_named_and_spoils_only_its_output() {
    on_doubles(|device| {
        for function in [c"cublasSetStream", c"cublasSetWorkspace", c"cublasGemmEx"] {
            let mut problem = Problem::<f32, f32, f32>::new(device, PLAIN)?;
            fail_next(function, 13);
            let words =
                ["cuBLAS", function.to_str().unwrap(), "CUBLAS_STATUS_EXECUTION_FAILED (13)"];
            assert_fails(problem.queue(&device.create_stream()?), ErrorKind::Driver, &words);
            assert!(problem.check(0).unwrap_err().message().contains(words[2]));
            check::<f32, f32, f32>(device, [PLAIN], Cublas)?;
        }
        Ok(())
    });
}
