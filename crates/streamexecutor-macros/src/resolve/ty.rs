//! Types as the front end sees them, before they are taken apart into scalars.

use std::rc::Rc;

use super::{AdtId, FunctionId, TraitId, limits};
use crate::ir::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(Scalar),
    /// A `u32` in the IR.
    Char,
    /// `i128` or `u128`: two `u64`s in the IR, the low one first.
    Wide {
        signed: bool,
    },
    /// A slice of bytes in the IR.
    Str,
    Compound(Shape, Rc<[Ty]>),
    Never,
    /// A type or const parameter of the enclosing item.
    Param(usize),
    /// An inference variable of the enclosing function.
    Infer(usize),
    /// An array length or const argument.
    Known(i128),
    /// An array length or const argument that only rustc can evaluate.
    Symbol(usize),
}

/// The parts of a type are its generic arguments, unless it says otherwise here.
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
    /// A struct or an enum.
    Adt(AdtId),
    /// The closure of this number in a function. Its parts are the tuple of its inputs, its output,
    /// and then the function's generic arguments.
    Closure(FunctionId, usize),
    Function(FunctionId),
    /// A tuple struct or a variant, as a function.
    Constructor(AdtId, usize),
    /// `fn(..) -> _`, of the tuple of its inputs and its output.
    Pointer,
    /// The `impl Trait` of this number in a function's result.
    Opaque(FunctionId, usize),
    /// The associated type of this number in a trait.
    Projection(TraitId, usize),
    /// The body of the `for` loop that is so deep among those being lowered, as a closure.
    LoopBody(usize),
}

/// A trait that a type implements, with what is said of its associated types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub id: TraitId,
    /// The type itself, and then the trait's arguments.
    pub arguments: Vec<Ty>,
    /// By their numbers in the trait.
    pub bindings: Vec<(usize, Ty)>,
}

pub const BOOL: Ty = Ty::Scalar(Scalar::Bool);
pub const U8: Ty = Ty::Scalar(Scalar::U8);
pub const USIZE: Ty = Ty::Scalar(Scalar::Usize);

impl Shape {
    pub fn of(self, parts: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::Compound(self, parts.into_iter().collect())
    }
}

impl Bound {
    pub fn new(id: TraitId, arguments: impl Into<Vec<Ty>>) -> Bound {
        Bound { id, arguments: arguments.into(), bindings: Vec::new() }
    }

    pub fn map(&self, mut change: impl FnMut(&Ty) -> Ty) -> Bound {
        let arguments = self.arguments.iter().map(&mut change).collect();
        let bindings = self.bindings.iter().map(|(index, ty)| (*index, change(ty))).collect();
        Bound { id: self.id, arguments, bindings }
    }

    pub fn substitute(&self, arguments: &[Ty]) -> Bound {
        self.map(|ty| ty.substitute(arguments))
    }
}

impl Ty {
    pub fn unit() -> Ty {
        Shape::Tuple.of([])
    }

    /// The number, `bool`, `char` or `str` of this name.
    pub fn named(name: &str) -> Option<Ty> {
        match name {
            "char" => Some(Ty::Char),
            "str" => Some(Ty::Str),
            "u128" | "i128" => Some(Ty::Wide { signed: name == "i128" }),
            _ => Scalar::named(name).map(Ty::Scalar),
        }
    }

    pub fn borrowed(self, mutable: bool) -> Ty {
        Shape::Ref { mutable }.of([self])
    }

    pub fn parts(&self) -> Option<(Shape, &[Ty])> {
        match self {
            Ty::Compound(shape, parts) => Some((*shape, parts)),
            _ => None,
        }
    }

    pub fn adt(&self) -> Option<(AdtId, &[Ty])> {
        match self.parts()? {
            (Shape::Adt(id), arguments) => Some((id, arguments)),
            _ => None,
        }
    }

    /// Whether it is a number, a `bool` or a `char`.
    pub fn is_primitive(&self) -> bool {
        matches!(self, Ty::Scalar(_) | Ty::Char | Ty::Wide { .. })
    }

    /// How many structs and enums stand one inside the other's arguments.
    pub fn adt_depth(&self) -> usize {
        let Some((shape, parts)) = self.parts() else { return 0 };
        usize::from(matches!(shape, Shape::Adt(_)))
            + parts.iter().map(Ty::adt_depth).max().unwrap_or(0)
    }

    pub fn is_unsized(&self) -> bool {
        matches!(self, Ty::Str | Ty::Compound(Shape::Slice, _))
    }

    /// What `*` gives without the help of `Deref`.
    pub fn target(&self) -> Option<&Ty> {
        match self.parts()? {
            (Shape::Ref { .. } | Shape::Shared, [target]) => Some(target),
            _ => None,
        }
    }

    /// What a reference is to.
    pub fn referent(&self) -> Option<&Ty> {
        self.target().filter(|_| !matches!(self, Ty::Compound(Shape::Shared, _)))
    }

    /// The element of an array or a slice.
    pub fn element(&self) -> Option<&Ty> {
        match self.parts()? {
            (Shape::Array | Shape::Slice, [element, ..]) => Some(element),
            _ => None,
        }
    }

    /// Whether the type, or any part of it, passes the test.
    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.parts().is_some_and(|(_, parts)| parts.iter().any(|p| p.any(test)))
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

    /// Puts the arguments in place of parameters.
    pub fn substitute(&self, arguments: &[Ty]) -> Ty {
        match self {
            Ty::Param(index) => arguments.get(*index).unwrap_or(self).clone(),
            Ty::Compound(shape, parts) if !arguments.is_empty() => {
                shape.of(parts.iter().map(|part| part.substitute(arguments)))
            }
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

/// The same for `i128` or `u128`, as the bits of an `i128`.
pub fn wide_constant(signed: bool, name: &str) -> Option<i128> {
    match name {
        "MIN" if signed => Some(i128::MIN),
        "MAX" => Some(if signed { i128::MAX } else { -1 }),
        "ZERO" | "MIN" => Some(0),
        "ONE" => Some(1),
        "BITS" => Some(128),
        "SIGNED" => Some(signed.into()),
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
