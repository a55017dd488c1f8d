//! The standard headers, the toolkit's in each layout, and what is said of code that NVRTC refuses.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use streamexecutor::{ErrorKind, KernelSpec, Result};

use crate::harness::{CONDA, Child, NVRTC, NVRTC_13, path_in};
use crate::loading::link;
use crate::support::*;

tests! {
    the_standard_headers_need_no_toolkit[NVRTC] => |child| isolate(child, NVRTC, "lib"),
    the_standard_headers_work_with_nvrtc_13[NVRTC_13] => |child| child.set(NVRTC, path_in(NVRTC_13)),
    the_hosts_compiler_agrees_on_the_standard_headers[NVRTC],
    the_rest_come_from_libcudacxx[NVRTC],
    the_rest_come_from_libcudacxx_13[NVRTC_13] => |child| child.set(NVRTC, path_in(NVRTC_13)),
    what_nvrtc_does_otherwise_is_done_as_nvcc_does[NVRTC],
    curand_works_beside_the_standard_headers[NVRTC_13] => |child| child.set(NVRTC, path_in(NVRTC_13)),
    code_for_nvrtc_keeps_its_own_declarations[NVRTC],
    pips_packages_for_cuda_12_are_found[NVRTC] => |child| search_with(child, "PYTHONPATH", &site(NVRTC)),
    pips_packages_for_cuda_13_are_found[NVRTC_13] => |child| search_with(child, "PYTHONPATH", &site(NVRTC_13)),
    condas_packages_are_found[CONDA] => |child| search_with(child, "CONDA_PREFIX", &path_in(CONDA)),
    headers_are_found_from_the_loaders_path[NVRTC] => |child| {
        search_with(child, "LD_LIBRARY_PATH", path_in(NVRTC).parent().unwrap());
    },
    a_toolkit_for_cuda_13_is_found[NVRTC_13] => |child| {
        isolate(child, NVRTC_13, "toolkit/lib64");
        link(&site(NVRTC_13).join("nvidia/cu13/include"), &child.folder.join("toolkit/include"));
        search_with(child, "CUDA_HOME", &child.folder.join("toolkit"));
    },
    headers_of_another_release_are_passed_over[NVRTC, NVRTC_13] => |child| {
        isolate(child, NVRTC, "lib");
        child.command.env("CUDA_HOME", site(NVRTC_13).join("nvidia/cu13")).env("PYTHONPATH", site(NVRTC));
    },
    a_missing_header_names_its_package_for_cuda_12[NVRTC] => |child| {
        isolate(child, NVRTC, "site/nvidia/cuda_nvrtc/lib");
        link(&site(NVRTC).join("nvidia/cuda_runtime"), &child.folder.join("site/nvidia/cuda_runtime"));
    },
    a_missing_header_names_its_package_for_cuda_13[NVRTC_13] => |child| isolate(child, NVRTC_13, "lib"),
    host_code_is_named_with_what_to_do[NVRTC],
    a_mistake_is_reported_alone[NVRTC],
}

/// The folder that pip has installed an NVRTC into.
fn site(variable: &str) -> PathBuf {
    path_in(variable).ancestors().nth(4).unwrap().into()
}

/// Leaves the search for NVRTC with one variable to go by.
fn search_with(child: &mut Child, variable: &str, value: &Path) {
    for other in [NVRTC, "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "PYTHONPATH"] {
        child.command.env_remove(other);
    }
    child.set(variable, value);
}

/// Gives the child an NVRTC with no headers around it, as a link would still have.
fn isolate(child: &mut Child, variable: &str, folder: &str) {
    let (library, folder) = (path_in(variable), child.folder.join(folder));
    fs::create_dir_all(&folder).unwrap();
    for entry in fs::read_dir(library.parent().unwrap()).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with("libnvrtc.so") || name.starts_with("libnvrtc-builtins.so") {
            fs::copy(entry.path(), folder.join(name)).unwrap();
        }
    }
    search_with(child, NVRTC, &folder.join(library.file_name().unwrap()));
}

/// Runs `body` as a kernel that has `to` and `v`, after these lines.
fn run(lines: &str, body: &str) -> Result<u32> {
    let source =
        format!("{lines}\nextern \"C\" __global__ void k(unsigned* to, unsigned v) {{ {body} }}");
    run_store(&gpu()?, &KernelSpec::new("k").cuda(source))
}

const STANDARD: &str = include_str!("data/standard.cu");

