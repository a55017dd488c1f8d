//! The exported functions, under the names that `cuda.h` maps to.
//!
//! Each has the safety contract that `cuda.h` gives it: pointers are valid for what it says is read
//! or written through them.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the signatures are NVIDIA's")]

/// Defines driver functions. The first parameter names the locked driver, and the word in brackets
/// is the `Needs` of the function.
macro_rules! driver_functions {
    ($([$needs:ident] fn $name:ident($driver:tt $(, $arg:ident: $ty:ty)* $(,)?) $body:block)*) => {
        $(
            mod $name {
                use crate::driver::ledger::Entry;
                pub static ENTRY: Entry =
                    Entry { name: stringify!($name), calls: std::sync::atomic::AtomicU64::new(0) };
            }

            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name($($arg: $ty),*) -> crate::status::Status {
                super::enter(&$name::ENTRY, super::Needs::$needs, |$driver| $body)
            }
        )*

        pub static ENTRIES: &[&crate::driver::ledger::Entry] = &[$(&$name::ENTRY),*];
    };
}

mod boxes;
mod context;
mod control;
mod device;
mod event;
mod graph;
mod launch;
mod library;
mod memory;
mod module;
mod process;
mod stream;
mod transfer;

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::driver::Driver;
use crate::driver::context::{CALLER, top};
use crate::driver::ledger::Entry;
use crate::status::{Error, Result, Status};

/// The driver functions with this name, or all of them.
pub fn entries(name: Option<&str>) -> impl Iterator<Item = &'static Entry> {
    let modules = [
        boxes::ENTRIES,
        context::ENTRIES,
        device::ENTRIES,
        event::ENTRIES,
        graph::ENTRIES,
        launch::ENTRIES,
        library::cublas::ENTRIES,
        library::cufft::ENTRIES,
        library::nccl::ENTRIES,
        memory::ENTRIES,
        module::ENTRIES,
        stream::ENTRIES,
        transfer::ENTRIES,
    ];
    let all = modules.into_iter().flatten().copied();
    all.filter(move |entry| name.is_none_or(|name| entry.answers_to(name)))
}

/// What must hold before a function's body runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    /// `cuInit` has succeeded.
    Init,
    /// As `Init`, for a call that takes effect even when a failure is injected.
    InitToRelease,
    /// A context is current and has no sticky error.
    Context,
    /// A context is current. The call takes effect, and then reports a sticky or injected error.
    ContextToRelease,
}

#[inline(always)]
fn enter(entry: &Entry, needs: Needs, body: impl FnOnce(&mut Driver) -> Result) -> Status {
    if let Some(status) = process::refuse(entry.name) {
        return status;
    }
    let mut driver = Driver::lock();
    driver.calls_in_progress += 1;
    let result = admit(&mut driver, entry, needs).and_then(|deferred| {
        body(&mut driver)?;
        deferred.map_or(Ok(()), |status| Err(status.into()))
    });
    driver.calls_in_progress -= 1;
    result.map_or_else(|error| driver.record(entry.name, error), |()| Status::SUCCESS)
}

/// Fails if the body is not to run. Otherwise returns the error, if any, to give after it has.
fn admit(driver: &mut Driver, entry: &Entry, needs: Needs) -> Result<Option<Status>> {
    let injected = driver.count(entry);
    if CALLER.with(|caller| caller.in_host_function.get()) {
        return Err(Status::NOT_PERMITTED.violation("called from a host function"));
    }
    if needs != Needs::Nothing && !driver.initialized {
        return Err(Status::NOT_INITIALIZED.violation("called before cuInit succeeded"));
    }
    let fault = match needs {
        Needs::Context | Needs::ContextToRelease => driver.active(top())?.fault,
        _ => None,
    };
    match (injected.or(fault), needs) {
        (Some(status), Needs::Nothing | Needs::Init | Needs::Context) => Err(status.into()),
        (deferred, _) => Ok(deferred),
    }
}

fn null_pointer() -> Error {
    Status::INVALID_VALUE.violation("a required pointer is null")
}

/// A pointer through which a result is returned.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    fn set(self, value: T) -> Result {
        self.set_with(|| Ok(value))
    }

    /// Makes the value only if there is somewhere to put it.
    fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result {
        self.0.ok_or_else(null_pointer)?.write(make()?);
        Ok(())
    }

    fn set_if_wanted(self, value: T) {
        self.0.map(|place| place.write(value));
    }
}

/// A C string that the caller keeps valid during the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// `None` for a null pointer.
    fn get(self) -> Option<String> {
        // SAFETY: only a C caller makes a `Text`, and it promises null or a terminated string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into())
    }
}

/// The caller's array.
///
/// # Safety
/// `items` must be null or valid for `len` items while the slice is used.
unsafe fn array<'a, T>(items: *const T, len: usize) -> Result<&'a [T]> {
    match (len, items.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(null_pointer()),
        // SAFETY: by this function's contract.
        _ => Ok(unsafe { std::slice::from_raw_parts(items, len) }),
    }
}

/// Writes as much of `text` as fits, with a terminator, and returns how much that was.
///
/// # Safety
/// `buffer` must be null or writable for `size` bytes.
unsafe fn write_text(text: &str, buffer: *mut c_char, size: usize) -> usize {
    if buffer.is_null() || size == 0 {
        return 0;
    }
    let len = text.len().min(size - 1);
    // SAFETY: `len + 1` is at most `size`.
    unsafe {
        buffer.copy_from(text.as_ptr().cast(), len);
        buffer.add(len).write(0);
    }
    len
}
