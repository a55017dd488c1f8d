//! Addresses as sums, so that two of them can be seen to lie a constant apart.

use std::collections::BTreeMap;

use crate::kernel::{BinaryOp, Expr, Kernel, Layout, Len, Place, Step, Value};

/// The most operations of one index that are taken apart.
const BUDGET: usize = 96;

/// The size that a generic type is taken to have. What rests on it is tested in the code.
pub const GENERIC_BYTES: u64 = 4;

/// Multiples of values, and a constant. It wraps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sum {
    pub terms: BTreeMap<Value, u64>,
    pub constant: u64,
}

/// How far a [`Sum`] may be trusted.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// Only in its lower 32 bits, which tell apart the places of a memory of less than 2 GiB.
    Low,
    /// In all the bits of its type.
    #[cfg(feature = "host")]
    Exact,
}

pub struct Sums<'a> {
    pub kernel: &'a Kernel,
    pub definitions: &'a [Option<Expr>],
}

impl Sums<'_> {
    /// The bytes in front of the place, if the sizes on the way are known.
    pub fn of_place(&self, place: &Place) -> Option<Sum> {
        let (mut layout, mut sum) = (&self.kernel.memories[place.mem.0].layout, Sum::default());
        for step in &place.path {
            match (*step, layout) {
                (Step::Field(field), Layout::Record(record)) => {
                    for (_, before) in &record.fields[..field] {
                        sum.constant = sum.constant.wrapping_add(known_size(before)?);
                    }
                }
                (Step::Index(index), _) => {
                    let size = known_size(layout.after(*step))?;
                    self.add(index, size, Precision::Low, &mut sum, &mut { BUDGET });
                }
                _ => return None,
            }
            layout = layout.after(*step);
        }
        sum.terms.retain(|_, factor| *factor as u32 != 0);
        Some(sum)
    }

    /// Whether two indices are sure to differ by at most this much, if the first is below 2³¹ and
    /// so is what the sums make of the second.
    #[cfg(feature = "host")]
    pub fn are_within(&self, first: Value, second: Value, most: u64) -> bool {
        let are_near = |a, b| {
            let [of_a, of_b] = [a, b].map(|value| self.of_value(value, Precision::Exact));
            let apart = self.kernel.type_of(a).signed(of_b.constant.wrapping_sub(of_a.constant));
            of_a.terms == of_b.terms && apart.unsigned_abs() <= most
        };
        // Below 2³¹, it makes no difference in which width the last addition wraps.
        let narrow = |value: Value| match self.definitions[value.0] {
            Some(Expr::Cast(narrow)) if self.bits(narrow) == 32 => Some(narrow),
            _ => None,
        };
        are_near(first, second)
            || narrow(first).zip(narrow(second)).is_some_and(|(a, b)| are_near(a, b))
    }

    #[cfg(feature = "host")]
    pub fn of_value(&self, value: Value, precision: Precision) -> Sum {
        let mut sum = Sum::default();
        self.add(value, 1, precision, &mut sum, &mut { BUDGET });
        sum
    }

    fn bits(&self, value: Value) -> u32 {
        self.kernel.type_of(value).int_bits().unwrap_or(0)
    }

    fn add(
        &self,
        value: Value,
        factor: u64,
        precision: Precision,
        sum: &mut Sum,
        left: &mut usize,
    ) {
        let literal = |value: Value| match self.definitions[value.0] {
            Some(Expr::Literal(bits)) => Some(self.kernel.type_of(value).integer(bits) as u64),
            _ => None,
        };
        if let Some(number) = literal(value) {
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor));
            return;
        }
        let bits = self.bits(value);
        let keeps = |from| bits <= self.bits(from) || precision == Precision::Low;
        let parts = match self.definitions[value.0].as_ref().filter(|_| bits >= 32 && *left > 0) {
            Some(&Expr::Cast(a)) if self.bits(a) >= 32 && keeps(a) => vec![(a, 1)],
            Some(&Expr::Binary(op, a, b)) => match (op, literal(a), literal(b)) {
                (BinaryOp::Add, ..) => vec![(a, 1), (b, 1)],
                (BinaryOp::Sub, ..) => vec![(a, 1), (b, u64::MAX)],
                (BinaryOp::Mul, _, Some(by)) => vec![(a, by)],
                (BinaryOp::Mul, Some(by), _) => vec![(b, by)],
                (BinaryOp::Shl, _, Some(by)) => vec![(a, 1 << (by % u64::from(bits)))],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        if parts.is_empty() {
            let term = sum.terms.entry(value).or_default();
            *term = term.wrapping_add(factor);
        }
        *left = left.saturating_sub(1);
        for (part, by) in parts {
            self.add(part, factor.wrapping_mul(by), precision, sum, left);
        }
    }
}

/// The bytes of a layout, or of one element if it is a slice, unless only rustc knows them.
pub fn known_size(layout: &Layout) -> Option<u64> {
    match layout {
        Layout::Scalar(ty) => Some(ty.byte_size().unwrap_or(GENERIC_BYTES)),
        Layout::Array(element, Len::Known(len)) => known_size(element)?.checked_mul(*len),
        Layout::Array(_, Len::Symbolic(_)) => None,
        Layout::Record(record) => (record.fields.iter())
            .try_fold(0, |total: u64, field| total.checked_add(known_size(&field.1)?)),
        Layout::Slice(element) => known_size(element),
    }
}

/// The scalars in a thread's array, unless only rustc knows.
pub fn known_len(layout: &Layout) -> Option<u64> {
    match layout {
        Layout::Array(element, Len::Known(len)) => Some(known_len(element)?.saturating_mul(*len)),
        Layout::Scalar(_) => Some(1),
        _ => None,
    }
}

/// The bytes in front of a place of a specialised kernel, if its indices are known.
pub fn place_offset(
    kernel: &Kernel,
    place: &Place,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<usize> {
    let (mut layout, mut offset) = (&kernel.memories[place.mem.0].layout, 0usize);
    for step in &place.path {
        let before = match (*step, layout) {
            (Step::Field(field), Layout::Record(record)) => record.offset_of(field),
            (Step::Index(index), _) => {
                layout.after(*step).byte_size().checked_mul(known(index)? as usize)?
            }
            _ => return None,
        };
        (layout, offset) = (layout.after(*step), offset.checked_add(before)?);
    }
    Some(offset)
}
