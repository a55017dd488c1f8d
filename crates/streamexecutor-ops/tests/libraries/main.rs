//! The calls of CLBlast, and of the stand-in driver's doubles for cuBLAS and cuFFT. A pass on those
//! is not a result from a GPU.

#![cfg(all(target_os = "linux", feature = "cuda", feature = "opencl"))]

mod clblast;
mod cublas;
mod cufft;
mod product;
mod search;
mod support;
