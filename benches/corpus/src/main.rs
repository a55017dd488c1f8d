//! Times everyday GPU kernels against their twins in C and ISPC. `README.md` has the method.

#[cfg(feature = "blocks")]
mod blocks;
mod kernels;
mod patterns;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use corpus::counts::{self, ARCHITECTURES, Counter, Pair};
use corpus::ispc::Ispc;
use corpus::report::{self, Row};
use corpus::side::{self, OnDevice, Side};
use corpus::workload::Size;
use corpus::{Result, check};
use streamexecutor::Device;

use crate::kernels::{CORPUS, Entry};
use crate::patterns::{BENCH, PATTERNS};

/// Times everyday GPU kernels against their twins in C and ISPC, and compares their results.
#[derive(Parser)]
struct Options {
    /// The device for the Rust kernels
    #[arg(long, default_value = "host")]
    device: String,
    /// The device for the C twins [default: the same, if it takes C]
    #[arg(long, value_name = "DEVICE")]
    vs: Option<String>,
    /// Also run the ISPC twins, built with this compiler
    #[arg(long, value_name = "PATH")]
    ispc: Option<PathBuf>,
    /// Also run the Rust kernels on this device, and demand the same bits of those with exact arithmetic
    #[arg(long, value_name = "DEVICE")]
    same_as: Option<String>,
    /// Timed runs of each side
    #[arg(long, value_name = "N", default_value = "11")]
    runs: NonZeroUsize,
    /// Launches in each run, for a GPU that finishes one sooner than a wait for it returns
    #[arg(long, value_name = "N", default_value = "1", conflicts_with = "ispc")]
    launches: NonZeroUsize,
    /// Use tiny sizes, for a check or an emulator
    #[arg(long)]
    small: bool,
    /// Instead, time blocks chosen at launch against the same blocks fixed
    #[cfg(feature = "blocks")]
    #[arg(long, conflicts_with_all = ["vs", "ispc", "same_as", "names"])]
    blocks: bool,
    /// Instead, count instructions for NVIDIA's GPUs, with this program and the NVRTC in STREAMEXECUTOR_NVRTC
    #[arg(long, value_name = "PATH", conflicts_with_all = ["vs", "ispc", "same_as"])]
    nvdisasm: Option<PathBuf>,
    /// Count every kernel as if it had `fast_math`
    #[arg(long, requires = "nvdisasm")]
    fast_math: bool,
    /// Save what is counted in this folder
    #[arg(long, value_name = "FOLDER", requires = "nvdisasm")]
    keep: Option<PathBuf>,
    /// The kernels to run [default: the corpus, and for CUDA also the patterns]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

struct Bench {
    device: Device,
    vs: Option<Device>,
    ispc: Option<Ispc>,
    same_as: Option<Device>,
    runs: usize,
    launches: usize,
    size: Size,
}

impl Bench {
    fn new(options: &Options) -> Result<Self> {
        let device = Device::open(&options.device)?;
        let platform = device.platform().name().to_lowercase();
        let takes_c = matches!(platform.as_str(), "cuda" | "opencl");
        let vs = options.vs.as_deref().map(Device::open).transpose()?;
        Ok(Self {
            vs: vs.or_else(|| takes_c.then(|| device.clone())),
            device,
            ispc: options.ispc.as_deref().map(Ispc::new).transpose()?,
            same_as: options.same_as.as_deref().map(Device::open).transpose()?,
            runs: options.runs.get(),
            launches: options.launches.get(),
            size: if options.small { Size::Small } else { Size::Full },
        })
    }

    fn print_sides(&self) {
        let describe = |device: &Device| {
            let info = device.info();
            format!("{device}, {} ({})", info.name, info.isa.unwrap_or(&info.driver))
        };
        let build =
            if cfg!(debug_assertions) { ", NOT OPTIMISED: build with --release" } else { "" };
        println!("Rust: {}{build}", describe(&self.device));
        match &self.vs {
            Some(device) => println!("C:    {}", describe(device)),
            None => println!("C:    not run, and so not compared; name a device with --vs"),
        }
        if let Some(ispc) = &self.ispc {
            println!("ISPC: {}, on {} threads", ispc.target, ispc.pool.current_num_threads());
        }
    }

