//! Ranks that are MPI's processes: `mpiexec -n N job [MODE] [DEVICE...]`. They take the devices in turn.
//!
//! | Mode | Does |
//! |---|---|
//! | `cases` | every case. It is the default |
//! | `nccl` | checks that NCCL is in use, and then does every case |
//! | `staged=WORDS` | checks why NCCL is not in use, and then makes each call |
//! | `parts=BYTES` | each call with parts of that length |
//! | `killed` | has the last rank abort while the others wait |
//! | `late` | finalizes MPI before the communicator is dropped |
//! | `funneled` | starts MPI without threads |

mod cases;

use streamexecutor::{Device, ErrorKind, Result};
use streamexecutor_collectives::mpi::traits::Communicator as _;
use streamexecutor_collectives::mpi::{Threading, initialize_with_threading};
use streamexecutor_collectives::{Communicator, Reduction};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (mode, devices) =
        args.split_first().map_or(("cases", &[][..]), |(mode, rest)| (mode, rest));
    let threading = if mode == "funneled" { Threading::Funneled } else { Threading::Multiple };
    let (universe, _) = initialize_with_threading(threading).unwrap();
    let world = universe.world();
    let name = devices.iter().cycle().nth(world.rank() as usize);
    let device = Device::open(name.map_or("host", String::as_str))?;
    let join = || Communicator::from_mpi(&world, &device);
    match mode {
        "cases" | "nccl" => {
            if mode == "nccl" {
                join()?.nccl_library()?;
            }
            for (name, case) in cases::ALL {
                case(join()?).unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        }
        "killed" => {
            let (own, stream) = (join()?, device.create_stream()?);
            if own.rank() + 1 == own.size() {
                std::process::abort();
            }
            own.barrier(&stream)?;
            stream.synchronize()?;
        }
        "late" => {
            let (own, stream, mut x) = (join()?, device.create_stream()?, device.upload(&[1u8])?);
            stream.callback(|| std::thread::sleep(std::time::Duration::from_millis(50)))?;
            own.all_reduce_in_place(&stream, &mut x, Reduction::Sum)?;
            drop(universe);
            assert_eq!(x.to_vec()?, [own.size() as u8]);
            assert_eq!(own.barrier(&stream).unwrap_err().kind(), ErrorKind::Unavailable);
        }
        "funneled" => assert!(join().unwrap_err().message().contains("Threading::Multiple")),
        _ if let Some(words) = mode.strip_prefix("staged=") => {
            let own = join()?;
            let reason = own.nccl_library().unwrap_err();
            assert!(reason.message().contains(words), "{reason}");
            cases::parts_of(&own, 9)?;
        }
        _ => cases::parts_of(
            &join()?,
            mode.strip_prefix("parts=").expect("a mode").parse().unwrap(),
        )?,
    }
    Ok(())
}
