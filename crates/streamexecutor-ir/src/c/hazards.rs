//! Where a value that is racy, unwritten or made up by a fault could do harm.

use std::collections::{HashMap, HashSet};

use crate::analysis::{Analysed, Dependence, Item, Region, Schedule, Turns, each_turn};
use crate::kernel::{
    BinaryOp, Expr, Kernel, Label, Node, Place, Space, Stmt, Value, any_stmt, walk,
};

/// More make a vote's barriers cheaper; fewer end a faulted launch sooner.
pub const TURNS_PER_VOTE: u32 = 256;

/// About the most turns that a nest of the skeleton's loops makes, in all, without a vote.
const TURNS_UNWATCHED: u32 = 1 << 16;

/// The same for a thread's own loops, whose turns cost far less.
const OWN_TURNS_UNWATCHED: u32 = 1 << 24;

pub struct Hazards<'a> {
    analysed: &'a Analysed,
    /// What an index or a check is computed from.
    feeds_access: HashSet<Node>,
    /// What a branch is computed from.
    feeds_branch: HashSet<Node>,
    feeds_skeleton: HashSet<Node>,
    pub can_fault: bool,
    pub has_deaths: bool,
    /// Whether a thread's fault must stop its block at the next barrier, because the others could
    /// go on to a long loop.
    pub spreads_death: bool,
    /// The skeleton's loops in which the block votes on stopping. A fault may have been all that
    /// stood to end one, or to keep the block out of it. With each go the turns that it can afford
    /// between votes, for the loops inside it.
    pub watched_loops: HashMap<Label, u32>,
}

impl<'a> Hazards<'a> {
    pub fn of(analysed: &'a Analysed, schedule: &Schedule) -> Self {
        let kernel = &analysed.kernel;
        let (mut accesses, mut branches, mut skeleton) = (Vec::new(), Vec::new(), Vec::new());
        walk(&kernel.body, &mut |stmt| match stmt {
            Stmt::Check(check, ..) => accesses.extend(check.operands()),
            // Where a check has been removed, comparisons of integers may stand in for it.
            Stmt::Let(
                _,
                Expr::Compare(_, a, b) | Expr::Binary(BinaryOp::Div | BinaryOp::Rem, a, b),
            ) if kernel.type_of(*a).int_bits().is_some() => {
                accesses.extend([a, b]);
            }
            Stmt::If(condition, ..) => branches.push(*condition),
            _ => accesses.extend(stmt.place().into_iter().flat_map(Place::indices)),
        });
        Item::walk(&schedule.items, &mut |item| {
            if let Item::If(condition, ..) = item {
                skeleton.push(*condition);
            }
        });
        let dependence = Dependence::of(kernel);
        let mut hazards = Self {
            analysed,
            feeds_access: dependence.sources(accesses),
            feeds_branch: dependence.sources(branches),
            feeds_skeleton: dependence.sources(skeleton),
            can_fault: analysed.can_fault(),
            has_deaths: false,
            spreads_death: false,
            watched_loops: HashMap::new(),
        };
        if analysed.has_barriers {
            hazards.find_long_loops(schedule);
        }
        hazards
    }

