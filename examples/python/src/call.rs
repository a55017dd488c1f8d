//! One call from Python: its device and stream, its arguments, and its errors.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use streamexecutor::dlpack::sys::{DL_CPU, DL_CUDA, DL_CUDA_HOST};
use streamexecutor::dlpack::{Element, Managed, Tensor};
use streamexecutor::{Device, Error, ErrorKind, Result, Stream};

use crate::exchange::{place_of, take};

pyo3::create_exception!(
    my_kernels,
    KernelFault,
    PyRuntimeError,
    "A kernel failed a check. What it was writing in place is partly written."
);

pub fn exception(error: &Error, message: String) -> PyErr {
    match error.kind() {
        ErrorKind::Fault => KernelFault::new_err(message),
        ErrorKind::InvalidArgument => PyValueError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

pub fn raise(error: Error) -> PyErr {
    exception(&error, error.to_string())
}

pub fn check_shapes(shapes: &[&[usize]]) -> PyResult<()> {
    if shapes.iter().any(|shape| *shape != shapes[0]) {
        return Err(PyValueError::new_err(format!("the shapes differ: {shapes:?}")));
    }
    Ok(())
}

/// Streams that no call is using, by their device's name. They keep it open, and its kernels loaded.
fn idle_streams() -> MutexGuard<'static, Vec<(String, Stream)>> {
    static IDLE: Mutex<Vec<(String, Stream)>> = Mutex::new(Vec::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A stream that one call has to itself, so that a fault stays within the call.
pub struct Call<'py> {
    py: Python<'py>,
    name: String,
    /// It is there until the call is dropped.
    stream: Option<Stream>,
}

impl<'py> Call<'py> {
    /// Starts a call on the device where `tensor` is.
    pub fn beside(tensor: &Bound<'py, PyAny>) -> PyResult<Self> {
        let name = match place_of(tensor)? {
            (DL_CPU | DL_CUDA_HOST, _) => "host".to_owned(),
            (DL_CUDA, ordinal) => format!("cuda:{ordinal}"),
            (kind, _) => {
                return Err(PyValueError::new_err(format!(
                    "DLPack's device type {kind} is not supported"
                )));
            }
        };
        let idle = idle_streams().extract_if(.., |(device, _)| *device == name).next();
        let stream = match idle {
            Some((_, stream)) => stream,
            None => tensor.py().detach(|| Device::open(&name)?.create_stream()).map_err(raise)?,
        };
        Ok(Self { py: tensor.py(), name, stream: Some(stream) })
    }

    /// An argument to read. Host memory that is not contiguous is copied.
    pub fn input<T: Element>(&self, name: &str, object: &Bound<'_, PyAny>) -> PyResult<Tensor<T>> {
        self.import(name, object, Tensor::import)
    }

    /// An argument to write in place.
    pub fn output<T: Element>(&self, name: &str, object: &Bound<'_, PyAny>) -> PyResult<Tensor<T>> {
        self.import(name, object, Tensor::import_mut)
    }

    fn import<T: Element>(
        &self,
        name: &str,
        object: &Bound<'_, PyAny>,
        import: fn(&Stream, Managed) -> Result<Tensor<T>>,
    ) -> PyResult<Tensor<T>> {
        let (stream, managed) = (self.stream(), take(object, self.stream())?);
        if managed.dtype() != T::DTYPE {
            let message = format!("{name} holds {}, not {}", managed.dtype(), T::DTYPE);
            return Err(PyTypeError::new_err(message));
        }
        let tensor = self.py.detach(|| import(stream, managed));
        tensor.map_err(|error| exception(&error, format!("{name}: {error}")))
    }

    /// Queues work and waits for it, with the GIL released.
    pub fn run<R: Send>(&self, queue: impl FnOnce(&Stream) -> Result<R> + Send) -> PyResult<R> {
        let stream = self.stream();
        let finish = || {
            let queued = queue(stream);
            // Also after an error, since Python may use the arguments as soon as this returns.
            stream.synchronize().and(queued)
        };
        self.py.detach(finish).map_err(raise)
    }

    fn stream(&self) -> &Stream {
        self.stream.as_ref().expect("the call has not been dropped")
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        // A stream keeps its fault for ever.
        if let Some(stream) = self.stream.take().filter(|stream| stream.status().is_ok()) {
            idle_streams().push((std::mem::take(&mut self.name), stream));
        }
    }
}
