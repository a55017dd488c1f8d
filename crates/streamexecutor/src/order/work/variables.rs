//! The variables of a foreign module, which its launches use without naming them.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::{Backing, Parcel, Span};
use crate::backend::{Memory, Variable};
use crate::order::{Context, Mode, ledger};
use crate::sync::lock;

/// No driver lists a module's variables. So each launch reads the whole parcel, which orders it
/// against whatever the host does with any of them, even with one that it looks up later.
pub struct Variables {
    pub parcel: Arc<Parcel>,
    /// Those that the host has looked up and that kernels may write. A launch also updates these,
    /// so that it is ordered against other launches, and its failure spoils them.
    written: Mutex<Vec<Range<usize>>>,
}

impl Variables {
    pub fn new(context: &Arc<Context>, memory: Box<dyn Memory>) -> Arc<Self> {
        let parcel = Parcel::new(context, Backing::Device(memory), Parcel::MODULE_BYTES);
        Arc::new(Self { parcel, written: Mutex::default() })
    }

    /// Notes that the host has looked a variable up, and gives its bytes.
    pub fn add(&self, Variable { byte_offset, byte_len, is_constant }: Variable) -> Range<usize> {
        let (bytes, mut written) = (byte_offset..byte_offset + byte_len, lock(&self.written));
        if !is_constant && byte_len > 0 && !written.contains(&bytes) {
            written.push(bytes.clone());
        }
        bytes
    }

    /// Visits what a launch uses.
    pub fn for_each_span<'a>(&'a self, mut visit: impl FnMut(Span<'a>, Mode)) {
        let whole = Span { parcel: &self.parcel, byte_offset: 0, byte_len: Parcel::MODULE_BYTES };
        visit(whole, Mode::Read);
        lock(&self.written).iter().for_each(|bytes| visit(whole.part(bytes.clone()), Mode::Update));
    }

    /// Whether no kernel, handle, graph or queued work has them.
    pub fn are_unused(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1
            && Arc::strong_count(&self.parcel) == 1
            && ledger().is_idle(self.parcel.slot)
    }
}
