//! Fourier transforms against `scipy.fft` with as many workers as the host has. Each figure is
//! SciPy's time over ours. SciPy's includes allocating its result, which it has no way to avoid.
//!
//! Usage: `fft [DEVICE] [SHAPE...]`, where a shape such as `64*128x128` starts with its batch.

use std::time::Instant;

use peers::python::Python;
use peers::{Result, ratios};
use streamexecutor::{Device, Float, Scalar};
use streamexecutor_ops::Ops;
use streamexecutor_ops::num_complex::Complex;

const SHAPES: &str = "65536*16 4096*256 1024*1024 256*4096 64*16384 8192*100 1024*1000 512*2187 \
    1024*1001 32768*17 8192*127 1024*1009 64*10007 16*65537 \
    1024*32x32 16*256x256 1*1024x1024 1*1000x1000 1*1080x1920 4*509x509 \
    1*4096 1*65536 1*1048576 1*1000000 1*262147 1*128x128x128 1*100x100x100";
const CALLS: [&str; 4] = ["fft", "ifft", "rfft", "irfft"];
const ROUNDS: usize = 7;

/// The median ratio, and our median seconds.
fn measure<T: Float>(
    device: &Device,
    python: &mut Python,
    call: &str,
    batch: usize,
    shape: &[usize],
) -> Result<[f64; 2]> {
    let (len, last) = (batch * shape.iter().product::<usize>(), shape[shape.len() - 1]);
    let half = len / last * (last / 2 + 1);
    let (from, to) = match call {
        "rfft" => (len, 2 * half),
        "irfft" => (2 * half, len),
        _ => (2 * len, 2 * len),
    };
    let noise = |i: usize| (i.wrapping_mul(i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64;
    let input = Vec::from_iter((0..from).map(|i| (noise(i) / 16_777_216.0 - 0.5).cast::<T>()));
    let bits = 8 * size_of::<T>();
    let dtype =
        if call == "rfft" { format!("float{bits}") } else { format!("complex{}", 2 * bits) };
    let workers = Device::open("host")?.info().compute_units;
    python.prepare(&format!("{call}n"), &dtype, &input, &[&[workers], shape].concat())?;

    let (stream, x, mut y) = (device.create_stream()?, device.upload(&input)?, device.alloc(to)?);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..=ROUNDS {
        let (x, y, start) = (x.slice(..)?, y.slice_mut(..)?, Instant::now());
        match call {
            "fft" => stream.fft(x.cast::<Complex<T>>()?, y.cast::<Complex<T>>()?, shape),
            "ifft" => stream.ifft(x.cast::<Complex<T>>()?, y.cast::<Complex<T>>()?, shape),
            "rfft" => stream.rfft(x, y.cast::<Complex<T>>()?, shape),
            _ => stream.irfft(x.cast::<Complex<T>>()?, y, shape),
        }?
        .synchronize()?;
        ours.push(start.elapsed().as_secs_f64());
        theirs.push(python.run()?);
    }

    let (got, expected): (Vec<T>, Vec<T>) = (y.to_vec()?, python.result()?);
    let square = |value: T| value.cast::<f64>().powi(2);
    let error: f64 = got.iter().zip(&expected).map(|(&a, &b)| square(a - b)).sum();
    let allowed = 100.0 * square(T::EPSILON) * expected.iter().map(|&b| square(b)).sum::<f64>();
    if !(got.len() == expected.len() && error <= allowed) {
        return Err(format!("{call} of {batch} × {shape:?} in {dtype} differs from SciPy's").into());
    }
    let median =
        |mut values: Vec<f64>| *values.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1;
    Ok([median(ratios(&theirs[1..], &ours[1..]).collect()), median(ours[1..].to_vec())])
}

fn main() -> Result {
    let (mut shapes, named): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|arg| arg.contains('*'));
    if shapes.is_empty() {
        shapes.extend(SHAPES.split_whitespace().map(String::from));
    }
    let device = Device::open(named.first().map_or("host", String::as_str))?;
    let (mut python, mut all) = (Python::start()?, Vec::new());
    let calls = CALLS.map(|call| format!("{call:>7}")).concat();
    println!("{:16}f32{calls}  fft, ms    f64{calls}  fft, ms", "");
    for text in &shapes {
        let numbers =
            text.split(['*', 'x']).map(str::parse).collect::<std::result::Result<Vec<_>, _>>()?;
        print!("{text:16}");
        for measure in [measure::<f32>, measure::<f64>] {
            let figures =
                CALLS.map(|call| measure(&device, &mut python, call, numbers[0], &numbers[1..]));
            let figures = figures.into_iter().collect::<Result<Vec<_>>>()?;
            let cells = String::from_iter(figures.iter().map(|[ratio, _]| format!("{ratio:7.2}")));
            print!("   {cells}{:9.3}    ", figures[0][1] * 1e3);
            all.extend(figures.iter().map(|[ratio, _]| ratio));
        }
        println!();
    }
    let mean = (all.iter().map(|ratio: &f64| ratio.ln()).sum::<f64>() / all.len() as f64).exp();
    println!(
        "geometric mean {mean:.2}, least {:.2}",
        all.into_iter().fold(f64::INFINITY, f64::min)
    );
    Ok(())
}
