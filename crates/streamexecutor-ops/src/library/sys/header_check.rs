//! Compares the declarations with the makers' headers and libraries.

use std::env;
use std::ffi::{OsString, c_int};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{clblast, cublas, cufft};
use crate::library::search;

/// What `declare!` was given, with types as Rust spells them.
pub struct Declared {
    pub types: &'static [(&'static str, &'static str)],
    pub values: &'static [(&'static str, c_int)],
    pub status: &'static str,
    pub functions: &'static [(&'static str, &'static [&'static str])],
}

/// Rust's names, and a test of whether C++ passes two types alike.
const PRELUDE: &str = "
#include <array>
#include <type_traits>
using c_void = void; using c_int = int; using c_longlong = long long; using usize = std::size_t;
using f32 = float; using f64 = double;
template <class A, class B> constexpr bool alike = sizeof(A) == sizeof(B)
    && std::is_pointer<A>() == std::is_pointer<B>() && std::is_class<A>() == std::is_class<B>();
";

/// cuFFT has these from CUDA 13 on.
const NEWER: [&str; 3] =
    ["CUFFT_MISSING_DEPENDENCY", "CUFFT_NVRTC_FAILURE", "CUFFT_NVJITLINK_FAILURE"];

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

/// C++ that compiles only if the header agrees with us.
fn assertions(header: &str, declared: &Declared) -> String {
    let mut text = format!("#include <{header}>\n{PRELUDE}");
    for (name, base) in declared.types {
        text += &format!("static_assert(alike<{name}, {}>, \"type {name}\");\n", spell(base));
    }
    for (name, value) in declared.values {
        let condition = if NEWER.contains(name) { "CUFFT_VER_MAJOR >= 12" } else { "1" };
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
fn compile(text: &str, folders: &OsString) -> Option<String> {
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
fn paths_in(platform: &str, variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).ok_or(format!("{variable} is not set"));
    test_support::needed(platform, value).map_or(Vec::new(), |it| env::split_paths(&it).collect())
}

#[test]
fn declarations_agree_with_nvidias_headers() {
    let text = assertions("cublas_v2.h", &cublas::DECLARED)
        + &assertions("cufft.h", &cufft::DECLARED).replace(PRELUDE, "");
    for release in paths_in("cuda", "STREAMEXECUTOR_TEST_CUDA_LIBRARIES") {
        let folders = env::join_paths(["include", "include/cccl"].map(|it| release.join(it)));
        if let Some(log) = compile(&text, &folders.unwrap()) {
            panic!("with {}:\n{log}", release.display());
        }
    }
}

#[test]
fn every_function_resolves_in_nvidias_libraries() {
    for release in paths_in("cuda", "STREAMEXECUTOR_TEST_CUDA_LIBRARIES") {
        // The development packages have stubs to link against, with the libraries' symbols.
        let open = |name: &str| {
            let files = ["lib", "lib/stubs"].map(|folder| release.join(folder).join(name));
            search::open(files.iter().find(|file| file.exists()).expect(name)).unwrap()
        };
        // SAFETY: nothing is called.
        unsafe {
            cublas::Api::resolve(open("libcublas.so")).unwrap();
            cufft::Api::resolve(open("libcufft.so")).unwrap();
            let missing = cufft::Api::resolve(open("libcublas.so")).err().unwrap();
            assert_eq!(missing, "it has no function cufftCreate");
        }
    }
}

#[test]
fn declarations_agree_with_clblasts_header_and_wrong_ones_would_not() {
    for folder in paths_in("opencl", "STREAMEXECUTOR_TEST_CLBLAST_INCLUDE") {
        let header = folder.join("clblast_c.h");
        let text = assertions(header.to_str().unwrap(), &clblast::DECLARED);
        assert_eq!(compile(&text, &OsString::new()), None);
        let wrong = (text.replace("No == 111", "No == 110"))
            .replace("<cl_mem, c_void *>", "<cl_mem, c_int>")
            .replace("usize, f64, cl_mem", "usize, f32, cl_mem");
        let log = compile(&wrong, &OsString::new()).unwrap();
        for complaint in ["CLBlastTransposeNo", "type cl_mem", "invalid conversion"] {
            assert!(log.contains(complaint), "{complaint} passed");
        }
    }
}
