//! Code that knows nothing of faults is kept off memory that one has spoilt.

use streamexecutor::{ArgList, Device, Dims, Graph};

use super::{StepInto, step_into};
use crate::case::Check;
use crate::fault::queue_fault;
use crate::spread::Witness;
use crate::support::*;

part! {
    group: "foreign",
    cases: [
        a_foreign_kernel_does_not_run_on_spoilt_memory,
        raw_handles_are_not_given_for_what_another_stream_spoils,
    ],
}

fn a_foreign_kernel_does_not_run_on_spoilt_memory(device: &Device) -> Check {
    let kernel = device.load_foreign::<StepInto>(&step_into())?;
    for route in ["one stream", "two streams", "a graph"] {
        let (first, second) = (device.create_stream()?, device.create_stream()?);
        let (mut witness, recording) = (Witness::new(device)?, Graph::record(device)?);
        let len = witness.0.len();
        let mut x = device.zeros::<u32>(len)?;
        let (writer, reader) = match route {
            "one stream" => (&second, &second),
            "two streams" => (&first, &second),
            _ => (&*recording, &*recording),
        };
        queue_fault(device, writer, x.slice_mut(..)?)?;
        // SAFETY: both slices have `len` elements.
        unsafe {
            reader.launch_foreign(&kernel, Dims::cover(len), (&mut witness.0, &x, len as u32, 1))
        }?;
        if route == "a graph" {
            second.replay(&recording.finish()?)?;
        }
        witness.assert_stopped(&second)?;
    }
    Ok(())
}

fn raw_handles_are_not_given_for_what_another_stream_spoils(device: &Device) -> Check {
    let mut x = device.zeros::<u32>(LEN)?;
    queue_fault(device, &device.create_stream()?, x.slice_mut(..)?)?;
    // First while the fault may be still to come, and then once it is known.
    for _ in 0..2 {
        let stream = device.create_stream()?;
        assert_faulted(stream.with_raw_handles(ArgList::new().input(&x), |_, _| panic!("it ran")));
        assert_faulted(stream.synchronize());
    }
    Ok(())
}
