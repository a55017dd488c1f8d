//! Copies and fills that no one device can carry out.

use super::{Op, Span};
use crate::Result;
use crate::backend::{BoxShape, Command, Pitch, Place};

/// The buffer between devices that cannot reach each other. Larger means fewer driver calls.
const STAGING_BYTES: usize = 8 << 20;

/// Carries out a copy between any two places, or a fill of host memory.
///
/// # Safety
///
/// The op is booked, and all that it must follow has finished.
pub unsafe fn run_on_host(op: &Op<'_>) -> Result<()> {
    match *op {
        Op::Copy { from, to } => {
            let size = [to.byte_len, 1, 1];
            let shape = BoxShape { size, from: Pitch::packed(size), to: Pitch::packed(size) };
            // SAFETY: the caller's contract.
            unsafe { copy(from, to, shape) }
        }
        // SAFETY: the caller's contract.
        Op::CopyBox { from, to, shape } => unsafe { copy(from, to, *shape) },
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

/// # Safety
///
/// The spans hold their boxes, which have no byte in common, and nothing conflicts with the copy.
unsafe fn copy(from: Span<'_>, to: Span<'_>, shape: BoxShape) -> Result<()> {
    // SAFETY: for each use below, the caller has the spans to itself, each command runs on the
    // device of its one device side, and host sides are valid for their boxes.
    let run = |on: Span<'_>, from, to, shape: BoxShape| unsafe {
        let shape = &shape.simplified();
        let copy = match shape.size {
            [byte_len, 1, 1] => Command::Copy { from, to, byte_len },
            _ => Command::CopyBox { from, to, shape },
        };
        on.parcel.context.with_rail(|transfer| transfer.run(&copy))
    };
    match (from.place(), to.place()) {
        (Place::Host(source), Place::Host(target)) => {
            for (from, to) in shape.rows() {
                // SAFETY: as above.
                unsafe { target.add(to).copy_from_nonoverlapping(source.add(from), shape.size[0]) };
            }
            Ok(())
        }
        (source @ Place::Host(_), target) => run(to, source, target, shape),
        (source, target @ Place::Host(_)) => run(from, source, target, shape),
        (Place::Device(_), Place::Device(_)) => {
            let byte_len = STAGING_BYTES.min(shape.size.iter().product());
            let mut buffer = Box::<[u8]>::new_uninit_slice(byte_len);
            let staging = Place::Host(buffer.as_mut_ptr().cast());
            shape.pieces(STAGING_BYTES).try_for_each(|(source, target, piece)| {
                let from = from.part(source..source + piece.from.span(piece.size));
                let to = to.part(target..target + piece.to.span(piece.size));
                let packed = Pitch::packed(piece.size);
                run(from, from.place(), staging, BoxShape { to: packed, ..piece })?;
                run(to, staging, to.place(), BoxShape { from: packed, ..piece })
            })
        }
    }
}
