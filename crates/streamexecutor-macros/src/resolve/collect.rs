//! Enters items into scopes.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Result, Visibility};

use super::attributes::may_be_for_the_host;
use super::items::{
    Adt, Alias, Binding, Const, ConstSyntax, Function, FunctionSyntax, Glob, Impl, Member, Module,
    Origin, Scope, Syntax, Trait,
};
use super::source::{Link, Source, hidden_name, is_kernel_attribute};
use super::text::fingerprint;
use super::{
    AdtId, ConstId, FunctionId, ImplId, Item, ModuleId, Namespace, Program, ScopeId, ScopeKind,
    TraitId, fail, segments,
};

const KERNEL: &str =
    "is a kernel, which only the host can launch; move the shared code into a helper function";
const UNION: &str = "is a union, which kernels do not have; use an enum, or `to_bits`";
const MUTABLE_STATIC: &str = "is a `static mut`; pass the kernel a `&mut [T]` instead";

impl Program {
    pub(super) fn add_module(&mut self, source: &Source, link: Link) {
        let name = source.module.ident.unraw().to_string();
        let kind = ScopeKind::Module { name: name.clone(), outer: None };
        let scope = self.add_scope(ModuleId(self.modules.len()), None, kind);
        let (Link { prefix, imports, .. }, hidden) = (link, hidden_name(&source.module.ident));
        let constants = quote!(#prefix::#hidden::Constants);
        self.modules.push(Module { name, prefix, constants, scope, imports });
        source.items().iter().for_each(|item| self.add_item(scope, item));
    }

    /// The scope for a block that declares these items, and is a function's `number`th such.
    pub fn add_block(
        &mut self,
        parent: ScopeId,
        (function, number): (FunctionId, usize),
        items: &[&syn::Item],
    ) -> Result<ScopeId> {
        let scope = self.add_scope(self.module_of(parent), Some(parent), ScopeKind::Block);
        self.scopes[scope.0].place = fingerprint((self.functions[function.0].place, number));
        for item in items {
            match item {
                syn::Item::Macro(_) | syn::Item::Mod(_) => {
                    return fail(item, "move this item out of the function, into the module");
                }
                // The witness and each hoisted constant have a copy of the block's items.
                syn::Item::Impl(block) if !is_for_local(block, items) => {
                    return fail(&block.self_ty, "move this `impl` out of the function");
                }
                _ => self.add_item(scope, item),
            }
            item.to_tokens(&mut self.scopes[scope.0].local_items);
        }
        Ok(scope)
    }

    pub(super) fn add_scope(
        &mut self,
        module: ModuleId,
        parent: Option<ScopeId>,
        kind: ScopeKind,
    ) -> ScopeId {
        let outer = match kind {
            ScopeKind::Module { outer, .. } => outer,
            ScopeKind::Block => None,
            _ => parent,
        };
        let place = outer.map_or(0, |outer| self.next_place(outer));
        self.scopes.push(Scope {
            module,
            parent,
            kind,
            items: HashMap::new(),
            uses: HashMap::new(),
            globs: Vec::new(),
            local_items: TokenStream::new(),
            place,
            len: 0,
        });
        ScopeId(self.scopes.len() - 1)
    }

    fn next_place(&mut self, scope: ScopeId) -> u64 {
        let scope = &mut self.scopes[scope.0];
        scope.len += 1;
        scope.place.wrapping_mul(1_000_003).wrapping_add(scope.len as u64)
    }

    fn add_item(&mut self, scope: ScopeId, item: &syn::Item) {
        use Namespace::{Type, Value};
        let (namespace, name, visibility, item) = match item {
            syn::Item::Fn(f) if f.attrs.iter().any(is_kernel_attribute) => {
                (Value, &f.sig.ident, &f.vis, Item::Refused(KERNEL))
            }
            syn::Item::Fn(f) => {
                let helper = self.add_helper(scope, &f.attrs, &f.sig, Some(&f.block));
                (Value, &f.sig.ident, &f.vis, helper)
            }
            syn::Item::Const(c) if c.ident != "_" => {
                (Value, &c.ident, &c.vis, self.add_value(scope, &c.ident, &c.ty, Some(&c.expr)))
            }
            syn::Item::Static(s) if matches!(s.mutability, syn::StaticMutability::None) => {
                (Value, &s.ident, &s.vis, self.add_value(scope, &s.ident, &s.ty, Some(&s.expr)))
            }
            syn::Item::Static(s) => (Value, &s.ident, &s.vis, Item::Refused(MUTABLE_STATIC)),
            syn::Item::Struct(s) => {
                let (name, within) = (s.ident.unraw().to_string(), self.restriction(scope, &s.vis));
                let item =
                    self.add_adt(scope, &name, syn::DeriveInput::from(s.clone()).into(), within);
                if !matches!(s.fields, syn::Fields::Named(_)) {
                    self.bind(scope, (Value, name), item, within);
                }
                (Type, &s.ident, &s.vis, item)
            }
            syn::Item::Enum(e) => {
                let (name, within) = (e.ident.unraw().to_string(), self.restriction(scope, &e.vis));
                let syntax = syn::DeriveInput::from(e.clone()).into();
                (Type, &e.ident, &e.vis, self.add_adt(scope, &name, syntax, within))
            }
            syn::Item::Type(t) => (Type, &t.ident, &t.vis, self.add_alias(scope, t.clone().into())),
            syn::Item::Trait(t) => (Type, &t.ident, &t.vis, self.add_declared_trait(scope, t)),
            syn::Item::Mod(m) if let Some((_, items)) = &m.content => {
                let kind =
                    ScopeKind::Module { name: m.ident.unraw().to_string(), outer: Some(scope) };
                let nested = self.add_scope(self.module_of(scope), None, kind);
                items.iter().for_each(|item| self.add_item(nested, item));
                (Type, &m.ident, &m.vis, Item::Module(nested))
            }
            syn::Item::Union(u) => (Type, &u.ident, &u.vis, Item::Refused(UNION)),
            syn::Item::Use(u) => return self.add_use(scope, &u.tree, Vec::new(), &u.vis),
            syn::Item::Impl(block) => return self.add_declared_impl(scope, block),
            _ => return,
        };
        let within = self.restriction(scope, visibility);
        self.bind(scope, (namespace, name.unraw().to_string()), item, within);
    }

    pub(super) fn bind(
        &mut self,
        scope: ScopeId,
        key: (Namespace, String),
        target: Item,
        within: Option<ScopeId>,
    ) {
        self.scopes[scope.0].items.insert(key, Binding { target, within });
    }

    /// The module that an item of this scope is private to, as far as that is a `#[kernels]` module.
    pub(super) fn restriction(&self, scope: ScopeId, visibility: &Visibility) -> Option<ScopeId> {
        let path = match visibility {
            Visibility::Public(_) => return None,
            Visibility::Restricted(restricted) => segments(&restricted.path),
            Visibility::Inherited if self.is_prelude(scope) => return Some(ScopeId(0)),
            Visibility::Inherited => Vec::new(),
        };
        let steps = path.iter().filter(|step| *step != "self");
        let is_relative = steps.clone().all(|step| step == "super");
        self.outward(self.home_of(scope)).nth(steps.count()).filter(|_| is_relative)
    }

    fn add_helper(
        &mut self,
        scope: ScopeId,
        attributes: &[Attribute],
        sig: &syn::Signature,
        block: Option<&syn::Block>,
    ) -> Item {
        let header = self.header(scope);
        let attributes = [header.as_ref().map_or(&[][..], |it| &it.attrs), attributes].concat();
        // Any other may be for the host, as `Display` or a module of tests is, and so only a
        // kernel's call holds it to the language.
        let is_plain = header.is_some_and(|it| {
            it.trait_.is_none()
                && it.generics.type_params().next().is_none()
                && it.generics.const_params().next().is_none()
        });
        let outer = self.scopes[scope.0].parent.filter(|_| is_plain).unwrap_or(scope);
        let checked =
            outer == self.scope_of(self.module_of(scope)) && !may_be_for_the_host(&attributes);
        let syntax = FunctionSyntax::new(attributes, sig.clone(), block.cloned());
        Item::Function(self.add_function(scope, syntax.into(), checked))
    }

    pub fn add_function(
        &mut self,
        scope: ScopeId,
        syntax: Syntax<FunctionSyntax>,
        always_checked: bool,
    ) -> FunctionId {
        let (place, is_constant) = (self.next_place(scope), false);
        let signature = None;
        self.functions.push(Function {
            syntax,
            scope,
            place,
            always_checked,
            is_constant,
            signature,
        });
        FunctionId(self.functions.len() - 1)
    }

    fn add_value(
        &mut self,
        scope: ScopeId,
        name: &syn::Ident,
        ty: &syn::Type,
        value: Option<&syn::Expr>,
    ) -> Item {
        let syntax = ConstSyntax { name: name.clone(), ty: ty.clone(), value: value.cloned() };
        self.add_const(scope, syntax.into())
    }

    pub(super) fn add_const(&mut self, scope: ScopeId, syntax: Syntax<ConstSyntax>) -> Item {
        self.consts.push(Const { syntax, scope, resolved: None, function: None });
        Item::Const(ConstId(self.consts.len() - 1))
    }

    pub(super) fn add_alias(&mut self, scope: ScopeId, syntax: Syntax<syn::ItemType>) -> Item {
        self.aliases.push(Alias { syntax, scope, resolved: None });
        Item::Alias(self.aliases.len() - 1)
    }

    pub(super) fn add_adt(
        &mut self,
        scope: ScopeId,
        name: &str,
        syntax: Syntax<syn::DeriveInput>,
        within: Option<ScopeId>,
    ) -> Item {
        let name = name.to_owned();
        self.adts.push(Adt { name, syntax, scope, within, generics: None, variants: None });
        Item::Adt(AdtId(self.adts.len() - 1))
    }

    fn add_use(
        &mut self,
        scope: ScopeId,
        tree: &syn::UseTree,
        mut path: Vec<String>,
        visibility: &Visibility,
    ) {
        let within = self.restriction(scope, visibility);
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
                let path = Binding { target: path, within };
                return self.scopes[scope.0].globs.push(Glob { path, source: None.into() });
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
            self.scopes[scope.0].uses.insert(name, Binding { target: path, within });
        }
    }

