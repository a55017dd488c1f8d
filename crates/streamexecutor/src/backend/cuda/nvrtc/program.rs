//! One run of the compiler.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;
use std::sync::Once;

use super::super::library;
use super::super::symbols::Symbols;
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
    pub(super) fn new(
        api: &'a Api,
        name: &str,
        source: &str,
        headers: &[(String, String)],
    ) -> Result<Self> {
        let pass = library::pass().ok_or_else(exit::refusal)?;
        let (source, name) = (c_string(source)?, c_string(name)?);
        let names = CStrings::new(headers.iter().map(|(name, _)| name))?;
        let texts = CStrings::new(headers.iter().map(|(_, text)| text))?;
        let (mut raw, count) = (ptr::null_mut(), headers.len() as c_int);
        let (texts, names) = (texts.pointers.as_ptr(), names.pointers.as_ptr());
        // SAFETY: every string ends in a NUL and is copied, and both lists have `count` of them.
        check(api, unsafe {
            (api.nvrtcCreateProgram)(&mut raw, source.as_ptr(), name.as_ptr(), count, texts, names)
        })?;
        Ok(Self { api, raw, _pass: pass })
    }

    pub(super) fn compile(self, options: &[String], instances: &[String]) -> Result<Output> {
        let (api, names, options) = (self.api, CStrings::new(instances)?, CStrings::new(options)?);
        let options = &options.pointers;
        // SAFETY: the program is alive, and the strings end in a NUL and outlive the calls. Each
        // pair given to `read` is a size and its text. Lowered names live with the program.
        unsafe {
            for &name in &names.pointers {
                check(api, (api.nvrtcAddNameExpression)(self.raw, name))?;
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
            let lower = |&name| {
                let mut lowered = c"".as_ptr();
                check(api, (api.nvrtcGetLoweredName)(self.raw, name, &mut lowered))?;
                Ok(CStr::from_ptr(lowered).to_string_lossy().into())
            };
            let instances = names.pointers.iter().map(lower).collect::<Result<_>>()?;
            let ptx = self.read(api.nvrtcGetPTXSize, api.nvrtcGetPTX)?;
            let symbols = Symbols::of_ptx(&String::from_utf8_lossy(&ptx));
            // A virtual architecture has no cubin.
            let cubin = self.read(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)?;
            Ok(Output { image: if cubin.is_empty() { ptx } else { cubin }, symbols, instances })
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

/// A list as C takes one.
struct CStrings {
    pointers: Vec<*const c_char>,
    _texts: Vec<CString>,
}

impl CStrings {
    fn new<'t>(texts: impl IntoIterator<Item = &'t String>) -> Result<Self> {
        let texts = texts.into_iter().map(|text| c_string(text)).collect::<Result<Vec<_>>>()?;
        Ok(Self { pointers: texts.iter().map(|text| text.as_ptr()).collect(), _texts: texts })
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| error!(InvalidArgument, "text for NVRTC: {error}"))
}
