//! The stand-in's controls, and the driver calls that another library would make.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use libloading::Library;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: it is the stand-in, which is already or about to be loaded as the driver.
    unsafe { Library::new(crate::harness::stand_in()) }.unwrap()
});

macro_rules! functions {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {$(
        #[allow(non_snake_case)]
        pub unsafe fn $name($($arg: $ty),*) -> $ret {
            // SAFETY: the types are those of the stand-in's README and of `cuda.h`.
            unsafe { LIBRARY.get::<unsafe extern "C" fn($($ty),*) -> $ret>(stringify!($name)).unwrap()($($arg),*) }
        }
    )*};
}

functions! {
    fn cudaSimLiveHandles(kind: *const c_char) -> i64;
    fn cudaSimCalls(name: *const c_char) -> i64;
    fn cudaSimFailCall(name: *const c_char, n: u64, code: i32) -> i32;
    fn cudaSimInjectedFailures() -> u64;
    fn cudaSimViolationLog(text: *mut u8, size: usize) -> usize;
    fn cuCtxGetCurrent(context: *mut *mut c_void) -> i32;
    fn cuCtxSetCurrent(context: *mut c_void) -> i32;
    fn cuCtxSynchronize() -> i32;
    fn cuMemsetD32Async(to: u64, value: u32, count: usize, stream: *mut c_void) -> i32;
    fn cuStreamBeginCapture_v2(stream: *mut c_void, mode: i32) -> i32;
    fn cuStreamEndCapture(stream: *mut c_void, graph: *mut *mut c_void) -> i32;
    fn cuGraphDestroy(graph: *mut c_void) -> i32;
    fn cuStreamGetPriority(stream: *mut c_void, priority: *mut i32) -> i32;
}

fn or_all(name: Option<&CStr>) -> *const c_char {
    name.map_or(ptr::null(), CStr::as_ptr)
}

pub fn live_handles(kind: Option<&CStr>) -> i64 {
    // SAFETY: it takes a C string or null.
    unsafe { cudaSimLiveHandles(or_all(kind)) }
}

/// Waits for the library's threads, which may be the last to hold something.
pub fn frees_every_handle() -> bool {
    let start = Instant::now();
    while live_handles(None) != 0 && start.elapsed() < Duration::from_secs(120) {
        std::thread::sleep(Duration::from_millis(1));
    }
    live_handles(None) == 0
}

pub fn calls(function: Option<&CStr>) -> i64 {
    // SAFETY: it takes a C string or null.
    let count = unsafe { cudaSimCalls(or_all(function)) };
    assert!(count >= 0, "the stand-in has no {function:?}");
    count
}

/// Fails the nth call from now, of one function or of any. Zero disarms.
pub fn fail_call(function: Option<&CStr>, n: u64, code: i32) {
    // SAFETY: it takes a C string or null.
    assert_eq!(unsafe { cudaSimFailCall(or_all(function), n, code) }, 0);
}

pub fn injected_failures() -> u64 {
    // SAFETY: it takes nothing.
    unsafe { cudaSimInjectedFailures() }
}

pub fn violations() -> String {
    let mut text = [0; 4096];
    // SAFETY: the buffer has the size given.
    unsafe { cudaSimViolationLog(text.as_mut_ptr(), text.len()) };
    CStr::from_bytes_until_nul(&text).unwrap().to_string_lossy().into()
}

pub fn current_context() -> *mut c_void {
    let mut context = ptr::null_mut();
    // SAFETY: it only writes its argument.
    assert_eq!(unsafe { cuCtxGetCurrent(&mut context) }, 0);
    context
}
