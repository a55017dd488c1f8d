//! Function attributes and kernel launches.

use std::sync::Arc;

use super::{Out, array};
use crate::driver::context::top;
use crate::driver::work::{Launch, Work};
use crate::driver::{Driver, Function, Handle, State};
use crate::memory::JUNK;
use crate::ptx::{Grid, Kernel};
use crate::status::{Result, Status, require};

pub const MAX_THREADS: u32 = 1024;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// A block's shared memory, static and dynamic together, before and after opting in.
pub const DEFAULT_SHARED: u32 = 48 * 1024;
pub const MAX_SHARED: u32 = 99 * 1024;

pub const MULTIPROCESSORS: u32 = 4;
/// What one multiprocessor holds. Each block takes this much shared memory besides its own.
pub const RESIDENT_THREADS: u32 = 1536;
pub const RESIDENT_BLOCKS: u32 = 16;
pub const RESERVED_SHARED: u32 = 1024;

/// `CUfunction_attribute` values that can be set.
const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
const PREFERRED_SHARED_MEMORY_CARVEOUT: u32 = 9;

/// Keys in a launch's `extra` list.
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;

/// The start of `CUDA_KERNEL_NODE_PARAMS`, which is all that its versions share.
#[repr(C)]
pub struct Request {
    function: Handle,
    blocks: [u32; 3],
    threads: [u32; 3],
    dynamic_shared: u32,
    params: *const *const u8,
    extra: *const usize,
}

fn product(extent: [u32; 3]) -> u32 {
    extent.into_iter().fold(1, u32::saturating_mul)
}

fn max_threads(kernel: &Kernel) -> u32 {
    kernel.required_threads.or(kernel.max_threads).map_or(MAX_THREADS, product).min(MAX_THREADS)
}

/// The blocks that one multiprocessor holds. Registers are never the limit here.
fn occupancy(kernel: &Kernel, threads: u32, dynamic_shared: usize) -> u32 {
    let shared = dynamic_shared.saturating_add((kernel.static_shared + RESERVED_SHARED) as usize);
    let by_shared = (MAX_SHARED + RESERVED_SHARED) as usize / shared;
    RESIDENT_BLOCKS.min(RESIDENT_THREADS / threads.next_multiple_of(32)).min(by_shared as u32)
}

/// Makes a launch cooperative, if all its blocks can be resident.
pub fn make_cooperative(work: &mut Work) -> Result {
    let Work::Kernel(launch) = work else {
        return Err(Status::INVALID_VALUE.violation("the node is not a kernel's"));
    };
    let Grid { blocks, threads, dynamic_shared, .. } = launch.grid;
    if product(blocks)
        > MULTIPROCESSORS * occupancy(&launch.kernel, product(threads), dynamic_shared as usize)
    {
        return Err(Status::COOPERATIVE_LAUNCH_TOO_LARGE.into());
    }
    Arc::make_mut(launch).is_cooperative = true;
    Ok(())
}

/// # Safety
/// As for [`Request::work`].
unsafe fn launch(
    driver: &mut Driver,
    request: &Request,
    stream: Handle,
    is_cooperative: bool,
) -> Result {
    let handle = driver.resolve_stream(stream)?;
    let (stream, function) =
        (driver.streams.live(handle)?, driver.functions.live(request.function)?);
    if function.context != top() || stream.context != top() {
        let what = "the function and the stream must be of the current context";
        return Err(Status::INVALID_HANDLE.violation(what));
    }
    if driver.settings.no_work && stream.capture.is_none() {
        return request.check(function);
    }
    // SAFETY: by this function's contract.
    let mut work = unsafe { request.work(driver)? };
    if is_cooperative {
        make_cooperative(&mut work)?;
    }
    driver.submit(handle, work)
}

impl Request {
    fn check(&self, function: &Function) -> Result {
        let within =
            |extent: [u32; 3], limit: [u32; 3]| (0..3).all(|i| (1..=limit[i]).contains(&extent[i]));
        let fits = within(self.blocks, MAX_GRID)
            && within(self.threads, MAX_BLOCK)
            && product(self.threads) <= max_threads(&function.kernel)
            && function.kernel.required_threads.is_none_or(|required| required == self.threads)
            && self.dynamic_shared <= function.max_dynamic_shared;
        if !fits {
            return Err(Status::INVALID_VALUE.into());
        }
        let sources = u8::from(!self.params.is_null()) + u8::from(!self.extra.is_null());
        let is_clear = sources == 1 || (sources == 0 && function.kernel.params.is_empty());
        require(is_clear, "the arguments must be in either `kernelParams` or `extra`")
    }

    /// # Safety
    /// `extra` must be a list of keys and values that ends in zero, as `cuLaunchKernel` describes.
    unsafe fn packed_arguments(&self, size: usize) -> Result<Vec<u8>> {
        let (mut buffer, mut given, mut entry) = (std::ptr::null(), 0, self.extra);
        // SAFETY: by this function's contract.
        unsafe {
            while *entry != 0 {
                let value = *entry.add(1);
                match *entry {
                    BUFFER_POINTER => buffer = value as *const u8,
                    BUFFER_SIZE => given = array(value as *const usize, 1)?[0],
                    _ => return Err(Status::INVALID_VALUE.violation("`extra` has an unknown key")),
                }
                entry = entry.add(2);
            }
            require(given >= size, "the argument buffer is too small")?;
            Ok(array(buffer, size)?.to_vec())
        }
    }

