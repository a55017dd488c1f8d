//! Finds the folders and files that a compiler's options name.

use std::path::PathBuf;

use super::Opaque;

/// Those of NVRTC and of Clang, which OpenCL drivers are built on.
const FOLDER_FLAGS: [&str; 6] =
    ["-I", "--include-path", "--include-directory", "-isystem", "-iquote", "-idirafter"];
const FILE_FLAGS: [&str; 4] = ["-include", "--include", "--pre-include", "-imacros"];
/// These read files in ways that are not followed.
const OPAQUE_FLAGS: [&str; 5] = ["@", "--use-pch", "-use-pch", "-include-pch", "-iwithprefix"];

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Search {
    pub(super) folders: Vec<PathBuf>,
    /// Headers that are read ahead of the source.
    pub(super) forced: Vec<String>,
}

impl Search {
    /// NVRTC takes each option whole, and OpenCL splits them at spaces. This reads them both ways.
    pub(super) fn of<'a>(options: impl IntoIterator<Item = &'a str>) -> Result<Self, Opaque> {
        let whole: Vec<String> = options.into_iter().map(|option| option.trim().into()).collect();
        let mut search = Self::default();
        search.add(&split(&whole.join(" ")))?;
        search.add(&whole)?;
        Ok(search)
    }

    fn add(&mut self, words: &[String]) -> Result<(), Opaque> {
        for (at, word) in words.iter().enumerate() {
            let value = |flags: &[&str]| {
                let rest = flags.iter().find_map(|flag| word.strip_prefix(flag))?;
                match rest.trim_start_matches(['=', ' ']) {
                    "" => words.get(at + 1).map(String::as_str),
                    joined => Some(joined),
                }
            };
            if value(&OPAQUE_FLAGS).is_some() {
                return Err(Opaque);
            } else if let Some(folder) = value(&FOLDER_FLAGS).map(PathBuf::from) {
                if !self.folders.contains(&folder) {
                    self.folders.push(folder);
                }
            } else if let Some(file) = value(&FILE_FLAGS) {
                self.forced.push(file.into());
            }
        }
        Ok(())
    }
}

/// Splits at the spaces that are not in double quotes, and drops the quotes.
fn split(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = line.split(|c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_folder_is_found() {
        for options in [
            &["-Ia b"][..],
            &[" -I a b "],
            &["-I", "a b"],
            &["-I=a b"],
            &["--include-path=a b"],
            &["--include-path", "a b"],
            &["-D N=1 -I \"a b\" -w"],
            &["-isystem\"a b\""],
        ] {
            let search = Search::of(options.iter().copied()).unwrap();
            assert!(search.folders.contains(&"a b".into()), "{options:?}");
            assert!(search.forced.is_empty(), "{options:?}");
        }
    }

    #[test]
    fn every_spelling_of_a_forced_header_is_found() {
        for options in [&["--pre-include=a.h"][..], &["-include", "a.h"], &["-w -include a.h"]] {
            let search = Search::of(options.iter().copied()).unwrap();
            assert!(search.forced.contains(&"a.h".into()), "{options:?}");
        }
        assert_eq!(Search::of(["--use-pch=a.pch"]), Err(Opaque));
    }
}
