//! Testing and binding patterns.
//!
//! A pattern binds only where it has matched, since a reference in another variant, or an element
//! of a slice that is too short, leads nowhere.

use super::object::{Extent, Object};
use super::{Flow, Lowering};
use crate::check::tree::{Expr, Kind, Local, Mode, Pattern};
use crate::ir::{BinaryOp, CompareOp, Value};
use crate::resolve::ty::Ty;

/// What a `shared::<T>()` is called until it is bound.
pub const UNNAMED_SHARED: &str = "shared_array";

impl Lowering<'_> {
    pub(super) fn let_(&mut self, value: &Expr, pattern: &Pattern) -> Flow<Object> {
        match (pattern, &value.kind) {
            // The literal's own array can be the variable.
            (Pattern::Bind(local, Mode::Mutable), Kind::Array(elements)) => {
                let name = self.frame().body.locals[local.0].name.clone();
                let array = self.array(value, elements, Some(&name))?;
                self.frame().locals.insert(*local, array);
            }
            _ => self
                .place(value, borrows(pattern) == Some(true))
                .and_then(|it| self.bind(pattern, &it))?,
        }
        Ok(Object::unit())
    }

    /// Binds a parameter or a loop's item, which needs storage if the pattern is to write to it.
    pub(super) fn bind_value(&mut self, pattern: &Pattern, value: &Object) -> Flow<()> {
        match borrows(pattern) {
            Some(true) => self.variable(value, None).and_then(|place| self.bind(pattern, &place)),
            _ => self.bind(pattern, value),
        }
    }

    pub(super) fn declare(&mut self, pattern: &Pattern) -> Flow<Object> {
        let body = self.frame().body.clone();
        for (local, _) in bindings(pattern) {
            // Only rustc refuses a read before the first assignment, and it may never have seen
            // an import's tokens. Range analysis must see every value that the variable may have.
            let unset = Object::Undefined(self.concrete(&body.locals[local.0].ty)?);
            let variable = self.variable(&unset, Some(&body.locals[local.0].name))?;
            self.frame().locals.insert(local, variable);
        }
        Ok(Object::unit())
    }

    pub(super) fn matches(&mut self, pattern: &Pattern, place: &Object) -> Flow<Value> {
        if !is_refutable(pattern) {
            return Ok(self.boolean(true));
        }
        self.nested(|this| {
            let mut all = match pattern {
                Pattern::Variant(variant, _) => this.is_variant(place, *variant)?,
                Pattern::Elements(first, rest, last) => {
                    let (array, named) =
                        (this.as_array(place)?, this.usize((first.len() + last.len()) as u64));
                    let op = if rest.is_some() { CompareOp::Ge } else { CompareOp::Eq };
                    this.len(&array).and_then(|len| this.compare(op, len, named))?
                }
                Pattern::Compare(op, ty, constant) => {
                    let (expected, ty) = (this.value(constant)?, this.concrete(ty)?);
                    let own = this.concrete(&constant.ty)?;
                    return this.comparison(*op, [&ty, &own], [place, &expected]);
                }
                _ => this.boolean(!matches!(pattern, Pattern::Any(_))),
            };
            for (index, part) in pattern.parts().into_iter().enumerate() {
                let and = !matches!(pattern, Pattern::Any(_));
                if is_refutable(part) || !and {
                    all = this.lazily(and, all, |this| {
                        this.part(pattern, index, place).and_then(|it| this.matches(part, &it))
                    })?;
                }
            }
            Ok(all)
        })
    }

    /// The place that one of a pattern's [parts](Pattern::parts) is matched against.
    fn part(&mut self, pattern: &Pattern, index: usize, place: &Object) -> Flow<Object> {
        match pattern {
            Pattern::Field(field, _) => self.field(place, *field),
            Pattern::Variant(variant, _) => self.field(place, variant + 1),
            Pattern::Deref(_) => self.deref(place),
            Pattern::Elements(first, rest, last) => {
                let (array, position) = (self.as_array(place)?, self.usize(index as u64));
                let (len, named) = (self.len(&array)?, first.len() + last.len());
                if index == first.len() && rest.is_some() {
                    let taken = self.usize(named as u64);
                    let len = match array.len {
                        Extent::Fixed(Ty::Known(len)) => {
                            Extent::Fixed(Ty::Known(len - named as i128))
                        }
                        _ => Extent::Dynamic(self.binary(BinaryOp::Sub, len, taken)?),
                    };
                    return self.window(&array, position, len);
                }
                let from_end = self.usize((named + 1).saturating_sub(index) as u64);
                let position = if index < first.len() {
                    position
                } else {
                    self.binary(BinaryOp::Sub, len, from_end)?
                };
                // Only rustc has compared an array's length with the pattern's.
                if let Extent::Fixed(_) = array.len {
                    self.checked_element(&array, position)
                } else {
                    self.element(&array, position)
                }
            }
            _ => Ok(place.clone()),
        }
    }

    /// Binds the locals of a pattern that matches.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: &Object) -> Flow<()> {
        self.nested(|this| match pattern {
            Pattern::Bind(local, mode) => this.bind_local(*local, *mode, place),
            _ if !binds(pattern) => Ok(()),
            Pattern::Any(cases) => {
                let (locals, values) = (bindings(&cases[0]), this.bind_first(cases, place)?);
                locals.into_iter().enumerate().try_for_each(|(index, (local, mode))| {
                    let mode = if mode == Mode::Mutable { mode } else { Mode::Value };
                    this.field(&values, index)
                        .and_then(|value| this.bind_local(local, mode, &value))
                })
            }
            _ => pattern
                .parts()
                .into_iter()
                .enumerate()
                .filter(|(_, part)| binds(part))
                .try_for_each(|(index, part)| {
                    this.part(pattern, index, place).and_then(|place| this.bind(part, &place))
                }),
        })
    }

    /// The tuple of what the first alternative that matches binds.
    fn bind_first(&mut self, cases: &[Pattern], place: &Object) -> Flow<Object> {
        let values = |this: &mut Self| {
            this.bind(&cases[0], place)?;
            let values = bindings(&cases[0])
                .into_iter()
                .map(|(local, _)| this.local(local).and_then(|it| this.read(&it)));
            values.collect::<Flow<_>>().map(Object::Fields)
        };
        if cases.len() == 1 {
            return values(self);
        }
        let matches = self.matches(&cases[0], place)?;
        self.nested(|this| this.branch(matches, values, |this| this.bind_first(&cases[1..], place)))
    }

    fn bind_local(&mut self, local: Local, mode: Mode, place: &Object) -> Flow<()> {
        let body = self.frame().body.clone();
        let (name, is_builtin) = (&body.locals[local.0].name, self.frame().is_builtin);
        // A shared array takes the first name that it is bound to.
        if let (Object::Ref(target), false) = (place, is_builtin) {
            target.leaves(&mut |leaf| {
                if let Object::Cell(cell) = leaf
                    && self.kernel.memories[cell.mem.0].name == UNNAMED_SHARED
                {
                    self.kernel.memories[cell.mem.0].name.clone_from(name);
                }
            });
        }
        let object = match mode {
            Mode::Mutable if body.locals[local.0].is_written => self.variable(place, Some(name))?,
            Mode::Value | Mode::Mutable => self.read(place)?,
            Mode::Reference { .. } => place.clone().borrowed(),
        };
        if let (Object::Value(value), false) = (&object, is_builtin) {
            self.kernel.values[value.0].name.get_or_insert(name.clone());
        }
        self.frame().locals.insert(local, object);
        Ok(())
    }
}

fn is_refutable(pattern: &Pattern) -> bool {
    pattern.any(&|it| {
        matches!(it, Pattern::Variant(..) | Pattern::Elements(..) | Pattern::Compare(..))
    })
}

pub fn binds(pattern: &Pattern) -> bool {
    pattern.any(&|it| matches!(it, Pattern::Bind(..)))
}

/// The locals of a pattern, in the order of their numbers.
fn bindings(pattern: &Pattern) -> Vec<(Local, Mode)> {
    let mut all = match pattern {
        Pattern::Bind(local, mode) => vec![(*local, *mode)],
        _ => pattern.parts().into_iter().flat_map(bindings).collect(),
    };
    all.sort_by_key(|(local, _)| *local);
    all.dedup_by_key(|(local, _)| *local);
    all
}

/// If the pattern takes references to the place that it is matched against, whether one is `&mut`.
pub fn borrows(pattern: &Pattern) -> Option<bool> {
    match pattern {
        Pattern::Bind(_, Mode::Reference { mutable }) => Some(*mutable),
        Pattern::Deref(_) => None,
        _ => pattern.parts().into_iter().filter_map(borrows).max(),
    }
}
