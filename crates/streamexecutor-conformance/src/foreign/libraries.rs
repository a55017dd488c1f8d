//! Other libraries' calls as queued work. These queue nothing: `streamexecutor-ops` tests real ones.

use std::sync::{Arc, mpsc};

use streamexecutor::{
    ArgList, Device, DeviceSliceMut, Error, ErrorKind, Graph, RawHandle, RawSlice, Result, Stream,
};

use super::only_on;
use crate::case::Check;
use crate::support::*;

part! {
    group: "foreign",
    cases: [
        a_library_call_waits_its_turn_and_is_made_in_each_replay,
        a_failed_library_call_spoils_its_output,
        an_attachment_is_made_once_and_goes_with_its_device,
    ],
}

fn call(
    stream: &Stream,
    memory: DeviceSliceMut<'_, u32>,
    enqueue: impl Fn(RawHandle, &[RawSlice]) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    // SAFETY: no caller's function queues anything, or calls the runtime.
    unsafe { stream.call_library("nothing", ArgList::new().in_out(memory), enqueue) }.map(drop)
}

fn a_library_call_waits_its_turn_and_is_made_in_each_replay(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let (stream, recording, mut x) =
        (device.create_stream()?, Graph::record(device)?, device.zeros(9)?);
    let (sender, calls) = mpsc::channel();
    let report = move |queue, slices: &[RawSlice]| {
        _ = sender.send((queue, slices[0].handle, slices[0].byte_offset, slices[0].byte_len));
        Ok(())
    };
    call(&recording, x.slice_mut(2..5)?, report.clone())?;
    let (graph, hold) = (recording.finish()?, Hold::new(&stream)?);
    call(&stream, x.slice_mut(2..5)?, report)?;
    stream.replay(&graph)?;
    assert!(calls.try_recv().is_err());
    hold.release_during(|| stream.synchronize())?;
    stream.replay(&graph)?.synchronize()?;
    assert_eq!(Vec::from_iter(calls.try_iter()), [(stream.raw_handle(), x.raw_handle(), 8, 12); 3]);
    Ok(())
}

fn a_failed_library_call_spoils_its_output(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let (stream, mut x) = (device.create_stream()?, device.zeros(9)?);
    let refused =
        call(&stream, x.slice_mut(..4)?, |_, _| Err(Error::new(ErrorKind::Driver, "half done")));
    for error in [refused.unwrap_err(), x.to_vec().unwrap_err(), stream.synchronize().unwrap_err()]
    {
        assert!(error.message().contains("half done"), "{error}");
    }
    Ok(())
}

fn an_attachment_is_made_once_and_goes_with_its_device(device: &Device) -> Check {
    struct Handle(u32);

    only_on(device, &["CUDA", "OpenCL"])?;
    // SAFETY: `device` outlives it.
    let twin =
        unsafe { device.platform().import_context(device.ordinal(), device.raw_context()?) }?;
    let first = Arc::downgrade(&twin.attachment(|| Handle(1))?);
    assert_eq!((twin.attachment(|| Handle(2))?.0, device.attachment(|| Handle(3))?.0), (1, 3));
    drop(twin);
    assert!(first.upgrade().is_none());
    Ok(())
}
