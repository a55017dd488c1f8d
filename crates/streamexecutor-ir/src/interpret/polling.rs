//! Runs loops, and finds those that wait for another thread.
//!
//! No other thread runs until a loop ends, so one that polls memory would go round for ever. Its
//! threads are set aside instead. If another then writes the place, that is reported as a race.

use super::machine::{Flow, Machine, Suspicion, Threads};
use crate::kernel::{Expr, Place, Stmt, walk};

/// The first turn that is watched. A lower one copies the rows of more loops that do end.
const FIRST_WATCHED: u64 = 1 << 10;

impl Machine<'_> {
    /// Runs a loop's body until no thread is left in it.
    pub fn repeat(&mut self, body: &[Stmt], active: &mut Threads) -> Flow {
        let mut turn = 0u64;
        while !active.is_empty() {
            self.count_turn()?;
            turn += 1;
            match turn >= FIRST_WATCHED && turn.is_power_of_two() {
                true => self.watch_turn(body, active)?,
                false => self.list(body, active)?,
            }
        }
        Ok(())
    }

    /// A turn that changes nothing would be followed by the same turn again.
    #[cold]
    #[inline(never)]
    fn watch_turn(&mut self, body: &[Stmt], active: &mut Threads) -> Flow {
        let (rows, changes, threads) = (self.rows.clone(), self.changes, active.len());
        self.list(body, active)?;
        if (changes, threads) == (self.changes, active.len())
            && rows.iter().zip(&self.rows).all(|(old, new)| old.has_same_bits(new))
            && let Some(place) = self.polled(body)
        {
            let stop = self.endless_wait(place, active[0]);
            self.suspicion.get_or_insert_with(|| Suspicion::new(place.mem, stop));
            self.has_stuck_threads = true;
            active.clear();
        }
        Ok(())
    }

    /// The first place that the statements read and that another thread could write.
    fn polled<'s>(&self, body: &'s [Stmt]) -> Option<&'s Place> {
        let mut first = None;
        walk(body, &mut |stmt| {
            if let Stmt::Let(_, Expr::Load(place)) | Stmt::Atomic { place, .. } = stmt
                && self.stores[place.mem.0].history.is_some()
            {
                first.get_or_insert(place);
            }
        });
        first
    }
}
