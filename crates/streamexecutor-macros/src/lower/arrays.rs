//! Indexing arrays and slices, and making them.

use std::rc::Rc;

use super::loops::Counter;
use super::object::{Array, Elements, Extent, Object};
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, Check, Scalar, Value};
use crate::resolve::ty::Ty;

/// Arrays up to this length are copied without a loop, so that they can stay in registers.
pub const UNROLLED_COPY: u64 = 16;

impl Lowering<'_> {
    /// Runs `body` for each index below `len`, and does so without a loop if it `unrolls`.
    pub(super) fn each_index(
        &mut self,
        len: Value,
        unrolls: bool,
        body: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        if let Some(len) = self.literal(len).filter(|&len| unrolls || len == 0) {
            return (0..len as u64).try_for_each(|index| {
                let index = self.usize(index);
                body(self, index)
            });
        }
        let start = self.usize(0);
        self.count(Counter { start, end: len, step: None }, body)
    }

    pub(super) fn len(&mut self, array: &Array) -> Flow<Value> {
        match &array.len {
            Extent::Fixed(len) => self.const_argument(len, Scalar::Usize),
            Extent::Dynamic(len) => Ok(*len),
        }
    }

    /// The array that the object is, or refers to.
    pub(super) fn as_array(&mut self, object: &Object) -> Flow<Rc<Array>> {
        match self.expanded(object)? {
            Object::Array(array) => Ok(array),
            reference => self.deref(&reference).and_then(|target| self.as_array(&target)),
        }
    }

    /// A reference to an array as one to a slice.
    pub(super) fn unsized_(&mut self, reference: &Object) -> Flow<Object> {
        let array = self.as_array(reference)?;
        let len = Extent::Dynamic(self.len(&array)?);
        Ok(Object::Array(Rc::new(Array { len, ..(*array).clone() })).borrowed())
    }

    /// The element at an index that is in bounds.
    pub(super) fn element(&mut self, array: &Array, index: Value) -> Flow<Object> {
        let (index, mut size) = (self.offset(array, index)?, 1);
        Ok(match &array.elements {
            Elements::Each(element) => {
                element.leaves(&mut |_| size += 1);
                self.spend(size)?;
                element.indexed(index)
            }
            Elements::Repeated(element) => element.clone(),
            Elements::Chosen(tag, options) => {
                let mut elements = Vec::new();
                for (number, option) in &**options {
                    let option = self.as_array(option)?;
                    elements.push((*number, self.nested(|this| this.element(&option, index))?));
                }
                self.choice(*tag, &elements)?
            }
            Elements::Grouped(inner, len) => {
                let size = self.const_argument(len, Scalar::Usize)?;
                let start = self.binary(BinaryOp::Mul, index, size)?;
                self.window(inner, start, Extent::Fixed(len.clone()))?
            }
            Elements::Flat(outer, len) => {
                let size = self.const_argument(len, Scalar::Usize)?;
                let (row, column) = (
                    self.binary(BinaryOp::Div, index, size)?,
                    self.binary(BinaryOp::Rem, index, size)?,
                );
                let row = self
                    .nested(|this| this.element(outer, row))
                    .and_then(|row| self.as_array(&row))?;
                self.element(&row, column)?
            }
        })
    }

    pub(super) fn checked_element(&mut self, array: &Array, index: Value) -> Flow<Object> {
        let (index, len) = (self.expect(index, Scalar::Usize)?, self.len(array)?);
        if self.literal(index).zip(self.literal(len)).is_none_or(|(index, len)| index >= len) {
            self.check(Check::Below(index, len));
        }
        self.element(array, index)
    }

    /// The `len` elements from `start`, which are in bounds.
    pub(super) fn window(&mut self, array: &Array, start: Value, len: Extent) -> Flow<Object> {
        let start = if self.literal(start) == Some(0) {
            array.start
        } else {
            Some(self.offset(array, start)?)
        };
        Ok(Object::Array(Rc::new(Array { len, start, ..array.clone() })))
    }

    fn offset(&mut self, array: &Array, index: Value) -> Flow<Value> {
        match array.start {
            Some(start) => self.binary(BinaryOp::Add, start, index),
            None => self.expect(index, Scalar::Usize),
        }
    }

    /// A new private array with these elements, which are of type `ty`.
    pub(super) fn array_of(
        &mut self,
        elements: &[Object],
        ty: &Ty,
        name: Option<&str>,
    ) -> Flow<Object> {
        let model =
            Object::repeat(Ty::Known(elements.len() as i128), Object::Undefined(ty.clone()));
        let object = self.allocate(&model, name)?;
        let array = self.as_array(&object)?;
        for (index, element) in (0..).zip(elements) {
            let index = self.usize(index);
            let target = self.element(&array, index)?;
            self.store(&target, element)?;
        }
        Ok(object)
    }

    /// A value of an array type, with what `element` gives for each index in turn.
    pub(super) fn built_array(
        &mut self,
        ty: &Ty,
        element: &mut dyn FnMut(&mut Self, Value) -> Flow<Object>,
    ) -> Flow<Object> {
        let object = self.allocate(&Object::Undefined(ty.clone()), None)?;
        let array = self.as_array(&object)?;
        let len = self.len(&array)?;
        // Its elements may take much code, which the host's own unrolling knows how to weigh.
        let unrolls = is_short(&array) && self.literal(len).is_some_and(|len| len <= 4);
        self.each_index(len, unrolls, &mut |this, index| {
            let (value, target) = (element(this, index)?, this.element(&array, index)?);
            this.store(&target, &value)
        })?;
        self.freeze(&object)
    }
}

/// Whether there are few enough innermost elements to go through them one by one.
pub fn is_short(array: &Array) -> bool {
    fn size(array: &Array) -> Option<u64> {
        let Extent::Fixed(Ty::Known(len)) = array.len else { return None };
        let inner = match array.sample() {
            Object::Array(inner) => size(&inner)?,
            _ => 1,
        };
        u64::try_from(len).ok()?.checked_mul(inner)
    }
    size(array).is_some_and(|size| size <= UNROLLED_COPY)
}
