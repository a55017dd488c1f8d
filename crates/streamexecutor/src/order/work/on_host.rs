//! Copies and fills that no one device can carry out.

use super::{Op, Span};
use crate::Result;
use crate::backend::{Command, Place};

/// The buffer between devices that cannot reach each other. Larger means fewer driver calls.
const STAGING_BYTES: usize = 8 << 20;

/// Carries out a copy between any two places, or a fill of host memory.
///
/// # Safety
///
/// The op is booked, and all that it must follow has finished.
pub unsafe fn run_on_host(op: &Op<'_>) -> Result<()> {
    // SAFETY: for each use below, the caller has the spans to itself, each command runs on the
    // device of its one device side, and host sides are valid for the length.
    let run = |on: Span<'_>, from, to| unsafe {
        let copy = Command::Copy { from, to, byte_len: on.byte_len };
        on.parcel.context.with_rail(|transfer| transfer.run(&copy))
    };
    match *op {
        Op::Copy { from, to } => match (from.place(), to.place()) {
            (Place::Host(source), Place::Host(target)) => {
                // SAFETY: as above, and the two sides of a copy do not overlap.
                unsafe { target.copy_from_nonoverlapping(source, to.byte_len) };
                Ok(())
            }
            (source @ Place::Host(_), target) => run(to, source, target),
            (source, target @ Place::Host(_)) => run(from, source, target),
            (Place::Device(_), Place::Device(_)) => {
                let mut buffer = Box::<[u8]>::new_uninit_slice(to.byte_len.min(STAGING_BYTES));
                let staging = Place::Host(buffer.as_mut_ptr().cast());
                (0..to.byte_len).step_by(STAGING_BYTES).try_for_each(|start| {
                    let bytes = start..to.byte_len.min(start + STAGING_BYTES);
                    let (from, to) = (from.part(bytes.clone()), to.part(bytes));
                    run(from, from.place(), staging)?;
                    run(to, staging, to.place())
                })
            }
        },
        Op::Fill { to, pattern } => {
            let Place::Host(start) = to.place() else { unreachable!("a device fills its own") };
            // SAFETY: the caller has the span to itself, and it is initialized host memory.
            let bytes = unsafe { std::slice::from_raw_parts_mut(start, to.byte_len) };
            bytes.chunks_exact_mut(pattern.len()).for_each(|part| part.copy_from_slice(pattern));
            Ok(())
        }
        Op::Launch { .. } | Op::Renew(_) | Op::Replay(_) => unreachable!("it is not a transfer"),
    }
}