    /// Gives the trait, and the scope of its items.
    pub(super) fn add_trait(
        &mut self,
        parent: ScopeId,
        name: String,
        syntax: Syntax<syn::ItemTrait>,
        within: Option<ScopeId>,
    ) -> (TraitId, ScopeId) {
        let id = TraitId(self.traits.len());
        let scope = self.add_scope(self.module_of(parent), Some(parent), ScopeKind::Trait(id));
        self.traits.push(Trait::new(name, Origin::Declared { scope, syntax, within }));
        (id, scope)
    }

    fn add_declared_trait(&mut self, parent: ScopeId, written: &syn::ItemTrait) -> Item {
        let mut header = written.clone();
        header.items.retain(|item| matches!(item, syn::TraitItem::Type(_)));
        let (name, within) =
            (written.ident.unraw().to_string(), self.restriction(parent, &written.vis));
        let (id, scope) = self.add_trait(parent, name, header.into(), within);
        for item in &written.items {
            let (name, item) = match item {
                syn::TraitItem::Fn(f) => {
                    (&f.sig.ident, self.add_helper(scope, &f.attrs, &f.sig, f.default.as_ref()))
                }
                syn::TraitItem::Const(c) => {
                    let value = c.default.as_ref().map(|(_, value)| value);
                    (&c.ident, self.add_value(scope, &c.ident, &c.ty, value))
                }
                syn::TraitItem::Type(t) => {
                    self.traits[id.0].types.push(t.ident.unraw().to_string());
                    continue;
                }
                _ => continue,
            };
            self.add_member(name.unraw().to_string(), Member { scope, within: None, item });
        }
        Item::Trait(id)
    }

