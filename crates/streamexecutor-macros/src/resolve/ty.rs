//! Types as the front end sees them, before they are taken apart into scalars.

use std::rc::Rc;

use super::{StructId, limits};
use crate::ir::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(Scalar),
    Struct(StructId),
    Compound(Shape, Rc<[Ty]>),
    Never,
    /// A type or const parameter of the enclosing function.
    Param(usize),
    /// An inference variable of the enclosing function.
    Infer(usize),
    /// An array length or const argument.
    Known(i128),
    /// An array length or const argument that only rustc can evaluate.
    Symbol(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Tuple,
    /// Of an element and a length.
    Array,
    Slice,
    Ref {
        mutable: bool,
    },
    /// `Shared<T>`. `SharedMemory<T>` is this shape of a slice.
    Shared,
    /// Any range or iterator, of its item.
    Iter,
}

pub const BOOL: Ty = Ty::Scalar(Scalar::Bool);
pub const USIZE: Ty = Ty::Scalar(Scalar::Usize);

impl Shape {
    pub fn of(self, parts: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::Compound(self, parts.into_iter().collect())
    }
}

impl Ty {
    pub fn unit() -> Ty {
        Shape::Tuple.of([])
    }

    pub fn parts(&self) -> Option<(Shape, &[Ty])> {
        match self {
            Ty::Compound(shape, parts) => Some((*shape, parts)),
            _ => None,
        }
    }

    /// What `*` gives.
    pub fn target(&self) -> Option<&Ty> {
        match self.parts()? {
            (Shape::Ref { .. } | Shape::Shared, [target]) => Some(target),
            _ => None,
        }
    }

    /// The element of an array or a slice.
    pub fn element(&self) -> Option<&Ty> {
        match self.parts()? {
            (Shape::Array | Shape::Slice, [element, ..]) => Some(element),
            _ => None,
        }
    }

    /// Rebuilds the type from the top, passing each part through `replace` first. Gives `None` if
    /// the result would exceed [`limits::TYPE_SIZE`].
    pub fn rewrite(&self, replace: &mut dyn FnMut(&Ty) -> Ty) -> Option<Ty> {
        fn go(ty: &Ty, replace: &mut dyn FnMut(&Ty) -> Ty, budget: &mut usize) -> Option<Ty> {
            *budget = budget.checked_sub(1)?;
            Some(match replace(ty) {
                Ty::Compound(shape, parts) => {
                    let parts = parts.iter().map(|part| go(part, replace, budget));
                    Ty::Compound(shape, parts.collect::<Option<_>>()?)
                }
                other => other,
            })
        }
        go(self, replace, &mut { limits::TYPE_SIZE })
    }

    /// Puts the arguments, which hold no parameters of the same function, in place of parameters.
    pub fn substitute(&self, arguments: &[Ty]) -> Ty {
        match self {
            Ty::Param(index) => arguments.get(*index).unwrap_or(self).clone(),
            Ty::Compound(shape, parts) => shape.of(parts.iter().map(|p| p.substitute(arguments))),
            _ => self.clone(),
        }
    }
}

/// What the front end must tell apart among scalars.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Bool,
    Unsigned,
    Signed,
    Float,
    Half,
    Generic,
}

/// The family, and the width in bits (0 if generic).
pub fn classify(scalar: Scalar) -> (Family, u32) {
    let family = match scalar {
        Scalar::Bool => Family::Bool,
        Scalar::F32 | Scalar::F64 => Family::Float,
        Scalar::F16 | Scalar::Bf16 => Family::Half,
        Scalar::Generic(_) => Family::Generic,
        _ if scalar.is_unsigned() => Family::Unsigned,
        _ => Family::Signed,
    };
    (family, scalar.byte_size().map_or(0, |bytes| bytes as u32 * 8))
}

pub fn family(scalar: Scalar) -> Family {
    classify(scalar).0
}

pub fn is_integer(scalar: Scalar) -> bool {
    scalar.int_bits().is_some()
}

/// The signed or unsigned integer type of the same width.
pub fn integer_like(scalar: Scalar, signed: bool) -> Option<Scalar> {
    let (unsigned_type, signed_type) = match (scalar, classify(scalar).1) {
        (Scalar::Usize | Scalar::Isize, _) => (Scalar::Usize, Scalar::Isize),
        (_, 8) => (Scalar::U8, Scalar::I8),
        (_, 16) => (Scalar::U16, Scalar::I16),
        (_, 32) => (Scalar::U32, Scalar::I32),
        (_, 64) => (Scalar::U64, Scalar::I64),
        _ => return None,
    };
    Some(if signed { signed_type } else { unsigned_type })
}

/// `value as T`, for an integer type `T`.
pub fn wrap(value: i128, scalar: Scalar) -> i128 {
    let (family, bits) = classify(scalar);
    let unused = 128 - bits.max(1);
    match family {
        Family::Signed => value << unused >> unused,
        _ => ((value as u128) << unused >> unused) as i128,
    }
}

/// An associated constant of an integer type, such as `MAX`.
pub fn integer_constant(scalar: Scalar, name: &str) -> Option<i128> {
    let (bits, (min, max)) = (scalar.int_bits()?, scalar.int_range()?);
    match name {
        "ZERO" => Some(0),
        "ONE" => Some(1),
        "MIN" => Some(min),
        "MAX" => Some(max),
        "BITS" => Some(bits.into()),
        "SIGNED" => Some((min < 0).into()),
        _ => None,
    }
}

/// Whether the type has an inherent constant of this name, which comes before any trait's.
pub fn is_std_constant(scalar: Scalar, name: &str) -> bool {
    match family(scalar) {
        Family::Signed | Family::Unsigned => matches!(name, "MIN" | "MAX" | "BITS"),
        Family::Float => matches!(
            name,
            "MIN" | "MAX" | "INFINITY" | "NEG_INFINITY" | "NAN" | "EPSILON" | "MIN_POSITIVE"
        ),
        _ => false,
    }
}
