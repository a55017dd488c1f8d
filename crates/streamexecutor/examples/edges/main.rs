//! Finds the edges in a picture: grey scale, a Gaussian blur, Sobel, a histogram and Otsu's
//! threshold. The histogram is ready-made, and the rest are kernels. The result is
//! checked against plain Rust.

mod kernels;
mod output;
mod picture;
mod reference;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use image::GrayImage;
use streamexecutor::{Device, Dims};
use streamexecutor_ops::Ops;

use output::Output;
use picture::Picture;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Finds the edges in a picture
#[derive(Parser)]
#[command(name = "edges")]
struct Options {
    /// A PNG or JPEG of up to 500 megapixels [default: a picture that a kernel renders]
    image: Option<PathBuf>,
    /// The PNG or JPEG to write, as its extension says
    #[arg(short, long, default_value = "edges.png")]
    output: PathBuf,
    /// Such as host, opencl:0 or cuda:0; repeat it to compare devices [default: the best one]
    #[arg(short, long)]
    device: Vec<String>,
    /// The size of the rendered picture
    #[arg(long, default_value = "1600x1200", value_parser = size, conflicts_with = "image")]
    size: (u32, u32),
}

fn size(text: &str) -> std::result::Result<(u32, u32), &'static str> {
    let parsed = text.split_once('x').and_then(|(w, h)| Some((w.parse().ok()?, h.parse().ok()?)));
    parsed.ok_or("write WIDTHxHEIGHT, such as 640x480")
}

struct Detection {
    edges: Vec<u8>,
    level: u8,
    times: [(&'static str, Duration); 6],
}

fn detect(device: &Device, picture: &Picture) -> Result<Detection> {
    let grey = device.load(kernels::grey())?;
    let blur = device.load(kernels::blur())?;
    let sobel = device.load(kernels::sobel())?;

    let otsu = device.load(kernels::otsu())?;
    let threshold = device.load(kernels::threshold())?;

    let (width, height, len) = (picture.width, picture.height, picture.pixels.len());
    let (line, plane) = (Dims::cover(len), Dims::cover((width, height)));

    let stream = device.create_stream()?;
    let pixels = device.upload(&picture.pixels)?;
    let (mut a, mut b) = (device.alloc::<u8>(len)?, device.alloc::<u8>(len)?);
    let (mut bins, mut level) = (device.alloc::<u32>(256)?, device.alloc::<u8>(1)?);

    let mut stages = || -> Result<_> {
        Ok([
            ("grey", stream.time(|s| s.launch(&grey, line, (&mut a, &pixels)))?),
            ("blur", stream.time(|s| s.launch(&blur, plane, (&mut b, &a, width, height)))?),
            ("sobel", stream.time(|s| s.launch(&sobel, plane, (&mut a, &b, width, height)))?),
            ("histogram", stream.time(|s| s.histogram(&a, .., &mut bins))?),
            ("otsu", stream.time(|s| s.launch(&otsu, Dims::grid(1), (&mut level, &bins)))?),
            ("threshold", stream.time(|s| s.launch(&threshold, line, (&mut a, &level)))?),
        ])
    };
    // Some drivers finish compiling a kernel during its first launch, so the second is timed.
    stages()?;
    let times = stages()?;
    Ok(Detection { edges: a.to_vec()?, level: level.to_vec()?[0], times })
}

fn run(options: &Options) -> Result<()> {
    let cannot_write = |error| format!("cannot write {}: {error}", options.output.display());
    let output = Output::plan(&options.output, options.image.as_deref()).map_err(cannot_write)?;
    let named = options.device.iter().map(|name| Device::open(name));
    let mut devices = named.collect::<streamexecutor::Result<Vec<_>>>()?;
    if devices.is_empty() {
        devices.push(Device::best()?);
    }
    let picture = match &options.image {
        Some(path) => Picture::read(path)
            .map_err(|error| format!("cannot read {} as a PNG or JPEG: {error}", path.display()))?,
        None => Picture::render(&devices[0], options.size)?,
    };
    output.check_size(picture.width, picture.height).map_err(cannot_write)?;

    let expected = reference::edges(&picture);
    let mut edges = Vec::new();
    for device in &devices {
        let found = detect(device, &picture)?;
        println!("{device}: {}", device.info().name);
        let total = ("total", found.times.iter().map(|(_, time)| time).sum());
        for (stage, time) in found.times.into_iter().chain([total]) {
            println!("  {stage:<10}{:9.3} ms", time.as_secs_f64() * 1e3);
        }
        println!("  edges are gradients above {} of 255", found.level);
        if found.edges != expected {
            return Err(format!("the result of {device} differs from that of plain Rust").into());
        }
        edges = found.edges;
    }

    let (width, height) = (picture.width as u32, picture.height as u32);
    let edges = GrayImage::from_raw(width, height, edges).expect("there is a byte for each pixel");
    output.write(&edges).map_err(cannot_write)?;
    println!("wrote {} ({width}x{height})", options.output.display());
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
