//! Checked work, as borrowed from a caller and as kept in a backlog or a graph.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Loaded, Parcel, Program, Span};
use crate::backend::{self, Arg, BoxShape, Command, Launch};
use crate::order::{Mode, Use};
use crate::trace::Label;

/// The arguments that fit on the stack, which is all that a typed launch can have.
const INLINE: usize = 16;

pub type Uses = SmallVec<[Use; INLINE]>;
pub type Bounds<'a> = SmallVec<[Bound<'a>; INLINE]>;
pub type Packed<'a> = SmallVec<[Arg<'a>; INLINE]>;

/// One argument of a launch, without its type. Lengths count elements.
#[derive(Clone, Copy)]
pub enum Bound<'a> {
    Value(&'a [u8]),
    Slice { span: Span<'a>, len: usize, writable: bool },
    Shared { len: usize, size: usize, align: usize },
}

/// How work and its stream's gate affect each other.
#[derive(Clone, Copy, Default)]
pub struct Gating {
    pub has_kernel: bool,
    /// A kernel of it can close the gate.
    pub can_fault: bool,
    /// A kernel of it runs even if the gate is closed.
    pub ignores_gate: bool,
}

impl Gating {
    /// That of both pieces of work together.
    pub fn and(self, other: Self) -> Self {
        Self {
            has_kernel: self.has_kernel || other.has_kernel,
            can_fault: self.can_fault || other.can_fault,
            ignores_gate: self.ignores_gate || other.ignores_gate,
        }
    }
}

/// Work that touches memory. Its lengths agree, and only a launch's arguments can be empty.
#[derive(Clone, Copy)]
pub enum Op<'a> {
    Launch {
        kernel: &'a Arc<Loaded>,
        grid: [usize; 3],
        block: [usize; 3],
        args: &'a [Bound<'a>],
    },
    Copy {
        from: Span<'a>,
        to: Span<'a>,
    },
    /// Each span reaches from its box's first byte to its last.
    CopyBox {
        from: Span<'a>,
        to: Span<'a>,
        shape: &'a BoxShape,
    },
    Fill {
        to: Span<'a>,
        pattern: &'a [u8],
    },
    /// Storage passes to a new owner, in stream order. The back end is not involved.
    Renew(Span<'a>),
    Replay(&'a Arc<Program>),
}

impl<'a> Op<'a> {
    pub fn kernel(&self) -> Option<&'a Arc<Loaded>> {
        if let Op::Launch { kernel, .. } = self { Some(kernel) } else { None }
    }

    #[inline]
    pub fn prints(&self) -> bool {
        match self {
            Op::Launch { kernel, .. } => kernel.prints,
            Op::Replay(program) => program.prints,
            _ => false,
        }
    }

    /// Whether it is a call of another library.
    pub fn is_call(&self) -> bool {
        self.kernel().is_some_and(|kernel| kernel.call().is_some())
    }

    /// `command` is its own, which says what form of a kernel runs.
    #[inline]
    pub fn gating(&self, command: Option<&Command<'_>>) -> Gating {
        match (self, command) {
            (Op::Launch { kernel, .. }, Some(Command::Launch(launch))) => kernel.gating(launch),
            (Op::Replay(program), _) => program.gating(),
            _ => Gating::default(),
        }
    }

    /// Visits the memory that it names itself, which for a replay is none.
    #[inline]
    pub fn for_each_span(&self, mut visit: impl FnMut(Span<'a>, Mode)) {
        match *self {
            Op::Launch { kernel, args, .. } => {
                for arg in args {
                    if let Bound::Slice { span, len: 1.., writable } = *arg {
                        visit(span, if writable { Mode::Update } else { Mode::Read });
                    }
                }
                if let Some(variables) = &kernel.variables {
                    variables.for_each_span(visit);
                }
            }
            Op::Copy { from, to } => {
                visit(from, Mode::Read);
                visit(to, Mode::Overwrite);
            }
            // The gaps keep their values, spoilt or not.
            Op::CopyBox { from, to, .. } => {
                visit(from, Mode::Read);
                visit(to, Mode::Update);
            }
            Op::Fill { to, .. } => visit(to, Mode::Overwrite),
            Op::Renew(span) => visit(span, Mode::Renew),
            Op::Replay(_) => {}
        }
    }

    /// What it reads and writes, listed in `room` if no list exists.
    #[inline]
    pub fn uses<'r>(&'r self, room: &'r mut Uses) -> &'r [Use] {
        if let Op::Replay(program) = self {
            return program.uses();
        }
        self.for_each_span(|span, mode| room.push(span.usage(mode)));
        room
    }

    /// Whether a thread has to carry it out, because `device` cannot reach the memory.
    #[inline]
    pub fn needs_host(&self, device: &dyn backend::Device) -> bool {
        match *self {
            Op::Launch { .. } | Op::Renew(_) => false,
            Op::Copy { from, to } | Op::CopyBox { from, to, .. } => {
                let reaches = |own: Span<'_>, other: Span<'_>| {
                    own.parcel.is_on(device) && other.parcel.is_reachable_from(device)
                };
                !reaches(from, to) && !reaches(to, from)
            }
            Op::Fill { to, .. } => !to.parcel.is_on(device),
            Op::Replay(program) => program.needs_host(),
        }
    }

    /// Lays out a launch's arguments for [`Op::command`], and returns the size of its shared region.
    #[inline]
    pub fn pack(&self, packed: &mut Packed<'a>) -> usize {
        let Op::Launch { args, .. } = *self else { return 0 };
        let mut shared_bytes = 0usize;
        for arg in args {
            packed.push(match *arg {
                Bound::Value(bytes) => Arg::Value(bytes),
                Bound::Slice { span, len, writable } => {
                    Arg::Slice { region: span.region(), len, writable }
                }
                Bound::Shared { len, size, align } => {
                    let byte_offset = shared_bytes.next_multiple_of(align);
                    shared_bytes = byte_offset + len * size;
                    Arg::Shared { byte_offset, byte_len: len * size, len }
                }
            });
        }
        shared_bytes
    }

    /// How the trace shows it.
    pub fn label(&self) -> Label {
        match *self {
            Op::Launch { kernel, grid, block, .. } => Label::launch(&kernel.name, grid, block),
            Op::Copy { to, .. } => Label::transfer("copy", to.byte_len),
            Op::CopyBox { shape, .. } => Label::transfer("copy_box", shape.size.iter().product()),
            Op::Fill { to, .. } => Label::transfer("fill", to.byte_len),
            Op::Renew(_) | Op::Replay(_) => unreachable!("only single commands are timed"),
        }
    }

    /// Its one command for a back end, if it has one.
    #[inline]
    pub fn command(&self, args: &'a [Arg<'a>], shared_bytes: usize) -> Option<Command<'a>> {
        Some(match *self {
            Op::Launch { kernel, grid, block, .. } => Command::Launch(kernel.leanest(Launch {
                kernel: &*kernel.backend,
                grid,
                block,
                shared_bytes,
                args,
            })),
            Op::Copy { from, to } => {
                Command::Copy { from: from.place(), to: to.place(), byte_len: to.byte_len }
            }
            Op::CopyBox { from, to, shape } => {
                Command::CopyBox { from: from.place(), to: to.place(), shape }
            }
            Op::Fill { to, pattern } => Command::Fill { to: to.region()?, pattern },
            Op::Renew(_) | Op::Replay(_) => return None,
        })
    }
}

