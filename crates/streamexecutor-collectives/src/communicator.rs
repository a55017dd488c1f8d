//! The public calls, and the checks of their lengths and ranks.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use streamexecutor::bytemuck::Pod;
use streamexecutor::{Arg, Device, DeviceSlice, DeviceSliceMut, In, InOut, Result, Stream};

use crate::call::{Call, Collective, Half, Pattern, Shape};
use crate::link::Link;
use crate::number::{Reducible, Reduction};
use crate::queue::{Memory, Queue, Streams, invalid};
use crate::rank::Rank;
use crate::{local, nccl};

/// One rank of a group of devices.
///
/// - A call is queued on a stream of the rank's device, and is ordered against other work like a copy.
/// - A rank's calls run one at a time, in the order they were made, whatever their streams. Each
///   ends only once the other ranks have made the matching one.
/// - A bad call fails at once, and queues nothing.
/// - A rank *fails* when a stream that it has used faults, or when the ranks disagree on a call. Its
///   remaining calls, and those of other ranks that need it, then fault with an error that names
///   it. The same goes for a rank that is dropped early. To carry on, make a new group.
/// - Dropping it does not wait, and its queued calls still run.
pub struct Communicator(pub(crate) Queue);

impl Communicator {
    /// Makes a rank for each device, in this process. A device may be given several times.
    ///
    /// One thread can make the calls of all the ranks, or each rank can have its own.
    pub fn from_devices(devices: &[Device]) -> Result<Vec<Self>> {
        if devices.is_empty() {
            return Err(invalid!("from_devices: a group needs at least one device"));
        }
        let (size, streams) = (devices.len(), Streams::default());
        let links: Vec<Arc<dyn Link>> =
            local::links(size).map(|link| Arc::new(link) as _).collect();
        let joined = nccl::join_devices(devices, &links);
        let rank = |(index, (link, device)): (usize, _)| {
            let (link, file) = nccl::or_staged(joined.as_ref().map(|all| &all[index]), link);
            Self(Queue::new(Rank::new(index, size, link), device, streams.clone(), file))
        };
        Ok(links.into_iter().zip(devices).enumerate().map(rank).collect())
    }

    /// Its place in the group, from 0.
    pub fn rank(&self) -> usize {
        self.0.rank.index
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.0.rank.size
    }

    /// The device of its streams and memory.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The file of the NCCL that moves the group's data.
    ///
    /// # Errors
    ///
    /// `Unavailable`, with the reason, if the data goes through host memory instead.
    pub fn nccl_library(&self) -> Result<&Path> {
        self.0.nccl.as_deref().map_err(Clone::clone)
    }

