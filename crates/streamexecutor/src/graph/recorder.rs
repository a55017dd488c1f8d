//! Keeping the calls of a recording.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use super::{Graph, temporaries};
use crate::error::error;
use crate::memory::{Kept, Lease, Spares};
use crate::order::{Op, OwnedOp, Program, SlotId, Use, ledger};
use crate::process::fork::ParentOwned;
use crate::sync::lock;
use crate::{Device, Result, backend};

/// The most commands in a graph, so that a full queue of replays cannot run out of tags.
const MAX_COMMANDS: usize = backend::TAG_LIMIT as usize / backend::MAX_IN_FLIGHT;

pub struct Recorder {
    id: u64,
    spares: Arc<Spares>,
    recorded: Mutex<Recorded>,
}

#[derive(Default)]
struct Recorded {
    ops: Vec<OwnedOp>,
    /// Keeps every parcel that the ops name out of the pool.
    leases: BTreeMap<SlotId, Kept>,
    /// The parcels that it has lent.
    lent: HashSet<SlotId>,
}

impl Recorder {
    pub fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { id: COUNT.fetch_add(1, Relaxed), spares: Arc::default(), recorded: Mutex::default() }
    }

    /// Keeps an op that is not a replay.
    pub fn push(&self, op: &Op<'_>, uses: &[Use]) -> Result<()> {
        let mut recorded = self.room_for(1)?;
        recorded.ops.push(OwnedOp::new(op));
        op.for_each_span(|span, _| {
            recorded.leases.entry(span.parcel.slot).or_insert_with(|| Kept::share(span.parcel));
        });
        ledger().add_recorded(self.id, uses);
        Ok(())
    }

    /// Keeps all the ops of a graph.
    pub fn splice(&self, graph: &Graph) -> Result<()> {
        let mut recorded = self.room_for(graph.program.ops.len())?;
        recorded.ops.extend_from_slice(&graph.program.ops);
        for kept in graph.leases.iter() {
            recorded.leases.entry(kept.parcel().slot).or_insert_with(|| kept.clone());
        }
        ledger().add_recorded(self.id, graph.program.uses());
        Ok(())
    }

    fn room_for(&self, ops: usize) -> Result<MutexGuard<'_, Recorded>> {
        let recorded = lock(&self.recorded);
        if recorded.ops.len() + ops > MAX_COMMANDS {
            return Err(error!(
                InvalidArgument,
                "a graph is limited to {MAX_COMMANDS} commands; record several graphs"
            ));
        }
        Ok(recorded)
    }

    /// Lends storage that the graph owns, and gets back when the handle is dropped.
    pub fn alloc(&self, device: &Device, byte_len: usize) -> Result<Arc<Lease>> {
        if byte_len == 0 {
            return device.lease(0, None).map(|(empty, _)| empty);
        }
        let spare = temporaries::take_spare(&mut lock(&self.spares), byte_len);
        let owned = temporaries::lease(device, spare, byte_len)?;
        let (slot, mut recorded) = (owned.parcel.slot, self.room_for(1)?);
        recorded.ops.push(OwnedOp::new(&Op::Renew(owned.span(byte_len))));
        recorded.leases.insert(slot, Kept::Own(owned.clone()));
        recorded.lent.insert(slot);
        ledger().lend(self.id, slot);
        Ok(Lease::sublet(owned, Arc::downgrade(&self.spares)))
    }

    pub fn finish(&self, device: &Device) -> Result<Graph> {
        let Recorded { mut ops, leases, mut lent } = self.close();
        lent.retain(|slot| leases[slot].parcel().is_leased() || ledger().is_used(*slot));
        let homes = temporaries::move_out(device, &mut ops, &lent)?;
        let leases: Arc<[_]> =
            leases.into_values().chain(homes.into_iter().map(Kept::Own)).collect();
        let own = leases.iter().filter(|kept| matches!(kept, Kept::Own(_)));
        let own = own.map(|kept| kept.parcel().slot).collect();
        let program = Arc::new(Program::new(self.id, ops, &own, device.backend()?));
        let (program, leases) = (ParentOwned::new(program), ParentOwned::new(leases));
        Ok(Graph { device: device.clone(), program, leases })
    }

    fn close(&self) -> Recorded {
        let recorded = std::mem::take(&mut *lock(&self.recorded));
        let mut ledger = ledger();
        recorded.leases.keys().for_each(|&slot| ledger.remove_recorded(self.id, slot));
        recorded
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.close();
    }
}
