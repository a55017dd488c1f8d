//! Cuts a region at its warp calls, for the host, where a warp is several gangs.
//!
//! A warp's skeleton is only control flow. Its gangs compute each condition, and all find the same.

use std::mem;

use super::{Cutter, Item};
use crate::analysis::concerns_warp;
use crate::kernel::Stmt;

impl Cutter<'_> {
    pub(super) fn warp_list(&mut self, stmts: &[Stmt]) -> Vec<Item> {
        let (mut items, mut open) = (Vec::new(), Vec::new());
        for stmt in stmts {
            if !concerns_warp(stmt) {
                open.push(stmt.clone());
                continue;
            }
            let publishes = match *stmt {
                Stmt::Warp { operand, .. } | Stmt::If(operand, ..) => Some(operand),
                _ => None,
            };
            self.add_region(mem::take(&mut open), publishes, &mut items);
            items.push(match stmt {
                Stmt::Warp { op, .. } => {
                    open.push(stmt.clone());
                    Item::Exchange(*op)
                }
                Stmt::If(condition, then, otherwise) => {
                    Item::If(*condition, self.warp_list(then), self.warp_list(otherwise))
                }
                Stmt::Block(label, body) => Item::Block(*label, self.warp_list(body)),
                Stmt::Loop(label, body) => Item::Loop(*label, self.warp_list(body)),
                Stmt::SyncWarp(_) => Item::Barrier,
                _ => Item::Uniform(stmt.clone()),
            });
        }
        self.add_region(open, None, &mut items);
        items
    }
}
