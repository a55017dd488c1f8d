//! What the specification allows a driver to do and the installed one never does.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use super::library;
use super::platform::{Adapter, Driver, adapters};
use super::sys::{self, Raw, Status};
use crate::{
    ArgList, Device, DeviceKind, Dims, ErrorKind, In, KernelSpec, Platform, Priority, Result,
    kernels,
};

thread_local! {
    /// The next call of this function fails, and does nothing.
    static FAIL: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// What the next query of an event's status answers.
    static STATUS: Cell<Option<Status>> = const { Cell::new(None) };
    static CALLS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

fn fails(function: &'static str) -> bool {
    CALLS.with_borrow_mut(|calls| calls.push(function));
    FAIL.get() == Some(function) && FAIL.take().is_some()
}

/// The first device, unless OpenCL is missing and not required.
pub(super) fn first_adapter() -> Option<Adapter> {
    Some(test_support::needed("opencl", adapters())?[0].clone())
}

pub(super) fn open(adapter: Adapter) -> Device {
    let device = Device::new(Platform::by_name("opencl").unwrap(), 0, adapter.info.clone());
    device.attach(Box::new(super::device::Device::open(Box::leak(Box::new(adapter))).unwrap()));
    device
}

/// The first device as a GPU whose calls can fail.
fn gpu(change: impl FnOnce(&mut Adapter)) -> Option<Device> {
    let mut adapter = first_adapter()?;
    let mut api = adapter.api.serialized();
    macro_rules! wrap {
        ($name:ident($($arg:ident: $ty:ty),*) -> $ret:ty, $failure:expr $(, $first:stmt)?) => {{
            #[allow(non_snake_case)]
            unsafe extern "system" fn $name($($arg: $ty),*) -> $ret {
                // SAFETY: the arguments are those of the function that this stands for.
                unsafe {
                    $($first)?
                    if fails(stringify!($name)) { $failure } else { library::api().unwrap().$name($($arg),*) }
                }
            }
            api.$name = $name;
        }};
    }
    const FULL: Status = sys::CL_OUT_OF_RESOURCES;
    wrap!(clFlush(queue: Raw) -> Status, FULL);
    wrap!(clFinish(queue: Raw) -> Status, FULL);
    wrap!(clWaitForEvents(count: u32, events: *const Raw) -> Status, FULL);
    wrap!(clEnqueueMarkerWithWaitList(queue: Raw, count: u32, list: *const Raw, event: *mut Raw) -> Status, FULL);
    wrap!(
        clGetEventInfo(event: Raw, param: u32, size: usize, value: *mut c_void, needed: *mut usize) -> Status,
        FULL,
        if let Some(status) = STATUS.take() {
            value.cast::<Status>().write(status);
            return sys::CL_SUCCESS;
        }
    );
    wrap!(
        clEnqueueNDRangeKernel(
            queue: Raw, kernel: Raw, axes: u32, offset: *const usize, global: *const usize,
            local: *const usize, count: u32, list: *const Raw, event: *mut Raw
        ) -> Status,
        FULL
    );
    wrap!(clCreateBuffer(context: Raw, flags: u64, size: usize, host: *mut c_void, status: *mut Status) -> Raw, {
        status.write(FULL);
        std::ptr::null_mut()
    });
    (adapter.api, adapter.info.kind) = (Box::leak(Box::new(api)), DeviceKind::Gpu);
    change(&mut adapter);
    Some(open(adapter))
}

#[test]
fn memory_is_not_given_up_while_the_driver_may_use_it() -> Result<()> {
    let Some(device) = gpu(|_| ()) else { return Ok(()) };
    let (x, mut out) = (device.zeros::<u32>(9)?, device.alloc_host(9)?);
    for (function, polls) in [("clGetEventInfo", true), ("clWaitForEvents", false)] {
        let stream = device.create_stream()?;
        let event = stream.copy(&x, &mut out)?.record()?;
        CALLS.take();
        FAIL.set(Some(function));
        while polls && !event.is_done() {}
        assert!(event.synchronize().unwrap_err().message().contains(function));
        assert!(CALLS.take().windows(2).any(|calls| calls == [function, "clFinish"]));
    }
    Ok(())
}

#[test]
fn a_command_that_ran_is_not_reported_as_refused() -> Result<()> {
    let Some(device) = gpu(|_| ()) else { return Ok(()) };
    let (stream, mut x) = (device.create_stream()?, device.zeros::<u32>(2)?);
    FAIL.set(Some("clFlush"));
    stream.fill(&mut x, 7)?;
    assert_eq!((FAIL.get(), x.to_vec()?), (None, vec![7, 7]));
    Ok(())
}

#[test]
fn a_full_device_makes_the_pool_trim_and_retry() -> Result<()> {
    let Some(device) = gpu(|_| ()) else { return Ok(()) };
    let failed_migration = sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
    for (function, status) in
        [("clCreateBuffer", None), ("clWaitForEvents", Some(failed_migration))]
    {
        device.trim()?;
        drop(device.alloc::<u8>(1 << 10)?);
        FAIL.set(Some(function));
        STATUS.set(status);
        let _larger = device.alloc::<u8>(1 << 20)?;
        assert_eq!((FAIL.get(), STATUS.get()), (None, None));
        assert_eq!(device.memory_stats().reserved_bytes, 1 << 20);
    }
    Ok(())
}

#[test]
fn a_timer_is_not_a_marker() -> Result<()> {
    let Some(device) = gpu(|adapter| adapter.has_timer = true) else { return Ok(()) };
    let mut stream = device.backend()?.create_stream(Priority::Normal)?;
    let timer = stream.create_event(true)?;
    CALLS.take();
    // SAFETY: the stream is borrowed exclusively, and the event is new.
    unsafe { stream.as_mut().record(&*timer) }?;
    assert!(!CALLS.take().contains(&"clEnqueueMarkerWithWaitList"));
    timer.synchronize()
}

#[test]
fn another_librarys_work_is_flushed() -> Result<()> {
    let Some(device) = gpu(|_| ()) else { return Ok(()) };
    device.create_stream()?.with_raw_handles(&ArgList::new(), |_, _| CALLS.take())?;
    assert_eq!(CALLS.take().first(), Some(&"clFlush"));
    Ok(())
}

#[test]
fn a_constant_argument_past_the_limit_is_refused() -> Result<()> {
    let Some(device) = gpu(|adapter| adapter.max_constant_bytes = 64) else { return Ok(()) };
    let spec = KernelSpec::new("read").opencl("kernel void read(constant uint* x) {}");
    let kernel = device.load_foreign::<(In<u32>,)>(&spec)?;
    let (stream, x) = (device.create_stream()?, device.zeros::<u32>(17)?);
    // SAFETY: the kernel does nothing.
    let launch = |x| unsafe { stream.launch_foreign(&kernel, Dims::grid(1).block(1), (x,)) };
    let error = launch(x.slice(..)?).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.message().contains("68 bytes, and the device allows 64"), "{error}");
    launch(x.slice(..16)?)?.synchronize()
}

