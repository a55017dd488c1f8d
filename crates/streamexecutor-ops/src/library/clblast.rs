//! Products by CLBlast.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock};

use streamexecutor::backend::loader::Found;
use streamexecutor::{ArgList, Device, Error, RawHandle, RawSlice, Result, Stream};

use super::blas::{Gemm, Operands, Storage};
use super::search;
use super::shared::work_area;
use super::sys::call;
use super::sys::clblast::*;
use crate::element::Format;
use crate::sync::lock;

/// Its kernels index with `int`.
const MOST_ELEMENTS: usize = i32::MAX as usize;

/// Held for each call. CLBlast's caches belong to the process, and a device that closes empties them.
static TURN: Mutex<()> = Mutex::new(());

/// The two of CLBlast's routines that we call. Each is compiled apart, for each type.
#[derive(Clone, Copy)]
enum Routine {
    /// All the batches at once. It is only for products so small that they need no work area: for
    /// others it may ignore offsets and batch strides.
    Batched,
    /// One batch at a time, with a work area of ours.
    Single,
}

pub struct Clblast {
    api: Api,
    /// For `f32` and `f64`, whether each routine runs on the device.
    trials: [[OnceLock<Result<()>>; 2]; 2],
}

/// Calls the function for `f32` or that for `f64`.
macro_rules! either {
    ($api:expr, $gemm:expr, $single:ident | $double:ident $args:tt) => {
        match $gemm.storage[2].format {
            Format::F64 => call!($api, $double $args),
            _ => call!($api, $single $args),
        }
    };
}

impl Clblast {
    #[inline]
    pub fn find() -> Result<Found<Arc<Self>>> {
        search::clblast(&|library| {
            // SAFETY: a library of this name, or one that the user chose, is CLBlast.
            let api = unsafe { Api::resolve(library) }?;
            Ok(Arc::new(Self { api, trials: Default::default() }))
        })
    }

    /// Whether CLBlast has a product of these types and sizes, and does it well.
    #[inline]
    pub fn takes(gemm: &Gemm, Operands([a, b], c): &Operands<'_>) -> bool {
        let format = gemm.storage[2].format;
        let ends =
            [a.byte_offset() + a.len(), b.byte_offset() + b.len(), c.byte_offset() + c.len()];
        // It would add up halves as halves.
        matches!(format, Format::F32 | Format::F64)
            && gemm.storage.iter().all(|it| it.format == format && it.ld <= MOST_ELEMENTS)
            && ends.iter().all(|end| end / element_bytes(gemm) <= MOST_ELEMENTS)
            // Its `gemv` reads `y` whatever `beta` is, and its `gemm` pads a vector to a whole tile.
            && gemm.m > 1
            && gemm.n > 1
    }

    /// Whether small products of `f32` run on the device.
    #[inline]
    pub fn check(&self, device: &Device) -> Result<()> {
        self.try_out(device, Format::F32, Routine::Batched)
    }

    /// Compiles a routine and launches it once, on a stream whose failure would spoil nothing.
    #[inline]
    fn try_out(&self, device: &Device, format: Format, routine: Routine) -> Result<()> {
        let run = || {
            let storage = [Storage { format, is_transposed: false, ld: 1, batch_stride: 0 }; 3];
            let gemm = Gemm { batches: 1, m: 1, n: 1, k: 1, alpha: 1.0, beta: 0.0, storage };
            let stream = device.create_stream()?;
            let (input, mut output) = (stream.zeros::<f64>(1)?, stream.zeros::<f64>(1)?);
            let mut list = ArgList::new();
            list.input(&input).input(&input).in_out(&mut output);
            // SAFETY: each slice holds an element of either type.
            stream.with_raw_handles(&list, |queue, slices| unsafe {
                self.enqueue(routine, &gemm, queue, slices)
            })?
        };
        let trial = &self.trials[usize::from(format == Format::F64)][routine as usize];
        let warn = |error: &Error| log::warn!("on {device}, {error}");
        trial.get_or_init(|| run().inspect_err(warn)).clone()
    }

    /// Queues a product that it [takes](Self::takes), unless the device cannot run that.
    #[inline]
    pub fn gemm(
        self: &Arc<Self>,
        stream: &Stream,
        gemm: Gemm,
        operands: Operands<'_>,
    ) -> Result<bool> {
        let work_bytes = match self.work_bytes(stream, &gemm) {
            Ok(bytes) if bytes / element_bytes(&gemm) <= MOST_ELEMENTS => bytes,
            Ok(_) => return Ok(false),
            Err(error) => {
                log::warn!("{error}");
                return Ok(false);
            }
        };
        let routine = if work_bytes == 0 { Routine::Batched } else { Routine::Single };
        if self.try_out(stream.device(), gemm.storage[2].format, routine).is_err() {
            return Ok(false);
        }
        let (this, Some(mut work)) = (self.clone(), work_area(stream, work_bytes)?) else {
            return Ok(false);
        };
        // SAFETY: the slices hold the matrices, and CLBlast writes only `c` and the work area.
        unsafe {
            let enqueue =
                move |queue, slices: &[RawSlice]| this.enqueue(routine, &gemm, queue, slices);
            stream.call_library("CLBlast gemm", &operands.with(&mut work), enqueue).map(|_| true)
        }
    }

