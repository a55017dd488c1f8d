//! Heat spreading through a cube, which is cut into a slab of planes for each rank.
//!
//! `slab.rs` has the kernel and the exchange of halos, and `launch.rs` starts the ranks.

mod launch;
mod problem;
mod slab;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use image::{ImageFormat, Rgb, RgbImage};
use streamexecutor_collectives::{Communicator, Reducible, Reduction};

use problem::{Problem, WALL};
use slab::Slab;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Solves the heat equation in a cube on any number of ranks, checks the result and draws a slice
#[derive(Parser)]
#[command(name = "heat")]
struct Options {
    /// The PNG to write
    #[arg(short, long, default_value = "heat.png", value_parser = png)]
    output: PathBuf,
    /// Such as host or cuda:1. A machine's ranks take turns at a list, or at the devices of a
    /// platform such as cuda [default: the best kind]
    #[arg(short, long, env = "STREAMEXECUTOR_DEVICE", value_delimiter = ',')]
    device: Vec<String>,
    /// The ranks to run in this process, without MPI
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    ranks: u16,
    /// The points along each side of the cube, up to 4096
    #[arg(long, default_value_t = 192, value_parser = value_parser!(u16).range(1..=4096))]
    size: u16,
    /// The steps in time
    #[arg(long, default_value_t = 600)]
    steps: u32,
}

fn png(text: &str) -> std::result::Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_png = path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    if is_png { Ok(path) } else { Err("the name must end in .png") }
}

/// Combines values that are on the host with those of the other ranks.
fn combine<T: Reducible>(rank: &Communicator, values: &[T], how: Reduction) -> Result<Vec<T>> {
    let mut values = rank.device().upload(values)?;
    rank.all_reduce_in_place(&rank.device().create_stream()?, &mut values, how)?;
    Ok(values.to_vec()?)
}

/// A sum of hashes, each of a point's index in the cube and its bits, so the split does not matter.
fn checksum(first_index: usize, field: &[f32]) -> u64 {
    let mix = |word: u64| (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = |(index, value): (u64, &f32)| mix(mix(mix(index) ^ u64::from(value.to_bits())));
    (first_index as u64..).zip(field).map(hash).fold(0, u64::wrapping_add)
}

/// Red is warmer than the walls, and blue colder.
fn draw(slice: &[f32], size: u32) -> RgbImage {
    let peak = slice.iter().map(|value| (value - WALL).abs()).fold(f32::EPSILON, f32::max);
    RgbImage::from_fn(size, size, |x, z| {
        let value = (slice[(z * size + x) as usize] - WALL) / peak;
        let tint = if value > 0.0 { [200.0, 40.0, 30.0] } else { [25.0, 80.0, 190.0] };
        Rgb(tint.map(|tint: f32| (250.0 + (tint - 250.0) * value.abs()) as u8))
    })
}

/// What each rank does, as a thread or as a process.
fn solve(rank: Communicator, options: &Options) -> Result<()> {
    let problem = Problem { size: options.size.into(), steps: options.steps };
    let (size, side, steps, ranks) = (problem.size, problem.side(), problem.steps, rank.size());
    if ranks > size {
        return Err(format!(
            "{ranks} ranks need a plane each, and --size {size} gives only {size}"
        )
        .into());
    }
    let mut slab = Slab::new(&rank, &problem)?;
    slab.synchronize()?;
    let start = Instant::now();
    for _ in 0..steps {
        slab.step()?;
    }
    slab.synchronize()?;
    let seconds = start.elapsed().as_secs_f64();

    let (field, exact) = (slab.to_vec()?, problem.exact(slab.planes.clone(), steps));
    // `f32::max` would hide a NaN, which `min` turns into a number.
    let errors = field.iter().zip(exact).map(|(value, exact)| (value - exact).abs().min(f32::MAX));
    let error = combine(&rank, &[errors.fold(0.0, f32::max)], Reduction::Max)?[0];
    let own_sum = checksum(slab.planes.start * side * side, &field);
    let checksum = combine(&rank, &[own_sum], Reduction::Sum)?[0];
    // The slice crosses all the slabs. Each rank fills in its own rows.
    let mut slice = vec![0.0; size * size];
    for (z, plane) in slab.planes.clone().zip(field.chunks(side * side)) {
        slice[z * size..][..size].copy_from_slice(&plane[side / 2 * side + 1..][..size]);
    }
    let slice = combine(&rank, &slice, Reduction::Sum)?;
    if rank.rank() != 0 {
        return Ok(());
    }

    let (device, output) = (rank.device(), options.output.display());
    let nccl = if rank.nccl_library().is_ok() { ", with NCCL" } else { "" };
    println!("rank 0 of {ranks} is on {device}: {}{nccl}", device.info().name);
    let rate = (size as f64).powi(3) * f64::from(steps) / seconds / 1e6;
    println!(
        "{steps} steps of {size}x{size}x{size} points took {seconds:.3} s: {rate:.0} million points a second"
    );
    println!("the result is within {error:.1e} of the exact one");
    if error > problem.tolerance() {
        return Err(
            format!("rounding explains only {:.1e} of the error", problem.tolerance()).into()
        );
    }
    draw(&slice, size as u32)
        .save_with_format(&options.output, ImageFormat::Png)
        .map_err(|error| format!("cannot write {output}: {error}"))?;
    println!("wrote {output}");
    println!("checksum {checksum:016x}");
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    match launch::run(options.ranks.into(), &options.device, |rank| solve(rank, &options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
