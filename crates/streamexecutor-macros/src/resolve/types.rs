//! Resolves written types.

use std::rc::Rc;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{GenericArgument, PathArguments, Result};

use super::generics::trait_paths;
use super::ty::{Bound, Shape, Ty};
use super::{Env, Found, FunctionId, Generics, Item, Namespace, Program, ScopeKind, fail, limits};

/// What `_` resolves to. The checker replaces each with a fresh variable.
pub const PLACEHOLDER: Ty = Ty::Infer(usize::MAX);

/// Where the `impl Trait`s of a function's result go.
type Opaques<'a> = Option<(FunctionId, &'a mut Vec<Vec<Bound>>)>;

impl Program {
    /// A type in which `_` may not appear.
    pub fn ty(&mut self, env: &Env, ty: &syn::Type) -> Result<Ty> {
        let resolved = self.partial_ty(env, ty)?;
        if resolved.any(&|part| *part == PLACEHOLDER) {
            return fail(ty, "write this type out in full");
        }
        Ok(resolved)
    }

    /// A type with an inference variable, which is of no function, for each `_`.
    pub fn partial_ty(&mut self, env: &Env, ty: &syn::Type) -> Result<Ty> {
        self.nested_ty(env, ty, &mut None)
    }

    pub(super) fn output(&mut self, env: &Env, output: &syn::ReturnType) -> Result<Ty> {
        match output {
            syn::ReturnType::Default => Ok(Ty::unit()),
            syn::ReturnType::Type(_, ty) => self.ty(env, ty),
        }
    }

    /// What a function returns, and the bounds of each `impl Trait` in that.
    pub(super) fn result_of(
        &mut self,
        env: &Env,
        function: FunctionId,
        output: &syn::ReturnType,
    ) -> Result<(Ty, Vec<Vec<Bound>>)> {
        let mut opaques = Vec::new();
        let ty = match output {
            syn::ReturnType::Default => Ty::unit(),
            syn::ReturnType::Type(_, ty) => {
                self.nested_ty(env, ty, &mut Some((function, &mut opaques)))?
            }
        };
        Ok((ty, opaques))
    }

    fn nested_ty(&mut self, env: &Env, ty: &syn::Type, opaques: &mut Opaques<'_>) -> Result<Ty> {
        let resolved = self.deeper(ty, |this| this.unbounded_ty(env, ty, opaques))?;
        match resolved.parts().is_none() || resolved.rewrite(&mut Ty::clone).is_some() {
            true => Ok(resolved),
            false => fail(ty, format!("a type may have {} parts; use arrays", limits::TYPE_SIZE)),
        }
    }

    fn unbounded_ty(&mut self, env: &Env, ty: &syn::Type, opaques: &mut Opaques<'_>) -> Result<Ty> {
        Ok(match ty {
            syn::Type::Paren(inner) => self.nested_ty(env, &inner.elem, opaques)?,
            syn::Type::Group(inner) => self.nested_ty(env, &inner.elem, opaques)?,
            syn::Type::Infer(_) => PLACEHOLDER,
            syn::Type::Never(_) => Ty::Never,
            syn::Type::Tuple(tuple) => {
                let parts = tuple.elems.iter().map(|part| self.nested_ty(env, part, opaques));
                Ty::Compound(Shape::Tuple, parts.collect::<Result<_>>()?)
            }
            syn::Type::Array(array) => {
                let element = self.nested_ty(env, &array.elem, opaques)?;
                let len = match &array.len {
                    syn::Expr::Infer(_) => PLACEHOLDER,
                    len => self.array_len(env, len)?,
                };
                Shape::Array.of([element, len])
            }
            syn::Type::Slice(slice) => {
                Shape::Slice.of([self.nested_ty(env, &slice.elem, opaques)?])
            }
            syn::Type::Reference(reference) => self
                .nested_ty(env, &reference.elem, opaques)?
                .borrowed(reference.mutability.is_some()),
            syn::Type::BareFn(pointer) => {
                let inputs = pointer.inputs.iter().map(|input| self.partial_ty(env, &input.ty));
                let inputs = Shape::Tuple.of(inputs.collect::<Result<Vec<_>>>()?);
                let output = match &pointer.output {
                    syn::ReturnType::Default => Ty::unit(),
                    syn::ReturnType::Type(_, ty) => self.partial_ty(env, ty)?,
                };
                Shape::Pointer.of([inputs, output])
            }
            syn::Type::Path(syn::TypePath { qself: Some(qself), path }) => {
                self.qualified(env, qself, path)?
            }
            syn::Type::Path(syn::TypePath { path, .. }) => {
                let segments = Vec::from_iter(&path.segments);
                match self.path_ty(env, &segments, false, opaques)? {
                    Some(named) => named,
                    None => {
                        return fail(
                            ty,
                            unknown_type(&segments[segments.len() - 1].ident.to_string()),
                        );
                    }
                }
            }
            syn::Type::ImplTrait(written) if let Some((function, all)) = opaques => {
                let ty = Shape::Opaque(*function, all.len()).of(env.generics.identity());
                let mut bounds = Vec::new();
                for path in trait_paths(&written.bounds) {
                    self.add_bound(env, &ty, path, &mut bounds)?;
                }
                all.push(bounds);
                ty
            }
            syn::Type::ImplTrait(_) => {
                return fail(
                    ty,
                    "kernels have no `impl Trait` inside another one's bounds; name the type",
                );
            }
            syn::Type::TraitObject(_) => {
                return fail(
                    ty,
                    "kernels have no `dyn`; use a type parameter, `impl Trait` or an enum",
                );
            }
            syn::Type::Ptr(_) => {
                return fail(ty, "kernels have no raw pointers; use `&[T]` or `&mut [T]`");
            }
            _ => return fail(ty, unknown_type("")),
        })
    }

