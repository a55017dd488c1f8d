//! Cuts a kernel at its barriers.
//!
//! What is left is a *skeleton* of uniform statements and control flow, with barrier-free *regions*
//! as its leaves. The host runs the skeleton once for a block, and each region for one gang after
//! another. In C, a thread that has faulted skips the regions but still runs the skeleton.

mod warps;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::slice;

use super::{Analysed, Level, Node, Uniformity};
use crate::kernel::{
    BinaryOp, CollectiveOp, Expr, Kernel, Label, Space, Stmt, Value, Var, WarpOp, any_stmt,
    escapes, walk,
};

/// The most operations that are repeated in a region to save carrying a value into it.
const RECOMPUTE_LIMIT: usize = 24;

/// What the host adds to the making of a schedule.
pub(crate) trait Gangs {
    /// The regions that do this one's work.
    fn split(&self, region: Region) -> Vec<Region>;
    /// Whether a varying value is mostly computed as scalars.
    fn is_guessed(&self, value: Value) -> bool;
}

/// A kernel as a skeleton with regions.
pub struct Schedule {
    /// The skeleton.
    pub items: Vec<Item>,
    /// What each thread keeps from one region to another.
    pub carried: BTreeSet<Node>,
}

/// A part of the skeleton.
pub enum Item {
    /// A statement without lists inside, the same for the whole block.
    Uniform(Stmt),
    /// What each thread does by itself.
    Region(Region),
    /// As [`Stmt::If`].
    If(Value, Vec<Item>, Vec<Item>),
    /// As [`Stmt::Block`].
    Block(Label, Vec<Item>),
    /// As [`Stmt::Loop`].
    Loop(Label, Vec<Item>),
    /// As [`Stmt::Barrier`].
    Barrier,
    /// Follows the region that publishes its operand. A result that is not uniform is carried.
    Collective {
        /// Is defined here.
        result: Value,
        /// How the operands are combined.
        op: CollectiveOp,
    },
    /// On the host: what one warp after another runs. Its regions are for that warp's gangs, and each
    /// branch follows the region that publishes its condition.
    Warps(Vec<Item>),
    /// In those: follows the region that publishes a warp call's operand. The next starts with the call.
    Exchange(WarpOp),
}

/// Statements that no break leaves.
#[derive(Default)]
pub struct Region {
    /// They have no barrier.
    pub body: Vec<Stmt>,
    /// The operand of the collective, the warp call or the warp's branch that follows.
    pub publishes: Option<Value>,
    /// What it takes from other regions, and leaves for them.
    pub storage: Storage,
    /// On the host: only the threads that earlier regions have not set aside run this one.
    pub resumes: bool,
    /// On the host: afterwards, threads in which the value is not this are set aside.
    pub narrows: Option<(Value, bool)>,
    /// On the host: the body is that of a loop, in which the gangs take turns.
    pub rounds: Option<Rounds>,
}

/// How gangs take turns in a loop.
#[derive(Clone, Copy)]
pub struct Rounds {
    /// The one label that the body breaks to.
    pub label: Label,
    /// The length of a turn.
    pub iterations: usize,
    /// Whether it walks through global memory, rather than only computing.
    pub strides_far: bool,
}

/// A region's use of what is carried.
#[derive(Default)]
pub struct Storage {
    /// What it uses and does not define.
    pub imports: BTreeSet<Node>,
    /// What it defines or changes.
    pub exports: BTreeSet<Node>,
}

impl Item {
    /// Visits every item, outer ones first.
    pub fn walk<'a>(items: &'a [Item], visit: &mut impl FnMut(&'a Item)) {
        for item in items {
            visit(item);
            match item {
                Item::If(_, then, otherwise) => {
                    [then, otherwise].iter().for_each(|list| Item::walk(list, visit))
                }
                Item::Block(_, body) | Item::Loop(_, body) | Item::Warps(body) => {
                    Item::walk(body, visit)
                }
                _ => {}
            }
        }
    }

    fn regions_mut(items: &mut [Item], visit: &mut impl FnMut(&mut Region)) {
        for item in items {
            match item {
                Item::Region(region) => visit(region),
                Item::If(_, then, otherwise) => {
                    Item::regions_mut(then, visit);
                    Item::regions_mut(otherwise, visit);
                }
                Item::Block(_, body) | Item::Loop(_, body) | Item::Warps(body) => {
                    Item::regions_mut(body, visit)
                }
                _ => {}
            }
        }
    }
}

/// Whether a statement in a list of the skeleton has to be part of it, too.
pub(crate) fn concerns_block(stmt: &Stmt, uniformity: &Uniformity) -> bool {
    let stmt = slice::from_ref(stmt);
    let mut inner = HashSet::new();
    let mut concerns = !escapes(stmt).is_empty();
    walk(stmt, &mut |stmt| match *stmt {
        Stmt::Declare(var) => _ = inner.insert(var),
        Stmt::Set(var, _) => {
            concerns |= uniformity.var(var) == Level::Uniform && !inner.contains(&var);
        }
        _ => concerns |= uniformity.meets_at(stmt),
    });
    concerns
}

