//! Storage from a driver.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

use crate::Result;
use crate::backend::{self, MAX_ALIGN, Pinned};
use crate::order::{Context, SlotId, ledger};
use crate::process::exit;
use crate::sync::lock;

/// One allocation. Dropping it frees it once the work booked on it has retired.
pub struct Parcel {
    pub slot: SlotId,
    pub byte_len: usize,
    pub backing: Backing,
    pub context: Arc<Context>,
    /// Its address modulo [`MAX_ALIGN`], if a user or another library allocated it. Otherwise zero.
    pub skew: usize,
    keeper: Mutex<Option<Keeper>>,
    owner: Mutex<Owner>,
}

/// What owns the bytes of a parcel whose backing only borrows them, such as a `Vec`.
pub type Keeper = Box<dyn Any + Send>;

/// The current lease, which a recording needs and an op does not carry.
#[derive(Default)]
struct Owner {
    /// Only its references count here. What ending it does is up to the layer that made it.
    lease: Option<Weak<dyn Any + Send + Sync>>,
    /// How many of those references graphs hold.
    graphs: usize,
}

impl Owner {
    fn references(&self) -> usize {
        self.lease.as_ref().map_or(0, Weak::strong_count)
    }
}

#[derive(Default)]
pub enum Backing {
    /// Device memory of no length.
    #[default]
    Empty,
    Device(Box<dyn backend::Memory>),
    Host(HostBytes),
}

/// Initialized host memory that stays at one address.
pub struct HostBytes {
    pub start: NonNull<u8>,
    /// Before `vec`, so that the pages are unlocked before they are freed.
    pub pinned: Option<Box<dyn Pinned>>,
    /// The `Vec` that owns the bytes, unless the driver does.
    pub vec: Option<Box<dyn Any>>,
}

// SAFETY: the other fields own the bytes, the ledger orders all access to them, and a vector of
// `Pod` is only bytes, whichever thread frees it.
unsafe impl Send for HostBytes {}
// SAFETY: as above.
unsafe impl Sync for HostBytes {}

impl Drop for HostBytes {
    fn drop(&mut self) {
        // An exiting process can neither unlock the pages nor see a device finish with them.
        if self.pinned.is_some() && exit::has_begun() {
            std::mem::forget(self.vec.take());
        }
    }
}

impl Parcel {
    /// The size of a module's [`Variables`](super::Variables), which no allocation can have.
    pub const MODULE_BYTES: usize = usize::MAX;

    pub fn new(context: &Arc<Context>, backing: Backing, byte_len: usize) -> Arc<Self> {
        Self::of_guest(context, backing, byte_len, 0, None)
    }

    /// A parcel of memory at `address`, which no driver of ours allocated.
    pub fn of_guest(
        context: &Arc<Context>,
        backing: Backing,
        byte_len: usize,
        address: usize,
        keeper: Option<Keeper>,
    ) -> Arc<Self> {
        let whole = matches!(backing, Backing::Device(_)) && context.backend.orders_whole_buffers();
        let (slot, context) = (ledger().add_slot(whole), context.clone());
        let (skew, keeper) = (address % MAX_ALIGN, Mutex::new(keeper));
        Arc::new(Self { slot, byte_len, backing, context, skew, keeper, owner: Mutex::default() })
    }

    pub fn has_keeper(&self) -> bool {
        lock(&self.keeper).is_some()
    }

    /// Takes the owner of its bytes, if that is a `K` which `suits`.
    ///
    /// # Safety
    ///
    /// No work on the parcel is unfinished, and none is booked from now on.
    pub unsafe fn take_keeper<K: Any>(&self, suits: impl FnOnce(&K) -> bool) -> Option<Box<K>> {
        let taken = lock(&self.keeper).take_if(|keeper| keeper.downcast_ref().is_some_and(suits));
        taken?.downcast().ok()
    }

    /// Notes its new lease.
    pub fn set_lease<L: Any + Send + Sync>(&self, lease: &Arc<L>) {
        lock(&self.owner).lease = Some(Arc::<L>::downgrade(lease));
    }

    /// Its lease, unless that has ended.
    pub fn lease<L: Any + Send + Sync>(&self) -> Option<Arc<L>> {
        lock(&self.owner).lease.as_ref()?.upgrade()?.downcast().ok()
    }

    /// Gives a graph a reference to its lease, until [`Parcel::remove_graph`].
    pub fn add_graph<L: Any + Send + Sync>(&self) -> Option<Arc<L>> {
        let mut owner = lock(&self.owner);
        let lease = owner.lease.as_ref()?.upgrade()?.downcast().ok()?;
        owner.graphs += 1;
        Some(lease)
    }

    pub fn remove_graph(&self) {
        lock(&self.owner).graphs -= 1;
    }

    /// Whether anything but a graph has its lease.
    pub fn has_handle(&self) -> bool {
        let owner = lock(&self.owner);
        owner.references() > owner.graphs
    }

    /// Whether its last lease has yet to end.
    pub fn is_leased(&self) -> bool {
        lock(&self.owner).references() > 0
    }

    pub fn is_device_memory(&self) -> bool {
        !matches!(self.backing, Backing::Host(_))
    }

    /// Whether it is memory of `device`.
    #[inline]
    pub fn is_on(&self, device: &dyn backend::Device) -> bool {
        self.is_device_memory() && std::ptr::addr_eq(&*self.context.backend, device)
    }

    /// Whether `device` can copy between this and its own memory.
    pub fn is_reachable_from(&self, device: &dyn backend::Device) -> bool {
        !self.is_device_memory() || self.is_on(device) || device.is_peer(&*self.context.backend)
    }

    /// Takes the storage out of a parcel that nothing else holds and no work uses.
    pub fn into_backing(self: Arc<Self>) -> Option<Backing> {
        let is_idle = ledger().is_idle(self.slot);
        let mut parcel = Arc::into_inner(self).filter(|_| is_idle)?;
        Some(std::mem::take(&mut parcel.backing))
    }

    /// Frees it, with the driver's verdict if that can be had now.
    pub fn free(self: Arc<Self>) -> Result<()> {
        match self.into_backing() {
            Some(Backing::Device(memory)) => memory.free(),
            _ => Ok(()),
        }
    }
}

impl Drop for Parcel {
    fn drop(&mut self) {
        let storage = (std::mem::take(&mut self.backing), std::mem::take(&mut self.keeper));
        let unused = ledger().release(self.slot, Box::new(storage));
        drop(unused);
    }
}
