//! Where the libraries are found, and what is said when they are not.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use streamexecutor::{Device, ErrorKind};
use streamexecutor_ops::Libraries;

use crate::support::{assert_fails, in_child, stand_in};

/// Links the doubles under these names, and has the child search. It passes over any real library.
fn install(child: &mut Command, folder: &Path, files: &[&str]) {
    for file in files.iter().map(|file| folder.join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        symlink(stand_in(), file).unwrap();
    }
    child.env_remove("STREAMEXECUTOR_CUBLAS").env_remove("STREAMEXECUTOR_CUFFT");
}

fn libraries() -> streamexecutor::Result<Libraries> {
    Libraries::of(&Device::open("cuda:0")?)
}

#[track_caller]
fn assert_found(cublas: &str, cufft: &str) -> streamexecutor::Result<()> {
    let libraries = libraries()?;
    let files = [libraries.gemm_library()?, libraries.fft_library()?];
    assert!(files[0].ends_with(cublas) && files[1].ends_with(cufft), "{files:?}");
    Ok(())
}

const BOTH_RELEASES: [&str; 4] = [
    "lib64/libcublas.so.12",
    "lib64/libcublas.so.13",
    "lib64/libcufft.so.11",
    "lib64/libcufft.so.12",
];

fn toolkit_with(setting: (&str, &str)) -> impl FnOnce(&mut Command, &Path) {
    move |child, folder| {
        install(child.env("CUDA_HOME", folder).envs([setting]), folder, &BOTH_RELEASES)
    }
}

#[test]
fn the_newest_release_in_a_toolkit_is_taken() {
    let setup = toolkit_with(("CUDA_SIM_DRIVER_VERSION", "13000"));
    in_child(setup, || assert_found(BOTH_RELEASES[1], BOTH_RELEASES[3]));
}

#[test]
fn cuda_13_is_passed_over_for_an_older_driver() {
    let setup = toolkit_with(("CUDA_SIM_DRIVER_VERSION", "12090"));
    in_child(setup, || assert_found(BOTH_RELEASES[0], BOTH_RELEASES[2]));
}

#[test]
fn cuda_13_is_passed_over_for_an_older_gpu() {
    let setup = toolkit_with(("CUDA_SIM_CAPABILITY", "7.0"));
    in_child(setup, || assert_found(BOTH_RELEASES[0], BOTH_RELEASES[2]));
}

#[test]
fn pips_packages_are_found_through_python_or_beside_nvrtc() {
    let files =
        ["site/nvidia/cublas/lib/libcublas.so.12", "target/nvidia/cufft/lib/libcufft.so.11"];
    let setup = |child: &mut Command, folder: &Path| {
        child.env("PYTHONPATH", folder.join("site"));
        child.env(
            "STREAMEXECUTOR_NVRTC",
            folder.join("target/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"),
        );
        install(child, folder, &files);
    };
    in_child(setup, || assert_found(files[0], files[1]));
}

#[test]
fn a_variable_turns_a_library_off_or_names_its_only_file() {
    let setup = |child: &mut Command, _: &Path| {
        child.env("STREAMEXECUTOR_CUBLAS", "none").env("STREAMEXECUTOR_CUFFT", "/no/such/file");
        child.env("STREAMEXECUTOR_CLBLAST", stand_in());
    };
    in_child(setup, || -> streamexecutor::Result<()> {
        let (gpu, kind) = (libraries()?, ErrorKind::Unavailable);
        assert_fails(gpu.gemm_library(), kind, &["no cuBLAS: STREAMEXECUTOR_CUBLAS is none"]);
        assert_fails(
            gpu.fft_library(),
            kind,
            &["tried /no/such/file (", "unset STREAMEXECUTOR_CUFFT"],
        );
        if let Some(device) = test_support::needed("opencl", Device::open("opencl")) {
            assert_fails(
                Libraries::of(&device)?.gemm_library(),
                kind,
                &["has no function CLBlast"],
            );
        }
        assert_fails(
            Libraries::of(&Device::open("host")?)?.fft_library(),
            ErrorKind::Unsupported,
            &["host"],
        );
        Ok(())
    });
}

#[test]
fn nvidias_libraries_are_never_given_the_stand_ins_handles() {
    let variable = "STREAMEXECUTOR_TEST_CUDA_LIBRARIES";
    let releases = env::var_os(variable).ok_or(format!("{variable} is not set"));
    let Some(releases) = test_support::needed("cuda", releases) else { return };
    let release: PathBuf = env::split_paths(&releases).next().unwrap();
    let setup = |child: &mut Command, _: &Path| {
        for (variable, name) in
            [("STREAMEXECUTOR_CUBLAS", "libcublas.so"), ("STREAMEXECUTOR_CUFFT", "libcufft.so")]
        {
            let files = ["lib", "lib/stubs"].map(|folder| release.join(folder).join(name));
            child.env(variable, files.iter().find(|file| file.exists()).expect(name));
        }
    };
    in_child(setup, || -> streamexecutor::Result<()> {
        let (libraries, words) = (libraries()?, ["would not use the driver"]);
        assert_fails(libraries.gemm_library(), ErrorKind::Unavailable, &words);
        assert_fails(libraries.fft_library(), ErrorKind::Unavailable, &words);
        Ok(())
    });
}
