//! Ranges, iterators and `for`. Every iterator knows its length and can give any of its items, so
//! each loop is a counted one.

use std::rc::Rc;

use super::control::Counter;
use super::object::{Array, Object};
use super::progress::{Cursor, Progress};
use super::{Flow, Lowering};
use crate::check::tree::{Exit, Expr, Pattern};
use crate::ir::BinaryOp::{Add, And, Div, Min, Mul, SaturatingAdd, SaturatingSub, Sub};
use crate::ir::{BinaryOp, Check, CompareOp, Scalar, Value};
use crate::resolve::limits;
use crate::resolve::ty::{Family, integer_constant};

pub enum Iter {
    /// One that can only be used up, and the state of what it borrows.
    Fresh(Source, Option<Rc<Progress>>),
    /// One that can be borrowed, and used in part.
    Resumable(Rc<Cursor>),
}

impl Iter {
    pub fn object(source: Source, progress: Option<Rc<Progress>>) -> Object {
        Object::Iter(Rc::new(Iter::Fresh(source, progress)))
    }
}

/// The items of an iterator.
#[derive(Clone)]
pub enum Source {
    Range(Range),
    Indexed(Indexed),
}

impl Source {
    /// The range, unless it has been through an adapter.
    pub fn as_range(&self) -> Option<Range> {
        match self {
            Source::Range(range @ Range { step: None, .. }) => Some(*range),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Range {
    pub start: Option<Value>,
    pub end: Option<Value>,
    pub inclusive: bool,
    /// From `step_by`. Only a range with a start and an exclusive end has one.
    pub step: Option<Value>,
}

pub type Item = Rc<dyn Fn(&mut Lowering<'_>, Value) -> Flow<Object>>;

#[derive(Clone)]
pub struct Indexed {
    /// The number of items, as far as `length` says.
    pub count: Value,
    /// The position of the last item, if there is one.
    pub last: Value,
    pub length: Length,
    /// Lowers the item at a position.
    pub item: Item,
    /// The number of adapters.
    pub depth: usize,
}

/// What the `count` of an iterator means. A `zip` has the lesser of its sides'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Length {
    Exact,
    /// It is one short if there are 2^64 items, as in `0..=u64::MAX`.
    Saturated,
    /// It is `usize::MAX` for ever, as in `0..`.
    Endless,
}

impl Lowering<'_> {
    pub(super) fn for_(
        &mut self,
        exit: Exit,
        pattern: &Pattern,
        iterator: &Expr,
        body: &Expr,
    ) -> Flow<Object> {
        let (source, progress) = self.value(iterator).and_then(|object| self.open(&object))?;
        let (counter, item) = self.counter(&source)?;
        // Rust asks for an item before each pass, and once more unless the loop is broken.
        let advance = |this: &mut Self| progress.as_ref().map_or(Ok(()), |p| this.advance(p));
        advance(self)?;
        self.breakable_count(exit, counter, &mut |this, index| {
            let item = item(this, index)?;
            this.bind_value(pattern, &item)?;
            this.value(body)?;
            this.locate(&iterator.at);
            advance(this)
        })?;
        Ok(Object::unit())
    }

    /// A loop's counter, and the item for each value of it.
    fn counter(&mut self, source: &Source) -> Flow<(Counter, Item)> {
        if let Some(counter) = self.half_open(source) {
            return Ok((counter, Rc::new(|_, index| Ok(Object::Value(index)))));
        }
        let indexed = self.indexed(source)?;
        Ok((Counter { start: self.usize(0), end: indexed.count, step: None }, indexed.item))
    }

    /// The items as `(start..end).step_by(step)`, if they are that.
    fn half_open(&mut self, source: &Source) -> Option<Counter> {
        let Source::Range(Range { start, end, inclusive, step }) = *source else { return None };
        let (start, mut end) = (start?, end?);
        if inclusive {
            let ty = self.type_of(end);
            let last =
                self.literal(end).filter(|&last| Some(last) < integer_constant(ty, "MAX"))?;
            end = self.integer(ty, last + 1);
        }
        Some(Counter { start, end, step })
    }

    pub(super) fn integer_type(&self, bounds: &[Value]) -> Flow<Scalar> {
        self.operands("loop over a range", &[Family::Signed, Family::Unsigned], bounds)
    }

    pub(super) fn indexed(&mut self, source: &Source) -> Flow<Indexed> {
        let (start, range) = match source {
            Source::Indexed(indexed) => return Ok(indexed.clone()),
            Source::Range(range @ Range { start: Some(start), .. }) => (*start, *range),
            Source::Range(_) => return self.fail("a loop needs a range with a start"),
        };
        let ty = self.integer_type(&[start])?;
        let item: Item = Rc::new(move |this, position| {
            let offset = this.cast(position, ty)?;
            this.binary(Add, start, offset).map(Object::Value)
        });
        let (count, last) = match range.end {
            None => (self.usize(u64::MAX), self.usize(u64::MAX)),
            Some(end) => {
                let (distance, zero) = (self.distance(start, end)?, self.usize(0));
                let (op, count, last) = match range.inclusive {
                    true => (CompareOp::Le, self.with(SaturatingAdd, distance, 1)?, distance),
                    false => (CompareOp::Lt, distance, self.with(Sub, distance, 1)?),
                };
                let has_items = self.compare(op, start, end)?;
                (self.select(has_items, count, zero)?, last)
            }
        };
        let length = match range.end {
            None => Length::Endless,
            Some(_) if range.inclusive && ty.int_bits() == Some(64) => Length::Saturated,
            Some(_) => Length::Exact,
        };
        let indexed = Indexed { count, last, length, item, depth: 0 };
        range.step.map_or(Ok(indexed.clone()), |step| self.stepped(indexed, step))
    }

    /// An operation on a `usize` and a literal.
    pub(super) fn with(&mut self, op: BinaryOp, value: Value, literal: u64) -> Flow<Value> {
        let literal = self.usize(literal);
        self.binary(op, value, literal)
    }

    pub(super) fn is_zero(&mut self, value: Value) -> Flow<Value> {
        let zero = self.usize(0);
        self.compare(CompareOp::Eq, value, zero)
    }

    pub(super) fn is_nonzero(&mut self, value: Value) -> Flow<Value> {
        let zero = self.usize(0);
        self.compare(CompareOp::Ne, value, zero)
    }

    fn counted(
        &mut self,
        count: Value,
        depth: usize,
        item: impl Fn(&mut Lowering<'_>, Value) -> Flow<Object> + 'static,
    ) -> Flow<Indexed> {
        if depth > limits::BRACKET_DEPTH {
            return self.fail(format!("an iterator may have {} adapters", limits::BRACKET_DEPTH));
        }
        let item: Item = Rc::new(move |this, position| this.nested(|this| item(this, position)));
        Ok(Indexed { count, last: self.with(Sub, count, 1)?, length: Length::Exact, item, depth })
    }

    /// How many positions up to `last` are multiples of `step`, or zero if `count` is.
    fn multiples(&mut self, count: Value, last: Value, step: Value) -> Flow<(Value, Value)> {
        let (last, zero) = (self.binary(Div, last, step)?, self.usize(0));
        let (is_empty, some) = (self.is_zero(count)?, self.with(SaturatingAdd, last, 1)?);
        Ok((self.select(is_empty, zero, some)?, last))
    }

    fn stepped(&mut self, inner: Indexed, step: Value) -> Flow<Indexed> {
        let length = inner.length;
        let (count, last) = match length {
            Length::Endless => (inner.count, inner.last),
            _ => self.multiples(inner.count, inner.last, step)?,
        };
        let stepped = self.counted(count, inner.depth + 1, move |this, position| {
            let position = this.binary(Mul, position, step)?;
            (inner.item)(this, position)
        })?;
        Ok(Indexed { last, length, ..stepped })
    }

    pub(super) fn skipped(&mut self, inner: Indexed, skipped: Value) -> Flow<Indexed> {
        let (count, length) = (self.count_after(&inner, skipped)?, inner.length);
        let last = match length {
            Length::Endless => inner.last,
            _ => self.binary(Sub, inner.last, skipped)?,
        };
        let rest = self.counted(count, inner.depth + 1, move |this, position| {
            let position = this.binary(Add, position, skipped)?;
            (inner.item)(this, position)
        })?;
        Ok(Indexed { last, length, ..rest })
    }

    /// The `count` once this many items have gone, or all if there are fewer.
    pub(super) fn count_after(&mut self, items: &Indexed, gone: Value) -> Flow<Value> {
        match items.length {
            Length::Exact => self.binary(SaturatingSub, items.count, gone),
            Length::Endless => Ok(items.count),
            Length::Saturated => {
                let (had_items, zero) = (self.is_nonzero(items.count)?, self.usize(0));
                let reaches = self.compare(CompareOp::Le, gone, items.last)?;
                let (has_items, last) =
                    (self.binary(And, had_items, reaches)?, self.binary(Sub, items.last, gone)?);
                let count = self.with(SaturatingAdd, last, 1)?;
                self.select(has_items, count, zero)
            }
        }
    }

    fn positive(&mut self, value: Value) -> Flow<Value> {
        let is_positive = self.is_nonzero(value)?;
        if self.literal(value).is_none_or(|literal| literal == 0) {
            self.check(Check::True(is_positive));
        }
        Ok(value)
    }

    pub(super) fn elements_of(&mut self, source: &Expr) -> Flow<Object> {
        self.value(source).and_then(|source| self.elements(&source))
    }

    /// The elements of an array, or references to them if it is borrowed.
    pub(super) fn elements(&mut self, source: &Object) -> Flow<Object> {
        let (array, by_reference) = (self.as_array(source)?, matches!(source, Object::Ref(_)));
        let count = self.len(&array)?;
        let item = move |this: &mut Lowering<'_>, index| {
            let element = this.element(&array, index)?;
            if by_reference { Ok(element.borrowed()) } else { this.read(&element) }
        };
        self.counted(count, 0, item).map(object)
    }

    /// `chunks`, `chunks_exact` or `windows`.
    pub(super) fn pieces(&mut self, name: &str, array: Rc<Array>, size: &Object) -> Flow<Object> {
        let size = self.scalar(size).and_then(|size| self.positive(size))?;
        let len = self.len(&array)?;
        let (count, stride, is_exact) = match name {
            "windows" => {
                let overlap = self.with(Sub, size, 1)?;
                (self.binary(SaturatingSub, len, overlap)?, self.usize(1), true)
            }
            "chunks_exact" | "chunks_exact_mut" => (self.binary(Div, len, size)?, size, true),
            _ => {
                let last = self.with(Sub, len, 1)?;
                (self.multiples(len, last, size)?.0, size, false)
            }
        };
        let item = move |this: &mut Lowering<'_>, position| {
            let start = this.binary(Mul, position, stride)?;
            let left = this.binary(Sub, len, start)?;
            let size = if is_exact { size } else { this.binary(Min, size, left)? };
            Ok(this.window(&array, start, size)?.borrowed())
        };
        self.counted(count, 0, item).map(object)
    }

    /// A method of `Iterator`, or `contains` of a range.
    pub(super) fn adapter(
        &mut self,
        name: &str,
        iterator: &Object,
        rest: &[Object],
    ) -> Flow<Object> {
        let (source, progress) = self.open(iterator)?;
        let argument = match (name, rest) {
            ("contains", [value]) => return self.contains(&source, value).map(Object::Value),
            ("zip", [other]) => {
                let other = self.open(other)?;
                let pairs = Source::Indexed(self.pairs(&source, &other.0)?);
                return Ok(Iter::object(pairs, self.zipped([(source, progress), other])?));
            }
            (_, [argument]) => Some(self.scalar(argument)?),
            _ => None,
        };
        let source = match (name, argument) {
            ("step_by", Some(step)) => self.step_by(&source, step)?,
            _ => Source::Indexed(self.adapt(name, &source, argument)?),
        };
        Ok(Iter::object(source, progress.map(|inner| self.adapted(name, inner, argument))))
    }

    fn step_by(&mut self, source: &Source, step: Value) -> Flow<Source> {
        let step = self.positive(step)?;
        let Some(Counter { start, end, step: None }) = self.half_open(source) else {
            let all = self.indexed(source)?;
            return self.stepped(all, step).map(Source::Indexed);
        };
        let (start, end, step) = (Some(start), Some(end), Some(step));
        Ok(Source::Range(Range { start, end, inclusive: false, step }))
    }

    fn adapt(&mut self, name: &str, source: &Source, argument: Option<Value>) -> Flow<Indexed> {
        let inner = self.indexed(source)?;
        let Indexed { count, last, length, item, depth } = inner.clone();
        let same_length = |adapted: Indexed| Indexed { last, length, ..adapted };
        Ok(match (name, argument) {
            ("rev", None) => {
                same_length(self.counted(count, depth + 1, move |this, position| {
                    let position = this.binary(Sub, last, position)?;
                    item(this, position)
                })?)
            }
            ("enumerate", None) => {
                same_length(self.counted(count, depth + 1, move |this, position| {
                    Ok(Object::Fields([Object::Value(position), item(this, position)?].into()))
                })?)
            }
            ("copied", None) => self.counted(count, depth + 1, move |this, position| {
                let reference = item(this, position)?;
                this.clone_of(&this.deref(&reference)?)
            })?,
            ("take", Some(limit)) => {
                let count = self.binary(Min, count, limit)?;
                self.counted(count, depth + 1, move |this, position| item(this, position))?
            }
            ("skip", Some(skipped)) => self.skipped(inner, skipped)?,
            _ => return self.fail("kernels have no such adapter; write a `for` loop"),
        })
    }

    fn pairs(&mut self, left: &Source, right: &Source) -> Flow<Indexed> {
        let (a, b) = (self.indexed(left)?, self.indexed(right)?);
        let (count, last) =
            (self.binary(Min, a.count, b.count)?, self.binary(Min, a.last, b.last)?);
        let length = a.length.min(b.length);
        let pairs = self.counted(count, a.depth.max(b.depth) + 1, move |this, position| {
            Ok(Object::Fields([(a.item)(this, position)?, (b.item)(this, position)?].into()))
        })?;
        Ok(if length == Length::Exact { pairs } else { Indexed { last, length, ..pairs } })
    }

    fn contains(&mut self, range: &Source, value: &Object) -> Flow<Value> {
        let Some(range) = range.as_range() else { return self.fail("only a range has `contains`") };
        let value = self.scalar(&self.deref(value)?)?;
        let below = if range.inclusive { CompareOp::Le } else { CompareOp::Lt };
        let mut inside = self.boolean(true);
        for (op, bound) in [(CompareOp::Ge, range.start), (below, range.end)] {
            if let Some(bound) = bound {
                let holds = self.compare(op, value, bound)?;
                inside = self.binary(And, inside, holds)?;
            }
        }
        Ok(inside)
    }
}

fn object(indexed: Indexed) -> Object {
    Iter::object(Source::Indexed(indexed), None)
}
