//! Finds the item that a path names.
//!
//! A macro cannot see beyond its module, so an import is recognised by how its path ends. That
//! is a guess, like much here, and the witness has rustc confirm it.

use syn::ext::IdentExt;

use super::{Env, Item, ModuleId, PRELUDE, Program, ScopeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
    /// Has no items, only imports.
    Macro,
}

pub enum Found {
    Item(Item),
    /// In no `#[kernels]` module. The path has had `use` declarations applied.
    Outside(Vec<String>),
}

/// How many `use` declarations one lookup follows.
const USES: usize = 64;

pub fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect()
}

/// The state of one lookup.
struct Search {
    /// How many more `use` declarations it may follow.
    budget: usize,
    /// Whether something that the macro cannot see may take the place of what it finds.
    is_guess: bool,
}

impl Search {
    fn new() -> Self {
        Search { budget: USES, is_guess: false }
    }
}

impl Program {
    pub fn find(&self, scope: ScopeId, path: &[String], namespace: Namespace) -> Found {
        self.follow(scope, path.to_vec(), namespace, &mut Search::new())
    }

    /// Whether rustc may well find another value at this path than [`Program::find`] does.
    pub fn is_guess(&self, scope: ScopeId, path: &[String]) -> bool {
        let mut search = Search::new();
        self.follow(scope, path.to_vec(), Namespace::Value, &mut search);
        search.is_guess
    }

    /// The generic parameter of this name, unless an item of a block hides it.
    pub fn generic_named(&self, env: &Env, name: &str, namespace: Namespace) -> Option<usize> {
        let index = env.generics.iter().position(|generic| {
            generic.name.unraw() == name
                && generic.constant.is_some() == (namespace == Namespace::Value)
        })?;
        let function = self.enclosing(env.scope).find(|&id| !self.is_block(id))?;
        (!self.hides(env.scope, function, name, namespace)).then_some(index)
    }

    /// Whether a block from `scope` out to, but without, `outer` has an item of this name.
    pub fn hides(&self, scope: ScopeId, outer: ScopeId, name: &str, namespace: Namespace) -> bool {
        self.enclosing(scope).take_while(|&id| id != outer).any(|id| {
            match self.bound_in(id, &[name.to_owned()], namespace, &mut Search::new()) {
                Some(Found::Item(_)) => true,
                // In lower case it is more likely a module, which is in the other namespace.
                Some(Found::Outside(_)) => name.starts_with(char::is_uppercase),
                None => false,
            }
        })
    }

    /// Whether code in `from` can depend on the module.
    pub(super) fn reaches(&self, from: ModuleId, module: ModuleId) -> bool {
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

    pub(super) fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |id| self.scopes[id.0].parent)
    }

    fn is_block(&self, scope: ScopeId) -> bool {
        !self.scopes[scope.0].local_items.is_empty()
    }

    fn follow(
        &self,
        mut scope: ScopeId,
        mut path: Vec<String>,
        namespace: Namespace,
        search: &mut Search,
    ) -> Found {
        let module = self.module_of(scope);
        if path.len() > 1 && path[0] == "self" {
            path.remove(0);
            scope = self.scope_of(module);
        }
        let Some(left) = search.budget.checked_sub(1) else { return Found::Outside(path) };
        search.budget = left;
        let found =
            self.enclosing(scope).find_map(|id| self.bound_in(id, &path, namespace, search));
        let in_module = || {
            let (name, prefix) = path.split_last()?;
            let target = self.scope_of(self.module_at(module, prefix, search)?);
            Some(self.follow(target, vec![name.clone()], namespace, search))
        };
        found.or_else(in_module).unwrap_or(Found::Outside(path))
    }

    /// Whether this very scope binds the name.
    pub(super) fn bound_here(&self, scope: ScopeId, name: &str, namespace: Namespace) -> bool {
        self.bound_in(scope, &[name.to_owned()], namespace, &mut Search::new()).is_some()
    }

    /// What the path leads to, if this very scope binds its start.
    fn bound_in(
        &self,
        scope: ScopeId,
        path: &[String],
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Found> {
        let (names, (first, rest)) = (&self.scopes[scope.0], path.split_first()?);
        if let Some(binding) = names.items.get(&(namespace, path.join("::"))) {
            return Some(Found::Item(binding.target));
        }
        if let Some(binding) = names.uses.get(first).filter(|b| b.target.first() != Some(first)) {
            return Some(self.follow(scope, [&binding.target, rest].concat(), namespace, search));
        }
        if !rest.is_empty() {
            return None;
        }
        let imports = &self.modules[names.module.0].imports;
        let mut imports = imports.iter().filter(|_| names.parent.is_none());
        if let Some(found) = imports.find_map(|i| self.exported(i.1, first, namespace, search)) {
            return Some(found);
        }
        names.globs.iter().find_map(|glob| {
            if self.library_has(&glob.target, first) {
                return Some(Found::Outside([&glob.target, path].concat()));
            }
            search.is_guess |= names.parent.is_some();
            self.exported(
                self.module_at(names.module, &glob.target, search)?,
                first,
                namespace,
                search,
            )
        })
    }

    /// Whether a module of `std` or of the runtime is known to have an item of this name.
    fn library_has(&self, module: &[String], name: &str) -> bool {
        match module {
            [.., ty, last] if last == "consts" && (ty == "f32" || ty == "f64") => {
                ["PI", "TAU", "E"].contains(&name)
                    || ["FRAC_", "LN_", "LOG", "SQRT_"].iter().any(|start| name.starts_with(start))
            }
            [.., last] if matches!(&**last, "thread" | "cmp" | "mem") => {
                self.builtin(last, name).is_some()
            }
            _ => false,
        }
    }

    /// What a glob import of the module brings in under this name.
    fn exported(
        &self,
        module: ModuleId,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Found> {
        let scope = self.scope_of(module);
        let names = &self.scopes[scope.0];
        if let Some(binding) = names.items.get(&(namespace, name.to_owned())) {
            return binding.exported.then_some(Found::Item(binding.target));
        }
        if let Some(binding) = names.uses.get(name).filter(|binding| binding.exported) {
            return Some(self.follow(scope, binding.target.clone(), namespace, search));
        }
        names.globs.iter().filter(|glob| glob.exported).find_map(|glob| {
            search.budget = search.budget.checked_sub(1)?;
            self.exported(self.module_at(module, &glob.target, search)?, name, namespace, search)
        })
    }

    /// The module whose path ends most like this one, as seen from the given module.
    fn module_at(&self, from: ModuleId, path: &[String], search: &mut Search) -> Option<ModuleId> {
        if matches!(&**path.first()?, "std" | "core") {
            return None;
        }
        let shared = |other: &[String]| {
            other.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let imports = self.modules[from.0].imports.iter();
        let (module, is_exact) = match imports.max_by_key(|(written, _)| shared(written)) {
            Some((written, id)) if shared(written) > 0 => (*id, written == path),
            _ => {
                let mut modules = (0..self.modules.len()).map(ModuleId);
                let is_named = |id: ModuleId| Some(&self.modules[id.0].name) == path.last();
                (modules.find(|&id| is_named(id) && self.reaches(from, id))?, false)
            }
        };
        search.is_guess |= !is_exact;
        Some(module)
    }
}
