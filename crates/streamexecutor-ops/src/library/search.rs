//! Finding CLBlast's file.

use std::env::{self, consts::DLL_SUFFIX};
use std::iter;
use std::path::{Path, PathBuf};

use streamexecutor::Result;
use streamexecutor::backend::loader::{Found, Start, first, open};

pub fn clblast<T>(start: Start<'_, T>) -> Result<Found<T>> {
    let plain = format!("libclblast{DLL_SUFFIX}");
    let names = [if cfg!(windows) { "clblast.dll" } else { "libclblast.so.1" }, &plain];
    let conda = env::var_os("CONDA_PREFIX").map(PathBuf::from).filter(|it| it.is_absolute());
    let conda = conda.map(|prefix| prefix.join(if cfg!(windows) { "Library/bin" } else { "lib" }));
    let folders = iter::once(PathBuf::new()).chain(conda);
    let mut files = folders.flat_map(|folder| names.map(|name| folder.join(name)));
    // SAFETY: the file is CLBlast, or one that the user chose as it.
    let try_file = |file: &Path| start(unsafe { open(file) }?);
    first("CLBlast", "STREAMEXECUTOR_CLBLAST", &mut files, "install CLBlast", &try_file)
}
