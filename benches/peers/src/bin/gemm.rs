//! Matrix products on the host against OpenBLAS, with as many threads.
//!
//! `OPENBLAS_LIBRARY` names the library's file. An argument keeps only the cases whose line has it.

use std::time::{Duration, Instant};

use libloading::Library;
use peers::{Result, ratios, summary};
use streamexecutor::{Device, Float, Scalar};
use streamexecutor_ops::{Element, Matrix, Ops};

const ROUNDS: usize = 7;
/// How long each side runs in a round, at least.
const TURN: Duration = Duration::from_millis(15);

/// Batches, `m`, `n` and `k`, and which of `a` and `b` are transposed.
type Case = ([usize; 4], &'static str);

const SQUARE: &[Case] = &[
    ([1, 64, 64, 64], "NN"),
    ([1, 100, 100, 100], "NN"),
    ([1, 128, 128, 128], "NN"),
    ([1, 256, 256, 256], "NN"),
    ([1, 512, 512, 512], "NN"),
    ([1, 512, 512, 512], "NT"),
    ([1, 512, 512, 512], "TN"),
    ([1, 1001, 1001, 1001], "TT"),
    ([1, 1024, 1024, 1024], "NN"),
    ([1, 2048, 2048, 2048], "NN"),
];

const SKINNY: &[Case] = &[
    ([1, 4096, 1, 4096], "NN"),
    ([1, 4096, 1, 4096], "TN"),
    ([1, 512, 1, 512], "NN"),
    ([1, 512, 1, 512], "TN"),
    ([1, 4, 4096, 1024], "NN"),
    ([1, 4, 4096, 1024], "NT"),
    ([1, 16, 4096, 1024], "NN"),
    ([1, 32, 4096, 1024], "NT"),
    ([1, 4096, 4, 1024], "NN"),
    ([1, 4096, 16, 1024], "TN"),
    ([1, 4096, 32, 1024], "NN"),
    ([1, 100_000, 16, 16], "NN"),
    ([1, 2048, 2048, 16], "NN"),
    ([1, 8, 8, 500_000], "TN"),
    ([1, 32, 32, 100_000], "NT"),
];

const BATCHED: &[Case] =
    &[([10_000, 4, 4, 4], "NN"), ([2000, 16, 16, 16], "NN"), ([48, 128, 128, 64], "NT")];

// From cblas.h.
const ROW_MAJOR: i32 = 101;
const NO_TRANS: i32 = 111;
const TRANS: i32 = 112;
#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    i32, i32, i32, i32, i32, i32, T, *const T, i32, *const T, i32, T, *mut T, i32,
);
type Gemv<T> =
    unsafe extern "C" fn(i32, i32, i32, i32, T, *const T, i32, *const T, i32, T, *mut T, i32);

fn main() -> Result {
    let path = std::env::var_os("OPENBLAS_LIBRARY").unwrap_or("libopenblas.so.0".into());
    let (device, filter) = (Device::open("host")?, std::env::args().nth(1).unwrap_or_default());
    let threads = device.info().compute_units;
    // SAFETY: no other thread reads the environment, and the library is OpenBLAS.
    let library = unsafe {
        std::env::set_var("OPENBLAS_NUM_THREADS", threads.to_string());
        // Its threads then spin for 2^22 cycles after a call, and not through our whole turn.
        std::env::set_var("OPENBLAS_THREAD_TIMEOUT", "22");
        Library::new(path)?
    };
    println!("{device}, {threads} threads");
    println!("| Case | Ours, GFLOP/s | OpenBLAS | Ours is |\n|---|---|---|---|");
    for (group, cases) in [("square", SQUARE), ("skinny", SKINNY), ("batched", BATCHED)] {
        run::<f32>(&device, &library, 's', &format!("f32 {group}"), cases, &filter)?;
        run::<f64>(&device, &library, 'd', &format!("f64 {group}"), cases, &filter)?;
    }
    Ok(())
}

