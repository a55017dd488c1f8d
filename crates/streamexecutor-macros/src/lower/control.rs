//! Branches and blocks.

use super::object::Object;
use super::{Flow, Lowering, Stop, debug};
use crate::check::tree::{self, Exit, Kind, Origin};
use crate::ir::{Check, Expr, Label, Stmt, Value, escapes};
use crate::resolve::limits;

/// Both arms of a branch are evaluated if each has at most this many cheap operations.
const SPECULATED_OPERATIONS: usize = 12;

/// A block or a loop that is being lowered.
#[derive(Default)]
pub struct Target {
    label: Option<Label>,
    /// Where its value goes, once something has broken out with one.
    pub result: Option<Object>,
    /// Declares `result`, in front of the block.
    declarations: Vec<Stmt>,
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
        let (test, matched) = match &condition.kind {
            Kind::Matches(value, pattern) => {
                let place = self.scrutinee(value, [pattern])?.current().clone();
                (self.matches(pattern, &place)?, Some((pattern, place)))
            }
            _ => (self.condition(condition)?, None),
        };
        self.locate(&expr.at);
        if !self.frame().is_builtin {
            self.conditions.insert(test, condition.at.clone());
        }
        let then = |this: &mut Self| {
            matched.iter().try_for_each(|(pattern, place)| this.bind(pattern, place))?;
            this.value(then)
        };
        self.branch(test, then, |this| this.value(otherwise))
    }

    /// `a && b`, or `a || b`.
    pub(super) fn lazily(
        &mut self,
        and: bool,
        left: Value,
        right: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let evaluate = |this: &mut Self| right(this).map(Object::Value);
        let settled = |this: &mut Self| Ok(Object::Value(this.boolean(!and)));
        let result = if and {
            self.branch(left, evaluate, settled)
        } else {
            self.branch(left, settled, evaluate)
        };
        self.scalar(&result?)
    }

    /// Code that is never run, as far as rustc has checked it.
    pub(super) fn unreachable<T>(&mut self) -> Flow<T> {
        let never = self.boolean(false);
        self.check(Check::True(never));
        Err(Stop::Diverged)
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
                self.conditions.entry(condition).or_insert_with(|| Origin { text: None, ..at });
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
        if is_cheap(&yes.statements) && is_cheap(&no.statements) && !a.has_array() && !b.has_array()
        {
            debug::guard(&mut yes.statements, condition, true);
            debug::guard(&mut no.statements, condition, false);
            self.kernel.body.extend(yes.statements.into_iter().chain(no.statements));
            return self.select_object(condition, &a, &b);
        }
        let result = self.allocate(&a, None)?;
        let yes = self.extend(yes.statements, |this| this.store(&result, &a))?;
        let no = self.extend(no.statements, |this| this.store(&result, &b))?;
        self.emit_nested(Stmt::If(condition, yes.statements, no.statements))?;
        self.freeze(&result)
    }

    /// Lowers `body` as a list that [`Self::leave`] can break out of.
    pub(super) fn breakable<T>(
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
        let List { mut statements, value } = list;
        // A `for` is left by the label of its own loop, which is the form that the passes know.
        if let (Some(Stmt::Loop(own, _)), Object::Fields(nothing)) = (statements.last(), &result)
            && let (own, true) = (*own, nothing.is_empty() && value.is_some())
            && !escapes(&statements[..statements.len() - 1]).contains(&label)
        {
            redirect(&mut statements, label, own);
            self.kernel.body.extend(statements);
            return Ok(result);
        }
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
}

fn redirect(statements: &mut [Stmt], from: Label, to: Label) {
    for statement in statements {
        if *statement == Stmt::Break(from) {
            *statement = Stmt::Break(to);
        }
        statement.lists_mut().for_each(|list| redirect(list, from, to));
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
