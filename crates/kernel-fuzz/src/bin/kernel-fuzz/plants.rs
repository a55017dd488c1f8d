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
    package: &'static str,
    shows: Shows,
}

/// Which compiled code a fault changes.
#[derive(Clone, Copy, PartialEq)]
enum Shows {
    Anywhere,
    InC,
    OnHost,
}

const IR: &str = "streamexecutor-ir";
const RUNTIME: &str = "streamexecutor";

const PLANTS: [Plant; 18] = [
    // Lanes that are switched off take an assignment too.
    Plant {
        patch: Patch {
            name: "unmasked-set",
            file: "analysis/uniformity/mod.rs",
            right: "self.masked_sets.contains(&(var, value))",
            wrong: "false",
        },
        package: IR,
        shows: Shows::Anywhere,
    },
    // `a <= b` is taken for `a < b`.
    Plant {
        patch: Patch {
            name: "narrow-range",
            file: "analysis/ranges.rs",
            right: "self.range(a).below(gap, self.range(b))",
            wrong: "self.range(a).below(1, self.range(b))",
        },
        package: IR,
        shows: Shows::Anywhere,
    },
    // An index that may equal the length loses its check.
    Plant {
        patch: Patch {
            name: "dropped-check",
            file: "analysis/ranges.rs",
            right: "self.is_less(index, len)",
            wrong: "self.is_at_most(index, len)",
        },
        package: IR,
        shows: Shows::Anywhere,
    },
    // A ramp that has wrapped is taken to stay a ramp in a wider type.
    Plant {
        patch: Patch {
            name: "widened-ramp",
            file: "analysis/uniformity/expressions.rs",
            right: "self.kernel.type_of(a).int_bits()?",
            wrong: "64",
        },
        package: IR,
        shows: Shows::Anywhere,
    },
    // A variable is read again after a barrier instead of its old value being carried.
    Plant {
        patch: Patch {
            name: "stale-region",
            file: "analysis/schedule/mod.rs",
            right: "!open.reads.contains(&Node::Var(*var))",
            wrong: "true",
        },
        package: IR,
        shows: Shows::Anywhere,
    },
    // A launch is let off its checks when an index may equal the length.
    Plant {
        patch: Patch {
            name: "loose-proof",
            file: "lean/hoist_checks.rs",
            right: "Goal::Ordered(index, gap, len)",
            wrong: "Goal::Ordered(index, 0, len)",
        },
        package: IR,
        shows: Shows::InC,
    },
    // C's signed arithmetic stands in for wrapping arithmetic.
    Plant {
        patch: Patch {
            name: "signed-overflow",
            file: "c/values.rs",
            right: "ty.is_unsigned() && ty.int_bits() >= Some(32)",
            wrong: "ty.int_bits() >= Some(32)",
        },
        package: IR,
        shows: Shows::InC,
    },
    // A guess holds even where the index wraps before it is widened.
    Plant {
        patch: Patch {
            name: "unfounded-guess",
            file: "host/guesses.rs",
            right: "Some(Premise::Unwrapped(a))",
            wrong: "Some(Premise::None)",
        },
        package: IR,
        shows: Shows::OnHost,
    },
    // A number of 33 bits is taken to fit in 32.
    Plant {
        patch: Patch {
            name: "loose-narrowing",
            file: "host/narrow.rs",
            right: "range.1 <= u32::MAX.into()",
            wrong: "range.1 < 1 << 33",
        },
        package: IR,
        shows: Shows::OnHost,
    },
    // A load joins a strip that was read before a store to its place.
    Plant {
        patch: Patch {
            name: "stale-strip",
            file: "host/strips.rs",
            right: "clashes(&near.stale)",
            wrong: "false",
        },
        package: IR,
        shows: Shows::OnHost,
    },
    // A strip that only starts in a slice is taken to end in it, and loses its checks.
    Plant {
        patch: Patch {
            name: "overhanging-strip",
            file: "codegen/lanes/strips.rs",
            right: "area.bytes.saturating_sub(tail - 1)",
            wrong: "area.bytes",
        },
        package: RUNTIME,
        shows: Shows::OnHost,
    },
    // A gathered strip is read whole, even where that runs past the slice.
    Plant {
        patch: Patch {
            name: "overread-strip",
            file: "codegen/lanes/strips.rs",
            right: "width(WORDS) - 1",
            wrong: "4 * WORDS - 1",
        },
        package: RUNTIME,
        shows: Shows::OnHost,
    },
    // The ends of a range are compared in the first lane alone.
    Plant {
        patch: Patch {
            name: "crossed-range",
            file: "codegen/host/gang.rs",
            right: "is_ordered(ends.0, ends.1)",
            wrong: "true",
        },
        package: RUNTIME,
        shows: Shows::OnHost,
    },
    // The lanes of a gang are taken to agree after a shift that is too short.
    Plant {
        patch: Patch {
            name: "split-gang",
            file: "analysis/uniformity/expressions.rs",
            right: "amount >= ALIGNED.into()",
            wrong: "amount >= 1",
        },
        package: IR,
        shows: Shows::OnHost,
    },
    // A loop whose end has wrapped runs all the same.
    Plant {
        patch: Patch {
            name: "wrapped-count",
            file: "passes/count.rs",
            right: "Expr::Compare(CompareOp::Le, start, room)",
            wrong: "Expr::Compare(CompareOp::Le, start, greatest)",
        },
        package: IR,
        shows: Shows::OnHost,
    },
    // A variable that is read after a branch is set in the lanes that did not take it.
    Plant {
        patch: Patch {
            name: "late-read",
            file: "analysis/uniformity/mod.rs",
            right: "self.last_read[var.0] > scope.end",
            wrong: "scope.label.is_some() && self.last_read[var.0] > scope.end",
        },
        package: IR,
        shows: Shows::OnHost,
    },
    // Transposed code is given the grid as it was launched.
    Plant {
        patch: Patch {
            name: "half-transposed",
            file: "codegen/abi.rs",
            right: "self.grid.swap(0, 1)",
            wrong: "()",
        },
        package: RUNTIME,
        shows: Shows::OnHost,
    },
    // The form for single threads lacks its last statement.
    Plant {
        patch: Patch {
            name: "short-single",
            file: "host/mod.rs",
            right: "analysed.uniformity.reduce_to_one_lane()",
            wrong: "analysed.uniformity.reduce_to_one_lane(); analysed.kernel.body.pop();",
        },
        package: IR,
        shows: Shows::OnHost,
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
    let patches = PLANTS.iter().map(|plant| (plant.package, &plant.patch));
    let in_macros = misreadings::patches().map(|patch| ("streamexecutor-macros", patch));
    let mut toolchain = patch::build(workspace, patches.chain(in_macros))?;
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
            Target::Baseline | Target::Avx2 | Target::Avx512 => self.shows != Shows::InC,
            Target::Opencl | Target::Cuda => self.shows != Shows::OnHost,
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
