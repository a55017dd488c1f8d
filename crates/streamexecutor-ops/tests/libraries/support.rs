//! The stand-in's doubles as a device, and what an error must say.

use std::env;

use streamexecutor::{Device, Error, ErrorKind, Result};
pub use test_support::child::{calls, fail_next, in_child, live, stand_in};

/// As [`in_child`], with the stand-in's first device. The crate's own kernels need NVRTC.
pub fn on_doubles(test: impl FnOnce(&Device) -> Result<()>) {
    if has_nvrtc() {
        in_child(|_, _| (), || test(&Device::open("cuda:0")?));
    }
}

pub fn has_nvrtc() -> bool {
    let nvrtc = env::var_os("STREAMEXECUTOR_NVRTC").ok_or("STREAMEXECUTOR_NVRTC is not set");
    test_support::needed("cuda", nvrtc).is_some()
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.err().expect("it succeeded");
    assert!(
        error.kind() == kind && words.iter().all(|it| error.message().contains(it)),
        "{error:?}"
    );
}
