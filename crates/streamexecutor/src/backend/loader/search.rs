//! Finding the libraries' files.

use std::env::{self, consts::DLL_SUFFIX};
use std::error::Error as _;
use std::ffi::c_void;
use std::iter;
use std::path::{Path, PathBuf};

use libloading::Library;
use streamexecutor::backend::cuda_library_folders;
use streamexecutor::{Device, Error, ErrorKind, Result};

use super::sys::function;

/// A library that has started.
pub struct Found<T> {
    pub file: PathBuf,
    pub library: T,
}

/// One of CUDA's libraries.
pub struct Nvidia {
    pub title: &'static str,
    pub variable: &'static str,
    /// The name of its file, and of its folder in pip's packages.
    pub stem: &'static str,
    /// The versions in its file's name, for CUDA 12 and 13.
    pub versions: [u32; 2],
    /// The stem of a library of the same version that it links.
    pub companion: Option<&'static str>,
}

/// Makes a handle of a library, or says why it cannot.
type Start<'a, T> = &'a dyn Fn(&'static Library) -> Result<T, String>;

impl Nvidia {
    /// The first that suits the device and starts.
    pub fn find<T>(&self, device: &Device, start: Start<'_, T>) -> Result<Found<T>> {
        let info = device.info();
        // CUDA 13 needs a driver of its own, and has no code for GPUs before Turing.
        let takes_13 =
            !info.driver.starts_with("CUDA 12.") && info.compute_capability >= Some((7, 5));
        let versions = &self.versions[..1 + usize::from(takes_13)];
        let mut files = cuda_library_folders(self.stem)
            .flat_map(|folder| {
                versions.iter().rev().map(move |&it| folder.join(file_name(self.stem, it)))
            })
            .filter(|file| file.is_relative() || file.exists());
        let try_file = |file: &Path| {
            // Windows does not look beside a library for those that it links.
            if let (Some(companion), Some(name), true) =
                (self.companion, file.file_name(), cfg!(windows))
            {
                _ = open(
                    &file.with_file_name(name.to_string_lossy().replace(self.stem, companion)),
                );
            }
            let library = open(file)?;
            check_driver(library)?;
            start(library)
        };
        let remedy = format!("run `pip install nvidia-{}-cu12`", self.stem);
        first(self.title, self.variable, &mut files, &remedy, &try_file)
    }
}

#[inline]
fn file_name(stem: &str, version: u32) -> String {
    if cfg!(windows) {
        format!("{stem}64_{version}.dll")
    } else {
        format!("lib{stem}.so.{version}")
    }
}

pub fn clblast<T>(start: Start<'_, T>) -> Result<Found<T>> {
    let plain = format!("libclblast{DLL_SUFFIX}");
    let names = [if cfg!(windows) { "clblast.dll" } else { "libclblast.so.1" }, &plain];
    let conda = env::var_os("CONDA_PREFIX").map(PathBuf::from).filter(|it| it.is_absolute());
    let conda = conda.map(|prefix| prefix.join(if cfg!(windows) { "Library/bin" } else { "lib" }));
    let folders = iter::once(PathBuf::new()).chain(conda);
    let mut files = folders.flat_map(|folder| names.map(|name| folder.join(name)));
    let try_file = |file: &Path| start(open(file)?);
    first("CLBlast", "STREAMEXECUTOR_CLBLAST", &mut files, "install CLBlast", &try_file)
}

/// Tries the file that `variable` names, or else each of `files`.
fn first<T>(
    title: &str,
    variable: &str,
    files: &mut dyn Iterator<Item = PathBuf>,
    remedy: &str,
    try_file: &dyn Fn(&Path) -> Result<T, String>,
) -> Result<Found<T>> {
    let unavailable = |reason: String| {
        log::info!("no {title}: {reason}");
        Err(Error::new(ErrorKind::Unavailable, format!("no {title}: {reason}")))
    };
    let (files, remedy) = match chosen(variable) {
        Some(file) if file.as_os_str() == "none" => {
            return unavailable(format!("{variable} is none"));
        }
        Some(file) => (&mut iter::once(file) as _, format!("correct or unset {variable}")),
        None => (files, format!("{remedy}, or name its file in {variable}")),
    };
    let mut tried = String::new();
    for file in files {
        match try_file(&file) {
            Ok(library) => return Ok(Found { file, library }),
            Err(reason) => {
                let file = file.display().to_string();
                let reason = reason.trim_start_matches(&file).trim_start_matches(": ");
                tried += &format!("{} {file} ({reason})", if tried.is_empty() { "" } else { "," });
            }
        }
    }
    unavailable(format!("tried{tried}; {remedy}"))
}

#[inline]
fn chosen(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|file| !file.is_empty()).map(PathBuf::from)
}

/// Opens a library for good: these register exit handlers, which need their code.
#[inline]
pub fn open(file: &Path) -> Result<&'static Library, String> {
    // SAFETY: callers pass the names of these libraries and their driver, or a file that the user
    // chose as one, and those may be initialised at any time.
    match unsafe { Library::new(file.as_os_str()) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(error.source().unwrap_or(&error).to_string()),
    }
}

/// Refuses a library that would take our streams and addresses to another driver than ours.
///
/// A library calls the driver that it links, if any. NVIDIA's open the system's by its name.
#[inline]
fn check_driver(library: &'static Library) -> Result<(), String> {
    let Some(ours) = chosen("STREAMEXECUTOR_CUDA_DRIVER") else { return Ok(()) };
    // SAFETY: the address is only compared.
    let identify = |library| unsafe { function::<*const c_void>(library, "cuInit") };
    let system = Path::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" });
    let theirs = identify(library).or_else(|_| identify(open(system)?));
    if theirs == Ok(identify(open(&ours)?)?) {
        Ok(())
    } else {
        Err("it would not use the driver that STREAMEXECUTOR_CUDA_DRIVER names".into())
    }
}
