//! Reads the cause of a failed compile from NVRTC's log.

use super::manner::Manner;
use super::standard;
use crate::Error;

/// Headers that only host code has a use for, or their folders.
const HOST_HEADERS: &str = "ATen/ Python.h c10/ cublasLt.h cublas_v2.h cudnn.h cufft.h cufftXt.h \
    cusolverDn.h cusparse.h dlfcn.h nccl.h omp.h pthread.h pybind11/ sys/ torch/ windows.h";

/// How the names of CUDA's functions for the host start.
const HOST_CALLS: &str = "cuCtx cuDevice cuInit cuLaunch cuMem cuModule cudaCreate cudaDevice \
    cudaEvent cudaFree cudaFunc cudaGet cudaGraph cudaHost cudaLaunch cudaMalloc cudaMem \
    cudaOccupancy cudaSet cudaStream";

/// Other global names that only host code has a use for.
const HOST_NAMES: &str = "FILE abort atoi cerr cout endl exit fopen fprintf gettimeofday puts rand \
    snprintf srand stderr stdout";

/// The same in `std`.
const HOST_CLASSES: &str = "chrono ifstream invalid_argument map mt19937 mutex ofstream ostream \
    random_device runtime_error shared_ptr string thread unique_ptr unordered_map vector";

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
            place.is_some_and(|(_, file)| standard::is_standard(file.trim_end_matches(')')))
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
    const NVCC: &str = "have a `build.rs` run `nvcc --ptx` on the file and load the result with \
        `KernelSpec::ptx`, as docs/foreign-kernels.md shows";
    let first = log.lines().find(|line| errors(line).next().is_some())?.replace('\\', "/");
    if let Some(folder) =
        ["thrust/", "cub/device/"].iter().find(|folder| first.contains(&format!("/{folder}")))
    {
        return Some(format!(
            "the source includes a header from `{folder}` that has host code, and NVRTC compiles \
             only device code. Do without it, or {NVCC}"
        ));
    }
    let is_host = |name: &&str| {
        HOST_HEADERS
            .split(' ')
            .any(|own| own == *name || own.ends_with('/') && name.starts_with(own))
    };
    let sign = missing_header(log)
        .filter(is_host)
        .or_else(|| errors(log).find_map(sign_of_host))
        .or_else(|| host_class_in_lines(log))?;
    Some(format!(
        "the source has host code (`{sign}`), and NVRTC compiles only device code. Put the host \
         code under `#ifndef __CUDACC_RTC__`, or {NVCC}"
    ))
}

/// The name in an error that only host code would have.
fn sign_of_host(error: &str) -> Option<&str> {
    if error.contains("exception handling") {
        return Some("throw");
    }
    let is_in_std = error.starts_with("namespace \"std\" has no");
    let is_unknown = is_in_std
        || ["is undefined", "but not defined", "scope has no"]
            .iter()
            .any(|how| error.contains(how));
    // A function comes with its parameters.
    quoted(error).filter_map(|name| name.split(['(', '<']).next()?.rsplit([' ', ':']).next()).find(
        |&name| {
            let is_among = |names: &str| names.split(' ').any(|own| own == name);
            let is_call = HOST_CALLS.split(' ').any(|start| name.starts_with(start));
            name == "main" && error.contains("declared")
                || is_unknown && (is_call || is_among(HOST_NAMES))
                || is_in_std && is_among(HOST_CLASSES)
        },
    )
}

/// A class for the host in a line that has an error. In a declaration, the error does not name it.
fn host_class_in_lines(log: &str) -> Option<&str> {
    let lines = log.lines().zip(log.lines().skip(1));
    let wrong = lines.filter(|(said, _)| errors(said).next().is_some());
    wrong
        .flat_map(|(_, line)| line.split("std::").skip(1))
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .find(|&name| HOST_CLASSES.split(' ').any(|class| class == name))
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').skip(1).step_by(2)
}
