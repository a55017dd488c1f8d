//! Places that hold a reference.
//!
//! Such a place has a tag, and for each thing that it may refer to, variables for the indices and
//! lengths. A loop that gives it a new thing after it was read there is lowered again.

use super::control::List;
use super::object::Object;
use super::{Flow, Lowering};
use crate::ir::{Layout, Mem, Node, Scalar, Value};
use crate::resolve::ty::Ty;

pub struct Slot {
    /// A `u32` variable, or a cell if the slot is in arrays.
    pub tag: Object,
    /// The lengths of those arrays.
    lens: Vec<Ty>,
    name: Option<String>,
    targets: Vec<Target>,
    /// How many targets it has ever had.
    numbers: u32,
    /// The step of lowering at which it was last read.
    last_read: usize,
}

#[derive(Clone)]
struct Target {
    number: u32,
    outline: Object,
    /// Where each value of the outline is kept.
    holders: Vec<Object>,
}

/// How much had been declared at some point of lowering.
#[derive(Clone, Copy)]
pub struct Mark {
    pub vars: usize,
    pub memories: usize,
    slots: usize,
    shared: usize,
}

/// A loop whose body is being lowered.
pub struct Turn {
    mark: Mark,
    began: usize,
    /// Whether it has read a slot that has since got another target.
    is_stale: bool,
}

impl Lowering<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark {
            vars: self.kernel.vars.len(),
            memories: self.kernel.memories.len(),
            slots: self.slots.len(),
            shared: self.shared.len(),
        }
    }

    pub(super) fn new_slot(&mut self, name: Option<&str>, lens: &[Ty]) -> Object {
        let (tag, name) = (self.new_place(Scalar::U32, name, lens), name.map(str::to_owned));
        self.slots.push(Slot {
            tag,
            lens: lens.into(),
            name,
            targets: Vec::new(),
            numbers: 0,
            last_read: 0,
        });
        Object::Slot(self.slots.len() - 1, Vec::new())
    }

    pub(super) fn read_slot(&mut self, slot: usize, indices: &[Value]) -> Flow<Object> {
        self.slots[slot].last_read = self.steps;
        let mut options = Vec::new();
        for Target { number, outline, holders } in self.slots[slot].targets.clone() {
            let values = holders.iter().map(|holder| self.scalar(&at(holder, indices)));
            options.push((number, outline.filled(&values.collect::<Flow<Vec<_>>>()?)));
        }
        match &options[..] {
            [] => Ok(Object::Undefined(Ty::unit().borrowed(false))),
            [(_, only)] => Ok(only.clone()),
            _ => self
                .scalar(&at(&self.slots[slot].tag, indices))
                .and_then(|tag| self.choice(tag, &options)),
        }
    }

    pub(super) fn store_slot(
        &mut self,
        slot: usize,
        indices: &[Value],
        source: &Object,
    ) -> Flow<()> {
        let (source, tag) = (self.read(source)?, at(&self.slots[slot].tag, indices));
        if let Object::Undefined(_) = source {
            return self.store(&tag, &Object::Undefined(Ty::Scalar(Scalar::U32)));
        }
        let store = |this: &mut Self, reference: &Object| {
            let (outline, values) = this.with_start(reference).outline();
            let Target { number, holders, .. } = this.target(slot, outline, &values)?;
            for (holder, value) in holders.iter().zip(values) {
                this.store(&at(holder, indices), &Object::Value(value))?;
            }
            let number = Object::Value(this.integer(Scalar::U32, number.into()));
            this.store(&tag, &number).map(|()| Object::unit())
        };
        self.for_each_target(&source, &store).map(drop)
    }

    /// The slot's target with this outline, which it gets if it has none.
    fn target(&mut self, slot: usize, outline: Object, values: &[Value]) -> Flow<Target> {
        if let Some(known) = self.slots[slot].targets.iter().find(|it| it.outline == outline) {
            return Ok(known.clone());
        }
        let Slot { lens, name, tag, numbers: number, last_read, .. } = &self.slots[slot];
        let (lens, name, number, last_read) = (lens.clone(), name.clone(), *number, *last_read);
        let anchor = match tag {
            Object::Cell(cell) => Node::Array(cell.mem),
            Object::Var(var) => Node::Var(*var),
            _ => return self.fail("expected a variable here"),
        };
        let declared = self.list(|this| {
            let holder = |&value: &Value| {
                let unset = Object::Undefined(Ty::Scalar(this.type_of(value)));
                let model =
                    lens.iter().rfold(unset, |inner, len| Object::repeat(len.clone(), inner));
                let mut holder = Object::unit();
                this.variable(&model, name.as_deref())?.leaves(&mut |leaf| holder = leaf.clone());
                Ok(holder)
            };
            values.iter().map(holder).collect::<Flow<Vec<_>>>()
        })?;
        self.late.entry(anchor).or_default().extend(declared.statements);
        for index in 0..self.turns.len() {
            // What a turn declares is gone by the next.
            let Turn { mark, began, .. } = self.turns[index];
            self.turns[index].is_stale |=
                slot < mark.slots && last_read > began && !self.is_newer(&outline, mark);
        }
        let target = Target { number, outline, holders: declared.value.unwrap_or_default() };
        self.slots[slot].targets.push(target.clone());
        self.slots[slot].numbers += 1;
        Ok(target)
    }

    /// Whether the object names a place of the thread's own that was declared after the mark.
    fn is_newer(&self, object: &Object, mark: Mark) -> bool {
        let is_new = |count: fn(&Mark) -> usize, own: usize| {
            own >= count(&mark)
                && !self.lasting.iter().any(|(from, to)| (count(from)..count(to)).contains(&own))
        };
        let mut is_newer = false;
        object.leaves(&mut |leaf| {
            is_newer |= match leaf {
                Object::Var(var) => is_new(|it| it.vars, var.0),
                Object::Cell(cell) => {
                    self.kernel.is_private(cell.mem) && is_new(|it| it.memories, cell.mem.0)
                }
                Object::Slot(slot, _) => is_new(|it| it.slots, *slot),
                Object::Ref(target) => self.is_newer(target, mark),
                _ => false,
            }
        });
        is_newer
    }

    /// Lowers a loop's body, as often as it takes for each read of a slot to know all its targets.
    pub(super) fn turn<T>(&mut self, mut body: impl FnMut(&mut Self) -> Flow<T>) -> Flow<List<T>> {
        loop {
            let mark = self.mark();
            self.turns.push(Turn { mark, began: self.steps, is_stale: false });
            let list = self.list(&mut body);
            if self.turns.pop().is_none_or(|turn| !turn.is_stale) || list.is_err() {
                return list;
            }
            self.forget(mark);
        }
    }

    /// Undoes what is left of statements that are not kept.
    pub(super) fn forget(&mut self, mark: Mark) {
        for slot in 0..self.slots.len() {
            let mut targets = std::mem::take(&mut self.slots[slot].targets);
            targets.retain(|target| !self.is_newer(&target.outline, mark));
            self.slots[slot].targets = targets;
        }
        // A slot may still refer to shared memory, so the next `shared()` takes that over.
        self.spare.splice(..0, self.shared.drain(mark.shared..));
    }

    /// Shared memory from statements that were not kept, if there is some with this layout.
    pub(super) fn spare_shared(&mut self, layout: &Layout) -> Option<Mem> {
        let at = self.spare.iter().position(|mem| self.kernel.memories[mem.0].layout == *layout)?;
        Some(self.spare.remove(at))
    }
}

fn at(holder: &Object, indices: &[Value]) -> Object {
    indices.iter().fold(holder.clone(), |holder, index| holder.indexed(*index))
}
