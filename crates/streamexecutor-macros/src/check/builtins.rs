//! Which of the prelude's functions a type has, and where Rust defines each.

use proc_macro2::Span;
use syn::Error;

use super::Checker;
use super::choice::Candidate;
use super::infer::Class;
use super::tree::Definition;
use crate::resolve::ty::{Family, Shape, Ty, family};

const ONLY_SIGNED: &[&str] = &[
    "abs",
    "signum",
    "unsigned_abs",
    "wrapping_abs",
    "is_positive",
    "is_negative",
    "cast_unsigned",
    "wrapping_add_unsigned",
];

const ONLY_UNSIGNED: &[&str] = &[
    "is_power_of_two",
    "next_power_of_two",
    "is_multiple_of",
    "next_multiple_of",
    "div_ceil",
    "cast_signed",
    "wrapping_add_signed",
];

impl Checker<'_> {
    /// The built-in method or associated function of this name, for exactly this type.
    pub(super) fn builtin_of(&mut self, ty: &Ty, name: &str) -> Option<Candidate> {
        let ty = self.table.head(ty);
        let groups = self.groups(&ty).iter().chain(&["scalar", "any"]);
        let (group, id) =
            groups.into_iter().find_map(|&g| Some((g, self.program.builtin(g, name)?)))?;
        let family = match (&ty, self.table.class(&ty)) {
            (Ty::Scalar(scalar), _) => Some(family(*scalar)),
            (Ty::Param(_), _) => Some(Family::Generic),
            _ => None,
        };
        let is_integer = self.groups(&ty).first() == Some(&"integer");
        let of_trait = match (group, name, family, ty.parts().map(|(shape, _)| shape)) {
            (_, _, Some(Family::Unsigned), _) if ONLY_SIGNED.contains(&name) => return None,
            (_, _, Some(Family::Signed), _) if ONLY_UNSIGNED.contains(&name) => return None,
            (_, "to_f64", Some(Family::Float), _) => return None,
            ("slice", "len" | "is_empty", _, Some(Shape::Shared)) => None,
            ("slice", _, _, Some(Shape::Shared)) => return None,
            ("slice", _, _, shape) if (shape == Some(Shape::Array)) != name.starts_with("as_") => {
                return None;
            }
            ("scalar" | "any", _, _, Some(Shape::Slice)) => return None,
            (_, "clone", _, Some(Shape::Ref { mutable: true } | Shape::Shared)) => return None,
            ("iterator", "contains", _, Some(Shape::Ref { .. })) => return None,
            ("iterator", "contains", ..) => None,
            ("iterator", ..) => Some("Iterator"),
            (_, "clone", ..) => Some("Clone"),
            (_, "default", ..) => Some("Default"),
            (_, "zeroed", ..) => Some("Zeroable"),
            (_, "from", ..) => Some("From"),
            (_, "into", ..) => Some("Into"),
            (_, "cast", ..) => Some("Scalar"),
            (_, _, Some(Family::Half), _) => None,
            (_, "to_f32" | "from_f32", ..) => Some("FloatStorage"),
            (_, "min" | "max" | "clamp", ..) if is_integer || self.is_ordered(&ty) => Some("Ord"),
            ("number", _, Some(Family::Generic), _) => Some("Arithmetic"),
            (_, _, Some(Family::Generic), _) => Some("Real"),
            _ => None,
        };
        let subject = (!matches!(group, "slice" | "iterator")).then(|| ty.clone());
        let definition = match of_trait {
            Some(name) => Definition::Trait(ty, self.program.library_trait(name, [])),
            None => Definition::Inherent(ty),
        };
        Some(Candidate { id, definition, subject })
    }

    /// The prelude's groups for this type, beside those for all types.
    fn groups(&self, ty: &Ty) -> &'static [&'static str] {
        const INTEGER: &[&str] = &["integer", "number"];
        const FLOAT: &[&str] = &["float", "number", "storage"];
        match (ty, self.table.class(ty)) {
            (_, Some(Class::Integer)) => INTEGER,
            (_, Some(Class::Float)) => FLOAT,
            (Ty::Scalar(scalar), _) => match family(*scalar) {
                Family::Signed | Family::Unsigned => INTEGER,
                Family::Float | Family::Generic => FLOAT,
                Family::Half => &["storage"],
                Family::Bool => &[],
            },
            (Ty::Param(_), _) if self.table.generic_literals => {
                &["float", "number", "storage", "integer"]
            }
            (Ty::Param(_), _) => FLOAT,
            (Ty::Compound(Shape::Array | Shape::Slice, _), _) => &["slice"],
            // `SharedMemory` has a length of its own.
            (Ty::Compound(Shape::Shared, target), _)
                if matches!(target[0], Ty::Compound(Shape::Slice, _)) =>
            {
                &["slice"]
            }
            (Ty::Compound(Shape::Iter, _), _) => &["iterator"],
            (Ty::Compound(Shape::Ref { mutable: true }, target), _) => {
                match self.groups(&self.table.head(&target[0])) {
                    groups @ ["iterator"] => groups,
                    _ => &[],
                }
            }
            _ => &[],
        }
    }

    /// Whether this is a type parameter with the bound `Ord`.
    fn is_ordered(&self, ty: &Ty) -> bool {
        let is_ord =
            |path: &syn::Path| path.segments.last().is_some_and(|last| last.ident == "Ord");
        matches!(ty, Ty::Param(index) if self.env.generics[*index].bounds.iter().any(is_ord))
    }

    pub(super) fn no_such_method(&self, ty: &Ty, name: &str, span: Span) -> Error {
        let advice = match (self.groups(ty).first().copied(), name) {
            (Some("iterator"), _) => "write a `for` loop",
            (Some("slice"), "get" | "get_mut" | "first" | "last") => "test `len()` and index it",
            (Some("slice"), _) => "write a `for` loop",
            (Some("storage"), _) => "convert it with `to_f32()`",
            (_, "try_from" | "try_into") => "test the range and convert with `as`",
            _ if name.starts_with("checked_") => "use the `overflowing_` or `saturating_` form",
            (Some(_), _) => "write it as a helper function",
            (None, _) => "define it in an `impl` block inside the module",
        };
        Error::new(span, format!("kernels have no `{name}` for {}; {advice}", self.show(ty)))
    }
}
