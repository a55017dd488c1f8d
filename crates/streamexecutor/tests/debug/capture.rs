//! What a kernel prints is captured with the test that launched it.

use std::process::Command;

use streamexecutor::{Dims, kernels};

use crate::debug;

#[kernels]
mod noisy {
    #[kernel(block = 1)]
    pub fn say(number: u32) {
        println!("kernel {number}");
    }
}

/// The callback makes a library thread the first to see the launch finish.
fn launch_and_call_back(number: u32) {
    let (stream, kernel) = (debug().create_stream().unwrap(), debug().load(noisy::say()).unwrap());
    let (called, wait) = std::sync::mpsc::channel();
    stream.launch(&kernel, Dims::grid(1), (number,)).unwrap();
    stream.callback(move || _ = called.send(number)).unwrap();
    assert_eq!(wait.recv(), Ok(number));
}

#[test]
fn launcher_1() {
    launch_and_call_back(1);
}

#[test]
fn launcher_2() {
    launch_and_call_back(2);
}

#[test]
fn each_test_has_its_own_lines() {
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests
        .args(["launcher_", "--show-output", "--test-threads=1"])
        .env_remove("RUST_TEST_NOCAPTURE");
    let output = String::from_utf8(tests.output().unwrap().stdout).unwrap();
    for number in [1, 2] {
        let section = format!("launcher_{number} stdout ----\nkernel {number}\n\n");
        assert!(output.contains(&section), "{output}");
    }
}
