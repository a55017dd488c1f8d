//! `__constant__` and `__device__` variables.

use std::sync::atomic::{AtomicU32, Ordering};

use streamexecutor::{
    Device, DeviceMemory, Dims, ErrorKind, ForeignKernel, Graph, InOut, KernelSpec, Result, Stream,
};

use super::{is_on, only_on, step_into};
use crate::case::Check;
use crate::support::*;

part! {
    group: "foreign",
    cases: [
        variables_are_read_and_written_by_name,
        a_write_to_a_variable_is_ordered_against_launches,
        a_variable_waits_for_launches_from_before_its_lookup,
        launches_are_ordered_by_device_variables_and_not_by_constants,
        a_failed_launch_spoils_device_variables_and_not_constants,
        instances_of_templates_never_split_a_variable,
        a_bad_name_or_size_is_refused,
    ],
}

const SOURCE: &str = "
    __constant__ unsigned taps[3] = {1, 2, 3};
    namespace stats { __device__ unsigned calls; }
    __global__ void weigh(unsigned* x) { *x = *x * taps[0] + taps[2]; atomicAdd(&stats::calls, 1); }
    template <int N> __global__ void tap(unsigned* x) { *x = taps[N]; }";

type One = (InOut<u32>,);

/// Code that no earlier case has left values in.
fn fresh() -> KernelSpec {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    KernelSpec::new("weigh").cuda(SOURCE).define("COPY", COUNT.fetch_add(1, Ordering::Relaxed))
}

fn launch(stream: &Stream, kernel: &ForeignKernel<One>, x: &mut DeviceMemory<u32>) -> Result<()> {
    // SAFETY: one thread uses the first element.
    unsafe { stream.launch_foreign(kernel, Dims::grid(1).block(1), (x,)) }.map(drop)
}

fn run(kernel: &ForeignKernel<One>, x: u32) -> Result<u32> {
    let mut x = kernel.device().upload(&[x])?;
    launch(&kernel.device().create_stream()?, kernel, &mut x)?;
    Ok(x.to_vec()?[0])
}

fn variables_are_read_and_written_by_name(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let spec = fresh();
    let taps = device.load_foreign::<One>(&spec)?.variable::<u32>("taps")?;
    assert_eq!((taps.len(), taps.to_vec()?), (3, vec![1, 2, 3]));
    taps.copy_from_slice(&[10, 20, 30])?;
    let weigh = device.load_foreign::<One>(&spec)?;
    assert_eq!(run(&weigh, 2)?, 50);
    device.create_stream()?.fill(taps.slice(2..)?, 7)?;
    assert_eq!(run(&weigh, 2)?, 27);
    assert_eq!(weigh.variable::<[u32; 3]>("taps")?.to_vec()?, [[10, 20, 7]]);
    assert_eq!(weigh.variable::<u32>("stats::calls")?.to_vec()?, [2]);
    Ok(())
}

fn a_write_to_a_variable_is_ordered_against_launches(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let (spec, [first, second]) = (fresh(), [device.create_stream()?, device.create_stream()?]);
    let (hold, mut x) = (Hold::new(&first)?, device.upload(&[2])?);
    // No handle of the code outlives the copy.
    first
        .copy(&device.upload(&[5, 0, 1])?, device.load_foreign::<One>(&spec)?.variable("taps")?)?;
    device.load_foreign::<One>(&fresh())?;
    let weigh = device.load_foreign::<One>(&spec)?;
    launch(&second, &weigh, &mut x)?;
    assert_pending(&second.record()?);
    let taps = weigh.variable::<u32>("taps")?;
    hold.release_during(|| taps.copy_from_slice(&[0; 3]))?;
    assert_eq!(x.to_vec()?, [11]);
    Ok(())
}

fn a_variable_waits_for_launches_from_before_its_lookup(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let (weigh, stream) = (device.load_foreign::<One>(&fresh())?, device.create_stream()?);
    let (recording, mut x) = (Graph::record(device)?, device.upload(&[2])?);
    launch(&recording, &weigh, &mut x)?;
    let (graph, hold) = (recording.finish()?, Hold::new(&stream)?);
    launch(&stream, &weigh, &mut x)?;
    let calls = weigh.variable::<u32>("stats::calls")?;
    assert_eq!(hold.release_during(|| calls.to_vec())?, [1]);

    let (recording, mut seen) = (Graph::record(device)?, device.zeros::<u32>(1)?);
    recording.copy(&calls, &mut seen)?;
    let hold = Hold::new(&stream)?;
    stream.replay(&graph)?;
    drop(weigh);
    device.create_stream()?.replay(&recording.finish()?)?;
    assert_eq!(hold.release_during(|| seen.to_vec())?, [2]);
    Ok(())
}

