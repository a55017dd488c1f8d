//! Sources by path, include folders, and headers from memory.

use std::fs;
use std::path::{Path, PathBuf};

use streamexecutor::{Device, ErrorKind, KernelSpec};

use super::headers::stored;
use super::{PORTABLE, is_on, only_on, portable};
use crate::case::Check;
use crate::support::*;

part! {
    group: "foreign",
    cases: [
        a_file_has_its_neighbours_and_follows_edits,
        the_log_has_the_names_and_lines_of_files,
        an_include_folder_may_have_any_name,
        headers_come_from_memory_before_files,
        files_load_as_editors_save_them,
        a_missing_file_or_folder_is_named,
        files_for_nvcc_have_its_headers,
    ],
}

const STORE: &str = "KERNEL void store(GLOBAL uint* out) { *out = VALUE; }";

/// A name that drivers take as it is, and others that they do not.
fn folder_names() -> impl Iterator<Item = &'static str> {
    let odd = if cfg!(windows) { "it's, -D=é" } else { "it's \"-w\", \\ -D=é\n??/" };
    ["plain", "my kernels", odd].into_iter()
}

fn write(folder: &Path, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().expect("it is in a folder")).expect("it can be written");
    fs::write(&path, text).expect("it can be written");
    path
}

fn scratch() -> tempfile::TempDir {
    tempfile::tempdir().expect("there is a temporary folder")
}

fn from_file(path: &Path) -> KernelSpec {
    KernelSpec::new("store").cuda_file(path).opencl_file(path)
}

fn including(lines: &str) -> KernelSpec {
    portable("store", &format!("{lines}\n{STORE}"))
}

fn a_file_has_its_neighbours_and_follows_edits(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let root = scratch();
    for folder in folder_names().map(|name| root.path().join(name)) {
        write(&folder, "portable.h", PORTABLE);
        write(
            &folder,
            "parts/outer.h",
            "#pragma once\n#include \"math.h\"\n#include \"../top.h\"\nenum { ONCE };",
        );
        write(&folder, "parts/math.h", "#define INNER 10");
        write(&folder, "top.h", "#define TOP 100");
        let source = |value| {
            let includes =
                "#include <portable.h>\n#include \"parts/outer.h\"\n#include \"./parts/outer.h\"";
            write(&folder, "store.txt", format!("{includes}\n#define VALUE {value}\n{STORE}"))
        };
        let spec = from_file(&source("TOP + INNER + GIVEN")).define("GIVEN", 1);
        assert_eq!(stored(device, &spec)?, 111);
        write(&folder, "parts/math.h", "#define INNER 20");
        assert_eq!(stored(device, &spec)?, 121);
        source("INNER");
        assert_eq!(stored(device, &spec)?, 20);
    }
    Ok(())
}

fn the_log_has_the_names_and_lines_of_files(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let root = scratch();
    for folder in folder_names().map(|name| root.path().join(name)) {
        write(&folder, "helper.h", "\n\nenum { A = lost_in_helper };");
        let file = write(&folder, "blur.txt", "#include \"helper.h\"\nenum { B = lost_in_blur };");
        let error = device.load_untyped(&from_file(&file).define("N", 1)).expect_err("it is wrong");
        assert!(error.message().contains("blur.txt"), "{error}");
        // Its log ignores `#line`.
        if device.info().driver.contains("Oclgrind") {
            continue;
        }
        for (name, line) in [("helper.h", 3), ("blur.txt", 2)] {
            let places = [format!("{name}({line})"), format!("{name}:{line}:")];
            assert!(places.iter().any(|place| error.message().contains(place)), "{error}");
        }
    }
    Ok(())
}

