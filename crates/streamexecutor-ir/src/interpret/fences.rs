//! The order that fences and atomics make between threads.
//!
//! What comes before one fence comes before all that follows another, if an atomic after the first
//! is seen by an atomic before the second. Barriers may lie on the way, as in PTX's memory model.

use std::collections::{BinaryHeap, HashMap, HashSet};
use std::ops::Range;

use crate::kernel::{AtomicOp, Mem, WARP};

/// When an access is made. It rises with the block, and with each barrier and fence in it.
pub type Time = u64;

/// More save walking the same sets again, and take more room.
const MOST_WALKS: usize = 64;

/// The accesses of its own block that come before a fence.
#[derive(Clone, Copy)]
pub struct View {
    pub block: usize,
    pub thread: usize,
    /// Those of the block, of the warp and of the thread, up to these times.
    pub times: [Time; 3],
}

/// Some views. Zero is none, and a set's parts have lower numbers than it.
type Set = usize;

struct Node {
    parts: [Set; 2],
    view: Option<View>,
    /// Of the latest fence in it.
    time: Time,
}

/// What has reached a thread.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    /// What comes before its accesses.
    acquired: Set,
    /// What its atomics pass on.
    released: Set,
    /// What its next fence acquires.
    seen: Set,
}

/// A set, taken apart from its latest fence back to as far as has been asked.
#[derive(Default)]
struct Walk {
    pending: BinaryHeap<(Time, Set)>,
    visited: HashSet<Set>,
    /// By block and [`scopes`].
    times: HashMap<(usize, (u8, usize)), Time>,
}

fn scopes(thread: usize) -> [(u8, usize); 3] {
    [(0, 0), (1, thread / WARP), (2, thread)]
}

pub struct Fences {
    nodes: Vec<Node>,
    threads: Vec<Knowledge>,
    /// What each place of global and of shared memory passes on.
    places: [HashMap<(Mem, usize), Set>; 2],
    unions: HashMap<[Set; 2], Set>,
    walks: HashMap<Set, Walk>,
}

impl Fences {
    pub fn new(threads: usize) -> Self {
        Self {
            nodes: vec![Node { parts: [0; 2], view: None, time: 0 }],
            threads: vec![Knowledge::default(); threads],
            places: Default::default(),
            unions: HashMap::new(),
            walks: HashMap::new(),
        }
    }

    pub fn start_block(&mut self) {
        self.threads.fill(Knowledge::default());
        self.places[1].clear();
        self.unions.clear();
    }

    fn union(&mut self, a: Set, b: Set) -> Set {
        let parts @ [early, late] = [a.min(b), a.max(b)];
        if early == 0 || early == late || self.nodes[late].parts.contains(&early) {
            return late;
        }
        *self.unions.entry(parts).or_insert_with(|| {
            let time = self.nodes[early].time.max(self.nodes[late].time);
            self.nodes.push(Node { parts, view: None, time });
            self.nodes.len() - 1
        })
    }

    pub fn pass(&mut self, view: View) {
        let Knowledge { acquired, released, seen } = self.threads[view.thread];
        let acquired = self.union(acquired, seen);
        self.nodes.push(Node {
            parts: [acquired, released],
            view: Some(view),
            time: view.times[2],
        });
        self.threads[view.thread] = Knowledge { acquired, released: self.nodes.len() - 1, seen: 0 };
    }

    /// Gives each of these threads, as far as the block has them, what has reached any.
    pub fn share(&mut self, threads: Range<usize>) {
        let (threads, mut all) =
            (threads.start..threads.end.min(self.threads.len()), Knowledge::default());
        let mut last = all;
        for thread in threads.clone() {
            let own = self.threads[thread];
            let mut add = |all, last, own| if own == last { all } else { self.union(all, own) };
            all = Knowledge {
                acquired: add(all.acquired, last.acquired, own.acquired),
                released: add(all.released, last.released, own.released),
                seen: add(all.seen, last.seen, own.seen),
            };
            last = own;
        }
        self.threads[threads].fill(all);
    }

    /// `stores` tells whether it has written the place, which a failed exchange does not.
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        stores: bool,
        place: (Mem, usize),
        is_shared: bool,
        thread: usize,
    ) {
        let Knowledge { released, seen, .. } = self.threads[thread];
        let found = self.places[usize::from(is_shared)].get(&place).copied();
        let found = found.filter(|_| op != AtomicOp::Store).unwrap_or(0);
        self.threads[thread].seen = self.union(seen, found);
        if stores && (found | released != 0 || op == AtomicOp::Store) {
            let passed = self.union(found, released);
            self.places[usize::from(is_shared)].insert(place, passed);
        }
    }

    /// Whether `thread` has acquired an access that thread `by` of a block made at this time.
    pub fn have_passed_on(&mut self, block: usize, by: usize, time: Time, thread: usize) -> bool {
        let set = self.threads[thread].acquired;
        if self.nodes[set].time <= time {
            return false;
        }
        if self.walks.len() == MOST_WALKS && !self.walks.contains_key(&set) {
            self.walks.clear();
        }
        let start = || Walk { pending: [(self.nodes[set].time, set)].into(), ..Walk::default() };
        let Walk { pending, visited, times } = self.walks.entry(set).or_insert_with(start);
        while let Some(&(latest, set)) = pending.peek()
            && latest > time
        {
            pending.pop();
            let Node { parts, view, .. } = self.nodes[set];
            let new = parts.into_iter().filter(|part| visited.insert(*part));
            pending.extend(new.map(|part| (self.nodes[part].time, part)));
            let Some(view) = view else { continue };
            for (scope, until) in scopes(view.thread).into_iter().zip(view.times) {
                let known = times.entry((view.block, scope)).or_default();
                *known = until.max(*known);
            }
        }
        scopes(by)
            .iter()
            .any(|scope| times.get(&(block, *scope)).is_some_and(|until| time < *until))
    }
}
