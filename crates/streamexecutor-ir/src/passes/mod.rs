//! The passes, one to a file, and the order in which they run.

mod dead_code;
mod early_exits;
mod fold;
mod hoist_checks;
mod proof;
mod simplify;
mod specialise;
mod split_arrays;
mod strip_debug;

use std::collections::HashSet;

pub use proof::{Launch, Proof};
pub use specialise::{Instance, specialise};

use crate::analysis::termination::Loops;
use crate::analysis::{Analysed, Refusal, Uniformity};
use crate::interval::Interval;
use crate::kernel::{Kernel, Node, Stmt, any_stmt};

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
    /// reached by the whole block.
    ///
    /// An instance starts from what was found for all, so it is never refused unless they are.
    pub fn analyse(
        &mut self,
        mut kernel: Kernel,
        instance: Option<&Instance>,
    ) -> Result<Analysed, Refusal> {
        self.show("lower", &kernel);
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
        self.finish(kernel, var_ranges, &HashSet::new())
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
        Ok(Analysed { kernel, uniformity, definitions, has_barriers, var_ranges, loops })
    }

    /// The form of an instance without the checks that a launch can make once for all its threads,
    /// if there are any, and what the launch must show.
    pub fn hoist_checks(&mut self, whole: &Analysed) -> Option<(Analysed, Proof)> {
        let mut lean = whole.clone();
        let proof = hoist_checks::run(&mut lean);
        self.show("hoist_checks", &lean.kernel);
        (!proof.goals.is_empty()).then_some((lean, proof))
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

    fn show(&mut self, pass: &'static str, kernel: &Kernel) {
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
