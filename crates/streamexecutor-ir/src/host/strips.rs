//! Finds the accesses that each thread makes to one short *strip* of memory: the fields of a struct,
//! or neighbouring elements. The host moves each thread's strip whole, and shuffles the strips into
//! vectors, in place of a gather or a scatter for each access.

use std::collections::{BTreeMap, HashMap};
use std::slice;

use super::Optimised;
use crate::analysis::linear::{GENERIC_BYTES, Sums, known_size};
use crate::kernel::{Expr, Mem, Place, Step, Stmt, Value, any_stmt, escapes, walk};

/// The longest strip.
pub const STRIP_BYTES: u64 = 16;

/// The most accesses that are sorted into strips together.
const MOST_ACCESSES: usize = 256;

/// Loads, or stores, of one statement list. The loads happen at the first, the stores at the last.
#[derive(Clone, Debug)]
pub struct Strip {
    /// In the order of the list.
    pub members: Vec<Member>,
    /// Its length. Stores fill it, and it is then whole words.
    pub bytes: u64,
}

/// One access of a [`Strip`].
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its position in the list.
    pub at: usize,
    /// The bytes of the strip that come before it.
    pub offset: u64,
    /// Whether it has one index, which is in bounds if the first member's is, and the strip lies
    /// within a slice of less than 2 GiB.
    pub is_implied: bool,
}

#[derive(Clone, Copy)]
struct Access {
    at: usize,
    /// From the part of the address that is not constant.
    offset: i64,
    size: u64,
}

impl Access {
    fn overlaps(self, other: Self) -> bool {
        self.offset < other.offset + other.size as i64
            && other.offset < self.offset + self.size as i64
    }
}

/// The accesses with one address but for a constant.
#[derive(Default)]
struct Neighbours {
    loads: Vec<Access>,
    stores: Vec<Access>,
    /// What has been stored since the first of `loads`.
    stale: Vec<Access>,
}

impl Optimised {
    /// The bytes from one lane's place to the next one's, if they are or are guessed to be constant.
    pub fn byte_stride(&self, place: &Place) -> Option<i64> {
        let (mut layout, mut total) = (&self.analysed.kernel.memories[place.mem.0].layout, 0i64);
        for step in &place.path {
            layout = layout.after(*step);
            if let Step::Index(index) = *step
                && let stride = self.stride(index)?
                && stride != 0
            {
                total = total.checked_add(stride.checked_mul(known_size(layout)? as i64)?)?;
            }
        }
        Some(total)
    }

    /// The size of what the statement loads or stores, if its lanes are spread over memory.
    pub(super) fn scattered(&self, stmt: &Stmt) -> Option<u64> {
        let (Stmt::Let(value, Expr::Load(place)) | Stmt::Store(place, value)) = stmt else {
            return None;
        };
        let kernel = &self.analysed.kernel;
        let size = kernel.type_of(*value).byte_size().unwrap_or(GENERIC_BYTES);
        let is_plain = self.byte_stride(place).is_some_and(|by| by == 0 || by == size as i64);
        (!is_plain && !kernel.is_private(place.mem) && Some(place.mem) != kernel.log)
            .then_some(size)
    }

    pub(super) fn sums(&self) -> Sums<'_> {
        Sums { kernel: &self.analysed.kernel, definitions: &self.analysed.definitions }
    }

    /// The strips among the statements of a list that has no barrier.
    pub fn strips(&self, stmts: &[Stmt]) -> Vec<Strip> {
        let mut finder =
            Finder { optimised: self, stmts, open: HashMap::new(), strips: Vec::new() };
        (0..stmts.len()).for_each(|at| finder.stmt(at));
        for mem in Vec::from_iter(finder.open.keys().copied()) {
            finder.close(mem, None, true);
        }
        finder.strips.sort_by_key(|strip| strip.members[0].at);
        finder.strips
    }
}

type Terms = BTreeMap<Value, u64>;

struct Finder<'a> {
    optimised: &'a Optimised,
    stmts: &'a [Stmt],
    open: HashMap<Mem, HashMap<Terms, Neighbours>>,
    strips: Vec<Strip>,
}

