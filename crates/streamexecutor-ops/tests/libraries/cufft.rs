//! Transforms on the double for cuFFT, against those of the host.

use std::sync::mpsc;
use std::thread;

use streamexecutor::{Device, DeviceMemory, ErrorKind, Float, Graph, Result, Scalar, Stream};
use streamexecutor_ops::Provider::{BuiltIn, Cufft};
use streamexecutor_ops::{Libraries, Ops, Provider};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Fft,
    Ifft,
    Rfft,
    Irfft,
}
use Call::*;

const CALLS: [Call; 4] = [Fft, Ifft, Rfft, Irfft];

/// Two arrays of random numbers, which for `irfft` are not Hermitian, and room for their transforms.
struct Problem<T> {
    call: Call,
    shape: Vec<usize>,
    input: Vec<T>,
    /// The numbers before the slices.
    offset: usize,
    from: DeviceMemory<T>,
    to: DeviceMemory<T>,
}

impl<T: Float> Problem<T> {
    fn new(device: &Device, call: Call, shape: &[usize], offset: usize) -> Result<Self> {
        let (len, n) = (shape.iter().product::<usize>(), shape[shape.len() - 1]);
        let half = len / n * (n / 2 + 1) * 2;
        let [from, to] = [[2 * len; 2], [2 * len; 2], [len, half], [half, len]][call as usize];
        let mut random = fastrand::Rng::with_seed(2);
        let input = Vec::from_iter((0..offset + 2 * from).map(|_| (random.f64() - 0.5).cast()));
        let (from, to) = (device.upload(&input)?, device.zeros(offset + 2 * to)?);
        Ok(Self { call, shape: shape.into(), input, offset, from, to })
    }

    fn queue(&mut self, stream: &Stream) -> Result<()> {
        let (from, to) = (self.from.slice(self.offset..)?, self.to.slice_mut(self.offset..)?);
        match self.call {
            Fft => stream.fft::<T>(from.cast()?, to.cast()?, &self.shape),
            Ifft => stream.ifft::<T>(from.cast()?, to.cast()?, &self.shape),
            Rfft => stream.rfft::<T>(from, to.cast()?, &self.shape),
            Irfft => stream.irfft::<T>(from.cast()?, to, &self.shape),
        }
        .map(drop)
    }

    fn check(&self) -> Result<()> {
        let host = Device::open("host")?;
        let mut expected = Self::new(&host, self.call, &self.shape, self.offset)?;
        expected.queue(&host.create_stream()?)?;
        let limit = 100.0 * T::EPSILON.cast::<f64>();
        let (got, expected) = (self.to.to_vec()?, expected.to.to_vec()?);
        let is_close = |(&x, &y): (&T, &T)| (x - y).cast::<f64>().abs() <= limit;
        assert!(got.iter().zip(&expected).all(is_close), "{:?} of {:?}", self.call, self.shape);
        assert!(self.from.to_vec()? == self.input, "{:?} changed its input", self.call);
        Ok(())
    }
}

fn check<T: Float>(
    device: &Device,
    call: Call,
    shape: &[usize],
    offset: usize,
    provider: Provider,
) -> Result<()> {
    let mut problem = Problem::<T>::new(device, call, shape, offset)?;
    problem.queue(&device.create_stream()?)?;
    assert_eq!(Libraries::of(device)?.last_fft(), Some(provider), "{call:?} of {shape:?}");
    problem.check()
}

#[test]
fn its_transforms_follow_numpys_conventions() {
    on_doubles(|device| {
        let shapes: [&[_]; 8] =
            [&[8], &[7], &[2], &[4, 6], &[3, 5], &[3, 4, 6], &[4, 3, 5], &[3, 1, 4]];
        for (call, shape) in CALLS.into_iter().flat_map(|call| shapes.map(|shape| (call, shape))) {
            check::<f32>(device, call, shape, 2, Cufft)?;
            check::<f64>(device, call, shape, 0, Cufft)?;
        }
        Ok(())
    });
}

#[test]
fn irfft_ignores_nans_in_the_imaginary_parts_of_real_bins() {
    on_doubles(|device| {
        let from = device.upload(&[8.0, f32::NAN, 0.0, 0.0, 4.0, f32::NAN])?;
        let mut to = device.alloc::<f32>(4)?;
        device.create_stream()?.irfft(from.slice(..)?.cast()?, &mut to, [4])?;
        assert_eq!((to.to_vec()?, calls(c"cufftExecC2R")), (vec![3.0, 1.0, 3.0, 1.0], 1));
        Ok(())
    });
}

