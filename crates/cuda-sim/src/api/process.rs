//! The two ends of the driver's life in a process: an exit, and a fork.

use std::ffi::c_int;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::driver::Driver;
use crate::status::Status;

/// The report's file, kept where a forked child can read it without the lock.
static REPORT: OnceLock<Option<PathBuf>> = OnceLock::new();
static IS_FORKED: AtomicBool = AtomicBool::new(false);
static HAS_EXITED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
    #[cfg(unix)]
    safe fn pthread_atfork(
        before: Option<extern "C" fn()>,
        in_parent: Option<extern "C" fn()>,
        in_child: Option<extern "C" fn()>,
    ) -> c_int;
}

/// Installs the handlers, at the first `cuInit`.
pub fn watch(driver: &Driver) {
    if REPORT.set(driver.settings.report.clone()).is_err() {
        return;
    }
    atexit(shut_down);
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            IS_FORKED.store(true, Relaxed);
        }
        pthread_atfork(None, None, Some(in_child));
    }
}

extern "C" fn shut_down() {
    if IS_FORKED.load(Relaxed) {
        return;
    }
    let mut driver = Driver::lock();
    HAS_EXITED.store(true, Relaxed);
    if driver.calls_in_progress > 0 {
        driver.record("exit", Status::DEINITIALIZED.violation("a call is in progress"));
    }
    report(&driver.report());
}

/// The answer to a call that comes after an exit or a fork, if this one does.
#[inline]
pub fn refuse(function: &str) -> Option<Status> {
    let (status, what) = match (IS_FORKED.load(Relaxed), HAS_EXITED.load(Relaxed)) {
        (true, _) => (Status::NOT_INITIALIZED, "called in a forked child"),
        (_, true) => (Status::DEINITIALIZED, "called while the process exits"),
        _ => return None,
    };
    report(&format!("violation: {function}: {what}\n"));
    Some(status)
}

fn report(text: &str) {
    let Some(Some(path)) = REPORT.get() else { return };
    let file = OpenOptions::new().create(true).append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        eprintln!("cuda-sim: cannot write {}: {error}", path.display());
    }
}
