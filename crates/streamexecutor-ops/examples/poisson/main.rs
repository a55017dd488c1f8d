//! The potential of some charges in a grounded box. It solves Poisson's equation twice, by
//! conjugate gradients in a graph and by FFT, checks that the two agree, and draws the result.

mod kernels;
mod solvers;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use image::{ImageFormat, Rgb, RgbImage};
use streamexecutor::Device;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Solves Poisson's equation by conjugate gradients and by FFT, and draws the result
#[derive(Parser)]
#[command(name = "poisson")]
struct Options {
    /// The PNG to write
    #[arg(short, long, default_value = "poisson.png", value_parser = png)]
    output: PathBuf,
    /// Such as host, opencl:0 or cuda:0 [default: the best one]
    #[arg(short, long)]
    device: Option<String>,
    /// The points along each side of the box, from 8 to 8192
    #[arg(long, default_value_t = 512, value_parser = clap::value_parser!(u32).range(8..=8192))]
    size: u32,
}

fn png(text: &str) -> std::result::Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_png = path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    if is_png { Ok(path) } else { Err("the name must end in .png") }
}

/// Each is x, y, radius and charge, in a box whose side is 1.
const CHARGES: [[f32; 4]; 5] = [
    [0.30, 0.32, 0.04, 1.0],
    [0.62, 0.26, 0.03, -0.8],
    [0.74, 0.62, 0.06, 1.1],
    [0.42, 0.60, 0.03, -1.0],
    [0.22, 0.78, 0.03, 0.5],
];
/// How far the solutions may differ, relative to the greatest potential.
const AGREEMENT: f32 = 1e-3;

/// The charge at each point of the grid. The walls have none.
fn charges(n: usize) -> Vec<f32> {
    let at = |x: usize, y: usize| {
        let cloud = |&[cx, cy, radius, charge]: &[f32; 4]| {
            let distance = (x as f32 / n as f32 - cx).hypot(y as f32 / n as f32 - cy) / radius;
            // Cut off, since the far tail would be subnormal and slow to compute with.
            let density = if distance < 5.0 { (-distance * distance).exp() } else { 0.0 };
            charge * density / (radius * n as f32).powi(2)
        };
        if x == 0 || y == 0 { 0.0 } else { CHARGES.iter().map(cloud).sum() }
    };
    (0..n * n).map(|i| at(i % n, i / n)).collect()
}

fn peak(values: impl Iterator<Item = f32>) -> f32 {
    // Unlike `f32::max`, this order does not hide a NaN.
    values.map(f32::abs).max_by(f32::total_cmp).unwrap_or(0.0)
}

/// Red for positive and blue for negative, with lines of equal potential.
fn draw(u: &[f32], size: u32) -> RgbImage {
    const LINES: f32 = 14.0;
    let scale = peak(u.iter().copied());
    let at = |x: u32, y: u32| u[(y.min(size - 1) * size + x.min(size - 1)) as usize] / scale;
    RgbImage::from_fn(size, size, |x, y| {
        let value = at(x, y);
        let slope = (at(x + 1, y) - value).hypot(at(x, y + 1) - value) * LINES;
        let pixels_to_line = ((value * LINES).rem_euclid(1.0) - 0.5).abs() / slope;
        let shade = 0.45 + 0.55 * pixels_to_line.min(1.0);
        let tint = if value > 0.0 { [200.0, 40.0, 30.0] } else { [25.0, 80.0, 190.0] };
        Rgb(tint.map(|tint: f32| (shade * (250.0 + (tint - 250.0) * value.abs().powf(0.7))) as u8))
    })
}

/// Solves the problem both ways, and gives the potential if they agree.
fn solve(device: &Device, n: usize) -> Result<Vec<f32>> {
    let (stream, f) = (device.create_stream()?, charges(n));
    let milliseconds = |start: Instant| start.elapsed().as_secs_f64() * 1e3;
    println!("{device}: {}, {n}x{n} points; times include loading kernels", device.info().name);

    let start = Instant::now();
    let (iterated, iterations) = solvers::conjugate_gradients(&stream, &f, n)?;
    println!("  conjugate gradients{:10.1} ms, {iterations} iterations", milliseconds(start));
    let start = Instant::now();
    let direct = solvers::fourier(&stream, &f, n)?;
    println!("  FFT                {:10.1} ms", milliseconds(start));

    let gap = peak(iterated.iter().zip(&direct).map(|(a, b)| a - b)) / peak(direct.iter().copied());
    println!("  they differ by at most {gap:.1e} of the greatest potential");
    if gap <= AGREEMENT { Ok(direct) } else { Err("the two solutions disagree".into()) }
}

fn run(Options { output, device, size }: Options) -> Result<()> {
    let device = device.map_or_else(Device::best, |name| Device::open(&name))?;
    draw(&solve(&device, size as usize)?, size)
        .save_with_format(&output, ImageFormat::Png)
        .map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", error.to_string().trim_end());
            ExitCode::FAILURE
        }
    }
}
