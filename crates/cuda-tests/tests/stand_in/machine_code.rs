//! What is left of a kernel in NVIDIA's machine code. `ptxas` optimises again after NVRTC, and the
//! stand-in, which runs PTX, never sees the result.

use machine_code::{Build, Tools};
use streamexecutor::{Dialect, InOut, KernelDef, Result, kernels};

use crate::harness::{NVDISASM, NVRTC, NVRTC_13, path_in};

tests! {
    a_loop_that_may_not_end_still_stands_before_its_store[NVRTC, NVDISASM],
    so_it_does_through_nvrtc_13[NVRTC_13, NVDISASM] => |child| child.set(NVRTC, path_in(NVRTC_13)),
    memory_that_others_write_or_nobody_wrote_is_really_read[NVRTC, NVDISASM],
}

/// An H100 and a newer GPU, which get different optimisers, and where each keeps the arguments.
pub const TARGETS: [(u32, usize); 2] = [(90, 0x210), (120, 0x380)];

/// In each, a thread whose index is out of bounds never gets to the store.
#[kernels]
#[allow(clippy::empty_loop, clippy::while_immutable_condition, reason = "they are the subject")]
mod shapes {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn empty(x: &mut [u32], i: usize, _k: usize) {
        while i >= x.len() {}
        x[i] = 7;
    }

