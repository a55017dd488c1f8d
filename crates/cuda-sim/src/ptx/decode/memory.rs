//! Loads, stores, atomics and address conversions.

use super::Result;
use super::builder::{Builder, SINK, ZERO};
use super::float::{from_single, pack_pair, single};
use super::instruction::{Instruction, elements};
use crate::ptx::program::{Access, Op, Slot, Wide};
use crate::ptx::softfloat::{Direction, Format, Rounding};
use crate::ptx::syntax::{Operand, Space, Type};

/// A 16-bit float sum. An atomic add has no third operand, so that slot holds the format.
fn add_halves(old: u64, value: u64, code: u64, _: u64) -> u64 {
    let format = Format::unpack(code);
    Rounding(format, Direction::Nearest).fma(format.widen(old), 1.0, format.widen(value))
}

fn add_singles(old: u64, value: u64, _: u64, is_global: u64) -> u64 {
    // The ISA has this flush subnormals in global memory and keep them in shared memory.
    let flush = |bits| if is_global == 1 { Format::F32.flush(bits) } else { bits };
    flush(from_single(single(flush(old)) + single(flush(value))))
}

fn update(operation: &str, ty: Type) -> Result<Wide> {
    Ok(match (operation, ty) {
        ("add", Type::Float(Format::F32)) => add_singles,
        ("add", Type::Float(Format::F64)) => {
            |a, b, _, _| (f64::from_bits(a) + f64::from_bits(b)).to_bits()
        }
        ("add", Type::Float(_)) => add_halves,
        ("add", Type::Pair(_)) => |a, b, code, _| {
            pack_pair(add_halves(a >> 16, b >> 16, code, 0), add_halves(a, b, code, 0))
        },
        ("add", _) => |a, b, _, _| a.wrapping_add(b),
        ("and", _) => |a, b, _, _| a & b,
        ("or", _) => |a, b, _, _| a | b,
        ("xor", _) => |a, b, _, _| a ^ b,
        ("exch", _) => |_, b, _, _| b,
        ("cas", _) => for_integer!(ty, T => |a, b, c, _| if a as T == b as T { c } else { a }),
        ("min", _) => for_integer!(ty, T => |a, b, _, _| (a as T).min(b as T) as u64),
        ("max", _) => for_integer!(ty, T => |a, b, _, _| (a as T).max(b as T) as u64),
        ("inc", Type::Unsigned(32)) => |a, b, _, _| if a as u32 >= b as u32 { 0 } else { a + 1 },
        ("dec", Type::Unsigned(32)) => {
            |a, b, _, _| if a == 0 || a as u32 > b as u32 { b } else { a - 1 }
        }
        _ => return Err("the operation does not suit the type".into()),
    })
}

impl<'a> Builder<'a, '_> {
    /// The space, base and offset of `[name+offset]`.
    fn address(&mut self, operand: &Operand<'a>, stated: Space) -> Result<(Space, Slot, i64)> {
        let Operand::Address(inner) = operand else { return Err("it needs an address".into()) };
        let (base, known, offset) = match **inner {
            Operand::Name(name, offset) => {
                let (base, known) = self.value(name)?;
                (base, known, offset)
            }
            Operand::Integer(absolute) => (ZERO, None, absolute as i64),
            _ => return Err("the address is malformed".into()),
        };
        let space = match (stated, known) {
            (Space::Generic, Some(known)) | (Space::Param, Some(known @ Space::Local)) => known,
            (Space::Param, None) if !self.is_kernel => Space::Local,
            (_, Some(known)) if known != stated => {
                return Err("the variable is in another space".into());
            }
            _ => stated,
        };
        Ok((space, base, offset))
    }

    pub fn load_or_store(&mut self, it: &mut Instruction<'a>) -> Result {
        it.ignore_memory_hints();
        let (ty, lanes) = (it.ty()?, it.choice(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1));
        let [first, second] = it.exactly()?;
        let is_store = it.name == "st";
        let (address, values) = if is_store { (first, second) } else { (second, first) };
        let (space, mut base, offset) = self.address(address, it.space())?;
        if elements(values).len() != usize::from(lanes) {
            return Err(format!("it needs {lanes} values"));
        }
        if lanes > 1 && !is_store {
            // An early element may overwrite the register that holds the address.
            base = self.compute([base, ZERO], |a, _| a);
        }
        let size = ty.bytes();
        let mut access = Access { space, size, align: size * lanes, base, offset };
        for (lane, value) in elements(values).iter().enumerate() {
            let op = if is_store {
                Op::Store { from: self.source(value, ty)?, access }
            } else {
                Op::Load { signed: matches!(ty, Type::Signed(_)), to: self.target(value)?, access }
            };
            if is_store || it.used_bytes >> (lane * usize::from(size)) & ((1 << size) - 1) != 0 {
                self.emit(op);
            }
            (access.align, access.offset) = (size, access.offset.wrapping_add(size.into()));
        }
        Ok(())
    }

    /// `atom`, and `red`, which has no result.
    pub fn atomic(&mut self, it: &mut Instruction<'a>) -> Result {
        it.ignore_memory_hints();
        it.flag("noftz");
        let names = ["add", "and", "or", "xor", "exch", "cas", "min", "max", "inc", "dec"];
        let (operation, ty) = (it.one_of(&names).ok_or("it needs an operation")?, it.ty()?);
        let (to, operands) = match it.operands {
            [to, rest @ ..] if it.name == "atom" => (self.target(to)?, rest),
            all => (SINK, all),
        };
        let (address, value, third) = match (operands, operation == "cas", ty) {
            ([at, value, new], true, _) => (at, value, self.source(new, ty)?),
            ([at, value], false, Type::Float(format) | Type::Pair(format)) => {
                (at, value, self.constant(format as u64))
            }
            ([at, value], false, _) => (at, value, ZERO),
            _ => return Err("it has the wrong number of operands".into()),
        };
        let (space, base, offset) = self.address(address, it.space())?;
        let address = self.adjust(base, offset as u64, u64::wrapping_add);
        let (from, apply) = ([self.source(value, ty)?, third], update(operation, ty)?);
        self.emit(Op::Atomic { space, size: ty.bytes(), to, address, from, apply });
        Ok(())
    }

    /// `cvta` and `isspacep`.
    pub fn address_space(&mut self, it: &mut Instruction<'a>) -> Result {
        let (to, [address, ..]) = self.operands(it, Type::Unsigned(64), 1)?;
        let window = it.space().window();
        if it.name == "isspacep" {
            let window = self.constant(window);
            self.binary(to, [address, window], |a, window| {
                (Space::of(a).window() == window).into()
            });
        } else if it.ty()? == Type::Unsigned(64) {
            let step = self.constant(if it.flag("to") { window.wrapping_neg() } else { window });
            self.binary(to, [address, step], u64::wrapping_add);
        } else {
            return Err("addresses have 64 bits".into());
        }
        Ok(())
    }
}
