//! Where the elements of a tensor lie.

use std::ops::Range;

use super::element::{self, Element};
use super::managed::Managed;
use super::tensor::len_of;
use crate::Result;
use crate::error::error;

/// A layout whose arithmetic does not overflow.
pub struct Strided {
    pub shape: Box<[usize]>,
    pub len: usize,
    /// The address of the first element.
    pub start: usize,
    /// The addresses from the lowest element to the end of the highest.
    pub extent: Range<usize>,
    /// The length and the step in bytes of each axis, without those of one element, and with
    /// neighbours that continue each other joined.
    axes: Vec<(usize, isize)>,
}

impl Strided {
    /// Checks that a tensor holds `T`, in a layout that can exist.
    pub fn of<T: Element>(managed: &Managed) -> Result<Self> {
        element::check::<T>()?;
        let (dtype, given) = (managed.dtype(), managed.shape());
        if dtype != T::DTYPE {
            return Err(error!(InvalidArgument, "the tensor holds {dtype}, not {}", T::DTYPE));
        }
        let bad_shape = || error!(InvalidArgument, "no tensor can have a shape of {given:?}");
        let shape: Option<Box<[usize]>> = given.iter().map(|&len| len.try_into().ok()).collect();
        let shape = shape.ok_or_else(bad_shape)?;
        let len = len_of::<T>(&shape).ok_or_else(bad_shape)?;
        if len == 0 {
            return Ok(Self { shape, len, start: 0, extent: 0..0, axes: Vec::new() });
        }
        if managed.tensor.data.is_null() {
            return Err(error!(
                InvalidArgument,
                "the tensor has {len} elements, and its address is null"
            ));
        }
        Self::place(managed, shape, len, size_of::<T>() as isize).ok_or_else(|| {
            let (strides, offset) = (managed.strides().unwrap_or_default(), managed.tensor.byte_offset);
            error!(
                InvalidArgument,
                "a shape of {given:?} with strides of {strides:?} at byte {offset} leaves the address space"
            )
        })
    }

    fn place(managed: &Managed, shape: Box<[usize]>, len: usize, size: isize) -> Option<Self> {
        let mut axes: Vec<(usize, isize)> = Vec::new();
        match managed.strides() {
            None => axes.push((len, size)),
            Some(strides) => {
                for (&len, &stride) in shape.iter().zip(strides).filter(|(len, _)| **len > 1) {
                    let step = (stride as isize).checked_mul(size)?;
                    match axes.last_mut() {
                        Some(outer) if step.checked_mul(len as isize) == Some(outer.1) => {
                            *outer = (outer.0 * len, step);
                        }
                        _ => axes.push((len, step)),
                    }
                }
            }
        }
        let (data, offset) = (managed.tensor.data.expose_provenance(), managed.tensor.byte_offset);
        let start = data.checked_add(offset as usize)?;
        let mut extent = start..start.checked_add_signed(size)?;
        for &(len, step) in &axes {
            let edge = if step < 0 { &mut extent.start } else { &mut extent.end };
            *edge = edge.checked_add_signed(step.checked_mul(len as isize - 1)?)?;
        }
        Some(Self { shape, len, start, extent, axes })
    }

    /// Whether it is row-major, without gaps.
    pub fn is_packed<T>(&self) -> bool {
        match self.axes[..] {
            [] => true,
            [(_, step)] => step == size_of::<T>() as isize,
            _ => false,
        }
    }

    /// Copies the elements, in row-major order.
    ///
    /// # Safety
    ///
    /// They are `T` in host memory, which nothing is writing.
    pub unsafe fn gather<T: Element>(&self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        values.try_reserve_exact(self.len).map_err(|_| {
            error!(OutOfMemory, "the host has no room for a shape of {:?}", self.shape)
        })?;
        if self.len > 0 {
            // SAFETY: the caller's contract.
            unsafe {
                gather(std::ptr::with_exposed_provenance(self.start), &self.axes, &mut values)
            };
        }
        Ok(values)
    }
}

/// # Safety
///
/// Each address that the axes reach from `start` can be read as a `T`, which need not be aligned.
unsafe fn gather<T: Element>(start: *const T, axes: &[(usize, isize)], values: &mut Vec<T>) {
    let (&(len, step), inner) = axes.split_first().unwrap_or((&(1, 0), &[]));
    let places = (0..len).map(|index| start.wrapping_byte_offset(index as isize * step));
    // SAFETY: the caller's contract.
    unsafe {
        match inner {
            [] => values.extend(places.map(|place| place.read_unaligned())),
            _ => places.for_each(|place| gather(place, inner, values)),
        }
    }
}