    pub(super) fn add_impl(&mut self, parent: ScopeId, syntax: Syntax<syn::ItemImpl>) -> ImplId {
        let id = ImplId(self.impls.len());
        let scope = self.add_scope(self.module_of(parent), Some(parent), ScopeKind::Impl(id));
        let items = HashMap::new();
        self.impls.push(Impl { syntax, scope, items, generics: None, header: None, bounds: None });
        id
    }

    fn add_declared_impl(&mut self, parent: ScopeId, block: &syn::ItemImpl) {
        let mut header = block.clone();
        header.items.retain(|item| matches!(item, syn::ImplItem::Type(_)));
        let id = self.add_impl(parent, header.into());
        let scope = self.impls[id.0].scope;
        self.unsorted.extend(block.trait_.is_some().then_some(id));
        for item in &block.items {
            let (name, visibility, item) = match item {
                syn::ImplItem::Fn(f) => {
                    (&f.sig.ident, &f.vis, self.add_helper(scope, &f.attrs, &f.sig, Some(&f.block)))
                }
                syn::ImplItem::Const(c) => {
                    (&c.ident, &c.vis, self.add_value(scope, &c.ident, &c.ty, Some(&c.expr)))
                }
                syn::ImplItem::Type(syn::ImplItemType { ident, vis, generics, ty, .. }) => {
                    let alias: syn::ItemType = syn::parse_quote!(type #ident #generics = #ty;);
                    (ident, vis, self.add_alias(scope, alias.into()))
                }
                _ => continue,
            };
            let name = name.unraw().to_string();
            self.impls[id.0].items.insert(name.clone(), item);
            let within = self.restriction(scope, visibility).filter(|_| block.trait_.is_none());
            self.add_member(name, Member { scope, within, item });
        }
    }

    pub(super) fn add_member(&mut self, name: String, member: Member) {
        self.members.entry(name).or_default().push(member);
    }
}

/// Whether the type or the trait of an `impl` block is among these items.
fn is_for_local(block: &syn::ItemImpl, items: &[&syn::Item]) -> bool {
    let owner = match &*block.self_ty {
        syn::Type::Path(ty) => Some(&ty.path),
        _ => None,
    };
    let paths = owner.into_iter().chain(block.trait_.as_ref().map(|(_, path, _)| path));
    paths.filter_map(|path| path.segments.first()).any(|first| {
        items.iter().any(|item| match item {
            syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. })
            | syn::Item::Trait(syn::ItemTrait { ident, .. }) => *ident == first.ident,
            _ => false,
        })
    })
}
