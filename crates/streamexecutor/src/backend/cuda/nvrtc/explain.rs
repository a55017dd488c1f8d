//! Reads the cause of a failed compile from NVRTC's log.

use super::job::Manner;
use super::standard;
use crate::Error;

/// Headers that only host code has a use for.
const HOST_HEADERS: &str = "ATen/ Python.h c10/ cublas cudnn cufft curand.h cusolver cusparse dlfcn.h \
    nccl.h omp.h pthread.h pybind11/ random sys/ thrust/device_vector.h thrust/host_vector.h torch/ \
    unistd.h windows.h";

/// Names that only host code has a use for, besides those of CUDA's runtime.
const HOST_NAMES: &str = "abort atoi cerr chrono cout endl exit fopen fprintf ifstream mutex ofstream \
    rand runtime_error shared_ptr snprintf srand stderr string thread unique_ptr vector";

/// What the log says of each error, after the place.
fn errors(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter_map(|line| {
        let (_, what) = line.split_once("): ")?;
        let what = what.strip_prefix("catastrophic ").unwrap_or(what);
        Some(what.strip_prefix("error")?.split_once(": ")?.1)
    })
}

/// The failure in the manner that the source was written for, which has no errors of our making.
pub(super) fn likeliest(failures: Vec<(Manner, Error)>) -> Error {
    let rank = |(manner, error): &(Manner, Error)| {
        // Only plain NVRTC says this, and it then passes over the function's own errors.
        let is_too_strict = error.message().contains("JIT mode");
        let is_our_clash = |error: &str| {
            let place = error
                .rsplit_once("(declared at line ")
                .and_then(|(_, place)| place.split_once(" of "));
            place.is_some_and(|(_, file)| standard::is_supplied(file.trim_end_matches(')')))
        };
        let clashes = *manner == Manner::Nvcc && errors(error.message()).any(is_our_clash);
        (clashes, is_too_strict, errors(error.message()).count(), *manner == Manner::Nvcc)
    };
    failures.into_iter().min_by_key(rank).expect("every job has a manner").1
}

/// The header that the compiler stopped at, because it could not find it.
pub(super) fn missing_header(log: &str) -> Option<&str> {
    errors(log).find_map(|error| quoted(error.split_once("open source file")?.1).next())
}

/// Says what to do, if the errors show that the source has host code.
pub(super) fn host_code(log: &str) -> Option<String> {
    let is_runtime = |name: &str| {
        let rest = name.strip_prefix("cuda").or_else(|| name.strip_prefix("cu"));
        rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let header = missing_header(log)
        .filter(|name| HOST_HEADERS.split(' ').any(|start| name.starts_with(start)));
    // Their algorithms over whole arrays are called from the host, and fail within their headers.
    let first = log.lines().find(|line| errors(line).next().is_some())?.replace('\\', "/");
    let library =
        ["thrust/", "cub/device/"].into_iter().find(|folder| first.contains(&format!("/{folder}")));
    let sign = header.or(library).or_else(|| {
        errors(log).find_map(|error| {
            let is_unknown = error.ends_with("is undefined") || error.contains(" has no ");
            let is_host =
                |name: &&str| is_runtime(name) || HOST_NAMES.split(' ').any(|own| own == *name);
            let unknown = quoted(error).filter(|_| is_unknown).find(is_host);
            let throws = error.contains("exception handling").then_some("throw");
            unknown.or(throws).or_else(|| quoted(error).find(|&name| name == "main"))
        })
    })?;
    Some(format!(
        "the source has host code (`{sign}`), and NVRTC compiles only device code. Put the host \
         code under `#ifndef __CUDACC_RTC__`, or have a `build.rs` run `nvcc --ptx` on the file and \
         load the result with `KernelSpec::ptx`, as docs/foreign-kernels.md shows"
    ))
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').skip(1).step_by(2)
}
