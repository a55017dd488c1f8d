//! Finds the integers that are made of a thread's position, and yet are the same throughout a warp.

use std::rc::Rc;

use super::{Level, Uniformity};
use crate::arithmetic;
use crate::kernel::{BinaryOp, Builtin, CompareOp, Expr, Kernel, Scalar, Value, WARP};

/// The zeros of a base that is zero.
const NO_BASE: u32 = u64::BITS;

/// An integer as a base that is the same throughout a warp, plus a known offset for each thread. It wraps.
#[derive(Clone)]
struct Shape {
    /// How many of the base's low bits are zero.
    zeros: u32,
    /// They repeat for as many threads as there are.
    offsets: Rc<[u64]>,
}

impl Shape {
    fn base(zeros: u32) -> Self {
        Self { zeros, offsets: [0].into() }
    }

    fn map(&self, zeros: u32, function: impl Fn(u64) -> u64) -> Self {
        Self { zeros, offsets: self.offsets.iter().copied().map(function).collect() }
    }

    fn zip(&self, other: &Self, zeros: u32, function: impl Fn(u64, u64) -> u64) -> Self {
        let pairs = self.offsets.iter().cycle().zip(other.offsets.iter().cycle());
        let len = self.offsets.len().max(other.offsets.len());
        Self { zeros, offsets: pairs.take(len).map(|(a, b)| function(*a, *b)).collect() }
    }

    fn constant(&self) -> Option<u64> {
        (self.zeros == NO_BASE && self.offsets.len() == 1).then(|| self.offsets[0])
    }

    /// How many low bits are zero in every thread.
    fn low_zeros(&self) -> u32 {
        self.offsets.iter().map(|offset| offset.trailing_zeros()).fold(self.zeros, u32::min)
    }

    /// How many low bits of the offsets differ within a warp.
    fn spread(&self) -> u32 {
        let warps = self.offsets.chunks(WARP);
        let differences = warps.flat_map(|warp| warp.iter().map(|offset| offset ^ warp[0]));
        u64::BITS - differences.fold(0, |all, bits| all | bits).leading_zeros()
    }

    /// The same integer, with only those bits in its offsets, if they cannot carry into the base.
    fn split(&self) -> Option<Self> {
        let low = self.spread();
        (low <= self.zeros && low < NO_BASE)
            .then(|| self.map(low, |offset| offset & !(u64::MAX << low)))
    }
}

pub struct Shapes(Vec<Option<Shape>>);

impl Shapes {
    pub fn new(kernel: &Kernel) -> Self {
        Self(vec![None; kernel.values.len()])
    }

    /// Gives the value's level in a warp, which is `level` unless its shape shows it to be uniform.
    pub fn define(
        &mut self,
        kernel: &Kernel,
        found: &Uniformity,
        value: Value,
        expr: &Expr,
        level: Level,
    ) -> Level {
        let of = |value: Value| match &self.0[value.0] {
            _ if kernel.type_of(value).int_range().is_none() => None,
            None => (found.value(value) == Level::Uniform).then(|| Shape::base(0)),
            known => known.clone(),
        };
        let ty = kernel.type_of(value);
        let shape = ty.int_range().and_then(|_| shape(kernel, ty, expr, of));
        let is_uniform = shape.as_ref().is_some_and(|shape| shape.spread() == 0);
        self.0[value.0] = shape;
        if is_uniform { Level::Uniform } else { level }
    }
}

fn shape(
    kernel: &Kernel,
    ty: Scalar,
    expr: &Expr,
    of: impl Fn(Value) -> Option<Shape>,
) -> Option<Shape> {
    Some(match *expr {
        Expr::Literal(bits) => Shape { zeros: NO_BASE, offsets: [bits].into() },
        Expr::Builtin(builtin, axis) => position(kernel, builtin, axis)?,
        Expr::Cast(a) => {
            let (from, a) = (kernel.type_of(a), of(a)?);
            let keeps_base = a.zeros == NO_BASE || ty.int_bits() <= from.int_bits();
            let a = if keeps_base { a } else { a.split()? };
            a.map(a.zeros, |offset| arithmetic::cast(from, ty, offset))
        }
        Expr::Binary(op, a, b) => binary(op, ty, of(a)?, of(b)?)?,
        Expr::Compare(op, a, b) => {
            let (ty, a, b) = (kernel.type_of(a), of(a)?, of(b)?);
            if a.zeros.min(b.zeros) == NO_BASE {
                return Some(a.zip(&b, NO_BASE, |a, b| arithmetic::compare(op, ty, a, b).into()));
            }
            let (run, bound) = match op {
                CompareOp::Lt | CompareOp::Ge => (a, b),
                CompareOp::Gt | CompareOp::Le => (b, a),
                CompareOp::Eq | CompareOp::Ne => return None,
            };
            let low = run.split()?.zeros;
            (bound.spread() == 0 && bound.low_zeros() >= low && Some(low) < ty.int_bits())
                .then(|| Shape::base(0))?
        }
        _ => return None,
    })
}

