//! Scalar types, and the layout of memory.

use nanoserde::{DeBin, SerBin};

use super::{Step, Symbol};

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[allow(missing_docs, reason = "each is the Rust type of its name")]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    Usize,
    I8,
    I16,
    I32,
    I64,
    Isize,
    F32,
    F64,
    /// Like `Bf16`, only moved and converted.
    F16,
    Bf16,
    /// The kernel's type parameter of this number. Never `bool`.
    Generic(usize),
}

const NAMED: [(&str, Scalar); 15] = [
    ("bool", Scalar::Bool),
    ("u8", Scalar::U8),
    ("u16", Scalar::U16),
    ("u32", Scalar::U32),
    ("u64", Scalar::U64),
    ("usize", Scalar::Usize),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("isize", Scalar::Isize),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
    ("f16", Scalar::F16),
    ("bf16", Scalar::Bf16),
];

impl Scalar {
    /// The type of this name in Rust.
    pub fn named(name: &str) -> Option<Self> {
        NAMED.iter().find(|(known, _)| *known == name).map(|&(_, scalar)| scalar)
    }

    /// Its name in Rust, or `T` if it is generic.
    pub fn rust_name(self) -> &'static str {
        NAMED.iter().find(|(_, known)| *known == self).map_or("T", |(name, _)| name)
    }

    /// The width of an integer type.
    #[inline]
    pub fn int_bits(self) -> Option<u32> {
        match self {
            Scalar::U8 | Scalar::I8 => Some(8),
            Scalar::U16 | Scalar::I16 => Some(16),
            Scalar::U32 | Scalar::I32 => Some(32),
            Scalar::U64 | Scalar::I64 | Scalar::Usize | Scalar::Isize => Some(64),
            _ => None,
        }
    }

    /// Whether it is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    /// Whether it is an unsigned integer type.
    #[inline]
    pub fn is_unsigned(self) -> bool {
        matches!(self, Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 | Scalar::Usize)
    }

    /// The unsigned integer type that is as wide as this integer type.
    pub fn unsigned(self) -> Option<Self> {
        let is_match = |other: &Self| other.is_unsigned() && other.int_bits() == self.int_bits();
        [self].into_iter().chain(NAMED.map(|(_, named)| named)).find(is_match)
    }

    /// The least and greatest value of an integer type or of `bool`.
    pub fn int_range(self) -> Option<(i128, i128)> {
        if self == Scalar::Bool {
            return Some((0, 1));
        }
        let count = 1 << self.int_bits()?;
        Some(if self.is_unsigned() { (0, count - 1) } else { (-count / 2, count / 2 - 1) })
    }

    /// The integer that these bits stand for, in an integer type or in `bool`.
    #[inline]
    pub fn integer(self, bits: u64) -> i128 {
        let spare = 64 - self.int_bits().unwrap_or(1);
        match self.is_unsigned() || self == Scalar::Bool {
            true => (bits << spare >> spare).into(),
            false => ((bits << spare) as i64 >> spare).into(),
        }
    }

    /// A difference between two integers of this type, as the number nearest to zero.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.int_bits().unwrap_or(64);
        (bits << spare) as i64 >> spare
    }

    /// The bits of the value at the start of `bytes`, zero-extended.
    ///
    /// # Panics
    ///
    /// If there are too few bytes, or the type is generic.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        match (self.byte_size(), bytes) {
            (Some(1), &[a, ..]) => a.into(),
            (Some(2), &[a, b, ..]) => u16::from_ne_bytes([a, b]).into(),
            (Some(4), _) if let Some(word) = bytes.first_chunk() => {
                u32::from_ne_bytes(*word).into()
            }
            (Some(8), _) if let Some(word) = bytes.first_chunk() => u64::from_ne_bytes(*word),
            _ => panic!("{} bytes do not hold a {self:?}", bytes.len()),
        }
    }

    /// The size of a type that is not generic.
    #[inline]
    pub fn byte_size(self) -> Option<u64> {
        match self {
            Scalar::Bool => Some(1),
            Scalar::F16 | Scalar::Bf16 => Some(2),
            Scalar::F32 => Some(4),
            Scalar::F64 => Some(8),
            _ => self.int_bits().map(|bits| u64::from(bits / 8)),
        }
    }
}

/// A `usize` that is known before the kernel is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Len {
    /// A number.
    Known(u64),
    /// A constant that rustc has yet to give.
    Symbolic(Symbol),
}

impl Len {
    /// # Panics
    ///
    /// If the kernel has not been specialised.
    pub fn known(self) -> u64 {
        match self {
            Len::Known(len) => len,
            Len::Symbolic(_) => panic!("a length is not known until the kernel is specialised"),
        }
    }
}

/// The type of a memory, or of a part of one. It has no padding.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum Layout {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// So many elements.
    Array(Box<Layout>, Len),
    /// A struct.
    Record(Box<Record>),
    /// As many elements as a launch gives. Only as the whole of a memory.
    Slice(Box<Layout>),
}

/// A struct or a vector type.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Record {
    /// Its name in Rust.
    pub name: String,
    /// The name and type of each field, in order.
    pub fields: Vec<(String, Layout)>,
    /// The least alignment, beyond what the fields need: 16 for `Float4`, 1 for most.
    pub align: usize,
}

impl Layout {
    /// What is left after one step into it.
    ///
    /// # Panics
    ///
    /// If the step does not suit it.
    pub fn after(&self, step: Step) -> &Layout {
        self.try_after(step).expect("a place follows the layout of its memory")
    }

    pub(crate) fn try_after(&self, step: Step) -> Option<&Layout> {
        match (self, step) {
            (Layout::Array(element, _) | Layout::Slice(element), Step::Index(_)) => Some(element),
            (Layout::Record(record), Step::Field(field)) => Some(&record.fields.get(field)?.1),
            _ => None,
        }
    }

    /// Its size, or that of one element if it is a slice. It saturates.
    ///
    /// # Panics
    ///
    /// If the kernel has not been specialised.
    pub fn byte_size(&self) -> usize {
        match self {
            Layout::Scalar(ty) => ty.byte_size().expect("the kernel is specialised") as usize,
            Layout::Array(element, len) => element.byte_size().saturating_mul(len.known() as usize),
            Layout::Record(record) => record.offset_of(record.fields.len()),
            Layout::Slice(element) => element.byte_size(),
        }
    }

    /// Its alignment, on the terms of [`Layout::byte_size`].
    pub fn align(&self) -> usize {
        match self {
            Layout::Scalar(_) => self.byte_size(),
            Layout::Array(element, _) | Layout::Slice(element) => element.align(),
            Layout::Record(record) => {
                record.fields.iter().map(|field| field.1.align()).fold(record.align, usize::max)
            }
        }
    }

    /// Visits it and each of its parts, outer ones first.
    pub(crate) fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Layout)) {
        visit(self);
        match self {
            Layout::Scalar(_) => {}
            Layout::Array(element, _) | Layout::Slice(element) => element.walk_mut(visit),
            Layout::Record(record) => {
                record.fields.iter_mut().for_each(|field| field.1.walk_mut(visit));
            }
        }
    }
}

impl Record {
    /// The bytes in front of a field, on the terms of [`Layout::byte_size`].
    pub fn offset_of(&self, field: usize) -> usize {
        self.fields[..field].iter().map(|field| field.1.byte_size()).fold(0, usize::saturating_add)
    }
}
