//! Checks and times the ready-made operations on the first CUDA GPU, beside CUB, cuBLAS and cuFFT:
//! `gpu-ops [--small] [CUB]`, where `CUB` is the library that is built from `benches/gpu/cub.cu`.
//!
//! A peer that is missing is left out. A wrong result fails its row, and then the program.

mod cub;
mod libraries;
mod table;

use std::env;
use std::process::ExitCode;

use peers::Result;
use streamexecutor::Device;

use table::Table;

fn main() -> Result<ExitCode> {
    let (flags, files): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|it| it.starts_with('-'));
    if flags.iter().any(|flag| flag != "--small") || files.len() > 1 {
        return Err("usage: gpu-ops [--small] [CUB]".into());
    }
    let mut table = Table::new(Device::open("cuda:0")?, !flags.is_empty());
    cub::compare(&mut table, files.first().map(String::as_str))?;
    libraries::compare(&mut table)?;
    Ok(if table.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
