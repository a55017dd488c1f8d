use std::fmt::Debug;

use streamexecutor::half::{bf16, f16};
use streamexecutor::{ErrorKind, Graph, Result};
use streamexecutor_collectives::Reduction::{Max, Min, Sum};
use streamexecutor_collectives::{Communicator, Reducible};

/// Checks all three reductions, against `add` and the type's own order.
fn reduces<T: Reducible + PartialOrd + Debug>(
    own: &Communicator,
    from: fn(i64) -> T,
    add: fn(T, T) -> T,
) -> Result<()> {
    let (device, size, part) = (own.device(), own.size(), 37);
    let stream = device.create_stream()?;
    let value = |rank: usize, i: usize| from(((rank * 53 + i * 7) % 121) as i64 - 60);
    let values: Vec<T> = (0..size * part).map(|i| value(own.rank(), i)).collect();
    let least: fn(T, T) -> T = |a, b| if a < b { a } else { b };
    let greatest: fn(T, T) -> T = |a, b| if a > b { a } else { b };
    for (reduction, combine) in [(Sum, add), (Min, least), (Max, greatest)] {
        let total = |i| (0..size).map(|rank| value(rank, i)).reduce(combine).unwrap();
        let totals: Vec<T> = (0..size * part).map(total).collect();
        let (mut x, mut y, mut z) = (
            device.upload(&values)?,
            device.alloc::<T>(size * part + 1)?,
            device.alloc::<T>(part)?,
        );
        own.all_reduce(&stream, &x, y.slice_mut(1..)?, reduction)?;
        own.reduce_scatter(&stream, &x, &mut z, reduction)?;
        own.all_reduce_in_place(&stream, &mut x, reduction)?;
        assert_eq!(y.slice(1..)?.to_vec()?, totals, "{reduction:?}");
        assert_eq!(z.to_vec()?, totals[own.rank() * part..][..part], "{reduction:?}");
        assert_eq!(x.to_vec()?, totals, "{reduction:?}");
    }
    Ok(())
}

pub fn every_type_is_reduced(own: Communicator) -> Result<()> {
    // The product reaches the top bits, so that sums wrap.
    macro_rules! integers {
        ($($type:ty),*) => {$(
            reduces(&own, |x| (x as $type).wrapping_mul(<$type>::MAX / 61), <$type>::wrapping_add)?;
        )*};
    }
    integers!(i8, u8, i16, u16, i32, u32, i64, u64);
    reduces(&own, |x| f16::from_f32(x as f32), |a, b| a + b)?;
    reduces(&own, |x| bf16::from_f32(x as f32), |a, b| a + b)?;
    reduces(&own, |x| x as f32, |a, b| a + b)?;
    reduces(&own, |x| x as f64, |a, b| a + b)
}

pub fn nans_and_zeros_have_one_order(own: Communicator) -> Result<()> {
    let (device, size) = (own.device(), own.size());
    let (stream, mut y) = (device.create_stream()?, device.alloc::<f32>(2 * size + 1)?);
    // For each rank, an element where only it has a number, and one where only it has its sign.
    for (reduction, zero) in [(Min, -0.0f32), (Max, 0.0)] {
        let pair = |rank| if rank == own.rank() { [5.0, zero] } else { [f32::NAN, -zero] };
        let x: Vec<f32> = (0..size).flat_map(pair).chain([f32::NAN]).collect();
        own.all_reduce(&stream, &device.upload(&x)?, &mut y, reduction)?;
        assert_eq!(
            format!("{:?}", y.to_vec()?),
            format!("{:?}", [[5.0, zero].repeat(size), vec![f32::NAN]].concat())
        );
    }
    Ok(())
}

/// Makes each call with parts of `len` bytes, for which a pattern of a prime length stands.
pub fn parts_of(own: &Communicator, len: usize) -> Result<()> {
    const PERIOD: usize = 251;
    let (device, rank, size) = (own.device(), own.rank(), own.size());
    let pattern = |from: usize, to: usize| -> [u8; PERIOD] {
        std::array::from_fn(|i| (i * 3 + from * 17 + to * 5) as u8)
    };
    let sum = |to| {
        std::array::from_fn(|i| {
            (0..size).fold(0u8, |sum, from| sum.wrapping_add(pattern(from, to)[i]))
        })
    };
    let (stream, mut x, mut y) =
        (device.create_stream()?, device.alloc::<u8>(size * len)?, device.zeros::<u8>(size * len)?);
    for to in 0..size {
        x.slice_mut(to * len..(to + 1) * len)?
            .copy_from_slice(&pattern(rank, to).repeat(len.div_ceil(PERIOD))[..len])?;
    }
    let check = |call: &str,
                 y: &streamexecutor::DeviceMemory<u8>,
                 parts: usize,
                 expected: &dyn Fn(usize) -> [u8; PERIOD]| {
        (0..parts).try_for_each(|part| {
            let (values, expected) =
                (y.slice(part * len..(part + 1) * len)?.to_vec()?, expected(part));
            assert!(
                values.chunks(PERIOD).all(|values| expected.starts_with(values)),
                "{call}, part {part} of {len}"
            );
            Ok(())
        })
    };
    own.all_to_all(&stream, &x, &mut y)?;
    check("all_to_all", &y, size, &|from| pattern(from, rank))?;
    own.all_gather(&stream, x.slice(..len)?, &mut y)?;
    check("all_gather", &y, size, &|from| pattern(from, 0))?;
    own.reduce_scatter(&stream, &x, y.slice_mut(..len)?, Sum)?;
    check("reduce_scatter", &y, 1, &|_| sum(rank))?;
    own.exchange(
        &stream,
        (x.slice(..len)?, (rank + 1) % size),
        (y.slice_mut(..len)?, (rank + size - 1) % size),
    )?;
    check("exchange", &y, 1, &|_| pattern((rank + size - 1) % size, 0))?;
    stream.copy(&x, &mut y)?;
    own.broadcast(&stream, &mut y, size - 1)?;
    check("broadcast", &y, size, &|to| pattern(size - 1, to))?;
    own.all_reduce_in_place(&stream, &mut x, Sum)?;
    check("all_reduce", &x, size, &sum)
}

