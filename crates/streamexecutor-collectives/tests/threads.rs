//! Ranks in one process.

mod cases;

use streamexecutor::{Device, ErrorKind, Result};
use streamexecutor_collectives::{Communicator, Reduction};

/// Runs each case with a thread for each rank.
fn run_cases(devices: &[Device]) {
    for (name, case) in cases::ALL {
        println!("{name} on {devices:?}");
        std::thread::scope(|scope| {
            for rank in Communicator::from_devices(devices).unwrap() {
                scope.spawn(move || case(rank).unwrap());
            }
        });
    }
}

#[test]
fn one_to_four_ranks_on_the_host() {
    (1..=4).for_each(|size| run_cases(&vec![Device::open("host").unwrap(); size]));
}

#[test]
fn a_rank_on_each_platform() {
    let open = |name| test_support::needed(name, Device::open(name));
    run_cases(
        &["host", "debug", "cuda", "opencl"].into_iter().filter_map(open).collect::<Vec<_>>(),
    );
}

#[test]
fn two_ranks_on_the_debug_device() {
    run_cases(&vec![Device::open("debug").unwrap(); 2]);
}

#[test]
fn a_reduction_is_cut_into_blocks_and_uneven_shares() {
    std::thread::scope(|scope| {
        for rank in Communicator::from_devices(&vec![Device::open("host").unwrap(); 7]).unwrap() {
            scope.spawn(move || cases::parts_of(&rank, 20_011).unwrap());
        }
    });
}

#[test]
fn one_thread_makes_the_calls_of_many_ranks() -> Result<()> {
    let device = Device::open("host")?;
    let mut sums = Vec::new();
    for rank in Communicator::from_devices(&vec![device.clone(); 40])? {
        let mut x = device.upload(&[rank.rank() as u64])?;
        rank.all_reduce_in_place(&device.create_stream()?, &mut x, Reduction::Sum)?;
        sums.push(x);
    }
    sums.iter().try_for_each(|sum| sum.to_vec().map(|sum| assert_eq!(sum, [780])))
}

#[test]
fn a_stream_serves_one_rank_and_a_group_has_one_at_least() -> Result<()> {
    let device = Device::open("host")?;
    let (stream, ranks) =
        (device.create_stream()?, Communicator::from_devices(&[device.clone(), device.clone()])?);
    ranks[0].barrier(&stream)?;
    assert!(ranks[1].barrier(&stream).unwrap_err().message().contains("rank 0 uses this stream"));
    ranks[1].barrier(&device.create_stream()?)?;
    assert_eq!(Communicator::from_devices(&[]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    stream.synchronize()
}
