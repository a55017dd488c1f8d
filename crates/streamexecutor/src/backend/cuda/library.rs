//! When NVIDIA's shared libraries may be called, and where they came from.

use std::ffi::c_void;
use std::path::PathBuf;

use crate::process::exit;

/// The right to call them. NVIDIA leaves a call undefined once the process has begun to exit, so
/// then a user's thread gets none either.
#[inline]
pub(super) fn pass() -> Option<exit::Pass> {
    exit::pass().filter(|_| !exit::has_begun())
}

/// The file that the loader took a function from.
#[cfg(unix)]
pub(super) fn file_of(function: *const c_void) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: zeros are a `Dl_info`, and `dladdr` only fills it in. The name is a C string that
    // lives as long as the library, which is never closed.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(function, &mut info) != 0 && !info.dli_fname.is_null();
        let name = is_known.then(|| std::ffi::CStr::from_ptr(info.dli_fname))?;
        std::path::absolute(std::ffi::OsStr::from_bytes(name.to_bytes())).ok()
    }
}

/// The file that the loader took a function from.
#[cfg(windows)]
pub(super) fn file_of(function: *const c_void) -> Option<PathBuf> {
    use std::os::windows::ffi::OsStringExt;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut *mut c_void) -> i32;
        fn GetModuleFileNameW(module: *mut c_void, name: *mut u16, capacity: u32) -> u32;
    }
    /// `GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS` and `_UNCHANGED_REFCOUNT`.
    const BY_ADDRESS: u32 = 4 | 2;
    let (mut module, mut name) = (std::ptr::null_mut(), vec![0u16; 1 << 15]);
    // SAFETY: with these flags the name is any address, and `name` is as long as we say.
    let len = unsafe {
        let is_known = GetModuleHandleExW(BY_ADDRESS, function.cast(), &mut module) != 0;
        is_known.then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))?
    };
    (len > 0).then(|| std::ffi::OsString::from_wide(&name[..len as usize]).into())
}
