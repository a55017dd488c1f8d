//! Finds the kernels that have room in AVX2's registers for gangs of twice the size.

use std::collections::{HashMap, HashSet};

use super::Optimised;
use crate::analysis::Level;
use crate::analysis::linear::GENERIC_BYTES;
use crate::kernel::{Expr, Node, Scalar, Stmt, any_stmt, walk};

/// The most vectors that a loop may carry from turn to turn. Twice as many, and a few to work with,
/// fill the registers.
const MOST_CARRIED: u64 = 7;

/// The most vectors that may wait to be used, at any point. One that is spilled costs less than one
/// that is carried, since no turn waits for it.
const MOST_LIVE: u64 = 16;

impl Optimised {
    /// Whether it is likely to be faster so.
    pub fn suits_pairs(&self) -> bool {
        let body = &self.analysed.kernel.body;
        let is_crowded = |stmt: &Stmt| match stmt {
            Stmt::Loop(_, body) => {
                !any_stmt(body, &Stmt::is_meeting) && self.carried_vectors(body) > MOST_CARRIED
            }
            _ => false,
        };
        !any_stmt(body, &is_crowded) && self.live_vectors(body) <= MOST_LIVE
    }

    /// How many vectors hold it, unless it mostly needs none.
    fn vectors(&self, node: Node, ty: Scalar, level: Level) -> u64 {
        let is_vector = level == Level::Varying && self.guesses.get(node).is_none();
        u64::from(is_vector) * ty.byte_size().unwrap_or(GENERIC_BYTES).div_ceil(4)
    }

    fn carried_vectors(&self, body: &[Stmt]) -> u64 {
        let (kernel, uniformity) = (&self.analysed.kernel, &self.analysed.uniformity);
        let (mut seen, mut total) = (HashSet::new(), 0);
        walk(body, &mut |stmt| match *stmt {
            Stmt::Declare(var) => _ = seen.insert(var),
            Stmt::Set(var, _) if seen.insert(var) => {
                total += self.vectors(Node::Var(var), kernel.vars[var.0].ty, uniformity.var(var));
            }
            _ => {}
        });
        total
    }

    fn live_vectors(&self, body: &[Stmt]) -> u64 {
        let (kernel, uniformity) = (&self.analysed.kernel, &self.analysed.uniformity);
        let mut stmts = Vec::new();
        walk(body, &mut |stmt| stmts.push(stmt));
        let (mut live, mut total, mut most) = (HashMap::new(), 0, 0);
        for stmt in stmts.into_iter().rev() {
            total -= stmt.defines().and_then(|value| live.remove(&value)).unwrap_or(0);
            for value in stmt.operands() {
                let is_read = matches!(self.analysed.definitions[value.0], Some(Expr::Read(_)));
                let (ty, level) = (kernel.type_of(value), uniformity.value(value));
                let vectors = if is_read { 0 } else { self.vectors(Node::Value(value), ty, level) };
                total += live.insert(value, vectors).map_or(vectors, |_| 0);
            }
            most = most.max(total);
        }
        most
    }
}
