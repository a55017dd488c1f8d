//! Loads, stores and atomics, with what they may not do.

use super::machine::{Flow, Machine, Store, Suspicion};
use super::races::Kind;
use super::rows::{Row, Unwritten};
use crate::arithmetic;
use crate::kernel::{AtomicOp, Layout, Place, Scalar, SiteKind, Space, Step, Value};

/// A place for each thread.
struct Address {
    ty: Scalar,
    size: usize,
    /// In bytes, for each of the active threads. There is only one if all have the same.
    offsets: Vec<usize>,
}

impl Address {
    /// Each active thread, with its byte offset.
    fn of<'a>(&'a self, active: &'a [usize]) -> impl Iterator<Item = (usize, usize)> + 'a {
        active.iter().copied().zip(self.offsets.iter().copied().cycle())
    }
}

impl Store<'_> {
    #[inline]
    fn write(&mut self, offset: usize, size: usize, bits: u64, is_written: bool) {
        let bytes = &mut self.bytes.get_mut()[offset..];
        match size {
            1 => bytes[0] = bits as u8,
            2 => bytes[..2].copy_from_slice(&(bits as u16).to_ne_bytes()),
            4 => bytes[..4].copy_from_slice(&(bits as u32).to_ne_bytes()),
            _ => bytes[..8].copy_from_slice(&bits.to_ne_bytes()),
        }
        if let Some(marks) = self.marks.get() {
            marks.set(offset..offset + size, is_written);
        }
    }
}

