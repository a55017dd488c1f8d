//! Products of small whole numbers, which are exact in every type, in any layout.

use std::sync::{Barrier, mpsc};
use std::thread;

use streamexecutor::bytemuck::Pod;
use streamexecutor::half::{bf16, f16};
use streamexecutor::{Arg, Device, DeviceMemory, Graph, In, Result, Scalar, Stream};
use streamexecutor_ops::{Element, Libraries, Matrix, Ops, Provider};

pub trait Number: Element + Into<f64> {
    fn of(value: f64) -> Self {
        Self::from_sum(value.cast())
    }
}
impl Number for f16 {}
impl Number for bf16 {}
impl Number for f32 {}
impl Number for f64 {}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The batches, then `m`, `n` and `k`.
    pub sizes: [usize; 4],
    /// These are of `a`, `b` and `c`.
    pub transposed: [bool; 3],
    pub broadcast: [bool; 3],
    /// The elements before the slice, after each row and after each matrix.
    pub gaps: [usize; 3],
    pub alpha: f64,
    pub beta: f64,
}

pub const PLAIN: Case = Case {
    sizes: [1, 5, 3, 4],
    transposed: [false; 3],
    broadcast: [false; 3],
    gaps: [0; 3],
    alpha: 2.0,
    beta: -3.0,
};

/// Every combination of transposes, with and without gaps, batches and a `beta`.
pub fn layouts([m, n, k]: [usize; 3]) -> impl Iterator<Item = Case> {
    (0..64).flat_map(move |bits| {
        let bit = |index: usize| bits >> index & 1 == 1;
        let case = Case {
            sizes: [if bit(3) { 3 } else { 1 }, m, n, k],
            transposed: [0, 1, 2].map(bit),
            gaps: if bit(4) { [1, 3, 5] } else { [0; 3] },
            beta: if bit(5) { 0.0 } else { PLAIN.beta },
            ..PLAIN
        };
        let shared = bit(3).then_some(Case { broadcast: [bit(5), !bit(5), false], ..case });
        [case].into_iter().chain(shared)
    })
}

/// Where one of a case's matrices lies.
struct Layout {
    stored: [usize; 3],
    strides: [usize; 2],
    offset: usize,
    is_transposed: bool,
}

impl Layout {
    fn new(case: Case, index: usize) -> Self {
        let ([batches, m, n, k], [offset, after_row, after_matrix]) = (case.sizes, case.gaps);
        let (mut shape, is_transposed) = ([[m, k], [k, n], [m, n]][index], case.transposed[index]);
        shape.rotate_left(is_transposed.into());
        let stored = [if case.broadcast[index] { 1 } else { batches }, shape[0], shape[1]];
        let row_stride = shape[1] + after_row;
        Self {
            stored,
            strides: [shape[0] * row_stride + after_matrix, row_stride],
            offset,
            is_transposed,
        }
    }

    fn index(&self, batch: usize, row: usize, column: usize) -> usize {
        let (row, column) = if self.is_transposed { (column, row) } else { (row, column) };
        self.offset + batch % self.stored[0] * self.strides[0] + row * self.strides[1] + column
    }

    /// The memory ends with the last element, and has NaNs in its gaps.
    fn values(&self, random: &mut fastrand::Rng) -> Vec<f64> {
        let ([batches, rows, columns], mut values) = (self.stored, Vec::new());
        for (batch, row) in (0..batches * rows).map(|i| (i / rows, i % rows)) {
            values.resize(self.offset + batch * self.strides[0] + row * self.strides[1], f64::NAN);
            values.extend((0..columns).map(|_| f64::from(random.i8(-3..=3))));
        }
        values
    }

    fn matrix<T: Pod, M: Arg<In<T>>>(&self, memory: M) -> Result<Matrix<M, T>> {
        let matrix = Matrix::with_strides(memory, self.stored, self.strides)?;
        Ok(if self.is_transposed { matrix.transposed() } else { matrix })
    }
}

/// A case's memory, and what its output should hold.
pub struct Problem<A, B, C> {
    case: Case,
    layouts: [Layout; 3],
    values: [Vec<f64>; 3],
    memory: (DeviceMemory<A>, DeviceMemory<B>, DeviceMemory<C>),
}

fn upload<T: Number>(device: &Device, values: &[f64]) -> Result<DeviceMemory<T>> {
    device.upload(&Vec::from_iter(values.iter().map(|&value| T::of(value))))
}

