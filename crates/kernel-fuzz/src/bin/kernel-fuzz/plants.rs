//! Shows that the check can fail, by running it against a copy of the compiler with known faults.

use std::path::Path;

use crate::batch::Batch;
use crate::patch::{self, Patch};
use crate::target::Target;
use crate::toolchain::Toolchain;
use crate::{Options, Result, misreadings};

/// A miscompile that random kernels must find.
struct Plant {
    patch: Patch,
    /// Whether it changes only the C, so that no host target can see it.
    is_in_c: bool,
}

const PLANTS: [Plant; 7] = [
    // Lanes that are switched off take an assignment too.
    Plant {
        patch: Patch {
            name: "unmasked-set",
            file: "analysis/uniformity.rs",
            right: "self.masked_sets.contains(&(var, value))",
            wrong: "false",
        },
        is_in_c: false,
    },
    // `a <= b` is taken for `a < b`.
    Plant {
        patch: Patch {
            name: "narrow-range",
            file: "analysis/ranges.rs",
            right: "self.range(a).below(gap, self.range(b))",
            wrong: "self.range(a).below(1, self.range(b))",
        },
        is_in_c: false,
    },
    // An index that may equal the length loses its check.
    Plant {
        patch: Patch {
            name: "dropped-check",
            file: "analysis/ranges.rs",
            right: "self.is_less(index, len)",
            wrong: "self.is_at_most(index, len)",
        },
        is_in_c: false,
    },
    // A ramp that has wrapped is taken to stay a ramp in a wider type.
    Plant {
        patch: Patch {
            name: "widened-ramp",
            file: "analysis/uniformity.rs",
            right: "self.kernel.type_of(a).int_bits()?",
            wrong: "64",
        },
        is_in_c: false,
    },
    // A variable is read again after a barrier instead of its old value being carried.
    Plant {
        patch: Patch {
            name: "stale-region",
            file: "analysis/schedule.rs",
            right: "!open.reads.contains(&Node::Var(*var))",
            wrong: "true",
        },
        is_in_c: false,
    },
    // A launch is let off its checks when an index may equal the length.
    Plant {
        patch: Patch {
            name: "loose-proof",
            file: "passes/hoist_checks.rs",
            right: "Goal::Ordered(useful(a)?, 1, useful(b)?)",
            wrong: "Goal::Ordered(useful(a)?, 0, useful(b)?)",
        },
        is_in_c: true,
    },
    // C's signed arithmetic stands in for wrapping arithmetic.
    Plant {
        patch: Patch {
            name: "signed-overflow",
            file: "c/values.rs",
            right: "ty.is_unsigned() && ty.int_bits() >= Some(32)",
            wrong: "ty.int_bits() >= Some(32)",
        },
        is_in_c: true,
    },
];

pub fn check(workspace: &Path, options: &Options, names: &[String]) -> Result<()> {
    let known: Vec<_> =
        PLANTS.iter().map(|plant| plant.patch.name).chain(["misreadings"]).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("there is no plant `{name}`; choose from {known:?}").into());
    }
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let targets = options.supported_targets()?;
    let patches = PLANTS.iter().map(|plant| &plant.patch);
    let mut toolchain = patch::build(workspace, patches, misreadings::patches())?;
    for plant in PLANTS.iter().filter(|plant| is_wanted(plant.patch.name)) {
        let targets = targets.iter().copied().filter(|&target| plant.shows_on(target));
        plant.catch(&mut toolchain, options, &targets.collect::<Vec<_>>())?;
    }
    if is_wanted("misreadings") {
        misreadings::check(&mut toolchain)?;
    }
    Ok(toolchain.remove_scratch()?)
}

impl Plant {
    fn shows_on(&self, target: Target) -> bool {
        match target {
            Target::Baseline | Target::Avx2 | Target::Avx512 => !self.is_in_c,
            Target::Opencl | Target::Cuda => true,
            // It interprets the IR before any pass.
            Target::Debug => false,
        }
    }

    /// Finds a kernel that runs wrongly with the fault, and rightly without it.
    fn catch(
        &self,
        toolchain: &mut Toolchain,
        options: &Options,
        targets: &[Target],
    ) -> Result<()> {
        if targets.is_empty() {
            return Err(
                format!("none of these targets can show plant `{}`", self.patch.name).into()
            );
        }
        for seeds in options.batches() {
            toolchain.plants = vec![self.patch.name];
            let failures = Batch::check(toolchain, seeds, options.opt_level, targets)?.failures;
            toolchain.plants.clear();
            for failure in failures {
                let (seed, Some(target)) = (failure.seed, failure.target) else { continue };
                if Batch::check(toolchain, seed..seed + 1, options.opt_level, &[target])?
                    .failures
                    .is_empty()
                {
                    println!(
                        "{}: caught by seed {seed} on {target}: {}",
                        self.patch.name, failure.reason
                    );
                    return Ok(());
                }
            }
        }
        Err(format!("plant `{}` was not caught by seeds {:?}", self.patch.name, options.seeds)
            .into())
    }
}
