//! Looks up variables and labels as rustc does, and renames those that plain lookup would find in
//! their place.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Pat, Stmt};

use super::fragments::plain;
use super::marks::{self, Context, Contexts, name, respelled, split};
use super::tokens::{is_punct, regroup};
use super::{formats, last_name};
use crate::expand::operands::Operands;
use crate::resolve::text::RENAMED;

/// Leaves plain Rust, without marks.
pub fn apply(module: &mut syn::ItemMod, contexts: &Contexts, constants: &HashSet<String>) {
    let mut renamed = HashSet::new();
    // A binding comes before the use that shows it to be in the way, so it takes two passes.
    for is_final in [false, true] {
        let (scope, renamed) = (Vec::new(), &mut renamed);
        Resolver {
            contexts,
            constants,
            renamed,
            is_final,
            scope,
            bindings: 0,
            pattern: (0, false),
        }
        .visit_item_mod_mut(module);
    }
    Unmark.visit_item_mod_mut(module);
}

enum Entry {
    Binding(Binding),
    /// A block's function or constant, which hides the variables outside the block.
    Item(String),
    /// What this macro wrote sees the bindings above as if it stood here.
    Definition(usize),
}

struct Binding {
    id: usize,
    /// A label's starts with `'`.
    name: String,
    context: Context,
    span: Span,
}

struct Resolver<'a> {
    contexts: &'a Contexts,
    constants: &'a HashSet<String>,
    renamed: &'a mut HashSet<usize>,
    is_final: bool,
    scope: Vec<Entry>,
    bindings: usize,
    /// Where the current pattern's bindings start in the scope, and whether it may be refuted.
    pattern: (usize, bool),
}

/// Spans cannot be compared, but at one location only their hygiene tells them apart.
fn same_hygiene(a: Span, b: Span) -> bool {
    let [a, b] = [a, b].map(|span| format!("{:?}", Span::call_site().resolved_at(span)));
    a == b
}