fn launches_are_ordered_by_device_variables_and_not_by_constants(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let (weigh, stream) = (device.load_foreign::<One>(&fresh())?, device.create_stream()?);
    weigh.variable::<u32>("taps")?.copy_from_slice(&[1, 0, 4])?;
    let (hold, mut x) = (Hold::new(&stream)?, device.upload(&[2])?);
    launch(&stream, &weigh, &mut x)?;
    assert_eq!(run(&weigh, 1)?, 5);

    let (calls, other) = (weigh.variable::<u32>("stats::calls")?, device.create_stream()?);
    launch(&stream, &weigh, &mut x)?;
    launch(&other, &weigh, &mut device.upload(&[2])?)?;
    assert_pending(&other.record()?);
    assert_eq!(hold.release_during(|| calls.to_vec())?, [4]);
    Ok(())
}

fn a_failed_launch_spoils_device_variables_and_not_constants(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let (weigh, stream) = (device.load_foreign::<One>(&fresh())?, device.create_stream()?);
    let (taps, calls) = (weigh.variable::<u32>("taps")?, weigh.variable::<u32>("stats::calls")?);
    let (hold, mut copied) = (Hold::new(&stream)?, device.zeros::<u32>(3)?);
    stream.callback(|| std::panic::resume_unwind(Box::new("stop")))?.copy(&taps, &mut copied)?;
    launch(&stream, &weigh, &mut device.upload(&[2])?)?;
    assert_faulted(hold.release_during(|| calls.to_vec()));
    assert_eq!(taps.to_vec()?, [1, 2, 3]);
    assert_faulted(run(&weigh, 1));
    calls.copy_from_slice(&[0])?;
    assert_eq!((run(&weigh, 1)?, calls.to_vec()?), (4, vec![1]));
    Ok(())
}

fn instances_of_templates_never_split_a_variable(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let load = |spec: &KernelSpec, entry| device.load_foreign::<One>(&spec.with_entry(entry));
    let (alone, refused) = (fresh(), ErrorKind::InvalidArgument);
    let tap = load(&alone, "tap<1>")?;
    tap.variable::<u32>("taps")?.copy_from_slice(&[4, 5, 6])?;
    assert_eq!(run(&tap, 0)?, 5);
    assert_fails(load(&alone, "weigh"), refused, &["tap<1>", "weigh", "instances"]);

    let apart = fresh();
    load(&apart, "tap<0>")?;
    assert_fails(load(&apart, "tap<1>")?.variable::<u32>("taps"), refused, &["instances"]);

    let together = fresh().instances(["tap<0>", "tap<1>"]);
    load(&together, "weigh")?.variable::<u32>("taps")?.copy_from_slice(&[7, 8, 9])?;
    assert_eq!(
        (run(&load(&together, "tap<0>")?, 0)?, run(&load(&together, "tap< 1 >")?, 0)?),
        (7, 8)
    );
    let reordered = together.clone().instances(["tap<1>", "tap<0>"]);
    assert_eq!(run(&load(&reordered, "tap<1>")?, 0)?, 8);
    assert_fails(load(&together.instances(["tap<2>"]), "tap<2>"), refused, &["instances"]);
    Ok(())
}

fn a_bad_name_or_size_is_refused(device: &Device) -> Check {
    if !is_on(device, "CUDA") {
        let kernel = device.load_untyped(&step_into())?;
        assert_fails(
            kernel.variable::<u32>("taps"),
            ErrorKind::Unsupported,
            &["taps", "variables"],
        );
        return Ok(());
    }
    let (weigh, refused) = (device.load_foreign::<One>(&fresh())?, ErrorKind::InvalidArgument);
    for name in ["tapz", "weigh", "", "ta\0ps"] {
        assert_fails(weigh.variable::<u32>(name), refused, &["it has taps, stats::calls"]);
    }
    assert_fails(weigh.variable::<u64>("taps"), refused, &["12 bytes", "u64"]);
    assert_refused(weigh.variable::<()>("taps"));
    let taps = weigh.variable::<u32>("taps")?;
    assert_refused(taps.copy_from_slice(&[0; 4]));
    assert_refused(taps.slice(2..4));
    assert_eq!(taps.to_vec()?, [1, 2, 3]);
    Ok(())
}
