//! What a kernel's C takes of the things that drivers limit.

use super::Dialect;
use crate::analysis::{Analysed, Level};
use crate::kernel::{Bytes, Layout, Space, Stmt, Table, walk};

/// The sizes of a kernel's arguments, tables and private memory.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The name of each parameter, and how it is passed.
    pub params: Vec<(String, Passed)>,
    /// The bytes of each constant table.
    pub tables: Vec<Bytes>,
    /// The bytes of a thread's own arrays.
    pub array_bytes: usize,
    /// How many arrays a thread has, and scalars that it may have to keep across barriers.
    pub kept_objects: usize,
}

/// A kind of parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// A number or a `bool` of this size.
    Scalar(usize),
    /// An array, a struct or a vector.
    Aggregate {
        /// Its size.
        byte_len: usize,
        /// Its alignment.
        align: usize,
    },
    /// `In` or `InOut`.
    Slice,
    /// `SharedMemory`.
    Shared,
}

/// The size and alignment of an address, a buffer or a length.
const WORD: (usize, usize) = (8, 8);

impl Footprint {
    /// That of a specialised kernel.
    pub fn of(analysed: &Analysed) -> Self {
        let analysed = &*super::without_warps(analysed);
        let kernel = &analysed.kernel;
        let params = kernel.params.iter().map(|mem| {
            let memory = &kernel.memories[mem.0];
            let (byte_len, align) = (memory.layout.byte_size(), memory.layout.align());
            let passed = match (&memory.space, &memory.layout) {
                (Space::Param, Layout::Scalar(_)) => Passed::Scalar(byte_len),
                (Space::Param, _) => Passed::Aggregate { byte_len, align },
                (Space::Shared, _) => Passed::Shared,
                _ => Passed::Slice,
            };
            (memory.name.clone(), passed)
        });
        let tables = kernel.memories.iter().filter_map(|memory| match &memory.space {
            Space::Table(Table::Known(bytes)) => Some(bytes.clone()),
            _ => None,
        });
        let (mut array_bytes, mut kept_objects) = (0, 0);
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::DeclareArray(mem) = stmt {
                array_bytes += kernel.memories[mem.0].layout.byte_size();
                kept_objects += 1;
            }
            // A thread may have to keep any scalar of its own across a barrier: a driver hoists
            // them out of loops, merges equal ones, and adds barriers. Even a uniform variable is
            // pinned in each thread's memory.
            let varies = |value| analysed.uniformity.value(value) != Level::Uniform;
            let is_own = matches!(stmt, Stmt::Declare(_)) || stmt.defines().is_some_and(varies);
            kept_objects += usize::from(is_own && analysed.has_barriers);
        });
        Self { params: params.collect(), tables: tables.collect(), array_bytes, kept_objects }
    }

    /// The size of the arguments of the usual form of the C, with padding.
    pub fn argument_bytes(&self, dialect: Dialect) -> usize {
        self.lay_out(dialect, |byte_len, align| (byte_len, align))
    }

    /// The same for OpenCL with `SE_VALUE_BUFFERS`.
    pub fn argument_bytes_with_buffers(&self) -> usize {
        self.lay_out(Dialect::OpenCl, |_, _| WORD)
    }

    /// The name and size of each array, struct or vector that is passed by value.
    pub fn aggregates(&self) -> impl Iterator<Item = (&str, usize)> {
        self.params.iter().filter_map(|(name, passed)| match *passed {
            Passed::Aggregate { byte_len, .. } => Some((&**name, byte_len)),
            _ => None,
        })
    }

    fn lay_out(&self, dialect: Dialect, aggregate: fn(usize, usize) -> (usize, usize)) -> usize {
        let (mut args, mut sizes) = (Vec::new(), 0);
        for &(_, passed) in &self.params {
            match (passed, dialect) {
                (Passed::Scalar(byte_len), _) => args.push((byte_len, byte_len)),
                (Passed::Aggregate { byte_len, align }, _) => args.push(aggregate(byte_len, align)),
                (_, Dialect::Cuda) => args.extend([WORD; 2]),
                (_, Dialect::OpenCl) => {
                    args.push(WORD);
                    sizes += if passed == Passed::Slice { 2 } else { 1 };
                }
            }
        }
        match dialect {
            Dialect::Cuda => args.extend([WORD, WORD, (4, 4)]),
            Dialect::OpenCl => args.extend([WORD].repeat(1 + sizes + 1)),
        }
        args.iter().fold(0, |end, &(byte_len, align)| end.next_multiple_of(align) + byte_len)
    }
}
