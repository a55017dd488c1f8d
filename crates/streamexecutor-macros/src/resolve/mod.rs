//! The items of a `#[kernels]` module and of its imports, and what their names and types mean.
//!
//! Items are collected first and resolved on demand, so their order does not matter, and an
//! imported module or the prelude costs only what is used of it.

mod adts;
mod attributes;
mod collect;
mod consts;
mod generics;
mod hoist;
pub mod items;
mod layout;
mod library;
pub mod limits;
mod naming;
mod paths;
mod prelude;
pub mod source;
pub mod text;
mod traits;
pub mod ty;
mod types;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Error, Result};

pub use attributes::{derives, has_attribute, rewriting_attribute};
pub use generics::{Env, Generic, Generics, Signature};
pub use hoist::require_settled_macros;
use items::{Adt, Alias, Const, Function, Impl, Lazy, Member, Module, Scope, Trait};
pub use items::{Item, ScopeKind};
pub use paths::{Found, Namespace, segments};
use source::Source;
use ty::Ty;
pub use types::{PLACEHOLDER, generic_arguments};

/// An error on the given tokens.
pub fn fail<T>(tokens: impl ToTokens, message: impl Display) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

macro_rules! indices {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub usize);
    )*};
}
indices!(ModuleId ScopeId FunctionId AdtId ConstId TraitId ImplId);

/// What kernels know of `core` and of the runtime, from the crate's `prelude` folder.
pub const PRELUDE: ModuleId = ModuleId(0);
/// The module that the attribute is on.
pub const CURRENT: ModuleId = ModuleId(1);

pub struct Program {
    /// The path of the `streamexecutor` crate.
    pub root: TokenStream,
    /// The current module, or one nested in it, for which paths are being written.
    pub here: ScopeId,
    /// The path that leads to `num_complex`.
    complex: Option<TokenStream>,
    modules: Vec<Module>,
    pub scopes: Vec<Scope>,
    pub functions: Vec<Function>,
    pub adts: Vec<Adt>,
    pub consts: Vec<Const>,
    aliases: Vec<Alias>,
    pub traits: Vec<Trait>,
    pub impls: Vec<Impl>,
    /// The `impl` blocks that their traits have yet to learn of.
    unsorted: Vec<ImplId>,
    /// The functions and constants of traits and of `impl` blocks, by name.
    members: HashMap<String, Vec<Member>>,
    /// The expressions behind [`Ty::Symbol`].
    pub symbols: Vec<TokenStream>,
    /// Their numbers, by their text.
    symbol_numbers: HashMap<String, usize>,
    /// The constants that the current module, or one nested in it, must declare. See [`Program::hoist`].
    pub hoisted: BTreeMap<String, (ScopeId, TokenStream)>,
    /// The instances of the current module's generic structs that are used as plain data.
    pub plain_instances: Vec<Ty>,
    /// How many definitions are being resolved, each for the one before.
    depth: usize,
}

impl Program {
    /// Takes the current module and then its imports, as [`source::link`] has joined them.
    pub fn new(root: TokenStream, sources: &[Source], links: Vec<source::Link>) -> Self {
        let mut program = Program {
            root,
            here: ScopeId(0),
            complex: None,
            modules: Vec::new(),
            scopes: Vec::new(),
            functions: Vec::new(),
            adts: Vec::new(),
            consts: Vec::new(),
            aliases: Vec::new(),
            traits: Vec::new(),
            impls: Vec::new(),
            unsorted: Vec::new(),
            members: HashMap::new(),
            symbols: Vec::new(),
            symbol_numbers: HashMap::new(),
            hoisted: BTreeMap::new(),
            plain_instances: Vec::new(),
            depth: 0,
        };
        program.add_prelude();
        for link in links {
            program.add_module(&sources[link.source], link);
        }
        program.here = program.scope_of(CURRENT);
        program
    }

    pub fn module_of(&self, scope: ScopeId) -> ModuleId {
        self.scopes[scope.0].module
    }

    pub fn scope_of(&self, module: ModuleId) -> ScopeId {
        self.modules[module.0].scope
    }

    pub fn is_prelude(&self, scope: ScopeId) -> bool {
        self.module_of(scope) == PRELUDE
    }

    pub fn is_builtin(&self, id: FunctionId) -> bool {
        self.is_prelude(self.functions[id.0].scope)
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
