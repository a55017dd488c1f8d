//! The checks that every operation makes of its memory, before it queues anything.

use streamexecutor::{DeviceSlice, Result, Stream};

/// An `InvalidArgument` error, from the arguments of `format!`.
macro_rules! invalid {
    ($($message:tt)*) => {
        streamexecutor::Error::new(streamexecutor::ErrorKind::InvalidArgument, format!($($message)*))
    };
}
pub(crate) use invalid;

/// Whether the stream's device runs Rust functions, and none of this crate's kernels.
pub fn is_host(stream: &Stream) -> bool {
    stream.device().platform().name().eq_ignore_ascii_case("host")
}

/// A slice's bytes, and what the call's documentation names it.
pub type Operand<'a> = (&'a str, DeviceSlice<'a, u8>);

/// Refuses memory of another device, and an output that overlaps another operand.
pub fn check(
    call: &str,
    stream: &Stream,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let device = stream.device();
    if let Some((name, _)) = inputs.iter().chain(outputs).find(|(_, it)| !it.is_on(device)) {
        return Err(invalid!(
            "{call}: `{name}` is of another device than the stream, which is of {device}"
        ));
    }
    for (index, (output, written)) in outputs.iter().enumerate() {
        let mut others = inputs.iter().chain(&outputs[..index]);
        if let Some((other, _)) = others.find(|(_, it)| it.overlaps(*written)) {
            return Err(invalid!(
                "{call}: `{output}` overlaps `{other}`; give it memory of its own"
            ));
        }
    }
    Ok(())
}

/// Calls [`check`] with slices that have the names of their variables: `[inputs] -> [outputs]`.
macro_rules! check_operands {
    ($call:expr, $stream:expr, [$($input:ident),*] -> [$($output:ident),*]) => {
        crate::operand::check(
            $call,
            $stream,
            &[$((stringify!($input), $input.cast()?)),*],
            &[$((stringify!($output), $output.slice(..)?.cast()?)),*],
        )
    };
}
pub(crate) use check_operands;
