//! Another library's tensors, in host memory.

use std::ptr::{NonNull, null_mut};
use std::sync::mpsc::{Receiver, Sender, channel};

use streamexecutor::Result;
use streamexecutor::dlpack::sys::*;
use streamexecutor::dlpack::{Element, Managed};

/// The numbers from 0 to 23, which outlive the test's tensors.
pub struct Producer {
    words: *mut [u32; 24],
    deleted: Sender<()>,
    pub deletions: Receiver<()>,
}

/// What a tensor's header points to.
struct Context {
    _axes: [Vec<i64>; 2],
    on_delete: Box<dyn FnOnce() + Send>,
}

/// A header that a test may change before it is taken.
pub struct Offer(pub Box<DLManagedTensorVersioned>);

impl Producer {
    pub fn new() -> Self {
        let (deleted, deletions) = channel();
        Self {
            words: Box::into_raw(Box::new(std::array::from_fn(|i| i as u32))),
            deleted,
            deletions,
        }
    }

    pub fn address(&self) -> u64 {
        self.words.expose_provenance() as u64
    }

    /// The caller has waited for the work that writes them.
    pub fn words(&self) -> [u32; 24] {
        // SAFETY: they are alive, and nothing is writing them.
        unsafe { *self.words }
    }

    /// The deleters that have been called since the last count.
    pub fn count_deletions(&self) -> usize {
        self.deletions.try_iter().count()
    }

    /// Empty `strides` are null.
    pub fn offer(&self, shape: &[i64], strides: &[i64], byte_offset: u64) -> Offer {
        self.offer_with(shape, strides, byte_offset, || ())
    }

    /// The same, with code for the deleter to run first.
    pub fn offer_with(
        &self,
        shape: &[i64],
        strides: &[i64],
        byte_offset: u64,
        first: impl FnOnce() + Send + 'static,
    ) -> Offer {
        unsafe extern "C" fn delete(header: *mut DLManagedTensorVersioned) {
            // SAFETY: both are boxes that were leaked for this call.
            (unsafe { Box::from_raw(Box::from_raw(header).manager_ctx.cast::<Context>()) }
                .on_delete)();
        }
        let (mut axes, deleted) = ([shape.to_vec(), strides.to_vec()], self.deleted.clone());
        let ndim = shape.len() as i32;
        let [shape, strides] =
            axes.each_mut().map(|it| if it.is_empty() { null_mut() } else { it.as_mut_ptr() });
        let on_delete = Box::new(move || {
            first();
            _ = deleted.send(());
        });
        let (data, device) = (self.words.cast(), DLDevice { device_type: DL_CPU, device_id: 0 });
        Offer(Box::new(DLManagedTensorVersioned {
            version: DLPackVersion { major: 1, minor: 0 },
            manager_ctx: Box::into_raw(Box::new(Context { _axes: axes, on_delete })).cast(),
            deleter: Some(delete),
            flags: 0,
            dl_tensor: DLTensor {
                data,
                device,
                ndim,
                dtype: u32::DTYPE,
                shape,
                strides,
                byte_offset,
            },
        }))
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        // SAFETY: `new` leaked it, and each test waits for its work.
        drop(unsafe { Box::from_raw(self.words) });
    }
}

impl Offer {
    pub fn with(mut self, change: impl FnOnce(&mut DLManagedTensorVersioned)) -> Self {
        change(&mut self.0);
        self
    }

    pub fn versioned(self) -> Result<Managed> {
        // SAFETY: the tests describe only the producer's words, or what is refused unread.
        unsafe { Managed::from_versioned(NonNull::from(Box::leak(self.0))) }
    }

    pub fn legacy(self) -> Result<Managed> {
        unsafe extern "C" fn delete(header: *mut DLManagedTensor) {
            // SAFETY: it is the box below, whose context is a live header with a deleter.
            unsafe {
                let inner = Box::from_raw(header).manager_ctx.cast::<DLManagedTensorVersioned>();
                (*inner).deleter.unwrap()(inner);
            }
        }
        let (dl_tensor, manager_ctx) = (self.0.dl_tensor, Box::into_raw(self.0).cast());
        let header = Box::new(DLManagedTensor { dl_tensor, manager_ctx, deleter: Some(delete) });
        // SAFETY: as for `versioned`.
        unsafe { Managed::from_legacy(NonNull::from(Box::leak(header))) }
    }
}
