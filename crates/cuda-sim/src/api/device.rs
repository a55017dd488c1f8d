//! Initialisation, error text and device properties.

use std::ffi::{CStr, c_char};

use super::launch::{
    DEFAULT_SHARED, MAX_BLOCK, MAX_GRID, MAX_SHARED, MAX_THREADS, MULTIPROCESSORS, RESERVED_SHARED,
    RESIDENT_BLOCKS, RESIDENT_THREADS,
};
use super::{Out, process, write_text};
use crate::driver::State;
use crate::status::{Result, Status, require};

fn describe(text: Option<&'static CStr>, out: Out<*const c_char>) -> Status {
    let written = out.set(text.map_or(std::ptr::null(), CStr::as_ptr)).is_ok();
    if written && text.is_some() { Status::SUCCESS } else { Status::INVALID_VALUE }
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(status: Status, name: Out<*const c_char>) -> Status {
    describe(status.describe().map(|both| both.0), name)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(status: Status, text: Out<*const c_char>) -> Status {
    describe(status.describe().map(|both| both.1), text)
}

/// NVRTC asks the loader's `libcuda.so.1` for a private table, and crashes if this is missing.
#[unsafe(no_mangle)]
extern "C" fn cuGetExportTable(_table: *mut *const u8, _id: *const u8) -> Status {
    Status::INVALID_VALUE
}

/// A `CU_DEVICE_ATTRIBUTE_*` value. The features that are not listed are absent.
fn attribute(state: &State, attribute: i32, device: i32) -> Result<u32> {
    state.check_device(device)?;
    Ok(match attribute {
        1 => MAX_THREADS,
        2..=4 => MAX_BLOCK[attribute as usize - 2],
        5..=7 => MAX_GRID[attribute as usize - 5],
        8 => DEFAULT_SHARED,
        9 => 64 << 10, // TOTAL_CONSTANT_MEMORY
        10 => 32,      // WARP_SIZE
        11 => state.settings.max_pitch,
        12 | 82 => 64 << 10,  // MAX_REGISTERS_PER_BLOCK, _PER_MULTIPROCESSOR
        13 | 36 => 1_000_000, // CLOCK_RATE, MEMORY_CLOCK_RATE
        14 => 512,            // TEXTURE_ALIGNMENT
        16 => MULTIPROCESSORS,
        33 => device as u32 + 1, // PCI_BUS_ID
        37 => 256,               // GLOBAL_MEMORY_BUS_WIDTH
        38 => 4 << 20,           // L2_CACHE_SIZE
        39 => RESIDENT_THREADS,
        40 => 2, // ASYNC_ENGINE_COUNT
        75 => state.settings.capability.0,
        76 => state.settings.capability.1,
        81 => MAX_SHARED + RESERVED_SHARED, // MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
        87 => 32,                           // SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO
        97 => MAX_SHARED,                   // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
        106 => RESIDENT_BLOCKS,
        111 => RESERVED_SHARED,
        // GPU_OVERLAP, CAN_MAP_HOST_MEMORY, CONCURRENT_KERNELS, UNIFIED_ADDRESSING,
        // STREAM_PRIORITIES_SUPPORTED, COOPERATIVE_LAUNCH, HOST_REGISTER_SUPPORTED, MEMORY_POOLS_SUPPORTED,
        // CAN_USE_64_BIT_STREAM_MEM_OPS, CAN_USE_STREAM_WAIT_VALUE_NOR
        15 | 19 | 31 | 41 | 78 | 95 | 99 | 115 | 122 | 123 => 1,
        ..=0 | 148.. => return Err(Status::INVALID_VALUE.into()),
        _ => 0,
    })
}

fn uuid(state: &State, device: i32) -> Result<[u8; 16]> {
    state.check_device(device)?;
    let mut uuid = *b"cuda-sim device ";
    uuid[15] = device as u8;
    Ok(uuid)
}

driver_functions! {
    [Nothing] fn cuInit(driver, flags: u32) {
        process::watch(driver);
        require(flags == 0, "the flags must be 0")?;
        if let Some(malformed) = &driver.settings.malformed {
            eprintln!("cuda-sim: {malformed}");
            return Err(Status::INVALID_VALUE.into());
        }
        driver.initialized = driver.settings.devices > 0;
        if driver.initialized { Ok(()) } else { Err(Status::NO_DEVICE.into()) }
    }

    [Nothing] fn cuDriverGetVersion(driver, version: Out<u32>) {
        version.set(driver.settings.driver_version)
    }

    [Init] fn cuDeviceGetCount(driver, count: Out<i32>) {
        count.set(driver.settings.devices)
    }

    [Init] fn cuDeviceGet(driver, device: Out<i32>, ordinal: i32) {
        driver.check_device(ordinal)?;
        device.set(ordinal)
    }

    [Init] fn cuDeviceGetName(driver, name: *mut c_char, size: i32, device: i32) {
        driver.check_device(device)?;
        require(!name.is_null() && size > 0, "there is no room for the name")?;
        // SAFETY: the caller passes a buffer of `size` bytes.
        unsafe { write_text(&format!("cuda-sim {device} (not a GPU)"), name, size as usize) };
        Ok(())
    }

    [Init] fn cuDeviceGetUuid(driver, out: Out<[u8; 16]>, device: i32) {
        out.set(uuid(driver, device)?)
    }

    [Init] fn cuDeviceGetUuid_v2(driver, out: Out<[u8; 16]>, device: i32) {
        out.set(uuid(driver, device)?)
    }

    [Init] fn cuDeviceTotalMem_v2(driver, bytes: Out<usize>, device: i32) {
        driver.check_device(device)?;
        bytes.set(driver.settings.memory as usize)
    }

    [Init] fn cuDeviceGetAttribute(driver, value: Out<u32>, which: i32, device: i32) {
        value.set(attribute(driver, which, device)?)
    }

    [Init] fn cuDeviceCanAccessPeer(driver, can: Out<i32>, device: i32, peer: i32) {
        driver.check_device(device)?;
        driver.check_device(peer)?;
        can.set((device != peer).into())
    }
}
