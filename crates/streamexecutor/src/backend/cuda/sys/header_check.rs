//! Compares the declarations with NVIDIA's own headers and driver library.

use std::ffi::{OsString, c_char, c_void};
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::{any, env};

use super::{cuda, nvrtc};

/// A type that C++ has too.
pub(super) trait CType {
    fn spelling() -> String;
}

macro_rules! spell {
    ($($rust:ty => $c:literal,)*) => {$(
        impl CType for $rust {
            fn spelling() -> String {
                $c.into()
            }
        }
    )*};
}

spell! {
    c_void => "void",
    i8 => "signed char",
    u8 => "unsigned char",
    u16 => "unsigned short",
    i32 => "int",
    u32 => "unsigned int",
    u64 => "unsigned long long",
    usize => "size_t",
    f32 => "float",
}

/// `c_char` is an alias of `i8` or `u8`, and the headers only point to bytes as text.
fn pointee<T: CType>() -> String {
    if any::type_name::<T>() == any::type_name::<c_char>() { "char".into() } else { T::spelling() }
}

impl<T: CType> CType for *mut T {
    fn spelling() -> String {
        format!("{} *", pointee::<T>())
    }
}

impl<T: CType> CType for *const T {
    fn spelling() -> String {
        format!("{} const *", pointee::<T>())
    }
}

pub(super) fn function<R: CType>(params: &[String]) -> String {
    format!("{} ({})", R::spelling(), params.join(", "))
}

/// The value of a variable, without which a test is skipped unless CUDA is required.
fn test_input(variable: &str) -> Option<OsString> {
    test_support::needed("cuda", env::var_os(variable).ok_or(format!("{variable} is not set")))
}

/// C++ that compiles only if the headers agree with us.
fn assertions() -> String {
    let mut text = String::from("#include <cuda.h>\n#include <nvrtc.h>\n#include <type_traits>\n");
    text += "#include <cstddef>\n#include <string_view>\n";
    text += "#define QUOTED(name) #name\n#define SYMBOL(name) std::string_view(QUOTED(name))\n";
    // The special streams are numbers cast to this, and a pointer is not a constant.
    text += "#define CUstream long long\n";
    for (name, value) in [cuda::constants(), cuda::layouts(), nvrtc::constants()].concat() {
        text += &format!("static_assert({name} == {value}, \"value of {name}\");\n");
    }
    for (name, ty) in [cuda::Api::signatures(), nvrtc::Api::signatures()].concat() {
        // A name that is a macro for another is not the symbol that the header's users call.
        text += &format!(
            "static_assert(CUDA_VERSION >= 13000 || SYMBOL({name}) == \"{name}\", \"{name} is old\");\n\
             static_assert(std::is_same<decltype({name}), {ty}>::value, \"type of {name}\");\n"
        );
    }
    text
}

#[test]
fn declarations_agree_with_nvidias_headers() {
    let Some(folders) = test_input("STREAMEXECUTOR_TEST_CUDA_INCLUDE") else { return };
    let compile = |text: &str| -> Output {
        let mut compiler = Command::new("c++")
            .args(["-fsyntax-only", "-xc++", "-"])
            .env("CPLUS_INCLUDE_PATH", &folders)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        compiler.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        compiler.wait_with_output().unwrap()
    };
    let output = compile(&assertions());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    for (right, wrong, complaint) in [
        ("NOT_READY == 600", "NOT_READY == 601", "value of CUDA_ERROR_NOT_READY"),
        ("elementSize) == 20", "elementSize) == 16", "value of offsetof(CUDA_MEMSET"),
        ("(unsigned long long *, size_t)", "(unsigned long long *, int)", "type of cuMemAlloc_v2"),
    ] {
        let output = compile(&assertions().replace(right, wrong));
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{wrong} passed");
    }
}

#[test]
fn every_function_resolves_in_nvidias_driver() {
    let Some(path) = test_input("STREAMEXECUTOR_TEST_REAL_DRIVER") else { return };
    // SAFETY: the variable names one of NVIDIA's libraries.
    let library = unsafe { crate::backend::loader::open(&path) }.unwrap();
    // SAFETY: the variable names a CUDA driver.
    let api = unsafe { cuda::Api::resolve(library) }.unwrap();
    assert!(api.cuFuncGetParamInfo.is_some());
}
