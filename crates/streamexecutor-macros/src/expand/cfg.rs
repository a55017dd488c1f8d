//! `#[cfg]`, `#[cfg_attr]` and `cfg!`, whose conditions only rustc can evaluate.
//!
//! A macro gets its input before they are applied. So the module goes back to rustc with one
//! `cfg_attr` on it for each condition, and returns with a mark for each that holds. Conditions are
//! found as tokens, so those in a macro's definition or operands count too.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ItemMod, Meta, Token};

use super::operands::Operands;

const MARK: &str = "__kernels_holds";

/// Attributes that leave a mark on the module for each of its conditions that holds.
pub fn questions(module: &ItemMod) -> TokenStream {
    let mark = Ident::new(MARK, Span::call_site());
    let conditions = conditions(module.to_token_stream()).into_iter().enumerate();
    conditions.map(|(number, condition)| quote!(#[cfg_attr(#condition, #mark(#number))])).collect()
}

/// Takes the marks off, makes each condition `true` or `false`, and removes what they rule out,
/// except among a macro's tokens. What stays has `#[cfg(true)]`.
pub fn apply(module: &mut ItemMod) -> syn::Result<()> {
    let conditions = conditions(module.to_token_stream());
    let mut holding = Vec::new();
    for mark in module.attrs.extract_if(.., |attribute| attribute.path().is_ident(MARK)) {
        let number: usize = mark.parse_args::<syn::LitInt>()?.base10_parse()?;
        holding.extend(conditions.get(number).map(ToString::to_string));
    }
    let mut holds = |condition: &TokenStream| holding.contains(&condition.to_string());
    *module = syn::parse2(answer(module.to_token_stream(), false, &mut holds))?;
    Strip.visit_item_mod_mut(module);
    Ok(())
}

/// After [`apply`], puts its value in place of each `cfg!`, and applies the conditions in the
/// operands of the standard macros.
pub fn finish(module: &mut ItemMod) {
    Finish.visit_item_mod_mut(module);
}

/// Whether a macro's expansion has conditions. `None` if it has put together one that rustc was
/// not asked about.
pub fn has_conditions(tokens: TokenStream) -> Option<bool> {
    let conditions = conditions(tokens);
    conditions.iter().all(|it| truth(it).is_some()).then_some(!conditions.is_empty())
}

fn conditions(tokens: TokenStream) -> Vec<TokenStream> {
    let mut conditions = Vec::new();
    answer(tokens, false, &mut |condition| {
        conditions.push(condition.clone());
        true
    });
    conditions
}

fn truth(condition: &TokenStream) -> Option<bool> {
    syn::parse2::<syn::LitBool>(condition.clone()).ok().map(|literal| literal.value)
}

/// Puts `true` or `false` in place of each condition. `are_attributes` says that the tokens are
/// what stands in `#[..]`, or after the condition of a `cfg_attr`.
fn answer(
    tokens: TokenStream,
    are_attributes: bool,
    holds: &mut dyn FnMut(&TokenStream) -> bool,
) -> TokenStream {
    let mut output = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            output.push(token);
            continue;
        };
        let inside = match &output[..] {
            [.., TokenTree::Ident(name), bang] if is(bang, '!') && name == "stringify" => {
                group.stream()
            }
            [.., TokenTree::Ident(name), bang] if is(bang, '!') && name == "cfg" => {
                answer_first(group.stream(), holds)
            }
            [.., TokenTree::Ident(name)]
                if are_attributes && (name == "cfg" || name == "cfg_attr") =>
            {
                answer_first(group.stream(), holds)
            }
            [.., hash, bang] if is(hash, '#') && is(bang, '!') => {
                answer(group.stream(), true, holds)
            }
            [.., hash] if is(hash, '#') => answer(group.stream(), true, holds),
            _ => answer(
                group.stream(),
                are_attributes && group.delimiter() == Delimiter::None,
                holds,
            ),
        };
        let mut copy = Group::new(group.delimiter(), inside);
        copy.set_span(group.span());
        output.push(copy.into());
    }
    output.into_iter().collect()
}

