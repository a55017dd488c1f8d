//! The calls of the `thread` module.

use quote::quote_spanned;

use super::builder::NUMBERS;
use super::object::Object;
use super::patterns::UNNAMED_SHARED;
use super::{Flow, Lowering};
use crate::ir::{
    AtomicOp, BinaryOp, Builtin, Check, CollectiveOp, Expr, Layout, Pick, Scalar, SiteKind, Space,
    Stmt, Value, WARP, WarpOp,
};
use crate::resolve::ty::{Family, Ty, classify};

impl Lowering<'_> {
    pub(super) fn thread_call(
        &mut self,
        name: &str,
        generics: &[Ty],
        arguments: &[Object],
    ) -> Flow<Object> {
        Ok(match (name, arguments, generics) {
            ("sync_threads", ..) => {
                let site = self.site(SiteKind::Barrier, String::new());
                self.emit(Stmt::Barrier(site));
                Object::unit()
            }
            ("sync_warp", ..) => {
                let site = self.site(SiteKind::Barrier, String::new());
                self.emit(Stmt::SyncWarp(site));
                Object::unit()
            }
            ("fence", ..) => {
                self.emit(Stmt::Fence);
                Object::unit()
            }
            ("lane_idx", ..) => {
                Object::Value(self.define(Scalar::Usize, Expr::Builtin(Builtin::LaneIdx, 0)))
            }
            ("warp_idx", ..) => {
                Object::Value(self.define(Scalar::Usize, Expr::Builtin(Builtin::WarpIdx, 0)))
            }
            ("global_idx", ..) => self.position(Builtin::GlobalIdx),
            ("thread_idx", ..) => self.position(Builtin::ThreadIdx),
            ("block_idx", ..) => self.position(Builtin::BlockIdx),
            ("block_dim", ..) => self.position(Builtin::BlockDim),
            ("grid_dim", ..) => self.position(Builtin::GridDim),
            ("shared", _, [ty]) => self.shared(ty)?,
            (_, [target, rest @ ..], _) if let Some(op) = name.strip_prefix("atomic_") => self
                .for_each_target(target, &|this, target| {
                    let old = this.atomic(op, target, rest)?;
                    Ok(if op == "store" { Object::unit() } else { Object::Value(old) })
                })?,
            _ => {
                let values =
                    arguments.iter().map(|it| self.scalar(it)).collect::<Flow<Vec<_>>>()?;
                Object::Value(match name.strip_suffix("_of_warp") {
                    Some(name) => self.warp_call(name, values[0], &values[1..])?,
                    None => self.collective(name, values[0], &values[1..])?,
                })
            }
        })
    }

    fn position(&mut self, builtin: Builtin) -> Object {
        let axis = |axis| Object::Value(self.define(Scalar::Usize, Expr::Builtin(builtin, axis)));
        Object::Fields((0..3).map(axis).collect())
    }

    fn shared(&mut self, ty: &Ty) -> Flow<Object> {
        match self.program.layout(ty)? {
            None if let Err(Some(flaw)) = self.program.measure(ty) => Err(flaw.into()),
            None | Some(Layout::Slice(_)) => {
                self.fail("shared memory holds plain data: numbers, structs and arrays of them")
            }
            Some(layout) => {
                let spare = self.spare_shared(&layout);
                let mem = spare.unwrap_or_else(|| {
                    self.memory(UNNAMED_SHARED.to_owned(), Space::Shared, layout)
                });
                self.program.note_instances(ty)?;
                self.shared.push(mem);
                self.cells(ty, mem, &[]).map(Object::borrowed)
            }
        }
    }

    fn collective(&mut self, name: &str, operand: Value, rest: &[Value]) -> Flow<Value> {
        let ty = self.operands("block_*", NUMBERS, &[operand])?;
        let op = match (name, rest) {
            ("sum_of_block", []) => CollectiveOp::Sum,
            ("min_of_block", []) => CollectiveOp::Min,
            ("max_of_block", []) => CollectiveOp::Max,
            ("exclusive_sum_of_block", []) => CollectiveOp::ExclusiveSum,
            ("broadcast_of_block", &[thread]) => {
                let [x, y, z] = [0, 1, 2]
                    .map(|axis| self.define(Scalar::Usize, Expr::Builtin(Builtin::BlockDim, axis)));
                let plane = self.binary(BinaryOp::Mul, x, y)?;
                let threads = self.binary(BinaryOp::Mul, plane, z)?;
                self.check(Check::Below(self.expect(thread, Scalar::Usize)?, threads));
                CollectiveOp::Broadcast(thread)
            }
            _ => return self.fail(format!("numbers have no `{name}`")),
        };
        let (result, site) = (self.new_value(ty), self.site(SiteKind::Barrier, String::new()));
        self.emit(Stmt::Collective { result, op, operand, site });
        Ok(result)
    }

    fn warp_call(&mut self, name: &str, operand: Value, rest: &[Value]) -> Flow<Value> {
        let ty = self.operands("warp_*", NUMBERS, &[operand])?;
        let picks = [Pick::Lane, Pick::Xor, Pick::Up, Pick::Down];
        let op = match (name, rest) {
            ("sum", []) => WarpOp::Sum,
            ("min", []) => WarpOp::Min,
            ("max", []) => WarpOp::Max,
            ("exclusive_sum", []) => WarpOp::ExclusiveSum,
            ("ballot", []) => WarpOp::Ballot,
            (_, &[by]) if let Some(pick) = picks.into_iter().find(|pick| pick.name() == name) => {
                // Any larger number picks no lane either.
                let most = self.integer(Scalar::Usize, WARP as i128);
                let by = self.binary(BinaryOp::Min, by, most)?;
                WarpOp::Shuffle(pick, self.cast(by, Scalar::U32)?)
            }
            _ => return self.fail(format!("a warp has no `{name}`")),
        };
        let (result, site) = (self.new_value(ty), self.site(SiteKind::Barrier, String::new()));
        self.emit(Stmt::Warp { result, op, operand, site });
        Ok(result)
    }

    fn atomic(&mut self, name: &str, target: &Object, rest: &[Object]) -> Flow<Value> {
        let cell = match self.deref(target)? {
            Object::Cell(cell)
                if !matches!(self.kernel.memories[cell.mem.0].space, Space::Private) =>
            {
                cell
            }
            _ => {
                return self.fail(
                    "an atomic needs an element of a slice parameter or of shared memory; for a \
                     thread's own variable, use an assignment",
                );
            }
        };
        if name == "load" && self.kernel.is_read_only(cell.mem) {
            return self.scalar(&Object::Cell(cell));
        }
        let mut values = rest.iter().map(|value| self.scalar(value)).collect::<Flow<Vec<_>>>()?;
        if name == "load" {
            values.push(self.zero(cell.ty)?);
        }
        let (op, operand) = match (name, &values[..]) {
            (_, &[current, new]) => (AtomicOp::CompareExchange(current), new),
            ("add", &[operand]) => (AtomicOp::Add, operand),
            ("sub", &[operand]) => (AtomicOp::Sub, operand),
            ("min", &[operand]) => (AtomicOp::Min, operand),
            ("max", &[operand]) => (AtomicOp::Max, operand),
            ("and", &[operand]) => (AtomicOp::And, operand),
            ("or", &[operand]) => (AtomicOp::Or, operand),
            ("xor", &[operand]) => (AtomicOp::Xor, operand),
            ("swap", &[operand]) => (AtomicOp::Swap, operand),
            ("load", &[ignored]) => (AtomicOp::Load, ignored),
            ("store", &[operand]) => (AtomicOp::Store, operand),
            _ => return self.fail("there is no such atomic"),
        };
        let is_bitwise = matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor);
        let families = if is_bitwise { &[Family::Signed, Family::Unsigned] } else { NUMBERS };
        self.operands(&format!("atomic_{name}"), families, &values)?;
        self.expect(operand, cell.ty)?;
        let too_narrow =
            "atomics work on 32- and 64-bit numbers; use a wider element, such as `u32`";
        match cell.ty {
            Scalar::Generic(index) => {
                let ty = &self.types[index];
                self.assertions.extend(quote_spanned! {self.at.span=>
                    const { ::core::assert!(::core::mem::size_of::<#ty>() >= 4, #too_narrow) };
                });
            }
            ty if classify(ty).1 < 32 => return self.fail(too_narrow),
            _ => {}
        }
        let (place, old) = (self.writable(&cell)?, self.new_value(cell.ty));
        self.emit(Stmt::Atomic { old, op, place, operand });
        Ok(old)
    }
}
