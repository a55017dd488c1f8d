//! Compares the declarations with NVIDIA's header and library.

use std::env;
use std::mem::offset_of;

use streamexecutor::backend::loader;
use test_support::header::{assertions, compile, paths_in};

use super::library::Nccl;
use super::sys::*;

/// Folders with NCCL's `include` and `lib`.
const RELEASES: &str = "STREAMEXECUTOR_TEST_NCCL";

#[test]
fn declarations_agree_with_nccls_header() {
    macro_rules! fields {
        ($($field:ident)*) => {
            [$(format!("offsetof(ncclConfig_t, {}) == {}", stringify!($field), offset_of!(ncclConfig_t, $field))),*]
        };
    }
    let others = [
        format!(
            "sizeof(ncclUniqueId) == {} && alignof(ncclUniqueId) == 1",
            size_of::<ncclUniqueId>()
        ),
        format!("offsetof(ncclConfig_t, minCTAs) == {}", size_of::<ncclConfig_t>()),
        format!("config.magic == {NCCL_API_MAGIC}"),
        "std::is_same<decltype(ncclGetLastError), const char *(ncclComm_t)>()".into(),
    ];
    let mut text = assertions("nccl.h", &DECLARED, |_| "1");
    text += "constexpr ncclConfig_t config = NCCL_CONFIG_INITIALIZER;\n";
    for fact in fields!(size magic version blocking cgaClusterSize).iter().chain(&others) {
        text += &format!("static_assert({fact});\n");
    }
    for release in paths_in("cuda", RELEASES) {
        let cuda = paths_in("cuda", "STREAMEXECUTOR_TEST_CONDA_CUDA");
        let mut folders: Vec<_> =
            cuda.iter().map(|it| it.join("targets/x86_64-linux/include")).collect();
        folders.push(release.join("include"));
        if let Some(log) = compile(&text, &env::join_paths(folders).unwrap()) {
            panic!("with {}:\n{log}", release.display());
        }
    }
}

#[test]
fn the_real_library_has_every_function_and_gives_its_version() {
    for release in paths_in("cuda", RELEASES) {
        // SAFETY: it is NCCL.
        unsafe { Nccl::resolve(loader::open(release.join("lib/libnccl.so.2")).unwrap()) }.unwrap();
    }
}
