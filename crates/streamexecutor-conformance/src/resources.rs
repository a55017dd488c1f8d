//! What a loaded kernel says of itself, and the time between events.

use std::time::{Duration, Instant};

use streamexecutor::{Device, ErrorKind, kernels};

use crate::case::Check;
use crate::support::*;

part! {
    group: "launch",
    cases: [
        a_kernel_reports_its_shared_memory,
        occupancy_falls_as_blocks_grow,
        events_are_timed_without_waiting_for_later_work,
        only_timed_events_of_one_device_in_order_have_a_time,
    ],
    kernels: [tiled::reverse()],
}

#[kernels]
mod tiled {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn reverse(x: &mut [u32], at: &[u32]) {
        let (mut tile, t) = (shared::<[u32; 1000]>(), thread_idx().x);
        tile[at[t] as usize] = x[t];
        sync_threads();
        x[t] = tile[999 - t];
    }
}

fn a_kernel_reports_its_shared_memory(device: &Device) -> Check {
    let resources = device.load(tiled::reverse())?.resources();
    let shared = resources.static_shared_bytes.expect("every platform knows this");
    // Rusticl 22 counts the array twice.
    assert!((4000..9000).contains(&shared), "{resources:?}");
    if device.info().compute_capability.is_some() {
        assert!(
            matches!((resources.registers, resources.local_bytes), (Some(1..=255), Some(_))),
            "{resources:?}"
        );
    }
    Ok(())
}

fn occupancy_falls_as_blocks_grow(device: &Device) -> Check {
    let (kernel, info) = (device.load(tiled::reverse())?, device.info());
    let (threads, bytes) = (kernel.max_block_threads(), kernel.max_dynamic_shared_bytes());
    for (threads, bytes) in [(0, 0), (threads + 1, 0), (1, bytes + 1)] {
        assert_refused(kernel.occupancy(threads, bytes));
    }
    if device.platform().name() == "OpenCL" {
        assert_fails(kernel.occupancy(1, 0), ErrorKind::Unsupported, &["occupancy"]);
        return Ok(());
    }
    let (small, large) = (kernel.occupancy(32, 0)?, kernel.occupancy(threads, 0)?);
    assert!((1..=small.blocks_per_unit).contains(&large.blocks_per_unit), "{small:?} {large:?}");
    assert_eq!(small.resident_blocks, small.blocks_per_unit * info.compute_units);
    assert_eq!(kernel.occupancy(32, bytes)?.blocks_per_unit, 1);
    if let Some(most) = info.max_threads_per_unit {
        assert!(small.blocks_per_unit > large.blocks_per_unit);
        assert_eq!(large.fraction, Some((large.blocks_per_unit * threads) as f64 / most as f64));
    }
    Ok(())
}

fn events_are_timed_without_waiting_for_later_work(device: &Device) -> Check {
    const PAUSE: Duration = Duration::from_millis(30);
    let (stream, other, began) = (device.create_stream()?, device.create_stream()?, Instant::now());
    let start = stream.record_timed()?;
    let middle = stream.callback(|| std::thread::sleep(PAUSE))?.record_timed()?;
    let end = other.wait(&middle)?.record_timed()?;
    let (hold, after) = (Hold::new(&stream)?, stream.record_timed()?);
    drop((stream, other));
    let (part, whole) = (middle.clone().elapsed_since(&start)?, end.elapsed_since(&start)?);
    // Bounds that no load on the machine can break, with room for a coarse clock.
    assert!(
        PAUSE / 2 <= part.min(whole) && part.max(whole) <= began.elapsed() + PAUSE,
        "{part:?} {whole:?}"
    );
    assert_eq!(
        (start.elapsed_since(&end)?, end.elapsed_since(&end)?),
        (Duration::ZERO, Duration::ZERO)
    );
    assert_pending(&after);
    assert!(hold.release_during(|| after.elapsed_since(&start))? > part);
    Ok(())
}

fn only_timed_events_of_one_device_in_order_have_a_time(device: &Device) -> Check {
    let stream = device.create_stream()?;
    let (start, plain, end) = (stream.record_timed()?, stream.record()?, stream.record_timed()?);
    let refused = ErrorKind::InvalidArgument;
    assert_fails(end.elapsed_since(&plain), refused, &["record_timed"]);
    assert_fails(start.elapsed_since(&end), refused, &["after the end"]);
    assert_faulted(
        stream.time(|stream| stream.callback(|| std::panic::resume_unwind(Box::new("stop")))),
    );
    end.elapsed_since(&start)?;
    for other in other_devices(device).unwrap_or_default() {
        assert_fails(
            other.create_stream()?.record_timed()?.elapsed_since(&start),
            refused,
            &["two devices"],
        );
    }
    Ok(())
}
