//! Where a block keeps its values and variables: one row for each, with a column for each thread.

use std::collections::HashMap;

use crate::kernel::{Kernel, Mem, Node, SiteId, Stmt};

/// Where a thread's value was loaded from, if nothing had written there.
#[derive(Clone, Copy)]
pub struct Unwritten {
    pub mem: Mem,
    pub byte_offset: usize,
    pub site: SiteId,
    /// Whether the value has been computed from that, rather than only moved.
    pub is_changed: bool,
}

#[derive(Clone, Default)]
pub struct Row {
    /// Only the first counts if the row is uniform.
    pub bits: Vec<u64>,
    /// Zero if the row is uniform, and otherwise all ones.
    pub mask: usize,
    /// One for each thread, or none at all.
    pub unwritten: Vec<Option<Unwritten>>,
    /// For a variable, how many threads declared it.
    pub owners: usize,
}

impl Row {
    #[inline(always)]
    pub fn get(&self, thread: usize) -> u64 {
        self.bits[thread & self.mask]
    }

    pub fn is_uniform(&self) -> bool {
        self.mask == 0
    }

    pub fn has_same_bits(&self, other: &Row) -> bool {
        (0..self.bits.len()).all(|thread| self.get(thread) == other.get(thread))
    }

    pub fn set_uniform(&mut self, bits: u64) {
        (self.bits[0], self.mask) = (bits, 0);
    }

    /// The columns, each of which now counts.
    pub fn columns(&mut self) -> &mut [u64] {
        self.mask = usize::MAX;
        &mut self.bits
    }

    #[inline]
    pub fn unwritten(&self, thread: usize) -> Option<Unwritten> {
        *self.unwritten.get(thread)?
    }

    pub fn set_unwritten(&mut self, thread: usize, unwritten: Option<Unwritten>) {
        if unwritten.is_some() || !self.unwritten.is_empty() {
            self.unwritten.resize(self.bits.len(), None);
            self.unwritten[thread] = unwritten;
        }
    }
}

/// The row of each value and variable. One that is no longer needed gives its row to another, so
/// that a long kernel does not take a row of 8 KiB for each of its operations.
#[derive(Debug)]
pub struct Assignment {
    pub values: Vec<usize>,
    pub vars: Vec<usize>,
    pub count: usize,
}

impl Assignment {
    pub fn of(kernel: &Kernel) -> Self {
        let mut lives = Lives { kernel, position: 0, loops: Vec::new(), spans: HashMap::new() };
        lives.list(&kernel.body);
        // A row is taken before those of its statement's operands are given up.
        let events = |(node, (start, end))| [(start, false, node), (end, true, node)];
        let mut events = Vec::from_iter(lives.spans.into_iter().flat_map(events));
        events.sort_unstable();
        let (values, vars) = (vec![0; kernel.values.len()], vec![0; kernel.vars.len()]);
        let (mut rows, mut free) = (Self { values, vars, count: 0 }, Vec::new());
        for (_, ends, node) in events {
            let row = match node {
                Node::Value(value) => &mut rows.values[value.0],
                Node::Var(var) => &mut rows.vars[var.0],
                Node::Array(_) => continue,
            };
            if ends {
                free.push(*row);
            } else {
                *row = free.pop().unwrap_or(rows.count);
                rows.count = rows.count.max(*row + 1);
            }
        }
        rows
    }
}

struct Lives<'a> {
    kernel: &'a Kernel,
    position: usize,
    /// For each loop around the statement, its start and what it uses from further out.
    loops: Vec<(usize, Vec<Node>)>,
    /// The first and the last statement that needs each.
    spans: HashMap<Node, (usize, usize)>,
}

impl Lives<'_> {
    fn list(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            self.position += 1;
            for node in Node::read_by(stmt, self.kernel).chain(Node::written_by(stmt, self.kernel))
            {
                self.need(node);
            }
            let is_loop = matches!(stmt, Stmt::Loop(..));
            self.loops.extend(is_loop.then(|| (self.position, Vec::new())));
            stmt.lists().for_each(|list| self.list(list));
            if let Some((_, outer)) = self.loops.pop_if(|_| is_loop) {
                outer.into_iter().for_each(|node| self.need(node));
            }
        }
    }

    fn need(&mut self, node: Node) {
        let (start, end) = self.spans.entry(node).or_insert((self.position, 0));
        *end = self.position;
        // The next turn needs it again.
        if let Some((_, outer)) = self.loops.iter_mut().find(|(entered, _)| entered > start) {
            outer.push(node);
        }
    }
}
