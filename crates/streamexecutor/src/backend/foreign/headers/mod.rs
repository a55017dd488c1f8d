//! Reads the files that a source includes.
//!
//! No compiler here says what it has read. So this follows every `#include`, whatever the conditions
//! around it, into every folder where it could be found. That is all that the compiler reads, and
//! perhaps more. The result tells a cache when the files have changed, and gives them to a compiler
//! that could not find or read them itself.

mod directives;
mod options;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use self::directives::Include;
pub(crate) use self::options::Search;
use super::unit::first_line_of;
use super::{Unit, program_text};

/// Differs whenever the headers of a source do, in this process or another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HeaderStamp(u64);

impl fmt::Display for HeaderStamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Where a header comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Origin {
    /// Its place among the unit's headers.
    Memory(usize),
    File(PathBuf),
}

/// All that a unit may include, as it is now.
pub(crate) struct Headers<'a> {
    unit: &'a Unit,
    folders: Vec<PathBuf>,
    /// The names that the compiler has headers for, which no neighbour hides in angle brackets.
    is_standard: fn(&str) -> bool,
    texts: BTreeMap<Origin, Arc<str>>,
    /// None if the compiler will read no file.
    pub(crate) stamp: Option<HeaderStamp>,
    /// It takes a compiler to tell which files are read, so the stamp never comes again.
    pub(crate) is_opaque: bool,
    /// Whether the working directory has another file of a header's name.
    pub(crate) has_namesake_here: bool,
    /// The names that are left for the compiler to find.
    pub(crate) outside: BTreeSet<String>,
}

impl<'a> Headers<'a> {
    /// `search` is that of the unit's options.
    pub(crate) fn read(unit: &'a Unit, search: Search, is_standard: fn(&str) -> bool) -> Self {
        let Search { mut folders, forced, is_opaque } = search;
        folders.extend_from_slice(&unit.folders);
        let (texts, outside, has_namesake_here) = Default::default();
        let mut headers = Self {
            unit,
            folders,
            is_standard,
            texts,
            stamp: None,
            is_opaque,
            has_namesake_here,
            outside,
        };
        let forced = forced.into_iter().map(|name| (Include { name, is_quoted: true }, None));
        let mut wanted: Vec<_> = forced.collect();
        headers.scan(None, &unit.text, &mut wanted);
        for (index, (_, text)) in unit.headers.iter().enumerate() {
            headers.scan(Some(Origin::Memory(index)), text, &mut wanted);
        }
        let mut hasher = (!wanted.is_empty()).then(DefaultHasher::new);
        while let Some(((include, from), hasher)) = wanted.pop().zip(hasher.as_mut()) {
            match headers.resolve(&include, from.as_ref()) {
                None => _ = headers.outside.insert(include.name.clone()),
                Some(found) => {
                    let here = locate(&Path::new(".").join(&include.name)).map(Origin::File);
                    headers.has_namesake_here |= here.is_some_and(|here| here != found);
                }
            }
            // Compilers differ on whether they look in these.
            let others = [headers.beside(from.as_ref()), Path::new(".")].into_iter();
            let folders = others.chain(unit.folder()).chain(headers.folders.iter().map(|f| &**f));
            let paths: Vec<_> = folders.map(|folder| locate(&folder.join(&include.name))).collect();
            paths.hash(hasher);
            for path in paths.into_iter().flatten() {
                let origin = Origin::File(path.clone());
                if !headers.texts.contains_key(&origin) {
                    // With the time, an edit during the compile cannot pass for this text when it is undone.
                    path.metadata().and_then(|file| file.modified()).ok().hash(hasher);
                    let bytes = fs::read(&path).ok();
                    bytes.hash(hasher);
                    // The compiler says what is wrong with one that cannot be read.
                    let Some(bytes) = bytes else { continue };
                    let text = program_text(&String::from_utf8_lossy(&bytes));
                    headers.scan(Some(origin), &text, &mut wanted);
                }
            }
        }
        headers.stamp = match headers.is_opaque {
            // Each `RandomState` has new keys, so such a source is compiled every time.
            true => Some(HeaderStamp(RandomState::new().hash_one(()))),
            false => hasher.map(|hasher| HeaderStamp(hasher.finish())),
        };
        headers
    }

    /// Keeps a header, or with no origin the source, and lists what it includes.
    fn scan(
        &mut self,
        origin: Option<Origin>,
        text: &Arc<str>,
        wanted: &mut Vec<(Include, Option<Origin>)>,
    ) {
        for include in directives::included(text) {
            self.is_opaque |= include.is_none();
            wanted.extend(include.map(|include| (include, origin.clone())));
        }
        self.texts.extend(origin.map(|origin| (origin, text.clone())));
    }

