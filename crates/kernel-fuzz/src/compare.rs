//! Decides whether a device did what the reference allows.

use std::fmt::Debug;

use crate::device::Outcome;
use crate::inputs::{GUARD, Inputs, Outputs};
use crate::reference::Fault;

pub fn judge(
    seed: u64,
    inputs: &Inputs,
    expected: &Result<Outputs, Vec<Fault>>,
    outcome: &Outcome,
) -> Result<(), String> {
    match (expected, &outcome.fault) {
        (Ok(expected), None) => same_outputs(expected, &outcome.outputs, false),
        (Ok(_), Some(fault)) => Err(format!("the reference does not fault, but: {fault}")),
        (Err(allowed), None) => Err(format!("no fault, but the reference has {:?}", allowed[0])),
        (Err(allowed), Some(fault))
            if allowed.iter().any(|one| describes(fault.message(), seed, one)) =>
        {
            same_outputs(&inputs.outputs, &outcome.outputs, true)
        }
        (Err(allowed), Some(fault)) => Err(format!(
            "{fault}; the reference allows {} faults, such as {:?}",
            allowed.len(),
            &allowed[..allowed.len().min(4)]
        )),
    }
}

/// Whether the library's message is about this panic of the reference.
fn describes(message: &str, seed: u64, fault: &Fault) -> bool {
    let numbers: Vec<_> =
        fault.message.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty()).collect();
    let has = |words: &str| {
        let ends_there =
            |(at, _)| !message[at + words.len()..].starts_with(|c: char| c.is_ascii_digit());
        message.match_indices(words).any(ends_there)
    };
    let says = |words| fault.message.contains(words);
    let cause = match numbers[..] {
        _ if says("unwrap") => has("unwrap"),
        _ if says("assertion") => has("assert"),
        [len, index] if says("index out of bounds") => {
            has(&format!("index {index}")) && has(&format!("length {len}"))
        }
        // Of a range that is wrong in two ways, Rust and the kernel may name different ends.
        [_, _] if says("range") || says("slice index") => {
            has("range") && numbers.iter().any(|n| has(&format!(" {n}")))
        }
        [thread, threads] if says("no thread") => {
            has(&format!(" {thread}")) && has(&format!(" {threads}"))
        }
        _ if says("zero") => has("zero"),
        _ => says("overflow") && has("overflow"),
    };
    let ([i, j, k], [x, y, z]) = (fault.thread, fault.block);
    cause
        && has(&format!("`k{seed}`"))
        && has(&format!("k{seed}.rs:{}", fault.line))
        && has(&format!("thread ({i}, {j}, {k}) of block ({x}, {y}, {z})"))
}

fn same_outputs(expected: &Outputs, found: &Outputs, guards_only: bool) -> Result<(), String> {
    macro_rules! integers {
        ($($name:ident)*) => {
            $(same(stringify!($name), &expected.$name, &found.$name, guards_only, |a, b| a == b)?;)*
        };
    }
    integers!(o8 o16 hashes cells tally totals);
    let same_float = |a: f32, b: f32| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    same("o32", &expected.o32, &found.o32, guards_only, same_float)
}

fn same<T: Copy + Debug>(
    name: &str,
    expected: &[T],
    found: &[T],
    guards_only: bool,
    agree: fn(T, T) -> bool,
) -> Result<(), String> {
    let inside = GUARD..expected.len() - GUARD;
    let compared = (0..expected.len()).filter(|at| !(guards_only && inside.contains(at)));
    let wrong: Vec<_> = compared.filter(|&at| !agree(expected[at], found[at])).collect();
    let Some(&at) = wrong.first() else { return Ok(()) };
    let index = at as isize - GUARD as isize;
    Err(format!(
        "{name}[{index}] is {:?}, not {:?} ({} of {} differ)",
        found[at],
        expected[at],
        wrong.len(),
        inside.len()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_must_agree_in_kernel_line_index_length_and_thread() {
        let fault = Fault {
            line: 12,
            message: "index out of bounds: the len is 64 but the index is 70".into(),
            block: [3, 0, 0],
            thread: [9, 1, 0],
        };
        let message = "kernel `k5` faulted at k5.rs:12: index 70 is out of bounds for `words` of length 64, \
             in thread (9, 1, 0) of block (3, 0, 0)";
        assert!(describes(message, 5, &fault));
        for (right, wrong) in [
            ("`k5`", "`k6`"),
            (":12", ":121"),
            ("70", "7"),
            ("64", "640"),
            ("(9", "(8"),
            ("(3", "(2"),
        ] {
            assert!(!describes(&message.replace(right, wrong), 5, &fault), "{wrong}");
        }
    }

    #[test]
    fn a_changed_guard_is_wrong_even_after_a_fault() {
        let expected = [0; 2 * GUARD + 1];
        let changed = |at| {
            same(
                "x",
                &expected,
                &std::array::from_fn::<_, { 2 * GUARD + 1 }, _>(|i| u8::from(i == at)),
                true,
                |a, b| a == b,
            )
        };
        assert!(changed(GUARD).is_ok());
        assert!(changed(GUARD - 1).is_err() && changed(GUARD + 1).is_err());
    }
}
