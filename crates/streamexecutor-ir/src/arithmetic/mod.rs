//! What each operation gives for one thread. Every scalar is its bits, zero-extended.
//!
//! Nothing here panics, whatever the bits: a thread that is switched off computes too.

mod halves;

use crate::kernel::{AtomicOp, BinaryOp, Check, CompareOp, Expr, Kernel, Scalar, UnaryOp, Value};

/// Its C library's `fma` and `round` round twice, and some other functions lose digits.
const IS_MINGW: bool = cfg!(all(windows, target_env = "gnu"));

/// Evaluates `$body` with the operands as floats of type `$ty`, and gives the result's bits.
macro_rules! in_floats {
    ($ty:expr, |$($operand:ident),*| $body:expr) => {
        if $ty == Scalar::F32 {
            $(let $operand = f32::from_bits($operand as u32);)*
            u64::from(f32::to_bits($body))
        } else {
            $(let $operand = f64::from_bits($operand);)*
            f64::to_bits($body)
        }
    };
}

fn width(ty: Scalar) -> u32 {
    ty.int_bits().unwrap_or(1)
}

fn wrap(ty: Scalar, bits: u64) -> u64 {
    bits & u64::MAX >> (64 - width(ty))
}

fn saturate(ty: Scalar, number: i128) -> u64 {
    let (min, max) = ty.int_range().unwrap_or_default();
    wrap(ty, number.clamp(min, max) as u64)
}

/// Exact for either type.
fn widened(ty: Scalar, bits: u64) -> f64 {
    if ty == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub fn unary(op: UnaryOp, ty: Scalar, a: u64) -> u64 {
    use UnaryOp::*;
    if ty.is_float() {
        return in_floats!(ty, |a| match op {
            Neg => -a,
            Abs => a.abs(),
            Sqrt => a.sqrt(),
            InverseSqrt => a.sqrt().recip(),
            Floor => a.floor(),
            Ceil => a.ceil(),
            Trunc => a.trunc(),
            Round if IS_MINGW => libm::round(a as _) as _,
            Round => a.round(),
            RoundTiesEven => a.round_ties_even(),
            Exp => a.exp(),
            Exp2 => a.exp2(),
            ExpM1 => a.exp_m1(),
            Ln => a.ln(),
            Log2 => a.log2(),
            Log10 => a.log10(),
            Ln1p => a.ln_1p(),
            Sin if IS_MINGW => libm::sin(a as _) as _,
            Cos if IS_MINGW => libm::cos(a as _) as _,
            Tan if IS_MINGW => libm::tan(a as _) as _,
            Sin => a.sin(),
            Cos => a.cos(),
            Tan => a.tan(),
            Asin => a.asin(),
            Acos => a.acos(),
            Atan => a.atan(),
            Sinh => a.sinh(),
            Cosh => a.cosh(),
            Tanh => a.tanh(),
            Cbrt => a.cbrt(),
            Erf => libm::erf(a as _) as _,
            Erfc => libm::erfc(a as _) as _,
            Not | CountOnes | LeadingZeros | TrailingZeros | ReverseBits | SwapBytes => {
                unreachable!("the kernel is valid")
            }
        });
    }
    let spare = 64 - width(ty);
    let result = match op {
        Neg => a.wrapping_neg(),
        Not => !a,
        Abs => ty.integer(a).unsigned_abs() as u64,
        CountOnes => a.count_ones().into(),
        LeadingZeros => (a << spare).leading_zeros().min(width(ty)).into(),
        TrailingZeros => a.trailing_zeros().min(width(ty)).into(),
        ReverseBits => a.reverse_bits() >> spare,
        SwapBytes => a.swap_bytes() >> spare,
        _ => unreachable!("the kernel is valid"),
    };
    wrap(ty, result)
}

#[inline]
pub fn binary(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    if ty.is_float() {
        return in_floats!(ty, |a, b| match op {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Rem => a % b,
            // On Arm, Rust's own do not pass over a signalling NaN.
            Min | Max if a.is_nan() => b,
            Min | Max if b.is_nan() => a,
            Min => a.min(b),
            Max => a.max(b),
            Copysign => a.copysign(b),
            Powf if IS_MINGW => libm::pow(a as _, b as _) as _,
            Powf => a.powf(b),
            Atan2 => a.atan2(b),
            Hypot => a.hypot(b),
            And | Or | Xor | Shl | Shr | SaturatingAdd | SaturatingSub | MulHigh => {
                unreachable!("the kernel is valid")
            }
        });
    }
    let amount = || b % u64::from(width(ty));
    let result = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        MulHigh => a.wrapping_mul(b) >> 32,
        Div => ty.integer(a).checked_div(ty.integer(b)).unwrap_or(0) as u64,
        Rem => ty.integer(a).checked_rem(ty.integer(b)).unwrap_or(0) as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << amount(),
        Shr => (ty.integer(a) >> amount()) as u64,
        Min => ty.integer(a).min(ty.integer(b)) as u64,
        Max => ty.integer(a).max(ty.integer(b)) as u64,
        SaturatingAdd => saturate(ty, ty.integer(a) + ty.integer(b)),
        SaturatingSub => saturate(ty, ty.integer(a) - ty.integer(b)),
        Copysign | Powf | Atan2 | Hypot => unreachable!("the kernel is valid"),
    };
    wrap(ty, result)
}