impl Resolver<'_> {
    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        inside(self);
        self.scope.truncate(outer);
    }

    fn pattern(&mut self, is_refutable: bool, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.pattern, (self.scope.len(), is_refutable));
        visit(self);
        self.pattern = outer;
    }

    /// The entries from `start` on are those of the same pattern.
    fn bind(&mut self, prefix: &str, ident: &mut Ident, start: usize) {
        let (name, context, span) =
            (prefix.to_owned() + &name(ident), split(ident).1, ident.span());
        self.bindings += 1;
        let (mut id, mut has_twin) = (self.bindings, false);
        for entry in self.scope.iter().skip(start) {
            match entry {
                Entry::Binding(other) if other.name == name => {
                    match other.context == context && same_hygiene(other.span, span) {
                        true => id = other.id,
                        false => has_twin = true,
                    }
                }
                _ => {}
            }
        }
        if has_twin && id == self.bindings {
            self.renamed.insert(id);
        }
        if let Some(new) = self.new_name(&name, id) {
            *ident = respelled(ident, &new);
        }
        if id == self.bindings {
            self.scope.push(Entry::Binding(Binding { id, name, context, span }));
        }
    }

    /// The new name of what this one refers to, if it has one.
    fn find(&mut self, name: &str, mut context: Context, span: Span) -> Option<String> {
        let mut candidates = Vec::new();
        for entry in self.scope.iter().rev() {
            match entry {
                Entry::Binding(it) if it.name == name => {
                    candidates.push((it, it.context == context))
                }
                Entry::Item(item) if item == name => break,
                Entry::Definition(id) => {
                    context = self.contexts.before(context, *id).unwrap_or(context)
                }
                _ => {}
            }
        }
        let exact = candidates.iter().position(|(it, fits)| *fits && same_hygiene(it.span, span));
        let found = exact.or_else(|| candidates.iter().position(|(_, fits)| *fits));
        let (in_the_way, rest) = candidates.split_at(found.unwrap_or(candidates.len()));
        self.renamed.extend(in_the_way.iter().map(|(binding, _)| binding.id));
        self.new_name(name, rest.first()?.0.id)
    }

    fn new_name(&self, name: &str, id: usize) -> Option<String> {
        let is_renamed = self.is_final && self.renamed.contains(&id);
        is_renamed.then(|| format!("{}{RENAMED}{id}", name.trim_start_matches('\'')))
    }

    fn refer(&mut self, prefix: &str, ident: &mut Ident) {
        if let Some(new) =
            self.find(&(prefix.to_owned() + &name(ident)), split(ident).1, ident.span())
        {
            *ident = respelled(ident, &new);
        }
    }

    fn format_operands(&mut self, operands: &mut [Expr], format: usize) {
        let mut named = Vec::new();
        for (at, operand) in operands.iter_mut().enumerate() {
            match operand {
                Expr::Assign(argument)
                    if at > format
                        && let Expr::Path(left) = &*argument.left =>
                {
                    named.extend(left.path.get_ident().map(name));
                    self.visit_expr_mut(&mut argument.right);
                }
                _ => self.visit_expr_mut(operand),
            }
        }
        if let Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })) =
            operands.get_mut(format)
        {
            let (old, context, span) = (text.value(), split(&text.token()).1, text.span());
            let new = formats::rename(&old, |name| {
                if named.iter().any(|own| own == name) {
                    None
                } else {
                    self.find(name, context, span)
                }
            });
            if new != old {
                *text = syn::LitStr::new(&new, span);
            }
        }
    }

    /// In an unknown macro's operands, any word that is not a field or in a path may be a variable.
    fn words(&mut self, tokens: TokenStream) -> TokenStream {
        let mut tokens = Vec::from_iter(tokens);
        for at in 0..tokens.len() {
            let before = |back, character| is_punct(tokens[..at].iter().nth_back(back), character);
            let is_member =
                (before(0, '.') && !before(1, '.')) || (before(0, ':') && before(1, ':'));
            let is_variable = !is_member && !is_punct(tokens.get(at + 1), ':');
            let prefix = if before(0, '\'') { "'" } else { "" };
            match &mut tokens[at] {
                TokenTree::Ident(word) if is_variable => self.refer(prefix, word),
                TokenTree::Group(group) => tokens[at] = regroup(group, self.words(group.stream())),
                _ => {}
            }
        }
        tokens.into_iter().collect()
    }
}

