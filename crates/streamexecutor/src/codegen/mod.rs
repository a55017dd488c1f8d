//! What the output of `#[kernels]` calls. Not part of the stable interface.

mod abi;
mod c;
mod footprint;
mod host;
mod interval;
pub mod lanes;

pub use abi::*;
pub use c::{Fill, Shape, render};
pub use footprint::{Footprint, Passed};
pub use host::*;
pub use interval::{Interval, len_of_arg, value_of_arg};

/// The bytes of a constant table, which the compiler believes to number `size`.
#[inline(always)]
pub fn table_bytes<T: bytemuck::Pod>(table: &'static T, size: usize) -> &'static [u8] {
    assert!(size_of::<T>() == size, "a constant table is not of the type that the kernel expects");
    bytemuck::bytes_of(table)
}
