//! Shaped views of device memory.

use anyhow::Result;
use streamexecutor::bytemuck::Pod;
use streamexecutor::{Device, DeviceArc, Stream};
use streamexecutor_ops::Matrix;

/// A dense, row-major matrix on a device. Clones share its storage.
#[derive(Clone)]
pub struct Tensor<T: Pod = f32> {
    data: DeviceArc<T>,
    shape: [usize; 2],
}

impl<T: Pod> Tensor<T> {
    pub fn upload(device: &Device, values: &[T], shape: [usize; 2]) -> Result<Self> {
        Ok(Self { data: device.upload(values)?.into_arc(), shape })
    }

    pub fn zeros(device: &Device, shape: [usize; 2]) -> Result<Self> {
        Ok(Self { data: device.zeros(shape[0] * shape[1])?.into_arc(), shape })
    }

    /// Room for a result. In a recording, it is reused as soon as the tensor is dropped.
    pub fn empty(stream: &Stream, shape: [usize; 2]) -> Result<Self> {
        Ok(Self { data: stream.alloc(shape[0] * shape[1])?.into_arc(), shape })
    }

    pub fn data(&self) -> &DeviceArc<T> {
        &self.data
    }

    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub fn matrix(&self) -> Result<Matrix<&DeviceArc<T>, T>> {
        Ok(Matrix::new(&self.data, self.shape[0], self.shape[1])?)
    }
}
