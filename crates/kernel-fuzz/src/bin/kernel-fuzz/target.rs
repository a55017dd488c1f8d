//! The places where a kernel runs.

use std::fmt;
use std::process::Command;

use clap::ValueEnum;
use streamexecutor::codegen::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Target {
    Baseline,
    Avx2,
    Avx512,
    /// The first OpenCL device.
    Opencl,
    /// The first device of the driver that STREAMEXECUTOR_CUDA_DRIVER names, or of the system's.
    Cuda,
    /// The interpreter, which runs the IR before any pass.
    Debug,
}

impl Target {
    pub fn isa(self) -> Option<Isa> {
        match self {
            Target::Baseline => Some(Isa::Baseline),
            Target::Avx2 => Some(Isa::Avx2),
            Target::Avx512 => Some(Isa::Avx512),
            Target::Opencl | Target::Cuda | Target::Debug => None,
        }
    }

    pub fn is_supported(self) -> bool {
        self.isa().is_none_or(Isa::is_supported)
    }

    /// Points a generated program at this target.
    pub fn select(self, command: &mut Command) {
        match self.isa() {
            Some(_) => command.arg("host").env("STREAMEXECUTOR_HOST_ISA", self.to_string()),
            None => command.arg(format!("{self}:0")),
        };
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
