//! Branches, blocks and loops.

use super::object::Object;
use super::{Flow, Lowering, Stop, debug};
use crate::check::tree::{self, Exit};
use crate::ir::{BinaryOp, CompareOp, Expr, Label, Scalar, Stmt, Value};
use crate::resolve::limits;
use crate::resolve::ty::{integer_constant, integer_like};

/// Both arms of a branch are evaluated if each has at most this many cheap operations.
const SPECULATED_OPERATIONS: usize = 12;

/// A block or a loop that is being lowered.
#[derive(Default)]
pub struct Target {
    label: Option<Label>,
    /// Where its value goes, once something has broken out with one.
    result: Option<Object>,
    /// Declares `result`, in front of the block.
    declarations: Vec<Stmt>,
}

/// The integers from `start` up to `end`, which is left out.
#[derive(Clone, Copy)]
pub struct Counter {
    pub start: Value,
    pub end: Value,
    /// A `usize` that is not zero. `None` is a step of one.
    pub step: Option<Value>,
}

/// A statement list, and its value unless control never reaches its end.
pub struct List<T> {
    pub statements: Vec<Stmt>,
    pub value: Option<T>,
}

impl Lowering<'_> {
    pub(super) fn list<T>(&mut self, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<List<T>> {
        self.extend(Vec::new(), lower)
    }

    /// Appends to a statement list other than the current one.
    fn extend<T>(
        &mut self,
        statements: Vec<Stmt>,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<List<T>> {
        let outer = std::mem::replace(&mut self.kernel.body, statements);
        let result = lower(self);
        let statements = std::mem::replace(&mut self.kernel.body, outer);
        match result {
            Ok(value) => Ok(List { statements, value: Some(value) }),
            Err(Stop::Diverged) => Ok(List { statements, value: None }),
            Err(error) => Err(error),
        }
    }

    /// Emits a statement that holds lists, unless they nest too deeply.
    pub(super) fn emit_nested(&mut self, statement: Stmt) -> Flow<()> {
        let (depth, size) = measure(&statement);
        // Measuring is quadratic in the depth, so it is paid for, but at a discount.
        self.spend(size / 64)?;
        if depth > limits::CONTROL_DEPTH {
            return self.fail(format!(
                "branches and loops may nest {} deep once helpers are inlined; flatten these with \
                 `match` or an early `return`",
                limits::CONTROL_DEPTH
            ));
        }
        self.emit(statement);
        Ok(())
    }

    pub(super) fn if_(
        &mut self,
        expr: &tree::Expr,
        condition: &tree::Expr,
        then: &tree::Expr,
        otherwise: &tree::Expr,
    ) -> Flow<Object> {
        let condition = self.condition(condition)?;
        self.locate(&expr.at);
        self.branch(condition, |this| this.value(then), |this| this.value(otherwise))
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<Object>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Object>,
    ) -> Flow<Object> {
        match self.literal(condition) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let at = self.at.clone();
                let (yes, no) = (self.list(then)?, self.list(otherwise)?);
                self.at = at;
                self.join(condition, yes, no)
            }
        }
    }

    fn join(
        &mut self,
        condition: Value,
        mut yes: List<Object>,
        mut no: List<Object>,
    ) -> Flow<Object> {
        let (a, b) = match (yes.value, no.value) {
            (Some(a), Some(b)) => (a, b),
            (None, None) => {
                self.emit_nested(Stmt::If(condition, yes.statements, no.statements))?;
                return Err(Stop::Diverged);
            }
            // The arm that goes on can follow the branch, and its value needs no variable.
            (Some(value), None) => {
                self.emit_nested(Stmt::If(condition, Vec::new(), no.statements))?;
                self.kernel.body.extend(yes.statements);
                return Ok(value);
            }
            (None, Some(value)) => {
                self.emit_nested(Stmt::If(condition, yes.statements, Vec::new()))?;
                self.kernel.body.extend(no.statements);
                return Ok(value);
            }
        };
        if is_cheap(&yes.statements) && is_cheap(&no.statements) && is_plain(&a) && is_plain(&b) {
            debug::guard(&mut yes.statements, condition, true);
            debug::guard(&mut no.statements, condition, false);
            self.kernel.body.extend(yes.statements.into_iter().chain(no.statements));
            return self.select_fields(condition, &a, &b);
        }
        let result = self.allocate(&a, None)?;
        let yes = self.extend(yes.statements, |this| this.store(&result, &a))?;
        let no = self.extend(no.statements, |this| this.store(&result, &b))?;
        self.emit_nested(Stmt::If(condition, yes.statements, no.statements))?;
        self.freeze(&result)
    }

    fn select_fields(&mut self, condition: Value, yes: &Object, no: &Object) -> Flow<Object> {
        self.spend(1)?;
        let Object::Fields(fields) = yes else {
            let (yes, no) = (self.scalar(yes)?, self.scalar(no)?);
            return self.select(condition, yes, no).map(Object::Value);
        };
        let fields = fields.iter().enumerate();
        let fields = fields.map(|(i, yes)| self.select_fields(condition, yes, &self.field(no, i)?));
        Ok(Object::Fields(fields.collect::<Flow<_>>()?))
    }

    /// Lowers `body` as a list that [`Self::leave`] can break out of.
    fn breakable<T>(
        &mut self,
        exit: Exit,
        label: Option<Label>,
        body: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(List<T>, Target)> {
        self.frame().targets.insert(exit, Target { label, ..Target::default() });
        let list = self.list(body)?;
        let mut target = self.frame().targets.remove(&exit).unwrap_or_default();
        self.kernel.body.append(&mut target.declarations);
        Ok((list, target))
    }

    pub(super) fn block(
        &mut self,
        exit: Exit,
        body: impl FnOnce(&mut Self) -> Flow<Object>,
    ) -> Flow<Object> {
        self.breakable(exit, None, body).and_then(|(list, target)| self.close(list, target))
    }

    fn close(&mut self, list: List<Object>, target: Target) -> Flow<Object> {
        let (Some(label), Some(result)) = (target.label, target.result) else {
            self.kernel.body.extend(list.statements);
            return list.value.ok_or(Stop::Diverged);
        };
        let List { statements, value } = list;
        let list =
            self.extend(statements, |this| value.map_or(Ok(()), |v| this.store(&result, &v)))?;
        self.emit_nested(Stmt::Block(label, list.statements))?;
        self.freeze(&result)
    }

    pub(super) fn leave(&mut self, exit: Exit, value: &Object) -> Flow<Object> {
        let Some(mut target) = self.frame().targets.remove(&exit) else {
            return self.fail("there is no loop or block here to leave");
        };
        if target.result.is_none() {
            let declared = self.list(|this| this.allocate(value, None))?;
            (target.declarations, target.result) = (declared.statements, declared.value);
        }
        if let Some(result) = &target.result {
            self.store(result, value)?;
        }
        let label = *target.label.get_or_insert_with(|| self.new_label());
        self.frame().targets.insert(exit, target);
        self.emit(Stmt::Break(label));
        Err(Stop::Diverged)
    }

    pub(super) fn endless_loop(&mut self, exit: Exit, body: &tree::Expr) -> Flow<Object> {
        let label = self.new_label();
        let (list, target) = self.breakable(exit, Some(label), |this| this.value(body))?;
        self.emit_nested(Stmt::Loop(label, list.statements))?;
        self.freeze(&target.result.ok_or(Stop::Diverged)?)
    }

    /// A [`Self::count`] that `break` can leave.
    pub(super) fn breakable_count(
        &mut self,
        exit: Exit,
        counter: Counter,
        body: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let label = self.new_label();
        let count = |this: &mut Self| this.count(label, counter, body);
        let (list, _) = self.breakable(exit, Some(label), count)?;
        self.kernel.body.extend(list.statements);
        Ok(())
    }

    /// Runs `body` for each value of the counter.
    pub(super) fn count(
        &mut self,
        label: Label,
        Counter { start, end, step }: Counter,
        body: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let ty = self.integer_type(&[start, end])?;
        let next = self.new_var(ty, Some("next"));
        self.kernel.counters.insert(label, next);
        self.emit(Stmt::Set(next, start));
        let pass = self.list(|this| {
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
    pub(super) fn distance(&mut self, start: Value, end: Value) -> Flow<Value> {
        let difference = self.binary(BinaryOp::Sub, end, start)?;
        let unsigned = integer_like(self.type_of(start), false).unwrap_or(Scalar::Usize);
        self.cast(difference, unsigned).and_then(|wide| self.cast(wide, Scalar::Usize))
    }
}

/// How deeply lists nest in the statement, and how many statements there are.
fn measure(statement: &Stmt) -> (usize, usize) {
    let lists: [&[Stmt]; 2] = match statement {
        Stmt::If(_, then, otherwise) => [then, otherwise],
        Stmt::Block(_, body) | Stmt::Loop(_, body) => [body, &[]],
        _ => return (0, 1),
    };
    let inner = lists.into_iter().flatten().map(measure);
    inner.fold((1, 1), |(depth, size), (d, s)| (depth.max(d + 1), size + s))
}

/// Whether the statements can be run when their branch is not taken, at little cost.
pub fn is_cheap(statements: &[Stmt]) -> bool {
    let mut operations = 0;
    statements.iter().all(|statement| {
        match statement {
            Stmt::Let(_, Expr::Literal(_) | Expr::Constant(_) | Expr::Read(_)) => {}
            Stmt::Let(_, Expr::Builtin(..)) | Stmt::Debug(_) => {}
            Stmt::Let(_, Expr::Load(_)) => return false,
            Stmt::Let(_, expr) if expr.is_transcendental() => return false,
            Stmt::Let(..) => operations += 1,
            _ => return false,
        }
        operations <= SPECULATED_OPERATIONS
    })
}

/// Whether the object is made of scalar values alone.
fn is_plain(object: &Object) -> bool {
    match object {
        Object::Fields(fields) => fields.iter().all(is_plain),
        other => matches!(other, Object::Value(_)),
    }
}
