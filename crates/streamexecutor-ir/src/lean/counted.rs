//! The parts of a `for` loop.

use crate::kernel::{BinaryOp, CompareOp, Expr, Kernel, Label, Stmt, Value, Var, any_stmt};

#[derive(Clone, Copy)]
pub struct Counted {
    pub counter: Var,
    /// The loop starts by leaving unless `index < end`.
    pub index: Value,
    pub end: Value,
    /// Where in the body it does that.
    pub exit: usize,
    /// Each turn ends by adding this.
    pub step: Value,
}

impl Counted {
    pub fn of(
        kernel: &Kernel,
        definitions: &[Option<Expr>],
        label: Label,
        body: &[Stmt],
    ) -> Option<Self> {
        let counter = *kernel.counters.get(&label)?;
        let exit = body.iter().position(|stmt| !matches!(stmt, Stmt::Let(..)))?;
        let Expr::Compare(CompareOp::Lt, index, end) =
            *leaves_unless(&body[exit], label, definitions)?
        else {
            return None;
        };
        let (&Stmt::Set(var, next), before) = body.split_last()? else { return None };
        let Some(Expr::Binary(BinaryOp::Add, old, step)) = definitions[next.0] else { return None };
        let is_plain = var == counter
            && old == index
            && body[..exit].contains(&Stmt::Let(index, Expr::Read(counter)))
            && !any_stmt(before, &|stmt| matches!(stmt, Stmt::Set(own, _) if *own == counter));
        is_plain.then_some(Self { counter, index, end, exit, step })
    }

    /// The condition on which it goes on from the end of a turn: that the step leads to before the
    /// end. Only a counter that could wrap needs that tested.
    pub fn wrap_test(
        &self,
        definitions: &[Option<Expr>],
        label: Label,
        body: &[Stmt],
    ) -> Option<Value> {
        let last = body[self.exit + 1..]
            .iter()
            .rev()
            .skip(1)
            .find(|stmt| !matches!(stmt, Stmt::Let(..)))?;
        let (&Stmt::If(condition, ..), &Expr::Compare(CompareOp::Lt, step, left)) =
            (last, leaves_unless(last, label, definitions)?)
        else {
            return None;
        };
        let uncast =
            |value: Value| if let Some(Expr::Cast(a)) = definitions[value.0] { a } else { value };
        let is_left = [left, uncast(left), uncast(uncast(left))].iter().any(|left| {
            definitions[left.0] == Some(Expr::Binary(BinaryOp::Sub, self.end, self.index))
        });
        let is_literal = matches!(definitions[step.0], Some(Expr::Literal(_)));
        let is_step = step == self.step
            || step == uncast(self.step)
            || is_literal && definitions[step.0] == definitions[self.step.0];
        (is_left && is_step).then_some(condition)
    }
}

fn leaves_unless<'a>(
    stmt: &Stmt,
    label: Label,
    definitions: &'a [Option<Expr>],
) -> Option<&'a Expr> {
    let Stmt::If(condition, then, otherwise) = stmt else { return None };
    definitions[condition.0]
        .as_ref()
        .filter(|_| then.is_empty() && *otherwise == [Stmt::Break(label)])
}
