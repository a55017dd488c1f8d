//! Finds the item that a path names.

use syn::ext::IdentExt;

use super::items::Glob;
use super::{Env, Item, ModuleId, PRELUDE, Program, ScopeId, ScopeKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
    /// Has no items, only imports.
    Macro,
    /// The prelude's modules, some of which have the names of types.
    Module,
}

pub enum Found {
    Item(Item),
    /// Unknown to kernels. The path has had `use` declarations applied.
    Outside(Vec<String>),
}

/// How many `use` declarations one lookup follows.
const USES: usize = 64;

pub fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect()
}

/// The state of one lookup.
pub(super) struct Search {
    /// How many more `use` declarations it may follow.
    budget: usize,
    /// The modules whose glob imports it is going through.
    open: Vec<ScopeId>,
    /// Whether something that the macro cannot see may take the place of what it finds.
    pub is_guess: bool,
    /// Whether it found a name that no import in sight brings in.
    pub is_unfounded: bool,
}

impl Search {
    pub fn new() -> Self {
        Search { budget: USES, open: Vec::new(), is_guess: false, is_unfounded: false }
    }
}

impl Program {
    pub fn find(&self, scope: ScopeId, path: &[String], namespace: Namespace) -> Found {
        let found = self.follow(scope, path, namespace, &mut Search::new());
        found.unwrap_or_else(|| Found::Outside(path.into()))
    }

    /// Whether rustc may well find another value at this path than [`Program::find`] does.
    pub fn is_guess(&self, scope: ScopeId, path: &[String]) -> bool {
        let mut search = Search::new();
        self.follow(scope, path, Namespace::Value, &mut search);
        search.is_guess
    }

    /// The generic parameter of this name, unless an item of a block hides it.
    pub fn generic_named(&self, env: &Env, name: &str, namespace: Namespace) -> Option<usize> {
        let index = env.generics.params.iter().position(|generic| {
            generic.text == name && generic.constant.is_some() == (namespace == Namespace::Value)
        })?;
        (!self.hides(env.scope, env.generics.scope, name, namespace)).then_some(index)
    }

    /// Whether a block from `scope` out to, but without, `outer` has an item of this name.
    pub fn hides(&self, scope: ScopeId, outer: ScopeId, name: &str, namespace: Namespace) -> bool {
        let blocks = self.enclosing(scope).take_while(|&id| id != outer);
        blocks.filter(|id| self.scopes[id.0].kind == ScopeKind::Block).any(|id| {
            match self.member(id, id, name, namespace, &mut Search::new()) {
                Some(Found::Item(_)) => true,
                // In lower case it is more likely a module, which is in the other namespace.
                Some(Found::Outside(_)) => name.starts_with(char::is_uppercase),
                None => false,
            }
        })
    }

    /// Whether code in `from` can depend on the module.
    pub fn reaches(&self, from: ModuleId, module: ModuleId) -> bool {
        let mut reached = vec![PRELUDE, from];
        let mut next = 0;
        while let Some(importer) = reached.get(next) {
            for &(_, import) in &self.modules[importer.0].imports {
                if !reached.contains(&import) {
                    reached.push(import);
                }
            }
            next += 1;
        }
        reached.contains(&module)
    }

