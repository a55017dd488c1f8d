//! Barriers, collectives, and memory through which the threads of a block exchange values.
//!
//! An exchange has an element for each thread. Any thread may read any of them at any time, except
//! between the two barriers that enclose each round of writes. So no kernel has a data race.

use super::Spread::{Affine, Row, Uniform, Varying};
use super::statements::COMMUTING;
use super::{Generator, Ty, either};

#[derive(Clone)]
pub struct Exchange {
    /// The element, with `#` for its number.
    place: String,
    ty: Ty,
    /// Whether the element after the last thread's is out of bounds.
    is_exact: bool,
}

impl Exchange {
    fn at(&self, index: &str) -> String {
        self.place.replace('#', index)
    }
}

impl Generator {
    pub fn barrier(&mut self) {
        self.line(format!("sync_threads(){};", either("", ".await")));
    }

    pub fn declare_exchanges(&mut self) {
        if self.chance(30) {
            return;
        }
        let (ty, len, is_fixed) = (self.number_type(), self.most_threads(), self.block.is_some());
        let (shared, place, ty, is_exact) = match self.rng.u8(..8) {
            0 | 1 => (None, "dynamic[#]", Ty::U32, true),
            2 => (None, "cells[block * threads + (#)]", Ty::U32, false),
            3 => (Some(format!("[[{ty}; 3]; {len}]")), "tile[#][1]", ty, is_fixed),
            4 => (Some(format!("[Record; {len}]")), "tile[#].single", Ty::F32, is_fixed),
            _ => (Some(format!("[{ty}; {len}]")), "tile[#]", ty, is_fixed),
        };
        self.function.lines.extend(shared.map(|ty| format!("let mut tile = shared::<{ty}>();")));
        let (exchange, value) =
            (Exchange { place: place.into(), ty, is_exact }, self.expr(ty, Varying, 1));
        self.line(format!("{} = {value};", exchange.at("t")));
        self.barrier();
        self.function.exchanges.push(exchange);
    }

    pub fn read_exchange(&mut self, depth: u32) -> (String, Ty) {
        let exchange = self.pick(&self.function.exchanges.clone());
        let index = match self.rng.u8(..7) {
            _ if exchange.is_exact && self.takes_risk() => {
                self.pick(&["t + 1", "t - 1", "t ^ 1", "n"]).into()
            }
            0 => "t".into(),
            1 => "threads - 1 - t".into(),
            2 => "(t + 1) % threads".into(),
            3 => "t / 2".into(),
            4 => format!("{} % threads", self.expr(Ty::Usize, Row, 0)),
            _ => format!("{} % threads", self.expr(Ty::Usize, Varying, depth)),
        };
        (exchange.at(&index), exchange.ty)
    }

    pub fn cooperate(&mut self) {
        match self.rng.u8(..12) {
            0..=3 if !self.function.exchanges.is_empty() => self.write_exchange(),
            4 | 5 => self.first_threads(),
            6 => self.barrier(),
            7 | 8 => self.uniform_variable(),
            _ => self.collective(),
        }
    }

    /// Uniform assignments, which run once for a block, between reads that each thread does.
    fn uniform_variable(&mut self) {
        let (name, ty) = (self.name("v"), self.number_type());
        let [first, second, third] = [(); 3].map(|()| self.expr(ty, Uniform, 0));
        let [all, some] = [Uniform, Varying].map(|spread| self.condition(spread, 0));
        self.line(format!("let mut {name} = {first};"));
        self.line(format!("if {all} {{ {name} += {second}; }}"));
        self.line(format!("if {some} {{"));
        self.record(&name, ty);
        self.line("}");
        self.line(format!("{name} -= {third};"));
        self.bind(name, ty, Uniform, true);
        self.barrier();
    }

    /// Work for the first threads of each row, alone between barriers: the host skips later gangs.
    fn first_threads(&mut self) {
        let (bound, other) = (self.small(Uniform, 36), self.condition(Varying, 0));
        let test = self.pick(&["X < N", "X <= N", "X == N", "N > X", "N >= X", "X > N", "X != N"]);
        let test = test.replace('X', "thread_idx().x").replace('N', &bound);
        let heading = self.pick(&[
            format!("if {test} {{"),
            format!("if {test} {{"),
            format!("if ({test}) & {other} {{"),
        ]);
        self.barrier();
        self.line(heading);
        self.sealed(Self::statements);
        self.line("}");
        self.barrier();
    }

    fn write_exchange(&mut self) {
        let exchange = self.function.exchanges[0].clone();
        let (ty, spread) = (exchange.ty, self.spread());
        // What is read from it has to be read before the barrier.
        let (name, value) = (self.name("v"), self.expr(ty, spread.max(Affine), 1));
        self.line(format!("let {name} = {value};"));
        self.barrier();
        let exchanges = std::mem::take(&mut self.function.exchanges);
        let op = self.assignment(ty);
        match self.rng.u8(..7) {
            0 => {
                let (half, start) = (self.name("half"), self.pick(&[2, 8, 32]));
                self.line(format!("let mut {half} = {start}usize;"));
                self.line(format!("while {half} > 0 {{"));
                self.line(format!("if t < {half} && t + {half} < threads {{"));
                self.line(format!("let other = {};", exchange.at(&format!("t + {half}"))));
                self.line(format!("{} += other;", exchange.at("t")));
                self.line("}");
                self.barrier();
                self.line(format!("{half} /= 2;"));
                self.line("}");
            }
            1 => {
                let writer = self.small(Uniform, 9);
                self.line(format!(
                    "if t == {writer} {{ {} {op} {name}; }}",
                    exchange.at("n % threads")
                ));
            }
            2 | 3 if ty.is_integer() && ty.bits() >= 32 => {
                let (group, spread) = (self.pick(&COMMUTING), self.spread());
                let (op, index) = (self.pick(group), self.small(spread, 5));
                self.line(format!(
                    "atomic_{op}(&mut {}, {name});",
                    exchange.at(&format!("{index} % threads"))
                ));
            }
            4 => {
                let condition = self.condition(Varying, 0);
                self.line(format!("if {condition} {{ {} {op} {name}; }}", exchange.at("t")));
            }
            _ => {
                let index = self.pick(&["t", "threads - 1 - t", "(t + n) % threads"]);
                self.line(format!("{} {op} {name};", exchange.at(index)));
            }
        }
        self.function.exchanges = exchanges;
        self.barrier();
        let (text, ty) = self.read_exchange(0);
        self.line(format!("let {name} = {text};"));
        self.bind(name, ty, Varying, false);
    }

    fn collective(&mut self) {
        let (name, mut ty, spread) = (self.name("v"), self.number_type(), self.spread().max(Row));
        let op =
            self.pick(&["sum", "sum", "min", "max", "exclusive_sum", "broadcast", "any", "all"]);
        if matches!(op, "any" | "all") {
            ty = Ty::Bool;
        }
        let mut arguments = self.expr(ty, spread, 1);
        if op == "broadcast" {
            let limit = if self.takes_risk() { "" } else { " % block_dim().x" };
            arguments += &format!(", {}{limit}", self.small(Uniform, 40));
        }
        let unsigned_zero =
            if ty.is_float() && matches!(op, "min" | "max") { " + 0.0" } else { "" };
        self.line(format!(
            "let {name} = block_{op}({arguments}){}{unsigned_zero};",
            either("", ".await")
        ));
        self.bind(name, ty, if op == "exclusive_sum" { Varying } else { Uniform }, false);
    }
}
