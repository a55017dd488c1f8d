//! Integer arithmetic.

use super::Result;
use super::builder::{Builder, CARRY, ZERO};
use super::instruction::Instruction;
use crate::ptx::program::{Binary, Op, Slot, Wide};
use crate::ptx::syntax::Type;

/// Extends a value of this type to 64 bits.
pub fn extension(ty: Type) -> Result<Binary> {
    Ok(for_integer!(ty, T => |a, _| a as T as u64))
}

fn product(it: &mut Instruction, ty: Type) -> Result<Binary> {
    let part = it.one_of(&["lo", "hi", "wide"]);
    Ok(match (it.name.ends_with("24"), part, ty) {
        (false, Some("lo"), _) => u64::wrapping_mul,
        (false, Some("wide"), _) => {
            for_integer!(ty, T => |a, b| (a as T as u64).wrapping_mul(b as T as u64))
        }
        (false, Some("hi"), _) => for_integer!(ty, T => |a, b| {
            ((a as T as i128).wrapping_mul(b as T as i128) >> T::BITS) as u64
        }),
        (true, Some("lo"), Type::Signed(32)) => |a, b| (signed_24(a) * signed_24(b)) as u64,
        (true, Some("hi"), Type::Signed(32)) => |a, b| ((signed_24(a) * signed_24(b)) >> 16) as u64,
        (true, Some("lo"), _) => |a, b| (a & 0xFF_FFFF) * (b & 0xFF_FFFF),
        (true, Some("hi"), _) => |a, b| ((a & 0xFF_FFFF) * (b & 0xFF_FFFF)) >> 16,
        _ => return Err("it needs `.lo`, `.hi` or `.wide`".into()),
    })
}

fn signed_24(value: u64) -> i64 {
    (value << 40) as i64 >> 40
}

/// `dp2a`: the halves of `a` times the low bytes of `b`. `signed` is as for [`dot_product`].
fn dot_product_of_halves(a: u64, b: u64, c: u64, signed: u64) -> u64 {
    let term = |i: u64| {
        let (half, byte) = ((a >> (16 * i)) as u16, (b >> (8 * i)) as u8);
        let half = if signed & 1 != 0 { i64::from(half as i16) } else { half.into() };
        half * if signed & 2 != 0 { i64::from(byte as i8) } else { byte.into() }
    };
    c.wrapping_add((term(0) + term(1)) as u64)
}

/// `dp4a`. Bits 0 and 1 of `signed` say whether the bytes of `a` and `b` are.
fn dot_product(a: u64, b: u64, sum: u64, signed: u64) -> u64 {
    let byte = |word: u64, index: u64, signed: bool| {
        let byte = (word >> (8 * index)) as u8;
        if signed { i64::from(byte as i8) } else { i64::from(byte) }
    };
    let products = (0..4).map(|i| byte(a, i, signed & 1 != 0) * byte(b, i, signed & 2 != 0));
    sum.wrapping_add_signed(products.sum())
}

