//! Times `all_reduce` on the host against `MPI_Allreduce`, in turns. Run it under `mpiexec`.

use std::time::Instant;

use streamexecutor::{Device, Result};
use streamexecutor_collectives::mpi::collective::SystemOperation;
use streamexecutor_collectives::mpi::traits::CommunicatorCollectives;
use streamexecutor_collectives::mpi::{Threading, initialize_with_threading};
use streamexecutor_collectives::{Communicator, Reduction};

const ROUNDS: usize = 15;

fn main() -> Result<()> {
    let (universe, _) = initialize_with_threading(Threading::Multiple).expect("MPI starts once");
    let (world, device) = (universe.world(), Device::open("host")?);
    let (own, stream) = (Communicator::from_mpi(&world, &device)?, device.create_stream()?);
    if own.rank() == 0 {
        println!(
            "{} ranks, median µs for a call\n{:>9} {:>10} {:>10} {:>10}",
            own.size(),
            "bytes",
            "bare MPI",
            "waited for",
            "queued"
        );
    }
    for (len, calls) in [(2, 2000), (2 << 10, 500), (256 << 10, 20), (16 << 20, 1)] {
        let (values, mut bare) =
            ((0..len).map(|i| (i % 97 + own.rank()) as f32).collect::<Vec<_>>(), vec![0f32; len]);
        let (x, mut y) = (device.upload(&values)?, device.zeros::<f32>(len)?);
        let mut times = [const { Vec::new() }; 3];
        for _ in 0..ROUNDS {
            for (side, times) in times.iter_mut().enumerate() {
                world.barrier();
                let start = Instant::now();
                for _ in 0..calls {
                    match side {
                        0 => world.all_reduce_into(
                            &values[..],
                            &mut bare[..],
                            SystemOperation::sum(),
                        ),
                        _ => own.all_reduce(&stream, &x, &mut y, Reduction::Sum)?,
                    }
                    if side == 1 {
                        stream.synchronize()?;
                    }
                }
                stream.synchronize()?;
                times.push(start.elapsed().as_secs_f64() * 1e6 / f64::from(calls));
            }
        }
        assert!(y.to_vec()? == bare, "the sums differ");
        let [bare, waited, queued] =
            times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
        if own.rank() == 0 {
            println!("{:>9} {bare:>10.1} {waited:>10.1} {queued:>10.1}", 4 * len);
        }
    }
    Ok(())
}
