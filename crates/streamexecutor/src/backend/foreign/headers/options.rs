//! Finds the folders and files that a compiler's options name.

use std::path::PathBuf;

/// Those of NVRTC and of Clang, which OpenCL drivers are built on.
const FOLDER_FLAGS: [&str; 6] =
    ["-I", "--include-path", "--include-directory", "-isystem", "-iquote", "-idirafter"];
const FILE_FLAGS: [&str; 4] = ["-include", "--include", "--pre-include", "-imacros"];
/// These read files in ways that are not followed.
const OPAQUE_FLAGS: [&str; 5] = ["@", "--use-pch", "-use-pch", "-include-pch", "-iwithprefix"];

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Search {
    pub(crate) folders: Vec<PathBuf>,
    /// Headers that are read ahead of the source.
    pub(crate) forced: Vec<String>,
    /// Whether files are read in ways that are not followed.
    pub(super) is_opaque: bool,
}

impl Search {
    /// Each word is an option, or the value of the one before it.
    pub(crate) fn of(words: &[String]) -> Self {
        let mut search = Self::default();
        for (at, word) in words.iter().enumerate() {
            let value = |flags: &[&str]| {
                let rest = flags.iter().find_map(|flag| word.trim().strip_prefix(flag))?;
                match rest.trim_start_matches(['=', ' ']) {
                    "" => words.get(at + 1).map(String::as_str),
                    joined => Some(joined),
                }
            };
            if value(&OPAQUE_FLAGS).is_some() {
                search.is_opaque = true;
            } else if let Some(folder) = value(&FOLDER_FLAGS) {
                search.folders.push(folder.into());
            } else if let Some(file) = value(&FILE_FLAGS) {
                search.forced.push(file.into());
            }
        }
        search
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(words: &[&str]) -> Search {
        Search::of(&Vec::from_iter(words.iter().map(ToString::to_string)))
    }

    #[test]
    fn every_spelling_of_a_folder_is_found() {
        for options in [
            &["-Ia b"][..],
            &[" -I a b "],
            &["-I", "a b"],
            &["-I=a b"],
            &["--include-path=a b"],
            &["--include-path", "a b"],
            &["-isystema b"],
        ] {
            let expected = Search { folders: vec!["a b".into()], ..Search::default() };
            assert_eq!(search(options), expected, "{options:?}");
        }
    }

    #[test]
    fn every_spelling_of_a_forced_header_is_found() {
        for options in [&["--pre-include=a.h"][..], &["-w", "-include", "a.h"]] {
            assert_eq!(search(options).forced, ["a.h"], "{options:?}");
        }
        assert!(search(&["--use-pch=a.pch"]).is_opaque);
    }
}
