//! The types of OpenCL C, as drivers name them.

/// The type of a parameter, or of what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpenClType {
    /// A scalar or a vector.
    Number {
        /// The Rust types that its components may be declared as.
        component: &'static [&'static str],
        /// The size of one.
        size: usize,
        /// How many it has room for.
        lanes: usize,
    },
    /// An image, a sampler or a queue, which no argument can be.
    Object,
    /// A struct, a `typedef` or `void`.
    Unknown,
}

/// Each scalar, its size and its Rust types.
const SCALARS: [(&str, usize, &[&str]); 11] = [
    ("char", 1, &["i8", "u8"]),
    ("uchar", 1, &["u8"]),
    ("short", 2, &["i16"]),
    ("ushort", 2, &["u16"]),
    ("int", 4, &["i32"]),
    ("uint", 4, &["u32"]),
    ("long", 8, &["i64", "isize"]),
    ("ulong", 8, &["u64", "usize"]),
    ("half", 2, &["u16"]),
    ("float", 4, &["f32"]),
    ("double", 8, &["f64"]),
];

impl OpenClType {
    /// Reads a name such as `uint`, `float4*` or `struct body*`.
    pub(crate) fn parse(name: &str) -> Self {
        let name = name.trim_end_matches(['*', ' ']);
        let is_image = ["image1d", "image2d", "image3d"].iter().any(|kind| name.starts_with(kind));
        if is_image && name.ends_with("_t") || ["sampler_t", "queue_t"].contains(&name) {
            return Self::Object;
        }
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[scalar.len()..] {
            "" => 1,
            "2" => 2,
            // Three components take the room of four.
            "3" | "4" => 4,
            "8" => 8,
            "16" => 16,
            _ => return Self::Unknown,
        };
        match SCALARS.iter().find(|(known, ..)| *known == scalar) {
            Some(&(_, size, component)) => Self::Number { component, size, lanes },
            None => Self::Unknown,
        }
    }

    /// The size of the whole, if it is a vector.
    pub(crate) fn vector_bytes(self) -> Option<usize> {
        if let Self::Number { size, lanes: lanes @ 2.., .. } = self {
            Some(size * lanes)
        } else {
            None
        }
    }

    /// The scalar that a vector is made of. Any other type is its own.
    pub(crate) fn component(mut self) -> Self {
        if let Self::Number { lanes, .. } = &mut self {
            *lanes = 1;
        }
        self
    }

    /// Whether a Rust type of that name and size may stand for this. Of a type that is not a
    /// primitive, such as an array or a struct, only the size is known.
    pub(crate) fn admits(self, rust_name: &str, size: usize) -> bool {
        match self {
            Self::Number { component, size: each, lanes } => {
                let is_primitive = SCALARS.iter().any(|(.., names)| names.contains(&rust_name));
                size == each * lanes && (!is_primitive || component.contains(&rust_name))
            }
            Self::Object => false,
            Self::Unknown => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_must_agree_in_kind_and_size() {
        let admits = |c_name, rust_name, size| OpenClType::parse(c_name).admits(rust_name, size);
        assert!(admits("float*", "f32", 4) && admits("ulong", "usize", 8));
        assert!(admits("float3", "[f32; 4]", 16) && admits("char*", "u8", 1));
        assert!(!admits("float", "i32", 4) && !admits("int", "u32", 4));
        assert!(!admits("float3", "[f32; 3]", 12) && !admits("float2*", "f64", 8));
    }

    #[test]
    fn only_objects_are_refused_among_other_types() {
        for name in ["real", "struct body*", "void*", "float32", "image_t*"] {
            assert_eq!(OpenClType::parse(name), OpenClType::Unknown, "{name}");
        }
        for name in ["image2d_t", "image2d_array_t", "sampler_t"] {
            assert!(!OpenClType::parse(name).admits("u64", 8), "{name}");
        }
    }
}