fn check_standard_headers() -> Result<()> {
    assert_eq!(run_store(&gpu()?, &KernelSpec::new("facts").cuda(STANDARD))?, 0b11_1111);
    // Nothing is included, and yet these are as nvcc has them on Linux.
    let overloads = "int f(int64_t) { return 1; } int f(long long) { return 2; }";
    assert_eq!(run(overloads, "uint n = f(1L); *to = n + (v < INFINITY) + std::max(v, 1u);")?, 79);
    let launcher = "#include <cuda.h>\n#include <cuda_runtime.h>\n#include <iostream>
        template <class T> __global__ void t(T) {}
        __host__ int go() { t<<<1, dim3(2, 2)>>>(1.0); return cudaGetLastError() != cudaSuccess; }";
    assert_eq!(run(launcher, "*to = CUDA_VERSION / 1000 == __CUDACC_VER_MAJOR__;")?, 1);
    Ok(())
}

fn the_standard_headers_need_no_toolkit() -> Result<()> {
    assert_fails(
        run("#include <cuda_fp16.h>", ""),
        ErrorKind::Compile,
        &["nvidia-cuda-runtime-cu12"],
    );
    check_standard_headers()
}

fn the_standard_headers_work_with_nvrtc_13() -> Result<()> {
    check_standard_headers()
}

fn the_hosts_compiler_agrees_on_the_standard_headers() -> Result<()> {
    fs::write("standard.cpp", STANDARD).unwrap();
    assert!(
        Command::new("c++")
            .args(["-std=c++17", "-fsyntax-only", "standard.cpp"])
            .status()
            .unwrap()
            .success()
    );
    Ok(())
}

fn the_rest_come_from_libcudacxx() -> Result<()> {
    let names = [
        "atomic",
        "bit",
        "cmath",
        "complex",
        "cstdint",
        "iterator",
        "optional",
        "span",
        "thrust/complex.h",
        "tuple",
        "variant",
    ];
    let lines = names.map(|name| format!("#include <{name}>\n")).concat();
    let body = "
        auto [a, b] = std::make_tuple(uint64_t(v), std::optional<int>(2));
        *to = a * *b + std::abs(std::complex<float>(3, 4)) + thrust::norm(thrust::complex<float>(1, 2))
            + std::popcount(v) + std::sqrt(v + 4);";
    assert_eq!(run(&lines, body)?, 154 + 5 + 5 + 4 + 9);
    // `min` compiles only if `uint64_t` is still `size_t`.
    let lines = "#include <cub/block/block_reduce.cuh>\n#include <array>\n#include <cstdint>";
    let body = "auto [a, b] = std::array<uint64_t, 2>{v, 3}; *to = std::min(a, size_t(9)) + b;";
    assert_eq!(run(lines, body)?, 12);
    // These declare `uint64_t` by themselves.
    for header in ["cuda_pipeline.h", "cooperative_groups/memcpy_async.h"] {
        assert_eq!(run(&format!("#include <{header}>"), "*to = uint(M_PI) + uint64_t(v);")?, 80);
    }
    Ok(())
}

use the_rest_come_from_libcudacxx as the_rest_come_from_libcudacxx_13;

fn what_nvrtc_does_otherwise_is_done_as_nvcc_does() -> Result<()> {
    // 77^5 is odd and past 2^24, so no `float` has it.
    assert_eq!(run("#include <math.h>", "*to = pow(float(v), 5) + 0.5;")?, 77u32.pow(5));
    assert_eq!(run("#define NDEBUG\n#include <assert.h>", "assert(++v == 0); *to = v;")?, 77);
    let asking = "#if defined(__NVCC__) && __GNUC__ > 4\n#define N 1\n#else\n#define N 2\n#endif";
    assert_eq!(run(asking, "*to = N;")?, 1);
    Ok(())
}

fn curand_works_beside_the_standard_headers() -> Result<()> {
    let lines = "#include <stdint.h>\n#include <curand_kernel.h>";
    let body = "curandStatePhilox4_32_10_t state; curand_init(0, uint(0), 0, &state); *to = curand(&state);";
    // Random123's known answer for a key and a counter of zeros.
    assert_eq!(run(lines, body)?, 0x6627_e8d5);
    Ok(())
}

const OWN_DECLARATIONS: &str = "
    #ifdef __CUDACC_RTC__
    typedef unsigned long long uint64_t;
    namespace std { template <class T> struct numeric_limits { static const int digits = 5; }; }
    #else
    #include <cstdint>
    #include <limits>
    #endif";

