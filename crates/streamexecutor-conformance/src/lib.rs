#![doc = include_str!("../README.md")]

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
mod lend;
mod memory;
mod order;
mod pool;
mod racy;
mod resources;
mod spread;
mod stream;
mod vector;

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
        vector::PART,
        lend::PART,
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
