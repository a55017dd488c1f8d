//! Loading modules and looking into them.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::Arc;

use super::launch::DEFAULT_SHARED;
use super::{Out, Text, array, null_pointer, write_text};
use crate::driver::context::top;
use crate::driver::{Driver, Function, Handle, Module};
use crate::memory::{Allocation, Kind, Span};
use crate::ptx::{self, Program, Rejection};
use crate::status::{Result, Status, require};

const ELF_MAGIC: &[u8] = b"\x7fELF";
const FATBIN_MAGIC: &[u8] = &0xBA55_ED50_u32.to_le_bytes();

/// `CUjit_option` values: each log's buffer, which the option after it gives the size of.
const INFO_LOG: u32 = 3;
const ERROR_LOG: u32 = 5;

/// A code and the text for the error log.
type Refusal = (Status, String);

/// A little-endian field of a fat binary.
fn field(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    let bytes = bytes.get(at..at + size)?;
    Some(bytes.iter().rev().fold(0, |value, byte| value << 8 | usize::from(*byte)))
}

/// The uncompressed PTX with the greatest architecture that the device has. NVIDIA publishes no
/// layout for the entries: these offsets are the ones its `fatbinary` tool writes.
fn ptx_in_fatbin(fatbin: &[u8], architecture: u32) -> Option<&[u8]> {
    let (mut rest, mut usable) = (fatbin.get(field(fatbin, 6, 2)?..)?, Vec::new());
    while !rest.is_empty() {
        let (header, payload) = (field(rest, 4, 4)?.max(64), field(rest, 8, 8)?);
        let (kind, compressed_size) = (field(rest, 0, 2)?, field(rest, 16, 4)?);
        let (target, end) = (field(rest, 28, 4)?, header.checked_add(payload)?);
        if kind == 1 && compressed_size == 0 && target <= architecture as usize {
            usable.push((target, rest.get(header..end)?));
        }
        rest = rest.get(end..)?;
    }
    usable.into_iter().max_by_key(|entry| entry.0)?.1.split(|byte| *byte == 0).next()
}

/// The bytes of an image, whose length only its contents tell.
///
/// # Safety
/// `image` must point to a whole fat binary, a cubin or terminated text, which outlives the result.
unsafe fn image_bytes<'a>(image: *const c_char) -> Result<&'a [u8]> {
    if image.is_null() {
        return Err(null_pointer());
    }
    // SAFETY: both binary headers have a zero byte, and a fat binary's 16 bytes give its size.
    unsafe {
        let text = CStr::from_ptr(image).to_bytes();
        if !text.starts_with(FATBIN_MAGIC) {
            return Ok(text);
        }
        let header = array(image.cast::<u8>(), 16)?;
        let size = field(header, 6, 2).zip(field(header, 8, 8)).and_then(|(a, b)| a.checked_add(b));
        array(image.cast(), size.filter(|size| *size < 1 << 40).ok_or(Status::INVALID_IMAGE)?)
    }
}

fn compile(image: &[u8], architecture: u32, newest: (u32, u32)) -> Result<Program, Refusal> {
    let no_ptx = || (Status::NO_BINARY_FOR_GPU, "the image has no PTX for this device".into());
    let text = match image {
        _ if image.starts_with(ELF_MAGIC) => return Err(no_ptx()),
        _ if image.starts_with(FATBIN_MAGIC) => {
            ptx_in_fatbin(image, architecture).ok_or_else(no_ptx)?
        }
        text => text,
    };
    let text = String::from_utf8_lossy(text);
    if !text.contains(".version") {
        return Err((
            Status::INVALID_IMAGE,
            "the image is not PTX, a cubin or a fat binary".into(),
        ));
    }
    let invalid = |Rejection { line, message }| {
        (
            Status::INVALID_PTX,
            format!("ptxas application ptx input, line {line}; error : {message}"),
        )
    };
    let module = ptx::parse(&text).map_err(invalid)?;
    if module.version > newest {
        let ((major, minor), (newest_major, newest_minor)) = (module.version, newest);
        let log = format!(
            "PTX {major}.{minor} is newer than this driver's {newest_major}.{newest_minor}"
        );
        return Err((Status::UNSUPPORTED_PTX_VERSION, log));
    }
    if module.target > architecture || (module.target_is_exact && module.target != architecture) {
        let log = format!("the target sm_{} does not run on sm_{architecture}", module.target);
        return Err((Status::INVALID_PTX, log));
    }
    ptx::decode(&module).map_err(invalid)
}

/// Loads an image into the current context. If it is refused, `log` says why.
fn load(driver: &mut Driver, image: &[u8], log: &mut String) -> Result<Handle> {
    driver.check_safe_beside_captures()?;
    let (architecture, newest) = (driver.settings.architecture(), driver.settings.ptx_version());
    let program =
        driver.unlocked(|| compile(image, architecture, newest)).map_err(|(status, why)| {
            driver.say(&why);
            *log = why;
            status
        })?;
    let mut variables = Vec::new();
    for variable in &program.variables {
        let place = |new: &mut Allocation| new.address = variable.address;
        let allocation = driver.allocate(top(), Kind::Variable, variable.size, place);
        let allocation = allocation.inspect_err(|_| release(driver, &variables))?;
        let span = Span::whole(allocation.clone());
        span.fill(0);
        span.part(0, variable.initial.len()).write(&variable.initial);
        variables.push(allocation);
    }
    let (program, functions) = (Arc::new(program), HashMap::new());
    Ok(driver.modules.add(Module { context: top(), program, variables, functions }))
}

