//! `STREAMEXECUTOR_DUMP`: saves the IR of each kernel that is loaded, and what drivers are given.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs};

use super::Compiled;
use super::ir::lean::{Example, Target};
use super::ir::passes::Pipeline;
use super::ir::{Kernel, names};
use crate::Result;
use crate::error::error;

const VARIABLE: &str = "STREAMEXECUTOR_DUMP";

/// Saves the IR as it is lowered and after each pass, and the proof of a launch.
pub fn ir(compiled: &Compiled, target: Target) -> Result<()> {
    save(compiled.name(), "ir", || {
        let mut text = String::new();
        let mut show =
            |pass: &str, kernel: &Kernel| text += &format!("// After `{pass}`\n{kernel}\n");
        let whole = compiled.analyse(Pipeline::observed(&mut show));
        let lean = Pipeline::observed(&mut show).lean(&whole, target, &Example::of(&whole.kernel));
        text + &lean.map_or(String::new(), |(_, proof)| proof.to_string())
    })
}

/// Saves a text as `NAME-HASH.EXTENSION`, so that instances and forms of a kernel stay apart.
pub fn save<T: AsRef<[u8]>>(name: &str, extension: &str, text: impl FnOnce() -> T) -> Result<()> {
    let Some(folder) = env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) else {
        return Ok(());
    };
    let (folder, text, mut hasher) = (PathBuf::from(folder), text(), DefaultHasher::new());
    text.as_ref().hash(&mut hasher);
    let file = format!("{}-{:016x}.{extension}", names::plain(name, "kernel"), hasher.finish());
    fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(file), text)).map_err(|cause| {
        error!(InvalidArgument, "{VARIABLE}: cannot write to {}: {cause}", folder.display())
    })
}
