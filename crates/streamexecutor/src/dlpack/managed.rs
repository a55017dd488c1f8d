//! Owning a tensor in the protocol's two forms.

use std::fmt;
use std::ptr::NonNull;

use super::export::Exported;
use super::sys::*;
use crate::Result;
use crate::error::error;
use crate::order::errand;

/// The last version in which `strides` may be null, as those of a tensor that is passed on may be.
const VERSION: DLPackVersion = DLPackVersion { major: 1, minor: 1 };

/// A DLPack tensor of any type and layout, with the duty to delete it. Dropping it does so.
#[doc(alias("DLManagedTensor", "DLManagedTensorVersioned"))]
pub struct Managed {
    /// Its `shape` and `strides` live as long as `owner`, and `ndim` is not negative.
    pub(super) tensor: DLTensor,
    pub(super) flags: u64,
    pub(super) owner: Owner,
}

pub(super) enum Owner {
    Foreign { _deleter: Deleter },
    Ours(Exported),
}

// SAFETY: the description never changes, and those who make one vouch that any thread may delete it.
unsafe impl Send for Managed {}
// SAFETY: shared references only read the description.
unsafe impl Sync for Managed {}

/// Calls a producer's deleter when it is dropped.
pub(super) struct Deleter(Option<Box<dyn FnOnce() + Send>>);

impl Deleter {
    /// # Safety
    ///
    /// Any thread may call `delete` with `header`, once.
    unsafe fn new<H: 'static>(
        header: NonNull<H>,
        delete: Option<unsafe extern "C" fn(*mut H)>,
    ) -> Self {
        let address = header.as_ptr().expose_provenance();
        Self(delete.map(|delete| {
            // SAFETY: the caller's contract.
            Box::new(move || unsafe { delete(std::ptr::with_exposed_provenance_mut(address)) }) as _
        }))
    }
}

impl Drop for Deleter {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(errand::run);
    }
}

/// A header that this library gave out, and what it stands for.
#[repr(C)]
struct Given<H> {
    header: H,
    managed: Managed,
}

impl<H> Given<H> {
    fn leak(header: H, managed: Managed) -> NonNull<H> {
        NonNull::from(Box::leak(Box::new(Self { header, managed }))).cast()
    }

    /// # Safety
    ///
    /// `header` is from [`Given::leak`], and is not used again.
    unsafe fn take(header: *mut H) -> Managed {
        // SAFETY: the header is the first field of a leaked box.
        unsafe { Box::from_raw(header.cast::<Self>()) }.managed
    }

    /// # Safety
    ///
    /// As for [`Given::take`].
    unsafe extern "C" fn delete(header: *mut H) {
        // SAFETY: the contract is the same.
        drop(unsafe { Self::take(header) });
    }
}

/// The `manager_ctx` of a [`Given`], by which one that comes back is known.
fn mark() -> *mut std::ffi::c_void {
    static MARK: u8 = 0;
    (&raw const MARK).cast_mut().cast()
}

impl Managed {
    /// Takes over a tensor of version 1. After an error it has been deleted.
    ///
    /// # Safety
    ///
    /// - `raw` is a live tensor that describes its memory truly, and is the caller's to delete.
    ///   Any thread may call its deleter.
    /// - CUDA memory is of the context of the device that imports it, as the primary context's is.
    /// - Until it is deleted, other code does not write the elements while this library's work uses
    ///   them, or read them while that work writes them. Other imports are checked, and need no care.
    pub unsafe fn from_versioned(raw: NonNull<DLManagedTensorVersioned>) -> Result<Self> {
        let header = raw.as_ptr();
        // SAFETY: the fields before the tensor are the same in every version, and the rest are read
        // only in one that is known. Only `into_versioned` sets the mark.
        unsafe {
            if (*header).manager_ctx == mark() {
                return Ok(Given::take(header));
            }
            let (DLPackVersion { major, minor }, deleter) =
                ((*header).version, Deleter::new(raw, (*header).deleter));
            if major != VERSION.major {
                return Err(error!(
                    Unsupported,
                    "the tensor follows DLPack {major}.{minor}, and only 1 is known"
                ));
            }
            Self::foreign((*header).dl_tensor, (*header).flags, deleter)
        }
    }

    /// Takes over a tensor from before version 1, which counts as writable. After an error it has
    /// been deleted.
    ///
    /// # Safety
    ///
    /// As for [`from_versioned`](Self::from_versioned).
    pub unsafe fn from_legacy(raw: NonNull<DLManagedTensor>) -> Result<Self> {
        // SAFETY: the caller's contract. Only `into_legacy` sets the mark.
        unsafe {
            let DLManagedTensor { dl_tensor, manager_ctx, deleter } = raw.read();
            if manager_ctx == mark() {
                return Ok(Given::take(raw.as_ptr()));
            }
            Self::foreign(dl_tensor, 0, Deleter::new(raw, deleter))
        }
    }

    fn foreign(tensor: DLTensor, flags: u64, deleter: Deleter) -> Result<Self> {
        let ndim = tensor.ndim;
        if ndim < 0 || (ndim > 0 && tensor.shape.is_null()) {
            return Err(error!(InvalidArgument, "the tensor has {ndim} axes, and no shape"));
        }
        Ok(Self { tensor, flags, owner: Owner::Foreign { _deleter: deleter } })
    }

    /// Gives it to a consumer, which must call its deleter once, from any thread.
    ///
    /// The consumer keeps off the elements while this library's later work on them conflicts.
    #[must_use = "the tensor leaks unless its deleter is called"]
    pub fn into_versioned(self) -> NonNull<DLManagedTensorVersioned> {
        let header = DLManagedTensorVersioned {
            version: VERSION,
            manager_ctx: mark(),
            deleter: Some(Given::delete),
            flags: self.flags,
            dl_tensor: self.tensor,
        };
        Given::leak(header, self)
    }

    /// The same for a consumer from before version 1. That form cannot say that a tensor is
    /// read-only, so one that is read-only is refused, and [given back](crate::Error::take_argument).
    pub fn into_legacy(self) -> Result<NonNull<DLManagedTensor>> {
        if self.is_read_only() {
            let error = error!(
                InvalidArgument,
                "the tensor is read-only, which only DLPack 1 can say; export a copy"
            );
            return Err(error.with_argument("into_legacy", self));
        }
        let (dl_tensor, manager_ctx) = (self.tensor, mark());
        Ok(Given::leak(
            DLManagedTensor { dl_tensor, manager_ctx, deleter: Some(Given::delete) },
            self,
        ))
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[i64] {
        self.axes(self.tensor.shape).unwrap_or_default()
    }

    /// The step along each axis, in elements. `None` means row-major, without gaps.
    pub fn strides(&self) -> Option<&[i64]> {
        self.axes(self.tensor.strides)
    }

    fn axes(&self, values: *mut i64) -> Option<&[i64]> {
        let ndim = self.tensor.ndim as usize;
        // SAFETY: each array that is not null has a value for each axis, and lives as long as `self`.
        (ndim > 0 && !values.is_null()).then(|| unsafe { std::slice::from_raw_parts(values, ndim) })
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DLDataType {
        self.tensor.dtype
    }

    /// Where its elements are.
    pub fn device(&self) -> DLDevice {
        self.tensor.device
    }

    /// Whether its producer forbids writes.
    pub fn is_read_only(&self) -> bool {
        self.flags & FLAG_READ_ONLY != 0
    }
}

impl fmt::Debug for Managed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Managed({:?} of {}, in {})", self.shape(), self.dtype(), self.device())
    }
}
