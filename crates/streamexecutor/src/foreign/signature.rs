//! Compares the parameters that a caller declares with those that a kernel has.

use std::any::TypeId;
use std::fmt::{self, Display};

use crate::Result;
use crate::backend::foreign::OpenClType;
use crate::backend::{AddressSpace, ReportedParam};
use crate::error::error;
use crate::kernel::{ParamInfo, ParamKind};
use crate::order::Bound;

/// The size of a pointer on every device that passes slices as addresses.
const POINTER_BYTES: usize = 8;

/// Stands for the type of a value that was given as bytes, of which only the size is known.
pub(super) enum Bytes {}

/// What is known of a kernel's own parameters.
pub(super) enum Actual {
    Unknown,
    Host(&'static [ParamInfo]),
    Driver {
        params: Vec<ReportedParam>,
        has_shared: bool,
        /// The place of each pointer to vectors, and the size of one.
        vectors: Vec<(usize, usize)>,
    },
}

impl Actual {
    pub fn of_driver(params: Vec<ReportedParam>, has_shared: bool) -> Self {
        let vector = |(index, param): (usize, &ReportedParam)| {
            let name = param.type_name.as_deref().filter(|name| name.ends_with('*'))?;
            Some((index, OpenClType::parse(name).vector_bytes()?))
        };
        Self::Driver {
            vectors: params.iter().enumerate().filter_map(vector).collect(),
            params,
            has_shared,
        }
    }

    /// Refuses scalars that stand for vectors, unless they are whole and aligned ones.
    #[inline]
    pub fn check_vectors(&self, args: &[Bound<'_>]) -> Result<()> {
        let Self::Driver { params, vectors, .. } = self else { return Ok(()) };
        for &(index, vector_bytes) in vectors {
            let (start, len, size) = match args.get(index) {
                Some(&Bound::Slice { span, len: len @ 1.., .. }) => {
                    (span.byte_offset, len, span.byte_len / len)
                }
                Some(&Bound::Shared { len, size: size @ 1.., .. }) => (0, len, size),
                _ => continue,
            };
            let lanes = vector_bytes / size;
            if lanes > 1 && !(len.is_multiple_of(lanes) && start.is_multiple_of(vector_bytes)) {
                return Err(error!(
                    InvalidArgument,
                    "argument {index} is a `{}`, so its length and its offset must be multiples of \
                     {lanes}; they are {len} and {}",
                    params[index],
                    start / size
                ));
            }
        }
        Ok(())
    }

    pub fn check(&self, declared: &[ParamInfo]) -> Result<()> {
        match self {
            Self::Unknown => Ok(()),
            Self::Host(params) => compare(declared, true, params, fits_host),
            Self::Driver { params, has_shared, .. } => compare(declared, *has_shared, params, fits),
        }
    }
}

fn compare<P: Display>(
    declared: &[ParamInfo],
    has_shared: bool,
    actual: &[P],
    fits: impl Fn(&ParamInfo, &P) -> bool,
) -> Result<()> {
    let passed = || (1..).zip(declared).filter(|(_, p)| has_shared || p.kind != ParamKind::Shared);
    let count = passed().count();
    let difference = if count != actual.len() {
        let aside = if count < declared.len() { " besides shared memory" } else { "" };
        format!("{count} parameters were declared{aside}, and the kernel has {}", actual.len())
    } else if let Some(((number, ours), theirs)) =
        passed().zip(actual).find(|((_, ours), theirs)| !fits(ours, theirs))
    {
        format!("parameter {number} was declared as `{ours}`, and the kernel has `{theirs}`")
    } else {
        return Ok(());
    };
    let (declared, actual) = (list(declared), list(actual));
    Err(error!(Signature, "{difference}\n  declared: ({declared})\n  kernel:   ({actual})"))
}

fn list(params: &[impl Display]) -> String {
    params.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn fits_host(declared: &ParamInfo, actual: &ParamInfo) -> bool {
    let is_bytes = declared.type_id == TypeId::of::<Bytes>() && declared.size == actual.size;
    let kind_fits = match (declared.kind, actual.kind) {
        (ParamKind::InOut, ParamKind::In) => true,
        (ParamKind::Value, ParamKind::Bool) => is_bytes,
        (declared, actual) => declared == actual,
    };
    kind_fits && (is_bytes || declared.type_id == actual.type_id)
}

fn fits(declared: &ParamInfo, actual: &ReportedParam) -> bool {
    use AddressSpace::{Constant, Global, Local, Private};
    // Much C leaves `const` off what it only reads, so that says nothing about `In`.
    let (spaces, byte_len): (&[_], _) = match declared.kind {
        ParamKind::Value | ParamKind::Bool => (&[Private], declared.size),
        ParamKind::In => (&[Global, Constant], POINTER_BYTES),
        ParamKind::InOut => (&[Global], POINTER_BYTES),
        ParamKind::Shared => (&[Local], POINTER_BYTES),
    };
    let is_pointer = !matches!(declared.kind, ParamKind::Value | ParamKind::Bool);
    let admits = |c_name| {
        let (whole, name) = (OpenClType::parse(c_name), (declared.type_name)());
        whole.admits(name, declared.size)
            || is_pointer && whole.component().admits(name, declared.size)
    };
    actual.space.is_none_or(|space| spaces.contains(&space))
        && actual.byte_len.is_none_or(|actual| actual == byte_len)
        && actual.type_name.as_deref().is_none_or(admits)
}

impl Display for ParamInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = (self.type_name)();
        match self.kind {
            _ if self.type_id == TypeId::of::<Bytes>() => write!(f, "{} bytes", self.size),
            ParamKind::Value => f.write_str(name),
            ParamKind::Bool => f.write_str("Bool"),
            ParamKind::In => write!(f, "In<{name}>"),
            ParamKind::InOut => write!(f, "InOut<{name}>"),
            ParamKind::Shared => write!(f, "SharedMemory<{name}>"),
        }
    }
}

impl Display for ReportedParam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.space {
            Some(AddressSpace::Global) if self.is_const => "global const ",
            Some(AddressSpace::Global) => "global ",
            Some(AddressSpace::Constant) => "constant ",
            Some(AddressSpace::Local) => "local ",
            Some(AddressSpace::Private) | None => "",
        })?;
        match (&self.type_name, self.byte_len) {
            (Some(name), Some(byte_len)) => write!(f, "{name} of {byte_len} bytes"),
            (Some(name), None) => f.write_str(name),
            (None, Some(byte_len)) => write!(f, "{byte_len} bytes"),
            (None, None) => f.write_str("unknown"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{InOut, SharedMemory, Signature};

    fn sized(sizes: &[usize]) -> Actual {
        let param = |&size| ReportedParam { byte_len: Some(size), ..ReportedParam::default() };
        Actual::of_driver(sizes.iter().map(param).collect(), false)
    }

    #[test]
    fn shared_memory_leaves_the_list_but_keeps_its_number() {
        let declared = <(SharedMemory<u8>, InOut<f32>, u16)>::PARAMS;
        sized(&[8, 2]).check(declared).unwrap();
        assert_eq!(
            sized(&[8, 4]).check(declared).unwrap_err().message(),
            "parameter 3 was declared as `u16`, and the kernel has `4 bytes`\n  \
             declared: (SharedMemory<u8>, InOut<f32>, u16)\n  kernel:   (8 bytes, 4 bytes)"
        );
        let error = sized(&[8, 8, 2]).check(declared).unwrap_err();
        assert!(error.message().starts_with("2 parameters were declared besides shared memory"));
    }
}
