//! From `cufft.h`.

use std::ffi::{c_int, c_longlong, c_void};

super::declare! {
    library "cuFFT";
    types {
        cufftResult = c_int;
        cufftType = c_int;
        cufftHandle = c_int;
        cudaStream_t = *mut c_void;
        cufftComplex = [f32; 2];
        cufftDoubleComplex = [f64; 2];
    }
    constants {
        CUFFT_FORWARD: c_int = -1;
        CUFFT_INVERSE: c_int = 1;
        CUFFT_C2C: cufftType = 0x29;
        CUFFT_R2C: cufftType = 0x2a;
        CUFFT_C2R: cufftType = 0x2c;
        CUFFT_Z2Z: cufftType = 0x69;
        CUFFT_D2Z: cufftType = 0x6a;
        CUFFT_Z2D: cufftType = 0x6c;
    }
    failures {
        CUFFT_INVALID_PLAN = 1;
        CUFFT_ALLOC_FAILED = 2 => OutOfMemory;
        CUFFT_INVALID_TYPE = 3;
        CUFFT_INVALID_VALUE = 4;
        CUFFT_INTERNAL_ERROR = 5;
        CUFFT_EXEC_FAILED = 6;
        CUFFT_SETUP_FAILED = 7 => Unavailable;
        CUFFT_INVALID_SIZE = 8 => Unsupported;
        CUFFT_UNALIGNED_DATA = 9;
        CUFFT_INVALID_DEVICE = 11;
        CUFFT_NO_WORKSPACE = 13;
        CUFFT_NOT_IMPLEMENTED = 14 => Unsupported;
        CUFFT_NOT_SUPPORTED = 16 => Unsupported;
        CUFFT_MISSING_DEPENDENCY = 17 => Unavailable;
        CUFFT_NVRTC_FAILURE = 18 => Unavailable;
        CUFFT_NVJITLINK_FAILURE = 19 => Unavailable;
    }
    extern "system" -> cufftResult {
        fn cufftCreate(plan: *mut cufftHandle);
        fn cufftDestroy(plan: cufftHandle);
        fn cufftSetAutoAllocation(plan: cufftHandle, allocates: c_int);
        fn cufftMakePlanMany64(
            plan: cufftHandle, rank: c_int, extents: *mut c_longlong,
            in_embed: *mut c_longlong, in_stride: c_longlong, in_distance: c_longlong,
            out_embed: *mut c_longlong, out_stride: c_longlong, out_distance: c_longlong,
            kind: cufftType, batches: c_longlong, work_bytes: *mut usize,
        );
        fn cufftSetStream(plan: cufftHandle, stream: cudaStream_t);
        fn cufftSetWorkArea(plan: cufftHandle, area: *mut c_void);
        fn cufftExecC2C(plan: cufftHandle, from: *mut cufftComplex, to: *mut cufftComplex, sign: c_int);
        fn cufftExecR2C(plan: cufftHandle, from: *mut f32, to: *mut cufftComplex);
        fn cufftExecC2R(plan: cufftHandle, from: *mut cufftComplex, to: *mut f32);
        fn cufftExecZ2Z(
            plan: cufftHandle, from: *mut cufftDoubleComplex, to: *mut cufftDoubleComplex, sign: c_int,
        );
        fn cufftExecD2Z(plan: cufftHandle, from: *mut f64, to: *mut cufftDoubleComplex);
        fn cufftExecZ2D(plan: cufftHandle, from: *mut cufftDoubleComplex, to: *mut f64);
    }
}
