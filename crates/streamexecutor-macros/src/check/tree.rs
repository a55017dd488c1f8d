//! A function's body with its names resolved, its types inferred and its sugar removed.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};

use super::infer::Table;
use crate::ir::{BinaryOp, CompareOp, SiteKind, UnaryOp};
use crate::resolve::ty::Ty;
use crate::resolve::{FunctionId, TraitRef};

pub struct Body {
    pub parameters: Vec<Pattern>,
    pub value: Expr,
    /// The name of each local.
    pub locals: Vec<String>,
    /// What each [`Kind::Outside`] stands for.
    pub outside: Vec<TokenStream>,
    /// What each [`Call`] calls.
    pub callees: Vec<Callee>,
    /// The solution for the inference variables in the types.
    pub table: Table,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Local(pub usize);

/// Indexes [`Body::callees`], since the function may depend on types that are inferred later.
#[derive(Clone, Copy)]
pub struct Call(pub usize);

/// A function, with the types that it has in one call.
#[derive(Clone)]
pub struct Callee {
    pub id: FunctionId,
    /// As the call writes it.
    pub name: syn::Ident,
    pub definition: Definition,
    pub generics: Vec<Ty>,
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

/// Where Rust has a function.
#[derive(Clone)]
pub enum Definition {
    /// In the module at this path.
    Free(TokenStream),
    Inherent(Ty),
    Trait(Ty, TraitRef),
}

/// What a [`Kind::Break`] leaves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Exit(pub usize);

/// The exit around the whole body.
pub const RETURN: Exit = Exit(0);

pub struct Expr {
    pub kind: Kind,
    pub ty: Ty,
    pub at: Origin,
}

/// Where an error or a fault is reported.
#[derive(Clone)]
pub struct Origin {
    pub span: Span,
    /// The source text, if the expression can fault.
    pub text: Option<Rc<str>>,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Arithmetic(BinaryOp),
    Compare(CompareOp),
}

pub enum Kind {
    /// Also a `bool`.
    Integer(i128),
    /// The digits, which are rounded once the type is known.
    Float(String),
    /// A constant that rustc evaluates.
    Constant(TokenStream),
    /// A constant from outside the module, whose type had to be inferred. Indexes [`Body::outside`].
    Outside(usize),
    /// The value of a const parameter.
    Parameter(usize),
    /// Such as `T::MAX`, for a scalar type.
    Associated(Ty, String),

    Local(Local),
    Field(Box<Expr>, usize),
    /// By a `usize` or a range.
    Index(Box<Expr>, Box<Expr>),
    Deref(Box<Expr>),
    Borrow {
        place: Box<Expr>,
        mutable: bool,
    },

    /// A tuple or a struct: fields in the order they are evaluated, and `..rest`.
    Fields(Vec<(usize, Expr)>, Option<Box<Expr>>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>),
    Range {
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        inclusive: bool,
    },
    /// The elements of an array, or references to those of a borrowed array or slice.
    Elements(Box<Expr>),

    Unary(UnaryOp, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `&&` if the flag is set, else `||`.
    Lazy {
        and: bool,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Cast(Box<Expr>),
    Call(Call, Vec<Expr>),

    Assign(Box<Expr>, Box<Expr>),
    /// A compound assignment. Its right side is given by reference if the flag is set.
    Update(BinaryOp, Box<Expr>, Box<Expr>, bool),
    /// Binds the pattern's locals, and gives whether the value matches.
    Matches(Box<Expr>, Pattern),
    /// `let` without a value.
    Declare(Pattern, Ty),
    /// Gives the value of the last, or `()` if empty.
    Sequence(Vec<Expr>),

    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Block(Exit, Box<Expr>),
    Loop(Exit, Box<Expr>),
    For {
        exit: Exit,
        pattern: Pattern,
        iterator: Box<Expr>,
        body: Box<Expr>,
    },
    Break(Exit, Box<Expr>),
    Assert(Box<Expr>, Vec<Message>),
    /// An operand of `assert_eq!`, which is also left in this local for the message.
    Keep(Local, Box<Expr>),
    /// A `debug_assert!`, as its [`Kind::Assert`] if that is in the kernel language.
    Debug(Option<Box<Expr>>),
    Panic(Option<Message>),
    Print {
        message: Message,
        /// Tells standard output from standard error.
        kind: SiteKind,
        ends_line: bool,
    },
}

/// What `format_args!` takes.
pub struct Message {
    pub format: syn::LitStr,
    /// Each with its name, if it has one. Those that the format captures are here too.
    pub arguments: Vec<(Option<syn::Ident>, Shown)>,
    /// The source text of its assertion, without it.
    pub brief: Option<String>,
}

pub enum Shown {
    /// A constant such as a string, which stays on the host.
    Text(proc_macro2::TokenStream),
    Value(Expr),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub value: Expr,
}

pub enum Pattern {
    Wild,
    Bind(Local, Mode),
    Field(usize, Box<Pattern>),
    Element(u64, Box<Pattern>),
    Deref(Box<Pattern>),
    /// The value compares in this way with a constant.
    Compare(CompareOp, Box<Expr>),
    All(Vec<Pattern>),
    Any(Vec<Pattern>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Value,
    Mutable,
    Reference { mutable: bool },
}

impl Expr {
    pub fn new(kind: Kind, ty: Ty, span: Span) -> Expr {
        Expr { kind, ty, at: Origin { span, text: None } }
    }

    pub fn unit(span: Span) -> Expr {
        Expr::new(Kind::Sequence(Vec::new()), Ty::unit(), span)
    }

    /// An expression of type `ty` around this one.
    pub fn wrap(self, ty: Ty, kind: impl FnOnce(Box<Expr>) -> Kind) -> Expr {
        let span = self.at.span;
        Expr::new(kind(Box::new(self)), ty, span)
    }
}
