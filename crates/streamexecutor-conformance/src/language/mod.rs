//! Each construct of the kernel language, against the same arithmetic in plain Rust.
//!
//! A pure helper in a `#[kernels]` module is also compiled by rustc as it stands, so most cases
//! compare a kernel with the very function that it calls. Each kernel costs a compilation on every
//! platform, so each holds many constructs.

mod aggregates;
mod atomics;
mod axes;
mod barriers;
mod checks;
mod collectives;
mod control;
mod ending;
mod fast_math;
mod fences;
mod floats;
mod folding;
mod forms;
mod imports;
mod indexing;
mod integers;
mod messages;
mod methods;
mod placement;
mod strips;
mod transcendentals;
mod undefined;
mod warps;
mod widening;

use std::fmt::Debug;

use streamexecutor::bytemuck::{self, Pod};
use streamexecutor::{Device, Dims, In, InOut, KernelDef};

pub use imports::geometry;

use crate::case::{Check, Part, skip};

pub(crate) const PARTS: &[Part] = &[
    integers::PART,
    floats::PART,
    folding::PART,
    widening::PART,
    placement::PART,
    transcendentals::PART,
    methods::PART,
    control::PART,
    aggregates::PART,
    imports::PART,
    indexing::PART,
    strips::PART,
    axes::PART,
    barriers::PART,
    collectives::PART,
    warps::PART,
    atomics::PART,
    fences::PART,
    fast_math::PART,
    checks::PART,
    forms::PART,
    messages::PART,
    undefined::PART,
    ending::PART,
];

/// A kernel that writes one output for each input.
type Map<I, O> = KernelDef<(InOut<O>, In<I>)>;

/// The outputs of a [`Map`], which must leave the elements on either side of them alone.
fn map<I: Pod, O: Pod>(device: &Device, def: Map<I, O>, dims: Dims, inputs: &[I]) -> Check<Vec<O>> {
    let mut before = vec![O::zeroed(); inputs.len() + 2];
    bytemuck::cast_slice_mut(&mut before).fill(0xA5u8);
    let (mut out, input) = (device.upload(&before)?, device.upload(inputs)?);
    let args = (out.slice_mut(1..=inputs.len())?, &input);
    device.create_stream()?.launch(&device.load(def)?, dims, args)?;

    let after = out.to_vec()?;
    for guard in [&after[0], &after[inputs.len() + 1]] {
        assert_eq!(bytemuck::bytes_of(guard), bytemuck::bytes_of(&before[0]), "a stray write");
    }
    Ok(after[1..=inputs.len()].to_vec())
}

/// Asserts that every result for every input is what `expected` gives.
#[track_caller]
fn assert_results<I: Copy + Debug, T: PartialEq + Debug, const N: usize>(
    inputs: &[I],
    outputs: &[[T; N]],
    expected: impl Fn(I) -> [T; N],
) {
    for (&input, output) in inputs.iter().zip(outputs) {
        for (i, (got, expected)) in output.iter().zip(&expected(input)).enumerate() {
            assert_eq!(got, expected, "result {i} for {input:?}");
        }
    }
}

/// Runs a [`Map`] with a thread for each input, and compares it with plain Rust.
#[track_caller]
fn check_map<I: Pod + Debug, T: Pod + PartialEq + Debug, const N: usize>(
    device: &Device,
    def: Map<I, [T; N]>,
    inputs: &[I],
    expected: impl Fn(I) -> [T; N],
) -> Check {
    assert_results(inputs, &map(device, def, Dims::cover(inputs.len()), inputs)?, expected);
    Ok(())
}

fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

fn needs_f64(device: &Device) -> Check {
    if device.info().has_f64 { Ok(()) } else { skip("the device has no f64") }
}

type Block = (usize, usize, usize);

/// Blocks of odd sizes and of each rank, as far as every device allows.
const BLOCKS: [Block; 10] = [
    (1, 1, 1),
    (7, 1, 1),
    (32, 1, 1),
    (33, 1, 1),
    (100, 1, 1),
    (256, 1, 1),
    (1, 5, 1),
    (17, 9, 1),
    (16, 16, 1),
    (5, 3, 7),
];