impl Schedule {
    /// Cuts a kernel at its barriers, for the host or else for C.
    pub(crate) fn of(analysed: &Analysed, gangs: Option<&dyn Gangs>) -> Self {
        let Analysed { kernel, uniformity, definitions, .. } = analysed;
        let mut cutter = Cutter {
            kernel,
            uniformity,
            definitions,
            gangs,
            skeleton: HashSet::new(),
            recompute_cost: HashMap::new(),
        };
        let mut items = Vec::new();
        if analysed.has_barriers {
            items = cutter.list(&kernel.body);
        } else {
            cutter.close(
                &mut Open { body: kernel.body.clone(), ..Open::default() },
                None,
                &mut items,
            );
        }
        let mut carried = BTreeSet::new();
        Item::walk(&items, &mut |item| {
            if let Item::Collective { op: CollectiveOp::Warps(op), .. } = item {
                carried.extend(
                    op.picker().map(Node::Value).filter(|by| !cutter.skeleton.contains(by)),
                );
            }
        });
        Item::regions_mut(&mut items, &mut |region| {
            cutter.connect(region);
            carried.extend(&region.storage.imports);
        });
        Item::regions_mut(&mut items, &mut |region| {
            region.storage.exports.retain(|node| carried.contains(node));
        });
        Self { items, carried }
    }
}

struct Cutter<'a> {
    kernel: &'a Kernel,
    uniformity: &'a Uniformity,
    definitions: &'a [Option<Expr>],
    gangs: Option<&'a dyn Gangs>,
    /// What the skeleton holds, and every region can see.
    skeleton: HashSet<Node>,
    /// For the values that are cheap to compute from the skeleton and the thread's position.
    recompute_cost: HashMap<Value, usize>,
}

/// The region being filled. Uniform statements move ahead of it where they can.
#[derive(Default)]
struct Open {
    body: Vec<Stmt>,
    can_fault: bool,
    prints: bool,
    reads: HashSet<Node>,
}