impl<'a> Builder<'a, '_> {
    pub fn integer(&mut self, it: &mut Instruction<'a>, ty: Type) -> Result {
        if matches!(it.name, "addc" | "subc" | "madc") || it.modifiers.contains(&"cc") {
            return self.carry_chain(it, ty);
        }
        let saturate = ty == Type::Signed(32) && matches!(it.name, "add" | "sub") && it.flag("sat");
        let (count, apply): (_, Binary) = match it.name {
            "add" if saturate => (2, |a, b| (a as i32).saturating_add(b as i32) as u64),
            "sub" if saturate => (2, |a, b| (a as i32).saturating_sub(b as i32) as u64),
            "add" => (2, u64::wrapping_add),
            "sub" => (2, u64::wrapping_sub),
            "mul" | "mul24" => (2, product(it, ty)?),
            // Dividing by zero gives an unspecified value, and no trap.
            "div" => for_integer!(ty, T => (2, |a, b| match b as T {
                0 => u64::MAX,
                b => (a as T).wrapping_div(b) as u64,
            })),
            "rem" => for_integer!(ty, T => (2, |a, b| match b as T {
                0 => u64::MAX,
                b => (a as T).wrapping_rem(b) as u64,
            })),
            "min" => for_integer!(ty, T => (2, |a, b| (a as T).min(b as T) as u64)),
            "max" => for_integer!(ty, T => (2, |a, b| (a as T).max(b as T) as u64)),
            "neg" => (1, |a, _| a.wrapping_neg()),
            "abs" => for_integer!(ty, T => (1, |a, _| (a as T).abs_diff(0) as u64)),
            _ => return self.accumulate(it, ty),
        };
        let (to, [a, b, ..]) = self.operands(it, ty, count)?;
        let relu = matches!(it.name, "min" | "max") && ty == Type::Signed(32) && it.flag("relu");
        self.binary(to, [a, b], apply);
        if relu {
            self.binary(to, [to, ZERO], |a, _| (a as i32).max(0) as u64);
        }
        Ok(())
    }

    /// The instructions that add something to their third source.
    fn accumulate(&mut self, it: &mut Instruction<'a>, ty: Type) -> Result {
        if !matches!(it.name, "mad" | "mad24" | "sad" | "dp4a" | "dp2a") {
            return Err("the instruction is unknown".into());
        }
        let (to, [a, b, c, _]) = self.operands(it, ty, 3)?;
        if it.name.starts_with("dp") {
            let is_signed = |ty| u64::from(ty == Type::Signed(32));
            let signed = self.constant(is_signed(ty) | is_signed(it.ty()?) << 1);
            if it.name == "dp4a" {
                self.wide(to, [a, b, c, signed], dot_product);
            } else {
                let b = match it.one_of(&["lo", "hi"]).ok_or("it needs `.lo` or `.hi`")? {
                    "hi" => self.compute([b, ZERO], |b, _| b >> 16),
                    _ => b,
                };
                self.wide(to, [a, b, c, signed], dot_product_of_halves);
            }
        } else if it.name == "mad" && it.flag("lo") {
            self.wide(to, [a, b, c, ZERO], |a, b, c, _| a.wrapping_mul(b).wrapping_add(c));
        } else {
            let term: Binary = match it.name {
                "sad" => for_integer!(ty, T => |a, b| (a as T).abs_diff(b as T) as u64),
                _ => product(it, ty)?,
            };
            let term = self.compute([a, b], term);
            self.binary(to, [term, c], u64::wrapping_add);
        }
        Ok(())
    }

    /// Subtraction adds the complement, so after it the flag means "no borrow". NVRTC's 128-bit
    /// division relies on that when it follows `subc.cc` with `addc`.
    fn carry_chain(&mut self, it: &mut Instruction<'a>, ty: Type) -> Result {
        let count = if it.name.starts_with("mad") { 3 } else { 2 };
        let (to, [a, b, c, _]) = self.operands(it, ty, count)?;
        let terms: [Slot; 2] = match it.name {
            "add" | "addc" => [a, b],
            "sub" | "subc" => [a, self.compute([b, ZERO], |b, _| !b)],
            "mad" | "madc" => [self.compute([a, b], product(it, ty)?), c],
            _ => return Err("it sets no carry".into()),
        };
        let carry_in = match it.name {
            "add" | "mad" => ZERO,
            "sub" => self.constant(1),
            _ => CARRY,
        };
        let (from, sum) = ([terms[0], terms[1], carry_in, ZERO], self.scratch());
        self.wide(sum, from, |a, b, carry, _| a.wrapping_add(b).wrapping_add(carry));
        if it.flag("cc") {
            let carry_out: Wide = for_integer!(Type::Unsigned(ty.bits()), T => |a, b, carry, _| {
                ((a as T as u128 + b as T as u128 + carry as u128) >> T::BITS) as u64
            });
            self.wide(CARRY, from, carry_out);
        }
        self.emit(Op::Move { to, from: sum });
        Ok(())
    }
}
