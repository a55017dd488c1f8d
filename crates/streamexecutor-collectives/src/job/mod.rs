//! Ranks that are the processes of an MPI job.

mod data;
mod link;

use std::ffi::{c_int, c_void};
use std::sync::{Arc, Mutex, Once};

use mpi::environment::{is_finalized, is_initialized, threading_support};
use mpi::raw::AsRaw;
use mpi::{Threading, ffi};
use streamexecutor::{Device, Error, ErrorKind, Result};

use self::link::MpiLink;
use crate::Communicator;
use crate::nccl::{self, Joined};
use crate::queue::{Queue, Streams, invalid};
use crate::rank::Rank;
use crate::wait::{Wait, lock};

/// The ranks whose MPI communicators have yet to be freed. That must wait for the last note of every
/// other rank, which MPI would otherwise hand to a later communicator.
static OPEN: Mutex<Vec<Open>> = Mutex::new(Vec::new());

type Open = (Arc<Rank>, Arc<MpiLink>, Option<Joined>);

impl Communicator {
    /// Makes this process a rank of the group of `processes`, with the same number. All of them
    /// make this call, and it waits for them.
    ///
    /// It has an MPI communicator of its own, so the program's other messages are not disturbed.
    /// Finalizing MPI waits for its queued calls, and ends it. An error within MPI ends the job.
    ///
    /// ```no_run
    /// use streamexecutor_collectives::{Communicator, mpi};
    ///
    /// let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap();
    /// let rank = Communicator::from_mpi(&universe.world(), &streamexecutor::Device::best()?)?;
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Unsupported` unless MPI was initialized with `Threading::Multiple`.
    pub fn from_mpi<C>(processes: &C, device: &Device) -> Result<Self>
    where
        C: mpi::topology::Communicator + AsRaw<Raw = ffi::MPI_Comm>,
    {
        if !is_initialized() || is_finalized() {
            return Err(Error::new(ErrorKind::Unavailable, "from_mpi: MPI is not running"));
        }
        if threading_support() != Threading::Multiple {
            let message = format!(
                "from_mpi: queued calls run on other threads, and MPI has only `Threading::{:?}`; \
                 start it with `mpi::initialize_with_threading(Threading::Multiple)`",
                threading_support()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if processes.test_inter() {
            return Err(invalid!(
                "from_mpi: an inter-communicator is two groups; `merge` them first"
            ));
        }
        static WATCH: Once = Once::new();
        WATCH.call_once(watch_for_finalize);
        close_ended();
        let (index, size) = (processes.rank() as usize, processes.size() as usize);
        // SAFETY: it is an intra-communicator of that size, and MPI runs with all threads allowed.
        // `at_finalize` closes the link before that ends.
        let link = Arc::new(unsafe { MpiLink::open(processes.as_raw(), index, size) });
        let joined = nccl::job::join(processes, device, link.clone());
        let (used, file) = nccl::or_staged(joined.as_ref(), link.clone());
        let rank = Rank::new(index, size, used);
        lock(&OPEN).push((rank.clone(), link, joined.ok()));
        Ok(Self(Queue::new(rank, device, Streams::default(), file)))
    }
}

/// Frees the communicators of groups whose ranks have all ended, and says whether any is left.
fn close_ended() -> bool {
    let mut open = lock(&OPEN);
    // SAFETY: a rank that has ended does not use its link again.
    let closed =
        open.extract_if(.., |(rank, link, _)| rank.has_ended() && unsafe { link.try_close() });
    closed.filter_map(|(.., joined)| joined).for_each(nccl::job::close);
    !open.is_empty()
}

/// `MPI_Finalize` first deletes the attributes of `MPI_COMM_SELF`, while MPI still works.
fn watch_for_finalize() {
    unsafe extern "C" fn at_finalize(
        _: ffi::MPI_Comm,
        _: c_int,
        _: *mut c_void,
        _: *mut c_void,
    ) -> c_int {
        lock(&OPEN).iter().for_each(|(rank, ..)| rank.leave());
        let wait = Wait::start();
        while close_ended() {
            std::thread::sleep(wait.pause());
        }
        nccl::job::finish_closing();
        ffi::MPI_SUCCESS as c_int
    }

    unsafe extern "C" fn no_copy(
        _: ffi::MPI_Comm,
        _: c_int,
        _: *mut c_void,
        _: *mut c_void,
        _: *mut c_void,
        is_copied: *mut c_int,
    ) -> c_int {
        // SAFETY: MPI passes a place for the flag.
        unsafe { *is_copied = 0 };
        ffi::MPI_SUCCESS as c_int
    }

    let (mut key, none) = (0, std::ptr::null_mut());
    // SAFETY: MPI is running, and the functions have the signatures that it asks for.
    unsafe {
        ffi::MPI_Comm_create_keyval(Some(no_copy), Some(at_finalize), &mut key, none);
        ffi::MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, none);
        ffi::MPI_Comm_free_keyval(&mut key);
    }
}
