//! Moving and reducing arrays of any length with MPI, whose counts are 32 bits.
//!
//! Every MPI call here is nonblocking, and is polled: a blocking one would spin on a core that the
//! rank it waits for may need. Their results are not looked at, since an error ends the job.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use mpi::ffi;

use crate::call::{Collective, Pattern};
use crate::link::Addresses;
use crate::number::{Arithmetic, Number, Reduction, Select};
use crate::wait::poll_until;

const DATA_TAG: c_int = 1;

/// The most bytes that one call moves between two ranks.
const PIECE: usize = 16 << 20;

/// The bytes of an `all_reduce` that one call takes, for each rank. MPI allocates as much again for
/// a call, so less stays in the cache, and more pays for fewer messages.
const REDUCED_PER_RANK: usize = 512 << 10;

/// An MPI communicator of our own.
pub struct Group {
    pub comm: ffi::MPI_Comm,
    rank: usize,
    pub size: usize,
}

pub struct Request(ffi::MPI_Request);

// SAFETY: with `MPI_THREAD_MULTIPLE`, any thread may use a handle.
unsafe impl Send for Group {}
// SAFETY: as above.
unsafe impl Sync for Group {}
// SAFETY: as above.
unsafe impl Send for Request {}

impl Request {
    /// # Safety
    ///
    /// `start` is a nonblocking MPI call, whose memory stays valid until the request is done.
    unsafe fn of(start: impl FnOnce(*mut ffi::MPI_Request) -> c_int) -> Self {
        let mut request = MaybeUninit::uninit();
        start(request.as_mut_ptr());
        // SAFETY: the call has set it.
        Self(unsafe { request.assume_init() })
    }

    pub fn is_done(&mut self) -> bool {
        let mut is_done = 0;
        // SAFETY: the request is active, or null after an earlier test, which is allowed.
        unsafe { ffi::MPI_Test(&mut self.0, &mut is_done, ffi::RSMPI_STATUS_IGNORE) };
        is_done != 0
    }

    pub fn are_done(requests: &mut Vec<Self>) -> bool {
        while requests.pop_if(Self::is_done).is_some() {}
        requests.is_empty()
    }

    fn wait(mut self) {
        poll_until(|| self.is_done());
    }
}

/// The starts and lengths of the pieces of `len` things.
fn pieces(len: usize, piece: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len).step_by(piece).map(move |at| (at, piece.min(len - at)))
}

