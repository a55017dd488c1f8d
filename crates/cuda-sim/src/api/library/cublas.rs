//! cuBLAS's handles and its `Ex` products.

use std::collections::HashSet;
use std::ffi::c_void;

use super::{Floats, memory, new_binding, queue, round, rule};
use crate::api::Out;
use crate::api::context::synchronize;
use crate::driver::context::top;
use crate::driver::library::Blas;
use crate::driver::{Driver, Handle};
use crate::memory::{JUNK, Span};
use crate::ptx::Format;
use crate::status::{Result, Status};

const NOT_INITIALIZED: Status = Status(1);
const ALLOC_FAILED: Status = Status(3);
const INVALID_VALUE: Status = Status(7);
const ARCH_MISMATCH: Status = Status(8);
const EXECUTION_FAILED: Status = Status(13);
const NOT_SUPPORTED: Status = Status(15);

const TF32_MATH: i32 = 3;
const NO_REDUCED_REDUCTION: i32 = 16;
const LEAST_WORKSPACE: usize = 16 << 10;

fn blas(driver: &mut Driver, handle: Handle) -> Result<&mut Blas> {
    driver.blas.get_mut(&handle).ok_or_else(|| NOT_INITIALIZED.violation("the handle is not live"))
}

/// A matrix as it is passed: its `cublasOperation_t`, address, `cudaDataType`, leading dimension and
/// batch stride.
struct Passed(i32, u64, i32, i32, i64);

struct Matrix {
    floats: Floats,
    /// From one batch, row and column to the next.
    strides: [usize; 3],
}

impl Matrix {
    fn new(Passed(op, address, ty, ld, stride): Passed, shape: [usize; 3]) -> Result<Self> {
        rule((0..=2).contains(&op), INVALID_VALUE, "an operation is unknown")?;
        let stored_rows = shape[if op == 0 { 1 } else { 2 }];
        let is_long = usize::try_from(ld).is_ok_and(|ld| ld >= stored_rows.max(1));
        rule(is_long, INVALID_VALUE, "a leading dimension is too small")?;
        rule(stride >= 0, NOT_SUPPORTED, "the double has no negative strides")?;
        let format = match ty {
            0 => Format::F32,
            1 => Format::F64,
            2 => Format::F16,
            14 => Format::Bf16,
            _ => return Err(NOT_SUPPORTED.violation("the double has only real floats")),
        };
        let (ld, stride, size) = (ld as usize, stride as usize, Floats::size(format));
        let strides = if op == 0 { [stride, 1, ld] } else { [stride, ld, 1] };
        let last: usize = (0..3).map(|axis| (shape[axis] - 1) * strides[axis]).sum();
        let span = memory(address, (last + 1) * size, size, INVALID_VALUE)?;
        Ok(Self { floats: Floats { span, format }, strides })
    }

    fn index(&self, position: [usize; 3]) -> usize {
        position.iter().zip(self.strides).map(|(at, stride)| at * stride).sum()
    }

    fn get(&self, position: [usize; 3]) -> f64 {
        self.floats.get(self.index(position))
    }
}

/// The format of the sums and the factors, if cuBLAS has this combination of types.
fn sum_format(driver: &Driver, compute: i32, [a, b, c]: [Format; 3]) -> Result<Format> {
    let sum = match (compute, a) {
        (64 | 65, Format::F16) => Some(Format::F16),
        (68 | 69, Format::F16 | Format::Bf16 | Format::F32) => Some(Format::F32),
        (70 | 71, Format::F64) => Some(Format::F64),
        _ => None,
    };
    let sum = sum.filter(|&sum| a == b && (c == a || c == sum));
    let least = if a == Format::Bf16 { (8, 0) } else { (5, 0) };
    rule(driver.settings.capability >= least, ARCH_MISMATCH, "the GPU is too old for the type")?;
    sum.ok_or_else(|| NOT_SUPPORTED.violation("there is no such combination of types"))
}

