//! When NCCL is used, where it is found, and what is said when it is not.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use streamexecutor::{ErrorKind, Result};
use test_support::child::{calls, in_child, stand_in};

use crate::{count, group_on};

#[track_caller]
fn assert_staged(devices: &[&str], words: &str) -> Result<()> {
    let ranks = group_on(devices)?;
    for (rank, sum) in ranks.iter().zip(count(&ranks)?) {
        let reason = rank.nccl_library().unwrap_err();
        assert!(
            reason.kind() == ErrorKind::Unavailable && reason.message().contains(words),
            "{reason}"
        );
        assert_eq!(sum?, [ranks.len() as u32]);
    }
    assert_eq!(calls(c"ncclGetVersion"), 0);
    Ok(())
}

#[test]
fn it_is_loaded_only_for_several_ranks_with_a_gpu_each() {
    in_child(
        |_, _| (),
        || {
            assert_staged(&["cuda:0"], "one rank")?;
            assert_staged(&["cuda:0", "cuda:1", "host"], "rank 2 is not on a CUDA GPU")?;
            assert_staged(&["cuda:1", "cuda:0", "cuda:1"], "ranks 0 and 2 are on one GPU")
        },
    );
}

#[test]
fn a_variable_turns_it_off() {
    let setup = |child: &mut Command, _: &Path| _ = child.env("STREAMEXECUTOR_NCCL", "none");
    in_child(setup, || assert_staged(&["cuda:0", "cuda:1"], "STREAMEXECUTOR_NCCL is none"));
}

fn assert_found(variable: &str, file: &str) {
    let setup = |child: &mut Command, folder: &Path| {
        fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        symlink(stand_in(), folder.join(file)).unwrap();
        child.env_remove("STREAMEXECUTOR_NCCL").env(variable, folder);
    };
    in_child(setup, || -> Result<()> {
        assert!(group_on(&["cuda:0", "cuda:1"])?[1].nccl_library()?.ends_with(file));
        Ok(())
    });
}

#[test]
fn pips_package_is_found() {
    assert_found("PYTHONPATH", "nvidia/nccl/lib/libnccl.so.2");
}

#[test]
fn condas_package_is_found() {
    assert_found("CONDA_PREFIX", "lib/libnccl.so.2");
}
