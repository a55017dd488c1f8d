//! Reading, writing and allocating objects.

use super::builder::scalar_of;
use super::object::{Cell, Elements, Extent, Object};
use super::{Flow, Lowering};
use crate::ir::{Check, Expr, Layout, Len, Mem, Memory, Place, Scalar, Space, Step, Stmt};
use crate::resolve::ty::{Shape, Ty};

impl Lowering<'_> {
    pub(super) fn memory(&mut self, name: String, space: Space, layout: Layout) -> Mem {
        self.kernel.memories.push(Memory { name, space, layout });
        Mem(self.kernel.memories.len() - 1)
    }

    /// Makes a memory that nothing uses one that costs nothing.
    pub(super) fn retire(&mut self, mem: Mem) {
        let layout = Layout::Array(Box::new(Layout::Scalar(Scalar::U8)), Len::Known(1));
        self.kernel.memories[mem.0] = Memory { name: String::new(), space: Space::Private, layout };
    }

    /// The place of plain data of type `ty` that lies at `path` in a memory.
    pub(super) fn cells(&mut self, ty: &Ty, mem: Mem, path: &[Option<Step>]) -> Flow<Object> {
        self.spend(1)?;
        if let Ty::Scalar(ty) = ty {
            return Ok(Object::Cell(Cell { ty: *ty, mem, path: path.into() }));
        }
        if let Some((Shape::Array | Shape::Slice, [element, len @ ..])) = ty.parts() {
            let len = match len {
                [len] => Extent::Fixed(len.clone()),
                _ => Extent::Dynamic(self.define(Scalar::Usize, Expr::Len(mem))),
            };
            return Ok(Object::array(len, self.cells(element, mem, &[path, &[None]].concat())?));
        }
        let fields = self.part_types(ty)?.into_iter().enumerate();
        let fields = fields.map(|(index, field)| {
            self.cells(&field, mem, &[path, &[Some(Step::Field(index))]].concat())
        });
        Ok(Object::Fields(fields.collect::<Flow<_>>()?))
    }

    /// Takes an undefined tuple, struct, enum or array apart, one level deep.
    pub(super) fn expanded(&mut self, object: &Object) -> Flow<Object> {
        let Object::Undefined(ty) = object else { return Ok(object.clone()) };
        Ok(match ty.parts() {
            _ if scalar_of(ty).is_some() => object.clone(),
            Some((Shape::Ref { .. } | Shape::Shared | Shape::Pointer, _)) => object.clone(),
            Some((Shape::Array, [element, len])) => {
                Object::repeat(len.clone(), Object::Undefined(element.clone()))
            }
            _ => Object::Fields(self.part_types(ty)?.into_iter().map(Object::Undefined).collect()),
        })
    }

    /// The value of all zero bits.
    pub(super) fn zeroed(&mut self, ty: &Ty) -> Flow<Object> {
        self.nested(|this| {
            Ok(match (this.expanded(&Object::Undefined(ty.clone()))?, ty.parts()) {
                _ if let Some(ty) = scalar_of(ty) => Object::Value(this.zero(ty)?),
                (_, Some((Shape::Array, [element, len]))) => {
                    Object::repeat(len.clone(), this.zeroed(element)?)
                }
                (Object::Fields(_), _) => Object::Fields(
                    this.part_types(ty)?.iter().map(|it| this.zeroed(it)).collect::<Flow<_>>()?,
                ),
                (reference, _) => reference,
            })
        })
    }

    /// Declares unset variables and private arrays in the shape of `model`.
    pub(super) fn allocate(&mut self, model: &Object, name: Option<&str>) -> Flow<Object> {
        self.allocate_within(model, name, &[])
    }

    fn allocate_within(&mut self, model: &Object, name: Option<&str>, lens: &[Ty]) -> Flow<Object> {
        self.nested(|this| {
            let ty = match &this.expanded(model)? {
                Object::Value(value) => this.type_of(*value),
                Object::Var(var) => this.kernel.vars[var.0].ty,
                Object::Cell(cell) => cell.ty,
                Object::Undefined(ty) if let Some(ty) = scalar_of(ty) => ty,
                Object::Choice(_, options) => {
                    return this.allocate_within(&options[0].1, name, lens);
                }
                Object::Fields(fields) => {
                    let fields = fields.iter().map(|field| this.allocate_within(field, name, lens));
                    return Ok(Object::Fields(fields.collect::<Flow<_>>()?));
                }
                Object::Array(array) => {
                    let Extent::Fixed(len) = &array.len else {
                        return this
                            .fail("a slice cannot be copied as a whole; borrow it with `&`");
                    };
                    let lens = [lens, std::slice::from_ref(len)].concat();
                    return Ok(Object::array(
                        array.len.clone(),
                        this.allocate_within(&array.sample(), name, &lens)?,
                    ));
                }
                Object::Ref(_) | Object::Slot(..) | Object::Code(_) | Object::Undefined(_) => {
                    return Ok(this.new_slot(name, lens));
                }
            };
            Ok(this.new_place(ty, name, lens))
        })
    }

    /// A variable, or the cell of a new array of arrays with these lengths.
    pub(super) fn new_place(&mut self, ty: Scalar, name: Option<&str>, lens: &[Ty]) -> Object {
        if lens.is_empty() {
            return Object::Var(self.new_var(ty, name));
        }
        // C has no arrays without elements.
        let nest = |inner, len: &Ty| match len {
            Ty::Known(0) => Layout::Array(Box::new(inner), Len::Known(1)),
            _ => Layout::Array(Box::new(inner), self.program.len(len)),
        };
        let layout = lens.iter().rfold(Layout::Scalar(ty), nest);
        let mem = self.memory(name.unwrap_or("array").to_owned(), Space::Private, layout);
        self.emit(Stmt::DeclareArray(mem));
        Object::Cell(Cell { ty, mem, path: vec![None; lens.len()] })
    }

    /// A mutable copy.
    pub(super) fn variable(&mut self, object: &Object, name: Option<&str>) -> Flow<Object> {
        let copy = self.allocate(object, name)?;
        self.store(&copy, object)?;
        self.note_copies(&copy, object, false);
        Ok(copy)
    }

    /// Notes which array each of a new variable's is a copy of, in case neither ever changes.
    fn note_copies(&mut self, copy: &Object, source: &Object, in_array: bool) {
        match (copy, source) {
            (Object::Fields(copies), Object::Fields(sources)) => {
                copies.iter().zip(&**sources).for_each(|(a, b)| self.note_copies(a, b, in_array));
            }
            (Object::Array(copy), Object::Array(source))
                if source.start.is_none() && copy.len == source.len =>
            {
                if let (Elements::Each(copy), Elements::Each(source)) =
                    (&copy.elements, &source.elements)
                {
                    self.note_copies(copy, source, true);
                }
            }
            (Object::Cell(copy), Object::Cell(source)) if in_array => {
                self.copies.insert(copy.mem, (source.clone(), !self.is_writable(source.mem)));
            }
            _ => {}
        }
    }

    /// The memories that hold the object's own leaves.
    fn memories_of(&self, object: &Object) -> Vec<Mem> {
        let mut memories = Vec::new();
        object.leaves(&mut |leaf| {
            let own = if let Object::Slot(slot, _) = leaf { &self.slots[*slot].tag } else { leaf };
            if let Object::Cell(cell) = own {
                memories.push(cell.mem);
            }
        });
        memories
    }

    /// The value of a place that nothing will write again.
    pub(super) fn freeze(&mut self, object: &Object) -> Flow<Object> {
        self.frozen.extend(self.memories_of(object));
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

    /// Whether all of the object can be written.
    pub(super) fn is_storage(&self, object: &Object) -> bool {
        let mut has_value = false;
        object.leaves(&mut |leaf| {
            has_value |= matches!(leaf, Object::Value(_) | Object::Ref(_) | Object::Undefined(_))
        });
        !has_value && self.memories_of(object).into_iter().all(|mem| self.is_writable(mem))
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
                let memories = self.memories_of(object);
                self.spend(memories.len())?;
                // `from_ref` makes an array of variables.
                let mut has_variable = false;
                object.leaves(&mut |leaf| {
                    has_variable |= matches!(leaf, Object::Var(_) | Object::Slot(..))
                        && self.memories_of(leaf).is_empty()
                });
                match has_variable || memories.into_iter().any(|mem| self.is_writable(mem)) {
                    true => self.variable(object, None).and_then(|copy| self.freeze(&copy))?,
                    false => object.clone(),
                }
            }
            Object::Slot(slot, indices) => self.read_slot(*slot, indices)?,
            Object::Choice(tag, options) => {
                self.among(*tag, options, &|this, option| this.read(option))?
            }
            Object::Value(_) | Object::Ref(_) | Object::Code(_) | Object::Undefined(_) => {
                object.clone()
            }
        })
    }

    /// Copies `source`, which must not overlap it, to `target`.
    pub(super) fn store(&mut self, target: &Object, source: &Object) -> Flow<()> {
        self.spend(1)?;
        match (target, &self.expanded(source)?) {
            (Object::Var(var), _) => {
                let value = self.scalar(source)?;
                self.emit(Stmt::Set(*var, self.expect(value, self.kernel.vars[var.0].ty)?));
            }
            (Object::Cell(cell), _) => {
                let (place, value) = (self.writable(cell)?, self.scalar(source)?);
                self.emit(Stmt::Store(place, self.expect(value, cell.ty)?));
            }
            (Object::Slot(slot, indices), _) => self.store_slot(*slot, indices, source)?,
            (Object::Choice(tag, options), _) => {
                let value = self.read(source)?;
                self.among(*tag, options, &|this, option| {
                    this.store(option, &value).map(|()| Object::unit())
                })?;
            }
            (Object::Fields(targets), Object::Fields(sources))
                if targets.len() == sources.len() =>
            {
                let mut parts = targets.iter().zip(&**sources);
                self.as_whole(|this| parts.try_for_each(|(to, from)| this.store(to, from)))?;
            }
            (Object::Array(target), Object::Array(source)) => {
                let len = self.len(target)?;
                if target.len != source.len {
                    let available = self.len(source)?;
                    self.check(Check::AtMost(len, available));
                }
                self.each_index(len, super::arrays::is_short(target), &mut |this, index| {
                    let (to, from) = (this.element(target, index)?, this.element(source, index)?);
                    this.as_whole(|this| this.store(&to, &from))
                })?;
            }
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
        self.copies.remove(&cell.mem);
        match self.is_writable(cell.mem) {
            true => Ok(self.place_of(cell)),
            false => self.fail("this is read-only; declare it `mut`, or take a `&mut [T]`"),
        }
    }
}
