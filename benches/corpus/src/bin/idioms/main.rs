//! Measures what iterators, closures and enums cost: eight kernels of the corpus against rewrites
//! that use them.

// The loop forms are written as for a GPU: with indexed loops, and a parameter for each array.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments)]

mod rewrites;

#[path = "../../kernels"]
mod loops {
    pub mod kmeans;
    pub mod matvec_rows;
    pub mod pathfinder;
    pub mod random_walks;
    pub mod rank_sort;
    pub mod top_p;
    pub mod triangle_count;
    pub mod volume_render;
}

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use corpus::counts::{self, Counter};
use corpus::side::{self, OnDevice};
use corpus::workload::{AnyKernel, Size, Workload};
use corpus::{Result, check};
use streamexecutor::Device;

/// Times kernels that use iterators, closures and enums against the same kernels as loops.
#[derive(Parser)]
struct Options {
    /// Also count instructions for sm_90, with this program and the NVRTC in STREAMEXECUTOR_NVRTC
    #[arg(long, value_name = "PATH")]
    nvdisasm: Option<PathBuf>,
    /// Save each form's CUDA source and machine code in this folder
    #[arg(long, value_name = "FOLDER", requires = "nvdisasm")]
    keep: Option<PathBuf>,
    /// Timed runs of each form
    #[arg(long, value_name = "N", default_value = "21")]
    runs: NonZeroUsize,
    /// Use tiny sizes, for a check
    #[arg(long)]
    small: bool,
    /// The kernels to run [default: all]
    #[arg(value_name = "NAME", value_parser = PAIRS.map(|pair| pair.name))]
    names: Vec<String>,
}

struct Pair {
    name: &'static str,
    workload: fn(Size) -> Workload,
    rewrite: fn() -> Box<dyn AnyKernel>,
}

macro_rules! pairs {
    ($($name:ident)*) => {
        [$(Pair {
            name: stringify!($name),
            workload: loops::$name::workload,
            rewrite: || Box::new(rewrites::$name::$name()),
        }),*]
    };
}

const PAIRS: [Pair; 8] = pairs! {
    matvec_rows kmeans rank_sort triangle_count random_walks volume_render top_p pathfinder
};

fn measure(
    pair: &Pair,
    host: &Device,
    tools: Option<&Counter>,
    options: &Options,
) -> Result<String> {
    let size = if options.small { Size::Small } else { Size::Full };
    let (loops, mut idioms) = ((pair.workload)(size), (pair.workload)(size));
    idioms.kernel = (pair.rewrite)();
    let mut old = OnDevice::rust(&loops, host)?.labelled("the loop form");
    let mut new = OnDevice::rust(&idioms, host)?.labelled("the rewrite");
    let times = side::time(&loops, &mut [&mut old, &mut new], options.runs.get())?;
    check::agree(&loops, &old, &new, None)?;
    check::is_telling(&loops, &old)?;

    let (old, new) = (times[0] * 1e3, times[1] * 1e3);
    let mut row = format!("{:<15} {old:>10.2} {new:>11.2} {:>6.2}", pair.name, new / old);
    if let Some(tools) = tools {
        for (form, workload) in [("loops", &loops), ("idioms", &idioms)] {
            let (name, entry) = (format!("{}-{form}", pair.name), format!("rust_{}", pair.name));
            let source = counts::source(workload.kernel.ir(), workload);
            row += &format!(" {:>14}", tools.longest_loop(&name, &source, &entry, 90)?);
        }
    }
    Ok(row)
}

fn run(options: &Options) -> Result {
    let host = Device::open("host")?;
    let tools = options.nvdisasm.as_deref().map(|path| Counter::new(path, options.keep.as_deref()));
    let tools = tools.transpose()?;
    let build = if cfg!(debug_assertions) { ", NOT OPTIMISED: build with --release" } else { "" };
    println!("{} ({}){build}\n", host.info().name, host.info().isa.unwrap_or_default());
    print!("{:<15} {:>10} {:>11} {:>6}", "kernel", "loops, ms", "idioms, ms", "ratio");
    if tools.is_some() {
        print!(" {:>14} {:>14}", "loops, sm_90", "idioms, sm_90");
    }
    println!();
    let is_chosen = |name| options.names.is_empty() || options.names.iter().any(|own| own == name);
    let mut failed = Vec::new();
    for pair in PAIRS.iter().filter(|pair| is_chosen(pair.name)) {
        match measure(pair, &host, tools.as_ref(), options) {
            Ok(row) => println!("{row}"),
            Err(error) => {
                eprintln!("{}: {error}", pair.name);
                failed.push(pair.name);
            }
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(", ")).into()) }
}

fn main() -> ExitCode {
    if let Err(error) = run(&Options::parse()) {
        eprintln!("idioms: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
