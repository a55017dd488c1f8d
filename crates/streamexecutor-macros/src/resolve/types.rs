//! Resolves written types and signatures.

use std::rc::Rc;

use quote::ToTokens;
use syn::{GenericArgument, GenericParam, PathArguments, Result};

use super::text::text;
use super::ty::{Shape, Ty, is_integer};
use super::{
    Env, Found, FunctionId, Generic, Item, Namespace, PRELUDE, Program, Signature, fail, limits,
    segments,
};
use crate::ir::Scalar;

/// What `_` resolves to. The checker replaces each with a fresh variable.
const PLACEHOLDER: Ty = Ty::Infer(usize::MAX);

impl Program {
    /// A type in which `_` may not appear.
    pub fn ty(&mut self, env: &Env, ty: &syn::Type) -> Result<Ty> {
        let mut complete = true;
        let resolved = self.partial_ty(env, ty, &mut || {
            complete = false;
            PLACEHOLDER
        })?;
        if complete { Ok(resolved) } else { fail(ty, "write this type out in full") }
    }

    /// A type in which `infer` stands in for each `_`.
    pub fn partial_ty(
        &mut self,
        env: &Env,
        ty: &syn::Type,
        infer: &mut dyn FnMut() -> Ty,
    ) -> Result<Ty> {
        let mut fill = |part: &Ty| if *part == PLACEHOLDER { infer() } else { part.clone() };
        match self.nested_ty(env, ty)?.rewrite(&mut fill) {
            Some(resolved) => Ok(resolved),
            None => fail(ty, format!("a type may have {} parts; use arrays", limits::TYPE_SIZE)),
        }
    }

    fn nested_ty(&mut self, env: &Env, ty: &syn::Type) -> Result<Ty> {
        self.deeper(ty, |this| match ty {
            syn::Type::Paren(inner) => this.nested_ty(env, &inner.elem),
            syn::Type::Group(inner) => this.nested_ty(env, &inner.elem),
            syn::Type::Infer(_) => Ok(PLACEHOLDER),
            syn::Type::Never(_) => Ok(Ty::Never),
            syn::Type::Tuple(tuple) => {
                let parts = tuple.elems.iter().map(|part| this.nested_ty(env, part));
                Ok(Ty::Compound(Shape::Tuple, parts.collect::<Result<_>>()?))
            }
            syn::Type::Array(array) => {
                let element = this.nested_ty(env, &array.elem)?;
                let len = match &array.len {
                    syn::Expr::Infer(_) => PLACEHOLDER,
                    len => this.array_len(env, len)?,
                };
                Ok(Shape::Array.of([element, len]))
            }
            syn::Type::Slice(slice) => Ok(Shape::Slice.of([this.nested_ty(env, &slice.elem)?])),
            syn::Type::Reference(reference) => {
                let mutable = reference.mutability.is_some();
                Ok(Shape::Ref { mutable }.of([this.nested_ty(env, &reference.elem)?]))
            }
            syn::Type::Path(path) if path.qself.is_none() => {
                let arguments = path.path.segments.last().map(|last| &last.arguments);
                match this.named_ty(env, &segments(&path.path), arguments, &path.path)? {
                    Some(named) => Ok(named),
                    None => fail(ty, unknown_type(&segments(&path.path).pop().unwrap_or_default())),
                }
            }
            syn::Type::Ptr(_) => fail(ty, "kernels have no raw pointers; use `&[T]` or `&mut [T]`"),
            syn::Type::ImplTrait(_) => fail(ty, "name the type parameter: `fn f<T: Scalar>(x: T)`"),
            _ => fail(ty, unknown_type("")),
        })
    }

    /// The type at a path, or `None` if kernels know of none there.
    pub fn named_ty(
        &mut self,
        env: &Env,
        path: &[String],
        arguments: Option<&PathArguments>,
        at: &syn::Path,
    ) -> Result<Option<Ty>> {
        if let [name] = path
            && let Some(index) = self.generic_named(env, name, Namespace::Type)
        {
            return Ok(Some(Ty::Param(index)));
        }
        let name = match self.find(env.scope, path, Namespace::Type) {
            Found::Item(Item::Struct(id)) => return Ok(Some(Ty::Struct(id))),
            Found::Item(Item::Alias(id)) => return self.alias(id, at).map(Some),
            Found::Item(Item::Refused(why)) => {
                return fail(at, format!("`{}` {why}", path.join("::")));
            }
            Found::Item(_) => return Ok(None),
            Found::Outside(mut path) => path.pop().unwrap_or_default(),
        };
        if let Some(scalar) = Scalar::named(&name) {
            return Ok(Some(Ty::Scalar(scalar)));
        }
        if let Some(PathArguments::AngleBracketed(arguments)) = arguments
            && let Some(GenericArgument::Type(argument)) = arguments.args.first()
        {
            let wrap: fn(Ty) -> Ty = match &*name {
                "SharedMemory" => |element| Shape::Shared.of([Shape::Slice.of([element])]),
                "Shared" => |target| Shape::Shared.of([target]),
                "Range" | "RangeInclusive" => |item| Shape::Iter.of([item]),
                "Iter" if self.module_of(env.scope) == PRELUDE => |item| Shape::Iter.of([item]),
                _ => return Ok(None),
            };
            return Ok(Some(wrap(self.nested_ty(env, argument)?)));
        }
        Ok(match self.find(self.scope_of(PRELUDE), &[name], Namespace::Type) {
            Found::Item(Item::Struct(id)) => Some(Ty::Struct(id)),
            _ => None,
        })
    }

