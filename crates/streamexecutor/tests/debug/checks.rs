//! The checks that other devices leave out.

use streamexecutor::{Device, Dialect, Dims, Result, kernels};

use crate::{assert_clean, assert_found, debug, fault_of, line_in};

#[kernels]
mod trusting {
    use streamexecutor::thread::*;

    #[kernel(block = 4)]
    pub fn pick(out: &mut [u32], x: &[u32], at: usize, limit: u32) {
        let t = thread_idx().x;
        // SAFETY: the tests give a bad index to the debug device alone.
        let value = unsafe { *x[1..].get_unchecked(at + t) }; // unchecked
        out[t] = if t == 3 {
            debug_assert!(value < limit, "{value} is too large"); // debug
            value + 1
        } else {
            value
        };
    }

    #[kernel(block = 4)]
    pub fn meddle(out: &mut [u32]) {
        let mut count = 0;
        debug_assert!(out.to_vec().pop().is_none());
        debug_assert!({
            count += 1;
            false
        });
        debug_assert!(block_all(count == 0));
        out[thread_idx().x] = count;
    }
}

fn line(comment: &str) -> String {
    line_in(include_str!("checks.rs"), comment)
}

#[test]
fn unchecked_indices_and_debug_assertions_are_checked() -> Result<()> {
    let x = debug().upload(&[0, 90, 80, 70, 60, 50])?;
    let run = |at, limit| {
        fault_of(trusting::pick(), Dims::grid(1), (&mut debug().alloc(4).unwrap(), &x, at, limit))
    };
    assert_clean(run(1, 51));
    assert_found(
        run(2, 99),
        &["index 5 is out of bounds for `x[1..]` of length 5", &line("unchecked")],
    );
    assert_found(run(0, 60), &["60 is too large", "thread (3, 0, 0)", &line("debug")]);
    Ok(())
}

#[test]
fn other_devices_pay_nothing_for_them() -> Result<()> {
    assert!(!trusting::meddle().source(Dialect::Cuda).contains("se_block_min"));
    let host = Device::open("host")?;
    let (x, mut out) = (host.upload(&[0, 1, 2, 3, 4])?, host.zeros(4)?);
    host.create_stream()?.launch(
        &host.load(trusting::pick())?,
        Dims::grid(1),
        (&mut out, &x, 0, 0),
    )?;
    assert_eq!(out.to_vec()?, [1, 2, 3, 5]);
    Ok(())
}

#[test]
fn a_debug_assertion_changes_no_result() -> Result<()> {
    let mut out = debug().upload(&[9; 4])?;
    assert_clean(fault_of(trusting::meddle(), Dims::grid(1), (&mut out,)));
    assert_eq!(out.to_vec()?, [0; 4]);
    Ok(())
}
