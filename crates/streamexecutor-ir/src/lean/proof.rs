//! The arithmetic with which a launch shows that it may run a lean form.

use std::fmt;

use crate::interval::Interval;
use crate::kernel::{BinaryOp, Builtin, Scalar, WARP};

/// The most terms in a proof. Each costs a few nanoseconds at every launch.
pub(super) const TERM_LIMIT: usize = 400;

/// An interval. Bare numbers in it name earlier terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Fixed(Interval),
    /// Along an axis.
    Builtin(Builtin, usize),
    /// Of the argument at this position.
    Len(usize),
    /// An integer in the argument at this position, at this byte offset.
    Argument(usize, usize, Scalar),
    /// With the interval of the type.
    Binary(BinaryOp, usize, usize, Interval),
    Cast(usize, Interval),
    Union(usize, usize),
    /// The part of the first that is at least the gap below the end of the second.
    Below(usize, u8, usize),
    Above(usize, u8, usize),
    /// The first, less an end that is all of the second.
    Except(usize, usize),
    /// The multiples of two to this power.
    Multiples(usize, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    /// All of the first is at least the gap below all of the second.
    Ordered(usize, u8, usize),
    Excludes(usize, i128),
    /// The first ends no higher than the second.
    EndsWithin(usize, usize),
    /// It is one multiple of two to this power.
    Multiple(usize, u32),
    /// The slice at this position starts at a multiple of 16 bytes.
    Aligned(usize),
}

/// What a launch must satisfy to run a lean form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    pub(super) terms: Vec<Term>,
    pub(super) goals: Vec<Goal>,
}

/// What a [`Proof`] needs to know of a launch.
pub trait Launch {
    /// Blocks along x, y and z.
    fn grid(&self) -> [usize; 3];
    /// Threads of a block along x, y and z.
    fn block(&self) -> [usize; 3];
    /// The number of elements of the slice or shared memory at this position.
    fn len_of(&self, argument: usize) -> usize;
    /// The bytes of the value at this position.
    fn bytes_of(&self, argument: usize) -> &[u8];
    /// Where on a GPU the slice at this position starts.
    fn address_of(&self, argument: usize) -> usize;
}

impl Proof {
    /// Whether the launch may run the form. It does not allocate.
    #[inline]
    pub fn holds(&self, launch: &impl Launch) -> bool {
        // Clearing room for the longest proof would cost more than most proofs do.
        match self.terms.len() {
            ..=8 => self.evaluate(launch, &mut [Interval(0, 0); 8]),
            9..=32 => self.evaluate(launch, &mut [Interval(0, 0); 32]),
            33..=96 => self.evaluate(launch, &mut [Interval(0, 0); 96]),
            _ => self.evaluate(launch, &mut [Interval(0, 0); TERM_LIMIT]),
        }
    }

    fn evaluate(&self, launch: &impl Launch, of: &mut [Interval]) -> bool {
        for (number, term) in self.terms.iter().enumerate() {
            of[number] = term.evaluate(launch, of);
        }
        self.goals.iter().all(|goal| goal.holds(launch, of))
    }

    /// Without the terms that no goal needs.
    pub(super) fn trimmed(mut self) -> Self {
        let mut is_needed = vec![false; self.terms.len()];
        self.goals.iter_mut().flat_map(Goal::operands).for_each(|term| is_needed[*term] = true);
        for (number, term) in self.terms.iter_mut().enumerate().rev() {
            if is_needed[number] {
                term.operands().into_iter().for_each(|term| is_needed[*term] = true);
            }
        }
        let number = |count: &mut usize, is_needed: &bool| {
            *count += usize::from(*is_needed);
            Some(count.wrapping_sub(1))
        };
        let numbers = Vec::from_iter(is_needed.iter().scan(0, number));
        let of_terms = self.terms.iter_mut().flat_map(Term::operands);
        of_terms
            .chain(self.goals.iter_mut().flat_map(Goal::operands))
            .for_each(|term| *term = numbers[*term]);
        let mut is_needed = is_needed.into_iter();
        self.terms.retain(|_| is_needed.next() == Some(true));
        self
    }
}

