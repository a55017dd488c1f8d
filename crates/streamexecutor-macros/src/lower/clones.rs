//! `clone`, and the built-in functions that call it.

use super::iterators::Iter;
use super::object::{Array, Object};
use super::{Flow, Lowering};
use crate::ir::Stmt;
use crate::resolve::Item;
use crate::resolve::ty::{Shape, Ty};

impl Lowering<'_> {
    /// A copy of what a place holds, in which each iterator goes on by itself.
    pub(super) fn clone_of(&mut self, place: &Object) -> Flow<Object> {
        self.spend(1)?;
        match place {
            Object::Iter(_) => self.open(place).map(|(source, _)| Iter::object(source, None)),
            Object::Fields(fields) => {
                let fields = fields.iter().map(|field| self.clone_of(field));
                Ok(Object::Fields(fields.collect::<Flow<_>>()?))
            }
            // Only a repeated array can hold an iterator.
            Object::Array(array) if array.repeated => {
                let element = self.clone_of(&array.element)?;
                Ok(Object::Array(Array { element, ..(**array).clone() }.into()))
            }
            _ => self.read(place),
        }
    }

    /// Refuses a type with a struct in it whose own `clone` does more than copy. How often the
    /// standard library calls that, if at all, is not specified.
    pub(super) fn require_plain_clone(&mut self, ty: &Ty) -> Flow<()> {
        self.spend(1)?;
        let id = match ty {
            Ty::Compound(Shape::Tuple | Shape::Array, parts) => {
                return parts.iter().try_for_each(|part| self.require_plain_clone(part));
            }
            Ty::Struct(id) => *id,
            _ => return Ok(()),
        };
        let Some(Item::Function(clone)) = self.program.own_method(ty, "Clone", "clone") else {
            let fields = self.program.fields(id)?;
            return fields.list.iter().try_for_each(|(_, field)| self.require_plain_clone(field));
        };
        let at = self.at.clone();
        let trial = self.list(|this| {
            let original = this.model(ty).and_then(|model| this.zeroed(&model))?;
            let copy = this.inline(clone, Vec::new(), vec![original.clone().borrowed()])?;
            Ok(is_same(&original, &copy))
        })?;
        self.at = at;
        if trial.value == Some(true) && trial.statements.iter().all(|s| matches!(s, Stmt::Let(..)))
        {
            return Ok(());
        }
        let ty = self.program.describe(ty, &[]);
        self.fail(format!(
            "this clones a `{ty}`, whose `clone` does more than copy; call `{ty}::clone` on each \
             value yourself, or make it return `*self`"
        ))
    }
}

/// Whether two objects are made of the very same values.
fn is_same(a: &Object, b: &Object) -> bool {
    match (a, b) {
        (Object::Value(a), Object::Value(b)) => a == b,
        (Object::Fields(a), Object::Fields(b)) => a.iter().zip(&**b).all(|(a, b)| is_same(a, b)),
        (Object::Array(a), Object::Array(b)) => is_same(&a.element, &b.element),
        _ => false,
    }
}
