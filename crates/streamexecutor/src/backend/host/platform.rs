//! Describing the host, and its settings.

use std::num::NonZero;
use std::sync::{LazyLock, OnceLock};

use super::device::Device;
use crate::backend::cpu::MAX_SHARED_BYTES;
use crate::backend::ir::MAX_BLOCK_THREADS;
use crate::codegen::Isa;
use crate::error::error;
use crate::{DeviceInfo, DeviceKind, Result, backend};

const MAX_THREADS: usize = 1024;

/// From the worst to the best.
const ISAS: [(&str, Isa); 3] =
    [("baseline", Isa::Baseline), ("avx2", Isa::Avx2), ("avx512", Isa::Avx512)];

pub fn platform() -> impl backend::Platform {
    Platform(OnceLock::new())
}

/// The settings are those of the first probe that succeeds, so that they match its description.
struct Platform(OnceLock<Settings>);

#[derive(Clone, Copy)]
pub struct Settings {
    pub threads: usize,
    pub isa: Isa,
}

impl Platform {
    fn settings(&self) -> Result<Settings> {
        if let Some(settings) = self.0.get() {
            return Ok(*settings);
        }
        let setting = |name| Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned());
        let threads = parse_threads(&setting("STREAMEXECUTOR_HOST_THREADS").unwrap_or_default())?;
        let isa = parse_isa(&setting("STREAMEXECUTOR_HOST_ISA").unwrap_or_default())?;
        Ok(*self.0.get_or_init(|| Settings { threads, isa }))
    }
}

impl backend::Platform for Platform {
    fn name(&self) -> &str {
        "Host"
    }

    fn probe(&self) -> Result<Vec<DeviceInfo>> {
        let Settings { threads, isa } = self.settings()?;
        Ok(vec![DeviceInfo {
            driver: concat!("streamexecutor ", env!("CARGO_PKG_VERSION")).into(),
            compute_units: threads,
            memory_bytes: memory_bytes(),
            max_alloc_bytes: memory_bytes(),
            max_block_threads: MAX_BLOCK_THREADS,
            max_block: [MAX_BLOCK_THREADS; 3],
            max_shared_bytes: MAX_SHARED_BYTES,
            has_f64: true,
            has_atomics64: true,
            exact_math: true,
            isa: ISAS.iter().find(|(_, known)| *known == isa).map(|(name, _)| *name),
            ..DeviceInfo::new(processor_name(), DeviceKind::Cpu)
        }])
    }

    fn open(&self, _ordinal: usize) -> Result<Box<dyn backend::Device>> {
        Ok(Box::new(Device::open(self.settings()?)?))
    }
}

fn parse_threads(text: &str) -> Result<usize> {
    if text.is_empty() {
        return Ok(std::thread::available_parallelism().map_or(1, NonZero::get));
    }
    text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count)).ok_or_else(|| {
        error!(
            InvalidArgument,
            "STREAMEXECUTOR_HOST_THREADS is {text:?}; set it to a number from 1 to {MAX_THREADS}"
        )
    })
}

fn parse_isa(text: &str) -> Result<Isa> {
    let named = |(name, _): &(&str, Isa)| name.eq_ignore_ascii_case(text);
    let supported = ISAS.into_iter().filter(|(_, isa)| isa.is_supported());
    let chosen = supported.clone().rfind(|known| text.is_empty() || named(known));
    chosen.map(|(_, isa)| isa).ok_or_else(|| {
        let names = supported.map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        let start = format!("STREAMEXECUTOR_HOST_ISA is {text:?}");
        if ISAS.iter().any(named) {
            error!(Unsupported, "{start}, which this processor lacks; it has {names}")
        } else {
            error!(InvalidArgument, "{start}; set it to one of {names}")
        }
    })
}

#[cfg(target_arch = "x86_64")]
fn processor_name() -> String {
    let words = (0x8000_0002..=0x8000_0004).map(std::arch::x86_64::__cpuid);
    let words: Vec<u32> = words.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]).collect();
    String::from_utf8_lossy(bytemuck::cast_slice(&words)).trim_matches(['\0', ' ']).into()
}

#[cfg(not(target_arch = "x86_64"))]
fn processor_name() -> String {
    format!("{} processor", std::env::consts::ARCH)
}

/// The size of the machine's memory. The system would promise more, and kill the process for
/// using it.
pub fn memory_bytes() -> usize {
    static BYTES: LazyLock<usize> =
        LazyLock::new(|| installed_memory().unwrap_or(isize::MAX as usize / 2));
    *BYTES
}

#[cfg(unix)]
fn installed_memory() -> Option<usize> {
    // SAFETY: `sysconf` takes any name, and touches no memory of ours.
    let value = |name| usize::try_from(unsafe { libc::sysconf(name) }).ok();
    value(libc::_SC_PHYS_PAGES)?.checked_mul(value(libc::_SC_PAGESIZE)?)
}

#[cfg(windows)]
fn installed_memory() -> Option<usize> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetPhysicallyInstalledSystemMemory(kibibytes: &mut u64) -> i32;
    }
    let mut kibibytes = 0;
    (GetPhysicallyInstalledSystemMemory(&mut kibibytes) != 0).then_some(kibibytes as usize * 1024)
}

#[cfg(not(any(unix, windows)))]
fn installed_memory() -> Option<usize> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_settings_name_the_variable_and_what_it_takes() {
        for text in ["0", "-1", "two", "1025"] {
            let error = parse_threads(text).unwrap_err().to_string();
            assert!(error.contains("STREAMEXECUTOR_HOST_THREADS") && error.contains("1 to 1024"));
        }
        let error = parse_isa("sse9").unwrap_err().to_string();
        assert!(error.contains("STREAMEXECUTOR_HOST_ISA") && error.contains("baseline"));
        assert_eq!(parse_threads("3").unwrap(), 3);
        assert_eq!(parse_isa("Baseline").unwrap(), Isa::Baseline);
    }
}
