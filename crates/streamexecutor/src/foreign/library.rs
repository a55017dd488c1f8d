//! What a binding of another library needs: its calls as queued work, and a place for its handles.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::{ArgList, RawSlice};
use crate::error::error;
use crate::order::{Callback, Enqueue, Loaded, Mode, Rail};
use crate::{Destination, Device, Dims, Error, RawHandle, Result, Source, Stream};

impl Stream {
    /// Queues a call of another library, such as cuBLAS or CLBlast. Unlike
    /// [`with_raw_handles`](Self::with_raw_handles), it never blocks, and a recording takes it.
    ///
    /// `enqueue` gets the stream's handle and a [`RawSlice`] for each slice of the list, with the
    /// context current. It runs now, or later on another thread if the stream is held up, and once
    /// for each replay of a graph. It is dropped, with the context current, after its work has
    /// finished. If it fails or panics, that is the stream's fault, which spoils what it was to write.
    ///
    /// A graph with such a call is replayed command by command.
    ///
    /// # Safety
    ///
    /// `enqueue` queues its work on that stream alone, and calls nothing of this library. That work
    /// touches only the slices, and only as the list says, whatever values they hold.
    ///
    /// # Errors
    ///
    /// `Unsupported` on a device without a driver's queues, such as the host, which has
    /// [`run_on_host`](Self::run_on_host) instead.
    pub unsafe fn call_library(
        &self,
        name: &str,
        memory: &ArgList<'_>,
        enqueue: impl Fn(RawHandle, &[RawSlice]) -> Result<()> + Send + Sync + 'static,
    ) -> Result<&Self> {
        let device = self.device();
        if device.raw_context()? == RawHandle::NULL {
            return Err(error!(Unsupported, "call `{name}`: {device} has no queue to hand out"));
        }
        let enqueue: Enqueue = Box::new(move |queue, args| {
            enqueue(queue, &RawSlice::all_of(args)).map_err(Error::without_argument)
        });
        let call = Loaded::of_call(device.context()?, name, enqueue);
        // SAFETY: the caller's contract.
        unsafe { self.launch_bound(device, &call, Dims::grid(1).block(1), &memory.bind()) }
    }

    /// Queues a [`callback`](Self::callback) that uses memory, for a library whose calls block or
    /// must never be given a failed kernel's results, such as MPI.
    ///
    /// It is ordered like a copy that `reads` and `overwrites` the memory; what it updates is in
    /// both lists. `function` runs on a library thread, once earlier work has finished, unless that
    /// failed or spoilt what it reads. With the context current, it gets the stream's handle and a
    /// [`RawSlice`] for each operand, in order. The handle of [`HostMemory`](crate::HostMemory) is
    /// its address. An error or a panic is the stream's fault, which spoils what it was to write.
    ///
    /// If it could run at once, `is_brief` may be called first, on this thread. `function` is then
    /// certain to run: on this thread too if the answer is true, which saves two changes of thread.
    ///
    /// `function` may touch the memory, only as the lists say, until it returns or by work that it
    /// queues on the stream's handle. A recording does not take it.
    pub fn callback_with_memory(
        &self,
        name: &'static str,
        reads: &[&dyn Source<u8>],
        overwrites: &[&dyn Destination<u8>],
        is_brief: impl FnOnce() -> bool,
        function: impl FnOnce(RawHandle, &[RawSlice]) -> Result<()> + Send + 'static,
    ) -> Result<&Self> {
        let (rail, context) = (self.rail(name)?, self.device().context()?.clone());
        let reads = reads.iter().map(|memory| (memory.source(), Mode::Read));
        let writes = overwrites.iter().map(|memory| (memory.destination(), Mode::Overwrite));
        let (mut uses, mut slices) = (Vec::new(), Vec::new());
        for (span, mode) in reads.chain(writes) {
            if span.parcel.is_device_memory() && !span.parcel.is_on(&*context.backend) {
                return Err(self
                    .other_device("the memory", &span.parcel.context.name)
                    .during(name));
            }
            uses.extend((span.byte_len > 0).then(|| span.usage(mode)));
            slices.push(RawSlice::of(span));
        }
        let function = Box::new(move |rail: &Rail| {
            let result = context.enter(|| function(rail.backend().raw_handle(), &slices))?;
            result.map_err(Error::without_argument).and(rail.backend().flush())
        });
        rail.call(Callback { name, uses, function }, Some(is_brief))?;
        Ok(self)
    }
}

impl Device {
    /// Runs `code` on this thread with the device's context current, as CUDA's libraries expect.
    pub fn with_context<R>(&self, code: impl FnOnce() -> R) -> Result<R> {
        self.context()?.enter(code)
    }

    /// The device's one value of a type, such as a library's handle. The first call has `make` it.
    ///
    /// It is made, and dropped when the device closes, with the context current. A value that holds
    /// a handle to anything of the device would keep that open for ever.
    pub fn attachment<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Result<Arc<T>> {
        let place = self.context()?.attachment(TypeId::of::<T>());
        let value = match place.get() {
            Some(value) => value,
            None => self.with_context(|| place.get_or_init(|| Arc::new(make())))?,
        };
        Ok(value.clone().downcast().expect("it is kept under its type"))
    }
}
