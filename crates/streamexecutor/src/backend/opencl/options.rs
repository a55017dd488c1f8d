//! The options of a foreign source. OpenCL takes them as one line, which drivers split at spaces.

use std::env;
use std::path::Path;

use crate::backend::foreign::{Search, Unit};

/// The variables by which drivers take further options.
const VARIABLES: [&str; 3] =
    ["POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"];

pub struct Options {
    pub line: String,
    pub search: Search,
    /// Whether an include folder has been left out of the line, which could not hold its name.
    pub lacks_a_folder: bool,
}

impl Options {
    /// A folder that the user has put in quotes stays so if the driver `takes_quotes`.
    pub fn of(unit: &Unit, takes_quotes: bool) -> Self {
        let (mut line, mut plain, mut lacks_a_folder) = (Vec::new(), Vec::new(), false);
        let spell = |folder: &Path| {
            let is_odd = |c: char| {
                c.is_whitespace()
                    || c.is_control()
                    || "\"'".contains(c)
                    || c == '\\' && !cfg!(windows)
            };
            folder.to_str().filter(|name| !name.contains(is_odd)).map(|name| format!("-I{name}"))
        };
        let mut add = |option: Option<String>| {
            lacks_a_folder |= option.is_none();
            line.extend(option);
        };
        unit.folder().inspect(|folder| add(spell(folder)));
        let mut words = words(&unit.options).into_iter();
        while let Some(word) = words.next() {
            let folder = match word.strip_prefix("-I") {
                Some("") => words.next(),
                joined => joined,
            };
            let Some(folder) = folder else {
                add(Some(word.into()));
                plain.push(word.replace('"', ""));
                continue;
            };
            let quoted = folder.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            let name = quoted.unwrap_or(folder);
            add(spell(Path::new(name))
                .or(quoted.filter(|_| takes_quotes).map(|_| format!("-I {folder}"))));
            plain.extend(["-I".into(), name.into()]);
        }
        unit.folders.iter().for_each(|folder| add(spell(folder)));
        for further in VARIABLES.into_iter().flat_map(env::var) {
            plain.extend(split(&further).map(|word| word.replace('"', "")));
        }
        Self { line: line.join(" "), search: Search::of(&plain), lacks_a_folder }
    }
}

/// An option may be several words, unless it is the name of a folder with or without its `-I`.
fn words(options: &[String]) -> Vec<&str> {
    let mut words = Vec::new();
    for option in options {
        let joined = option.trim_start().strip_prefix("-I").map(str::trim_start);
        if words.last() == Some(&"-I") && Path::new(option).is_dir() {
            words.push(option);
        } else if let Some(folder) = joined.filter(|folder| Path::new(folder).is_dir()) {
            words.extend(["-I", folder]);
        } else {
            words.extend(split(option));
        }
    }
    words
}

/// Splits at the spaces that are not in double quotes.
fn split(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let words = line.split(move |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_that_the_driver_would_split_is_left_out() {
        let unit = Unit { options: vec!["-D N=\"1 2\" -I \"a b\" -I c".into()], ..Unit::default() };
        let (with, without) = (Options::of(&unit, true), Options::of(&unit, false));
        assert_eq!((&*with.line, with.lacks_a_folder), ("-D N=\"1 2\" -I \"a b\" -Ic", false));
        assert_eq!((&*without.line, without.lacks_a_folder), ("-D N=\"1 2\" -Ic", true));
        assert_eq!(without.search.folders, [Path::new("a b"), Path::new("c")]);
    }
}
