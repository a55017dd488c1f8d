//! Finding a library's file.

use std::ffi::c_void;
use std::iter;
use std::path::{Path, PathBuf};

use super::{Library, attempt, chosen, function, open};
use crate::backend::nvidia::cuda_library_folders;
use crate::{DeviceInfo, Error, ErrorKind, Result};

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
    /// The versions in its file's name, for CUDA 12 and, if that differs, for 13.
    pub versions: &'static [u32],
    /// The stem of a library of the same version that it links.
    pub companion: Option<&'static str>,
}

/// Makes a handle of a library, or says why it cannot.
pub type Start<'a, T> = &'a dyn Fn(&'static Library) -> Result<T, String>;

impl Nvidia {
    /// The first that suits the device and starts.
    ///
    /// # Safety
    ///
    /// The names are those of one of NVIDIA's libraries.
    pub unsafe fn find<T>(&self, info: &DeviceInfo, start: Start<'_, T>) -> Result<Found<T>> {
        // CUDA 13 needs a driver of its own, and has no code for GPUs before Turing.
        let takes_13 =
            !info.driver.starts_with("CUDA 12.") && info.compute_capability >= Some((7, 5));
        let versions = if takes_13 { self.versions } else { &self.versions[..1] };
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
                let name = name.to_string_lossy().replace(self.stem, companion);
                // SAFETY: the caller's contract.
                _ = unsafe { open(file.with_file_name(name)) };
            }
            // SAFETY: the caller's contract.
            let library = unsafe { open(file) }?;
            check_driver(library)?;
            start(library)
        };
        let remedy = format!("run `pip install nvidia-{}-cu12`", self.stem);
        first(self.title, self.variable, &mut files, &remedy, &try_file)
    }
}

fn file_name(stem: &str, version: u32) -> String {
    if cfg!(windows) {
        format!("{stem}64_{version}.dll")
    } else {
        format!("lib{stem}.so.{version}")
    }
}

/// Tries the file that `variable` names, or else each of `files`.
pub fn first<T>(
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
    let mut tried = Vec::new();
    for file in files {
        match try_file(&file) {
            Ok(library) => return Ok(Found { file, library }),
            Err(reason) => tried.push(attempt(&file, &reason)),
        }
    }
    unavailable(format!("tried {}; {remedy}", tried.join(", ")))
}

/// Refuses a library that would take our streams and addresses to another driver than ours.
///
/// A library calls the driver that it links, if any. NVIDIA's open the system's by its name.
fn check_driver(library: &'static Library) -> Result<(), String> {
    let Some(ours) = chosen("STREAMEXECUTOR_CUDA_DRIVER") else { return Ok(()) };
    // SAFETY: the address is only compared.
    let identify = |library| unsafe { function::<*const c_void>(library, "cuInit") };
    // SAFETY: both are CUDA drivers.
    let open = |driver: &Path| unsafe { open(driver) };
    let system = Path::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" });
    let theirs = identify(library).or_else(|_| identify(open(system)?));
    if theirs == Ok(identify(open(&ours)?)?) {
        Ok(())
    } else {
        Err("it would not use the driver that STREAMEXECUTOR_CUDA_DRIVER names".into())
    }
}