#[kernels]
mod work {
    use crate::thread::*;

    #[kernel]
    pub fn locate(out: &mut [[usize; 5]]) {
        let (at, block, grid) = (global_idx(), block_idx(), grid_dim());
        let (width, height) = (grid.x * block_dim().x, grid.y * block_dim().y);
        let threads = block_sum(1u32) as usize;
        out[(at.z * height + at.y) * width + at.x] = [block.x, block.y, block.z, grid.z, threads];
    }
}

#[test]
fn pocl_gets_the_grids_of_an_outranked_stream_in_pieces() -> Result<()> {
    let two_cores =
        |cpu: &mut Adapter| (cpu.info.kind, cpu.info.compute_units) = (DeviceKind::Cpu, 2);
    let is_pocl = first_adapter().is_some_and(|adapter| adapter.driver == Driver::Pocl);
    let Some(device) = is_pocl.then(|| gpu(two_cores)).flatten() else { return Ok(()) };
    let locate = device.load(work::locate())?;
    let commands = |priority, (x, y, z): (usize, usize, usize)| -> Result<usize> {
        let (stream, mut out) =
            (device.create_stream_with_priority(priority)?, device.zeros(6 * x * y * z)?);
        CALLS.take();
        stream.launch(&locate, Dims::grid((x, y, z)).block((3, 2)), (&mut out,))?;
        let count = CALLS.take().iter().filter(|&&call| call == "clEnqueueNDRangeKernel").count();
        let expected = |i: usize| [i / 3 % x, i / (6 * x) % y, i / (6 * x * y), z, 6];
        assert!(out.to_vec()?.into_iter().eq((0..out.len()).map(expected)), "{x} by {y} by {z}");
        Ok(count)
    };
    assert_eq!(commands(Priority::Low, (7, 1, 1))?, 1);
    assert_eq!(commands(Priority::Low, (1021, 1, 1))?, 64);
    assert_eq!(commands(Priority::Low, (2, 9, 3))?, 9);
    assert_eq!(commands(Priority::Low, (1, 1, 21))?, 5);

    assert_eq!(commands(Priority::Normal, (1021, 1, 1))?, 1);
    assert_eq!(commands(Priority::High, (1021, 1, 1))?, 1);
    let _high = device.create_stream_with_priority(Priority::High)?;
    assert_eq!(commands(Priority::Normal, (1021, 1, 1))?, 64);
    Ok(())
}
