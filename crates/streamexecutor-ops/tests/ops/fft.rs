//! Fourier transforms, against the definition in fixed point with 60 bits.

use streamexecutor::{
    Device, DeviceSlice, DeviceSliceMut, ErrorKind, Float, Graph, Result, Scalar, Stream,
};
use streamexecutor_ops::Ops;
use streamexecutor_ops::num_complex::Complex;

use crate::support::devices;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Fft,
    Ifft,
    Rfft,
    Irfft,
}

const CALLS: [Call; 4] = [Call::Fft, Call::Ifft, Call::Rfft, Call::Irfft];

impl Call {
    /// For the input and the output: the elements of a row, and the floats of an element.
    fn rows(self, len: usize) -> [(usize, usize); 2] {
        match self {
            Self::Fft | Self::Ifft => [(len, 2), (len, 2)],
            Self::Rfft => [(len, 1), (len / 2 + 1, 2)],
            Self::Irfft => [(len / 2 + 1, 2), (len, 1)],
        }
    }

    /// The floats of one array of the input and of the output.
    fn floats(self, shape: &[usize]) -> [usize; 2] {
        let (&last, leading) = shape.split_last().unwrap();
        self.rows(last).map(|(len, floats)| leading.iter().product::<usize>() * len * floats)
    }

    fn queue<T: Float>(
        self,
        stream: &Stream,
        x: DeviceSlice<'_, T>,
        y: DeviceSliceMut<'_, T>,
        shape: &[usize],
    ) -> Result<()> {
        match self {
            Self::Fft => stream.fft(x.cast::<Complex<T>>()?, y.cast::<Complex<T>>()?, shape),
            Self::Ifft => stream.ifft(x.cast::<Complex<T>>()?, y.cast::<Complex<T>>()?, shape),
            Self::Rfft => stream.rfft(x, y.cast::<Complex<T>>()?, shape),
            Self::Irfft => stream.irfft(x.cast::<Complex<T>>()?, y, shape),
        }
        .map(drop)
    }

    /// Uses slices at odd offsets, and checks that nothing but the output changes.
    fn run<T: Float>(self, device: &Device, input: &[T], shape: &[usize]) -> Result<Vec<T>> {
        let [from, to] = self.floats(shape);
        let len = input.len() / from * to;
        let given = [&[T::NAN], input, &[T::NAN]].concat();
        let (x, mut y) = (device.upload(&given)?, device.upload(&vec![T::MAX; len + 2])?);
        self.queue(
            &device.create_stream()?,
            x.slice(1..=input.len())?,
            y.slice_mut(1..=len)?,
            shape,
        )?;
        let output = y.to_vec()?;
        assert!(bytes(&x.to_vec()?) == bytes(&given), "{self:?} changed its input on {device}");
        assert_eq!([output[0], output[len + 1]], [T::MAX; 2]);
        Ok(output[1..=len].to_vec())
    }
}

fn bytes<T: Float>(values: &[T]) -> &[u8] {
    streamexecutor::bytemuck::cast_slice(values)
}

/// Integers that an `f32` holds exactly.
fn noise<T: Float>(len: usize) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.i32(-1 << 23..1 << 23).cast()).collect()
}

const ONE: i128 = 1 << 60;

/// The cosine and sine of `k / n` turns, in units of 1 / `ONE`.
fn root(k: usize, n: usize) -> [i128; 2] {
    const TAU: i128 = 0x6487_ed51_10b4_611a;
    let angle = TAU * (k as i128 - if 2 * k > n { n as i128 } else { 0 }) / n as i128;
    let (mut sums, mut term, mut power) = ([0, 0], ONE, 0);
    while term != 0 {
        sums[power % 2] += if power % 4 < 2 { term } else { -term };
        power += 1;
        term = term * angle / ONE / power as i128;
    }
    sums
}

