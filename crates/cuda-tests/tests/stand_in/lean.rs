//! What NVIDIA's compilers make of lean forms, and of fences in any form.

use machine_code::Code;
use streamexecutor::backend::ir::c;
use streamexecutor::backend::ir::lean::{Example, Target};
use streamexecutor::backend::ir::passes::Pipeline;
use streamexecutor::{Dialect, KernelDef, Result, kernels};

use crate::harness::{NVDISASM, NVRTC};
use crate::machine_code::{TARGETS, build, disassemble};

tests! {
    a_release_and_an_acquire_follow_the_ptx_memory_model[NVRTC, NVDISASM],
    a_lean_form_uses_wide_accesses_and_packed_arithmetic[NVRTC, NVDISASM],
    a_sparse_row_is_unrolled[NVRTC, NVDISASM],
}

#[kernels]
mod code {
    use streamexecutor::{half::f16, thread::*};

    #[kernel]
    pub fn release(data: &mut [f64], flag: &mut [u32]) {
        data[global_idx().x] = 1.5;
        fence();
        atomic_store(&mut flag[0], 1);
    }

    #[kernel]
    pub fn acquire(out: &mut [f64], data: &mut [f64], flag: &mut [u32]) {
        let before = data[1];
        while atomic_load(&flag[0]) == 0 {}
        fence();
        out[global_idx().x] = before + data[1];
    }

    #[kernel]
    pub fn quads(y: &mut [f32], x: &[f32]) {
        for k in 0..4 {
            y[4 * global_idx().x + k] += x[4 * global_idx().x + k];
        }
    }

    #[kernel]
    pub fn pairs(y: &mut [f16], x: &[f16]) {
        for k in 0..2 {
            y[2 * global_idx().x + k] *= x[2 * global_idx().x + k];
        }
    }

    #[kernel]
    pub fn dot(y: &mut [i32], a: &[i8], b: &[i8]) {
        let i = global_idx().x;
        y[i] = (0..4).map(|k| a[4 * i + k] as i32 * b[4 * i + k] as i32).sum();
    }

    #[kernel]
    pub fn sparse(y: &mut [f32], starts: &[u32], columns: &[u32], x: &[f32]) {
        let row = global_idx().x;
        y[row] = (starts[row] as usize..starts[row + 1] as usize)
            .map(|at| x[columns[at] as usize])
            .sum();
    }
}

fn lean<S>(def: KernelDef<S>) -> String {
    let whole = Pipeline::default().analyse(def.ir(), None).unwrap();
    let (form, _) =
        Pipeline::default().lean(&whole, Target::Cuda, &Example::of(&whole.kernel)).unwrap();
    c::write(&form, Dialect::Cuda).text
}

/// The kernel's accesses of `f64`s and of the flag, and its fences, in order and without repeats.
fn steps(source: &str, target: u32) -> Vec<&'static str> {
    let ptx = build(source, target).ptx;
    let step = |line: &str| match line.split_whitespace().next()? {
        "fence.sc.gpu;" => Some("fence"),
        "ld.relaxed.gpu.b32" => Some("strong load"),
        "st.relaxed.gpu.b32" => Some("strong store"),
        name if !name.ends_with("64") || !name.contains(".global") => None,
        name if name.contains(".nc") => Some("load from a cache that is not coherent"),
        name if name.starts_with("ld.") => Some("load"),
        name => name.starts_with("st.").then_some("store"),
    };
    let mut steps = Vec::from_iter(ptx[ptx.find(".entry").unwrap()..].lines().filter_map(step));
    steps.dedup();
    steps
}

/// In PTX's model a release is a fence and then a strong write, and an acquire is a strong read and
/// then a fence, all with a scope that holds both threads.
fn a_release_and_an_acquire_follow_the_ptx_memory_model() -> Result<()> {
    for (target, _) in TARGETS {
        for source in [code::release().source(Dialect::Cuda), lean(code::release())] {
            assert_eq!(steps(&source, target), ["store", "fence", "strong store"], "sm_{target}");
        }
        for source in [code::acquire().source(Dialect::Cuda), lean(code::acquire())] {
            assert_eq!(
                steps(&source, target),
                ["load", "strong load", "fence", "load", "store"],
                "sm_{target}"
            );
        }
    }
    Ok(())
}

fn a_lean_form_uses_wide_accesses_and_packed_arithmetic() -> Result<()> {
    for (target, _) in TARGETS {
        let code = disassemble(&lean(code::quads()), target);
        let count = |name| code.iter().filter(|line| line.contains(name)).count();
        assert_eq!([count("LDG.E.128"), count("STG.E.128")], [2, 1], "{code:#?}");
        // No load waits for the test of the gate.
        let after_exit = code.iter().skip_while(|line| !line.contains("EXIT"));
        assert!(after_exit.filter(|line| line.contains("LDG")).count() == 0, "{code:#?}");

        assert!(build(&lean(code::pairs()), target).ptx.contains("mul.rn.f16x2"));
        let code = disassemble(&lean(code::dot()), target);
        assert!(code.iter().any(|line| line.contains("IDP.4A")), "{code:#?}");
    }
    Ok(())
}

fn a_sparse_row_is_unrolled() -> Result<()> {
    for (target, _) in TARGETS {
        let listing = build(&lean(code::sparse()), target).listing;
        let loops = Code::parse(&listing).innermost_loops();
        let is_unrolled = |code: &[&str]| {
            let count = |name| code.iter().filter(|line| line.starts_with(name)).count();
            count("FADD") >= 8 && count("BRA") == 1
        };
        assert!(loops.iter().any(|part| is_unrolled(&part.instructions)), "{listing}");
    }
    Ok(())
}
