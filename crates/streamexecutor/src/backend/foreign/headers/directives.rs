//! Finds the names of the files that C source asks for.

use super::Opaque;

/// The ways to write `#`.
const HASHES: [&str; 3] = ["#", "%:", "??="];
const DIRECTIVES: [&str; 4] = ["include", "include_next", "import", "embed"];
/// Operators whose result depends on whether a file is there.
const TESTS: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];

/// Every name that `text` includes or tests for. Some may be in comments, or never be reached.
pub(super) fn included(text: &str) -> Result<Vec<String>, Opaque> {
    let (text, mut names) = (join_lines(text), Vec::new());
    for (at, hash) in HASHES.iter().flat_map(|hash| text.match_indices(hash)) {
        let before = text[..at].trim_end_matches([' ', '\t', '\x0b', '\x0c', '\u{feff}', '\0']);
        let starts_line = before.is_empty() || before.ends_with('\n') || before.ends_with("*/");
        let (word, rest) = split_word(skip_blanks(&text[at + hash.len()..]));
        if starts_line && DIRECTIVES.contains(&word) {
            names.push(file_name(rest)?);
        }
    }
    for (at, _) in text.match_indices("__has_") {
        let (word, rest) = split_word(&text[at..]);
        // Without brackets, this only asks whether the compiler has the operator.
        if let Some(operand) = skip_blanks(rest).strip_prefix('(')
            && TESTS.contains(&word)
        {
            names.push(file_name(operand)?);
        }
    }
    Ok(names)
}

/// Makes every line end in `\n`, unless a backslash joins it to the next.
fn join_lines(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    for line in text.lines().flat_map(|line| line.split('\r')) {
        match ["\\", "??/"].iter().find_map(|join| line.trim_end().strip_suffix(join)) {
            Some(start) => joined += start,
            None => joined.extend([line, "\n"]),
        }
    }
    joined
}

/// Skips spaces and comments, as far as the end of the line.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        match text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            Some((_, rest)) => text = rest,
            None => return text,
        }
    }
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// The name in quotes or angle brackets that `text` starts with.
fn file_name(text: &str) -> Result<String, Opaque> {
    let line = skip_blanks(text).lines().next().unwrap_or_default();
    let quoted = |(open, close)| Some(line.strip_prefix(open)?.split_once(close)?.0);
    let name = [('"', '"'), ('<', '>')].into_iter().find_map(quoted);
    // Bytes that are not UTF-8 have been replaced.
    name.filter(|name| !name.contains(char::REPLACEMENT_CHARACTER)).map(String::from).ok_or(Opaque)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_include_is_found() {
        for text in [
            "#include \"a b.h\"",
            "\u{feff}#include<a b.h>",
            "int x;\r  #\tinclude_next <a b.h> // \"c.h\"",
            "/* one\n two */ # /* three\n */ include /**/ \"a b.h\"",
            "#inc\\\r\nlude \\ \n\"a \\\nb.h\"",
            "%:import \"a b.h\"",
            "??=include ??/\n\"a b.h\"",
            "#if defined(__has_include) && __has_include ( \"a b.h\" )",
        ] {
            assert_eq!(included(text), Ok(vec!["a b.h".into()]), "{text:?}");
        }
    }

    #[test]
    fn only_a_name_that_a_macro_makes_is_opaque() {
        assert_eq!(included("#include NAME\n\"a.h\""), Err(Opaque));
        assert_eq!(included("#define HAS(x) __has_include(x)"), Err(Opaque));
        assert_eq!(included("// No #include here.\n#define included 1\n#\ninclude x;"), Ok(vec![]));
    }
}
