//! Turns a checked kernel into IR: inlines its helpers and takes its values apart into scalars.
//!
//! Each operation checks its own operands, so the IR is well typed even for an imported helper
//! that rustc has never seen in this form.

mod arms;
mod builder;
mod clones;
mod constants;
mod control;
mod debug;
mod expr;
mod intrinsics;
mod iterators;
mod memory;
mod messages;
mod object;
mod operators;
mod patterns;
mod progress;
mod sites;

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Error;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::check::{Bodies, tree::Body, tree::Exit, tree::Origin, tree::RETURN};
use crate::ir::{self, Layout, Len, Mem, Scalar, SiteId, Space, Stmt, Value};
use crate::resolve::text::text;
use crate::resolve::ty::{BOOL, Shape, Ty};
use crate::resolve::{FunctionId, PRELUDE, Program, limits};
use control::Target;
use object::Object;

pub struct Lowered {
    /// It has yet to list its symbols.
    pub kernel: ir::Kernel,
    /// Where its name stands.
    pub name: Span,
    /// Where each of its sites is.
    pub spans: Vec<Span>,
    /// For the sites that have one, statements that write their message.
    pub messages: Vec<(SiteId, TokenStream)>,
    /// The parameters' types, with the kernel's own generics as scalars and symbols.
    pub inputs: Vec<Ty>,
    /// Statements that compile only if what the IR assumes of Rust types is true.
    pub assertions: TokenStream,
}

/// Lowers a `#[kernel]` function, which has this block.
pub fn kernel(
    program: &mut Program,
    bodies: &mut Bodies,
    id: FunctionId,
    block: Option<[Len; 3]>,
) -> syn::Result<Lowered> {
    let syntax = program.functions[id.0].syntax.clone();
    let signature = program.signature(id)?;
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
    for generic in &*signature.generics {
        arguments.push(match generic.constant {
            Some(_) => program.symbol(generic.name.to_token_stream()),
            None => {
                types.push(generic.name.clone());
                Ty::Scalar(Scalar::Generic(types.len() - 1))
            }
        });
    }
    let inputs: Vec<_> = signature.inputs.iter().map(|ty| ty.substitute(&arguments)).collect();
    let mut lowering = Lowering {
        program,
        bodies,
        kernel: ir::Kernel {
            name: syntax.sig.ident.unraw().to_string(),
            type_params: types.iter().map(|name| name.unraw().to_string()).collect(),
            block,
            ..ir::Kernel::default()
        },
        types,
        spans: Vec::new(),
        messages: Vec::new(),
        moves_whole: false,
        name: syntax.sig.ident.span(),
        literals: HashMap::new(),
        frozen: HashSet::new(),
        tables: HashMap::new(),
        assertions: TokenStream::new(),
        frames: Vec::new(),
        at: Origin { span: syntax.sig.ident.span(), text: None },
        steps: 0,
        depth: 0,
    };
    match lowering.entry(id, &syntax.sig, &inputs, arguments) {
        Ok(_) | Err(Stop::Diverged) => {
            let Lowering { mut kernel, name, spans, messages, assertions, .. } = lowering;
            kernel.params.extend(kernel.log);
            Ok(Lowered { kernel, name, spans, messages, inputs, assertions })
        }
        Err(Stop::Error(error)) => Err(error),
    }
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
    /// The kernel's type parameters.
    types: Vec<syn::Ident>,
    name: Span,
    spans: Vec<Span>,
    messages: Vec<(SiteId, TokenStream)>,
    /// Whether a struct or an array is being read or stored as a whole.
    moves_whole: bool,
    /// The values that are integer or `bool` literals.
    literals: HashMap<Value, i128>,
    /// The private arrays that are complete, and may be shared rather than copied.
    frozen: HashSet<Mem>,
    tables: HashMap<String, Mem>,
    assertions: TokenStream,
    /// The calls being inlined, starting with the kernel.
    frames: Vec<Frame>,
    /// The user's expression that is being lowered.
    at: Origin,
    steps: usize,
    depth: usize,
}

struct Frame {
    function: FunctionId,
    body: Rc<Body>,
    generics: Vec<Ty>,
    locals: Vec<Option<Object>>,
    targets: HashMap<Exit, Target>,
    is_builtin: bool,
}

