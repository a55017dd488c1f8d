//! Zeroed, aligned bytes from the system.

use crate::backend::cpu::aligned_zeros;

/// Keeps the bytes until it is dropped.
pub type Owner = Box<dyn Send + Sync>;

/// The first of `byte_len` bytes, and their owner. `None` if the system refuses.
pub fn allocate(byte_len: usize) -> Option<(*mut u8, Owner)> {
    #[cfg(target_os = "linux")]
    if byte_len >= huge::PAGE {
        return huge::allocate(byte_len);
    }
    let (start, owner) = aligned_zeros(byte_len)?;
    Some((start, Box::new(owner)))
}

/// Huge pages make first use several times cheaper and long reads faster. Only untouched, aligned
/// ranges get them, and `malloc` serves requests of up to 32 MiB from memory that it has used before.
#[cfg(target_os = "linux")]
mod huge {
    use std::ptr::null_mut;

    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE};

    use super::Owner;

    pub const PAGE: usize = 2 << 20;

    struct Mapping {
        address: usize,
        len: usize,
    }

    pub fn allocate(byte_len: usize) -> Option<(*mut u8, Owner)> {
        let len = byte_len.checked_add(PAGE)?;
        let (access, kind) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
        // SAFETY: a new mapping, at an address of the system's choice, disturbs nothing.
        let base = unsafe { libc::mmap(null_mut(), len, access, kind, -1, 0) };
        if base == MAP_FAILED {
            return None;
        }
        let start = base.map_addr(|address| address.next_multiple_of(PAGE));
        // SAFETY: the pages are within the mapping, and the advice changes no contents. If it is
        // refused they are ordinary pages.
        unsafe { libc::madvise(start, byte_len / PAGE * PAGE, libc::MADV_HUGEPAGE) };
        Some((start.cast(), Box::new(Mapping { address: base.expose_provenance(), len })))
    }

    impl Drop for Mapping {
        fn drop(&mut self) {
            // SAFETY: this is the whole of a mapping, whose bytes live only as long as their owner.
            unsafe { libc::munmap(std::ptr::with_exposed_provenance_mut(self.address), self.len) };
        }
    }
}
