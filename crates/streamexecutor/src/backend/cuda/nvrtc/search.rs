//! Where NVRTC may be installed.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// The library's file name in a major release.
pub(super) fn file_name(major: u32) -> String {
    if cfg!(windows) {
        format!("nvrtc64_{major}0_0.dll")
    } else if cfg!(target_vendor = "apple") {
        format!("libnvrtc.{major}.dylib")
    } else {
        format!("libnvrtc.so.{major}")
    }
}

/// The file name of the library that NVRTC opens when it first compiles.
pub(super) fn builtins_name((major, minor): (u32, u32)) -> String {
    if cfg!(windows) {
        format!("nvrtc-builtins64_{major}{minor}.dll")
    } else {
        format!("libnvrtc-builtins.so.{major}.{minor}")
    }
}

/// The folders to try, the cheapest first. The empty one stands for the loader's own path.
pub(super) fn folders() -> impl Iterator<Item = PathBuf> {
    let packages = std::iter::once_with(python_sites).flatten().flat_map(|site| {
        // PyTorch's wheels for Windows have NVIDIA's libraries inside.
        ["nvidia/cu13", "nvidia/cuda_nvrtc", "torch"].map(|package| site.join(package))
    });
    let inside: &[&str] = if cfg!(windows) {
        &["bin", "bin/x64", "bin/x86_64", "Library/bin", "lib"]
    } else {
        &["lib64", "lib"]
    };
    let installed = toolkits()
        .chain(packages)
        .flat_map(move |root| inside.iter().map(move |folder| root.join(folder)))
        .filter(|folder| folder.is_dir());
    std::iter::once(PathBuf::new()).chain(installed)
}

pub(super) fn toolkits() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let usual = ["/usr/local/cuda", "/usr/local/cuda-13", "/usr/local/cuda-12", "/opt/cuda"];
    named.map(PathBuf::from).chain(usual.map(PathBuf::from)).filter(|root| root.is_absolute())
}

/// Only Python knows where its `pip` installs: that depends on virtual environments, version
/// managers and the distribution.
pub(super) fn python_sites() -> &'static [PathBuf] {
    static SITES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let output = Command::new(PYTHON)
            .args(["-X", "utf8", "-c", "import sys; print(*sys.path, sep='\\n')"])
            .stdin(Stdio::null())
            .output();
        String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default())
            .lines()
            .map(PathBuf::from)
            // Code is never loaded from the working directory, which is on Python's path.
            .filter(|site| site.is_absolute())
            .collect()
    });
    &SITES
}

pub(super) const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
