//! The function's skeleton and regions.
//!
//! A thread that faults in a kernel without barriers returns. Otherwise it is *dead*: it skips
//! every region, and runs the skeleton to arrive at each barrier with the rest of its block.

use std::collections::HashSet;
use std::fmt::Write;

use super::hazards::Hazards;
use super::prelude::Target;
use super::syntax::{self, Syntax};
use super::{Dialect, declarations, exits};
use crate::analysis::{Analysed, Item, Region, Schedule};
use crate::kernel::{
    CollectiveOp, Kernel, Label, Node, Record, Stmt, Value, WarpOp, any_stmt, names,
};

/// The kernel's function and what it declares. The prelude defines the `se_*` names in it.
pub fn function(analysed: &Analysed, target: Target<'_>, entry: &str) -> String {
    let Target { kernel, dialect, has_warps } = target;
    let schedule = &Schedule::of(analysed, None);
    let hazards = &Hazards::of(analysed, schedule);
    let mut writer = Writer {
        analysed,
        kernel,
        schedule,
        dialect,
        has_warps,
        stretch: None,
        stretches: 0,
        hoisted: HashSet::new(),
        syntax: dialect.pick(&syntax::CUDA, &syntax::OPENCL),
        records: declarations::records(kernel),
        hazards,
        marked_loops: exits::marked_loops(kernel),
        open: Vec::new(),
        landings: HashSet::new(),
        text: String::new(),
        depth: 0,
        region: None,
        regions: 0,
        may_be_dead: false,
        is_scattered: false,
        branches: 0,
        only_loops: only_loops(schedule, hazards),
    };
    writer.function(entry);
    writer.text
}

pub struct Writer<'a> {
    pub analysed: &'a Analysed,
    pub kernel: &'a Kernel,
    pub schedule: &'a Schedule,
    pub dialect: Dialect,
    /// Whether the device has warps of its own.
    pub has_warps: bool,
    /// The number of the stretch between warp calls that is being written, if a fault in it must not leave the warp.
    pub stretch: Option<usize>,
    pub stretches: usize,
    /// What is declared in front of the stretch that defines it.
    pub hoisted: HashSet<Node>,
    pub syntax: &'a Syntax,
    pub records: Vec<&'a Record>,
    pub hazards: &'a Hazards<'a>,
    pub marked_loops: HashSet<Label>,
    /// The blocks and loops around the current statement, outermost first.
    pub open: Vec<Label>,
    /// Those of them to whose end a marked loop has jumped.
    pub landings: HashSet<Label>,
    pub text: String,
    pub depth: usize,
    /// The number of the region being written, if a fault in it must not end the thread.
    pub region: Option<usize>,
    pub regions: usize,
    pub may_be_dead: bool,
    /// Whether threads may have taken different branches since the last barrier.
    pub is_scattered: bool,
    /// How many branches of the skeleton are open.
    pub branches: usize,
    /// Whether the skeleton's only branches are the tests of its loops, which PoCL gets right.
    pub only_loops: bool,
}

fn only_loops(schedule: &Schedule, hazards: &Hazards) -> bool {
    let (mut loops, mut tests, mut jumps) = (0, 0, 0);
    Item::walk(&schedule.items, &mut |item| match item {
        Item::Loop(..) => loops += 1,
        Item::If(..) => tests += 1,
        Item::Uniform(Stmt::Break(_)) => jumps += 1,
        _ => {}
    });
    !hazards.can_fault && tests == loops && jumps == loops
}

