//! Checks the kernel compiler on random kernels. See `docs/testing.md`.

mod barriers;
mod batch;
mod generate;
mod misreadings;
mod patch;
mod plants;
mod target;
mod toolchain;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use batch::{Batch, Failure};
use target::Target;
use toolchain::Toolchain;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Compares random kernels with the same code in plain Rust.
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Checks the kernels of a range of seeds.
    Run(Options),
    /// Builds a copy of the compiler with faults planted in it, and succeeds if each is caught.
    Planted {
        #[command(flatten)]
        options: Options,
        /// Which faults to plant, one at a time; `misreadings` is all those that rustc must
        /// catch [default: all].
        #[arg(long, value_delimiter = ',')]
        plants: Vec<String>,
    },
    /// Removes each barrier of the suite, the benchmark and the examples in turn, and succeeds if
    /// the debug device finds a race wherever Oclgrind does, and none in the originals.
    ///
    /// Oclgrind must be the first OpenCL device: see OCL_ICD_VENDORS.
    Barriers {
        /// Only the workloads whose names contain this, such as `check language::`, `bench` or
        /// `example edges`.
        filter: Option<String>,
        /// The seconds after which a run of an original has failed.
        #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..))]
        limit: u64,
    },
    /// Prints a kernel.
    Show {
        seed: u64,
        /// Print its reference instead.
        #[arg(long)]
        reference: bool,
    },
}

#[derive(Args)]
struct Options {
    /// One seed, or a range such as 0..100.
    #[arg(value_parser = seeds)]
    seeds: Range<u64>,
    /// Where to run the kernels. Instruction sets that the processor lacks are left out.
    #[arg(long, value_delimiter = ',', default_value = "baseline,avx2,avx512,opencl,cuda,debug")]
    targets: Vec<Target>,
    /// The optimisation level of the host code.
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(..4))]
    opt_level: u8,
    /// Kernels in each program that is built.
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// Use the libraries that `cargo test --workspace` has built, instead of building others.
    #[arg(long)]
    after_tests: bool,
}

fn seeds(text: &str) -> std::result::Result<Range<u64>, String> {
    let number = |text: &str| text.parse::<u32>().map(u64::from).map_err(|error| error.to_string());
    let range = match text.split_once("..") {
        Some((start, end)) => number(start)?..number(end)?,
        None => number(text)?..number(text)? + 1,
    };
    if range.is_empty() { Err("the range is empty".into()) } else { Ok(range) }
}

impl Options {
    fn batches(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = self.seeds.clone().step_by(self.batch.into());
        starts.map(|start| start..self.seeds.end.min(start + u64::from(self.batch)))
    }

    fn supported_targets(&self) -> Result<Vec<Target>> {
        let (supported, lacking): (Vec<_>, Vec<_>) =
            self.targets.iter().partition(|t| t.is_supported());
        lacking.iter().for_each(|target| println!("skipping {target}: this processor lacks it"));
        if supported.is_empty() { Err("no target is left".into()) } else { Ok(supported) }
    }
}

fn main() -> ExitCode {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let result = match Cli::parse().command {
        Command::Run(options) => run(&workspace, &options),
        Command::Planted { options, plants } => plants::check(&workspace, &options, &plants),
        Command::Barriers { filter, limit } => {
            barriers::check(&workspace, &filter.unwrap_or_default(), Duration::from_secs(limit))
        }
        Command::Show { seed, reference } => {
            let program = generate::program(seed);
            print!("{}", if reference { program.reference } else { program.kernel });
            Ok(())
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(workspace: &Path, options: &Options) -> Result<()> {
    let targets = options.supported_targets()?;
    let toolchain = Toolchain::build(workspace, None, options.after_tests)?;
    let (mut failed, mut faulting) = (BTreeSet::new(), 0);
    for seeds in options.batches() {
        let report = Batch::check(&toolchain, seeds.clone(), options.opt_level, &targets)?;
        for failure in &report.failures {
            describe(failure, options.opt_level, failed.insert(failure.seed));
        }
        faulting += report.faulting.len();
        println!("seeds {seeds:?}: {report}");
    }
    let total = options.seeds.clone().count();
    let targets: Vec<_> = targets.iter().map(Target::to_string).collect();
    println!(
        "{total} kernels on {}: {faulting} fault on purpose, {} failed",
        targets.join(", "),
        failed.len()
    );
    if !failed.is_empty() {
        return Err(format!("these seeds failed: {failed:?}").into());
    }
    Ok(toolchain.remove_scratch()?)
}

fn describe(Failure { seed, target, reason }: &Failure, opt_level: u8, with_kernel: bool) {
    if with_kernel {
        let kernel = generate::program(*seed).kernel;
        kernel.lines().zip(1..).for_each(|(line, number)| println!("{number:3} {line}"));
    }
    let place = target.map_or("to compile".into(), |target| format!("on {target}"));
    let targets = target.map_or(String::new(), |target| format!(" --targets {target}"));
    println!("seed {seed} FAILED {place}: {reason}");
    println!("  rerun: cargo run -p kernel-fuzz -- run {seed} --opt-level {opt_level}{targets}");
}
