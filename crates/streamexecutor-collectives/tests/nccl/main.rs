//! Groups on the stand-in driver's double for NCCL. A pass on that is not a result from GPUs.

#![cfg(all(target_os = "linux", feature = "cuda"))]

#[path = "../cases/mod.rs"]
mod cases;
mod failures;
mod setup;

use std::path::Path;
use std::process::Command;
use std::thread;

use streamexecutor::{Device, Result};
use streamexecutor_collectives::{Communicator, Reduction};
use test_support::child::{calls, in_child, live};

fn three_gpus(child: &mut Command, _: &Path) {
    child.env("CUDA_SIM_DEVICES", "3").env("CUDA_SIM_DELAY_MS", "1");
}

fn group_on(names: &[&str]) -> Result<Vec<Communicator>> {
    Communicator::from_devices(
        &names.iter().map(|name| Device::open(name)).collect::<Result<Vec<_>>>()?,
    )
}

/// Ranks that use NCCL, on GPUs whose numbers are not theirs.
fn group(size: usize) -> Result<Vec<Communicator>> {
    let ranks = group_on(&["cuda:2", "cuda:0", "cuda:1"][..size])?;
    ranks.iter().try_for_each(|rank| rank.nccl_library().map(drop))?;
    Ok(ranks)
}

/// Each rank's outcome of a sum of ones.
fn count(ranks: &[Communicator]) -> Result<Vec<Result<Vec<u32>>>> {
    let mut sums = Vec::new();
    for rank in ranks {
        let (stream, mut x) = (rank.device().create_stream()?, rank.device().upload(&[1])?);
        sums.push(rank.all_reduce_in_place(&stream, &mut x, Reduction::Sum).map(|()| x));
    }
    Ok(sums.into_iter().map(|sum| sum?.to_vec()).collect())
}

#[test]
fn every_case_holds_on_three_gpus() {
    let nvrtc = std::env::var("STREAMEXECUTOR_NVRTC").or(Err("STREAMEXECUTOR_NVRTC is not set"));
    if test_support::needed("cuda", nvrtc).is_none() {
        return;
    }
    in_child(three_gpus, || -> Result<()> {
        // That one forgets its communicator, which leaks.
        let leaks = "a_fault_reaches_the_others_without_another_call";
        for (name, case) in cases::ALL.iter().filter(|(name, _)| *name != leaks) {
            println!("{name}");
            let ranks = group(3)?;
            thread::scope(|scope| {
                ranks.into_iter().for_each(|rank| _ = scope.spawn(|| case(rank).unwrap()))
            });
        }
        Ok(())
    });
}

#[test]
fn every_call_goes_through_nccl() {
    in_child(three_gpus, || -> Result<()> {
        let ranks = group(2)?;
        thread::scope(|scope| {
            ranks.iter().for_each(|rank| _ = scope.spawn(|| cases::parts_of(rank, 9).unwrap()))
        });
        let functions =
            [c"ncclAllReduce", c"ncclReduceScatter", c"ncclAllGather", c"ncclBroadcast"];
        assert_eq!(functions.map(calls), [2; 4]);
        assert_eq!([c"ncclSend", c"ncclRecv"].map(calls), [2 * 3; 2]);
        Ok(())
    });
}

#[test]
fn half_an_exchange_goes_ahead_if_the_other_depends_on_it() {
    in_child(three_gpus, || -> Result<()> {
        let ranks = group(3)?;
        let mut arrays = Vec::new();
        for rank in &ranks {
            let (device, own) = (rank.device(), rank.rank());
            let (stream, mut x) = (device.create_stream()?, device.zeros::<u8>(1)?);
            if own == 0 {
                rank.exchange(&stream, (&device.upload(&[7])?, 1), (&mut x, 2))?;
            } else {
                rank.receive(&stream, &mut x, own - 1)?;
                rank.send(&stream, &x, (own + 1) % 3)?;
            }
            arrays.push(x);
        }
        assert_eq!(arrays[0].to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn dropping_a_rank_neither_waits_for_the_others_nor_cuts_its_calls_short() {
    in_child(three_gpus, || -> Result<()> {
        let mut sums = Vec::new();
        for rank in group(3)? {
            let (stream, mut x) = (rank.device().create_stream()?, rank.device().upload(&[5u64])?);
            rank.all_reduce_in_place(&stream, &mut x, Reduction::Sum)?;
            sums.push(x);
        }
        sums.iter().try_for_each(|sum| sum.to_vec().map(|sum| assert_eq!(sum, [15])))?;
        while live(Some(c"nccl")) > 0 {
            thread::yield_now();
        }
        assert_eq!([c"ncclCommDestroy", c"ncclCommAbort"].map(calls), [3, 0]);
        Ok(())
    });
}
