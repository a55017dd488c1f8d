//! Storage, and who may have it next.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

use super::{Context, Span};
use crate::backend::{self, Pinned};
use crate::graph::Spares;
use crate::order::{SlotId, ledger};
use crate::process::{exit, fork};
use crate::sync::lock;
use crate::{Device, Result};

/// One allocation. Dropping it frees it once the work booked on it has retired.
pub struct Block {
    pub slot: SlotId,
    pub byte_len: usize,
    pub backing: Backing,
    pub context: Arc<Context>,
    owner: Mutex<Owner>,
}

/// The current lease, which a recording needs and an op does not carry.
#[derive(Default)]
struct Owner {
    lease: Weak<Lease>,
    /// How many references to it are [`Kept::Shared`].
    graphs: usize,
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

impl Block {
    pub fn new(context: &Arc<Context>, backing: Backing, byte_len: usize) -> Arc<Self> {
        let whole = matches!(backing, Backing::Device(_)) && context.backend.orders_whole_buffers();
        let (slot, context) = (ledger().add_slot(whole), context.clone());
        Arc::new(Self { slot, byte_len, backing, context, owner: Mutex::default() })
    }

    /// Whether anything but a graph has its lease.
    pub fn has_handle(&self) -> bool {
        let owner = lock(&self.owner);
        owner.lease.strong_count() > owner.graphs
    }

    /// Whether its last lease has yet to end.
    pub fn is_leased(&self) -> bool {
        lock(&self.owner).lease.strong_count() > 0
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

    /// Takes the storage out of a block that nothing else holds and no work uses.
    pub fn into_backing(self: Arc<Self>) -> Option<Backing> {
        let is_idle = ledger().is_idle(self.slot);
        let mut block = Arc::into_inner(self).filter(|_| is_idle)?;
        Some(std::mem::take(&mut block.backing))
    }

    /// Frees it, with the driver's verdict if that can be had now.
    pub fn free(self: Arc<Self>) -> Result<()> {
        match self.into_backing() {
            Some(Backing::Device(memory)) => memory.free(),
            _ => Ok(()),
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let backing = Box::new(std::mem::take(&mut self.backing));
        let unused = ledger().release(self.slot, backing);
        drop(unused);
    }
}

/// The right to use a block, shared by its handles and by the graphs that use it.
///
/// Queued work needs no lease: the ledger makes the next owner wait for it.
pub struct Lease {
    pub block: Arc<Block>,
    pub device: Device,
    origin: Origin,
}

/// Where a block goes when its lease ends.
enum Origin {
    /// Nowhere: it is freed.
    Own,
    /// To the device's pool, which counts this many of its bytes as used.
    Pool(usize),
    /// To the recording that owns it, if that is still open.
    Recording(Arc<Lease>, Weak<Spares>),
}

impl Lease {
    fn new(device: &Device, block: Arc<Block>, origin: Origin) -> Arc<Self> {
        let lease = Arc::new(Self { block, device: device.clone(), origin });
        lock(&lease.block.owner).lease = Arc::downgrade(&lease);
        lease
    }

    /// A lease of storage that is not the pool's.
    pub fn unpooled(device: &Device, backing: Backing, byte_len: usize) -> Result<Arc<Self>> {
        Ok(Self::new(device, Block::new(device.context()?, backing, byte_len), Origin::Own))
    }

    pub(super) fn pooled(device: &Device, block: Arc<Block>, used_bytes: usize) -> Arc<Self> {
        Self::new(device, block, Origin::Pool(used_bytes))
    }

    /// Lends a recording's storage to a handle.
    pub fn sublet(owned: Arc<Self>, spares: Weak<Spares>) -> Arc<Self> {
        let (device, block) = (owned.device.clone(), owned.block.clone());
        Self::new(&device, block, Origin::Recording(owned, spares))
    }

    /// The first `byte_len` bytes.
    #[inline]
    pub fn span(&self, byte_len: usize) -> Span<'_> {
        Span { block: &self.block, byte_offset: 0, byte_len }
    }

    /// Takes the block out of the pool's care, unless a graph or another handle shares it.
    pub fn into_block(self: Arc<Self>) -> Result<Arc<Block>, Arc<Self>> {
        if matches!(self.origin, Origin::Recording(..)) {
            return Err(self);
        }
        let mut lease = Arc::try_unwrap(self)?;
        if let Origin::Pool(used_bytes) = std::mem::replace(&mut lease.origin, Origin::Own) {
            lease.device.pool().disown(&lease.block, used_bytes);
        }
        Ok(lease.block.clone())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        match &self.origin {
            _ if fork::is_cut_off() => std::mem::forget(self.block.clone()),
            Origin::Own => self.device.pool().leaving.add(&self.block),
            Origin::Pool(used_bytes) => self.device.pool().give_back(&self.block, *used_bytes),
            Origin::Recording(owned, spares) => {
                // What was put there from outside the recording is the graph's input.
                if let Some(spares) = spares.upgrade()
                    && !ledger().is_used(self.block.slot)
                {
                    lock(&spares).push(owned.clone());
                }
            }
        }
    }
}

/// A graph's share of a lease, which keeps a block out of the pool.
pub enum Kept {
    /// The block was allocated by its recording.
    Own(Arc<Lease>),
    /// The lease is that of a handle.
    Shared(Arc<Lease>),
}

impl Kept {
    /// Shares the lease of a block that a handle, a slice or a graph is borrowing.
    pub fn share(block: &Block) -> Self {
        let mut owner = lock(&block.owner);
        owner.graphs += 1;
        Self::Shared(owner.lease.upgrade().expect("a borrowed block has an owner"))
    }

    pub fn block(&self) -> &Arc<Block> {
        let (Self::Own(lease) | Self::Shared(lease)) = self;
        &lease.block
    }
}

impl Clone for Kept {
    fn clone(&self) -> Self {
        match self {
            Self::Own(lease) => Self::Own(lease.clone()),
            Self::Shared(lease) => Self::share(&lease.block),
        }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Self::Shared(lease) = self {
            lock(&lease.block.owner).graphs -= 1;
        }
    }
}