fn position(kernel: &Kernel, builtin: Builtin, axis: usize) -> Option<Shape> {
    let lanes = |zeros| Shape { zeros, offsets: (0..WARP as u64).collect() };
    let (block, whole) = ([0, 1, 2].map(|axis| kernel.known_block(axis)), WARP.ilog2());
    let is_global = builtin == Builtin::GlobalIdx;
    Some(match (builtin, block) {
        (Builtin::WarpIdx, _) => Shape::base(0),
        (Builtin::LaneIdx, _) => match kernel.known_threads() {
            Some(threads) => {
                Shape { zeros: NO_BASE, offsets: (0..threads).map(|at| at % WARP as u64).collect() }
            }
            None => lanes(NO_BASE),
        },
        (Builtin::BlockDim, _) if axis == 0 && kernel.is_warp_wide => Shape::base(whole),
        (Builtin::BlockIdx | Builtin::BlockDim | Builtin::GridDim, _) => return None,
        (_, [Some(x), Some(y), Some(z)]) => {
            let (stride, len) = [(1, x), (x, y), (x * y, z)][axis];
            let offsets = (0..x * y * z).map(|thread| thread / stride % len).collect();
            Shape { zeros: if is_global { len.trailing_zeros() } else { NO_BASE }, offsets }
        }
        _ if kernel.is_warp_wide || block[0].is_some_and(|x| x.trailing_zeros() >= whole) => {
            if axis == 0 { lanes(whole) } else { Shape::base(0) }
        }
        (Builtin::ThreadIdx, [_, Some(1), Some(1)]) if axis == 0 => lanes(whole),
        _ => return None,
    })
}

fn binary(op: BinaryOp, ty: Scalar, a: Shape, b: Shape) -> Option<Shape> {
    use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
    let apply = |a, b| arithmetic::binary(op, ty, a, b);
    let raised = |zeros: u32, by: u32| (zeros + by).min(NO_BASE - 1);
    if a.zeros.min(b.zeros) == NO_BASE || matches!(op, Add | Sub) {
        return Some(a.zip(&b, a.zeros.min(b.zeros), apply));
    }
    let swaps = matches!(op, Mul | And | Or | Xor) && a.constant().is_some();
    let (a, b) = if swaps { (b, a) } else { (a, b) };
    let bits = ty.int_bits()?;
    // Whether the operation sees only the bits of `a` above so many.
    let is_above = |zeros: u32| a.split().filter(|a| a.zeros <= zeros && b.spread() == 0);
    Some(match (op, b.constant()) {
        (Mul, Some(by)) => a.zip(&b, raised(a.zeros, by.trailing_zeros()), apply),
        (Mul, None) if a.spread() == 0 && b.spread() == 0 => {
            Shape::base(raised(a.low_zeros(), b.low_zeros()))
        }
        (Shl, Some(by)) => a.zip(&b, raised(a.zeros, by as u32 % bits), apply),
        (Shr, Some(by)) => is_above(by as u32 % bits).map(|_| Shape::base(0))?,
        (Div, _) if ty.is_unsigned() => is_above(b.low_zeros()).map(|_| Shape::base(0))?,
        (Rem, _) if ty.is_unsigned() => is_above(b.low_zeros())?,
        (And | Or | Xor, Some(mask)) => {
            let a = a.split()?;
            let zeros =
                if op == And { raised(a.zeros.max(mask.trailing_zeros()), 0) } else { a.zeros };
            a.map(zeros, |offset| apply(offset, mask) & !(u64::MAX << a.zeros))
        }
        _ => return None,
    })
}
