//! Picks the loops that the gangs of a block should take turns in, on the host.
//!
//! Left alone, one gang runs a whole loop before the next starts. That is slow for three kinds of
//! loop. One strides far through global memory, as a grid-stride loop or a walk down a column does:
//! its gangs together read whole rows, but each alone defeats the prefetcher. In the others
//! each iteration waits for the last, because it only computes or because it gathers where the last
//! one chose, as a search does: alternating gangs gives the processor independent work. A region
//! with such a loop is split into what comes before, the loop, and the rest. For the same reason it
//! is split between two transcendentals if one waits for the other.

use std::collections::HashSet;
use std::slice;

use super::Optimised;
use super::motion::FAR;
use crate::analysis::schedule::Gangs;
use crate::analysis::{Analysed, Level, Region, Rounds, WIDEST_GANG};
use crate::kernel::{BinaryOp, Expr, Label, Node, Space, Stmt, Value, any_stmt, escapes, walk};

/// A turn at a loop that only computes. More iterations save moving variables in and out of
/// registers; fewer let the processor see further than one gang.
const COMPUTE_TURN: usize = 4;

/// In statements.
const SOON: usize = 16;

impl Gangs for Optimised {
    fn is_guessed(&self, value: Value) -> bool {
        self.guesses.get(Node::Value(value)).is_some()
    }

    fn split(&self, mut region: Region) -> Vec<Region> {
        let block = [0, 1, 2].map(|axis| self.analysed.kernel.known_block(axis));
        if matches!(block, [Some(..=WIDEST_GANG), Some(1), Some(1)]) {
            return vec![region];
        }
        let mut regions = Vec::new();
        loop {
            let mut before = vec![Region::default()];
            let Some((turns, rest)) = self.peel(&region.body, true, &[], &mut before) else {
                break;
            };
            for mut piece in before.into_iter().chain([turns]) {
                piece.resumes = region.resumes;
                region.resumes |= piece.narrows.is_some();
                regions.push(piece);
            }
            region.body = rest;
        }
        let publishes = region.publishes.take_if(|_| region.resumes);
        regions.push(region);
        regions
            .extend(publishes.map(|value| Region { publishes: Some(value), ..Region::default() }));
        regions
    }
}

impl Optimised {
    /// Finds the first such loop, if the way there only ever sets threads aside for the rest of the
    /// region. Returns it and what follows. `at_end` tells whether the region ends with this list,
    /// and `exits` are the labels at that end.
    fn peel(
        &self,
        stmts: &[Stmt],
        at_end: bool,
        exits: &[Label],
        before: &mut Vec<Region>,
    ) -> Option<(Region, Vec<Stmt>)> {
        let narrow = |before: &mut Vec<Region>, condition, truth| {
            before.last_mut().expect("there is an open region").narrows = Some((condition, truth));
            before.push(Region::default());
        };
        let is_exit = |list: &[Stmt]| matches!(list, [Stmt::Break(label)] if exits.contains(label));
        for (at, stmt) in stmts.iter().enumerate() {
            let (rest, alone) = (&stmts[at + 1..], slice::from_ref(stmt));
            let is_last = at_end && rest.is_empty();
            let has_one = || any_stmt(alone, &|stmt| self.rounds(stmt).is_some());
            match stmt {
                Stmt::Loop(_, body) if let Some(rounds) = self.rounds(stmt) => {
                    let turns =
                        Region { body: body.clone(), rounds: Some(rounds), ..Region::default() };
                    return Some((turns, rest.to_vec()));
                }
                Stmt::Block(label, body) if has_one() && !escapes(body).contains(label) => {
                    let (turns, after) = self.peel(body, is_last, exits, before)?;
                    return Some((turns, [&after, rest].concat()));
                }
                Stmt::Block(label, body) if is_last => {
                    let (turns, after) =
                        self.peel(body, true, &[exits, &[*label]].concat(), before)?;
                    return Some((turns, vec![Stmt::Block(*label, after)]));
                }
                Stmt::If(condition, then, otherwise) if otherwise.is_empty() && is_exit(then) => {
                    narrow(before, *condition, false);
                }
                Stmt::If(condition, then, otherwise) if otherwise.is_empty() && is_last => {
                    narrow(before, *condition, true);
                    return self.peel(then, true, exits, before);
                }
                Stmt::Let(value, _) if self.is_slow(stmt) && self.feeds_slow(*value, rest) => {
                    let mut piece = before.pop()?;
                    piece.body.push(stmt.clone());
                    return Some((piece, rest.to_vec()));
                }
                _ if escapes(alone).is_empty() => before.last_mut()?.body.push(stmt.clone()),
                _ => return None,
            }
        }
        None
    }

