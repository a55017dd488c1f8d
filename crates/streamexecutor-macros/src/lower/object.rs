//! What an expression stands for while it is lowered.

use std::rc::Rc;

use crate::ir::{Mem, Scalar, Step, Value, Var};
use crate::resolve::ty::Ty;

/// A value or a place, as a tree with a scalar at each leaf.
///
/// References exist only here: the IR names the variable or the memory itself. One that depends on
/// a branch is a choice among the few things that it may refer to.
#[derive(Clone, PartialEq)]
pub enum Object {
    Value(Value),
    Var(Var),
    Cell(Cell),
    /// A tuple, a struct, or what a closure captures. An enum has its tag, and then the tuple of each
    /// variant's fields.
    Fields(Rc<[Object]>),
    Array(Rc<Array>),
    Ref(Rc<Object>),
    /// The place of this number among those that hold a reference, with its indices if it is in arrays.
    Slot(usize, Vec<Value>),
    /// Whichever of these leaves has the number that the value holds.
    Choice(Value, Rc<[(u32, Object)]>),
    /// The function or closure of this type, which a function pointer refers to.
    Code(Ty),
    /// A value of this type that is never used, such as a field of another variant.
    Undefined(Ty),
}

/// A scalar in memory.
#[derive(Clone, PartialEq)]
pub struct Cell {
    pub ty: Scalar,
    pub mem: Mem,
    /// Has a `None` for each array around the cell that is yet to be indexed.
    pub path: Vec<Option<Step>>,
}

/// An array or a slice.
#[derive(Clone, PartialEq)]
pub struct Array {
    pub len: Extent,
    /// Added to each index, for a sub-slice.
    pub start: Option<Value>,
    pub elements: Elements,
}

#[derive(Clone, PartialEq)]
pub enum Elements {
    /// An index fills the first gap in the path of each of its cells.
    Each(Object),
    /// Every element is this, as in `[0; N]`.
    Repeated(Object),
    /// Those of whichever of these arrays has the number that the value holds.
    Chosen(Value, Rc<[(u32, Object)]>),
    /// Those of an array, in arrays of this length.
    Grouped(Rc<Array>, Ty),
    /// Those of each element of an array, which have this length.
    Flat(Rc<Array>, Ty),
}

#[derive(Clone, PartialEq)]
pub enum Extent {
    /// A [`Ty::Known`] or a [`Ty::Symbol`].
    Fixed(Ty),
    Dynamic(Value),
}

impl Array {
    /// An object in the shape of its elements, which can only serve as a model.
    pub fn sample(&self) -> Object {
        let inner = |object: &Object| match object {
            Object::Array(array) => array.sample(),
            other => other.clone(),
        };
        match &self.elements {
            Elements::Each(element) | Elements::Repeated(element) => element.clone(),
            Elements::Chosen(_, options) => inner(&options[0].1),
            Elements::Grouped(array, len) => {
                Object::array(Extent::Fixed(len.clone()), array.sample())
            }
            Elements::Flat(array, _) => inner(&array.sample()),
        }
    }

    fn map_values(&self, change: &mut dyn FnMut(Value, bool) -> Value) -> Array {
        let len = match &self.len {
            Extent::Dynamic(len) => Extent::Dynamic(change(*len, false)),
            fixed => fixed.clone(),
        };
        let start = self.start.map(|start| change(start, false));
        let elements = match &self.elements {
            Elements::Each(element) => Elements::Each(element.map_values(change)),
            Elements::Repeated(element) => Elements::Repeated(element.map_values(change)),
            Elements::Chosen(tag, options) => {
                Elements::Chosen(change(*tag, true), map_options(options, change))
            }
            Elements::Grouped(array, len) => {
                Elements::Grouped(array.map_values(change).into(), len.clone())
            }
            Elements::Flat(array, len) => {
                Elements::Flat(array.map_values(change).into(), len.clone())
            }
        };
        Array { len, start, elements }
    }
}

impl Object {
    pub fn unit() -> Object {
        Object::Fields(Rc::new([]))
    }

    pub fn array(len: Extent, element: Object) -> Object {
        Object::Array(Rc::new(Array { len, start: None, elements: Elements::Each(element) }))
    }

