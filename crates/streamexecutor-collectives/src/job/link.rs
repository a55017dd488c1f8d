//! Notes as MPI messages, and the life of the communicator that carries them.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::Mutex;
use std::time::Duration;

use mpi::ffi;

use super::data::{Group, Request};
use crate::call::Collective;
use crate::link::{Addresses, Link, Note, Transfer};
use crate::wait::{Wait, lock, poll_until};

const NOTE_TAG: c_int = 0;

/// How long a rank keeps MPI going for notes that have not left. They leave at once, unless a
/// connection must be made first.
const FLUSH_LIMIT: Duration = Duration::from_secs(1);

pub struct MpiLink {
    group: Group,
    post: Mutex<Post>,
}

#[derive(Default)]
struct Post {
    /// Notes that MPI may still read.
    outgoing: Vec<(Request, Vec<u8>)>,
    /// The ranks whose last note has come.
    ended: usize,
}

impl Post {
    fn has_sent_all(&mut self) -> bool {
        self.outgoing.retain_mut(|(request, _)| !request.is_done());
        self.outgoing.is_empty()
    }
}

impl MpiLink {
    /// # Safety
    ///
    /// As for [`Group::duplicate`].
    pub unsafe fn open(processes: ffi::MPI_Comm, rank: usize, size: usize) -> Self {
        // SAFETY: the contract is the same.
        Self { group: unsafe { Group::duplicate(processes, rank, size) }, post: Mutex::default() }
    }

    /// Frees the communicator if no message is on its way, and says whether it has.
    ///
    /// # Safety
    ///
    /// The rank has posted its last note. If this is true, the link is not used again.
    pub unsafe fn try_close(&self) -> bool {
        while self.take(Duration::ZERO).is_some() {}
        let mut post = lock(&self.post);
        let is_quiet = post.has_sent_all() && post.ended + 1 == self.group.size;
        if is_quiet {
            // SAFETY: the caller's contract.
            unsafe { ffi::MPI_Comm_free(&mut { self.group.comm }) };
        }
        is_quiet
    }

    fn next_message(&self) -> Option<(usize, Vec<u8>)> {
        let (comm, mut found, mut len) = (self.group.comm, 0, 0);
        let mut status = MaybeUninit::<ffi::MPI_Status>::zeroed();
        // SAFETY: the communicator is open and one thread uses it, so the message that is received
        // is the one that was probed, for which the buffer has room. A status is plain numbers.
        unsafe {
            ffi::MPI_Iprobe(ffi::RSMPI_ANY_SOURCE, NOTE_TAG, comm, &mut found, status.as_mut_ptr());
            if found == 0 {
                return None;
            }
            let (byte, from) = (ffi::RSMPI_UINT8_T, status.assume_init_ref().MPI_SOURCE);
            ffi::MPI_Get_count(status.as_ptr(), byte, &mut len);
            let mut bytes = vec![0; len as usize];
            ffi::MPI_Recv(
                bytes.as_mut_ptr().cast(),
                len,
                byte,
                from,
                NOTE_TAG,
                comm,
                ffi::RSMPI_STATUS_IGNORE,
            );
            Some((from as usize, bytes))
        }
    }
}

impl Link for MpiLink {
    fn post(&self, to: usize, note: Note) {
        let bytes = postcard::to_allocvec(&note).expect("a note is plain data");
        // SAFETY: the bytes are kept beside the request until it is done.
        let request = unsafe { self.group.start_send(to, NOTE_TAG, bytes.as_ptr(), bytes.len()) };
        lock(&self.post).outgoing.push((request, bytes));
    }

    fn has_own_threads(&self) -> bool {
        true
    }

    fn flush(&self) {
        let (mut post, wait) = (lock(&self.post), Wait::start());
        poll_until(|| post.has_sent_all() || wait.so_far() > FLUSH_LIMIT);
    }

    fn take(&self, patience: Duration) -> Option<(usize, Note)> {
        std::thread::sleep(patience);
        let (from, bytes) = self.next_message()?;
        let note = postcard::from_bytes(&bytes).unwrap_or_else(|_| Note::End {
            collectives: 0,
            cause: format!("rank {from} has another version of streamexecutor-collectives"),
        });
        lock(&self.post).ended += usize::from(matches!(note, Note::End { .. }));
        Some((from, note))
    }

    unsafe fn collective(&self, call: &Collective, memory: Addresses) {
        // SAFETY: the contract is the same.
        unsafe { self.group.collective(call, memory) }
    }

    unsafe fn send(&self, to: usize, bytes: *const [u8]) -> Transfer<'_> {
        // SAFETY: the contract is the same.
        let mut requests = unsafe { self.group.send(to, bytes) };
        Box::new(move || Request::are_done(&mut requests))
    }

    unsafe fn receive(&self, from: usize, bytes: *mut [u8]) -> Transfer<'_> {
        // SAFETY: the contract is the same.
        let mut requests = unsafe { self.group.receive(from, bytes) };
        Box::new(move || Request::are_done(&mut requests))
    }
}
