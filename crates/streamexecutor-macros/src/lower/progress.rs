//! Iterators that outlive a loop: those in a `mut` place, and the adapters that borrow them.
//!
//! An iterator's items are fixed when it is made, so a loop over one of these is a counted loop like
//! any other. Besides, it takes from each borrowed iterator what the standard library's adapters
//! would. That is more than the items that the loop sees: `zip` drops one when its second side
//! ends, and `take(n).rev()` drops all after the first `n`. If nothing uses the borrowed iterator
//! again, this bookkeeping is dead code.

use std::rc::Rc;

use super::control::Counter;
use super::iterators::{Indexed, Iter, Range, Source};
use super::object::Object;
use super::{Flow, Lowering};
use crate::ir::BinaryOp::{Add, And, Div, Min, Mul, Or, Rem, SaturatingAdd, SaturatingSub, Sub};
use crate::ir::{CompareOp, Expr, Scalar, Stmt, Value, Var};
use crate::resolve::ty::{integer_constant, is_integer};

/// The state of an iterator at run time. Every variable is a `usize`.
pub enum Progress {
    Cursor(Rc<Cursor>),
    Reversed(Rc<Progress>),
    /// `copied` or `cloned`.
    Copied(Rc<Progress>),
    Take {
        inner: Rc<Progress>,
        limit: Var,
    },
    Skip {
        inner: Rc<Progress>,
        pending: Var,
    },
    StepBy {
        inner: Rc<Progress>,
        step: Value,
        /// One until an item has been asked for at the front, and then zero.
        is_first: Var,
    },
    Zip(Rc<Progress>, Rc<Progress>),
}

/// An iterator in a `mut` place. Moving it shares the cursor, since the old place is then dead.
pub struct Cursor {
    whole: Indexed,
    /// The range without a step that it was made from, which has other uses than looping.
    range: Option<Range>,
    /// How many items have gone from each end, and how many are left.
    front: Var,
    back: Var,
    count: Var,
    /// What it borrows in turn.
    inner: Option<Rc<Progress>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Front,
    Back,
}

impl End {
    fn opposite(self) -> End {
        if self == End::Front { End::Back } else { End::Front }
    }
}

