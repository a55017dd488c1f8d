//! Runs each test in a child process, and checks the stand-in's report when that has exited.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::time::Duration;
use std::{env, fs, panic, thread};

use libtest_mimic::{Arguments, Failed, Trial};

const CHILD: &str = "CUDA_TESTS_CHILD";
const MUST_NOT_LEAK: &str = "CUDA_TESTS_MUST_NOT_LEAK";
const HANG: Duration = Duration::from_secs(900);

pub const NVRTC: &str = "STREAMEXECUTOR_NVRTC";
pub const NVRTC_13: &str = "STREAMEXECUTOR_TEST_NVRTC_13";
pub const CANDLE: &str = "STREAMEXECUTOR_TEST_CANDLE_KERNELS";
pub const CONDA: &str = "STREAMEXECUTOR_TEST_CONDA_CUDA";
pub const NVDISASM: &str = "STREAMEXECUTOR_TEST_NVDISASM";
pub const REAL_DRIVER: &str = "STREAMEXECUTOR_TEST_REAL_DRIVER";

pub struct Test {
    pub path: &'static str,
    pub run: fn() -> streamexecutor::Result<()>,
    /// The variables that it is skipped without.
    pub needs: &'static [&'static str],
    pub setup: fn(&mut Child),
}

/// Lists a file's tests, as `name [needed variables] => setup`.
macro_rules! tests {
    (@setup) => { |_| () };
    (@setup $setup:expr) => { $setup };
    ($($name:ident $([$($need:expr),*])? $(=> $setup:expr)?,)*) => {
        pub const TESTS: &[crate::harness::Test] = &[$(crate::harness::Test {
            path: concat!(module_path!(), "::", stringify!($name)),
            run: $name,
            needs: &[$($($need),*)?],
            setup: tests!(@setup $($setup)?),
        }),*];
    };
}

/// The process that a test is about to run in.
pub struct Child {
    pub command: Command,
    /// Its working directory, which starts empty.
    pub folder: PathBuf,
    /// Whether it exits with objects alive on purpose.
    pub leaks: bool,
}

impl Child {
    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) {
        self.command.env(variable, value);
    }
}

pub fn stand_in() -> PathBuf {
    env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}cuda_sim{DLL_SUFFIX}"))
}

pub fn path_in(variable: &str) -> PathBuf {
    env::var_os(variable).expect(variable).into()
}

pub fn main(files: &[&'static [Test]]) -> ExitCode {
    let mut tests = files.iter().copied().flatten();
    if let Ok(path) = env::var(CHILD) {
        return run_here(tests.find(|test| test.path == path).unwrap());
    }
    let required = test_support::is_required("cuda");
    let trials = tests.map(|test| {
        let name = test.path.split_once("::").unwrap().1;
        let trial = Trial::test(name, move || run_in_child(test));
        match test.needs.iter().find(|variable| env::var_os(variable).is_none()) {
            _ if !cfg!(target_os = "linux") => {
                trial.with_kind("needs Linux").with_ignored_flag(true)
            }
            None => trial,
            Some(variable) => Trial::test(name, move || Err(format!("set {variable}").into()))
                .with_kind(format!("needs {variable}"))
                .with_ignored_flag(!required),
        }
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn run_here(test: &Test) -> ExitCode {
    // As in a `panic = "abort"` build, no panic can be caught and hidden.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::abort()
    }));
    thread::spawn(|| {
        thread::sleep(HANG);
        eprintln!("hung");
        process::abort()
    });
    (test.run)().unwrap();
    if env::var_os(MUST_NOT_LEAK).is_some() {
        // The report says what is left.
        crate::sim::frees_every_handle();
    }
    ExitCode::SUCCESS
}

fn run_in_child(test: &Test) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let report = folder.path().join("report");
    let mut command = Command::new(env::current_exe()?);
    command.current_dir(&folder).env_remove("STREAMEXECUTOR_DEVICE");
    let mut child = Child { command, folder: folder.path().into(), leaks: false };
    child.set(CHILD, test.path);
    child.set("STREAMEXECUTOR_CUDA_DRIVER", stand_in());
    child.set("STREAMEXECUTOR_CACHE_DIR", folder.path().join("cache"));
    child.set("CUDA_SIM_REPORT", &report);
    (test.setup)(&mut child);
    if !child.leaks {
        child.set(MUST_NOT_LEAK, "1");
    }

    let output = child.command.output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        return Err(format!("{}\n{printed}", output.status).into());
    }
    if child.leaks && !printed.is_empty() {
        return Err(format!("the exit was not silent: {printed}").into());
    }
    check_report(&report, child.leaks)
}

fn check_report(path: &Path, leaks: bool) -> Result<(), Failed> {
    // Some tests load a second copy of the stand-in, and each copy reports.
    let report = fs::read_to_string(path).unwrap_or_default();
    let counts =
        report.lines().filter(|line| line.starts_with("context=")).flat_map(|line| line.split(' '));
    let mut nonzero = counts.filter_map(|count| count.split_once('=')).filter(|(_, n)| *n != "0");
    let is_bad = |(name, _)| name == "violations" || (name != "calls" && !leaks);
    match nonzero.any(is_bad) || report.contains("violation:") {
        true => Err(format!("the stand-in reports:\n{report}").into()),
        false => Ok(()),
    }
}
