//! The operations on every device, against plain Rust.

mod fft;
mod product;
mod support;
