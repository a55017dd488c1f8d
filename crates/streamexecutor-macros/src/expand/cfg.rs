//! `#[cfg]` and `#[cfg_attr]`, whose conditions only rustc can evaluate.
//!
//! A macro gets its input before they are applied. So the module goes back to rustc with one
//! `cfg_attr` on it for each condition, and returns with a mark for each that holds.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, ItemMod, Meta, Token, parse_quote};

const MARK: &str = "__kernels_holds";

/// Attributes that leave a mark on the module for each of its conditions that holds.
pub fn questions(module: &mut ItemMod) -> TokenStream {
    let mark = syn::Ident::new(MARK, proc_macro2::Span::call_site());
    let conditions = conditions(module).into_iter().enumerate();
    conditions.map(|(number, condition)| quote!(#[cfg_attr(#condition, #mark(#number))])).collect()
}

/// Takes the marks off, and removes what they rule out. What stays has `#[cfg(true)]`.
pub fn apply(module: &mut ItemMod) -> syn::Result<()> {
    let conditions = conditions(module);
    let mut holding = Vec::new();
    for mark in module.attrs.extract_if(.., |attribute| attribute.path().is_ident(MARK)) {
        let number: usize = mark.parse_args::<syn::LitInt>()?.base10_parse()?;
        holding.extend(conditions.get(number).map(ToString::to_string));
    }
    Configure(holding).visit_item_mod_mut(module);
    Strip.visit_item_mod_mut(module);
    Ok(())
}

fn conditions(module: &mut ItemMod) -> Vec<TokenStream> {
    struct Gather(Vec<TokenStream>);
    impl Gather {
        fn meta(&mut self, meta: &Meta) {
            if let Some((condition, attributes)) = conditional(meta) {
                self.0.push(condition);
                attributes.iter().flatten().for_each(|inner| self.meta(inner));
            }
        }
    }
    impl VisitMut for Gather {
        fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
            self.meta(&attribute.meta);
        }
    }
    let mut conditions = Gather(Vec::new());
    conditions.visit_item_mod_mut(module);
    conditions.0
}

/// The condition of a `cfg`, or that of a `cfg_attr` with its attributes.
fn conditional(meta: &Meta) -> Option<(TokenStream, Option<Punctuated<Meta, Token![,]>>)> {
    let list = meta.require_list().ok()?;
    let has_attributes = list.path.is_ident("cfg_attr");
    if !has_attributes && !list.path.is_ident("cfg") {
        return None;
    }
    let parser = |input: ParseStream<'_>| {
        let mut condition = TokenStream::new();
        while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
            condition.extend([input.parse::<proc_macro2::TokenTree>()?]);
        }
        Ok((condition, has_attributes.then_some(Punctuated::parse_terminated(input)?)))
    };
    list.parse_args_with(parser).ok()
}

/// Puts `true` or `false` in place of each condition, given those that hold.
struct Configure(Vec<String>);

impl Configure {
    fn expand(&self, attribute: Attribute, output: &mut Vec<Attribute>) {
        let Some((condition, attributes)) = conditional(&attribute.meta) else {
            return output.push(attribute);
        };
        let holds = self.0.contains(&condition.to_string());
        let metas = attributes.map(|list| list.into_iter().filter(|_| holds));
        let Some(metas) = metas else {
            return output.push(Attribute { meta: parse_quote!(cfg(#holds)), ..attribute });
        };
        metas.for_each(|meta| self.expand(Attribute { meta, ..attribute.clone() }, output));
    }
}

impl VisitMut for Configure {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        for attribute in std::mem::take(attributes) {
            self.expand(attribute, attributes);
        }
    }
}

/// Whether a piece of syntax is free of `#[cfg(false)]`, before it and at the start of its braces.
fn is_kept(node: &impl ToTokens) -> bool {
    let is_off =
        |a: &Attribute| conditional(&a.meta).is_some_and(|(c, _)| c.to_string() == "false");
    let parser = |input: ParseStream<'_>| {
        let mut attributes = Attribute::parse_outer(input)?;
        let is_item = input.fork().parse::<syn::Item>().is_ok();
        let last = input.parse::<TokenStream>()?.into_iter().last().filter(|_| is_item);
        if let Some(proc_macro2::TokenTree::Group(braces)) = last {
            let inner = |input: ParseStream<'_>| {
                Ok((Attribute::parse_inner(input)?, input.parse::<TokenStream>()?).0)
            };
            attributes.extend(inner.parse2(braces.stream())?);
        }
        Ok(!attributes.iter().any(is_off))
    };
    parser.parse2(node.to_token_stream()).unwrap_or(true)
}

/// Removes what has `#[cfg(false)]`, from every list in which Rust allows that.
struct Strip;

macro_rules! strip {
    ($($visit:ident: $node:ident . $list:ident;)*) => {$(
        fn $visit(&mut self, node: &mut syn::$node) {
            node.$list = std::mem::take(&mut node.$list).into_iter().filter(is_kept).collect();
            visit_mut::$visit(self, node);
        }
    )*};
}

impl VisitMut for Strip {
    strip! {
        visit_item_impl_mut: ItemImpl.items;
        visit_fields_named_mut: FieldsNamed.named;
        visit_fields_unnamed_mut: FieldsUnnamed.unnamed;
        visit_generics_mut: Generics.params;
        visit_signature_mut: Signature.inputs;
        visit_block_mut: Block.stmts;
        visit_expr_array_mut: ExprArray.elems;
        visit_expr_call_mut: ExprCall.args;
        visit_expr_match_mut: ExprMatch.arms;
        visit_expr_method_call_mut: ExprMethodCall.args;
        visit_expr_tuple_mut: ExprTuple.elems;
        visit_pat_struct_mut: PatStruct.fields;
    }

    fn visit_expr_struct_mut(&mut self, node: &mut syn::ExprStruct) {
        // Each field keeps its comma, which `..rest` needs.
        let fields = std::mem::take(&mut node.fields).into_pairs();
        node.fields = fields.filter(|field| is_kept(field.value())).collect();
        visit_mut::visit_expr_struct_mut(self, node);
    }

    fn visit_item_mod_mut(&mut self, node: &mut ItemMod) {
        node.content.iter_mut().for_each(|(_, items)| items.retain(is_kept));
        visit_mut::visit_item_mod_mut(self, node);
    }
}