    /// `<Type as Trait>::Name`, or `<Type>::Name`.
    fn qualified(&mut self, env: &Env, qself: &syn::QSelf, path: &syn::Path) -> Result<Ty> {
        let owner = self.partial_ty(env, &qself.ty)?;
        let mut segments = Vec::from_iter(path.segments.iter().cloned());
        let name = segments.pop().map(|last| last.ident.unraw().to_string()).unwrap_or_default();
        let found = match segments.is_empty() {
            true => self.among_clauses(env, &owner, &name)?,
            false => {
                let path = syn::Path { segments: segments.into_iter().collect(), ..*path };
                let bound = self.trait_ref(env, &path, &owner)?;
                self.declaring(&bound, &name)?
            }
        };
        match found {
            Some((bound, index)) => Ok(Shape::Projection(bound.id, index).of(bound.arguments)),
            None => fail(path, unknown_type("")),
        }
    }

    /// The type at a path in an expression or a pattern, where arguments may be left out.
    pub fn type_at(&mut self, env: &Env, path: &[&syn::PathSegment]) -> Result<Option<Ty>> {
        self.path_ty(env, path, true, &mut None)
    }

    fn path_ty(
        &mut self,
        env: &Env,
        path: &[&syn::PathSegment],
        infers: bool,
        opaques: &mut Opaques<'_>,
    ) -> Result<Option<Ty>> {
        let Some(last) = path.last() else { return Ok(None) };
        let names = Vec::from_iter(path.iter().map(|segment| segment.ident.unraw().to_string()));
        if names.len() <= 2
            && let Some(first) = self.parameter_or_self(env, &names[0])?
        {
            return match &names[1..] {
                [name] => self.associated(env, &first, names[0] == "Self", name),
                _ => Ok(Some(first)),
            };
        }
        let (generics, ty) = match self.find(env.scope, &names, Namespace::Type) {
            Found::Item(Item::Adt(id)) => {
                self.note_library_path(env.scope, id, &names);
                let generics = self.adt_generics(id)?;
                (generics.clone(), Shape::Adt(id).of(generics.identity()))
            }
            Found::Item(Item::Alias(id)) => self.alias(id)?,
            Found::Item(Item::Refused(why)) => {
                return fail(last, format!("`{}` {why}", names.join("::")));
            }
            Found::Item(_) => return Ok(None),
            Found::Outside(full) => {
                return self.primitive(env, full.last().map_or("", |it| it), last);
            }
        };
        let mut arguments = Vec::new();
        if infers && last.arguments.is_none() {
            arguments = vec![PLACEHOLDER; generics.params.len()];
        }
        self.fill_arguments(env, &generics, &last.arguments, last, &mut arguments, opaques)?;
        Ok(Some(ty.substitute(&arguments)))
    }

    fn parameter_or_self(&mut self, env: &Env, name: &str) -> Result<Option<Ty>> {
        if let Some(index) = self.generic_named(env, name, Namespace::Type) {
            return Ok(Some(Ty::Param(index)));
        }
        let block = self.enclosing(env.scope).find_map(|id| self.header(id).map(|it| (id, it)));
        let Some((scope, header)) = block.filter(|_| name == "Self") else { return Ok(None) };
        let env = self.env_of(scope)?;
        self.ty(&env, &header.self_ty).map(Some)
    }

    /// `T::Name` or `Self::Name`.
    fn associated(
        &mut self,
        env: &Env,
        owner: &Ty,
        is_self: bool,
        name: &str,
    ) -> Result<Option<Ty>> {
        let mut kinds = self.enclosing(env.scope).map(|id| self.scopes[id.0].kind.clone());
        let item = kinds.find(|kind| matches!(kind, ScopeKind::Impl(_) | ScopeKind::Trait(_)));
        drop(kinds);
        let own = match item.filter(|_| is_self) {
            Some(ScopeKind::Impl(id)) => match self.associated_type(id, name) {
                Some(ty) => return ty.map(Some),
                None => self.impl_header(id)?.of_trait.clone(),
            },
            Some(ScopeKind::Trait(id)) => Some(Bound::new(id, self.trait_generics(id)?.identity())),
            _ => None,
        };
        let found = match own.map(|own| self.declaring(&own, name)).transpose()?.flatten() {
            None => self.among_clauses(env, owner, name)?,
            found => found,
        };
        Ok(found.map(|(bound, index)| Shape::Projection(bound.id, index).of(bound.arguments)))
    }

