//! Forms of a kernel for the launches that pass a [`Proof`].
//!
//! A form is made for an example of a launch, and relies on all that can be shown of that one. It
//! then serves every launch of which the same can be shown.

mod align;
mod bounds;
mod claims;
mod clamps;
mod context;
mod counted;
mod example;
mod exhaust;
mod gate;
mod halves;
mod hoist_checks;
mod narrow;
mod neighbours;
mod precheck;
mod proof;
mod variables;
mod version;

use std::collections::{HashMap, HashSet};

pub use example::Example;
pub use proof::{Launch, Proof};

use crate::analysis::{Analysed, Hints, Turns};
use crate::kernel::{Kernel, Label, Scalar, Stmt, any_stmt, walk};
use crate::passes::{Pipeline, cancel, count, promote, unroll};
use claims::Claims;

/// What a form is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Any driver. The form only lacks checks.
    Any,
    /// CUDA. The form also has 32-bit indices, wide accesses, and loops that can be unrolled.
    Cuda,
}

impl Pipeline<'_> {
    /// The lean form of an instance, and what a launch must show to run it. There is none if it would
    /// be no leaner.
    pub fn lean(
        &mut self,
        whole: &Analysed,
        target: Target,
        example: &dyn Launch,
    ) -> Option<(Analysed, Proof)> {
        let mut form = Form {
            analysed: whole.clone(),
            turns: whole.loops.turns.clone(),
            hints: Hints::default(),
        };
        self.change("clamps", &mut form, |kernel, _| clamps::run(kernel));
        self.change("cancel", &mut form, |kernel, _| cancel::run(kernel));
        if target == Target::Cuda {
            self.change("count", &mut form, |kernel, form| {
                count::run_on_constants(kernel, &form.analysed.uniformity)
            });
            self.change("unroll", &mut form, |kernel, form| {
                unroll::run(kernel, left_to_compiler(&form.analysed))
            });
            self.change("promote", &mut form, |kernel, _| promote::run(kernel));
        }
        let (found, mut claims) = hoist_checks::run(&form.analysed, Claims::new(example), false);
        if target != Target::Cuda && found.is_empty() {
            return None;
        }
        self.change("hoist_checks", &mut form, |kernel, form| found.apply(kernel, &mut form.turns));
        if target == Target::Cuda {
            self.change("version", &mut form, |kernel, form| {
                version::run(kernel, &form.analysed, &mut form.turns, &mut form.hints)
            });
            self.change("align", &mut form, |kernel, form| {
                align::run(kernel, &form.analysed, &mut claims, &mut form.hints)
            });
            self.change("neighbours", &mut form, |kernel, form| {
                neighbours::run(kernel, &form.hints)
            });
            // A thread that faults still runs the uniform code, if it has barriers to get to.
            let found;
            (found, claims) =
                hoist_checks::run(&form.analysed, claims, !form.analysed.has_barriers);
            self.change("narrow", &mut form, |kernel, form| {
                found.apply(kernel, &mut form.turns);
                let fitting = narrow::chosen(kernel, &found.fits, &form.hints.rare, &mut claims);
                narrow::run(kernel, &fitting, &mut form.hints);
            });
            self.change("halves", &mut form, |kernel, _| halves::shorten(kernel));
            self.change("pairs", &mut form, |kernel, _| halves::pair(kernel));
            self.change("gate", &mut form, |kernel, form| gate::run(kernel, &form.analysed));
        }
        Some((Analysed { hints: form.hints, ..form.analysed }, claims.finish()))
    }

    /// Runs a pass, and analyses the form again if that changes it.
    fn change(
        &mut self,
        name: &'static str,
        form: &mut Form,
        pass: impl FnOnce(&mut Kernel, &mut Form),
    ) {
        let mut kernel = form.analysed.kernel.clone();
        self.run(name, &mut kernel, |kernel| pass(kernel, form));
        if kernel.body != form.analysed.kernel.body {
            let mut quiet = Pipeline::default();
            let var_ranges = quiet.optimise(&mut kernel);
            let has_unchecked = form.analysed.has_unchecked;
            form.analysed = quiet
                .finish(kernel, var_ranges, &HashSet::new())
                .expect("no pass makes anything less uniform");
            form.analysed.has_unchecked = has_unchecked;
        }
        for (label, found) in &mut form.analysed.loops.turns {
            *found = match form.turns.get(label) {
                Some(Turns::Constant(_)) => Turns::Finite.min(*found),
                known => known.map_or(*found, |known| *known.min(found)),
            };
        }
    }
}

struct Form {
    analysed: Analysed,
    /// Its loops make no more turns than these, though that may no longer show.
    turns: HashMap<Label, Turns>,
    hints: Hints,
}

/// All loops but the shortest, and the short ones on numbers that may be packed into words.
fn left_to_compiler(analysed: &Analysed) -> HashSet<Label> {
    let (kernel, mut labels) = (&analysed.kernel, HashSet::new());
    let is_narrow = |stmt: &Stmt| {
        stmt.defines().is_some_and(|value| {
            kernel.type_of(value) != Scalar::Bool && kernel.type_of(value).byte_size() < Some(4)
        })
    };
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Loop(label, body) = stmt {
            let most = if any_stmt(body, &is_narrow) { 16 } else { 4 };
            let is_innermost = !any_stmt(body, &|stmt| matches!(stmt, Stmt::Loop(..)));
            labels.extend(
                (!is_innermost || analysed.turns(*label) > Turns::Few(most)).then_some(*label),
            );
        }
    });
    labels
}