/// One element of the transform of one array.
fn definition(call: Call, x: &[i64], shape: &[usize], roots: &[[i128; 2]], at: usize) -> [f64; 2] {
    let (n, last) = (roots.len(), shape[shape.len() - 1]);
    let middle = if shape.len() > 1 { shape[shape.len() - 2] } else { 1 };
    let [(from, floats), (to, _)] = call.rows(last);
    let is_inverse = matches!(call, Call::Ifft | Call::Irfft);
    let mut sum = [0, 0];
    for (row, x) in x.chunks(from * floats).enumerate() {
        let planes = row / middle * (at / to / middle) * middle * last;
        let phase = planes + row % middle * (at / to % middle) * (n / middle);
        for j in 0..from {
            let [cos, sin] = roots[(phase + j * (at % to) * (n / last)) % n];
            let sin = if is_inverse { sin } else { -sin };
            let (re, im) =
                (x[j * floats] as i128, if floats == 2 { x[2 * j + 1] as i128 } else { 0 });
            // Most frequencies of a half spectrum also stand for their mirror images.
            let times = if call == Call::Irfft && j != 0 && 2 * j != last { 2 } else { 1 };
            sum = [sum[0] + times * (re * cos - im * sin), sum[1] + times * (re * sin + im * cos)];
        }
    }
    sum.map(|sum| (sum / if is_inverse { n as i128 } else { 1 }) as f64 / ONE as f64)
}

/// Whether the relative error, in the 2-norm, is within `times` the bound for `n` elements.
fn assert_close<T: Float>(pairs: &[(T, f64)], n: usize, times: f64, what: &str) {
    let error: f64 = pairs.iter().map(|&(got, exact)| (got.cast::<f64>() - exact).powi(2)).sum();
    let norm: f64 = pairs.iter().map(|(_, exact)| exact.powi(2)).sum();
    let epsilons = (error / norm).sqrt() / T::EPSILON.cast::<f64>();
    assert!(epsilons <= times * (2.0 + (n as f64).log2() / 2.0), "{what}: {epsilons} ε");
}

/// Checks each call. Of a large result it checks a sample, and the rest by a round trip.
fn check<T: Float>(devices: &[Device], batch: usize, shape: &[usize]) -> Result<()> {
    const TERMS: usize = 100_000;
    let n = shape.iter().product();
    let roots = Vec::from_iter((0..n).map(|k| root(k, n)));
    for call in CALLS {
        let ([from, to], [_, (_, floats)]) = (call.floats(shape), call.rows(1));
        let input = noise::<T>(batch * from);
        let integers = Vec::from_iter(input.iter().map(|x| x.cast::<i64>()));
        let (mut expected, elements) = (Vec::new(), batch * to / floats);
        let places = fastrand::Rng::with_seed(1).choose_multiple(0..elements, (TERMS / n).max(8));
        for at in places.into_iter().map(|element| element * floats) {
            let x = &integers[at / to * from..][..from];
            let element = definition(call, x, shape, &roots, at % to / floats);
            expected.extend((at..).zip(element).take(floats));
        }
        for device in devices.iter().filter(|it| size_of::<T>() == 4 || it.info().has_f64) {
            let what = format!("{call:?} of {batch} × {shape:?} on {device}");
            let output = call.run(device, &input, shape)?;
            let pairs = Vec::from_iter(expected.iter().map(|&(at, exact)| (output[at], exact)));
            assert_close(&pairs, n, 1.0, &what);
            if pairs.len() < output.len() && matches!(call, Call::Fft | Call::Rfft) {
                let inverse = if call == Call::Fft { Call::Ifft } else { Call::Irfft };
                let back = inverse.run(device, &output, shape)?.into_iter();
                let pairs = Vec::from_iter(back.zip(input.iter().map(|x| x.cast())));
                assert_close(&pairs, n, 2.0, &what);
            }
        }
    }
    Ok(())
}

fn host() -> Result<[Device; 1]> {
    Ok([Device::open("host")?])
}

#[test]
fn each_radix_is_right_on_every_device() -> Result<()> {
    [1, 2, 7, 12, 45, 128].into_iter().try_for_each(|len| check::<f32>(devices(), 3, &[len]))?;
    check::<f32>(devices(), 1, &[256])
}

#[test]
fn large_prime_factors_are_right_on_every_device() -> Result<()> {
    check::<f32>(devices(), 2, &[67])?;
    check::<f32>(devices(), 3, &[22])
}

#[test]
fn arrays_are_transformed_along_each_axis_on_every_device() -> Result<()> {
    let shapes = [&[11, 4][..], &[3, 4, 5], &[4, 1, 6], &[5, 1], &[1, 1, 1]];
    shapes.into_iter().try_for_each(|shape| check::<f32>(devices(), 2, shape))
}

