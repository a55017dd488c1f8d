//! The operations on every device, against plain Rust.

mod fft;
mod harness;
mod product;
mod queueing;
mod random;
mod reduce;
mod scan;
mod select;
mod sort;
mod support;
