//! Finding the driver and NVRTC, and doing without them.

use std::fs;
use std::path::Path;
use std::process::Command;

use streamexecutor::{Device, ErrorKind, KernelSpec, Platform, Result};

use crate::harness::{Child, NVRTC, NVRTC_13, REAL_DRIVER, path_in, stand_in};
use crate::support::*;

const DRIVER: &str = "STREAMEXECUTOR_CUDA_DRIVER";

tests! {
    no_driver_is_an_error_that_lists_what_was_tried => |child| child.set(DRIVER, "/none/libcuda.so"),
    a_library_that_is_no_driver_is_refused => |child| child.set(DRIVER, "libm.so.6"),
    a_driver_without_gpus_says_so => |child| child.set("CUDA_SIM_DEVICES", "0"),
    an_old_driver_is_refused => |child| child.set("CUDA_SIM_DRIVER_VERSION", "11080"),
    nvidias_driver_loads[REAL_DRIVER] => |child| child.set(DRIVER, path_in(REAL_DRIVER)),
    versioned_names_are_enough[NVRTC] => |child| {
        link(&stand_in(), &child.folder.join("libcuda.so.1"));
        link_nvrtc(NVRTC, &child.folder);
        child.command.env_remove(DRIVER).env_remove(NVRTC).env("LD_LIBRARY_PATH", &child.folder);
    },
    an_optional_function_may_be_missing => |child| {
        let mut library = fs::read(stand_in()).unwrap();
        while let Some(at) = find(&library, b"\0cuFuncGetParamInfo\0") {
            library[at + 1] = b'_';
        }
        fs::write(child.folder.join("old.so"), library).unwrap();
        child.set(DRIVER, child.folder.join("old.so"));
    },
    without_nvrtc_ptx_runs_and_best_moves_on => |child| child.set(NVRTC, "/none/libnvrtc.so"),
    with_nvrtc_best_takes_the_gpu[NVRTC],
    nvrtc_is_found_in_a_toolkit[NVRTC_13] => |child| {
        link_nvrtc(NVRTC_13, &child.folder.join("toolkit/lib64"));
        child.command.env_remove(NVRTC).env("CUDA_HOME", child.folder.join("toolkit"));
    },
    nvrtc_is_found_in_pips_packages[NVRTC] => |child| {
        link_nvrtc(NVRTC, &child.folder.join("site/nvidia/cuda_nvrtc/lib"));
        child.command.env_remove(NVRTC).env("PYTHONPATH", child.folder.join("site"));
    },
    nvrtc_is_found_in_pytorch[NVRTC] => |child| {
        link_nvrtc(NVRTC, &child.folder.join("site/torch/lib"));
        child.command.env_remove(NVRTC).env("PYTHONPATH", child.folder.join("site"));
    },
    nvrtc_13_is_passed_over_for_an_older_driver[NVRTC, NVRTC_13] => |child| {
        install_both(child);
        child.set("CUDA_SIM_DRIVER_VERSION", "12090");
    },
    nvrtc_13_is_passed_over_for_a_gpu_that_it_dropped[NVRTC, NVRTC_13] => |child| {
        install_both(child);
        child.set("CUDA_SIM_CAPABILITY", "7.0");
    },
}

pub fn link(original: &Path, link: &Path) {
    let status = Command::new("ln").arg("-s").args([original, link]).status().unwrap();
    assert!(status.success());
}

fn link_nvrtc(variable: &str, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for entry in fs::read_dir(path_in(variable).parent().unwrap()).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with("libnvrtc") && name.contains(".so.") {
            link(&entry.path(), &folder.join(name));
        }
    }
}

fn install_both(child: &mut Child) {
    link_nvrtc(NVRTC, &child.folder.join("site/nvidia/cuda_nvrtc/lib"));
    link_nvrtc(NVRTC_13, &child.folder.join("site/nvidia/cu13/lib"));
    child.command.env_remove(NVRTC).env("PYTHONPATH", child.folder.join("site"));
}

fn assert_no_gpu(words: &[&str]) -> Result<()> {
    assert_fails(gpu(), ErrorKind::Unavailable, words);
    assert!(Device::all().iter().all(|device| device.info().compute_capability.is_none()));
    check_saxpy(&Device::best()?)
}

fn no_driver_is_an_error_that_lists_what_was_tried() -> Result<()> {
    assert_no_gpu(&["/none/libcuda.so", "No such file", DRIVER])
}

fn a_library_that_is_no_driver_is_refused() -> Result<()> {
    assert_no_gpu(&["libm.so.6", "no function cuInit"])
}

fn a_driver_without_gpus_says_so() -> Result<()> {
    assert_no_gpu(&["CUDA_ERROR_NO_DEVICE"])
}

fn an_old_driver_is_refused() -> Result<()> {
    assert_no_gpu(&["CUDA 11.8", "CUDA 12"])
}

fn nvidias_driver_loads() -> Result<()> {
    // Whatever this machine has, the answer must come from the driver, past the loading of it.
    match Platform::by_name("cuda")?.status() {
        Ok(()) => assert_eq!(gpu()?.info().vendor, "NVIDIA"),
        result => assert_fails(result, ErrorKind::Unavailable, &["cuInit returned CUDA_ERROR_"]),
    }
    Ok(())
}

fn versioned_names_are_enough() -> Result<()> {
    check_saxpy(&gpu()?)
}

fn an_optional_function_may_be_missing() -> Result<()> {
    check_store(&gpu()?)?;
    // Only the missing function could have told that this is wrong.
    gpu()?.load_foreign::<(u8,)>(&KernelSpec::new("store").ptx((7, 5), STORE_PTX)).map(drop)
}

fn without_nvrtc_ptx_runs_and_best_moves_on() -> Result<()> {
    let words = ["/none/libnvrtc.so", "pip install nvidia-cuda-nvrtc-cu12"];
    assert_fails(gpu()?.load(math::saxpy()), ErrorKind::Unavailable, &words);
    check_store(&gpu()?)?;
    assert_eq!(Device::best()?.info().compute_capability, None);
    check_saxpy(&Device::best()?)
}

fn check_store(device: &Device) -> Result<()> {
    let spec = KernelSpec::new("store").ptx((7, 5), STORE_PTX);
    assert_eq!(run_store(device, &spec)?, 77);
    Ok(())
}

fn with_nvrtc_best_takes_the_gpu() -> Result<()> {
    assert_eq!(Device::best()?, gpu()?);
    Ok(())
}

fn nvrtc_is_found_in_a_toolkit() -> Result<()> {
    check_saxpy(&gpu()?)
}

fn nvrtc_is_found_in_pips_packages() -> Result<()> {
    check_saxpy(&gpu()?)
}

fn nvrtc_is_found_in_pytorch() -> Result<()> {
    check_saxpy(&gpu()?)
}

fn nvrtc_13_is_passed_over_for_an_older_driver() -> Result<()> {
    check_saxpy(&gpu()?)?;
    assert!(find(&fs::read(&cache_files()[0]).unwrap(), b"release 12.").is_some());
    Ok(())
}

fn nvrtc_13_is_passed_over_for_a_gpu_that_it_dropped() -> Result<()> {
    // The stand-in runs no cubin, but one was made.
    assert_fails(gpu()?.load(math::saxpy()), ErrorKind::Unsupported, &["NVRTC 12.", "sm_70"]);
    Ok(())
}
