//! Guards with side effects, behind alternatives that overlap.

use super::{Generator, Ty};

impl Generator {
    pub(super) fn probe_guards(&mut self) {
        let (bump, a, b) = (self.bump_function(), self.any_below(4), self.any_below(4));
        self.line(format!("let (mut calls, mut parts) = (0u32, ({a}, [{b}, 2], 0u32));"));
        if self.chance(20) {
            let (pattern, guard) = (self.alternatives(), self.guard(&bump, true));
            self.line(format!("let arm = matches!(parts, {pattern} if {guard}) as u32;"));
        } else {
            let scrutinee = self.pick(&["parts", "parts", "*&mut parts", "({ parts })"]);
            self.line(format!("let arm = match {scrutinee} {{"));
            // Beyond eight arms, a `match` is lowered in another way.
            for arm in 0..self.pick(&[1, 2, 3, 9]) {
                // A guard may write to the last part unless something has borrowed it.
                let binds = self.chance(30);
                let guard = self.guard(&bump, !binds && !scrutinee.starts_with('*'));
                let line = match binds {
                    true => format!("({}, _, last) if {guard} => last * 100 + {arm},", self.part()),
                    false => format!("{} if {guard} => {arm},", self.alternatives()),
                };
                self.line(line);
            }
            self.line("(_, _, last) => last * 100 + 50,");
            self.line("};");
        }
        self.record("(arm + 1000 * calls + 100_000 * parts.2)", Ty::U32);
    }

    fn guard(&mut self, bump: &str, may_write_parts: bool) -> String {
        let counter = if may_write_parts && self.chance(50) { "parts.2" } else { "calls" };
        format!("{bump}(&mut {counter}) % {} == 0", self.rng.u8(2..9))
    }

    fn alternatives(&mut self) -> String {
        let cases = (0..self.rng.u8(1..4)).map(|_| {
            format!("({}, [{}, {}], _)", self.part(), self.part(), self.pick(&["_", "2 | _"]))
        });
        cases.collect::<Vec<_>>().join(" | ")
    }

    /// A pattern for a number below four.
    fn part(&mut self) -> String {
        let cases = (0..self.pick(&[1, 1, 2, 3]))
            .map(|_| self.pick(&["_", "_", "0", "1", "3", "0..=2", "1..3", "(2..)"]));
        cases.collect::<Vec<_>>().join(" | ")
    }
}
