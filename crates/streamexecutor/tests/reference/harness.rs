//! Runs a helper as a kernel and as ordinary Rust, and compares the two.

use std::fmt::Debug;
use std::panic::catch_unwind;

use streamexecutor::bytemuck::Pod;
use streamexecutor::{Device, Dims, ErrorKind, In, InOut, Kernel, KernelDef, Platform, Result};

/// Defines a test of many rules, each a block that computes a `u32` from two small ones.
///
/// They share a kernel, because each kernel costs a compilation on every device. Whatever they use
/// goes in `items`. `note(&mut log, value)` gives the value, and mixes it into the log so that the
/// order of such calls shows.
macro_rules! rules {
    (
        $(#[$attribute:meta])*
        fn $test:ident($a:ident, $b:ident) {
            items { $($items:tt)* }
            $($rule:literal { $($body:tt)* })*
        }
    ) => {
        #[streamexecutor::kernels]
        $(#[$attribute])*
        mod $test {
            $($items)*

            #[allow(dead_code)]
            fn note(log: &mut u32, value: u32) -> u32 {
                *log = log.wrapping_mul(31).wrapping_add(value).wrapping_add(1);
                value
            }

            pub fn results([$a, $b]: [u32; 2], row: &mut [u32], mut at: usize) -> usize {
                $(
                    row[at] = { $($body)* };
                    at += 1;
                )*
                at
            }

            #[kernel]
            pub fn map(inputs: &[[u32; 2]], outputs: &mut [u32]) {
                let i = streamexecutor::thread::global_idx().x;
                if i < inputs.len() {
                    let width = outputs.len() / inputs.len();
                    results(inputs[i], outputs, i * width);
                }
            }
        }

        #[test]
        fn $test() {
            $crate::harness::assert_rules_hold($test::map, $test::results, &[$($rule),*]);
        }
    };
}
pub(crate) use rules;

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
pub(crate) use mapping;

type Map<I, O> = (In<I>, InOut<O>);

/// The kernel on each device that has the types that it uses.
fn load_everywhere<I: Pod, O: Pod>(
    definition: fn() -> KernelDef<Map<I, O>>,
) -> Vec<(Device, Kernel<Map<I, O>>)> {
    for name in test_support::required_platforms() {
        Platform::by_name(&name).and_then(|platform| platform.status()).unwrap();
    }
    let load = |device: Device| match device.load(definition()) {
        Ok(kernel) => Some((device, kernel)),
        Err(error) if error.kind() == ErrorKind::Unsupported && !device.info().has_f64 => {
            println!("skipped on {device}: {error}");
            None
        }
        Err(error) => panic!("on {device}: {error}"),
    };
    Device::all().into_iter().filter_map(load).collect()
}

fn run<I: Pod, O: Pod>(
    device: &Device,
    kernel: &Kernel<Map<I, O>>,
    inputs: &[I],
    outputs_each: usize,
) -> Result<Vec<O>> {
    let (stream, threads) = (device.create_stream()?, inputs.len());
    let (inputs, mut outputs) = (device.upload(inputs)?, device.zeros(threads * outputs_each)?);
    stream.launch(kernel, Dims::cover(threads), (&inputs, &mut outputs))?.synchronize()?;
    outputs.to_vec()
}

/// Checks a [`mapping!`]: it faults where Rust panics, and gives Rust's result elsewhere.
#[track_caller]
pub fn assert_agrees<I: Pod + Debug + std::panic::UnwindSafe, O: Pod + Debug + PartialEq>(
    definition: fn() -> KernelDef<Map<I, O>>,
    in_rust: fn(I) -> O,
    inputs: &[I],
) {
    let (mut returning, mut expected, mut panicking) = (Vec::new(), Vec::new(), Vec::new());
    for &input in inputs {
        match catch_unwind(move || in_rust(input)) {
            Ok(output) => {
                returning.push(input);
                expected.push(output);
            }
            Err(_) => panicking.push(input),
        }
    }
    assert!(!returning.is_empty(), "Rust panics on every input");
    for (device, kernel) in load_everywhere(definition) {
        let outputs = run(&device, &kernel, &returning, 1).unwrap();
        for ((output, expected), input) in outputs.iter().zip(&expected).zip(&returning) {
            assert_eq!(output, expected, "{device} (left) against rustc, for {input:?}");
        }
        for input in &panicking {
            let outcome = run(&device, &kernel, &[*input], 1).map_err(|error| error.kind());
            assert_eq!(outcome, Err(ErrorKind::Fault), "on {device}, for {input:?}");
        }
    }
}

/// Checks what [`rules!`] defines, and names every rule that fails.
pub fn assert_rules_hold(
    definition: fn() -> KernelDef<Map<[u32; 2], u32>>,
    in_rust: fn([u32; 2], &mut [u32], usize) -> usize,
    rules: &[&str],
) {
    let inputs = pairs(&[0, 1, 2, 3, 4, 5, 7, 9]);
    let mut expected = vec![0; inputs.len() * rules.len()];
    inputs.iter().fold(0, |at, &input| in_rust(input, &mut expected, at));
    let mut failures = String::new();
    for (device, kernel) in load_everywhere(definition) {
        let outputs = run(&device, &kernel, &inputs, rules.len()).unwrap();
        for (column, rule) in rules.iter().enumerate() {
            let mut cells = (column..).step_by(rules.len()).zip(&inputs);
            if let Some((at, input)) = cells.find(|&(at, _)| outputs[at] != expected[at]) {
                let (found, expected) = (outputs[at], expected[at]);
                failures += &format!(
                    "\n{rule} (number {column}) for {input:?}: {device} gives {found}, rustc {expected}"
                );
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// Every ordered pair of the values.
pub fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}
