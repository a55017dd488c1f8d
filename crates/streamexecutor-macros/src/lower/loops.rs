//! Loops.

use std::rc::Rc;

use super::object::Object;
use super::{Flow, Lowering, Stop};
use crate::check::tree::{self, Exit, Pass};
use crate::ir::{BinaryOp, CompareOp, Expr, Label, Scalar, Stmt, Value};
use crate::resolve::ty::{Family, Shape, integer_constant, integer_like};

/// The integers from `start` up to `end`, which is left out.
#[derive(Clone, Copy)]
pub struct Counter {
    pub start: Value,
    pub end: Value,
    /// A `usize` that is not zero. `None` is a step of one.
    pub step: Option<Value>,
}

impl Lowering<'_> {
    pub(super) fn endless_loop(&mut self, exit: Exit, body: &tree::Expr) -> Flow<Object> {
        let label = self.new_label();
        let (list, target) = self.breakable(exit, Some(label), |this| {
            let pass = this.turn(|this| this.value(body))?;
            this.kernel.body.extend(pass.statements);
            Ok(())
        })?;
        self.emit_nested(Stmt::Loop(label, list.statements))?;
        self.freeze(&target.result.ok_or(Stop::Diverged)?)
    }

    /// Hands the body to the iterator's `each`, which has the loop. A jump in the body leaves that too.
    pub(super) fn for_(
        &mut self,
        exit: Exit,
        iterator: &tree::Expr,
        pass: &Rc<Pass>,
    ) -> Flow<Object> {
        let (ty, value) = (self.concrete(&iterator.ty)?, self.value(iterator)?);
        let body = Shape::LoopBody(self.passes.len()).of([]);
        self.locate(&iterator.at);
        self.passes.push((self.current, pass.clone()));
        let arguments = vec![value, Object::unit()];
        let result = self
            .block(exit, |this| this.call_method(("Iterator", "each"), vec![ty, body], arguments));
        self.passes.pop();
        result
    }

    /// Lowers the body of a `for`, in the frame that it was written in.
    pub(super) fn pass(&mut self, depth: usize, item: &Object) -> Flow<Object> {
        let (frame, pass) = self.passes[depth].clone();
        let (outer, at) = (std::mem::replace(&mut self.current, frame), self.at.clone());
        let result = self.bind_value(&pass.pattern, item).and_then(|()| self.value(&pass.body));
        (self.current, self.at) = (outer, at);
        result
    }

    /// Runs `body` for each value of the counter.
    pub(super) fn count(
        &mut self,
        Counter { start, end, step }: Counter,
        body: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let ty =
            self.operands("loop over a range", &[Family::Signed, Family::Unsigned], &[start, end])?;
        let label = self.new_label();
        let next = self.new_var(ty, Some("next"));
        self.kernel.counters.insert(label, next);
        self.emit(Stmt::Set(next, start));
        let pass = self.turn(|this| {
            let index = this.define(ty, Expr::Read(next));
            this.break_unless(label, index, end)?;
            body(this, index)?;
            let step = match step {
                Some(step) => this.stop_before_overflow(label, index, end, step)?,
                None => this.integer(ty, 1),
            };
            let following = this.binary(BinaryOp::Add, index, step)?;
            this.emit(Stmt::Set(next, following));
            Ok(())
        })?;
        self.emit_nested(Stmt::Loop(label, pass.statements))
    }

    fn break_unless(&mut self, label: Label, less: Value, greater: Value) -> Flow<()> {
        let goes_on = self.compare(CompareOp::Lt, less, greater)?;
        self.conditions.insert(goes_on, self.at.clone());
        self.emit(Stmt::If(goes_on, Vec::new(), vec![Stmt::Break(label)]));
        Ok(())
    }

    /// Leaves the loop if `index + step` could wrap, and gives the step in the type of the index.
    fn stop_before_overflow(
        &mut self,
        label: Label,
        index: Value,
        end: Value,
        step: Value,
    ) -> Flow<Value> {
        let ty = self.type_of(index);
        let reach = self.literal(end).zip(self.literal(step)).map(|(end, step)| end - 1 + step);
        if reach.is_none() || reach > integer_constant(ty, "MAX") {
            let left = self.distance(index, end)?;
            self.break_unless(label, step, left)?;
        }
        self.cast(step, ty)
    }

    /// `end - start` as a `usize`, for integers with `start <= end`.
    fn distance(&mut self, start: Value, end: Value) -> Flow<Value> {
        let difference = self.binary(BinaryOp::Sub, end, start)?;
        let unsigned = integer_like(self.type_of(start), false).unwrap_or(Scalar::Usize);
        self.cast(difference, unsigned).and_then(|wide| self.cast(wide, Scalar::Usize))
    }
}
