//! Tensors to and from NumPy, PyTorch and any other library that speaks
//! [DLPack](https://dmlc.github.io/dlpack/).
//!
//! A [`Managed`] owns a tensor in the protocol's own form, and a [`Tensor`] is one that kernels can
//! use. `docs/sharing.md` in the repository has the rules, and `examples/python` a whole package.
//!
//! ```
//! use streamexecutor::Device;
//! use streamexecutor::dlpack::{Managed, Tensor};
//!
//! let device = Device::open("host")?;
//! let tensor = Tensor::new(device.upload(&[1.0_f32; 6])?, &[2, 3])?;
//! let raw = tensor.export(None)?.into_versioned(); // For another library, which deletes it.
//!
//! // SAFETY: it is a live tensor, and nothing else has it.
//! let managed = unsafe { Managed::from_versioned(raw) }?;
//! let back = Tensor::<f32>::import(&device.create_stream()?, managed)?;
//! assert_eq!((back.shape(), back.memory().to_vec()?), (&[2, 3][..], vec![1.0; 6]));
//! # Ok::<(), streamexecutor::Error>(())
//! ```

mod claim;
mod element;
mod export;
mod import;
mod managed;
mod strided;
pub mod sys;
mod tensor;

pub use element::Element;
pub use managed::Managed;
pub use tensor::Tensor;

/// Waits for the deleters that the library's threads are running, and has them call no more.
///
/// A tensor that is dropped with work queued may be deleted on such a thread, which an interpreter
/// that is shutting down would kill. So a Python module calls this from `atexit`, with the GIL released.
pub fn stop_background_deleters() {
    crate::order::errand::stop();
}
