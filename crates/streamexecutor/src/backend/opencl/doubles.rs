//! The installed driver, made to report and to enforce what the drivers of GPUs do.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::time::Duration;

use super::driver::query;
use super::library;
use super::platform::Listed;
use super::sys::{self, Api, Raw, Status};
use super::tests::{first_adapter, open};
use crate::{Device, Dims, ErrorKind, Float4, InOut, KernelSpec, Result, kernels};

const CL_INVALID_WORK_GROUP_SIZE: Status = -54;

#[derive(Clone, Copy)]
struct Vendor {
    platform: &'static str,
    /// The limit that it reports, which holds for a kernel that does not fix its block.
    block_threads: usize,
    /// The limit that holds for one that does.
    fixed_block_threads: usize,
    argument_bytes: usize,
    constant_bytes: usize,
    /// Nanoseconds in three ticks of its clock.
    three_ticks: u64,
}

const NVIDIA: Vendor = Vendor {
    platform: "NVIDIA CUDA",
    block_threads: 1024,
    fixed_block_threads: 1024,
    argument_bytes: 4352,
    constant_bytes: 64 << 10,
    three_ticks: 3,
};
const AMD: Vendor =
    Vendor { platform: "AMD Accelerated Parallel Processing", block_threads: 256, ..NVIDIA };
const APPLE: Vendor =
    Vendor { platform: "Apple", fixed_block_threads: 256, three_ticks: 125, ..AMD };
const CONSTANT_ARGS: u32 = 9;

thread_local! {
    static VENDOR: Cell<Vendor> = const { Cell::new(NVIDIA) };
    /// The size of each argument of each kernel.
    static SIZES: RefCell<HashMap<(Raw, u32), usize>> = RefCell::default();
    /// The texts that it has compiled.
    static SOURCES: RefCell<Vec<String>> = RefCell::default();
}

fn real() -> &'static Api {
    library::api().unwrap()
}

