//! A copy of the compiler with faults in it, each of which can be switched on when it runs.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::toolchain::{self, SWITCH, Toolchain};

/// Replaces one expression of the compiler.
pub struct Patch {
    pub name: &'static str,
    /// Under the compiler's `src`.
    pub file: &'static str,
    pub right: &'static str,
    pub wrong: &'static str,
}

pub fn build<'a>(workspace: &Path, patches: impl Iterator<Item = &'a Patch>) -> Result<Toolchain> {
    let copy = toolchain::home()?.join("planted");
    for entry in ["Cargo.toml", "Cargo.lock", "README.md", "benches", "crates", "docs", "examples"]
    {
        copy_tree(&workspace.join(entry), &copy.join(entry))?;
    }
    for patch in patches {
        let file = copy.join("crates/streamexecutor-macros/src").join(patch.file);
        fs::write(&file, patch.apply(&fs::read_to_string(&file)?)?)?;
    }
    Toolchain::build(&copy, Some(&copy.join("target")))
}

impl Patch {
    fn apply(&self, source: &str) -> Result<String> {
        let Self { name, file, right, wrong } = self;
        if source.matches(right).count() != 1 {
            return Err(format!(
                "plant `{name}` no longer applies: {file} must hold `{right}` once"
            )
            .into());
        }
        let is_on = format!(
            "std::env::var({SWITCH:?}).is_ok_and(|plants| plants.split(',').any(|on| on == {name:?}))"
        );
        let either = format!("std::convert::identity(if {is_on} {{ {wrong} }} else {{ {right} }})");
        Ok(source.replace(right, &either))
    }
}

/// Replaces `to`, leaving out build folders and what does not exist.
fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        fs::copy(from, to)?;
    } else if from.is_dir() && !from.ends_with("target") {
        if to.exists() {
            fs::remove_dir_all(to)?;
        }
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}
