//! From `cuda.h`. Functions go by the versioned names that the header's macros expand to.

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_ushort, c_void};

pub(crate) type CUdevice = c_int;
pub(crate) type CUdeviceptr = c_ulonglong;

super::handles! {
    CUarray => CUarray_st;
    CUcontext => CUctx_st;
    CUevent => CUevent_st;
    CUfunction => CUfunc_st;
    CUgraph => CUgraph_st;
    CUgraphExec => CUgraphExec_st;
    CUgraphNode => CUgraphNode_st;
    CUkernel => CUkern_st;
    CUmodule => CUmod_st;
    CUstream => CUstream_st;
}

super::constants! {
    enum CUresult {
        CUDA_SUCCESS = 0,
        CUDA_ERROR_INVALID_VALUE = 1,
        CUDA_ERROR_OUT_OF_MEMORY = 2,
        CUDA_ERROR_DEINITIALIZED = 4,
        CUDA_ERROR_DEVICE_UNAVAILABLE = 46,
        CUDA_ERROR_NO_DEVICE = 100,
        CUDA_ERROR_INVALID_IMAGE = 200,
        CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
        CUDA_ERROR_ECC_UNCORRECTABLE = 214,
        CUDA_ERROR_INVALID_PTX = 218,
        CUDA_ERROR_NVLINK_UNCORRECTABLE = 220,
        CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221,
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
        CUDA_ERROR_JIT_COMPILATION_DISABLED = 223,
        CUDA_ERROR_CONTAINED = 226,
        CUDA_ERROR_INVALID_SOURCE = 300,
        CUDA_ERROR_NOT_FOUND = 500,
        CUDA_ERROR_NOT_READY = 600,
        CUDA_ERROR_ILLEGAL_ADDRESS = 700,
        CUDA_ERROR_LAUNCH_TIMEOUT = 702,
        CUDA_ERROR_ASSERT = 710,
        CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712,
        CUDA_ERROR_HARDWARE_STACK_ERROR = 714,
        CUDA_ERROR_ILLEGAL_INSTRUCTION = 715,
        CUDA_ERROR_MISALIGNED_ADDRESS = 716,
        CUDA_ERROR_INVALID_ADDRESS_SPACE = 717,
        CUDA_ERROR_INVALID_PC = 718,
        CUDA_ERROR_LAUNCH_FAILED = 719,
        CUDA_ERROR_TENSOR_MEMORY_LEAK = 721,
        CUDA_ERROR_NOT_SUPPORTED = 801,
        CUDA_ERROR_MPS_CLIENT_TERMINATED = 810,
        CUDA_ERROR_EXTERNAL_DEVICE = 911,
    }
    enum CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
        CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
        CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    }
    enum CUfunction_attribute {
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
        CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
    enum CUjit_option {
        CU_JIT_ERROR_LOG_BUFFER = 5,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    }
    enum CUlaunchAttributeID {
        CU_LAUNCH_ATTRIBUTE_COOPERATIVE = 2,
    }
    enum CUmemorytype {
        CU_MEMORYTYPE_HOST = 1,
        CU_MEMORYTYPE_DEVICE = 2,
    }
    enum CUstreamCaptureMode {
        CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    }
    const CU_EVENT_BLOCKING_SYNC = 1;
    const CU_EVENT_DISABLE_TIMING = 2;
    const CU_MEMHOSTALLOC_PORTABLE = 1;
    const CU_MEMHOSTALLOC_DEVICEMAP = 2;
    const CU_MEMHOSTREGISTER_PORTABLE = 1;
    const CU_STREAM_NON_BLOCKING = 1;
    const CU_STREAM_PER_THREAD = 2;
}

