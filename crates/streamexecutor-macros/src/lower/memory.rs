//! Reading, writing, indexing and allocating objects.

use std::rc::Rc;

use super::control::Counter;
use super::object::{Array, Cell, Extent, Object};
use super::{Flow, Lowering};
use crate::ir::{
    BinaryOp, Check, CompareOp, Expr, Layout, Mem, Memory, Place, Scalar, Space, Step, Stmt, Value,
};
use crate::resolve::ty::{Shape, Ty};

/// Arrays up to this length are copied without a loop, so that they can stay in registers.
const UNROLLED_COPY: u64 = 16;

const RUNTIME_REFERENCE: &str = "a reference or an iterator in a kernel cannot be reassigned, put \
    in an array or chosen by a branch; choose an index instead, or call a helper in each branch";

impl Lowering<'_> {
    pub(super) fn memory(&mut self, name: String, space: Space, layout: Layout) -> Mem {
        self.kernel.memories.push(Memory { name, space, layout });
        Mem(self.kernel.memories.len() - 1)
    }

    /// The place of type `ty` that lies at `path` in a memory.
    pub(super) fn cells(&mut self, ty: &Ty, mem: Mem, path: &[Option<Step>]) -> Flow<Object> {
        self.spend(1)?;
        let fields: Vec<Ty> = match (ty, ty.parts()) {
            (Ty::Scalar(ty), _) => {
                return Ok(Object::Cell(Cell { ty: *ty, mem, path: path.into() }));
            }
            (_, Some((Shape::Array | Shape::Slice, [element, len @ ..]))) => {
                let len = match len {
                    [len] => Extent::Fixed(len.clone()),
                    _ => Extent::Dynamic(self.define(Scalar::Usize, Expr::Len(mem))),
                };
                return Ok(Object::array(
                    len,
                    self.cells(element, mem, &[path, &[None]].concat())?,
                ));
            }
            (_, Some((Shape::Tuple, parts))) => parts.into(),
            (Ty::Struct(id), _) => {
                self.program.fields(*id)?.list.iter().map(|f| f.1.clone()).collect()
            }
            _ => return self.fail(RUNTIME_REFERENCE),
        };
        let fields = fields.iter().enumerate().map(|(index, field)| {
            self.cells(field, mem, &[path, &[Some(Step::Field(index))]].concat())
        });
        Ok(Object::Fields(fields.collect::<Flow<_>>()?))
    }

    /// An object of this type that can only serve as a model for [`Self::allocate`].
    pub(super) fn model(&mut self, ty: &Ty) -> Flow<Object> {
        let mut is_sized = true;
        ty.rewrite(&mut |part| {
            is_sized &= !matches!(part, Ty::Compound(Shape::Slice, _));
            part.clone()
        });
        if is_sized { self.cells(ty, Mem(usize::MAX), &[]) } else { self.fail(RUNTIME_REFERENCE) }
    }

    /// Declares unset variables and private arrays in the shape of `model`.
    pub(super) fn allocate(&mut self, model: &Object, name: Option<&str>) -> Flow<Object> {
        self.allocate_within(model, name, &[])
    }

    fn allocate_within(&mut self, model: &Object, name: Option<&str>, lens: &[Ty]) -> Flow<Object> {
        self.spend(1)?;
        let ty = match model {
            Object::Value(value) => self.type_of(*value),
            Object::Var(var) => self.kernel.vars[var.0].ty,
            Object::Cell(cell) => cell.ty,
            Object::Fields(fields) => {
                let fields = fields.iter().map(|field| self.allocate_within(field, name, lens));
                return Ok(Object::Fields(fields.collect::<Flow<_>>()?));
            }
            Object::Array(array) => {
                let Extent::Fixed(len) = &array.len else {
                    return self.fail("a slice cannot be copied as a whole; borrow it with `&`");
                };
                let lens = [lens, std::slice::from_ref(len)].concat();
                let element = self.allocate_within(&array.element, name, &lens)?;
                return Ok(Object::array(array.len.clone(), element));
            }
            Object::Ref(_) | Object::Iter(_) => return self.fail(RUNTIME_REFERENCE),
        };
        if lens.is_empty() {
            return Ok(Object::Var(self.new_var(ty, name)));
        }
        let nest = |inner, len| Layout::Array(Box::new(inner), self.program.len(len));
        let layout = lens.iter().rfold(Layout::Scalar(ty), nest);
        let mem = self.memory(name.unwrap_or("array").to_owned(), Space::Private, layout);
        self.emit(Stmt::DeclareArray(mem));
        Ok(Object::Cell(Cell { ty, mem, path: vec![None; lens.len()] }))
    }

    /// A mutable copy.
    pub(super) fn variable(&mut self, object: &Object, name: Option<&str>) -> Flow<Object> {
        match object {
            Object::Ref(_) => Ok(object.clone()),
            Object::Iter(iter) => self.resumable(iter),
            Object::Fields(fields) => {
                self.spend(1)?;
                let fields = fields.iter().map(|field| self.variable(field, name));
                Ok(Object::Fields(fields.collect::<Flow<_>>()?))
            }
            _ => {
                let copy = self.allocate(object, name)?;
                self.store(&copy, object)?;
                Ok(copy)
            }
        }
    }

    /// The value of a place that nothing will write again.
    pub(super) fn freeze(&mut self, object: &Object) -> Flow<Object> {
        object.leaves(&mut |leaf| {
            if let Object::Cell(cell) = leaf {
                self.frozen.insert(cell.mem);
            }
        });
        self.read(object)
    }

    fn is_writable(&self, mem: Mem) -> bool {
        match self.kernel.memories[mem.0].space {
            Space::Global { writable } => writable,
            Space::Shared => true,
            Space::Private => !self.frozen.contains(&mem),
            Space::Param | Space::Table(_) => false,
        }
    }

    /// The value that a place holds now.
    pub(super) fn read(&mut self, object: &Object) -> Flow<Object> {
        self.spend(1)?;
        Ok(match object {
            Object::Var(var) => {
                Object::Value(self.define(self.kernel.vars[var.0].ty, Expr::Read(*var)))
            }
            Object::Cell(cell) => {
                let place = self.place_of(cell);
                Object::Value(self.define(cell.ty, Expr::Load(place)))
            }
            Object::Fields(fields) => Object::Fields(
                self.as_whole(|this| fields.iter().map(|field| this.read(field)).collect())?,
            ),
            Object::Array(_) => {
                let (mut may_change, mut size) = (false, 0);
                object.leaves(&mut |leaf| {
                    may_change |= matches!(leaf, Object::Cell(cell) if self.is_writable(cell.mem));
                    size += 1;
                });
                self.spend(size)?;
                match may_change {
                    true => self.variable(object, None).and_then(|copy| self.freeze(&copy))?,
                    false => object.clone(),
                }
            }
            Object::Value(_) | Object::Ref(_) | Object::Iter(_) => object.clone(),
        })
    }

    /// Copies `source`, which must not overlap it, to `target`.
    pub(super) fn store(&mut self, target: &Object, source: &Object) -> Flow<()> {
        self.spend(1)?;
        match (target, source) {
            (Object::Var(var), _) => {
                let value = self.scalar(source)?;
                self.emit(Stmt::Set(*var, self.expect(value, self.kernel.vars[var.0].ty)?));
            }
            (Object::Cell(cell), _) => {
                let (place, value) = (self.writable(cell)?, self.scalar(source)?);
                self.emit(Stmt::Store(place, self.expect(value, cell.ty)?));
            }
            (Object::Fields(targets), Object::Fields(sources))
                if targets.len() == sources.len() =>
            {
                let mut parts = targets.iter().zip(&**sources);
                self.as_whole(|this| parts.try_for_each(|(to, from)| this.store(to, from)))?;
            }
            (Object::Array(target), Object::Array(source)) => {
                if target.len != source.len {
                    let (wanted, available) = (self.len(target)?, self.len(source)?);
                    self.check(Check::AtMost(wanted, available));
                }
                self.each_index(target, &mut |this, index| {
                    let (to, from) = (this.element(target, index)?, this.element(source, index)?);
                    this.as_whole(|this| this.store(&to, &from))
                })?;
            }
            (Object::Ref(_) | Object::Iter(_), _) => return self.fail(RUNTIME_REFERENCE),
            _ => return self.fail("this cannot be assigned to; declare it with `let mut`"),
        }
        Ok(())
    }

    fn as_whole<T>(&mut self, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = std::mem::replace(&mut self.moves_whole, true);
        let lowered = lower(self);
        self.moves_whole = outer;
        lowered
    }

    fn place_of(&mut self, cell: &Cell) -> Place {
        let path = cell.path.iter().flatten().copied().collect();
        Place { mem: cell.mem, path, site: self.access_site() }
    }

    pub(super) fn writable(&mut self, cell: &Cell) -> Flow<Place> {
        match self.is_writable(cell.mem) {
            true => Ok(self.place_of(cell)),
            false => self.fail("this is read-only; declare it `mut`, or take a `&mut [T]`"),
        }
    }

    /// Runs `body` for each index of the array.
    pub(super) fn each_index(
        &mut self,
        array: &Array,
        body: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        if let Some(len) = unrolled_size(array).and(known_len(array)) {
            return (0..len).try_for_each(|index| {
                let index = self.usize(index);
                body(self, index)
            });
        }
        let (start, end, label) = (self.usize(0), self.len(array)?, self.new_label());
        self.count(label, Counter { start, end, step: None }, body)
    }

    pub(super) fn len(&mut self, array: &Array) -> Flow<Value> {
        match &array.len {
            Extent::Fixed(len) => self.const_argument(len, Scalar::Usize),
            Extent::Dynamic(len) => Ok(*len),
        }
    }

    pub(super) fn as_array(&self, object: &Object) -> Flow<Rc<Array>> {
        match object {
            Object::Array(array) => Ok(array.clone()),
            Object::Ref(target) => self.as_array(target),
            _ => self.fail("expected an array or a slice here"),
        }
    }

    /// The element at an index that is in bounds.
    pub(super) fn element(&mut self, array: &Array, index: Value) -> Flow<Object> {
        let index = self.offset(array, index)?;
        let mut size = 0;
        array.element.leaves(&mut |_| size += 1);
        self.spend(size)?;
        Ok(if array.repeated { array.element.clone() } else { array.element.indexed(index) })
    }

    pub(super) fn checked_element(&mut self, array: &Array, index: Value) -> Flow<Object> {
        let (index, len) = (self.expect(index, Scalar::Usize)?, self.len(array)?);
        if self.literal(index).zip(self.literal(len)).is_none_or(|(index, len)| index >= len) {
            self.check(Check::Below(index, len));
        }
        self.element(array, index)
    }

    /// The `len` elements from `start`, which are in bounds.
    pub(super) fn window(&mut self, array: &Array, start: Value, len: Value) -> Flow<Object> {
        let start = Some(self.offset(array, start)?);
        Ok(Object::Array(Rc::new(Array { len: Extent::Dynamic(len), start, ..array.clone() })))
    }

    /// `array[start..end]`, or `array[start..=end]`.
    pub(super) fn checked_window(
        &mut self,
        array: &Array,
        (start, end): (Option<Value>, Option<Value>),
        inclusive: bool,
    ) -> Flow<Object> {
        let len = self.len(array)?;
        let end = match end.map(|end| self.expect(end, Scalar::Usize)).transpose()? {
            Some(last) if inclusive => {
                self.check(Check::Below(last, len));
                let one = self.usize(1);
                self.binary(BinaryOp::Add, last, one)?
            }
            Some(end) => {
                self.check(Check::AtMost(end, len));
                end
            }
            None => len,
        };
        let Some(start) = start else {
            return Ok(Object::Array(Rc::new(Array {
                len: Extent::Dynamic(end),
                ..array.clone()
            })));
        };
        self.check(Check::AtMost(self.expect(start, Scalar::Usize)?, end));
        let len = self.binary(BinaryOp::Sub, end, start)?;
        self.window(array, start, len)
    }

    fn offset(&mut self, array: &Array, index: Value) -> Flow<Value> {
        match array.start {
            Some(start) => self.binary(BinaryOp::Add, start, index),
            None => self.expect(index, Scalar::Usize),
        }
    }

    /// Whether two arrays or slices have one length and equal elements.
    pub(super) fn arrays_equal(&mut self, left: &Array, right: &Array) -> Flow<Value> {
        let (left_len, right_len) = (self.len(left)?, self.len(right)?);
        let same_len = self.compare(CompareOp::Eq, left_len, right_len)?;
        let equal = self.variable(&Object::Value(same_len), Some("equal"))?;
        let compare_all = |this: &mut Self| {
            this.each_index(left, &mut |this, index| {
                let (a, b) = (this.element(left, index)?, this.element(right, index)?);
                let (so_far, next) = (this.scalar(&equal)?, this.equal(&a, &b)?);
                let both = this.binary(BinaryOp::And, so_far, next)?;
                this.store(&equal, &Object::Value(both))
            })?;
            Ok(Object::unit())
        };
        self.branch(same_len, compare_all, |_| Ok(Object::unit()))?;
        self.scalar(&equal)
    }
}

fn known_len(array: &Array) -> Option<u64> {
    match array.len {
        Extent::Fixed(Ty::Known(len)) => u64::try_from(len).ok(),
        _ => None,
    }
}

/// The number of innermost elements, if there are few enough to copy them one by one.
fn unrolled_size(array: &Array) -> Option<u64> {
    let inner = match &array.element {
        Object::Array(inner) => unrolled_size(inner)?,
        _ => 1,
    };
    known_len(array)?.checked_mul(inner).filter(|&size| size <= UNROLLED_COPY)
}
