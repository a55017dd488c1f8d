//! How each value differs between the threads of a block, and which barriers all of them reach.
//!
//! The same pass finds what is the same throughout a warp, and which warp calls all its lanes reach.

mod expressions;
mod refusals;
mod shapes;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use refusals::Refusal;

use super::Node;
use crate::kernel::{CollectiveOp, Expr, Kernel, Label, Pick, Place, Stmt, Value, Var, WarpOp};
use shapes::Shapes;

/// The most lanes in a gang. Any other number of them divides it, and a gang starts at a multiple.
pub const WIDEST_GANG: u64 = 16;

/// A *gang* is a run of threads along x that the host runs as the lanes of one vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The same throughout the block.
    Uniform,
    /// The same throughout a gang.
    Gang,
    /// An integer that is `base + stride * lane` in a gang, wrapping; with the stride if constant.
    Affine(Option<u64>),
    /// Anything else.
    Varying,
}

impl Level {
    /// Whether one scalar holds it for a whole gang.
    pub fn is_scalar(self) -> bool {
        self <= Level::Gang
    }

    /// The difference between neighbouring lanes, if it is a constant.
    pub fn stride(self) -> Option<u64> {
        match self {
            Level::Uniform | Level::Gang => Some(0),
            Level::Affine(stride) => stride,
            Level::Varying => None,
        }
    }

    /// The level of something that may hold either.
    fn join(self, other: Level) -> Level {
        match self.max(other) {
            Level::Affine(_) if self != other => Level::Affine(None),
            level => level,
        }
    }

    /// The level of an arbitrary function of it.
    fn opaque(self) -> Level {
        if self.is_scalar() { self } else { Level::Varying }
    }
}

/// The [`Level`] of each value and variable.
#[derive(Clone, Default)]
pub struct Uniformity {
    /// Whether [`Level::Uniform`] stands for a warp. The other levels then mean nothing.
    is_of_warps: bool,
    values: Vec<Level>,
    vars: Vec<Option<Level>>,
    /// How the threads differ in when they break to each label.
    labels: Vec<Level>,
    /// For each loop, the same for the breaks that leave it, by label.
    loop_exits: HashMap<Label, BTreeMap<Label, Level>>,
    masked_sets: HashSet<(Var, Value)>,
    masked_stores: HashSet<(Place, Value)>,
}

impl Uniformity {
    pub(crate) fn of(kernel: &Kernel, demoted: &HashSet<Node>) -> Result<Self, Refusal> {
        Self::find(kernel, demoted, None)
    }

    /// Counts as uniform what is the same throughout each warp, and refuses warp calls, not barriers.
    pub(crate) fn of_warps(kernel: &Kernel) -> Result<Self, Refusal> {
        Self::find(kernel, &HashSet::new(), Some(Shapes::new(kernel)))
    }

    fn find(
        kernel: &Kernel,
        demoted: &HashSet<Node>,
        shapes: Option<Shapes>,
    ) -> Result<Self, Refusal> {
        let mut pass = Pass {
            kernel,
            found: Uniformity {
                is_of_warps: shapes.is_some(),
                values: vec![Level::Uniform; kernel.values.len()],
                vars: vec![None; kernel.vars.len()],
                labels: vec![Level::Uniform; kernel.labels],
                ..Uniformity::default()
            },
            demoted,
            shapes,
            causes: HashMap::new(),
            literals: HashMap::new(),
            zeros: vec![0; kernel.values.len()],
            scopes: Vec::new(),
            declared: HashMap::new(),
            last_read: vec![0; kernel.vars.len()],
            list_ends: Vec::new(),
            lists: 0,
            position: 0,
            changed: false,
            error: None,
        };
        pass.locate(&kernel.body);
        loop {
            (pass.changed, pass.lists) = (false, 0);
            pass.list(&kernel.body);
            if !pass.changed {
                return pass.error.map_or(Ok(pass.found), Err);
            }
        }
    }

    /// Makes it what holds for gangs of one thread.
    #[cfg(feature = "host")]
    pub(crate) fn reduce_to_one_lane(&mut self) {
        let exits = self.loop_exits.values_mut().flat_map(BTreeMap::values_mut);
        let levels = self.values.iter_mut().chain(self.vars.iter_mut().flatten());
        levels
            .chain(&mut self.labels)
            .chain(exits)
            .for_each(|level| *level = Level::Gang.min(*level));
        self.masked_sets.clear();
        self.masked_stores.clear();
    }

    /// Whether all the threads that it counts as uniform must reach the statement.
    pub(crate) fn meets_at(&self, stmt: &Stmt) -> bool {
        stmt.is_barrier() || self.is_of_warps && stmt.is_warp_call()
    }

    /// The level of a value.
    pub fn value(&self, value: Value) -> Level {
        self.values[value.0]
    }

    /// The level of a variable, for its whole life.
    pub fn var(&self, var: Var) -> Level {
        self.vars[var.0].unwrap_or(Level::Uniform)
    }

