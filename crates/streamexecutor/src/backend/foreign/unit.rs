//! A source with all that it takes to compile it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{ForeignCode, program_text};
use crate::Result;
use crate::error::error;

/// A translation unit of CUDA C++ or OpenCL C.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Unit {
    pub(crate) text: Arc<str>,
    /// Where the text was read from.
    pub(crate) file: Option<PathBuf>,
    /// Searched after those that the options name.
    pub(crate) folders: Vec<PathBuf>,
    /// By name. They come before any file.
    pub(crate) headers: Vec<(String, Arc<str>)>,
    pub(crate) options: Vec<String>,
}

impl Unit {
    /// The folder of its neighbours.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.file.as_deref()?.parent()
    }
}

impl ForeignCode {
    #[cfg(feature = "cuda")]
    pub(crate) fn cuda_unit(&self) -> Option<Result<Unit>> {
        self.unit(&self.cuda, &self.cuda_file, &self.cuda_options)
    }

    #[cfg(feature = "opencl")]
    pub(crate) fn opencl_unit(&self) -> Option<Result<Unit>> {
        self.unit(&self.opencl, &self.opencl_file, &self.opencl_options)
    }

    fn unit(
        &self,
        text: &Option<Arc<str>>,
        file: &Option<PathBuf>,
        options: &[String],
    ) -> Option<Result<Unit>> {
        let text = file.as_deref().map(|path| self.read(path)).or_else(|| text.clone().map(Ok))?;
        let (folders, headers) = (self.include_folders.clone(), self.headers.clone());
        let (file, options) = (file.clone(), options.to_vec());
        Some(text.map(|text| Unit { text, file, folders, headers, options }))
    }

    fn read(&self, path: &Path) -> Result<Arc<str>> {
        let name = path.display();
        let bytes = fs::read(path)
            .map_err(|cause| error!(InvalidArgument, "cannot read {name}: {cause}"))?;
        let text = program_text(&String::from_utf8_lossy(&bytes));
        if text.contains('\0') {
            return Err(error!(InvalidArgument, "{name} has a NUL; save it as UTF-8"));
        }
        Ok([&*self.macros, &first_line_of(&name.to_string()), &text].concat().into())
    }
}

/// A directive after which a compiler's log counts the lines of the file `name`.
pub(super) fn first_line_of(name: &str) -> String {
    // Intel's compiler takes no escapes here.
    let name = name.replace('\\', "/").replace(|c: char| c.is_control() || "\"?".contains(c), "_");
    format!("#line 1 \"{name}\"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_stays_text() {
        assert_eq!(first_line_of("é\"\n#error\\??/"), "#line 1 \"é__#error/__/\"\n");
    }
}
