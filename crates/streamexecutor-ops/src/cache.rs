//! Hints to the processor's caches. They change no result.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{
    _MM_HINT_T0, _MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si128,
};

pub const LINE: usize = 64;

/// Starts to fetch the line of any address, into the nearest cache or else the next.
#[inline(always)]
pub fn prefetch<const IS_NEAREST: bool>(_address: *const u8) {
    // SAFETY: every x86-64 has SSE, and a prefetch does not fault.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        if IS_NEAREST {
            _mm_prefetch::<_MM_HINT_T0>(_address.cast())
        } else {
            _mm_prefetch::<_MM_HINT_T1>(_address.cast())
        }
    }
    // SAFETY: a prefetch does not fault, and changes no memory or register.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        use std::arch::asm;
        if IS_NEAREST {
            asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags))
        } else {
            asm!("prfm pldl2keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags))
        }
    }
}

/// Writes bytes past the caches of x86-64, which spares reading what they replace. They are all there once it
/// is dropped.
pub struct Streamer<'a> {
    to: &'a mut [u8],
    done: usize,
}

impl<'a> Streamer<'a> {
    #[inline(always)]
    pub fn new(to: &'a mut [u8]) -> Self {
        Self { to, done: 0 }
    }

    /// `ready` is all the bytes so far. A last line that is not whole waits for more, if more will come.
    #[inline(always)]
    pub fn catch_up(&mut self, ready: &[u8]) {
        let head = (self.to.as_ptr().addr().wrapping_neg() % LINE).min(ready.len());
        if self.done < head {
            self.to[self.done..head].copy_from_slice(&ready[self.done..head]);
            self.done = head;
        }
        let (lines, tail) = ready[self.done..].as_chunks::<LINE>();
        for (to, line) in self.to[self.done..].as_chunks_mut::<LINE>().0.iter_mut().zip(lines) {
            #[cfg(target_arch = "x86_64")]
            for at in (0..LINE).step_by(16) {
                // SAFETY: both are 16 bytes of their lines, and `to` starts a line of the cache. Nothing
                // touches it again before the fence in `drop`.
                unsafe {
                    _mm_stream_si128(
                        to.as_mut_ptr().add(at).cast(),
                        _mm_loadu_si128(line.as_ptr().add(at).cast()),
                    )
                }
            }
            #[cfg(not(target_arch = "x86_64"))]
            to.copy_from_slice(line);
        }
        self.done += LINE * lines.len();
        if ready.len() == self.to.len() {
            self.to[self.done..].copy_from_slice(tail);
            self.done = ready.len();
        }
    }
}

impl Drop for Streamer<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: every x86-64 has SSE.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            _mm_sfence();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Streamer;

    #[test]
    fn a_streamer_writes_its_bytes_at_any_alignment_and_pace() {
        let bytes = Vec::from_iter((0..300).map(|i| i as u8 | 1));
        for (start, len, pace) in
            (0..64).flat_map(|start| [(start, 300, 7), (start, 300, 130), (start, 20, 3)])
        {
            let mut memory = [0; 400];
            let mut streamer = Streamer::new(&mut memory[start..start + len]);
            (0..len).step_by(pace).chain([len]).for_each(|end| streamer.catch_up(&bytes[..end]));
            drop(streamer);
            assert_eq!(
                memory[..],
                [&[0; 64][..start], &bytes[..len], &[0; 400][start + len..]].concat()
            );
        }
    }
}
