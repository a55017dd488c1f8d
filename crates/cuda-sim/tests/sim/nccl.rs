//! The double for NCCL refuses what NCCL forbids.

use crate::harness::Sim;

const INVALID_ARGUMENT: i32 = 4;
const INVALID_USAGE: i32 = 5;
const IN_PROGRESS: i32 = 7;
const U32: i32 = 3;
const SUM: i32 = 0;

#[derive(Clone, Copy)]
#[repr(C)]
struct Id([u8; 128]);

#[repr(C)]
struct Config(usize, u32, u32, i32);

fn finish(sim: &Sim, comm: u64) {
    let mut state = IN_PROGRESS;
    while state == IN_PROGRESS {
        ok!(sim, ncclCommGetAsyncError(comm, &raw mut state));
    }
}

/// The only rank of a group.
fn lone_rank(sim: &Sim) -> u64 {
    let (mut id, mut comm, config) = (Id([0; 128]), 0_u64, Config(24, 0xcafe_beef, 21_400, 0));
    ok!(sim, ncclGetUniqueId(&raw mut id));
    assert_eq!(call!(sim, ncclCommInitRankConfig(&raw mut comm, 1, id, 0, &config)), IN_PROGRESS);
    finish(sim, comm);
    comm
}

#[test]
fn bad_calls_are_refused() {
    let sim = Sim::new();
    let (comm, x, own) = (lone_rank(&sim), sim.upload(&[1_u32, 2, 3, 4]), sim.stream);
    let sum = |from: u64, to: u64, len: usize, stream: u64| {
        call!(sim, ncclAllReduce(from, to, len, U32, SUM, comm, stream))
    };
    sim.enter(1);
    let (far, far_stream) = (sim.alloc(4), sim.new_stream());
    assert_eq!(sum(far, far, 1, far_stream), INVALID_USAGE);
    sim.enter(0);
    assert_eq!(sum(x, x, 1, far_stream), INVALID_USAGE);
    for (from, to, len) in [(x, far, 1), (x, x, 5), (x, x + 4, 2), (x + 2, x + 8, 1)] {
        assert_eq!(sum(from, to, len, own), INVALID_ARGUMENT);
    }
    assert_eq!(call!(sim, ncclSend(x, 1_usize, U32, 1, comm, own)), INVALID_ARGUMENT);
    assert_eq!(call!(sim, ncclGroupEnd()), INVALID_USAGE);

    assert_eq!([sum(x, x + 8, 2, own), sum(x, x, 1, own)], [IN_PROGRESS, INVALID_USAGE]);
    finish(&sim, comm);
    assert_eq!(sim.download::<u32>(x, 4), [1, 2, 1, 2]);
    assert_eq!(call!(sim, ncclCommDestroy(comm)), INVALID_USAGE);
    ok!(sim, ncclCommAbort(comm));
    assert_eq!(sum(x, x, 1, own), INVALID_ARGUMENT);
}

#[test]
fn a_send_and_a_receive_of_other_lengths_are_a_violation() {
    let sim = Sim::new();
    let (comm, x) = (lone_rank(&sim), sim.upload(&[0_u32; 3]));
    ok!(sim, ncclGroupStart());
    ok!(sim, ncclGroupStart());
    ok!(sim, ncclSend(x, 1_usize, U32, 0, comm, sim.stream));
    ok!(sim, ncclGroupEnd());
    ok!(sim, ncclRecv(x + 4, 2_usize, U32, 0, comm, sim.stream));
    assert_eq!(call!(sim, ncclGroupEnd()), IN_PROGRESS);
    finish(&sim, comm);
    sim.sync();
    assert_eq!(sim.violations(), 1);
    ok!(sim, ncclCommAbort(comm));
}