    /// The work area that suits a batch at any offset.
    #[inline]
    fn work_bytes(&self, stream: &Stream, gemm: &Gemm) -> Result<usize> {
        // CLBlast learns the device from a queue, which a recording lacks.
        let is_recording = stream.raw_handle() == RawHandle::NULL;
        let spare = is_recording.then(|| stream.device().create_stream()).transpose()?;
        let mut queue = spare.as_ref().unwrap_or(stream).raw_handle().as_ptr();
        let ([a_op, b_op], [a, b, c], mut bytes) = (operations(gemm), gemm.storage, 0);
        let _turn = lock(&TURN);
        // SAFETY: the queue is live, and nothing is put on it.
        unsafe {
            either!(
                self.api,
                gemm,
                CLBlastSGemmTempBufferSize
                    | CLBlastDGemmTempBufferSize(
                        CLBlastLayoutColMajor,
                        a_op,
                        b_op,
                        gemm.m,
                        gemm.n,
                        gemm.k,
                        1,
                        a.ld,
                        1,
                        b.ld,
                        1,
                        c.ld,
                        &mut queue,
                        &mut bytes,
                    )
            )?;
        }
        Ok(bytes)
    }

    /// # Safety
    ///
    /// The slices are the product's matrices and any work area, of the queue's context.
    #[inline]
    unsafe fn enqueue(
        &self,
        routine: Routine,
        gemm: &Gemm,
        queue: RawHandle,
        slices: &[RawSlice],
    ) -> Result<()> {
        let Gemm { batches, m, n, k, alpha, beta, storage } = *gemm;
        let [a, b, c] = [0, 1, 2].map(|index| slices[index].handle.as_ptr());
        let ([a_op, b_op], [a_ld, b_ld, c_ld]) = (operations(gemm), storage.map(|it| it.ld));
        let steps @ [a_step, b_step, c_step] = storage.map(|it| it.batch_stride);
        // It refuses 0 even for one batch.
        let c_step = c_step.max(1);
        let offsets = |batch| {
            [0, 1, 2].map(|i| slices[i].byte_offset / element_bytes(gemm) + batch * steps[i])
        };
        // It takes only a whole buffer, and without one it allocates.
        let work = slices.get(3).filter(|work| work.byte_offset == 0);
        let work = work.map_or(null_mut(), |work| work.handle.as_ptr());
        let (mut queue, _turn) = (queue.as_ptr(), lock(&TURN));
        let calls = if matches!(routine, Routine::Batched) { 1 } else { batches };
        (0..calls).map(offsets).try_for_each(|[a_at, b_at, c_at]| {
            // SAFETY: the caller's contract.
            unsafe {
                match routine {
                    Routine::Batched => either!(
                        self.api,
                        gemm,
                        CLBlastSgemmStridedBatched
                            | CLBlastDgemmStridedBatched(
                                CLBlastLayoutColMajor,
                                a_op,
                                b_op,
                                m,
                                n,
                                k,
                                alpha as _,
                                a,
                                a_at,
                                a_ld,
                                a_step,
                                b,
                                b_at,
                                b_ld,
                                b_step,
                                beta as _,
                                c,
                                c_at,
                                c_ld,
                                c_step,
                                batches,
                                &mut queue,
                                null_mut(),
                            )
                    ),
                    Routine::Single => either!(
                        self.api,
                        gemm,
                        CLBlastSgemmWithTempBuffer
                            | CLBlastDgemmWithTempBuffer(
                                CLBlastLayoutColMajor,
                                a_op,
                                b_op,
                                m,
                                n,
                                k,
                                alpha as _,
                                a,
                                a_at,
                                a_ld,
                                b,
                                b_at,
                                b_ld,
                                beta as _,
                                c,
                                c_at,
                                c_ld,
                                &mut queue,
                                null_mut(),
                                work,
                            )
                    ),
                }
            }
        })
    }
}

#[inline]
fn element_bytes(gemm: &Gemm) -> usize {
    if gemm.storage[2].format == Format::F64 { 8 } else { 4 }
}

#[inline]
fn operations(gemm: &Gemm) -> [CLBlastTranspose; 2] {
    [0, 1].map(
        |i| if gemm.storage[i].is_transposed { CLBlastTransposeYes } else { CLBlastTransposeNo },
    )
}

impl Drop for Clblast {
    /// Its programs would keep the device's context alive, and it can only drop them all.
    #[inline]
    fn drop(&mut self) {
        if self.trials.as_flattened().iter().any(|trial| trial.get().is_some()) {
            let _turn = lock(&TURN);
            // SAFETY: it takes nothing, and queued kernels keep their programs.
            let result = unsafe { call!(self.api, CLBlastClearCache()) };
            result.unwrap_or_else(|error| log::warn!("{error}"));
        }
    }
}
