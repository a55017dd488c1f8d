//! Enters items into scopes.

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, Result, Token, Visibility};

use super::source::{Link, Source, hidden_name, is_kernel_attribute};
use super::text::fingerprint;
use super::{
    Alias, Binding, Const, ConstId, Function, FunctionId, FunctionSyntax, Item, Member, Module,
    ModuleId, Namespace, PRELUDE, Program, Scope, ScopeId, Struct, StructId, fail,
};

const KERNEL: &str =
    "is a kernel, which only the host can launch; move the shared code into a helper function";
const ENUM: &str = "is not a struct; kernels have no enums or unions, so use integer constants";
const GENERIC_ALIAS: &str = "is a generic alias, which kernels do not have; write the type out";
const MUTABLE_STATIC: &str = "is a `static mut`; pass the kernel a `&mut [T]` instead";

/// The attributes of a function or a module that are no macros.
const INERT: &[&str] = &[
    "allow",
    "cfg",
    "clippy",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "export_name",
    "forbid",
    "inline",
    "link_section",
    "macro_use",
    "must_use",
    "no_implicit_prelude",
    "no_mangle",
    "path",
    "rustfmt",
    "target_feature",
    "track_caller",
    "unsafe",
    "warn",
];

/// The first attribute that may be a macro, which would give rustc another body.
pub fn rewriting_attribute(attributes: &[Attribute]) -> Option<&syn::Path> {
    let is_inert = |path: &syn::Path| {
        path.segments.first().is_some_and(|first| INERT.iter().any(|name| first.ident == name))
    };
    attributes.iter().map(Attribute::path).find(|path| !is_inert(path))
}

/// Whether the item may be for the host alone, as a test is, and so may use all of Rust.
fn may_be_for_the_host(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg"))
        || rewriting_attribute(attributes).is_some()
}

/// Whether the attributes derive the trait of this name.
pub fn derives(attributes: &[Attribute], name: &str) -> bool {
    derived(attributes).any(|path| path.segments.last().is_some_and(|last| last.ident == name))
}

/// The paths of all that the attributes derive.
pub(super) fn derived(attributes: &[Attribute]) -> impl Iterator<Item = syn::Path> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"))
        .filter_map(|a| {
            a.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated).ok()
        })
        .flatten()
}

