//! The parts of the libraries' headers that this crate uses, under their C names.
//!
//! Enumerations are integers, because a newer library may return values that are not listed here.
//! A test has a C++ compiler compare every line with the headers.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

pub mod clblast;
pub mod cublas;
pub mod cufft;
#[cfg(test)]
mod header_check;

pub(super) use streamexecutor::backend::loader::call;
use streamexecutor::backend::loader::declare;
