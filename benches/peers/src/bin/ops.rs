//! Sums, scans, sorts and random numbers on the host, against rayon and NumPy: ops [FILTER]

use peers::python::Python;
use peers::{Result, ratios, summary, take_turns, timed};
use rayon::prelude::*;
use streamexecutor::{Device, Float, Stream};
use streamexecutor_ops::Ops;

const CHUNK: usize = 64 << 10;

type Side<'a> = &'a mut dyn FnMut() -> Result<f64>;

/// The first side is ours.
fn compare<const N: usize>(case: &str, rounds: usize, sides: [(&str, Side<'_>); N]) -> Result {
    let names = sides.each_ref().map(|side| side.0);
    let seconds = take_turns(rounds, sides.map(|side| side.1))?;
    let millis = |side: &[f64]| summary(side.iter().map(|seconds| seconds * 1e3));
    println!("{case}: {} ms", millis(&seconds[0]));
    for (name, side) in names.iter().zip(&seconds).skip(1) {
        println!(
            "  {} times as fast as {name}, {} ms",
            summary(ratios(side, &seconds[0])),
            millis(side)
        );
    }
    Ok(())
}

fn waited<'s>(queue: impl FnOnce() -> streamexecutor::Result<&'s Stream>) -> Result<f64> {
    timed(|| Ok(queue()?.synchronize()?))
}

fn plain<T>(work: impl FnOnce() -> T) -> Result<f64> {
    timed(|| {
        std::hint::black_box(work());
        Ok(())
    })
}

fn sum_and_scan(stream: &Stream) -> Result {
    let len = 64 << 20;
    let (mut x, mut out, mut total) =
        (stream.alloc::<f32>(len)?, stream.alloc(len)?, stream.alloc(1)?);
    stream.fill_uniform(&mut x, 1)?;
    let (values, mut copy) = (x.to_vec()?, vec![0.0; len]);
    let exact: f64 = values.iter().map(|&x| f64::from(x)).sum();
    let in_lanes = |chunk: &[f32]| {
        let add = |sums: [f32; 32], x: &[f32; 32]| std::array::from_fn(|i| sums[i] + x[i]);
        chunk.as_chunks().0.iter().fold([0.0; 32], add).iter().sum::<f32>()
    };
    compare(
        "sum of 64M f32",
        15,
        [
            ("", &mut || waited(|| stream.sum(&x, &mut total))),
            ("rayon's sum", &mut || plain(|| values.par_iter().sum::<f32>())),
            ("rayon with 32 sums in each chunk", &mut || {
                plain(|| values.par_chunks(CHUNK).map(in_lanes).sum::<f32>())
            }),
        ],
    )?;
    assert_eq!(total.to_vec()?, [exact as f32]);

    let mut other = stream.alloc(len)?;
    compare(
        "inclusive sum of 64M f32",
        15,
        [
            ("", &mut || waited(|| stream.inclusive_sum(&x, &mut out))),
            ("a copy by rayon", &mut || {
                plain(|| {
                    copy.par_chunks_mut(CHUNK)
                        .zip(values.par_chunks(CHUNK))
                        .for_each(|(to, from)| to.copy_from_slice(from))
                })
            }),
            ("the stream's copy", &mut || waited(|| stream.copy(&x, &mut other))),
        ],
    )?;
    assert!((f64::from(out.slice(len - 1..)?.to_vec()?[0]) / exact - 1.0).abs() < 1e-6);
    Ok(())
}

fn sorts(stream: &Stream) -> Result {
    let (len, mut python) = (16 << 20, Python::start()?);
    let (mut given, mut keys, mut values) =
        (stream.alloc::<u32>(len)?, stream.alloc(len)?, stream.alloc(len)?);
    stream.fill_bits(&mut given, 1)?;
    let (unsorted, positions) = (given.to_vec()?, Vec::from_iter(0..len as u32));
    python.prepare("sort", "uint32", &unsorted, &[])?;
    compare(
        "sort of 16M u32",
        5,
        [
            ("", &mut || {
                keys.copy_from_device(&given)?;
                waited(|| stream.sort(&mut keys))
            }),
            ("par_sort_unstable", &mut || {
                let mut keys = unsorted.clone();
                plain(|| keys.par_sort_unstable())
            }),
            ("NumPy's sort", &mut || python.run()),
        ],
    )?;
    assert!(keys.to_vec()? == python.result::<u32>()?);

    python.prepare("sort_pairs", "uint32", &unsorted, &[])?;
    compare(
        "sort of 16M pairs of u32",
        5,
        [
            ("", &mut || {
                keys.copy_from_device(&given)?;
                values.copy_from_slice(&positions)?;
                waited(|| stream.sort_by_key(&mut keys, &mut values))
            }),
            ("par_sort_unstable_by_key", &mut || {
                let mut pairs = Vec::from_iter(unsorted.iter().copied().zip(0_u32..));
                plain(|| pairs.par_sort_unstable_by_key(|pair| pair.0))
            }),
            ("NumPy's sort of the pairs as uint64", &mut || python.run()),
        ],
    )?;
    assert!(values.to_vec()? == python.result::<u32>()?);
    Ok(())
}

fn uniform<T: Float>(stream: &Stream, dtype: &str) -> Result {
    let (mut x, mut python) = (stream.zeros::<T>(16 << 20)?, Python::start()?);
    python.prepare("uniform", dtype, &x.to_vec()?, &[])?;
    compare(
        &format!("16M uniform {dtype}"),
        7,
        [
            ("", &mut || waited(|| stream.fill_uniform(&mut x, 42))),
            ("NumPy's Philox", &mut || python.run()),
        ],
    )?;
    for numbers in [x.to_vec()?, python.result()?] {
        let mean = numbers.iter().map(|x| x.cast::<f64>()).sum::<f64>() / numbers.len() as f64;
        assert!((mean - 0.5).abs() < 1e-3);
    }
    Ok(())
}

fn main() -> Result {
    let (stream, filter) =
        (Device::open("host")?.create_stream()?, std::env::args().nth(1).unwrap_or_default());
    println!("medians, with their quartiles, on {} threads", stream.device().info().compute_units);
    if "sum scan".contains(&filter) {
        sum_and_scan(&stream)?;
    }
    if "sort".contains(&filter) {
        sorts(&stream)?;
    }
    if "uniform".contains(&filter) {
        uniform::<f32>(&stream, "float32")?;
        uniform::<f64>(&stream, "float64")?;
    }
    Ok(())
}
