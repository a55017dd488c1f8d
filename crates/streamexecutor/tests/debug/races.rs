//! Races, whichever of their accesses the interpreter makes first.

use streamexecutor::{Dims, Error, kernels};

use crate::{assert_clean, assert_found, debug, fault_of, line_in};

#[kernels]
mod racing {
    use streamexecutor::thread::*;

    pub const READ: u32 = 1;
    pub const STORE_5: u32 = 2;
    pub const STORE_6: u32 = 3;
    pub const ADD: u32 = 4;

    /// Each step names a thread of the launch, what it does to `x[3]`, and whether a barrier follows.
    #[kernel(block = 2)]
    pub fn script(x: &mut [u32], steps: &[[u32; 3]]) {
        for &[thread, deed, then_meet] in steps {
            if global_idx().x == thread as usize {
                match deed {
                    READ => _ = x[3] + 1,
                    STORE_5 => x[3] = 5,
                    STORE_6 => x[3] = 6,
                    ADD => _ = atomic_add(&mut x[3], 0),
                    _ => {}
                }
            }
            if then_meet != 0 {
                sync_threads();
            }
        }
    }

    #[kernel(block = (4, 2))]
    pub fn mirror(out: &mut [u32], meets: bool, reads_first: bool) {
        let mut tile = shared::<[[u32; 4]; 2]>();
        let (x, y) = (thread_idx().x, thread_idx().y);
        let place = &mut out[global_idx().x * 2 + y];
        if reads_first {
            *place = tile[1 - y][x]; // early
        }
        tile[y][x] = 7; // store
        if meets {
            sync_threads();
        }
        *place = tile[1 - y][x]; // late
    }

    #[kernel(block = 4)]
    pub fn shift(x: &mut [u32]) {
        let i = global_idx().x;
        let next = x[(i + 1) % x.len()]; // neighbour
        sync_threads();
        x[i] = next + 1; // own
    }

    #[kernel(block = 2)]
    #[allow(clippy::while_immutable_condition, reason = "the mistake that it is to find")]
    pub fn poll(x: &mut [u32], writer: usize) {
        if global_idx().x == 0 {
            while x[0] == 0 {} // poll
        } else if global_idx().x == writer {
            x[0] = 1; // signal
        }
        sync_threads();
    }

    #[kernel(block = 2)]
    pub fn take_turns(lock: &mut [u32]) {
        while atomic_swap(&mut lock[0], 1) != 0 {} // spin
        atomic_swap(&mut lock[0], 0);
    }

    #[kernel(block = 2)]
    pub fn reset(x: &mut [u32]) {
        x[0] = 0; // reset
        sync_threads();
        atomic_add(&mut x[0], 1); // count
    }

    #[kernel(block = 1)]
    pub fn count_in_place(x: &mut [u32], turns: u32) {
        loop {
            x[0] += 1;
            if x[0] / turns != 0 {
                break;
            }
        }
    }
}

fn line(comment: &str) -> String {
    line_in(include_str!("races.rs"), comment)
}

#[test]
fn a_missing_barrier_names_the_element_and_both_accesses() {
    let run = |meets, reads_first| {
        let mut out = debug().zeros(16).unwrap();
        fault_of(racing::mirror(), Dims::grid(2), (&mut out, meets, reads_first))
    };
    assert_clean(run(true, false));
    let accesses = [
        "thread (0, 1, 0) of block (0, 0, 0) writes it",
        "thread (0, 0, 0) of block (0, 0, 0) reads it",
    ];
    assert_found(
        run(false, false),
        &["race", "`tile[1][0]`", accesses[0], accesses[1], &line("store"), &line("late")],
    );
    // The read finds nothing written, but only because it happens to come first.
    assert_found(run(true, true), &["race", "`tile`", &line("early"), &line("store")]);
}

#[test]
fn a_barrier_orders_nothing_between_blocks() {
    let run = |blocks: usize| {
        let mut x = debug().zeros(4 * blocks).unwrap();
        fault_of(racing::shift(), Dims::grid(blocks), (&mut x,))
    };
    assert_clean(run(1));
    assert_found(
        run(2),
        &[
            "race",
            "`x` at index 0",
            "block (0, 0, 0)",
            "block (1, 0, 0)",
            &line("own"),
            &line("neighbour"),
        ],
    );
}

#[test]
fn a_wait_for_another_thread_ends() {
    let zeros = || debug().zeros(2).unwrap();
    let poll = |writer| fault_of(racing::poll(), Dims::grid(2), (&mut zeros(), writer));
    for writer in [1, 3] {
        assert_found(poll(writer), &["race", &line("poll"), &line("signal")]);
    }
    assert_found(poll(4), &["endless wait", "`x`", &line("poll")]);
    let locked = fault_of(racing::take_turns(), Dims::grid(1), (&mut zeros(),));
    assert_found(locked, &["endless wait", "`lock`", "thread (1, 0, 0)", &line("spin")]);
    assert_clean(fault_of(racing::count_in_place(), Dims::grid(1), (&mut zeros(), 5000)));
}

#[test]
fn stores_of_one_value_are_not_blamed_for_an_atomic_between_them() {
    let mut x = debug().zeros(1).unwrap();
    assert_found(
        fault_of(racing::reset(), Dims::grid(2), (&mut x,)),
        &["race", "updates it atomically", &line("reset"), &line("count")],
    );
}

/// Whether any two of the steps race, by the definition.
fn races(steps: &[[u32; 3]]) -> bool {
    let race = |earlier: usize, later: usize| {
        let ([a, first, _], [b, second, _]) = (steps[earlier], steps[later]);
        let meet = a / 2 == b / 2 && steps[earlier..later].iter().any(|step| step[2] != 0);
        a != b && !meet && first != second
    };
    (0..steps.len()).any(|later| (0..later).any(|earlier| race(earlier, later)))
}

#[test]
fn every_short_history_of_a_place_is_judged_as_all_its_pairs_are() -> Result<(), Error> {
    let device = debug();
    let kernel = device.load(racing::script())?;
    let step = |code: u32| [code % 4, 1 + code / 4 % 4, code / 16 % 2];
    // All of three steps, and some longer ones that mostly repeat one deed.
    let short =
        (0..32u32.pow(3) / 2).map(|code| vec![step(code), step(code >> 5), step(code >> 10)]);
    let long = (0..8000u32).map(|seed| {
        let code = |at: u32| (seed * 8 + at).wrapping_pow(3).wrapping_mul(0x9E37_79B9) >> 22;
        let mostly = |at| if code(at) >> 5 & 3 == 0 { code(at) } else { code(at) & 17 | seed & 12 };
        Vec::from_iter((0..6).map(|at| step(mostly(at))))
    });
    let mut counts = [0; 2];
    for steps in short.chain(long) {
        let (stream, mut x) = (device.create_stream()?, device.upload(&[5; 4])?);
        let ended =
            stream.launch(&kernel, Dims::grid(2), (&mut x, &device.upload(&steps)?))?.synchronize();
        assert_eq!(ended.is_err(), races(&steps), "{steps:?}: {ended:?}");
        counts[usize::from(ended.is_err())] += 1;
    }
    assert!(counts.iter().all(|count| *count > 5000), "{counts:?}");
    Ok(())
}
