//! The CUDA toolkit's headers, which installers spread over several folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use crate::backend::nvidia;

/// A part of the toolkit that can be installed alone.
struct Package {
    /// A header that shows it to be there.
    marker: &'static str,
    /// How the names of its headers start.
    starts: &'static [&'static str],
    /// For CUDA 12, and for later releases.
    pip: [&'static str; 2],
    conda: &'static str,
}

/// Every header is in the first that has its start. The last alone is seldom needed.
const PACKAGES: [Package; 4] = [
    Package {
        marker: "cuda_fp16.h",
        starts: &[
            "cooperative_groups",
            "cuComplex.h",
            "cuda_awbarrier",
            "cuda_bf16",
            "cuda_device_",
            "cuda_fp",
            "cuda_pipeline",
            "device_",
            "library_types.h",
            "math_constants.h",
            "mma.h",
            "sm_",
            "surface_",
            "texture_",
        ],
        pip: ["nvidia-cuda-runtime-cu12", "nvidia-cuda-runtime"],
        conda: "cuda-cudart-dev",
    },
    Package {
        marker: "crt/mma.h",
        starts: &["crt/"],
        pip: ["nvidia-cuda-nvcc-cu12", "nvidia-cuda-crt"],
        conda: "cuda-crt",
    },
    Package {
        marker: "cuda/std/limits",
        starts: &["cub/", "cuda/", "nv/", "thrust/"],
        pip: ["nvidia-cuda-cccl-cu12", "nvidia-cuda-cccl"],
        conda: "cuda-cccl",
    },
    Package {
        marker: "curand_kernel.h",
        starts: &["curand.h", "curand_"],
        pip: ["nvidia-curand-cu12", "nvidia-curand"],
        conda: "libcurand-dev",
    },
];

/// The parts of an `include` folder: libcu++ has its own from CUDA 13 on, and with conda on Windows.
const INSIDE: [&str; 4] = ["", "cccl", "targets/x64", "targets/x64/cccl"];

/// The folders for one NVRTC.
pub(super) struct Toolkit {
    library: PathBuf,
    major: u32,
    near: OnceLock<Folders>,
    /// With pip's too, which it takes a run of Python to find.
    all: OnceLock<Folders>,
}

/// In the order of the search. With its time, a folder tells when a package has been replaced.
#[derive(Clone, Debug, Default)]
pub(super) struct Folders(Vec<(PathBuf, Option<SystemTime>)>);

impl Toolkit {
    pub(super) fn new(library: PathBuf, major: u32) -> Self {
        Self { library, major, near: OnceLock::new(), all: OnceLock::new() }
    }

    /// The folders for a source that includes these headers, which it does not have itself.
    pub(super) fn folders<'n>(&self, wanted: impl Iterator<Item = &'n str>) -> &Folders {
        let near = self.near.get_or_init(|| {
            // The library may be a link to one in a toolkit.
            let libraries: Vec<_> =
                [self.library.clone()].into_iter().chain(self.library.canonicalize()).collect();
            // From `lib`, `bin/x64` or `lib/x86_64-linux-gnu`, and from `torch/lib` to Python's packages.
            let beside = libraries.iter().flat_map(|library| library.ancestors().skip(2).take(3));
            let roots = beside.filter(|root| root.is_absolute()).map(PathBuf::from);
            self.add(Folders::default(), roots.chain(nvidia::toolkits()))
        });
        let has_the_usual = PACKAGES[..3].iter().all(|package| near.has(package.marker));
        let mut wanted = wanted.filter_map(Package::of);
        if wanted.all(|package| has_the_usual && near.has(package.marker)) {
            return near;
        }
        self.all.get_or_init(|| self.add(near.clone(), nvidia::python_sites().iter().cloned()))
    }

    /// Adds each folder under `roots` that has a package which is still missing.
    fn add(&self, mut folders: Folders, roots: impl Iterator<Item = PathBuf>) -> Folders {
        let wheels: &[&str] = match self.major {
            12 => &["cuda_runtime", "cuda_nvcc", "cuda_cccl", "curand"],
            _ => &[&format!("cu{}", self.major)],
        };
        let target = if cfg!(target_arch = "aarch64") { "sbsa-linux" } else { "x86_64-linux" };
        for root in roots {
            let conda = [root.join("targets").join(target), root.join("Library")];
            let wheels = wheels.iter().map(|wheel| root.join("nvidia").join(wheel));
            let installed = [root.clone()].into_iter().chain(conda).chain(wheels);
            let includes = installed.map(|folder| folder.join("include"));
            for include in includes.filter(|folder| release(folder).is_none_or(|r| r == self.major))
            {
                for folder in
                    INSIDE.map(|inside| include.join(inside).components().collect::<PathBuf>())
                {
                    let is_new = |name| folder.join(name).is_file() && !folders.has(name);
                    if PACKAGES.iter().any(|package| is_new(package.marker)) {
                        let time = folder.metadata().and_then(|folder| folder.modified()).ok();
                        folders.0.push((folder, time));
                    }
                }
            }
        }
        folders
    }

    /// What to install for a header, if it is the toolkit's and its package is missing.
    pub(super) fn remedy(&self, folders: &Folders, header: &str) -> Option<String> {
        let package = Package::of(header).filter(|package| !folders.has(package.marker))?;
        let (major, pip) = (self.major, package.pip[usize::from(self.major > 12)]);
        let pinned = if major > 12 && pip.starts_with("nvidia-cuda-") {
            format!("=={major}.*")
        } else {
            String::new()
        };
        Some(format!(
            "`{header}` is a header of CUDA {major} that is not installed; run `{} -m pip install \
             \"{pip}{pinned}\"`, or install conda's `{}`, or set CUDA_HOME to a toolkit",
            nvidia::PYTHON,
            package.conda
        ))
    }
}

impl Package {
    fn of(header: &str) -> Option<&'static Self> {
        PACKAGES.iter().find(|package| package.starts.iter().any(|start| header.starts_with(start)))
    }
}

impl Folders {
    pub(super) fn iter(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(folder, _)| &**folder)
    }

    pub(super) fn has(&self, header: &str) -> bool {
        self.iter().any(|folder| folder.join(header).is_file())
    }
}

/// The major release of the headers in a folder, if it has the one that says.
fn release(include: &Path) -> Option<u32> {
    let header = fs::read(include.join("cuda_runtime_api.h")).ok()?;
    let text = String::from_utf8_lossy(&header);
    let version = text.split_once("#define CUDART_VERSION")?.1.split_whitespace().next()?;
    Some(version.parse::<u32>().ok()? / 1000)
}
