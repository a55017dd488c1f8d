//! What NVRTC is given for a source: its headers, and the options that make it act like nvcc.

use std::path::Path;

use super::manner::{Manner, Signs};
use super::standard::{self, PRELUDE};
use super::toolkit::{Folders, Toolkit};
use crate::backend::foreign::{HeaderStamp, Headers, Search, Unit};

/// A translation unit to compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in super::super) struct Job {
    pub(in super::super) unit: Unit,
    /// Kernels as C++ names them, such as `blas::scale<float>`.
    pub(in super::super) instances: Vec<String>,
    /// Whether a user wrote it. Our own code needs no headers.
    pub(in super::super) is_foreign: bool,
}

/// A job, with its headers as they are now.
pub(in super::super) struct Inputs<'a> {
    pub(super) job: &'a Job,
    pub(super) headers: Headers<'a>,
    pub(super) toolkit: Option<&'a Folders>,
}

impl<'a> Inputs<'a> {
    pub(super) fn read(job: &'a Job, toolkit: &'a Toolkit) -> Self {
        let mut search = Search::of(&job.unit.options);
        if job.is_foreign && !search.folders.is_empty() {
            // Thousands of its files would be read at each load, and some name others by macros.
            let own = toolkit.folders([].into_iter());
            let is_own = |folder: &Path| {
                own.iter().any(|own| own.canonicalize().ok() == folder.canonicalize().ok())
            };
            search.folders.retain(|folder| !is_own(folder));
        }
        // The toolkit's files, which are not followed, may include a user's header in place of ours.
        let folders = || search.folders.iter().chain(&job.unit.folders);
        let replaced =
            standard::names().filter(|name| folders().any(|folder| folder.join(name).is_file()));
        search.forced.extend(replaced.map(String::from).collect::<Vec<_>>());
        let headers = Headers::read(&job.unit, search, standard::is_standard);
        let toolkit = job.is_foreign.then(|| {
            let names = headers.outside.iter().map(String::as_str);
            let through_ours = |name| if standard::needs_libcudacxx(name) { "cuda/" } else { name };
            toolkit.folders(names.map(through_ours).chain(headers.is_opaque.then_some("cuda/")))
        });
        Self { job, headers, toolkit }
    }

    /// The state of the files that the job includes, if it includes any.
    pub(in super::super) fn stamp(&self) -> Option<HeaderStamp> {
        self.headers.stamp
    }

    /// All that the output depends on, besides the compiler.
    pub(super) fn key(&self) -> String {
        let ours = self.toolkit.map(|toolkit| (toolkit, standard::digest()));
        format!("{:?} {:?} {ours:?}", self.job, self.stamp())
    }

    pub(super) fn signs(&self) -> Signs {
        Signs::of(self.headers.texts().filter(|_| self.job.is_foreign))
    }

    /// The manners to try, the likelier first. A few sources compile in both, and yet differ.
    pub(super) fn manners(&self, signs: Signs) -> &'static [Manner] {
        let includes_standard = self.headers.outside.iter().any(|name| standard::is_standard(name));
        let is_for_nvcc = self.job.unit.file.is_some() || includes_standard || signs.asks_compiler;
        match (self.job.is_foreign, is_for_nvcc && !signs.knows_nvrtc) {
            (false, _) => &[Manner::Nvrtc],
            (true, false) => &[Manner::Nvrtc, Manner::Nvcc],
            (true, true) => &[Manner::Nvcc, Manner::Nvrtc],
        }
    }

    pub(super) fn file_name(&self) -> String {
        self.job.unit.file.as_deref().map_or("kernel.cu".into(), |path| quotable(path, usize::MAX))
    }

    /// The source, and every header that does not come from the toolkit.
    ///
    /// NVRTC would stop at a byte-order mark in a file that it read itself, and would take our
    /// `math.h` for a neighbour of that name.
    pub(super) fn texts(&self, manner: Manner, signs: Signs) -> (String, Vec<(String, String)>) {
        let edit =
            |text: &str| if manner == Manner::Nvcc { signs.for_nvcc(text) } else { text.into() };
        let (source, mut headers) = self.headers.embed(edit, quotable);
        if let Some(toolkit) = self.toolkit {
            let substitutes = standard::substitutes().filter(|(name, _)| !toolkit.has(name));
            let ours = standard::headers().chain(substitutes);
            let ours = ours.filter(|(name, _)| !self.headers.has(name));
            headers.extend(ours.map(|(name, text)| (name.into(), text.into())));
        }
        (source, headers)
    }

    pub(super) fn options(&self, manner: Manner, signs: Signs) -> Vec<String> {
        let Unit { options: given, folders, .. } = &self.job.unit;
        let mut options = Vec::new();
        if manner == Manner::Nvcc {
            options.push(format!("--pre-include={PRELUDE}"));
            let mut add = |names: &[&str]| {
                if !given.iter().any(|option| names.contains(&option.trim())) {
                    options.push(names[0].into());
                }
            };
            add(&["-default-device", "--device-as-default-execution-space"]);
            if cfg!(target_os = "linux") {
                add(&["--device-int128", "-device-int128"]);
            }
            options.extend(signs.declares_uint64.then(|| "-D__SE_HAS_UINT64".into()));
        }
        options.extend_from_slice(given);
        let toolkit = self.toolkit.into_iter().flat_map(Folders::iter);
        let folders =
            folders.iter().map(|folder| &**folder).chain(toolkit).chain(self.job.unit.folder());
        options.extend(folders.map(|folder| format!("-I{}", folder.display())));
        let names = || self.headers.outside.iter();
        let has_own = self.toolkit.is_some() && self.headers.has("cuda/std/cstdint");
        if self.headers.is_opaque || has_own || names().any(|name| standard::needs_libcudacxx(name))
        {
            options.push("-D__SE_LIBCUDACXX".into());
        }
        if names().any(|name| standard::declares_long_long(name)) {
            options.push("-D__SE_LONG_LONG".into());
        }
        // With `--pch`, NVRTC takes a header that it has precompiled for the same options as it was.
        options.extend(self.stamp().map(|stamp| format!("-DSTREAMEXECUTOR_HEADERS=0x{stamp}")));
        options
    }
}

/// A file's path if that can stand in an `#include`, so that a name which a macro makes is looked
/// for beside it.
fn quotable(path: &Path, number: usize) -> String {
    let is_odd = |c: char| c == '"' || c.is_control();
    path.to_str()
        .filter(|path| !path.contains(is_odd))
        .map_or(format!("file-{number}"), String::from)
}