    /// Checks the request and copies its arguments.
    ///
    /// # Safety
    /// `params` or `extra` must hold the kernel's arguments, as `cuLaunchKernel` describes.
    pub unsafe fn work(&self, state: &State) -> Result<Work> {
        let function = state.functions.live(self.function)?;
        self.check(function)?;
        let params = &function.kernel.params;
        let mut arguments = vec![JUNK as u8; params.last().map_or(0, |last| last.end)];
        // SAFETY: by this function's contract.
        unsafe {
            if self.extra.is_null() {
                for (range, value) in params.iter().zip(array(self.params, params.len())?) {
                    arguments[range.clone()].copy_from_slice(array(*value, range.len())?);
                }
            } else {
                arguments = self.packed_arguments(arguments.len())?;
            }
        }
        let Self { blocks, threads, dynamic_shared, .. } = *self;
        Ok(Work::Kernel(Arc::new(Launch {
            context: function.context,
            module: function.module,
            program: function.program.clone(),
            kernel: function.kernel.clone(),
            grid: Grid { blocks, threads, dynamic_shared, arguments },
            is_cooperative: false,
        })))
    }
}

driver_functions! {
    [Context] fn cuLaunchKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32, dynamic_shared: u32,
        stream: Handle, params: *const *const u8, extra: *const usize,
    ) {
        let (blocks, threads) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let request = Request { function, blocks, threads, dynamic_shared, params, extra };
        // SAFETY: the caller passes the kernel's arguments.
        unsafe { launch(driver, &request, stream, false) }
    }

    [Context] fn cuLaunchCooperativeKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32, dynamic_shared: u32,
        stream: Handle, params: *const *const u8,
    ) {
        let (blocks, threads) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let request = Request { function, blocks, threads, dynamic_shared, params, extra: std::ptr::null() };
        // SAFETY: the caller passes the kernel's arguments.
        unsafe { launch(driver, &request, stream, true) }
    }

    [Context] fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        driver, blocks: Out<u32>, function: Handle, threads: i32, dynamic_shared: usize,
    ) {
        let function = driver.functions.live(function)?;
        require(threads > 0, "the block is empty")?;
        require(function.context == top(), "the function is not of the current context")?;
        let fits = threads as u32 <= max_threads(&function.kernel)
            && dynamic_shared <= function.max_dynamic_shared as usize;
        blocks.set(if fits { occupancy(&function.kernel, threads as u32, dynamic_shared) } else { 0 })
    }

    [Context] fn cuFuncGetAttribute(driver, value: Out<i32>, attribute: u32, function: Handle) {
        let function = driver.functions.live(function)?;
        let Function { kernel, program, .. } = function;
        value.set(match attribute {
            0 => max_threads(kernel),
            1 => kernel.static_shared,
            3 => program.functions[kernel.function].frame_size, // LOCAL_SIZE_BYTES
            4 => 32,                                            // NUM_REGS
            5 => program.target,                                // PTX_VERSION
            6 => driver.settings.architecture(),                // BINARY_VERSION
            MAX_DYNAMIC_SHARED_SIZE_BYTES => function.max_dynamic_shared,
            PREFERRED_SHARED_MEMORY_CARVEOUT => function.carveout as u32,
            // Constant memory, the cache mode and the cluster attributes.
            2 | 7 | 10..=15 => 0,
            _ => return Err(Status::INVALID_VALUE.violation("unknown attribute")),
        } as i32)
    }

    [Context] fn cuFuncSetAttribute(driver, function: Handle, attribute: u32, value: i32) {
        let function = driver.functions.live_mut(function)?;
        let room = (MAX_SHARED - function.kernel.static_shared) as i32;
        match attribute {
            MAX_DYNAMIC_SHARED_SIZE_BYTES if (0..=room).contains(&value) => {
                function.max_dynamic_shared = value as u32;
            }
            PREFERRED_SHARED_MEMORY_CARVEOUT if (-1..=100).contains(&value) => function.carveout = value,
            _ => return Err(Status::INVALID_VALUE.into()),
        }
        Ok(())
    }

    [Context] fn cuFuncGetParamInfo(
        driver, function: Handle, index: usize, offset: Out<usize>, size: Out<usize>,
    ) {
        // Asking until it fails is the only way to count the parameters, so that is no violation.
        let params = &driver.functions.live(function)?.kernel.params;
        let range = params.get(index).ok_or(Status::INVALID_VALUE)?;
        size.set_if_wanted(range.len());
        offset.set(range.start)
    }

    [Context] fn cuFuncGetModule(driver, module: Out<Handle>, function: Handle) {
        module.set(driver.functions.live(function)?.module)
    }
}
