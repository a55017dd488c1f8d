//! One instruction's modifiers and operands, as the decoder consumes them.

use super::Result;
use crate::ptx::softfloat::Direction;
use crate::ptx::syntax::{self, Operand, Space, Type};

/// Modifiers are removed as they are understood. Any left at the end make the instruction unknown.
pub struct Instruction<'a> {
    pub name: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: &'a [Operand<'a>],
    pub used_bytes: u64,
}

impl<'a> Instruction<'a> {
    pub fn new(source: &'a syntax::Instruction<'a>) -> Self {
        let mut parts = source.opcode.split('.');
        let name = parts.next().unwrap_or_default();
        Self {
            name,
            modifiers: parts.collect(),
            operands: &source.operands,
            used_bytes: source.used_bytes,
        }
    }

    /// Removes the first modifier that `read` makes something of.
    pub fn take<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, value) = modifiers.find_map(|(index, text)| Some((index, read(text)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.one_of(&[name]).is_some()
    }

    pub fn one_of(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take(|text| names.contains(&text).then_some(text))
    }

    pub fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take(|text| choices.iter().find(|(name, _)| *name == text).map(|choice| choice.1))
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.take(Type::named).ok_or_else(|| "it lacks a known type".into())
    }

    pub fn space(&mut self) -> Space {
        self.take(Space::named).unwrap_or(Space::Generic)
    }

    pub fn direction(&mut self) -> Option<Direction> {
        use Direction::{Down, Nearest, Up, Zero};
        self.choice(&[("rn", Nearest), ("rz", Zero), ("rm", Down), ("rp", Up)])
    }

    /// Drops ordering, scope and cache hints: every access here is ordered and coherent.
    pub fn ignore_memory_hints(&mut self) {
        const HINTS: &[&str] = &[
            "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "cta", "gl",
            "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt",
        ];
        let is_cache_policy = |text: &str| text.starts_with("L1::") || text.starts_with("L2::");
        self.modifiers.retain(|text| !HINTS.contains(text) && !is_cache_policy(text));
    }

    pub fn exactly<const N: usize>(&self) -> Result<&'a [Operand<'a>; N]> {
        self.operands.try_into().map_err(|_| format!("it takes {N} operands"))
    }
}

/// The elements of a vector operand, or a scalar alone.
pub fn elements<'a>(operand: &'a Operand<'a>) -> &'a [Operand<'a>] {
    match operand {
        Operand::List(items) => items,
        scalar => std::slice::from_ref(scalar),
    }
}