impl Program {
    pub(super) fn add_prelude(&mut self) -> Result<()> {
        let scope = self.add_scope(PRELUDE, None);
        let prefix = self.root.clone();
        let prefix = quote!(#prefix::thread);
        let (name, constants) = (String::new(), TokenStream::new());
        self.modules.push(Module { name, prefix, constants, scope, imports: Vec::new() });
        for item in syn::parse_str::<syn::File>(include_str!("prelude.txt"))?.items {
            let syn::Item::Trait(group) = item else {
                self.add_item(scope, &item);
                continue;
            };
            for item in group.items {
                if let syn::TraitItem::Fn(function) = item {
                    let key = (group.ident.to_string(), function.sig.ident.to_string());
                    let syntax = FunctionSyntax {
                        attributes: function.attrs,
                        sig: function.sig,
                        block: function.default,
                    };
                    let id = self.add_function(scope, syntax, false);
                    self.builtins.insert(key, id);
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_module(&mut self, source: &Source, link: Link) {
        let scope = self.add_scope(ModuleId(self.modules.len()), None);
        let name = source.module.ident.unraw().to_string();
        let (Link { prefix, imports, .. }, hidden) = (link, hidden_name(&source.module.ident));
        let constants = quote!(#prefix::#hidden::Constants);
        self.modules.push(Module { name, prefix, constants, scope, imports });
        for item in source.items() {
            self.add_item(scope, item);
        }
    }

    /// The scope for a block that declares these items, and is a function's `number`th such.
    pub fn add_block(
        &mut self,
        parent: ScopeId,
        (function, number): (FunctionId, usize),
        items: &[&syn::Item],
    ) -> Result<ScopeId> {
        let module = self.module_of(parent);
        let scope = self.add_scope(module, Some(parent));
        // Counted within the module, so that an importer arrives at the same.
        let earlier =
            self.functions[..function.0].iter().filter(|f| self.module_of(f.scope) == module);
        self.scopes[scope.0].place = fingerprint((earlier.count(), number));
        for item in items {
            use syn::Item::{Const, Static, Type, Use};
            if !matches!(item, Const(_) | Static(_) | Type(_) | Use(_)) {
                return fail(item, "move this item out of the function, into the module");
            }
            self.add_item(scope, item);
            item.to_tokens(&mut self.scopes[scope.0].local_items);
        }
        Ok(scope)
    }

    fn add_scope(&mut self, module: ModuleId, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope {
            module,
            parent,
            items: HashMap::new(),
            uses: HashMap::new(),
            globs: Vec::new(),
            local_items: TokenStream::new(),
            place: 0,
            header: None,
        });
        ScopeId(self.scopes.len() - 1)
    }

    fn add_item(&mut self, scope: ScopeId, item: &syn::Item) {
        use Namespace::{Type, Value};
        let (namespace, name, visibility, item) = match item {
            syn::Item::Fn(f) if f.attrs.iter().any(is_kernel_attribute) => {
                (Value, &f.sig.ident, &f.vis, Item::Refused(KERNEL))
            }
            syn::Item::Fn(f) => {
                (Value, &f.sig.ident, &f.vis, self.add_helper(scope, &f.attrs, &f.sig, &f.block))
            }
            syn::Item::Const(c) if c.ident != "_" => {
                (Value, &c.ident, &c.vis, self.add_const(scope, &c.ident, &c.ty, &c.expr))
            }
            syn::Item::Static(s) if matches!(s.mutability, syn::StaticMutability::None) => {
                (Value, &s.ident, &s.vis, self.add_const(scope, &s.ident, &s.ty, &s.expr))
            }
            syn::Item::Static(s) => (Value, &s.ident, &s.vis, Item::Refused(MUTABLE_STATIC)),
            syn::Item::Struct(s) => {
                self.structs.push(Struct { syntax: Rc::new(s.clone()), scope, fields: None });
                (Type, &s.ident, &s.vis, Item::Struct(StructId(self.structs.len() - 1)))
            }
            syn::Item::Type(t) if t.generics.params.is_empty() => {
                (Type, &t.ident, &t.vis, self.add_alias(scope, &t.ty))
            }
            syn::Item::Type(t) => (Type, &t.ident, &t.vis, Item::Refused(GENERIC_ALIAS)),
            syn::Item::Trait(t) => {
                self.traits.push((self.module_of(scope), t.ident.clone()));
                (Type, &t.ident, &t.vis, Item::Trait(self.traits.len() - 1))
            }
            syn::Item::Enum(e) => (Type, &e.ident, &e.vis, Item::Refused(ENUM)),
            syn::Item::Union(u) => (Type, &u.ident, &u.vis, Item::Refused(ENUM)),
            syn::Item::Use(u) => return self.add_use(scope, &u.tree, Vec::new(), &u.vis),
            syn::Item::Impl(block) => return self.add_impl(scope, block),
            _ => return,
        };
        self.bind(scope, (namespace, name.unraw().to_string()), item, visibility);
    }

    fn bind(&mut self, scope: ScopeId, key: (Namespace, String), target: Item, vis: &Visibility) {
        self.scopes[scope.0].items.insert(key, Binding { target, exported: is_exported(vis) });
    }

    fn add_helper(
        &mut self,
        scope: ScopeId,
        attributes: &[Attribute],
        sig: &syn::Signature,
        block: &syn::Block,
    ) -> Item {
        let header = self.scopes[scope.0].header.as_ref();
        let attributes = [header.map_or(&[][..], |header| &header.attrs), attributes].concat();
        // A trait such as `Display` is for the host, so only a kernel's call holds it to the language.
        let of_trait = header.is_some_and(|header| header.trait_.is_some());
        let checked = !of_trait && !may_be_for_the_host(&attributes);
        let syntax = FunctionSyntax { attributes, sig: sig.clone(), block: Some(block.clone()) };
        Item::Function(self.add_function(scope, syntax, checked))
    }

    pub fn add_function(
        &mut self,
        scope: ScopeId,
        syntax: FunctionSyntax,
        always_checked: bool,
    ) -> FunctionId {
        let syntax = Rc::new(syntax);
        self.functions.push(Function { syntax, scope, always_checked, signature: None });
        FunctionId(self.functions.len() - 1)
    }

    fn add_const(
        &mut self,
        scope: ScopeId,
        name: &syn::Ident,
        ty: &syn::Type,
        value: &syn::Expr,
    ) -> Item {
        let (name, ty, value) = (name.clone(), Rc::new(ty.clone()), Rc::new(value.clone()));
        self.consts.push(Const { name, ty, value, scope, resolved: None });
        Item::Const(ConstId(self.consts.len() - 1))
    }

    fn add_alias(&mut self, scope: ScopeId, ty: &syn::Type) -> Item {
        self.aliases.push(Alias { ty: Rc::new(ty.clone()), scope, resolved: None });
        Item::Alias(self.aliases.len() - 1)
    }

    fn add_use(
        &mut self,
        scope: ScopeId,
        tree: &syn::UseTree,
        mut path: Vec<String>,
        visibility: &Visibility,
    ) {
        let exported = is_exported(visibility);
        let (last, rename) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.unraw().to_string());
                return self.add_use(scope, &step.tree, path, visibility);
            }
            syn::UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use(scope, tree, path.clone(), visibility);
                }
                return;
            }
            syn::UseTree::Glob(_) => {
                return self.scopes[scope.0].globs.push(Binding { target: path, exported });
            }
            syn::UseTree::Name(name) => (&name.ident, None),
            // Each `as _` needs a key of its own, which no path can spell.
            syn::UseTree::Rename(name) if name.rename == "_" => {
                (&name.ident, Some(self.scopes[scope.0].uses.len().to_string()))
            }
            syn::UseTree::Rename(name) => (&name.ident, Some(name.rename.unraw().to_string())),
        };
        if last != "self" {
            path.push(last.unraw().to_string());
        }
        if let Some(name) = rename.or_else(|| path.last().cloned()) {
            self.scopes[scope.0].uses.insert(name, Binding { target: path, exported });
        }
    }

