//! Where NVIDIA's libraries and headers may be installed.

use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, iter};

/// The folders that may hold one of CUDA's libraries, in the order in which NVRTC is looked for.
///
/// `package` is the library's folder under pip's `nvidia` for CUDA 12, such as `cublas`. The first
/// folder is empty, and stands for the loader's own path. Those beside the file that
/// `STREAMEXECUTOR_NVRTC` names come next. Python is run, once, if the iterator gets as far as pip's.
pub(super) fn cuda_library_folders(package: &str) -> impl Iterator<Item = PathBuf> {
    let nvrtc = env::var_os("STREAMEXECUTOR_NVRTC").and_then(|file| path::absolute(file).ok());
    let above = |levels| Some(nvrtc.as_ref()?.ancestors().nth(levels)?.to_owned());
    let (beside, sibling) = (above(1), above(3).map(|nvidia| nvidia.join(package)));
    let packages = iter::once_with(python_sites).flatten().flat_map(move |site| {
        // PyTorch's wheels for Windows have NVIDIA's libraries inside.
        [site.join("nvidia/cu13"), site.join("nvidia").join(package), site.join("torch")]
    });
    let inside: &[&str] = if cfg!(windows) {
        &["bin", "bin/x64", "bin/x86_64", "Library/bin", "lib"]
    } else {
        &["lib64", "lib"]
    };
    let roots = sibling.into_iter().chain(toolkits()).chain(packages);
    let installed = roots.flat_map(move |root| inside.iter().map(move |folder| root.join(folder)));
    let present = beside.into_iter().chain(installed).filter(|it| it.is_dir());
    iter::once(PathBuf::new()).chain(present)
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
