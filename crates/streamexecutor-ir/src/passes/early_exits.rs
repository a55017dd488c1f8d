//! Takes the breaks that only some threads take out of the control flow around barriers.
//!
//! Between such a break and the end of its label there is no barrier. So the rest of its statement
//! list becomes a block of its own, which those threads leave instead. If the label is further out,
//! they first set a flag that makes them skip the rest of each list on the way.

use std::collections::{BTreeSet, HashMap};
use std::mem;

use crate::analysis::Uniformity;
use crate::analysis::schedule::concerns_block;
use crate::kernel::{Expr, Kernel, Label, Scalar, Stmt, Var, escapes};

pub fn run(kernel: &mut Kernel, uniformity: &Uniformity) {
    let mut body = mem::take(&mut kernel.body);
    let mut pass = EarlyExits { kernel, uniformity, flags: HashMap::new() };
    pass.list(&mut body, None);
    kernel.body = body;
}

struct EarlyExits<'a> {
    kernel: &'a mut Kernel,
    uniformity: &'a Uniformity,
    /// Set in the threads that are on their way to the end of the label.
    flags: HashMap<Label, Var>,
}

impl EarlyExits<'_> {
    /// `own` is the block that this list is the body of. Returns the labels whose flags may be set.
    fn list(&mut self, stmts: &mut Vec<Stmt>, own: Option<Label>) -> BTreeSet<Label> {
        let mut flagged = BTreeSet::new();
        for at in 0..stmts.len() {
            if flagged.is_empty() && !concerns_block(&stmts[at], self.uniformity) {
                continue;
            }
            let is_branch = matches!(stmts[at], Stmt::If(..) | Stmt::Loop(..));
            if !flagged.is_empty() || is_branch && !self.uniformity.is_uniform(&stmts[at]) {
                let tail = stmts.split_off(at);
                stmts.push(self.enclose(tail, own, &mut flagged));
                break;
            }
            if let Stmt::Block(label, body) = &mut stmts[at] {
                flagged = self.list(body, Some(*label));
                flagged.remove(label);
                if let Some(flag) = self.flags.get(label).copied() {
                    body.splice(
                        ..0,
                        [Stmt::Declare(flag)].into_iter().chain(self.set(flag, false)),
                    );
                }
            } else {
                stmts[at].lists_mut().for_each(|list| flagged.extend(self.list(list, None)));
            }
        }
        flagged
    }

    fn enclose(
        &mut self,
        mut tail: Vec<Stmt>,
        own: Option<Label>,
        flagged: &mut BTreeSet<Label>,
    ) -> Stmt {
        let end = self.kernel.fresh_label();
        let targets = escapes(&tail);
        self.redirect(&mut tail, &targets, own, end);
        for label in flagged.iter() {
            let left = self.kernel.fresh_value(Scalar::Bool);
            let read = Stmt::Let(left, Expr::Read(self.flags[label]));
            tail.splice(..0, [read, Stmt::If(left, vec![Stmt::Break(end)], Vec::new())]);
        }
        flagged.extend(targets.into_iter().filter(|target| Some(*target) != own));
        Stmt::Block(end, tail)
    }

    fn redirect(
        &mut self,
        stmts: &mut Vec<Stmt>,
        targets: &BTreeSet<Label>,
        own: Option<Label>,
        end: Label,
    ) {
        for list in stmts.iter_mut().flat_map(Stmt::lists_mut) {
            self.redirect(list, targets, own, end);
        }
        let leaves =
            |last: &mut Stmt| matches!(last, Stmt::Break(label) if targets.contains(label));
        let Some(Stmt::Break(label)) = stmts.pop_if(leaves) else { return };
        if Some(label) != own {
            let fresh = || self.kernel.fresh_var(Scalar::Bool, "left");
            let flag = *self.flags.entry(label).or_insert_with(fresh);
            stmts.extend(self.set(flag, true));
        }
        stmts.push(Stmt::Break(end));
    }

    fn set(&mut self, flag: Var, to: bool) -> [Stmt; 2] {
        let value = self.kernel.fresh_value(Scalar::Bool);
        [Stmt::Let(value, Expr::Literal(to.into())), Stmt::Set(flag, value)]
    }
}
