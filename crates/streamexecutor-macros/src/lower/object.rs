//! What an expression stands for while it is lowered.

use std::rc::Rc;

use super::iterators::Iter;
use crate::ir::{Mem, Scalar, Step, Value, Var};
use crate::resolve::ty::Ty;

/// A value or a place, as a tree with a scalar at each leaf.
///
/// References exist only here: the IR names the variable or the memory itself. So a reference
/// cannot depend on a branch that is taken at run time.
#[derive(Clone)]
pub enum Object {
    Value(Value),
    Var(Var),
    Cell(Cell),
    /// A tuple or a struct.
    Fields(Rc<[Object]>),
    Array(Rc<Array>),
    Ref(Rc<Object>),
    Iter(Rc<Iter>),
}

/// A scalar in memory.
#[derive(Clone)]
pub struct Cell {
    pub ty: Scalar,
    pub mem: Mem,
    /// Has a `None` for each array around the cell that is yet to be indexed.
    pub path: Vec<Option<Step>>,
}

/// An array or a slice.
#[derive(Clone)]
pub struct Array {
    pub len: Extent,
    /// Added to each index, for a sub-slice.
    pub start: Option<Value>,
    pub element: Object,
    /// Whether every element is `element` itself, as in `[0; N]`. Otherwise an index fills the
    /// first gap in the path of each of its cells.
    pub repeated: bool,
}

#[derive(Clone, PartialEq)]
pub enum Extent {
    /// A [`Ty::Known`] or a [`Ty::Symbol`].
    Fixed(Ty),
    Dynamic(Value),
}

impl Object {
    pub fn unit() -> Object {
        Object::Fields(Rc::new([]))
    }

    pub fn array(len: Extent, element: Object) -> Object {
        Object::Array(Rc::new(Array { len, start: None, element, repeated: false }))
    }

    pub fn repeat(len: Ty, element: Object) -> Object {
        Object::Array(Rc::new(Array {
            len: Extent::Fixed(len),
            start: None,
            element,
            repeated: true,
        }))
    }

    pub fn borrowed(self) -> Object {
        Object::Ref(Rc::new(self))
    }

    /// Whether it is an iterator, or a reference to one, which Rust takes for an iterator too.
    pub fn is_iterator(&self) -> bool {
        match self {
            Object::Ref(target) => target.is_iterator(),
            other => matches!(other, Object::Iter(_)),
        }
    }

    /// An array's element at this index.
    pub fn indexed(&self, index: Value) -> Object {
        match self {
            Object::Cell(cell) => {
                let mut cell = cell.clone();
                if let Some(gap) = cell.path.iter_mut().find(|step| step.is_none()) {
                    *gap = Some(Step::Index(index));
                }
                Object::Cell(cell)
            }
            Object::Fields(fields) => {
                Object::Fields(fields.iter().map(|field| field.indexed(index)).collect())
            }
            Object::Array(array) => {
                let element = array.element.indexed(index);
                Object::Array(Rc::new(Array { element, ..(**array).clone() }))
            }
            _ => self.clone(),
        }
    }

    /// Calls `visit` on each scalar, reference and iterator in the tree.
    pub fn leaves(&self, visit: &mut impl FnMut(&Object)) {
        match self {
            Object::Fields(fields) => fields.iter().for_each(|field| field.leaves(visit)),
            Object::Array(array) => array.element.leaves(visit),
            leaf => visit(leaf),
        }
    }
}
