//! The operations, as methods of a stream.

use std::ops::RangeBounds;

use num_complex::Complex;
use streamexecutor::bytemuck::Pod;
use streamexecutor::{Arg, DeviceSlice, DeviceSliceMut, Float, In, InOut, Result, Scalar, Stream};

use crate::choose::{multiply, transform};
use crate::element::Element;
use crate::matrix::{Matrix, Product, Shape, View, ViewMut};
use crate::number::Count;
use crate::operand::{check_operands, invalid};
use crate::random::philox::Philox;
use crate::reduce::{self, Source};
use crate::scan::operator::{self, Operator};
use crate::transform::Kind;
use crate::{histogram, product, random, scan, select, sort};

/// Ready-made operations on a [`Stream`], or on a recording.
///
/// Each call queues work and returns, as [`Stream::copy`] does. Sources come before destinations, and
/// a slice is whatever a launch takes for one. A destination overlaps no other operand. Shapes that
/// do not agree are an `InvalidArgument`, and nothing is queued.
pub trait Ops: sealed::AsStream {
    /// Writes the sum to `out`, which has one element. Integers wrap.
    ///
    /// Floats are added as if they had twice their digits, and rounded once.
    fn sum<T: Scalar>(&self, x: impl Arg<In<T>>, mut out: impl Arg<InOut<T>>) -> Result<&Self> {
        reduce::sum(
            "sum",
            self.stream(),
            Source::slice(DeviceSlice::of(&x)),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Writes the least element to `out`, or the first NaN if there is one. `x` is not empty.
    fn min<T: Scalar>(&self, x: impl Arg<In<T>>, mut out: impl Arg<InOut<T>>) -> Result<&Self> {
        reduce::extreme::<T, false>(
            "min",
            self.stream(),
            Source::slice(DeviceSlice::of(&x)),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Writes the greatest element to `out`, or the first NaN if there is one. `x` is not empty.
    fn max<T: Scalar>(&self, x: impl Arg<In<T>>, mut out: impl Arg<InOut<T>>) -> Result<&Self> {
        reduce::extreme::<T, true>(
            "max",
            self.stream(),
            Source::slice(DeviceSlice::of(&x)),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Writes the index of the first least element, or of the first NaN. `x` is not empty.
    fn argmin<T: Scalar, I: Count>(
        &self,
        x: impl Arg<In<T>>,
        mut out: impl Arg<InOut<I>>,
    ) -> Result<&Self> {
        reduce::extreme_index::<T, I, false>(
            "argmin",
            self.stream(),
            Source::slice(DeviceSlice::of(&x)),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Writes the index of the first greatest element, or of the first NaN. `x` is not empty.
    fn argmax<T: Scalar, I: Count>(
        &self,
        x: impl Arg<In<T>>,
        mut out: impl Arg<InOut<I>>,
    ) -> Result<&Self> {
        reduce::extreme_index::<T, I, true>(
            "argmax",
            self.stream(),
            Source::slice(DeviceSlice::of(&x)),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// The [`sum`](Self::sum) of each row, of each matrix of a batch. For columns, transpose the matrix.
    fn sum_rows<T: Scalar>(
        &self,
        x: Matrix<impl Arg<In<T>>, T>,
        mut out: impl Arg<InOut<T>>,
    ) -> Result<&Self> {
        reduce::sum(
            "sum_rows",
            self.stream(),
            Source::matrices(x.view()),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// The [`min`](Self::min) of each row, of each matrix of a batch.
    fn min_rows<T: Scalar>(
        &self,
        x: Matrix<impl Arg<In<T>>, T>,
        mut out: impl Arg<InOut<T>>,
    ) -> Result<&Self> {
        reduce::extreme::<T, false>(
            "min_rows",
            self.stream(),
            Source::matrices(x.view()),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// The [`max`](Self::max) of each row, of each matrix of a batch.
    fn max_rows<T: Scalar>(
        &self,
        x: Matrix<impl Arg<In<T>>, T>,
        mut out: impl Arg<InOut<T>>,
    ) -> Result<&Self> {
        reduce::extreme::<T, true>(
            "max_rows",
            self.stream(),
            Source::matrices(x.view()),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// The [`argmin`](Self::argmin) of each row, of each matrix of a batch.
    fn argmin_rows<T: Scalar, I: Count>(
        &self,
        x: Matrix<impl Arg<In<T>>, T>,
        mut out: impl Arg<InOut<I>>,
    ) -> Result<&Self> {
        reduce::extreme_index::<T, I, false>(
            "argmin_rows",
            self.stream(),
            Source::matrices(x.view()),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// The [`argmax`](Self::argmax) of each row, of each matrix of a batch.
    fn argmax_rows<T: Scalar, I: Count>(
        &self,
        x: Matrix<impl Arg<In<T>>, T>,
        mut out: impl Arg<InOut<I>>,
    ) -> Result<&Self> {
        reduce::extreme_index::<T, I, true>(
            "argmax_rows",
            self.stream(),
            Source::matrices(x.view()),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Sets `out[i]` to the sum of `x[..=i]`. Integers wrap.
    #[doc(alias("cumsum", "prefix_sum"))]
    fn inclusive_sum<T: Scalar>(
        &self,
        x: impl Arg<In<T>>,
        mut out: impl Arg<InOut<T>>,
    ) -> Result<&Self> {
        scan::sums(
            "inclusive_sum",
            self.stream(),
            scan::Kind::Inclusive,
            DeviceSlice::of(&x),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Sets `out[i]` to the sum of `x[..i]`. Integers wrap.
    fn exclusive_sum<T: Scalar>(
        &self,
        x: impl Arg<In<T>>,
        mut out: impl Arg<InOut<T>>,
    ) -> Result<&Self> {
        scan::sums(
            "exclusive_sum",
            self.stream(),
            scan::Kind::Exclusive,
            DeviceSlice::of(&x),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Combines the elements in their order by an [`operator!`](crate::operator!), into the one element of `out`.
    /// If there are none, that is the identity.
    fn reduce<O: Operator>(
        &self,
        x: impl Arg<In<O::Item>>,
        mut out: impl Arg<InOut<O::Item>>,
        _operator: O,
    ) -> Result<&Self> {
        operator::reduce::<O>(self.stream(), DeviceSlice::of(&x), DeviceSliceMut::of(&mut out))
            .map(|()| self)
    }

    /// Sets `out[i]` to `x[..=i]` combined by an [`operator!`](crate::operator!).
    fn inclusive_scan<O: Operator>(
        &self,
        x: impl Arg<In<O::Item>>,
        mut out: impl Arg<InOut<O::Item>>,
        _operator: O,
    ) -> Result<&Self> {
        operator::scan::<O>(
            "inclusive_scan",
            self.stream(),
            scan::Kind::Inclusive,
            DeviceSlice::of(&x),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Sets `out[i]` to `x[..i]` combined by an [`operator!`](crate::operator!).
    fn exclusive_scan<O: Operator>(
        &self,
        x: impl Arg<In<O::Item>>,
        mut out: impl Arg<InOut<O::Item>>,
        _operator: O,
    ) -> Result<&Self> {
        operator::scan::<O>(
            "exclusive_scan",
            self.stream(),
            scan::Kind::Exclusive,
            DeviceSlice::of(&x),
            DeviceSliceMut::of(&mut out),
        )
        .map(|()| self)
    }

    /// Copies the elements whose flags are not zero to the front of `out`, in their order, and writes how
    /// many they are to `count`. `out` is as long as `x` or longer, and the rest of it is kept.
    #[doc(alias("compact", "filter"))]
    fn select<T: Pod + Send + Sync, F: Scalar, I: Count>(
        &self,
        x: impl Arg<In<T>>,
        flags: impl Arg<In<F>>,
        mut out: impl Arg<InOut<T>>,
        mut count: impl Arg<InOut<I>>,
    ) -> Result<&Self> {
        let (from, to) = (
            (DeviceSlice::of(&x), DeviceSlice::of(&flags)),
            (DeviceSliceMut::of(&mut out), DeviceSliceMut::of(&mut count)),
        );
        select::select(self.stream(), from, to).map(|()| self)
    }

    /// Cuts `range` into a bin of equal width for each element of `counts`, and sets those to the numbers of
    /// elements in the bins. What is outside the range, or is a NaN, is not counted.
    ///
    /// With floats, `low..=high` is NumPy's range. With integers the bins share out the values of the range,
    /// so `0..10` with 10 bins, or `..` for `u8` with 256, counts each value.
    #[doc(alias("bincount"))]
    fn histogram<T: Scalar, I: Count>(
        &self,
        x: impl Arg<In<T>>,
        range: impl RangeBounds<T>,
        mut counts: impl Arg<InOut<I>>,
    ) -> Result<&Self> {
        let range = (range.start_bound().cloned(), range.end_bound().cloned());
        histogram::histogram(
            self.stream(),
            DeviceSlice::of(&x),
            range,
            DeviceSliceMut::of(&mut counts),
        )
        .map(|()| self)
    }

    /// Sorts in ascending order, which for floats is that of `total_cmp`.
    fn sort<K: Scalar>(&self, mut keys: impl Arg<InOut<K>>) -> Result<&Self> {
        sort::keys(self.stream(), DeviceSliceMut::of(&mut keys)).map(|()| self)
    }

    /// Sorts the keys as [`sort`](Self::sort) does, and moves each value with its key. Equal keys keep their order.
    #[doc(alias("argsort", "sort_pairs"))]
    fn sort_by_key<K: Scalar, V: Pod + Send + Sync>(
        &self,
        mut keys: impl Arg<InOut<K>>,
        mut values: impl Arg<InOut<V>>,
    ) -> Result<&Self> {
        sort::pairs(self.stream(), DeviceSliceMut::of(&mut keys), DeviceSliceMut::of(&mut values))
            .map(|()| self)
    }

    /// Fills with numbers in [0, 1). `seed` is a `u64`, or a [`Philox`] with an offset.
    ///
    /// A graph keeps the seed, so each replay gives the same numbers.
    #[doc(alias("rand"))]
    fn fill_uniform<T: Float>(
        &self,
        mut out: impl Arg<InOut<T>>,
        seed: impl Into<Philox>,
    ) -> Result<&Self> {
        random::floats::<T, false>(
            "fill_uniform",
            self.stream(),
            DeviceSliceMut::of(&mut out),
            seed.into(),
        )
        .map(|()| self)
    }

    /// Fills with normal numbers of mean 0 and deviation 1.
    #[doc(alias("randn"))]
    fn fill_normal<T: Float>(
        &self,
        mut out: impl Arg<InOut<T>>,
        seed: impl Into<Philox>,
    ) -> Result<&Self> {
        random::floats::<T, true>(
            "fill_normal",
            self.stream(),
            DeviceSliceMut::of(&mut out),
            seed.into(),
        )
        .map(|()| self)
    }

    /// Fills with the generator's own bits.
    fn fill_bits<T: Scalar>(
        &self,
        mut out: impl Arg<InOut<T>>,
        seed: impl Into<Philox>,
    ) -> Result<&Self> {
        random::bits(self.stream(), DeviceSliceMut::of(&mut out), seed.into()).map(|()| self)
    }

    /// `c = alpha * a * b + beta * c`, for each matrix of a batch. With a `beta` of 0, `c` is not read.
    ///
    /// If `a` or `b` is a single matrix, it serves for the whole batch.
    #[doc(alias("matmul", "sgemm", "dgemm"))]
    fn gemm<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
        &self,
        alpha: C::Sum,
        a: Matrix<impl Arg<In<A>>, A>,
        b: Matrix<impl Arg<In<B>>, B>,
        beta: C::Sum,
        mut c: Matrix<impl Arg<InOut<C>>, C>,
    ) -> Result<&Self> {
        let product = Product { alpha, a: a.view(), b: b.view(), beta, c: c.view_mut("gemm")? };
        let Product {
            a: View { data: a, .. },
            b: View { data: b, .. },
            c: ViewMut { data: ref c, .. },
            ..
        } = product;
        check_operands!("gemm", self.stream(), [a, b] -> [c])?;
        multiply("gemm", self.stream(), product).map(|()| self)
    }

    /// `y = alpha * a * x + beta * y`. With a `beta` of 0, `y` is not read.
    ///
    /// For a batch of matrices, `y` has a vector for each, and `x` has one for each or one for all.
    #[doc(alias("matvec", "sgemv", "dgemv"))]
    fn gemv<A: Element<Sum = Y::Sum>, X: Element<Sum = Y::Sum>, Y: Element>(
        &self,
        alpha: Y::Sum,
        a: Matrix<impl Arg<In<A>>, A>,
        x: impl Arg<In<X>>,
        beta: Y::Sum,
        mut y: impl Arg<InOut<Y>>,
    ) -> Result<&Self> {
        let (View { data: a, shape }, x, y) =
            (a.view(), DeviceSlice::of(&x), DeviceSliceMut::of(&mut y));
        check_operands!("gemv", self.stream(), [a, x] -> [y])?;
        let Shape { batches, rows, columns, .. } = shape;
        let vectors = if x.len() == columns { 1 } else { batches };
        if vectors.checked_mul(columns) != Some(x.len())
            || batches.checked_mul(rows) != Some(y.len())
        {
            return Err(invalid!(
                "gemv: {shape} times {} elements cannot give {}",
                x.len(),
                y.len()
            ));
        }
        let b = View { data: x, shape: Shape::packed(vectors, columns, 1) };
        let c = ViewMut { data: y, shape: Shape::packed(batches, rows, 1) };
        multiply("gemv", self.stream(), Product { alpha, a: View { data: a, shape }, b, beta, c })
            .map(|()| self)
    }

    /// Writes the transpose of each matrix of `from` to `to`.
    fn transpose<T: Pod>(
        &self,
        from: Matrix<impl Arg<In<T>>, T>,
        mut to: Matrix<impl Arg<InOut<T>>, T>,
    ) -> Result<&Self> {
        let (View { data: from, shape: given }, ViewMut { data: to, shape }) =
            (from.view(), to.view_mut("transpose")?);
        check_operands!("transpose", self.stream(), [from] -> [to])?;
        if (given.batches, given.columns, given.rows) != (shape.batches, shape.rows, shape.columns)
        {
            return Err(invalid!("transpose: {given} cannot become {shape}"));
        }
        if !shape.is_empty() {
            product::copy(
                self.stream(),
                View { data: from, shape: given.transposed() },
                ViewMut { data: to, shape },
            )?;
        }
        Ok(self)
    }

    /// The discrete Fourier transform, as NumPy's `fftn`.
    ///
    /// `shape` has the 1 to 3 extents of a row-major array, and `from` holds any number of such arrays.
    fn fft<T: Float>(
        &self,
        from: impl Arg<In<Complex<T>>>,
        mut to: impl Arg<InOut<Complex<T>>>,
        shape: impl AsRef<[usize]>,
    ) -> Result<&Self> {
        let (from, to) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to));
        transform::<T, _, _>(self.stream(), Kind::Forward, shape.as_ref(), from, to).map(|()| self)
    }

    /// The inverse of [`fft`](Self::fft), which divides by the number of elements of an array.
    fn ifft<T: Float>(
        &self,
        from: impl Arg<In<Complex<T>>>,
        mut to: impl Arg<InOut<Complex<T>>>,
        shape: impl AsRef<[usize]>,
    ) -> Result<&Self> {
        let (from, to) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to));
        transform::<T, _, _>(self.stream(), Kind::Inverse, shape.as_ref(), from, to).map(|()| self)
    }

    /// The transform of real arrays, as NumPy's `rfftn`. A last extent of `n` becomes `n / 2 + 1`.
    fn rfft<T: Float>(
        &self,
        from: impl Arg<In<T>>,
        mut to: impl Arg<InOut<Complex<T>>>,
        shape: impl AsRef<[usize]>,
    ) -> Result<&Self> {
        let (from, to) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to));
        transform::<T, _, _>(self.stream(), Kind::RealForward, shape.as_ref(), from, to)
            .map(|()| self)
    }

    /// The inverse of [`rfft`](Self::rfft), as NumPy's `irfftn`. `shape` is that of the real array.
    fn irfft<T: Float>(
        &self,
        from: impl Arg<In<Complex<T>>>,
        mut to: impl Arg<InOut<T>>,
        shape: impl AsRef<[usize]>,
    ) -> Result<&Self> {
        let (from, to) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to));
        transform::<T, _, _>(self.stream(), Kind::RealInverse, shape.as_ref(), from, to)
            .map(|()| self)
    }
}

impl Ops for Stream {}

mod sealed {
    pub trait AsStream {
        fn stream(&self) -> &streamexecutor::Stream;
    }

    impl AsStream for streamexecutor::Stream {
        fn stream(&self) -> &Self {
            self
        }
    }
}
