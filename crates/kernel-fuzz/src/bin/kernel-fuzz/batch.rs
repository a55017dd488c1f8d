//! Builds some kernels into one program, and runs that on each target.

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Result;
use crate::generate::{self, Program};
use crate::target::Target;
use crate::toolchain::Toolchain;

pub struct Failure {
    pub seed: u64,
    /// None if the kernel did not compile.
    pub target: Option<Target>,
    pub reason: String,
}

#[derive(Default)]
pub struct Report {
    pub failures: Vec<Failure>,
    /// The kernels that fault, as they should, in some launch.
    pub faulting: BTreeSet<u64>,
    times: Vec<(String, Duration)>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failures, {} kernels fault", self.failures.len(), self.faulting.len())?;
        self.times
            .iter()
            .try_for_each(|(what, time)| write!(f, "; {what} {:.1} s", time.as_secs_f64()))
    }
}

pub struct Batch {
    folder: PathBuf,
    programs: Vec<Program>,
    report: Report,
}

impl Batch {
    /// The batch's folder is kept if anything fails.
    pub fn check(
        toolchain: &Toolchain,
        seeds: Range<u64>,
        opt_level: u8,
        targets: &[Target],
    ) -> Result<Report> {
        let folder = toolchain.scratch.join(format!("seeds-{}", seeds.start));
        fs::create_dir_all(&folder)?;
        let mut batch = Self {
            folder,
            programs: seeds.map(generate::program).collect(),
            report: Report::default(),
        };
        batch.timed("rustc".into(), |batch| batch.build(toolchain, opt_level))?;
        for &target in targets {
            batch.timed(target.to_string(), |batch| batch.run(toolchain, target))?;
        }
        if batch.report.failures.is_empty() {
            fs::remove_dir_all(&batch.folder)?;
        }
        Ok(batch.report)
    }

    fn timed(&mut self, what: String, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = Instant::now();
        work(self)?;
        self.report.times.push((what, start.elapsed()));
        Ok(())
    }

    /// Leaves out, as failures, the kernels that do not compile.
    fn build(&mut self, toolchain: &Toolchain, opt_level: u8) -> Result<()> {
        loop {
            self.write_sources()?;
            let output = toolchain.compile(&self.folder, opt_level)?;
            if output.status.success() {
                return Ok(());
            }
            let (log, before) = (String::from_utf8_lossy(&output.stderr), self.programs.len());
            self.programs.retain(|&Program { seed, .. }| {
                let blames = |line: &&str| {
                    line.get(1..).is_some_and(|rest| rest.starts_with(&format!("{seed}.rs:")))
                };
                let Some(reason) = log.lines().find(blames) else { return true };
                self.report.failures.push(Failure { seed, target: None, reason: reason.into() });
                false
            });
            if self.programs.len() == before {
                return Err(format!("rustc failed in {}:\n{log}", self.folder.display()).into());
            }
        }
    }

    fn write_sources(&self) -> Result<()> {
        let (mut modules, mut cases) = (String::new(), String::new());
        for Program { seed, kernel, reference, rank, block } in &self.programs {
            fs::write(self.folder.join(format!("k{seed}.rs")), kernel)?;
            fs::write(self.folder.join(format!("r{seed}.rs")), reference)?;
            writeln!(modules, "mod k{seed};\nmod r{seed};")?;
            writeln!(
                cases,
                "    Case {{ seed: {seed}, kernel: k{seed}::code::k{seed}, \
                 reference: |a| Box::pin(r{seed}::code::k{seed}(a)), rank: {rank}, block: {block:?} }},"
            )?;
        }
        let main = format!(
            "use kernel_fuzz::Case;\n\n{modules}\nconst CASES: &[Case] = &[\n{cases}];\n\n\
             fn main() -> Result<(), Box<dyn std::error::Error>> {{\n    kernel_fuzz::main(CASES)\n}}\n"
        );
        Ok(fs::write(self.folder.join("main.rs"), main)?)
    }

    /// Starts the program again after each kernel that ends it.
    fn run(&mut self, toolchain: &Toolchain, target: Target) -> Result<()> {
        let mut seeds = self.programs.iter().map(|program| program.seed);
        while seeds.len() > 0 {
            let mut command = Command::new(self.folder.join("main"));
            target.select(&mut command);
            // The passes run again when the program loads a kernel, and the C is written then.
            toolchain.switch_on_plants(&mut command);
            command.args(seeds.clone().map(|seed| seed.to_string())).current_dir(&self.folder);
            // No kernel here is worth keeping in the user's caches.
            command.env("STREAMEXECUTOR_CACHE_DIR", self.folder.join("cache"));
            let output = command.env("POCL_CACHE_DIR", self.folder.join("cache")).output()?;
            let (text, log) =
                (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
            let mut lines = text.lines();
            let device = lines.next().ok_or_else(|| format!("cannot run on {target}: {log}"))?;
            if target.isa().is_some() && device != target.to_string() {
                return Err(format!("asked for {target}, but the host ran {device}").into());
            }
            let mut fail = |seed, reason| {
                self.report.failures.push(Failure { seed, target: Some(target), reason })
            };
            // A driver may print lines of its own.
            let is_verdict =
                |line: &&str| matches!(*line, "clean" | "faults") || line.starts_with("wrong ");
            for (line, seed) in lines.filter(is_verdict).zip(&mut seeds) {
                match line {
                    "clean" => {}
                    "faults" => _ = self.report.faulting.insert(seed),
                    _ => fail(seed, line.trim_start_matches("wrong ").into()),
                }
            }
            if !output.status.success() {
                let reason = format!("the process ended with {}: {}", output.status, log.trim());
                fail(seeds.next().ok_or_else(|| reason.clone())?, reason);
            }
        }
        Ok(())
    }
}
