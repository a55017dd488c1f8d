//! Runs every thread of a block on what does not depend on the launch.
//!
//! That gives the exact range of an index such as `2 * t - (t & (gap - 1))`, in a loop that halves
//! `gap`, or of one from a constant table. Intervals lose both.

use std::collections::{HashMap, HashSet};

use crate::analysis::Dependence;
use crate::analysis::linear::place_offset;
use crate::arithmetic;
use crate::interval::Interval;
use crate::kernel::{
    Builtin, Check, Expr, Kernel, Label, Node, Stmt, Value, Var, WARP, any_stmt, escapes, retain,
    walk,
};

/// The most statements that are run, for all threads together.
const FUEL: usize = 600_000;
/// The most turns of a loop that are followed one by one.
const MOST_TURNS: usize = 64;

/// For what was known every time: a value where it is defined, or an operand at a check.
pub type Ranges = HashMap<(Value, Option<Check>), Interval>;

pub fn of(kernel: &Kernel) -> Ranges {
    let body = slice_for_checks(kernel);
    let asks_for_thread = any_stmt(&body, &|stmt| {
        matches!(
            stmt,
            Stmt::Let(
                _,
                Expr::Builtin(Builtin::ThreadIdx | Builtin::LaneIdx | Builtin::WarpIdx, _)
            )
        )
    });
    let threads = kernel.known_threads().filter(|_| asks_for_thread);
    let mut run = Run {
        kernel,
        thread: None,
        values: vec![None; kernel.values.len()],
        vars: vec![None; kernel.vars.len()],
        defined: vec![Seen::Never; kernel.values.len()],
        checked: HashMap::new(),
        maybe_left: HashSet::new(),
        doubts: 0,
        fuel: FUEL,
    };
    for thread in 0..threads.unwrap_or(1) {
        run.thread = threads.map(|_| thread);
        run.list(&body);
    }
    if run.fuel == 0 {
        return Ranges::new();
    }
    let defined =
        run.defined.into_iter().enumerate().map(|(number, seen)| ((Value(number), None), seen));
    let checked =
        run.checked.into_iter().map(|((value, check), seen)| ((value, Some(check)), seen));
    defined
        .chain(checked)
        .filter_map(
            |(key, seen)| if let Seen::Within(range) = seen { Some((key, range)) } else { None },
        )
        .collect()
}

/// The statements that checks and branches depend on.
fn slice_for_checks(kernel: &Kernel) -> Vec<Stmt> {
    let mut roots = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if matches!(stmt, Stmt::Check(..) | Stmt::If(..)) {
            roots.extend(stmt.operands());
        }
    });
    let (needed, mut body) = (Dependence::of(kernel).sources(roots), kernel.body.clone());
    retain(&mut body, &mut |stmt| match Node::written_by(stmt, kernel) {
        Some(node) => needed.contains(&node),
        None => matches!(stmt, Stmt::Check(..) | Stmt::Break(_)) || stmt.lists().count() > 0,
    });
    body
}

#[derive(Clone, Copy)]
enum Seen {
    Never,
    Within(Interval),
    Unknown,
}

impl Seen {
    fn add(&mut self, number: Option<i128>) {
        *self = match (*self, number.map(Interval::exactly)) {
            (Seen::Never, Some(new)) => Seen::Within(new),
            (Seen::Within(old), Some(new)) => Seen::Within(old.union(new)),
            _ => Seen::Unknown,
        };
    }
}

struct Run<'a> {
    kernel: &'a Kernel,
    thread: Option<u64>,
    values: Vec<Option<u64>>,
    vars: Vec<Option<u64>>,
    defined: Vec<Seen>,
    checked: HashMap<(Value, Check), Seen>,
    /// The labels that the thread may have broken to, under a condition that is not known.
    maybe_left: HashSet<Label>,
    /// How often that has been so.
    doubts: usize,
    fuel: usize,
}

