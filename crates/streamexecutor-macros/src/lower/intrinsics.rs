//! The functions of the prelude that have no body.

use quote::quote_spanned;

use super::builder::{FLOATS, NUMBERS};
use super::object::Object;
use super::patterns::UNNAMED_SHARED;
use super::{Flow, Lowering};
use crate::ir::{
    AtomicOp, BinaryOp, Builtin, Check, CollectiveOp, Expr, Layout, Scalar, SiteKind, Space, Stmt,
    UnaryOp, Value,
};
use crate::resolve::ty::{Family, Ty, classify};
use crate::resolve::{FunctionId, PRELUDE};

const UNARY: &[UnaryOp] = {
    use UnaryOp::*;
    &[
        Abs,
        CountOnes,
        LeadingZeros,
        TrailingZeros,
        ReverseBits,
        SwapBytes,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        Round,
        RoundTiesEven,
        Exp,
        Exp2,
        ExpM1,
        Ln,
        Log2,
        Log10,
        Ln1p,
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Tanh,
        Cbrt,
    ]
};

const BINARY: &[BinaryOp] = {
    use BinaryOp::*;
    &[Min, Max, SaturatingAdd, SaturatingSub, Copysign, Powf, Atan2, Hypot]
};

impl Lowering<'_> {
    /// The result of a call, or `None` if the function is to be inlined.
    pub(super) fn intrinsic(
        &mut self,
        id: FunctionId,
        generics: &[Ty],
        arguments: &[Object],
    ) -> Flow<Option<Object>> {
        let function = &self.program.functions[id.0];
        let (name, has_body) =
            (function.syntax.sig.ident.to_string(), function.syntax.block.is_some());
        if self.program.module_of(function.scope) != PRELUDE {
            return Ok(None);
        }
        if let ("pow", [Object::Value(base), Object::Value(exponent)]) = (&*name, arguments)
            && let Some(exponent) = self.literal(*exponent)
        {
            return Ok(Some(Object::Value(self.power(*base, exponent)?)));
        }
        if let ("clone" | "cloned" | "fill", [ty]) = (&*name, generics) {
            self.require_plain_clone(ty)?;
        }
        if has_body {
            return Ok(None);
        }
        let output = self.program.signature(id)?.output.substitute(generics);
        let result = match (&*name, arguments, generics) {
            ("sync_threads", ..) => {
                let site = self.site(SiteKind::Barrier, String::new());
                self.emit(Stmt::Barrier(site));
                Object::unit()
            }
            ("global_idx", ..) => self.position(Builtin::GlobalIdx),
            ("thread_idx", ..) => self.position(Builtin::ThreadIdx),
            ("block_idx", ..) => self.position(Builtin::BlockIdx),
            ("block_dim", ..) => self.position(Builtin::BlockDim),
            ("grid_dim", ..) => self.position(Builtin::GridDim),
            ("shared", _, [ty]) => self.shared(ty)?,
            ("default" | "zeroed", ..) => {
                if name == "default" {
                    self.require_derived("Default", &output)?;
                }
                self.model(&output).and_then(|model| self.zeroed(&model))?
            }
            ("clone", [original], _) => self.clone_of(&self.deref(original)?)?,
            (_, [iterator, rest @ ..], _) if iterator.is_iterator() => {
                self.adapter(&name, iterator, rest)?
            }
            (_, [target, rest @ ..], _) if let Some(op) = name.strip_prefix("atomic_") => {
                Object::Value(self.atomic(op, target, rest)?)
            }
            (_, [slice @ Object::Ref(_), rest @ ..], _) => self.slice_method(&name, slice, rest)?,
            _ => {
                let values = arguments.iter().map(|argument| self.scalar(argument));
                let (values, ty) = (values.collect::<Flow<Vec<_>>>()?, self.scalar_type(&output)?);
                Object::Value(self.number_method(&name, &values, ty)?)
            }
        };
        Ok(Some(result))
    }

    fn position(&mut self, builtin: Builtin) -> Object {
        let axis = |axis| Object::Value(self.define(Scalar::Usize, Expr::Builtin(builtin, axis)));
        Object::Fields((0..3).map(axis).collect())
    }

    fn shared(&mut self, ty: &Ty) -> Flow<Object> {
        match self.program.layout(ty)? {
            None | Some(Layout::Slice(_)) => {
                self.fail("shared memory holds plain data: numbers, structs and arrays of them")
            }
            Some(layout) => {
                let mem = self.memory(UNNAMED_SHARED.to_owned(), Space::Shared, layout);
                self.cells(ty, mem, &[]).map(Object::borrowed)
            }
        }
    }

    fn slice_method(&mut self, name: &str, slice: &Object, rest: &[Object]) -> Flow<Object> {
        let array = self.as_array(slice)?;
        match (name, rest) {
            ("len", []) => self.len(&array).map(Object::Value),
            ("iter" | "iter_mut", []) => self.elements(slice),
            ("get_unchecked" | "get_unchecked_mut", [index]) => {
                let index =
                    self.scalar(index).and_then(|index| self.expect(index, Scalar::Usize))?;
                self.debug_index(index, |this| this.len(&array))?;
                self.element(&array, index).map(Object::borrowed)
            }
            (_, [size]) => self.pieces(name, array, size),
            _ => self.fail(format!("slices have no `{name}`")),
        }
    }

    fn number_method(&mut self, name: &str, values: &[Value], ty: Scalar) -> Flow<Value> {
        match (name, values) {
            (_, &[value]) if let Some(&op) = UNARY.iter().find(|op| op.name() == name) => {
                // The bit counts are `u32`s in Rust.
                self.unary(op, value).and_then(|result| self.cast(result, ty))
            }
            (_, &[a, b]) if let Some(&op) = BINARY.iter().find(|op| op.name() == name) => {
                self.binary(op, a, b)
            }
            ("mul_add", &[a, b, c]) => {
                self.operands(name, FLOATS, values)?;
                Ok(self.define(self.type_of(a), Expr::MulAdd(a, b, c)))
            }
            ("to_bits" | "from_bits", &[value]) => {
                match (classify(self.type_of(value)).1, classify(ty).1) {
                    (from, to @ 16..) if from == to => Ok(self.define(ty, Expr::Bitcast(value))),
                    _ => self.fail("this needs a concrete float type"),
                }
            }
            (_, &[operand, ref rest @ ..]) => self.collective(name, operand, rest),
            _ => self.fail(format!("numbers have no `{name}`")),
        }
    }

    /// By squaring, in the order that Rust's `powi` multiplies in.
    fn power(&mut self, mut base: Value, mut exponent: i128) -> Flow<Value> {
        let (ty, mut product) = (self.type_of(base), None);
        while exponent > 0 {
            if exponent % 2 == 1 {
                product = Some(product.map_or(Ok(base), |p| self.binary(BinaryOp::Mul, p, base))?);
            }
            exponent /= 2;
            base = self.binary(BinaryOp::Mul, base, base)?;
        }
        product.map_or_else(|| self.associated(ty, "ONE", ty), Ok)
    }

    fn collective(&mut self, name: &str, operand: Value, rest: &[Value]) -> Flow<Value> {
        let ty = self.operands(name, NUMBERS, &[operand])?;
        let op = match (name, rest) {
            ("block_sum", []) => CollectiveOp::Sum,
            ("block_min", []) => CollectiveOp::Min,
            ("block_max", []) => CollectiveOp::Max,
            ("block_exclusive_sum", []) => CollectiveOp::ExclusiveSum,
            ("block_broadcast", &[thread]) => {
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
        let values = rest.iter().map(|value| self.scalar(value)).collect::<Flow<Vec<_>>>()?;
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
