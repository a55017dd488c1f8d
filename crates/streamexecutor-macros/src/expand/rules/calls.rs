//! Finds the calls of the macros that are in scope, and puts their expansions in their place.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ImplItem, Item, Pat, Stmt, Token, TraitItem, Type, parse_quote};

use super::checks::Call;
use super::definition::{self, Rule};
use super::fragments::{flat, parsable};
use super::marks::{Contexts, name};
use super::tokens::Budget;
use super::{last_name, step};
use crate::expand::cfg::{self, Strip};
use crate::expand::operands::Operands;
use crate::resolve::limits::MACRO_DEPTH;

/// What has become of one of a module's items.
pub struct Outcome {
    pub items: usize,
    /// The same for the items inside, if it is a module.
    pub inner: Vec<Outcome>,
}

#[derive(Default)]
pub struct Expander {
    /// The rules of each definition. One that is malformed has none.
    pub definitions: Vec<Vec<Rule>>,
    pub contexts: Contexts,
    pub calls: Vec<Call>,
    /// The names of all constants, which a pattern does not bind.
    pub constants: HashSet<String>,
    in_scope: Vec<(String, usize)>,
    exported: HashMap<String, usize>,
    /// The expansions, and the expressions, around the current node.
    depth: usize,
    nesting: usize,
    /// `None` once a call has failed, which leaves the user's call that led to it as it is.
    budget: Option<Budget>,
}

impl Expander {
    pub fn module(&mut self, module: &mut syn::ItemMod) -> Vec<Outcome> {
        let Some((_, items)) = &mut module.content else { return Vec::new() };
        let outer = self.in_scope.len();
        let outcomes = self.items(items);
        if !module.attrs.iter().any(|attribute| attribute.path().is_ident("macro_use")) {
            self.in_scope.truncate(outer);
        }
        outcomes
    }

