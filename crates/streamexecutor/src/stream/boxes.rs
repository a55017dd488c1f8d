//! Copies of boxes.

use bytemuck::Pod;

use super::Stream;
use crate::memory::check_boxes;
use crate::order::{Op, Span, Uses};
use crate::{Axes, Destination, Layout, Result, Source};

impl Stream {
    /// Copies a box of `size` elements between two arrays, each of which comes with its [`Layout`].
    ///
    /// It takes the memory that [`copy`](Self::copy) takes, and leaves what is outside the box as it
    /// was. It is ordered as if it used every element from a box's first to its last.
    ///
    /// ```
    /// use streamexecutor::{Device, Layout};
    ///
    /// let device = Device::best()?;
    /// let (field, mut face) = (device.upload(&Vec::from_iter(0..24))?, device.alloc::<i32>(6)?);
    /// let last_x = Layout::new((4, 3, 2)).at((3, 0, 0));
    /// device.create_stream()?.copy_box((&field, last_x), (&mut face, Layout::PACKED), (1, 3, 2))?;
    /// assert_eq!(face.to_vec()?, [3, 7, 11, 15, 19, 23]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if a box leaves its shape or its memory, or if the boxes overlap.
    #[doc(alias("cudaMemcpy2DAsync", "cudaMemcpy3DAsync", "clEnqueueCopyBufferRect"))]
    pub fn copy_box<T: Pod>(
        &self,
        (from, source): (impl Source<T>, Layout),
        (to, target): (impl Destination<T>, Layout),
        size: impl Axes,
    ) -> Result<&Self> {
        self.submit_box::<T>((from.source(), source), (to.destination(), target), size)
    }

    /// Copies a box to another place in the same memory, as a periodic halo needs.
    ///
    /// ```
    /// use streamexecutor::{Device, Layout};
    ///
    /// let device = Device::best()?;
    /// let (mut rows, layout) = (device.upload(&[0, 1, 2, 0, 3, 4])?, Layout::new((3, 2)));
    /// device.create_stream()?.copy_box_within(&mut rows, layout.at((2, 0)), layout, (1, 2))?;
    /// assert_eq!(rows.to_vec()?, [2, 1, 2, 4, 3, 4]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    pub fn copy_box_within<T: Pod>(
        &self,
        memory: impl Destination<T>,
        from: Layout,
        to: Layout,
        size: impl Axes,
    ) -> Result<&Self> {
        self.submit_box::<T>((memory.destination(), from), (memory.destination(), to), size)
    }

    fn submit_box<T>(
        &self,
        from: (Span<'_>, Layout),
        to: (Span<'_>, Layout),
        size: impl Axes,
    ) -> Result<&Self> {
        let checked = check_boxes::<T>(from, to, size).map_err(|error| error.during("copy_box"))?;
        let Some((from, to, shape)) = checked else { return self.submit_nothing() };
        let op = match shape.row_count() {
            1 => Op::Copy { from, to },
            _ => Op::CopyBox { from, to, shape: &shape },
        };
        // SAFETY: the op is not a launch.
        unsafe { self.submit(&op, op.uses(&mut Uses::new())) }
    }
}
