//! Types once the generics of an inlined function are known, and the `impl` blocks that they select.

use quote::quote_spanned;

use super::builder::scalar_of;
use super::{Flow, Lowering};
use crate::ir::Scalar;
use crate::resolve::ty::{BOOL, Bound, Shape, Ty};
use crate::resolve::{ConstId, FunctionId, Item, ScopeId, limits};
use crate::solve::{Class, Goal, Solver, Source, Step, Table, Verdict};

impl Lowering<'_> {
    /// A type of the current function, for the generic arguments that it was called with.
    pub(super) fn concrete(&mut self, ty: &Ty) -> Flow<Ty> {
        if let Ty::Scalar(_) = ty {
            return Ok(ty.clone());
        }
        let (body, generics) = (self.frame().body.clone(), self.frame().generics.clone());
        self.applied(ty, Some(&body.table), &generics)
    }

    /// The type with these arguments, and with what each associated type and `impl Trait` stands for.
    pub(super) fn applied(&mut self, ty: &Ty, table: Option<&Table>, generics: &[Ty]) -> Flow<Ty> {
        match table.map_or(ty.clone(), |table| table.head(ty)) {
            Ty::Param(index) if index < generics.len() => Ok(generics[index].clone()),
            Ty::Param(_) | Ty::Infer(_) => {
                self.fail("kernels cannot infer a type here; write it out")
            }
            Ty::Compound(shape, parts) => self.nested(|this| {
                let parts = parts.iter().map(|part| this.applied(part, table, generics));
                let ty = Ty::Compound(shape, parts.collect::<Flow<_>>()?);
                if matches!(shape, Shape::Projection(..) | Shape::Opaque(..)) {
                    this.revealed(ty)
                } else {
                    Ok(ty)
                }
            }),
            other => Ok(other),
        }
    }

    fn revealed(&mut self, ty: Ty) -> Flow<Ty> {
        if let Some(known) = self.revealed.get(&ty) {
            return Ok(known.clone());
        }
        let revealed = match ty.parts() {
            Some((Shape::Opaque(id, index), arguments)) => self.hidden(id, index, arguments)?,
            Some((Shape::Projection(id, index), arguments)) => {
                let mut table = concrete_table();
                let (mut bound, value) = (Bound::new(id, arguments), table.fresh(Class::Any));
                bound.bindings.push((index, value.clone()));
                let mut solver = Solver::new(self.program, &mut table, &self.given);
                solver.fulfil(&mut vec![Goal::new(bound.clone(), ())]);
                match table.solved(&value) {
                    value if value == ty || table.is_unknown(&value) => {
                        return self.unimplemented(&bound);
                    }
                    value => self.applied(&value, None, &[])?,
                }
            }
            _ => ty.clone(),
        };
        self.revealed.insert(ty, revealed.clone());
        Ok(revealed)
    }

    /// The type behind an `impl Trait`. A trait's method has the one that its implementation has there.
    fn hidden(&mut self, id: FunctionId, index: usize, arguments: &[Ty]) -> Flow<Ty> {
        let (own, generics) = self.instance(id, arguments.into())?;
        if own == id {
            let body = self.bodies.get(self.program, id)?;
            return self.applied(&body.hidden[index], Some(&body.table), arguments);
        }
        let (declared, implemented) = (self.program.signature(id)?, self.program.signature(own)?);
        let mut pairs =
            vec![(declared.output.clone(), self.applied(&implemented.output, None, &generics)?)];
        while let Some((declared, implemented)) = pairs.pop() {
            match (declared.parts(), implemented.parts()) {
                (Some((shape, _)), _) if shape == Shape::Opaque(id, index) => {
                    return Ok(implemented);
                }
                (Some((_, a)), Some((_, b))) => {
                    pairs.extend(a.iter().cloned().zip(b.iter().cloned()))
                }
                _ => {}
            }
        }
        self.fail("kernels cannot tell which type this `impl Trait` is; name it")
    }

    pub(super) fn scalar_type(&mut self, ty: &Ty) -> Flow<Scalar> {
        let ty = self.concrete(ty)?;
        scalar_of(&ty).map_or_else(|| self.fail("expected a number here"), Ok)
    }

    pub(super) fn is_enum(&self, ty: &Ty) -> bool {
        ty.adt().is_some_and(|(id, _)| self.program.is_enum(id))
    }

    /// The types of the fields of a tuple, a struct or a variant.
    pub(super) fn field_types(&mut self, ty: &Ty, variant: usize) -> Flow<Vec<Ty>> {
        let Some((id, arguments)) = ty.adt() else { return self.part_types(ty) };
        let variants = self.program.variants(id)?;
        variants[variant]
            .fields
            .iter()
            .map(|field| self.applied(&field.ty, None, arguments))
            .collect()
    }

    /// The types of what an [`Object::Fields`](super::object::Object::Fields) of this type holds.
    pub(super) fn part_types(&mut self, ty: &Ty) -> Flow<Vec<Ty>> {
        Ok(match (ty, ty.parts()) {
            (Ty::Wide { .. }, _) => vec![Ty::Scalar(Scalar::U64); 2],
            (_, Some((Shape::Tuple, parts))) => parts.into(),
            (_, Some((Shape::Adt(id), _))) if self.program.is_enum(id) => {
                let count = self.program.variants(id)?.len();
                let mut parts = vec![if count <= 2 { BOOL } else { Ty::Scalar(Scalar::U32) }];
                for variant in 0..count {
                    parts.push(Shape::Tuple.of(self.field_types(ty, variant)?));
                }
                parts
            }
            (_, Some((Shape::Adt(_), _))) => self.field_types(ty, 0)?,
            (_, Some((Shape::Closure(id, index), [_, _, generics @ ..]))) => {
                let (body, mut parts) = (self.bodies.get(self.program, id)?, Vec::new());
                for capture in &body.closures[index].captures {
                    let mut ty = self.applied(
                        &body.locals[capture.local.0].ty,
                        Some(&body.table),
                        generics,
                    )?;
                    for &field in &capture.fields {
                        ty = self.part_types(&ty)?.swap_remove(field);
                    }
                    parts.push(if capture.by_value { ty } else { ty.borrowed(capture.is_written) });
                }
                parts
            }
            _ => Vec::new(),
        })
    }

    pub(super) fn implements(&mut self, ty: &Ty, of_trait: &str) -> bool {
        let bound = Bound::new(self.program.lang_trait(of_trait), [ty.clone()]);
        Solver::new(self.program, &mut concrete_table(), &self.given).evaluate(vec![bound])
            == Verdict::Yes
    }

    /// Why a bound on known types holds.
    pub(super) fn select_impl(&mut self, bound: &Bound) -> Flow<Source> {
        if let Some(known) = self.selected.get(bound) {
            return Ok(known.clone());
        }
        let mut table = concrete_table();
        let mut solver = Solver::new(self.program, &mut table, &self.given);
        let Step::Holds(source, nested) = solver.step(bound) else {
            return self.unimplemented(bound);
        };
        let mut goals = Vec::from_iter(nested.into_iter().map(|it| Goal::new(it, ())));
        let doubts = [solver.fulfil(&mut goals), goals].concat();
        let source = match source {
            Source::Impl(id, arguments) => {
                let arguments = arguments.iter().map(|ty| self.applied(ty, Some(&table), &[]));
                let arguments = arguments.collect::<Flow<_>>();
                if let (Err(_), Some(doubt)) = (&arguments, doubts.first()) {
                    return self.unimplemented(&doubt.bound.map(|ty| table.solved(ty)));
                }
                for doubt in doubts
                    .iter()
                    .filter(|_| !self.program.is_prelude(self.program.impls[id.0].scope))
                    .collect::<Vec<_>>()
                {
                    self.have_confirmed(&doubt.bound.map(|ty| table.solved(ty)))?;
                }
                Source::Impl(id, arguments?)
            }
            Source::Given if self.program.lang_name(bound.id).is_none() => {
                return self.unimplemented(bound);
            }
            other => other,
        };
        self.selected.insert(bound.clone(), source.clone());
        Ok(source)
    }

    /// Has rustc confirm a bound that an `impl` block needs. Otherwise another one, out of sight, could apply.
    fn have_confirmed(&mut self, bound: &Bound) -> Flow<()> {
        let is_nameable = bound.arguments.iter().all(|ty| self.program.is_nameable(ty));
        let Some(path) = self.program.trait_path(bound.id).filter(|_| is_nameable) else {
            return self.unimplemented(bound);
        };
        let types = self.program.rust_arguments(None, &bound.arguments, &self.types);
        let names =
            Vec::from_iter((1..types.len()).map(|index| quote::format_ident!("__A{index}")));
        self.assertions.extend(quote_spanned! {self.at.span=> {
            fn holds<__T: ?::core::marker::Sized + #path<#(#names),*>, #(#names),*>() {}
            holds::<#(#types),*>();
        }});
        Ok(())
    }

    fn unimplemented<T>(&self, bound: &Bound) -> Flow<T> {
        let (of_trait, ty) = (
            self.program.describe_trait(bound, &[]),
            self.program.describe(&bound.arguments[0], &[]),
        );
        self.fail(format!(
            "kernels know no `{of_trait}` for `{ty}`; implement or derive it inside the module"
        ))
    }

    /// What an `impl` block has for an item of a trait, with the block's arguments in place of the trait's.
    fn implementation(
        &mut self,
        scope: ScopeId,
        name: &syn::Ident,
        generics: &[Ty],
    ) -> Flow<Option<(Item, Vec<Ty>)>> {
        let Some(id) = self.program.trait_declaring(scope) else { return Ok(None) };
        let (own, rest) = generics.split_at(self.program.trait_generics(id)?.params.len());
        let Source::Impl(block, arguments) = self.select_impl(&Bound::new(id, own))? else {
            return Ok(None);
        };
        let item =
            self.program.impls[block.0].items.get(&syn::ext::IdentExt::unraw(name).to_string());
        Ok(item.map(|item| (*item, [&arguments, rest].concat())))
    }

    /// The function that a call runs, and its generic arguments.
    pub(super) fn instance(
        &mut self,
        id: FunctionId,
        generics: Vec<Ty>,
    ) -> Flow<(FunctionId, Vec<Ty>)> {
        let (mut size, function) = (0, &self.program.functions[id.0]);
        let (scope, syntax) = (function.scope, function.syntax.get());
        if generics.iter().any(|ty| exceeds(ty, &mut size)) {
            return self
                .fail("the types here grow too large once helpers are inlined; simplify them");
        }
        Ok(match self.implementation(scope, &syntax.sig.ident, &generics)? {
            Some((Item::Function(own), generics)) => (own, generics),
            _ => (id, generics),
        })
    }

    pub(super) fn constant_instance(
        &mut self,
        id: ConstId,
        generics: Vec<Ty>,
    ) -> Flow<(ConstId, Vec<Ty>)> {
        let (scope, syntax) =
            (self.program.consts[id.0].scope, self.program.consts[id.0].syntax.get());
        Ok(match self.implementation(scope, &syntax.name, &generics)? {
            Some((Item::Const(own), generics)) => (own, generics),
            _ => (id, generics),
        })
    }
}

fn concrete_table() -> Table {
    let mut table = Table::default();
    table.sees_through_opaques = true;
    table
}

/// Adds the parts of a type to `size`, and tells whether that passes the limit.
fn exceeds(ty: &Ty, size: &mut usize) -> bool {
    *size += 1;
    *size > limits::INLINED_TYPE_SIZE
        || ty.parts().is_some_and(|(_, parts)| parts.iter().any(|it| exceeds(it, size)))
}
