//! Which imports are allowed.

use std::path::Path;

use crate::paths::{Import, Modules};

pub struct Layers {
    /// Every top-level module. Each may import those after it.
    pub order: &'static [&'static str],
    /// Modules of `backend` that nothing else in it may import.
    pub back_ends: &'static [&'static str],
}

impl Layers {
    /// What breaks the rules in the crate whose `lib.rs` is in `source`.
    pub fn violations(&self, source: &Path) -> Vec<String> {
        let modules = Modules::read(source);
        let declared = modules.top_level();
        let missing = declared.iter().filter(|name| !self.order.contains(name));
        let stale = self.order.iter().filter(|name| !declared.contains(name));
        let mut violations: Vec<_> = missing
            .map(|name| format!("`{name}` is not in the order"))
            .chain(stale.map(|name| format!("`{name}` is in the order, and is not a module")))
            .collect();
        if violations.is_empty() {
            violations.extend(
                modules.imports().filter_map(|import| {
                    Some(format!("{}: {}", import.at, self.objection(&import)?))
                }),
            );
            violations.dedup();
        }
        violations
    }

    fn objection(&self, Import { from, to, .. }: &Import) -> Option<String> {
        let place = |path: &[String]| {
            self.order.iter().position(|name| path.first().is_some_and(|first| first == name))
        };
        let Some(target) = place(to) else {
            return Some(format!("`{}` imports from the root, which is above it", from[0]));
        };
        if Some(target) < place(from) {
            return Some(format!("`{}` imports `{}`, which is above it", from[0], to[0]));
        }
        if from[0] != "backend" || to[0] != "backend" {
            return None;
        }
        let (own, other) = (from.get(1), to.get(1)?);
        // A glob of `backend` would bring all of them into scope.
        let is_back_end = other == "*" || self.back_ends.contains(&other.as_str());
        (is_back_end && own != Some(other)).then(|| {
            format!("`{}` imports `backend::{other}`", from[..from.len().min(2)].join("::"))
        })
    }
}
