//! The CUDA back end on the stand-in driver. A pass here is not a result from a GPU.
//!
//! Drivers, their settings and the compiler are per process, so each test runs in its own.

#[macro_use]
mod harness;

mod candle;
mod compiler;
mod contexts;
mod dlpack;
mod failures;
mod foreign;
mod graphs;
mod headers;
mod lean;
mod limits;
mod loading;
mod machine_code;
#[cfg(unix)]
mod process;
mod runtime;
mod sim;
mod streams;
mod suite;
mod support;

fn main() -> std::process::ExitCode {
    harness::main(&[
        suite::TESTS,
        candle::TESTS,
        loading::TESTS,
        compiler::TESTS,
        machine_code::TESTS,
        lean::TESTS,
        contexts::TESTS,
        foreign::TESTS,
        dlpack::TESTS,
        headers::TESTS,
        runtime::TESTS,
        graphs::TESTS,
        streams::TESTS,
        limits::TESTS,
        failures::TESTS,
        #[cfg(unix)]
        process::TESTS,
    ])
}
