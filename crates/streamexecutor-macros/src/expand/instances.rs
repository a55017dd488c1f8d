//! Compiles a generic kernel: once for all numbers, or once for each type that has a trait.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Result;

use crate::check::Bodies;
use crate::ir::Scalar;
use crate::resolve::ty::{Bound, Shape, Ty};
use crate::resolve::{AdtId, FunctionId, Program, fail, limits};
use crate::solve::{Solver, Table, Verdict};
use crate::{emit, lower};

/// A kernel, with the generics of the function that gives it.
struct Generic<'a> {
    id: FunctionId,
    generics: &'a syn::Generics,
    options: lower::Options,
}

/// An expression of type `Definition`, for a function that has these generics.
pub fn definition(
    program: &mut Program,
    bodies: &mut Bodies,
    id: FunctionId,
    generics: &syn::Generics,
    options: lower::Options,
) -> Result<TokenStream> {
    let (signature, kernel) = (program.signature(id)?, Generic { id, generics, options });
    let (params, bounds) =
        (&signature.generics.params, Solver::elaborate(program, signature.bounds.clone()));
    let (mut listed, mut declared) = (Vec::new(), Vec::new());
    for (index, generic) in params.iter().enumerate().filter(|(_, it)| it.constant.is_none()) {
        let mut own = bounds.iter().filter(|bound| bound.arguments[0] == Ty::Param(index));
        let is_number = own
            .clone()
            .any(|it| matches!(program.lang_name(it.id), Some("Scalar" | "FloatStorage")));
        let has_trait = own
            .any(|it| program.trait_scope(it.id).is_some_and(|scope| !program.is_prelude(scope)));
        if !is_number && !has_trait {
            let message = "a kernel's type parameter needs the bound `Scalar`, `Float` or `FloatStorage`, \
                           or a trait that a `#[kernels]` module declares";
            return fail(&generic.name, message);
        }
        listed.extend((!is_number).then_some(index));
        declared.extend(has_trait.then_some(index));
    }
    // A number stays open, unless the kernel calls what each type has an `impl` of its own for.
    kernel.listed(program, bodies, &listed).or_else(|error| match listed == declared {
        true => Err(error),
        false => kernel.listed(program, bodies, &declared),
    })
}