fn release(driver: &mut Driver, variables: &[Arc<Allocation>]) {
    variables.iter().for_each(|variable| driver.free(variable));
}

/// # Safety
/// As for `image_bytes`.
unsafe fn load_data(driver: &mut Driver, image: *const c_char, log: &mut String) -> Result<Handle> {
    // SAFETY: by this function's contract.
    load(driver, unsafe { image_bytes(image)? }, log)
}

/// Writes a log if the options ask for it, and replaces its size by the length written.
///
/// # Safety
/// `values` must be writable for as many items as `options` has, and hold what those options say.
unsafe fn write_log(options: &[u32], values: *mut usize, which: u32, text: &str) {
    let find = |option| options.iter().position(|given| *given == option);
    if let Some((buffer, size)) = find(which).zip(find(which + 1)) {
        // SAFETY: by this function's contract.
        unsafe {
            let (buffer, size) = (*values.add(buffer) as *mut c_char, values.add(size));
            *size = write_text(text, buffer, *size as u32 as usize);
        }
    }
}

fn own_module(driver: &mut Driver, module: Handle) -> Result<&mut Module> {
    let module = driver.modules.live_mut(module)?;
    if module.context != top() {
        return Err(Status::INVALID_CONTEXT.violation("the module is not of the current context"));
    }
    Ok(module)
}

fn function(driver: &mut Driver, handle: Handle, name: String) -> Result<Handle> {
    let module = own_module(driver, handle)?;
    if let Some(function) = module.functions.get(&name) {
        return Ok(*function);
    }
    let kernel = Arc::new(module.program.kernels.get(&name).ok_or(Status::NOT_FOUND)?.clone());
    let function = Function {
        context: module.context,
        module: handle,
        program: module.program.clone(),
        max_dynamic_shared: DEFAULT_SHARED - kernel.static_shared,
        carveout: -1,
        kernel,
    };
    let function = driver.functions.add(function);
    driver.modules.live_mut(handle)?.functions.insert(name, function);
    Ok(function)
}

driver_functions! {
    [Context] fn cuModuleLoad(driver, module: Out<Handle>, path: Text) {
        let image = std::fs::read(path.get().ok_or_else(null_pointer)?);
        let image = image.map_err(|_| Status::FILE_NOT_FOUND)?;
        module.set_with(|| load(driver, &image, &mut String::new()))
    }

    [Context] fn cuModuleLoadData(driver, module: Out<Handle>, image: *const c_char) {
        // SAFETY: the caller passes a whole image.
        module.set_with(|| unsafe { load_data(driver, image, &mut String::new()) })
    }

    [Context] fn cuModuleLoadFatBinary(driver, module: Out<Handle>, image: *const c_char) {
        // SAFETY: the caller passes a whole image.
        module.set_with(|| unsafe { load_data(driver, image, &mut String::new()) })
    }

    [Context] fn cuModuleLoadDataEx(
        driver, module: Out<Handle>, image: *const c_char,
        count: u32, options: *const u32, values: *mut usize,
    ) {
        require(count == 0 || !values.is_null(), "the options have no values")?;
        let mut log = String::new();
        // SAFETY: the caller passes a whole image, and `count` options with their values.
        unsafe {
            let options = array(options, count as usize)?;
            let loaded = module.set_with(|| load_data(driver, image, &mut log));
            write_log(options, values, INFO_LOG, "");
            write_log(options, values, ERROR_LOG, &log);
            loaded
        }
    }

    [ContextToRelease] fn cuModuleUnload(driver, module: Handle) {
        own_module(driver, module)?;
        let module = driver.modules.destroy(module)?;
        module.functions.values().for_each(|function| _ = driver.functions.remove(function));
        release(driver, &module.variables);
        Ok(())
    }

    [Context] fn cuModuleGetFunction(driver, out: Out<Handle>, module: Handle, name: Text) {
        out.set(function(driver, module, name.get().ok_or_else(null_pointer)?)?)
    }

    [Context] fn cuModuleGetGlobal_v2(
        driver, address: Out<u64>, size: Out<usize>, module: Handle, name: Text,
    ) {
        require(address.0.is_some() || size.0.is_some(), "both results are null")?;
        let name = name.get().ok_or_else(null_pointer)?;
        let variables = &own_module(driver, module)?.program.variables;
        let variable = variables.iter().find(|it| it.name == name).ok_or(Status::NOT_FOUND)?;
        address.set_if_wanted(variable.address);
        size.set_if_wanted(variable.size);
        Ok(())
    }
}