fn an_include_folder_may_have_any_name(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let root = scratch();
    let spec = including("#if __has_include(<lib/outer.h>)\n#include <lib/outer.h>\n#endif");
    for (value, name) in (1..).zip(folder_names()) {
        let folder = root.path().join(name);
        write(&folder, "lib/outer.h", "#include <inner.h>");
        write(&folder, "inner.h", format!("#define VALUE {value}"));
        assert_eq!(stored(device, &spec.clone().include_folder(&folder))?, value);
        let folder = folder.display().to_string();
        for options in [vec![format!("-I{folder}")], vec!["-I".into(), folder.clone()]] {
            assert_eq!(
                stored(device, &spec.clone().cuda_options(&options).opencl_options(&options))?,
                value
            );
        }
    }
    let quoted = format!("-D UNUSED -I \"{}\"", root.path().join("my kernels").display());
    if is_on(device, "OpenCL") {
        assert_eq!(stored(device, &spec.clone().opencl_options([quoted]))?, 2);
    }
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::ffi::OsStrExt;
        let folder = root.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
        write(&folder, "lib/outer.h", "#define VALUE 9");
        assert_eq!(stored(device, &spec.include_folder(&folder))?, 9);
    }
    Ok(())
}

fn headers_come_from_memory_before_files(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let root = scratch();
    write(root.path(), "value.h", "#define VALUE 1");
    write(root.path(), "disk.h", "#include \"value.h\"");
    let spec = including("#include <lib/a.h>")
        .include_folder(root.path())
        .header("lib/a.h", "#include \"b.h\"")
        .header("lib/b.h", "#include \"../c.h\"")
        .header("c.h", "#include <disk.h>");
    assert_eq!(stored(device, &spec)?, 1);
    for value in [2, 3] {
        assert_eq!(
            stored(device, &spec.clone().header("value.h", format!("#define VALUE {value}")))?,
            value
        );
    }
    let by_macro =
        including("#define NAME \"v.h\"\n#include NAME").header("v.h", "#define VALUE 4");
    assert_eq!(stored(device, &by_macro)?, 4);
    assert_fails(
        device.load_untyped(&spec.header("c.h", "#error mine")),
        ErrorKind::Compile,
        &["c.h", "mine"],
    );
    Ok(())
}

fn files_load_as_editors_save_them(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let root = scratch();
    // A byte-order mark, CRLF, a comment in Latin-1, and no last newline.
    let saved = |text: &str| {
        [b"\xef\xbb\xbf// caf\xe9\r\n", text.replace('\n', "\r\n").as_bytes()].concat()
    };
    write(root.path(), "value.h", saved("#define VALUE \\\n 5"));
    let file =
        write(root.path(), "store.txt", saved(&format!("{PORTABLE}#include \"value.h\"\n{STORE}")));
    assert_eq!(stored(device, &from_file(&file))?, 5);
    Ok(())
}

fn a_missing_file_or_folder_is_named(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let (root, refused) = (scratch(), ErrorKind::InvalidArgument);
    let absent = root.path().join("absent");
    assert_fails(device.load_untyped(&from_file(&absent)), refused, &["cannot read", "absent"]);
    assert_fails(device.load_untyped(&including("").include_folder(&absent)), refused, &["absent"]);
    let wide = write(root.path(), "wide.txt", b"\xff\xfei\0n\0t\0");
    assert_fails(device.load_untyped(&from_file(&wide)), refused, &["wide.txt", "UTF-8"]);
    Ok(())
}

fn files_for_nvcc_have_its_headers(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let root = scratch();
    // Its own `math.h` does not hide the standard one, and nvcc needs no header for `INT_MAX`.
    write(root.path(), "math.h", "#include <math.h>\nconstexpr int twice(int x) { return 2 * x; }");
    let source = r#"
        #include <cuda_runtime.h>
        #include <cstdint>
        #include "math.h"
        __global__ void store(uint32_t* out) { *out = twice(std::ceil(M_PI)) + INT_MAX % 10; }
        extern "C" void launch(uint32_t* out, cudaStream_t stream) { store<<<1, 1, 0, stream>>>(out); }"#;
    assert_eq!(stored(device, &from_file(&write(root.path(), "store.cu", source)))?, 15);
    Ok(())
}