    /// Whether all threads break to the label together.
    pub(crate) fn is_uniform_label(&self, label: Label) -> bool {
        self.labels[label.0] == Level::Uniform
    }

    /// Whether some lanes of a gang may break to the label while others go on.
    pub fn splits_gangs(&self, label: Label) -> bool {
        self.labels[label.0] == Level::Varying
    }

    /// Whether some lanes of a gang may leave the loop, for any label, while others go on.
    pub fn is_divergent(&self, label: Label) -> bool {
        self.exits(label).any(|(_, level)| level == Level::Varying)
    }

    /// Whether all the threads that reach the statement take the same way into it, and around it
    /// if it is a loop.
    pub fn is_uniform(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::If(condition, ..) => self.value(*condition) == Level::Uniform,
            Stmt::Loop(label, _) => self.exits(*label).all(|(_, level)| level == Level::Uniform),
            _ => stmt.operands().iter().all(|operand| self.value(*operand) == Level::Uniform),
        }
    }

    /// Whether an assignment must leave the lanes that are switched off as they are.
    pub fn is_masked_set(&self, var: Var, value: Value) -> bool {
        self.masked_sets.contains(&(var, value))
    }

    /// The same for a store to a private array.
    pub fn is_masked_store(&self, place: &Place, value: Value) -> bool {
        self.masked_stores.contains(&(place.clone(), value))
    }

    fn exits(&self, label: Label) -> impl Iterator<Item = (Label, Level)> {
        self.loop_exits.get(&label).into_iter().flatten().map(|(label, level)| (*label, *level))
    }
}

/// A branch, block or loop around the current statement.
#[derive(Clone, Copy)]
struct Scope {
    label: Option<Label>,
    /// Of a branch.
    condition: Option<Value>,
    is_loop: bool,
    /// The position at which this side of it ends.
    end: usize,
    /// How the threads differ in whether they are here, or wait at the end of this scope.
    level: Level,
}

struct Pass<'a> {
    kernel: &'a Kernel,
    found: Uniformity,
    demoted: &'a HashSet<Node>,
    /// If it is about warps.
    shapes: Option<Shapes>,
    /// For each label, a condition under which only some threads break to it.
    causes: HashMap<Label, Value>,
    literals: HashMap<Value, u64>,
    /// How many low bits of each integer are zero. An affine one has as many as [`WIDEST_GANG`] if
    /// it counts up from a multiple of the gang's size, and otherwise none.
    zeros: Vec<u32>,
    scopes: Vec<Scope>,
    /// How many scopes are around the declaration of each variable and array.
    declared: HashMap<Node, usize>,
    last_read: Vec<usize>,
    /// The position at which each inner list ends, in the order of a walk.
    list_ends: Vec<usize>,
    /// How many of them this pass has entered.
    lists: usize,
    position: usize,
    changed: bool,
    /// Levels only rise, so what is wrong in one pass is wrong in the last.
    error: Option<Refusal>,
}

