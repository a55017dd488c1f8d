//! The part of the OpenCL 1.2 C interface that the back end uses.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use libloading::Library;

use crate::backend::loader::symbol;

/// Any `cl_*` object.
pub type Raw = *mut c_void;
/// `CL_SUCCESS` or an error code.
pub type Status = i32;
/// Called with the event, its state and the user's data.
pub type EventCallback = unsafe extern "system" fn(Raw, i32, *mut c_void);
/// Called with a copy of its arguments.
pub type NativeKernel = unsafe extern "system" fn(*mut c_void);

macro_rules! api {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// The loader's entry points, as one platform needs them called.
        pub struct Api {
            /// Held during each call to an implementation that is not thread-safe.
            turn: Option<Mutex<()>>,
            /// Kept within reach, so that a leak checker does not report it.
            library: &'static Library,
            $(pub(super) $name: unsafe extern "system" fn($($ty),*) -> $ret,)*
        }

        impl Api {
            /// # Safety
            ///
            /// `library` is an OpenCL loader.
            pub unsafe fn resolve(library: &'static Library) -> Result<Self, libloading::Error> {
                Ok(Self {
                    turn: None,
                    library,
                    // SAFETY: the types are those of `CL/cl.h`, and the library stays loaded.
                    $($name: unsafe { symbol::function(library, stringify!($name)) }?,)*
                })
            }

            /// The same entry points, called by one thread at a time.
            pub fn serialized(&self) -> Self {
                Self { turn: Some(Mutex::new(())), library: self.library, $($name: self.$name,)* }
            }

            $(
                /// # Safety
                ///
                /// As the OpenCL specification has it for this function.
                #[inline]
                pub unsafe fn $name(&self, $($arg: $ty),*) -> $ret {
                    let _turn = self.take_turn();
                    // SAFETY: the caller's contract.
                    unsafe { (self.$name)($($arg),*) }
                }
            )*
        }
    };
}

