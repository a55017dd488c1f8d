//! Python's side of DLPack: `__dlpack__`, and the capsules that it returns.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use pyo3::{ffi, intern};
use streamexecutor::dlpack::sys::{DL_CPU, DL_CUDA};
use streamexecutor::dlpack::{self, Element, Managed, Tensor};
use streamexecutor::{Device, RawHandle, Result, Stream};

use crate::call::raise;

const VERSIONED: &CStr = c"dltensor_versioned";
const LEGACY: &CStr = c"dltensor";

/// DLPack's type and number of the device where a tensor is.
pub fn place_of(tensor: &Bound<'_, PyAny>) -> PyResult<(i32, i32)> {
    let Some(method) = tensor.getattr_opt(intern!(tensor.py(), "__dlpack_device__"))? else {
        let name = tensor.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected an array or a tensor, not {name}")));
    };
    method.call0()?.extract()
}

/// Asks an object for its tensor, which `stream` then follows.
pub fn take(object: &Bound<'_, PyAny>, stream: &Stream) -> PyResult<Managed> {
    let (py, options) = (object.py(), PyDict::new(object.py()));
    // PyTorch exports such a view without its sign.
    if let Some(is_negated) = object.getattr_opt(intern!(py, "is_neg"))?
        && is_negated.call0()?.is_truthy()?
    {
        return Err(PyBufferError::new_err(
            "the tensor has the negative bit set; use resolve_neg()",
        ));
    }
    if place_of(object)?.0 == DL_CUDA && stream.raw_handle() != RawHandle::NULL {
        options.set_item(intern!(py, "stream"), stream.raw_handle().as_u64())?;
    }
    options.set_item(intern!(py, "max_version"), (1, 1))?;
    let ask = || object.call_method(intern!(py, "__dlpack__"), (), Some(&options));
    let capsule = match ask() {
        Err(error) if error.is_instance_of::<PyTypeError>(py) => {
            // The producer is from before version 1.
            options.del_item("max_version")?;
            ask()
        }
        other => other,
    };
    let capsule = capsule?.cast_into::<PyCapsule>()?;
    let (name, used) = match capsule.is_valid_checked(Some(VERSIONED)) {
        true => (VERSIONED, c"used_dltensor_versioned"),
        false => (LEGACY, c"used_dltensor"),
    };
    let raw = capsule.pointer_checked(Some(name))?;
    // SAFETY: a capsule of this name holds a live tensor, and the new name makes that ours to delete.
    // As with NumPy's own functions, other threads must leave an argument alone during a call.
    unsafe {
        ffi::PyCapsule_SetName(capsule.as_ptr(), used.as_ptr());
        own(name, raw).map_err(raise)
    }
}

/// # Safety
///
/// `raw` is a live tensor of the form that `name` says, and is the caller's to delete.
unsafe fn own(name: &CStr, raw: NonNull<c_void>) -> Result<Managed> {
    // SAFETY: the caller's contract.
    unsafe {
        match name == VERSIONED {
            true => Managed::from_versioned(raw.cast()),
            false => Managed::from_legacy(raw.cast()),
        }
    }
}

/// Deletes the tensor of a capsule that no consumer has taken.
unsafe extern "C" fn delete_if_unused(capsule: *mut ffi::PyObject) {
    for name in [VERSIONED, LEGACY] {
        // SAFETY: Python passes the capsule, which owns its tensor until a consumer renames it.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, name.as_ptr()) == 1 {
                let raw = NonNull::new(ffi::PyCapsule_GetPointer(capsule, name.as_ptr()));
                drop(raw.map(|raw| own(name, raw)));
            }
        }
    }
}

/// A result, for `numpy.from_dlpack` or `torch.from_dlpack`, which share its memory.
#[pyclass(frozen, module = "my_kernels")]
pub struct Array {
    device: Device,
    export: Box<dyn Fn(Option<Stream>) -> Result<Managed> + Send + Sync>,
}

impl Array {
    pub fn new<T: Element>(tensor: Tensor<T>) -> Self {
        Self { device: tensor.device().clone(), export: Box::new(move |to| tensor.export(to)) }
    }

    /// The consumer's stream: `None` is CUDA's default one, and -1 asks for no ordering.
    fn consumer(&self, stream: Option<i64>) -> Result<Option<Stream>> {
        if self.__dlpack_device__().0 != DL_CUDA || stream == Some(-1) {
            return Ok(None);
        }
        let stream = RawHandle::from_u64(stream.unwrap_or(1) as u64);
        // SAFETY: the consumer names a stream of the primary context, and keeps it while it has the
        // tensor. PyTorch never destroys its streams.
        unsafe { self.device.import_stream(stream) }.map(Some)
    }
}

#[pymethods]
impl Array {
    fn __dlpack_device__(&self) -> (i32, i32) {
        match self.device.platform().name() {
            "CUDA" => (DL_CUDA, self.device.ordinal() as i32),
            _ => (DL_CPU, 0),
        }
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<i64>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        if copy == Some(true) || dl_device.is_some_and(|place| place != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err(
                "a result is only shared; copy it after from_dlpack",
            ));
        }
        let managed = py.detach(|| (self.export)(self.consumer(stream)?)).map_err(raise)?;
        let (name, raw) = match max_version {
            Some((1.., _)) => (VERSIONED, managed.into_versioned().cast()),
            _ => {
                let raw =
                    managed.into_legacy().map_err(|why| PyBufferError::new_err(why.to_string()));
                (LEGACY, raw?.cast())
            }
        };
        // SAFETY: the tensor is live, and goes to the capsule, or is deleted if there is none.
        unsafe {
            PyCapsule::new_with_pointer_and_destructor(py, raw, name, Some(delete_if_unused))
                .inspect_err(|_| drop(own(name, raw)))
        }
    }
}

/// For `atexit`: a thread of the library must not ask for the GIL while the interpreter shuts down.
#[pyfunction]
pub fn stop_deleters(py: Python<'_>) {
    py.detach(dlpack::stop_background_deleters);
}