    pub(super) fn alias(&mut self, id: usize, at: impl ToTokens) -> Result<Ty> {
        let (ty, env) = (self.aliases[id].ty.clone(), self.aliases[id].scope.into());
        let resolve = |this: &mut Self| this.ty(&env, &ty);
        self.memoised(at, |this| &mut this.aliases[id].resolved, resolve)
    }

    pub fn signature(&mut self, id: FunctionId) -> Result<Rc<Signature>> {
        let (syntax, scope) = (self.functions[id.0].syntax.clone(), self.functions[id.0].scope);
        let resolve = |this: &mut Self| this.resolve_signature(scope.into(), &syntax.sig);
        self.memoised(&syntax.sig.ident, |this| &mut this.functions[id.0].signature, resolve)
    }

    fn resolve_signature(&mut self, mut env: Env, sig: &syn::Signature) -> Result<Rc<Signature>> {
        if let Some(keyword) = sig.asyncness {
            return fail(keyword, "kernels and their helpers cannot be `async`; remove this");
        }
        let mut generics = Vec::new();
        for parameter in &sig.generics.params {
            generics.push(match parameter {
                GenericParam::Lifetime(_) => continue,
                GenericParam::Type(ty) => {
                    let bounds = bounds(&sig.generics, ty).cloned().collect();
                    Generic { name: ty.ident.clone(), constant: None, bounds }
                }
                GenericParam::Const(constant) => match self.ty(&env, &constant.ty)? {
                    Ty::Scalar(ty) if ty == Scalar::Bool || is_integer(ty) => Generic {
                        name: constant.ident.clone(),
                        constant: Some(ty),
                        bounds: Vec::new(),
                    },
                    _ => return fail(&constant.ty, "use an integer type or `bool` here"),
                },
            });
        }
        env.generics = generics.into();
        let inputs = sig.inputs.iter().map(|input| match input {
            syn::FnArg::Typed(input) => self.ty(&env, &input.ty),
            syn::FnArg::Receiver(receiver) => self.ty(&env, &receiver.ty),
        });
        let inputs = inputs.collect::<Result<_>>()?;
        let output = match &sig.output {
            syn::ReturnType::Default => Ty::unit(),
            syn::ReturnType::Type(_, ty) => self.ty(&env, ty)?,
        };
        Ok(Rc::new(Signature { generics: env.generics, inputs, output }))
    }

    /// The type as a message shows it.
    pub fn describe(&self, ty: &Ty, generics: &[Generic]) -> String {
        let (shape, parts) = match ty {
            Ty::Scalar(scalar) => return scalar.rust_name().to_owned(),
            Ty::Struct(id) => return self.structs[id.0].syntax.ident.to_string(),
            Ty::Never => return "!".to_owned(),
            Ty::Param(index) if *index < generics.len() => {
                return generics[*index].name.to_string();
            }
            Ty::Param(_) | Ty::Infer(_) | Ty::Symbol(_) => return "_".to_owned(),
            Ty::Known(value) => return value.to_string(),
            Ty::Compound(shape, parts) => (shape, parts),
        };
        let list: Vec<_> = parts.iter().map(|part| self.describe(part, generics)).collect();
        match (shape, parts.first().and_then(Ty::parts)) {
            (Shape::Tuple, _) => format!("({})", list.join(", ")),
            (Shape::Array | Shape::Slice, _) => format!("[{}]", list.join("; ")),
            (Shape::Ref { mutable: true }, _) => format!("&mut {}", list.concat()),
            (Shape::Ref { mutable: false }, _) => format!("&{}", list.concat()),
            (Shape::Shared, Some((Shape::Slice, [element]))) => {
                format!("SharedMemory<{}>", self.describe(element, generics))
            }
            (Shape::Shared, _) => format!("Shared<{}>", list.concat()),
            (Shape::Iter, _) => format!("impl Iterator<Item = {}>", list.concat()),
        }
    }
}

/// The traits that bound a type parameter, in its declaration or in the `where` clause.
pub fn bounds<'a>(
    generics: &'a syn::Generics,
    parameter: &'a syn::TypeParam,
) -> impl Iterator<Item = &'a syn::Path> {
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let elsewhere = predicates.filter_map(|predicate| match predicate {
        syn::WherePredicate::Type(p) if parameter.ident == text(&p.bounded_ty) => Some(&p.bounds),
        _ => None,
    });
    parameter.bounds.iter().chain(elsewhere.flatten()).filter_map(|bound| match bound {
        syn::TypeParamBound::Trait(bound) => Some(&bound.path),
        _ => None,
    })
}

fn unknown_type(name: &str) -> &'static str {
    match name {
        "u128" | "i128" => "kernels have integers of up to 64 bits; use `u64` or `i64`",
        "char" | "str" | "String" => "kernels have no text; use `u8` and `&[u8]`",
        "Vec" | "Box" => "kernels cannot allocate; use an array, or take a `&[T]` or `&mut [T]`",
        "Option" | "Result" => "kernels have no enums; use a tuple such as `(bool, T)`",
        _ => {
            "kernels do not know this type; use a number, a tuple, an array, a slice, or a struct \
             declared in this module or in one named by `#[kernels(import(..))]`"
        }
    }
}
