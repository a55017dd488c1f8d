//! Statements that aim at the front end: at what Rust's names, types and evaluation order mean.
//!
//! Each is written so that a wrong reading changes the thread's hash. The generator need not know
//! the right reading, since rustc compiles the reference.

mod effects;
mod guards;
mod impls;
mod iterators;
mod literals;
mod shadowing;

use super::{Generator, Ty};

/// Seeds from this one up have these statements too. Those below aim at the optimiser alone.
pub const FIRST_SEED: u64 = 1_000_000;

impl Generator {
    pub fn probe_language(&mut self) {
        self.line("{");
        match self.rng.u8(..8) {
            0 => self.probe_literals(),
            1 => self.probe_effects(),
            2 => self.probe_guards(),
            3 | 4 => self.probe_iterators(),
            5 => self.probe_shadowing(),
            6 => self.probe_methods(),
            _ => self.probe_operators(),
        }
        self.line("}");
    }

    /// A `usize` below `limit`, which may or may not differ between threads.
    fn any_below(&mut self, limit: usize) -> String {
        let spread = self.spread();
        self.small(spread, limit)
    }

    fn any_word(&mut self) -> String {
        let spread = self.spread();
        self.expr(Ty::U32, spread, 0)
    }

    /// Writes a function that adds one to a `u32` and gives the sum, and returns its name.
    fn bump_function(&mut self) -> String {
        let name = self.name("bump");
        self.items.push(format!("fn {name}(n: &mut u32) -> u32 {{ *n += 1; *n }}"));
        name
    }
}
