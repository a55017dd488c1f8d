//! Cuts a very long statement list into functions, because the time that rustc and LLVM take for
//! one function grows faster than its length.

use std::collections::{BTreeSet, HashMap};
use std::slice;

use proc_macro2::TokenStream;
use quote::quote;

use super::Host;
use crate::ir::host::cost;
use crate::ir::{Expr, Node, Stmt, Value, walk};

/// A list that costs no more stays whole. That is enough for any loop that is unrolled.
const WHOLE: usize = 2000;

/// What a piece costs. Its call takes about as long as a hundred additions.
const PIECE: usize = 600;

/// A kernel with more regions has a function for each.
const MOST_REGIONS: usize = 64;

impl Host<'_> {
    pub fn list(&mut self, stmts: &[Stmt]) -> TokenStream {
        if cost(stmts, self.kernel) <= WHOLE {
            return self.straight(stmts);
        }
        let mut last_use = HashMap::new();
        for (at, stmt) in stmts.iter().enumerate() {
            walk(slice::from_ref(stmt), &mut |stmt| {
                last_use.extend(stmt.operands().into_iter().map(|value| (value, at)))
            });
        }
        let (mut code, mut start, mut total) = (TokenStream::new(), 0, 0);
        for (at, stmt) in stmts.iter().enumerate() {
            let alone = slice::from_ref(stmt);
            let own = cost(alone, self.kernel);
            let stays = own > WHOLE || matches!(stmt, Stmt::Break(_));
            // A check stays with the access that follows it.
            if stays || total >= PIECE && !matches!(stmts[at - 1], Stmt::Check(..)) {
                let is_needed = |value| last_use.get(&value).is_some_and(|last| *last >= at);
                code.extend(self.piece(&stmts[start..at], &is_needed));
                (start, total) = (at + usize::from(stays), 0);
            }
            if stays {
                code.extend(self.stmt(stmt));
            } else {
                total += own;
            }
        }
        code.extend(self.piece(&stmts[start..], &|_| false));
        code
    }

    /// Statements as a function, unless they are few.
    fn piece(&mut self, stmts: &[Stmt], is_needed: &dyn Fn(Value) -> bool) -> TokenStream {
        if cost(stmts, self.kernel) < PIECE / 4 {
            return self.straight(stmts);
        }
        let is_declaration = |stmt: &Stmt| matches!(stmt, Stmt::Declare(_) | Stmt::DeclareArray(_));
        let (declarations, stmts): (Vec<_>, Vec<_>) =
            stmts.iter().cloned().partition(is_declaration);
        let (mut own, mut changed) = (BTreeSet::new(), BTreeSet::new());
        walk(&stmts, &mut |stmt| match *stmt {
            Stmt::Declare(var) => _ = own.insert(var),
            Stmt::Set(var, _) if !own.contains(&var) => _ = changed.insert(Node::Var(var)),
            _ => {}
        });
        let is_named =
            |stmt: &&Stmt| !matches!(stmt, Stmt::Let(_, Expr::Literal(_) | Expr::Constant(_)));
        let results = stmts.iter().filter(is_named).filter_map(Stmt::defines);
        let results = results.filter(|value| is_needed(*value) || self.kept.contains(value));
        let names = |node| self.parts(node).into_iter().map(|part| part.0);
        let results = Vec::from_iter(results.map(Node::Value).flat_map(names));
        let (exits, masks) = self.ways_out(&stmts);
        let changed = Vec::from_iter(changed.into_iter().flat_map(names).chain(masks));

        let (declarations, outer) = (self.straight(&declarations), self.local.clone());
        let body = self.straight(&stmts);
        self.local = outer;

        // A break leaves a block of the same name, and is then made again outside the function.
        let (changed, numbers) = (quote!((#(#changed,)*)), 0..exits.len());
        let end =
            quote!(#body return __g::ended(::core::result::Result::Ok((#(#results,)*)), #changed););
        let body = exits.iter().enumerate().fold(end, |inner, (number, label)| {
            quote!(#label: { #inner } return __g::ended(::core::result::Result::Err(#number), #changed);)
        });
        let call = apart(body);
        quote! {
            #declarations
            let (__end, __changed) = #call;
            #changed = __changed;
            let (#(#results,)*) = match __end {
                ::core::result::Result::Ok(__results) => __results,
                #(::core::result::Result::Err(#numbers) => break #exits,)*
                ::core::result::Result::Err(_) => ::core::unreachable!(),
            };
        }
    }

    /// A region as a function, in a kernel that has very many.
    pub fn region_apart(&self, code: TokenStream) -> TokenStream {
        if self.regions <= MOST_REGIONS || code.is_empty() {
            return code;
        }
        let call = apart(quote!(#code ::core::result::Result::<_, __g::Stop>::Ok(())));
        quote!(#call;)
    }
}

/// Runs code that gives a `Result` as a function with copies of the variables that it uses.
fn apart(body: TokenStream) -> TokenStream {
    quote!(<Self as __g::Generated>::call::<__S, _>(&mut [], &mut [], #[inline(always)] move |_, _| { #body })?)
}