impl Lowering<'_> {
    fn entry(
        &mut self,
        id: FunctionId,
        sig: &syn::Signature,
        inputs: &[Ty],
        generics: Vec<Ty>,
    ) -> Flow<Object> {
        let mut arguments = Vec::new();
        for (index, (input, ty)) in sig.inputs.iter().zip(inputs).enumerate() {
            let syn::FnArg::Typed(input) = input else {
                return self.fail("a kernel takes no `self`");
            };
            let name = match &*input.pat {
                syn::Pat::Ident(name) => name.ident.unraw().to_string(),
                _ => format!("arg{index}"),
            };
            self.at.span = input.ty.span();
            let Some(argument) = self.parameter(name, ty)? else {
                let message = format!(
                    "a kernel cannot take `{}`; it takes `bool`, plain data (numbers, structs and \
                     arrays of them), and `&[T]`, `&mut [T]` or `SharedMemory<T>` of plain data",
                    text(&input.ty)
                );
                return Err(Error::new_spanned(&input.ty, message).into());
            };
            arguments.push(argument);
        }
        self.inline(id, generics, arguments)
    }

    fn parameter(&mut self, name: String, ty: &Ty) -> Flow<Option<Object>> {
        let (space, contents) = match ty.parts() {
            Some((Shape::Ref { mutable }, [slice])) => (Space::Global { writable: mutable }, slice),
            Some((Shape::Shared, [slice])) => (Space::Shared, slice),
            _ => (Space::Param, ty),
        };
        let by_value = matches!(space, Space::Param);
        let layout = match self.program.layout(contents)? {
            _ if *ty == BOOL => Layout::Scalar(Scalar::Bool),
            Some(layout) if by_value != matches!(layout, Layout::Slice(_)) => layout,
            _ => return Ok(None),
        };
        self.assertions.extend(self.program.layout_assertions(contents)?);
        let mem = self.memory(name, space, layout);
        self.kernel.params.push(mem);
        let object = self.cells(contents, mem, &[])?;
        Ok(Some(if by_value { self.read(&object)? } else { object.borrowed() }))
    }

    fn inline(
        &mut self,
        id: FunctionId,
        generics: Vec<Ty>,
        arguments: Vec<Object>,
    ) -> Flow<Object> {
        if self.frames.iter().any(|frame| frame.function == id) {
            return self.fail("kernels cannot recurse; write a loop, with an array as its stack");
        }
        let body = self.bodies.get(self.program, id)?;
        self.spend(body.locals.len())?;
        self.frames.push(Frame {
            function: id,
            body: body.clone(),
            generics,
            locals: vec![None; body.locals.len()],
            targets: HashMap::new(),
            is_builtin: self.program.module_of(self.program.functions[id.0].scope) == PRELUDE,
        });
        let result = self.block(RETURN, |this| {
            for (pattern, argument) in body.parameters.iter().zip(&arguments) {
                this.bind_value(pattern, argument)?;
            }
            this.value(&body.value)
        });
        self.frames.pop();
        result
    }

    fn frame(&mut self) -> &mut Frame {
        let innermost = self.frames.len() - 1;
        &mut self.frames[innermost]
    }

    /// A type of the current function, for the generic arguments that it was called with.
    fn concrete(&mut self, ty: &Ty) -> Flow<Ty> {
        let Frame { body, generics, .. } = &*self.frame();
        let mut unknown = false;
        let resolved = ty.rewrite(&mut |part| match body.table.head(part) {
            Ty::Param(index) if index < generics.len() => generics[index].clone(),
            head => {
                unknown |= matches!(head, Ty::Infer(_));
                head
            }
        });
        match resolved {
            Some(_) if unknown => self.fail("kernels cannot infer this type; write it out"),
            Some(ty) => Ok(ty),
            None => self.fail(format!("a type may have {} parts; use arrays", limits::TYPE_SIZE)),
        }
    }

    fn scalar_type(&mut self, ty: &Ty) -> Flow<Scalar> {
        match self.concrete(ty)? {
            Ty::Scalar(scalar) => Ok(scalar),
            _ => self.fail("only a number can be converted like this"),
        }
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
