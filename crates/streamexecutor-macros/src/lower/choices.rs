//! Objects that are one of several, by a tag that is known only at run time.

use std::rc::Rc;

use super::object::{Array, Elements, Extent, Object};
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, CompareOp, Scalar, UnaryOp, Value};

type Options<'a> = &'a [(u32, Object)];

impl Lowering<'_> {
    /// Whether a tag, which is a `u32` or a `bool`, is this number.
    pub(super) fn has_tag(&mut self, tag: Value, number: u32) -> Flow<Value> {
        self.nested(|this| match (this.type_of(tag), this.selects.get(&tag).copied()) {
            (Scalar::Bool, _) if number == 0 => this.unary(UnaryOp::Not, tag),
            (Scalar::Bool, _) => Ok(tag),
            // A comparison that has just made an `Ordering` then need not go through one.
            (_, Some([condition, yes, no])) => {
                let (yes, no) = (this.has_tag(yes, number)?, this.has_tag(no, number)?);
                this.select(condition, yes, no)
            }
            (ty, None) => {
                let number = this.integer(ty, number.into());
                this.compare(CompareOp::Eq, tag, number)
            }
        })
    }

    /// Lowers `each` for every option, in a branch on the tag.
    pub(super) fn among<T>(
        &mut self,
        tag: Value,
        options: &[(u32, T)],
        each: &dyn Fn(&mut Self, &T) -> Flow<Object>,
    ) -> Flow<Object> {
        match options {
            [] => self.unreachable(),
            [(_, only)] => each(self, only),
            [(number, first), rest @ ..] => self.nested(|this| {
                let is_first = this.has_tag(tag, *number)?;
                this.branch(is_first, |this| each(this, first), |this| this.among(tag, rest, each))
            }),
        }
    }

    /// One object for all the options, which are of one type. It has the choice at its leaves.
    pub(super) fn choice(&mut self, tag: Value, options: Options<'_>) -> Flow<Object> {
        self.spend(options.len())?;
        let defined = Vec::from_iter(
            options.iter().filter(|(_, it)| !matches!(it, Object::Undefined(_))).cloned(),
        );
        let Some((_, first)) =
            defined.first().filter(|(_, first)| defined.iter().any(|(_, it)| it != first))
        else {
            return Ok(defined.first().unwrap_or(&options[0]).1.clone());
        };
        let inside = |part: &dyn Fn(&Object) -> Option<Object>| -> Option<Vec<(u32, Object)>> {
            defined.iter().map(|(number, option)| Some((*number, part(option)?))).collect()
        };
        Ok(match first {
            Object::Fields(fields) => {
                let field = |index: usize| {
                    inside(&|it| {
                        if let Object::Fields(all) = it { all.get(index).cloned() } else { None }
                    })
                };
                let parts = (0..fields.len()).map(|index| match field(index) {
                    Some(options) => self.choice(tag, &options),
                    None => self.fail("these values are not of one type"),
                });
                Object::Fields(parts.collect::<Flow<_>>()?)
            }
            Object::Array(array) => self.chosen_array(tag, array, &defined)?,
            _ if let Some(targets) = inside(&|it| {
                if let Object::Ref(to) = it { Some((**to).clone()) } else { None }
            }) =>
            {
                self.choice(tag, &targets)?.borrowed()
            }
            _ if defined.iter().all(|(_, it)| matches!(it, Object::Value(_))) => {
                let mut value = self.scalar(&defined[defined.len() - 1].1)?;
                for (number, option) in defined.iter().rev().skip(1) {
                    let (is_it, option) = (self.has_tag(tag, *number)?, self.scalar(option)?);
                    value = self.select(is_it, option, value)?;
                }
                Object::Value(value)
            }
            _ => Object::Choice(tag, defined.into()),
        })
    }

    fn chosen_array(&mut self, tag: Value, first: &Array, options: Options<'_>) -> Flow<Object> {
        let mut lens = Vec::new();
        for (number, option) in options {
            let array = self.as_array(option)?;
            lens.push((*number, Object::Value(self.len(&array)?)));
        }
        let len = match &first.len {
            Extent::Dynamic(_) => {
                Extent::Dynamic(self.choice(tag, &lens).and_then(|it| self.scalar(&it))?)
            }
            fixed => fixed.clone(),
        };
        Ok(Object::Array(Rc::new(Array {
            len,
            start: None,
            elements: Elements::Chosen(tag, options.into()),
        })))
    }

    /// Lowers `each` for every thing that a reference may refer to, in a branch for each.
    pub(super) fn for_each_target(
        &mut self,
        object: &Object,
        each: &dyn Fn(&mut Self, &Object) -> Flow<Object>,
    ) -> Flow<Object> {
        let Some(tag) = first_choice(object) else { return each(self, object) };
        let mut numbers = Vec::new();
        add_numbers(object, tag, &mut numbers);
        let options = Vec::from_iter(numbers.into_iter().map(|number| (number, number)));
        self.among(tag, &options, &|this, &number| {
            this.decided(object, tag, number).and_then(|object| this.for_each_target(&object, each))
        })
    }

    /// The object where the tag is known to be this number.
    fn decided(&mut self, object: &Object, tag: Value, number: u32) -> Flow<Object> {
        self.spend(1)?;
        let pick = |options: Options<'_>| {
            options
                .iter()
                .find(|(own, _)| *own == number)
                .unwrap_or(&options[options.len() - 1])
                .1
                .clone()
        };
        Ok(match object {
            Object::Ref(target) => self.decided(target, tag, number)?.borrowed(),
            Object::Fields(fields) => Object::Fields(
                fields.iter().map(|it| self.decided(it, tag, number)).collect::<Flow<_>>()?,
            ),
            Object::Choice(own, options) if *own == tag => {
                self.decided(&pick(options), tag, number)?
            }
            Object::Array(array)
                if let Elements::Chosen(own, options) = &array.elements
                    && *own == tag =>
            {
                let inner =
                    self.decided(&pick(options), tag, number).and_then(|it| self.as_array(&it))?;
                let start = match (inner.start, array.start) {
                    (Some(a), Some(b)) => Some(self.binary(BinaryOp::Add, a, b)?),
                    (a, b) => a.or(b),
                };
                Object::Array(Rc::new(Array {
                    len: array.len.clone(),
                    start,
                    elements: inner.elements.clone(),
                }))
            }
            _ => object.clone(),
        })
    }

    /// One of two values that have no arrays, without a branch.
    pub(super) fn select_object(
        &mut self,
        condition: Value,
        yes: &Object,
        no: &Object,
    ) -> Flow<Object> {
        self.spend(1)?;
        match (yes, no) {
            (Object::Fields(yes), Object::Fields(no)) => {
                let fields =
                    yes.iter().zip(&**no).map(|(yes, no)| self.select_object(condition, yes, no));
                Ok(Object::Fields(fields.collect::<Flow<_>>()?))
            }
            (Object::Ref(_), Object::Ref(_)) => {
                let [(outline, a), (other, b)] = [yes, no].map(|it| self.with_start(it).outline());
                if outline != other {
                    return self.choice(condition, &[(1, yes.clone()), (0, no.clone())]);
                }
                let values = a.into_iter().zip(b).map(|(a, b)| self.select(condition, a, b));
                Ok(outline.filled(&values.collect::<Flow<Vec<_>>>()?))
            }
            _ => self.choice(condition, &[(1, yes.clone()), (0, no.clone())]),
        }
    }

    /// Gives a reference to a slice a start, so that all parts of one memory have the same outline.
    pub(super) fn with_start(&mut self, reference: &Object) -> Object {
        match reference {
            Object::Ref(target)
                if let Object::Array(array) = &**target
                    && let Array { len: Extent::Dynamic(_), start: None, .. } = **array =>
            {
                Object::Array(Rc::new(Array { start: Some(self.usize(0)), ..(**array).clone() }))
                    .borrowed()
            }
            _ => reference.clone(),
        }
    }
}

/// The tag of the outermost choice in the object.
fn first_choice(object: &Object) -> Option<Value> {
    match object {
        Object::Ref(target) => first_choice(target),
        Object::Fields(fields) => fields.iter().find_map(first_choice),
        Object::Choice(tag, _) => Some(*tag),
        Object::Array(array) if let Elements::Chosen(tag, _) = &array.elements => Some(*tag),
        _ => None,
    }
}

/// Adds the numbers that the tag has options for. A leaf lacks those in which it is undefined.
fn add_numbers(object: &Object, tag: Value, numbers: &mut Vec<u32>) {
    let options = match object {
        Object::Ref(target) => return add_numbers(target, tag, numbers),
        Object::Fields(fields) => {
            return fields.iter().for_each(|it| add_numbers(it, tag, numbers));
        }
        Object::Choice(own, options) if *own == tag => options,
        Object::Array(array)
            if let Elements::Chosen(own, options) = &array.elements
                && *own == tag =>
        {
            options
        }
        _ => return,
    };
    for (number, _) in &**options {
        numbers.extend((!numbers.contains(number)).then_some(*number));
    }
}
