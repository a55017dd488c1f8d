//! Starting the ranks, as threads or as the processes of an MPI job, each with its device.

use std::thread;

use streamexecutor::Device;
use streamexecutor_collectives::Communicator;

use crate::Result;

/// The device for a machine's `index`th rank.
fn choose_device(names: &[String], index: usize) -> Result<Device> {
    let name = names.iter().cycle().nth(index).filter(|name| !name.is_empty());
    let first = name.map_or_else(Device::best, |name| Device::open(name))?;
    if name.is_some_and(|name| name.contains(':')) {
        return Ok(first);
    }
    let mut alike = first.platform().devices();
    alike.retain(|device| device.info().kind == first.info().kind);
    Ok(alike.into_iter().cycle().nth(index / names.len().max(1)).unwrap_or(first))
}

/// Calls `work` for each rank of this process.
pub fn run(
    threads: usize,
    devices: &[String],
    work: impl Fn(Communicator) -> Result<()> + Sync,
) -> Result<()> {
    #[cfg(feature = "mpi")]
    let _universe = {
        use streamexecutor_collectives::mpi::{self, traits::Communicator as _};

        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple)
            .ok_or("MPI has been started already")?;
        let world = universe.world();
        if world.size() > 1 {
            if threads > 1 {
                return Err("under mpiexec each process is one rank, so leave out --ranks".into());
            }
            let on_machine = world.split_shared(world.rank()).rank() as usize;
            let device = choose_device(devices, on_machine).unwrap_or_else(|error| {
                // The others are waiting for this rank to join them.
                eprintln!("error: rank {}: {error}", world.rank());
                world.abort(1)
            });
            return work(Communicator::from_mpi(&world, &device)?);
        }
        universe
    };

    let devices =
        (0..threads).map(|index| choose_device(devices, index)).collect::<Result<Vec<_>>>()?;
    let ranks = Communicator::from_devices(&devices)?;
    thread::scope(|scope| {
        let threads: Vec<_> = ranks.into_iter().map(|rank| scope.spawn(|| work(rank))).collect();
        let results: Vec<_> =
            threads.into_iter().map(|it| it.join().expect("a rank panicked")).collect();
        results.into_iter().collect()
    })
}
