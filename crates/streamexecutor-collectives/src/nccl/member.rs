//! One rank's NCCL communicator.
//!
//! It is in the mode in which no call blocks, as only that lets a rank give up when another fails.

use std::ffi::c_int;
use std::ptr::null_mut;

use streamexecutor::{ArgList, Device, Event, Priority, Result, Stream};

use super::library::{Nccl, OLDEST_VERSION, start};
use super::sys::*;
use crate::call::{Collective, Pattern};
use crate::link::Addresses;
use crate::number::{Number, Reduction};
use crate::wait::Wait;

/// Dropping it aborts what it is doing, and waits until the GPU has stopped.
pub struct Member {
    nccl: Nccl,
    comm: ncclComm_t,
    size: usize,
    /// Its own, because a step must poll for the end of its work while its stream is held.
    stream: Stream,
    /// The last function to be called, which a later error is put down to.
    function: &'static str,
    stage: Stage,
}

// SAFETY: NCCL lets any thread use a communicator, one at a time.
unsafe impl Send for Member {}

enum Stage {
    /// NCCL has work to do on the host. Until that is over it takes no calls, and has queued nothing.
    Starting,
    Queued(Event),
    Idle,
}

/// Device memory that goes to a rank or comes from one.
#[derive(Clone, Copy)]
pub enum Message {
    Send { to: usize, bytes: *const [u8] },
    Receive { from: usize, bytes: *mut [u8] },
}

// SAFETY: the addresses are only numbers, and each use of them is unsafe.
unsafe impl Send for Message {}

/// `None` for the integers of 16 bits, which NCCL lacks.
pub fn data_type(number: Number) -> Option<ncclDataType_t> {
    Some(match number {
        Number::I8 => ncclInt8,
        Number::U8 => ncclUint8,
        Number::I16 | Number::U16 => return None,
        Number::I32 => ncclInt32,
        Number::U32 => ncclUint32,
        Number::I64 => ncclInt64,
        Number::U64 => ncclUint64,
        Number::F16 => ncclFloat16,
        Number::Bf16 => ncclBfloat16,
        Number::F32 => ncclFloat32,
        Number::F64 => ncclFloat64,
    })
}

fn arithmetic(number: Number, reduction: Reduction) -> (ncclDataType_t, ncclRedOp_t) {
    let op = match reduction {
        Reduction::Sum => ncclSum,
        Reduction::Min => ncclMin,
        Reduction::Max => ncclMax,
    };
    (data_type(number).expect("other types are staged"), op)
}

impl Member {
    /// Starts to join a group. It has joined once it [is done](Self::is_done).
    pub fn new(
        nccl: Nccl,
        device: &Device,
        id: ncclUniqueId,
        rank: usize,
        size: usize,
    ) -> Result<Self> {
        // Other ranks wait for its kernels, so they go ahead of those that they overlap.
        let stream = device.create_stream_with_priority(Priority::High)?;
        let (function, stage) = ("ncclCommInitRankConfig", Stage::Starting);
        let mut member = Self { nccl, comm: null_mut(), size, stream, function, stage };
        let mut config = ncclConfig_t {
            size: size_of::<ncclConfig_t>(),
            magic: NCCL_API_MAGIC,
            version: OLDEST_VERSION as _,
            blocking: 0,
            cgaClusterSize: NCCL_CONFIG_UNDEF_INT,
        };
        let (size, rank) = (size as c_int, rank as c_int);
        // SAFETY: it copies the settings, and writes the handle before it returns.
        device.with_context(|| unsafe {
            start!(
                member.nccl,
                ncclCommInitRankConfig(&mut member.comm, size, id, rank, &mut config)
            )
        })??;
        Ok(member)
    }

    /// Whether the last call is over, on the GPU too.
    pub fn is_done(&mut self) -> Result<bool> {
        let mut state = 0;
        // SAFETY: the communicator is live.
        self.in_context(|| unsafe {
            start!(self.nccl, ncclCommGetAsyncError(self.comm, &mut state))
        })?;
        self.nccl.check(self.function, state)?;
        if matches!(self.stage, Stage::Starting) && state != ncclInProgress {
            // An event stands only for work that the runtime has been told of.
            self.stream.with_raw_handles(&ArgList::new(), |_, _| ())?;
            self.stage = Stage::Queued(self.stream.record()?);
        }
        if let Stage::Queued(event) = &self.stage
            && event.is_done()
        {
            event.synchronize()?;
            self.stage = Stage::Idle;
        }
        Ok(matches!(self.stage, Stage::Idle))
    }

