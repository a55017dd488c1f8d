//! Runs statements, for the threads that have reached them.

use std::mem;

use super::collective;
use super::machine::{Flow, Machine, Threads};
use super::rows::{Row, Unwritten};
use crate::arithmetic;
use crate::kernel::{
    BinaryOp, Builtin, Check, CollectiveOp, Expr, Label, Scalar, SiteId, Stmt, Value, Var, WARP,
};

impl Machine<'_> {
    /// Leaves in `active` the threads that get to the end of the list.
    pub fn list(&mut self, stmts: &[Stmt], active: &mut Threads) -> Flow {
        for stmt in stmts {
            if active.is_empty() {
                break;
            }
            match *stmt {
                Stmt::If(condition, ref then, ref otherwise) => {
                    self.branch(condition, then, otherwise, active)?;
                }
                Stmt::Block(label, ref body) => {
                    self.list(body, active)?;
                    self.rejoin(label, active);
                }
                Stmt::Loop(label, ref body) => {
                    self.repeat(body, active)?;
                    self.rejoin(label, active);
                }
                Stmt::Break(label) => self.waiting[label.0].append(active),
                Stmt::Debug(ref body) => {
                    let outer = mem::replace(&mut self.in_debug, true);
                    self.list(body, active)?;
                    self.in_debug = outer;
                }
                _ if self.has_stuck_threads && stmt.is_barrier() => active.clear(),
                _ if self.has_stuck_threads && stmt.is_warp_call() => {
                    self.keep_whole_warps(active);
                    self.simple(stmt, active)?;
                }
                _ => self.simple(stmt, active)?,
            }
        }
        Ok(())
    }

    /// Apart from [`Machine::list`], whose frame is repeated for each level of nesting.
    #[inline(never)]
    fn simple(&mut self, stmt: &Stmt, active: &[usize]) -> Flow {
        match *stmt {
            Stmt::Let(value, Expr::Load(ref place)) => {
                self.define(value, |this, row| this.load(place, row, active))
            }
            Stmt::Let(value, Expr::LoadIf(condition, ref place)) => {
                let loading = Vec::from_iter(
                    active.iter().copied().filter(|at| self.row(condition).get(*at) != 0),
                );
                self.define(value, |this, row| {
                    if loading.is_empty() { Ok(()) } else { this.load(place, row, &loading) }
                })
            }
            Stmt::Let(value, ref expr) => self.define(value, |this, row| {
                this.evaluate(this.kernel.type_of(value), expr, row, active);
                this.carry_unwritten(expr, row, active);
                Ok(())
            }),
            Stmt::Declare(var) => {
                let row = &mut self.rows[self.assignment.vars[var.0]];
                row.set_uniform(0);
                row.unwritten.clear();
                row.owners = active.len();
                Ok(())
            }
            Stmt::Set(var, value) => {
                self.set(var, value, active);
                Ok(())
            }
            Stmt::Store(ref place, value) => self.store(place, value, active),
            Stmt::Check(check, site, ref shown) => self.check(check, site, shown, active),
            Stmt::Atomic { old, op, ref place, operand } => {
                self.define(old, |this, row| this.atomic(op, place, operand, row, active))
            }
            Stmt::Barrier(site) => self.barrier(site, active),
            Stmt::SyncWarp(site) => self.sync_warps(site, active),
            Stmt::Warp { result, op, operand, site } => {
                self.define(result, |this, row| this.warp_call(op, operand, site, row, active))
            }
            Stmt::Fence => {
                self.order.fence(active);
                Ok(())
            }
            Stmt::Collective { result, op, operand, site } => {
                self.use_value(operand, active)?;
                self.barrier(site, active)?;
                self.define(result, |this, row| match op {
                    CollectiveOp::Warps(op) => this.warp_call(op, operand, site, row, active),
                    _ => this.collective(op, operand, row, active),
                })
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn define(&mut self, value: Value, fill: impl FnOnce(&mut Self, &mut Row) -> Flow) -> Flow {
        let number = self.assignment.values[value.0];
        let mut row = mem::take(&mut self.rows[number]);
        row.unwritten.clear();
        let filled = fill(self, &mut row);
        self.rows[number] = row;
        filled
    }

    fn branch(
        &mut self,
        condition: Value,
        then: &[Stmt],
        otherwise: &[Stmt],
        active: &mut Threads,
    ) -> Flow {
        self.use_value(condition, active)?;
        let row = self.row(condition);
        let first = row.get(active[0]);
        if row.is_uniform() || active.iter().all(|&thread| row.bits[thread] == first) {
            return self.list(if first != 0 { then } else { otherwise }, active);
        }
        let mut others = Vec::from_iter(active.extract_if(.., |thread| row.bits[*thread] == 0));
        self.list(then, active)?;
        self.list(otherwise, &mut others)?;
        active.append(&mut others);
        active.sort();
        Ok(())
    }

    fn rejoin(&mut self, label: Label, active: &mut Threads) {
        if !self.waiting[label.0].is_empty() {
            active.append(&mut self.waiting[label.0]);
            active.sort();
        }
    }

    fn barrier(&mut self, site: SiteId, active: &[usize]) -> Flow {
        if active.len() < self.threads {
            return Err(self.stranded(site, active));
        }
        if self.in_debug {
            return Ok(());
        }
        self.order.pass_barrier();
        self.settle_shared()
    }

    fn collective(
        &mut self,
        op: CollectiveOp,
        operand: Value,
        row: &mut Row,
        active: &[usize],
    ) -> Flow {
        let (ty, operand) = (self.kernel.type_of(operand), self.row(operand));
        let values = row.columns();
        active.iter().for_each(|&thread| values[thread] = operand.get(thread));
        let by = |op| move |a, b| arithmetic::binary(op, ty, a, b);
        let result = match op {
            CollectiveOp::Sum => collective::reduce(values, by(BinaryOp::Add)),
            CollectiveOp::Min => collective::reduce(values, by(BinaryOp::Min)),
            CollectiveOp::Max => collective::reduce(values, by(BinaryOp::Max)),
            CollectiveOp::Broadcast(from) => values[self.row(from).get(0) as usize],
            CollectiveOp::Warps(_) => unreachable!("it is a warp call"),
            CollectiveOp::ExclusiveSum => {
                collective::exclusive_sum(values, by(BinaryOp::Add));
                return Ok(());
            }
        };
        row.set_uniform(result);
        Ok(())
    }

    fn check(&mut self, check: Check, site: SiteId, shown: &[Value], active: &[usize]) -> Flow {
        let (a, b) = match check {
            Check::Below(a, b) | Check::AtMost(a, b) | Check::NoOverflow(a, b) => (a, b),
            Check::NonZero(a) | Check::True(a) => (a, a),
        };
        self.use_value(a, active)?;
        self.use_value(b, active)?;
        let (ty, a, b) = (self.kernel.type_of(a), self.row(a), self.row(b));
        let different = if a.is_uniform() && b.is_uniform() { &active[..1] } else { active };
        let fails =
            |thread: &&usize| !arithmetic::holds(check, ty, a.get(**thread), b.get(**thread));
        let Some(&thread) = different.iter().find(fails) else { return Ok(()) };
        let mut stop = self.stop(site, thread, None);
        if matches!(check, Check::Below(..) | Check::AtMost(..)) {
            (stop.record.index, stop.record.len) = (a.get(thread), b.get(thread));
        }
        for (word, value) in stop.record.words.iter_mut().zip(shown) {
            *word = self.row(*value).get(thread);
        }
        Err(stop)
    }

    fn set(&mut self, var: Var, value: Value, active: &[usize]) {
        let rows = [self.assignment.vars[var.0], self.assignment.values[value.0]];
        let [var, value] = self.rows.get_disjoint_mut(rows).expect("both are alive");
        if value.is_uniform() && active.len() == var.owners {
            var.set_uniform(value.bits[0]);
        } else {
            if var.is_uniform() {
                let bits = var.bits[0];
                var.columns().fill(bits);
            }
            active.iter().for_each(|&thread| var.bits[thread] = value.get(thread));
        }
        if !(var.unwritten.is_empty() && value.unwritten.is_empty()) {
            active.iter().for_each(|&thread| var.set_unwritten(thread, value.unwritten(thread)));
        }
    }

    fn evaluate(&self, ty: Scalar, expr: &Expr, out: &mut Row, active: &[usize]) {
        // A macro, since an unoptimised build would otherwise make several calls for each thread.
        macro_rules! map {
            (|$($operand:ident),*| $result:expr) => {{
                $(let $operand: &Row = $operand;)*
                let mask = $($operand.mask)|*;
                let (mut thread, last) = (active[0] & mask, active[active.len() - 1] & mask);
                out.mask = mask;
                let out = &mut out.bits[..=last];
                $(let $operand = (&$operand.bits[..], $operand.mask);)*
                while thread <= last {
                    $(let $operand = $operand.0[thread & $operand.1];)*
                    out[thread] = $result;
                    thread += 1;
                }
            }};
        }
        let type_of = |value| self.kernel.type_of(value);
        match *expr {
            Expr::Literal(bits) => out.set_uniform(bits),
            Expr::Builtin(builtin, axis) => self.builtin(builtin, axis, out),
            Expr::Len(mem) => out.set_uniform(self.stores[mem.0].len as u64),
            Expr::Read(var) => {
                let a = &self.rows[self.assignment.vars[var.0]];
                map!(|a| a)
            }
            Expr::Bitcast(a) | Expr::Word(a) => {
                let a = self.row(a);
                map!(|a| a)
            }
            Expr::Unary(op, a) => {
                let a = self.row(a);
                map!(|a| arithmetic::unary(op, ty, a))
            }
            Expr::Binary(op, a, b) => {
                let (a, b) = (self.row(a), self.row(b));
                map!(|a, b| arithmetic::binary(op, ty, a, b))
            }
            Expr::Compare(op, a, b) => {
                let (ty, a, b) = (type_of(a), self.row(a), self.row(b));
                map!(|a, b| arithmetic::compare(op, ty, a, b) as u64)
            }
            Expr::MulAdd(a, b, c) => {
                let (a, b, c) = (self.row(a), self.row(b), self.row(c));
                map!(|a, b, c| arithmetic::mul_add(ty, a, b, c))
            }
            Expr::Select(condition, a, b) => {
                let (condition, a, b) = (self.row(condition), self.row(a), self.row(b));
                map!(|condition, a, b| if condition != 0 { a } else { b })
            }
            Expr::Cast(a) => {
                let (from, a) = (type_of(a), self.row(a));
                map!(|a| arithmetic::cast(from, ty, a))
            }
            Expr::Constant(_) | Expr::Load(_) | Expr::LoadIf(..) => {
                unreachable!("none is left by now")
            }
        }
    }

    fn builtin(&self, builtin: Builtin, axis: usize, out: &mut Row) {
        let (first, varies) = match builtin {
            Builtin::GlobalIdx => (self.block_idx[axis] * self.block[axis], true),
            Builtin::ThreadIdx => (0, true),
            Builtin::BlockIdx => (self.block_idx[axis], false),
            Builtin::BlockDim => (self.block[axis], false),
            Builtin::GridDim => (self.grid[axis], false),
            Builtin::LaneIdx | Builtin::WarpIdx => {
                let is_lane = builtin == Builtin::LaneIdx;
                for (thread, column) in out.columns().iter_mut().enumerate() {
                    *column = if is_lane { thread % WARP } else { thread / WARP } as u64;
                }
                return;
            }
        };
        if !varies || self.block[axis] == 1 {
            return out.set_uniform(first as u64);
        }
        for (column, position) in out.columns().iter_mut().zip(&self.positions) {
            *column = (first + position[axis]) as u64;
        }
    }

    /// Marks a result as unwritten where it depends on an operand that is. That is no fault yet: a
    /// cheap branch is evaluated whether or not it is taken.
    #[inline]
    fn carry_unwritten(&self, expr: &Expr, out: &mut Row, active: &[usize]) {
        let (a, b, c) = match *expr {
            Expr::Read(var) => {
                return out.unwritten.clone_from(&self.rows[self.assignment.vars[var.0]].unwritten);
            }
            Expr::Unary(_, a) | Expr::Cast(a) | Expr::Bitcast(a) | Expr::Word(a) => (a, a, a),
            Expr::Binary(_, a, b) | Expr::Compare(_, a, b) => (a, b, b),
            Expr::MulAdd(a, b, c) | Expr::Select(a, b, c) => (a, b, c),
            _ => return,
        };
        let (is_bool, a, b, c) =
            (self.kernel.type_of(a) == Scalar::Bool, self.row(a), self.row(b), self.row(c));
        if a.unwritten.is_empty() && b.unwritten.is_empty() && c.unwritten.is_empty() {
            return;
        }
        for &thread in active {
            let first = a.unwritten(thread);
            let is = |truth: bool| is_bool && first.is_none() && a.get(thread) == u64::from(truth);
            let unwritten = match *expr {
                Expr::Select(..) if is(true) => b.unwritten(thread),
                Expr::Select(..) if is(false) => c.unwritten(thread),
                Expr::Binary(BinaryOp::And, ..) if is(false) => None,
                Expr::Binary(BinaryOp::Or, ..) if is(true) => None,
                _ => (first.or(b.unwritten(thread)).or(c.unwritten(thread)))
                    .map(|origin| Unwritten { is_changed: true, ..origin }),
            };
            out.set_unwritten(thread, unwritten);
        }
    }
}
