//! Warp calls.

use super::collective;
use super::machine::{Flow, Machine, Threads};
use super::rows::Row;
use crate::arithmetic;
use crate::kernel::{BinaryOp, Pick, SiteId, Value, WARP, WarpOp};

fn warps(active: &[usize]) -> impl Iterator<Item = &[usize]> {
    active.chunk_by(|a, b| a / WARP == b / WARP)
}

impl Machine<'_> {
    /// Of the warp that this thread is in.
    pub fn lanes(&self, thread: usize) -> usize {
        (self.threads - thread / WARP * WARP).min(WARP)
    }

    /// Sets aside the lanes that would wait for one which is stuck in a loop.
    pub fn keep_whole_warps(&self, active: &mut Threads) {
        *active = warps(active)
            .filter(|warp| warp.len() == self.lanes(warp[0]))
            .flatten()
            .copied()
            .collect();
    }

    fn meet(&self, site: SiteId, active: &[usize]) -> Flow {
        let partial = warps(active).find(|warp| warp.len() < self.lanes(warp[0]));
        partial.map_or(Ok(()), |warp| Err(self.stranded_lanes(site, warp)))
    }

    pub fn sync_warps(&mut self, site: SiteId, active: &[usize]) -> Flow {
        self.meet(site, active)?;
        if !self.in_debug {
            warps(active).for_each(|warp| self.order.sync_warp(warp[0] / WARP));
        }
        Ok(())
    }

    pub fn warp_call(
        &mut self,
        op: WarpOp,
        operand: Value,
        site: SiteId,
        out: &mut Row,
        active: &[usize],
    ) -> Flow {
        if active.is_empty() {
            return Ok(());
        }
        self.meet(site, active)?;
        [operand]
            .into_iter()
            .chain(op.picker())
            .try_for_each(|value| self.use_value(value, active))?;
        let (ty, operand) = (self.kernel.type_of(operand), self.row(operand));
        let by = |op| move |a, b| arithmetic::binary(op, ty, a, b);
        for warp in warps(active) {
            let values = &mut out.columns()[warp[0]..][..warp.len()];
            values.iter_mut().zip(warp).for_each(|(value, thread)| *value = operand.get(*thread));
            let result = match op {
                WarpOp::Sum => collective::reduce(values, by(BinaryOp::Add)),
                WarpOp::Min => collective::reduce(values, by(BinaryOp::Min)),
                WarpOp::Max => collective::reduce(values, by(BinaryOp::Max)),
                WarpOp::Ballot => values.iter().rfold(0, |bits, vote| bits << 1 | vote),
                WarpOp::ExclusiveSum => {
                    collective::exclusive_sum(values, by(BinaryOp::Add));
                    continue;
                }
                WarpOp::Shuffle(pick, number) => {
                    for (lane, value) in values.iter_mut().enumerate() {
                        let number = self.row(number).get(warp[lane]) as usize;
                        let other = match pick {
                            Pick::Lane | Pick::Present => number,
                            Pick::Xor => lane ^ number,
                            Pick::Up => lane.wrapping_sub(number),
                            Pick::Down => lane + number,
                        };
                        *value = warp.get(other).map_or(*value, |thread| operand.get(*thread));
                    }
                    continue;
                }
            };
            values.fill(result);
        }
        Ok(())
    }
}
