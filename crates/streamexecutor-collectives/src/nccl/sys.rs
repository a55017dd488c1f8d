//! From `nccl.h`, under its names. A test has a C++ compiler compare every line with the header.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

use std::ffi::{c_char, c_int, c_uint, c_void};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ncclUniqueId(pub [u8; NCCL_UNIQUE_ID_BYTES as usize]);

/// The start of the struct. NCCL reads `size` bytes, and takes its defaults for what came after `version`.
#[repr(C)]
pub struct ncclConfig_t {
    pub size: usize,
    pub magic: c_uint,
    pub version: c_uint,
    pub blocking: c_int,
    pub cgaClusterSize: c_int,
}

pub const NCCL_API_MAGIC: c_uint = 0xcafe_beef;

/// The one function that returns no status.
pub type ncclGetLastError = unsafe extern "C" fn(ncclComm_t) -> *const c_char;

streamexecutor::backend::loader::declare! {
    library "NCCL";
    types {
        ncclResult_t = c_int;
        ncclDataType_t = c_int;
        ncclRedOp_t = c_int;
        ncclComm_t = *mut c_void;
        cudaStream_t = *mut c_void;
    }
    constants {
        NCCL_UNIQUE_ID_BYTES: c_int = 128;
        NCCL_CONFIG_UNDEF_INT: c_int = c_int::MIN;
        ncclInProgress: ncclResult_t = 7;
        ncclSum: ncclRedOp_t = 0;
        ncclMax: ncclRedOp_t = 2;
        ncclMin: ncclRedOp_t = 3;
        ncclInt8: ncclDataType_t = 0;
        ncclUint8: ncclDataType_t = 1;
        ncclInt32: ncclDataType_t = 2;
        ncclUint32: ncclDataType_t = 3;
        ncclInt64: ncclDataType_t = 4;
        ncclUint64: ncclDataType_t = 5;
        ncclFloat16: ncclDataType_t = 6;
        ncclFloat32: ncclDataType_t = 7;
        ncclFloat64: ncclDataType_t = 8;
        ncclBfloat16: ncclDataType_t = 9;
    }
    failures {
        ncclUnhandledCudaError = 1;
        ncclSystemError = 2;
        ncclInternalError = 3;
        ncclInvalidArgument = 4;
        ncclInvalidUsage = 5;
        ncclRemoteError = 6;
    }
    extern "C" -> ncclResult_t {
        fn ncclGetVersion(version: *mut c_int);
        fn ncclGetUniqueId(id: *mut ncclUniqueId);
        fn ncclCommInitRankConfig(
            comm: *mut ncclComm_t, size: c_int, id: ncclUniqueId, rank: c_int, config: *mut ncclConfig_t,
        );
        fn ncclCommGetAsyncError(comm: ncclComm_t, state: *mut ncclResult_t);
        fn ncclCommFinalize(comm: ncclComm_t);
        fn ncclCommDestroy(comm: ncclComm_t);
        fn ncclCommAbort(comm: ncclComm_t);
        fn ncclGroupStart();
        fn ncclGroupEnd();
        fn ncclAllReduce(
            from: *const c_void, to: *mut c_void, len: usize, kind: ncclDataType_t, op: ncclRedOp_t,
            comm: ncclComm_t, stream: cudaStream_t,
        );
        fn ncclReduceScatter(
            from: *const c_void, to: *mut c_void, part_len: usize, kind: ncclDataType_t, op: ncclRedOp_t,
            comm: ncclComm_t, stream: cudaStream_t,
        );
        fn ncclAllGather(
            from: *const c_void, to: *mut c_void, part_len: usize, kind: ncclDataType_t,
            comm: ncclComm_t, stream: cudaStream_t,
        );
        fn ncclBroadcast(
            from: *const c_void, to: *mut c_void, len: usize, kind: ncclDataType_t, root: c_int,
            comm: ncclComm_t, stream: cudaStream_t,
        );
        fn ncclSend(
            from: *const c_void, len: usize, kind: ncclDataType_t, peer: c_int,
            comm: ncclComm_t, stream: cudaStream_t,
        );
        fn ncclRecv(
            to: *mut c_void, len: usize, kind: ncclDataType_t, peer: c_int,
            comm: ncclComm_t, stream: cudaStream_t,
        );
    }
}