impl Group {
    /// # Safety
    ///
    /// `processes` is an intra-communicator with this rank and size, and all its ranks make this call.
    /// MPI allows calls from any thread, and is not finalized while the result is in use.
    pub unsafe fn duplicate(processes: ffi::MPI_Comm, rank: usize, size: usize) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            let mut comm = ffi::RSMPI_COMM_NULL;
            Request::of(|request| ffi::MPI_Comm_idup(processes, &mut comm, request)).wait();
            ffi::MPI_Comm_set_errhandler(comm, ffi::RSMPI_ERRORS_ARE_FATAL);
            Self { comm, rank, size }
        }
    }

    /// # Safety
    ///
    /// The bytes are under 2 GiB, and stay valid and unchanged until the request is done.
    pub unsafe fn start_send(
        &self,
        to: usize,
        tag: c_int,
        start: *const u8,
        len: usize,
    ) -> Request {
        let (to, len) = (to as c_int, len as c_int);
        // SAFETY: the caller's contract.
        unsafe {
            Request::of(|it| {
                ffi::MPI_Isend(start.cast(), len, ffi::RSMPI_UINT8_T, to, tag, self.comm, it)
            })
        }
    }

    /// # Safety
    ///
    /// As for `Link::send`, until the requests are done.
    pub unsafe fn send(&self, to: usize, bytes: *const [u8]) -> Vec<Request> {
        // SAFETY: the caller's contract.
        let start =
            |(at, len)| unsafe { self.start_send(to, DATA_TAG, bytes.cast::<u8>().add(at), len) };
        pieces(bytes.len(), PIECE).map(start).collect()
    }

    /// # Safety
    ///
    /// As for `Link::receive`, until the requests are done.
    pub unsafe fn receive(&self, from: usize, bytes: *mut [u8]) -> Vec<Request> {
        // SAFETY: the caller's contract.
        let start = |(at, len)| unsafe {
            let (start, len, from) =
                (bytes.cast::<u8>().add(at).cast(), len as c_int, from as c_int);
            Request::of(|it| {
                ffi::MPI_Irecv(start, len, ffi::RSMPI_UINT8_T, from, DATA_TAG, self.comm, it)
            })
        };
        pieces(bytes.len(), PIECE).map(start).collect()
    }

    /// # Safety
    ///
    /// As for `Link::collective`.
    pub unsafe fn collective(&self, call: &Collective, Addresses { from, to }: Addresses) {
        let (comm, size, bytes) = (self.comm, self.size, call.shape.byte_len());
        // Otherwise the parts go one at a time, in pieces.
        let is_one_call = bytes <= PIECE && bytes * size <= c_int::MAX as usize;
        // SAFETY: all ranks make the same calls in the same order, and wait for each. Each is for
        // a part of the arrays, whose lengths are the caller's contract, and its count fits.
        unsafe {
            let (byte, count) = (ffi::RSMPI_UINT8_T, bytes as c_int);
            match call.pattern {
                Pattern::AllReduce(number, reduction) => {
                    let (op, mut copy) = (Op::new(number, reduction), Vec::<u64>::new());
                    for (at, len) in pieces(bytes, PIECE.min(size * REDUCED_PER_RANK)) {
                        let (mut from, to, count) =
                            (from.add(at), to.add(at), (len / call.shape.element_bytes) as c_int);
                        // The `mpi` crate has no `MPI_IN_PLACE`.
                        if from == to {
                            copy.reserve(len.div_ceil(size_of::<u64>()));
                            ptr::copy_nonoverlapping(from, copy.as_mut_ptr().cast(), len);
                            from = copy.as_ptr().cast();
                        }
                        Request::of(|it| {
                            ffi::MPI_Iallreduce(
                                from.cast(),
                                to.cast(),
                                count,
                                op.datatype,
                                op.raw,
                                comm,
                                it,
                            )
                        })
                        .wait();
                    }
                }
                Pattern::Broadcast { root } => {
                    self.broadcast(
                        if root == self.rank { from.cast_mut() } else { to },
                        bytes,
                        root,
                    );
                }
                Pattern::AllGather if is_one_call => {
                    Request::of(|it| {
                        ffi::MPI_Iallgather(
                            from.cast(),
                            count,
                            byte,
                            to.cast(),
                            count,
                            byte,
                            comm,
                            it,
                        )
                    })
                    .wait();
                }
                Pattern::AllGather => {
                    ptr::copy_nonoverlapping(from, to.add(self.rank * bytes), bytes);
                    (0..size).for_each(|root| self.broadcast(to.add(root * bytes), bytes, root));
                }
                Pattern::ReduceScatter(number, reduction) if is_one_call => {
                    let (op, count) = (Op::new(number, reduction), call.shape.len as c_int);
                    Request::of(|it| {
                        ffi::MPI_Ireduce_scatter_block(
                            from.cast(),
                            to.cast(),
                            count,
                            op.datatype,
                            op.raw,
                            comm,
                            it,
                        )
                    })
                    .wait();
                }
                Pattern::ReduceScatter(number, reduction) => {
                    let op = Op::new(number, reduction);
                    for (root, (at, len)) in (0..size)
                        .flat_map(|root| pieces(bytes, PIECE).map(move |piece| (root, piece)))
                    {
                        let (from, to) = (from.add(root * bytes + at).cast(), to.add(at).cast());
                        let (count, root) =
                            ((len / call.shape.element_bytes) as c_int, root as c_int);
                        Request::of(|it| {
                            ffi::MPI_Ireduce(from, to, count, op.datatype, op.raw, root, comm, it)
                        })
                        .wait();
                    }
                }
                Pattern::AllToAll if is_one_call => {
                    Request::of(|it| {
                        ffi::MPI_Ialltoall(
                            from.cast(),
                            count,
                            byte,
                            to.cast(),
                            count,
                            byte,
                            comm,
                            it,
                        )
                    })
                    .wait();
                }
                Pattern::AllToAll => {
                    for shift in 0..size {
                        let (next, last) =
                            ((self.rank + shift) % size, (self.rank + size - shift) % size);
                        let mut requests = self.receive(
                            last,
                            ptr::slice_from_raw_parts_mut(to.add(last * bytes), bytes),
                        );
                        requests.extend(
                            self.send(
                                next,
                                ptr::slice_from_raw_parts(from.add(next * bytes), bytes),
                            ),
                        );
                        poll_until(|| Request::are_done(&mut requests));
                    }
                }
                Pattern::Barrier => {}
            }
        }
    }

    /// # Safety
    ///
    /// All ranks make this call, with as many bytes, which only the root's need not be writable.
    unsafe fn broadcast(&self, start: *mut u8, bytes: usize, root: usize) {
        for (at, len) in pieces(bytes, PIECE) {
            // SAFETY: the caller's contract.
            unsafe {
                let (start, len, root) = (start.add(at).cast(), len as c_int, root as c_int);
                Request::of(|it| {
                    ffi::MPI_Ibcast(start, len, ffi::RSMPI_UINT8_T, root, self.comm, it)
                })
                .wait();
            }
        }
    }
}

