//! Events.

use std::ptr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::driver::{Handle, call};
use super::fault::Gate;
use super::sys::cuda::*;
use crate::Result;
use crate::backend::{self, Fault, downcast};

/// How long a wait polls before it sleeps. Waking up costs about as much again, and polling for
/// longer would burn a core for each pending future or callback.
const POLL: Duration = Duration::from_micros(50);

pub(super) struct Event {
    raw: Handle<CUevent_st>,
    gate: Arc<Gate>,
}

impl Event {
    pub(super) fn new(gate: &Arc<Gate>, timed: bool) -> Result<Self> {
        let _current = gate.context.enter()?;
        let flags = CU_EVENT_BLOCKING_SYNC | if timed { 0 } else { CU_EVENT_DISABLE_TIMING };
        let mut raw = ptr::null_mut();
        // SAFETY: the context is current.
        unsafe { call!(gate.context.driver, cuEventCreate(&mut raw, flags)) }?;
        Ok(Self { raw: Handle(raw), gate: Arc::clone(gate) })
    }

    pub(super) fn raw(&self) -> CUevent {
        self.raw.0
    }

    fn query(&self) -> Result<bool> {
        let context = &self.gate.context;
        let _current = context.enter()?;
        // SAFETY: the event is alive.
        match unsafe { context.driver.status(|api| (api.cuEventQuery)(self.raw())) } {
            CUDA_ERROR_NOT_READY => Ok(false),
            status => context.driver.check("cuEventQuery", status).map(|()| true),
        }
    }

    fn sleep(&self) -> Result<()> {
        let context = &self.gate.context;
        // SAFETY: the event is alive.
        context.wait(|| unsafe { call!(context.driver, cuEventSynchronize(self.raw())) })
    }
}

impl backend::Event for Event {
    fn is_done(&self) -> Result<bool> {
        // After an error the work must have stopped. With a lost context this returns at once.
        self.query().inspect_err(|_| drop(self.sleep()))
    }

    fn synchronize(&self) -> Result<()> {
        let start = Instant::now();
        while !self.is_done()? {
            if start.elapsed() > POLL {
                return self.sleep();
            }
        }
        Ok(())
    }

    fn fault(&self) -> Option<Fault> {
        self.gate.fault()
    }

    fn elapsed_since(&self, start: &dyn backend::Event) -> Result<Duration> {
        let (context, start) = (&self.gate.context, downcast::<Self>(start));
        let _current = context.enter()?;
        let mut millis = 0.0;
        // SAFETY: both events are alive.
        unsafe { call!(context.driver, cuEventElapsedTime(&mut millis, start.raw(), self.raw())) }?;
        Ok(Duration::try_from_secs_f64(f64::from(millis) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we made the event, and no call is using it.
        self.gate
            .context
            .destroy("cuEventDestroy", |api| unsafe { (api.cuEventDestroy_v2)(self.raw()) });
    }
}
