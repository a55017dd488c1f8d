//! Sums and extremes of each row. A slice is one row.

mod extreme;
mod rows;
mod sum;

pub use extreme::{extreme, extreme_index};
pub use rows::Source;
pub use sum::sum;
