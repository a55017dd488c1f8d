//! The traits that types have without an `impl` block: by a derive, or by a rule of the language.

use super::{Class, Solver, Source, Step};
use crate::ir::Scalar;
use crate::resolve::ty::{Bound, Family, Shape, Ty, classify, family};

const OPERATORS: &[&str] =
    &["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not"];

impl Solver<'_> {
    /// Gives `None` if it is for the `impl` blocks to decide.
    pub(super) fn builtin(&mut self, goal: &Bound) -> Option<Step> {
        let name = self.program.lang_name(goal.id)?.to_owned();
        let owner = self.table.head(&goal.arguments[0]);
        let holds = |holds: bool| holds.then(|| Step::Holds(Source::Builtin, Vec::new()));
        match &*name {
            "Callable" => self.callable(goal, &owner),
            "Primitive" => holds(self.table.is_primitive(&owner)),
            "Number" => holds(match owner {
                Ty::Scalar(ty) => {
                    matches!(family(ty), Family::Signed | Family::Unsigned | Family::Float)
                }
                _ => owner != Ty::Char && self.table.is_primitive(&owner),
            }),
            "Narrowed" => Some(self.narrowed(goal, &owner)),
            // Only these convert from just one type that a literal can have.
            "From" => {
                if let (Some(Class::Integer), Ty::Scalar(Scalar::U8 | Scalar::I8))
                | (Some(Class::Float), Ty::Scalar(Scalar::F32)) =
                    (self.table.class(&goal.arguments[1]), &owner)
                {
                    self.table.unify(&goal.arguments[1], &owner);
                }
                if self.table.class(&goal.arguments[1]) == Some(Class::Integer) && owner == Ty::Char
                {
                    self.table.unify(&goal.arguments[1], &Ty::Scalar(Scalar::U8));
                }
                None
            }
            "Copy" | "Clone" | "Default" | "PartialEq" | "Eq" | "PartialOrd" | "Ord" => {
                self.structural(goal, &name, &owner)
            }
            _ if OPERATORS.contains(&name.trim_end_matches("Assign")) => self.operator(goal, &name),
            _ => None,
        }
    }

    /// Holds, with this as the trait's one associated type.
    fn gives(&mut self, goal: &Bound, value: &Ty, nested: Vec<Bound>) -> Step {
        match goal.bindings.iter().all(|(_, wanted)| self.table.unify(wanted, value)) {
            true => Step::Holds(Source::Builtin, nested),
            false => Step::Fails,
        }
    }

    fn callable(&mut self, goal: &Bound, owner: &Ty) -> Option<Step> {
        let mut nested = Vec::new();
        let (inputs, output) = match owner.parts()? {
            (Shape::Ref { .. }, [target]) => {
                let arguments = vec![target.clone(), goal.arguments[1].clone()];
                return Some(Step::Holds(
                    Source::Builtin,
                    vec![Bound { arguments, ..goal.clone() }],
                ));
            }
            (Shape::Closure(..) | Shape::Pointer, [inputs, output, ..]) => {
                (inputs.clone(), output.clone())
            }
            (Shape::LoopBody(_), _) => (goal.arguments[1].clone(), Ty::unit()),
            (Shape::Function(id), arguments) => {
                let signature = self.program.signature(id).ok()?;
                let [inputs, output] =
                    [Shape::Tuple.of(signature.taken()), signature.output.clone()];
                let mut normalise = |ty: Ty| self.normalise(&ty.substitute(arguments), &mut nested);
                (normalise(inputs), normalise(output))
            }
            (Shape::Constructor(id, variant), arguments) => {
                let fields =
                    Shape::Tuple.of(self.program.field_types(id, variant, arguments).ok()?);
                (self.normalise(&fields, &mut nested), Shape::Adt(id).of(arguments.to_vec()))
            }
            _ => return None,
        };
        Some(match self.table.unify(&inputs, &goal.arguments[1]) {
            true => self.gives(goal, &output, nested),
            false => Step::Fails,
        })
    }

    /// Operators take numbers, and references to them.
    fn operator(&mut self, goal: &Bound, name: &str) -> Option<Step> {
        let operands = Vec::from_iter(goal.arguments.iter().map(|ty| {
            let ty = self.table.head(ty);
            self.table.head(ty.referent().unwrap_or(&ty))
        }));
        if !operands.iter().all(|ty| self.table.is_primitive(ty) || self.table.is_unknown(ty)) {
            return None;
        }
        if operands.iter().any(|ty| self.table.is_unknown(ty)) {
            return Some(Step::Waits);
        }
        let is_shift = name.starts_with("Sh");
        Some(match is_shift || self.table.unify(&operands[0], &operands[operands.len() - 1]) {
            true => self.gives(goal, &operands[0], Vec::new()),
            false => Step::Fails,
        })
    }

    /// The traits that go field by field.
    fn structural(&mut self, goal: &Bound, name: &str, owner: &Ty) -> Option<Step> {
        let is_float = self.table.class(owner) == Some(Class::Float)
            || matches!(owner, Ty::Scalar(ty) if matches!(family(*ty), Family::Float | Family::Half));
        let copies = matches!(name, "Copy" | "Clone");
        let mut parts = match owner.parts() {
            None if is_float && matches!(name, "Eq" | "Ord") => return None,
            None if self.table.is_primitive(owner) || *owner == Ty::Never => Vec::new(),
            Some((Shape::Tuple, parts)) => parts.to_vec(),
            Some((Shape::Array, [element, _])) if copies => vec![element.clone()],
            Some((Shape::Ref { mutable: false } | Shape::Closure(..) | Shape::Function(_), _))
            | Some((Shape::Constructor(..) | Shape::Pointer, _))
                if copies =>
            {
                Vec::new()
            }
            Some((Shape::Adt(id), arguments)) if self.program.has_derive(id, goal.id) => {
                let generics = self.program.adt_generics(id).ok()?;
                let is_default_variant = name == "Default" && self.program.is_enum(id);
                let pairs = generics.params.iter().zip(arguments);
                let types = pairs.filter(|(it, _)| it.constant.is_none() && !is_default_variant);
                types.map(|(_, ty)| ty.clone()).collect()
            }
            Some((Shape::Adt(id), _))
                if copies
                    && !self.program.has_impl(id, goal.id)
                    && self.program.is_made_plain(id) =>
            {
                Vec::new()
            }
            _ => return None,
        };
        if let Some(other) = goal.arguments.get(1) {
            self.table.could_be(owner, other).then_some(())?;
            let mut rivals = self.candidates(goal).into_iter();
            if self.has_variables(goal)
                && rivals.any(|(id, _)| !self.program.is_prelude(self.program.impls[id.0].scope))
            {
                return Some(Step::Waits);
            }
            self.table.unify(owner, other);
        }
        parts.retain(|part| !self.table.is_primitive(part) || matches!(name, "Eq" | "Ord"));
        let nested =
            parts.into_iter().map(|part| Bound::new(goal.id, vec![part; goal.arguments.len()]));
        Some(Step::Holds(Source::Builtin, nested.collect()))
    }

    /// The error of `try_from` between integers, which has no values where `from` would do.
    fn narrowed(&mut self, goal: &Bound, to: &Ty) -> Step {
        let from = self.table.head(&goal.arguments[1]);
        // The fewest and the most bits that the standard library reckons with.
        let bits = |ty: &Ty| match *ty {
            Ty::Wide { signed } => Some((signed, 128, 128)),
            Ty::Scalar(ty @ (Scalar::Usize | Scalar::Isize)) => {
                Some((ty == Scalar::Isize, 16, 256))
            }
            Ty::Scalar(ty) => Some((family(ty) == Family::Signed, classify(ty).1, classify(ty).1)),
            _ => None,
        };
        let (Some((was_signed, _, most)), Some((is_signed, least, _))) = (bits(&from), bits(to))
        else {
            return Step::Waits;
        };
        let fits = from == *to
            || if was_signed == is_signed { most <= least } else { is_signed && most < least };
        let error = self.program.lang_ty(if fits { "Infallible" } else { "TryFromIntError" }, []);
        self.gives(goal, &error, Vec::new())
    }
}
