//! Statements without control flow, and the choice between all kinds.

use std::mem;

use kernel_fuzz::inputs::TALLY_GROUP;

use super::Spread::{self, Row, Uniform, Varying};
use super::control::Scope;
use super::{Function, Generator, Local, Ty, either};

/// Atomics on one element commute if they come from one of these groups.
pub const COMMUTING: [&[&str]; 6] =
    [&["add", "sub"], &["min"], &["max"], &["and"], &["or"], &["xor"]];

impl Generator {
    pub fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let nests = self.statements_left > 0 && self.function.scopes.len() < 6;
        if self.probes_language && self.chance(55) {
            return self.probe_language();
        }
        if self.cooperates && self.is_converged() && self.chance(30) {
            return self.cooperate();
        }
        if self.function.scopes.len() > 1 && self.chance(22) {
            return self.jump();
        }
        match self.rng.u8(..40) {
            0..=5 if nests => self.branch(),
            6..=12 if nests => self.repeat(),
            13 | 14 if nests => self.labelled_block(),
            15 | 16 if nests => self.choose(),
            17 | 18 if nests && self.in_kernel() => self.call_helper(),
            19 => self.jump(),
            20 | 21 => self.probe_interval(),
            22 | 23 => self.aggregate(),
            24..=26 if self.in_kernel() => self.store(),
            27 if self.in_kernel() => self.global_atomic(),
            29 if self.in_kernel() => self.probe_boundary(false),
            28 if self.takes_risk() => self.risky_statement(),
            _ if self.chance(60) && self.assign() => {}
            _ => self.declare(),
        }
    }

    /// A few statements, whose locals end with them.
    pub fn statements(&mut self) {
        let (known, lines) = (self.function.locals.len(), self.function.lines.len());
        for _ in 0..self.rng.usize(1..=3).min(self.statements_left.max(1)) {
            self.statement();
        }
        self.record_since(known);
        if self.function.lines.len() == lines {
            self.record("1u32", Ty::U32);
        }
    }

    /// Mixes a value into the thread's hash, which makes it and the way here show in the output.
    pub fn record(&mut self, text: &str, ty: Ty) {
        let hash = if self.in_kernel() { "h" } else { "*h" };
        let bits = match ty.is_float() {
            true => format!("({{ let f = {text}; if f != f {{ 1 }} else {{ f.to_bits() }} }})"),
            false => text.into(),
        };
        self.line(format!("{hash} = {hash} * 31 + {bits} as u64;"));
    }

    /// Ends the scope of the newest locals. Some that have been read are not read again, because
    /// the compiler treats a variable differently when nothing reads it after a loop.
    pub fn record_since(&mut self, known: usize) {
        for at in known..self.function.locals.len() {
            let local = self.function.locals[at].clone();
            if !local.is_read || local.assignable && self.chance(60) {
                let text = self.element(&local);
                self.record(&text, local.ty);
            }
        }
        self.function.locals.truncate(known);
    }

    pub fn bind(&mut self, place: String, ty: Ty, spread: Spread, assignable: bool) {
        // What is uniform here may be computed from what other threads skipped.
        let spread = if self.is_converged() { spread } else { spread.max(Row) };
        self.function.locals.push(Local {
            place,
            ty,
            spread,
            lens: Vec::new(),
            assignable,
            is_read: false,
        });
    }

    pub fn declare(&mut self) {
        let (name, ty, spread) = (self.name("v"), self.any_type(), self.spread());
        let (value, assignable) = (self.expr(ty, spread, 2), self.chance(65));
        self.line(format!("let {}{name} = {value};", if assignable { "mut " } else { "" }));
        self.bind(name, ty, spread, assignable);
    }

    fn aggregate(&mut self) {
        let (name, ty, spread) = (self.name("v"), self.any_type(), self.spread());
        let (a, b) = (self.expr(ty, spread, 1), self.lesser(ty, spread, 0));
        match self.rng.u8(..5) {
            0 => {
                let (other, condition) = (self.any_type(), self.condition(spread, 0));
                let (c, d) = (self.expr(other, spread, 0), self.literal(other));
                self.line(format!(
                    "let mut {name} = if {condition} {{ ({a}, ({c},)) }} else {{ ({b}, ({d},)) }};"
                ));
                self.bind(format!("{name}.0"), ty, spread, true);
                self.bind(format!("{name}.1.0"), other, spread, true);
            }
            1 if self.in_kernel() => {
                let (index, wide) = (self.index_below(64, spread, 0), ty.cast(a, Ty::U64));
                self.line(format!(
                    "let mut {name} = Record {{ wide: {wide}, ..records[{index}] }};"
                ));
                self.bind(format!("{name}.wide"), Ty::U64, spread, true);
                self.bind_array(format!("{name}.halves"), Ty::I16, vec![2]);
            }
            2 => {
                self.line(format!("let mut {name} = [[{a}; 3], [{b}; 3]];"));
                self.bind_array(name, ty, vec![2, 3]);
            }
            _ => {
                let len = self.rng.usize(2..6);
                self.line(format!("let mut {name} = [{b}; {len}];"));
                let index = self.index_below(len, Varying, 0);
                self.line(format!("{name}[{index}] = {a};"));
                self.bind_array(name, ty, vec![len]);
            }
        }
    }

    fn bind_array(&mut self, place: String, ty: Ty, lens: Vec<usize>) {
        self.function.locals.push(Local {
            place,
            ty,
            spread: Varying,
            lens,
            assignable: true,
            is_read: false,
        });
    }

    /// Returns whether there was a variable to assign to.
    pub fn assign(&mut self) -> bool {
        let is_converged = self.is_converged();
        let may = |local: &&Local| local.assignable && (is_converged || local.spread != Uniform);
        let targets: Vec<_> = self.function.locals.iter().filter(may).cloned().collect();
        let Some(local) = self.rng.choice(targets) else { return false };
        let op = self.assignment(local.ty);
        let spread = if op == "=" { local.spread } else { self.spread().min(local.spread) };
        let (place, value) = (self.element(&local), self.expr(local.ty, spread, 1));
        self.line(format!("{place} {op} {value};"));
        self.function
            .locals
            .iter_mut()
            .filter(|l| l.place == local.place)
            .for_each(|l| l.is_read = false);
        true
    }

    pub fn assignment(&mut self, ty: Ty) -> &'static str {
        match ty {
            Ty::Bool => self.pick(&["=", "^=", "|="]),
            Ty::F32 | Ty::F64 => self.pick(&["=", "=", "+=", "*="]),
            _ => self.pick(&["=", "=", "=", "+=", "+=", "-=", "*=", "^=", ">>="]),
        }
    }

    fn store(&mut self) {
        let ((place, ty), spread) = (self.own_element(), self.spread());
        let (op, value) = (self.assignment(ty), self.expr(ty, spread, 2));
        self.line(format!("{place} {op} {value};"));
    }

    fn global_atomic(&mut self) {
        let (slice, ty) = self.pick(&[("tally", Ty::I32), ("totals", Ty::U64)]);
        let (group, spread) = (self.rng.usize(..COMMUTING.len()), self.spread());
        let (op, value) = (self.pick(COMMUTING[group]), self.expr(ty, spread, 1));
        if self.chance(25) {
            // On an element of the thread's own, the old value is certain too.
            let (name, value) = (self.name("v"), ty.cast(value, Ty::U64));
            let op = self.pick(&[op, "swap", "compare_exchange"]);
            let current = if op == "compare_exchange" { "words[id] as u64 & 1, " } else { "" };
            self.line(format!(
                "let {name} = atomic_{op}(&mut hashes[total + id], {current}{value});"
            ));
            return self.bind(name, Ty::U64, Varying, false);
        }
        let spread = self.spread();
        let index = self.small(spread, TALLY_GROUP);
        self.line(format!(
            "atomic_{op}(&mut {slice}[{} + {index}], {value});",
            group * TALLY_GROUP
        ));
    }

    pub fn risky_statement(&mut self) {
        let spread = self.spread();
        let value = self.small(spread, 23);
        match self.rng.u8(..4) {
            0 => self.line(format!("assert!({value} != 3);")),
            1 => self.record(&format!("(1000 / {value})"), Ty::Usize),
            2 => self.record(&format!("(i32::MIN / ({value} as i32 * 2 - 5))"), Ty::I32),
            _ => self.record(&format!("words[words.len() - 20 + {value}]"), Ty::I32),
        }
    }

    /// Writes a helper for this place, where it is known whether it may have barriers.
    fn call_helper(&mut self) {
        let (helper, result, returns) = (self.name("helper"), self.name("v"), self.any_type());
        let parameters: Vec<_> =
            (0..2).map(|_| (self.name("v"), self.any_type(), self.spread())).collect();
        let scopes = vec![Scope::function(!self.is_converged())];
        let caller = mem::replace(
            &mut self.function,
            Function { scopes, returns: Some(returns), ..Function::default() },
        );
        let list: String =
            parameters.iter().map(|(name, ty, _)| format!(", mut {name}: {ty}")).collect();
        self.line(format!(
            "{}fn {helper}(h: &mut u64, words: &[i32]{list}) -> {returns} {{",
            either("", "async ")
        ));
        for (name, ty, spread) in parameters.clone() {
            self.bind(name, ty, spread, true);
        }
        self.statement();
        self.statements();
        let value = self.expr(returns, Varying, 1);
        self.line(value);
        self.line("}");
        self.items.append(&mut mem::replace(&mut self.function, caller).lines);

        let arguments: String = parameters
            .iter()
            .map(|(_, ty, spread)| format!(", {}", self.expr(*ty, *spread, 1)))
            .collect();
        self.line(format!(
            "let {result} = {helper}(&mut h, &words{arguments}){};",
            either("", ".await")
        ));
        self.bind(result, returns, Varying, false);
    }
}
