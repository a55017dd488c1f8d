//! Choosing among the functions that a call may mean, which can take until inference ends.

use proc_macro2::Span;
use quote::ToTokens;
use syn::{AngleBracketedGenericArguments, Error, GenericArgument, Result};

use super::Checker;
use super::decisions::Name;
use super::infer::Class;
use super::tree::{Call, Callee, Definition, Expr, Kind};
use crate::ir::Scalar;
use crate::resolve::ty::{Shape, Ty, integer_like};
use crate::resolve::{Associated, FunctionId, Generic, Item, Trait, fail, segments};

/// A function that a name may mean.
#[derive(Clone)]
pub struct Candidate {
    pub id: FunctionId,
    pub definition: Definition,
    /// The `T` of a built-in method.
    pub subject: Option<Ty>,
}

/// A call with several candidates.
pub struct Pending {
    call: Call,
    candidates: Vec<Callee>,
    /// The types of its arguments and of its result.
    found: Vec<Ty>,
    span: Span,
}

impl Candidate {
    pub fn of_member(member: Associated) -> Option<Candidate> {
        let Item::Function(id) = member.item else { return None };
        let definition = match member.of_trait {
            Some(of_trait) => Definition::Trait(member.owner, of_trait),
            None => Definition::Inherent(member.owner),
        };
        Some(Candidate { id, definition, subject: None })
    }

    pub fn of_trait(&self) -> Option<&Trait> {
        match &self.definition {
            Definition::Trait(_, of_trait) => Some(&of_trait.id),
            _ => None,
        }
    }
}

