//! The intermediate representation of `streamexecutor`'s kernels, and all that works on it.
//!
//! `#[kernels]` lowers each kernel to a [`Kernel`], which is plain data and prints readably. From
//! there:
//!
//! | Call | Gives |
//! |---|---|
//! | [`Kernel::validate`] | whether it keeps the IR's rules |
//! | [`passes::specialise`] | the kernel with the types and constants that rustc filled in |
//! | [`passes::Pipeline`] | the optimised kernel, with what is known about it |
//! | [`lean`] | a form of it for the launches that pass a proof |
//! | [`c::write`] | CUDA C or OpenCL C |
//! | [`interpret::Program`] | a run of it that finds races and reads of unwritten memory |
//!
//! A back end gets all of these from `streamexecutor::backend::Compiled`.

#![forbid(unsafe_code)]

pub mod analysis;
mod arithmetic;
pub mod c;
#[cfg(feature = "host")]
pub mod host;
pub mod interpret;
mod interval;
mod kernel;
pub mod lean;
pub mod passes;

pub use kernel::*;