impl Machine<'_> {
    fn address(&mut self, place: &Place, active: &[usize]) -> Flow<Address> {
        place.indices().try_for_each(|index| self.use_value(index, active))?;
        let mut layout = &self.kernel.memories[place.mem.0].layout;
        let mut offsets = if self.kernel.is_private(place.mem) {
            let size = layout.byte_size();
            active.iter().map(|thread| thread * size).collect()
        } else if place.indices().all(|index| self.row(index).is_uniform()) {
            vec![0]
        } else {
            vec![0; active.len()]
        };
        for step in &place.path {
            let part = layout.after(*step);
            match (*step, layout) {
                (Step::Field(field), Layout::Record(record)) => {
                    let before = record.offset_of(field);
                    offsets.iter_mut().for_each(|offset| *offset += before);
                }
                (Step::Index(index), _) => {
                    let (index, size) = (self.row(index), part.byte_size());
                    for (offset, &thread) in offsets.iter_mut().zip(active) {
                        *offset += index.get(thread) as usize * size;
                    }
                }
                (Step::Field(_), _) => unreachable!("the kernel is valid"),
            }
            layout = part;
        }
        let Layout::Scalar(ty) = *layout else { unreachable!("the kernel is valid") };
        Ok(Address { ty, size: layout.byte_size(), offsets })
    }

    fn is_copy(&self, place: &Place) -> bool {
        self.kernel.sites[place.site.0].kind == SiteKind::Copy
    }

    pub fn load(&mut self, place: &Place, out: &mut Row, active: &[usize]) -> Flow {
        let address = self.address(place, active)?;
        let (store, is_private) = (&self.stores[place.mem.0], self.kernel.is_private(place.mem));
        let (bytes, is_uniform) = (store.bytes.get(), address.offsets.len() == 1);
        if is_uniform {
            out.set_uniform(address.ty.read(&bytes[address.offsets[0]..]));
        } else {
            let columns = out.columns();
            address
                .of(active)
                .for_each(|(thread, at)| columns[thread] = address.ty.read(&bytes[at..]));
        }
        if is_private && !self.unwritten_elements.is_empty() {
            for (thread, offset) in address.of(active) {
                out.set_unwritten(
                    thread,
                    self.unwritten_elements.get(&(place.mem, offset)).copied(),
                );
            }
        }
        if store.history.is_some() {
            // The first and the last thread's reads of one place stand for all.
            let ends = [active[0], active[active.len() - 1]];
            let sample = if is_uniform { &ends } else { active };
            address
                .of(sample)
                .try_for_each(|(thread, at)| self.note(place, at, Kind::Read, thread))?;
        }
        self.mark_unwritten(place, &address, out, active);
        if is_private || self.is_copy(place) { Ok(()) } else { self.use_row(out, active) }
    }

    /// Marks the threads that have found nothing written in the place.
    fn mark_unwritten(&self, place: &Place, address: &Address, out: &mut Row, active: &[usize]) {
        let Some(marks) = self.stores[place.mem.0].marks.get() else { return };
        let is_written = |offset: &usize| marks.all_are(*offset..offset + address.size, true);
        if address.offsets.iter().all(is_written) {
            return;
        }
        for (thread, byte_offset) in address.of(active).filter(|(_, offset)| !is_written(offset)) {
            let origin =
                Unwritten { mem: place.mem, byte_offset, site: place.site, is_changed: false };
            out.set_unwritten(thread, Some(origin));
        }
    }

    pub fn store(&mut self, place: &Place, value: Value, active: &[usize]) -> Flow {
        let address = self.address(place, active)?;
        let (is_private, is_copy) = (self.kernel.is_private(place.mem), self.is_copy(place));
        for (thread, offset) in address.of(active) {
            let (bits, unwritten) =
                (self.row(value).get(thread), self.row(value).unwritten(thread));
            match unwritten {
                Some(origin) if is_private => {
                    _ = self.unwritten_elements.insert((place.mem, offset), origin)
                }
                Some(origin) if origin.is_changed || !is_copy => self.suspect(origin, thread)?,
                None if is_private && !self.unwritten_elements.is_empty() => {
                    self.unwritten_elements.remove(&(place.mem, offset));
                }
                _ => {}
            }
            let is_same = address.ty.read(&self.stores[place.mem.0].bytes.get()[offset..]) == bits;
            self.note(place, offset, if is_same { Kind::Repeat } else { Kind::Change }, thread)?;
            self.changes += u64::from(!is_same);
            self.stores[place.mem.0].write(offset, address.size, bits, unwritten.is_none());
        }
        Ok(())
    }

    pub fn atomic(
        &mut self,
        op: AtomicOp,
        place: &Place,
        operand: Value,
        out: &mut Row,
        active: &[usize],
    ) -> Flow {
        let address = self.address(place, active)?;
        self.use_value(operand, active)?;
        if let AtomicOp::CompareExchange(expected) = op {
            self.use_value(expected, active)?;
        }
        self.mark_unwritten(place, &address, out, active);
        for (thread, offset) in address.of(active) {
            self.note(
                place,
                offset,
                if op == AtomicOp::Load { Kind::AtomicRead } else { Kind::Atomic },
                thread,
            )?;
            let old = address.ty.read(&self.stores[place.mem.0].bytes.get()[offset..]);
            let bits_of = |value| self.row(value).get(thread);
            let new = arithmetic::atomic(op, address.ty, old, bits_of(operand), bits_of);
            let stores = match op {
                AtomicOp::Load => false,
                AtomicOp::CompareExchange(expected) => bits_of(expected) == old,
                _ => true,
            };
            if let Some(fences) = &mut self.order.fences {
                let is_shared = *self.kernel.space_of(place.mem) == Space::Shared;
                fences.atomic(op, stores, (place.mem, offset), is_shared, thread);
            }
            self.changes += u64::from(new != old);
            if op != AtomicOp::Load {
                self.stores[place.mem.0].write(offset, address.size, new, true);
            }
            out.columns()[thread] = old;
        }
        // A swap is only a store, unless its result is used.
        if matches!(op, AtomicOp::Swap | AtomicOp::Store) {
            Ok(())
        } else {
            self.use_row(out, active)
        }
    }

    #[inline]
    fn note(&mut self, place: &Place, offset: usize, kind: Kind, thread: usize) -> Flow {
        let Store { history: Some(history), place_shift, .. } = &mut self.stores[place.mem.0]
        else {
            return Ok(());
        };
        history.note(offset >> *place_shift, kind, thread, place.site, &mut self.order).map_err(
            |earlier| {
                // It explains why that memory was found unwritten, or unchanging.
                self.suspicion.take_if(|suspicion| suspicion.mem == place.mem);
                self.race(place, offset, kind, thread, &earlier)
            },
        )
    }

    /// Notes that a value decides something, and so must have been written.
    #[inline]
    pub fn use_value(&mut self, value: Value, active: &[usize]) -> Flow {
        first_unwritten(self.row(value), active)
            .map_or(Ok(()), |(origin, thread)| self.suspect(origin, thread))
    }

    fn use_row(&mut self, row: &Row, active: &[usize]) -> Flow {
        first_unwritten(row, active).map_or(Ok(()), |(origin, thread)| self.suspect(origin, thread))
    }

    #[cold]
    fn suspect(&mut self, origin: Unwritten, thread: usize) -> Flow {
        if self.suspicion.is_none() {
            let stop = self.unwritten_read(origin, thread);
            if self.kernel.is_read_only(origin.mem) {
                return Err(stop);
            }
            self.suspicion = Some(Suspicion::new(origin.mem, stop));
        }
        Ok(())
    }

    #[inline]
    pub fn count_turn(&mut self) -> Flow {
        let has_waited_enough = |suspicion: &mut Suspicion| {
            suspicion.turns_left -= 1;
            suspicion.turns_left == 0
        };
        self.suspicion.take_if(has_waited_enough).map_or(Ok(()), |suspicion| Err(suspicion.stop))
    }
}

#[inline]
fn first_unwritten(row: &Row, active: &[usize]) -> Option<(Unwritten, usize)> {
    if row.unwritten.is_empty() {
        return None;
    }
    active.iter().find_map(|&thread| Some((row.unwritten(thread)?, thread)))
}
