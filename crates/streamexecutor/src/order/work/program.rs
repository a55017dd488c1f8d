//! A finished recording.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, Weak};

use super::flow;
use crate::Result;
use crate::backend::{self, Command};
use crate::order::{Gating, Mode, Op, OwnedOp, OwnedSpan, Packed, Rail, SlotId, Use, hull};
use crate::sync::lock;

/// A back end's form of the program, if it has one.
type Native = Option<Arc<dyn backend::Graph>>;

pub struct Program {
    /// By the address of each rail that has replayed it. First, so that they are dropped before
    /// their memory.
    native: Mutex<HashMap<usize, (Weak<Rail>, Native)>>,
    pub id: u64,
    /// No replays: a recorded one is spliced in.
    pub ops: Vec<OwnedOp>,
    /// What it reads and what it writes of each parcel, each widened to one range.
    uses: Vec<Use>,
    /// What it first names as a kernel's output, and whether a recording allocated that.
    outputs: Vec<(OwnedSpan, bool)>,
    /// The ops before which the host must see that no earlier one has faulted.
    pauses: HashSet<usize>,
    gating: Gating,
    command_count: u32,
    needs_host: bool,
    /// Whether any of its kernels does.
    pub prints: bool,
}

impl Program {
    /// `own` are the parcels that a recording allocated.
    pub fn new(
        id: u64,
        ops: Vec<OwnedOp>,
        own: &HashSet<SlotId>,
        device: &dyn backend::Device,
    ) -> Self {
        let pauses = flow::pauses(&ops);
        let gating = ops.iter().map(OwnedOp::gating).fold(Gating::default(), Gating::and);
        let (mut hulls, mut command_count, mut needs_host) =
            (BTreeMap::new(), 0, !pauses.is_empty());
        let mut prints = false;
        for op in &ops {
            let bounds = op.bounds();
            let op = op.borrow(&bounds);
            prints |= op.prints();
            command_count += tag_count(&op);
            needs_host |= op.needs_host(device);
            op.for_each_span(|span, mode| {
                let writes = span.usage(mode).mode.writes();
                let usage = span.usage(if writes { Mode::Update } else { Mode::Read });
                let old = hulls.entry((span.parcel.slot, writes)).or_insert(usage);
                old.range = hull(&old.range, &span.range());
            });
        }
        let outputs = (flow::first_outputs(&ops).into_iter())
            .map(|span| (span.clone(), own.contains(&span.borrow().parcel.slot)))
            .collect();
        let (native, uses) = (Mutex::default(), hulls.into_values().collect());
        Self { native, id, ops, uses, outputs, pauses, gating, command_count, needs_host, prints }
    }

    /// The memory in which a replay that is queued now need not mind the faults of earlier ones.
    pub fn scratch(&self) -> Vec<Use> {
        let outputs = self.outputs.iter().map(|(span, is_own)| (span.borrow(), *is_own));
        let scratch = outputs.filter(|(span, is_own)| *is_own || !span.parcel.has_handle());
        scratch.map(|(span, _)| span.usage(Mode::Renew)).collect()
    }

    pub fn pauses_at(&self, op: usize) -> bool {
        self.pauses.contains(&op)
    }

    pub fn gating(&self) -> Gating {
        self.gating
    }

    pub fn uses(&self) -> &[Use] {
        &self.uses
    }

    pub fn command_count(&self) -> u32 {
        self.command_count
    }

    pub fn needs_host(&self) -> bool {
        self.needs_host
    }

    /// Visits each op with its tag in a replay.
    pub fn for_each_op(&self, first_tag: u32, mut visit: impl FnMut(&Op<'_>, u32)) {
        let mut tag = first_tag;
        for op in &self.ops {
            let bounds = op.bounds();
            let op = op.borrow(&bounds);
            visit(&op, tag);
            tag += tag_count(&op);
        }
    }

    /// The native graph for a rail, built on its first replay there.
    ///
    /// # Safety
    ///
    /// The rail is locked and is of the program's device, and the program does not need the host.
    pub unsafe fn native(&self, rail: &Arc<Rail>) -> Result<Native> {
        let mut built = lock(&self.native);
        let address = Arc::as_ptr(rail).addr();
        if let Some((_, graph)) = built.get(&address) {
            return Ok(graph.clone());
        }
        // Looking for closed rails each time would cost as much as there are open ones.
        if built.len() < 32 || built.len().is_multiple_of(built.len().next_power_of_two() / 16) {
            built.retain(|_, (rail, _)| rail.strong_count() > 0);
        }
        let bounds: Vec<_> = self.ops.iter().map(OwnedOp::bounds).collect();
        let ops = self.ops.iter().zip(&bounds).map(|(op, bounds)| op.borrow(bounds));
        let packed: Vec<_> = ops
            .map(|op| {
                let mut args = Packed::new();
                (op, op.pack(&mut args), args)
            })
            .collect();
        let commands: Vec<Command<'_>> =
            packed.iter().filter_map(|(op, shared, args)| op.command(args, *shared)).collect();
        let graph = match commands[..] {
            [] => None,
            // Each launch that prints gets its log when it is issued.
            _ if self.prints => None,
            _ if packed.iter().any(|(op, ..)| op.is_call()) => None,
            // SAFETY: the rail is locked, the launches were checked when they were recorded, and
            // the program owns both the result and what the commands use.
            _ => unsafe { rail.backend().build_graph(&commands) }?.map(Arc::from),
        };
        built.insert(address, (Arc::downgrade(rail), graph.clone()));
        Ok(graph)
    }
}

/// An op that gives the back end no command takes no tag.
fn tag_count(op: &Op<'_>) -> u32 {
    u32::from(!matches!(op, Op::Renew(_)))
}
