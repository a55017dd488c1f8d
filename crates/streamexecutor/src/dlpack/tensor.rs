//! Device memory with a shape.

use std::fmt;
use std::sync::Arc;

use super::claim::Claim;
use super::element::{self, Element};
use crate::error::error;
use crate::{Device, DeviceArc, DeviceSlice, Result};

/// Device memory in row-major order, with a shape. Clones share the elements.
#[derive(Clone)]
pub struct Tensor<T> {
    pub(super) memory: DeviceArc<T>,
    pub(super) shape: Box<[usize]>,
    pub(super) is_read_only: bool,
    /// That of an export which came back. Any other import's is part of its lease.
    pub(super) _claim: Option<Arc<Claim>>,
}

/// The number of elements of a shape, unless a step along one of its axes would pass 2^63 bytes.
pub fn len_of<T>(shape: &[usize]) -> Option<usize> {
    let bytes =
        shape.iter().try_fold(size_of::<T>(), |bytes, &len| bytes.checked_mul(len.max(1)))?;
    (isize::try_from(bytes).is_ok() && i32::try_from(shape.len()).is_ok())
        .then(|| shape.iter().product())
}

pub fn check_shape<T: Element>(shape: &[usize], len: usize) -> Result<()> {
    element::check::<T>()?;
    if len_of::<T>(shape) != Some(len) {
        return Err(error!(InvalidArgument, "{len} elements do not have a shape of {shape:?}"));
    }
    Ok(())
}

impl<T: Element> Tensor<T> {
    /// Gives a shape to memory that has as many elements. An empty shape has one. An error
    /// [gives the memory back](crate::Error::take_argument), as a `DeviceArc<T>`.
    pub fn new(memory: impl Into<DeviceArc<T>>, shape: &[usize]) -> Result<Self> {
        let memory = memory.into();
        match check_shape::<T>(shape, memory.len()) {
            Ok(()) => Ok(Self { memory, shape: shape.into(), is_read_only: false, _claim: None }),
            Err(error) => Err(error.with_argument("Tensor::new", memory)),
        }
    }
}

impl<T> Tensor<T> {
    /// The length of each axis. The last changes fastest.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        self.memory.device()
    }

    /// The elements, for reading.
    pub fn memory(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(self.memory.span())
    }

    /// The elements, for writing, unless it is read-only. A clone of them may outlive the tensor.
    pub fn memory_mut(&self) -> Result<&DeviceArc<T>> {
        if self.is_read_only {
            return Err(error!(
                InvalidArgument,
                "memory_mut: the tensor is read-only; one that is to be written needs `import_mut`"
            ));
        }
        Ok(&self.memory)
    }

    /// Whether writes through it are refused, and its exports have the read-only flag.
    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// Makes this handle read-only.
    #[must_use]
    pub fn into_read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }
}

impl<T> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({:?}, {:?})", self.shape, self.memory)
    }
}
