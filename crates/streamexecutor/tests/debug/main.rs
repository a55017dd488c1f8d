//! What the debug device finds, and what it lets pass. The conformance suite covers the rest.

mod capture;
mod checks;
mod order;
mod races;
mod unwritten;

use streamexecutor::{Args, Device, Dims, Error, ErrorKind, KernelDef, Platform};

fn debug() -> Device {
    Device::open("debug").unwrap()
}

/// The fault of one launch, on a stream of its own.
fn fault_of<S>(kernel: KernelDef<S>, dims: Dims, args: impl Args<S>) -> Option<Error> {
    let (stream, kernel) = (debug().create_stream().unwrap(), debug().load(kernel).unwrap());
    stream.launch(&kernel, dims, args).unwrap().synchronize().err()
}

#[track_caller]
fn assert_found(fault: Option<Error>, words: &[&str]) {
    let fault = fault.unwrap_or_else(|| panic!("nothing was found instead of {words:?}"));
    assert!(fault.kind() == ErrorKind::Fault && fault.fault().is_some(), "{fault:?}");
    assert!(words.iter().all(|word| fault.message().contains(word)), "{words:?}: {fault}");
}

#[track_caller]
fn assert_clean(fault: Option<Error>) {
    assert!(fault.is_none(), "{fault:?}");
}

/// How a message names the line of `source` that ends in this comment.
fn line_in(source: &str, comment: &str) -> String {
    let is_marked = |line: &str| line.ends_with(&format!("// {comment}"));
    format!(".rs:{}", source.lines().position(is_marked).unwrap() + 1)
}

#[test]
fn it_is_found_by_its_name_alone() {
    let device = debug();
    assert_eq!(Device::open(&device.to_string()).unwrap(), device);
    assert!(!Device::all().contains(&device) && !Platform::all().contains(&device.platform()));
}