#[inline]
pub fn compare(op: CompareOp, ty: Scalar, a: u64, b: u64) -> bool {
    let order = match ty.is_float() {
        true => widened(ty, a).partial_cmp(&widened(ty, b)),
        false => Some(ty.integer(a).cmp(&ty.integer(b))),
    };
    let Some(order) = order else { return op == CompareOp::Ne };
    match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
        CompareOp::Gt => order.is_gt(),
        CompareOp::Ge => order.is_ge(),
    }
}

pub fn mul_add(ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
    in_floats!(ty, |a, b, c| match ty {
        Scalar::F32 if IS_MINGW => libm::fmaf(a as _, b as _, c as _) as _,
        _ if IS_MINGW => libm::fma(a as _, b as _, c as _) as _,
        _ => a.mul_add(b, c),
    })
}

pub fn cast(from: Scalar, to: Scalar, a: u64) -> u64 {
    match (from, to) {
        _ if from == to => a,
        (Scalar::F16, _) => halves::from_f16(a as u16).to_bits().into(),
        (Scalar::Bf16, _) => halves::from_bf16(a as u16).to_bits().into(),
        (_, Scalar::F16) => halves::to_f16(f32::from_bits(a as u32)).into(),
        (_, Scalar::Bf16) => halves::to_bf16(f32::from_bits(a as u32)).into(),
        _ => match (from.is_float(), to.is_float()) {
            (true, true) if to == Scalar::F32 => (widened(from, a) as f32).to_bits().into(),
            (true, true) => widened(from, a).to_bits(),
            (false, true) if to == Scalar::F32 => (from.integer(a) as f32).to_bits().into(),
            (false, true) => (from.integer(a) as f64).to_bits(),
            (true, false) => saturate(to, widened(from, a) as i128),
            (false, false) => wrap(to, from.integer(a) as u64),
        },
    }
}

/// An integer or a `bool` that is computed from others alone, if those are known.
pub fn integer(
    kernel: &Kernel,
    ty: Scalar,
    expr: &Expr,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    Some(match *expr {
        Expr::Literal(bits) => bits,
        Expr::Unary(op, a) => unary(op, ty, known(a)?),
        Expr::Binary(op, a, b) => binary(op, ty, known(a)?, known(b)?),
        Expr::Compare(op, a, b) => compare(op, kernel.type_of(a), known(a)?, known(b)?).into(),
        Expr::Select(condition, a, b) => known(if known(condition)? != 0 { a } else { b })?,
        Expr::Cast(a) => cast(kernel.type_of(a), ty, known(a)?),
        _ => return None,
    })
}

/// Whether a check holds. Its operands have the type `ty`.
#[inline]
pub fn holds(check: Check, ty: Scalar, a: u64, b: u64) -> bool {
    match check {
        Check::Below(..) => a < b,
        Check::AtMost(..) => a <= b,
        Check::NonZero(_) => ty.is_float() || a != 0,
        Check::NoOverflow(..) => {
            ty.int_range().is_none_or(|(min, _)| (ty.integer(a), ty.integer(b)) != (min, -1))
        }
        Check::True(_) => a != 0,
    }
}

/// What an atomic leaves in its place. `bits_of` gives the thread's values.
pub fn atomic(
    op: AtomicOp,
    ty: Scalar,
    old: u64,
    operand: u64,
    bits_of: impl Fn(Value) -> u64,
) -> u64 {
    let op = match op {
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Sub => BinaryOp::Sub,
        AtomicOp::Min => BinaryOp::Min,
        AtomicOp::Max => BinaryOp::Max,
        AtomicOp::And => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        AtomicOp::CompareExchange(expected) if bits_of(expected) != old => return old,
        AtomicOp::Swap | AtomicOp::Store | AtomicOp::CompareExchange(_) => return operand,
        AtomicOp::Load => return old,
    };
    binary(op, ty, old, operand)
}
