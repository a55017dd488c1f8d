//! Calls NVRTC and `nvdisasm`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, ptr};

use libloading::Library;

use crate::Result;

/// NVIDIA's compiler and disassembler.
pub struct Tools {
    nvrtc: &'static Library,
    nvdisasm: PathBuf,
}

/// What they make of one kernel.
pub struct Build {
    /// NVRTC's output, which `ptxas` optimises again.
    pub ptx: String,
    /// The machine code.
    pub listing: String,
    /// Of each thread.
    pub registers: usize,
    /// The bytes that are stored for lack of registers.
    pub spilled_bytes: usize,
}

impl Tools {
    /// Loads NVRTC for good.
    pub fn new(nvrtc: &Path, nvdisasm: &Path) -> Result<Self> {
        let open = |path: &Path| -> Result<&'static Library> {
            // SAFETY: the caller has named this as NVRTC, whose libraries are safe to load.
            let library = unsafe { Library::new(path) };
            Ok(Box::leak(Box::new(
                library.map_err(|error| format!("cannot load {}: {error}", path.display()))?,
            )))
        };
        // NVRTC opens these by their bare names, and finds them only if they are loaded.
        for file in fs::read_dir(nvrtc.with_file_name(".")).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().contains("builtins.so") {
                open(&file.path())?;
            }
        }
        Ok(Self { nvrtc: open(nvrtc)?, nvdisasm: nvdisasm.into() })
    }

    /// Compiles the kernel `entry` for an architecture such as 90, with one more option. The back end's
    /// is `--fmad=false`.
    pub fn build(
        &self,
        source: &str,
        entry: &str,
        architecture: u32,
        option: &str,
    ) -> Result<Build> {
        let options = [
            option,
            &format!("--gpu-architecture=sm_{architecture}"),
            "--ptxas-options=-v",
            &format!("--ptxas-options=--entry={entry}"),
        ];
        let [log, ptx, cubin] = self.compile(source, options)?;
        let [log, ptx] = [log, ptx].map(|text| {
            CStr::from_bytes_until_nul(&text).map(|text| text.to_string_lossy().into_owned())
        });
        let log = log?;
        let before = |words: &str| {
            let numbers = log
                .match_indices(words)
                .filter_map(|(at, _)| log[..at].rsplit(' ').next()?.parse().ok());
            numbers.max().ok_or_else(|| format!("the log lacks {words:?}: {log}"))
        };
        Ok(Build {
            ptx: ptx?,
            listing: self.disassemble(&cubin)?,
            registers: before(" registers")?,
            spilled_bytes: before(" bytes spill stores")?,
        })
    }

    /// The log, the PTX and the cubin.
    fn compile(&self, source: &str, options: [&str; 4]) -> Result<[Vec<u8>; 3]> {
        type Program = *mut c_void;
        type Texts = *const *const c_char;
        let source = CString::new(source)?;
        let options =
            options.into_iter().map(CString::new).collect::<std::result::Result<Vec<_>, _>>()?;
        let options = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        macro_rules! call {
            ($name:expr, $($argument:expr => $ty:ty),*) => {
                self.nvrtc.get::<unsafe extern "C" fn($($ty),*) -> c_int>($name)?($($argument),*)
            };
        }
        let (mut program, mut outputs) = (ptr::null_mut(), [const { Vec::new() }; 3]);
        // SAFETY: these are the signatures of `nvrtc.h`, and each buffer has the size that it asks for.
        let status = unsafe {
            call!("nvrtcCreateProgram",
                &mut program => *mut Program, source.as_ptr() => *const c_char,
                ptr::null() => *const c_char, 0 => c_int, ptr::null() => Texts, ptr::null() => Texts
            );
            let status = call!("nvrtcCompileProgram", program => Program, 4 => c_int, options.as_ptr() => Texts);
            for (name, output) in ["ProgramLog", "PTX", "CUBIN"].into_iter().zip(&mut outputs) {
                let mut len = 0;
                call!(&*format!("nvrtcGet{name}Size"), program => Program, &mut len => *mut usize);
                output.resize(len + 1, 0);
                call!(&*format!("nvrtcGet{name}"), program => Program, output.as_mut_ptr() => *mut u8);
            }
            call!("nvrtcDestroyProgram", &mut program => *mut Program);
            status
        };
        match status {
            0 => Ok(outputs),
            _ => Err(format!(
                "NVRTC failed with code {status}: {}",
                String::from_utf8_lossy(&outputs[0])
            )
            .into()),
        }
    }

    fn disassemble(&self, cubin: &[u8]) -> Result<String> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, cubin)?;
        let output = Command::new(&self.nvdisasm).arg("--print-code").arg(file.path()).output();
        let program = self.nvdisasm.display();
        let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
        if !output.status.success() {
            return Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}
