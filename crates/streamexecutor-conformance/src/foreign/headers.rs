//! A source that is loaded again follows the files that it includes.

use std::fs;

use streamexecutor::{Device, Dims, ErrorKind, ForeignKernel, InOut, KernelSpec};
use tempfile::TempDir;

use super::{only_on, portable};
use crate::case::Check;
use crate::support::*;

part! {
    group: "foreign",
    cases: [
        an_edit_to_a_nested_header_is_followed,
        a_header_that_appears_or_goes_is_followed,
        a_header_that_a_macro_names_is_followed,
        a_header_that_an_option_names_is_followed,
    ],
}

type Store = (InOut<u32>,);

/// Headers in the folders `near` and `far`, which are searched in that order.
struct Headers(TempDir);

impl Headers {
    fn new() -> Self {
        let root = tempfile::tempdir().expect("there is a temporary folder");
        for folder in ["near", "far/parts"] {
            fs::create_dir_all(root.path().join(folder)).expect("it can be written");
        }
        Self(root)
    }

    /// An edit keeps the file's time, as a quick one does on a coarse file system.
    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::write(&path, format!("{text}\n")).expect("it can be written");
        let file = fs::File::options().write(true).open(path);
        file.and_then(|file| file.set_modified(std::time::UNIX_EPOCH)).expect("it has a time");
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.0.path().join(name)).expect("it was written");
    }

    /// A kernel that stores `VALUE`, after these lines.
    fn spec(&self, lines: &str) -> KernelSpec {
        let options =
            ["near", "far"].map(|name| format!("-I{}", self.0.path().join(name).display()));
        let source = format!("{lines}\nKERNEL void store(GLOBAL uint* out) {{ *out = VALUE; }}");
        portable("store", &source).cuda_options(&options).opencl_options(&options)
    }
}

fn run(kernel: &ForeignKernel<Store>) -> Check<u32> {
    let (stream, mut out) = (kernel.device().create_stream()?, kernel.device().zeros(1)?);
    // SAFETY: the kernel writes the first element.
    unsafe { stream.launch_foreign(kernel, Dims::grid(1).block(1), (&mut out,)) }?;
    Ok(out.to_vec()?[0])
}

pub(super) fn stored(device: &Device, spec: &KernelSpec) -> Check<u32> {
    run(&device.load_foreign(spec)?)
}

fn an_edit_to_a_nested_header_is_followed(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let headers = Headers::new();
    headers.write("near/outer.h", "#include <parts/middle.h>");
    headers.write("far/parts/middle.h", "#include \"inner.h\"");
    headers.write("far/parts/inner.h", "#define VALUE 1");
    let spec = headers.spec("#include \"outer.h\"");
    let first = device.load_foreign(&spec)?;
    for value in [2, 1, 3] {
        headers.write("far/parts/inner.h", &format!("#define VALUE {value}"));
        assert_eq!(stored(device, &spec)?, value);
    }
    headers.write("far/parts/inner.h", "#error edited");
    assert_fails(device.load_foreign::<Store>(&spec), ErrorKind::Compile, &["edited"]);
    assert_eq!(run(&first)?, 1);
    Ok(())
}

fn a_header_that_appears_or_goes_is_followed(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let headers = Headers::new();
    headers.write("far/value.h", "#define VALUE 1");
    let spec = headers.spec("#include <value.h>");
    assert_eq!(stored(device, &spec)?, 1);
    headers.write("near/value.h", "#define VALUE 2");
    assert_eq!(stored(device, &spec)?, 2);
    headers.remove("near/value.h");
    assert_eq!(stored(device, &spec)?, 1);

    let optional = "#if __has_include(<value.h>)\n#define VALUE 3\n#else\n#define VALUE 4\n#endif";
    let optional = headers.spec(optional);
    assert_eq!(stored(device, &optional)?, 3);
    headers.remove("far/value.h");
    assert_eq!(stored(device, &optional)?, 4);
    assert_fails(device.load_foreign::<Store>(&spec), ErrorKind::Compile, &["value.h"]);
    Ok(())
}

fn a_header_that_a_macro_names_is_followed(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let headers = Headers::new();
    let spec = headers.spec("#define QUOTE(x) #x\n#define FILE(x) QUOTE(x)\n#include FILE(STEM.h)");
    for value in [1, 2] {
        headers.write("far/chosen.h", &format!("#define VALUE {value}"));
        assert_eq!(stored(device, &spec.clone().define("STEM", "chosen"))?, value);
    }
    Ok(())
}

fn a_header_that_an_option_names_is_followed(device: &Device) -> Check {
    // OpenCL has no such option.
    only_on(device, &["CUDA"])?;
    let headers = Headers::new();
    let spec = headers.spec("").cuda_options(["--pre-include=forced.h"]);
    for value in [1, 2] {
        headers.write("far/forced.h", &format!("#define VALUE {value}"));
        assert_eq!(stored(device, &spec)?, value);
    }
    Ok(())
}
