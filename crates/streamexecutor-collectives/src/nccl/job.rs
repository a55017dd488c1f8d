//! Setting NCCL up among the processes of an MPI job, and closing it.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use mpi::collective::CommunicatorCollectives;
use mpi::topology::Communicator;
use streamexecutor::{Device, Error, ErrorKind, Result};

use super::library::Nccl;
use super::link::NcclLink;
use super::member::Member;
use super::sys::ncclUniqueId;
use super::{Joined, check_gpus, setup_failed};
use crate::link::Link;
use crate::wait::lock;

/// The most bytes that other ranks get of why one cannot use NCCL.
const MAX_REASON: usize = 512;

/// The threads that close communicators, which can wait for the other processes of a machine.
static CLOSING: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

fn gather<const N: usize>(processes: &impl Communicator, own: [u8; N]) -> Vec<[u8; N]> {
    let mut all = vec![[0; N]; processes.size() as usize];
    processes.all_gather_into(&own[..], all.as_flattened_mut());
    all
}

/// The first rank that has a complaint, and that complaint.
fn first_complaint(processes: &impl Communicator, own: Option<&str>) -> Option<(usize, String)> {
    let (text, mut bytes) = (own.unwrap_or_default(), [0; MAX_REASON]);
    let len = text.floor_char_boundary(MAX_REASON);
    bytes[..len].copy_from_slice(&text.as_bytes()[..len]);
    let (rank, bytes) =
        gather(processes, bytes).into_iter().enumerate().find(|(_, it)| it[0] != 0)?;
    Some((rank, String::from_utf8_lossy(&bytes).trim_end_matches('\0').into()))
}

/// Joins this process's rank. Every rank makes this call, and all succeed or none does.
pub fn join(processes: &impl Communicator, device: &Device, link: Arc<dyn Link>) -> Result<Joined> {
    let (rank, size) = (processes.rank() as usize, processes.size() as usize);
    let uuids = gather(processes, device.info().uuid.unwrap_or_default());
    check_gpus(uuids.into_iter().map(|uuid| Some(uuid).filter(|it| *it != [0; 16])))?;

    let found = Nccl::find(device);
    if let Some((rank, reason)) =
        first_complaint(processes, found.as_ref().err().map(Error::message))
    {
        return Err(Error::new(ErrorKind::Unavailable, format!("rank {rank} has {reason}")));
    }
    let found = found?;

    let id = if rank == 0 { found.library.new_id(device) } else { Ok(ncclUniqueId([0; _])) };
    if let Some((_, reason)) = first_complaint(processes, id.as_ref().err().map(Error::message)) {
        return Err(setup_failed(&format!("rank 0 failed: {reason}")));
    }
    let id = ncclUniqueId(gather(processes, id?.0)[0]);

    let member = Member::new(found.library, device, id, rank, size);
    let link = NcclLink::join(member, link, (rank, size), None);
    if let Some((_, cause)) = first_complaint(processes, link.as_ref().err().map(String::as_str)) {
        link.iter().for_each(NcclLink::abort);
        return Err(setup_failed(&cause));
    }
    Ok(Joined { link: Arc::new(link.map_err(|cause| setup_failed(&cause))?), file: found.file })
}

/// Starts to close a rank's communicator, once its whole group has ended.
pub fn close(joined: Joined) {
    let Some(member) = joined.link.take_member() else { return };
    let mut closing = lock(&CLOSING);
    closing.retain(|thread| !thread.is_finished());
    // Without a thread the member is dropped, which frees it too.
    closing.extend(thread::Builder::new().spawn(|| Member::close_all(vec![member])));
}

/// Waits until all that were to be closed are, so that the process does not exit under them.
pub fn finish_closing() {
    lock(&CLOSING).drain(..).for_each(|thread| _ = thread.join());
}
