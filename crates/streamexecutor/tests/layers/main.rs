//! Imports run one way: a crate's top-level module names only those that are listed after it.

mod paths;
mod planted;
mod rules;
mod tokens;

use std::path::Path;

use rules::Layers;

fn assert_kept(name: &str, layers: &Layers) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
    let violations = layers.violations(&source);
    assert!(violations.is_empty(), "in {name}:\n{}", violations.join("\n"));
}

#[test]
fn the_runtime_imports_one_way() {
    let order = &[
        "witness", "dlpack", "foreign", "stream", "event", "graph", "kernel", "dims", "thread",
        "memory", "device", "pool", "order", "trace", "backend", "codegen", "info", "sync",
        "process", "error",
    ];
    let back_ends = &["cuda", "debug", "host", "opencl"];
    assert_kept("streamexecutor", &Layers { order, back_ends });
}

#[test]
fn the_macros_import_one_way() {
    let order = &["expand", "emit", "lower", "witness", "check", "solve", "resolve"];
    assert_kept("streamexecutor-macros", &Layers { order, back_ends: &[] });
}

#[test]
fn the_ir_imports_one_way() {
    let order = &[
        "host",
        "interpret",
        "c",
        "lean",
        "passes",
        "analysis",
        "interval",
        "arithmetic",
        "kernel",
    ];
    assert_kept("streamexecutor-ir", &Layers { order, back_ends: &[] });
}
