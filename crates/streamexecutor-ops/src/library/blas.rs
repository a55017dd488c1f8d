//! A product in the terms of BLAS, whose matrices are column-major.

use streamexecutor::{ArgList, DeviceMemory, DeviceSlice, DeviceSliceMut, Result, Scalar};

use crate::element::{Element, Format};
use crate::matrix::{Product, Shape};

/// How a matrix lies in its slice, in elements.
#[derive(Clone, Copy)]
pub struct Storage {
    pub format: Format,
    pub is_transposed: bool,
    /// The leading dimension.
    pub ld: usize,
    pub batch_stride: usize,
}

impl Storage {
    #[inline]
    fn new(format: Format, shape: Shape) -> Self {
        let is_transposed = shape.row_stride != 1 || shape.column_stride < shape.rows;
        let ld = if is_transposed { shape.row_stride } else { shape.column_stride };
        Self { format, is_transposed, ld, batch_stride: shape.batch_stride }
    }
}

/// `c = alpha * a * b + beta * c`, where `c` is `m` by `n` and is not transposed.
#[derive(Clone, Copy)]
pub struct Gemm {
    pub batches: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub alpha: f64,
    pub beta: f64,
    /// Of `a`, `b` and `c`.
    pub storage: [Storage; 3],
}

/// The bytes of `a` and `b`, and of `c`.
pub struct Operands<'a>(pub [DeviceSlice<'a, u8>; 2], pub DeviceSliceMut<'a, u8>);

impl Gemm {
    pub fn of<'a, A: Element, B: Element, C: Element>(
        product: &'a mut Product<'_, A, B, C>,
    ) -> Result<(Self, Operands<'a>)> {
        let Product { alpha, a, b, beta, c } = product;
        let (mut inputs, mut formats) =
            ([a.data.cast()?, b.data.cast()?], [A::FORMAT, B::FORMAT, C::FORMAT]);
        let mut shapes = [a.shape, b.shape, c.shape];
        // The transpose of a product is that of the transposes, in the other order.
        if Storage::new(C::FORMAT, c.shape).is_transposed {
            shapes = [b.shape, a.shape, c.shape].map(Shape::transposed);
            inputs.swap(0, 1);
            formats.swap(0, 1);
        }
        let [Shape { columns: k, .. }, _, Shape { batches, rows: m, columns: n, .. }] = shapes;
        let storage = [0, 1, 2].map(|index| Storage::new(formats[index], shapes[index]));
        let gemm = Self { batches, m, n, k, alpha: alpha.cast(), beta: beta.cast(), storage };
        Ok((gemm, Operands(inputs, c.data.slice_mut(..)?.cast()?)))
    }
}

impl<'a> Operands<'a> {
    /// `a`, `b`, `c` and a work area.
    #[inline]
    pub fn with(self, work: &'a mut DeviceMemory<u8>) -> ArgList<'a> {
        let (Self([a, b], c), mut list) = (self, ArgList::new());
        list.input(a).input(b).in_out(c).in_out(work);
        list
    }
}