unsafe extern "system" fn device_info(
    device: Raw,
    param: u32,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> Status {
    let vendor = VENDOR.get();
    // SAFETY: the arguments are those of `clGetDeviceInfo`, and each answer has its query's type.
    unsafe {
        let (status, word) =
            (real().clGetDeviceInfo(device, param, size, value, needed), value.cast::<usize>());
        match param {
            _ if value.is_null() => {}
            sys::CL_DEVICE_TYPE => value.cast::<u64>().write(sys::CL_DEVICE_TYPE_GPU),
            sys::CL_DEVICE_MAX_WORK_GROUP_SIZE => word.write(vendor.block_threads),
            sys::CL_DEVICE_MAX_WORK_ITEM_SIZES => {
                word.cast::<[usize; 3]>().write([vendor.fixed_block_threads; 3])
            }
            sys::CL_DEVICE_MAX_PARAMETER_SIZE => word.write(vendor.argument_bytes),
            sys::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => word.write(vendor.constant_bytes),
            sys::CL_DEVICE_MAX_CONSTANT_ARGS => value.cast::<u32>().write(CONSTANT_ARGS),
            _ => {}
        }
        status
    }
}

/// # Safety
///
/// The kernel is valid, and its program has one device.
unsafe fn most_threads(kernel: Raw) -> usize {
    let (device, param) = (std::ptr::null_mut(), sys::CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    // SAFETY: the caller's contract.
    let fixed: Result<[usize; 3]> =
        unsafe { query!(real(), clGetKernelWorkGroupInfo(kernel, device, param)) };
    match fixed.unwrap().iter().product() {
        0 => VENDOR.get().block_threads,
        threads => VENDOR.get().fixed_block_threads.min(threads),
    }
}

unsafe extern "system" fn kernel_info(
    kernel: Raw,
    device: Raw,
    param: u32,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> Status {
    // SAFETY: the arguments are those of `clGetKernelWorkGroupInfo`.
    unsafe {
        let status = real().clGetKernelWorkGroupInfo(kernel, device, param, size, value, needed);
        if param == sys::CL_KERNEL_WORK_GROUP_SIZE {
            value.cast::<usize>().write(most_threads(kernel));
        }
        status
    }
}

/// Refuses too many tables, or too much in them. Those of these tests hold `u32`s.
unsafe extern "system" fn create_program(
    context: Raw,
    count: u32,
    texts: *const *const c_char,
    lengths: *const usize,
    status: *mut Status,
) -> Raw {
    // SAFETY: the back end passes one terminated string.
    let text = unsafe { CStr::from_ptr(*texts) }.to_str().unwrap();
    SOURCES.with_borrow_mut(|sources| sources.push(text.into()));
    let tables = || text.lines().filter(|line| line.starts_with("constant "));
    let bytes: usize = tables().map(|table| 4 * table.split(',').count()).sum();
    // The compiler needs some of the room itself.
    let fits = bytes < VENDOR.get().constant_bytes && tables().count() <= CONSTANT_ARGS as usize;
    let error = c"#error too much constant data".as_ptr();
    let texts = if fits { texts } else { &error };
    // SAFETY: the arguments are those of the function, with one terminated string either way.
    unsafe { real().clCreateProgramWithSource(context, count, texts, lengths, status) }
}

unsafe extern "system" fn set_arg(
    kernel: Raw,
    at: u32,
    size: usize,
    value: *const c_void,
) -> Status {
    SIZES.with_borrow_mut(|sizes| sizes.insert((kernel, at), size));
    // SAFETY: the arguments are those of the function.
    unsafe { real().clSetKernelArg(kernel, at, size, value) }
}

unsafe extern "system" fn launch(
    queue: Raw,
    kernel: Raw,
    axes: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: u32,
    list: *const Raw,
    event: *mut Raw,
) -> Status {
    // SAFETY: the arguments are those of `clEnqueueNDRangeKernel`, and the back end gives a block.
    unsafe {
        let count: u32 = query!(real(), clGetKernelInfo(kernel, sys::CL_KERNEL_NUM_ARGS)).unwrap();
        let bytes: usize =
            SIZES.with_borrow(|sizes| (0..count).map(|at| sizes[&(kernel, at)]).sum());
        let threads: usize = std::slice::from_raw_parts(local, axes as usize).iter().product();
        if bytes > VENDOR.get().argument_bytes {
            return sys::CL_OUT_OF_RESOURCES;
        }
        if threads > most_threads(kernel) {
            return CL_INVALID_WORK_GROUP_SIZE;
        }
        real()
            .clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, waits, list, event)
    }
}

unsafe extern "system" fn time_in_ticks(
    event: Raw,
    param: u32,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> Status {
    // SAFETY: the arguments are those of `clGetEventProfilingInfo`, whose answers are `u64`s.
    unsafe {
        let status = real().clGetEventProfilingInfo(event, param, size, value, needed);
        *value.cast::<u64>() = *value.cast::<u64>() / VENDOR.get().three_ticks * 3;
        status
    }
}

/// The first device as a GPU of this vendor, for calls from this thread.
fn double(vendor: Vendor) -> Option<Device> {
    VENDOR.set(vendor);
    let adapter = first_adapter()?;
    let mut api = adapter.api.serialized();
    api.clGetDeviceInfo = device_info;
    api.clGetKernelWorkGroupInfo = kernel_info;
    api.clCreateProgramWithSource = create_program;
    api.clSetKernelArg = set_arg;
    api.clEnqueueNDRangeKernel = launch;
    api.clGetEventProfilingInfo = time_in_ticks;
    let (platform, device) = (adapter.platform.as_ptr(), adapter.device.as_ptr());
    let listed = Listed { api: Box::leak(Box::new(api)), platform, device };
    Some(open(listed.describe(vendor.platform).unwrap()))
}

const fn multiples<const N: usize>(factor: u32) -> [u32; N] {
    let (mut table, mut i) = ([0; N], 0);
    while i < N {
        table[i] = i as u32 * factor;
        i += 1;
    }
    table
}

#[kernels]
mod work {
    use crate::thread::*;

    const ODD: [u32; 3] = [1, 3, 5];
    static SEVENS: [u32; 16_381] = super::multiples(7);

    /// Its tables take 64 KiB together.
    #[kernel]
    pub fn look_up(x: &mut [u32]) {
        let at = x[global_idx().x] as usize;
        x[global_idx().x] = ODD[at % 3] + SEVENS[at];
    }

    #[kernel]
    pub fn many_tables(x: &mut [u32]) {
        const A: [u32; 2] = [0, 1];
        const B: [u32; 2] = [0, 2];
        const C: [u32; 2] = [0, 4];
        const D: [u32; 2] = [0, 8];
        const E: [u32; 2] = [0, 16];
        const F: [u32; 2] = [0, 32];
        const G: [u32; 2] = [0, 64];
        const H: [u32; 2] = [0, 128];
        const I: [u32; 2] = [0, 256];
        const J: [u32; 2] = [0, 512];
        let i = x[0] as usize;
        x[0] = A[i] + B[i] + C[i] + D[i] + E[i] + F[i] + G[i] + H[i] + I[i] + J[i];
    }

    #[kernel]
    pub fn pick<const N: usize>(x: &mut [u32], bias: u8, values: [u32; N], scale: Float4) {
        x[0] = values[x[0] as usize] * scale.w as u32 + bias as u32;
    }

    #[kernel(block = (X, Y))]
    pub fn fixed<const X: usize, const Y: usize>(x: &mut [u32]) {
        x[thread_idx().y * X + thread_idx().x] = block_sum(1);
    }
}

#[test]
fn tables_past_constant_memory_work() -> Result<()> {
    let Some(device) = double(NVIDIA) else { return Ok(()) };
    let (stream, mut x) = (device.create_stream()?, device.upload(&[0, 10, 16_380])?);
    stream.launch(&device.load(work::look_up())?, Dims::grid(1).block(3), (&mut x,))?;
    assert_eq!(x.to_vec()?, [1, 73, 1 + 7 * 16_380]);
    stream.launch(&device.load(work::many_tables())?, Dims::grid(1).block(1), (&mut x,))?;
    assert_eq!(x.to_vec()?[0], 1023);
    Ok(())
}

#[test]
fn values_work_on_both_sides_of_the_limit_on_arguments() -> Result<()> {
    fn check<const N: usize>(device: &Device) -> Result<()> {
        let (stream, kernel) = (device.create_stream()?, device.load(work::pick::<N>())?);
        let mut x = device.upload(&[N as u32 - 1; 3])?;
        for (at, factor) in [2, 2, 5].into_iter().enumerate() {
            let args = (x.slice_mut(at..)?, 1, multiples(factor), Float4::new(0.0, 0.0, 0.0, 10.0));
            stream.launch(&kernel, Dims::grid(1).block(1), args)?;
        }
        assert_eq!(x.to_vec()?, [20, 20, 50].map(|factor| factor * (N as u32 - 1) + 1));
        Ok(())
    }
    let Some(device) = double(NVIDIA) else { return Ok(()) };
    check::<1073>(&device)?;
    assert!(SOURCES.take().iter().all(|source| !source.starts_with("#define SE_VALUE_BUFFERS")));
    check::<1074>(&device)?;
    check::<10_000>(&device)
}

#[test]
fn arguments_that_cannot_be_made_to_fit_are_refused_by_name() -> Result<()> {
    let Some(device) = double(Vendor { argument_bytes: 32, ..NVIDIA }) else { return Ok(()) };
    let error = device.load(work::pick::<1>()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("allows 32 (`CL_DEVICE_MAX_PARAMETER_SIZE`)"), "{error}");

    let source = "typedef struct { uint a[8]; } S; kernel void k(global uint* x, S s) {}";
    let kernel =
        device.load_foreign::<(InOut<u32>, [u32; 8])>(&KernelSpec::new("k").opencl(source))?;
    let (stream, mut x) = (device.create_stream()?, device.zeros(1)?);
    // SAFETY: the kernel does nothing.
    let launched = unsafe { stream.launch_foreign(&kernel, Dims::grid(1), (&mut x, [0; 8])) };
    let error = launched.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.message().contains("take 40 bytes, and the device allows 32"), "{error}");
    Ok(())
}

#[test]
fn amd_takes_a_fixed_block_past_the_limit_that_it_reports() -> Result<()> {
    let Some(device) = double(AMD) else { return Ok(()) };
    let stream = device.create_stream()?;
    for kernel in [work::fixed::<1024, 1>(), work::fixed::<32, 32>()] {
        let mut x = device.zeros(1024)?;
        stream.launch(&device.load(kernel)?, Dims::grid(1), (&mut x,))?;
        assert_eq!(x.to_vec()?, [1024; 1024]);
    }
    let (free, mut x) = (device.load(work::look_up())?, device.zeros(1024)?);
    assert_eq!((device.info().max_block_threads, free.max_block_threads()), (256, 256));
    let refused = stream.launch(&free, Dims::grid(1).block(257), (&mut x,));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn another_vendors_limit_holds_for_a_fixed_block_too() -> Result<()> {
    let Some(device) = double(APPLE) else { return Ok(()) };
    let (stream, kernel) = (device.create_stream()?, device.load(work::fixed::<32, 32>())?);
    let refused = stream.launch(&kernel, Dims::grid(1), (&mut device.zeros(1024)?,));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn apples_ticks_are_not_taken_for_nanoseconds() -> Result<()> {
    const PAUSE: Duration = Duration::from_millis(200);
    let Some(device) = double(APPLE) else { return Ok(()) };
    let pause = |stream: &crate::Stream| stream.synchronize().map(|()| std::thread::sleep(PAUSE));
    let elapsed = device.create_stream()?.time(pause)?;
    // In ticks it is a 42nd of the pause.
    assert!(elapsed > PAUSE / 10, "{elapsed:?}");
    Ok(())
}

#[test]
fn a_file_is_compiled_once_and_as_another_text_after_its_header_has_changed() -> Result<()> {
    let Some(device) = double(NVIDIA) else { return Ok(()) };
    let header = tempfile::NamedTempFile::new().unwrap();
    let kernels = "kernel void a() {}\nkernel void b() {}";
    let spec = KernelSpec::new("a").opencl(format!("#include {:?}\n{kernels}", header.path()));
    for text in ["// 1", "// 2"] {
        std::fs::write(&header, text).unwrap();
        device.load_foreign::<()>(&spec)?;
        device.load_foreign::<()>(&spec.with_entry("b"))?;
        // A device that is opened anew has forgotten its programs, as another process has.
        double(NVIDIA).unwrap().load_foreign::<()>(&spec)?;
    }
    let [first, reopened, edited, _] = &SOURCES.take()[..] else { panic!("not four compiles") };
    assert!(first == reopened && first != edited);
    Ok(())
}
