//! Paths that lead out of a `#[kernels]` module: to an import, or to what the prelude models.
//!
//! A macro cannot see beyond its module, so these are recognised by how they end. That is a guess,
//! and the witness has rustc confirm it.

use super::paths::Search;
use super::{Found, Item, ModuleId, Namespace, PRELUDE, Program, ScopeId};

/// What Rust's own prelude has, of what kernels know.
pub(super) const AMBIENT: &[&str] = &[
    "AsMut",
    "AsRef",
    "Clone",
    "Copy",
    "Default",
    "DoubleEndedIterator",
    "Drop",
    "Eq",
    "ExactSizeIterator",
    "Extend",
    "From",
    "FromIterator",
    "Into",
    "IntoIterator",
    "Iterator",
    "Option",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Result",
    "TryFrom",
    "TryInto",
    "align_of",
    "drop",
    "size_of",
];

impl Program {
    pub(super) fn outside(
        &self,
        from: ScopeId,
        path: Vec<String>,
        namespace: Namespace,
        search: &mut Search,
    ) -> Found {
        if namespace == Namespace::Macro {
            return Found::Outside(path);
        }
        let in_module = (1..path.len()).find_map(|split| {
            let (module, is_guess) = self.module_at(from, &path[..split])?;
            let found = self.descend(module, from, &path[split..], namespace, search)?;
            search.is_guess |= is_guess;
            Some(found)
        });
        in_module
            .or_else(|| self.by_name(from, &path, namespace, search))
            .unwrap_or(Found::Outside(path))
    }

    /// The module whose path ends most like this one, and whether that is less than certain.
    pub(super) fn module_at(&self, from: ScopeId, path: &[String]) -> Option<(Item, bool)> {
        let (from, last) = (self.module_of(from), path.last()?);
        let shared = |other: &[String]| {
            other.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let imports = self.modules[from.0].imports.iter();
        let declared = match imports.max_by_key(|(written, _)| shared(written)) {
            _ if is_standard(path) => None,
            Some((written, id)) if shared(written) > 0 => Some((*id, written != path)),
            _ => {
                let mut modules = (0..self.modules.len()).map(ModuleId);
                let is_named = |id: ModuleId| self.modules[id.0].name == *last;
                modules.find(|&id| is_named(id) && self.reaches(from, id)).map(|id| (id, true))
            }
        };
        match declared {
            Some((id, is_guess)) => Some((Item::Module(self.scope_of(id)), is_guess)),
            None => self.library_module(last).map(|module| (module, false)),
        }
    }

    /// An item of the prelude that a glob import, or a re-export, may have brought in.
    fn by_name(
        &self,
        from: ScopeId,
        path: &[String],
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Found> {
        let root = Item::Module(self.scope_of(PRELUDE));
        let (at, name) = match path {
            [name] => (0, name),
            _ => path.iter().enumerate().find(|(_, name)| name.starts_with(char::is_uppercase))?,
        };
        let (prefix, rest) = path.split_at(at);
        let is_ambient = prefix.is_empty() || prefix.iter().any(|step| step == "prelude");
        if is_standard(path) && !is_ambient {
            return None;
        }
        let owner = match &**name {
            "Some" | "None" => Some("Option"),
            "Ok" | "Err" => Some("Result"),
            _ => None,
        };
        if let Some(owner) = owner.filter(|_| is_ambient) {
            return self.descend(Item::Adt(self.lang_adt(owner)), from, rest, namespace, search);
        }
        let found = self.descend(root, from, rest, namespace, search)?;
        let is_known = is_ambient && AMBIENT.contains(&&**name);
        let is_plausible = match found {
            Found::Item(Item::Function(_)) => {
                is_known || self.lang_function("thread", name).is_some()
            }
            Found::Item(Item::Trait(id)) => {
                prefix.last().is_none_or(|last| last == "super" || last == "crate")
                    || is_known
                    || self.library_of(self.trait_scope(id)?) == Some("thread")
            }
            _ => true,
        };
        search.is_unfounded |= prefix.is_empty() && !is_known;
        is_plausible.then_some(found)
    }
}

fn is_standard(path: &[String]) -> bool {
    path.first().is_some_and(|first| first == "std" || first == "core")
}