    fn is_slow(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::Let(value, Expr::Unary(op, _))
            if op.is_transcendental() && self.analysed.uniformity.value(*value) == Level::Varying)
    }

    /// Whether a slow operation soon after has to wait for the value.
    fn feeds_slow(&self, value: Value, after: &[Stmt]) -> bool {
        let mut waiting = vec![value];
        after.iter().take(SOON).any(|stmt| {
            let waits = stmt.operands().iter().any(|operand| waiting.contains(operand));
            waiting.extend(stmt.defines().filter(|_| waits));
            waits && self.is_slow(stmt)
        })
    }

    fn rounds(&self, stmt: &Stmt) -> Option<Rounds> {
        let Stmt::Loop(label, body) = stmt else { return None };
        let uses = |test: &dyn Fn(&Space) -> bool| {
            any_stmt(body, &|stmt| {
                stmt.place().is_some_and(|place| test(self.analysed.kernel.space_of(place.mem)))
            })
        };
        // An array of a length that only rustc knows is moved in and out at every turn.
        let moves_array = any_stmt(body, &|stmt| {
            let mem = stmt
                .place()
                .map(|place| place.mem)
                .filter(|mem| self.analysed.kernel.is_private(*mem));
            mem.is_some_and(|mem| !self.is_kept_in_place(mem))
        });
        if !escapes(slice::from_ref(stmt)).is_empty() || moves_array {
            return None;
        }
        let only_computes = self.analysed.uniformity.splits_gangs(*label)
            && !uses(&|space| !matches!(space, Space::Param))
            && !any_stmt(body, &|stmt| matches!(stmt, Stmt::Loop(..)));
        let strides_far = self.motions_of_runs(body).values().any(|motion| *motion >= FAR);
        let iterations = if only_computes { COMPUTE_TURN } else { 1 };
        let takes_turns = only_computes || strides_far || self.chases(body);
        takes_turns.then_some(Rounds { label: *label, iterations, strides_far })
    }

    /// Whether a loop gathers from a slice at indices that its last turn chose.
    fn chases(&self, body: &[Stmt]) -> bool {
        let Analysed { kernel, uniformity, definitions, .. } = &self.analysed;
        let is_step = |next: Value| {
            matches!(definitions[next.0], Some(Expr::Binary(BinaryOp::Add | BinaryOp::Sub, _, by))
                if uniformity.value(by).is_scalar())
        };
        let (mut chosen, mut own, mut indices) = (HashSet::new(), HashSet::new(), Vec::new());
        walk(body, &mut |stmt| match *stmt {
            Stmt::Declare(var) => _ = own.insert(var),
            Stmt::Set(var, next)
                if !own.contains(&var) && !is_step(next) && !uniformity.var(var).is_scalar() =>
            {
                chosen.insert(Node::Var(var));
            }
            Stmt::Store(ref place, _) if kernel.is_private(place.mem) => {
                chosen.insert(Node::Array(place.mem));
            }
            Stmt::Let(_, Expr::Load(ref place))
                if matches!(kernel.space_of(place.mem), Space::Global { .. }) =>
            {
                indices.extend(place.indices().filter(|at| self.is_unordered(*at)));
            }
            _ => {}
        });
        !indices.is_empty() && !self.dependence.sources(indices).is_disjoint(&chosen)
    }
}