impl Term {
    /// Its interval in a launch, given those of the earlier terms.
    #[inline(always)]
    pub fn evaluate(self, launch: &(impl Launch + ?Sized), of: &[Interval]) -> Interval {
        match self {
            Term::Fixed(interval) => interval,
            Term::Builtin(builtin, axis) => {
                let (grid, block) = (launch.grid()[axis], launch.block()[axis]);
                let threads = || launch.block().iter().product::<usize>();
                match builtin {
                    Builtin::GlobalIdx => Interval::indices(grid * block),
                    Builtin::ThreadIdx => Interval::indices(block),
                    Builtin::BlockIdx => Interval::indices(grid),
                    Builtin::BlockDim => Interval::exactly(block as i128),
                    Builtin::GridDim => Interval::exactly(grid as i128),
                    Builtin::LaneIdx => Interval::indices(threads().min(WARP)),
                    Builtin::WarpIdx => Interval::indices(threads().div_ceil(WARP)),
                }
            }
            Term::Len(argument) => Interval::exactly(launch.len_of(argument) as i128),
            Term::Argument(argument, offset, ty) => {
                Interval::exactly(ty.integer(ty.read(&launch.bytes_of(argument)[offset..])))
            }
            Term::Binary(op, a, b, whole) => whole.binary(op, of[a], of[b]),
            Term::Cast(a, whole) => whole.wrapped(of[a]),
            Term::Union(a, b) => of[a].union(of[b]),
            Term::Below(a, gap, b) => of[a].below(gap, of[b]),
            Term::Above(a, gap, b) => of[a].above(gap, of[b]),
            Term::Except(a, b) => of[a].except(of[b]),
            Term::Multiples(a, zeros) => of[a].multiples(zeros),
        }
    }

    pub fn operands(&mut self) -> Vec<&mut usize> {
        match self {
            Term::Fixed(_) | Term::Builtin(..) | Term::Len(_) | Term::Argument(..) => Vec::new(),
            Term::Cast(a, _) | Term::Multiples(a, _) => vec![a],
            Term::Binary(_, a, b, _)
            | Term::Union(a, b)
            | Term::Below(a, _, b)
            | Term::Above(a, _, b)
            | Term::Except(a, b) => vec![a, b],
        }
    }
}

impl Goal {
    #[inline(always)]
    pub fn holds(self, launch: &(impl Launch + ?Sized), of: &[Interval]) -> bool {
        match self {
            Goal::Ordered(a, gap, b) => of[a].is_below(gap, of[b]),
            Goal::Excludes(a, value) => of[a].excludes(value),
            Goal::EndsWithin(a, b) => of[a].1 <= of[b].1,
            Goal::Multiple(a, zeros) => of[a].0 == of[a].1 && of[a].0.trailing_zeros() >= zeros,
            Goal::Aligned(argument) => launch.address_of(argument).is_multiple_of(16),
        }
    }

    pub fn operands(&mut self) -> Vec<&mut usize> {
        match self {
            Goal::Ordered(a, _, b) | Goal::EndsWithin(a, b) => vec![a, b],
            Goal::Excludes(a, _) | Goal::Multiple(a, _) => vec![a],
            Goal::Aligned(_) => Vec::new(),
        }
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let less = |gap: u8| if gap > 0 { "<" } else { "<=" };
        writeln!(f, "proof {{")?;
        for (number, term) in self.terms.iter().enumerate() {
            write!(f, "    t{number} = ")?;
            match *term {
                Term::Fixed(Interval(low, high)) => writeln!(f, "{low}..={high}"),
                Term::Builtin(builtin, axis) => {
                    writeln!(f, "{}.{}", builtin.name(), ["x", "y", "z"][axis])
                }
                Term::Len(argument) => writeln!(f, "len of argument {argument}"),
                Term::Argument(argument, offset, ty) => {
                    writeln!(f, "{} at byte {offset} of argument {argument}", ty.rust_name())
                }
                Term::Binary(op, a, b, _) => writeln!(f, "{} t{a}, t{b}", op.name()),
                Term::Cast(a, Interval(low, high)) => writeln!(f, "t{a} as {low}..={high}"),
                Term::Union(a, b) => writeln!(f, "t{a} or t{b}"),
                Term::Below(a, gap, b) => writeln!(f, "t{a} where it {} t{b}", less(gap)),
                Term::Above(a, gap, b) => writeln!(f, "t{a} where t{b} {} it", less(gap)),
                Term::Except(a, b) => writeln!(f, "t{a} where it != t{b}"),
                Term::Multiples(a, zeros) => writeln!(f, "t{a} where it % {} == 0", 1u64 << zeros),
            }?;
        }
        for goal in &self.goals {
            match *goal {
                Goal::Ordered(a, gap, b) => writeln!(f, "    require t{a} {} t{b}", less(gap)),
                Goal::Excludes(a, value) => writeln!(f, "    require t{a} != {value}"),
                Goal::EndsWithin(a, b) => writeln!(f, "    require t{a} to end within t{b}"),
                Goal::Multiple(a, zeros) => {
                    writeln!(f, "    require t{a} % {} == 0", 1u64 << zeros)
                }
                Goal::Aligned(argument) => {
                    writeln!(f, "    require argument {argument} to be aligned")
                }
            }?;
        }
        writeln!(f, "}}")
    }
}
