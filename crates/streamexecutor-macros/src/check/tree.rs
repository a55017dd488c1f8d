//! A function's body with its names resolved, its types inferred and its sugar removed.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};

use crate::ir::{BinaryOp, CompareOp, SiteKind, UnaryOp};
use crate::resolve::ty::{Bound, Ty};
use crate::resolve::{ConstId, FunctionId, ScopeId};
use crate::solve::Table;

pub struct Body {
    pub parameters: Vec<Pattern>,
    pub value: Expr,
    pub locals: Vec<Variable>,
    pub closures: Vec<Closure>,
    /// The type behind each `impl Trait` of its result.
    pub hidden: Vec<Ty>,
    /// What each [`Kind::Outside`] stands for, if rustc can evaluate it.
    pub outside: Vec<Option<TokenStream>>,
    /// What each [`Call`] calls.
    pub callees: Vec<Callee>,
    /// The solution for the inference variables in the types.
    pub table: Table,
}

pub struct Variable {
    pub name: String,
    pub ty: Ty,
    /// Whether anything may change it, as opposed to what it refers to.
    pub is_written: bool,
}

pub struct Closure {
    pub parameters: Vec<Pattern>,
    pub value: Expr,
    /// What `return` leaves in it.
    pub exit: Exit,
    pub is_move: bool,
    /// The locals before this one are declared outside it.
    pub first_local: Local,
    pub captures: Vec<Capture>,
}

/// A variable, or a field of one, that a closure uses.
pub struct Capture {
    pub local: Local,
    pub fields: Vec<usize>,
    pub by_value: bool,
    pub is_written: bool,
}

/// The body of a `for`, which its iterator calls for each item as it would a closure.
pub struct Pass {
    pub pattern: Pattern,
    pub body: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local(pub usize);

/// Indexes [`Body::callees`].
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
    Free(ScopeId),
    Inherent(Ty),
    Trait(Bound),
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
    /// Also a `bool` or a `char`. A `u128` has its bits here.
    Integer(i128),
    /// The digits, which are rounded once the type is known.
    Float(String),
    /// A reference to a string or a byte string.
    Bytes(Vec<u8>),
    /// A declared constant with its generic arguments, and rustc's value for it if there is one.
    Constant(ConstId, Vec<Ty>, Option<TokenStream>),
    /// A constant from outside the module, whose type had to be inferred, or a `const` block with
    /// its expression. Indexes [`Body::outside`].
    Outside(usize, Option<Box<Expr>>),
    /// The value of a const parameter.
    Parameter(usize),
    /// Such as `T::MAX`, for a scalar type.
    Associated(Ty, String),

    Local(Local),
    Field(Box<Expr>, usize),
    /// Of an array or a slice, or else by way of `Index`.
    Index(Box<Expr>, Box<Expr>),
    /// Of a reference or of shared memory, or else by way of `Deref`.
    Deref(Box<Expr>),
    Borrow {
        place: Box<Expr>,
        mutable: bool,
    },

    /// A tuple, a struct or a variant: fields in the order they are evaluated, and `..rest`.
    Fields {
        variant: usize,
        fields: Vec<(usize, Expr)>,
        rest: Option<Box<Expr>>,
    },
    Array(Vec<Expr>),
    Repeat(Box<Expr>),
    /// Indexes [`Body::closures`].
    Closure(usize),
    /// Makes a reference to an array one to a slice.
    Unsize(Box<Expr>),
    /// Makes a function, or a closure that captures nothing, a pointer.
    Pointer(Box<Expr>),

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
    /// Calls a closure or any other value.
    Invoke(Box<Expr>, Vec<Expr>),

    Assign(Box<Expr>, Box<Expr>),
    /// A compound assignment.
    Update(BinaryOp, Box<Expr>, Box<Expr>),
    /// Binds a pattern that cannot fail.
    Let(Box<Expr>, Pattern),
    /// Gives whether the value matches. As the condition of an `if`, it binds for the first branch.
    Matches(Box<Expr>, Pattern),
    /// `let` without a value.
    Declare(Pattern),
    /// Gives the value of the last, or `()` if empty.
    Sequence(Vec<Expr>),

    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Block(Exit, Box<Expr>),
    Loop(Exit, Box<Expr>),
    For(Exit, Box<Expr>, Rc<Pass>),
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
    /// Whether the next arm is tried if `value` gets to its end, as after an `if let` guard.
    pub falls_through: bool,
}

