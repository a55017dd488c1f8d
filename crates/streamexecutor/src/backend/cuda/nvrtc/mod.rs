//! NVRTC, NVIDIA's run-time compiler, set up for one GPU.

mod cache;
mod program;
mod search;

use std::ffi::{CStr, CString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::cache::Cache;
use self::program::{Program, check};
use super::library;
use super::sys::nvrtc::Api;
use crate::Result;
use crate::backend::foreign::HeaderStamp;
use crate::error::error;

/// The major releases that we know, newest first.
const RELEASES: [u32; 2] = [13, 12];

/// A translation unit to compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Job {
    pub(super) source: Arc<str>,
    pub(super) options: Vec<String>,
    /// A kernel as C++ names it, such as `blas::scale<float>`.
    pub(super) name_expression: Option<String>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Output {
    /// A cubin, or PTX.
    pub(super) image: Vec<u8>,
    /// The symbol of the name expression, or empty.
    pub(super) lowered_name: CString,
}

pub(super) struct Compiler {
    api: Api,
    version: (u32, u32),
    target: Target,
    headers: Option<PathBuf>,
    cache: Option<Cache>,
}

/// An architecture, numbered as NVRTC does: 90 is compute capability 9.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    /// Machine code, which every driver of the same major release loads, even an older one.
    Cubin(u32),
    /// PTX, for the driver to finish.
    Ptx(u32),
}

impl Target {
    fn choose((major, minor): (u32, u32), known: &[u32]) -> Option<Self> {
        let device = major * 10 + minor;
        let nearest = known.iter().copied().filter(|&arch| arch <= device).max()?;
        Some(if nearest == device { Self::Cubin(nearest) } else { Self::Ptx(nearest) })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cubin(arch) => write!(f, "sm_{arch}"),
            Self::Ptx(arch) => write!(f, "compute_{arch}"),
        }
    }
}

impl Compiler {
    /// The first NVRTC that suits a GPU and its driver.
    pub(super) fn find(capability: (u32, u32), driver: (u32, u32)) -> Result<Self> {
        let mut tried = Vec::new();
        let open = |path: PathBuf| {
            let opened = Self::open(&path, capability, driver);
            opened.map_err(|reason| tried.push(library::attempt(&path, &reason))).ok()
        };
        let (found, remedy) = match library::chosen("STREAMEXECUTOR_NVRTC") {
            Some(path) => ([path].into_iter().find_map(open), "unset STREAMEXECUTOR_NVRTC and "),
            None => {
                // A driver cannot load what a later major release compiles.
                let releases = RELEASES.into_iter().filter(|&major| major <= driver.0);
                let found = search::folders()
                    .flat_map(|folder| {
                        releases.clone().map(move |major| folder.join(search::file_name(major)))
                    })
                    .filter(|path| path.is_relative() || path.exists())
                    .find_map(open);
                (found, "")
            }
        };
        found.ok_or_else(|| {
            error!(
                Unavailable,
                "no NVRTC to compile kernels for CUDA: tried {}; {remedy}run `{} -m pip install \
                 nvidia-cuda-nvrtc-cu12`",
                tried.join(", "),
                search::PYTHON
            )
        })
    }

    fn open(path: &Path, capability: (u32, u32), driver: (u32, u32)) -> Result<Self, String> {
        let _pass = library::pass().ok_or("the process is exiting")?;
        // SAFETY: a library of this name, or one that the user chose, is NVRTC.
        let api = unsafe { Api::resolve(library::open(path)?) }?;
        let (version, known) = Self::describe(&api).map_err(|error| error.to_string())?;
        if version.0 > driver.0 {
            let (major, minor) = driver;
            return Err(format!("it needs a driver for CUDA {}, not {major}.{minor}", version.0));
        }
        let target = Target::choose(capability, &known).ok_or_else(|| {
            format!("it no longer supports compute capability {}.{}", capability.0, capability.1)
        })?;
        if matches!(target, Target::Ptx(_)) && version > driver {
            return Err(format!(
                "it does not know this GPU, and its PTX needs a driver for CUDA {}.{}, not {}.{}",
                version.0, version.1, driver.0, driver.1
            ));
        }
        // NVRTC opens this by its bare name, which works off the loader's path only if it is open
        // already. If it is elsewhere, NVRTC finds it or says so in its log.
        let _ = library::open(path.with_file_name(search::builtins_name(version)));
        Ok(Self { api, version, target, headers: search::headers(path), cache: Cache::from_env() })
    }

