//! The declarations of `dlpack.h` that a tensor needs, under their C names.

use std::ffi::c_void;

/// [`DLDevice::device_type`] of ordinary host memory.
pub const DL_CPU: i32 = 1;
/// [`DLDevice::device_type`] of a CUDA GPU's memory.
pub const DL_CUDA: i32 = 2;
/// [`DLDevice::device_type`] of host memory that CUDA has page-locked.
pub const DL_CUDA_HOST: i32 = 3;

/// [`DLDataType::code`] of signed integers.
pub const DL_INT: u8 = 0;
/// [`DLDataType::code`] of unsigned integers.
pub const DL_UINT: u8 = 1;
/// [`DLDataType::code`] of IEEE floats.
pub const DL_FLOAT: u8 = 2;
/// [`DLDataType::code`] of `bf16`.
pub const DL_BFLOAT: u8 = 4;
/// [`DLDataType::code`] of complex numbers, whose `bits` count both parts.
pub const DL_COMPLEX: u8 = 5;
/// [`DLDataType::code`] of truth values.
pub const DL_BOOL: u8 = 6;

/// The bit of [`DLManagedTensorVersioned::flags`] that forbids writes.
pub const FLAG_READ_ONLY: u64 = 1;

/// A version of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DLPackVersion {
    /// Changes with the layout of the structs.
    pub major: u32,
    /// Changes when values are added.
    pub minor: u32,
}

/// Where memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DLDevice {
    /// A kind of memory, such as [`DL_CPU`].
    pub device_type: i32,
    /// The device's ordinal, or zero for host memory.
    pub device_id: i32,
}

/// The type of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DLDataType {
    /// A kind of number, such as [`DL_FLOAT`].
    pub code: u8,
    /// The size of one number.
    pub bits: u8,
    /// The numbers in an element.
    pub lanes: u16,
}

/// A description of a tensor, which owns nothing.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DLTensor {
    /// An address on the device, which may be null if there are no elements.
    pub data: *mut c_void,
    /// Where the elements are.
    pub device: DLDevice,
    /// The number of axes.
    pub ndim: i32,
    /// The type of the elements.
    pub dtype: DLDataType,
    /// The length of each axis.
    pub shape: *mut i64,
    /// The step along each axis, in elements. Null means row-major, without gaps.
    pub strides: *mut i64,
    /// From `data` to the first element.
    pub byte_offset: u64,
}

/// An owned tensor from before version 1, which has no flags.
#[derive(Debug)]
#[repr(C)]
pub struct DLManagedTensor {
    /// The tensor.
    pub dl_tensor: DLTensor,
    /// For the producer's own use.
    pub manager_ctx: *mut c_void,
    /// What the consumer calls when it has finished. It frees this struct too.
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// An owned tensor.
#[derive(Debug)]
#[repr(C)]
pub struct DLManagedTensorVersioned {
    /// The version that the producer follows.
    pub version: DLPackVersion,
    /// For the producer's own use.
    pub manager_ctx: *mut c_void,
    /// What the consumer calls when it has finished. It frees this struct too.
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
    /// Bits such as [`FLAG_READ_ONLY`].
    pub flags: u64,
    /// The tensor.
    pub dl_tensor: DLTensor,
}

// This file needs only `std`, so that .ci/python, which has the header, can build the test alone.
#[test]
#[ignore = "needs a C++ compiler that finds dlpack.h"]
fn declarations_agree_with_the_header() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
        size_of::<F>()
    }
    let mut text = String::from("#include <dlpack.h>\n");
    let mut check = |c: &str, value: usize| text += &format!("static_assert({c} == {value});\n");
    macro_rules! structs {
        ($($name:ident: $($field:ident)*;)*) => {$(
            let name = stringify!($name);
            check(&format!("sizeof({name})"), size_of::<$name>());
            $(
                let field = stringify!($field);
                check(&format!("offsetof({name}, {field})"), std::mem::offset_of!($name, $field));
                check(&format!("sizeof({name}::{field})"), size_of_field(|it: &$name| &it.$field));
            )*
        )*};
    }
    structs! {
        DLPackVersion: major minor;
        DLDevice: device_type device_id;
        DLDataType: code bits lanes;
        DLTensor: data device ndim dtype shape strides byte_offset;
        DLManagedTensor: dl_tensor manager_ctx deleter;
        DLManagedTensorVersioned: version manager_ctx deleter flags dl_tensor;
    }
    for (name, value) in [("CPU", DL_CPU), ("CUDA", DL_CUDA), ("CUDAHost", DL_CUDA_HOST)] {
        check(&format!("kDL{name}"), value as usize);
    }
    let names = ["Int", "UInt", "Float", "Bfloat", "Complex", "Bool"];
    for (name, code) in
        names.iter().zip([DL_INT, DL_UINT, DL_FLOAT, DL_BFLOAT, DL_COMPLEX, DL_BOOL])
    {
        check(&format!("kDL{name}"), code.into());
    }
    check("DLPACK_FLAG_BITMASK_READ_ONLY", FLAG_READ_ONLY as usize);

    let arguments = ["-std=c++17", "-fsyntax-only", "-xc++", "-"];
    let mut compiler = Command::new("c++").args(arguments).stdin(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
}
