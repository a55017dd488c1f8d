//! Follows a crate's modules from `lib.rs`, and says where the paths in them lead.

use std::fs;
use std::path::Path;

use proc_macro2::TokenStream;

use crate::tokens::Contents;

/// A path from one place in the crate to another. Both are counted from its root.
pub struct Import {
    pub from: Vec<String>,
    pub to: Vec<String>,
    /// The file and the line.
    pub at: String,
}

struct Module {
    path: Vec<String>,
    file: String,
    contents: Contents,
}

/// A crate's modules, the root first.
pub struct Modules(Vec<Module>);

impl Modules {
    pub fn read(source: &Path) -> Self {
        let mut modules = Self(Vec::new());
        modules.add(source, Vec::new(), "lib.rs".into(), None);
        modules
    }

    fn add(&mut self, source: &Path, path: Vec<String>, file: String, body: Option<TokenStream>) {
        let read = || fs::read_to_string(source.join(&file)).expect(&file).parse().expect(&file);
        let contents = Contents::of(body.unwrap_or_else(read));
        let children = contents.children.clone();
        self.0.push(Module { path: path.clone(), file: file.clone(), contents });
        for (name, body) in children {
            let path = [&path[..], &[name]].concat();
            let file = match format!("{}.rs", path.join("/")) {
                _ if body.is_some() => file.clone(),
                flat if source.join(&flat).exists() => flat,
                _ => format!("{}/mod.rs", path.join("/")),
            };
            self.add(source, path, file, body);
        }
    }

    pub fn top_level(&self) -> Vec<&str> {
        self.0[0].contents.children.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// The paths outside the root that stay within the crate.
    pub fn imports(&self) -> impl Iterator<Item = Import> {
        self.0[1..].iter().flat_map(move |module| {
            module.contents.paths.iter().filter_map(move |written| {
                let to = self.through_root(self.resolve(module, &written.segments)?)?;
                let at = format!("{}:{}", module.file, written.line);
                Some(Import { from: module.path.clone(), to, at })
            })
        })
    }

    /// Replaces a name that `lib.rs` re-exports with what it stands for.
    fn through_root(&self, path: Vec<String>) -> Option<Vec<String>> {
        let root = &self.0[0];
        match path.first() {
            Some(name) if root.binding(name).is_some() => self.resolve(root, &path),
            _ => Some(path),
        }
    }

    /// `None` for a path into another crate, or one that starts at an item of the module itself.
    fn resolve(&self, module: &Module, segments: &[String]) -> Option<Vec<String>> {
        let (first, rest) = segments.split_first()?;
        let (mut path, rest) = match first.as_str() {
            "crate" => (Vec::new(), rest),
            "self" => (module.path.clone(), rest),
            "super" => (module.path.clone(), segments),
            _ if module.has_child(first) => (module.path.clone(), segments),
            _ if self.0[0].contents.crate_names.contains(first) => (Vec::new(), rest),
            _ => (self.resolve(module, module.binding(first)?)?, rest),
        };
        for segment in rest {
            match segment.as_str() {
                "super" => _ = path.pop()?,
                _ => path.push(segment.clone()),
            }
        }
        Some(path)
    }
}

impl Module {
    fn has_child(&self, name: &str) -> bool {
        self.contents.children.iter().any(|(child, _)| child == name)
    }

    /// The path that a `use` gives this name to.
    fn binding(&self, name: &str) -> Option<&[String]> {
        let found = self.contents.paths.iter().find(|path| path.binds.as_deref() == Some(name));
        // In `use quote::quote`, the first is the crate and not the name being bound.
        found.map(|path| match path.segments.first() {
            Some(first) if first == name && !self.has_child(name) => &[],
            _ => &path.segments[..],
        })
    }
}
