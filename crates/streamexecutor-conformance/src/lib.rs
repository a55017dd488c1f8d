//! The checks that every `streamexecutor` device must pass.
//!
//! `cargo test` and `streamexecutor check` run them on every device found. A back end written
//! elsewhere can run them too, or only some groups:
//!
//! | Group | What it covers |
//! |---|---|
//! | `memory`, `stream` | Allocations, copies, callbacks, events and ordering, without kernels |
//! | `boxes` | Copies of 2-D and 3-D boxes |
//! | `launch` | Grids, arguments and shared memory, the lifetimes of what a launch uses, and occupancy |
//! | `fault` | Faults in kernels, and how far they spread |
//! | `graph`, `future`, `pool`, `arc` | Graphs, `.await`, reuse of storage, and `DeviceArc` |
//! | `language` | Each construct of the kernel language, against plain Rust |
//! | `foreign` | Kernels in CUDA C++, OpenCL C and host functions, and raw handles |
//! | `racy` | Kernels with deliberate data races, which the debug device must report |
//! | `huge` | Cases that take gigabytes, or too long on an emulator |
//!
//! ```
//! use streamexecutor::Device;
//! use streamexecutor_conformance::{Outcome, cases};
//!
//! let device = Device::open("host")?;
//! for case in cases().filter(|case| case.group() == "memory") {
//!     if let Outcome::Failed(why) = case.run(&device) {
//!         panic!("{case}: {why}");
//!     }
//! }
//! # Ok::<(), streamexecutor::Error>(())
//! ```
//!
//! Run one case at a time on a device: some read its memory statistics.

#[macro_use]
mod case;
mod support;

mod arc;
mod boxes;
mod fault;
mod footprint;
mod foreign;
mod future;
mod graph;
mod graph_memory;
mod huge;
mod kernels;
mod language;
mod launch;
mod memory;
mod order;
mod pool;
mod racy;
mod resources;
mod spread;
mod stream;

pub use case::{Case, KernelSource, Outcome};
#[doc(hidden)]
pub use language::geometry;

use case::Part;

/// Every file of cases, from the basic to what builds on it.
fn parts() -> impl Iterator<Item = &'static Part> {
    const RUNTIME: &[Part] = &[
        memory::PART,
        stream::PART,
        order::PART,
        boxes::PART,
        launch::PART,
        resources::PART,
        fault::PART,
        spread::PART,
        graph::PART,
        graph_memory::PART,
        future::PART,
        pool::PART,
        arc::PART,
    ];
    RUNTIME.iter().chain(language::PARTS).chain(foreign::PARTS).chain(&[
        racy::PART,
        footprint::PART,
        huge::PART,
    ])
}

/// Every case of the suite.
pub fn cases() -> impl Iterator<Item = &'static Case> {
    parts().flat_map(|part| part.cases)
}

/// The generated C of every kernel that the cases launch.
pub fn kernel_sources() -> impl Iterator<Item = KernelSource> {
    parts().flat_map(|part| (part.kernels)())
}
