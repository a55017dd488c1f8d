//! Turns the numbers that a kernel has sent back into values, for Rust to format.

use std::fmt::{self, Write};

use bytemuck::Pod;
use streamexecutor_ir::log::MAX_NUMBERS;

/// What a message is written to.
pub type Text = String;

/// The bits of each number of a message, zero-extended. Past their end there are zeros.
#[derive(Debug)]
pub struct Words<'a>(pub &'a [u64]);

impl Words<'_> {
    /// The next number.
    pub fn take<T: Pod>(&mut self) -> T {
        let word = self.0.split_off_first().copied().unwrap_or(0);
        bytemuck::pod_read_unaligned(&word.to_le_bytes()[..size_of::<T>()])
    }

    /// A length, and then so many elements.
    pub fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.take::<usize>().min(MAX_NUMBERS)).map(|_| element(self)).collect()
    }

    /// Takes a `char`.
    pub fn character(&mut self) -> char {
        char::from_u32(self.take()).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    /// Takes the two halves of an integer of 128 bits.
    pub fn wide(&mut self) -> u128 {
        u128::from(self.take::<u64>()) | u128::from(self.take::<u64>()) << 64
    }

    /// Takes a string.
    pub fn text(&mut self) -> Text {
        String::from_utf8_lossy(&self.list(Self::take::<u8>)).into_owned()
    }
}

/// The variant that an enum's tag names.
pub fn variant<T, const N: usize>(tag: u32, all: [T; N]) -> T {
    all.into_iter().nth((tag as usize).min(N - 1)).expect("an enum with a value has a variant")
}

/// A struct, from the bytes of each of its fields.
pub fn from_fields<T: Pod>(fields: &[&[u8]]) -> T {
    bytemuck::pod_read_unaligned(&fields.concat())
}

/// If a user's `Display` fails, what it has written so far stays.
pub fn write(text: &mut Text, message: fmt::Arguments<'_>) {
    _ = text.write_fmt(message);
}