    pub fn repeat(len: Ty, element: Object) -> Object {
        let elements = Elements::Repeated(element);
        Object::Array(Rc::new(Array { len: Extent::Fixed(len), start: None, elements }))
    }

    pub fn borrowed(self) -> Object {
        Object::Ref(Rc::new(self))
    }

    /// The element at this index, given what [`Elements::Each`] holds.
    pub fn indexed(&self, index: Value) -> Object {
        match self {
            Object::Cell(cell) => {
                let mut cell = cell.clone();
                if let Some(gap) = cell.path.iter_mut().find(|step| step.is_none()) {
                    *gap = Some(Step::Index(index));
                }
                Object::Cell(cell)
            }
            Object::Slot(slot, indices) => Object::Slot(*slot, [&indices[..], &[index]].concat()),
            Object::Fields(fields) => {
                Object::Fields(fields.iter().map(|field| field.indexed(index)).collect())
            }
            Object::Array(array) if let Elements::Each(element) = &array.elements => {
                let elements = Elements::Each(element.indexed(index));
                Object::Array(Rc::new(Array { elements, ..(**array).clone() }))
            }
            _ => self.clone(),
        }
    }

    /// Calls `visit` on each leaf of the tree. It does not go into references.
    pub fn leaves(&self, visit: &mut dyn FnMut(&Object)) {
        match self {
            Object::Fields(fields) => fields.iter().for_each(|field| field.leaves(visit)),
            Object::Choice(_, options) => options.iter().for_each(|(_, it)| it.leaves(visit)),
            Object::Array(array) => match &array.elements {
                Elements::Each(element) | Elements::Repeated(element) => element.leaves(visit),
                Elements::Chosen(_, options) => options.iter().for_each(|(_, it)| it.leaves(visit)),
                Elements::Grouped(inner, _) | Elements::Flat(inner, _) => {
                    Object::Array(inner.clone()).leaves(visit)
                }
            },
            leaf => visit(leaf),
        }
    }

    /// Whether it has an array, other than behind a reference.
    pub fn has_array(&self) -> bool {
        match self {
            Object::Fields(fields) => fields.iter().any(Object::has_array),
            other => matches!(other, Object::Array(_)),
        }
    }

    /// The same object with other values in it. `change` is told whether a value is one that several
    /// leaves have as a matter of course, as the fields of one element have its index.
    pub fn map_values(&self, change: &mut dyn FnMut(Value, bool) -> Value) -> Object {
        match self {
            Object::Value(value) => Object::Value(change(*value, false)),
            Object::Cell(cell) => {
                let mut cell = cell.clone();
                for step in cell.path.iter_mut().flatten() {
                    if let Step::Index(index) = step {
                        *index = change(*index, true);
                    }
                }
                Object::Cell(cell)
            }
            Object::Fields(fields) => {
                Object::Fields(fields.iter().map(|it| it.map_values(change)).collect())
            }
            Object::Array(array) => Object::Array(array.map_values(change).into()),
            Object::Ref(target) => target.map_values(change).borrowed(),
            Object::Slot(slot, indices) => {
                Object::Slot(*slot, indices.iter().map(|it| change(*it, true)).collect())
            }
            Object::Choice(tag, options) => {
                Object::Choice(change(*tag, true), map_options(options, change))
            }
            Object::Var(_) | Object::Code(_) | Object::Undefined(_) => self.clone(),
        }
    }

    /// The object with its values numbered from zero, and those values.
    pub fn outline(&self) -> (Object, Vec<Value>) {
        let mut values: Vec<(Value, bool)> = Vec::new();
        let outline = self.map_values(&mut |value, is_shared| {
            let known = values.iter().position(|known| is_shared && *known == (value, true));
            Value(known.unwrap_or_else(|| {
                values.push((value, is_shared));
                values.len() - 1
            }))
        });
        (outline, values.into_iter().map(|(value, _)| value).collect())
    }

    /// An [`Object::outline`] with these values.
    pub fn filled(&self, values: &[Value]) -> Object {
        self.map_values(&mut |number, _| values[number.0])
    }
}

fn map_options(
    options: &[(u32, Object)],
    change: &mut dyn FnMut(Value, bool) -> Value,
) -> Rc<[(u32, Object)]> {
    options.iter().map(|(number, option)| (*number, option.map_values(change))).collect()
}
