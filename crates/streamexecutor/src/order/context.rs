//! An open device, as its memory and its kernels need it.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::Rail;
use crate::backend::{self, Command};
use crate::process::exit;
use crate::sync::lock;
use crate::trace::{Clocks, HostTrack};
use crate::{DeviceInfo, Priority, Result};

/// Parcels hold this rather than the `Device`, whose pool holds them.
pub struct Context {
    pub name: String,
    pub info: DeviceInfo,
    pub clocks: Clocks,
    pub backend: Arc<dyn backend::Device>,
    /// One for each blocking call that has been in progress at once.
    idle: Mutex<Vec<TransferRail>>,
    attachments: Mutex<HashMap<TypeId, Arc<Attachment>>>,
}

/// What another library keeps for a device. Making one holds up no other.
type Attachment = OnceLock<Arc<dyn Any + Send + Sync>>;

/// A rail that one blocking call has to itself, so that it waits for nothing but its conflicts.
pub struct TransferRail {
    pub rail: Arc<Rail>,
    pub track: HostTrack,
    is_broken: bool,
}

impl Context {
    pub fn new(name: String, info: DeviceInfo, backend: Arc<dyn backend::Device>) -> Self {
        let (clocks, idle, attachments) = Default::default();
        Self { name, info, clocks, backend, idle, attachments }
    }

    /// Runs `code` with the driver's context current.
    pub fn enter<R>(&self, code: impl FnOnce() -> R) -> Result<R> {
        // An exit waits for the code, as it does for a call of the driver.
        let _pass = exit::pass().ok_or_else(exit::refusal)?;
        let (mut code, mut result) = (Some(code), None);
        self.backend.with_context(&mut || result = code.take().map(|code| code()))?;
        Ok(result.expect("`with_context` calls its argument once"))
    }

    /// Drops another library's objects, which may need the context to be current. If it is lost,
    /// they are dropped all the same. During an exit they are left, since that library may be gone.
    pub fn drop_inside<T>(&self, objects: T) {
        match exit::pass().filter(|_| !exit::has_begun()) {
            Some(_pass) => _ = self.enter(|| drop(objects)),
            None => std::mem::forget(objects),
        }
    }

    pub fn attachment(&self, id: TypeId) -> Arc<Attachment> {
        lock(&self.attachments).entry(id).or_default().clone()
    }

    pub fn with_rail(&self, call: impl FnOnce(&mut TransferRail) -> Result<()>) -> Result<()> {
        let idle = lock(&self.idle).pop();
        let mut transfer = idle.map_or_else(|| self.open_rail(), Ok)?;
        let result = call(&mut transfer);
        if result.is_ok() || !(transfer.is_broken || transfer.rail.is_held()) {
            lock(&self.idle).push(transfer);
        }
        result
    }

    fn open_rail(&self) -> Result<TransferRail> {
        let track = HostTrack::start(&self.name)?;
        let stream = self.backend.create_stream(Priority::Normal)?;
        let rail = Rail::open(self.backend.clone(), stream, None);
        Ok(TransferRail { rail, track, is_broken: false })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let attachments = std::mem::take(&mut *lock(&self.attachments));
        if !attachments.is_empty() {
            self.drop_inside(attachments);
        }
    }
}

impl TransferRail {
    /// Runs a copy or a fill to its end.
    ///
    /// # Safety
    ///
    /// The device can reach the command's memory, and nothing conflicts with it during the call.
    pub unsafe fn run(&mut self, command: &Command<'_>) -> Result<()> {
        // SAFETY: nothing else queues on this rail, since its submissions retire before they count
        // as issued and so are never marked. The caller answers for the memory.
        unsafe { self.rail.backend().run(command) }.inspect_err(|_| self.is_broken = true)
    }
}

impl Drop for TransferRail {
    fn drop(&mut self) {
        self.rail.close();
    }
}
