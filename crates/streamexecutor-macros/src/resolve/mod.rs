//! The items of a `#[kernels]` module and of its imports, and what their names and types mean.
//!
//! Items are collected first and resolved on demand, so their order does not matter and an
//! imported module costs only what is used of it.

mod collect;
mod consts;
mod hoist;
mod impls;
mod layout;
pub mod limits;
mod paths;
pub mod source;
pub mod text;
pub mod ty;
mod types;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Error, Result};

use crate::ir::Scalar;
pub use collect::{derives, rewriting_attribute};
pub use hoist::require_settled_macros;
pub use impls::{Associated, Trait, TraitRef};
pub use paths::{Found, Namespace, segments};
use source::Source;
use ty::Ty;
pub use types::bounds;

/// An error on the given tokens.
pub fn fail<T>(tokens: impl ToTokens, message: impl Display) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ModuleId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ConstId(usize);

/// The built-in functions and types, from `prelude.txt`.
pub const PRELUDE: ModuleId = ModuleId(0);
/// The module that the attribute is on.
pub const CURRENT: ModuleId = ModuleId(1);

pub struct Program {
    /// The path of the `streamexecutor` crate.
    pub root: TokenStream,
    modules: Vec<Module>,
    scopes: Vec<Scope>,
    pub functions: Vec<Function>,
    pub structs: Vec<Struct>,
    consts: Vec<Const>,
    aliases: Vec<Alias>,
    traits: Vec<(ModuleId, syn::Ident)>,
    /// The items of all `impl` blocks, by name.
    members: HashMap<String, Vec<Member>>,
    /// The prelude's functions, by group and name.
    builtins: HashMap<(String, String), FunctionId>,
    /// The expressions behind [`Ty::Symbol`].
    pub symbols: Vec<TokenStream>,
    /// Their numbers, by their text.
    symbol_numbers: HashMap<String, usize>,
    /// The constants that the current module must declare. See [`Program::hoist`].
    pub hoisted: BTreeMap<String, TokenStream>,
    /// How many definitions are being resolved, each for the one before.
    depth: usize,
}

struct Module {
    name: String,
    /// Leads from the current module to this one's items.
    prefix: TokenStream,
    /// The type that holds its hoisted constants.
    constants: TokenStream,
    scope: ScopeId,
    /// The path as written, and the module that it led to.
    imports: Vec<(Vec<String>, ModuleId)>,
}

/// The names of a module, an `impl` block, or a block with items.
struct Scope {
    module: ModuleId,
    parent: Option<ScopeId>,
    items: HashMap<(Namespace, String), Binding<Item>>,
    uses: HashMap<String, Binding<Vec<String>>>,
    globs: Vec<Binding<Vec<String>>>,
    /// The items of a block, which a constant that is moved out of it takes along.
    local_items: TokenStream,
    /// Tells a block from others with the same items, as in `const SEED: u32 = line!();`.
    place: u64,
    /// The `impl` block that this is the scope of, with only its associated types.
    header: Option<Rc<syn::ItemImpl>>,
}

#[derive(Clone)]
struct Binding<T> {
    target: T,
    /// Whether a glob import of the module brings it in.
    exported: bool,
}