pub fn parts_go_to_their_ranks(own: Communicator) -> Result<()> {
    [0, 1, 9001].into_iter().try_for_each(|len| parts_of(&own, len))
}

pub fn halos_go_around_a_ring_and_stop_at_an_edge(own: Communicator) -> Result<()> {
    let (device, rank, size) = (own.device(), own.rank(), own.size());
    let (stream, cell) = (device.create_stream()?, |rank: usize| [rank as f32; 3]);
    let mut row = device.upload(&[[-1.0; 3], cell(rank), [-1.0; 3]])?;
    let (before, after) = (rank.checked_sub(1), Some(rank + 1).filter(|&next| next < size));
    let (mut low, mut rest) = row.split_at_mut(1)?;
    let (inner, mut high) = rest.split_at_mut(1)?;
    own.exchange(&stream, (&inner, after), (&mut low, before))?;
    own.exchange(&stream, (&inner, (rank + size - 1) % size), (&mut high, (rank + 1) % size))?;
    assert_eq!(
        row.to_vec()?,
        [before.map_or([-1.0; 3], cell), cell(rank), cell((rank + 1) % size)]
    );

    // Each rank but the first gets the first's row from the one before.
    before.map_or(Ok(()), |from| own.receive(&stream, &mut row, from))?;
    after.map_or(Ok(()), |to| own.send(&stream, &row, to))?;
    assert_eq!(row.to_vec()?, [[-1.0; 3], cell(0), cell(1 % size)]);
    stream.synchronize()
}

pub fn calls_keep_their_order_across_streams(own: Communicator) -> Result<()> {
    let device = own.device().clone();
    let streams = [device.create_stream()?, device.create_stream()?, device.create_stream()?];
    let (mut x, mut y, mut z) =
        (device.zeros::<u32>(1)?, device.upload(&[100u32])?, device.zeros::<u32>(1)?);
    let (release, held) = std::sync::mpsc::channel::<()>();
    // On every other rank the second call is ready before the first.
    if own.rank().is_multiple_of(2) {
        streams[0].callback(move || _ = held.recv())?;
    }
    streams[0].fill(&mut x, 1)?;
    own.all_reduce_in_place(&streams[0], &mut x, Sum)?;
    own.all_reduce_in_place(&streams[1], &mut y, Sum)?;
    own.barrier(&streams[1])?;
    // Other streams are not held up, and the calls outlive their communicator.
    streams[2].fill(&mut z, 7)?.synchronize()?;
    let size = own.size() as u32;
    streams[2].copy(&x, &mut z)?;
    drop((own, release));
    assert_eq!([z.to_vec()?, y.to_vec()?], [[size], [100 * size]]);
    streams[1].synchronize()
}

pub fn a_bad_call_changes_nothing(own: Communicator) -> Result<()> {
    let (device, rank, size) = (own.device(), own.rank(), own.size());
    let (stream, recording) = (device.create_stream()?, Graph::record(device)?);
    let (mut x, mut y, both) =
        (device.upload(&[1u32; 5])?, device.zeros::<u32>(7)?, device.zeros::<u32>(3)?.into_arc());
    let elsewhere = streamexecutor::Device::open(if device.to_string().starts_with("debug") {
        "host"
    } else {
        "debug"
    })?;
    let refusals = [
        (own.all_reduce(&stream, &x, &mut y, Sum), "5 elements and the destination 7"),
        (own.all_gather(&stream, &x, &mut y), "not a part of 5"),
        (own.reduce_scatter(&stream, &y, &mut x, Sum), "the whole has 7"),
        (own.all_to_all(&stream, &x, &mut y), "same multiple"),
        (own.broadcast(&stream, &mut x, size), "there is no rank"),
        (own.send(&stream, &x, rank), "to itself"),
        (own.receive(&stream, &mut x, size), "there is no rank"),
        (own.all_reduce(&stream, &both, &both, Sum), "overlaps"),
        (own.barrier(&recording), "graph"),
        (own.barrier(&elsewhere.create_stream()?), "the stream is of"),
        (own.broadcast(&stream, &mut elsewhere.zeros::<u8>(1)?, 0), "another device"),
    ];
    for (refusal, words) in refusals {
        let error = refusal.expect_err(words);
        assert!(
            error.kind() == ErrorKind::InvalidArgument && error.message().contains(words),
            "{error}"
        );
    }
    own.all_reduce_in_place(&stream, &mut x, Sum)?;
    assert_eq!(x.to_vec()?, [size as u32; 5]);
    Ok(())
}
