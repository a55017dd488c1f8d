//! From `clblast_c.h`.

use std::ffi::{c_int, c_void};

super::declare! {
    library "CLBlast";
    types {
        CLBlastStatusCode = c_int;
        CLBlastLayout = c_int;
        CLBlastTranspose = c_int;
        cl_mem = *mut c_void;
        cl_command_queue = *mut c_void;
        cl_event = *mut c_void;
    }
    constants {
        CLBlastLayoutColMajor: CLBlastLayout = 102;
        CLBlastTransposeNo: CLBlastTranspose = 111;
        CLBlastTransposeYes: CLBlastTranspose = 112;
    }
    failures {
        CLBlastOpenCLCompilerNotAvailable = -3 => Unavailable;
        CLBlastTempBufferAllocFailure = -4 => OutOfMemory;
        CLBlastOpenCLOutOfResources = -5;
        CLBlastOpenCLOutOfHostMemory = -6 => OutOfMemory;
        CLBlastOpenCLBuildProgramFailure = -11 => Compile;
        CLBlastInvalidBuildOptions = -43 => Compile;
        CLBlastInvalidLocalThreadsTotal = -54 => Unsupported;
        CLBlastInvalidLocalThreadsDim = -55 => Unsupported;
        CLBlastInvalidDimension = -1017;
        CLBlastUnexpectedError = -2039;
        CLBlastUnknownError = -2040;
        CLBlastDatabaseError = -2041;
        CLBlastNoDoublePrecision = -2044 => Unsupported;
        CLBlastInvalidLocalMemUsage = -2046 => Unsupported;
        CLBlastInsufficientMemoryTemp = -2050;
    }
    extern "C" -> CLBlastStatusCode {
        fn CLBlastClearCache();
        fn CLBlastSGemmTempBufferSize(
            layout: CLBlastLayout, a_op: CLBlastTranspose, b_op: CLBlastTranspose,
            m: usize, n: usize, k: usize,
            a_offset: usize, a_ld: usize, b_offset: usize, b_ld: usize, c_offset: usize, c_ld: usize,
            queue: *mut cl_command_queue, byte_len: *mut usize,
        );
        fn CLBlastSgemmWithTempBuffer(
            layout: CLBlastLayout, a_op: CLBlastTranspose, b_op: CLBlastTranspose,
            m: usize, n: usize, k: usize, alpha: f32,
            a: cl_mem, a_offset: usize, a_ld: usize, b: cl_mem, b_offset: usize, b_ld: usize,
            beta: f32, c: cl_mem, c_offset: usize, c_ld: usize,
            queue: *mut cl_command_queue, event: *mut cl_event, work: cl_mem,
        );
        fn CLBlastSgemmStridedBatched(
            layout: CLBlastLayout, a_op: CLBlastTranspose, b_op: CLBlastTranspose,
            m: usize, n: usize, k: usize, alpha: f32,
            a: cl_mem, a_offset: usize, a_ld: usize, a_stride: usize,
            b: cl_mem, b_offset: usize, b_ld: usize, b_stride: usize,
            beta: f32, c: cl_mem, c_offset: usize, c_ld: usize, c_stride: usize,
            batches: usize, queue: *mut cl_command_queue, event: *mut cl_event,
        );
        fn CLBlastDGemmTempBufferSize(
            layout: CLBlastLayout, a_op: CLBlastTranspose, b_op: CLBlastTranspose,
            m: usize, n: usize, k: usize,
            a_offset: usize, a_ld: usize, b_offset: usize, b_ld: usize, c_offset: usize, c_ld: usize,
            queue: *mut cl_command_queue, byte_len: *mut usize,
        );
        fn CLBlastDgemmWithTempBuffer(
            layout: CLBlastLayout, a_op: CLBlastTranspose, b_op: CLBlastTranspose,
            m: usize, n: usize, k: usize, alpha: f64,
            a: cl_mem, a_offset: usize, a_ld: usize, b: cl_mem, b_offset: usize, b_ld: usize,
            beta: f64, c: cl_mem, c_offset: usize, c_ld: usize,
            queue: *mut cl_command_queue, event: *mut cl_event, work: cl_mem,
        );
        fn CLBlastDgemmStridedBatched(
            layout: CLBlastLayout, a_op: CLBlastTranspose, b_op: CLBlastTranspose,
            m: usize, n: usize, k: usize, alpha: f64,
            a: cl_mem, a_offset: usize, a_ld: usize, a_stride: usize,
            b: cl_mem, b_offset: usize, b_ld: usize, b_stride: usize,
            beta: f64, c: cl_mem, c_offset: usize, c_ld: usize, c_stride: usize,
            batches: usize, queue: *mut cl_command_queue, event: *mut cl_event,
        );
    }
}
