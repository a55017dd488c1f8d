//! cuFFT's plans, and a device's cache of them.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use streamexecutor::backend::loader::{Found, Library, Nvidia};
use streamexecutor::{Device, ErrorKind, RawHandle, RawSlice, Result};

use super::shared::address;
use super::sys::call;
use super::sys::cufft::*;
use crate::sync::lock;

const FILES: Nvidia = Nvidia {
    title: "cuFFT",
    variable: "STREAMEXECUTOR_CUFFT",
    stem: "cufft",
    versions: &[11, 12],
    companion: None,
};

/// Each plan holds tables in device memory, and making or destroying one may wait for the device.
const MOST_PLANS: usize = 64;

/// What a plan is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    pub kind: cufftType,
    /// The first `rank` of them count.
    pub extents: [i64; 3],
    pub rank: c_int,
    pub batches: i64,
}

/// It is dropped with its context current.
pub struct Plan {
    api: Arc<Api>,
    /// Streams take turns to queue work, and that work overlaps, because each call has its own area.
    handle: Mutex<cufftHandle>,
    kind: cufftType,
    pub work_bytes: usize,
}

/// `None` stands for a transform that cuFFT has refused.
type Entry = (Key, Option<Arc<Plan>>);

pub struct Plans {
    api: Arc<Api>,
    /// The last to be used comes last.
    cache: Mutex<Vec<Entry>>,
}

impl Plans {
    #[inline]
    pub fn find(device: &Device) -> Result<Found<Self>> {
        let start = |library: &'static Library| {
            // SAFETY: a library of this name, or one that the user chose, is cuFFT.
            let api = Arc::new(unsafe { Api::resolve(library) }?);
            // Only planning shows whether it can start. The plan is kept, so as not to wait twice.
            let key = Key { kind: CUFFT_C2C, extents: [2, 0, 0], rank: 1, batches: 1 };
            let first = device.with_context(|| Plan::new(&api, key)).flatten();
            let first = Arc::new(first.map_err(|error| error.to_string())?);
            Ok(Self { api, cache: Mutex::new(vec![(key, Some(first))]) })
        };
        // SAFETY: these are NVIDIA's names.
        unsafe { FILES.find(device.info(), &start) }
    }

    /// The plan for a transform, unless cuFFT has none. The device's context is current.
    #[inline]
    pub fn get(&self, key: Key) -> Result<Option<Arc<Plan>>> {
        if let Some(plan) = Self::touch(&mut lock(&self.cache), key) {
            return Ok(plan);
        }
        // Planning is slow, so other threads go on meanwhile. So they do while plans are destroyed.
        let new = match Plan::new(&self.api, key) {
            Ok(plan) => Some(Arc::new(plan)),
            Err(error) if error.kind() == ErrorKind::OutOfMemory => return Ok(None),
            Err(error)
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Unavailable) =>
            {
                log::info!("{error}");
                None
            }
            Err(error) => return Err(error),
        };
        let mut cache = lock(&self.cache);
        if let Some(plan) = Self::touch(&mut cache, key) {
            return Ok(plan);
        }
        cache.push((key, new.clone()));
        let _oldest = (cache.len() > MOST_PLANS).then(|| cache.remove(0));
        drop(cache);
        Ok(new)
    }

    #[inline]
    fn touch(cache: &mut [Entry], key: Key) -> Option<Option<Arc<Plan>>> {
        let index = cache.iter().rposition(|entry| entry.0 == key)?;
        cache[index..].rotate_left(1);
        cache.last().map(|entry| entry.1.clone())
    }
}

impl Plan {
    #[inline]
    fn new(api: &Arc<Api>, Key { kind, mut extents, rank, batches }: Key) -> Result<Self> {
        let mut handle = 0;
        // SAFETY: it only writes its argument.
        unsafe { call!(api, cufftCreate(&mut handle)) }?;
        let mut plan = Self { api: api.clone(), handle: Mutex::new(handle), kind, work_bytes: 0 };
        let (extents, packed, bytes) = (extents.as_mut_ptr(), null_mut(), &mut plan.work_bytes);
        // SAFETY: the plan is new, there are `rank` extents, and one GPU has one work area.
        unsafe {
            call!(api, cufftSetAutoAllocation(handle, 0))?;
            call!(
                api,
                cufftMakePlanMany64(
                    handle, rank, extents, packed, 1, 0, packed, 1, 0, kind, batches, bytes
                )
            )?;
        }
        Ok(plan)
    }

    /// Queues the transform. `sign` is the direction of a complex one.
    ///
    /// # Safety
    ///
    /// The plan's context is current, and has the queue and the slices: the input, the output and the
    /// work area, each as long as the plan needs and aligned for a complex number. A transform to real
    /// numbers may write its input.
    #[inline]
    pub unsafe fn enqueue(&self, sign: c_int, queue: RawHandle, slices: &[RawSlice]) -> Result<()> {
        let [from, to, work] = [0, 1, 2].map(|index| address::<()>(slices[index]));
        let (api, turn) = (&self.api, lock(&self.handle));
        let plan = *turn;
        // SAFETY: the caller's contract. The lock keeps the settings ours.
        unsafe {
            call!(api, cufftSetStream(plan, queue.as_ptr()))?;
            if self.work_bytes > 0 {
                call!(api, cufftSetWorkArea(plan, work.cast()))?;
            }
            match self.kind {
                CUFFT_C2C => call!(api, cufftExecC2C(plan, from.cast(), to.cast(), sign)),
                CUFFT_Z2Z => call!(api, cufftExecZ2Z(plan, from.cast(), to.cast(), sign)),
                CUFFT_R2C => call!(api, cufftExecR2C(plan, from.cast(), to.cast())),
                CUFFT_D2Z => call!(api, cufftExecD2Z(plan, from.cast(), to.cast())),
                CUFFT_C2R => call!(api, cufftExecC2R(plan, from.cast(), to.cast())),
                _ => call!(api, cufftExecZ2D(plan, from.cast(), to.cast())),
            }
        }
    }
}

impl Drop for Plan {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the plan is live, and each call's work has held a reference until it finished.
        let result = unsafe { call!(self.api, cufftDestroy(*lock(&self.handle))) };
        result.unwrap_or_else(|error| log::warn!("{error}"));
    }
}