impl Cutter<'_> {
    fn close(&mut self, open: &mut Open, publishes: Option<Value>, items: &mut Vec<Item>) {
        let mut body = std::mem::take(open).body;
        if self.gangs.is_some() && body.iter().any(Stmt::has_warp_call) {
            items.push(Item::Warps(self.warp_list(&std::mem::take(&mut body))));
        }
        self.add_region(body, publishes, items);
    }

    fn add_region(&mut self, body: Vec<Stmt>, publishes: Option<Value>, items: &mut Vec<Item>) {
        let region = Region { body, publishes, ..Region::default() };
        let regions = match self.gangs {
            Some(gangs) => gangs.split(region),
            None => vec![region],
        };
        for region in regions {
            region.body.iter().for_each(|stmt| self.price(stmt));
            if !region.body.is_empty() || region.publishes.is_some() || region.narrows.is_some() {
                items.push(Item::Region(region));
            }
        }
    }

    fn list(&mut self, stmts: &[Stmt]) -> Vec<Item> {
        let (mut items, mut open) = (Vec::new(), Open::default());
        for (at, stmt) in stmts.iter().enumerate() {
            // On the host it costs less to check in each gang than to end the region.
            let waits = self.gangs.is_some()
                && matches!(stmt, Stmt::Check(..))
                && (open.can_fault || open.prints);
            if !self.is_skeleton(stmt) || self.is_skippable_loop(stmts, at) || waits {
                walk(slice::from_ref(stmt), &mut |stmt| {
                    open.can_fault |= matches!(stmt, Stmt::Check(..));
                    open.prints |= stmt.place().is_some_and(|at| Some(at.mem) == self.kernel.log);
                    open.reads.extend(Node::read_by(stmt, self.kernel));
                });
                open.body.push(stmt.clone());
                continue;
            }
            let overtakes = match stmt {
                Stmt::Let(_, Expr::Load(place)) => !open.can_fault || place.indices().count() == 0,
                Stmt::Check(..) => !open.can_fault && !open.prints,
                Stmt::Set(var, _) => !open.reads.contains(&Node::Var(*var)),
                Stmt::Let(..) | Stmt::Declare(_) => true,
                _ => false,
            };
            if let Stmt::Collective { operand, .. } = stmt {
                self.close(&mut open, Some(*operand), &mut items);
            } else if !overtakes {
                self.close(&mut open, None, &mut items);
            }
            if !matches!(stmt, Stmt::Collective { op, .. } if !op.is_uniform()) {
                self.skeleton.extend(Node::written_by(stmt, self.kernel));
            }
            items.push(match stmt {
                Stmt::If(condition, then, otherwise) => {
                    Item::If(*condition, self.list(then), self.list(otherwise))
                }
                Stmt::Block(label, body) => Item::Block(*label, self.list(body)),
                Stmt::Loop(label, body) => Item::Loop(*label, self.list(body)),
                Stmt::Barrier(_) => Item::Barrier,
                Stmt::Collective { result, op, .. } => {
                    Item::Collective { result: *result, op: *op }
                }
                _ => Item::Uniform(stmt.clone()),
            });
        }
        self.close(&mut open, None, &mut items);
        items
    }

    fn is_skeleton(&self, stmt: &Stmt) -> bool {
        match *stmt {
            Stmt::Let(value, _) => self.uniformity.value(value) == Level::Uniform,
            Stmt::Declare(var) => self.uniformity.var(var) == Level::Uniform,
            Stmt::Check(..) => self.uniformity.is_uniform(stmt),
            _ => concerns_block(stmt, self.uniformity),
        }
    }

    /// In C, a loop that leaves nothing to the skeleton goes in a region, though it is uniform: a
    /// thread that faults in it can then leave it.
    fn is_skippable_loop(&self, stmts: &[Stmt], at: usize) -> bool {
        let (before, alone, after) = (&stmts[..at], &stmts[at..=at], &stmts[at + 1..]);
        let ends_here = |var: Var| {
            before.iter().any(|stmt| matches!(stmt, Stmt::Declare(own) if *own == var))
                && !any_stmt(
                    after,
                    &|stmt| matches!(stmt, Stmt::Let(_, Expr::Read(own)) if *own == var),
                )
        };
        let is_needed = |stmt: &Stmt| match *stmt {
            Stmt::Set(var, _) => self.skeleton.contains(&Node::Var(var)) && !ends_here(var),
            _ => stmt.is_barrier(),
        };
        self.gangs.is_none()
            && matches!(alone, [Stmt::Loop(..)])
            && escapes(alone).is_empty()
            && !any_stmt(alone, &is_needed)
    }

    fn price(&mut self, stmt: &Stmt) {
        let Stmt::Let(value, expr) = stmt else { return };
        let cheap = match expr {
            Expr::Load(place) if matches!(self.kernel.space_of(place.mem), Space::Param) => {
                place.indices().count() == 0
            }
            Expr::Read(_)
            | Expr::Load(_)
            | Expr::LoadIf(..)
            | Expr::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => false,
            Expr::Compare(..) => true,
            _ if self.gangs.is_some_and(|gangs| gangs.is_guessed(*value)) => true,
            _ => self.uniformity.value(*value) != Level::Varying,
        };
        let cost = |operand| match self.skeleton.contains(&Node::Value(operand)) {
            true => Some(0),
            false => self.recompute_cost.get(&operand).copied(),
        };
        let operands: Option<usize> = stmt.operands().into_iter().map(cost).sum();
        if let Some(cost) = operands.filter(|cost| cheap && *cost < RECOMPUTE_LIMIT) {
            self.recompute_cost.insert(*value, cost + 1);
        }
    }

    /// Finds what a region takes from others, and repeats what is cheaper to repeat.
    fn connect(&self, region: &mut Region) {
        let (mut defined, mut used) = (HashSet::new(), BTreeSet::new());
        used.extend(region.publishes.map(Node::Value));
        used.extend(region.narrows.map(|(condition, _)| Node::Value(condition)));
        walk(&region.body, &mut |stmt| {
            match stmt {
                // An earlier region has published its operand.
                Stmt::Warp { op, .. } if self.gangs.is_some() => {
                    used.extend(op.picker().map(Node::Value))
                }
                _ => used.extend(Node::read_by(stmt, self.kernel)),
            }
            if let Some(node) = Node::written_by(stmt, self.kernel) {
                region.storage.exports.insert(node);
                used.insert(node);
                if !matches!(stmt, Stmt::Set(..) | Stmt::Store(..)) {
                    defined.insert(node);
                }
            }
        });
        let mut repeated = Vec::new();
        for node in used {
            match node {
                Node::Value(value) if self.recompute_cost.contains_key(&value) => {
                    self.recompute(value, &mut defined, &mut repeated);
                }
                _ if defined.contains(&node) || self.skeleton.contains(&node) => {}
                _ => _ = region.storage.imports.insert(node),
            }
        }
        region.body.splice(..0, repeated);
    }

    fn recompute(&self, value: Value, defined: &mut HashSet<Node>, out: &mut Vec<Stmt>) {
        let node = Node::Value(value);
        if !self.skeleton.contains(&node) && defined.insert(node) {
            let expr = self.definitions[value.0].clone().expect("only `let`s are priced");
            let stmt = Stmt::Let(value, expr);
            stmt.operands().into_iter().for_each(|operand| self.recompute(operand, defined, out));
            out.push(stmt);
        }
    }
}
