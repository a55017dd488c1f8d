//! Changed copies of the workspace, which spare the product any hook for tests.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::toolchain::{self, SWITCH, Toolchain};

/// Replaces one expression of the compiler, when it is switched on.
pub struct Patch {
    pub name: &'static str,
    /// Under the `src` of one of the compiler's crates.
    pub file: &'static str,
    pub right: &'static str,
    pub wrong: &'static str,
}

/// Replaces some text that a file holds once.
pub struct Edit {
    /// Under the workspace.
    pub file: String,
    pub old: &'static str,
    pub new: String,
}

/// Builds a compiler with faults, each in the crate that is named with it.
pub fn build<'a>(
    workspace: &Path,
    patches: impl Iterator<Item = (&'a str, &'a Patch)>,
) -> Result<Toolchain> {
    let edits = patches.map(|(package, patch)| patch.edit(package));
    let copy = copy(workspace, "planted", edits)?;
    Toolchain::build(&copy, Some(&copy.join("target")), false)
}

impl Patch {
    fn edit(&self, package: &str) -> Edit {
        let Self { name, file, right, wrong } = self;
        let is_on = format!(
            "std::env::var({SWITCH:?}).is_ok_and(|plants| plants.split(',').any(|on| on == {name:?}))"
        );
        let new = format!("std::convert::identity(if {is_on} {{ {wrong} }} else {{ {right} }})");
        Edit { file: format!("crates/{package}/src/{file}"), old: right, new }
    }
}

/// Brings the copy of this name up to date, and gives its folder.
pub fn copy(workspace: &Path, name: &str, edits: impl Iterator<Item = Edit>) -> Result<PathBuf> {
    let mut edited = BTreeMap::new();
    for Edit { file, old, new } in edits {
        let path = workspace.join(&file);
        let source = edited.remove(&path).map_or_else(|| fs::read_to_string(&path), Ok);
        let source = source.map_err(|error| format!("cannot patch {file}: {error}"))?;
        if source.matches(old).count() != 1 {
            return Err(format!("a patch no longer applies: {file} must hold `{old}` once").into());
        }
        edited.insert(path, source.replace(old, &new));
    }
    let copy = toolchain::home()?.join(name);
    for entry in ["Cargo.toml", "Cargo.lock", "README.md", "benches", "crates", "docs", "examples"]
    {
        mirror(&workspace.join(entry), &copy.join(entry), &edited)?;
    }
    Ok(copy)
}

/// Leaves out build folders. A file that is already right is not touched, or Cargo would rebuild.
fn mirror(from: &Path, to: &Path, edited: &BTreeMap<PathBuf, String>) -> Result<()> {
    if from.is_file() {
        let bytes =
            edited.get(from).map_or_else(|| fs::read(from), |text| Ok(text.clone().into()))?;
        if !fs::read(to).is_ok_and(|old| old == bytes) {
            fs::create_dir_all(to.parent().unwrap_or(to))?;
            fs::write(to, bytes)?;
        }
    } else if from.is_dir() && !from.ends_with("target") {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(to)? {
            let entry = entry?;
            let (old, original) = (entry.path(), from.join(entry.file_name()));
            if old.is_dir() && !original.is_dir() {
                fs::remove_dir_all(old)?;
            } else if old.is_file() && !original.is_file() {
                fs::remove_file(old)?;
            }
        }
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            mirror(&from.join(&name), &to.join(&name), edited)?;
        }
    }
    Ok(())
}
