use streamexecutor::{DeviceMemory, Dims, ErrorKind, Result, Stream, kernels};
use streamexecutor_collectives::Communicator;
use streamexecutor_collectives::Reduction::Sum;

#[kernels]
mod careless {
    #[kernel(block = 1)]
    pub fn set(x: &mut [u32], index: usize) {
        x[index] = 1;
    }
}

/// Four elements. On the last rank, a kernel that is to write them faults.
fn spoil_last(own: &Communicator, stream: &Stream) -> Result<DeviceMemory<u32>> {
    let (set, mut x) = (own.device().load(careless::set())?, own.device().zeros(4)?);
    stream.launch(
        &set,
        Dims::grid(1),
        (&mut x, if own.rank() + 1 == own.size() { 99 } else { 0 }),
    )?;
    Ok(x)
}

#[track_caller]
fn fails_with<T>(result: Result<T>, words: &[&str]) {
    let error = result.err().expect("it succeeded");
    let has_all = words.iter().all(|words| error.message().contains(words));
    assert!(error.kind() == ErrorKind::Fault && has_all, "{error:?}");
}

/// The others name the last rank and its fault, and it has the fault itself.
#[track_caller]
fn blames_last<T>(own: &Communicator, result: Result<T>) {
    let last = own.size() - 1;
    let named = if own.rank() == last { String::new() } else { format!("rank {last} failed") };
    fails_with(result, &[&named, "`set`", "99"]);
}

pub fn a_kernels_fault_reaches_every_rank(own: Communicator) -> Result<()> {
    let (stream, mut y) = (own.device().create_stream()?, own.device().zeros(4)?);
    let x = spoil_last(&own, &stream)?;
    blames_last(&own, own.all_reduce(&stream, &x, &mut y, Sum).and_then(|()| y.to_vec()));
    let other = own.device().create_stream()?;
    blames_last(&own, own.barrier(&other).and_then(|()| other.synchronize()));
    Ok(())
}

pub fn spoilt_memory_is_never_sent(own: Communicator) -> Result<()> {
    let (first, second) = (own.device().create_stream()?, own.device().create_stream()?);
    let mut x = spoil_last(&own, &first)?;
    _ = first.synchronize();
    blames_last(&own, own.broadcast(&second, &mut x, own.size() - 1).and_then(|()| x.to_vec()));
    Ok(())
}

pub fn a_fault_reaches_the_others_without_another_call(own: Communicator) -> Result<()> {
    let stream = own.device().create_stream()?;
    own.barrier(&stream)?;
    let mut x = spoil_last(&own, &stream)?;
    let result = stream.synchronize().and_then(|()| own.all_reduce_in_place(&stream, &mut x, Sum));
    blames_last(&own, result.and_then(|()| x.to_vec()));
    std::mem::forget(own);
    Ok(())
}

pub fn a_fault_is_passed_along_a_chain(own: Communicator) -> Result<()> {
    let (stream, rank) = (own.device().create_stream()?, own.rank());
    let mut x = spoil_last(&own, &stream)?;
    let mut pass_on = || {
        if rank + 1 < own.size() {
            own.receive(&stream, &mut x, rank + 1)?;
        }
        rank.checked_sub(1).map_or(Ok(()), |to| own.send(&stream, &x, to))?;
        x.to_vec()
    };
    blames_last(&own, pass_on());
    Ok(())
}

/// Makes calls that do not match, and then a barrier, which must fail on every rank.
fn all_fail_with(
    own: Communicator,
    words: &[&str],
    call: impl FnOnce(&Communicator, &Stream, &mut DeviceMemory<u32>) -> Result<()>,
) -> Result<()> {
    if own.size() > 1 {
        let (stream, mut x) = (own.device().create_stream()?, own.device().zeros(4)?);
        let result = call(&own, &stream, &mut x).and_then(|()| own.barrier(&stream));
        fails_with(result.and_then(|()| stream.synchronize()), words);
    }
    Ok(())
}

pub fn a_rank_that_leaves_is_named(own: Communicator) -> Result<()> {
    match own.rank() {
        0 => own.barrier(&own.device().create_stream()?),
        _ => all_fail_with(own, &["rank 0 has dropped"], |own, stream, _| own.barrier(stream)),
    }
}

pub fn other_lengths_are_reported(own: Communicator) -> Result<()> {
    all_fail_with(
        own,
        &["rank 0 calls all_reduce (Sum) of 3 `u32`", "of 4 `u32`"],
        |own, stream, x| {
            own.all_reduce_in_place(stream, x.slice_mut(usize::from(own.rank() == 0)..)?, Sum)
        },
    )
}

pub fn other_calls_are_reported(own: Communicator) -> Result<()> {
    all_fail_with(own, &["rank 0 calls broadcast", "calls all_reduce"], |own, stream, x| match own
        .rank()
    {
        0 => own.broadcast(stream, x, 0),
        _ => own.all_reduce_in_place(stream, x, Sum),
    })
}

pub fn a_send_does_not_match_a_collective(own: Communicator) -> Result<()> {
    all_fail_with(
        own,
        &["rank 0 sends 4 `u32` to rank 1", "rank 1 calls barrier"],
        |own, stream, x| match own.rank() {
            0 => own.send(stream, x, 1),
            _ => Ok(()),
        },
    )
}

pub fn a_receive_of_another_type_is_reported(own: Communicator) -> Result<()> {
    all_fail_with(own, &["rank 0 sends 4 `u32`", "rank 1 receives 4 `f32`"], |own, stream, x| {
        match own.rank() {
            0 => own.send(stream, x, 1),
            1 => own.receive(stream, x.slice_mut(..)?.cast::<f32>()?, 0),
            _ => Ok(()),
        }
    })
}

pub fn a_ring_of_sends_is_reported(own: Communicator) -> Result<()> {
    all_fail_with(
        own,
        &["waits for the next", "rank 0", "rank 1", "`exchange`"],
        |own, stream, x| {
            own.send(stream, &*x, (own.rank() + 1) % own.size())?;
            own.receive(stream, x, (own.rank() + own.size() - 1) % own.size())
        },
    )
}
