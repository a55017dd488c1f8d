//! The variables of foreign kernels.

use std::any::type_name;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::elements::check_element;
use super::slice::{blocking_reads, blocking_writes, sized_handle};
use super::{DeviceArc, Lease, Source};
use crate::error::error;
use crate::order::{Span, Variables};
use crate::sync::lock;
use crate::{Device, Result, backend};

/// A `__constant__` or `__device__` variable, from [`ForeignKernel::variable`](crate::ForeignKernel::variable).
///
/// It is read and written through `&`, by the blocking calls here and by a stream's copies and
/// fills. Each is ordered against the launches of every kernel of the same code. It keeps that code
/// loaded, and clones are of the same variable.
#[doc(alias("cudaMemcpyToSymbol", "cudaMemcpyFromSymbol", "GetSymbol", "__constant__"))]
pub struct Variable<T>(DeviceArc<T>);

sized_handle!(Variable);

impl<T> Variable<T> {
    pub(crate) fn span(&self) -> Span<'_> {
        self.0.span()
    }

    /// A range of its elements.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }
}

impl<T: Pod> Variable<T> {
    blocking_reads!();
    blocking_writes!();
}

impl<T> Clone for Variable<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A kernel's share of its module's variables.
pub struct Module {
    pub variables: Arc<Variables>,
    lease: Arc<Lease>,
}

impl Module {
    pub fn of(device: &Device, kernel: &dyn backend::Kernel) -> Result<Option<Self>> {
        let Some((handle, memory)) = kernel.module() else { return Ok(None) };
        let (context, mut modules) = (device.context()?, lock(device.modules()));
        let variables =
            modules.entry(handle).or_insert_with(|| Variables::new(context, memory)).clone();
        modules.retain(|_, variables| !variables.are_unused());
        Ok(Some(Self { lease: Lease::of_module(device, &variables.parcel), variables }))
    }

    pub fn variable<T>(&self, found: backend::Variable) -> Result<Variable<T>> {
        check_element::<T>()?;
        if !found.byte_len.is_multiple_of(size_of::<T>()) {
            return Err(error!(
                InvalidArgument,
                "its {} bytes are not a whole number of `{}`, whose size is {}",
                found.byte_len,
                type_name::<T>(),
                size_of::<T>()
            ));
        }
        Ok(Variable(DeviceArc::new(self.lease.clone(), self.variables.add(found))))
    }
}
