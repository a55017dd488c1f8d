//! What a rank has been asked to do, without its memory.

use std::fmt;

use crate::number::{Number, Reduction};

#[derive(Clone, Copy, Debug)]
pub enum Call {
    /// All the ranks take part.
    Collective(Collective),
    /// A send, a receive or both.
    Pair { name: &'static str, send: Option<Half>, receive: Option<Half> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Collective {
    pub pattern: Pattern,
    /// That of one rank's part, if the pattern cuts an array into parts.
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Pattern {
    AllReduce(Number, Reduction),
    Broadcast { root: usize },
    AllGather,
    ReduceScatter(Number, Reduction),
    AllToAll,
    Barrier,
}

/// A send to a rank, or a receive from one.
#[derive(Clone, Copy, Debug)]
pub struct Half {
    pub peer: usize,
    pub shape: Shape,
}

/// An array's length, and as much of its type as two programs can compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Shape {
    pub len: usize,
    pub element_bytes: usize,
    number: Option<Number>,
}

impl Shape {
    pub fn of<T: 'static>(len: usize) -> Self {
        Self { len, element_bytes: size_of::<T>(), number: Number::of::<T>() }
    }

    pub fn byte_len(self) -> usize {
        self.len * self.element_bytes
    }
}

impl Call {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Collective(collective) => collective.pattern.name(),
            Self::Pair { name, .. } => name,
        }
    }
}

impl Pattern {
    pub fn name(self) -> &'static str {
        match self {
            Self::AllReduce(..) => "all_reduce",
            Self::Broadcast { .. } => "broadcast",
            Self::AllGather => "all_gather",
            Self::ReduceScatter(..) => "reduce_scatter",
            Self::AllToAll => "all_to_all",
            Self::Barrier => "barrier",
        }
    }
}

impl fmt::Display for Collective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, shape) = (self.pattern.name(), self.shape);
        match self.pattern {
            Pattern::AllReduce(_, reduction) => write!(f, "{name} ({reduction:?}) of {shape}"),
            Pattern::Broadcast { root } => write!(f, "{name} of {shape} with root {root}"),
            Pattern::AllGather | Pattern::AllToAll => write!(f, "{name} with parts of {shape}"),
            Pattern::ReduceScatter(_, reduction) => {
                write!(f, "{name} ({reduction:?}) with parts of {shape}")
            }
            Pattern::Barrier => f.write_str(name),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            Some(number) => write!(f, "{} `{number}`", self.len),
            None => write!(f, "{} elements of {} bytes", self.len, self.element_bytes),
        }
    }
}
