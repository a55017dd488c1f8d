//! Statements, and control flow under a mask.
//!
//! `__m` holds the lanes that are running, and no statement runs with an empty mask. That is what
//! lets scalar code, checks included, run as if on behalf of one of the lanes.

use std::slice;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::{Host, lifetime};
use crate::ir::analysis::Rounds;
use crate::ir::{Label, Stmt, escapes};

/// A varying branch, or a label at whose end lanes wait.
pub struct MaskScope {
    label: Option<Label>,
    /// Where to go when no lane is left running inside.
    end: syn::Lifetime,
    /// Whether the lanes that reach the label are collected. Else all that entered come out.
    collects: bool,
}

fn waiting(label: Label) -> Ident {
    format_ident!("__waiting{}", label.0)
}

impl Host<'_> {
    pub fn list(&mut self, stmts: &[Stmt]) -> TokenStream {
        stmts.iter().map(|stmt| self.stmt(stmt)).collect()
    }

    pub fn stmt(&mut self, stmt: &Stmt) -> TokenStream {
        match *stmt {
            Stmt::Let(value, ref expr) => {
                let (prefetch, definition) = (self.read_ahead(expr), self.define(value, expr));
                quote!(#prefetch #definition)
            }
            Stmt::Declare(var) => self.declare(var),
            Stmt::DeclareArray(mem) => self.declare_array(mem),
            Stmt::Set(var, value) => self.set(var, value),
            Stmt::Store(ref place, value) => self.store(place, value),
            Stmt::Check(check, site, ref shown) => self.check(check, site, shown),
            Stmt::Atomic { old, op, ref place, operand } => self.atomic(old, op, place, operand),
            Stmt::If(condition, ref then, ref otherwise) if self.level(condition).is_scalar() => {
                let (condition, then, otherwise) =
                    (self.scalar(condition), self.list(then), self.list(otherwise));
                quote!(if #condition { #then } else { #otherwise })
            }
            Stmt::If(condition, ref then, ref otherwise) => {
                let (condition, loses_lanes) = (self.vector(condition), leaves(stmt));
                let then = self.branch(quote!(__then), then);
                let otherwise = self.branch(quote!(__else), otherwise);
                let merge = loses_lanes.then(|| self.resume(quote!(__then.or(__else))));
                quote!({
                    let (mut __then, mut __else) = (__m.and(#condition), __m.and_not(#condition));
                    #then
                    #otherwise
                    #merge
                })
            }
            Stmt::Block(label, ref body) => self.labelled(stmt, label, body),
            Stmt::Loop(label, ref body) => {
                self.find_streams(body);
                self.labelled(stmt, label, body)
            }
            Stmt::Break(label) => match self.scopes.last() {
                Some(inner) if self.splits(label) && inner.label != Some(label) => {
                    let (wait, end) = (self.wait_at(label, quote!(__m)), &inner.end);
                    quote!(#wait __m = __l::M::<__S>::splat(false); break #end;)
                }
                _ => {
                    let label = lifetime(label);
                    quote!(break #label;)
                }
            },
            Stmt::Barrier(_) | Stmt::Collective { .. } => {
                unreachable!("barriers are in the skeleton")
            }
            Stmt::Debug(_) => unreachable!("an analysed kernel has none"),
        }
    }

    fn splits(&self, label: Label) -> bool {
        self.analysed.uniformity.splits_gangs(label)
    }

    fn wait_at(&self, label: Label, lanes: TokenStream) -> Option<TokenStream> {
        let waiting = waiting(label);
        let collects = self.scopes.iter().any(|scope| scope.label == Some(label) && scope.collects);
        collects.then(|| quote!(#waiting = #waiting.or(#lanes);))
    }

    /// Goes on with these lanes, unless there are none.
    fn resume(&self, lanes: TokenStream) -> TokenStream {
        // Outside all scopes no lane can have left on its own.
        let end = self.scopes.last().map(|scope| &scope.end).into_iter();
        quote!(__m = #lanes; #(if !__m.any() { break #end; })*)
    }

    /// Runs one side of a varying branch, and leaves in `lanes` those that reach its end.
    fn branch(&mut self, lanes: TokenStream, body: &[Stmt]) -> TokenStream {
        match *body {
            [] => return TokenStream::new(),
            [Stmt::Break(label)] => {
                let wait = self.wait_at(label, lanes.clone());
                return quote!(#wait #lanes = __l::M::<__S>::splat(false););
            }
            _ => {}
        }
        self.branches += 1;
        let end = syn::Lifetime::new(&format!("'branch{}", self.branches), Span::call_site());
        self.scopes.push(MaskScope { label: None, end: end.clone(), collects: false });
        let body = self.list(body);
        self.scopes.pop();
        quote!(if #lanes.any() {
            let mut __m = #lanes;
            #end: { #body }
            #lanes = __m;
        })
    }

    fn labelled(&mut self, stmt: &Stmt, label: Label, body: &[Stmt]) -> TokenStream {
        let (end, splits) = (lifetime(label), self.splits(label));
        let repeat = matches!(stmt, Stmt::Loop(..)).then(|| quote!(loop));
        let halt = repeat.as_ref().and_then(|_| self.halt_in(label));
        if !splits {
            let body = self.list(body);
            return quote!(#end: #repeat { #halt #body };);
        }
        let collects = leaves(stmt);
        self.scopes.push(MaskScope { label: Some(label), end: end.clone(), collects });
        let body = self.list(body);
        self.scopes.pop();
        if !collects {
            return quote!({ let mut __m = __m; #end: #repeat { #halt #body } });
        }
        let waiting = waiting(label);
        let resume = self.resume(quote!(__m.or(#waiting)));
        quote!({
            let mut #waiting = __l::M::<__S>::splat(false);
            #end: #repeat { #halt #body };
            #resume
        })
    }

    /// A gang's turn at a loop. Leaves in `__m` the lanes that go on with it.
    pub fn turn(&mut self, Rounds { label, iterations, .. }: Rounds, body: &[Stmt]) -> TokenStream {
        let end = lifetime(label);
        self.scopes.push(MaskScope { label: Some(label), end: end.clone(), collects: false });
        let body = self.list(body);
        self.scopes.pop();
        quote!('turn: {
            let mut __iteration = 0usize;
            #end: loop {
                #body
                __iteration += 1;
                if __iteration == #iterations {
                    __goes_on = true;
                    break 'turn;
                }
            }
            __m = __l::M::<__S>::splat(false);
        })
    }
}

fn leaves(stmt: &Stmt) -> bool {
    !escapes(slice::from_ref(stmt)).is_empty()
}
