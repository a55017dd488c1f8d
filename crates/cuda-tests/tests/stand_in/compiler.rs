//! What NVRTC is asked for, and the cache of its output.

use std::collections::HashSet;
use std::fs;
use std::time::SystemTime;

use streamexecutor::{ErrorKind, KernelSpec, Result};

use crate::harness::{NVRTC, NVRTC_13, path_in};
use crate::support::*;

tests! {
    every_suite_kernel_builds_for_sm_75[NVRTC] => |child| child.set("CUDA_SIM_CAPABILITY", "7.5"),
    every_suite_kernel_builds_for_sm_90[NVRTC] => |child| child.set("CUDA_SIM_CAPABILITY", "9.0"),
    nvrtc_13_builds_cubins[NVRTC_13] => |child| {
        child.set(NVRTC, path_in(NVRTC_13));
        child.set("CUDA_SIM_CAPABILITY", "9.0");
    },
    a_driver_older_than_nvrtc_is_given_a_cubin[NVRTC] => |child| {
        child.set("CUDA_SIM_DRIVER_VERSION", "12000");
        child.set("CUDA_SIM_CAPABILITY", "9.0");
    },
    ptx_that_the_driver_cannot_read_is_explained[NVRTC] => |child| child.set("CUDA_SIM_DRIVER_VERSION", "12000"),
    a_later_major_release_of_nvrtc_is_refused[NVRTC_13] => |child| {
        child.set(NVRTC, path_in(NVRTC_13));
        child.set("CUDA_SIM_DRIVER_VERSION", "12080");
        child.set("CUDA_SIM_CAPABILITY", "9.0");
    },
    shared_arrays_stop_at_48_kib[NVRTC],
    a_cached_kernel_is_not_compiled_again[NVRTC],
    a_damaged_cache_costs_a_recompile[NVRTC],
    an_unwritable_cache_is_ignored[NVRTC] => |child| fs::write(child.folder.join("cache"), "a file").unwrap(),
    an_empty_setting_turns_the_cache_off[NVRTC] => |child| {
        child.command.env("STREAMEXECUTOR_CACHE_DIR", "").env("XDG_CACHE_HOME", child.folder.join("cache"));
    },
    a_changed_header_is_not_hidden_by_the_cache[NVRTC],
    kernels_share_a_module_until_a_header_changes_their_code[NVRTC],
    a_file_with_headers_is_cached_until_one_changes[NVRTC],
}

/// The stand-in runs no machine code, so a cubin shows as this error and as a file in the cache.
fn assert_is_given_a_cubin<T>(loaded: Result<T>) {
    assert_fails(loaded, ErrorKind::Unsupported, &["CUDA_ERROR_NO_BINARY_FOR_GPU"]);
}

fn assert_cached_cubins(count: usize, arch: u8) {
    assert_eq!(cache_files().len(), count);
    for file in cache_files().iter().map(|path| fs::read(path).unwrap()) {
        let elf = &file[find(&file, b"\x7fELF").unwrap()..];
        // The architecture is a byte of `e_flags`. Which one depends on the ABI version.
        assert_eq!(elf[if elf[8] < 8 { 48 } else { 49 }], arch);
    }
}

fn build_suite_kernels(arch: u8) -> Result<()> {
    let device = gpu()?;
    let sources = streamexecutor_conformance::kernel_sources().map(|kernel| kernel.cuda);
    let sources: HashSet<String> = sources.collect();
    assert!(sources.len() > 50);
    for source in &sources {
        let spec = KernelSpec::new("any").cuda(source).cuda_options(["--fmad=false"]);
        assert_is_given_a_cubin(device.load_foreign::<()>(&spec));
    }
    assert_cached_cubins(sources.len(), arch);
    Ok(())
}

fn every_suite_kernel_builds_for_sm_75() -> Result<()> {
    build_suite_kernels(75)
}

fn every_suite_kernel_builds_for_sm_90() -> Result<()> {
    build_suite_kernels(90)
}

fn build_saxpy_for_sm_90() -> Result<()> {
    assert_is_given_a_cubin(gpu()?.load(math::saxpy()));
    assert_cached_cubins(1, 90);
    Ok(())
}

fn nvrtc_13_builds_cubins() -> Result<()> {
    build_saxpy_for_sm_90()
}

fn a_driver_older_than_nvrtc_is_given_a_cubin() -> Result<()> {
    build_saxpy_for_sm_90()
}

fn ptx_that_the_driver_cannot_read_is_explained() -> Result<()> {
    assert_fails(gpu()?.load(math::saxpy()), ErrorKind::Unavailable, &["needs a driver", "12.0"]);
    Ok(())
}

fn a_later_major_release_of_nvrtc_is_refused() -> Result<()> {
    assert_fails(gpu()?.load(math::saxpy()), ErrorKind::Unavailable, &["CUDA 13, not 12.8"]);
    Ok(())
}

