//! What the programs that `kernel-fuzz` generates link to: it runs each kernel on a device and its
//! reference in plain Rust, and compares the two.

mod compare;
mod device;
#[cfg(unix)]
mod fenced;
pub mod inputs;
pub mod reference;

use std::env;
use std::pin::Pin;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use streamexecutor::{Bool, Device, In, InOut, KernelDef, SharedMemory, kernels};

use inputs::{Inputs, SHAPES_SEEDS};
use records::{Params, Record};

/// Launches of each kernel, with different data.
const LAUNCHES: u64 = 4;

/// The same for the seeds with shapes. The host tries single threads in every other one of its
/// first eight calls, once gangs have run without a fault.
const SHAPES_LAUNCHES: u64 = 8;

/// A kernel that takes this long, compiling included, is taken to hang.
const PATIENCE: Duration = Duration::from_secs(180);

/// The structs that every generated kernel imports.
#[kernels]
#[allow(missing_docs, reason = "the fields mean nothing")]
pub mod records {
    #[derive(Debug)]
    pub struct Params {
        pub an_u64: u64,
        pub an_i64: i64,
        pub an_f64: f64,
        pub an_u32: u32,
        pub an_i32: i32,
        pub an_f32: f32,
        pub row: [u32; 3],
        pub an_u16: u16,
        pub an_i16: i16,
        pub an_u8: u8,
        pub an_i8: i8,
        pub parity: u16,
    }

    #[derive(Debug)]
    pub struct Record {
        pub wide: u64,
        pub double: f64,
        pub single: f32,
        pub halves: [i16; 2],
    }
}

/// The parameters of every generated kernel, in the order of [`reference::Arguments`].
pub type Signature = (
    Params,
    usize,
    Bool,
    In<u8>,
    In<i32>,
    In<f32>,
    In<Record>,
    In<u32>,
    InOut<i8>,
    InOut<u16>,
    InOut<f32>,
    InOut<u64>,
    InOut<u32>,
    InOut<i32>,
    InOut<u64>,
    SharedMemory<u32>,
);

/// One thread of a reference. It is pending whenever it waits at a barrier.
pub type Thread = Pin<Box<dyn Future<Output = ()>>>;

/// A generated kernel and its reference.
pub struct Case {
    /// What both, and their inputs, are generated from.
    pub seed: u64,
    /// The kernel.
    pub kernel: fn() -> KernelDef<Signature>,
    /// Starts a thread of the reference.
    pub reference: fn(reference::Arguments) -> Thread,
    /// How many axes it is launched over.
    pub rank: usize,
    /// Its block, if that is fixed.
    pub block: Option<[usize; 3]>,
}

/// Checks the cases whose seeds follow the device's name on the command line.
///
/// Prints a line for each: `clean`, `faults`, or `wrong` and the reason. If the process dies, the
/// first seed without a line is the cause.
pub fn main(cases: &[Case]) -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = env::args().skip(1);
    let name = arguments.next().ok_or("give a device and some seeds")?;
    let device = Device::open(&name)?;
    println!("{}", device.info().isa.unwrap_or(&device.info().name));
    reference::catch_faults();

    let (progress, watch) = mpsc::channel();
    thread::spawn(move || {
        while watch.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout) {}
        eprintln!("no result after {PATIENCE:?}");
        process::abort();
    });
    for seed in arguments {
        let case = cases.iter().find(|case| case.seed.to_string() == seed).ok_or("no such seed")?;
        // An OpenCL compiler may start again for each shape of block.
        match check(case, &device, !name.starts_with("opencl")) {
            Ok(false) => println!("clean"),
            Ok(true) => println!("faults"),
            Err(reason) => println!("wrong {}", reason.replace('\n', " | ")),
        }
        progress.send(())?;
    }
    // The watchdog has to keep waiting while the device is dropped.
    std::mem::forget(progress);
    Ok(())
}

/// Returns whether any launch faulted.
fn check(case: &Case, device: &Device, varies_block: bool) -> Result<bool, String> {
    let kernel = device.load((case.kernel)()).map_err(|error| format!("loading: {error}"))?;
    let mut faults = false;
    let launches = if SHAPES_SEEDS.contains(&case.seed) { SHAPES_LAUNCHES } else { LAUNCHES };
    for launch in 0..launches {
        let inputs = Inputs::new(case, launch, varies_block);
        let expected = reference::run(case, &inputs);
        let outcome = device::run(device, &kernel, &inputs).map_err(|error| error.to_string());
        outcome
            .and_then(|outcome| compare::judge(case.seed, &inputs, &expected, &outcome))
            .map_err(|reason| {
                format!(
                    "launch {launch}, grid {:?}, block {:?}: {reason}",
                    inputs.grid, inputs.block
                )
            })?;
        faults |= expected.is_err();
    }
    Ok(faults)
}