    /// Its version, and the architectures that it knows.
    fn describe(api: &Api) -> Result<((u32, u32), Vec<u32>)> {
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: these only write their arguments, and the list has the length that NVRTC gave.
        unsafe {
            check(api, (api.nvrtcVersion)(&mut major, &mut minor))?;
            check(api, (api.nvrtcGetNumSupportedArchs)(&mut count))?;
            let mut known = vec![0u32; count as usize];
            check(api, (api.nvrtcGetSupportedArchs)(known.as_mut_ptr().cast()))?;
            Ok(((major as u32, minor as u32), known))
        }
    }

    pub(super) fn version(&self) -> (u32, u32) {
        self.version
    }

    /// The state of the files that a job includes, if it includes any.
    pub(super) fn stamp(&self, job: &Job) -> Option<HeaderStamp> {
        HeaderStamp::of(&job.source, self.options(job).iter().map(String::as_str))
    }

    /// Compiles a job that has this [stamp](Self::stamp).
    pub(super) fn compile(&self, job: &Job, stamp: Option<HeaderStamp>) -> Result<Output> {
        // Many stamps never come again, so only code without one is kept on disk.
        let Some(cache) = self.cache.as_ref().filter(|_| stamp.is_none()) else {
            return self.run(job, stamp);
        };
        let key = format!("{self} {job:?}");
        if let Some(value) = cache.get(key.as_bytes())
            && let Ok(name) = CStr::from_bytes_until_nul(&value)
        {
            let image = value[name.count_bytes() + 1..].to_vec();
            return Ok(Output { image, lowered_name: name.into() });
        }
        let output = self.run(job, None)?;
        let value = [output.lowered_name.as_bytes_with_nul(), &output.image].concat();
        if let Err(error) = cache.put(key.as_bytes(), &value) {
            log::debug!("a compiled kernel was not cached: {error}");
        }
        Ok(output)
    }

    fn run(&self, job: &Job, stamp: Option<HeaderStamp>) -> Result<Output> {
        let mut options = self.options(job);
        // With `--pch`, NVRTC takes a header that it has precompiled for the same options as it was.
        options.extend(stamp.map(|stamp| format!("-DSTREAMEXECUTOR_HEADERS=0x{stamp}")));
        Program::new(&self.api, &job.source)?.compile(&options, job.name_expression.as_deref())
    }

    fn options(&self, job: &Job) -> Vec<String> {
        let mut options = job.options.clone();
        // Some instructions need a target of the user's choosing, such as sm_90a.
        let is_target = |option: &String| {
            ["-arch", "--gpu-architecture"].iter().any(|name| option.trim_start().starts_with(name))
        };
        if !options.iter().any(is_target) {
            options.push(format!("--gpu-architecture={}", self.target));
        }
        options.extend(self.headers.iter().map(|folder| format!("-I{}", folder.display())));
        options
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NVRTC {}.{} for {}", self.version.0, self.version.1, self.target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_gpu_gets_a_cubin_and_an_unknown_one_the_nearest_older_ptx() {
        let known = [75, 80, 90, 120];
        assert_eq!(Target::choose((9, 0), &known), Some(Target::Cubin(90)));
        assert_eq!(Target::choose((8, 8), &known), Some(Target::Ptx(80)));
        assert_eq!(Target::choose((20, 0), &known), Some(Target::Ptx(120)));
        assert_eq!(Target::choose((7, 0), &known), None);
    }
}
