//! Builds the programs whose barriers are removed, and runs them.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;

use super::probe;
use crate::patch::{self, Edit};
use crate::{Result, toolchain};

/// Each is a file, some text that it holds once, and what the copy has instead.
const EDITS: [(&str, &str, &str); 12] = [
    (
        "crates/streamexecutor/src/lib.rs",
        "pub mod backend;",
        "pub mod backend; #[allow(missing_docs)] \
         #[path = \"../../kernel-fuzz/src/bin/kernel-fuzz/barriers/probe.rs\"] pub mod probe;",
    ),
    // Both the debug device and the OpenCL C start from this.
    (
        "crates/streamexecutor/src/backend/compiled.rs",
        "ir::Kernel::decode(self.definition().ir)",
        "ir::Kernel::decode(self.definition().ir).map(crate::probe::without_barrier)",
    ),
    (
        "crates/streamexecutor/src/backend/debug/kernel.rs",
        "program.run(self.grid, self.block, arguments.collect())",
        "program.run(self.grid, self.block, arguments.collect())\
         .inspect_err(|stop| stop.finding.iter().for_each(|text| crate::probe::found(text)))",
    ),
    (
        "crates/streamexecutor-cli/src/check.rs",
        "name.contains(filter)",
        "streamexecutor::probe::selects(&name, filter)",
    ),
    (
        "crates/streamexecutor-cli/src/bench/mod.rs",
        "name.contains(filter)",
        "streamexecutor::probe::selects(name, filter)",
    ),
    // The benchmark's C has no barrier removed.
    ("crates/streamexecutor-cli/src/bench/mod.rs", ".chain(c)", ".chain(c.filter(|_| false))"),
    (
        "examples/gpt2/tests/gpt2/decoder.rs",
        "Platform::all().into_iter()",
        "[Device::best().unwrap().platform()].into_iter()",
    ),
    // The rest cut work that is beyond Oclgrind. The matrices still have whole and partial tiles.
    ("crates/streamexecutor/examples/matmul.rs", "(300, 500, 700)", "(20, 50, 35)"),
    ("crates/streamexecutor-conformance/src/huge.rs", "(1 << 32) + 7", "(1 << 12) + 7"),
    ("crates/streamexecutor-conformance/src/huge.rs", "[0, 1 << 31]", "[0, 1 << 11]"),
    ("crates/streamexecutor-conformance/src/huge.rs", "blocks = 1 << 18", "blocks = 1 << 8"),
    // Of the two kernels there, only `fixed` has a barrier.
    (
        "crates/streamexecutor-conformance/src/footprint.rs",
        "let launched = stream.launch(kernel, dims,",
        "if device.platform().name() == \"OpenCL\" && !std::ptr::eq(kernel, &fixed) { continue; } \
         let launched = stream.launch(kernel, dims,",
    ),
];

/// An example that has barriers.
struct Example {
    name: &'static str,
    /// What has Cargo build it.
    cargo: [&'static str; 2],
    args: &'static [&'static str],
}

const EXAMPLES: [Example; 3] = [
    Example {
        name: "edges",
        cargo: ["--package=streamexecutor", "--example=edges"],
        args: &["--size", "70x40"],
    },
    Example { name: "matmul", cargo: ["--package=streamexecutor", "--example=matmul"], args: &[] },
    Example {
        name: "gpt2",
        cargo: ["--package=gpt2", "--test=gpt2"],
        args: &["--nocapture", "decoder::f16_logits_equal_plain_rust"],
    },
];

impl Example {
    fn title(&self) -> String {
        format!("example {}", self.name)
    }
}

/// Oclgrind's other reports, such as of bad accesses, lack these words.
const OCLGRIND_RACE: &str = " data race at ";

/// The time limit of a run that launches nothing.
const LISTING: Duration = Duration::from_secs(60);

