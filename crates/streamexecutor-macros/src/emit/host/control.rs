//! Statements, and control flow under a mask.
//!
//! `__m` holds the lanes that are running, and no statement runs with an empty mask. That is what
//! lets scalar code, checks included, run as if on behalf of one of the lanes.

use std::slice;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::{Host, lifetime};
use crate::ir::analysis::Rounds;
use crate::ir::host::cost;
use crate::ir::{Check, CompareOp, Expr, Label, Stmt, Value, any_stmt, escapes, walk};

/// The greatest [`cost`] of a loop that is compiled twice.
const TIGHT_LOOP: usize = 300;

/// The greatest [`cost`] under a guard that is compiled twice. More would hardly notice the mask.
const SHORT_GUARDED: usize = 60;

/// The iterations in a turn at a loop that strides far, but through the cache.
const CACHED_TURN: usize = 8;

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
    pub fn stmt(&mut self, stmt: &Stmt) -> TokenStream {
        match *stmt {
            Stmt::Let(value, Expr::Load(ref place)) => {
                let load = self.load(value, place, None);
                self.bind_load(value, place, load)
            }
            Stmt::Let(value, ref expr) => {
                self.local.insert(value);
                self.define(value, expr)
            }
            Stmt::Declare(var) => self.declare(var),
            Stmt::DeclareArray(mem) => self.declare_array(mem),
            Stmt::Set(var, value) => self.set(var, value),
            Stmt::Store(ref place, value) => {
                let (prefetch, store) = (self.look_ahead(place), self.store(place, value));
                quote!(#prefetch #store)
            }
            Stmt::Check(check, site, ref shown) => self.check(check, site, shown),
            Stmt::Atomic { old, op, ref place, operand } => self.atomic(old, op, place, operand),
            Stmt::If(condition, ref then, ref otherwise) if self.level(condition).is_scalar() => {
                let (condition, then, otherwise) =
                    (self.scalar(condition), self.list(then), self.list(otherwise));
                quote!(if #condition { #then } else { #otherwise })
            }
            Stmt::If(condition, ref then, ref otherwise) => {
                self.varying_if(stmt, condition, then, otherwise)
            }
            Stmt::Block(label, ref body) => self.labelled(stmt, label, body),
            Stmt::Loop(label, ref body) => {
                self.find_motions(body, false);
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
            Stmt::Warp { result, op, .. } => self.take(result, op),
            Stmt::Fence => {
                quote!(::core::sync::atomic::fence(::core::sync::atomic::Ordering::SeqCst);)
            }
            Stmt::Barrier(_) | Stmt::SyncWarp(_) | Stmt::Collective { .. } => {
                unreachable!("barriers are in the skeleton")
            }
            Stmt::Debug(_) => unreachable!("an analysed kernel has none"),
            Stmt::Gate => unreachable!("only a lean form has one"),
        }
    }

    /// An exit, or a guard around little work, is spared its masks where a scalar test allows.
    fn varying_if(
        &mut self,
        stmt: &Stmt,
        condition: Value,
        then: &[Stmt],
        otherwise: &[Stmt],
    ) -> TokenStream {
        let (stay, enter) = match (then, otherwise) {
            ([], [Stmt::Break(_)]) => (self.all_give(condition, true), None),
            ([Stmt::Break(_)], []) => (self.all_give(condition, false), None),
            (_, []) if self.is_short_guard(stmt) => (None, self.all_give(condition, true)),
            _ => (None, None),
        };
        let is_rare = stay.is_some() || enter.is_some();
        let condition = match &self.analysed.definitions[condition.0] {
            Some(compare) if is_rare => self.vector_expr(condition, compare),
            _ => self.vector(condition),
        };
        let then = self.branch(quote!(__then), then);
        let otherwise = self.branch(quote!(__else), otherwise);
        let merge = leaves(stmt).then(|| self.resume(quote!(__then.or(__else))));
        let cold = is_rare.then(|| quote!(::core::hint::cold_path();));
        let masked = quote!({
            #cold
            let __condition = #condition;
            let (mut __then, mut __else) = (__m.and(__condition), __m.and_not(__condition));
            #then
            #otherwise
            #merge
        });
        match (stay, enter) {
            (Some(stay), _) => quote!(if !(#stay) #masked),
            // With the mask made again, the usual path has no use for the region's own.
            (_, Some(enter)) => quote!(if __width - __x >= __S::LANES && #enter {
                let mut __then = __l::M::<__S>::splat(true);
                #then
            } else {
                let __m = __g::gang_mask::<Self, __S, __B>(__x, __width);
                #masked
            }),
            _ => masked,
        }
    }

    /// Whether a branch is short, and all of a gang's threads reach it and come out of it.
    fn is_short_guard(&self, stmt: &Stmt) -> bool {
        let alone = slice::from_ref(stmt);
        self.has_all_threads
            && self.scopes.is_empty()
            && !leaves(stmt)
            && !any_stmt(alone, &|stmt| matches!(stmt, Stmt::Loop(..)))
            && cost(alone, self.kernel) <= SHORT_GUARDED
    }

    /// For a comparison of a ramp with a scalar, a quick test that it gives `truth` in every lane.
    fn all_give(&self, condition: Value, truth: bool) -> Option<TokenStream> {
        let Some(Expr::Compare(op, a, b)) = self.analysed.definitions[condition.0] else {
            return None;
        };
        let (op, ramp, bound) =
            if self.level(b).is_scalar() { (op, a, b) } else { (op.mirrored(), b, a) };
        let above = match op {
            CompareOp::Gt | CompareOp::Ge => truth,
            CompareOp::Lt | CompareOp::Le => !truth,
            CompareOp::Eq | CompareOp::Ne => return None,
        };
        let stride =
            self.optimised.stride(ramp).filter(|stride| stride.unsigned_abs() <= 1 << 16)?;
        let suits = self.local.contains(&condition)
            && self.level(bound).is_scalar()
            && self.kernel.type_of(ramp).int_bits() >= Some(32);
        let (holds, first, bound) = (self.holds([ramp])?, self.first(ramp), self.scalar(bound));
        suits
            .then(|| quote!(#(#holds &&)* __g::all_pass::<_, __S, #above>(#first, #stride, #bound)))
    }

    /// The labels outside these statements that their code may break to, and the masks that it may change.
    pub fn ways_out(&self, stmts: &[Stmt]) -> (Vec<syn::Lifetime>, Vec<Ident>) {
        let labels = escapes(stmts);
        if labels.is_empty() {
            return (Vec::new(), Vec::new());
        }
        let collected = labels.iter().filter(|label| self.collects(**label));
        let masks = collected.map(|label| waiting(*label)).chain([format_ident!("__m")]).collect();
        let mut exits = Vec::from_iter(labels.into_iter().map(lifetime));
        let innermost = self.scopes.last().map(|scope| scope.end.clone());
        exits.extend(innermost.filter(|end| !exits.contains(end)));
        (exits, masks)
    }

    fn collects(&self, label: Label) -> bool {
        self.scopes.iter().any(|scope| scope.label == Some(label) && scope.collects)
    }

    fn splits(&self, label: Label) -> bool {
        self.analysed.uniformity.splits_gangs(label)
    }

    fn wait_at(&self, label: Label, lanes: TokenStream) -> Option<TokenStream> {
        let waiting = waiting(label);
        self.collects(label).then(|| quote!(#waiting = #waiting.or(#lanes);))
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
            let inner = self.list(body);
            let code = quote!(#end: #repeat { #halt #inner };);
            if repeat.is_some() && self.is_tight(label, body) && self.tests_mask_often(body) {
                return if_full(Vec::new(), code.clone(), code);
            }
            return code;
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
    pub fn turn(&mut self, rounds: Rounds, stmts: &[Stmt]) -> TokenStream {
        let (label, end) = (rounds.label, lifetime(rounds.label));
        self.scopes.push(MaskScope { label: Some(label), end: end.clone(), collects: false });
        let body = self.list(stmts);
        self.scopes.pop();
        let turn_of = |iterations: usize| {
            quote!(let mut __iteration = 0usize; #end: loop {
                #body
                __iteration += 1;
                if __iteration == #iterations {
                    __goes_on = true;
                    break 'turn;
                }
            })
        };
        let mut turn = turn_of(rounds.iterations);
        if rounds.strides_far && self.is_tight(label, stmts) {
            turn = if_full(self.strides_in_cache(stmts), turn_of(CACHED_TURN), turn);
        }
        quote!('turn: { #turn __m = __l::M::<__S>::splat(false); })
    }

    /// Whether a loop is short and innermost, and keeps its mask.
    fn is_tight(&self, label: Label, body: &[Stmt]) -> bool {
        self.in_region
            && !self.splits(label)
            && !any_stmt(body, &|stmt| matches!(stmt, Stmt::Loop(..)))
            && cost(body, self.kernel) <= TIGHT_LOOP
    }

    /// Whether several accesses would each test for a full mask. One that makes its own check does not.
    fn tests_mask_often(&self, body: &[Stmt]) -> bool {
        let mut tests = 0;
        walk(body, &mut |stmt| match stmt {
            Stmt::Check(Check::Below(index, _), ..) if !self.level(*index).is_scalar() => {
                tests -= 1
            }
            _ => tests += i32::from(stmt.place().is_some_and(|at| self.run_index(at).is_some())),
        });
        tests >= 2
    }
}

/// Runs `full`, which is then compiled without a mask, if all lanes run and the tests pass.
fn if_full(tests: Vec<TokenStream>, full: TokenStream, other: TokenStream) -> TokenStream {
    quote!(if __m.all() #(&& #tests)* { __m = __l::M::<__S>::splat(true); #full } else { #other })
}

fn leaves(stmt: &Stmt) -> bool {
    !escapes(slice::from_ref(stmt)).is_empty()
}