super::structs! {
    struct CUDA_KERNEL_NODE_PARAMS {
        func: CUfunction,
        gridDimX: c_uint,
        gridDimY: c_uint,
        gridDimZ: c_uint,
        blockDimX: c_uint,
        blockDimY: c_uint,
        blockDimZ: c_uint,
        sharedMemBytes: c_uint,
        kernelParams: *mut *mut c_void,
        extra: *mut *mut c_void,
        kern: CUkernel,
        ctx: CUcontext,
    }
    struct CUDA_MEMCPY3D {
        srcXInBytes: usize,
        srcY: usize,
        srcZ: usize,
        srcLOD: usize,
        srcMemoryType: CUmemorytype,
        srcHost: *const c_void,
        srcDevice: CUdeviceptr,
        srcArray: CUarray,
        reserved0: *mut c_void,
        srcPitch: usize,
        srcHeight: usize,
        dstXInBytes: usize,
        dstY: usize,
        dstZ: usize,
        dstLOD: usize,
        dstMemoryType: CUmemorytype,
        dstHost: *mut c_void,
        dstDevice: CUdeviceptr,
        dstArray: CUarray,
        reserved1: *mut c_void,
        dstPitch: usize,
        dstHeight: usize,
        WidthInBytes: usize,
        Height: usize,
        Depth: usize,
    }
    struct CUDA_MEMCPY3D_PEER {
        srcXInBytes: usize,
        srcY: usize,
        srcZ: usize,
        srcLOD: usize,
        srcMemoryType: CUmemorytype,
        srcHost: *const c_void,
        srcDevice: CUdeviceptr,
        srcArray: CUarray,
        srcContext: CUcontext,
        srcPitch: usize,
        srcHeight: usize,
        dstXInBytes: usize,
        dstY: usize,
        dstZ: usize,
        dstLOD: usize,
        dstMemoryType: CUmemorytype,
        dstHost: *mut c_void,
        dstDevice: CUdeviceptr,
        dstArray: CUarray,
        dstContext: CUcontext,
        dstPitch: usize,
        dstHeight: usize,
        WidthInBytes: usize,
        Height: usize,
        Depth: usize,
    }
    // A union, whose `int cooperative` is the start of this.
    struct CUuuid {
        bytes: [u8; 16],
    }
    struct CUlaunchAttributeValue {
        pad: [u64; 8],
    }
    struct CUDA_MEMSET_NODE_PARAMS {
        dst: CUdeviceptr,
        pitch: usize,
        value: c_uint,
        elementSize: c_uint,
        width: usize,
        height: usize,
    }
}