impl Writer<'_> {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        _ = writeln!(self.text, "{:1$}{line}", "", 4 * self.depth);
        self.depth += usize::from(line.ends_with('{'));
    }

    pub fn name(&self, node: Node) -> String {
        names::of(self.kernel, node)
    }

    fn function(&mut self, entry: &str) {
        self.header(entry);
        self.with_marked_end(|this| {
            this.locals();
            if this.analysed.has_barriers && this.syntax.suits_pocl {
                this.line("SE_DIRECT_JUMPS;");
            }
            this.items(&this.schedule.items);
        });
        self.line("}");
    }

    pub fn items(&mut self, items: &[Item]) {
        let mut follows_branch = self.branches > 0 || !self.open.is_empty();
        for item in items {
            match item {
                Item::Region(_) => self.start_region(std::mem::take(&mut follows_branch)),
                Item::Block(..) => follows_branch = true,
                Item::Warps(_) | Item::Exchange(_) => {}
                Item::Barrier => (self.is_scattered, follows_branch) = (false, false),
                Item::Collective { .. } => (self.is_scattered, follows_branch) = (false, true),
                Item::Uniform(stmt) if !self.may_jump(stmt) => {}
                Item::Uniform(_) | Item::If(..) | Item::Loop(..) => {
                    self.rejoin();
                    follows_branch = true;
                }
            }
            match item {
                Item::Uniform(stmt) => {
                    if self.may_be_dead {
                        self.guard_uniform_load(stmt);
                    }
                    self.stmt(stmt);
                }
                Item::Region(region) => self.region(region),
                Item::If(condition, then, otherwise) => {
                    self.branches += 1;
                    self.branch(*condition, then, otherwise, Self::arm);
                    self.branches -= 1;
                }
                Item::Block(label, body) => {
                    self.labelled("{", *label, |this| this.items(body));
                    self.land();
                }
                Item::Loop(label, body) => self.block_loop(*label, body),
                Item::Barrier if self.hazards.spreads_death && self.may_be_dead => {
                    self.spread_death()
                }
                // This form is never merged with the barrier of another branch.
                Item::Barrier if self.branches > 0 && self.syntax.suits_pocl => {
                    self.line("SE_BARRIER;")
                }
                Item::Barrier => self.line(self.syntax.barrier),
                Item::Warps(_) | Item::Exchange(_) => unreachable!("only the host has these"),
                Item::Collective { result, op } => self.collective(*result, *op),
            }
        }
        self.rejoin();
    }

    /// One side of a branch of the skeleton. PoCL 7 can lose the way through nested branches that
    /// lead to several barriers, so a side that does more than uniform work starts with its own.
    fn arm(&mut self, items: &[Item]) {
        if !matches!(items.first(), Some(Item::Region(_)))
            && items.iter().any(|item| !matches!(item, Item::Uniform(_)))
        {
            self.land();
        }
        self.items(items);
    }

    pub fn may_jump(&self, uniform: &Stmt) -> bool {
        let is_indexed = uniform.place().is_some_and(|place| place.indices().count() > 0);
        matches!(uniform, Stmt::Check(..) | Stmt::Break(_)) || is_indexed && self.may_be_dead
    }

    fn rejoin(&mut self) {
        if std::mem::take(&mut self.is_scattered) && self.syntax.suits_pocl {
            self.line("SE_REJOIN;");
        }
    }

    /// Lets the skeleton's jumps land on a barrier. PoCL can crash where they meet without one.
    pub fn land(&mut self) {
        self.is_scattered = true;
        self.rejoin();
    }

    /// PoCL puts a barrier of its own after a branch of the skeleton. If a branch of the region
    /// came next, with nothing between, all threads would take thread 0's side of it.
    fn start_region(&mut self, follows_branch: bool) {
        if follows_branch && self.analysed.has_barriers && !self.only_loops {
            self.land();
        }
    }

    fn region(&mut self, region: &Region) {
        if !self.analysed.has_barriers {
            return self.work(&region.body);
        }
        self.is_scattered = true;
        self.regions += 1;
        let number = self.regions;
        if let Some(value) = region.publishes {
            self.line(format!("{} se_operand{number} = 0;", self.type_of(value)));
        }
        let is_divergent_loop = |stmt: &Stmt| {
            matches!(stmt, Stmt::Loop(..)) && !self.analysed.uniformity.is_uniform(stmt)
        };
        if self.syntax.suits_pocl && any_stmt(&region.body, &is_divergent_loop) {
            self.line("SE_AFTER_BARRIER;");
        }
        if self.may_be_dead && region.body.iter().any(Stmt::has_warp_call) {
            self.line("se_dead = se_warp_any(se_dead);");
        }
        self.line(if self.may_be_dead { "if (!se_dead) {" } else { "{" });
        self.region = Some(number);
        self.work(&region.body);
        self.region = None;
        if let Some(value) = region.publishes {
            self.line(format!("se_operand{number} = {};", self.value(value)));
        }
        self.line("}");
        if self.hazards.may_be_left(&region.body) {
            self.line(format!("se_region{number}:;"));
            if self.has_marked_loop(&region.body) {
                self.mark_exit();
            }
        }
        self.may_be_dead |= self.hazards.kills(region);
    }

    fn collective(&mut self, result: Value, op: CollectiveOp) {
        let from = match op {
            CollectiveOp::Broadcast(from) | CollectiveOp::Warps(WarpOp::Shuffle(_, from)) => {
                format!(", {}", self.value(from))
            }
            _ => String::new(),
        };
        let (name, ty, operand) = (op.name(), self.type_of(result), self.regions);
        let group = if matches!(op, CollectiveOp::Warps(_)) { "warps" } else { "block" };
        self.define(
            result,
            format!("se_{group}_{name}_{ty}(se_scratch, se_operand{operand}{from})"),
        );
        if self.may_be_dead && self.hazards.steers_skeleton(result) {
            self.stop_if_any("se_dead");
        } else if self.may_be_dead && self.hazards.spreads_death {
            self.spread_death();
        }
    }
}
