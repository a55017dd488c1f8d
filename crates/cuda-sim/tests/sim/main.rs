//! Drives the built library through its C interface, as a program would.

#[macro_use]
mod harness;

mod compiled;
mod controls;
mod graphs;
mod instructions;
mod kernels;
mod libraries;
mod memory;
mod nccl;
mod streams;