#[test]
fn f64_has_its_own_precision_on_every_device() -> Result<()> {
    check::<f64>(devices(), 1, &[13, 8])
}

#[test]
fn the_host_is_right_for_whole_and_partial_vectors_of_lines() -> Result<()> {
    for (batch, shape) in [(19, &[3][..]), (9, &[286]), (5, &[134]), (2, &[35, 18]), (17, &[1024])]
    {
        check::<f32>(&host()?, batch, shape)?;
        check::<f64>(&host()?, batch, shape)?;
    }
    Ok(())
}

#[test]
fn the_host_is_right_for_long_lines() -> Result<()> {
    check::<f64>(&host()?, 1, &[4200])?;
    check::<f64>(&host()?, 1, &[2053])?;
    check::<f32>(&host()?, 2, &[67 * 71])?;
    check::<f32>(&host()?, 1, &[2048, 9])?;
    check::<f32>(&host()?, 1, &[2053, 2])
}

#[test]
fn a_nan_stays_in_its_own_array() -> Result<()> {
    for device in devices() {
        for (call, len) in CALLS.into_iter().flat_map(|call| [(call, 8), (call, 7)]) {
            let [from, to] = call.floats(&[len]);
            let mut input = noise::<f32>(3 * from);
            let clean = call.run(device, &input, &[len])?;
            input[from + 2] = f32::NAN;
            let output = call.run(device, &input, &[len])?;
            assert_eq!((&output[..to], &output[2 * to..]), (&clean[..to], &clean[2 * to..]));
            assert!(output[to..2 * to].chunks_exact(2).all(|z| z[0].is_nan() || z[1].is_nan()));
        }
    }
    Ok(())
}

#[test]
fn an_infinite_impulse_has_an_infinite_spectrum() -> Result<()> {
    let mut input = [0.0; 64];
    input[0] = f32::INFINITY;
    for device in devices() {
        assert_eq!(Call::Fft.run(device, &input, &[32])?, [f32::INFINITY, 0.0].repeat(32));
    }
    Ok(())
}

#[test]
fn frequencies_that_must_be_real_are_written_and_read_so() -> Result<()> {
    for device in devices() {
        for (len, real) in [(8, &[1, 9][..]), (67, &[1])] {
            let mut spectrum = Call::Rfft.run(device, &noise::<f32>(len), &[len])?;
            let clean = Call::Irfft.run(device, &spectrum, &[len])?;
            for &at in real {
                assert_eq!(std::mem::replace(&mut spectrum[at], f32::NAN), 0.0, "{device}");
            }
            assert_eq!(Call::Irfft.run(device, &spectrum, &[len])?, clean, "{device}");
        }
    }
    Ok(())
}

#[test]
fn a_graph_transforms_what_its_input_holds_at_each_replay() -> Result<()> {
    let shape = [11, 4];
    for (device, call) in devices().iter().flat_map(|device| CALLS.map(|call| (device, call))) {
        let [from, to] = call.floats(&shape);
        let (mut x, mut y) = (device.zeros::<f32>(from)?, device.alloc::<f32>(to)?);
        let recording = Graph::record(device)?;
        call.queue(&recording, x.slice(..)?, y.slice_mut(..)?, &shape)?;
        let (graph, stream) = (recording.finish()?, device.create_stream()?);
        for input in noise(2 * from).chunks(from) {
            x.copy_from_slice(input)?;
            stream.replay(&graph)?;
            assert_eq!(y.to_vec()?, call.run(device, input, &shape)?, "{call:?} on {device}");
        }
    }
    Ok(())
}

#[test]
fn lengths_that_do_not_fit_the_shape_are_named() -> Result<()> {
    let [device] = host()?;
    let (stream, x, mut y) = (device.create_stream()?, device.zeros::<f32>(24)?, device.zeros(24)?);
    let error = Call::Rfft.queue(&stream, x.slice(..)?, y.slice_mut(..)?, &[3, 4]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().contains("[3, 4]"), "{error}");
    Call::Rfft.queue(&stream, x.slice(..0)?, y.slice_mut(..0)?, &[3, 4])
}
