//! Code that may be left out: the checks of the debug device, and the messages of assertions.

use super::object::Object;
use super::{Flow, Lowering};
use crate::check::tree::Expr;
use crate::ir::{AtomicOp, Check, SiteKind, Stmt, Value, any_stmt, escapes};

impl Lowering<'_> {
    /// Lowers to a list of its own, unless that fails or has an effect on the code around it. With
    /// the list goes its value, unless control never gets to its end.
    pub(super) fn aside<T>(
        &mut self,
        allows_barriers: bool,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Option<(Vec<Stmt>, Option<T>)> {
        let (mark, steps, log, at) = (self.mark(), self.steps, self.kernel.log, self.at.clone());
        let (vars, memories) = (mark.vars, mark.memories);
        let list = self.list(lower).ok();
        let has_effect = |stmt: &Stmt| match stmt {
            Stmt::Set(var, _) => var.0 < vars,
            Stmt::Store(place, _) => place.mem.0 < memories || !self.kernel.is_private(place.mem),
            Stmt::Atomic { op, .. } => *op != AtomicOp::Load,
            Stmt::Fence => true,
            _ => stmt.is_meeting() && !allows_barriers,
        };
        let list = list.filter(|list| {
            !any_stmt(&list.statements, &has_effect) && escapes(&list.statements).is_empty()
        });
        if list.is_none() {
            let unused = std::mem::replace(&mut self.kernel.log, log).filter(|_| log.is_none());
            unused.into_iter().for_each(|mem| self.retire(mem));
            self.steps = steps;
            self.forget(mark);
        }
        self.at = at;
        list.map(|list| (list.statements, list.value))
    }

    /// A `debug_assert!`, with the assertion that it stands for if that is in the kernel language.
    pub(super) fn debug_assert(&mut self, assertion: &Option<Box<Expr>>) -> Flow<Object> {
        match assertion
            .as_ref()
            .and_then(|assertion| self.aside(true, |this| this.value(assertion)))
        {
            Some((statements, _)) => self.emit(Stmt::Debug(statements)),
            None => _ = self.site(SiteKind::Unchecked, self.source_text()),
        }
        Ok(Object::unit())
    }

    /// The check that `get_unchecked` does without.
    pub(super) fn debug_index(&mut self, index: Value, len: Value) -> Flow<()> {
        let call = self.source_text();
        let slice = call.rsplit_once(".get_unchecked").map_or(&*call, |(receiver, _)| receiver);
        let check = self.list(|this| {
            let site = this.site(SiteKind::Index, slice.into());
            this.emit(Stmt::Check(Check::Below(index, len), site, Vec::new()));
            Ok(())
        })?;
        self.emit(Stmt::Debug(check.statements));
        Ok(())
    }
}

/// Keeps the debug checks of a branch's arm under its condition, when the rest is taken out of it.
pub fn guard(arm: &mut [Stmt], condition: Value, truth: bool) {
    for stmt in arm {
        if let Stmt::Debug(checks) = stmt {
            let (own, other) = (std::mem::take(checks), Vec::new());
            checks.push(if truth {
                Stmt::If(condition, own, other)
            } else {
                Stmt::If(condition, other, own)
            });
        }
    }
}
