//! Runs the suite on every device found and the debug device, or on `STREAMEXECUTOR_DEVICE` alone.
//!
//! A platform without devices is skipped with its reason, unless `STREAMEXECUTOR_REQUIRE` lists it.

mod arrays;
mod dlpack;
mod ecosystem;
mod endless;
#[cfg(unix)]
mod fork;
mod printing;
mod process;

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use streamexecutor::{Device, Platform};
use streamexecutor_conformance::{Outcome, cases};

type Test = fn(&Device) -> Result<(), Failed>;

fn device_trials(device: &Device) -> Vec<Trial> {
    let suite = cases().map(|case| {
        let device = device.clone();
        Trial::ignorable_test(format!("{device}::{case}"), move || match case.run(&device) {
            Outcome::Passed => Ok(Completion::Completed),
            Outcome::Skipped(reason) => Ok(Completion::ignored_with(reason)),
            Outcome::Failed(message) => Err(message.into()),
        })
    });
    let files = [
        arrays::TESTS,
        dlpack::TESTS,
        if device.platform().name() == "Host" { dlpack::HOST_TESTS } else { &[] },
        ecosystem::TESTS,
        process::TESTS,
        printing::TESTS,
        endless::TESTS,
        #[cfg(unix)]
        fork::TESTS,
    ];
    let others = files.into_iter().flatten().map(|&(name, test)| {
        let device = device.clone();
        Trial::test(format!("{device}::{name}"), move || test(&device))
    });
    suite.chain(others).collect()
}

fn platform_trials(platform: &Platform) -> Vec<Trial> {
    let reason = match platform.status() {
        Ok(()) => return platform.devices().iter().flat_map(device_trials).collect(),
        Err(reason) => format!("{} was skipped: {reason}", platform.name()),
    };
    let required = test_support::is_required(platform.name());
    let skip =
        move || if required { Err(reason.into()) } else { Ok(Completion::ignored_with(reason)) };
    vec![Trial::ignorable_test(platform.name().to_lowercase(), skip)]
}

fn main() -> Result<ExitCode, streamexecutor::Error> {
    if let Ok(scenario) = env::var(process::SCENARIO) {
        #[cfg(unix)]
        if let Some(scenario) = scenario.strip_prefix("fork ") {
            return fork::act(scenario).map(|()| ExitCode::SUCCESS);
        }
        if let Some(scenario) = scenario.strip_prefix(printing::PREFIX) {
            return printing::act(scenario).map(|()| ExitCode::SUCCESS);
        }
        return process::act(&scenario).map(|()| ExitCode::SUCCESS);
    }
    let trials = match env::var("STREAMEXECUTOR_DEVICE") {
        Ok(name) => device_trials(&Device::open(&name)?),
        Err(_) => {
            let mut trials = process::host_trials();
            trials.extend(Platform::all().iter().flat_map(platform_trials));
            trials.extend(device_trials(&Device::open("debug")?));
            trials
        }
    };
    // Some cases read a device's memory statistics, so they take turns.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}
