//! Has a C++ compiler compare a library's declarations with its header.

use std::env;
use std::ffi::{OsString, c_int};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// What `declare!` was given, with types as Rust spells them.
#[expect(missing_docs, reason = "the fields are the macro's sections")]
pub struct Declared {
    pub types: &'static [(&'static str, &'static str)],
    pub values: &'static [(&'static str, c_int)],
    pub status: &'static str,
    pub functions: &'static [(&'static str, &'static [&'static str])],
}

/// Rust's names, and a test of whether C++ passes two types alike.
const PRELUDE: &str = "
#ifndef RUST_NAMES
#define RUST_NAMES
#include <array>
#include <type_traits>
using c_void = void; using c_int = int; using c_longlong = long long; using usize = std::size_t;
using f32 = float; using f64 = double;
template <class A, class B> constexpr bool alike = sizeof(A) == sizeof(B)
    && std::is_pointer<A>() == std::is_pointer<B>() && std::is_class<A>() == std::is_class<B>();
#endif
";

fn spell(rust: &str) -> String {
    let words: Vec<_> =
        rust.split(['*', '[', ';', ']', ' ', '\n']).filter(|w| !w.is_empty()).collect();
    match words[..] {
        ["mut", pointee] => format!("{pointee} *"),
        ["const", pointee] => format!("const {pointee} *"),
        [element, len] => format!("std::array<{element}, {len}>"),
        _ => rust.into(),
    }
}

/// C++ that compiles only if the header agrees with us. `condition` gives the preprocessor's test
/// of whether this version of the header has a constant.
pub fn assertions(
    header: &str,
    declared: &Declared,
    condition: fn(&str) -> &'static str,
) -> String {
    let mut text = format!("#include <{header}>\n{PRELUDE}");
    for (name, base) in declared.types {
        text += &format!("static_assert(alike<{name}, {}>, \"type {name}\");\n", spell(base));
    }
    for (name, value) in declared.values {
        let condition = condition(name);
        text +=
            &format!("#if {condition}\nstatic_assert({name} == {value}, \"{name}\");\n#endif\n");
    }
    for (name, params) in declared.functions {
        let params: Vec<_> = params.iter().map(|param| spell(param)).collect();
        // A name that is a macro is not the symbol that the header's users call.
        text += &format!(
            "#ifdef {name}\n#error {name} is a macro\n#endif\n{} (*const our_{name})({}) = {name};\n",
            declared.status,
            params.join(", ")
        );
    }
    text
}

/// The compiler's complaints, if it fails.
pub fn compile(text: &str, folders: &OsString) -> Option<String> {
    let mut compiler = Command::new("c++")
        .args(["-fsyntax-only", "-std=c++17", "-xc++", "-"])
        .env("CPLUS_INCLUDE_PATH", folders)
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into())
}

/// The paths in a variable, without which a test is skipped unless the platform is required.
pub fn paths_in(platform: &str, variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).ok_or(format!("{variable} is not set"));
    crate::needed(platform, value).map_or(Vec::new(), |it| env::split_paths(&it).collect())
}
