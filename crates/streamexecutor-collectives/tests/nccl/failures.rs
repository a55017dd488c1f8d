//! NCCL fails on one rank, and no other is left waiting.

use streamexecutor::Result;
use test_support::child::{fail_next, in_child, live};

use crate::{count, group, group_on, three_gpus};

const SYSTEM_ERROR: i32 = 2;

#[test]
fn a_group_that_cannot_set_nccl_up_does_without() {
    in_child(three_gpus, || -> Result<()> {
        for function in [
            c"ncclGetVersion",
            c"ncclGetUniqueId",
            c"ncclCommInitRankConfig",
            c"ncclCommGetAsyncError",
        ] {
            fail_next(function, SYSTEM_ERROR);
            let ranks = group_on(&["cuda:0", "cuda:1", "cuda:2"])?;
            for (rank, sum) in ranks.iter().zip(count(&ranks)?) {
                let reason = rank.nccl_library().unwrap_err().to_string();
                assert!(
                    reason.contains(&format!(
                        "{} returned ncclSystemError",
                        function.to_string_lossy()
                    )),
                    "{reason}"
                );
                assert_eq!(sum?, [3]);
            }
            assert_eq!(live(Some(c"nccl")), 0);
        }
        Ok(())
    });
}

#[track_caller]
fn assert_blames_a_rank<T>(outcome: Result<T>) {
    let error = outcome.err().expect("it succeeded").to_string();
    assert!(
        ["rank ", " failed: NCCL: ", "ncclSystemError"].iter().all(|it| error.contains(it)),
        "{error}"
    );
}

#[test]
fn a_failed_collective_faults_every_rank() {
    in_child(three_gpus, || -> Result<()> {
        for function in [c"ncclAllReduce", c"ncclCommGetAsyncError"] {
            let ranks = group(3)?;
            fail_next(function, SYSTEM_ERROR);
            count(&ranks)?.into_iter().for_each(assert_blames_a_rank);
        }
        Ok(())
    });
}

#[test]
fn a_failed_exchange_faults_both_ranks_and_leaves_no_group_open() {
    in_child(three_gpus, || -> Result<()> {
        for function in [c"ncclGroupStart", c"ncclSend", c"ncclRecv"] {
            let (ranks, mut received) = (group(2)?, Vec::new());
            fail_next(function, SYSTEM_ERROR);
            for rank in &ranks {
                let (device, other) = (rank.device(), 1 - rank.rank());
                let (x, mut y) = (device.upload(&[1u8])?, device.zeros(1)?);
                rank.exchange(&device.create_stream()?, (&x, other), (&mut y, other))?;
                received.push(y);
            }
            received.iter().for_each(|y| assert_blames_a_rank(y.to_vec()));
        }
        Ok(())
    });
}
