//! From `cublas_api.h` and `library_types.h`.

use std::ffi::{c_int, c_longlong, c_void};

super::declare! {
    library "cuBLAS";
    types {
        cublasStatus_t = c_int;
        cublasOperation_t = c_int;
        cublasMath_t = c_int;
        cublasComputeType_t = c_int;
        cublasGemmAlgo_t = c_int;
        cudaDataType = c_int;
        cublasHandle_t = *mut c_void;
        cudaStream_t = *mut c_void;
    }
    constants {
        CUBLAS_OP_N: cublasOperation_t = 0;
        CUBLAS_OP_T: cublasOperation_t = 1;
        CUBLAS_DEFAULT_MATH: cublasMath_t = 0;
        CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION: cublasMath_t = 16;
        CUBLAS_COMPUTE_32F: cublasComputeType_t = 68;
        CUBLAS_COMPUTE_64F: cublasComputeType_t = 70;
        CUBLAS_GEMM_DEFAULT: cublasGemmAlgo_t = -1;
        CUDA_R_32F: cudaDataType = 0;
        CUDA_R_64F: cudaDataType = 1;
        CUDA_R_16F: cudaDataType = 2;
        CUDA_R_16BF: cudaDataType = 14;
    }
    failures {
        CUBLAS_STATUS_NOT_INITIALIZED = 1;
        CUBLAS_STATUS_ALLOC_FAILED = 3 => OutOfMemory;
        CUBLAS_STATUS_INVALID_VALUE = 7;
        CUBLAS_STATUS_ARCH_MISMATCH = 8 => Unsupported;
        CUBLAS_STATUS_MAPPING_ERROR = 11;
        CUBLAS_STATUS_EXECUTION_FAILED = 13;
        CUBLAS_STATUS_INTERNAL_ERROR = 14;
        CUBLAS_STATUS_NOT_SUPPORTED = 15 => Unsupported;
    }
    extern "system" -> cublasStatus_t {
        fn cublasCreate_v2(handle: *mut cublasHandle_t);
        fn cublasDestroy_v2(handle: cublasHandle_t);
        fn cublasSetMathMode(handle: cublasHandle_t, mode: cublasMath_t);
        fn cublasSetStream_v2(handle: cublasHandle_t, stream: cudaStream_t);
        fn cublasSetWorkspace_v2(handle: cublasHandle_t, workspace: *mut c_void, byte_len: usize);
        fn cublasGemmEx(
            handle: cublasHandle_t, a_op: cublasOperation_t, b_op: cublasOperation_t,
            m: c_int, n: c_int, k: c_int, alpha: *const c_void,
            a: *const c_void, a_type: cudaDataType, a_ld: c_int,
            b: *const c_void, b_type: cudaDataType, b_ld: c_int, beta: *const c_void,
            c: *mut c_void, c_type: cudaDataType, c_ld: c_int,
            compute: cublasComputeType_t, algorithm: cublasGemmAlgo_t,
        );
        fn cublasGemmStridedBatchedEx(
            handle: cublasHandle_t, a_op: cublasOperation_t, b_op: cublasOperation_t,
            m: c_int, n: c_int, k: c_int, alpha: *const c_void,
            a: *const c_void, a_type: cudaDataType, a_ld: c_int, a_stride: c_longlong,
            b: *const c_void, b_type: cudaDataType, b_ld: c_int, b_stride: c_longlong,
            beta: *const c_void,
            c: *mut c_void, c_type: cudaDataType, c_ld: c_int, c_stride: c_longlong,
            batches: c_int, compute: cublasComputeType_t, algorithm: cublasGemmAlgo_t,
        );
    }
}
