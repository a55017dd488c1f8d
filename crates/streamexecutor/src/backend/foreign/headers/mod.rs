//! Tells when the files that a source includes have changed, so that no cache gives stale code.
//!
//! No compiler here says what it has read. So this follows every `#include`, whatever the conditions
//! around it, into every folder where it could be found. That is all that the compiler reads, and
//! perhaps more.

mod directives;
mod options;

use std::collections::HashSet;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use self::options::Search;

/// Differs whenever the headers of a source do, in this process or another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HeaderStamp(u64);

/// It takes a compiler to tell which files are read.
#[derive(Debug, PartialEq, Eq)]
struct Opaque;

impl HeaderStamp {
    /// The stamp of the files as they are now, or `None` if the compiler will read none.
    pub(crate) fn of<'a>(source: &str, options: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        // Each `RandomState` has new keys, so such a source is compiled every time.
        Self::read(source, options)
            .unwrap_or_else(|Opaque| Some(Self(RandomState::new().hash_one(()))))
    }

    fn read<'a>(
        source: &str,
        options: impl IntoIterator<Item = &'a str>,
    ) -> Result<Option<Self>, Opaque> {
        let Search { folders, forced } = Search::of(options)?;
        let names = forced.into_iter().chain(directives::included(source)?);
        // Each name with the folder of the file that has it.
        let mut wanted: Vec<(String, PathBuf)> = names.map(|name| (name, ".".into())).collect();
        if wanted.is_empty() {
            return Ok(None);
        }
        let (mut hasher, mut seen) = (DefaultHasher::new(), HashSet::new());
        while let Some((name, beside)) = wanted.pop() {
            for folder in [&beside, Path::new(".")].into_iter().chain(folders.iter().map(|f| &**f))
            {
                let path = locate(&folder.join(&name));
                path.hash(&mut hasher);
                let Some(path) = path.filter(|path| seen.insert(path.clone())) else { continue };
                // With the time, an edit during the compile cannot pass for this text when it is undone.
                path.metadata().and_then(|file| file.modified()).ok().hash(&mut hasher);
                let text = fs::read(&path).ok();
                text.hash(&mut hasher);
                let names =
                    directives::included(&String::from_utf8_lossy(&text.unwrap_or_default()))?;
                let beside = path.parent().expect("a file is in a folder");
                wanted.extend(names.into_iter().map(|name| (name, beside.into())));
            }
        }
        Ok(Some(Self(hasher.finish())))
    }
}

impl fmt::Display for HeaderStamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// One spelling of the path, if a file is there. A link to a file stays, since what the file
/// includes is looked for beside the link.
fn locate(path: &Path) -> Option<PathBuf> {
    let (folder, name) = (path.parent()?, path.file_name()?);
    path.is_file().then(|| folder.canonicalize().unwrap_or_else(|_| folder.into()).join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_reads_no_file_has_no_stamp() {
        assert_eq!(HeaderStamp::of("// This includes nothing.\nint include;", ["-I."]), None);
    }

    #[test]
    fn headers_that_include_each_other_keep_their_stamp_until_one_changes() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (folder.path().join("outer.h"), folder.path().join("sub/inner.h"));
        fs::create_dir(folder.path().join("sub")).unwrap();
        fs::write(&outer, "#include \"sub/inner.h\"").unwrap();
        fs::write(&inner, "#include \"../sub/../outer.h\" // 1").unwrap();
        let stamp = || HeaderStamp::of(&format!("#include \"{}\"", outer.display()), []).unwrap();
        let (first, time) = (stamp(), inner.metadata().unwrap().modified().unwrap());
        fs::write(folder.path().join("unused.h"), "").unwrap();
        assert_eq!(stamp(), first);
        fs::write(&inner, "#include \"../sub/../outer.h\" // 2").unwrap();
        fs::File::options().write(true).open(&inner).unwrap().set_modified(time).unwrap();
        assert_ne!(stamp(), first);
    }

    #[test]
    fn a_name_that_a_macro_makes_never_gives_the_same_stamp() {
        assert_ne!(HeaderStamp::of("#include NAME", []), HeaderStamp::of("#include NAME", []));
    }
}