/// The same, for a list that starts with a condition.
fn answer_first(list: TokenStream, holds: &mut dyn FnMut(&TokenStream) -> bool) -> TokenStream {
    let mut tokens = list.clone().into_iter().peekable();
    let condition = std::iter::from_fn(|| tokens.next_if(|token| !is(token, ','))).collect();
    if has_variable(&condition) || condition.is_empty() {
        return list;
    }
    let (value, rest) = (holds(&condition), answer(tokens.collect(), true, holds));
    quote!(#value #rest)
}

fn has_variable(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => has_variable(&group.stream()),
        token => is(&token, '$'),
    })
}

fn is(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

/// Adds the attribute, or those that it stands for if it is a `cfg_attr` with its answer.
fn unfold(attribute: Attribute, output: &mut Vec<Attribute>) {
    let parser = |input: ParseStream<'_>| {
        let holds = input.parse::<syn::LitBool>()?.value;
        input.parse::<Token![,]>()?;
        Ok(Punctuated::<Meta, Token![,]>::parse_terminated(input)?
            .into_iter()
            .filter(move |_| holds))
    };
    match attribute.path().is_ident("cfg_attr").then(|| attribute.parse_args_with(parser)) {
        Some(Ok(metas)) => {
            metas.for_each(|meta| unfold(Attribute { meta, ..attribute.clone() }, output))
        }
        _ => output.push(attribute),
    }
}

/// The answer that stands in `cfg(..)` or `cfg!(..)`.
fn answered(list: &TokenStream) -> Option<bool> {
    truth(&list.clone().into_iter().take_while(|token| !is(token, ',')).collect())
}

/// Whether a piece of syntax is free of `#[cfg(false)]`, before it and at the start of its braces.
fn is_kept(node: &impl ToTokens) -> bool {
    let is_off = |attribute: &Attribute| {
        matches!(&attribute.meta, Meta::List(list)
            if list.path.is_ident("cfg") && answered(&list.tokens) == Some(false))
    };
    let parser = |input: ParseStream<'_>| {
        let mut attributes = Attribute::parse_outer(input)?;
        let is_item = input.fork().parse::<syn::Item>().is_ok();
        let last = input.parse::<TokenStream>()?.into_iter().last().filter(|_| is_item);
        if let Some(TokenTree::Group(braces)) = last {
            let inner = |input: ParseStream<'_>| {
                Ok((Attribute::parse_inner(input)?, input.parse::<TokenStream>()?).0)
            };
            attributes.extend(inner.parse2(braces.stream())?);
        }
        Strip.visit_attributes_mut(&mut attributes);
        Ok(!attributes.iter().any(is_off))
    };
    parser.parse2(node.to_token_stream()).unwrap_or(true)
}

/// Removes what has `#[cfg(false)]`, from every list in which Rust allows that.
pub struct Strip;

impl Strip {
    /// For the items or the statements that a macro has expanded to.
    pub fn list<T: Member>(&mut self, list: &mut Vec<T>) {
        list.retain(is_kept);
        list.iter_mut().for_each(T::strip);
    }
}

pub trait Member: ToTokens {
    fn strip(&mut self);
}

macro_rules! members {
    ($($visit:ident: $node:ident;)*) => {$(
        impl Member for syn::$node {
            fn strip(&mut self) {
                Strip.$visit(self);
            }
        }
    )*};
}

members! {
    visit_item_mut: Item;
    visit_impl_item_mut: ImplItem;
    visit_trait_item_mut: TraitItem;
    visit_stmt_mut: Stmt;
}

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
        visit_item_trait_mut: ItemTrait.items;
        visit_item_enum_mut: ItemEnum.variants;
        visit_expr_closure_mut: ExprClosure.inputs;
        visit_type_bare_fn_mut: TypeBareFn.inputs;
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

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        std::mem::take(attributes).into_iter().for_each(|attribute| unfold(attribute, attributes));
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

struct Finish;

impl VisitMut for Finish {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Macro(syn::ExprMacro { mac, .. }) = expr
            && let Some(name) = mac.path.segments.last().filter(|last| last.ident == "cfg")
            && let Some(value) = answered(&mac.tokens)
        {
            let lit = syn::LitBool::new(value, name.ident.span()).into();
            *expr = Expr::Lit(syn::ExprLit { attrs: Vec::new(), lit });
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if has_conditions(call.tokens.clone()) == Some(true)
            && let Some(last) = call.path.segments.last()
            && let Some(mut operands) =
                Operands::parse(&last.ident.to_string(), call.tokens.clone())
        {
            operands.visit(&mut Strip);
            operands.visit(self);
            call.tokens = operands.into_token_stream();
        }
    }
}
