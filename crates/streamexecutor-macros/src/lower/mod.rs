//! Turns a checked kernel into IR: inlines its helpers and takes its values apart into scalars.
//!
//! Each operation checks its own operands, so the IR is well typed even for an imported helper
//! that rustc has never seen in this form.

mod adts;
mod arms;
mod arrays;
mod builder;
mod calls;
mod choices;
mod constants;
mod control;
mod debug;
mod derived;
mod expr;
mod finish;
mod intrinsics;
mod loops;
mod memory;
mod messages;
mod object;
mod operators;
mod parameters;
mod patterns;
mod shown;
mod sites;
mod slots;
mod threads;
mod types;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Error;
use syn::ext::IdentExt;

use crate::check::Bodies;
use crate::check::tree::{Body, Exit, Local, Origin, Pass};
use crate::ir::{self, Len, Mem, Node, Scalar, SiteId, Stmt, Value};
use crate::resolve::ty::{Bound, Ty};
use crate::resolve::{FunctionId, Program, limits};
use crate::solve::{Solver, Source};
use control::Target;
use object::{Cell, Object};
use slots::{Mark, Slot, Turn};

/// What `#[kernel(..)]` says.
#[derive(Clone, Copy)]
pub struct Options {
    pub block: Option<[Len; 3]>,
    pub fast_math: bool,
    pub no_host: bool,
}

pub struct Lowered {
    /// It has yet to list its symbols.
    pub kernel: ir::Kernel,
    /// Where its name stands.
    pub name: Span,
    /// Where each of its sites is.
    pub spans: Vec<Span>,
    /// For the sites that have one, statements that write their message.
    pub messages: Vec<(SiteId, TokenStream)>,
    /// Statements that compile only if what the IR assumes of Rust types is true.
    pub assertions: TokenStream,
}

/// Lowers a `#[kernel]` function, which has these options. Each of its generics is `chosen`, or stays open.
pub fn kernel(
    program: &mut Program,
    bodies: &mut Bodies,
    id: FunctionId,
    Options { block, fast_math, .. }: Options,
    chosen: &[Option<Ty>],
) -> syn::Result<Lowered> {
    let (syntax, signature) = (program.functions[id.0].syntax.get(), program.signature(id)?);
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
    for (generic, chosen) in signature.generics.params.iter().zip(chosen) {
        arguments.push(match (chosen, generic.constant) {
            (Some(ty), _) => ty.clone(),
            (None, Some(_)) => program.symbol(generic.name.to_token_stream()),
            (None, None) => {
                types.push(generic.name.clone());
                Ty::Scalar(Scalar::Generic(types.len() - 1))
            }
        });
    }
    let given = signature.bounds.iter().map(|bound| bound.substitute(&arguments));
    let given = given.filter(|bound| matches!(bound.arguments[0], Ty::Scalar(Scalar::Generic(_))));
    let (name, type_params) =
        (&syntax.sig.ident, types.iter().map(|it| it.unraw().to_string()).collect());
    let mut lowering = Lowering {
        given: Solver::elaborate(program, given.collect()),
        program,
        bodies,
        kernel: ir::Kernel {
            name: name.unraw().to_string(),
            type_params,
            block,
            fast_math,
            ..ir::Kernel::default()
        },
        types,
        name: name.span(),
        spans: Vec::new(),
        messages: Vec::new(),
        assertions: TokenStream::new(),
        revealed: HashMap::new(),
        selected: HashMap::new(),
        moves_whole: false,
        literals: HashMap::new(),
        selects: HashMap::new(),
        conditions: BTreeMap::new(),
        frozen: HashSet::new(),
        copies: HashMap::new(),
        tables: HashMap::new(),
        texts: HashMap::new(),
        prologue: Vec::new(),
        promoted: HashMap::new(),
        lasting: Vec::new(),
        slots: Vec::new(),
        late: HashMap::new(),
        turns: Vec::new(),
        shared: Vec::new(),
        spare: Vec::new(),
        frames: Vec::new(),
        current: 0,
        passes: Vec::new(),
        at: Origin { span: name.span(), text: None },
        steps: 0,
        depth: 0,
    };
    if let Err(Stop::Error(error)) = lowering.entry(id, arguments) {
        return Err(error);
    }
    lowering.finish();
    let Lowering { kernel, name, spans, messages, assertions, .. } = lowering;
    Ok(Lowered { kernel, name, spans, messages, assertions })
}