super::functions! {
    extern "system" struct Api;
    required {
        fn cuInit(flags: c_uint) -> CUresult;
        fn cuDriverGetVersion(version: *mut c_int) -> CUresult;
        fn cuGetErrorName(error: CUresult, name: *mut *const c_char) -> CUresult;
        fn cuGetErrorString(error: CUresult, text: *mut *const c_char) -> CUresult;

        fn cuDeviceGetCount(count: *mut c_int) -> CUresult;
        fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int) -> CUresult;
        fn cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice) -> CUresult;
        fn cuDeviceGetAttribute(
            value: *mut c_int,
            attribute: CUdevice_attribute,
            device: CUdevice,
        ) -> CUresult;
        fn cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice) -> CUresult;
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) -> CUresult;
        fn cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice) -> CUresult;

        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> CUresult;
        fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> CUresult;
        fn cuCtxGetCurrent(context: *mut CUcontext) -> CUresult;
        fn cuCtxSetCurrent(context: CUcontext) -> CUresult;
        fn cuCtxPushCurrent_v2(context: CUcontext) -> CUresult;
        fn cuCtxPopCurrent_v2(context: *mut CUcontext) -> CUresult;
        fn cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint) -> CUresult;
        fn cuCtxGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int) -> CUresult;

        fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) -> CUresult;
        fn cuMemFree_v2(address: CUdeviceptr) -> CUresult;
        fn cuMemHostAlloc(host: *mut *mut c_void, bytes: usize, flags: c_uint) -> CUresult;
        fn cuMemFreeHost(host: *mut c_void) -> CUresult;
        fn cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint) -> CUresult;
        fn cuMemHostUnregister(host: *mut c_void) -> CUresult;
        fn cuMemHostGetDevicePointer_v2(
            address: *mut CUdeviceptr,
            host: *mut c_void,
            flags: c_uint,
        ) -> CUresult;

        fn cuMemcpyHtoDAsync_v2(
            to: CUdeviceptr,
            from: *const c_void,
            bytes: usize,
            stream: CUstream,
        ) -> CUresult;
        fn cuMemcpyDtoHAsync_v2(
            to: *mut c_void,
            from: CUdeviceptr,
            bytes: usize,
            stream: CUstream,
        ) -> CUresult;
        fn cuMemcpyDtoDAsync_v2(
            to: CUdeviceptr,
            from: CUdeviceptr,
            bytes: usize,
            stream: CUstream,
        ) -> CUresult;
        fn cuMemcpyPeerAsync(
            to: CUdeviceptr,
            to_context: CUcontext,
            from: CUdeviceptr,
            from_context: CUcontext,
            bytes: usize,
            stream: CUstream,
        ) -> CUresult;
        fn cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream) -> CUresult;
        fn cuMemcpy3DPeerAsync(copy: *const CUDA_MEMCPY3D_PEER, stream: CUstream) -> CUresult;
        fn cuMemsetD8Async(to: CUdeviceptr, value: c_uchar, n: usize, stream: CUstream) -> CUresult;
        fn cuMemsetD16Async(
            to: CUdeviceptr,
            value: c_ushort,
            n: usize,
            stream: CUstream,
        ) -> CUresult;
        fn cuMemsetD32Async(to: CUdeviceptr, value: c_uint, n: usize, stream: CUstream) -> CUresult;

        fn cuStreamCreateWithPriority(
            stream: *mut CUstream,
            flags: c_uint,
            priority: c_int,
        ) -> CUresult;
        fn cuStreamDestroy_v2(stream: CUstream) -> CUresult;
        fn cuStreamQuery(stream: CUstream) -> CUresult;
        fn cuStreamSynchronize(stream: CUstream) -> CUresult;
        fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint) -> CUresult;
        fn cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode) -> CUresult;

        fn cuEventCreate(event: *mut CUevent, flags: c_uint) -> CUresult;
        fn cuEventDestroy_v2(event: CUevent) -> CUresult;
        fn cuEventRecord(event: CUevent, stream: CUstream) -> CUresult;
        fn cuEventQuery(event: CUevent) -> CUresult;
        fn cuEventSynchronize(event: CUevent) -> CUresult;
        fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent) -> CUresult;

        fn cuModuleLoadDataEx(
            module: *mut CUmodule,
            image: *const c_void,
            option_count: c_uint,
            options: *mut CUjit_option,
            values: *mut *mut c_void,
        ) -> CUresult;
        fn cuModuleUnload(module: CUmodule) -> CUresult;
        fn cuModuleGetFunction(
            function: *mut CUfunction,
            module: CUmodule,
            name: *const c_char,
        ) -> CUresult;
        fn cuModuleGetGlobal_v2(
            address: *mut CUdeviceptr,
            bytes: *mut usize,
            module: CUmodule,
            name: *const c_char,
        ) -> CUresult;
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
            blocks: *mut c_int,
            function: CUfunction,
            block_threads: c_int,
            shared_bytes: usize,
        ) -> CUresult;
        fn cuFuncGetAttribute(
            value: *mut c_int,
            attribute: CUfunction_attribute,
            function: CUfunction,
        ) -> CUresult;
        fn cuFuncSetAttribute(
            function: CUfunction,
            attribute: CUfunction_attribute,
            value: c_int,
        ) -> CUresult;
        fn cuLaunchKernel(
            function: CUfunction,
            grid_x: c_uint,
            grid_y: c_uint,
            grid_z: c_uint,
            block_x: c_uint,
            block_y: c_uint,
            block_z: c_uint,
            shared_bytes: c_uint,
            stream: CUstream,
            params: *mut *mut c_void,
            extra: *mut *mut c_void,
        ) -> CUresult;
        fn cuLaunchCooperativeKernel(
            function: CUfunction,
            grid_x: c_uint,
            grid_y: c_uint,
            grid_z: c_uint,
            block_x: c_uint,
            block_y: c_uint,
            block_z: c_uint,
            shared_bytes: c_uint,
            stream: CUstream,
            params: *mut *mut c_void,
        ) -> CUresult;

        fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint) -> CUresult;
        fn cuGraphAddKernelNode_v2(
            node: *mut CUgraphNode,
            graph: CUgraph,
            after: *const CUgraphNode,
            after_count: usize,
            params: *const CUDA_KERNEL_NODE_PARAMS,
        ) -> CUresult;
        fn cuGraphKernelNodeSetAttribute(
            node: CUgraphNode,
            attribute: CUlaunchAttributeID,
            value: *const CUlaunchAttributeValue,
        ) -> CUresult;
        fn cuGraphAddMemcpyNode(
            node: *mut CUgraphNode,
            graph: CUgraph,
            after: *const CUgraphNode,
            after_count: usize,
            params: *const CUDA_MEMCPY3D,
            context: CUcontext,
        ) -> CUresult;
        fn cuGraphAddMemsetNode(
            node: *mut CUgraphNode,
            graph: CUgraph,
            after: *const CUgraphNode,
            after_count: usize,
            params: *const CUDA_MEMSET_NODE_PARAMS,
            context: CUcontext,
        ) -> CUresult;
        fn cuGraphInstantiateWithFlags(
            exec: *mut CUgraphExec,
            graph: CUgraph,
            flags: c_ulonglong,
        ) -> CUresult;
        fn cuGraphLaunch(exec: CUgraphExec, stream: CUstream) -> CUresult;
        fn cuGraphDestroy(graph: CUgraph) -> CUresult;
        fn cuGraphExecDestroy(exec: CUgraphExec) -> CUresult;
    }
    optional {
        // From CUDA 12.4.
        fn cuFuncGetParamInfo(
            function: CUfunction,
            index: usize,
            offset: *mut usize,
            size: *mut usize,
        ) -> CUresult;
    }
}
