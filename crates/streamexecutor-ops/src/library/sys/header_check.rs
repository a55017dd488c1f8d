//! Compares the declarations with the makers' headers and libraries.

use std::env;
use std::ffi::OsString;

use streamexecutor::backend::loader;
use test_support::header::{assertions, compile, paths_in};

use super::{clblast, cublas, cufft};

/// cuFFT has these from CUDA 13 on.
const NEWER: [&str; 3] =
    ["CUFFT_MISSING_DEPENDENCY", "CUFFT_NVRTC_FAILURE", "CUFFT_NVJITLINK_FAILURE"];

#[test]
fn declarations_agree_with_nvidias_headers() {
    let condition = |name: &str| if NEWER.contains(&name) { "CUFFT_VER_MAJOR >= 12" } else { "1" };
    let text = assertions("cublas_v2.h", &cublas::DECLARED, |_| "1")
        + &assertions("cufft.h", &cufft::DECLARED, condition);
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
            // SAFETY: they are NVIDIA's.
            unsafe { loader::open(files.iter().find(|file| file.exists()).expect(name)) }.unwrap()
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
        let text = assertions(header.to_str().unwrap(), &clblast::DECLARED, |_| "1");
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
