//! Running an operation on every device, and requiring the same bits of them all.

use std::fmt::Debug;

use streamexecutor::bytemuck::{Pod, cast_slice};
use streamexecutor::{
    Device, DeviceMemory, DeviceSlice, DeviceSliceMut, ErrorKind, Result, Stream,
};

use crate::support::devices;

/// Around a warp, a short row, a segment and a tile, with primes among them.
pub const LENGTHS: [usize; 9] = [1, 2, 16, 17, 97, 2047, 2048, 2049, 8209];

pub fn host() -> Stream {
    Device::open("host").unwrap().create_stream().unwrap()
}

/// Values that start one element into an allocation, and end one before its end.
pub struct Padded<T>(DeviceMemory<T>);

impl<T: Pod> Padded<T> {
    pub fn new(stream: &Stream, values: &[T]) -> Self {
        let mut all = vec![T::zeroed(); values.len() + 2];
        streamexecutor::bytemuck::cast_slice_mut(&mut all).fill(0xA5_u8);
        all[1..=values.len()].copy_from_slice(values);
        Self(stream.device().upload(&all).unwrap())
    }

    pub fn get(&self) -> DeviceSlice<'_, T> {
        self.0.slice(1..self.0.len() - 1).unwrap()
    }

    pub fn get_mut(&mut self) -> DeviceSliceMut<'_, T> {
        self.0.slice_mut(1..self.0.len() - 1).unwrap()
    }

    pub fn to_vec(&self) -> Vec<T> {
        let all = self.0.to_vec().unwrap();
        assert_eq!(
            bits(&[all[0], all[all.len() - 1]]),
            vec![0xA5; 2 * size_of::<T>()],
            "the padding was written"
        );
        all[1..all.len() - 1].to_vec()
    }
}

pub fn bits<T: Pod>(values: &[T]) -> Vec<u8> {
    cast_slice(values).to_vec()
}

/// The output of `len` elements that an operation makes of `x` on one stream.
pub fn run<T: Pod, O: Pod>(
    stream: &Stream,
    (x, len): (&[T], usize),
    operation: impl for<'s> Fn(
        &'s Stream,
        DeviceSlice<'_, T>,
        DeviceSliceMut<'_, O>,
    ) -> Result<&'s Stream>,
) -> Vec<O> {
    let (x, mut out) = (Padded::new(stream, x), Padded::new(stream, &vec![O::zeroed(); len]));
    out.get_mut().cast::<u8>().unwrap().copy_from_slice(&vec![0x5A; len * size_of::<O>()]).unwrap();
    operation(stream, x.get(), out.get_mut()).unwrap().synchronize().unwrap();
    out.to_vec()
}

/// The same on every device, which must all agree.
#[track_caller]
pub fn everywhere<T: Pod, O: Pod>(
    given: (&[T], usize),
    operation: impl for<'s> Fn(
        &'s Stream,
        DeviceSlice<'_, T>,
        DeviceSliceMut<'_, O>,
    ) -> Result<&'s Stream>,
) -> Vec<O> {
    let expected = run(&host(), given, &operation);
    for stream in streams::<(T, O)>() {
        let (got, device) = (run(&stream, given, &operation), stream.device());
        assert!(
            bits(&got) == bits(&expected),
            "{device} differs from the host on {} elements",
            given.0.len()
        );
    }
    expected
}

/// A stream of each device that has the types in `T`.
pub fn streams<T>() -> Vec<Stream> {
    let suits =
        |device: &&Device| device.info().has_f64 || !std::any::type_name::<T>().contains("f64");
    devices().iter().filter(suits).map(|device| device.create_stream().unwrap()).collect()
}

/// Floats of both signs and many sizes.
pub fn floats(len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| (random.f32() - 0.4) * 2_f32.powi(random.i32(-8..8))).collect()
}

pub fn integers(len: usize) -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u64(..)).collect()
}

#[track_caller]
pub fn refusal<T: Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    error.to_string()
}
