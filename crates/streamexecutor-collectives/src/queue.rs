//! Putting a call on a stream, and its data where the other ranks can reach it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use streamexecutor::{
    Destination, Device, DeviceSlice, DeviceSliceMut, ErrorKind, HostMemory, HostSliceMut, Monitor,
    RawSlice, Result, Source, Stream,
};

use crate::call::Call;
use crate::link::Addresses;
use crate::rank::Rank;
use crate::wait::lock;

/// An `InvalidArgument` error, from the arguments of `format!`.
macro_rules! invalid {
    ($($message:tt)*) => {
        streamexecutor::Error::new(streamexecutor::ErrorKind::InvalidArgument, format!($($message)*))
    };
}
pub(crate) use invalid;

/// What a call reads and writes.
pub enum Memory<'a> {
    Apart { from: Option<DeviceSlice<'a, u8>>, to: Option<DeviceSliceMut<'a, u8>> },
    InPlace(DeviceSliceMut<'a, u8>),
}

/// The streams that a group's ranks in this process have used, each with its rank.
pub type Streams = Arc<Mutex<Vec<(Monitor, usize)>>>;

pub struct Queue {
    pub rank: Arc<Rank>,
    pub device: Device,
    /// NCCL's file, or why the group does without it.
    pub nccl: Result<PathBuf>,
    streams: Streams,
    /// Pinned memory for a call's source and destination, in words so that any number is aligned.
    /// Its lock keeps the calls' turns in the order of their steps.
    staging: Mutex<[Option<HostMemory<u64>>; 2]>,
}

impl Memory<'_> {
    fn source(&self) -> Result<Option<DeviceSlice<'_, u8>>> {
        match self {
            Self::Apart { from, .. } => Ok(*from),
            Self::InPlace(both) => both.slice(..).map(Some),
        }
    }

    fn destination(&mut self) -> Result<Option<DeviceSliceMut<'_, u8>>> {
        match self {
            Self::Apart { to, .. } => to.as_mut().map(|to| to.slice_mut(..)).transpose(),
            Self::InPlace(both) => both.slice_mut(..).map(Some),
        }
    }

    fn operands(&self) -> (Option<&dyn Source<u8>>, Option<&dyn Destination<u8>>) {
        match self {
            Self::Apart { from, to } => {
                (from.as_ref().map(|from| from as _), to.as_ref().map(|to| to as _))
            }
            Self::InPlace(both) => (Some(both), Some(both)),
        }
    }

    fn check(&self, name: &str, device: &Device) -> Result<()> {
        let (from, to) = match self {
            Self::Apart { from, to } => (*from, to.as_ref().map(|to| to.slice(..)).transpose()?),
            Self::InPlace(both) => (None, Some(both.slice(..)?)),
        };
        if from.iter().chain(&to).any(|memory| !memory.is_on(device)) {
            return Err(invalid!(
                "{name}: the memory is of another device than this rank's, {device}"
            ));
        }
        if from.zip(to).is_some_and(|(from, to)| from.overlaps(to)) {
            return Err(invalid!(
                "{name}: the source overlaps the destination; only `all_reduce_in_place` works in place"
            ));
        }
        Ok(())
    }
}

impl Queue {
    pub fn new(rank: Arc<Rank>, device: &Device, streams: Streams, nccl: Result<PathBuf>) -> Self {
        Self { rank, device: device.clone(), nccl, streams, staging: Mutex::default() }
    }