    /// The scope, and those whose names it sees.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |id| self.scopes[id.0].parent)
    }

    /// The innermost module around the scope.
    pub fn home_of(&self, scope: ScopeId) -> ScopeId {
        let is_module = |id: &ScopeId| matches!(self.scopes[id.0].kind, ScopeKind::Module { .. });
        self.enclosing(scope).find(is_module).unwrap_or(scope)
    }

    /// A module, and those that it is nested in.
    pub fn outward(&self, module: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(module), |id| match self.scopes[id.0].kind {
            ScopeKind::Module { outer, .. } => outer,
            _ => None,
        })
    }

    /// Whether code in `scope` sees what is private to the module `within`.
    pub fn sees(&self, scope: ScopeId, within: Option<ScopeId>) -> bool {
        within.is_none_or(|within| self.outward(self.home_of(scope)).any(|id| id == within))
    }

    /// Whether the scope is in a function, so that no path leads to its items.
    pub fn is_local(&self, scope: ScopeId) -> bool {
        self.enclosing(scope).any(|id| self.scopes[id.0].kind == ScopeKind::Block)
    }

    /// Whether this very scope binds the name.
    pub(super) fn bound_here(&self, scope: ScopeId, name: &str, namespace: Namespace) -> bool {
        self.member(scope, scope, name, namespace, &mut Search::new()).is_some()
    }

    /// Gives `None` if the path leads into a module that is in sight, and has no such item.
    pub(super) fn follow(
        &self,
        scope: ScopeId,
        path: &[String],
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Found> {
        search.budget = search.budget.checked_sub(1)?;
        let (first, rest) = path.split_first()?;
        let own = if rest.is_empty() { namespace } else { Namespace::Type };
        let home = self.home_of(scope);
        let start = match &**first {
            "self" if own == Namespace::Type => Some(Found::Item(Item::Module(home))),
            "super" => self.outward(home).nth(1).map(|outer| Found::Item(Item::Module(outer))),
            _ => self.enclosing(scope).find_map(|id| self.member(id, scope, first, own, search)),
        };
        match start {
            Some(Found::Item(item)) => self.descend(item, scope, rest, namespace, search),
            Some(Found::Outside(full)) if rest.is_empty() => Some(Found::Outside(full)),
            Some(Found::Outside(full)) => {
                Some(self.outside(scope, [&full, rest].concat(), namespace, search))
            }
            None => Some(self.outside(scope, path.into(), namespace, search)),
        }
    }

    /// Follows the rest of a path from a module or an enum, for code in `from`.
    pub(super) fn descend(
        &self,
        item: Item,
        from: ScopeId,
        path: &[String],
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Found> {
        let Some((first, rest)) = path.split_first() else { return Some(Found::Item(item)) };
        let own = if rest.is_empty() { namespace } else { Namespace::Type };
        let next = match item {
            Item::Module(module) if first == "super" => {
                return self.follow(module, path, namespace, search);
            }
            Item::Module(module) => self.member(module, from, first, own, search)?,
            Item::Adt(id) => Found::Item(Item::Variant(id, self.variant_named(id, first)?)),
            _ => return None,
        };
        match next {
            Found::Item(item) => self.descend(item, from, rest, namespace, search),
            Found::Outside(full) if rest.is_empty() => Some(Found::Outside(full)),
            Found::Outside(full) => {
                Some(self.outside(from, [&full, rest].concat(), namespace, search))
            }
        }
    }

    /// What this very scope binds the name to, as far as code in `from` sees.
    fn member(
        &self,
        scope: ScopeId,
        from: ScopeId,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Found> {
        let names = &self.scopes[scope.0];
        if !names.items.is_empty()
            && let Some(binding) = names.items.get(&(namespace, name.to_owned()))
        {
            return self.sees(from, binding.within).then_some(Found::Item(binding.target));
        }
        if let Some(binding) = names.uses.get(name).filter(|it| self.sees(from, it.within)) {
            let found = match namespace == Namespace::Type && binding.target[0] == name {
                true => Some(self.outside(scope, binding.target.clone(), namespace, search)),
                false => self.follow(scope, &binding.target, namespace, search),
            };
            if found.is_some() {
                return found;
            }
        }
        if search.open.contains(&scope) {
            return None;
        }
        search.open.push(scope);
        let found = self.through_globs(scope, from, name, namespace, search);
        search.open.pop();
        found
    }

    fn through_globs(
        &self,
        scope: ScopeId,
        from: ScopeId,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Found> {
        let (names, path) = (&self.scopes[scope.0], [name.to_owned()]);
        let module = &self.modules[names.module.0];
        if module.scope == scope && self.module_of(from) == names.module {
            for &(_, import) in &module.imports {
                let found = self.member(self.scope_of(import), scope, name, namespace, search);
                if found.is_some() {
                    return found;
                }
            }
        }
        names.globs.iter().filter(|glob| self.sees(from, glob.path.within)).find_map(|glob| {
            if is_float_constant(&glob.path.target, name) {
                return Some(Found::Outside([&glob.path.target[..], &path].concat()));
            }
            let Some((source, is_guess)) = self.source_of(scope, glob) else {
                search.is_guess |= names.kind == ScopeKind::Block;
                return None;
            };
            let found = self.descend(source, scope, &path, namespace, search)?;
            search.is_guess |= is_guess;
            Some(found)
        })
    }

    fn source_of(&self, scope: ScopeId, glob: &Glob) -> Option<(Item, bool)> {
        if let Some(known) = *glob.source.borrow() {
            return known;
        }
        // Its own path is not to be looked for in it.
        glob.source.replace(Some(None));
        let mut search = Search::new();
        let source = match self.follow(scope, &glob.path.target, Namespace::Type, &mut search) {
            Some(Found::Item(item)) => Some((item, search.is_guess)),
            Some(Found::Outside(full)) => self.module_at(scope, &full),
            None => None,
        };
        glob.source.replace(Some(source));
        source
    }
}

/// Whether the module is `f32::consts` or `f64::consts`, and has a constant of this name.
fn is_float_constant(module: &[String], name: &str) -> bool {
    matches!(module, [.., ty, last] if last == "consts" && (ty == "f32" || ty == "f64"))
        && (["PI", "TAU", "E"].contains(&name)
            || ["FRAC_", "LN_", "LOG", "SQRT_"].iter().any(|start| name.starts_with(start)))
}
