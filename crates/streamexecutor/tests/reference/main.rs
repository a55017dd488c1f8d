//! The rules of the Rust Reference that the kernel language touches, with rustc as the judge.
//!
//! Each test runs the same code as a kernel on every device and as ordinary Rust. Rules are named
//! as in the Reference of Rust 1.95: `expr.match.guard.next` is at `#r-expr.match.guard.next`.

#![deny(warnings)]
#![allow(clippy::all, reason = "the rules cover much that is bad style")]

mod coercions;
mod control;
mod dispatch;
mod everyday;
mod guards;
mod harness;
mod iterators;
mod literals;
mod names;
mod operators;
mod patterns;
mod places;
