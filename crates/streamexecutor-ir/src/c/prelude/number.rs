//! The number types, as the C sees them.

use std::fmt;

use crate::c::Dialect;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Unsigned,
    Signed,
    Float,
    /// `f16` and `bf16`, which are held as their bits.
    Storage,
}

/// Displays as its Rust name, which the prelude makes a `typedef`.
#[derive(Clone, Copy)]
pub struct Number {
    pub name: &'static str,
    pub family: Family,
    pub bits: u32,
}

const NUMBERS: [(&str, Family, u32); 14] = {
    use Family::*;
    [
        ("u8", Unsigned, 8),
        ("u16", Unsigned, 16),
        ("u32", Unsigned, 32),
        ("u64", Unsigned, 64),
        ("usize", Unsigned, 64),
        ("i8", Signed, 8),
        ("i16", Signed, 16),
        ("i32", Signed, 32),
        ("i64", Signed, 64),
        ("isize", Signed, 64),
        ("f32", Float, 32),
        ("f64", Float, 64),
        ("f16", Storage, 16),
        ("bf16", Storage, 16),
    ]
};

impl Number {
    pub fn named(name: &str) -> Option<Self> {
        let (name, family, bits) = NUMBERS.into_iter().find(|number| number.0 == name)?;
        Some(Self { name, family, bits })
    }

    pub fn c_type(self, dialect: Dialect) -> String {
        let integer = match self.bits {
            8 => "char",
            16 => "short",
            32 => "int",
            _ => dialect.pick("long long", "long"),
        };
        match self.family {
            Family::Float => if self.bits == 32 { "float" } else { "double" }.into(),
            Family::Signed => format!("signed {integer}"),
            _ => format!("unsigned {integer}"),
        }
    }

    /// The unsigned type of the same width.
    pub fn unsigned(self) -> String {
        format!("u{}", self.bits)
    }

    /// The narrowest unsigned type that holds it and is not promoted to `int`.
    pub fn wide(self) -> String {
        format!("u{}", self.bits.max(32))
    }

    /// The least and the greatest value of an integer type, as literals.
    pub fn limits(self, dialect: Dialect) -> [String; 2] {
        let sign = if self.family == Family::Signed { 1 << (self.bits - 1) } else { 0 };
        [sign, u64::MAX >> (64 - self.bits) ^ sign].map(|bits| self.literal(bits, dialect))
    }

    /// The number in CUDA's code, where a division by zero would be made at run time.
    pub fn expression(self, bits: u64) -> String {
        match self.name {
            "f32" if !f32::from_bits(bits as u32).is_finite() => {
                format!("__uint_as_float({bits:#x}U)")
            }
            "f64" if !f64::from_bits(bits).is_finite() => {
                format!("(f64)__longlong_as_double({bits:#x}ULL)")
            }
            _ => self.literal(bits, Dialect::Cuda),
        }
    }

    /// A constant expression for the number with these bits.
    pub fn literal(self, bits: u64, dialect: Dialect) -> String {
        let long = if self.bits == 64 { dialect.pick("LL", "L") } else { "" };
        let signed = (bits << (64 - self.bits)) as i64 >> (64 - self.bits);
        match self.family {
            Family::Float if self.bits == 32 => {
                float_literal(format!("{:?}", f32::from_bits(bits as u32)), "f")
            }
            Family::Float => float_literal(format!("{:?}", f64::from_bits(bits)), ""),
            Family::Signed if signed >= 0 => format!("{signed}{long}"),
            // The least value has no literal of its own type.
            Family::Signed if bits == 1 << (self.bits - 1) => format!("({}{long} - 1)", signed + 1),
            Family::Signed => format!("({signed}{long})"),
            _ if self.bits < 32 => bits.to_string(),
            _ => format!("{bits}U{long}"),
        }
    }
}

/// Rust prints the shortest digits that read back exactly.
fn float_literal(digits: String, suffix: &str) -> String {
    // The name of the type is what tells the prelude that the kernel needs `f64`.
    let cast = if suffix.is_empty() { "(f64)" } else { "" };
    match digits.as_str() {
        "NaN" => format!("({cast}0.0{suffix} / 0.0{suffix})"),
        "inf" => format!("({cast}1.0{suffix} / 0.0{suffix})"),
        "-inf" => format!("({cast}-1.0{suffix} / 0.0{suffix})"),
        _ => format!("{cast}{digits}{suffix}"),
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
