//! Kernels whose warps go their own ways, with fences, and with loops on indices from memory.

use super::Spread::Varying;
use super::{Generator, Ty, either};

fn call(text: String) -> String {
    text + &either("", ".await")
}

impl Generator {
    pub fn warps(&mut self) {
        if self.cooperates {
            self.declare_exchanges();
        }
        self.line(format!("let mut lanes = shared::<[u64; {}]>();", self.most_threads()));
        let known = self.function.locals.len();
        for _ in 0..self.rng.u8(3..7) {
            match self.cooperates && self.chance(30) {
                true => self.cooperate(),
                false => self.warp_statement(0),
            }
        }
        self.record_since(known);
        self.line("hashes[id] = h;");
        if self.chance(35) {
            self.finish_in_last_thread();
        }
    }

    /// A number below `limit` that is the same throughout a warp.
    fn of_warp(&mut self, limit: usize) -> String {
        let text = match self.rng.u8(..7) {
            0 => "warp_idx()".into(),
            1 => "(warp_idx() + block + n)".into(),
            2 => "(order[warp_idx()] as usize)".into(),
            3 => format!(
                "({}.count_ones() as usize)",
                call(format!("warp_ballot({})", self.condition(Varying, 0)))
            ),
            4 => call(format!("warp_max({})", self.small(Varying, 9))),
            5 => call(format!("warp_shuffle({}, 0)", self.small(Varying, 9))),
            _ => format!("({} as usize)", call("warp_sum(h as u32)".into())),
        };
        format!("{text} % {limit}")
    }

    fn warp_statements(&mut self, depth: u32) {
        let known = self.function.locals.len();
        (0..self.rng.u8(1..4)).for_each(|_| self.warp_statement(depth + 1));
        self.record_since(known);
    }

    fn warp_statement(&mut self, depth: u32) {
        match self.rng.u8(..20) {
            0..=2 if depth < 2 => {
                let choice = self.of_warp(3);
                self.line(format!("if {choice} != 1 {{"));
                self.warp_statements(depth);
                if self.chance(50) {
                    self.line("} else {");
                    self.warp_statements(depth);
                }
                self.line("}");
            }
            3..=5 if depth < 2 => self.warp_loop(depth),
            6 if !self.cooperates => {
                let choice = self.of_warp(4);
                self.line(format!("if {choice} == 2 {{ hashes[id] = h; return; }}"));
            }
            7 | 8 => self.exchange_in_warp(),
            9..=11 => self.sealed(Self::statements),
            12 | 13 => self.gather(),
            14..=16 => self.shuffle(),
            _ => self.warp_collective(),
        }
    }

    fn warp_loop(&mut self, depth: u32) {
        let (turn, end) = (self.name("i"), self.of_warp(5));
        if self.chance(65) {
            self.line(format!("for {turn} in 0..{end} {{"));
        } else {
            self.line(format!("let mut {turn} = 0usize;"));
            self.line(format!(
                "while {} {{",
                call(format!("warp_any({turn} < (id + n) % 37 / 9)"))
            ));
            self.line(format!("{turn} += 1;"));
        }
        self.record(&turn, Ty::Usize);
        self.warp_statements(depth);
        if self.chance(40) {
            let (choice, jump) = (self.of_warp(3), self.pick(&["break", "continue"]));
            self.line(format!("if {choice} == {turn} {{ {jump}; }}"));
            self.warp_statements(depth + 1);
        }
        self.line("}");
    }

    fn result(&mut self, text: String, ty: Ty) {
        let name = self.name("v");
        self.line(format!("let {name} = {text};"));
        self.bind(name, ty, Varying, false);
    }

    fn warp_collective(&mut self) {
        let op = self.pick(&["sum", "sum", "min", "max", "exclusive_sum", "any", "all", "ballot"]);
        let (ty, spread) = (
            if matches!(op, "any" | "all" | "ballot") { Ty::Bool } else { self.number_type() },
            self.spread(),
        );
        let text = call(format!("warp_{op}({})", self.expr(ty, spread, 1)));
        let unsigned_zero =
            if ty.is_float() && matches!(op, "min" | "max") { " + 0.0" } else { "" };
        self.result(text + unsigned_zero, if op == "ballot" { Ty::U32 } else { ty });
    }

    fn shuffle(&mut self) {
        let (op, ty, spread) =
            (self.pick(&["", "_xor", "_up", "_down"]), self.number_type(), self.spread());
        let lane = match self.rng.u8(..3) {
            0 => self.pick(&[0, 1, 2, 4, 7, 8, 16, 31, 32, 1u64 << 32]).to_string(),
            1 => "31 - lane_idx()".into(),
            _ => self.small(spread, 40),
        };
        let value = self.expr(ty, Varying, 1);
        self.result(call(format!("warp_shuffle{op}({value}, {lane})")), ty);
    }

    fn exchange_in_warp(&mut self) {
        let (sync, mask) = (call("sync_warp()".into()), self.rng.u8(1..32));
        self.line(format!("lanes[t] = h + id as u64; {sync};"));
        self.result(format!("lanes[(t ^ {mask}).min(threads - 1)]"), Ty::U64);
        self.line(format!("{sync};"));
    }

    /// A loop whose bounds and indices come from memory. With a risk, either may be too high.
    fn gather(&mut self) {
        let (k, sum) = (self.name("i"), self.name("v"));
        let (end, divisor) =
            (if self.takes_risk() { 400 } else { 64 }, if self.takes_risk() { 1 } else { 4 });
        let range = format!("(bytes[id] as usize % 9..words[id] as usize % {end})");
        let (step, index) = (self.pick(&[1, 1, 2, 32]), format!("bytes[{k}] as usize / {divisor}"));
        self.line(format!("let mut {sum} = 1u64;"));
        self.line(format!("for {k} in {range}.step_by({step}) {{"));
        let effect = match self.rng.u8(..4) {
            0 => format!("atomic_add(&mut totals[0], words[{index}] as u64);"),
            1 => format!("hashes[3 * total + id] += records[{index}].wide;"),
            2 => format!("{sum} += bytes[bytes[{index}] as usize / 4] as u64;"),
            _ => format!("{sum} += words[{k}] as u64;"),
        };
        self.line(effect);
        self.line(format!("{sum} = {sum} * 3 + words[{index}] as u64;"));
        self.line("}");
        self.bind(sum, Ty::U64, Varying, false);
    }

    /// The thread that takes the last ticket reads what all have published.
    fn finish_in_last_thread(&mut self) {
        let (store, load) = self.pick(&[
            ("hashes[total + id] = h", "hashes[total + k]"),
            ("atomic_store(&mut hashes[total + id], h)", "atomic_load(&hashes[total + k])"),
        ]);
        self.line(format!("{store};"));
        self.line("fence();");
        self.line("if atomic_add(&mut hashes[2 * total], 1) == total as u64 - 1 {");
        self.line("fence();");
        self.line("h = 0;");
        self.line(format!("for k in 0..total {{ h = h * 3 + {load}; }}"));
        self.line("hashes[2 * total + 1] = h;");
        self.line("}");
    }
}
