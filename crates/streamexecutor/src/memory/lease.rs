//! Who has a parcel, and who may have it next.

use std::sync::{Arc, Mutex, Weak};

use crate::order::{Backing, Keeper, Parcel, Span, ledger};
use crate::process::fork;
use crate::sync::lock;
use crate::{Device, RawHandle, Result};

/// A recording's own allocations that have been dropped, and that it may hand out again.
pub type Spares = Mutex<Vec<Arc<Lease>>>;

/// The right to use a parcel, shared by its handles and by the graphs that use it.
///
/// Queued work needs no lease: the ledger makes the next owner wait for it.
pub struct Lease {
    pub parcel: Arc<Parcel>,
    pub device: Device,
    origin: Origin,
}

/// Where a parcel goes when its lease ends.
enum Origin {
    /// Nowhere: it is freed.
    Own,
    /// To the device's pool, which counts this many of its bytes as used.
    Pool(usize),
    /// Nowhere: it is a module's, and its next kernel leases it again.
    Module,
    /// To the recording that owns it, if that is still open.
    Recording(Arc<Lease>, Weak<Spares>),
    /// Wherever the lease goes that this value holds, once the value has been dropped.
    Wrapped { _inner: Box<dyn Send + Sync> },
}

impl Lease {
    fn new(device: &Device, parcel: Arc<Parcel>, origin: Origin) -> Arc<Self> {
        let lease = Arc::new(Self { parcel, device: device.clone(), origin });
        lease.parcel.set_lease(&lease);
        lease
    }

    /// A lease of storage that is not the pool's.
    pub fn unpooled(device: &Device, backing: Backing, byte_len: usize) -> Result<Arc<Self>> {
        Ok(Self::new(device, Parcel::new(device.context()?, backing, byte_len), Origin::Own))
    }

    /// A lease of memory at `address` that `keeper` owns, or else the caller.
    ///
    /// # Safety
    ///
    /// The bytes are initialized, and the device can use them at that address. Nothing else uses
    /// them in a way that conflicts with the work on the lease. They stay valid until `keeper` is
    /// dropped or, without one, until the last of that work has finished.
    pub unsafe fn of_guest(
        device: &Device,
        address: RawHandle,
        byte_len: usize,
        keeper: Option<Keeper>,
    ) -> Result<Arc<Self>> {
        let context = device.context()?;
        let (backing, address) = match byte_len {
            0 => (Backing::Empty, 0),
            _ => {
                // SAFETY: the caller's contract.
                let memory = unsafe { context.backend.import_memory(address, byte_len, false) }?;
                (Backing::Device(memory), address.as_u64() as usize)
            }
        };
        let parcel = Parcel::of_guest(context, backing, byte_len, address, keeper);
        Ok(Self::new(device, parcel, Origin::Own))
    }

    /// Takes the place of a lease that has no other holder. What `wrap` makes of the old one is
    /// dropped when the new one ends, and so after the last graph that holds it.
    pub fn wrapped<W: Send + Sync + 'static>(
        self: Arc<Self>,
        wrap: impl FnOnce(Arc<Self>) -> W,
    ) -> Arc<Self> {
        let (device, parcel) = (self.device.clone(), self.parcel.clone());
        Self::new(&device, parcel, Origin::Wrapped { _inner: Box::new(wrap(self)) })
    }

    pub(super) fn pooled(device: &Device, parcel: Arc<Parcel>, used_bytes: usize) -> Arc<Self> {
        Self::new(device, parcel, Origin::Pool(used_bytes))
    }

    /// The lease of a module's variables. The caller keeps other threads from asking at once.
    pub(super) fn of_module(device: &Device, parcel: &Arc<Parcel>) -> Arc<Self> {
        parcel.lease().unwrap_or_else(|| Self::new(device, parcel.clone(), Origin::Module))
    }

    /// Lends a recording's storage to a handle.
    pub fn sublet(owned: Arc<Self>, spares: Weak<Spares>) -> Arc<Self> {
        let (device, parcel) = (owned.device.clone(), owned.parcel.clone());
        Self::new(&device, parcel, Origin::Recording(owned, spares))
    }

    /// The first `byte_len` bytes.
    #[inline]
    pub fn span(&self, byte_len: usize) -> Span<'_> {
        Span { parcel: &self.parcel, byte_offset: 0, byte_len }
    }

    /// Takes the parcel out of the pool's care, unless a graph or another handle shares it.
    pub fn into_parcel(self: Arc<Self>) -> Result<Arc<Parcel>, Arc<Self>> {
        if matches!(self.origin, Origin::Recording(..)) {
            return Err(self);
        }
        let mut lease = Arc::try_unwrap(self)?;
        if let Origin::Pool(used_bytes) = std::mem::replace(&mut lease.origin, Origin::Own) {
            lease.device.pool().disown(&lease.parcel, used_bytes);
        }
        Ok(lease.parcel.clone())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if fork::is_cut_off() {
            return std::mem::forget(self.parcel.clone());
        }
        match &self.origin {
            Origin::Module | Origin::Wrapped { .. } => {}
            Origin::Own => self.device.pool().leaving.add(&self.parcel),
            Origin::Pool(used_bytes) => self.device.pool().give_back(&self.parcel, *used_bytes),
            Origin::Recording(owned, spares) => {
                // What was put there from outside the recording is the graph's input.
                if let Some(spares) = spares.upgrade()
                    && !ledger().is_used(self.parcel.slot)
                {
                    lock(&spares).push(owned.clone());
                }
            }
        }
    }
}

/// A graph's share of a lease, which keeps a parcel out of the pool.
pub enum Kept {
    /// The parcel was allocated by its recording.
    Own(Arc<Lease>),
    /// The lease is that of a handle.
    Shared(Arc<Lease>),
}

impl Kept {
    /// Shares the lease of a parcel that a handle, a slice or a graph is borrowing.
    pub fn share(parcel: &Parcel) -> Self {
        Self::Shared(parcel.add_graph().expect("a borrowed parcel has an owner"))
    }

    pub fn parcel(&self) -> &Arc<Parcel> {
        let (Self::Own(lease) | Self::Shared(lease)) = self;
        &lease.parcel
    }
}

impl Clone for Kept {
    fn clone(&self) -> Self {
        match self {
            Self::Own(lease) => Self::Own(lease.clone()),
            Self::Shared(lease) => Self::share(&lease.parcel),
        }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Self::Shared(lease) = self {
            lease.parcel.remove_graph();
        }
    }
}