impl Pass<'_> {
    fn locate(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            self.position += 1;
            for list in stmt.lists() {
                let number = self.list_ends.len();
                self.list_ends.push(0);
                self.locate(list);
                self.list_ends[number] = self.position;
            }
            match *stmt {
                Stmt::Let(_, Expr::Read(var)) => self.last_read[var.0] = self.position,
                Stmt::Let(value, Expr::Literal(bits)) => _ = self.literals.insert(value, bits),
                _ => {}
            }
        }
    }

    /// Opens the scope of the next inner list.
    fn enter(&mut self, stmt: &Stmt) {
        let (label, condition) = match *stmt {
            Stmt::If(condition, ..) => (None, Some(condition)),
            Stmt::Block(label, _) | Stmt::Loop(label, _) => (Some(label), None),
            _ => unreachable!("no other has a list"),
        };
        let level = condition.map_or(Level::Uniform, |condition| self.found.value(condition));
        let (is_loop, end) = (matches!(stmt, Stmt::Loop(..)), self.list_ends[self.lists]);
        self.scopes.push(Scope { label, condition, is_loop, end, level });
        self.lists += 1;
    }

    /// How the threads that entered the scope at this depth differ in whether they are here.
    fn control(&self, depth: usize) -> Level {
        self.scopes[depth..].iter().map(|scope| scope.level).max().unwrap_or(Level::Uniform)
    }

    fn list(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            match *stmt {
                Stmt::Let(value, ref expr) => {
                    let ty = self.kernel.type_of(value);
                    let mut level =
                        self.of_aligned(ty, expr).unwrap_or_else(|| self.expr(ty, expr, stmt));
                    if let Some(shapes) = &mut self.shapes {
                        level = shapes.define(self.kernel, &self.found, value, expr, level);
                    }
                    self.found.values[value.0] = level.max(self.least(Node::Value(value)));
                    self.zeros[value.0] = self.zeros_of(ty, expr, level);
                }
                Stmt::Declare(var) => _ = self.declared.insert(Node::Var(var), self.scopes.len()),
                Stmt::DeclareArray(mem) => {
                    self.declared.insert(Node::Array(mem), self.scopes.len());
                }
                Stmt::Set(var, value) => self.set(var, value),
                Stmt::Store(ref place, value) => {
                    let depth = self.declared.get(&Node::Array(place.mem));
                    if depth.is_some_and(|depth| self.control(*depth) == Level::Varying) {
                        self.found.masked_stores.insert((place.clone(), value));
                    }
                }
                Stmt::Check(..) | Stmt::Fence | Stmt::Gate => {}
                Stmt::Debug(_) => unreachable!("`strip_debug` has run"),
                Stmt::Atomic { old, .. } => self.found.values[old.0] = Level::Varying,
                Stmt::If(_, ref then, ref otherwise) => {
                    let before = self.scopes.clone();
                    self.enter(stmt);
                    self.list(then);
                    let after_then = std::mem::replace(&mut self.scopes, before);
                    self.enter(stmt);
                    self.list(otherwise);
                    for (scope, other) in self.scopes.iter_mut().zip(after_then) {
                        scope.level = scope.level.max(other.level);
                    }
                    self.scopes.pop();
                }
                Stmt::Block(label, ref body) | Stmt::Loop(label, ref body) => {
                    self.enter(stmt);
                    // The breaks of one iteration come before all of the next.
                    for (target, level) in self.found.exits(label) {
                        for scope in self.scopes.iter_mut().filter(|s| s.label == Some(target)) {
                            scope.level = scope.level.max(level);
                        }
                    }
                    self.list(body);
                    self.scopes.pop();
                }
                Stmt::Break(label) => self.leave(label),
                Stmt::Barrier(site) => self.barrier(site),
                Stmt::SyncWarp(site) => self.warp_call(site),
                Stmt::Warp { result, op, site, .. } => {
                    self.warp_call(site);
                    let whole = if self.found.is_of_warps { Level::Uniform } else { Level::Gang };
                    self.found.values[result.0] = match op {
                        WarpOp::Sum | WarpOp::Min | WarpOp::Max | WarpOp::Ballot => whole,
                        WarpOp::Shuffle(Pick::Present, lane) => {
                            self.found.value(lane).opaque().max(whole)
                        }
                        WarpOp::Shuffle(..) | WarpOp::ExclusiveSum => Level::Varying,
                    };
                }
                Stmt::Collective { result, op, site, .. } => {
                    self.barrier(site);
                    self.found.values[result.0] =
                        if op.is_uniform() { Level::Uniform } else { Level::Varying };
                    if matches!(op, CollectiveOp::Broadcast(from) if self.found.value(from) != Level::Uniform)
                    {
                        self.refuse(
                            site,
                            "the thread to broadcast from must be the same for the whole block; \
                             to read a different thread's value in each, go through shared memory",
                        );
                    }
                }
            }
        }
    }

    fn set(&mut self, var: Var, value: Value) {
        let mut level = self.found.value(value);
        let mut control = self.control(0).min(Level::Gang).max(self.least(Node::Var(var)));
        let mut repeats = false;
        for scope in &self.scopes[self.declared[&Node::Var(var)]..] {
            // Lanes that wait at a scope's end don't mind what happens to a variable that they
            // won't read again. That keeps the counter of a grid-stride loop affine.
            if repeats || self.last_read[var.0] > scope.end {
                control = control.max(scope.level);
            }
            repeats |= scope.is_loop;
        }
        level = level.max(control);
        if control == Level::Varying {
            self.found.masked_sets.insert((var, value));
        }
        let joined = Some(self.found.vars[var.0].map_or(level, |old| old.join(level)));
        self.changed |= std::mem::replace(&mut self.found.vars[var.0], joined) != joined;
    }

    fn leave(&mut self, label: Label) {
        let depth = self.scopes.iter().rposition(|scope| scope.label == Some(label));
        let depth = depth.expect("a break is inside its label");
        let level = self.control(depth + 1);
        self.scopes[depth].level = self.scopes[depth].level.max(level);
        if let Some(cause) = self.scopes[depth + 1..].iter().find_map(|scope| self.cause(scope)) {
            self.causes.entry(label).or_insert(cause);
        }
        self.found.labels[label.0] = self.found.labels[label.0].max(level);
        for inner in self.scopes[depth..].iter().filter(|s| s.is_loop).filter_map(|s| s.label) {
            let exits = self.found.loop_exits.entry(inner).or_default();
            let known = exits.entry(label).or_insert(Level::Uniform);
            self.changed |= level > *known;
            *known = level.max(*known);
        }
    }

    fn least(&self, node: Node) -> Level {
        if self.demoted.contains(&node) { Level::Gang } else { Level::Uniform }
    }
}