    /// The folder that names in quotes are first looked for in.
    fn beside<'s>(&'s self, from: Option<&'s Origin>) -> &'s Path {
        match from {
            Some(Origin::File(path)) => path.parent().expect("a file is in a folder"),
            _ => self.unit.folder().unwrap_or(Path::new(".")),
        }
    }

    /// The header that a name stands for in another, or with no origin in the source.
    fn resolve(&self, include: &Include, from: Option<&Origin>) -> Option<Origin> {
        let Include { name, is_quoted } = include;
        let in_memory = |folder: &str| {
            let wanted = within(folder, name)?;
            self.unit.headers.iter().position(|(given, _)| *given == wanted)
        };
        let sibling = match from {
            Some(Origin::Memory(index)) if *is_quoted => {
                self.unit.headers[*index].0.rsplit_once('/')
            }
            _ => None,
        };
        if let Some(index) =
            sibling.and_then(|(folder, _)| in_memory(folder)).or_else(|| in_memory(""))
        {
            return Some(Origin::Memory(index));
        }
        let beside = is_quoted.then(|| self.beside(from));
        let last = self.unit.folder().filter(|_| !(self.is_standard)(name));
        let mut folders = beside.into_iter().chain(self.folders.iter().map(|f| &**f)).chain(last);
        folders.find_map(|folder| locate(&folder.join(name))).map(Origin::File)
    }

    /// Whether the unit has a header of this name, for any file that asks for one.
    #[cfg(feature = "cuda")]
    pub(crate) fn has(&self, name: &str) -> bool {
        self.resolve(&Include { name: name.into(), is_quoted: false }, None).is_some()
    }

    /// The source and its headers.
    #[cfg(feature = "cuda")]
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.values().chain([&self.unit.text]).map(|text| &**text)
    }

    /// The source, and its headers by name, for a compiler that takes headers from memory. Each
    /// `#include` then has the name that its header is listed by. `edit` sees each text first.
    /// `name_file` is given a file's path and a number that no other has, and gives a name that can
    /// stand in quotes.
    pub(crate) fn embed(
        &self,
        edit: impl Fn(&str) -> String,
        name_file: impl Fn(&Path, usize) -> String,
    ) -> (String, Vec<(String, String)>) {
        // A file with a NUL is no header, and would fail even where no condition leads to it.
        let texts = || self.texts.iter().filter(|(_, text)| !text.contains('\0'));
        let names: BTreeMap<&Origin, (String, String)> = (texts().enumerate())
            .map(|(number, (origin, _))| match origin {
                Origin::File(path) => {
                    (origin, (name_file(path, number), path.display().to_string()))
                }
                Origin::Memory(index) => {
                    let name = &self.unit.headers[*index].0;
                    (origin, (name.clone(), name.clone()))
                }
            })
            .collect();
        let redirect = |text: &str, from: Option<&Origin>| {
            directives::redirect(&edit(text), |include| {
                Some(&names.get(&self.resolve(include, from)?)?.0)
            })
        };
        let headers = texts().map(|(origin, text)| {
            let (name, shown) = &names[origin];
            (name.clone(), first_line_of(shown) + &redirect(text, Some(origin)))
        });
        (redirect(&self.unit.text, None), headers.collect())
    }
}

/// The name of a header in memory, from a folder of such headers and a path that starts there.
fn within(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            part => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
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

    fn stamp(text: &str) -> Option<HeaderStamp> {
        let unit = Unit { text: text.into(), folders: vec![".".into()], ..Unit::default() };
        Headers::read(&unit, Search::default(), |_| false).stamp
    }

    #[test]
    fn a_source_that_reads_no_file_has_no_stamp() {
        assert_eq!(stamp("// This includes nothing.\nint include;"), None);
    }

    #[test]
    fn headers_that_include_each_other_keep_their_stamp_until_one_changes() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (folder.path().join("outer.h"), folder.path().join("sub/inner.h"));
        fs::create_dir(folder.path().join("sub")).unwrap();
        fs::write(&outer, "#include \"sub/inner.h\"").unwrap();
        fs::write(&inner, "#include \"../sub/../outer.h\" // 1").unwrap();
        let stamp = || stamp(&format!("#include \"{}\"", outer.display())).unwrap();
        let (first, time) = (stamp(), inner.metadata().unwrap().modified().unwrap());
        fs::write(folder.path().join("unused.h"), "").unwrap();
        assert_eq!(stamp(), first);
        fs::write(&inner, "#include \"../sub/../outer.h\" // 2").unwrap();
        fs::File::options().write(true).open(&inner).unwrap().set_modified(time).unwrap();
        assert_ne!(stamp(), first);
    }

    #[test]
    fn a_name_that_a_macro_makes_never_gives_the_same_stamp() {
        assert_ne!(stamp("#include NAME"), stamp("#include NAME"));
    }
}
