//! The kernel compiler reads Rust as rustc does, and refuses the rest with a useful message.
//!
//! Most tests run a helper both in a kernel and as ordinary Rust. The conformance suite covers what
//! depends on the device, so most of these use only the host.

#![forbid(unsafe_code)]
#![deny(warnings)]

mod hygiene;
mod imports;
mod macros;
mod methods;
mod semantics;
mod signatures;

use std::fmt::Debug;

use streamexecutor::bytemuck::Pod;
use streamexecutor::{Device, Dims, In, InOut, KernelDef, Result};

/// Defines `$module::results`, and a kernel `$module::map` that applies it to each input.
macro_rules! mapping {
    ($(#[$attribute:meta])* mod $module:ident($input:ty) -> $output:ty { $($items:tt)* }) => {
        $(#[$attribute])*
        mod $module {
            $($items)*

            #[kernel]
            pub fn map(inputs: &[$input], outputs: &mut [$output]) {
                let i = streamexecutor::thread::global_idx().x;
                if i < inputs.len() {
                    outputs[i] = results(inputs[i]);
                }
            }
        }
    };
}
use mapping;

fn run<I: Pod, O: Pod>(kernel: KernelDef<(In<I>, InOut<O>)>, inputs: &[I]) -> Result<Vec<O>> {
    let device = Device::open("host")?;
    let (stream, kernel) = (device.create_stream()?, device.load(kernel)?);
    let (inputs, mut outputs) = (device.upload(inputs)?, device.zeros::<O>(inputs.len())?);
    stream.launch(&kernel, Dims::cover(inputs.len()), (&inputs, &mut outputs))?.synchronize()?;
    outputs.to_vec()
}

#[track_caller]
fn assert_agrees<I: Pod + Debug, O: Pod + Debug + PartialEq>(
    kernel: KernelDef<(In<I>, InOut<O>)>,
    in_rust: fn(I) -> O,
    inputs: &[I],
) {
    for (output, &input) in run(kernel, inputs).unwrap().into_iter().zip(inputs) {
        assert_eq!(output, in_rust(input), "for {input:?}");
    }
}

fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

#[test]
fn misuse_does_not_compile_and_says_why() {
    trybuild::TestCases::new().compile_fail("tests/language/ui/*.rs");
}