    /// Queues a call, whose lengths are those of its memory.
    pub fn submit(&self, stream: &Stream, call: Call, mut memory: Memory<'_>) -> Result<()> {
        let (name, device) = (call.name(), &self.device);
        if stream.device() != device {
            return Err(invalid!(
                "{name}: the stream is of {}, and this rank of {device}",
                stream.device()
            ));
        }
        memory.check(name, device)?;
        self.watch(name, stream)?;
        let mut staging = lock(&self.staging);
        if device.platform().name().eq_ignore_ascii_case("host")
            || self.rank.link.takes_device_memory(&call)
        {
            let (from, to) = memory.operands();
            return self.step(stream, call, from, to);
        }
        let [outgoing, incoming] = &mut *staging;
        let (from_len, to_len) =
            (memory.source()?.map(|it| it.len()), memory.destination()?.map(|it| it.len()));
        let (mut outgoing, mut incoming) =
            (self.room(outgoing, from_len)?, self.room(incoming, to_len)?);
        let mut sent = from_len.map(|len| outgoing.slice_mut(..len)).transpose()?;
        let received = to_len.map(|len| incoming.slice_mut(..len)).transpose()?;
        if let Some((from, sent)) = memory.source()?.zip(sent.as_mut()) {
            stream.copy(from, sent)?;
        }
        self.step(
            stream,
            call,
            sent.as_ref().map(|it| it as _),
            received.as_ref().map(|it| it as _),
        )?;
        if let Some((received, to)) = received.zip(memory.destination()?) {
            stream.copy(received, to).inspect_err(|error| self.rank.fail(error))?;
        }
        Ok(())
    }

    /// At least so many pinned bytes. Earlier calls may still be using them, which the runtime orders.
    fn room<'a>(
        &self,
        pinned: &'a mut Option<HostMemory<u64>>,
        byte_len: Option<usize>,
    ) -> Result<HostSliceMut<'a, u8>> {
        let words = byte_len.unwrap_or(0).div_ceil(size_of::<u64>());
        let kept = pinned.take().filter(|pinned| pinned.len() >= words);
        let pinned = pinned.insert(kept.map_or_else(|| self.device.alloc_host(words), Ok)?);
        pinned.slice_mut(..)?.cast()
    }

    /// Has the rank fail with the stream, even if it makes no more calls.
    fn watch(&self, name: &str, stream: &Stream) -> Result<()> {
        let monitor = stream.monitor().map_err(|error| match error.kind() {
            ErrorKind::InvalidArgument => {
                invalid!(
                    "{name}: a graph cannot hold a communicator's call; make it between two replays"
                )
            }
            _ => error,
        })?;
        let (mut streams, own) = (lock(&self.streams), self.rank.index);
        match streams.iter().find(|(known, _)| *known == monitor) {
            Some(&(_, rank)) if rank == own => {}
            Some((_, other)) => {
                return Err(invalid!(
                    "{name}: rank {other} uses this stream, so rank {own} would wait behind it; give \
                     each rank streams of its own"
                ));
            }
            None => {
                let rank = self.rank.clone();
                monitor.on_fault(move |fault| rank.fail(&fault));
                streams.retain(|(known, _)| !known.is_over());
                streams.push((monitor, own));
            }
        }
        Ok(())
    }

    /// Queues the step in which the ranks meet. Its memory is what the link takes.
    fn step(
        &self,
        stream: &Stream,
        call: Call,
        from: Option<&dyn Source<u8>>,
        to: Option<&dyn Destination<u8>>,
    ) -> Result<()> {
        let (rank, turn, has) =
            (self.rank.clone(), self.rank.next_turn(&call)?, [from.is_some(), to.is_some()]);
        let run = move |_, slices: &[RawSlice]| {
            let mut starts = slices
                .iter()
                .map(|slice| slice.handle.as_ptr::<u8>().wrapping_add(slice.byte_offset));
            let [from, to] =
                has.map(|has| has.then(|| starts.next()).flatten().unwrap_or(std::ptr::null_mut()));
            // SAFETY: these handles are addresses, of arrays that the caller and `check` have found
            // to fit the call, and the runtime keeps conflicting work off them until this returns.
            unsafe { rank.run(turn, &call, Addresses { from, to }) }
        };
        let is_brief = || self.rank.agree_briefly(turn, &call);
        let queued =
            stream.callback_with_memory(call.name(), from.as_slice(), to.as_slice(), is_brief, run);
        queued.map(drop).inspect_err(|_| self.rank.cancel_turn())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // A fault is the likely reason, and says more than that the rank has left.
        let streams = lock(&self.streams);
        let mut own = streams.iter().filter(|(_, rank)| *rank == self.rank.index);
        own.find_map(|(monitor, _)| monitor.fault()).inspect(|fault| self.rank.fail(fault));
        self.rank.leave();
    }
}
