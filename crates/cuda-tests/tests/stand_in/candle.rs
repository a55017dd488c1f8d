//! The CUDA files of the crate `candle-kernels`, as they are published.

use std::fs;

use streamexecutor::half::f16;
use streamexecutor::{
    ArgList, Device, DeviceMemory, Dims, ErrorKind, KernelSpec, Result, SharedMemory,
};

use crate::harness::{CANDLE, NVRTC, path_in};
use crate::support::*;

tests! {
    // NVRTC knows neither capability, so it gives PTX: for an H100, and for an A100.
    all_twelve_files_compile[NVRTC, CANDLE] => |child| child.set("CUDA_SIM_CAPABILITY", "9.1"),
    their_kernels_give_known_results[NVRTC, CANDLE] => |child| child.set("CUDA_SIM_CAPABILITY", "8.1"),
}

fn all_twelve_files_compile() -> Result<()> {
    let files =
        fs::read_dir(path_in(CANDLE).join("src")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension() == Some("cu".as_ref())).collect();
    assert_eq!(files.len(), 12);
    let device = gpu()?;
    for (done, file) in files.iter().enumerate() {
        // The stand-in lacks some of their instructions, so the cache tells that NVRTC succeeded.
        // Optimising them would take a minute, and tells nothing of our headers.
        let spec = KernelSpec::new("absent").cuda_file(file).cuda_options(["--Ofast-compile=max"]);
        let error = device.load_untyped(&spec).unwrap_err();
        assert_eq!(cache_files().len(), done + 1, "{}: {error}", file.display());
        assert!(matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::Compile), "{error}");
    }
    Ok(())
}

fn launch(
    device: &Device,
    (file, entry): (&str, &str),
    dims: Dims,
    args: &ArgList<'_>,
) -> Result<()> {
    let kernel = device
        .load_untyped(&KernelSpec::new(entry).cuda_file(path_in(CANDLE).join("src").join(file)))?;
    // SAFETY: each caller passes the sizes of its buffers, as Candle does.
    unsafe { device.create_stream()?.launch_untyped(&kernel, dims, args)?.synchronize() }
}

fn their_kernels_give_known_results() -> Result<()> {
    let device = &gpu()?;
    let (x, mut out) =
        (device.upload(&[3.0f32, -1.0, 2.0, 0.5, 4.0, -2.0])?, device.zeros::<f32>(6)?);
    // The sizes and then the strides of the transpose of a 2 x 3 matrix.
    let (transposed, one_warp) = (device.upload(&[3usize, 2, 1, 3])?, Dims::grid(1).block(32));
    let strided = |args: &mut ArgList<'_>| _ = args.value(6usize).value(2usize);

    let mut args = ArgList::new();
    strided(&mut args);
    args.input(&transposed).input(&x).in_out(&mut out).value(2.0f32).value(1.0f32);
    launch(device, ("affine.cu", "affine_f32"), one_warp, &args)?;
    drop(args);
    assert_eq!(out.to_vec()?, [7.0, 2.0, -1.0, 9.0, 5.0, -3.0]);

    let mut halves: DeviceMemory<f16> = device.zeros(6)?;
    let mut args = ArgList::new();
    strided(&mut args);
    args.input(&transposed).input(&x).in_out(&mut halves);
    launch(device, ("cast.cu", "cast_f32_f16"), one_warp, &args)?;
    drop(args);
    assert_eq!(halves.to_vec()?, [3.0, 0.5, -1.0, 4.0, 2.0, -2.0].map(f16::from_f32));

    let rows = ("reduce.cu", "softmax_f32");
    launch(
        device,
        rows,
        Dims::grid(2).block((1, 32)),
        ArgList::new().input(&x).in_out(&mut out).value(3i32),
    )?;
    for (got, row) in out.to_vec()?.chunks(3).zip(x.to_vec()?.chunks(3)) {
        let sum: f32 = row.iter().map(|value| value.exp()).sum();
        assert!(
            got.iter().zip(row).all(|(got, value)| (got - value.exp() / sum).abs() < 1e-6),
            "{got:?}"
        );
    }

    let mut order = device.zeros::<u32>(6)?;
    let mut args = ArgList::new();
    args.input(&x).in_out(&mut order).value(6i32).value(8i32).shared(SharedMemory::<i32>::new(8));
    launch(device, ("sort.cu", "asort_asc_f32"), Dims::grid(1).block(8), &args)?;
    drop(args);
    assert_eq!(order.to_vec()?, [5, 1, 3, 2, 0, 4]);
    Ok(())
}
