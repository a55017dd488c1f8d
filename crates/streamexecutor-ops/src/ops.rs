//! The operations, as methods of a stream.

use num_complex::Complex;
use streamexecutor::bytemuck::Pod;
use streamexecutor::{Arg, DeviceSlice, DeviceSliceMut, Float, In, InOut, Result, Stream};

use crate::element::Element;
use crate::matrix::{Matrix, Product, Shape, View, ViewMut, fit_product};
use crate::operand::{check_operands, invalid};
use crate::transform::{Kind, Transform};
use crate::{fft, library, product};

/// Ready-made operations on a [`Stream`], or on a recording.
///
/// Each call queues work and returns, as [`Stream::copy`] does. Sources come before destinations, and
/// a slice is whatever a launch takes for one. A destination overlaps no other operand. Shapes that
/// do not agree are an `InvalidArgument`, and nothing is queued.
pub trait Ops: sealed::AsStream {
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
        let run = |stream: &_, shape, from: DeviceSlice<'_, T>, to: DeviceSliceMut<'_, T>| {
            fft::complex(stream, shape, from, to, false)
        };
        transform(self.stream(), Kind::Forward, shape.as_ref(), from, to, run).map(|()| self)
    }

    /// The inverse of [`fft`](Self::fft), which divides by the number of elements of an array.
    fn ifft<T: Float>(
        &self,
        from: impl Arg<In<Complex<T>>>,
        mut to: impl Arg<InOut<Complex<T>>>,
        shape: impl AsRef<[usize]>,
    ) -> Result<&Self> {
        let (from, to) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to));
        let run = |stream: &_, shape, from: DeviceSlice<'_, T>, to: DeviceSliceMut<'_, T>| {
            fft::complex(stream, shape, from, to, true)
        };
        transform(self.stream(), Kind::Inverse, shape.as_ref(), from, to, run).map(|()| self)
    }

    /// The transform of real arrays, as NumPy's `rfftn`. A last extent of `n` becomes `n / 2 + 1`.
    fn rfft<T: Float>(
        &self,
        from: impl Arg<In<T>>,
        mut to: impl Arg<InOut<Complex<T>>>,
        shape: impl AsRef<[usize]>,
    ) -> Result<&Self> {
        let (from, to) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to));
        transform::<T, _, _>(
            self.stream(),
            Kind::RealForward,
            shape.as_ref(),
            from,
            to,
            fft::real_forward,
        )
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
        transform::<T, _, _>(
            self.stream(),
            Kind::RealInverse,
            shape.as_ref(),
            from,
            to,
            fft::real_inverse,
        )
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

fn multiply<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
    call: &str,
    stream: &Stream,
    mut product: Product<'_, A, B, C>,
) -> Result<()> {
    fit_product(call, &mut product.a.shape, &mut product.b.shape, product.c.shape)?;
    if product.c.shape.is_empty() || library::gemm(stream, &mut product)? {
        return Ok(());
    }
    product::gemm(stream, product)
}

/// `own` is our transform, for when no library does it. Complex numbers reach both as pairs of `T`.
fn transform<T: Float, X: Pod, Y: Pod>(
    stream: &Stream,
    kind: Kind,
    shape: &[usize],
    from: DeviceSlice<'_, X>,
    to: DeviceSliceMut<'_, Y>,
    own: impl FnOnce(&Stream, Transform, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>) -> Result<()>,
) -> Result<()> {
    check_operands!(kind.call(), stream, [from] -> [to])?;
    let Some(shape) = Transform::new(kind, shape, from.len(), to.len())? else { return Ok(()) };
    let (from, mut to) = (from.cast()?, to.cast()?);
    if library::fft(stream, kind, shape, from, &mut to)? {
        Ok(())
    } else {
        own(stream, shape, from, to)
    }
}