#[derive(Clone)]
pub enum Pattern {
    Wild,
    Bind(Local, Mode),
    Field(usize, Box<Pattern>),
    /// The variant of this number of an enum, and a pattern for the tuple of its fields.
    Variant(usize, Box<Pattern>),
    /// The first elements of an array or a slice, any `..`, and the last elements.
    Elements(Vec<Pattern>, Option<Box<Pattern>>, Vec<Pattern>),
    Deref(Box<Pattern>),
    /// The value, which has this type, compares in this way with a constant.
    Compare(CompareOp, Ty, Rc<Expr>),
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

    /// The expressions directly inside, apart from a closure's body.
    pub fn children(&self) -> Vec<&Expr> {
        fn shown<'a>(
            messages: impl IntoIterator<Item = &'a Message>,
        ) -> impl Iterator<Item = &'a Expr> {
            let arguments = messages.into_iter().flat_map(|message| &message.arguments);
            arguments
                .filter_map(|(_, it)| if let Shown::Value(value) = it { Some(value) } else { None })
        }
        match &self.kind {
            Kind::Integer(_)
            | Kind::Float(_)
            | Kind::Bytes(_)
            | Kind::Constant(..)
            | Kind::Outside(..) => Vec::new(),
            Kind::Parameter(_)
            | Kind::Associated(..)
            | Kind::Local(_)
            | Kind::Closure(_)
            | Kind::Declare(..) => Vec::new(),
            Kind::Field(a, _)
            | Kind::Deref(a)
            | Kind::Borrow { place: a, .. }
            | Kind::Repeat(a) => vec![a],
            Kind::Unsize(a)
            | Kind::Pointer(a)
            | Kind::Unary(_, a)
            | Kind::Cast(a)
            | Kind::Keep(_, a) => vec![a],
            Kind::Let(a, _)
            | Kind::Matches(a, _)
            | Kind::Block(_, a)
            | Kind::Loop(_, a)
            | Kind::Break(_, a) => vec![a],
            Kind::Index(a, b)
            | Kind::Binary(_, a, b)
            | Kind::Assign(a, b)
            | Kind::Update(_, a, b) => vec![a, b],
            Kind::Lazy { left, right, .. } => vec![left, right],
            Kind::If(condition, then, otherwise) => vec![condition, then, otherwise],
            Kind::For(_, iterator, pass) => vec![iterator, &pass.body],
            Kind::Array(all) | Kind::Call(_, all) | Kind::Sequence(all) => all.iter().collect(),
            Kind::Invoke(callee, arguments) => [&**callee].into_iter().chain(arguments).collect(),
            Kind::Fields { fields, rest, .. } => {
                fields.iter().map(|it| &it.1).chain(rest.as_deref()).collect()
            }
            Kind::Match(value, arms) => {
                let inside = arms.iter().flat_map(|arm| arm.guard.iter().chain([&arm.value]));
                [&**value].into_iter().chain(inside).collect()
            }
            Kind::Assert(condition, messages) => {
                [&**condition].into_iter().chain(shown(messages)).collect()
            }
            Kind::Debug(assertion) => assertion.as_deref().into_iter().collect(),
            Kind::Panic(message) => shown(message).collect(),
            Kind::Print { message, .. } => shown([message]).collect(),
        }
    }

    /// Whether it, or any expression inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(&self.kind) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Whether it names memory, rather than making a temporary.
    pub fn is_place(&self) -> bool {
        matches!(self.kind, Kind::Local(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_))
    }
}

impl Pattern {
    /// The patterns directly inside.
    pub fn parts(&self) -> Vec<&Pattern> {
        match self {
            Pattern::Wild | Pattern::Bind(..) | Pattern::Compare(..) => Vec::new(),
            Pattern::Field(_, part) | Pattern::Variant(_, part) | Pattern::Deref(part) => {
                vec![part]
            }
            Pattern::Elements(first, rest, last) => {
                first.iter().chain(rest.as_deref()).chain(last).collect()
            }
            Pattern::All(parts) | Pattern::Any(parts) => parts.iter().collect(),
        }
    }

    /// Whether it, or any pattern inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Pattern) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }
}

impl Arm {
    pub fn new(pattern: Pattern, value: Expr) -> Arm {
        Arm { pattern, guard: None, value, falls_through: false }
    }
}

/// The trait of an operator, and its method.
pub fn operator_trait(op: BinaryOp, assigns: bool) -> (String, String) {
    let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
    let (prefix, name) = (if is_bitwise { "Bit" } else { "" }, op.name());
    let (of_trait, method) = if assigns { ("Assign", "_assign") } else { ("", "") };
    let of_trait = format!("{prefix}{}{}{of_trait}", name[..1].to_uppercase(), &name[1..]);
    (of_trait, format!("{}{name}{method}", prefix.to_lowercase()))
}