    /// Combines all ranks' `from`, element by element, into every rank's `to`.
    pub fn all_reduce<T: Reducible>(
        &self,
        stream: &Stream,
        from: impl Arg<In<T>>,
        mut to: impl Arg<InOut<T>>,
        reduction: Reduction,
    ) -> Result<()> {
        let (from, to) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to));
        if from.len() != to.len() {
            let (from, to) = (from.len(), to.len());
            return Err(invalid!(
                "all_reduce: the source has {from} elements and the destination {to}"
            ));
        }
        let pattern = Pattern::AllReduce(T::NUMBER, reduction);
        self.collective::<T>(stream, pattern, from.len(), apart(Some(from), Some(to))?)
    }

    /// As [`all_reduce`](Self::all_reduce), with one array as source and destination.
    pub fn all_reduce_in_place<T: Reducible>(
        &self,
        stream: &Stream,
        mut values: impl Arg<InOut<T>>,
        reduction: Reduction,
    ) -> Result<()> {
        let (values, pattern) =
            (DeviceSliceMut::of(&mut values), Pattern::AllReduce(T::NUMBER, reduction));
        self.collective::<T>(stream, pattern, values.len(), Memory::InPlace(values.cast()?))
    }

    /// Copies the `root` rank's `values` to those of all the others.
    pub fn broadcast<T: Pod>(
        &self,
        stream: &Stream,
        mut values: impl Arg<InOut<T>>,
        root: usize,
    ) -> Result<()> {
        let (values, pattern) = (DeviceSliceMut::of(&mut values), Pattern::Broadcast { root });
        if self.check_rank(pattern.name(), root)? == self.rank() {
            self.collective::<T>(
                stream,
                pattern,
                values.len(),
                apart(Some(values.slice(..)?), None)?,
            )
        } else {
            self.collective::<T>(stream, pattern, values.len(), apart(None, Some(values))?)
        }
    }

    /// Puts each rank's `part` into every rank's `whole`, in the order of the ranks.
    pub fn all_gather<T: Pod>(
        &self,
        stream: &Stream,
        part: impl Arg<In<T>>,
        mut whole: impl Arg<InOut<T>>,
    ) -> Result<()> {
        let (part, whole) = (DeviceSlice::of(&part), DeviceSliceMut::of(&mut whole));
        self.check_parts(Pattern::AllGather, part.len(), whole.len())?;
        self.collective::<T>(
            stream,
            Pattern::AllGather,
            part.len(),
            apart(Some(part), Some(whole))?,
        )
    }

    /// Combines all ranks' `whole`, element by element, and gives rank `r` the `r`th `part` of that.
    pub fn reduce_scatter<T: Reducible>(
        &self,
        stream: &Stream,
        whole: impl Arg<In<T>>,
        mut part: impl Arg<InOut<T>>,
        reduction: Reduction,
    ) -> Result<()> {
        let (whole, part) = (DeviceSlice::of(&whole), DeviceSliceMut::of(&mut part));
        let pattern = Pattern::ReduceScatter(T::NUMBER, reduction);
        self.check_parts(pattern, part.len(), whole.len())?;
        self.collective::<T>(stream, pattern, part.len(), apart(Some(whole), Some(part))?)
    }

    /// Cuts both arrays into a part for each rank, and copies part `b` of rank `a`'s `from` to part
    /// `a` of rank `b`'s `to`.
    pub fn all_to_all<T: Pod>(
        &self,
        stream: &Stream,
        from: impl Arg<In<T>>,
        mut to: impl Arg<InOut<T>>,
    ) -> Result<()> {
        let (from, to, size) = (DeviceSlice::of(&from), DeviceSliceMut::of(&mut to), self.size());
        if from.len() != to.len() || !from.len().is_multiple_of(size) {
            return Err(invalid!(
                "all_to_all: the source has {} elements and the destination {}, but both need the \
                 same multiple of the {size} ranks",
                from.len(),
                to.len()
            ));
        }
        self.collective::<T>(
            stream,
            Pattern::AllToAll,
            from.len() / size,
            apart(Some(from), Some(to))?,
        )
    }

    /// Holds the stream until every rank has got this far on its own.
    pub fn barrier(&self, stream: &Stream) -> Result<()> {
        self.collective::<u8>(stream, Pattern::Barrier, 0, apart::<u8>(None, None)?)
    }

    /// Sends `values` to another rank, which receives as many of the same type.
    ///
    /// It ends only with that receive. Ranks that also receive from each other, directly or around
    /// a ring, need [`exchange`](Self::exchange).
    pub fn send<T: Pod>(&self, stream: &Stream, values: impl Arg<In<T>>, to: usize) -> Result<()> {
        self.pair(stream, "send", Some((DeviceSlice::of(&values), to)), None)
    }

    /// Receives `values` from another rank.
    pub fn receive<T: Pod>(
        &self,
        stream: &Stream,
        mut values: impl Arg<InOut<T>>,
        from: usize,
    ) -> Result<()> {
        self.pair(stream, "receive", None, Some((DeviceSliceMut::of(&mut values), from)))
    }

    /// Sends one array to a rank while it receives another from a rank, as halos need.
    ///
    /// The two may be one rank, or both this one. With `None` for a rank, as at the edge of a
    /// domain, that half is left out and its memory is not touched.
    #[doc(alias("sendrecv", "halo"))]
    pub fn exchange<T: Pod>(
        &self,
        stream: &Stream,
        (sent, to): (impl Arg<In<T>>, impl Into<Option<usize>>),
        (mut received, from): (impl Arg<InOut<T>>, impl Into<Option<usize>>),
    ) -> Result<()> {
        let (sent, received) = (DeviceSlice::of(&sent), DeviceSliceMut::of(&mut received));
        self.pair(stream, "exchange", Some(sent).zip(to.into()), Some(received).zip(from.into()))
    }

    fn collective<T: Pod>(
        &self,
        stream: &Stream,
        pattern: Pattern,
        len: usize,
        memory: Memory<'_>,
    ) -> Result<()> {
        self.0.submit(
            stream,
            Call::Collective(Collective { pattern, shape: Shape::of::<T>(len) }),
            memory,
        )
    }

    fn pair<T: Pod>(
        &self,
        stream: &Stream,
        name: &'static str,
        sent: Option<(DeviceSlice<'_, T>, usize)>,
        received: Option<(DeviceSliceMut<'_, T>, usize)>,
    ) -> Result<()> {
        let half =
            |len, peer| Ok(Half { peer: self.check_rank(name, peer)?, shape: Shape::of::<T>(len) });
        let send: Option<Half> =
            sent.as_ref().map(|(values, to)| half(values.len(), *to)).transpose()?;
        let receive =
            received.as_ref().map(|(values, from)| half(values.len(), *from)).transpose()?;
        let own = |half: Option<Half>| {
            half.filter(|half| half.peer == self.rank()).map(|half| half.shape)
        };
        if own(send) != own(receive) {
            return Err(invalid!(
                "{name}: rank {} can send to itself only in an `exchange` that also receives from \
                 itself, and as many elements",
                self.rank()
            ));
        }
        let memory = apart(sent.map(|(values, _)| values), received.map(|(values, _)| values))?;
        self.0.submit(stream, Call::Pair { name, send, receive }, memory)
    }

    fn check_rank(&self, name: &str, rank: usize) -> Result<usize> {
        if rank >= self.size() {
            return Err(invalid!("{name}: there is no rank {rank} in a group of {}", self.size()));
        }
        Ok(rank)
    }

    fn check_parts(&self, pattern: Pattern, part: usize, whole: usize) -> Result<()> {
        let (name, size) = (pattern.name(), self.size());
        if part.checked_mul(size) != Some(whole) {
            return Err(invalid!(
                "{name}: the whole has {whole} elements, which is not a part of {part} for each of {size} ranks"
            ));
        }
        Ok(())
    }
}

fn apart<'a, T>(
    from: Option<DeviceSlice<'a, T>>,
    to: Option<DeviceSliceMut<'a, T>>,
) -> Result<Memory<'a>> {
    Ok(Memory::Apart {
        from: from.map(DeviceSlice::cast).transpose()?,
        to: to.map(DeviceSliceMut::cast).transpose()?,
    })
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {}, on {})", self.rank(), self.size(), self.device())
    }
}
