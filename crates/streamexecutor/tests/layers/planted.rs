//! The check itself, on a small crate with imports planted in it.

use std::fs;

use crate::rules::Layers;

const LAYERS: Layers = Layers { order: &["high", "low", "backend"], back_ends: &["cuda", "host"] };

const FILES: [(&str, &str); 7] = [
    (
        "lib.rs",
        "mod backend; mod high; mod low; extern crate self as own; \
         pub use high::{Top, inner::Deep as Renamed}; pub use {low::Bottom, half};",
    ),
    ("high.rs", "use crate::{Bottom, backend::cuda, low}; mod inner {}"),
    ("low/mod.rs", "mod part; use crate::half;"),
    ("low/part.rs", "use super::Bottom;"),
    ("backend/mod.rs", "mod cuda; mod host;"),
    ("backend/cuda.rs", "use crate::backend::{self, Stream};"),
    ("backend/host.rs", ""),
];

fn violations_with(file: &str, planted: &str) -> Vec<String> {
    let source = tempfile::tempdir().unwrap();
    for (name, text) in FILES {
        let path = source.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n{}", if name == file { planted } else { "" })).unwrap();
    }
    LAYERS.violations(source.path())
}

#[test]
fn an_import_from_above_is_found_however_it_is_written() {
    for planted in [
        "use crate::high::Top;",
        "use crate::high::*;",
        "use crate::{low::Bottom, {high::{self as h}}};",
        "use crate::Top;",
        "use crate::Renamed;",
        "use own::Top;",
        "use super::super::high;",
        "mod inner { use super::super::super::Top; }",
        "fn f() -> Vec<crate::Top> { Vec::<crate::Top>::new() }",
        "fn f() { assert!(matches!(x, crate::high::Top::A)); }",
        "macro_rules! m { ($name:ident) => { $crate::high::$name() }; }",
        "macro_rules! m { ($name:ident) => { use $crate::{low::$name, Top}; }; }",
        "#[cfg(not(test))] use crate::Top;",
        "#[cfg(any(test, unix))] use crate::Top;",
        "#[cfg(test)] fn f() {} use crate::Top;",
        "struct S { #[cfg(test)] a: u8, b: crate::Top }",
    ] {
        let expected = "low/part.rs:2: `low` imports `high`, which is above it";
        assert_eq!(violations_with("low/part.rs", planted), [expected], "{planted}");
    }
}

#[test]
fn the_root_cannot_be_imported_whole() {
    for planted in ["use super::*;", "use crate as root;", "use crate::defined_in_lib;"] {
        let expected = "low/mod.rs:2: `low` imports from the root, which is above it";
        assert_eq!(violations_with("low/mod.rs", planted), [expected], "{planted}");
    }
}

#[test]
fn tests_docs_and_quoted_code_may_name_anything() {
    for planted in [
        "#[cfg(test)] mod tests;",
        "#[cfg(all(test, not(loom)))] mod tests { use crate::Top; }",
        "impl S { #[inline] #[cfg(test)] fn f(&self) -> crate::Top {} }",
        "/// See [`crate::Top`].\nfn f() {} // crate::Top",
        "use quote::quote; fn f() { quote!(crate::Top); }",
    ] {
        assert_eq!(violations_with("low/part.rs", planted), [""; 0], "{planted}");
    }
}

#[test]
fn a_back_end_is_not_imported_by_another_or_by_the_traits() {
    for planted in
        ["use crate::backend::host::X;", "use super::host;", "type T = backend::host::X;"]
    {
        let expected = "backend/cuda.rs:2: `backend::cuda` imports `backend::host`";
        assert_eq!(violations_with("backend/cuda.rs", planted), [expected], "{planted}");
    }
    let expected = "backend/cuda.rs:2: `backend::cuda` imports `backend::*`";
    assert_eq!(violations_with("backend/cuda.rs", "use super::*;"), [expected]);
    let expected = "backend/mod.rs:2: `backend` imports `backend::host`";
    assert_eq!(violations_with("backend/mod.rs", "pub use host::X;"), [expected]);
}

#[test]
fn a_new_module_must_be_given_its_place() {
    assert_eq!(violations_with("lib.rs", "mod new {}"), ["`new` is not in the order"]);
}
