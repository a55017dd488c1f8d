//! NCCL, which moves the data of a group whose ranks all have a CUDA GPU of their own.
//!
//! A group uses it on every rank or on none, and so does without it if any rank cannot set it up.

#[cfg(test)]
mod header_check;
#[cfg(feature = "mpi")]
pub mod job;
mod library;
mod link;
mod member;
mod sys;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use streamexecutor::{Device, Error, ErrorKind, Result};

use self::library::Nccl;
use self::link::{Closer, NcclLink};
use self::member::Member;
use crate::link::Link;

/// A rank that has joined, and its library's file.
pub struct Joined {
    link: Arc<NcclLink>,
    file: PathBuf,
}

/// The link for a rank to use, and NCCL's file or why it has none.
pub fn or_staged(
    joined: Result<&Joined, &Error>,
    staged: Arc<dyn Link>,
) -> (Arc<dyn Link>, Result<PathBuf>) {
    match joined {
        Ok(Joined { link, file }) => (link.clone(), Ok(file.clone())),
        Err(reason) => (staged, Err(reason.clone())),
    }
}

fn unavailable(reason: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("no NCCL: {reason}"))
}

/// NCCL was installed and should have worked, so the slower path deserves a warning.
fn setup_failed(cause: &str) -> Error {
    let error = unavailable(cause);
    log::warn!("{error}");
    error
}

/// Whether ranks with these [`uuid`](streamexecutor::DeviceInfo::uuid)s can use NCCL.
fn check_gpus(uuids: impl Iterator<Item = Option<[u8; 16]>>) -> Result<()> {
    let mut ranks = HashMap::new();
    for (rank, uuid) in uuids.enumerate() {
        let uuid = uuid.ok_or_else(|| unavailable(format!("rank {rank} is not on a CUDA GPU")))?;
        if let Some(first) = ranks.insert(uuid, rank) {
            return Err(unavailable(format!("ranks {first} and {rank} are on one GPU")));
        }
    }
    if ranks.len() < 2 { Err(unavailable("the group has one rank")) } else { Ok(()) }
}

/// Joins the ranks of one process.
pub fn join_devices(devices: &[Device], links: &[Arc<dyn Link>]) -> Result<Vec<Joined>> {
    check_gpus(devices.iter().map(|device| device.info().uuid))?;
    let found = devices.iter().map(Nccl::find).collect::<Result<Vec<_>>>()?;
    let id = found[0].library.new_id(&devices[0]).map_err(|error| setup_failed(error.message()))?;
    let (size, closer) = (devices.len(), &Arc::<Closer>::default());
    // NCCL wants a thread for each GPU, or else one group call, which could not be given up.
    let results: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (found.into_iter().enumerate())
            .map(|(rank, found)| {
                scope.spawn(move || {
                    let member = Member::new(found.library, &devices[rank], id, rank, size);
                    let link = NcclLink::join(
                        member,
                        links[rank].clone(),
                        (rank, size),
                        Some(closer.clone()),
                    );
                    link.map(|link| Joined { link: Arc::new(link), file: found.file })
                })
            })
            .collect();
        threads.into_iter().map(|thread| thread.join().expect("joining does not panic")).collect()
    });
    if let Some(cause) = results.iter().find_map(|result| result.as_ref().err()) {
        results.iter().flatten().for_each(|joined| joined.link.abort());
        return Err(setup_failed(cause));
    }
    Ok(results.into_iter().flatten().collect())
}