impl VisitMut for Resolver<'_> {
    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        let outer = std::mem::take(&mut self.scope);
        visit_mut::visit_item_mod_mut(self, module);
        self.scope = outer;
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        self.scoped(|this| visit_mut::visit_item_mut(this, item));
    }

    fn visit_impl_item_mut(&mut self, item: &mut syn::ImplItem) {
        self.scoped(|this| visit_mut::visit_impl_item_mut(this, item));
    }

    fn visit_trait_item_mut(&mut self, item: &mut syn::TraitItem) {
        self.scoped(|this| visit_mut::visit_trait_item_mut(this, item));
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.pattern(false, |this| visit_mut::visit_signature_mut(this, signature));
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| {
            this.scope.extend(block.stmts.iter().filter_map(|statement| match statement {
                Stmt::Item(Item::Fn(item)) => Some(Entry::Item(name(&item.sig.ident))),
                Stmt::Item(Item::Const(item)) => Some(Entry::Item(name(&item.ident))),
                _ => None,
            }));
            block.stmts.retain_mut(|statement| {
                if let Stmt::Item(Item::Macro(item)) = statement
                    && let Ok(definition) = item.mac.tokens.to_string().parse()
                {
                    this.scope.push(Entry::Definition(definition));
                    return !this.is_final;
                }
                this.visit_stmt_mut(statement);
                true
            });
        });
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        let is_refutable = local.init.as_ref().is_some_and(|init| init.diverge.is_some());
        self.pattern(is_refutable, |this| this.visit_pat_mut(&mut local.pat));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| {
            this.pattern(true, |this| this.visit_pat_mut(&mut arm.pat));
            arm.guard.iter_mut().for_each(|(_, guard)| this.visit_expr_mut(guard));
            this.visit_expr_mut(&mut arm.body);
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(syn::ExprPath { qself: None, path, .. }) if path.get_ident().is_some() => {
                self.refer("", &mut path.segments[0].ident);
            }
            Expr::Break(syn::ExprBreak { label: Some(label), .. })
            | Expr::Continue(syn::ExprContinue { label: Some(label), .. }) => {
                self.refer("'", &mut label.ident);
                visit_mut::visit_expr_mut(self, expr);
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.pattern(true, |this| this.visit_pat_mut(&mut test.pat));
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, other)| self.visit_expr_mut(other));
            }
            Expr::ForLoop(each) => self.scoped(|this| {
                this.visit_expr_mut(&mut each.expr);
                this.pattern(false, |this| this.visit_pat_mut(&mut each.pat));
                each.label.iter_mut().for_each(|label| this.visit_label_mut(label));
                this.visit_block_mut(&mut each.body);
            }),
            Expr::Closure(closure) => self.scoped(|this| {
                this.pattern(false, |this| {
                    closure.inputs.iter_mut().for_each(|it| this.visit_pat_mut(it))
                });
                this.visit_expr_mut(&mut closure.body);
            }),
            Expr::Block(_) | Expr::Loop(_) | Expr::While(_) => {
                self.scoped(|this| visit_mut::visit_expr_mut(this, expr));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_label_mut(&mut self, label: &mut syn::Label) {
        self.bind("'", &mut label.name.ident, self.scope.len());
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        let (name, (start, is_refutable)) = (name(&pattern.ident), self.pattern);
        let is_bare =
            pattern.by_ref.is_none() && pattern.mutability.is_none() && pattern.subpat.is_none();
        // A constant may be imported, so its case has to tell, unless a variable has this name.
        let is_variable = |entry: &Entry| matches!(entry, Entry::Binding(it) if it.name == name);
        let is_constant = (name.starts_with(char::is_uppercase) || self.constants.contains(&name))
            && !self.scope.iter().any(is_variable);
        if !(is_bare && is_refutable && is_constant) {
            self.bind("", &mut pattern.ident, start);
        }
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        visit_mut::visit_field_pat_mut(self, field);
        if matches!((&field.member, &*field.pat), (syn::Member::Named(member), Pat::Ident(it)) if *member != it.ident)
        {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        visit_mut::visit_field_value_mut(self, field);
        if matches!((&field.member, &field.expr), (syn::Member::Named(member), Expr::Path(it)) if !it.path.is_ident(member))
        {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let name = last_name(call);
        let Some(mut operands) = Operands::parse(&name, call.tokens.clone()) else {
            if name != "stringify" && name != "macro_rules" {
                call.tokens = self.words(call.tokens.clone());
            }
            return;
        };
        match &mut operands {
            Operands::List(list, format) => self.format_operands(list, *format),
            Operands::Matches(parts) => self.scoped(|this| {
                let (value, pattern, guard) = &mut **parts;
                this.visit_expr_mut(value);
                this.pattern(true, |this| this.visit_pat_mut(pattern));
                guard.iter_mut().for_each(|guard| this.visit_expr_mut(guard));
            }),
        }
        call.tokens = operands.into_token_stream();
    }
}

struct Unmark;

impl VisitMut for Unmark {
    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        if let (text, 1..) = split(ident) {
            *ident = respelled(ident, &text);
        }
    }

    fn visit_lit_mut(&mut self, literal: &mut syn::Lit) {
        if let syn::Lit::Str(text) = literal
            && let TokenTree::Literal(text) = marks::unmarked(text.token().into())
        {
            *literal = syn::Lit::new(text);
        }
    }

    fn visit_token_stream_mut(&mut self, tokens: &mut TokenStream) {
        *tokens = plain(std::mem::take(tokens));
    }
}
