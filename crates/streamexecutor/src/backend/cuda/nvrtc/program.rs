//! One run of the compiler.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;
use std::sync::Once;

use super::super::library;
use super::super::sys::nvrtc::*;
use super::Output;
use crate::Result;
use crate::error::error;
use crate::process::exit;

pub(super) struct Program<'a> {
    api: &'a Api,
    raw: nvrtcProgram,
    _pass: exit::Pass,
}

impl<'a> Program<'a> {
    pub(super) fn new(api: &'a Api, source: &str) -> Result<Self> {
        let pass = library::pass().ok_or_else(exit::refusal)?;
        let (source, name) = (c_string(source)?, c"kernel.cu");
        let (mut raw, none) = (ptr::null_mut(), ptr::null());
        // SAFETY: both strings end in a NUL, and there are no headers.
        check(api, unsafe {
            (api.nvrtcCreateProgram)(&mut raw, source.as_ptr(), name.as_ptr(), 0, none, none)
        })?;
        Ok(Self { api, raw, _pass: pass })
    }

    pub(super) fn compile(self, options: &[String], name: Option<&str>) -> Result<Output> {
        let api = self.api;
        let name = name.map(c_string).transpose()?;
        let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is alive, and the strings end in a NUL and outlive the calls. Each
        // pair given to `read` is a size and its text. The lowered name lives with the program.
        unsafe {
            if let Some(name) = &name {
                check(api, (api.nvrtcAddNameExpression)(self.raw, name.as_ptr()))?;
            }
            let status =
                (api.nvrtcCompileProgram)(self.raw, options.len() as c_int, options.as_ptr());
            // NVRTC makes most of its statics during its first compile.
            static WATCHED: Once = Once::new();
            WATCHED.call_once(exit::watch);
            if let Err(error) = check(api, status) {
                let log = self.read(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog)?;
                let log = String::from_utf8_lossy(&log);
                return Err(error!(Compile, "{error}:\n{}", log.trim_end_matches(['\0', '\n'])));
            }
            let mut lowered = c"".as_ptr();
            if let Some(name) = &name {
                check(api, (api.nvrtcGetLoweredName)(self.raw, name.as_ptr(), &mut lowered))?;
            }
            // A virtual architecture has no cubin.
            let mut image = self.read(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)?;
            if image.is_empty() {
                image = self.read(api.nvrtcGetPTXSize, api.nvrtcGetPTX)?;
            }
            Ok(Output { image, lowered_name: CStr::from_ptr(lowered).into() })
        }
    }

    /// # Safety
    ///
    /// `get` writes no more bytes than `size` reports.
    unsafe fn read(
        &self,
        size: unsafe extern "C" fn(nvrtcProgram, *mut usize) -> nvrtcResult,
        get: unsafe extern "C" fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
    ) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the program is alive.
        check(self.api, unsafe { size(self.raw, &mut len) })?;
        let mut bytes = vec![0u8; len];
        if len > 0 {
            // SAFETY: the caller vouches that `len` bytes are enough.
            check(self.api, unsafe { get(self.raw, bytes.as_mut_ptr().cast()) })?;
        }
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: we made the program. This fails only for a null one.
        let _ = unsafe { (self.api.nvrtcDestroyProgram)(&mut self.raw) };
    }
}

pub(super) fn check(api: &Api, status: nvrtcResult) -> Result<()> {
    if status == NVRTC_SUCCESS {
        return Ok(());
    }
    // SAFETY: it gives a static C string for any code.
    let name = unsafe { CStr::from_ptr((api.nvrtcGetErrorString)(status)) };
    Err(error!(Driver, "NVRTC returned {}", name.to_string_lossy()))
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| error!(InvalidArgument, "text for NVRTC: {error}"))
}
