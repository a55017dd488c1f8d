//! NCCL's element types, and its reductions.

use std::cmp;

use super::nccl::INVALID_ARGUMENT;
use crate::ptx::{Direction, Format, Rounding};
use crate::status::Result;

#[derive(Clone, Copy, Debug)]
pub enum Element {
    Signed(usize),
    Unsigned(usize),
    Float(Format),
}

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Sum,
    Max,
    Min,
}

impl Operation {
    /// From an `ncclRedOp_t`.
    pub fn of(code: i32) -> Result<Self> {
        match code {
            0 => Ok(Self::Sum),
            2 => Ok(Self::Max),
            3 => Ok(Self::Min),
            _ => Err(INVALID_ARGUMENT.violation("the double has no such reduction")),
        }
    }
}

impl Element {
    /// From an `ncclDataType_t`.
    pub fn of(code: i32) -> Result<Self> {
        Ok(match code {
            0 | 2 | 4 => Self::Signed([1, 4, 8][code as usize / 2]),
            1 | 3 | 5 => Self::Unsigned([1, 4, 8][code as usize / 2]),
            6..=9 => Self::Float(
                [Format::F16, Format::F32, Format::F64, Format::Bf16][code as usize - 6],
            ),
            _ => return Err(INVALID_ARGUMENT.violation("the double has no such type")),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) => size,
            Self::Float(format) => usize::from(format.bits() / 8),
        }
    }

    fn apply(self, operation: Operation, a: u64, b: u64) -> u64 {
        if let Self::Float(format) = self {
            let (a, b) = (format.widen(a), format.widen(b));
            return Rounding(format, Direction::Nearest).float(match operation {
                Operation::Sum => a + b,
                _ if a.is_nan() || b.is_nan() => a.max(b),
                // As in PTX, zeros are ordered by their signs.
                Operation::Max => cmp::max_by(a, b, f64::total_cmp),
                Operation::Min => cmp::min_by(a, b, f64::total_cmp),
            });
        }
        let sign = if let Self::Signed(size) = self { 1 << (8 * size - 1) } else { 0 };
        match operation {
            Operation::Sum => a.wrapping_add(b),
            Operation::Max => (a ^ sign).max(b ^ sign) ^ sign,
            Operation::Min => (a ^ sign).min(b ^ sign) ^ sign,
        }
    }

    /// Combines the ranks' arrays, last first, since NCCL promises no order.
    pub fn reduce(self, operation: Operation, mut arrays: Vec<Vec<u8>>) -> Vec<u8> {
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &it| bits << 8 | u64::from(it));
        let (mut total, size) = (arrays.pop().unwrap_or_default(), self.size());
        for array in arrays.iter().rev() {
            for (a, b) in total.chunks_mut(size).zip(array.chunks(size)) {
                a.copy_from_slice(&self.apply(operation, bits(a), bits(b)).to_le_bytes()[..size]);
            }
        }
        total
    }
}