#[derive(Clone, Copy)]
pub enum Item {
    Function(FunctionId),
    Const(ConstId),
    Struct(StructId),
    Alias(usize),
    /// The index of its name among the program's traits.
    Trait(usize),
    /// Declared, but of no use to kernels. The text says why.
    Refused(&'static str),
}

#[derive(Clone, Copy)]
struct Member {
    /// The scope of the `impl` block, which defines `Self`.
    scope: ScopeId,
    /// Whether other modules can use it.
    exported: bool,
    item: Item,
}

pub struct Function {
    pub syntax: Rc<FunctionSyntax>,
    pub scope: ScopeId,
    /// Whether it must be in the language even if no kernel calls it.
    pub always_checked: bool,
    signature: Lazy<Rc<Signature>>,
}

pub struct FunctionSyntax {
    /// With those of its `impl` block.
    pub attributes: Vec<syn::Attribute>,
    pub sig: syn::Signature,
    /// `None` for an intrinsic of the prelude.
    pub block: Option<syn::Block>,
}

pub struct Signature {
    pub generics: Rc<[Generic]>,
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

/// A type or const parameter. [`Ty::Param`] counts both kinds.
pub struct Generic {
    pub name: syn::Ident,
    /// The type of a const parameter.
    pub constant: Option<Scalar>,
    /// The traits that bound a type parameter, in its declaration or in a `where` clause.
    pub bounds: Vec<syn::Path>,
}

/// Where a name is looked up.
#[derive(Clone)]
pub struct Env {
    pub scope: ScopeId,
    pub generics: Rc<[Generic]>,
}

impl From<ScopeId> for Env {
    fn from(scope: ScopeId) -> Self {
        Env { scope, generics: Rc::new([]) }
    }
}

pub struct Struct {
    pub syntax: Rc<syn::ItemStruct>,
    pub scope: ScopeId,
    fields: Lazy<Rc<Fields>>,
}

pub struct Fields {
    /// A tuple struct's fields are named by their numbers.
    pub list: Vec<(String, Ty)>,
    /// From `#[repr(align(..))]`, or 1.
    pub declared_align: usize,
    align: usize,
    /// In bytes, unless only rustc knows an array's length.
    size: Option<u64>,
    /// The number of types in it, counted through nested structs.
    weight: usize,
}

struct Const {
    name: syn::Ident,
    ty: Rc<syn::Type>,
    value: Rc<syn::Expr>,
    scope: ScopeId,
    resolved: Lazy<(Ty, Option<i128>)>,
}

struct Alias {
    ty: Rc<syn::Type>,
    scope: ScopeId,
    resolved: Lazy<Ty>,
}

/// The result of resolving a definition, once something has asked for it.
type Lazy<T> = Option<Result<T>>;

impl Program {
    /// Takes the current module and then its imports, as [`source::link`] has joined them.
    pub fn new(root: TokenStream, sources: &[Source], links: Vec<source::Link>) -> Result<Self> {
        let mut program = Program {
            root,
            modules: Vec::new(),
            scopes: Vec::new(),
            functions: Vec::new(),
            structs: Vec::new(),
            consts: Vec::new(),
            aliases: Vec::new(),
            traits: Vec::new(),
            members: HashMap::new(),
            builtins: HashMap::new(),
            symbols: Vec::new(),
            symbol_numbers: HashMap::new(),
            hoisted: BTreeMap::new(),
            depth: 0,
        };
        program.add_prelude()?;
        for link in links {
            program.add_module(&sources[link.source], link);
        }
        Ok(program)
    }

    pub fn module_of(&self, scope: ScopeId) -> ModuleId {
        self.scopes[scope.0].module
    }

    pub fn scope_of(&self, module: ModuleId) -> ScopeId {
        self.modules[module.0].scope
    }

    /// Leads from the current module to this one's items.
    pub fn prefix(&self, module: ModuleId) -> TokenStream {
        self.modules[module.0].prefix.clone()
    }

    pub fn is_builtin(&self, id: FunctionId) -> bool {
        self.module_of(self.functions[id.0].scope) == PRELUDE
    }

    pub fn builtin(&self, group: &str, name: &str) -> Option<FunctionId> {
        self.builtins.get(&(group.to_owned(), name.to_owned())).copied()
    }

    /// Resolves a definition once, and refuses one that needs itself.
    fn memoised<T: Clone>(
        &mut self,
        name: impl ToTokens,
        slot: impl Fn(&mut Self) -> &mut Lazy<T>,
        resolve: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(result) = slot(self) {
            return result.clone();
        }
        *slot(self) = Some(fail(&name, "this definition depends on itself"));
        let result = self.deeper(name, resolve);
        *slot(self) = Some(result.clone());
        result
    }

    /// Resolves a definition that another one needs, within the limit on nesting.
    pub fn deeper<T>(
        &mut self,
        at: impl ToTokens,
        resolve: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == limits::DEFINITION_DEPTH {
            let limit = limits::DEFINITION_DEPTH;
            return fail(at, format!("types and constants may nest {limit} deep; simplify this"));
        }
        self.depth += 1;
        let result = resolve(self);
        self.depth -= 1;
        result
    }
}