/// A case, a benchmark or an example.
pub struct Workload {
    pub name: String,
    program: PathBuf,
    args: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detector {
    Oclgrind,
    Debug,
}

/// What came of running a workload.
pub struct Run {
    /// The detector's first report of a race.
    pub race: Option<String>,
    /// None if it was stopped: at the time limit, or at Oclgrind's first race.
    pub has_passed: Option<bool>,
    pub time: Duration,
    /// Standard output and standard error.
    pub output: String,
    log: String,
}

impl Run {
    /// The probe's lines that have this label.
    pub fn logged(&self, label: &'static str) -> impl Iterator<Item = &str> {
        self.log.lines().filter_map(move |line| line.strip_prefix(label))
    }
}

pub struct Runner {
    programs: HashMap<String, PathBuf>,
    scratch: PathBuf,
}

impl Runner {
    pub fn build(workspace: &Path, filter: &str) -> Result<Self> {
        let edits = EDITS.map(|(file, old, new)| Edit { file: file.into(), old, new: new.into() });
        let copy = patch::copy(workspace, "barriers", edits.into_iter())?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["build", "--quiet", "--message-format=json-render-diagnostics"]);
        cargo.args(["--profile=test", "--package=streamexecutor-cli", "--bin=streamexecutor"]);
        // Their dependencies are most of the build.
        let wanted = EXAMPLES.iter().filter(|example| example.title().contains(filter));
        cargo.args(wanted.flat_map(|example| example.cargo));
        cargo.env("CARGO_TARGET_DIR", copy.join("target")).current_dir(&copy);
        let output = cargo.stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err("the patched copy does not build".into());
        }
        let mut programs = HashMap::new();
        for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
            let message = message?;
            let (target, program) = (&message["target"], message["executable"].as_str());
            // GPT-2's command has the name of its tests.
            if let Some((name, program)) = target["name"].as_str().zip(program)
                && (name != "gpt2" || target["kind"][0] == "test")
            {
                programs.insert(name.to_owned(), program.into());
            }
        }
        let scratch = toolchain::home()?.join(format!("run-{}", process::id()));
        fs::create_dir_all(&scratch)?;
        Ok(Self { programs, scratch })
    }

    /// Fails unless the first OpenCL device is Oclgrind's: any other would find no race at all.
    pub fn require_oclgrind(&self) -> Result<()> {
        let devices = self.workload("devices".into(), "streamexecutor", &["devices"]);
        let Run { output, .. } = self.run(&devices, Detector::Oclgrind, None, LISTING)?;
        if output.lines().any(|line| line.contains("opencl:0") && line.contains("Oclgrind")) {
            return Ok(());
        }
        Err("opencl:0 is not Oclgrind; set OCL_ICD_VENDORS to a folder with only its .icd".into())
    }

    pub fn workloads(&self, filter: &str) -> Result<Vec<Workload>> {
        let mut workloads = Vec::new();
        for command in [&["check"][..], &["bench", "--small", "--runs=1"]] {
            let select = |name: &str| {
                let args = [command, &[name]].concat();
                self.workload(format!("{} {name}", command[0]), "streamexecutor", &args)
            };
            // The command looks at every name to find that none matches.
            let run = self.run(&select("-"), Detector::Debug, None, LISTING)?;
            let names = BTreeSet::from_iter(run.logged(probe::NAME));
            if names.is_empty() {
                return Err(format!("`{}` lists nothing:\n{}", command[0], run.output).into());
            }
            workloads.extend(names.into_iter().map(select));
        }
        for example in EXAMPLES.iter().filter(|example| example.title().contains(filter)) {
            workloads.push(self.workload(example.title(), example.name, example.args));
        }
        // The `racy` cases race on purpose.
        workloads
            .retain(|Workload { name, .. }| name.contains(filter) && !name.contains(" racy::"));
        Ok(workloads)
    }

    fn workload(&self, name: String, target: &str, args: &[&str]) -> Workload {
        let args = args.iter().map(|&arg| arg.into()).collect();
        Workload { name, program: self.programs[target].clone(), args }
    }

    /// Runs a workload without the barrier at `removed`, or as it was written.
    pub fn run(
        &self,
        workload: &Workload,
        on: Detector,
        removed: Option<&str>,
        limit: Duration,
    ) -> Result<Run> {
        let (log, output) = (self.scratch.join("log"), self.scratch.join("output"));
        File::create(&log)?;
        let mut command = Command::new(&workload.program);
        command.args(&workload.args).current_dir(&self.scratch);
        command.env(probe::LOG, &log).env(probe::REMOVE, removed.unwrap_or_default());
        let device = if on == Detector::Debug { "debug" } else { "opencl:0" };
        command.env("STREAMEXECUTOR_DEVICE", device).env_remove("STREAMEXECUTOR_REQUIRE");
        command.env("STREAMEXECUTOR_CACHE_DIR", self.scratch.join("cache"));
        // By default it falls silent after 1,000 reports, of whatever kind.
        command.env("OCLGRIND_DATA_RACES", "1").env("OCLGRIND_MAX_ERRORS", "100000000");
        command.env_remove("OCLGRIND_LOG").env_remove("OCLGRIND_QUICK");
        let file = File::create(&output)?;
        let mut child =
            command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn()?;

        let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let start = Instant::now();
        let has_passed = loop {
            thread::sleep(Duration::from_millis(10).max(start.elapsed() / 20));
            if let Some(status) = child.try_wait()? {
                break Some(status.success());
            }
            let is_decided = read(&output).is_ok_and(|text| text.contains(OCLGRIND_RACE));
            if is_decided || start.elapsed() > limit {
                child.kill()?;
                child.wait()?;
                break None;
            }
        };
        let mut run = Run {
            race: None,
            has_passed,
            time: start.elapsed(),
            output: read(&output)?,
            log: read(&log)?,
        };
        run.race = match on {
            Detector::Oclgrind => run.output.lines().find(|line| line.contains(OCLGRIND_RACE)),
            Detector::Debug => run.logged(probe::FOUND).find(|text| text.starts_with("data race")),
        }
        .map(String::from);
        Ok(run)
    }

    pub fn remove_scratch(&self) -> Result<()> {
        Ok(fs::remove_dir_all(&self.scratch)?)
    }
}
