//! A path tracer in everyday Rust: enums, `Option`, traits, closures and iterators. The same
//! functions run as a kernel and, with `--compare`, under rayon, and give the same pixels.

mod material;
mod render;
mod scene;
mod shape;
mod tracer;
mod tree;
mod vector;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, value_parser};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use streamexecutor::Device;

use render::Job;

/// This keeps a pixel's index within a `u32`.
const LONGEST_SIDE: u32 = 16_384;

/// Renders a still life by tracing paths of light
#[derive(Parser)]
#[command(name = "path_tracer")]
struct Options {
    /// The PNG to write
    #[arg(short, long, default_value = "path_tracer.png", value_parser = png)]
    output: PathBuf,
    /// Such as host, opencl:0 or cuda:0 [default: the best one]
    #[arg(short, long)]
    device: Option<String>,
    /// The size of the picture
    #[arg(long, default_value = "800x450", value_parser = size)]
    size: (u32, u32),
    /// Paths for each pixel; four times as many halve the noise
    #[arg(short, long, default_value_t = 64, value_parser = value_parser!(u32).range(1..=100_000))]
    samples: u32,
    /// Also render in plain Rust under rayon, and compare the pixels and the times
    #[arg(long)]
    compare: bool,
}

fn size(text: &str) -> Result<(u32, u32), String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    let parsed = text.split_once('x').and_then(|(width, height)| side(width).zip(side(height)));
    parsed.ok_or(format!("write WIDTHxHEIGHT, such as 640x480, each from 1 to {LONGEST_SIDE}"))
}

/// Finds the usual mistakes in a path before the time is spent.
fn png(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        Err("the name must end in .png")
    } else if path.is_dir() {
        Err("it is a folder")
    } else if !path.with_file_name(".").is_dir() {
        Err("its folder does not exist")
    } else {
        Ok(path)
    }
}

fn run(options: &Options) -> Result<(), Box<dyn std::error::Error>> {
    let device = options.device.as_deref().map_or_else(Device::best, Device::open)?;
    let (width, height) = options.size;
    let camera = scene::camera(options.size, options.samples);
    let job = Job { scene: scene::still_life(), camera, len: (width * height) as usize };
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {eta:>3}")?;
    let progress = |name: String| {
        let bar = ProgressBar::new(job.len as u64).with_style(style.clone()).with_prefix(name);
        bar.with_finish(ProgressFinish::AndClear)
    };

    let picture = job.on_device(&device, &progress(device.to_string()))?;
    println!("{device}: {:.2?} on {}", picture.time, device.info().name);
    let (mut bytes, path) = (Vec::new(), options.output.display());
    let rgb = picture.pixels.as_flattened();
    PngEncoder::new(&mut bytes).write_image(rgb, width, height, ExtendedColorType::Rgb8)?;
    fs::write(&options.output, bytes).map_err(|error| format!("cannot write {path}: {error}"))?;
    println!("wrote {path} ({width}x{height}, {} samples)", options.samples);

    if options.compare {
        let plain = job.with_rayon(&progress("rayon".into()));
        println!("rayon: {:.2?} on {} threads", plain.time, rayon::current_num_threads());
        let differing = picture.pixels.iter().zip(&plain.pixels).filter(|(a, b)| a != b).count();
        if differing > 0 {
            return Err(format!("{differing} pixels of {device} differ from plain Rust's").into());
        }
        let ratio = plain.time.div_duration_f64(picture.time);
        println!("the pixels are identical, and the kernel is {ratio:.2} times as fast");
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", error.to_string().trim_end());
            ExitCode::FAILURE
        }
    }
}

#[test]
fn the_kernel_gives_the_pixels_of_plain_rust() -> streamexecutor::Result<()> {
    let job = Job { scene: scene::still_life(), camera: scene::camera((27, 15), 2), len: 27 * 15 };
    let plain = job.with_rayon(&ProgressBar::hidden()).pixels;
    assert!(plain.iter().any(|pixel| *pixel != plain[0]));
    assert_eq!(job.on_device(&Device::best()?, &ProgressBar::hidden())?.pixels, plain);
    Ok(())
}
