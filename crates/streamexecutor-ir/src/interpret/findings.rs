//! Puts what the interpreter finds into words.

use super::Stop;
use super::machine::{Machine, position};
use super::races::{Earlier, Kind};
use super::rows::Unwritten;
use crate::kernel::{FaultRecord, Layout, Mem, Place, SiteId, Space, WARP};

impl Machine<'_> {
    #[cold]
    pub fn stop(&self, site: SiteId, thread: usize, finding: Option<String>) -> Box<Stop> {
        let record = FaultRecord {
            site: site.0 as u32,
            block: self.block_idx.map(|at| at as u64),
            thread: self.positions[thread].map(|at| at as u32),
            ..FaultRecord::default()
        };
        Box::new(Stop { record, finding })
    }

    #[cold]
    pub fn race(
        &self,
        place: &Place,
        offset: usize,
        kind: Kind,
        thread: usize,
        earlier: &Earlier,
    ) -> Box<Stop> {
        let verb = |kind| match kind {
            Kind::Read => "reads it",
            Kind::Change | Kind::Repeat => "writes it",
            Kind::Atomic => "updates it atomically",
            Kind::AtomicRead => "reads it atomically",
        };
        let other_block = position(earlier.block, self.grid);
        let first = self.deed(earlier.thread, other_block, verb(earlier.kind), earlier.site);
        let second = self.deed(thread, self.block_idx, verb(kind), place.site);
        let remedy = match other_block == self.block_idx {
            true if self.kernel.has_warps() && earlier.thread / WARP == thread / WARP => {
                "no `sync_warp()` or `sync_threads()` lies between them"
            }
            true => "no `sync_threads()` lies between them",
            false if self.order.fences.is_some() => {
                "it takes a `fence()` and then an atomic after the first, and an atomic that sees that one and then a `fence()` before the second"
            }
            false => "nothing orders the blocks of a launch",
        };
        let element = self.element(place.mem, offset);
        let finding = format!("data race on {element}: {first}, and {second}; {remedy}");
        self.stop(place.site, thread, Some(finding))
    }

    pub fn unwritten_read(&self, origin: Unwritten, thread: usize) -> Box<Stop> {
        let remedy = match self.kernel.space_of(origin.mem) {
            Space::Shared => "each block's shared memory starts uninitialised",
            _ => "memory from `alloc` starts uninitialised, unlike that from `zeros`",
        };
        let element = self.element(origin.mem, origin.byte_offset);
        let deed = self.deed(thread, self.block_idx, "reads it", origin.site);
        let finding = format!("read of unwritten memory in {element}: {deed}; {remedy}");
        self.stop(origin.site, thread, Some(finding))
    }

    pub fn endless_wait(&self, place: &Place, thread: usize) -> Box<Stop> {
        let name = &self.kernel.memories[place.mem.0].name;
        let deed = self.deed(thread, self.block_idx, "keeps reading it", place.site);
        let finding = format!(
            "endless wait for a change in `{name}`: {deed}; a thread may wait for another only at \
             a barrier, or for a block that started earlier"
        );
        self.stop(place.site, thread, Some(finding))
    }

    #[cold]
    pub fn stranded(&self, site: SiteId, active: &[usize]) -> Box<Stop> {
        let deed = self.deed(active[0], self.block_idx, "waits", site);
        let finding =
            format!("only {} of {} threads reach a barrier: {deed}", active.len(), self.threads);
        self.stop(site, active[0], Some(finding))
    }

    #[cold]
    pub fn stranded_lanes(&self, site: SiteId, active: &[usize]) -> Box<Stop> {
        let (deed, lanes) =
            (self.deed(active[0], self.block_idx, "waits", site), self.lanes(active[0]));
        let finding = format!("only {} of {lanes} lanes reach a warp call: {deed}", active.len());
        self.stop(site, active[0], Some(finding))
    }

    fn deed(&self, thread: usize, [x, y, z]: [usize; 3], verb: &str, site: SiteId) -> String {
        let ([i, j, k], (file, line)) = (self.positions[thread], self.kernel.location(site));
        format!("thread ({i}, {j}, {k}) of block ({x}, {y}, {z}) {verb} at {file}:{line}")
    }

    /// Names the scalar at a byte offset.
    fn element(&self, mem: Mem, mut offset: usize) -> String {
        let memory = &self.kernel.memories[mem.0];
        let (name, mut layout, mut path) = (&memory.name, &memory.layout, Vec::new());
        let mut first_index = None;
        loop {
            layout = match layout {
                Layout::Scalar(_) => break,
                Layout::Array(element, _) | Layout::Slice(element) => {
                    let index = offset / element.byte_size();
                    offset %= element.byte_size();
                    first_index.get_or_insert(index);
                    path.push(format!("[{index}]"));
                    element
                }
                Layout::Record(record) => {
                    let fields = 0..record.fields.len();
                    let field =
                        fields.rev().find(|field| record.offset_of(*field) <= offset).unwrap_or(0);
                    offset -= record.offset_of(field);
                    path.push(format!(".{}", record.fields[field].0));
                    &record.fields[field].1
                }
            };
        }
        match (first_index, path.len(), path.concat()) {
            (Some(index), 1, _) => format!("`{name}` at index {index}"),
            (Some(index), _, path) => format!("`{name}` at index {index} (`{name}{path}`)"),
            (None, _, path) => format!("`{name}{path}`"),
        }
    }
}
