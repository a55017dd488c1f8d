//! The doubles for cuBLAS and cuFFT refuse what those libraries forbid, and take their liberties.

use crate::harness::{ILLEGAL_ADDRESS, Sim};

const F32: i32 = 0;
const F16: i32 = 2;

/// A product of 1×`k` and `k`×1, where the first has the leading dimension `ld`.
fn dot(sim: &Sim, handle: u64, [k, ld]: [i32; 2], [a, b, c]: [(u64, i32); 3]) -> i32 {
    call!(
        sim,
        cublasGemmEx(
            handle, 1, 0, 1, 1, k, &1f32, a.0, a.1, ld, b.0, b.1, k, &0f32, c.0, c.1, 1, 68, -1
        )
    )
}

fn blas(sim: &Sim) -> u64 {
    let handle = make!(sim, cublasCreate_v2());
    ok!(sim, cublasSetStream_v2(handle, sim.stream));
    handle
}

fn real_inverse_plan(sim: &Sim, n: i64) -> i32 {
    let (mut plan, mut work_bytes) = (0, 0_usize);
    ok!(sim, cufftCreate(&raw mut plan));
    ok!(sim, cufftSetAutoAllocation(plan, 0));
    ok!(
        sim,
        cufftMakePlanMany64(
            plan,
            1,
            &n,
            0_u64,
            1_i64,
            0_i64,
            0_u64,
            1_i64,
            0_i64,
            0x2c,
            1_i64,
            &raw mut work_bytes
        )
    );
    ok!(sim, cufftSetStream(plan, sim.stream));
    plan
}

#[test]
fn cublas_refuses_bad_arguments() {
    let sim = Sim::new();
    let (handle, x, y) = (blas(&sim), (sim.upload(&[2f32, 3.0]), F32), (sim.alloc(4), F32));
    let wrong = [
        ([2, 1], [x, x, y], 7),
        ([3, 3], [x, x, y], 7),
        ([2, 2], [x, x, x], 7),
        ([1, 1], [(x.0 + 2, F32), x, y], 7),
        ([2, 2], [(x.0, F16), x, y], 15),
    ];
    for (sizes, matrices, status) in wrong {
        assert_eq!(dot(&sim, handle, sizes, matrices), status);
    }
    assert_eq!(call!(sim, cublasSetWorkspace_v2(handle, x.0 + 4, 4_usize)), 7);
    assert_eq!(dot(&sim, handle, [2, 2], [x, x, y]), 0);
    assert_eq!(sim.download::<f32>(y.0, 1), [13.0]);

    // The workspace is forgotten, and so the default is shared.
    ok!(sim, cublasSetWorkspace_v2(handle, sim.alloc(1 << 20), 1_usize << 20));
    ok!(sim, cublasSetStream_v2(handle, sim.new_stream()));
    assert_eq!(dot(&sim, handle, [2, 2], [x, x, y]), 13);
    assert_eq!((sim.violations(), sim.live(c"cublas")), (7, 1));
}

#[test]
fn cublas_loses_all_the_precision_that_its_mode_allows() {
    let sim = Sim::new();
    let (handle, out) = (blas(&sim), sim.alloc(4));
    // These are 2048, 1, -2048 and 0, and ones.
    let halves = [[0x6800_u16, 0x3c00, 0xe800, 0], [0x3c00; 4]].map(|it| (sim.upload(&it), F16));
    let singles = [1.0 + f32::EPSILON, 1.0].map(|it| (sim.upload(&[it]), F32));
    for (mode, half, single) in [(3, 0, 1.0), (16, 0x3c00, 1.0 + f32::EPSILON)] {
        ok!(sim, cublasSetMathMode(handle, mode));
        assert_eq!(dot(&sim, handle, [4, 4], [halves[0], halves[1], (out, F16)]), 0);
        assert_eq!(sim.download::<u16>(out, 1), [half]);
        assert_eq!(dot(&sim, handle, [1, 1], [singles[0], singles[1], (out, F32)]), 0);
        assert_eq!(sim.download::<f32>(out, 1), [single]);
    }
}

#[test]
fn cufft_destroys_a_real_inverses_input_which_must_be_hermitian() {
    let sim = Sim::new();
    let (plan, out) = (real_inverse_plan(&sim, 2), sim.alloc(8));
    let from = sim.upload(&[3f32, 0.0, 1.0, 0.0]);
    ok!(sim, cufftExecC2R(plan, from, out));
    assert_eq!(sim.download::<f32>(out, 2), [4.0, 2.0]);
    assert!(sim.download::<f32>(from, 1)[0].is_nan());
    ok!(sim, cufftExecC2R(plan, sim.upload(&[3f32, 1.0, 1.0, 0.0]), out));
    assert!(sim.download::<f32>(out, 1)[0].is_nan());
}

#[test]
fn cufft_needs_a_work_area_alignment_and_a_plan_that_lasts() {
    let sim = Sim::new();
    let (plan, from, to) = (real_inverse_plan(&sim, 3), sim.alloc(16), sim.alloc(16));
    assert_eq!(call!(sim, cufftExecC2R(plan, from, to)), 13);
    ok!(sim, cufftSetWorkArea(plan, sim.alloc(24)));
    assert_eq!(call!(sim, cufftExecC2R(plan, from, to + 4)), 4);
    let held = sim.hold(sim.stream);
    ok!(sim, cufftExecC2R(plan, from, to));
    ok!(sim, cufftDestroy(plan));
    drop(held);
    assert_eq!((sim.sync(), sim.violations()), (ILLEGAL_ADDRESS, 3));
}
