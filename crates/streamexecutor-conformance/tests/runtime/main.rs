//! Checks of the runtime itself, beyond what the conformance suite asks of each device.

mod footprint;
mod growth;
mod held;
mod lazy;
mod model;
mod outside;
mod programs;
mod trace;

use std::process::Command;

/// Runs the calling test again in a process of its own, and says whether this is that process.
fn is_alone_with(settings: &[(&str, &std::ffi::OsStr)]) -> bool {
    const MARK: &str = "STREAMEXECUTOR_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env(MARK, "1")
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success() && stdout.contains("1 passed"), "{stdout}{stderr}");
    false
}

#[streamexecutor::kernels]
mod kernels {
    use streamexecutor::thread::*;

    /// Faults if `skew` is not zero.
    #[kernel]
    pub fn mix(to: &mut [u32], from: &[u32], key: u32, skew: usize) {
        let i = global_idx().x;
        if i < to.len() {
            to[i] = to[i].wrapping_mul(31).wrapping_add(from[i + skew]) ^ key;
        }
    }

    /// The same as if `to` were zeros, so that a graph can take it for scratch.
    #[kernel]
    pub fn mix_anew(to: &mut [u32], from: &[u32], key: u32, skew: usize) {
        let i = global_idx().x;
        if i < to.len() {
            to[i] = from[i + skew] ^ key;
        }
    }
}