    /// A type that the compiler has built in.
    fn primitive(
        &mut self,
        env: &Env,
        name: &str,
        written: &syn::PathSegment,
    ) -> Result<Option<Ty>> {
        let PathArguments::AngleBracketed(list) = &written.arguments else {
            return Ok(Ty::named(name));
        };
        let Some(GenericArgument::Type(argument)) = list.args.first() else { return Ok(None) };
        Ok(match name {
            "SharedMemory" => {
                Some(Shape::Shared.of([Shape::Slice.of([self.partial_ty(env, argument)?])]))
            }
            "Shared" => Some(Shape::Shared.of([self.partial_ty(env, argument)?])),
            _ => None,
        })
    }

    /// Adds the written arguments to those given so far, and then the defaults for the rest.
    pub fn add_arguments(
        &mut self,
        env: &Env,
        generics: &Rc<Generics>,
        written: &PathArguments,
        at: impl ToTokens,
        arguments: &mut Vec<Ty>,
    ) -> Result<()> {
        self.fill_arguments(env, generics, written, at, arguments, &mut None)
    }

    fn fill_arguments(
        &mut self,
        env: &Env,
        generics: &Rc<Generics>,
        written: &PathArguments,
        at: impl ToTokens,
        arguments: &mut Vec<Ty>,
        opaques: &mut Opaques<'_>,
    ) -> Result<()> {
        let mut written = generic_arguments(written);
        while let Some(generic) = generics.params.get(arguments.len()) {
            let argument = match (written.next(), &generic.default) {
                (Some(GenericArgument::Type(ty)), _) if generic.constant.is_none() => {
                    self.nested_ty(env, ty, opaques)?
                }
                (Some(argument), _) => self.argument(env, generic.constant, argument)?,
                (None, Some(default)) => {
                    let own = Env { scope: generics.scope, generics: generics.clone() };
                    self.argument(&own, generic.constant, default)?.substitute(arguments)
                }
                (None, None) => {
                    return fail(at, format!("this lacks an argument for `{}`", generic.name));
                }
            };
            arguments.push(argument);
        }
        Ok(())
    }

    /// The argument for a type parameter, or for a const parameter of this type.
    pub fn argument(
        &mut self,
        env: &Env,
        constant: Option<crate::ir::Scalar>,
        written: &GenericArgument,
    ) -> Result<Ty> {
        match (written, constant) {
            (GenericArgument::Type(syn::Type::Infer(_)), _) => Ok(PLACEHOLDER),
            (GenericArgument::Type(ty), None) => self.partial_ty(env, ty),
            // The parser cannot tell a constant's name from a type's.
            (_, Some(ty)) => self.const_argument(env, &syn::parse2(written.to_token_stream())?, ty),
            (_, None) => fail(written, "expected a type"),
        }
    }

    /// An alias's generics, and its type in terms of them.
    pub(super) fn alias(&mut self, id: usize) -> Result<(Rc<Generics>, Ty)> {
        let (syntax, scope) = (self.aliases[id].syntax.get(), self.aliases[id].scope);
        let resolve = |this: &mut Self| {
            let outer = this.env_of(scope)?.generics;
            let generics = this.generics(&outer, &syntax.generics)?;
            if this.header(scope).is_some() && generics.params.len() > generics.inherited {
                return fail(
                    &syntax.generics,
                    "in kernels, an associated type has only lifetimes as generics",
                );
            }
            Ok((generics.clone(), this.ty(&Env { scope, generics }, &syntax.ty)?))
        };
        self.memoised(&syntax.ident, |this| &mut this.aliases[id].resolved, resolve)
    }

    /// The types that aliases without generics stand for, outside functions and the prelude.
    pub fn aliased_types(&mut self) -> Vec<Ty> {
        let is_free = |this: &Self, id: usize| {
            let scope = this.aliases[id].scope;
            this.home_of(scope) == scope && !this.is_prelude(scope)
        };
        let ids = Vec::from_iter((0..self.aliases.len()).filter(|&id| is_free(self, id)));
        let resolved = ids.into_iter().filter_map(|id| self.alias(id).ok());
        resolved.filter(|(generics, _)| generics.params.is_empty()).map(|(_, ty)| ty).collect()
    }
}

/// The types and constants between `<` and `>`.
pub fn generic_arguments(written: &PathArguments) -> impl Iterator<Item = &GenericArgument> {
    let list = match written {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    };
    let is_own =
        |it: &&GenericArgument| matches!(it, GenericArgument::Type(_) | GenericArgument::Const(_));
    list.into_iter().flatten().filter(is_own)
}

fn unknown_type(name: &str) -> &'static str {
    match name {
        "Vec" | "Box" | "String" | "VecDeque" | "HashMap" | "BTreeMap" | "Rc" | "Arc" => {
            "kernels cannot allocate; use an array, or take a `&[T]` or `&mut [T]`"
        }
        "Cell" | "RefCell" => "kernels have no cells; use a `&mut`",
        _ => {
            "kernels do not know this type; declare it in this module, or in one named by \
             `#[kernels(import(..))]`"
        }
    }
}
