//! The two ways of compiling a source: as NVRTC does, and as nvcc would.

/// What a source takes for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    /// Only what NVRTC has built in. It may declare its own `std::numeric_limits`.
    Nvrtc,
    /// The [prelude](super::standard::PRELUDE), and that functions need no `__device__`.
    Nvcc,
}

/// The macros by which nvcc and GCC show themselves. The toolkit's headers would take them at their
/// word, so a user's files get them under other names, which the prelude defines.
const COMPILER_MACROS: [&str; 5] =
    ["__NVCC__", "__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__", "__linux__"];

/// What the text of a user's files shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Signs {
    /// It has branches for NVRTC.
    pub(super) knows_nvrtc: bool,
    /// It asks which compiler or machine it is on.
    pub(super) asks_compiler: bool,
    /// It has its own `uint64_t`, which glibc does not declare unasked.
    pub(super) declares_uint64: bool,
    declares_pow: bool,
}

impl Signs {
    pub(super) fn of<'t>(texts: impl Iterator<Item = &'t str>) -> Self {
        let mut signs = Self::default();
        for (before, word, after) in texts.flat_map(words) {
            match word {
                "__CUDACC_RTC__" => signs.knows_nvrtc = true,
                "uint64_t" => {
                    signs.declares_uint64 |= matches!(last_word(before), "long" | "using")
                }
                "pow" if after.trim_start().starts_with('(') => {
                    let line = before.rsplit('\n').next().unwrap_or_default();
                    let is_comment =
                        line.contains("//") || line.trim_start().starts_with(['*', '/']);
                    let is_macro =
                        line.trim_start().starts_with('#') && last_word(line) != "define";
                    signs.declares_pow |= !is_comment
                        && !is_macro
                        && !["", "return", "else"].contains(&last_word(line));
                }
                _ => {
                    signs.asks_compiler |=
                        word == "__BYTE_ORDER__" || COMPILER_MACROS.contains(&word)
                }
            }
        }
        signs
    }

    /// A user's file, with other names for what NVRTC cannot be made to have as nvcc does. One is
    /// `pow`, which NVRTC computes in `float` for a `float` and an `int`.
    pub(super) fn for_nvcc(self, text: &str) -> String {
        let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
        for (before, word, after) in words(text) {
            let is_replaced = match word {
                "pow" => {
                    !self.declares_pow && after.trim_start().starts_with('(') && is_standard(before)
                }
                _ => !self.knows_nvrtc && COMPILER_MACROS.contains(&word),
            };
            if is_replaced {
                edited.extend([&before[done..], "__nvcc_", word.trim_matches('_')]);
                done = before.len() + word.len();
            }
        }
        edited + &text[done..]
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Each word, with the text before it and after it.
fn words(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).map(|word| {
        let (before, rest) = text.split_at(word.as_ptr().addr() - text.as_ptr().addr());
        (before, word, &rest[word.len()..])
    })
}

/// The word that a text ends in, if it ends in one.
fn last_word(text: &str) -> &str {
    text.trim_end().rsplit(|c| !is_in_word(c)).next().unwrap_or_default()
}

/// Whether the name after this text is global or in `std`, and is not pasted or a member.
fn is_standard(before: &str) -> bool {
    let before = before.trim_end();
    match before.strip_suffix("::") {
        Some(scope) => match last_word(scope) {
            "std" => !scope.ends_with("cuda::std"),
            word => ["", "return"].contains(&word) && !scope.ends_with('>'),
        },
        None => !before.ends_with(['.', '>', '#']),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_nvcc(text: &str) -> String {
        Signs::of([text].into_iter()).for_nvcc(text).replace("__nvcc_", "@")
    }

    #[test]
    fn only_calls_of_the_standard_pow_are_renamed() {
        assert_eq!(
            for_nvcc(
                "#define SQUARE pow(x, 2)\nreturn pow(a) * std::pow(b) + ::pow (c); // as pow(d)"
            ),
            "#define SQUARE @pow(x, 2)\nreturn @pow(a) * std::@pow(b) + ::@pow (c); // as @pow(d)"
        );
        for kept in [
            "x.pow(2); p->pow(2); cuda::std::pow(x); my::pow(x); T<1>::pow(x); OP(pow); powf(x); a##pow(x)",
            "half pow(half a, half b); y = pow(a, b);",
            "#define pow(a, b) powf(a, b)\ny = pow(a, b);",
        ] {
            assert_eq!(for_nvcc(kept), kept);
        }
    }

    #[test]
    fn a_source_that_knows_nvrtc_is_told_the_truth() {
        assert_eq!(for_nvcc("#if __GNUC__ > 4 && !MY__NVCC__"), "#if @GNUC > 4 && !MY__NVCC__");
        assert_eq!(for_nvcc("#if __GNUC__ || __CUDACC_RTC__"), "#if __GNUC__ || __CUDACC_RTC__");
    }
}
