//! Compiled programs.

use std::env;
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use super::device::Context;
use super::driver::{Object, create, failure, query};
use super::sys;
use crate::Result;
use crate::backend::foreign::{HeaderStamp, ModuleCache};
use crate::error::error;
use crate::process::exit;

/// The variables by which drivers take further options.
const OPTION_VARIABLES: [&str; 3] =
    ["POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"];

/// A device's foreign programs, by source, options and headers.
#[derive(Default)]
pub struct Modules(ModuleCache<(Arc<str>, String, Option<HeaderStamp>), Module>);

impl Modules {
    pub fn get(
        &self,
        context: &Arc<Context>,
        source: &Arc<str>,
        options: String,
    ) -> Result<Arc<Module>> {
        let further = OPTION_VARIABLES.map(|name| env::var(name).unwrap_or_default());
        let headers = HeaderStamp::of(source, further.iter().chain([&options]).map(String::as_str));
        let key = (Arc::clone(source), options, headers);
        self.0.get_or_compile(&key, || match headers {
            // The cache of NVIDIA's driver may go by the text alone. PoCL's goes by the
            // preprocessor's output, so a comment costs it nothing.
            Some(stamp) => Module::build(context, &format!("{source}\n\n// {stamp}\n"), &key.1),
            None => Module::build(context, source, &key.1),
        })
    }
}

/// A program that has been built for one device.
pub struct Module {
    program: Object,
    pub context: Arc<Context>,
}

impl Module {
    pub fn build(context: &Arc<Context>, source: &str, options: &str) -> Result<Self> {
        context.adapter.check_compiler()?;
        let _pass = exit::pass().ok_or_else(exit::refusal)?;
        let (api, device) = (context.api(), context.raw_device());
        let (text, flags) = (c_string(source)?, c_string(options)?);
        // SAFETY: there is one string, which is terminated and is copied during the call.
        let program = unsafe {
            create!(
                api,
                Program,
                clCreateProgramWithSource(context.raw(), 1, &text.as_ptr(), null())
            )
        }?;
        let raw = program.raw();
        // SAFETY: the handles are valid. With no callback, this returns when the build has ended.
        let status =
            unsafe { api.clBuildProgram(raw, 1, &device, flags.as_ptr(), null(), null_mut()) };
        let cause = match status {
            sys::CL_SUCCESS => return Ok(Self { program, context: Arc::clone(context) }),
            sys::CL_BUILD_PROGRAM_FAILURE => "the OpenCL C did not compile",
            sys::CL_INVALID_BUILD_OPTIONS => "the OpenCL compiler refused its options",
            _ => return Err(failure("clBuildProgram", status)),
        };
        // SAFETY: the handles are valid.
        let log =
            unsafe { query!(api, clGetProgramBuildInfo(raw, device, sys::CL_PROGRAM_BUILD_LOG)) };
        let log: String = log.unwrap_or_else(|error| format!("no log: {error}"));
        Err(error!(Compile, "{cause} (`{options}`):\n{log}"))
    }

    /// A new `cl_kernel`, with arguments of its own.
    pub fn create_kernel(&self, name: &str) -> Result<Object> {
        let (api, program) = (self.context.api(), self.program.raw());
        let c_name = c_string(name)?;
        // SAFETY: the program is valid and the name is terminated.
        unsafe { create!(api, Kernel, clCreateKernel(program, c_name.as_ptr())) }.or_else(|error| {
            // SAFETY: the program is valid.
            let names: String =
                unsafe { query!(api, clGetProgramInfo(program, sys::CL_PROGRAM_KERNEL_NAMES)) }?;
            if names.split(';').any(|defined| defined == name) {
                return Err(error);
            }
            let names = if names.is_empty() { "none".into() } else { names.replace(';', ", ") };
            Err(error!(InvalidArgument, "the OpenCL C has no kernel `{name}`; it has {names}"))
        })
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| error!(InvalidArgument, "text for OpenCL: {error}"))
}