    /// Starts a collective.
    ///
    /// # Safety
    ///
    /// The last call is done. The addresses are of this GPU's memory, and are as
    /// [`Link::collective`](crate::link::Link::collective) has them until this one is done or dropped.
    pub unsafe fn collective(
        &mut self,
        call: &Collective,
        Addresses { from, to }: Addresses,
    ) -> Result<()> {
        let (len, byte_len) = (call.shape.len, call.shape.byte_len());
        let (source, target) = (from.cast(), to.cast());
        macro_rules! queue {
            ($function:ident($($arg:expr),*)) => {
                // SAFETY: the caller's contract.
                self.begin(stringify!($function), |nccl, comm, stream| unsafe {
                    start!(nccl, $function($($arg,)* comm, stream))
                })
            };
        }
        match call.pattern {
            Pattern::AllReduce(number, reduction) => {
                let (kind, op) = arithmetic(number, reduction);
                queue!(ncclAllReduce(source, target, len, kind, op))
            }
            Pattern::ReduceScatter(number, reduction) => {
                let (kind, op) = arithmetic(number, reduction);
                queue!(ncclReduceScatter(source, target, len, kind, op))
            }
            Pattern::AllGather => queue!(ncclAllGather(source, target, byte_len, ncclUint8)),
            Pattern::Broadcast { root } => {
                // In place, so that the root's array is only read.
                let both = if to.is_null() { source.cast_mut() } else { target };
                queue!(ncclBroadcast(both, both, byte_len, ncclUint8, root as c_int))
            }
            Pattern::AllToAll => {
                let part = |start: *const u8, rank| {
                    std::ptr::slice_from_raw_parts(start.wrapping_add(rank * byte_len), byte_len)
                };
                let both = |rank| {
                    let receive = Message::Receive { from: rank, bytes: part(to, rank).cast_mut() };
                    [Message::Send { to: rank, bytes: part(from, rank) }, receive]
                };
                // SAFETY: the caller's contract.
                unsafe { self.group((0..self.size).flat_map(both)) }
            }
            Pattern::Barrier => Ok(()),
        }
    }

    /// Starts messages that all move at once.
    ///
    /// # Safety
    ///
    /// The last call is done, and each peer matches its message. The bytes are this GPU's, and
    /// nothing conflicts with their use until this call is done or dropped.
    pub unsafe fn group(&mut self, mut messages: impl Iterator<Item = Message>) -> Result<()> {
        // SAFETY: the caller's contract. The group is ended whatever happens in it.
        self.begin("ncclGroupEnd", |nccl, comm, stream| unsafe {
            start!(nccl, ncclGroupStart())?;
            let added = messages.try_for_each(|message| match message {
                Message::Send { to, bytes } => {
                    start!(
                        nccl,
                        ncclSend(bytes.cast(), bytes.len(), ncclUint8, to as c_int, comm, stream)
                    )
                }
                Message::Receive { from, bytes } => {
                    start!(
                        nccl,
                        ncclRecv(bytes.cast(), bytes.len(), ncclUint8, from as c_int, comm, stream)
                    )
                }
            });
            added.and(start!(nccl, ncclGroupEnd()))
        })
    }

    /// Closes idle communicators. It may wait until all of their groups' members are being closed.
    pub fn close_all(mut members: Vec<Self>) {
        let keep = |result: Result<()>| result.inspect_err(|error| log::warn!("{error}")).is_ok();
        members.retain_mut(|member| {
            // SAFETY: the communicator is live and idle.
            keep(member.begin("ncclCommFinalize", |nccl, comm, _| unsafe {
                start!(nccl, ncclCommFinalize(comm))
            }))
        });
        members.into_iter().for_each(|member| _ = keep(member.destroy()));
    }

    fn destroy(mut self) -> Result<()> {
        let wait = Wait::start();
        while !self.is_done()? {
            std::thread::sleep(wait.pause());
        }
        let comm = std::mem::take(&mut self.comm);
        // SAFETY: it is finalized, and this was the only handle.
        self.in_context(|| unsafe { start!(self.nccl, ncclCommDestroy(comm)) })
    }

    fn begin(
        &mut self,
        function: &'static str,
        call: impl FnOnce(&Nccl, ncclComm_t, cudaStream_t) -> Result<()>,
    ) -> Result<()> {
        (self.function, self.stage) = (function, Stage::Starting);
        self.in_context(|| call(&self.nccl, self.comm, self.stream.raw_handle().as_ptr()))
    }

    fn in_context(&self, call: impl FnOnce() -> Result<()>) -> Result<()> {
        self.stream.device().with_context(call)?
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        if self.comm.is_null() {
            return;
        }
        // SAFETY: the communicator is live, and this is the only handle.
        let aborted = self.in_context(|| unsafe { start!(self.nccl, ncclCommAbort(self.comm)) });
        let stopped = self.stream.with_raw_handles(&ArgList::new(), |_, _| ());
        if let Err(error) = aborted.and(stopped.and_then(|()| self.stream.synchronize())) {
            log::warn!("{error}");
        }
    }
}