    #[kernel]
    pub fn halving(x: &mut [u32], i: usize, k: usize) {
        let t = i + thread_idx().x;
        let mut j = k;
        while t >= x.len() || j > 100 {
            j /= 2;
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn store_inside(x: &mut [u32], i: usize, _k: usize) {
        let t = i + thread_idx().x;
        loop {
            if t < x.len() {
                x[t] = 7;
                break;
            }
        }
    }

    #[kernel]
    pub fn step_of_zero(x: &mut [u32], i: usize, k: usize) {
        let (t, mut j) = (i + thread_idx().x, 0);
        let step = (t < x.len()) as usize;
        while j <= k {
            j += step;
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn past_the_greatest(x: &mut [u32], i: usize, _k: usize) {
        let (t, mut j) = (i + thread_idx().x, 0u8);
        let last = if t < x.len() { 9 } else { u8::MAX };
        while j <= last {
            j += 1;
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn over_its_end(x: &mut [u32], i: usize, _k: usize) {
        let (t, mut j) = (i + thread_idx().x, 0u32);
        while j != 10 + (t >= x.len()) as u32 {
            j += 2;
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn step_skipped(x: &mut [u32], i: usize, k: usize) {
        let (t, mut j) = (i + thread_idx().x, 0);
        while j < k {
            if t >= x.len() {
                continue;
            }
            j += 1;
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn step_undone(x: &mut [u32], i: usize, _k: usize) {
        let (t, mut j) = (i + thread_idx().x, 1u32);
        while j < 5 {
            j += 1;
            if t >= x.len() {
                j -= 1;
            }
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn float(x: &mut [u32], i: usize, k: usize) {
        let (t, mut f) = (i + thread_idx().x, k as f32);
        while f > 1.0 || t >= x.len() {
            f *= 0.5;
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn around_a_finite_loop(x: &mut [u32], i: usize, k: usize) {
        let t = i + thread_idx().x;
        'again: loop {
            for j in 0..k {
                if j == 3 && t < x.len() {
                    break 'again;
                }
            }
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn inside_a_finite_loop(x: &mut [u32], i: usize, k: usize) {
        for j in 0..k {
            let t = i + j;
            while t >= x.len() {}
            x[t] = 7;
        }
    }

    #[kernel]
    pub fn without_an_exit(x: &mut [u32], i: usize, _k: usize) {
        let t = i + thread_idx().x;
        if t >= x.len() {
            loop {}
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn with_a_store(x: &mut [u32], i: usize, _k: usize) {
        let (mut own, t) = (shared::<u32>(), i + thread_idx().x);
        while t >= x.len() {
            *own = 1;
        }
        x[t] = 7;
    }

    #[kernel]
    pub fn between_barriers(x: &mut [u32], i: usize, _k: usize) {
        let t = i + thread_idx().x;
        sync_threads();
        while t >= x.len() {}
        sync_threads();
        x[t] = 7;
    }

    #[kernel]
    pub fn of_the_whole_block(x: &mut [u32], i: usize, k: usize) {
        let mut j = k;
        while i >= x.len() || j > 100 {
            j /= 2;
        }
        sync_threads();
        if j != 1000 {
            x[i] = 7;
        }
    }

    #[kernel]
    pub fn barrier_skipped(x: &mut [u32], i: usize, k: usize) {
        while i >= x.len() {
            if k == 0 {
                sync_threads();
            }
        }
        x[i] = 7;
    }
}

#[kernels]
mod reads {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn unwritten(x: &mut [u32], i: usize) {
        let junk = shared::<[f32; 4]>();
        if i >= x.len() {
            x[0] = junk[1] as u32;
        }
        x[i] = 7;
    }

    #[kernel]
    pub fn racy(x: &mut [u32]) {
        let index = x[thread_idx().x] as usize;
        if index < x.len() {
            x[index] = 7;
        }
    }
}

/// Compiles as the back end does.
pub fn build(source: &str, target: u32) -> Build {
    let tools = Tools::new(&path_in(NVRTC), &path_in(NVDISASM)).unwrap();
    let entry = source.split(" rust_").nth(1).unwrap().split('(').next().unwrap();
    tools.build(source, &format!("rust_{entry}"), target, "--fmad=false").unwrap()
}

/// The instructions and labels.
pub fn disassemble(source: &str, target: u32) -> Vec<String> {
    let text = build(source, target).listing;
    let lines = text.lines().map(|line| line.split_once("*/").map_or(line, |parts| parts.1).trim());
    lines.filter(|line| line.ends_with([':', ';'])).map(String::from).collect()
}

/// Whether the length of the first slice is read, alone or together with its address.
fn reads_length(code: &[String], arguments: usize) -> bool {
    let [address, length] = [arguments, arguments + 8].map(|at| format!("c[0x0][{at:#x}]"));
    code.iter()
        .any(|line| line.contains(&length) || line.contains(".128") && line.contains(&address))
}

/// Whether some loop has a `volatile` load in it.
fn has_watching_loop(code: &[String]) -> bool {
    code.iter().enumerate().filter(|(_, line)| line.contains("BRA")).any(|(end, branch)| {
        let is_target = |line: &String| {
            line.strip_suffix(':').is_some_and(|label| branch.contains(&format!("({label})")))
        };
        let start = code[..end].iter().position(is_target);
        start.is_some_and(|start| code[start..end].iter().any(|line| is_volatile_load(line)))
    })
}

fn is_volatile_load(line: &str) -> bool {
    line.contains("LDG") && line.contains("STRONG.SYS")
}

fn a_loop_that_may_not_end_still_stands_before_its_store() -> Result<()> {
    let shapes: [KernelDef<(InOut<u32>, usize, usize)>; _] = [
        shapes::empty(),
        shapes::halving(),
        shapes::store_inside(),
        shapes::step_of_zero(),
        shapes::past_the_greatest(),
        shapes::over_its_end(),
        shapes::step_skipped(),
        shapes::step_undone(),
        shapes::float(),
        shapes::around_a_finite_loop(),
        shapes::inside_a_finite_loop(),
        shapes::without_an_exit(),
        shapes::with_a_store(),
        shapes::between_barriers(),
        shapes::of_the_whole_block(),
        shapes::barrier_skipped(),
    ];
    for (target, arguments) in TARGETS {
        for shape in shapes {
            let code = disassemble(&shape.source(Dialect::Cuda), target);
            let stands = reads_length(&code, arguments) && has_watching_loop(&code);
            assert!(stands, "{} on sm_{target}:\n{}", shape.name(), code.join("\n"));
        }
        // Given the bare loop, this compiler does store unconditionally.
        let source = shapes::halving().source(Dialect::Cuda);
        let bare = source.replace("if (se_is_closed(se_gate))", "if (0)");
        let code = disassemble(&bare.replace("se_turn0 < 1024", ""), target);
        assert!(!reads_length(&code, arguments) && !has_watching_loop(&code), "sm_{target}");
    }
    Ok(())
}

fn so_it_does_through_nvrtc_13() -> Result<()> {
    a_loop_that_may_not_end_still_stands_before_its_store()
}

fn memory_that_others_write_or_nobody_wrote_is_really_read() -> Result<()> {
    for (target, _) in TARGETS {
        // A compiler that knew it to be unwritten would put an undefined value in its place.
        let code = disassemble(&reads::unwritten().source(Dialect::Cuda), target);
        assert!(code.iter().any(|line| line.contains("LDS R")), "{}", code.join("\n"));

        // One load is of the gate. The other cannot be repeated between the test and the store.
        let code = disassemble(&reads::racy().source(Dialect::Cuda), target);
        let loads = code.iter().filter(|line| is_volatile_load(line));
        assert_eq!(loads.count(), 2, "{}", code.join("\n"));
    }
    Ok(())
}