/// A reduction as MPI takes it.
struct Op {
    raw: ffi::MPI_Op,
    datatype: ffi::MPI_Datatype,
    is_own: bool,
}

impl Op {
    /// MPI has no 16-bit floats and leaves NaNs open. Some versions compare unsigned numbers as
    /// signed, or saturate narrow sums. So only the sums of wider types are left to it.
    fn new(number: Number, reduction: Reduction) -> Self {
        // SAFETY: the statics are constants, and the function has the signature that MPI asks for.
        unsafe {
            let (datatype, can_sum) = match number {
                Number::I8 | Number::U8 => (ffi::RSMPI_UINT8_T, false),
                Number::I16 | Number::U16 | Number::F16 | Number::Bf16 => {
                    (ffi::RSMPI_UINT16_T, false)
                }
                Number::I32 | Number::U32 => (ffi::RSMPI_UINT32_T, true),
                Number::I64 | Number::U64 => (ffi::RSMPI_UINT64_T, true),
                Number::F32 => (ffi::RSMPI_FLOAT, true),
                Number::F64 => (ffi::RSMPI_DOUBLE, true),
            };
            let mut op = Self {
                raw: ffi::RSMPI_SUM,
                datatype,
                is_own: !can_sum || reduction != Reduction::Sum,
            };
            if op.is_own {
                ffi::MPI_Op_create(Some(number.select(reduction)), true.into(), &mut op.raw);
            }
            op
        }
    }
}

impl Drop for Op {
    fn drop(&mut self) {
        if self.is_own {
            // SAFETY: `new` made it, and its calls are over.
            unsafe { ffi::MPI_Op_free(&mut self.raw) };
        }
    }
}

impl Select for Reduction {
    type Output =
        unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_int, *mut ffi::MPI_Datatype);

    fn of<T: Arithmetic>(self) -> Self::Output {
        macro_rules! function {
            ($reduction:expr) => {{
                unsafe extern "C" fn fold<T: Arithmetic>(
                    values: *mut c_void,
                    totals: *mut c_void,
                    len: *mut c_int,
                    _: *mut ffi::MPI_Datatype,
                ) {
                    // SAFETY: MPI passes two separate arrays of that many elements of the datatype,
                    // which has the size and alignment of `T`.
                    unsafe {
                        if let Ok(len @ 1..) = usize::try_from(*len) {
                            $reduction.fold(
                                slice::from_raw_parts_mut(totals.cast::<T>(), len),
                                slice::from_raw_parts(values.cast(), len),
                            );
                        }
                    }
                }
                fold::<T>
            }};
        }
        match self {
            Self::Sum => function!(Reduction::Sum),
            Self::Min => function!(Reduction::Min),
            Self::Max => function!(Reduction::Max),
        }
    }
}
