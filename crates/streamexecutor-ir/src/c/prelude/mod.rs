//! The definitions that go in front of a kernel's function.
//!
//! Every `se_*` name that the text uses gets its definition, so a source holds only what it needs.

mod atomics;
mod block;
mod fast_math;
mod gate;
mod halves;
mod loads;
mod number;
mod operations;
mod pocl;
mod rusticl;
mod variants;
mod warp;
mod without_warps;

use std::collections::HashSet;

pub use number::Number;

use super::{Dialect, Source};
use crate::kernel::Kernel;

/// What the definitions depend on.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub dialect: Dialect,
    /// Whether the device has warps, or sub-groups that serve as those.
    pub has_warps: bool,
    pub kernel: &'a Kernel,
}

/// The whole translation unit for a kernel's function.
pub fn around(kernel: &str, target: Target<'_>, entry: String) -> Source {
    let mut prelude = Prelude { target, seen: HashSet::new(), text: String::new() };
    prelude.define_names_in(kernel);

    let needs_f64 = prelude.seen.contains("f64");
    let needs_atomics64 = prelude.seen.iter().any(|name| atomics::is_64_bit(name));
    let mut text = String::new();
    if target.dialect == Dialect::OpenCl {
        text += "#pragma OPENCL FP_CONTRACT OFF\n";
        for (needed, extension) in [(needs_f64, "fp64"), (needs_atomics64, "int64_base_atomics")] {
            if needed {
                text += &format!("#pragma OPENCL EXTENSION cl_khr_{extension} : enable\n");
            }
        }
    }
    text += &format!("{}\n{kernel}", prelude.text);
    let can_fault = gate::is_needed(|name| prelude.seen.contains(name));
    Source {
        text,
        entry,
        needs_f64,
        needs_atomics64,
        needs_fence: prelude.seen.contains("SE_FENCE"),
        can_fault,
    }
}

impl Dialect {
    fn function(self, signature: &str, body: &str) -> String {
        // If a function that is given a kernel's shared array stays out of line, PoCL 3.1 lets it
        // use one array for all blocks.
        let qualifiers = self.pick(
            "static __device__ __forceinline__",
            "static inline __attribute__((always_inline))",
        );
        format!("{qualifiers} {signature} {{\n    {}\n}}", body.trim().replace('\n', "\n    "))
    }
}

struct Prelude<'a> {
    target: Target<'a>,
    seen: HashSet<String>,
    text: String,
}

impl Prelude<'_> {
    fn define_names_in(&mut self, code: &str) {
        let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())) {
            if !self.seen.contains(name)
                && self.seen.insert(name.into())
                && let Some(definition) = self.definition(name)
            {
                self.define_names_in(&definition);
                self.text += &definition;
                self.text += "\n";
            }
        }
    }

    /// None for a name that is not the prelude's.
    fn definition(&self, name: &str) -> Option<String> {
        let target @ Target { dialect, has_warps, kernel } = self.target;
        if let Some(number) = Number::named(name) {
            return Some(format!("typedef {} {name};", number.c_type(dialect)));
        }
        if let Some(definition) = variants::define(name) {
            return Some(definition);
        }
        let support = block::support(name, target).or_else(|| gate::define(name, dialect));
        let support = support
            .or_else(|| warp::support(name, target))
            .or_else(|| atomics::fence(name, dialect))
            .or_else(|| halves::define(name));
        support.or_else(|| pocl::define(name)).or_else(|| rusticl::define(name)).or_else(|| {
            let (operation, ty) = name.strip_prefix("se_")?.rsplit_once('_')?;
            let ty = Number::named(ty)?;
            match operation.split_once('_') {
                Some((space @ ("global" | "shared"), op)) => {
                    atomics::define(name, space, op, ty, dialect)
                }
                Some(("block", op)) if has_warps => block::collective(name, op, ty, dialect),
                Some((group @ ("block" | "warps"), op)) => {
                    without_warps::define(name, group == "block", op, ty, target)
                }
                Some(("if", space)) => loads::predicated(name, space, ty),
                Some(("warp", op)) => warp::define(name, op, ty, dialect),
                _ if kernel.fast_math
                    && let Some(fast) = fast_math::define(name, operation, ty, dialect) =>
                {
                    Some(fast)
                }
                _ => operations::define(name, operation, ty, dialect),
            }
        })
    }
}