    fn add_impl(&mut self, parent: ScopeId, block: &syn::ItemImpl) {
        if block.generics.lifetimes().count() < block.generics.params.len() {
            return;
        }
        let scope = self.add_scope(self.module_of(parent), Some(parent));
        let private = &Visibility::Inherited;
        let alias = self.add_alias(parent, &block.self_ty);
        self.bind(scope, (Namespace::Type, "Self".to_owned()), alias, private);
        let mut header = block.clone();
        header.items.retain(|item| matches!(item, syn::ImplItem::Type(_)));
        self.scopes[scope.0].header = Some(Rc::new(header));
        for item in &block.items {
            let (name, visibility, item) = match item {
                syn::ImplItem::Fn(f) => {
                    (&f.sig.ident, &f.vis, self.add_helper(scope, &f.attrs, &f.sig, &f.block))
                }
                syn::ImplItem::Const(c) => {
                    (&c.ident, &c.vis, self.add_const(scope, &c.ident, &c.ty, &c.expr))
                }
                syn::ImplItem::Type(t) => {
                    let alias = self.add_alias(scope, &t.ty);
                    let key = (Namespace::Type, format!("Self::{}", t.ident));
                    self.bind(scope, key, alias, private);
                    continue;
                }
                _ => continue,
            };
            let exported = block.trait_.is_some()
                || is_exported(visibility)
                || self.module_of(scope) == PRELUDE;
            let member = Member { scope, exported, item };
            self.members.entry(name.unraw().to_string()).or_default().push(member);
        }
    }
}

fn is_exported(visibility: &Visibility) -> bool {
    match visibility {
        Visibility::Public(_) => true,
        Visibility::Restricted(restricted) => !restricted.path.is_ident("self"),
        Visibility::Inherited => false,
    }
}
