//! Finds the names of the files that C source asks for.

/// The ways to write `#`.
const HASHES: [&str; 3] = ["#", "%:", "??="];
const DIRECTIVES: [&str; 4] = ["include", "include_next", "import", "embed"];
/// Operators whose result depends on whether a file is there.
const TESTS: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];

/// A name that a source asks for.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Include {
    pub(super) name: String,
    /// Whether it is in quotes, rather than angle brackets.
    pub(super) is_quoted: bool,
}

/// Every name that `text` includes or tests for, or `None` for one that a macro makes. Some may be
/// in comments, or never be reached.
pub(super) fn included(text: &str) -> Vec<Option<Include>> {
    let text = join_lines(text);
    operands(&text).map(|(_, operand)| file_name(operand).map(|(include, _)| include)).collect()
}

/// Gives each `#include` the name that `rename` has for it, and answers each test for such a name.
/// Lines keep their numbers, and a name that a backslash splits stays as it is.
pub(super) fn redirect<'n>(text: &str, rename: impl Fn(&Include) -> Option<&'n String>) -> String {
    let start_of = |rest: &str| text.len() - rest.len();
    let edit = |(test, operand): (Option<usize>, &str)| {
        let (include, rest) = file_name(operand)?;
        let name = rename(&include)?;
        Some(match test {
            None => (start_of(skip_blanks(operand)), start_of(rest), format!("\"{name}\"")),
            Some(start) => (start, start_of(skip_blanks(rest).strip_prefix(')')?), "1".into()),
        })
    };
    let is_plain = |(_, operand): &(_, &str)| {
        let word = text[..start_of(operand)].trim_end_matches(['(', ' ', '\t']);
        word.ends_with("include")
    };
    let mut edits: Vec<_> = operands(text).filter(is_plain).filter_map(edit).collect();
    edits.sort_unstable();
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for (start, end, new) in edits {
        if let Some(kept) = text.get(done..start) {
            edited.extend([kept, &new]);
            done = end;
        }
    }
    edited + &text[done..]
}

/// The text from each place where a file's name is due. That of a test comes with where the test starts.
fn operands(text: &str) -> impl Iterator<Item = (Option<usize>, &str)> {
    let directives =
        HASHES.iter().flat_map(|hash| text.match_indices(hash)).filter_map(|(at, hash)| {
            let before = text[..at].trim_end_matches([' ', '\t', '\x0b', '\x0c', '\u{feff}', '\0']);
            let starts_line =
                before.is_empty() || before.ends_with(['\n', '\r']) || before.ends_with("*/");
            let (word, rest) = split_word(skip_blanks(&text[at + hash.len()..]));
            (starts_line && DIRECTIVES.contains(&word)).then_some((None, rest))
        });
    let tests = text.match_indices("__has_").filter_map(|(at, _)| {
        let (word, rest) = split_word(&text[at..]);
        // Without brackets, this only asks whether the compiler has the operator.
        let operand = skip_blanks(rest).strip_prefix('(')?;
        TESTS.contains(&word).then_some((Some(at), operand))
    });
    directives.chain(tests)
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

/// The name in quotes or angle brackets that `text` starts with, and what follows it.
fn file_name(text: &str) -> Option<(Include, &str)> {
    let text = skip_blanks(text);
    let is_quoted = text.starts_with('"');
    let (name, rest) =
        text.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
    // Bytes that are not UTF-8 have been replaced.
    let is_whole = !name.contains(['\n', '\r', char::REPLACEMENT_CHARACTER]);
    is_whole.then(|| (Include { name: name.into(), is_quoted }, rest))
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
            let names: Vec<_> =
                included(text).into_iter().map(|found| found.unwrap().name).collect();
            assert_eq!(names, ["a b.h"], "{text:?}");
        }
    }

    #[test]
    fn only_a_name_that_a_macro_makes_is_opaque() {
        assert_eq!(included("#include NAME\n\"a.h\""), [None]);
        assert_eq!(included("#define HAS(x) __has_include(x)"), [None]);
        assert_eq!(included("// No #include here.\n#define included 1\n#\ninclude x;"), []);
    }

    #[test]
    fn only_the_chosen_names_are_redirected() {
        let text = "#if __has_include ( <a> ) && __has_include(<b>)\r\n # include <a> // <a>\n\
                    #include \"a\"\n#include_next <a>\n#include <b>";
        let new = String::from("new");
        assert_eq!(
            redirect(text, |include| (include.name == "a" && !include.is_quoted).then_some(&new)),
            "#if 1 && __has_include(<b>)\r\n # include \"new\" // <a>\n\
             #include \"a\"\n#include_next <a>\n#include <b>"
        );
    }
}
