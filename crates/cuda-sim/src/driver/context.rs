//! Contexts, each thread's stack of them, and the memory they own.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use super::graph::CaptureMode;
use super::{Handle, State, new_handle};
use crate::memory::{Allocation, Kind, address_space};
use crate::status::{Result, Status};

/// Has no destructor, so that it outlasts the thread-locals in which a caller keeps handles.
pub struct Caller {
    id: Cell<u64>,
    pub context: Cell<Handle>,
    pub in_host_function: Cell<bool>,
    pub capture_mode: Cell<CaptureMode>,
}

thread_local! {
    pub static CALLER: Caller = const {
        Caller {
            id: Cell::new(0),
            context: Cell::new(0),
            in_host_function: Cell::new(false),
            capture_mode: Cell::new(CaptureMode::Global),
        }
    };
}

pub fn thread_id() -> u64 {
    CALLER.with(|caller| {
        if caller.id.get() == 0 {
            caller.id.set(new_handle());
        }
        caller.id.get()
    })
}

/// The top of this thread's stack, or null.
#[inline]
pub fn top() -> Handle {
    CALLER.with(|caller| caller.context.get())
}

#[derive(Default)]
pub struct Context {
    pub device: i32,
    pub is_primary: bool,
    pub flags: u32,
    pub retains: u64,
    /// False before the first retain, and after the last release or a reset.
    pub is_active: bool,
    /// The sticky error.
    pub fault: Option<Status>,
    pub peers: Vec<Handle>,
    /// The default streams: the legacy one under 0, and per-thread ones under their threads.
    pub default_streams: HashMap<u64, Handle>,
    pub device_bytes: u64,
    pub pinned_bytes: u64,
}

impl State {
    pub fn check_device(&self, device: i32) -> Result {
        let exists = (0..self.settings.devices).contains(&device);
        if exists { Ok(()) } else { Err(Status::INVALID_DEVICE.into()) }
    }

    /// A device's primary context keeps its handle through releases and resets.
    pub fn primary(&mut self, device: i32) -> Result<(Handle, &mut Context)> {
        self.check_device(device)?;
        let found = self.contexts.iter().find(|(_, it)| it.is_primary && it.device == device);
        let handle = match found {
            Some((handle, _)) => *handle,
            None => self.contexts.add(Context { device, is_primary: true, ..Context::default() }),
        };
        Ok((handle, self.contexts.live_mut(handle)?))
    }

    /// A context that exists, faulted or not.
    #[inline]
    pub fn active(&self, handle: Handle) -> Result<&Context> {
        match self.contexts.get(&handle) {
            Some(context) if context.is_active => Ok(context),
            Some(_) => Err(Status::CONTEXT_IS_DESTROYED.violation("the context was destroyed")),
            None if handle == 0 => Err(Status::INVALID_CONTEXT.violation("no context is current")),
            None => Err(Status::INVALID_CONTEXT.violation(format!("{handle:#x} is no context"))),
        }
    }

    /// Fails if the context is gone or has a sticky error.
    #[inline]
    pub fn check_health(&self, context: Handle) -> Result {
        self.active(context)?.fault.map_or(Ok(()), |fault| Err(fault.into()))
    }

    pub fn push_context(&mut self, context: Handle) {
        let below = CALLER.with(|caller| caller.context.replace(context));
        self.context_stacks.entry(thread_id()).or_default().push(below);
    }

    pub fn pop_context(&mut self) -> Handle {
        let below = self.context_stacks.get_mut(&thread_id()).and_then(Vec::pop);
        CALLER.with(|caller| caller.context.replace(below.unwrap_or(0)))
    }

    /// Ends a context that its owner is done with. What is left in a healthy one has leaked.
    pub fn retire_context(&mut self, context: Handle) {
        if self.check_health(context).is_ok() {
            let left = self.census(Some(context));
            self.ledger.abandoned.iter_mut().zip(left).for_each(|(total, more)| *total += more);
        }
        self.clear_context(context);
    }

    /// Destroys all that the context owns, queued work included, and leaves it inactive.
    pub fn clear_context(&mut self, handle: Handle) {
        self.streams.retain(|_, stream| stream.context != handle);
        self.events.retain(|_, event| event.context != handle);
        self.modules.retain(|_, module| module.context != handle);
        self.functions.retain(|_, function| function.context != handle);
        self.blas.retain(|_, blas| blas.binding.context != handle);
        self.plans.live.retain(|_, plan| plan.binding.context != handle);
        self.members.retain(|_, member| member.context != handle);
        self.captures.retain(|_, capture| self.streams.contains_key(&capture.origin));
        let owned: Vec<_> =
            address_space().allocations().filter(|it| it.context == handle).cloned().collect();
        owned.iter().for_each(|allocation| self.free(allocation));
        self.contexts.values_mut().for_each(|other| other.peers.retain(|peer| *peer != handle));
        if let Some(context) = self.contexts.get_mut(&handle) {
            let Context { device, is_primary, retains, .. } = *context;
            *context = Context { device, is_primary, retains, ..Context::default() };
        }
        self.unpark(..);
        self.wake_waiters();
    }

    pub fn free_bytes(&self, device: i32) -> u64 {
        let on_device = self.contexts.values().filter(|context| context.device == device);
        self.settings.memory.saturating_sub(on_device.map(|context| context.device_bytes).sum())
    }

    /// Device or pinned memory of `context`.
    pub fn allocate(
        &mut self,
        context: Handle,
        kind: Kind,
        len: usize,
        adjust: impl FnOnce(&mut Allocation),
    ) -> Result<Arc<Allocation>> {
        let pinned = self.contexts.values().map(|context| context.pinned_bytes);
        let room = match kind {
            Kind::Pinned => self.settings.memory.saturating_sub(pinned.sum()),
            _ => self.free_bytes(self.active(context)?.device),
        };
        let new = (len as u64 <= room).then(|| Allocation::new(kind, context, len));
        let mut new = new.flatten().ok_or(Status::OUT_OF_MEMORY)?;
        adjust(&mut new);
        if let Some(used) = self.usage(&new) {
            *used += len as u64;
        }
        Ok(address_space().map(new))
    }

    pub fn free(&mut self, allocation: &Allocation) {
        if address_space().unmap(allocation)
            && let Some(used) = self.usage(allocation)
        {
            *used -= allocation.len as u64;
        }
    }

    fn usage(&mut self, allocation: &Allocation) -> Option<&mut u64> {
        let context = self.contexts.get_mut(&allocation.context)?;
        match allocation.kind {
            Kind::Device | Kind::Variable => Some(&mut context.device_bytes),
            Kind::Pinned => Some(&mut context.pinned_bytes),
            Kind::Registered { .. } | Kind::Pageable => None,
        }
    }
}
