//! The SIMD library that generated host code calls.
//!
//! A kernel is one `#[inline(always)]` function, generic over a [`Simd`], that runs a gang of
//! threads in the lanes of a [`V`] under a mask [`M`]. It is instantiated inside a
//! `#[target_feature]` entry point, where the intrinsics inline.
//!
//! Making a vector or a mask from nothing is unsafe: the processor must have the instruction set.
//! Holding one is then proof of that, so arithmetic is safe. Every operation exists for every
//! [`Lane`], because generic kernels need that; one that makes no sense for its type may panic.
//!
//! Two habits keep kernels quick to compile. Types are told apart by `if const`, so that dead arms
//! are never instantiated. And anything longer than a few instructions is a function with the
//! target features, which LLVM simplifies once and then inlines where that pays.

#![allow(clippy::should_implement_trait, reason = "methods are named after the IR's operations")]

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod tables;

mod area;
mod arithmetic;
pub mod atomic;
mod backend;
mod cast;
pub mod collective;
mod division;
mod lane;
mod mask;
mod math;
mod memory;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
pub mod scalar;
mod scattered;
mod strips;
mod system;
mod vector;
mod warp;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use area::{Area, Gathers, SLACK};
pub use backend::Simd;
pub use lane::Lane;
pub use mask::M;
pub use memory::prefetch;
#[cfg(target_arch = "aarch64")]
pub use neon::{Neon, Neon as Baseline};
#[cfg(not(target_arch = "aarch64"))]
pub use portable::Portable as Baseline;
pub use portable::{Portable, Single};
pub use strips::Strips;
pub use vector::V;
pub use warp::Lanes;
#[cfg(target_arch = "x86_64")]
pub use x86::{Avx2, Avx2Pair, Avx512};
