//! One of the things that run a workload, and the timing of several in turns.

use std::sync::atomic::{AtomicU8, Ordering};
use std::time::{Duration, Instant};

use streamexecutor::{Device, DeviceMemory, KernelSpec, Stream};

use crate::Result;
use crate::workload::{Argument, Launch, Role, Workload};

/// Long enough for one runtime's workers to stop spinning before the other's are timed.
const SETTLE: Duration = Duration::from_millis(5);

/// A loaded kernel, with its own copy of a workload's arguments.
pub trait Side {
    fn label(&self) -> String;

    /// Sets the argument at this position.
    fn write(&mut self, position: usize, bytes: &[u8]) -> Result;

    fn read(&self, position: usize) -> Result<Vec<u8>>;

    /// Launches the kernel and waits for it.
    fn run(&mut self) -> Result;
}

/// The bytes that a side's copy of an argument starts with. Sides that are made one after another
/// get different poison, so they disagree about an element that neither writes.
pub fn initial_bytes(arguments: &[Argument]) -> impl Iterator<Item = Vec<u8>> {
    static SIDES: AtomicU8 = AtomicU8::new(0);
    let poison = 0xf0 | SIDES.fetch_add(1, Ordering::Relaxed);
    arguments.iter().map(move |argument| match argument.role {
        Role::Written(_) => vec![poison; argument.bytes.len()],
        _ => argument.bytes.clone(),
    })
}

/// A twin, with the macros that it is written in.
pub fn twin_source(source: &str) -> String {
    format!("{}#line 1\n{source}", include_str!("twin.h"))
}

/// The Rust kernel or its C twin, on a device.
pub struct OnDevice<'a> {
    label: String,
    workload: &'a Workload,
    launch: Launch,
    stream: Stream,
    memory: Vec<DeviceMemory<u8>>,
    launches: usize,
}

impl<'a> OnDevice<'a> {
    pub fn rust(workload: &'a Workload, device: &Device) -> Result<Self> {
        Self::new(workload, device, "Rust", workload.load(device, None)?)
    }

    /// Makes each run so many launches, unless one would change what the next starts from.
    pub fn repeated(self, launches: usize) -> Self {
        let updates = self.workload.arguments.iter().any(|it| matches!(it.role, Role::Updated(_)));
        Self { launches: if updates { 1 } else { launches }, ..self }
    }

    /// Gives it another name in messages.
    pub fn labelled(self, label: &str) -> Self {
        Self { label: label.into(), ..self }
    }

    pub fn c(workload: &'a Workload, device: &Device, name: &str, source: &str) -> Result<Self> {
        let text = twin_source(source);
        let spec = KernelSpec::new(name).opencl(&text).cuda(&text);
        let spec = match workload.kernel.ir().fast_math {
            true => {
                spec.cuda_options(["--use_fast_math"]).opencl_options(["-cl-fast-relaxed-math"])
            }
            false => spec.cuda_options(["--fmad=false"]),
        };
        let load = |spec: &KernelSpec| workload.load(device, Some(spec));
        // A driver offers its own collectives only in OpenCL C 3, which not every driver has.
        let launch = if source.contains("COLLECTIVES") {
            let options = ["-cl-std=CL3.0", "-cl-uniform-work-group-size"];
            load(&spec.clone().opencl_options(options)).or_else(|_| load(&spec))
        } else {
            load(&spec)
        };
        Self::new(workload, device, "C", launch?)
    }

    fn new(
        workload: &'a Workload,
        device: &Device,
        language: &str,
        launch: Launch,
    ) -> Result<Self> {
        let memory = initial_bytes(&workload.arguments).map(|bytes| Ok(device.upload(&bytes)?));
        Ok(Self {
            label: format!("{language} on {device}"),
            workload,
            launch,
            stream: device.create_stream()?,
            memory: memory.collect::<Result<_>>()?,
            launches: 1,
        })
    }
}

impl Side for OnDevice<'_> {
    fn label(&self) -> String {
        self.label.clone()
    }

    fn write(&mut self, position: usize, bytes: &[u8]) -> Result {
        Ok(self.memory[position].copy_from_slice(bytes)?)
    }

    fn read(&self, position: usize) -> Result<Vec<u8>> {
        Ok(self.memory[position].to_vec()?)
    }

    fn run(&mut self) -> Result {
        for _ in 0..self.launches {
            (self.launch)(&self.stream, self.workload, &mut self.memory)?;
        }
        Ok(self.stream.synchronize()?)
    }
}

/// Runs the sides in turns, and gives each one's median time in seconds. The first round, in which
/// drivers finish compiling, is extra and does not count.
pub fn time(workload: &Workload, sides: &mut [&mut dyn Side], runs: usize) -> Result<Vec<f64>> {
    let mut samples = vec![Vec::new(); sides.len()];
    for _ in 0..=runs {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            for (position, argument) in workload.arguments.iter().enumerate() {
                if let Role::Updated(_) = argument.role {
                    side.write(position, &argument.bytes)?;
                }
            }
            std::thread::sleep(SETTLE);
            let start = Instant::now();
            side.run().map_err(|error| format!("{}: {error}", side.label()))?;
            samples.push(start.elapsed().as_secs_f64());
        }
    }
    Ok(samples.iter_mut().map(|samples| median(&mut samples[1..])).collect())
}

fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2])
}
