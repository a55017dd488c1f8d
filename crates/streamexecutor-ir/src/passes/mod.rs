//! The passes, one to a file, and the order in which they run.

pub(crate) mod cancel;
pub(crate) mod copy;
pub(crate) mod count;
pub(crate) mod dead_code;
mod early_exits;
mod emulate_warps;
mod fast_math;
mod fold;

pub(crate) mod polynomial;
pub(crate) mod promote;
pub(crate) mod shuffles;
mod simplify;
mod specialise;
mod split_arrays;
mod strip_debug;
pub(crate) mod unroll;

use std::collections::HashSet;

pub use specialise::{Instance, specialise};

use crate::analysis::termination::Loops;
use crate::analysis::{Analysed, Hints, Refusal, Turns, Uniformity};
use crate::interval::Interval;
use crate::kernel::{Kernel, Len, Node, Stmt, any_stmt};

/// Is given the name of each pass, and the kernel as it left it.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Kernel);

/// Runs passes.
#[derive(Default)]
pub struct Pipeline<'a> {
    observer: Option<Observer<'a>>,
}

impl<'a> Pipeline<'a> {
    /// A pipeline that shows its work.
    pub fn observed(observer: Observer<'a>) -> Self {
        Self { observer: Some(observer) }
    }

    /// Optimises a kernel, for one instance or for all, and refuses it if a barrier may not be
    /// reached by the whole block, or a warp call by the whole warp.
    ///
    /// An instance starts from what was found for all, so it is never refused unless they are.
    pub fn analyse(
        &mut self,
        mut kernel: Kernel,
        instance: Option<&Instance>,
    ) -> Result<Analysed, Refusal> {
        self.show("lower", &kernel);
        let has_unchecked = strip_debug::drops_an_index_check(&kernel);
        self.run("strip_debug", &mut kernel, strip_debug::run);
        let mut var_ranges = self.optimise(&mut kernel);
        if let Some(instance) = instance.filter(|_| kernel.is_generic()) {
            self.run("specialise", &mut kernel, |kernel| specialise(kernel, instance));
            var_ranges = self.optimise(&mut kernel);
        }
        if any_stmt(&kernel.body, &Stmt::is_barrier)
            && Uniformity::of(&kernel, &HashSet::new()).is_err()
        {
            self.run("split_arrays", &mut kernel, split_arrays::run);
            var_ranges = self.optimise(&mut kernel);
        }
        if any_stmt(&kernel.body, &Stmt::is_warp_call) {
            let warps = self.for_warps(&mut kernel)?;
            self.run("early_exits", &mut kernel, |kernel| early_exits::run(kernel, &warps));
            var_ranges = self.optimise(&mut kernel);
        }
        if kernel.fast_math {
            self.run("fast_math", &mut kernel, fast_math::run);
            var_ranges = self.optimise(&mut kernel);
        }
        Ok(Analysed { has_unchecked, ..self.finish(kernel, var_ranges, &HashSet::new())? })
    }

    /// Finds what is the same throughout a warp, in a kernel that has been optimised.
    fn for_warps(&mut self, kernel: &mut Kernel) -> Result<Uniformity, Refusal> {
        Uniformity::of_warps(kernel).or_else(|_| {
            self.run("split_arrays", kernel, split_arrays::run);
            self.optimise(kernel);
            Uniformity::of_warps(kernel)
        })
    }

    /// Adds to a kernel, as it was lowered, what it takes for whole warps to reach its warp calls.
    ///
    /// A shuffle that decides that gets a check, since without its lane each would keep its own
    /// value. If that is not enough and only rustc knows the block, the kernel becomes
    /// [`is_warp_wide`](Kernel::is_warp_wide), which the caller must then enforce.
    pub fn secure_warps(&mut self, kernel: &mut Kernel) {
        if !any_stmt(&kernel.body, &Stmt::is_warp_call) {
            return;
        }
        let mut refused = |kernel: &Kernel| {
            let mut copy = kernel.clone();
            strip_debug::run(&mut copy);
            self.optimise(&mut copy);
            self.for_warps(&mut copy).is_err().then_some(copy)
        };
        let Some(optimised) = refused(kernel) else { return };
        let steering = shuffles::steering(&optimised);
        shuffles::check(kernel, |site| steering.contains(&site));
        kernel.is_warp_wide =
            matches!(kernel.block, Some([Len::Symbolic(_), ..])) && refused(kernel).is_some();
    }

    /// The form of an instance in which collectives stand for its warp calls.
    pub fn emulate_warps(&mut self, native: &Analysed) -> Analysed {
        let mut kernel = native.kernel.clone();
        self.run("shuffles", &mut kernel, shuffles::by_lane);
        let analysed = Uniformity::of(&kernel, &HashSet::new()).and_then(|uniformity| {
            self.run("emulate_warps", &mut kernel, |kernel| {
                emulate_warps::run(kernel, &uniformity)
            });
            self.run("dead_code", &mut kernel, dead_code::run);
            let var_ranges = kernel.vars.iter().map(|var| Some(Interval::of(var.ty))).collect();
            self.finish(kernel, var_ranges, &HashSet::new())
        });
        let mut emulated = analysed.expect("its collectives stand where the whole block gets to");
        // The flags hide why its loops end.
        for (label, turns) in &mut emulated.loops.turns {
            *turns = match native.turns(*label) {
                Turns::Constant(_) => Turns::Finite,
                known => known,
            };
        }
        emulated
    }

    /// Analyses a kernel that has been optimised. What is `demoted` does not count as uniform.
    pub(crate) fn finish(
        &mut self,
        mut kernel: Kernel,
        var_ranges: Vec<Option<Interval>>,
        demoted: &HashSet<Node>,
    ) -> Result<Analysed, Refusal> {
        let loops = Loops::of(&kernel, &var_ranges);
        let mut uniformity = Uniformity::of(&kernel, demoted)?;
        let has_barriers = any_stmt(&kernel.body, &Stmt::is_barrier);
        if has_barriers {
            self.run("early_exits", &mut kernel, |kernel| early_exits::run(kernel, &uniformity));
            uniformity = Uniformity::of(&kernel, demoted)?;
        }
        let definitions = kernel.definitions();
        Ok(Analysed {
            kernel,
            uniformity,
            definitions,
            has_barriers,
            has_unchecked: false,
            var_ranges,
            loops,
            hints: Hints::default(),
        })
    }

    pub(crate) fn optimise(&mut self, kernel: &mut Kernel) -> Vec<Option<Interval>> {
        self.run("simplify", kernel, simplify::run);
        let var_ranges = self.run("fold", kernel, fold::run);
        self.run("simplify", kernel, simplify::run);
        self.run("dead_code", kernel, dead_code::run);
        var_ranges
    }

    pub(crate) fn run<T>(
        &mut self,
        name: &'static str,
        kernel: &mut Kernel,
        pass: impl FnOnce(&mut Kernel) -> T,
    ) -> T {
        let result = pass(kernel);
        self.show(name, kernel);
        result
    }

    pub(crate) fn show(&mut self, pass: &'static str, kernel: &Kernel) {
        if cfg!(feature = "validate-passes")
            && let Err(invalid) = kernel.validate()
        {
            panic!("after `{pass}`, {invalid}\n{kernel}");
        }
        if let Some(observer) = &mut self.observer {
            observer(pass, kernel);
        }
    }
}
