//! `streamexecutor check`.

use std::io::Write;
use std::time::Instant;

use streamexecutor::{Device, Platform};
use streamexecutor_conformance::{Case, Outcome, cases};

use crate::Result;
use crate::devices::title;

#[derive(clap::Args)]
pub struct Options {
    /// Only the cases whose names contain this, such as memory:: or atomics
    filter: Option<String>,
    /// Such as host, opencl:0, cuda:0 or debug; may be repeated [default: every device but debug]
    #[arg(short, long, env = "STREAMEXECUTOR_DEVICE")]
    device: Vec<String>,
    /// Leave out the cases whose names contain this, such as huge:: or racy::; may be repeated
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// Only every Nth case from the Kth on, so that N processes can share the work
    #[arg(long, value_name = "K/N", default_value = "1/1", value_parser = parse_part)]
    part: (usize, usize),
}

fn parse_part(text: &str) -> std::result::Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
    numbers.filter(|(k, n)| (1..=*n).contains(k)).ok_or("give K/N with K from 1 to N, such as 2/8")
}

impl Options {
    fn selects(&self, case: &Case) -> bool {
        let name = case.to_string();
        let matches = |filter: &String| name.contains(filter);
        self.filter.iter().all(matches) && !self.skip.iter().any(matches)
    }
}

pub fn run(options: &Options, out: &mut impl Write) -> Result {
    let (first, step) = options.part;
    let cases = cases().filter(|case| options.selects(case));
    let cases: Vec<&Case> = cases.skip(first - 1).step_by(step).collect();
    if cases.is_empty() {
        return Err("no case matches; names look like memory::unequal_lengths_are_refused".into());
    }
    let named = options.device.iter().map(|name| Device::open(name));
    let mut devices = named.collect::<streamexecutor::Result<Vec<_>>>()?;
    if devices.is_empty() {
        for platform in Platform::all() {
            match platform.status() {
                Ok(()) => devices.extend(platform.devices()),
                Err(reason) => writeln!(out, "Not checking {}: {reason}\n", platform.name())?,
            }
        }
    }

    let mut failed = Vec::new();
    for device in &devices {
        let names = check(device, &cases, out)?;
        failed.extend(names.into_iter().map(|case| format!("\n  {case} on {device}")));
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("failed:{}", failed.concat()).into()) }
}

/// Returns the cases that failed.
fn check(device: &Device, cases: &[&Case], out: &mut impl Write) -> Result<Vec<Case>> {
    writeln!(out, "Checking {}", title(device))?;
    let (start, mut skipped, mut failed) = (Instant::now(), 0, Vec::new());
    for (i, &case) in cases.iter().enumerate() {
        // The name comes first, so that it shows if a driver takes the process down.
        write!(out, "[{:3}/{}] {case} ... ", i + 1, cases.len())?;
        out.flush()?;
        match case.run(device) {
            Outcome::Passed => writeln!(out, "ok")?,
            Outcome::Skipped(reason) => {
                skipped += 1;
                writeln!(out, "skipped: {reason}")?;
            }
            Outcome::Failed(message) => {
                failed.push(*case);
                writeln!(out, "FAILED: {message}")?;
            }
        }
    }
    let time = start.elapsed();
    let (passed, failures) = (cases.len() - skipped - failed.len(), failed.len());
    writeln!(
        out,
        "{device}: {passed} passed, {skipped} skipped, {failures} failed in {time:.1?}\n"
    )?;
    Ok(failed)
}
