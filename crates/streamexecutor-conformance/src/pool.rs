//! When storage is reused, and how much is kept.

use streamexecutor::{Device, ErrorKind, Result};

use crate::case::Check;
use crate::support::*;

part! {
    group: "pool",
    cases: [
        statistics_follow_allocations_and_trim,
        freed_storage_is_reused,
        allocating_does_not_wait_for_a_held_stream,
        a_stream_reuses_what_is_pending_on_it_alone,
        storage_pending_on_another_stream_is_not_reused,
        a_stream_allocation_is_ordered_for_other_streams,
        reserved_memory_stays_near_used_when_sizes_drift,
        a_limit_trims_before_it_refuses,
        an_allocation_waits_for_queued_work_before_it_refuses,
    ],
}

const MIB: usize = 1 << 20;

/// The bytes reserved once everything unused has been given back.
fn baseline(device: &Device) -> Result<usize> {
    device.trim()?;
    Ok(device.memory_stats().reserved_bytes)
}

fn growth(device: &Device, baseline: usize) -> usize {
    device.memory_stats().reserved_bytes.saturating_sub(baseline)
}

fn statistics_follow_allocations_and_trim(device: &Device) -> Check {
    let baseline = baseline(device)?;
    let memory = device.alloc::<u8>(8 * MIB)?;
    let during = device.memory_stats();
    assert!(8 * MIB <= during.used_bytes && during.used_bytes <= during.reserved_bytes);
    memory.free()?;
    assert!(device.memory_stats().used_bytes <= during.used_bytes - 8 * MIB);
    device.trim()?;
    assert_eq!(growth(device, baseline), 0);
    Ok(())
}

fn freed_storage_is_reused(device: &Device) -> Check {
    let (stream, baseline) = (device.create_stream()?, baseline(device)?);
    for value in 0..20u8 {
        let mut memory = device.alloc::<u8>(MIB)?;
        stream.fill(memory.slice_mut(..9)?, value)?.synchronize()?;
        assert_eq!(memory.slice(..9)?.to_vec()?, [value; 9]);
    }
    assert!(growth(device, baseline) <= 2 * MIB, "{:?}", device.memory_stats());
    assert!(device.memory_stats().reserved_bytes >= MIB, "nothing was kept for reuse");
    Ok(())
}

fn allocating_does_not_wait_for_a_held_stream(device: &Device) -> Check {
    let stream = device.create_stream()?;
    let mut pending = device.alloc::<u32>(LEN)?;
    let hold = Hold::new(&stream)?;
    stream.fill(&mut pending, 9)?;
    drop(pending);

    let (uploaded, zeros) = (device.upload(&numbers(LEN, 1))?, device.zeros::<u32>(LEN)?);
    let mut plain = device.alloc::<u32>(LEN)?;
    plain.copy_from_device(&uploaded)?;
    device.trim()?;
    hold.release();
    stream.synchronize()?;
    assert_same(&uploaded.to_vec()?, &numbers(LEN, 1));
    assert_same(&plain.to_vec()?, &numbers(LEN, 1));
    assert_same(&zeros.to_vec()?, &[0; LEN]);
    Ok(())
}

fn a_stream_reuses_what_is_pending_on_it_alone(device: &Device) -> Check {
    let (stream, mut out) = (device.create_stream()?, device.zeros::<u8>(30)?);
    let baseline = baseline(device)?;
    let hold = Hold::new(&stream)?;
    for i in 0..30 {
        let mut temporary = stream.alloc::<u8>(MIB)?;
        stream.fill(temporary.slice_mut(..1)?, i as u8)?;
        stream.copy(temporary.slice(..1)?, out.slice_mut(i..=i)?)?;
    }
    assert!(growth(device, baseline) <= 2 * MIB, "{:?}", device.memory_stats());
    hold.release();
    assert_eq!(out.to_vec()?, Vec::from_iter(0..30));
    Ok(())
}

