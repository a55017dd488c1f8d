//! A loop that never ends does not end on any device, so what follows it is never run. Each kernel
//! gets a process, which is killed.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use libtest_mimic::Failed;
use streamexecutor::{Device, Dims, InOut, KernelDef, Result, kernels};

use crate::Test;
use crate::process::{SCENARIO, this_program};

pub const TESTS: &[(&str, Test)] = &[("process::an_endless_loop_guards_what_follows", never_ends)];

/// Starts the name of a scenario, and a kernel's name ends it.
pub const PREFIX: &str = "endless ";

/// Time for a launch to end wrongly. No passing case depends on it.
const GRACE: Duration = Duration::from_millis(200);

/// Each ends if `i` is in bounds and `step` is 1, and not if they are 100 and 0.
#[kernels]
#[allow(clippy::while_immutable_condition, reason = "it is the subject")]
mod spin {
    use streamexecutor::thread::*;

    #[kernel(block = 1)]
    pub fn empty(x: &mut [u32], i: usize, _step: usize) {
        while i >= x.len() {}
        x[i] = 7;
    }

    #[kernel(block = 2)]
    pub fn between_barriers(x: &mut [u32], i: usize, _step: usize) {
        let t = i + thread_idx().x;
        sync_threads();
        while t >= x.len() {}
        sync_threads();
        x[t] = 7;
    }

    /// This and the next have a form for launches in which they must end.
    #[kernel(block = 1)]
    pub fn no_step(x: &mut [u32], _i: usize, step: usize) {
        let mut k = 0;
        while k < 9 {
            k += step;
        }
        x[0] = 7;
    }

    #[kernel(block = 1)]
    pub fn wraps(x: &mut [u32], i: usize, _step: usize) {
        let mut k = 0u8;
        while k <= 154 + i as u8 {
            k += 2;
        }
        x[0] = 7;
    }
}

fn kernels() -> [KernelDef<(InOut<u32>, usize, usize)>; 4] {
    [spin::empty(), spin::between_barriers(), spin::no_step(), spin::wraps()]
}

pub fn act(name: &str) -> Result<()> {
    let device = Device::best()?;
    let def = kernels().into_iter().find(|def| def.name() == name).expect("there is such a kernel");
    let (stream, kernel, mut x) = (device.create_stream()?, device.load(def)?, device.zeros(256)?);
    stream.launch(&kernel, Dims::grid(1), (x.slice_mut(..8)?, 0, 1))?.synchronize()?;
    assert_eq!(x.to_vec()?[0], 7);
    stream.launch(&kernel, Dims::grid(1), (x.slice_mut(..8)?, 100, 0))?;
    println!("launched");
    let error = stream.synchronize().expect_err("the launch ended");
    x.clear_fault()?;
    assert_eq!(x.to_vec()?[8..], [0; 248], "a stray write");
    // Mesa's llvmpipe cannot go round for ever.
    assert!(error.message().contains("cut a loop short"), "{error}");
    Ok(())
}

fn never_ends(device: &Device) -> Result<(), Failed> {
    for def in kernels() {
        let mut command = this_program(&device.to_string());
        command.env(SCENARIO, format!("{PREFIX}{}", def.name()));
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let said = BufReader::new(child.stdout.take().ok_or("no pipe")?).lines().next();
        thread::sleep(GRACE);
        let ended = child.try_wait()?;
        child.kill()?;
        child.wait()?;
        assert_eq!(said.transpose()?.as_deref(), Some("launched"), "{}", def.name());
        assert!(ended.is_none_or(|status| status.success()), "`{}` ended", def.name());
    }
    Ok(())
}