/// # Safety
/// Each of `factors` is null, or points to a value of the compute type.
unsafe fn gemm(
    driver: &mut Driver,
    handle: Handle,
    sizes: [i32; 4],
    factors: [*const c_void; 2],
    [a, b, c]: [Passed; 3],
    (compute, algorithm): (i32, i32),
) -> Result {
    let stream = blas(driver, handle)?.binding.stream(EXECUTION_FAILED)?;
    rule(sizes.iter().all(|&size| size >= 0), INVALID_VALUE, "a size is negative")?;
    rule(!factors.contains(&std::ptr::null()), INVALID_VALUE, "alpha or beta is null")?;
    rule(!sizes.contains(&0), NOT_SUPPORTED, "the double has no empty products")?;
    rule(algorithm == -1, NOT_SUPPORTED, "the double has only the default algorithm")?;
    let [batches, m, n, k] = sizes.map(|size| size as usize);
    let a = Matrix::new(a, [batches, m, k])?;
    let (b, c) = (Matrix::new(b, [batches, k, n])?, Matrix::new(c, [batches, m, n])?);
    let sum = sum_format(driver, compute, [&a, &b, &c].map(|it| it.floats.format))?;
    // SAFETY: by this function's contract.
    let [alpha, beta] = factors.map(|factor| unsafe {
        match sum {
            Format::F64 => *factor.cast::<f64>(),
            Format::F32 => (*factor.cast::<f32>()).into(),
            _ => sum.widen((*factor.cast::<u16>()).into()),
        }
    });
    let results = move || (0..batches * m * n).map(move |i| [i / (m * n), i / n % m, i % n]);
    let places: HashSet<_> = results().map(|at| c.index(at)).collect();
    rule(places.len() == batches * m * n, INVALID_VALUE, "the batches of C overlap")?;

    let state = blas(driver, handle)?;
    let workspace = match state.workspace {
        Some((_, len)) if len < LEAST_WORKSPACE => return Err(ALLOC_FAILED.into()),
        Some((address, len)) => memory(address, len, 256, INVALID_VALUE)?,
        None => {
            let is_alone = *state.default_user.get_or_insert(stream) == stream;
            rule(is_alone, EXECUTION_FAILED, "two streams share the default workspace")?;
            Span::whole(state.binding.tables.clone())
        }
    };
    let spans = [&a.floats.span, &b.floats.span, &c.floats.span, &workspace].map(Span::clone);
    let is_apart =
        (2..4).all(|written| !spans[..written].iter().any(|it| it.overlaps(&spans[written])));
    rule(is_apart, INVALID_VALUE, "C or the workspace overlaps another argument")?;

    let is_tf32 = state.math_mode & !NO_REDUCED_REDUCTION == TF32_MATH && compute == 68;
    let partial = if state.math_mode & NO_REDUCED_REDUCTION == 0 { c.floats.format } else { sum };
    let input = move |x: f64| if is_tf32 { f64::from_bits(x.to_bits() >> 42 << 42) } else { x };
    queue(driver, (stream, EXECUTION_FAILED), spans.into(), move || {
        workspace.fill(JUNK);
        for [batch, i, j] in results() {
            let term = |p| input(a.get([batch, i, p])) * input(b.get([batch, p, j]));
            // The sum is split in two, and the halves meet in as narrow a type as is allowed.
            let halves = [0..k / 2, k / 2..k].map(|half| {
                round(partial, half.rev().fold(0.0, |total, p| round(sum, total + term(p))))
            });
            let product =
                if alpha == 0.0 { 0.0 } else { alpha * round(sum, halves[0] + halves[1]) };
            let old = if beta == 0.0 { 0.0 } else { beta * c.get([batch, i, j]) };
            c.floats.set(c.index([batch, i, j]), round(sum, product + old));
        }
    })
}

driver_functions! {
    [Context] fn cublasCreate_v2(driver, handle: Out<Handle>) {
        handle.set_with(|| {
            let binding = new_binding(driver, ALLOC_FAILED)?;
            Ok(driver.blas.add(Blas { binding, math_mode: 0, workspace: None, default_user: None }))
        })
    }

    [ContextToRelease] fn cublasDestroy_v2(driver, handle: Handle) {
        let binding = &blas(driver, handle)?.binding;
        let (context, tables) = (binding.context, binding.tables.clone());
        rule(context == top(), NOT_INITIALIZED, "another context is current")?;
        driver.blas.destroy(handle)?;
        let waited = synchronize(driver);
        driver.free(&tables);
        waited
    }

    [Context] fn cublasSetStream_v2(driver, handle: Handle, stream: Handle) {
        let state = blas(driver, handle)?;
        state.binding.set_stream(stream);
        state.workspace = None;
        Ok(())
    }

    [Context] fn cublasSetWorkspace_v2(driver, handle: Handle, address: u64, len: usize) {
        rule(address.is_multiple_of(256), INVALID_VALUE, "the workspace is misaligned")?;
        blas(driver, handle)?.workspace = Some((address, len));
        Ok(())
    }

    [Context] fn cublasSetMathMode(driver, handle: Handle, mode: i32) {
        let is_known = matches!(mode & !NO_REDUCED_REDUCTION, 0 | 2 | TF32_MATH);
        rule(is_known, INVALID_VALUE, "the mode is unknown")?;
        blas(driver, handle)?.math_mode = mode;
        Ok(())
    }

    [Context] fn cublasGemmEx(
        driver, handle: Handle, a_op: i32, b_op: i32, m: i32, n: i32, k: i32, alpha: *const c_void,
        a: u64, a_type: i32, lda: i32, b: u64, b_type: i32, ldb: i32, beta: *const c_void,
        c: u64, c_type: i32, ldc: i32, compute: i32, algorithm: i32,
    ) {
        let (a, b) = (Passed(a_op, a, a_type, lda, 0), Passed(b_op, b, b_type, ldb, 0));
        let matrices = [a, b, Passed(0, c, c_type, ldc, 0)];
        // SAFETY: the C caller vouches for the factors.
        unsafe { gemm(driver, handle, [1, m, n, k], [alpha, beta], matrices, (compute, algorithm)) }
    }

    [Context] fn cublasGemmStridedBatchedEx(
        driver, handle: Handle, a_op: i32, b_op: i32, m: i32, n: i32, k: i32, alpha: *const c_void,
        a: u64, a_type: i32, lda: i32, a_stride: i64, b: u64, b_type: i32, ldb: i32, b_stride: i64,
        beta: *const c_void, c: u64, c_type: i32, ldc: i32, c_stride: i64, batches: i32,
        compute: i32, algorithm: i32,
    ) {
        let (a, b) = (Passed(a_op, a, a_type, lda, a_stride), Passed(b_op, b, b_type, ldb, b_stride));
        let (matrices, sizes) = ([a, b, Passed(0, c, c_type, ldc, c_stride)], [batches, m, n, k]);
        // SAFETY: the C caller vouches for the factors.
        unsafe { gemm(driver, handle, sizes, [alpha, beta], matrices, (compute, algorithm)) }
    }
}
