//! The types of elements, and how errors name those and devices.

use std::any::type_name;
use std::fmt;

use bytemuck::Pod;
use half::{bf16, f16};

use super::sys::*;
use crate::Result;
use crate::error::error;
use crate::memory::check_element;

/// A type that a tensor can hold. An array of `N` numbers is an element with `N` lanes.
///
/// For complex numbers or truth values, implement it for a type of your own:
///
/// ```
/// use streamexecutor::bytemuck::{Pod, Zeroable};
/// use streamexecutor::dlpack::{Element, sys};
///
/// #[derive(Clone, Copy, Pod, Zeroable)]
/// #[bytemuck(crate = "streamexecutor::bytemuck")]
/// #[repr(C)]
/// struct Complex([f32; 2]);
///
/// impl Element for Complex {
///     const DTYPE: sys::DLDataType = sys::DLDataType { code: sys::DL_COMPLEX, bits: 64, lanes: 1 };
/// }
/// ```
pub trait Element: Pod {
    /// Its name in the protocol. One of another size than the type's is refused.
    const DTYPE: DLDataType;
}

macro_rules! elements {
    ($($code:ident: $($number:ty)*;)*) => {$($(
        impl Element for $number {
            const DTYPE: DLDataType =
                DLDataType { code: $code, bits: 8 * size_of::<Self>() as u8, lanes: 1 };
        }
    )*)*};
}

elements! {
    DL_INT: i8 i16 i32 i64 isize;
    DL_UINT: u8 u16 u32 u64 usize;
    DL_FLOAT: f16 f32 f64;
    DL_BFLOAT: bf16;
}

impl<T: Element, const N: usize> Element for [T; N] {
    const DTYPE: DLDataType =
        DLDataType { lanes: T::DTYPE.lanes.wrapping_mul(N as u16), ..T::DTYPE };
}

/// Refuses a type that memory cannot hold, or whose `DTYPE` has another size.
pub fn check<T: Element>() -> Result<()> {
    check_element::<T>()?;
    let (dtype, size) = (T::DTYPE, size_of::<T>());
    if usize::from(dtype.bits) * usize::from(dtype.lanes) != 8 * size {
        let name = type_name::<T>();
        return Err(error!(InvalidArgument, "`{name}` has {size} bytes, so it cannot be {dtype}"));
    }
    Ok(())
}

/// As NumPy names it, such as `float32`.
impl fmt::Display for DLDataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, bits, lanes } = *self;
        match code {
            DL_INT => write!(f, "int{bits}"),
            DL_UINT => write!(f, "uint{bits}"),
            DL_FLOAT => write!(f, "float{bits}"),
            DL_BFLOAT => write!(f, "bfloat{bits}"),
            DL_COMPLEX => write!(f, "complex{bits}"),
            DL_BOOL if bits == 8 => write!(f, "bool"),
            _ => write!(f, "type {code} of {bits} bits"),
        }?;
        if lanes == 1 { Ok(()) } else { write!(f, " in {lanes} lanes") }
    }
}

impl fmt::Display for DLDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.device_type {
            DL_CPU => write!(f, "host memory"),
            DL_CUDA => write!(f, "the memory of cuda:{}", self.device_id),
            DL_CUDA_HOST => write!(f, "pinned host memory"),
            other => write!(f, "memory of DLPack's device type {other}"),
        }
    }
}
