//! A process for each test, since libraries and their variables belong to one, and the stand-in's controls.

use std::ffi::{CStr, c_char};
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, ptr, thread};

use libloading::Library;

const CHILD: &str = "LIBRARY_TESTS_CHILD";

/// The file of the stand-in driver, for a crate that has it as a dev-dependency.
pub fn stand_in() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libcuda_sim.so")
}

/// Runs the calling test again in a child, where it calls `test`. `setup` gets that process and an
/// empty folder. The stand-in must then have seen no violation, and have no handle left.
pub fn in_child<E: Debug>(
    setup: impl FnOnce(&mut Command, &Path),
    test: impl FnOnce() -> Result<(), E>,
) {
    if env::var_os(CHILD).is_some() {
        test().unwrap();
        // The runtime's threads may be the last to hold something.
        let start = Instant::now();
        while live(None) > 0 && start.elapsed() < Duration::from_secs(60) {
            thread::sleep(Duration::from_millis(1));
        }
        return;
    }
    let (folder, mut child) =
        (tempfile::tempdir().unwrap(), Command::new(env::current_exe().unwrap()));
    let report = folder.path().join("report");
    child.args(["--exact", thread::current().name().unwrap()]).env(CHILD, "1");
    for variable in ["CUDA_DRIVER", "CUBLAS", "CUFFT", "NCCL"] {
        child.env(format!("STREAMEXECUTOR_{variable}"), stand_in());
    }
    setup(child.env("CUDA_SIM_REPORT", &report).env("TMPDIR", folder.path()), folder.path());
    let output = child.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let report = fs::read_to_string(report).unwrap_or_default();
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}{report}");
    let is_clean = |word: &str| word.ends_with("=0") || word.starts_with("calls=");
    assert!(report.split_whitespace().all(is_clean), "{report}");
}

/// # Safety
///
/// `F` is the type that the stand-in's README gives the function.
unsafe fn control<F: Copy>(name: &str) -> F {
    // SAFETY: the caller's contract. The stand-in is never unloaded.
    unsafe { *Library::new(stand_in()).unwrap().get(name).unwrap() }
}

type Count = unsafe extern "C" fn(*const c_char) -> i64;

/// The handles of a kind, or of all, that have not been released.
pub fn live(kind: Option<&CStr>) -> i64 {
    // SAFETY: it takes a C string or null.
    unsafe { control::<Count>("cudaSimLiveHandles")(kind.map_or(ptr::null(), CStr::as_ptr)) }
}

/// How often a function has been called.
pub fn calls(function: &CStr) -> i64 {
    // SAFETY: it takes a C string.
    let count = unsafe { control::<Count>("cudaSimCalls")(function.as_ptr()) };
    assert!(count >= 0, "the stand-in has no {function:?}");
    count
}

/// Has the next call of a function return a status.
pub fn fail_next(function: &CStr, status: i32) {
    type Fail = unsafe extern "C" fn(*const c_char, u64, i32) -> i32;
    // SAFETY: that is its type.
    assert_eq!(unsafe { control::<Fail>("cudaSimFailCall")(function.as_ptr(), 1, status) }, 0);
}
