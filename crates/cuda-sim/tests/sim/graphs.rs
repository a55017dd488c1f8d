//! Capture, explicit graphs and their updates.

use std::ptr::null;
use std::sync::atomic::Ordering::SeqCst;

use crate::harness::{INVALID_VALUE, Sim};

const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

fn end_capture(sim: &Sim) -> Result<u64, i32> {
    let mut graph = 0_u64;
    match call!(sim, cuStreamEndCapture(sim.stream, &raw mut graph)) {
        0 => Ok(graph),
        status => Err(status),
    }
}

fn captured(sim: &Sim, record: impl FnOnce()) -> Result<u64, i32> {
    ok!(sim, cuStreamBeginCapture_v2(sim.stream, RELAXED));
    record();
    end_capture(sim)
}

#[test]
fn a_capture_runs_nothing_and_its_launches_outlive_its_handles() {
    let sim = Sim::new();
    let (kernel, (word, address)) = (sim.kernel("red.add.u32 [%out], 1;"), sim.pinned_word(0));
    let graph =
        captured(&sim, || assert_eq!(sim.launch(kernel, [2, 3, 0], &[address]), 0)).unwrap();
    assert_eq!((sim.sync(), word.load(SeqCst)), (0, 0));
    let executable = make!(sim, cuGraphInstantiateWithFlags(graph, 0_u64));
    ok!(sim, cuGraphDestroy(graph));
    // The second launch waits for the first, though it is on another stream.
    ok!(sim, cuGraphLaunch(executable, sim.new_stream()));
    ok!(sim, cuGraphLaunch(executable, sim.stream));
    ok!(sim, cuGraphExecDestroy(executable));
    assert_eq!((sim.sync(), word.load(SeqCst)), (0, 12));
}

#[test]
fn a_fork_must_be_joined() {
    let sim = Sim::new();
    let (other, address) = (sim.new_stream(), sim.alloc(4));
    let fork = || {
        ok!(sim, cuStreamWaitEvent(other, sim.record(sim.stream), 0));
        sim.fill(address, 1, other);
    };
    assert_eq!(captured(&sim, fork), Err(904));
    let joined = captured(&sim, || {
        fork();
        ok!(sim, cuStreamWaitEvent(sim.stream, sim.record(other), 0));
    });
    assert!(joined.is_ok());
}

#[test]
fn what_a_graph_cannot_hold_invalidates_the_capture() {
    let sim = Sim::new();
    let (address, outside) = (sim.alloc(4), sim.record(sim.stream));
    let attempts: [(&dyn Fn() -> i32, i32); 3] = [
        (&|| sim.sync(), 900),
        (&|| call!(sim, cuStreamWaitEvent(sim.stream, outside, 0)), 905),
        (&|| call!(sim, cuMemcpyHtoDAsync_v2(address, &1_u32, 4_usize, sim.stream)), INVALID_VALUE),
    ];
    for (attempt, status) in attempts {
        assert_eq!(captured(&sim, || assert_eq!(attempt(), status)), Err(901));
    }
    assert!(captured(&sim, || _ = sim.alloc(4)).is_ok());
    ok!(sim, cuStreamBeginCapture_v2(sim.stream, GLOBAL));
    assert_eq!(call!(sim, cuMemAlloc_v2(&mut 0_u64, 4_usize)), 900);
    assert_eq!(end_capture(&sim), Err(901));
}

#[test]
fn the_context_cannot_be_waited_for_during_a_capture() {
    let sim = Sim::new();
    assert_eq!(captured(&sim, || assert_eq!(call!(sim, cuCtxSynchronize()), 900)), Err(901));
}

#[test]
fn a_copy_node_has_no_pitch_or_one_that_covers_its_row() {
    let sim = Sim::new();
    let (graph, from, to) = (make!(sim, cuGraphCreate(0)), sim.alloc(8), sim.alloc(8));
    // A side of CUDA_MEMCPY3D: x, y, z, level, type, host, device, array, reserved, pitch, height.
    let side = |address: u64, pitch: u64| [0, 0, 0, 0, 2, 0, address, 0, 0, pitch, 0];
    let statuses = [0, 8, 7, 1 << 31].map(|pitch| {
        let params = [&side(from, pitch)[..], &side(to, pitch), &[8, 1, 1]].concat();
        let (after, params) = (null::<u64>(), params.as_ptr());
        call!(sim, cuGraphAddMemcpyNode(&mut 0_u64, graph, after, 0_usize, params, sim.context))
    });
    assert_eq!(statuses, [0, 0, INVALID_VALUE, INVALID_VALUE]);
}

#[test]
fn independent_nodes_run_in_reverse_and_edges_put_them_in_order() {
    let sim = Sim::new();
    let (graph, address) = (make!(sim, cuGraphCreate(0)), sim.alloc(4));
    // CUDA_MEMSET_NODE_PARAMS: address, pitch, value and element size, width, height.
    let params = |value: u64| [address, 0, value | 4 << 32, 1, 1];
    let [first, second] = [1, 2].map(|value| {
        make!(sim, cuGraphAddMemsetNode(graph, null::<u64>(), 0_usize, &params(value), sim.context))
    });
    let instantiate = || make!(sim, cuGraphInstantiateWithFlags(graph, 0_u64));
    let result = |executable: u64| {
        ok!(sim, cuGraphLaunch(executable, sim.stream));
        sim.download::<u32>(address, 1)[0]
    };
    assert_eq!(result(instantiate()), 1);
    ok!(sim, cuGraphAddDependencies(graph, &first, &second, 1_usize));
    let ordered = instantiate();
    assert_eq!(result(ordered), 2);
    ok!(sim, cuGraphExecMemsetNodeSetParams(ordered, second, &params(3), sim.context));
    assert_eq!(result(ordered), 3);
}

#[test]
fn an_update_changes_later_launches_if_the_shape_is_the_same() {
    let sim = Sim::new();
    let address = sim.upload(&[0_u32; 2]);
    let filling = |offsets: &[u64]| {
        captured(&sim, || offsets.iter().for_each(|at| sim.fill(address + at, 7, sim.stream)))
            .unwrap()
    };
    let executable = make!(sim, cuGraphInstantiateWithFlags(filling(&[0]), 0_u64));
    let mut info = [0_u64; 3];
    assert_eq!(call!(sim, cuGraphExecUpdate_v2(executable, filling(&[0, 4]), &raw mut info)), 910);
    assert_eq!(info[0] as u32, 2);
    ok!(sim, cuGraphExecUpdate_v2(executable, filling(&[4]), &raw mut info));
    ok!(sim, cuGraphLaunch(executable, sim.stream));
    assert_eq!(sim.download::<u32>(address, 2), [0, 7]);
}
