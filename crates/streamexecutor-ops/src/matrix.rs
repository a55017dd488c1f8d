//! Device memory as a matrix, or a batch of them.

use std::fmt;
use std::marker::PhantomData;

use streamexecutor::bytemuck::Pod;
use streamexecutor::{Arg, DeviceSlice, DeviceSliceMut, In, InOut, Result};

use crate::element::Element;
use crate::operand::invalid;

/// A row-major matrix of `T`, or a batch of them, in memory `M`: whatever a launch takes for a slice.
///
/// ```
/// use streamexecutor_ops::Matrix;
///
/// let x = streamexecutor::Device::best()?.zeros::<f32>(4 * 6)?;
/// let whole = Matrix::new(&x, 4, 6)?;
/// let columns_2_to_5 = Matrix::with_row_stride(x.slice(2..)?, 4, 3, 6)?;
/// let left_and_right = Matrix::with_strides(&x, [2, 4, 3], [3, 6])?;
/// assert_eq!(whole.transposed().shape(), [1, 6, 4]);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Matrix<M, T> {
    memory: M,
    shape: Shape,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod, M: Arg<In<T>>> Matrix<M, T> {
    /// A matrix that is the whole of the memory.
    pub fn new(memory: M, rows: usize, columns: usize) -> Result<Self> {
        Self::batched(memory, 1, rows, columns)
    }

    /// Matrices, one after the other, that are the whole of the memory.
    pub fn batched(memory: M, batches: usize, rows: usize, columns: usize) -> Result<Self> {
        let shape = Shape::packed(batches, rows, columns);
        let len = DeviceSlice::of(&memory).len();
        if shape.count() != Some(len) {
            return Err(invalid!("{len} elements cannot be {shape}; slice the memory to fit"));
        }
        Ok(Self { memory, shape, element: PhantomData })
    }

    /// A matrix whose rows start `row_stride` elements apart. The memory may go on past its end.
    #[doc(alias("lda", "leading_dimension", "pitch"))]
    pub fn with_row_stride(
        memory: M,
        rows: usize,
        columns: usize,
        row_stride: usize,
    ) -> Result<Self> {
        Self::with_strides(memory, [1, rows, columns], [0, row_stride])
    }

    /// Matrices that start `batch_stride` elements apart, and whose rows start `row_stride` apart.
    /// They may be interleaved, as the heads of an attention layer are. They may overlap if they are
    /// only read.
    pub fn with_strides(
        memory: M,
        [batches, rows, columns]: [usize; 3],
        [batch_stride, row_stride]: [usize; 2],
    ) -> Result<Self> {
        let shape =
            Shape { batches, rows, columns, batch_stride, row_stride, column_stride: 1 }.plain();
        let len = DeviceSlice::of(&memory).len();
        if rows > 1 && row_stride < columns {
            return Err(invalid!(
                "{shape} cannot have a row stride of {row_stride}, which is less than a row"
            ));
        }
        if shape.count().is_none() || shape.span().is_none_or(|span| span > len) {
            return Err(invalid!(
                "{len} elements cannot hold {shape} with a row stride of {row_stride} and a batch stride of {batch_stride}"
            ));
        }
        Ok(Self { memory, shape, element: PhantomData })
    }

    pub(crate) fn view(&self) -> View<'_, T> {
        View { data: DeviceSlice::of(&self.memory), shape: self.shape }
    }
}

impl<T, M> Matrix<M, T> {
    /// The same memory with rows and columns exchanged, in each matrix of a batch. Nothing is copied.
    pub fn transposed(self) -> Self {
        Self { shape: self.shape.transposed(), ..self }
    }

    /// The numbers of matrices, rows and columns.
    pub fn shape(&self) -> [usize; 3] {
        [self.shape.batches, self.shape.rows, self.shape.columns]
    }
}

impl<T: Pod, M: Arg<InOut<T>>> Matrix<M, T> {
    pub(crate) fn view_mut(&mut self, call: &str) -> Result<ViewMut<'_, T>> {
        let shape @ Shape { batch_stride, .. } = self.shape;
        if !shape.is_one_to_one() {
            return Err(invalid!(
                "{call}: the output is {shape}, and they overlap with a batch stride of {batch_stride}"
            ));
        }
        Ok(ViewMut { data: DeviceSliceMut::of(&mut self.memory), shape })
    }
}

