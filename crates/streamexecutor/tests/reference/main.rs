//! The rules of the Rust Reference that the kernel language touches, with rustc as the judge.
//!
//! Each test runs the same code as a kernel on every device and as ordinary Rust. Rules are named
//! as in the Reference of Rust 1.95: `expr.match.guard.next` is at `#r-expr.match.guard.next`.

#![deny(warnings)]
#![allow(clippy::all, reason = "the rules cover much that is bad style")]

mod control;
mod guards;
mod harness;
mod iterators;
mod literals;
mod operators;
mod patterns;
mod places;
