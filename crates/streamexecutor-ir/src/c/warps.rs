//! Warp calls, on a device that has warps.
//!
//! Every lane must get to them, so one that faults cannot leave by itself. It jumps to the end of
//! its *stretch*, the code up to the next call or branch of the warp. There the warp votes, and
//! gives up together.

use super::writer::Writer;
use crate::analysis::concerns_warp;
use crate::kernel::{Expr, Node, Stmt, Value, WarpOp};

impl Writer<'_> {
    /// The statements of a region.
    pub fn work(&mut self, stmts: &[Stmt]) {
        match stmts.iter().any(Stmt::has_warp_call) {
            true => self.warp_list(stmts, true),
            false => self.list(stmts),
        }
    }

    /// `is_last` tells that the region has no warp call after this list.
    fn warp_list(&mut self, stmts: &[Stmt], is_last: bool) {
        let mut rest = stmts;
        while let Some(at) = rest.iter().position(concerns_warp) {
            self.stretch(&rest[..at]);
            let is_last = is_last && !rest[at + 1..].iter().any(concerns_warp);
            match rest[at] {
                Stmt::If(condition, ref then, ref otherwise) => {
                    let write = if is_last { Self::last_list } else { Self::inner_list };
                    self.branch(condition, then, otherwise, write);
                }
                Stmt::Block(label, ref body) => {
                    self.labelled("{", label, |this| this.warp_list(body, is_last))
                }
                Stmt::Loop(label, ref body) => {
                    self.watched_loop(label, "se_warp_any", |this| this.inner_list(body))
                }
                ref stmt => self.stmt(stmt),
            }
            rest = &rest[at + 1..];
        }
        if is_last { self.list(rest) } else { self.stretch(rest) }
    }

    fn last_list(&mut self, stmts: &[Stmt]) {
        self.warp_list(stmts, true);
    }

    fn inner_list(&mut self, stmts: &[Stmt]) {
        self.warp_list(stmts, false);
    }

    fn stretch(&mut self, stmts: &[Stmt]) {
        if !self.hazards.may_be_left(stmts) {
            return self.list(stmts);
        }
        for stmt in stmts {
            let (node, ty) = match *stmt {
                Stmt::Let(_, Expr::Literal(_)) => continue,
                Stmt::Declare(var) => (Node::Var(var), self.kernel.vars[var.0].ty.rust_name()),
                Stmt::DeclareArray(mem) => (Node::Array(mem), ""),
                _ if let Some(value) = stmt.defines() => (Node::Value(value), self.type_of(value)),
                _ => continue,
            };
            match node {
                _ if self.is_carried(node) => {}
                Node::Array(_) => self.stmt(stmt),
                _ => self.line(format!("{ty} {} = 0;", self.name(node))),
            }
            self.hoisted.insert(node);
        }
        self.stretches += 1;
        let number = self.stretches;
        self.line("{");
        self.stretch = Some(number);
        self.list(stmts);
        self.stretch = None;
        self.hoisted.clear();
        self.line("}");
        self.line(format!(
            "se_stretch{number}: if (SE_RARELY(se_warp_any(se_lost))) {{ {} }}",
            self.give_up()
        ));
    }

    pub fn warp_call(&mut self, result: Value, op: WarpOp, operand: Value) {
        let operands = Vec::from_iter([operand].into_iter().chain(op.picker()));
        self.define(result, self.call(&format!("warp_{}", op.name()), &operands));
    }
}
