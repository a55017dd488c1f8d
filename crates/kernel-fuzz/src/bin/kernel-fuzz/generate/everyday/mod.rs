//! Kernels in everyday Rust: enums, patterns, closures, iterators, traits, references and macros.
//!
//! They are composed from [`Rule`]s, whose holes are filled by other rules; see [`holes`].
//!
//! Three things keep every composition valid. Each variable that a hole can see is `Copy`, and no
//! hole assigns to one, so the borrow checker need only accept each rule alone. A hole has no
//! effect and never faults, so it does not matter how often `std` runs a closure. And every type
//! has a total order in which equal values are identical, so an unstable sort has one result.

mod holes;
mod items;
mod iterators;
mod patterns;
mod probes;
mod types;
mod values;

use fastrand::Rng;
use kernel_fuzz::inputs::OWNED;

use super::{Generator, either};
use types::{Bindings, Type};

/// How many probes a kernel has.
const PROBES: [usize; 5] = [2, 2, 3, 3, 4];

/// How many rules, leaves aside, fill the holes of a kernel's probes. Build time grows with it.
const SIZE: usize = 6;

/// The share of kernels, in percent, with a probe that may fault.
const RISKY: u32 = 6;

/// The share with a probe that has a barrier.
const COOPERATIVE: u32 = 20;

/// The type that a rule gives, and its text.
type Rule = (&'static str, &'static str);

/// The numbers that a kernel starts with, and whether each is uniform.
const INPUTS: [(&str, &str, bool); 11] = [
    ("id", "usize", false),
    ("t", "usize", false),
    ("words[id]", "i32", false),
    ("bytes[id]", "u8", false),
    ("order[id]", "u32", false),
    ("records[id].wide", "u64", false),
    ("n", "usize", true),
    ("block", "usize", true),
    ("p.an_u32", "u32", true),
    ("p.an_i64", "i64", true),
    ("p.an_i8", "i8", true),
];

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_uniform: bool,
}

/// What holds at the place being written.
#[derive(Clone, Copy, Default)]
struct Context {
    /// Only uniform values may be used.
    is_uniform: bool,
    /// The kernel's parameters are out of reach.
    in_item: bool,
    /// Closures outlive the variables that they capture.
    must_move: bool,
}

struct Writer {
    rng: Rng,
    /// Innermost last. A name may be there twice.
    scope: Vec<Variable>,
    context: Context,
    items: Vec<String>,
    /// The types that implement `Score`.
    scored: Vec<String>,
    /// How many rules have been expanded, and how many variables bound.
    expansions: usize,
    variables: usize,
}

impl Generator {
    pub fn everyday(&mut self) {
        let mut writer = Writer {
            rng: self.rng.fork(),
            scope: Vec::new(),
            context: Context::default(),
            items: Vec::new(),
            scored: Vec::new(),
            expansions: 0,
            variables: 0,
        };
        let count = self.pick(&PROBES);
        let mut tables: Vec<_> = (0..count).map(|_| self.pick(&probes::THEMES)).collect();
        for (share, table) in [(RISKY, probes::FAULTS), (COOPERATIVE, probes::BARRIERS)] {
            if self.chance(share) {
                tables[self.rng.usize(..count)] = table;
            }
        }
        // The reference has these in an `Rc`, which a `move` closure would take away.
        let mut body = either(
            "",
            "let (bytes, words, reals, records, order) = \
             (&*bytes, &*words, &*reals, &*records, &*order);",
        );
        for (number, table) in tables.into_iter().enumerate() {
            let probe = writer.expand(self.pick(table), Bindings::new(), SIZE.div_ceil(count));
            body += &format!("\n{{\n{probe}\nhashes[{OWNED} * id + {number}] = h;\n}}");
        }
        self.items.extend(writer.items_of(&body).lines().map(String::from));
        body.lines().for_each(|line| self.line(line.trim_start()));
    }
}

impl Writer {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn declare(&mut self, name: &str, ty: &Type) {
        let is_uniform = self.context.is_uniform;
        self.scope.push(Variable { name: name.into(), ty: ty.clone(), is_uniform });
    }

    /// The variables that may be used here, innermost first.
    fn visible(&self, suits: impl Fn(&Type) -> bool) -> Vec<Variable> {
        let mut visible = Vec::new();
        for (at, variable) in self.scope.iter().enumerate().rev() {
            let is_shadowed = self.scope[at + 1..].iter().any(|later| later.name == variable.name);
            let is_allowed = variable.is_uniform || !self.context.is_uniform;
            if is_allowed && !is_shadowed && suits(&variable.ty) {
                visible.push(variable.clone());
            }
        }
        visible
    }

    /// With this chance, a variable that suits. Inner ones are likelier.
    fn variable(&mut self, percent: u32, suits: impl Fn(&Type) -> bool) -> Option<Variable> {
        let mut visible = self.visible(suits);
        visible.truncate(self.rng.usize(1..5));
        (!visible.is_empty() && self.chance(percent)).then(|| self.pick(&visible))
    }

    /// Writes in another context. What is declared there is forgotten afterwards.
    fn within<T>(&mut self, context: Context, write: impl FnOnce(&mut Self) -> T) -> T {
        let (known, outer) = (self.scope.len(), std::mem::replace(&mut self.context, context));
        let written = write(self);
        self.scope.truncate(known);
        self.context = outer;
        written
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.within(self.context, write)
    }

    fn apply(&mut self, rules: &[Rule], ty: &Type, size: usize) -> String {
        let (text, bindings) = self.choose(rules, ty);
        self.expand(text, bindings, size)
    }

    /// One of the rules that give `ty`. Those that give any type would crowd out the rest.
    fn choose(&mut self, rules: &[Rule], ty: &Type) -> (&'static str, Bindings) {
        let (general, special): (Vec<_>, Vec<_>) = rules
            .iter()
            .filter(|(_, text)| !(self.context.in_item && items::needs_kernel(text)))
            .filter_map(|&(gives, text)| Some((gives, text, Type::parse(gives).unify(ty)?)))
            .partition(|&(gives, ..)| gives == "T");
        let is_special = general.is_empty() || !special.is_empty() && self.chance(55);
        let (_, text, bindings) = self.pick(if is_special { &special } else { &general });
        (text, bindings)
    }
}
