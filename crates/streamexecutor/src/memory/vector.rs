//! Vectors as device memory, and back.

use std::alloc::Layout;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::elements::check_element;
use super::{DeviceMemory, Lease};
use crate::order::{Mode, ledger};
use crate::process::fork;
use crate::{Device, Error, RawHandle, Result};

/// The allocation of a vector, whose elements may since have been cast.
struct Buffer {
    start: *mut u8,
    layout: Layout,
    /// The bytes that are device memory. Those before them are initialized too.
    window: Range<usize>,
}

// SAFETY: it owns plain bytes, which any thread may free.
unsafe impl Send for Buffer {}

impl Buffer {
    fn new<T: Pod>(values: Vec<T>, window: Range<usize>) -> Self {
        let mut values = ManuallyDrop::new(values);
        let layout = Layout::array::<T>(values.capacity()).expect("a vector has this layout");
        let window = window.start * size_of::<T>()..window.end * size_of::<T>();
        Self { start: values.as_mut_ptr().cast(), layout, window }
    }

    /// Whether a `Vec<T>` would free it with the right layout, and can index its window.
    fn suits<T>(&self) -> bool {
        self.layout.align() == align_of::<T>()
            && self.layout.size().is_multiple_of(size_of::<T>())
            && self.window.start.is_multiple_of(size_of::<T>())
    }

    /// The vector up to the end of the window, and where that starts.
    fn into_vec<T: Pod>(self) -> (Vec<T>, usize) {
        assert!(self.suits::<T>());
        let (this, size) = (ManuallyDrop::new(self), size_of::<T>());
        let (len, capacity) = (this.window.end / size, this.layout.size() / size);
        // SAFETY: a vector gave up this allocation, its layout is that of `capacity` elements, and
        // the initialized bytes are valid as any `Pod`.
        (unsafe { Vec::from_raw_parts(this.start.cast(), len, capacity) }, this.window.start / size)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.layout.size() > 0 {
            // SAFETY: a vector allocated it with this layout, and gave it up.
            unsafe { std::alloc::dealloc(self.start, self.layout) }
        }
    }
}

impl Device {
    /// Whether its kernels work on a user's memory where that is.
    pub(crate) fn is_host(&self) -> bool {
        self.platform().name() == "Host"
    }

    /// The checks before memory of `T` that was allocated elsewhere becomes this device's.
    pub(crate) fn admit<T>(&self) -> Result<()> {
        check_element::<T>()?;
        self.context()?;
        self.pool().leaving.catch_up();
        Ok(())
    }
}

impl<T: Pod> DeviceMemory<T> {
    /// Turns a vector into device memory. The host uses it where it is, and others upload it.
    ///
    /// It waits only as [`Device::alloc`] does. On the host, the memory is not the pool's, and is
    /// aligned only for `T`, so a cast to a type with a larger alignment may be refused.
    /// An error [gives the vector back](Error::take_argument).
    ///
    /// ```
    /// use streamexecutor::{Device, DeviceMemory};
    ///
    /// let device = Device::best()?;
    /// let mut memory = DeviceMemory::from_vec(&device, vec![1, 2, 3])?;
    /// device.create_stream()?.fill(memory.slice_mut(1..)?, 7)?;
    /// assert_eq!(memory.into_vec()?, [1, 7, 7]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    pub fn from_vec(device: &Device, values: Vec<T>) -> Result<Self> {
        // SAFETY: any thread can make any value of a `Pod` type, so any may have these.
        let refuse =
            |error: Error, values| unsafe { error.with_plain_argument("from_vec", values) };
        if !device.is_host() {
            return device.upload(&values).map_err(|error| refuse(error, values));
        }
        match device.admit::<T>() {
            Ok(()) => Ok(Self::adopt(device, 0..values.len(), values)),
            Err(error) => Err(refuse(error, values)),
        }
    }

    /// Uses a range of a vector where it is. The device is the host, and has admitted `T`.
    pub(super) fn adopt(device: &Device, window: Range<usize>, values: Vec<T>) -> Self {
        assert!(device.is_host() && values.get(window.clone()).is_some());
        let (len, buffer) = (window.len(), Buffer::new(values, window));
        let start = RawHandle::from_ptr(buffer.start.wrapping_add(buffer.window.start));
        // SAFETY: the window is initialized host memory, which only the buffer owns.
        let lease =
            |bytes| unsafe { Lease::of_guest(device, start, bytes, Some(Box::new(buffer))) };
        Self::allocate("from_vec", len, lease).expect("an open host takes any admitted element")
    }

    /// Waits for queued work on the memory, and gives its elements.
    ///
    /// What [`from_vec`](Self::from_vec) made on the host comes back without a copy, and with its
    /// capacity, unless a graph holds it. The graph then keeps the memory, and this is a copy.
    ///
    /// # Errors
    ///
    /// Those of [`to_vec`](Self::to_vec), which [give the memory back](Error::take_argument).
    /// After a fault, [`clear_fault`](Self::clear_fault) lets a second try succeed.
    pub fn into_vec(self) -> Result<Vec<T>> {
        let (mut values, start) = self.into_window("into_vec")?;
        values.drain(..start);
        Ok(values)
    }

    /// A vector that ends with the elements, and where they start in it.
    pub(super) fn into_window(self, call: &str) -> Result<(Vec<T>, usize)> {
        let take = || {
            fork::check()?;
            let parcel = &self.lease.parcel;
            // First, since a graph could be replayed and dropped during the wait.
            if parcel.has_keeper() && Arc::strong_count(&self.lease) == 1 {
                let pending = ledger().pending_points(parcel.slot);
                pending.iter().try_for_each(|point| point.wait())?;
                ledger().check_clean(&[self.span().usage(Mode::Read)])?;
                // SAFETY: its work has finished, and only this handle, which ends, could book more.
                if let Some(buffer) = unsafe { parcel.take_keeper(Buffer::suits::<T>) } {
                    return Ok(buffer.into_vec());
                }
            }
            Ok((self.to_vec()?, 0))
        };
        take().map_err(|error: Error| error.with_argument(call, self))
    }
}
