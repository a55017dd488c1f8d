//! The `cudaSim*` functions, which the README describes.

use std::ffi::{c_char, c_int};
use std::sync::atomic::Ordering::Relaxed;

use super::{Text, entries, write_text};
use crate::driver::Driver;
use crate::driver::ledger::{Injection, KINDS, Ledger};
use crate::status::Status;

#[unsafe(no_mangle)]
extern "C" fn cudaSimLiveHandles(kind: Text) -> i64 {
    let leaks = Driver::lock().leaks();
    let Some(kind) = kind.get() else { return leaks.iter().sum::<u64>() as i64 };
    KINDS.iter().position(|known| *known == kind).map_or(-1, |index| leaks[index] as i64)
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimCalls(name: Text) -> i64 {
    let name = name.get();
    let counts = entries(name.as_deref()).map(|entry| entry.calls.load(Relaxed) as i64);
    counts.reduce(|a, b| a + b).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimViolations() -> u64 {
    Driver::lock().ledger.violations
}

/// # Safety
/// `text` must be null or writable for `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudaSimViolationLog(text: *mut c_char, size: usize) -> usize {
    let log = Driver::lock().log_text();
    // SAFETY: by this function's contract.
    unsafe { write_text(&log, text, size) };
    log.len()
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimFailCall(name: Text, nth: u64, code: Status) -> c_int {
    let Some(injection) = Injection::new(name.get().as_deref(), nth, code) else { return -1 };
    Driver::lock().settings.injection = Some(injection);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimInjectedFailures() -> u64 {
    Driver::lock().ledger.injected
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimSetNoWork(on: c_int) {
    Driver::lock().settings.no_work = on != 0;
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimSetMemory(bytes: u64) {
    Driver::lock().settings.memory = bytes;
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimSetCapability(major: u32, minor: u32) {
    Driver::lock().settings.capability = (major, minor);
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimSetDriverVersion(version: u32) {
    Driver::lock().settings.driver_version = version;
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimResetCounters() {
    let mut driver = Driver::lock();
    entries(None).for_each(|entry| entry.calls.store(0, Relaxed));
    driver.ledger = Ledger { abandoned: driver.ledger.abandoned, ..Ledger::default() };
    driver.settings.injection = None;
}

#[unsafe(no_mangle)]
extern "C" fn cudaSimReset() {
    cudaSimResetCounters();
    Driver::lock().reset();
}
