//! Arrays and views of `ndarray`. On a device, their elements are always in row-major order.

use bytemuck::Pod;
use ndarray::{Array, Array1, ArrayRef, ArrayView, ArrayViewMut, Dimension, IntoDimension, s};

use super::lend::{Lend, sealed};
use super::loan::{Lender, Loan};
use super::{DeviceMemory, DeviceSlice, DeviceSliceMut};
use crate::error::error;
use crate::{Device, Error, Result};

/// A copy of the elements in row-major order. A broadcast view may have more than there is room for.
fn gather<T: Pod, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Vec<T>> {
    let no_room =
        |()| error!(OutOfMemory, "the host has no room for a shape of {:?}", array.shape());
    let mut values = bytemuck::try_zeroed_vec(array.len()).map_err(no_room)?;
    let rows = ArrayViewMut::from_shape(array.raw_dim(), &mut values);
    rows.expect("it has the array's length").assign(array);
    Ok(values)
}

impl<T: Pod> DeviceMemory<T> {
    /// Turns an array into device memory in row-major order, and gives its shape as `dim()` does.
    ///
    /// The host uses an array in standard layout where it is. Any other is copied. An error
    /// [gives the array back](Error::take_argument).
    ///
    /// ```
    /// use streamexecutor::{Device, DeviceMemory, ndarray::array};
    ///
    /// let device = Device::best()?;
    /// let (mut memory, (rows, columns)) = DeviceMemory::from_array(&device, array![[1, 2], [3, 4]])?;
    /// device.create_stream()?.fill(memory.slice_mut(..columns)?, 0)?;
    /// assert_eq!(memory.into_array((rows, columns))?, array![[0, 0], [3, 4]]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    pub fn from_array<D: Dimension + 'static>(
        device: &Device,
        array: Array<T, D>,
    ) -> Result<(Self, D::Pattern)> {
        let shape = array.dim();
        // SAFETY: `D` is `Send`, and any thread can make any value of a `Pod` type.
        let refuse =
            |error: Error, array| unsafe { error.with_plain_argument("from_array", array) };
        let memory = match array.as_slice() {
            Some(_) if device.is_host() => {
                if let Err(error) = device.admit::<T>() {
                    return Err(refuse(error, array));
                }
                let (len, (values, start)) = (array.len(), array.into_raw_vec_and_offset());
                let start = start.unwrap_or(0);
                return Ok((Self::adopt(device, start..start + len, values), shape));
            }
            Some(values) => device.upload(values),
            None => gather(&array).and_then(|values| Self::from_vec(device, values)),
        };
        memory.map(|memory| (memory, shape)).map_err(|error| refuse(error, array))
    }

    /// Waits for queued work on the memory, and gives it as a row-major array of a shape that has
    /// as many elements. It copies and fails as [`into_vec`](Self::into_vec) does.
    pub fn into_array<S: IntoDimension>(self, shape: S) -> Result<Array<T, S::Dim>> {
        let (shape, len) = (shape.into_dimension(), self.len());
        // Elements of no size let ndarray judge the shape while the memory can still be returned.
        if Array::from_shape_vec(shape.clone(), vec![(); len]).is_err() {
            let shape = shape.slice();
            let error = error!(InvalidArgument, "{len} elements do not have a shape of {shape:?}");
            return Err(error.with_argument("into_array", self));
        }
        let (values, start) = self.into_window("into_array")?;
        let flat = Array1::from_vec(values).slice_move(s![start..]);
        Ok(flat.into_shape_with_order(shape).expect("the shape has been checked"))
    }
}

/// The loan of a view, or of a copy of one that is not in standard layout.
pub struct ViewLoan<'v, T: Pod, D: Dimension> {
    /// First, so that it has ended before `copy` is freed.
    loan: Loan<'v>,
    shape: D,
    copy: Vec<T>,
    /// The view that gets the values of `copy` at the end.
    target: Option<ArrayViewMut<'v, T, D>>,
}

impl<'v, T: Pod, D: Dimension> ViewLoan<'v, T, D> {
    fn in_place(loan: Loan<'v>, shape: D) -> Self {
        Self { loan, shape, copy: Vec::new(), target: None }
    }

    fn of_copy(lender: &Lender<'_>, view: &ArrayRef<T, D>, is_mutable: bool) -> Result<Self> {
        let mut copy = gather(view)?;
        // SAFETY: the elements stay where they are when the vector moves, and are not used or freed
        // until the loan has ended.
        let values = unsafe { std::slice::from_raw_parts_mut(copy.as_mut_ptr(), copy.len()) };
        let loan = if is_mutable { lender.share_mut(values) } else { lender.share(values) }?;
        Ok(Self { loan, shape: view.raw_dim(), copy, target: None })
    }

    fn end(&mut self) -> Result<()> {
        let target = self.target.take();
        self.loan.end()?;
        if let Some(mut target) = target {
            let rows = ArrayView::from_shape(self.shape.clone(), &self.copy);
            target.assign(&rows.expect("it has the view's length"));
        }
        Ok(())
    }
}

impl<T: Pod, D: Dimension> Drop for ViewLoan<'_, T, D> {
    fn drop(&mut self) {
        // As for a `Loan`.
        _ = self.end();
    }
}

fn share<'v, T: Pod, D: Dimension>(
    view: ArrayView<'v, T, D>,
    lender: &Lender<'_>,
) -> Result<ViewLoan<'v, T, D>> {
    match view.to_slice() {
        Some(values) => Ok(ViewLoan::in_place(lender.share(values)?, view.raw_dim())),
        None => ViewLoan::of_copy(lender, &view, false),
    }
}

fn share_mut<'v, T: Pod, D: Dimension>(
    view: ArrayViewMut<'v, T, D>,
    lender: &Lender<'_>,
) -> Result<ViewLoan<'v, T, D>> {
    if view.is_standard_layout() {
        let (shape, values) = (view.raw_dim(), view.into_slice().expect("its layout is standard"));
        return Ok(ViewLoan::in_place(lender.share_mut(values)?, shape));
    }
    let mut loan = ViewLoan::of_copy(lender, &view, true)?;
    loan.target = Some(view);
    Ok(loan)
}

macro_rules! views {
    ($($data:ty => $lent:ident, $share:ident, $slice:ident $(, $view:ident)?;)*) => {$(
        impl<'v, T: Pod, D: Dimension> sealed::Sealed for $data {}

        impl<'v, T: Pod, D: Dimension> Lend for $data {
            type Lent<'a> = ($lent<'a, T>, D::Pattern);
            type Loans = ViewLoan<'v, T, D>;

            fn open(self, lender: &Lender<'_>) -> Result<Self::Loans> {
                $share(self$(.$view())?, lender)
            }

            fn lent<'a>(view: &'a mut Self::Loans, _: &Lender<'_>) -> Self::Lent<'a> {
                (view.loan.$slice(), view.shape.clone().into_pattern())
            }

            fn end(view: &mut Self::Loans, _: &Lender<'_>) -> Result<()> {
                view.end()
            }
        }
    )*};
}

views! {
    ArrayView<'v, T, D> => DeviceSlice, share, slice;
    &'v Array<T, D> => DeviceSlice, share, slice, view;
    &'v ArrayRef<T, D> => DeviceSlice, share, slice, view;
    ArrayViewMut<'v, T, D> => DeviceSliceMut, share_mut, slice_mut;
    &'v mut Array<T, D> => DeviceSliceMut, share_mut, slice_mut, view_mut;
    &'v mut ArrayRef<T, D> => DeviceSliceMut, share_mut, slice_mut, view_mut;
}
