//! The first lane of a value that is guessed to be affine, and whether the guess holds.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Host;
use crate::ir::analysis::Level;
use crate::ir::host::{Guess, Premise};
use crate::ir::{BinaryOp, Expr, Node, Stmt, Value, Var};

impl Host<'_> {
    pub fn is_guessed(&self, value: Value) -> bool {
        self.optimised.guesses.get(Node::Value(value)).is_some()
    }

    /// Of the first lane, and of whether the guess holds.
    pub fn guess_names(&self, node: Node) -> Option<[Ident; 2]> {
        self.optimised.guesses.get(node)?;
        let name = self.name(node);
        Some([format_ident!("{name}_first"), format_ident!("{name}_holds")])
    }

    /// Of a guess's stride, unless that is a constant.
    pub fn guessed_stride_name(&self, node: Node) -> Option<Ident> {
        self.optimised.guesses.get(node)?.stride.is_none().then(|| self.stride_name(node))
    }

    /// A scalar, or the first lane of a value that is affine or guessed to be.
    pub fn first(&self, value: Value) -> TokenStream {
        let names = self.guess_names(Node::Value(value));
        names.map_or_else(|| self.scalar(value), |[first, _]| first.to_token_stream())
    }

    /// What must be true for all these values to be affine, unless one is not even guessed to be.
    pub fn holds(&self, values: impl IntoIterator<Item = Value>) -> Option<Vec<Ident>> {
        let varying = values.into_iter().filter(|value| self.level(*value) == Level::Varying);
        varying.map(|value| self.guess_names(Node::Value(value)).map(|[_, holds]| holds)).collect()
    }

    fn all_hold(&self, values: impl IntoIterator<Item = Value>) -> TokenStream {
        let holds = self.holds(values).expect("a guess rests on affine values and other guesses");
        quote!(true #(& #holds)*)
    }

    pub fn set_guess(&self, var: Var, value: Value) -> Option<TokenStream> {
        let [first, holds] = self.guess_names(Node::Var(var))?;
        let (new_first, new_holds) = (self.first(value), self.all_hold([value]));
        let stride = self.guessed_stride_name(Node::Var(var)).map(|name| {
            let stride = self.stride(value);
            quote!(#name = #stride;)
        });
        Some(quote!(#first = #new_first; #holds = #new_holds; #stride))
    }

    pub fn define_guessed(&self, value: Value, expr: &Expr) -> TokenStream {
        let node = Node::Value(value);
        let (guess, [first, holds]) =
            self.optimised.guesses.get(node).zip(self.guess_names(node)).expect("it is guessed");
        let pair = match (expr, guess.premise) {
            (Expr::Read(var), _) => {
                let names = self.guess_names(Node::Var(*var)).into_iter().flatten();
                quote!((#(#names),*))
            }
            (&Expr::Select(condition, a, b), Premise::Choice(truth)) => {
                self.choice(condition, [a, b], truth)
            }
            _ => {
                let (scalar, premise) =
                    (self.scalar_expr(value, expr), self.premise(expr, guess, value));
                let operands = self.all_hold(Stmt::Let(value, expr.clone()).operands());
                quote!({ let __first = #scalar; (__first, #operands #(& #premise)*) })
            }
        };
        let (name, mut lanes) = (self.name(node), self.vector_expr(value, expr));
        if let Expr::Binary(BinaryOp::Div | BinaryOp::Rem, ..) = expr {
            let (ty, stride) = (self.vector_type(self.kernel.type_of(value)), self.stride(value));
            lanes = quote!(if #holds { #ty::ramp(#first, #stride) } else { #lanes });
        }
        let stride = self.guessed_stride_name(node).map(|name| {
            let stride = self.stride_expr(value, expr);
            quote!(let #name = #stride;)
        });
        quote!(let (#first, #holds) = #pair; #stride let #name = #lanes;)
    }

    fn choice(&self, condition: Value, [a, b]: [Value; 2], truth: Option<bool>) -> TokenStream {
        let condition = self.vector(condition);
        let arm = |value, others: TokenStream| {
            let (first, holds) = (self.first(value), self.all_hold([value]));
            quote!((#first, #holds & !#others.any()))
        };
        let (yes, no) = (quote!(__m.and(#condition)), quote!(__m.and_not(#condition)));
        match truth {
            Some(true) => arm(a, no),
            Some(false) => arm(b, yes),
            None => {
                let (a, b) = (arm(a, no), arm(b, yes.clone()));
                quote!(if #yes.any() { #a } else { #b })
            }
        }
    }

    /// The tests of a premise, given the value's first lane in `__first`.
    fn premise(&self, expr: &Expr, guess: Guess, value: Value) -> Vec<TokenStream> {
        let unwrapped = |operand| {
            let (first, stride) = (self.first(operand), self.stride(operand));
            let signed =
                format_ident!("i{}", self.kernel.type_of(operand).int_bits().unwrap_or(64));
            quote!(__g::guess::is_unwrapped::<_, __S>(#first, #stride as __p::#signed as __p::i64))
        };
        match guess.premise {
            Premise::None | Premise::Choice(_) => Vec::new(),
            Premise::Unwrapped(operand) => vec![unwrapped(operand)],
            Premise::Ends(ramp) => {
                let op = match expr {
                    Expr::Unary(op, _) => op.name(),
                    Expr::Binary(op, ..) => op.name(),
                    _ => unreachable!("only an operation has this premise"),
                };
                let last = Stmt::Let(value, expr.clone()).operands().into_iter().map(|operand| {
                    let first = self.first(operand);
                    if operand == ramp {
                        quote!(__g::guess::last::<_, __S>(#first, 1))
                    } else {
                        first
                    }
                });
                let (op, stride) = (format_ident!("{op}"), guess.stride);
                let ends = quote!((__l::scalar::#op(#(#last),*) == __g::guess::last::<_, __S>(__first, #stride)));
                vec![unwrapped(ramp), ends]
            }
            Premise::OneQuotient(a, b) => {
                let (a, b) = (self.first(a), self.first(b));
                let remainder = match expr {
                    Expr::Binary(BinaryOp::Rem, ..) => quote!(__first),
                    _ => quote!(#a.wrapping_sub(__first.wrapping_mul(#b))),
                };
                vec![quote!(__g::guess::has_one_quotient::<_, __S>(#a, #remainder, #b))]
            }
            Premise::OneMultiple(a, b) => {
                let (a, b) = (self.first(a), self.first(b));
                vec![quote!(__g::guess::has_one_multiple::<_, __S>(#a, #b))]
            }
        }
    }
}