/// Where the elements of a batch of matrices are. One of the last two strides is 1, and the other is
/// no less than a row or a column. A batch of one has a stride of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub batches: usize,
    pub rows: usize,
    pub columns: usize,
    pub batch_stride: usize,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl Shape {
    pub fn packed(batches: usize, rows: usize, columns: usize) -> Self {
        let batch_stride = rows.saturating_mul(columns);
        Self { batches, rows, columns, batch_stride, row_stride: columns, column_stride: 1 }.plain()
    }

    /// The same row-major shape, with the usual values for strides that nothing is multiplied by.
    fn plain(self) -> Self {
        let batch_stride = if self.batches > 1 { self.batch_stride } else { 0 };
        let row_stride = if self.rows > 1 { self.row_stride } else { self.columns };
        Self { batch_stride, row_stride: row_stride.max(1), ..self }
    }

    pub fn transposed(self) -> Self {
        let Self { rows, columns, row_stride, column_stride, .. } = self;
        Self {
            rows: columns,
            columns: rows,
            row_stride: column_stride,
            column_stride: row_stride,
            ..self
        }
    }

    pub fn is_empty(self) -> bool {
        self.axes().iter().any(|&(_, len)| len == 0)
    }

    /// Each axis's stride and length.
    fn axes(self) -> [(usize, usize); 3] {
        [
            (self.batch_stride, self.batches),
            (self.row_stride, self.rows),
            (self.column_stride, self.columns),
        ]
    }

    /// The number of elements, unless that overflows.
    fn count(self) -> Option<usize> {
        self.rows.checked_mul(self.columns)?.checked_mul(self.batches)
    }

    /// The elements from the first to the last, unless that overflows.
    fn span(self) -> Option<usize> {
        let reach = |span: usize, (stride, len): (usize, usize)| {
            span.checked_add(stride.checked_mul(len - 1)?)
        };
        if self.is_empty() { Some(0) } else { self.axes().into_iter().try_fold(1, reach) }
    }

    /// Whether each axis steps over all those with smaller strides, so that no place is used twice.
    fn is_one_to_one(self) -> bool {
        let mut axes = self.axes();
        axes.sort_unstable();
        let step = |span, (stride, len): (usize, usize)| {
            (len == 1 || stride >= span).then(|| span + stride * (len - 1))
        };
        self.is_empty() || axes.into_iter().try_fold(1, step).is_some()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { batches: 1, rows, columns, .. } => write!(f, "a matrix of {rows}×{columns}"),
            Self { batches, rows, columns, .. } => {
                write!(f, "{batches} matrices of {rows}×{columns}")
            }
        }
    }
}

/// Matrices that are read. The slice holds them, and may go on past them.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub data: DeviceSlice<'a, T>,
    pub shape: Shape,
}

/// Matrices that are written. No two elements have one place, and what lies between them is kept.
pub struct ViewMut<'a, T> {
    pub data: DeviceSliceMut<'a, T>,
    pub shape: Shape,
}

/// `c = alpha * a * b + beta * c`. The shapes agree, all have `c`'s number of batches, and `c` is not
/// empty. With a `beta` of zero, `c` is not read.
pub struct Product<'a, A, B, C: Element> {
    pub alpha: C::Sum,
    pub a: View<'a, A>,
    pub b: View<'a, B>,
    pub beta: C::Sum,
    pub c: ViewMut<'a, C>,
}

/// Checks the shapes of a product, and repeats a single matrix `a` or `b` for each one of `c`.
pub fn fit_product(call: &str, a: &mut Shape, b: &mut Shape, c: Shape) -> Result<()> {
    let fits = |it: &Shape| it.batches == 1 || it.batches == c.batches;
    if (a.columns, a.rows, b.columns) != (b.rows, c.rows, c.columns) || !fits(a) || !fits(b) {
        return Err(invalid!("{call}: {a} times {b} cannot give {c}"));
    }
    (a.batches, b.batches) = (c.batches, c.batches);
    Ok(())
}
