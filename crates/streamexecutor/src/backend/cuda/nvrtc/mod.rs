//! NVRTC, NVIDIA's run-time compiler, set up for one GPU.

mod cache;
mod explain;
mod job;
mod manner;
mod names;
mod output;
mod program;
mod standard;
mod toolkit;

use std::fmt;
use std::path::{Path, PathBuf};

use self::cache::Cache;
pub(super) use self::job::{Inputs, Job};
pub(super) use self::output::Output;
use self::program::{Program, check};
use self::toolkit::Toolkit;
use super::library;
use super::sys::nvrtc::Api;
use crate::backend::loader;
use crate::backend::nvidia;
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// The major releases that we know, newest first.
const RELEASES: [u32; 2] = [13, 12];

pub(super) struct Compiler {
    api: Api,
    version: (u32, u32),
    target: Target,
    toolkit: Toolkit,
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
            opened.map_err(|reason| tried.push(loader::attempt(&path, &reason))).ok()
        };
        let (found, remedy) = match loader::chosen("STREAMEXECUTOR_NVRTC") {
            Some(path) => ([path].into_iter().find_map(open), "unset STREAMEXECUTOR_NVRTC and "),
            None => {
                // A driver cannot load what a later major release compiles.
                let releases = RELEASES.into_iter().filter(|&major| major <= driver.0);
                let found = nvidia::cuda_library_folders("cuda_nvrtc")
                    .flat_map(|folder| {
                        releases.clone().map(move |major| folder.join(names::file_name(major)))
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
                nvidia::PYTHON
            )
        })
    }

    fn open(path: &Path, capability: (u32, u32), driver: (u32, u32)) -> Result<Self, String> {
        let _pass = library::pass().ok_or("the process is exiting")?;
        // SAFETY: a library of this name, or one that the user chose, is NVRTC.
        let api = unsafe { Api::resolve(loader::open(path)?) }?;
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
        let file = library::file_of(api.nvrtcVersion as _).unwrap_or(path.into());
        // SAFETY: it is a part of NVRTC.
        let _ = unsafe { loader::open(file.with_file_name(names::builtins_name(version))) };
        let toolkit = Toolkit::new(file, version.0);
        Ok(Self { api, version, target, toolkit, cache: Cache::from_env() })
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

    /// Reads the headers of a job.
    pub(super) fn read<'a>(&'a self, job: &'a Job) -> Inputs<'a> {
        Inputs::read(job, &self.toolkit)
    }

    pub(super) fn compile(&self, inputs: &Inputs<'_>) -> Result<Output> {
        let Some(cache) = self.cache.as_ref().filter(|_| !inputs.headers.is_opaque) else {
            return self.run(inputs);
        };
        let key = format!("{self} {}", inputs.key());
        if let Some(output) = cache.get(key.as_bytes()).and_then(|value| Output::decode(&value)) {
            return Ok(output);
        }
        let output = self.run(inputs)?;
        if let Err(error) = cache.put(key.as_bytes(), &output.encode()) {
            log::debug!("a compiled kernel was not cached: {error}");
        }
        Ok(output)
    }

    fn run(&self, inputs: &Inputs<'_>) -> Result<Output> {
        let (name, signs) = (inputs.file_name(), inputs.signs());
        // Some instructions need a target of the user's choosing, such as sm_90a.
        let is_target = |option: &String| {
            ["-arch", "--gpu-architecture"].iter().any(|name| option.trim_start().starts_with(name))
        };
        let mut failures = Vec::new();
        for &manner in inputs.manners(signs) {
            let (mut options, (source, headers)) =
                (inputs.options(manner, signs), inputs.texts(manner, signs));
            if !options.iter().any(is_target) {
                options.push(format!("--gpu-architecture={}", self.target));
            }
            let program = Program::new(&self.api, &name, &source, &headers)?;
            match program.compile(&options, &inputs.job.instances) {
                Err(error) if error.kind() == ErrorKind::Compile => failures.push((manner, error)),
                result => return result,
            }
        }
        let error = explain::likeliest(failures);
        Err(self.with_remedy(error, inputs))
    }

    fn with_remedy(&self, error: Error, inputs: &Inputs<'_>) -> Error {
        let Some(folders) = inputs.toolkit else { return error };
        let missing = explain::missing_header(error.message());
        let remedy = missing.and_then(|header| self.toolkit.remedy(folders, header));
        match remedy.or_else(|| explain::host_code(error.message())) {
            Some(remedy) => error!(Compile, "{remedy}. {error}"),
            None => error,
        }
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