    fn find_long_loops(&mut self, schedule: &Schedule) {
        let analysed = self.analysed;
        let (kernel, mut meets_each_turn) = (&analysed.kernel, HashSet::new());
        walk(&kernel.body, &mut |stmt| match stmt {
            Stmt::Loop(label, body) if each_turn(body, &Stmt::is_barrier) => {
                meets_each_turn.insert(*label);
            }
            _ => {}
        });
        // What a dead thread failed to write may then be all that would have cut a loop short.
        let branches_on_others = any_stmt(&kernel.body, &|stmt| {
            let steers = |value| self.feeds_branch.contains(&Node::Value(value));
            comes_from_other_threads(stmt, kernel) && stmt.defines().is_some_and(steers)
        });
        // One that may never end looks at the gate by itself.
        let is_long = |stmt: &Stmt| match stmt {
            Stmt::Loop(label, _) => match analysed.turns(*label) {
                Turns::Unknown => false,
                Turns::Few(_) => {
                    branches_on_others && own_turns(analysed, stmt) > OWN_TURNS_UNWATCHED
                }
                Turns::Constant(_) => branches_on_others,
                Turns::Finite => true,
            },
            _ => false,
        };
        Item::walk(&schedule.items, &mut |item| {
            self.has_deaths |= matches!(item, Item::Region(region) if self.kills(region));
        });
        let mut may_follow_barrier = false;
        Item::walk(&schedule.items, &mut |item| match item {
            Item::Region(region) => {
                self.spreads_death |=
                    self.has_deaths && may_follow_barrier && any_stmt(&region.body, &is_long);
            }
            Item::Loop(label, body) => {
                may_follow_barrier = true;
                let affordable = (TURNS_UNWATCHED / inner_turns(analysed, body)).max(1);
                let is_watched = match analysed.turns(*label) {
                    Turns::Few(turns) => self.has_deaths && turns > affordable,
                    Turns::Constant(_) | Turns::Finite => self.has_deaths,
                    // A barrier is effect enough to keep a loop.
                    Turns::Unknown => self.can_fault || !meets_each_turn.contains(label),
                };
                self.watched_loops.extend(is_watched.then_some((*label, affordable)));
            }
            Item::Barrier | Item::Collective { .. } => may_follow_barrier = true,
            _ => {}
        });
    }

    /// Whether a thread may give up in these statements.
    pub fn may_be_left(&self, stmts: &[Stmt]) -> bool {
        any_stmt(stmts, &|stmt| match stmt {
            Stmt::Loop(label, _) => self.analysed.turns(*label) == Turns::Unknown,
            _ => matches!(stmt, Stmt::Check(..)),
        })
    }

    /// Whether a thread may die in it.
    pub fn kills(&self, region: &Region) -> bool {
        self.can_fault && self.may_be_left(&region.body)
    }

    /// Whether the compiler has to be kept from reading the place twice, or from assuming that
    /// memory which nobody wrote is never read.
    pub fn is_volatile(&self, value: Value, place: &Place, kernel: &Kernel) -> bool {
        let node = Node::Value(value);
        match kernel.space_of(place.mem) {
            Space::Shared => self.feeds_access.contains(&node) || self.feeds_branch.contains(&node),
            Space::Global { writable: true } => self.feeds_access.contains(&node),
            _ => false,
        }
    }

    pub fn steers_skeleton(&self, value: Value) -> bool {
        self.feeds_skeleton.contains(&Node::Value(value))
    }
}

/// About the most turns that the loops in one turn of another make without a vote of their own.
fn inner_turns(analysed: &Analysed, body: &[Item]) -> u32 {
    let turns = |item: &Item| match item {
        Item::Loop(label, body) => match analysed.turns(*label) {
            Turns::Few(turns) => turns.saturating_mul(inner_turns(analysed, body)),
            _ => TURNS_PER_VOTE.saturating_mul(inner_turns(analysed, body)),
        },
        Item::Block(_, body) => inner_turns(analysed, body),
        Item::If(_, then, otherwise) => {
            inner_turns(analysed, then).max(inner_turns(analysed, otherwise))
        }
        _ => 1,
    };
    body.iter().map(turns).max().unwrap_or(1)
}

/// The most turns of a nest of short loops that starts with this statement.
fn own_turns(analysed: &Analysed, stmt: &Stmt) -> u32 {
    let most = |list: &[Stmt]| list.iter().map(|stmt| own_turns(analysed, stmt)).max().unwrap_or(1);
    match stmt {
        Stmt::Loop(label, body) => match analysed.turns(*label) {
            Turns::Few(turns) => turns.saturating_mul(most(body)),
            _ => most(body),
        },
        Stmt::Block(_, body) => most(body),
        Stmt::If(_, then, otherwise) => most(then).max(most(otherwise)),
        _ => 1,
    }
}

fn comes_from_other_threads(stmt: &Stmt, kernel: &Kernel) -> bool {
    match stmt {
        Stmt::Let(_, Expr::Load(place)) => {
            !kernel.is_read_only(place.mem) && !kernel.is_private(place.mem)
        }
        _ => matches!(stmt, Stmt::Atomic { .. } | Stmt::Collective { .. } | Stmt::Warp { .. }),
    }
}
