//! The CUDA back end on the stand-in driver. A pass here is not a result from a GPU.
//!
//! Drivers, their settings and the compiler are per process, so each test runs in its own.

#[macro_use]
mod harness;

mod compiler;
mod contexts;
mod failures;
mod foreign;
mod graphs;
mod lean;
mod limits;
mod loading;
mod machine_code;
#[cfg(unix)]
mod process;
mod sim;
mod streams;
mod suite;
mod support;

fn main() -> std::process::ExitCode {
    harness::main(&[
        suite::TESTS,
        loading::TESTS,
        compiler::TESTS,
        machine_code::TESTS,
        lean::TESTS,
        contexts::TESTS,
        foreign::TESTS,
        graphs::TESTS,
        streams::TESTS,
        limits::TESTS,
        failures::TESTS,
        #[cfg(unix)]
        process::TESTS,
    ])
}
