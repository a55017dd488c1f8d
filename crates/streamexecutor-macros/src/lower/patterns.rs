//! Binding and testing patterns.

use super::object::Object;
use super::{Flow, Lowering};
use crate::check::tree::{Expr, Kind, Local, Mode, Pattern};
use crate::ir::{BinaryOp, CompareOp, Scalar, Value};
use crate::resolve::ty::Ty;

impl Lowering<'_> {
    pub(super) fn let_(&mut self, value: &Expr, pattern: &Pattern) -> Flow<Object> {
        let test = match (pattern, &value.kind) {
            // The literal's own array can be the variable.
            (Pattern::Bind(local, Mode::Mutable), Kind::Array(elements)) => {
                let name = self.frame().body.locals[local.0].clone();
                self.frame().locals[local.0] = Some(self.array(value, elements, Some(&name))?);
                None
            }
            _ => {
                let place = self.place(value, borrows(pattern) == Some(true))?;
                self.matches(pattern, &place)?
            }
        };
        Ok(Object::Value(test.unwrap_or_else(|| self.boolean(true))))
    }

    /// Binds a parameter or a loop's item, which needs storage if the pattern is to write to it.
    pub(super) fn bind_value(&mut self, pattern: &Pattern, value: &Object) -> Flow<()> {
        let place = match borrows(pattern) {
            Some(true) => self.variable(value, None)?,
            _ => value.clone(),
        };
        self.matches(pattern, &place).map(drop)
    }

    pub(super) fn declare(&mut self, pattern: &Pattern, ty: &Ty) -> Flow<Object> {
        let model = self.concrete(ty).and_then(|ty| self.model(&ty))?;
        self.declare_parts(pattern, &model).map(|()| Object::unit())
    }

    fn declare_parts(&mut self, pattern: &Pattern, model: &Object) -> Flow<()> {
        match pattern {
            Pattern::Wild => Ok(()),
            Pattern::Bind(local, Mode::Value | Mode::Mutable) => {
                let name = self.frame().body.locals[local.0].clone();
                // Only rustc refuses a read before the first assignment, and it may never have seen
                // an import's tokens. Range analysis must see every value that the variable may have.
                let zero = self.zeroed(model)?;
                self.frame().locals[local.0] = Some(self.variable(&zero, Some(&name))?);
                Ok(())
            }
            Pattern::Field(index, part) => self.declare_parts(part, &self.field(model, *index)?),
            Pattern::Element(_, part) => self.declare_parts(part, &self.as_array(model)?.element),
            Pattern::All(parts) => {
                parts.iter().try_for_each(|part| self.declare_parts(part, model))
            }
            _ => self.fail("give this `let` a value"),
        }
    }

    /// Binds the pattern's locals, whether or not it matches, and gives the test if there is one.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: &Object) -> Flow<Option<Value>> {
        self.nested(|this| match pattern {
            Pattern::Wild => Ok(None),
            Pattern::Bind(local, mode) => this.bind(*local, *mode, place).map(|()| None),
            Pattern::Field(index, part) => this.matches(part, &this.field(place, *index)?),
            Pattern::Deref(target) => this.matches(target, &this.deref(place)?),
            Pattern::Element(index, part) => {
                let element = this.element_at(place, *index)?;
                this.matches(part, &element)
            }
            Pattern::Compare(op, constant) => this.test_against(place, *op, constant).map(Some),
            Pattern::All(parts) => this.combine(BinaryOp::And, parts, place),
            Pattern::Any(cases) => this.combine(BinaryOp::Or, cases, place),
        })
    }

    fn combine(&mut self, op: BinaryOp, parts: &[Pattern], place: &Object) -> Flow<Option<Value>> {
        let mut combined = None;
        for part in parts {
            combined = match (combined, self.matches(part, place)?) {
                (_, None) if op == BinaryOp::Or => return Ok(None),
                (Some(before), Some(next)) => Some(self.binary(op, before, next)?),
                (before, next) => before.or(next),
            };
        }
        Ok(combined)
    }

    /// How many alternatives match, as a `usize`, once each `|` is multiplied out. Binds nothing.
    pub(super) fn ways_to_match(&mut self, pattern: &Pattern, place: &Object) -> Flow<Value> {
        self.nested(|this| {
            let (op, mut ways, parts) = match pattern {
                Pattern::Wild | Pattern::Bind(..) => return Ok(this.usize(1)),
                Pattern::Field(index, part) => {
                    return this.ways_to_match(part, &this.field(place, *index)?);
                }
                Pattern::Deref(target) => return this.ways_to_match(target, &this.deref(place)?),
                Pattern::Element(index, part) => {
                    let element = this.element_at(place, *index)?;
                    return this.ways_to_match(part, &element);
                }
                Pattern::Compare(op, constant) => {
                    let test = this.test_against(place, *op, constant)?;
                    return this.cast(test, Scalar::Usize);
                }
                Pattern::All(parts) => (BinaryOp::Mul, this.usize(1), parts),
                Pattern::Any(cases) => (BinaryOp::Add, this.usize(0), cases),
            };
            for part in parts {
                let more = this.ways_to_match(part, place)?;
                ways = this.binary(op, ways, more)?;
            }
            Ok(ways)
        })
    }

    fn element_at(&mut self, array: &Object, index: u64) -> Flow<Object> {
        let (array, index) = (self.as_array(array)?, self.usize(index));
        self.checked_element(&array, index)
    }

    fn test_against(&mut self, place: &Object, op: CompareOp, constant: &Expr) -> Flow<Value> {
        let (value, expected) = (self.read(place)?, self.value(constant)?);
        self.comparison(op, &constant.ty, &value, &expected)
    }

    fn bind(&mut self, local: Local, mode: Mode, place: &Object) -> Flow<()> {
        let name = self.frame().body.locals[local.0].clone();
        let object = match mode {
            Mode::Value => self.read(place)?,
            Mode::Mutable => self.variable(place, Some(&name))?,
            Mode::Reference { .. } => place.clone().borrowed(),
        };
        if let (Object::Value(value), false) = (&object, self.frame().is_builtin) {
            self.kernel.values[value.0].name.get_or_insert(name.clone());
        }
        // A shared array takes the first name that it is bound to.
        if let Object::Ref(target) = &object {
            target.leaves(&mut |leaf| {
                if let Object::Cell(cell) = leaf
                    && self.kernel.memories[cell.mem.0].name == UNNAMED_SHARED
                {
                    self.kernel.memories[cell.mem.0].name.clone_from(&name);
                }
            });
        }
        self.frame().locals[local.0] = Some(object);
        Ok(())
    }
}

/// What a `shared::<T>()` is called until it is bound.
pub const UNNAMED_SHARED: &str = "shared_array";

/// If the pattern takes references to the place that it is matched against, whether one is `&mut`.
pub fn borrows(pattern: &Pattern) -> Option<bool> {
    match pattern {
        Pattern::Bind(_, Mode::Reference { mutable }) => Some(*mutable),
        Pattern::Field(_, part) | Pattern::Element(_, part) => borrows(part),
        Pattern::All(parts) | Pattern::Any(parts) => parts.iter().filter_map(borrows).max(),
        Pattern::Wild | Pattern::Bind(..) | Pattern::Deref(_) | Pattern::Compare(..) => None,
    }
}

/// Whether there is a `|` anywhere in the pattern.
pub fn has_alternatives(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Any(_) => true,
        Pattern::Field(_, part) | Pattern::Element(_, part) | Pattern::Deref(part) => {
            has_alternatives(part)
        }
        Pattern::All(parts) => parts.iter().any(has_alternatives),
        Pattern::Wild | Pattern::Bind(..) | Pattern::Compare(..) => false,
    }
}
