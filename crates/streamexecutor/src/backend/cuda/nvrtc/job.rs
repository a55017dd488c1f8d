//! What NVRTC is given for a source: its headers, and the options that make it act like nvcc.

use std::path::Path;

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

/// What a source takes for granted. Few compile in both manners and yet differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    /// Only what NVRTC has built in. It may declare its own `int64_t` or `std::numeric_limits`.
    Nvrtc,
    /// The [`PRELUDE`], and that functions need no `__device__`.
    Nvcc,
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
        let headers = Headers::read(&job.unit, search, standard::is_standard);
        let toolkit = job.is_foreign.then(|| {
            let names = headers.outside.iter().map(String::as_str);
            let through_ours = |name| if standard::has_long_long(name) { "cuda/" } else { name };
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

    /// The manners to try, the likelier first.
    pub(super) fn manners(&self) -> &'static [Manner] {
        let is_for_nvcc = self.headers.outside.iter().any(|name| standard::is_supplied(name));
        match (self.job.is_foreign, is_for_nvcc) {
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
    pub(super) fn texts(&self) -> (String, Vec<(String, String)>) {
        let (source, mut headers) = self.headers.embed(quotable);
        if let Some(toolkit) = self.toolkit {
            let substitutes = standard::substitutes().filter(|(name, _)| !toolkit.has(name));
            let ours = standard::headers().chain(substitutes);
            let ours = ours.filter(|(name, _)| !self.headers.has(name));
            headers.extend(ours.map(|(name, text)| (name.into(), text.into())));
        }
        (source, headers)
    }

    pub(super) fn options(&self, manner: Manner) -> Vec<String> {
        let Unit { options: given, folders, .. } = &self.job.unit;
        let mut options = Vec::new();
        if manner == Manner::Nvcc {
            options.push(format!("--pre-include={PRELUDE}"));
            let is_given = |option: &String| {
                ["-default-device", "--device-as-default-execution-space"].contains(&option.trim())
            };
            options.extend((!given.iter().any(is_given)).then(|| "-default-device".into()));
        }
        options.extend_from_slice(given);
        let toolkit = self.toolkit.into_iter().flat_map(Folders::iter);
        let folders =
            folders.iter().map(|folder| &**folder).chain(toolkit).chain(self.job.unit.folder());
        options.extend(folders.map(|folder| format!("-I{}", folder.display())));
        let names = || self.headers.outside.iter();
        let has_own = self.toolkit.is_some() && self.headers.has("cuda/std/cstdint");
        if self.headers.is_opaque || has_own || names().any(|name| standard::has_long_long(name)) {
            options.push("-D__SE_LIBCUDACXX".into());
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
