//! The passes and analyses that only the host's code needs. The macro runs them.

mod blocks;
mod demote;
mod flatten;
mod guesses;
mod hoist;
mod irregular;
mod join;
mod lockstep;
mod motion;
mod narrow;
mod pairs;
mod repeat;
mod reuse;
mod rounds;
mod strips;
mod transpose;
mod unmask;

pub use crate::analysis::linear::GENERIC_BYTES;
pub use crate::passes::copy::cost;
pub use guesses::{Guess, Guesses, Premise};
pub use motion::FAR;
pub use strips::{Member, Strip};

use std::collections::HashSet;

use crate::analysis::{Analysed, Dependence, Level, Refusal, Schedule, Uniformity, linear};
use crate::kernel::{Kernel, Mem, Node, Stmt, Value, any_stmt};
use crate::passes::{Pipeline, cancel, count, promote, shuffles, unroll};

/// A kernel as the host runs it.
pub struct Optimised {
    /// The kernel, with what every target knows about it.
    pub analysed: Analysed,
    /// Which of its varying integers are affine in most gangs.
    pub guesses: Guesses,
    dependence: Dependence,
}

impl Optimised {
    fn of(analysed: Analysed) -> Self {
        let Analysed { kernel, uniformity, definitions, .. } = &analysed;
        let dependence = Dependence::of(kernel);
        let guesses = Guesses::of(kernel, uniformity, definitions, &dependence);
        Self { analysed, guesses, dependence }
    }

    /// The kernel, cut at its barriers and where gangs take turns.
    pub fn schedule(&self) -> Schedule {
        Schedule::of(&self.analysed, Some(self))
    }

    /// Whether every instruction set gives the same bits.
    pub fn is_exact(&self) -> bool {
        let is_inexact =
            |stmt: &Stmt| matches!(stmt, Stmt::Let(_, expr) if expr.is_transcendental());
        !self.analysed.kernel.fast_math && !any_stmt(&self.analysed.kernel.body, &is_inexact)
    }

    /// Whether regions use a thread's array where it is kept between them. One whose length only
    /// rustc knows was not promoted, so they work on a copy that LLVM may keep in registers.
    pub fn is_kept_in_place(&self, array: Mem) -> bool {
        linear::known_len(&self.analysed.kernel.memories[array.0].layout).is_some()
    }

    /// Whether it varies, and is not even guessed to be affine.
    fn is_unordered(&self, value: Value) -> bool {
        self.analysed.uniformity.value(value) == Level::Varying
            && self.guesses.get(Node::Value(value)).is_none()
    }

    /// The stride that a value has or is guessed to have, if it is a constant.
    pub fn stride(&self, value: Value) -> Option<i64> {
        self.guesses.stride(&self.analysed.kernel, &self.analysed.uniformity, value)
    }
}

/// What the host compiles of a kernel.
pub struct Forms {
    /// For vectors of any width.
    pub gangs: Optimised,
    /// For one thread at a time, if that may be faster and gives the same bits. Nothing in it varies.
    pub single: Option<Optimised>,
}

impl Pipeline<'_> {
    /// Optimises a kernel further, for the host. No pass makes anything less uniform, so a kernel
    /// that has been analysed is not refused.
    pub fn for_host(&mut self, analysed: Analysed) -> Result<Forms, Refusal> {
        let mut kernel = analysed.kernel;
        if kernel.has_warps() {
            self.run("shuffles", &mut kernel, shuffles::by_lane);
        }
        self.run("blocks", &mut kernel, blocks::run);
        self.run("cancel", &mut kernel, cancel::run);
        self.optimise(&mut kernel);
        let uniformity = Uniformity::of(&kernel, &HashSet::new())?;
        self.run("count", &mut kernel, |kernel| count::run(kernel, &uniformity));
        // What is left to a loop's end is now a difference of counters.
        self.run("cancel", &mut kernel, cancel::run);
        let in_step = lockstep::loops(&kernel);
        self.run("unroll", &mut kernel, |kernel| unroll::run(kernel, in_step));
        self.optimise(&mut kernel);
        self.run("promote", &mut kernel, promote::run);
        self.optimise(&mut kernel);
        self.run("flatten", &mut kernel, flatten::run);
        let flat = Optimised::of(self.settle(kernel)?);
        let reused = self.step("reuse", flat, reuse::run)?;
        let plain = self.step("hoist", reused, hoist::run)?;

        let single = (plain.is_irregular() && plain.is_exact()).then(|| {
            let mut analysed = plain.analysed.clone();
            analysed.uniformity.reduce_to_one_lane();
            Optimised::of(analysed)
        });
        let repeated = self.step("repeat", plain, repeat::run)?;
        let joined = self.step("join", repeated, join::run)?;
        let narrowed = self.step("narrow", joined, narrow::run)?;
        Ok(Forms { gangs: self.step("unmask", narrowed, unmask::run)?, single })
    }

    /// The forms of the kernel with x and y swapped, if it then gathers less than half as much.
    pub fn transposed_for_host(&mut self, kernel: &Kernel) -> Result<Option<Forms>, Refusal> {
        let Some(transposed) = transpose::of(kernel) else { return Ok(None) };
        let mut weigh = |kernel: Kernel| {
            let optimised = Optimised::of(self.settle(kernel)?);
            Ok((optimised.far_accesses(&optimised.analysed.kernel.body), optimised.analysed))
        };
        let (before, _) = weigh(kernel.clone())?;
        if before == 0 {
            return Ok(None);
        }
        let (after, analysed) = weigh(transposed)?;
        (after < before.div_ceil(2)).then(|| self.for_host(analysed)).transpose()
    }

    /// Runs a pass that needs the analyses, and makes them again if it changes the kernel.
    fn step(
        &mut self,
        name: &'static str,
        before: Optimised,
        pass: fn(&mut Kernel, &Optimised),
    ) -> Result<Optimised, Refusal> {
        let mut kernel = before.analysed.kernel.clone();
        self.run(name, &mut kernel, |kernel| pass(kernel, &before));
        if kernel.body == before.analysed.kernel.body {
            return Ok(before);
        }
        Ok(Optimised::of(self.settle(kernel)?))
    }

    fn settle(&mut self, mut kernel: Kernel) -> Result<Analysed, Refusal> {
        let var_ranges = self.optimise(&mut kernel);
        let demoted = demote::of(&kernel);
        self.finish(kernel, var_ranges, &demoted)
    }
}