#[test]
fn misaligned_slices_and_missing_axes_are_left_to_our_kernels() {
    on_doubles(|device| {
        check::<f32>(device, Fft, &[4], 1, BuiltIn)?;
        check::<f32>(device, Rfft, &[4], 1, BuiltIn)?;
        check::<f32>(device, Fft, &[1], 0, BuiltIn)?;
        check::<f32>(device, Rfft, &[4, 1], 0, BuiltIn)?;
        assert_eq!(calls(c"cufftCreate"), 0);
        check::<f32>(device, Fft, &[4, 1], 0, Cufft)?;
        Libraries::of(device)?.set_enabled(false);
        check::<f32>(device, Fft, &[4, 1], 0, BuiltIn)
    });
}

#[test]
fn plans_are_reused_and_bounded_and_outlive_the_work_that_needs_them() {
    on_doubles(|device| {
        let (stream, held) = (device.create_stream()?, device.create_stream()?);
        let new = |call, n| Problem::<f32>::new(device, call, &[n], 0);
        let (mut waiting, mut recorded, mut usual) =
            (new(Irfft, 6)?, new(Irfft, 10)?, new(Fft, 3)?);
        let (release, released) = mpsc::channel::<()>();
        waiting.queue(held.callback(move || _ = released.recv())?)?;
        let recording = Graph::record(device)?;
        recorded.queue(&recording)?;
        let graph = recording.finish()?;

        let before = calls(c"cufftMakePlanMany64");
        for n in 4..104 {
            new(Fft, n)?.queue(&stream)?;
            usual.queue(&stream)?;
            stream.synchronize()?;
        }
        assert_eq!(calls(c"cufftMakePlanMany64") - before, 101);
        assert_eq!(live(Some(c"cufft")), 64 + 2);
        drop(release);
        stream.replay(&graph)?;
        held.replay(&graph)?;
        [waiting, recorded, usual].iter().try_for_each(Problem::check)
    });
}

#[test]
fn threads_share_a_plan() {
    on_doubles(|device| {
        let work = || {
            let (stream, mut problem) =
                (device.create_stream()?, Problem::<f32>::new(device, Fft, &[6], 0)?);
            (0..200).try_for_each(|_| problem.queue(&stream))?;
            problem.check()
        };
        let join = |thread: thread::ScopedJoinHandle<'_, _>| thread.join().unwrap();
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(join))?;
        // The other is the plan that showed that the library starts.
        assert_eq!((calls(c"cufftExecC2C"), live(Some(c"cufft"))), (800, 2));
        Ok(())
    });
}

#[test]
fn a_failure_to_start_leaves_the_work_to_our_kernels_with_the_reason() {
    on_doubles(|device| {
        fail_next(c"cufftMakePlanMany64", 17);
        check::<f32>(device, Fft, &[4], 0, BuiltIn)?;
        let words = ["cufftMakePlanMany64", "CUFFT_MISSING_DEPENDENCY"];
        assert_fails(Libraries::of(device)?.fft_library(), ErrorKind::Unavailable, &words);
        assert_eq!(live(Some(c"cufft")), 0);
        Ok(())
    });
}

#[test]
fn a_size_that_it_refuses_is_not_offered_again_but_one_that_had_no_room_is() {
    on_doubles(|device| {
        Libraries::of(device)?.fft_library()?;
        for (status, shape, then) in [(8, [4], BuiltIn), (2, [8], Cufft)] {
            fail_next(c"cufftMakePlanMany64", status);
            check::<f32>(device, Fft, &shape, 0, BuiltIn)?;
            check::<f32>(device, Fft, &shape, 0, then)?;
        }
        Ok(())
    });
}

#[test]
fn a_failed_call_is_named() {
    on_doubles(|device| {
        Libraries::of(device)?.fft_library()?;
        let planning = [c"cufftCreate", c"cufftSetAutoAllocation", c"cufftMakePlanMany64"];
        for function in
            planning.into_iter().chain([c"cufftSetStream", c"cufftSetWorkArea", c"cufftExecR2C"])
        {
            let (stream, mut problem) =
                (device.create_stream()?, Problem::<f32>::new(device, Rfft, &[6], 0)?);
            fail_next(function, 5);
            let words = ["cuFFT", function.to_str().unwrap(), "CUFFT_INTERNAL_ERROR (5)"];
            assert_fails(problem.queue(&stream), ErrorKind::Driver, &words);
            // Only a failure to plan comes before anything is queued.
            assert_eq!(problem.to.to_vec().is_ok(), planning.contains(&function));
        }
        check::<f32>(device, Rfft, &[6], 0, Cufft)
    });
}
