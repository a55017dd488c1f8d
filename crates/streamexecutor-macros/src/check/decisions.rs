//! What the checker decided about a function's names and types, for rustc to confirm.

use std::collections::HashMap;

use proc_macro2::TokenStream;

use super::tree::{Call, Local};
use crate::ir::Scalar;
use crate::resolve::ty::Ty;
use crate::resolve::{AdtId, ScopeId};

#[derive(Default)]
pub struct Decisions {
    /// The statements that were checked. Their nodes are known below by their addresses.
    pub statements: Vec<syn::Stmt>,
    /// In the order of the source.
    pub names: Vec<Name>,
    pub nodes: HashMap<*const syn::Expr, Node>,
    pub macros: HashMap<*const syn::Macro, Operands>,
}

impl Decisions {
    /// Adds those about a later part of the same statements.
    pub fn extend(&mut self, later: Decisions) {
        self.names.extend(later.names);
        self.nodes.extend(later.nodes);
        self.macros.extend(later.macros);
    }
}

/// A decision that does not depend on inference, or a part of the scopes that it was made in.
pub enum Name {
    Enter,
    Leave,
    /// The items of the block that was just entered, and their scope.
    Items(TokenStream, ScopeId),
    /// This pattern, or label, makes a new variable.
    Binding(syn::Ident, Local),
    Variable(syn::Ident, Local),
    /// No variable and no const parameter has this name.
    Item(syn::Ident),
    Type(TokenStream, Ty),
    /// This expression has the type, and is the given number, symbol or const parameter.
    Integer(TokenStream, Scalar, Ty),
    /// This path is an `i128` or a `u128` with these bits.
    Wide(TokenStream, i128),
    /// This path is the built-in constant of a float type or of a type parameter.
    Associated(syn::ExprPath, Ty),
    /// This path is the variant of this number of the enum.
    Variant(TokenStream, Ty, usize),
    /// The function may see this field of an imported struct, so Rust does not look past it.
    Field(Ty, syn::Member),
    /// This is the standard macro of that name.
    Macro(syn::Ident),
}

/// The decisions about one expression.
#[derive(Default)]
pub struct Node {
    pub ty: Option<Ty>,
    pub target: Option<Target>,
}

/// Which function an expression is, or calls.
pub enum Target {
    /// The expression is a path to it.
    Path(Call),
    /// The expression is a path to this tuple struct, or to its variant of this number.
    Constructor(AdtId, usize),
    Method(Method),
    /// The expression is the closure of this number.
    Closure(usize),
}

pub struct Method {
    pub call: Call,
    pub scope: ScopeId,
    /// The receiver's type as written, and after each dereference that leads to the method.
    pub steps: Vec<Ty>,
    /// Its type as the method takes it.
    pub adjusted: Ty,
    pub adjustment: Adjustment,
}

/// One of the forms in which Rust tries a receiver.
#[derive(Clone, Copy, PartialEq)]
pub struct Adjustment {
    pub derefs: usize,
    /// Whether an array then becomes a slice.
    pub unsizes: bool,
    /// Whether it is then borrowed, and if so whether mutably.
    pub borrow: Option<bool>,
}

/// What stands between the brackets of a macro.
pub struct Operands {
    pub expressions: Vec<syn::Expr>,
    /// That of `matches!`, which stands between the value and the guard.
    pub pattern: Option<syn::Pat>,
}