fn code_for_nvrtc_keeps_its_own_declarations() -> Result<()> {
    assert_eq!(run(OWN_DECLARATIONS, "*to = std::numeric_limits<uint64_t>::digits;")?, 5);
    // A header of the user's comes before ours, for the toolkit's files too.
    fs::create_dir("shims").unwrap();
    let source = "#include <cuda.h>\nextern \"C\" __global__ void k(unsigned* to, unsigned) { *to = SHIM + M_PI; }";
    for shim in [6, 7] {
        fs::write("shims/stdlib.h", format!("#define SHIM {shim}")).unwrap();
        let spec = KernelSpec::new("k").cuda(source).include_folder("shims");
        assert_eq!(run_store(&gpu()?, &spec)?, shim + 3);
    }
    Ok(())
}

/// Uses each of the toolkit's libraries. The stand-in has no tensor cores, so they only compile.
fn check_toolkit() -> Result<()> {
    let lines = "
        #include <cooperative_groups.h>
        #include <cub/cub.cuh>
        #include <cuda/std/limits>
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <mma.h>
        #include <stdint.h>
        static_assert(nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float>::num_elements == 8);";
    let body = "
        typedef cub::BlockReduce<unsigned, 1> Reduce;
        __shared__ Reduce::TempStorage room;
        float halves = __half2float(__float2half(v)) + __bfloat162float(__float2bfloat16(v));
        uint64_t threads = cooperative_groups::this_thread_block().size();
        *to = Reduce(room).Sum(v) + halves + threads + cuda::std::numeric_limits<uint8_t>::max();";
    assert_eq!(run(lines, body)?, 3 * 77 + 1 + 255);
    Ok(())
}

use {
    check_toolkit as a_toolkit_for_cuda_13_is_found, check_toolkit as condas_packages_are_found,
    check_toolkit as headers_are_found_from_the_loaders_path,
    check_toolkit as pips_packages_for_cuda_12_are_found,
    check_toolkit as pips_packages_for_cuda_13_are_found,
};

fn headers_of_another_release_are_passed_over() -> Result<()> {
    assert_eq!(
        run(
            "#include <cuda.h>\n#include <cuda/std/version>",
            "*to = CUDA_VERSION / 1000 * 10 + CCCL_MAJOR_VERSION;"
        )?,
        122
    );
    Ok(())
}

fn assert_needs(header: &str, package: &str) {
    assert_fails(
        run(&format!("#include <{header}>"), ""),
        ErrorKind::Compile,
        &["pip install", package],
    );
}

fn a_missing_header_names_its_package_for_cuda_12() -> Result<()> {
    assert_eq!(run("#include <cuda_fp16.h>", "*to = __half2float(__float2half(v));")?, 77);
    assert_needs("mma.h", "nvidia-cuda-nvcc-cu12");
    for header in ["cuda/std/limits", "cub/cub.cuh", "tuple"] {
        assert_needs(header, "nvidia-cuda-cccl-cu12");
    }
    assert_needs("curand_kernel.h", "nvidia-curand-cu12");
    Ok(())
}

fn a_missing_header_names_its_package_for_cuda_13() -> Result<()> {
    for header in ["cuda_bf16.h", "mma.h", "cooperative_groups.h"] {
        assert_needs(header, "nvidia-cuda-runtime==13.*");
    }
    assert_needs("cub/block/block_scan.cuh", "nvidia-cuda-cccl==13.*");
    Ok(())
}

fn host_code_is_named_with_what_to_do() -> Result<()> {
    for (lines, sign) in [
        ("int main() { return 0; }", "`main`"),
        (
            "void get(int* to, int* from) { cudaMemcpy(to, from, 4, cudaMemcpyDeviceToHost); }",
            "`cudaMemcpy`",
        ),
        ("#include <iostream>\nvoid say() { std::cout << 1; }", "`cout`"),
        ("#include <stdio.h>\nvoid say() { fprintf(stderr, \"no\"); }", "err`"),
        ("#include <vector>\nstruct P { std::vector<int> all(); };", "`vector`"),
        ("void fail() { throw 1; }", "`throw`"),
        ("#include <torch/extension.h>", "`torch/extension.h`"),
        ("#include <thrust/sort.h>", "`thrust/`"),
    ] {
        assert_fails(
            run(lines, ""),
            ErrorKind::Compile,
            &["has host code", sign, "build.rs", "nvcc"],
        );
        assert_eq!(run(&format!("#ifndef __CUDACC_RTC__\n{lines}\n#endif"), "*to = v;")?, 77);
    }
    Ok(())
}

fn a_mistake_is_reported_alone() -> Result<()> {
    assert!(!run("", "*to = cudaLost;").unwrap_err().message().contains("host"));
    for lines in ["", OWN_DECLARATIONS, "int plain() { return INT_MAX; }", "#include <cmath>"] {
        let error = run(lines, "*to = lost;").unwrap_err();
        assert!(
            error.message().contains("\n1 error detected") && !error.message().contains("host"),
            "{error}"
        );
    }
    Ok(())
}
