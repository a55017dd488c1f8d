//! Compiled programs.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use super::device::Context;
use super::driver::{Class, Object, create, failure, query};
use super::options::Options;
use super::platform::Driver;
use super::sys::{self, Status};
use crate::Result;
use crate::backend::foreign::{HeaderStamp, Headers, ModuleCache, Unit};
use crate::error::error;
use crate::process::exit;

/// The option without which drivers may say nothing about parameters.
pub const REPORT_PARAMS: &str = "-cl-kernel-arg-info";

/// A device's foreign programs, by source, options and headers.
#[derive(Default)]
pub struct Modules(ModuleCache<(Unit, Option<HeaderStamp>), Module>);

impl Modules {
    pub fn get(&self, context: &Arc<Context>, unit: &Unit) -> Result<Arc<Module>> {
        let takes_quotes = !matches!(context.adapter.driver, Driver::Pocl);
        let Options { line, search, lacks_a_folder } = Options::of(unit, takes_quotes);
        let headers = Headers::read(unit, search, |_| false);
        self.0.get_or_compile(&(unit.clone(), headers.stamp), || {
            let options = format!("{line} {REPORT_PARAMS}");
            let options = options.trim_start();
            let Some(stamp) = headers.stamp else {
                return Module::build(context, &unit.text, options);
            };
            // The cache of NVIDIA's driver may go by the text alone. PoCL's goes by the
            // preprocessor's output, so a comment costs it nothing.
            let stamped = |source: &str| format!("{source}\n\n// {stamp}\n");
            // PoCL looks in the working directory before any other.
            if unit.headers.is_empty() && !lacks_a_folder && !headers.has_namesake_here {
                return Module::build(context, &stamped(&unit.text), options);
            }
            let (source, headers) =
                headers.embed(str::to_owned, |_, number| format!("streamexecutor-{number}.h"));
            Module::build_with(context, &stamped(&source), &headers, options)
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
        let (program, flags) = (create_program(context, source)?, c_string(options)?);
        // SAFETY: the handles are valid. With no callback, this returns when the build has ended.
        let status = unsafe {
            api.clBuildProgram(program.raw(), 1, &device, flags.as_ptr(), null(), null_mut())
        };
        check_build(context, &program, ("clBuildProgram", status), options)?;
        Ok(Self { program, context: Arc::clone(context) })
    }

    /// Builds a source whose headers, each after its name, come from memory.
    fn build_with(
        context: &Arc<Context>,
        source: &str,
        headers: &[(String, String)],
        options: &str,
    ) -> Result<Self> {
        context.adapter.check_compiler()?;
        let _pass = exit::pass().ok_or_else(exit::refusal)?;
        let (api, device) = (context.api(), context.raw_device());
        let (object, flags) = (create_program(context, source)?, c_string(options)?);
        let header =
            |(name, text): &(String, String)| Ok((c_string(name)?, create_program(context, text)?));
        let headers = headers.iter().map(header).collect::<Result<Vec<_>>>()?;
        let (names, texts): (Vec<_>, Vec<_>) =
            headers.iter().map(|(name, text)| (name.as_ptr(), text.raw())).unzip();
        // Empty lists must be null.
        let (names, texts) =
            if headers.is_empty() { (null(), null()) } else { (names.as_ptr(), texts.as_ptr()) };
        let (raw, count, mut linked) = (object.raw(), headers.len() as u32, 0);
        // SAFETY: the handles are valid, and both lists have `count` items. With no callback, each
        // call returns when its work has ended. A link gives a new program or null.
        let program = unsafe {
            let status = api.clCompileProgram(
                raw,
                1,
                &device,
                flags.as_ptr(),
                count,
                texts,
                names,
                null(),
                null_mut(),
            );
            check_build(context, &object, ("clCompileProgram", status), options)?;
            let raw = api.clLinkProgram(
                context.raw(),
                1,
                &device,
                c"".as_ptr(),
                1,
                &raw,
                null(),
                null_mut(),
                &mut linked,
            );
            (!raw.is_null()).then(|| Object::adopt(api, Class::Program, raw))
        };
        check_build(
            context,
            program.as_ref().unwrap_or(&object),
            ("clLinkProgram", linked),
            options,
        )?;
        let program = program.ok_or_else(|| failure("clLinkProgram", linked))?;
        Ok(Self { program, context: Arc::clone(context) })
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

fn create_program(context: &Context, source: &str) -> Result<Object> {
    let text = c_string(source)?;
    // SAFETY: there is one string, which is terminated and is copied during the call.
    unsafe {
        create!(
            context.api(),
            Program,
            clCreateProgramWithSource(context.raw(), 1, &text.as_ptr(), null())
        )
    }
}

/// Turns the status of a call that compiles or links into an error with the program's log.
fn check_build(
    context: &Context,
    program: &Object,
    (function, status): (&str, Status),
    options: &str,
) -> Result<()> {
    let cause = match status {
        sys::CL_SUCCESS => return Ok(()),
        sys::CL_BUILD_PROGRAM_FAILURE | sys::CL_COMPILE_PROGRAM_FAILURE => {
            "the OpenCL C did not compile"
        }
        sys::CL_LINK_PROGRAM_FAILURE => "the OpenCL C did not link",
        sys::CL_INVALID_BUILD_OPTIONS | sys::CL_INVALID_COMPILER_OPTIONS => {
            "the OpenCL compiler refused its options"
        }
        _ => return Err(failure(function, status)),
    };
    let (raw, device) = (program.raw(), context.raw_device());
    // SAFETY: the handles are valid.
    let log = unsafe {
        query!(context.api(), clGetProgramBuildInfo(raw, device, sys::CL_PROGRAM_BUILD_LOG))
    };
    let log: String = log.unwrap_or_else(|error| format!("no log: {error}"));
    Err(error!(Compile, "{cause} (`{options}`):\n{log}"))
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| error!(InvalidArgument, "text for OpenCL: {error}"))
}