fn storage_pending_on_another_stream_is_not_reused(device: &Device) -> Check {
    let (stream, held) = (device.create_stream()?, device.create_stream()?);
    let mut out = device.alloc::<u32>(LEN)?;
    let mut shared = stream.alloc::<u32>(LEN)?;
    stream.fill(&mut shared, 1)?;
    let hold = Hold::new(&held)?;
    held.copy(&shared, &mut out)?;
    drop(shared);

    let mut newcomers = (0..8).map(|_| stream.alloc::<u32>(LEN)).collect::<Result<Vec<_>>>()?;
    for newcomer in &mut newcomers {
        stream.fill(newcomer, 2)?;
    }
    stream.synchronize()?;
    hold.release();
    assert_same(&out.to_vec()?, &[1; LEN]);
    Ok(())
}

fn a_stream_allocation_is_ordered_for_other_streams(device: &Device) -> Check {
    let (stream, other) = (device.create_stream()?, device.create_stream()?);
    let mut out = device.alloc::<u32>(LEN)?;
    device.trim()?;
    let mut first = stream.alloc::<u32>(LEN)?;
    let hold = Hold::new(&stream)?;
    stream.fill(&mut first, 1)?.copy(&first, &mut out)?;
    drop(first);

    // This is likely the storage of `first`, which the held stream has yet to write and read.
    let mut second = stream.alloc::<u32>(LEN)?;
    other.fill(&mut second, 2)?;
    hold.release_during(|| other.synchronize())?;
    assert_same(&out.to_vec()?, &[1; LEN]);
    assert_same(&second.to_vec()?, &[2; LEN]);
    Ok(())
}

fn reserved_memory_stays_near_used_when_sizes_drift(device: &Device) -> Check {
    let (stream, baseline) = (device.create_stream()?, baseline(device)?);
    let mut live = std::collections::VecDeque::new();
    let (mut peak_used, mut peak_reserved) = (0, 0);
    let growing = std::iter::successors(Some(MIB), |len| Some(len + len / 32)).take(100);
    let sizes: Vec<usize> = growing.collect();
    for &len in sizes.iter().chain(sizes.iter().rev()) {
        live.push_back(stream.alloc::<u8>(len)?);
        peak_used = peak_used.max(live.iter().map(|memory| memory.len()).sum());
        peak_reserved = peak_reserved.max(growth(device, baseline));
        if live.len() == 6 {
            live.pop_front();
        }
    }
    assert!(2 * peak_reserved <= 3 * peak_used, "{peak_reserved} reserved for {peak_used} used");
    Ok(())
}

/// Lifts the device's limit when dropped.
struct Limited<'a>(&'a Device);

impl Drop for Limited<'_> {
    fn drop(&mut self) {
        self.0.set_memory_limit(None);
    }
}

fn a_limit_trims_before_it_refuses(device: &Device) -> Check {
    let _limited = Limited(device);
    device.set_memory_limit(Some(baseline(device)? + 20 * MIB));
    drop((0..8).map(|_| device.alloc::<u8>(2 * MIB)).collect::<Result<Vec<_>>>()?);
    let large = device.alloc::<u8>(16 * MIB)?;
    assert_fails(device.alloc::<u8>(16 * MIB), ErrorKind::OutOfMemory, &["limit"]);
    drop(large);
    assert_eq!(device.zeros::<u8>(16 * MIB)?.slice(..3)?.to_vec()?, [0; 3]);
    Ok(())
}

fn an_allocation_waits_for_queued_work_before_it_refuses(device: &Device) -> Check {
    let (stream, mut out) = (device.create_stream()?, device.zeros::<u8>(12)?);
    let _limited = Limited(device);
    device.set_memory_limit(Some(baseline(device)? + MIB));
    for i in 0..12 {
        let batch = device.upload(&vec![i as u8; MIB - i % 3 * MIB / 5])?;
        if i % 2 == 1 {
            stream.callback(|| std::thread::sleep(std::time::Duration::from_millis(5)))?;
        }
        stream.copy(batch.slice(..1)?, out.slice_mut(i..=i)?)?;
        if i % 4 == 3 {
            stream.callback(move || drop(batch))?;
        }
    }
    assert_eq!(out.to_vec()?, Vec::from_iter(0..12));
    Ok(())
}