impl Finder<'_> {
    fn stmt(&mut self, at: usize) {
        let stmt = &self.stmts[at];
        let found = self.optimised.scattered(stmt).zip(stmt.place()).and_then(|(size, place)| {
            Some((size, place.mem, self.optimised.sums().of_place(place)?))
        });
        let Some((size, mem, sum)) = found else {
            walk(slice::from_ref(stmt), &mut |stmt| {
                if let Some(place) = stmt.place() {
                    self.close(place.mem, None, !matches!(stmt, Stmt::Let(..)));
                }
            });
            if any_stmt(slice::from_ref(stmt), &Stmt::orders_accesses) {
                for mem in Vec::from_iter(self.open.keys().copied()) {
                    self.close(mem, None, true);
                }
            }
            // A thread that leaves here has made the stores before.
            if !escapes(slice::from_ref(stmt)).is_empty() {
                for mem in Vec::from_iter(self.open.keys().copied()) {
                    self.close(mem, None, false);
                }
            }
            return;
        };
        let access = Access { at, offset: (sum.constant as i32).into(), size };
        let is_store = matches!(stmt, Stmt::Store(..));
        self.close(mem, Some(&sum.terms), is_store);
        let mut near = self.open.entry(mem).or_default().remove(&sum.terms).unwrap_or_default();
        let clashes = |list: &[Access]| list.iter().any(|other| other.overlaps(access));
        if clashes(&near.stores) || near.stores.len() == MOST_ACCESSES {
            self.pack_stores(&mut near);
        }
        if !is_store && clashes(&near.stale)
            || near.loads.len().max(near.stale.len()) == MOST_ACCESSES
        {
            self.pack_loads(&mut near);
            self.pack_stores(&mut near);
        }
        if is_store {
            near.stores.push(access);
            near.stale.push(access);
        } else {
            near.loads.push(access);
        }
        self.open.entry(mem).or_default().insert(sum.terms, near);
    }

    /// Ends the strips of stores, and perhaps of loads, that an access to the memory may conflict with.
    fn close(&mut self, mem: Mem, except: Option<&Terms>, loads_too: bool) {
        if !loads_too && self.optimised.analysed.kernel.is_read_only(mem) {
            return;
        }
        let Some(mut open) = self.open.remove(&mem) else { return };
        open.retain(|terms, near| {
            if Some(terms) != except {
                self.pack_stores(near);
                if loads_too {
                    self.pack_loads(near);
                }
            }
            !near.loads.is_empty() || !near.stores.is_empty()
        });
        self.open.insert(mem, open);
    }

    fn pack_loads(&mut self, near: &mut Neighbours) {
        near.stale.clear();
        near.loads.sort_by_key(|access| access.offset);
        let mut rest = &near.loads[..];
        while let [first, ..] = rest {
            let fits = |access: &&Access| {
                let offset = access.offset.abs_diff(first.offset);
                offset + access.size <= STRIP_BYTES && offset.is_multiple_of(access.size.min(4))
            };
            let strip;
            (strip, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let stride = self.stmts[first.at].place().and_then(|at| self.optimised.byte_stride(at));
            if strip.len() > 1 || stride.is_some_and(|by| (1..=STRIP_BYTES as i64).contains(&by)) {
                self.push(strip);
            }
        }
        near.loads.clear();
    }

    fn pack_stores(&mut self, near: &mut Neighbours) {
        near.stores.sort_by_key(|access| access.offset);
        let mut rest = &near.stores[..];
        while let [first, ..] = rest {
            let (mut bytes, mut whole) = (0, 1);
            for (count, access) in (1..).zip(rest) {
                let follows = access.offset.abs_diff(first.offset) == bytes
                    && bytes.is_multiple_of(access.size.min(4));
                bytes += access.size;
                if !follows || bytes > STRIP_BYTES {
                    break;
                }
                whole = if bytes.is_multiple_of(4) { count } else { whole };
            }
            let strip;
            (strip, rest) = rest.split_at(whole);
            if strip.len() > 1 {
                self.push(strip);
            }
        }
        near.stores.clear();
    }

    /// `strip` is sorted by offset.
    fn push(&mut self, strip: &[Access]) {
        let offset = |access: &Access| access.offset.abs_diff(strip[0].offset);
        let bytes = strip.iter().map(|access| offset(access) + access.size).max().unwrap_or(0);
        let index = |access: &Access| {
            let mut indices = self.stmts[access.at].place()?.indices();
            indices.next().filter(|_| indices.next().is_none())
        };
        let first = strip.iter().min_by_key(|access| access.at).and_then(index);
        let mut members = Vec::from_iter(strip.iter().map(|access| Member {
            at: access.at,
            offset: offset(access),
            is_implied: (first.zip(index(access))).is_some_and(|(first, own)| {
                self.optimised.sums().are_within(first, own, STRIP_BYTES)
            }),
        }));
        members.sort_by_key(|member| member.at);
        self.strips.push(Strip { members, bytes });
    }
}