fn run<T: Float + Element<Sum = T>>(
    device: &Device,
    library: &Library,
    letter: char,
    group: &str,
    cases: &[Case],
    filter: &str,
) -> Result {
    // SAFETY: these are their types in cblas.h.
    let functions = unsafe {
        let gemm = *library.get::<Gemm<T>>(format!("cblas_{letter}gemm"))?;
        (gemm, *library.get::<Gemv<T>>(format!("cblas_{letter}gemv"))?)
    };
    let mut logarithms = Vec::new();
    for &case @ ([batches, m, n, k], layout) in cases {
        let count = if batches > 1 { format!("{batches} of ") } else { String::new() };
        let name = format!("{group} {count}{m}x{n}x{k} {layout}");
        if name.contains(filter) {
            let [ours, theirs] = time(device, functions, case)?;
            let rate = |seconds| 2e-9 * (batches * m * n * k) as f64 / median(seconds);
            let speedups = Vec::from_iter(ratios(&theirs, &ours));
            logarithms.push(median(speedups.clone()).ln());
            println!(
                "| {name} | {:.1} | {:.1} | {} |",
                rate(ours),
                rate(theirs),
                summary(speedups)
            );
        }
    }
    if !logarithms.is_empty() {
        let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
        println!("| **{group}, geometric mean** | | | **{:.2}** |", mean.exp());
    }
    Ok(())
}

/// The seconds for one product in each round, ours first.
fn time<T: Float + Element<Sum = T>>(
    device: &Device,
    (gemm, gemv): (Gemm<T>, Gemv<T>),
    ([batches, m, n, k], layout): Case,
) -> Result<[Vec<f64>; 2]> {
    let (turn_a, turn_b) = (layout.starts_with('T'), layout.ends_with('T'));
    // Small integers, so that both sides must give the exact result.
    let values = |len: usize, seed: usize| {
        let value = |i: usize| ((i + seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 61) as f32 - 4.0;
        Vec::<T>::from_iter((0..batches * len).map(|i| value(i).cast()))
    };
    let (a, b, mut c) = (values(m * k, 1), values(k * n, 2), values(m * n, 3));
    let (our_a, our_b, mut our_c) = (device.upload(&a)?, device.upload(&b)?, device.upload(&c)?);
    let matrix = |memory, rows, columns, is_turned| match is_turned {
        true => Matrix::batched(memory, batches, columns, rows).map(Matrix::transposed),
        false => Matrix::batched(memory, batches, rows, columns),
    };
    let (our_a, our_b) = (matrix(&our_a, m, k, turn_a)?, matrix(&our_b, k, n, turn_b)?);
    let stream = device.create_stream()?;

    let mut ours = |times: usize| -> Result {
        for _ in 0..times {
            stream.gemm(
                T::ONE,
                our_a,
                our_b,
                T::ZERO,
                Matrix::batched(&mut our_c, batches, m, n)?,
            )?;
        }
        Ok(stream.synchronize()?)
    };
    let mut theirs = |times: usize| -> Result {
        let (one, zero) = (T::ONE, T::ZERO);
        let flag = |is_turned| if is_turned { TRANS } else { NO_TRANS };
        for batch in (0..times).flat_map(|_| 0..batches) {
            let (a, b) = (a[batch * m * k..].as_ptr(), b[batch * k * n..].as_ptr());
            let (c, [m, n, k]) = (c[batch * m * n..].as_mut_ptr(), [m, n, k].map(|it| it as i32));
            let ((lines, lda), ldb) =
                (if turn_a { (k, m) } else { (m, k) }, if turn_b { k } else { n });
            let (op_a, op_b) = (flag(turn_a), flag(turn_b));
            // SAFETY: the three hold packed matrices of these sizes.
            unsafe {
                match n {
                    1 => gemv(ROW_MAJOR, op_a, lines, lda, one, a, lda, b, 1, zero, c, 1),
                    _ => gemm(ROW_MAJOR, op_a, op_b, m, n, k, one, a, lda, b, ldb, zero, c, n),
                }
            }
        }
        Ok(())
    };

    let sides: [&mut dyn FnMut(usize) -> Result; 2] = [&mut ours, &mut theirs];
    let (mut seconds, mut times) = ([Vec::new(), Vec::new()], [1; 2]);
    for round in 0..ROUNDS + 2 {
        for side in [round % 2, 1 - round % 2] {
            // The other side's threads go to sleep.
            std::thread::sleep(Duration::from_millis(3));
            let start = Instant::now();
            sides[side](times[side])?;
            let each = start.elapsed().as_secs_f64() / times[side] as f64;
            match round {
                0 | 1 => times[side] = (TURN.as_secs_f64() / each).ceil() as usize,
                _ => seconds[side].push(each),
            }
        }
    }
    if our_c.to_vec()? != c {
        return Err(format!("the results of {m}x{n}x{k} {layout} differ").into());
    }
    Ok(seconds)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