impl<A: Number<Sum = C::Sum>, B: Number<Sum = C::Sum>, C: Number> Problem<A, B, C> {
    pub fn new(device: &Device, case: Case) -> Result<Self> {
        let (layouts, mut random) =
            ([0, 1, 2].map(|i| Layout::new(case, i)), fastrand::Rng::with_seed(1));
        let mut values = layouts.each_ref().map(|layout| layout.values(&mut random));
        // A NaN in a gap of the output could be overwritten with another unnoticed.
        for value in &mut values[2] {
            *value = if value.is_nan() {
                77.0
            } else if case.beta == 0.0 {
                f64::NAN
            } else {
                *value
            };
        }
        let memory =
            (upload(device, &values[0])?, upload(device, &values[1])?, upload(device, &values[2])?);
        Ok(Self { case, layouts, values, memory })
    }

    pub fn queue(&mut self, stream: &Stream) -> Result<()> {
        let ([a, b, c], Case { alpha, beta, .. }) = (&self.layouts, self.case);
        let a = a.matrix(self.memory.0.slice(a.offset..)?)?;
        let b = b.matrix(self.memory.1.slice(b.offset..)?)?;
        let c = c.matrix(self.memory.2.slice_mut(c.offset..)?)?;
        stream.gemm::<A, B, C>(alpha.cast(), a, b, beta.cast(), c).map(drop)
    }

    /// Checks that the product has been done so many times.
    pub fn check(&self, times: usize) -> Result<()> {
        let (Case { sizes: [batches, m, n, k], alpha, beta, .. }, [a, b, c]) =
            (self.case, &self.layouts);
        let mut expected = self.values[2].clone();
        for (batch, i, j) in (0..batches * m * n).map(|at| (at / (m * n), at / n % m, at % n)) {
            let term =
                |p| self.values[0][a.index(batch, i, p)] * self.values[1][b.index(batch, p, j)];
            let product = alpha * (0..k).map(term).sum::<f64>();
            let step =
                |old, _| C::of(if beta == 0.0 { product } else { product + beta * old }).into();
            let place = &mut expected[c.index(batch, i, j)];
            *place = (0..times).fold(*place, step);
        }
        let got = Vec::from_iter(self.memory.2.to_vec()?.into_iter().map(C::into));
        assert_eq!(got, expected, "{:?}", self.case);
        Ok(())
    }
}

pub fn check<A: Number<Sum = C::Sum>, B: Number<Sum = C::Sum>, C: Number>(
    device: &Device,
    cases: impl IntoIterator<Item = Case>,
    provider: Provider,
) -> Result<()> {
    let stream = device.create_stream()?;
    cases.into_iter().try_for_each(|case| {
        let mut problem = Problem::<A, B, C>::new(device, case)?;
        problem.queue(&stream)?;
        assert_eq!(Libraries::of(device)?.last_gemm(), Some(provider), "{case:?}");
        problem.check(1)
    })
}

/// A product waits behind a callback without blocking its caller, and a graph replays one on any stream.
pub fn check_held_and_recorded<T: Number>(
    device: &Device,
    case: Case,
    provider: Provider,
) -> Result<()> {
    let (first, second) = (device.create_stream()?, device.create_stream()?);
    let mut problem = Problem::<T, T, T>::new(device, case)?;
    let (release, released) = mpsc::channel::<()>();
    problem.queue(first.callback(move || _ = released.recv())?)?;
    problem.queue(&second)?;
    let recording = Graph::record(device)?;
    problem.queue(&recording)?;
    assert_eq!(Libraries::of(device)?.last_gemm(), Some(provider));
    let graph = recording.finish()?;
    drop(release);
    problem.check(2)?;
    first.replay(&graph)?;
    second.replay(&graph)?;
    problem.check(4)
}

/// Threads with streams of their own start the library at once, and keep each other's calls apart.
pub fn check_threads(device: &Device, case: Case, rounds: usize) -> Result<()> {
    let start = Barrier::new(4);
    let work = || {
        let stream = device.create_stream()?;
        let mut problem = Problem::<f32, f32, f32>::new(device, Case { beta: 1.0, ..case })?;
        start.wait();
        (0..rounds).try_for_each(|_| problem.queue(&stream))?;
        problem.check(rounds)
    };
    thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|it| it.join().unwrap())
    })
}
