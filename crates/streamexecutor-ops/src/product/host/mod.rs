//! Products and copies on the host, as plain Rust.
//!
//! A product is packed and blocked as in BLIS, except that each worker takes a rectangle of `c`
//! and packs for itself, so that workers never wait for each other.

mod block;
mod copy;
mod factor;
mod finish;
mod line;
mod multiply;
#[cfg(target_arch = "aarch64")]
mod neon;
mod pack;
mod share;
#[cfg(test)]
mod tests;
mod tiles;
mod unit;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use streamexecutor::{In, InOut, Result, Stream};

use self::block::Scale;
pub use self::copy::copy;
pub use self::finish::finish;
use self::multiply::{Operand, Problem};
use self::vector::Sum;
use super::slices::Slices;
use crate::element::Element;
use crate::matrix::{Product, Shape};
use crate::simd::Isa;

/// Enough slices for 32 workers, if the outputs alone cannot occupy them.
pub fn slices(a: Shape, b: Shape) -> Slices {
    let (m, n, k) = (a.rows, b.columns, a.columns);
    let (long, is_along_depth) =
        if m == 1 { (n, b.row_stride == 1) } else { (m, a.column_stride == 1) };
    let (tasks, least) = match (m.min(n), is_along_depth) {
        (1, true) => (long.div_ceil(16), 4096),
        // Whole rows stream from memory faster than parts of them.
        (1, false) => (long.div_ceil(4096), 128),
        _ => (m.div_ceil(32) * n.div_ceil(32), 1024),
    };
    Slices::new(k, 32 / (tasks * a.batches), least.max((1 << 16) / (m * n)))
}

/// Queues a product whose `c` has a matrix for each slice of each batch.
pub fn multiply<S: Sum, A: Element<Sum = S>, B: Element<Sum = S>>(
    stream: &Stream,
    Product { alpha, a, b, beta, c }: Product<'_, A, B, S>,
    slices: Slices,
) -> Result<()> {
    let (isa, shapes) = (Isa::of(stream.device()), (a.shape, b.shape, c.shape));
    let args = (a.data, b.data, c.data);
    stream.run_on_host::<(In<A>, In<B>, InOut<S>)>("gemm", args, move |cores, (a, b, c)| {
        let a = Operand { data: &(a, isa), shape: shapes.0 };
        let b = Operand { data: &(b, isa), shape: shapes.1 };
        let problem = Problem { a, b, c: shapes.2, scale: Scale { alpha, beta }, slices };
        problem.run(isa, c, cores.count(), |tasks, task| cores.for_each(0..tasks, task));
    })?;
    Ok(())
}
