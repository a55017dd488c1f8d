//! What a program holds for each scope and item.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::format_ident;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Result, Token, TypeParamBound};

use super::generics::{Generics, Signature};
use super::ty::{Bound, Ty};
use super::{AdtId, ConstId, FunctionId, ImplId, ModuleId, Namespace, ScopeId, TraitId};

/// The result of resolving a definition, once something has asked for it.
pub type Lazy<T> = Option<Result<T>>;

/// An item's syntax. That of the prelude stays text until it is needed.
pub struct Syntax<T> {
    text: String,
    parsed: OnceCell<Rc<T>>,
}

impl<T: Parse> Syntax<T> {
    pub fn unparsed(text: impl Into<String>) -> Self {
        Syntax { text: text.into(), parsed: OnceCell::new() }
    }

    pub fn get(&self) -> Rc<T> {
        let parse = || match syn::parse_str(&self.text) {
            Ok(parsed) => Rc::new(parsed),
            Err(error) => panic!("{error}, in this part of the prelude: {}", self.text),
        };
        self.parsed.get_or_init(parse).clone()
    }
}

impl<T> From<T> for Syntax<T> {
    fn from(parsed: T) -> Self {
        Syntax { text: String::new(), parsed: Rc::new(parsed).into() }
    }
}

/// A `#[kernels]` module, or the prelude.
pub struct Module {
    pub name: String,
    /// Leads from the current module to this one's items.
    pub prefix: TokenStream,
    /// The type that holds its hoisted constants.
    pub constants: TokenStream,
    pub scope: ScopeId,
    /// The path as written, and the module that it led to.
    pub imports: Vec<(Vec<String>, ModuleId)>,
}

pub struct Scope {
    pub module: ModuleId,
    /// The scope whose names this one sees too.
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind,
    pub items: HashMap<(Namespace, String), Binding<Item>>,
    pub uses: HashMap<String, Binding<Vec<String>>>,
    pub globs: Vec<Glob>,
    /// The items of a block, which a constant that is moved out of it takes along.
    pub local_items: TokenStream,
    /// Tells a block from others with the same items, as in `const SEED: u32 = line!();`.
    pub place: u64,
    /// How many scopes and functions it holds.
    pub len: usize,
}

#[derive(Clone, PartialEq)]
pub enum ScopeKind {
    Module {
        name: String,
        outer: Option<ScopeId>,
    },
    /// A block with items.
    Block,
    Impl(ImplId),
    Trait(TraitId),
}

#[derive(Clone)]
pub struct Binding<T> {
    pub target: T,
    /// The module that it is private to, if any.
    pub within: Option<ScopeId>,
}

