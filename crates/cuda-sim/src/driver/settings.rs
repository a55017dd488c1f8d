//! The `CUDA_SIM_*` variables.

use std::path::PathBuf;
use std::time::Duration;

use super::ledger::Injection;
use crate::status::Status;

pub struct Settings {
    pub devices: i32,
    pub memory: u64,
    pub capability: (u32, u32),
    pub driver_version: u32,
    pub max_pitch: u32,
    pub delay: Duration,
    pub no_work: bool,
    pub injection: Option<Injection>,
    pub log: bool,
    pub report: Option<PathBuf>,
    /// The first variable that made no sense. `cuInit` fails, so that no test runs without it.
    pub malformed: Option<String>,
}

fn read<T>(name: &str, malformed: &mut Option<String>, parse: fn(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(parse);
    if value.is_none() {
        malformed.get_or_insert(format!("{name}={} is not understood", text.display()));
    }
    value
}

fn number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn switch(text: &str) -> Option<bool> {
    matches!(text, "0" | "1").then_some(text == "1")
}

fn capability(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((number(major)?, number(minor)?))
}

fn injection(text: &str) -> Option<Injection> {
    let [name, nth, code] = text.split(':').collect::<Vec<_>>().try_into().ok()?;
    Injection::new(Some(name).filter(|name| *name != "*"), number(nth)?, Status(number(code)?))
}

impl Default for Settings {
    fn default() -> Self {
        let bad = &mut None;
        Self {
            devices: read("CUDA_SIM_DEVICES", bad, number::<u8>).unwrap_or(2).into(),
            memory: read("CUDA_SIM_MEMORY", bad, number).unwrap_or(8 << 30),
            capability: read("CUDA_SIM_CAPABILITY", bad, capability).unwrap_or((20, 0)),
            driver_version: read("CUDA_SIM_DRIVER_VERSION", bad, number).unwrap_or(13_000),
            max_pitch: read("CUDA_SIM_MAX_PITCH", bad, number).unwrap_or(i32::MAX as u32),
            delay: Duration::from_millis(read("CUDA_SIM_DELAY_MS", bad, number).unwrap_or(100)),
            no_work: read("CUDA_SIM_NO_WORK", bad, switch).unwrap_or(false),
            injection: read("CUDA_SIM_FAIL", bad, injection),
            log: read("CUDA_SIM_LOG", bad, switch).unwrap_or(false),
            report: std::env::var_os("CUDA_SIM_REPORT").map(PathBuf::from),
            malformed: bad.take(),
        }
    }
}

impl Settings {
    /// The newest PTX ISA that this driver version compiles.
    pub fn ptx_version(&self) -> (u32, u32) {
        match (self.driver_version / 1000, self.driver_version % 1000 / 10) {
            // CUDA 12.6 brought no new ISA.
            (12, minor @ 6..) => (8, minor - 1),
            (major, minor) => (major.saturating_sub(4), minor),
        }
    }

    /// The capability as PTX targets write it.
    pub fn architecture(&self) -> u32 {
        self.capability.0 * 10 + self.capability.1
    }
}
