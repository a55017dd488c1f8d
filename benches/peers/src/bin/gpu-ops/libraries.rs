//! Products and transforms, by our kernels and by the libraries, through the same calls.

use peers::Result;
use streamexecutor::bytemuck::Pod;
use streamexecutor::half::f16;
use streamexecutor::{Device, DeviceMemory, Float, Scalar, Stream};
use streamexecutor_ops::{Element, Libraries, Matrix, Ops, Provider};

use crate::table::{Side, Table, Times, ensure};

/// Times `queue` with the libraries off and, if there is a `peer`, on. Each side has an output of
/// `len` elements, which `check` gets.
fn measure<T: Pod>(
    table: &Table,
    peer: Option<Provider>,
    len: usize,
    queue: impl Fn(&Stream, &mut DeviceMemory<T>) -> Result,
    check: impl Fn(&[T]) -> Result,
) -> Result<Times> {
    let libraries = Libraries::of(&table.device)?;
    let (mut own, mut theirs) = (table.device.zeros(len)?, table.device.zeros(len)?);
    let mut ours = |stream: &Stream| {
        libraries.set_enabled(false);
        queue(stream, &mut own)
    };
    let mut library = |stream: &Stream| {
        libraries.set_enabled(true);
        queue(stream, &mut theirs)?;
        let is_used = [libraries.last_gemm(), libraries.last_fft()].contains(&peer);
        ensure(is_used, || "the library did not take the work".into())
    };
    let times = table.time(&mut ours, peer.map(|_| &mut library as Side<'_>))?;
    for (provider, output) in [(Provider::BuiltIn, own)].into_iter().chain(peer.zip(Some(theirs))) {
        check(&output.to_vec()?).map_err(|error| format!("{provider}: {error}"))?;
    }
    Ok(times)
}

fn noise<T>(len: usize, seed: u64, convert: fn(f64) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| convert(random.f64() - 0.5)).collect()
}

/// `b` is given transposed if `is_nt`, as a layer's weights are.
fn gemm<T: Element + Into<f64>>(
    table: &Table,
    peer: Option<Provider>,
    ([batches, m, n, k], is_nt): ([usize; 4], bool),
    convert: fn(f64) -> T,
) -> Result<Times> {
    let (a, b) = (noise(batches * m * k, 1, convert), noise(batches * k * n, 2, convert));
    let (on_a, on_b) = (table.device.upload(&a)?, table.device.upload(&b)?);
    let queue = |stream: &Stream, c: &mut DeviceMemory<T::Sum>| {
        let b = match is_nt {
            true => Matrix::batched(&on_b, batches, n, k)?.transposed(),
            false => Matrix::batched(&on_b, batches, k, n)?,
        };
        let (a, c) = (Matrix::batched(&on_a, batches, m, k)?, Matrix::batched(c, batches, m, n)?);
        Ok(stream.gemm::<T, T, T::Sum>(Scalar::ONE, a, b, Scalar::ZERO, c).map(drop)?)
    };
    let check = |c: &[T::Sum]| {
        let mut random = fastrand::Rng::with_seed(3);
        [0, c.len() - 1].into_iter().chain((0..1000).map(|_| random.usize(..c.len()))).try_for_each(
            |at| {
                let (batch, row, j) = (at / (m * n), at / n, at % n);
                let right = |p| b[batch * k * n + if is_nt { j * k + p } else { p * n + j }];
                let terms = (0..k).map(|p| a[row * k + p].into() * right(p).into());
                let (sum, size) =
                    terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
                // Rounding errors seldom add up. TF32 would be over this.
                let (got, limit) =
                    (c[at].cast::<f64>(), 16.0 * <T::Sum>::EPSILON.cast::<f64>() * size);
                ensure((got - sum).abs() <= limit, || format!("element {at} is {got}, not {sum}"))
            },
        )
    };
    measure(table, peer, batches * m * n, queue, check)
}

#[derive(Clone, Copy)]
enum Call {
    Fft,
    Ifft,
    Rfft,
    Irfft,
}

/// The host's result is the reference.
fn fft<T: Float>(
    table: &Table,
    peer: Option<Provider>,
    call: Call,
    batches: usize,
    shape: &[usize],
) -> Result<Times> {
    let (len, n) = (batches * shape.iter().product::<usize>(), shape[shape.len() - 1]);
    let half = len / n * (n / 2 + 1) * 2;
    let [from, to] = [[2 * len; 2], [2 * len; 2], [len, half], [half, len]][call as usize];
    let run = |stream: &Stream, from: &DeviceMemory<T>, to: &mut DeviceMemory<T>| -> Result {
        let (from, to) = (from.slice(..)?, to.slice_mut(..)?);
        match call {
            Call::Fft => stream.fft::<T>(from.cast()?, to.cast()?, shape),
            Call::Ifft => stream.ifft::<T>(from.cast()?, to.cast()?, shape),
            Call::Rfft => stream.rfft::<T>(from, to.cast()?, shape),
            Call::Irfft => stream.irfft::<T>(from.cast()?, to, shape),
        }?;
        Ok(())
    };
    let (host, input) = (Device::open("host")?, noise(from, 1, f64::cast::<T>));
    let (mut expected, from) = (host.zeros(to)?, table.device.upload(&input)?);
    run(&host.create_stream()?, &host.upload(&input)?, &mut expected)?;
    let expected = expected.to_vec()?;
    let check = |got: &[T]| {
        let square = |x: T| x.cast::<f64>().powi(2);
        let error: f64 = got.iter().zip(&expected).map(|(&x, &y)| square(x - y)).sum();
        let error = (error / expected.iter().copied().map(square).sum::<f64>()).sqrt();
        ensure(error <= 32.0 * T::EPSILON.cast::<f64>(), || {
            format!("the relative error is {error:e}")
        })?;
        ensure(from.to_vec()? == input, || "the input has changed".into())
    };
    measure(table, peer, to, |stream, to| run(stream, &from, to), check)
}

pub fn compare(table: &mut Table) -> Result {
    let libraries = Libraries::of(&table.device)?;
    let announce = |provider, file: streamexecutor::Result<&std::path::Path>| {
        println!(
            "{}",
            file.clone()
                .map_or_else(|why| why.to_string(), |it| format!("{provider} is {}", it.display()))
        );
        file.ok().map(|_| provider)
    };

    let cublas = announce(Provider::Cublas, libraries.gemm_library());
    let products: &[_] = match table.is_small {
        true => &[([1, 20, 12, 9], false), ([2, 3, 5, 7], true)],
        false => &[
            ([1, 1024, 1024, 1024], false),
            ([1, 4096, 4096, 4096], false),
            ([1, 512, 3072, 768], true),
            ([1, 1, 50257, 768], true),
            ([96, 512, 512, 64], true),
        ],
    };
    for &case @ ([batches, m, n, k], _) in products {
        let name = |ty| format!("gemm {ty}, {batches} of {m}x{n}x{k}");
        table.row(&name("f32"), "cuBLAS", |table| gemm(table, cublas, case, |x| x as f32));
        table.row(&name("f16"), "cuBLAS", |table| gemm(table, cublas, case, f16::from_f64));
        table.row(&name("f64"), "cuBLAS", |table| gemm(table, cublas, case, |x| x));
    }

    let cufft = announce(Provider::Cufft, libraries.fft_library());
    let transforms: &[(usize, &[usize])] = match table.is_small {
        true => &[(2, &[4, 6])],
        false => &[
            (4096, &[1024]),
            (4096, &[1000]),
            (1024, &[1009]),
            (1, &[1 << 22]),
            (1, &[2048, 2048]),
            (1, &[128; 3]),
        ],
    };
    for &(batches, shape) in transforms {
        let name = |call| format!("{call}, {batches} of {shape:?}");
        let calls = [
            ("fft", Call::Fft),
            ("ifft", Call::Ifft),
            ("rfft", Call::Rfft),
            ("irfft", Call::Irfft),
        ];
        for (title, call) in calls {
            table.row(&name(format!("{title} f32")), "cuFFT", |table| {
                fft::<f32>(table, cufft, call, batches, shape)
            });
        }
        table.row(&name("fft f64".into()), "cuFFT", |table| {
            fft::<f64>(table, cufft, Call::Fft, batches, shape)
        });
    }
    Ok(())
}
