//! A kernel as bytes, which is how a program carries it from the macro to the load.

use nanoserde::{DeBin, DeBinErr, SerBin};

use super::{Bytes, Kernel, Label, Mem, SiteId, Symbol, Value, Var};

impl Kernel {
    /// Bytes that the same version of this crate can [decode](Self::decode).
    pub fn encode(&self) -> Vec<u8> {
        self.serialize_bin()
    }

    /// The kernel that was [encoded](Self::encode) as these bytes.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        Self::deserialize_bin(bytes).ok()
    }
}

/// Most of a kernel is these numbers, and the limits on its size keep them far below 2^32.
macro_rules! as_u32 {
    ($($id:ident)*) => {$(
        impl SerBin for $id {
            fn ser_bin(&self, output: &mut Vec<u8>) {
                (self.0 as u32).ser_bin(output);
            }
        }

        impl DeBin for $id {
            fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
                u32::de_bin(offset, bytes).map(|number| Self(number as usize))
            }
        }
    )*};
}

as_u32!(Value Var Mem Label SiteId Symbol);

impl SerBin for Bytes {
    fn ser_bin(&self, output: &mut Vec<u8>) {
        self.0.to_vec().ser_bin(output);
    }
}

impl DeBin for Bytes {
    fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
        Vec::<u8>::de_bin(offset, bytes).map(|bytes| Self(bytes.into()))
    }
}