pub struct Glob {
    pub path: Binding<Vec<String>>,
    /// The module or enum at the path, and whether that is a guess. Unset until it is looked for.
    pub source: RefCell<Option<Option<(Item, bool)>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Item {
    Function(FunctionId),
    Const(ConstId),
    Adt(AdtId),
    Variant(AdtId, usize),
    Alias(usize),
    Trait(TraitId),
    Module(ScopeId),
    /// Declared, but of no use to kernels. The text says why.
    Refused(&'static str),
}

/// A function or a constant of a trait or an `impl` block.
#[derive(Clone, Copy)]
pub struct Member {
    pub scope: ScopeId,
    pub within: Option<ScopeId>,
    pub item: Item,
}

pub struct Function {
    pub syntax: Syntax<FunctionSyntax>,
    pub scope: ScopeId,
    /// The same for an importer as at home.
    pub place: u64,
    /// Whether it must be in the language even if no kernel calls it.
    pub always_checked: bool,
    /// Whether it stands for a constant's expression.
    pub is_constant: bool,
    pub signature: Lazy<Rc<Signature>>,
}

pub struct FunctionSyntax {
    /// With those of its `impl` block.
    pub attributes: Vec<Attribute>,
    /// Each `impl Trait` among its inputs has become a type parameter, after the written ones.
    pub sig: syn::Signature,
    pub has_anonymous_generics: bool,
    /// `None` for an intrinsic of the prelude, or in a trait.
    pub block: Option<syn::Block>,
}

impl FunctionSyntax {
    pub fn new(
        attributes: Vec<Attribute>,
        mut sig: syn::Signature,
        block: Option<syn::Block>,
    ) -> Self {
        struct Anonymous(Vec<syn::GenericParam>);
        impl VisitMut for Anonymous {
            fn visit_type_mut(&mut self, ty: &mut syn::Type) {
                visit_mut::visit_type_mut(self, ty);
                if let syn::Type::ImplTrait(written) = ty {
                    let name = format_ident!("__Impl{}", self.0.len(), span = written.span());
                    let bounds = written.bounds.iter();
                    let bounds = bounds.filter(|bound| matches!(bound, TypeParamBound::Trait(_)));
                    self.0.push(syn::parse_quote!(#name: #(#bounds)+*));
                    *ty = syn::parse_quote!(#name);
                }
            }
        }
        let mut anonymous = Anonymous(Vec::new());
        sig.inputs.iter_mut().for_each(|input| anonymous.visit_fn_arg_mut(input));
        let has_anonymous_generics = !anonymous.0.is_empty();
        sig.generics.params.extend(anonymous.0);
        FunctionSyntax { attributes, sig, has_anonymous_generics, block }
    }
}

impl Parse for FunctionSyntax {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<syn::Visibility>()?;
        let syn::TraitItemFn { sig, default, .. } = input.parse()?;
        Ok(FunctionSyntax::new(attributes, sig, default))
    }
}

pub struct Const {
    pub syntax: Syntax<ConstSyntax>,
    pub scope: ScopeId,
    pub resolved: Lazy<(Ty, Option<i128>)>,
    pub function: Option<FunctionId>,
}

pub struct ConstSyntax {
    pub name: syn::Ident,
    pub ty: syn::Type,
    /// A trait may leave it out.
    pub value: Option<syn::Expr>,
}

impl Parse for ConstSyntax {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Attribute::parse_outer(input)?;
        input.parse::<Option<Token![pub]>>()?;
        let syn::TraitItemConst { ident, ty, default, .. } = input.parse()?;
        Ok(ConstSyntax { name: ident, ty, value: default.map(|(_, value)| value) })
    }
}

/// A type alias, or an associated type of an `impl` block.
pub struct Alias {
    pub syntax: Syntax<syn::ItemType>,
    pub scope: ScopeId,
    pub resolved: Lazy<(Rc<Generics>, Ty)>,
}

/// A struct or an enum.
pub struct Adt {
    pub name: String,
    pub syntax: Syntax<syn::DeriveInput>,
    pub scope: ScopeId,
    pub within: Option<ScopeId>,
    pub generics: Lazy<Rc<Generics>>,
    pub variants: Lazy<Rc<[Variant]>>,
}

/// A variant of an enum. A struct has one.
pub struct Variant {
    pub name: syn::Ident,
    /// Those of a tuple struct are named by their numbers.
    pub fields: Vec<Field>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Named,
    Tuple,
    Unit,
}

pub struct Field {
    pub name: String,
    pub ty: Ty,
    pub within: Option<ScopeId>,
}

pub struct Trait {
    pub name: String,
    pub origin: Origin,
    /// The names of its associated types.
    pub types: Vec<String>,
    pub impls: Vec<ImplId>,
    pub generics: Lazy<Rc<Generics>>,
    /// What it requires of its implementers and of its associated types.
    pub implied: Lazy<Rc<[Bound]>>,
}

pub enum Origin {
    /// In the prelude or in a `#[kernels]` module. Its syntax has only its associated types.
    Declared { scope: ScopeId, syntax: Syntax<syn::ItemTrait>, within: Option<ScopeId> },
    /// Elsewhere, and known only by its path from this module.
    Unseen { home: ScopeId, full: Vec<String>, written: syn::Path },
}

pub struct Impl {
    /// With only its associated types.
    pub syntax: Syntax<syn::ItemImpl>,
    pub scope: ScopeId,
    /// Its functions, constants and associated types.
    pub items: HashMap<String, Item>,
    pub generics: Lazy<Rc<Generics>>,
    pub header: Lazy<Rc<ImplHeader>>,
    pub bounds: Lazy<Rc<[Bound]>>,
}

pub struct ImplHeader {
    pub generics: Rc<Generics>,
    pub owner: Ty,
    pub of_trait: Option<Bound>,
}