impl Generic<'_> {
    /// Compiles it for each choice of types for these parameters, and picks among them at run time.
    fn listed(
        &self,
        program: &mut Program,
        bodies: &mut Bodies,
        listed: &[usize],
    ) -> Result<TokenStream> {
        let signature = program.signature(self.id)?;
        let (names, root) = (signature.generics.names(), program.root.clone());
        let Some(&first) = listed.first() else {
            return self.instance(program, bodies, &vec![None; names.len()]);
        };
        let (known, mut choices) = (known_types(program), vec![vec![None; names.len()]]);
        for &index in listed {
            let mut longer = Vec::new();
            for (choice, ty) in
                choices.iter().flat_map(|choice| known.iter().map(move |ty| (choice, ty)))
            {
                let mut choice: Vec<Option<Ty>> = choice.clone();
                choice[index] = Some(ty.clone());
                longer.extend(
                    fits(program, &signature.bounds, &signature.inputs, &choice).then_some(choice),
                );
                if longer.len() > limits::INSTANCES {
                    let limit = limits::INSTANCES;
                    return fail(
                        &names[index],
                        format!(
                            "a kernel is compiled for at most {limit} choices of types; narrow this bound"
                        ),
                    );
                }
            }
            choices = longer;
        }
        if choices.is_empty() {
            let message = "no type that this module declares or imports meets these bounds and can be given to \
                           the kernel; for a generic one, declare an alias such as `type Pair = Union<A, B>;`";
            return fail(&names[first], message);
        }
        let (mut branches, mut described) = (TokenStream::new(), Vec::new());
        let given = Vec::from_iter(listed.iter().map(|&index| &names[index]));
        for choice in choices {
            let types =
                Vec::from_iter(choice.iter().flatten().map(|ty| program.rust_type(ty, &[])));
            described.push(
                Vec::from_iter(choice.iter().flatten().map(|ty| program.describe(ty, &[])))
                    .join(" with "),
            );
            let instance = self.instance(program, bodies, &choice)?;
            branches.extend(quote!(if #(#root::codegen::is_same_type::<#given, #types>())&&* { #instance } else));
        }
        let (name, described) =
            (program.functions[self.id.0].syntax.get().sig.ident.to_string(), described.join(", "));
        Ok(
            quote!(#branches { #root::codegen::no_instance(#name, &[#(::core::any::type_name::<#given>()),*], #described) }),
        )
    }

    fn instance(
        &self,
        program: &mut Program,
        bodies: &mut Bodies,
        chosen: &[Option<Ty>],
    ) -> Result<TokenStream> {
        let names = program.signature(self.id)?.generics.names();
        let gone = Vec::from_iter(
            names.iter().zip(chosen).filter(|(_, ty)| ty.is_some()).map(|(name, _)| name),
        );
        let lowered = lower::kernel(program, bodies, self.id, self.options, chosen)?;
        let (generics, assertions) = (without(self.generics, &gone), lowered.assertions.clone());
        let rust = emit::Rust { generics: &generics, symbols: &program.symbols };
        let definition = emit::definition(lowered, !self.options.no_host, rust, &program.root)?;
        Ok(quote!({ #assertions #definition }))
    }
}

/// The numbers, and the types without generics that `#[kernels]` modules declare or implement a trait for.
fn known_types(program: &mut Program) -> Vec<Ty> {
    let numbers =
        "u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64".split(' ').filter_map(Scalar::named);
    let mut all = Vec::from_iter(numbers.map(Ty::Scalar).chain(program.aliased_types()));
    for id in (0..program.adts.len()).map(AdtId) {
        if !program.is_prelude(program.adts[id.0].scope)
            && program.adt_generics(id).is_ok_and(|it| it.params.is_empty())
        {
            all.push(Shape::Adt(id).of([]));
        }
    }
    for id in (0..program.impls.len()).map(crate::resolve::ImplId) {
        if !program.is_prelude(program.impls[id.0].scope) {
            all.extend(
                program
                    .impl_header(id)
                    .ok()
                    .filter(|it| it.generics.params.is_empty())
                    .map(|it| it.owner.clone()),
            );
        }
    }
    let mut known = Vec::new();
    for ty in all {
        let is_borrowed = ty.is_unsized() || ty.any(&|part| part.referent().is_some());
        known.extend(
            (program.is_nameable(&ty) && !is_borrowed && !known.contains(&ty)).then_some(ty),
        );
    }
    known
}

/// Whether the types chosen so far meet their bounds, and are plain data where a parameter has them.
fn fits(program: &mut Program, bounds: &[Bound], inputs: &[Ty], choice: &[Option<Ty>]) -> bool {
    let arguments = Vec::from_iter(
        choice.iter().enumerate().map(|(at, ty)| ty.clone().unwrap_or(Ty::Param(at))),
    );
    let is_closed = |ty: &Ty| !ty.substitute(&arguments).any(&|part| matches!(part, Ty::Param(_)));
    let mut own = Vec::from_iter(
        bounds.iter().filter(|bound| bound.arguments.iter().all(is_closed)).cloned(),
    );
    own.iter_mut().for_each(|bound| bound.bindings.retain(|(_, ty)| is_closed(ty)));
    let (mut table, mut goals) = (Table::default(), Vec::new());
    let mut solver = Solver::new(program, &mut table, &[]);
    solver.instantiate(&own, &arguments, &mut goals);
    solver.evaluate(goals) != Verdict::No
        && inputs.iter().all(|input| {
            let data = std::iter::successors(Some(input), |ty| ty.target().or(ty.element())).last();
            !matches!(data, Some(&Ty::Param(at)) if choice[at].as_ref().is_some_and(|ty| program.measure(ty).is_err()))
        })
}

/// The generics without these parameters, and without the bounds that name them.
fn without(generics: &syn::Generics, gone: &[&syn::Ident]) -> syn::Generics {
    fn names(tokens: TokenStream, gone: &[&syn::Ident]) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(name) => gone.contains(&&name),
            TokenTree::Group(group) => names(group.stream(), gone),
            _ => false,
        })
    }
    let mut generics = generics.clone();
    let is_gone = |it: &syn::GenericParam| matches!(it, syn::GenericParam::Type(ty) if gone.contains(&&ty.ident));
    generics.params = generics.params.into_iter().filter(|it| !is_gone(it)).collect();
    for parameter in generics.type_params_mut() {
        let bounds = std::mem::take(&mut parameter.bounds).into_iter();
        parameter.bounds = bounds.filter(|it| !names(it.to_token_stream(), gone)).collect();
    }
    if let Some(clause) = &mut generics.where_clause {
        let predicates = std::mem::take(&mut clause.predicates).into_iter();
        clause.predicates = predicates.filter(|it| !names(it.to_token_stream(), gone)).collect();
    }
    generics
}