impl Lowering<'_> {
    /// The iterator for a `mut` place.
    pub(super) fn resumable(&mut self, iter: &Rc<Iter>) -> Flow<Object> {
        let (source, inner) = match &**iter {
            Iter::Fresh(source, inner) if self.is_iterable(source) => (source, inner.clone()),
            _ => return Ok(Object::Iter(iter.clone())),
        };
        let cursor = self.cursor(source, inner)?;
        Ok(Object::Iter(Rc::new(Iter::Resumable(cursor))))
    }

    fn is_iterable(&self, source: &Source) -> bool {
        match source {
            Source::Range(range) => range.start.is_some_and(|at| is_integer(self.type_of(at))),
            Source::Indexed(_) => true,
        }
    }

    fn cursor(&mut self, source: &Source, inner: Option<Rc<Progress>>) -> Flow<Rc<Cursor>> {
        let (whole, zero) = (self.indexed(source)?, self.usize(0));
        let range = source.as_range();
        let (front, back) = (self.state("front", zero), self.state("back", zero));
        let count = self.state("left", whole.count);
        Ok(Rc::new(Cursor { whole, range, front, back, count, inner }))
    }

    /// The items that an iterator has left, and the state that taking them changes.
    pub(super) fn open(&mut self, object: &Object) -> Flow<(Source, Option<Rc<Progress>>)> {
        match object {
            Object::Ref(target) => self.open(target),
            Object::Iter(iter) => Ok(match &**iter {
                Iter::Fresh(source, progress) => (source.clone(), progress.clone()),
                Iter::Resumable(cursor) => {
                    (self.rest(cursor)?, Some(Rc::new(Progress::Cursor(cursor.clone()))))
                }
            }),
            _ => self.fail("expected an iterator here"),
        }
    }

    fn rest(&mut self, cursor: &Cursor) -> Flow<Source> {
        let Some(range @ Range { start: Some(first), .. }) = cursor.range else {
            return self.rest_indexed(cursor).map(Source::Indexed);
        };
        let (ty, front) = (self.type_of(first), self.get(cursor.front));
        let mut moved = |op, bound, by| self.cast(by, ty).and_then(|by| self.binary(op, bound, by));
        let mut start = moved(Add, first, front)?;
        let Some(end) = range.end else {
            return Ok(Source::Range(Range { start: Some(start), ..range }));
        };
        let back = self.get(cursor.back);
        let mut end = self.cast(back, ty).and_then(|back| self.binary(Sub, end, back))?;
        if range.inclusive {
            // Once it is used up, either bound may have passed the end of the type. Rust keeps a
            // flag; an empty range just behind the last item serves as well.
            let count = self.get(cursor.count);
            let (is_empty, had_items) =
                (self.is_zero(count)?, self.is_nonzero(cursor.whole.count)?);
            let is_spent = self.binary(And, is_empty, had_items)?;
            let offset = self.with(SaturatingSub, front, 1).and_then(|at| self.cast(at, ty))?;
            let limit = self.integer(ty, integer_constant(ty, "MAX").unwrap_or_default() - 1);
            let last =
                self.binary(Add, first, offset).and_then(|at| self.binary(Min, at, limit))?;
            let one = self.integer(ty, 1);
            let behind = self.binary(Add, last, one)?;
            (start, end) =
                (self.select(is_spent, behind, start)?, self.select(is_spent, last, end)?);
        }
        Ok(Source::Range(Range { start: Some(start), end: Some(end), ..range }))
    }

    fn rest_indexed(&mut self, cursor: &Cursor) -> Flow<Indexed> {
        let (front, back) = (self.get(cursor.front), self.get(cursor.back));
        let rest = self.skipped(cursor.whole.clone(), front)?;
        let (count, last) = (self.get(cursor.count), self.binary(Sub, rest.last, back)?);
        Ok(Indexed { count, last, ..rest })
    }

    /// The state of an adapter whose iterator has one.
    pub(super) fn adapted(
        &mut self,
        name: &str,
        inner: Rc<Progress>,
        argument: Option<Value>,
    ) -> Rc<Progress> {
        Rc::new(match (name, argument) {
            ("rev", _) => Progress::Reversed(inner),
            ("copied", _) => Progress::Copied(inner),
            ("take", Some(n)) => Progress::Take { inner, limit: self.state("limit", n) },
            ("skip", Some(n)) => Progress::Skip { inner, pending: self.state("pending", n) },
            ("step_by", Some(step)) => {
                let one = self.usize(1);
                Progress::StepBy { inner, step, is_first: self.state("is_first", one) }
            }
            _ => return inner,
        })
    }

    /// The state of a `zip`, if either side has one.
    pub(super) fn zipped(
        &mut self,
        sides: [(Source, Option<Rc<Progress>>); 2],
    ) -> Flow<Option<Rc<Progress>>> {
        if sides.iter().all(|(_, progress)| progress.is_none()) {
            return Ok(None);
        }
        let [a, b] = sides.map(|(source, progress)| match progress {
            Some(progress) => Ok(progress),
            None => self.cursor(&source, None).map(|cursor| Rc::new(Progress::Cursor(cursor))),
        });
        Ok(Some(Rc::new(Progress::Zip(a?, b?))))
    }

    /// Does to the state what `next` does.
    pub(super) fn advance(&mut self, progress: &Progress) -> Flow<()> {
        self.pull(progress, End::Front, None)
    }

    /// Does what `next` or `next_back` does, or with `nth`, what `nth` or `nth_back` does.
    fn pull(&mut self, progress: &Progress, end: End, nth: Option<Value>) -> Flow<()> {
        self.nested(|this| match progress {
            Progress::Cursor(cursor) => this.pull_cursor(cursor, end, nth),
            Progress::Reversed(inner) => this.pull(inner, end.opposite(), nth),
            // Here std goes through other methods, and those of `Take` differ in what they drop.
            Progress::Copied(inner) if nth.is_some() && reaches_back_of_take(inner, end) => this
                .fail(
                    "kernels cannot tell what these adapters leave in the borrowed iterator; move \
                 `copied` or `cloned` in front of `take`",
                ),
            Progress::Copied(inner) => this.pull(inner, end, nth),
            Progress::Take { inner, limit } => this.pull_take(inner, *limit, end, nth),
            Progress::Skip { inner, .. } if end == End::Back => {
                let count = this.remaining(progress)?;
                let nth = nth.map(|n| this.at_most_last(n, count)).transpose()?;
                this.unless_zero(count, |this| this.pull(inner, end, nth))
            }
            Progress::Skip { inner, pending } => this.pull_skip(inner, *pending, nth),
            Progress::StepBy { inner, step, is_first } => {
                this.pull_step_by(inner, *step, *is_first, end, nth)
            }
            Progress::Zip(a, b) => match nth {
                None => this.pull_zip(a, b, end),
                Some(n) => {
                    let extra =
                        this.remaining(progress).and_then(|all| this.binary(Min, n, all))?;
                    this.once_and(extra, |this| this.pull_zip(a, b, end))
                }
            },
        })
    }

    fn pull_cursor(&mut self, cursor: &Cursor, end: End, nth: Option<Value>) -> Flow<()> {
        let gone = if end == End::Front { cursor.front } else { cursor.back };
        for wanted in nth.into_iter().chain([self.usize(1)]) {
            let rest = self.rest_indexed(cursor)?;
            let (taken, before) = (self.binary(Min, wanted, rest.count)?, self.get(gone));
            let (after, count) =
                (self.binary(Add, before, taken)?, self.count_after(&rest, wanted)?);
            self.emit(Stmt::Set(gone, after));
            self.emit(Stmt::Set(cursor.count, count));
        }
        cursor.inner.as_ref().map_or(Ok(()), |inner| self.pull(inner, end, nth))
    }

    fn pull_take(&mut self, inner: &Progress, var: Var, end: End, nth: Option<Value>) -> Flow<()> {
        let (limit, n) = (self.get(var), nth.unwrap_or_else(|| self.usize(0)));
        let after = self.binary(SaturatingSub, limit, n)?;
        let after = self.with(SaturatingSub, after, 1)?;
        if end == End::Front {
            self.emit(Stmt::Set(var, after));
            let nth = nth.map(|n| self.at_most_last(n, limit)).transpose()?;
            return self.unless_zero(limit, |this| this.pull(inner, end, nth));
        }
        let (count, fits) = (self.remaining(inner)?, self.compare(CompareOp::Lt, n, limit)?);
        let after = self.select(fits, after, limit)?;
        self.emit(Stmt::Set(var, after));
        let beyond = self.binary(SaturatingSub, count, limit)?;
        let (wanted, all) = (self.binary(Add, beyond, n)?, self.with(Sub, count, 1)?);
        // An `nth_back` that asks for too much empties the inner iterator.
        let pulls = match nth {
            Some(_) => {
                self.is_nonzero(count).and_then(|has_items| self.binary(Or, fits, has_items))?
            }
            None => fits,
        };
        let n = self.select(fits, wanted, all)?;
        self.either(pulls, |this| this.pull(inner, end, Some(n)), |_| Ok(()))
    }

    fn pull_skip(&mut self, inner: &Progress, var: Var, nth: Option<Value>) -> Flow<()> {
        let (pending, zero) = (self.get(var), self.usize(0));
        self.emit(Stmt::Set(var, zero));
        if let Some(n) = nth {
            let n = self.binary(SaturatingAdd, pending, n)?;
            return self.pull(inner, End::Front, Some(n));
        }
        let skips = self.is_nonzero(pending)?;
        self.either(
            skips,
            |this| this.pull(inner, End::Front, Some(pending)),
            |this| this.pull(inner, End::Front, None),
        )
    }

    fn pull_step_by(
        &mut self,
        inner: &Progress,
        step: Value,
        var: Var,
        end: End,
        nth: Option<Value>,
    ) -> Flow<()> {
        let (first, gap, zero) = (self.get(var), self.with(Sub, step, 1)?, self.usize(0));
        let is_first = self.is_nonzero(first)?;
        if end == End::Back {
            // The items that follow the last one which it gives.
            let count = self.remaining(inner)?;
            let (is_empty, stepped) = (self.is_zero(count)?, self.binary(Sub, count, first)?);
            let tail = self.binary(Rem, stepped, step)?;
            let is_fresh_and_empty = self.binary(And, is_first, is_empty)?;
            let tail = self.select(is_fresh_and_empty, gap, tail)?;
            let passed = self.saturating_product(nth.unwrap_or(zero), step)?;
            let n = self.binary(SaturatingAdd, passed, tail)?;
            return self.pull(inner, end, Some(n));
        }
        self.emit(Stmt::Set(var, zero));
        let Some(n) = nth else {
            let n = self.select(is_first, zero, gap)?;
            return self.pull(inner, end, Some(n));
        };
        self.unless_zero(first, |this| this.pull(inner, end, None))?;
        let steps = self.with(SaturatingAdd, n, 1).and_then(|all| self.select(is_first, n, all))?;
        let n = self.saturating_product(steps, step).and_then(|all| self.with(Sub, all, 1))?;
        self.unless_zero(steps, |this| this.pull(inner, end, Some(n)))
    }

    fn pull_zip(&mut self, a: &Progress, b: &Progress, end: End) -> Flow<()> {
        let in_a = self.remaining(a)?;
        if end == End::Front {
            self.pull(a, end, None)?;
            return self.unless_zero(in_a, |this| this.pull(b, end, None));
        }
        let in_b = self.remaining(b)?;
        for (side, own, other) in [(a, in_a, in_b), (b, in_b, in_a)] {
            let surplus = self.binary(SaturatingSub, own, other)?;
            self.once_and(surplus, |this| this.pull(side, end, None))?;
        }
        Ok(())
    }

    /// What `len` gives.
    fn remaining(&mut self, progress: &Progress) -> Flow<Value> {
        self.nested(|this| match progress {
            Progress::Cursor(cursor) => Ok(this.get(cursor.count)),
            Progress::Reversed(inner) | Progress::Copied(inner) => this.remaining(inner),
            Progress::Take { inner, limit } => {
                let (count, limit) = (this.remaining(inner)?, this.get(*limit));
                this.binary(Min, count, limit)
            }
            Progress::Skip { inner, pending } => {
                let (count, pending) = (this.remaining(inner)?, this.get(*pending));
                this.binary(SaturatingSub, count, pending)
            }
            Progress::StepBy { inner, step, is_first } => {
                let (count, first) = (this.remaining(inner)?, this.get(*is_first));
                let first = this.binary(Min, first, count)?;
                let steps =
                    this.binary(Sub, count, first).and_then(|n| this.binary(Div, n, *step))?;
                this.binary(Add, first, steps)
            }
            Progress::Zip(a, b) => {
                let (a, b) = (this.remaining(a)?, this.remaining(b)?);
                this.binary(Min, a, b)
            }
        })
    }

    fn state(&mut self, name: &str, initial: Value) -> Var {
        let var = self.new_var(Scalar::Usize, Some(name));
        self.emit(Stmt::Set(var, initial));
        var
    }

    fn get(&mut self, var: Var) -> Value {
        self.define(Scalar::Usize, Expr::Read(var))
    }

    /// `min(n, count - 1)`, for a `count` that is not zero.
    fn at_most_last(&mut self, n: Value, count: Value) -> Flow<Value> {
        self.with(Sub, count, 1).and_then(|last| self.binary(Min, n, last))
    }

    fn saturating_product(&mut self, n: Value, step: Value) -> Flow<Value> {
        let most = self.usize(u64::MAX);
        let fits =
            self.binary(Div, most, step).and_then(|top| self.compare(CompareOp::Le, n, top))?;
        self.binary(Mul, n, step).and_then(|product| self.select(fits, product, most))
    }

    fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<()>,
        otherwise: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let unit = |()| Object::unit();
        self.branch(condition, |this| then(this).map(unit), |this| otherwise(this).map(unit))
            .map(drop)
    }

    fn unless_zero(&mut self, n: Value, then: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.is_nonzero(n).and_then(|condition| self.either(condition, then, |_| Ok(())))
    }

    /// Runs `body` once, and `extra` times more.
    fn once_and(&mut self, extra: Value, mut body: impl FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        let (start, end) = (self.usize(0), self.with(SaturatingAdd, extra, 1)?);
        let label = self.new_label();
        self.count(label, Counter { start, end, step: None }, &mut |this, _| body(this))
    }
}

/// Whether a pull at this end arrives at the back of a `take`.
fn reaches_back_of_take(progress: &Progress, end: End) -> bool {
    match progress {
        Progress::Cursor(cursor) => {
            cursor.inner.as_ref().is_some_and(|inner| reaches_back_of_take(inner, end))
        }
        Progress::Reversed(inner) => reaches_back_of_take(inner, end.opposite()),
        Progress::Take { .. } if end == End::Back => true,
        Progress::Copied(inner)
        | Progress::Take { inner, .. }
        | Progress::Skip { inner, .. }
        | Progress::StepBy { inner, .. } => reaches_back_of_take(inner, end),
        Progress::Zip(a, b) => reaches_back_of_take(a, end) || reaches_back_of_take(b, end),
    }
}