    fn measure(&self, entry: &Entry) -> Result<Row> {
        let (name, workload) = (entry.name, &(entry.workload)(self.size));
        let mut rust = OnDevice::rust(workload, &self.device)?.repeated(self.launches);
        let c = self.vs.as_ref().map(|device| OnDevice::c(workload, device, name, entry.c));
        let c = c.map(|side| side.map(|side| side.repeated(self.launches)));
        let ispc = self.ispc.as_ref().zip(workload.ispc.as_ref());
        let ispc = ispc.map(|(ispc, twin)| ispc.load(workload, name, twin));
        let (mut c, mut ispc) = (c.transpose()?, ispc.transpose()?);

        let mut sides: Vec<&mut dyn Side> = vec![&mut rust];
        sides.extend(c.as_mut().map(|side| side as &mut dyn Side));
        sides.extend(ispc.as_mut().map(|side| side as &mut dyn Side));
        let times = side::time(workload, &mut sides, self.runs)?;

        for peer in &sides[1..] {
            check::agree(workload, sides[0], *peer, Some(workload.tolerance))?;
        }
        check::is_telling(workload, &rust)?;
        if let Some(device) = &self.same_as {
            let mut other = OnDevice::rust(workload, device)?;
            other.run()?;
            let tolerance = workload.is_approximate.then_some(workload.tolerance);
            check::agree(workload, &rust, &other, tolerance)?;
        }
        let (c, ispc) = (c.map(|_| times[1]), ispc.map(|_| times[times.len() - 1]));
        Ok(Row { name, rust: times[0], c, ispc })
    }
}

fn all() -> impl Iterator<Item = &'static Entry> {
    CORPUS.iter().chain(BENCH).chain(PATTERNS)
}

fn find(name: &str) -> Result<&'static Entry> {
    all().find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<_> = all().map(|entry| entry.name).collect();
        format!("there is no kernel `{name}`; there are {}", names.join(", ")).into()
    })
}

fn count(entries: &[&Entry], counter: &Counter, options: &Options) -> Result {
    let pair = |entry: &&Entry| {
        let workload = (entry.workload)(if options.small { Size::Small } else { Size::Full });
        let mut kernel = workload.kernel.ir();
        kernel.fast_math |= options.fast_math;
        let (name, c, fast_math) =
            (entry.name.into(), side::twin_source(entry.c), kernel.fast_math);
        Pair { name, rust: counts::source(kernel, &workload), c, fast_math }
    };
    let pairs = Vec::from_iter(entries.iter().map(pair));
    println!("Each pair of columns is the Rust and then the C. These are counts, not times.");
    ARCHITECTURES.into_iter().try_for_each(|architecture| counter.print(&pairs, architecture))
}

fn run(options: &Options) -> Result {
    let entries: Vec<&Entry> = match options.names.as_slice() {
        [] if options.nvdisasm.is_some() || options.device.starts_with("cuda") => all().collect(),
        [] => CORPUS.iter().collect(),
        names => names.iter().map(|name| find(name)).collect::<Result<_>>()?,
    };
    if let Some(nvdisasm) = &options.nvdisasm {
        return count(&entries, &Counter::new(nvdisasm, options.keep.as_deref())?, options);
    }
    let bench = Bench::new(options)?;
    #[cfg(feature = "blocks")]
    if options.blocks {
        return blocks::run(&bench.device, bench.size, bench.runs);
    }
    bench.print_sides();
    report::print_heading();
    let (mut rows, mut failed) = (Vec::new(), Vec::new());
    for entry in entries {
        match bench.measure(entry) {
            Ok(row) => {
                report::print_row(&row);
                rows.push(row);
            }
            Err(error) => {
                eprintln!("{}: {error}", entry.name);
                failed.push(entry.name);
            }
        }
    }
    report::print_chart("C", &rows, |row| row.c);
    report::print_chart("ISPC", &rows, |row| row.ispc);
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(", ")).into()) }
}

fn main() -> ExitCode {
    if let Err(error) = run(&Options::parse()) {
        eprintln!("corpus: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