fn shared_arrays_stop_at_48_kib() -> Result<()> {
    gpu()?.load(math::hoard::<12_288>())?;
    let refused = gpu()?.load(math::hoard::<12_289>());
    assert_fails(refused, ErrorKind::Unsupported, &["49156", "49152", "SharedMemory"]);
    Ok(())
}

fn a_cached_kernel_is_not_compiled_again() -> Result<()> {
    // A device that is opened anew has forgotten its kernels.
    check_saxpy(&gpu()?)?;
    let files = cache_files();
    for path in &files {
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    check_saxpy(&gpu()?)?;
    assert_eq!(crate::sim::calls(Some(c"cuModuleLoadDataEx")), 2 * files.len() as i64);
    for path in &files {
        assert_eq!(path.metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    }
    Ok(())
}

fn a_damaged_cache_costs_a_recompile() -> Result<()> {
    check_saxpy(&gpu()?)?;
    assert!(!cache_files().is_empty());
    for path in &cache_files() {
        let good = fs::read(path).unwrap();
        // This one is still valid PTX, and computes something else.
        let mut subtracts = good.clone();
        let at = find(&good, b"add.rn.f32").unwrap();
        subtracts[at..at + 3].copy_from_slice(b"sub");
        for damaged in [&subtracts, &good[..good.len() / 2], b""] {
            fs::write(path, damaged).unwrap();
            check_saxpy(&gpu()?)?;
            assert!(fs::read(path).unwrap() == good, "the file was not replaced");
        }
    }
    Ok(())
}

fn an_unwritable_cache_is_ignored() -> Result<()> {
    check_saxpy(&gpu()?)
}

fn an_empty_setting_turns_the_cache_off() -> Result<()> {
    check_saxpy(&gpu()?)?;
    assert_eq!(fs::read_dir(".").unwrap().count(), 0);
    Ok(())
}

const ADDS_EXTRA: &str =
    r#"extern "C" __global__ void store(unsigned *to, unsigned v) { *to = v + EXTRA; }"#;

fn a_changed_header_is_not_hidden_by_the_cache() -> Result<()> {
    for (lines, options) in [
        ("#include \"extra.h\"", &["-I."][..]),
        ("#inc\\\nlude \"extra.h\"", &[]),
        ("", &["-include", "extra.h"]),
        ("#include \"extra.h\"", &["--pch"]),
    ] {
        let spec = KernelSpec::new("store").cuda(format!("{lines}\n{ADDS_EXTRA}"));
        let spec = spec.cuda_options(options.iter().copied());
        for extra in [1, 2] {
            fs::write("extra.h", format!("#define EXTRA {extra}\n")).unwrap();
            assert_eq!(run_store(&gpu()?, &spec)?, 77 + extra, "{lines} {options:?}");
        }
    }
    Ok(())
}

fn kernels_share_a_module_until_a_header_changes_their_code() -> Result<()> {
    let device = gpu()?;
    for lines in ["#include \"extra.h\"", "#define NAME \"extra.h\"\n#include NAME"] {
        let spec = KernelSpec::new("store").cuda(format!("{lines}\n{ADDS_EXTRA}"));
        let before = crate::sim::calls(Some(c"cuModuleLoadDataEx"));
        for extra in [1, 1, 2, 2] {
            fs::write("extra.h", format!("#define EXTRA {extra}\n")).unwrap();
            assert_eq!(run_store(&device, &spec)?, 77 + extra);
        }
        assert_eq!(crate::sim::calls(Some(c"cuModuleLoadDataEx")), before + 2);
    }
    Ok(())
}

fn a_file_with_headers_is_cached_until_one_changes() -> Result<()> {
    let includes = "#include <cuda_fp16.h>\n#include <stdint.h>\n#include \"extra.h\"";
    fs::write("store.cu", format!("{includes}\n{ADDS_EXTRA}")).unwrap();
    let spec = |more| {
        KernelSpec::new("store")
            .cuda_file("store.cu")
            .header("more.h", format!("#define MORE {more}"))
    };
    let times = || {
        Vec::from_iter(
            cache_files().iter().map(|path| path.metadata().unwrap().modified().unwrap()),
        )
    };
    for (count, extra) in [(2, 1), (4, 2)] {
        fs::write("extra.h", format!("#include \"more.h\"\n#define EXTRA {extra} + MORE")).unwrap();
        // A device that is opened anew has forgotten its kernels.
        let run_both = || {
            Ok::<_, streamexecutor::Error>([
                run_store(&gpu()?, &spec(10))?,
                run_store(&gpu()?, &spec(20))?,
            ])
        };
        assert_eq!(run_both()?, [87 + extra, 97 + extra]);
        let written = times();
        assert_eq!(run_both()?, [87 + extra, 97 + extra]);
        assert_eq!((written.len(), &written), (count, &times()));
    }
    Ok(())
}