impl Run<'_> {
    fn number(&self, value: Value) -> Option<i128> {
        Some(self.kernel.type_of(value).integer(self.values[value.0]?))
    }

    /// Gives the label that the thread is sure to have broken to.
    fn list(&mut self, stmts: &[Stmt]) -> Option<Label> {
        stmts.iter().find_map(|stmt| {
            self.fuel = self.fuel.checked_sub(1)?;
            self.stmt(stmt)
        })
    }

    fn stmt(&mut self, stmt: &Stmt) -> Option<Label> {
        match *stmt {
            Stmt::Let(value, ref expr) => {
                self.values[value.0] = self.evaluate(value, expr);
                let number = self.number(value);
                self.defined[value.0].add(number);
            }
            Stmt::Declare(var) => self.vars[var.0] = None,
            Stmt::Set(var, value) => self.vars[var.0] = self.values[value.0],
            Stmt::Check(check, ..) => {
                for value in check.operands() {
                    let number = self.number(value);
                    self.checked.entry((value, check)).or_insert(Seen::Never).add(number);
                }
            }
            Stmt::If(condition, ref then, ref otherwise) => match self.values[condition.0] {
                Some(truth) => return self.list(if truth != 0 { then } else { otherwise }),
                None => [then, otherwise].into_iter().for_each(|side| self.perhaps(side)),
            },
            Stmt::Block(label, ref body) => {
                let left = self.list(body);
                return self.land(label, body, left);
            }
            Stmt::Loop(label, ref body) => {
                let left = self.repeat(body);
                return self.land(label, body, left);
            }
            Stmt::Break(label) => return Some(label),
            _ => {}
        }
        None
    }

    /// Runs statements that the thread may or may not run.
    fn perhaps(&mut self, stmts: &[Stmt]) {
        let before = Vec::from_iter(set_in(stmts).into_iter().map(|var| (var, self.vars[var.0])));
        if let Some(label) = self.list(stmts) {
            // What follows is reached only if they were not run.
            before.into_iter().for_each(|(var, bits)| self.vars[var.0] = bits);
            self.maybe_left.insert(label);
            self.doubts += 1;
        } else {
            before.into_iter().for_each(|(var, _)| self.vars[var.0] = None);
        }
    }

    fn repeat(&mut self, body: &[Stmt]) -> Option<Label> {
        let has_check = any_stmt(body, &|stmt| matches!(stmt, Stmt::Check(..)));
        for _ in 0..if has_check { MOST_TURNS } else { 0 } {
            let doubts = self.doubts;
            if let Some(label) = self.list(body) {
                return Some(label);
            }
            if self.doubts > doubts
                && escapes(body).iter().any(|label| self.maybe_left.contains(label))
            {
                break;
            }
        }
        // One turn without its variables stands for all the rest.
        self.forget(body);
        self.perhaps(body);
        self.forget(body);
        self.maybe_left.extend(escapes(body));
        self.doubts += 1;
        None
    }

    fn land(&mut self, label: Label, body: &[Stmt], left: Option<Label>) -> Option<Label> {
        let further = left.filter(|target| *target != label);
        if !self.maybe_left.remove(&label) {
            return further;
        }
        self.forget(body);
        self.maybe_left.extend(further);
        None
    }

    fn forget(&mut self, stmts: &[Stmt]) {
        set_in(stmts).into_iter().for_each(|var| self.vars[var.0] = None);
    }

    fn evaluate(&self, value: Value, expr: &Expr) -> Option<u64> {
        let (kernel, ty, known) =
            (self.kernel, self.kernel.type_of(value), |value: Value| self.values[value.0]);
        ty.int_range()?;
        match *expr {
            Expr::Read(var) => self.vars[var.0],
            Expr::Builtin(Builtin::ThreadIdx, axis) => {
                let stride: Option<u64> = (0..axis).map(|axis| kernel.known_block(axis)).product();
                Some(self.thread? / stride? % kernel.known_block(axis)?)
            }
            Expr::Builtin(Builtin::LaneIdx, _) => Some(self.thread? % WARP as u64),
            Expr::Builtin(Builtin::WarpIdx, _) => Some(self.thread? / WARP as u64),
            Expr::Load(ref place) => {
                let (bytes, offset) =
                    (kernel.memories[place.mem.0].table()?, place_offset(kernel, place, known)?);
                Some(ty.read(bytes.get(offset..)?.get(..ty.byte_size()? as usize)?))
            }
            _ => arithmetic::integer(kernel, ty, expr, known),
        }
    }
}

fn set_in(stmts: &[Stmt]) -> Vec<Var> {
    let mut vars = Vec::new();
    walk(stmts, &mut |stmt| {
        if let Stmt::Set(var, _) = stmt {
            vars.push(*var);
        }
    });
    vars
}