/// An [`Op`] that owns what it borrowed. It keeps parcels allocated, but not out of the pool.
#[derive(Clone)]
pub enum OwnedOp {
    Launch { kernel: Arc<Loaded>, grid: [usize; 3], block: [usize; 3], args: Vec<OwnedBound> },
    Copy { from: OwnedSpan, to: OwnedSpan },
    CopyBox { from: OwnedSpan, to: OwnedSpan, shape: Box<BoxShape> },
    Fill { to: OwnedSpan, pattern: Vec<u8> },
    Renew(OwnedSpan),
    Replay(Arc<Program>),
}

#[derive(Clone)]
pub enum OwnedBound {
    Value(SmallVec<[u8; 16]>),
    Slice { span: OwnedSpan, len: usize, writable: bool },
    Shared { len: usize, size: usize, align: usize },
}

#[derive(Clone)]
pub struct OwnedSpan(Arc<Parcel>, Range<usize>);

impl OwnedSpan {
    pub fn new(span: Span<'_>) -> Self {
        Self(span.parcel.clone(), span.range())
    }

    pub fn borrow(&self) -> Span<'_> {
        Span { parcel: &self.0, byte_offset: self.1.start, byte_len: self.1.len() }
    }
}

impl OwnedOp {
    pub fn new(op: &Op<'_>) -> Self {
        let own = |arg: &Bound<'_>| match *arg {
            Bound::Value(bytes) => OwnedBound::Value(bytes.into()),
            Bound::Slice { span, len, writable } => {
                OwnedBound::Slice { span: OwnedSpan::new(span), len, writable }
            }
            Bound::Shared { len, size, align } => OwnedBound::Shared { len, size, align },
        };
        match *op {
            Op::Launch { kernel, grid, block, args } => {
                let args = args.iter().map(own).collect();
                Self::Launch { kernel: kernel.clone(), grid, block, args }
            }
            Op::Copy { from, to } => {
                Self::Copy { from: OwnedSpan::new(from), to: OwnedSpan::new(to) }
            }
            Op::CopyBox { from, to, shape } => Self::CopyBox {
                from: OwnedSpan::new(from),
                to: OwnedSpan::new(to),
                shape: Box::new(*shape),
            },
            Op::Fill { to, pattern } => {
                Self::Fill { to: OwnedSpan::new(to), pattern: pattern.into() }
            }
            Op::Renew(span) => Self::Renew(OwnedSpan::new(span)),
            Op::Replay(program) => Self::Replay(program.clone()),
        }
    }

    /// Visits the parcels that it names itself, which may be exchanged for others that are large
    /// enough.
    pub fn for_each_parcel(&mut self, mut visit: impl FnMut(&mut Arc<Parcel>)) {
        match self {
            Self::Launch { args, .. } => {
                for arg in args {
                    if let OwnedBound::Slice { span, len: 1.., .. } = arg {
                        visit(&mut span.0);
                    }
                }
            }
            Self::Copy { from, to } | Self::CopyBox { from, to, .. } => {
                [from, to].into_iter().for_each(|span| visit(&mut span.0))
            }
            Self::Fill { to, .. } | Self::Renew(to) => visit(&mut to.0),
            Self::Replay(_) => {}
        }
    }

    pub fn gating(&self) -> Gating {
        let (bounds, mut args) = (self.bounds(), Packed::new());
        let op = self.borrow(&bounds);
        let shared_bytes = op.pack(&mut args);
        op.gating(op.command(&args, shared_bytes).as_ref())
    }

    /// The arguments for [`OwnedOp::borrow`].
    pub fn bounds(&self) -> Bounds<'_> {
        let args = if let Self::Launch { args, .. } = self { &args[..] } else { &[] };
        (args.iter())
            .map(|arg| match *arg {
                OwnedBound::Value(ref bytes) => Bound::Value(bytes),
                OwnedBound::Slice { ref span, len, writable } => {
                    Bound::Slice { span: span.borrow(), len, writable }
                }
                OwnedBound::Shared { len, size, align } => Bound::Shared { len, size, align },
            })
            .collect()
    }

    pub fn borrow<'a>(&'a self, args: &'a [Bound<'a>]) -> Op<'a> {
        match self {
            Self::Launch { kernel, grid, block, .. } => {
                Op::Launch { kernel, grid: *grid, block: *block, args }
            }
            Self::Copy { from, to } => Op::Copy { from: from.borrow(), to: to.borrow() },
            Self::CopyBox { from, to, shape } => {
                Op::CopyBox { from: from.borrow(), to: to.borrow(), shape }
            }
            Self::Fill { to, pattern } => Op::Fill { to: to.borrow(), pattern },
            Self::Renew(span) => Op::Renew(span.borrow()),
            Self::Replay(program) => Op::Replay(program),
        }
    }
}