impl Api {
    #[inline]
    fn take_turn(&self) -> Option<MutexGuard<'_, ()>> {
        Some(self.turn.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

api! {
    fn clGetPlatformIDs(capacity: u32, platforms: *mut Raw, count: *mut u32) -> Status;
    fn clGetPlatformInfo(platform: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clGetDeviceIDs(platform: Raw, kind: u64, capacity: u32, devices: *mut Raw,
        count: *mut u32) -> Status;
    fn clGetDeviceInfo(device: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clCreateContext(properties: *const isize, count: u32, devices: *const Raw,
        notify: *const c_void, user_data: *mut c_void, status: *mut Status) -> Raw;
    fn clRetainContext(context: Raw) -> Status;
    fn clReleaseContext(context: Raw) -> Status;
    fn clCreateCommandQueue(context: Raw, device: Raw, properties: u64, status: *mut Status) -> Raw;
    fn clGetCommandQueueInfo(queue: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clRetainCommandQueue(queue: Raw) -> Status;
    fn clReleaseCommandQueue(queue: Raw) -> Status;
    fn clFlush(queue: Raw) -> Status;
    fn clFinish(queue: Raw) -> Status;
    fn clCreateBuffer(context: Raw, flags: u64, size: usize, host: *mut c_void,
        status: *mut Status) -> Raw;
    fn clCreateSubBuffer(buffer: Raw, flags: u64, kind: u32, region: *const [usize; 2],
        status: *mut Status) -> Raw;
    fn clGetMemObjectInfo(buffer: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clRetainMemObject(buffer: Raw) -> Status;
    fn clReleaseMemObject(buffer: Raw) -> Status;
    fn clCreateProgramWithSource(context: Raw, count: u32, texts: *const *const c_char,
        lengths: *const usize, status: *mut Status) -> Raw;
    fn clBuildProgram(program: Raw, count: u32, devices: *const Raw, options: *const c_char,
        notify: *const c_void, user_data: *mut c_void) -> Status;
    fn clCompileProgram(program: Raw, count: u32, devices: *const Raw, options: *const c_char,
        header_count: u32, headers: *const Raw, names: *const *const c_char, notify: *const c_void,
        user_data: *mut c_void) -> Status;
    fn clLinkProgram(context: Raw, count: u32, devices: *const Raw, options: *const c_char,
        program_count: u32, programs: *const Raw, notify: *const c_void, user_data: *mut c_void,
        status: *mut Status) -> Raw;
    fn clGetProgramInfo(program: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clGetProgramBuildInfo(program: Raw, device: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clReleaseProgram(program: Raw) -> Status;
    fn clCreateKernel(program: Raw, name: *const c_char, status: *mut Status) -> Raw;
    fn clGetKernelInfo(kernel: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clGetKernelArgInfo(kernel: Raw, index: u32, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clGetKernelWorkGroupInfo(kernel: Raw, device: Raw, param: u32, size: usize,
        value: *mut c_void, size_ret: *mut usize) -> Status;
    fn clSetKernelArg(kernel: Raw, index: u32, size: usize, value: *const c_void) -> Status;
    fn clReleaseKernel(kernel: Raw) -> Status;
    fn clGetEventInfo(event: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clGetEventProfilingInfo(event: Raw, param: u32, size: usize, value: *mut c_void,
        size_ret: *mut usize) -> Status;
    fn clWaitForEvents(count: u32, events: *const Raw) -> Status;
    fn clSetEventCallback(event: Raw, state: i32, notify: EventCallback, user_data: *mut c_void)
        -> Status;
    fn clReleaseEvent(event: Raw) -> Status;
    fn clEnqueueReadBuffer(queue: Raw, buffer: Raw, blocking: u32, offset: usize, size: usize,
        to: *mut c_void, wait_count: u32, wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueWriteBuffer(queue: Raw, buffer: Raw, blocking: u32, offset: usize, size: usize,
        from: *const c_void, wait_count: u32, wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueCopyBuffer(queue: Raw, from: Raw, to: Raw, from_offset: usize, to_offset: usize,
        size: usize, wait_count: u32, wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueReadBufferRect(queue: Raw, buffer: Raw, blocking: u32, origin: *const [usize; 3],
        host_origin: *const [usize; 3], region: *const [usize; 3], row_pitch: usize,
        slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, to: *mut c_void,
        wait_count: u32, wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueWriteBufferRect(queue: Raw, buffer: Raw, blocking: u32, origin: *const [usize; 3],
        host_origin: *const [usize; 3], region: *const [usize; 3], row_pitch: usize,
        slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, from: *const c_void,
        wait_count: u32, wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueCopyBufferRect(queue: Raw, from: Raw, to: Raw, from_origin: *const [usize; 3],
        to_origin: *const [usize; 3], region: *const [usize; 3], from_row_pitch: usize,
        from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize, wait_count: u32,
        wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueFillBuffer(queue: Raw, buffer: Raw, pattern: *const c_void, pattern_size: usize,
        offset: usize, size: usize, wait_count: u32, wait_list: *const Raw,
        event: *mut Raw) -> Status;
    fn clEnqueueMapBuffer(queue: Raw, buffer: Raw, blocking: u32, flags: u64, offset: usize,
        size: usize, wait_count: u32, wait_list: *const Raw, event: *mut Raw,
        status: *mut Status) -> *mut c_void;
    fn clEnqueueUnmapMemObject(queue: Raw, buffer: Raw, mapped: *mut c_void, wait_count: u32,
        wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueMigrateMemObjects(queue: Raw, count: u32, buffers: *const Raw, flags: u64,
        wait_count: u32, wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueNDRangeKernel(queue: Raw, kernel: Raw, dims: u32, offset: *const usize,
        global: *const usize, local: *const usize, wait_count: u32, wait_list: *const Raw,
        event: *mut Raw) -> Status;
    fn clEnqueueNativeKernel(queue: Raw, function: NativeKernel, args: *mut c_void, size: usize,
        buffer_count: u32, buffers: *const Raw, places: *mut *const c_void, wait_count: u32,
        wait_list: *const Raw, event: *mut Raw) -> Status;
    fn clEnqueueMarkerWithWaitList(queue: Raw, wait_count: u32, wait_list: *const Raw,
        event: *mut Raw) -> Status;
    fn clEnqueueBarrierWithWaitList(queue: Raw, wait_count: u32, wait_list: *const Raw,
        event: *mut Raw) -> Status;
}

pub const CL_SUCCESS: Status = 0;
pub const CL_DEVICE_NOT_FOUND: Status = -1;
pub const CL_COMPILER_NOT_AVAILABLE: Status = -3;
pub const CL_MEM_OBJECT_ALLOCATION_FAILURE: Status = -4;
pub const CL_OUT_OF_RESOURCES: Status = -5;
pub const CL_OUT_OF_HOST_MEMORY: Status = -6;
pub const CL_MEM_COPY_OVERLAP: Status = -8;
pub const CL_BUILD_PROGRAM_FAILURE: Status = -11;
pub const CL_COMPILE_PROGRAM_FAILURE: Status = -15;
pub const CL_LINK_PROGRAM_FAILURE: Status = -17;
pub const CL_INVALID_BUILD_OPTIONS: Status = -43;
pub const CL_INVALID_BUFFER_SIZE: Status = -61;
pub const CL_INVALID_COMPILER_OPTIONS: Status = -66;
pub const CL_PLATFORM_NOT_FOUND_KHR: Status = -1001;
pub const CL_COMPLETE: Status = 0x0;

pub const CL_FALSE: u32 = 0;
pub const CL_TRUE: u32 = 1;
pub const CL_PLATFORM_NAME: u32 = 0x0902;
pub const CL_DEVICE_TYPE: u32 = 0x1000;
pub const CL_DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
pub const CL_DEVICE_MAX_WORK_GROUP_SIZE: u32 = 0x1004;
pub const CL_DEVICE_MAX_WORK_ITEM_SIZES: u32 = 0x1005;
pub const CL_DEVICE_ADDRESS_BITS: u32 = 0x100D;
pub const CL_DEVICE_MAX_MEM_ALLOC_SIZE: u32 = 0x1010;
pub const CL_DEVICE_MAX_PARAMETER_SIZE: u32 = 0x1017;
pub const CL_DEVICE_MEM_BASE_ADDR_ALIGN: u32 = 0x1019;
pub const CL_DEVICE_SINGLE_FP_CONFIG: u32 = 0x101B;
pub const CL_DEVICE_GLOBAL_MEM_SIZE: u32 = 0x101F;
pub const CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: u32 = 0x1020;
pub const CL_DEVICE_MAX_CONSTANT_ARGS: u32 = 0x1021;
pub const CL_DEVICE_LOCAL_MEM_SIZE: u32 = 0x1023;
pub const CL_DEVICE_PROFILING_TIMER_RESOLUTION: u32 = 0x1025;
pub const CL_DEVICE_ENDIAN_LITTLE: u32 = 0x1026;
pub const CL_DEVICE_AVAILABLE: u32 = 0x1027;
pub const CL_DEVICE_COMPILER_AVAILABLE: u32 = 0x1028;
pub const CL_DEVICE_EXECUTION_CAPABILITIES: u32 = 0x1029;
pub const CL_DEVICE_NAME: u32 = 0x102B;
pub const CL_DEVICE_VENDOR: u32 = 0x102C;
pub const CL_DRIVER_VERSION: u32 = 0x102D;
pub const CL_DEVICE_PROFILE: u32 = 0x102E;
pub const CL_DEVICE_VERSION: u32 = 0x102F;
pub const CL_DEVICE_EXTENSIONS: u32 = 0x1030;
pub const CL_DEVICE_OPENCL_C_VERSION: u32 = 0x103D;
pub const CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: u32 = 0x1064;
pub const CL_DEVICE_ATOMIC_ORDER_SEQ_CST: u64 = 1 << 2;
pub const CL_DEVICE_ATOMIC_SCOPE_DEVICE: u64 = 1 << 5;
pub const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
pub const CL_QUEUE_CONTEXT: u32 = 0x1090;
pub const CL_QUEUE_DEVICE: u32 = 0x1091;
pub const CL_QUEUE_PROPERTIES: u32 = 0x1093;
pub const CL_MEM_SIZE: u32 = 0x1102;
pub const CL_MEM_CONTEXT: u32 = 0x1106;
pub const CL_MEM_ASSOCIATED_MEMOBJECT: u32 = 0x1107;
pub const CL_PROGRAM_KERNEL_NAMES: u32 = 0x1168;
pub const CL_PROGRAM_BUILD_LOG: u32 = 0x1183;
pub const CL_KERNEL_NUM_ARGS: u32 = 0x1191;
pub const CL_KERNEL_ARG_ADDRESS_QUALIFIER: u32 = 0x1196;
pub const CL_KERNEL_ARG_TYPE_NAME: u32 = 0x1198;
pub const CL_KERNEL_ARG_TYPE_QUALIFIER: u32 = 0x1199;
pub const CL_KERNEL_ARG_ADDRESS_GLOBAL: u32 = 0x119B;
pub const CL_KERNEL_ARG_ADDRESS_LOCAL: u32 = 0x119C;
pub const CL_KERNEL_ARG_ADDRESS_CONSTANT: u32 = 0x119D;
pub const CL_KERNEL_WORK_GROUP_SIZE: u32 = 0x11B0;
pub const CL_KERNEL_COMPILE_WORK_GROUP_SIZE: u32 = 0x11B1;
pub const CL_KERNEL_LOCAL_MEM_SIZE: u32 = 0x11B2;
pub const CL_KERNEL_PRIVATE_MEM_SIZE: u32 = 0x11B4;
pub const CL_EVENT_COMMAND_EXECUTION_STATUS: u32 = 0x11D3;
pub const CL_BUFFER_CREATE_TYPE_REGION: u32 = 0x1220;
pub const CL_PROFILING_COMMAND_END: u32 = 0x1283;

pub const CL_DEVICE_TYPE_CPU: u64 = 1 << 1;
pub const CL_DEVICE_TYPE_GPU: u64 = 1 << 2;
pub const CL_DEVICE_TYPE_ALL: u64 = 0xFFFFFFFF;
pub const CL_FP_DENORM: u64 = 1 << 0;
pub const CL_FP_INF_NAN: u64 = 1 << 1;
pub const CL_FP_ROUND_TO_NEAREST: u64 = 1 << 2;
pub const CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT: u64 = 1 << 7;
pub const CL_EXEC_NATIVE_KERNEL: u64 = 1 << 1;
pub const CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE: u64 = 1 << 0;
pub const CL_QUEUE_PROFILING_ENABLE: u64 = 1 << 1;
pub const CL_MEM_READ_WRITE: u64 = 1 << 0;
pub const CL_MEM_USE_HOST_PTR: u64 = 1 << 3;
pub const CL_MEM_ALLOC_HOST_PTR: u64 = 1 << 4;
pub const CL_MEM_COPY_HOST_PTR: u64 = 1 << 5;
pub const CL_MAP_READ: u64 = 1 << 0;
pub const CL_MAP_WRITE: u64 = 1 << 1;
pub const CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED: u64 = 1 << 1;
pub const CL_KERNEL_ARG_TYPE_CONST: u64 = 1 << 0;

pub const CL_CONTEXT_PLATFORM: isize = 0x1084;

/// The name of an error code.
pub fn status_name(status: Status) -> &'static str {
    match status {
        -1 => "CL_DEVICE_NOT_FOUND",
        -2 => "CL_DEVICE_NOT_AVAILABLE",
        -3 => "CL_COMPILER_NOT_AVAILABLE",
        -4 => "CL_MEM_OBJECT_ALLOCATION_FAILURE",
        -5 => "CL_OUT_OF_RESOURCES",
        -6 => "CL_OUT_OF_HOST_MEMORY",
        -7 => "CL_PROFILING_INFO_NOT_AVAILABLE",
        -8 => "CL_MEM_COPY_OVERLAP",
        -9 => "CL_IMAGE_FORMAT_MISMATCH",
        -10 => "CL_IMAGE_FORMAT_NOT_SUPPORTED",
        -11 => "CL_BUILD_PROGRAM_FAILURE",
        -12 => "CL_MAP_FAILURE",
        -13 => "CL_MISALIGNED_SUB_BUFFER_OFFSET",
        -14 => "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
        -15 => "CL_COMPILE_PROGRAM_FAILURE",
        -16 => "CL_LINKER_NOT_AVAILABLE",
        -17 => "CL_LINK_PROGRAM_FAILURE",
        -18 => "CL_DEVICE_PARTITION_FAILED",
        -19 => "CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
        -30 => "CL_INVALID_VALUE",
        -31 => "CL_INVALID_DEVICE_TYPE",
        -32 => "CL_INVALID_PLATFORM",
        -33 => "CL_INVALID_DEVICE",
        -34 => "CL_INVALID_CONTEXT",
        -35 => "CL_INVALID_QUEUE_PROPERTIES",
        -36 => "CL_INVALID_COMMAND_QUEUE",
        -37 => "CL_INVALID_HOST_PTR",
        -38 => "CL_INVALID_MEM_OBJECT",
        -39 => "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
        -40 => "CL_INVALID_IMAGE_SIZE",
        -41 => "CL_INVALID_SAMPLER",
        -42 => "CL_INVALID_BINARY",
        -43 => "CL_INVALID_BUILD_OPTIONS",
        -44 => "CL_INVALID_PROGRAM",
        -45 => "CL_INVALID_PROGRAM_EXECUTABLE",
        -46 => "CL_INVALID_KERNEL_NAME",
        -47 => "CL_INVALID_KERNEL_DEFINITION",
        -48 => "CL_INVALID_KERNEL",
        -49 => "CL_INVALID_ARG_INDEX",
        -50 => "CL_INVALID_ARG_VALUE",
        -51 => "CL_INVALID_ARG_SIZE",
        -52 => "CL_INVALID_KERNEL_ARGS",
        -53 => "CL_INVALID_WORK_DIMENSION",
        -54 => "CL_INVALID_WORK_GROUP_SIZE",
        -55 => "CL_INVALID_WORK_ITEM_SIZE",
        -56 => "CL_INVALID_GLOBAL_OFFSET",
        -57 => "CL_INVALID_EVENT_WAIT_LIST",
        -58 => "CL_INVALID_EVENT",
        -59 => "CL_INVALID_OPERATION",
        -60 => "CL_INVALID_GL_OBJECT",
        -61 => "CL_INVALID_BUFFER_SIZE",
        -62 => "CL_INVALID_MIP_LEVEL",
        -63 => "CL_INVALID_GLOBAL_WORK_SIZE",
        -64 => "CL_INVALID_PROPERTY",
        -65 => "CL_INVALID_IMAGE_DESCRIPTOR",
        -66 => "CL_INVALID_COMPILER_OPTIONS",
        -67 => "CL_INVALID_LINKER_OPTIONS",
        -68 => "CL_INVALID_DEVICE_PARTITION_COUNT",
        -69 => "CL_INVALID_PIPE_SIZE",
        -70 => "CL_INVALID_DEVICE_QUEUE",
        -71 => "CL_INVALID_SPEC_ID",
        -72 => "CL_MAX_SIZE_RESTRICTION_EXCEEDED",
        -1001 => "CL_PLATFORM_NOT_FOUND_KHR",
        _ => "a vendor's own error",
    }
}