    fn items(&mut self, items: &mut Vec<Item>) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for mut item in std::mem::take(items) {
            let (mut produced, mut inner) = (None, Vec::new());
            match &mut item {
                Item::Macro(item) if item.ident.is_some() => _ = self.define(item),
                Item::Macro(item) => {
                    produced = self.call(&item.mac, many, Strip::list, |this, items| {
                        this.items(items);
                        items.iter_mut().for_each(make_optional);
                    });
                }
                Item::Mod(module) => inner = self.module(module),
                item => self.visit_item_mut(item),
            }
            let produced = produced.unwrap_or_else(|| vec![item]);
            outcomes.push(Outcome { items: produced.len(), inner });
            items.extend(produced);
        }
        outcomes
    }

    fn define(&mut self, item: &syn::ItemMacro) -> usize {
        let (id, name) =
            (self.definitions.len(), item.ident.as_ref().map(name).unwrap_or_default());
        self.definitions.push(definition::rules(item.mac.tokens.clone()).unwrap_or_default());
        if item.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export")) {
            self.exported.insert(name.clone(), id);
        }
        self.in_scope.push((name, id));
        id
    }

    fn find(&self, path: &syn::Path) -> Option<usize> {
        match &Vec::from_iter(path.segments.iter().map(|segment| name(&segment.ident)))[..] {
            [name] => self.in_scope.iter().rfind(|(own, _)| own == name).map(|&(_, id)| id),
            [root, name] if root == "crate" => self.exported.get(name).copied(),
            _ => None,
        }
    }

    /// Expands a call, applies its `cfg`, and has `inside` expand the calls in the result.
    fn call<T>(
        &mut self,
        call: &syn::Macro,
        parser: fn(ParseStream<'_>) -> syn::Result<T>,
        strip: fn(&mut Strip, &mut T),
        inside: impl FnOnce(&mut Self, &mut T),
    ) -> Option<T> {
        let definition = self.find(&call.path)?;
        if self.depth == 0 {
            self.budget = Some(Budget::new());
        }
        let (calls, in_scope) = (self.calls.len(), self.in_scope.len());
        let node = self.step(definition, call).and_then(|tokens| {
            let has_conditions = cfg::has_conditions(flat(tokens.clone()))?;
            let mut node = parser.parse2(parsable(tokens)).ok()?;
            if has_conditions {
                strip(&mut Strip, &mut node);
            }
            self.depth += 1;
            inside(self, &mut node);
            self.depth -= 1;
            self.budget.as_ref().map(|_| node)
        });
        if node.is_none() {
            self.budget = None;
            self.calls.truncate(calls);
            self.in_scope.truncate(in_scope);
        }
        node
    }

    fn step(&mut self, definition: usize, call: &syn::Macro) -> Option<TokenStream> {
        let budget = self.budget.as_mut().filter(|_| self.depth < MACRO_DEPTH)?;
        let mut marks = HashMap::new();
        let mut mark =
            |old| *marks.entry(old).or_insert_with(|| self.contexts.add(old, definition));
        let arguments = call.tokens.clone();
        let tokens =
            step::expand(&self.definitions[definition], arguments.clone(), budget, &mut mark)?;
        budget.admit(tokens.clone(), 2 * self.nesting)?;
        self.calls.push(Call {
            definition,
            arguments,
            span: call.path.segments.last()?.ident.span(),
        });
        Some(tokens)
    }

    /// Leaves a definition's number in its place, since its variables are looked up from there.
    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        let mut rest = std::mem::take(statements).into_iter().peekable();
        while let Some(mut statement) = rest.next() {
            let (call, semicolon) = match &statement {
                Stmt::Item(Item::Macro(item)) if item.ident.is_some() => {
                    let number = syn::Index::from(self.define(item));
                    statements.push(Stmt::Item(parse_quote!(
                        macro_rules! defined { #number }
                    )));
                    continue;
                }
                Stmt::Macro(call) => (Some(&call.mac), call.semi_token),
                Stmt::Expr(Expr::Macro(call), semicolon) => (Some(&call.mac), *semicolon),
                _ => (None, None),
            };
            let Some(call) = call.filter(|call| self.find(&call.path).is_some()) else {
                self.visit_stmt_mut(&mut statement);
                statements.push(statement);
                continue;
            };
            let Some(mut produced) =
                self.call(call, syn::Block::parse_within, Strip::list, Self::statements)
            else {
                statements.push(statement);
                continue;
            };
            for statement in &mut produced {
                if let Stmt::Item(item) = statement {
                    make_optional(item);
                }
            }
            if let Some(Stmt::Expr(_, end) | Stmt::Macro(syn::StmtMacro { semi_token: end, .. })) =
                produced.last_mut()
            {
                *end = end.or(semicolon).or(rest.peek().map(|_| Default::default()));
            }
            statements.extend(produced);
        }
    }

    fn impl_items(&mut self, items: &mut Vec<ImplItem>) {
        for mut item in std::mem::take(items) {
            let ImplItem::Macro(call) = &item else {
                self.visit_impl_item_mut(&mut item);
                items.push(item);
                continue;
            };
            let produced = self.call(&call.mac, many, Strip::list, |this, items| {
                this.impl_items(items);
                for item in items {
                    if let ImplItem::Fn(function) = item {
                        add_condition(&mut function.attrs);
                    }
                }
            });
            items.extend(produced.unwrap_or_else(|| vec![item]));
        }
    }

    fn trait_items(&mut self, items: &mut Vec<TraitItem>) {
        for mut item in std::mem::take(items) {
            let TraitItem::Macro(call) = &item else {
                self.visit_trait_item_mut(&mut item);
                items.push(item);
                continue;
            };
            let produced = self.call(&call.mac, many, Strip::list, |this, items| {
                this.trait_items(items);
                for item in items {
                    if let TraitItem::Fn(function) = item {
                        add_condition(&mut function.attrs);
                    }
                }
            });
            items.extend(produced.unwrap_or_else(|| vec![item]));
        }
    }
}