impl Checker<'_> {
    /// Gives a candidate's generics the arguments that are written, or variables.
    pub(super) fn instantiate(
        &mut self,
        Candidate { id, mut definition, subject }: Candidate,
        name: &syn::Ident,
        turbofish: Option<&AngleBracketedGenericArguments>,
    ) -> Result<Callee> {
        let (signature, span) = (self.program.signature(id)?, name.span());
        if self.program.functions[id.0].syntax.sig.unsafety.is_some() && !self.in_unsafe {
            return Err(Error::new(span, "this call needs an `unsafe` block"));
        }
        let written = turbofish.into_iter().flat_map(|turbofish| &turbofish.args);
        let mut written = written.filter(|a| !matches!(a, GenericArgument::Lifetime(_)));
        let mut generics = Vec::new();
        for generic in &*signature.generics {
            generics.push(match (&subject, &*generic.name.to_string()) {
                (Some(subject), "T") => subject.clone(),
                (Some(subject), name @ ("Signed" | "Unsigned")) => match self.table.head(subject) {
                    Ty::Scalar(ty) if let Some(ty) = integer_like(ty, name == "Signed") => {
                        Ty::Scalar(ty)
                    }
                    _ => return Err(Error::new(span, "this needs a concrete number type")),
                },
                _ => self.generic_argument(generic, written.next())?,
            });
        }
        self.note_bounds(id, &signature.generics, &generics);
        let inputs: Vec<_> = signature.inputs.iter().map(|ty| ty.substitute(&generics)).collect();
        let output = signature.output.substitute(&generics);
        if let (Some(_), Definition::Trait(_, of_trait)) = (&subject, &mut definition) {
            let other = match of_trait.id {
                Trait::Library("From") => inputs.first(),
                Trait::Library("Into") => Some(&output),
                _ => None,
            };
            match (other, of_trait.arguments.first()) {
                (Some(other), Some(written)) => self.unify(span, written, other)?,
                _ => of_trait.arguments.extend(other.cloned()),
            }
        }
        Ok(Callee { id, name: name.clone(), definition, generics, inputs, output })
    }

    fn generic_argument(&mut self, of: &Generic, written: Option<&GenericArgument>) -> Result<Ty> {
        match (written, of.constant) {
            (None | Some(GenericArgument::Type(syn::Type::Infer(_))), _) => {
                Ok(self.table.fresh(Class::Any))
            }
            (Some(GenericArgument::Type(ty)), None) => self.written_ty(ty),
            // The parser cannot tell a constant's name from a type's.
            (Some(written), Some(ty)) => {
                let written = written.to_token_stream();
                let value =
                    self.program.const_argument(&self.env, &syn::parse2(written.clone())?, ty)?;
                self.decisions.names.push(Name::Integer(written, ty, value.clone()));
                Ok(value)
            }
            (Some(other), None) => fail(other, "expected a type"),
        }
    }

    /// Notes the bounds that can leave only one type for a literal.
    fn note_bounds(&mut self, id: FunctionId, generics: &std::rc::Rc<[Generic]>, arguments: &[Ty]) {
        let scope = self.program.functions[id.0].scope;
        let env = crate::resolve::Env { scope, generics: generics.clone() };
        for (generic, argument) in generics.iter().zip(arguments) {
            for bound in &generic.bounds {
                let of_trait = match self.program.trait_at(scope, &segments(bound)) {
                    Some(Trait::Library(_)) => self.program.trait_ref(&env, bound, argument).ok(),
                    _ => None,
                };
                if let Some(of_trait) = of_trait {
                    let other = of_trait.arguments.first().map(|ty| ty.substitute(arguments));
                    self.note_conversion(&of_trait.id, argument, other);
                }
            }
        }
    }

    fn note_conversion(&mut self, of_trait: &Trait, owner: &Ty, other: Option<Ty>) {
        self.conversions.extend(match (of_trait, other) {
            (Trait::Library("From"), Some(from)) => Some((from, owner.clone())),
            (Trait::Library("Into"), Some(to)) => Some((owner.clone(), to)),
            (Trait::Library("FloatStorage"), _) => Some((owner.clone(), Ty::Scalar(Scalar::F32))),
            _ => None,
        });
    }

    /// A call of whichever of the candidates, which must not be none, the types turn out to fit.
    pub(super) fn choose(
        &mut self,
        mut candidates: Vec<Callee>,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Result<(Call, Expr)> {
        let call = Call(self.callees.len());
        self.callees.push(candidates[0].clone());
        let output = if let [only] = &candidates[..] {
            let coerced = arguments.into_iter().zip(&only.inputs).map(|(a, ty)| self.coerce(a, ty));
            arguments = coerced.collect::<Result<_>>()?;
            self.commit(call, candidates.remove(0))
        } else {
            let output = self.table.fresh(Class::Any);
            let found = arguments.iter().map(|a| a.ty.clone()).chain([output.clone()]).collect();
            self.pending.push(Pending { call, candidates, found, span });
            output
        };
        Ok((call, Expr::new(Kind::Call(call, arguments), output, span)))
    }

    fn commit(&mut self, call: Call, callee: Callee) -> Ty {
        if let Definition::Trait(owner, of_trait) = &callee.definition {
            self.note_conversion(&of_trait.id, owner, of_trait.arguments.first().cloned());
        }
        self.callees[call.0] = callee;
        self.callees[call.0].output.clone()
    }

    /// Makes the choices that what is known of the types by now leaves no doubt about.
    pub(super) fn settle(&mut self) -> Result<()> {
        loop {
            let before = self.pending.len() + self.conversions.len();
            let mut conversions = std::mem::take(&mut self.conversions);
            conversions.retain(|(from, to)| self.is_open_conversion(from, to));
            self.conversions = conversions;
            let mut is_stuck = before == self.pending.len() + self.conversions.len();
            for mut pending in std::mem::take(&mut self.pending) {
                match self.narrow(&mut pending)? {
                    Some(callee) => {
                        self.table.unify(&signature(&callee), &Shape::Tuple.of(pending.found));
                        self.commit(pending.call, callee);
                        is_stuck = false;
                    }
                    None => self.pending.push(pending),
                }
            }
            if is_stuck {
                return Ok(());
            }
        }
    }

    /// Makes the remaining choices, once the literals have their default types.
    pub(super) fn settle_all(&mut self) -> Result<()> {
        self.settle()?;
        self.table.fall_back();
        self.settle()?;
        let Some(Pending { span, candidates, .. }) = self.pending.first() else { return Ok(()) };
        let name = &candidates[0].name;
        Err(Error::new(
            *span,
            format!("kernels cannot tell which `{name}` this is; write the types out"),
        ))
    }

    /// Only `u8`, `i8` and `f32` convert from just one type that a literal can have.
    fn is_open_conversion(&mut self, from: &Ty, to: &Ty) -> bool {
        match (self.table.class(from), self.table.head(to)) {
            (Some(Class::Integer), to @ Ty::Scalar(Scalar::U8 | Scalar::I8))
            | (Some(Class::Float), to @ Ty::Scalar(Scalar::F32)) => !self.table.unify(from, &to),
            (Some(Class::Any), _) | (Some(_), Ty::Infer(_)) => true,
            _ => false,
        }
    }

    /// Drops the candidates that no longer fit, and gives the last.
    fn narrow(&mut self, pending: &mut Pending) -> Result<Option<Callee>> {
        let found = Shape::Tuple.of(pending.found.clone());
        let (name, candidates) = (pending.candidates[0].name.clone(), &mut pending.candidates);
        candidates.retain(|callee| self.table.could_coerce(&signature(callee), &found));
        // A built-in fits any types, so it has to wait until no `impl` of the user's does.
        let is_vague = pending.found.iter().any(|ty| self.table.class(ty) == Some(Class::Any));
        let rank = |this: &mut Self, callee: &Callee| {
            let is_builtin = !is_vague && this.program.is_builtin(callee.id);
            (is_builtin, !this.table.could_be(&signature(callee), &found))
        };
        let ranks: Vec<_> = candidates.iter().map(|callee| rank(self, callee)).collect();
        let best =
            candidates.iter().zip(&ranks).filter(|(_, rank)| Some(*rank) == ranks.iter().min());
        match best.map(|(callee, _)| callee).collect::<Vec<_>>()[..] {
            [] => {
                let types = pending.found.split_last().map_or(&[][..], |(_, inputs)| inputs);
                let types: Vec<_> = types.iter().map(|ty| self.show(ty)).collect();
                let message = format!(
                    "kernels know no `{name}` for {}; implement its trait inside the module",
                    types.join(" and ")
                );
                Err(Error::new(pending.span, message))
            }
            [only] => Ok(Some(only.clone())),
            [first, ..] => {
                if candidates.iter().all(|callee| callee.output == first.output) {
                    self.table.unify(&first.output, &pending.found[pending.found.len() - 1]);
                }
                Ok(None)
            }
        }
    }
}

fn signature(callee: &Callee) -> Ty {
    Shape::Tuple.of(callee.inputs.iter().chain([&callee.output]).cloned())
}
