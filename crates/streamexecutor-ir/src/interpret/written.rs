//! Which bytes of an allocation have been written.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One bit for each byte from some point of an allocation on. Threads may change the bits of
/// different bytes at once.
#[derive(Clone, Copy, Debug)]
pub struct Written<'a> {
    words: &'a [AtomicU64],
    start: usize,
}

impl<'a> Written<'a> {
    /// The bytes that one word stands for.
    pub const WORD_BYTES: usize = 64;

    /// The bits of an allocation, from its byte `start` on. Words of zero mean unwritten.
    pub fn new(words: &'a [AtomicU64], start: usize) -> Self {
        Self { words, start }
    }

    /// Each word that the bytes have bits in, and those bits.
    fn parts(self, bytes: Range<usize>) -> impl Iterator<Item = (&'a AtomicU64, u64)> {
        let (mut at, end) = (self.start + bytes.start, self.start + bytes.end);
        std::iter::from_fn(move || {
            let (word, first) = (at / Self::WORD_BYTES, at % Self::WORD_BYTES);
            let count = (end - at).min(Self::WORD_BYTES - first);
            at += count;
            (count > 0).then(|| (&self.words[word], u64::MAX >> (64 - count) << first))
        })
    }

    /// Whether all of the bytes are written, or all are not.
    #[inline]
    pub fn all_are(self, bytes: Range<usize>, written: bool) -> bool {
        self.parts(bytes)
            .all(|(word, bits)| word.load(Relaxed) & bits == if written { bits } else { 0 })
    }

    /// Marks the bytes as written, or as not.
    #[inline]
    pub fn set(self, bytes: Range<usize>, written: bool) {
        for (word, bits) in self.parts(bytes) {
            match word.load(Relaxed) & bits {
                old if written && old != bits => word.fetch_or(bits, Relaxed),
                old if !written && old != 0 => word.fetch_and(!bits, Relaxed),
                old => old,
            };
        }
    }

    /// Marks the bytes as they are marked in `source`.
    pub fn copy_from(self, source: Self, bytes: Range<usize>) {
        match [true, false].into_iter().find(|written| source.all_are(bytes.clone(), *written)) {
            Some(written) => self.set(bytes, written),
            None => {
                let middle = bytes.start.midpoint(bytes.end);
                self.copy_from(source, bytes.start..middle);
                self.copy_from(source, middle..bytes.end);
            }
        }
    }
}