/// Why an expression has no value.
enum Stop {
    /// Control does not get past it, so what follows in its statement list is left out.
    Diverged,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

type Flow<T> = Result<T, Stop>;

struct Lowering<'a> {
    program: &'a mut Program,
    bodies: &'a mut Bodies,
    /// Its body is the statement list that is being written.
    kernel: ir::Kernel,
    /// The kernel's type parameters that stay open, and what they are known to meet.
    types: Vec<syn::Ident>,
    given: Vec<Bound>,
    name: Span,
    spans: Vec<Span>,
    messages: Vec<(SiteId, TokenStream)>,
    assertions: TokenStream,
    /// What each associated type and `impl Trait` has turned out to be, and why each bound holds.
    revealed: HashMap<Ty, Ty>,
    selected: HashMap<Bound, Source>,

    /// Whether a struct or an array is being read or stored as a whole.
    moves_whole: bool,
    /// The values that are integer or `bool` literals.
    literals: HashMap<Value, i128>,
    /// The operands of the values that select among literals.
    selects: HashMap<Value, [Value; 3]>,
    /// Where the condition of each branch is written.
    conditions: BTreeMap<Value, Origin>,
    /// The private arrays that are complete, and may be shared rather than copied.
    frozen: HashSet<Mem>,
    /// The private arrays that still hold a copy, each with its source and whether that never changes.
    copies: HashMap<Mem, (Cell, bool)>,
    tables: HashMap<String, Mem>,
    texts: HashMap<Vec<u8>, Mem>,
    /// Computes the constants that rustc cannot hand over.
    prologue: Vec<Stmt>,
    /// Their values, by function, expression and generic arguments.
    promoted: HashMap<(FunctionId, usize, Vec<Ty>), Object>,
    /// What each of them declared.
    lasting: Vec<(Mark, Mark)>,

    slots: Vec<Slot>,
    /// Declarations that are to follow that of a slot's tag.
    late: HashMap<Node, Vec<Stmt>>,
    /// The loops that are being lowered.
    turns: Vec<Turn>,
    /// The memories of `shared()`, and those of statements that were not kept.
    shared: Vec<Mem>,
    spare: Vec<Mem>,

    /// The calls being inlined, starting with the kernel.
    frames: Vec<Frame>,
    /// The one whose code is being lowered. In the body of a `for`, it is not the last.
    current: usize,
    /// The bodies of the `for` loops that are being lowered, each with its frame.
    passes: Vec<(usize, Rc<Pass>)>,
    /// The user's expression that is being lowered.
    at: Origin,
    steps: usize,
    depth: usize,
}

struct Frame {
    function: FunctionId,
    /// Which of the function's closures is being called, if any.
    closure: Option<usize>,
    body: Rc<Body>,
    generics: Rc<[Ty]>,
    locals: HashMap<Local, Object>,
    targets: HashMap<Exit, Target>,
    is_builtin: bool,
}

impl Lowering<'_> {
    fn frame(&mut self) -> &mut Frame {
        &mut self.frames[self.current]
    }

    /// Reports what follows at this place, unless it lies in the prelude.
    fn locate(&mut self, at: &Origin) {
        if !self.frame().is_builtin {
            self.at = at.clone();
        }
    }

    fn fail<T>(&self, message: impl Display) -> Flow<T> {
        Err(Error::new(self.at.span, message).into())
    }

    fn spend(&mut self, steps: usize) -> Flow<()> {
        self.steps += steps;
        if self.steps <= limits::INLINED_SIZE {
            return Ok(());
        }
        let message = format!(
            "this kernel has more than {} operations once its helpers are inlined; call them from \
             a loop, or split the kernel",
            limits::INLINED_SIZE
        );
        Err(Error::new(self.name, message).into())
    }

    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.spend(1)?;
        if self.depth == limits::INLINED_DEPTH {
            return self.fail(format!(
                "expressions may nest {} deep once helpers are inlined; call fewer helpers from \
                 helpers",
                limits::INLINED_DEPTH
            ));
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    fn emit(&mut self, statement: Stmt) {
        self.steps += 1;
        self.kernel.body.push(statement);
    }
}
