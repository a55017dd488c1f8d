//! The kernels and variables that PTX declares, and their names in C++.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Kernel,
    Constant,
    Global,
}

const DIRECTIVES: [(Kind, &str); 3] =
    [(Kind::Kernel, ".entry"), (Kind::Constant, ".const"), (Kind::Global, ".global")];

/// It displays as text that [`Symbols::of_ptx`] reads back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Symbols(Vec<(Kind, String)>);

impl Symbols {
    /// Reads declarations that start a line, as compilers write them. Others are only not listed.
    pub(super) fn of_ptx(text: &str) -> Self {
        let declared = |line: &str| {
            let is_linkage = |word: &&str| [".visible", ".weak", ".common"].contains(word);
            let mut words = line.split_whitespace().skip_while(is_linkage);
            let first = words.next()?;
            let (kind, _) = DIRECTIVES.iter().find(|(_, directive)| *directive == first)?;
            let name =
                words.find(|word| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit()))?;
            Some((*kind, name.split(['(', '[', '=', ';']).next()?.to_owned()))
        };
        Self(text.lines().filter_map(declared).collect())
    }

    fn of_kind(&self, is_kernel: bool) -> impl Iterator<Item = (Kind, &str)> {
        let all = self.0.iter().map(|(kind, symbol)| (*kind, symbol.as_str()));
        all.filter(move |(kind, _)| (*kind == Kind::Kernel) == is_kernel)
    }

    /// The kernel or the variable that has this symbol, or else the only one with this name in C++.
    pub(super) fn find(&self, name: &str, is_kernel: bool) -> Option<(Kind, &str)> {
        self.of_kind(is_kernel).find(|(_, symbol)| *symbol == name).or_else(|| {
            let is_named =
                |(_, symbol): &(_, &str)| source_name(symbol).is_some_and(|own| own == name);
            let mut named = self.of_kind(is_kernel).filter(is_named);
            named.next().filter(|_| named.next().is_none())
        })
    }

    /// The end of an error about a name that is not there.
    pub(super) fn choices(&self, is_kernel: bool) -> String {
        const SHOWN: usize = 20;
        let names =
            self.of_kind(is_kernel).map(|(_, symbol)| source_name(symbol).unwrap_or(symbol.into()));
        // The compiler's own start like this.
        let names: Vec<_> = names
            .filter(|name| !["$", "__", "nv::", "cuda::"].iter().any(|own| name.starts_with(own)))
            .collect();
        match names.len() {
            0 => String::new(),
            1..=SHOWN => format!("; it has {}", names.join(", ")),
            count => format!("; it has {} and {} more", names[..SHOWN].join(", "), count - SHOWN),
        }
    }
}

impl fmt::Display for Symbols {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(kind, name)| writeln!(f, "{} {name}", DIRECTIVES[*kind as usize].1))
    }
}

/// The name, with its namespaces, of a mangled function or variable that is not a template's.
fn source_name(symbol: &str) -> Option<String> {
    let (mut rest, mut parts) = (symbol.strip_prefix("_Z")?, Vec::new());
    let is_nested = rest.starts_with('N');
    rest = &rest[usize::from(is_nested)..];
    loop {
        rest = rest.strip_prefix('L').unwrap_or(rest);
        let (len, text) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (part, after) = text.split_at_checked(len.parse().ok()?)?;
        // These stand for `static`, and for a namespace without a name.
        if !part.starts_with("_INTERNAL_") && !part.starts_with("_GLOBAL__N") {
            parts.push(part);
        }
        rest = after;
        if !is_nested || rest.starts_with('E') {
            return (!rest.starts_with('I')).then(|| parts.join("::"));
        }
    }
}

/// The symbol of a variable of this name in C++, for a binary, whose symbols are not listed.
pub(super) fn mangle_variable(name: &str) -> String {
    if !name.contains("::") {
        return name.into();
    }
    let parts: String = name.split("::").map(|part| format!("{}{part}", part.len())).collect();
    format!("_ZN{parts}E")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_unless_they_are_overloaded_or_of_a_template() {
        let symbols = Symbols::of_ptx(
            ".visible .const .align 4 .b8 taps[16];\n.global .u32 _ZN1n5countE = 5;\n\
             .global .u32 _ZN11_INTERNAL_01n12_GLOBAL__N_11fE;\n\tld.const.f32 %f1, [taps];\n\
             .entry _Z3onePf(\n.entry _Z3twoPf(\n.entry _Z3twoPi(\n.weak .entry _Z5threeIiEvPT_(",
        );
        assert_eq!(Symbols::of_ptx(&symbols.to_string()), symbols);
        assert_eq!(symbols.find("taps", false), Some((Kind::Constant, "taps")));
        assert_eq!(
            symbols.find("n::count", false),
            Some((Kind::Global, &*mangle_variable("n::count")))
        );
        assert_eq!(symbols.choices(false), "; it has taps, n::count, n::f");
        let kernels = ["one", "two", "three", "taps"].map(|name| symbols.find(name, true));
        assert_eq!(kernels, [Some((Kind::Kernel, "_Z3onePf")), None, None, None]);
    }
}
