//! Values and variables, as scalars, ramps or vectors.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Host;
use crate::ir::analysis::Level;
use crate::ir::{BinaryOp, Builtin, CompareOp, Expr, Node, Scalar, UnaryOp, Value, Var};

impl Host<'_> {
    pub fn rust_type(&self, value: Value) -> TokenStream {
        self.rust.scalar(self.kernel.type_of(value))
    }

    pub fn vector_type(&self, ty: Scalar) -> TokenStream {
        if ty == Scalar::Bool {
            return quote!(__l::M::<__S>);
        }
        let ty = self.rust.scalar(ty);
        quote!(__l::V::<#ty, __S>)
    }

    /// A scalar value, or the first lane of an affine one.
    pub fn scalar(&self, value: Value) -> TokenStream {
        let definition = self.analysed.definitions[value.0].as_ref();
        let constant =
            definition.and_then(|expr| self.rust.constant(self.kernel.type_of(value), expr));
        constant.unwrap_or_else(|| self.name(Node::Value(value)).to_token_stream())
    }

    /// The name and type of each Rust variable that holds a part of a value or a variable.
    pub fn parts(&self, node: Node) -> Vec<(Ident, TokenStream)> {
        let (ty, level) = match node {
            Node::Value(value) => (self.kernel.type_of(value), self.level(value)),
            Node::Var(var) => (self.kernel.vars[var.0].ty, self.analysed.uniformity.var(var)),
            Node::Array(_) => unreachable!("an array is reached through a pointer"),
        };
        let (name, scalar) = (self.name(node), self.rust.scalar(ty));
        match level {
            Level::Varying if let Some([first, holds]) = self.guess_names(node) => {
                let stride = self.guessed_stride_name(node).map(|stride| (stride, scalar.clone()));
                let parts =
                    [(name, self.vector_type(ty)), (first, scalar), (holds, quote!(__p::bool))];
                parts.into_iter().chain(stride).collect()
            }
            Level::Varying => vec![(name, self.vector_type(ty))],
            Level::Affine(None) => vec![(name, scalar.clone()), (self.stride_name(node), scalar)],
            _ => vec![(name, scalar)],
        }
    }

    pub fn stride_name(&self, node: Node) -> Ident {
        format_ident!("{}_stride", self.name(node))
    }

    /// The stride of a value that is not varying, or that has a guess.
    pub fn stride(&self, value: Value) -> TokenStream {
        match self.optimised.stride(value) {
            Some(stride) => self.rust.literal(self.kernel.type_of(value), stride as u64),
            None => self.stride_name(Node::Value(value)).to_token_stream(),
        }
    }

    /// Any value as a vector or a mask.
    pub fn vector(&self, value: Value) -> TokenStream {
        let (name, ty) = (self.scalar(value), self.vector_type(self.kernel.type_of(value)));
        match self.level(value) {
            Level::Uniform | Level::Gang => quote!(#ty::splat(#name)),
            Level::Affine(_) => {
                let stride = self.stride(value);
                quote!(#ty::ramp(#name, #stride))
            }
            Level::Varying => name.to_token_stream(),
        }
    }

    pub fn define(&self, value: Value, expr: &Expr) -> TokenStream {
        let (name, level) = (self.scalar(value), self.level(value));
        let rust = match level {
            _ if matches!(expr, Expr::Literal(_) | Expr::Constant(_)) => return TokenStream::new(),
            Level::Varying if self.is_guessed(value) => return self.define_guessed(value, expr),
            Level::Varying => self.vector_expr(value, expr),
            _ => self.scalar_expr(value, expr),
        };
        let stride = (level == Level::Affine(None)).then(|| {
            let (name, stride) =
                (self.stride_name(Node::Value(value)), self.stride_expr(value, expr));
            quote!(let #name = #stride;)
        });
        quote!(let #name = #rust; #stride)
    }

    pub fn declare(&self, var: Var) -> TokenStream {
        let (name, ty) = (self.name(Node::Var(var)), self.kernel.vars[var.0].ty);
        let zero = match ty {
            Scalar::Bool => quote!(false),
            _ => {
                let ty = self.rust.scalar(ty);
                quote!(__g::zero::<#ty>())
            }
        };
        match self.analysed.uniformity.var(var) {
            Level::Varying => {
                let ty = self.vector_type(ty);
                let guess = self.guess_names(Node::Var(var));
                let guess = guess
                    .map(|[first, holds]| quote!(let (mut #first, mut #holds) = (#zero, false);));
                let stride = self.guessed_stride_name(Node::Var(var)).into_iter();
                quote!(let mut #name = #ty::splat(#zero); #guess #(let mut #stride = #zero;)*)
            }
            Level::Affine(None) => {
                let stride = self.stride_name(Node::Var(var));
                quote!(let (mut #name, mut #stride) = (#zero, #zero);)
            }
            _ => quote!(let mut #name = #zero;),
        }
    }

    pub fn set(&self, var: Var, value: Value) -> TokenStream {
        let (name, scalar) = (self.name(Node::Var(var)), self.scalar(value));
        match self.analysed.uniformity.var(var) {
            Level::Varying => {
                let (ty, vector) =
                    (self.vector_type(self.kernel.type_of(value)), self.vector(value));
                match self.analysed.uniformity.is_masked_set(var, value) {
                    true => quote!(#name = #ty::select(__m, #vector, #name);),
                    false => {
                        let guess = self.set_guess(var, value);
                        quote!(#name = #vector; #guess)
                    }
                }
            }
            Level::Affine(None) => {
                let (stride_name, stride) = (self.stride_name(Node::Var(var)), self.stride(value));
                quote!(#name = #scalar; #stride_name = #stride;)
            }
            _ => quote!(#name = #scalar;),
        }
    }

    pub fn scalar_expr(&self, value: Value, expr: &Expr) -> TokenStream {
        let (ty, rust_type) = (self.kernel.type_of(value), self.rust_type(value));
        let call = |name: &str, operands: &[Value]| {
            let (name, ty) = (format_ident!("{name}"), self.rust_type(operands[0]));
            let operands = operands.iter().map(|operand| self.first(*operand));
            quote!(__l::scalar::#name::<#ty>(#(#operands),*))
        };
        // These have no scalar form, so that a result does not depend on its operands' levels.
        let through_vector = || {
            let vector = self.vector_expr(value, expr);
            quote!(#vector.first())
        };
        match *expr {
            Expr::Literal(_) | Expr::Constant(_) => self.rust.constant(ty, expr).to_token_stream(),
            Expr::Builtin(builtin, axis) => {
                let thread = match self.level(value) {
                    Level::Uniform => quote!(0),
                    _ => quote!(__thread_idx[#axis]),
                };
                match builtin {
                    Builtin::GlobalIdx => {
                        quote!((__block_idx[#axis] * __block_dim[#axis] + #thread))
                    }
                    Builtin::ThreadIdx => quote!((#thread as __p::usize)),
                    Builtin::BlockIdx => quote!(__block_idx[#axis]),
                    Builtin::BlockDim => quote!(__block_dim[#axis]),
                    Builtin::GridDim => quote!(__grid_dim[#axis]),
                    Builtin::LaneIdx => quote!(__gang.lane),
                    Builtin::WarpIdx => quote!(__warp.number),
                }
            }
            Expr::Len(mem) => self.len_name(mem).to_token_stream(),
            Expr::Read(var) => self.name(Node::Var(var)).to_token_stream(),
            Expr::Load(ref place) => self.load(value, place, None),
            Expr::LoadIf(..) => unreachable!("only a lean form has one"),
            Expr::Unary(_, a) if ty == Scalar::Bool => {
                let a = self.scalar(a);
                quote!(!#a)
            }
            Expr::Binary(op, a, b) if ty == Scalar::Bool => {
                let (a, b) = (self.scalar(a), self.scalar(b));
                match op {
                    BinaryOp::And => quote!(#a & #b),
                    BinaryOp::Or => quote!(#a | #b),
                    _ => quote!(#a ^ #b),
                }
            }
            _ if expr.is_transcendental() => through_vector(),
            Expr::Binary(BinaryOp::MulHigh, a, b) => {
                let (a, b) = (self.first(a), self.first(b));
                quote!(__l::scalar::mul_high(#a, #b))
            }
            Expr::Binary(BinaryOp::Rem, a, b)
                if ty.int_bits().is_some() && self.is_wrapping(a, b) =>
            {
                call("wrapped", &[a, b])
            }
            Expr::Unary(op, a) => call(op.name(), &[a]),
            Expr::Binary(op, a, b) => call(op.name(), &[a, b]),
            Expr::Compare(op, a, b) => call(op.name(), &[a, b]),
            Expr::MulAdd(..) if self.kernel.fast_math => through_vector(),
            Expr::MulAdd(a, b, c) => call("mul_add", &[a, b, c]),
            Expr::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|operand| self.scalar(operand));
                quote!(if #condition { #a } else { #b })
            }
            Expr::Cast(a) if self.kernel.type_of(a) == Scalar::Bool => {
                let a = self.scalar(a);
                quote!(__l::scalar::cast::<__p::u8, #rust_type>(#a as __p::u8))
            }
            Expr::Cast(a) | Expr::Bitcast(a) => {
                let (function, from, a) = (conversion(expr), self.rust_type(a), self.first(a));
                quote!(__l::scalar::#function::<#from, #rust_type>(#a))
            }
            Expr::Word(a) => {
                let a = self.scalar(a);
                quote!(__g::word(#a))
            }
        }
    }

    /// Whether a remainder looks like `(i + 1) % n`, which seldom needs a division.
    fn is_wrapping(&self, dividend: Value, divisor: Value) -> bool {
        let definition = |value: Value| self.analysed.definitions[value.0].as_ref();
        matches!(definition(dividend), Some(Expr::Binary(BinaryOp::Add | BinaryOp::Sub, ..)))
            && !matches!(definition(divisor), Some(Expr::Literal(_) | Expr::Constant(_)))
    }

    pub fn stride_expr(&self, value: Value, expr: &Expr) -> TokenStream {
        let (lhs, op, rhs) = match *expr {
            Expr::Read(var) => return self.stride_name(Node::Var(var)).to_token_stream(),
            Expr::Select(condition, a, b) => {
                let (condition, a, b) = (self.scalar(condition), self.stride(a), self.stride(b));
                return quote!(if #condition { #a } else { #b });
            }
            Expr::Cast(a) => {
                let bits = self.kernel.type_of(a).int_bits().expect("a ramp is an integer");
                let (a, signed, ty) =
                    (self.stride(a), format_ident!("i{bits}"), self.rust_type(value));
                return quote!(#a as __p::#signed as #ty);
            }
            Expr::Unary(UnaryOp::Neg, a) => (quote!(0), BinaryOp::Sub, self.stride(a)),
            Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                (self.stride(a), op, self.stride(b))
            }
            Expr::Binary(op, a, b) => {
                let is_factor = self.optimised.stride(b) == Some(0);
                let (affine, factor) = if is_factor { (a, b) } else { (b, a) };
                (self.stride(affine), op, self.first(factor))
            }
            _ => unreachable!("no other expression has a stride that is not constant"),
        };
        let op = format_ident!("{}", op.name());
        quote!(__l::scalar::#op(#lhs, #rhs))
    }

    pub fn vector_expr(&self, value: Value, expr: &Expr) -> TokenStream {
        let ty = self.vector_type(self.kernel.type_of(value));
        let method = |name: &str, receiver: Value, operands: &[Value]| {
            let (name, receiver) = (format_ident!("{name}"), self.vector(receiver));
            let operands = operands.iter().map(|operand| self.vector(*operand));
            quote!(#receiver.#name(#(#operands),*))
        };
        match *expr {
            Expr::Read(var) => self.name(Node::Var(var)).to_token_stream(),
            Expr::Unary(op, a) => method(op.name(), a, &[]),
            Expr::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b)
                if self.level(b).is_scalar() && self.kernel.type_of(b).int_bits().is_some() =>
            {
                let (name, a, b) =
                    (format_ident!("{}_by", op.name()), self.vector(a), self.scalar(b));
                quote!(#a.#name(#b))
            }
            Expr::Binary(op, a, b) => method(op.name(), a, &[b]),
            Expr::Compare(op, a, b) => {
                self.compare_ramp(op, a, b).unwrap_or_else(|| method(op.name(), a, &[b]))
            }
            Expr::MulAdd(a, b, c) if self.kernel.fast_math => method("fast_mul_add", a, &[b, c]),
            Expr::MulAdd(a, b, c) => method("mul_add", a, &[b, c]),
            Expr::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|operand| self.vector(operand));
                quote!(#ty::select(#condition, #a, #b))
            }
            Expr::Cast(a) if self.kernel.type_of(a) == Scalar::Bool => {
                let (a, to) = (self.vector(a), self.rust_type(value));
                quote!(__g::number_of_mask::<#to, __S>(#a))
            }
            Expr::Cast(a) | Expr::Bitcast(a) => {
                let (function, a, to) = (conversion(expr), self.vector(a), self.rust_type(value));
                quote!(#a.#function::<#to>())
            }
            Expr::Word(a) => {
                let a = self.vector(a);
                quote!(__g::words(#a))
            }
            _ => unreachable!("a load is written apart, and no other is varying"),
        }
    }

    /// Compares consecutive indices with a scalar by counting lanes.
    fn compare_ramp(&self, op: CompareOp, a: Value, b: Value) -> Option<TokenStream> {
        let (op, ramp, bound) =
            if self.level(b).is_scalar() { (op, a, b) } else { (op.mirrored(), b, a) };
        let counts = self.kernel.type_of(ramp) == Scalar::Usize
            && self.level(ramp) == Level::Affine(Some(1))
            && self.level(bound).is_scalar();
        let (ramp, bound) = (self.scalar(ramp), self.scalar(bound));
        counts.then(|| match op {
            CompareOp::Lt => quote!(__g::lanes_below::<__S>(#ramp, #bound)),
            CompareOp::Ge => quote!(__g::lanes_below::<__S>(#ramp, #bound).not()),
            CompareOp::Le => quote!(__g::lanes_at_most::<__S>(#ramp, #bound)),
            CompareOp::Gt => quote!(__g::lanes_at_most::<__S>(#ramp, #bound).not()),
            CompareOp::Eq => quote!(__g::lane_at::<__S>(#ramp, #bound)),
            CompareOp::Ne => quote!(__g::lane_at::<__S>(#ramp, #bound).not()),
        })
    }
}

fn conversion(expr: &Expr) -> Ident {
    format_ident!("{}", if matches!(expr, Expr::Cast(_)) { "cast" } else { "bitcast" })
}