impl VisitMut for Expander {
    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        self.module(module);
    }

    fn visit_item_const_mut(&mut self, item: &mut syn::ItemConst) {
        self.constants.insert(name(&item.ident));
        visit_mut::visit_item_const_mut(self, item);
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        let mut items = std::mem::take(&mut item.items);
        visit_mut::visit_item_impl_mut(self, item);
        self.impl_items(&mut items);
        item.items = items;
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        let mut items = std::mem::take(&mut item.items);
        visit_mut::visit_item_trait_mut(self, item);
        self.trait_items(&mut items);
        item.items = items;
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let outer = self.in_scope.len();
        self.statements(&mut block.stmts);
        self.in_scope.truncate(outer);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.nesting += 1;
        match expr {
            Expr::Macro(call) if self.find(&call.mac.path).is_some() => {
                let span = call.mac.bang_token.span;
                if let Some(value) =
                    self.call(&call.mac, expression, Strip::visit_expr_mut, Self::visit_expr_mut)
                {
                    *expr = operand(value, span);
                }
            }
            Expr::Group(group) if self.depth > 0 => {
                self.visit_expr_mut(&mut group.expr);
                let value = std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER);
                *expr = operand(value, group.group_token.span);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        self.nesting -= 1;
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        let Pat::Macro(call) = pattern else { return visit_mut::visit_pat_mut(self, pattern) };
        match self.call(
            &call.mac,
            Pat::parse_multi_with_leading_vert,
            Strip::visit_pat_mut,
            Self::visit_pat_mut,
        ) {
            Some(inner @ (Pat::Or(_) | Pat::Range(_))) => *pattern = parse_quote!((#inner)),
            Some(inner) => *pattern = inner,
            None => {}
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        let inner = match ty {
            Type::Macro(call) => {
                self.call(&call.mac, Type::parse, Strip::visit_type_mut, Self::visit_type_mut)
            }
            Type::Group(group) if self.depth > 0 => {
                self.visit_type_mut(&mut group.elem);
                Some((*group.elem).clone())
            }
            _ => return visit_mut::visit_type_mut(self, ty),
        };
        match inner {
            Some(Type::TraitObject(object)) if object.bounds.len() > 1 => {
                *ty = parse_quote!((#object))
            }
            Some(inner) => *ty = inner,
            None => {}
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if let Some(mut operands) = Operands::parse(&last_name(call), parsable(call.tokens.clone()))
        {
            operands.visit(&mut Strip);
            operands.visit(self);
            call.tokens = operands.into_token_stream();
        }
    }
}

fn many<T: Parse>(input: ParseStream<'_>) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

/// rustc has only a lint against a semicolon at the end.
fn expression(input: ParseStream<'_>) -> syn::Result<Expr> {
    let value = input.parse()?;
    input.parse::<Option<Token![;]>>().map(|_| value)
}

/// The expression, in parentheses if an operator beside it could take it apart.
fn operand(value: Expr, span: Span) -> Expr {
    use Expr::{Assign, Binary, Break, Cast, Closure, Range, Reference, Return, Unary};
    match value {
        Assign(_) | Binary(_) | Break(_) | Cast(_) | Closure(_) | Range(_) | Reference(_)
        | Return(_) | Unary(_) => {
            let paren_token = syn::token::Paren(span.resolved_at(Span::call_site()));
            Expr::Paren(syn::ExprParen { attrs: Vec::new(), paren_token, expr: Box::new(value) })
        }
        value => value,
    }
}

/// What a macro wrote may be for the host alone, and is held to the kernel language only if called.
fn make_optional(item: &mut Item) {
    match item {
        Item::Fn(syn::ItemFn { attrs, .. }) | Item::Impl(syn::ItemImpl { attrs, .. }) => {
            add_condition(attrs)
        }
        Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => {
            items.iter_mut().for_each(make_optional)
        }
        _ => {}
    }
}

fn add_condition(attributes: &mut Vec<syn::Attribute>) {
    if !attributes.iter().any(|attribute| attribute.path().is_ident("cfg")) {
        attributes.push(parse_quote!(#[cfg(true)]));
    }
}
