//! One name with several meanings.

use super::{Generator, Ty};

impl Generator {
    pub(super) fn probe_shadowing(&mut self) {
        match self.rng.u8(..3) {
            0 => self.shadow_constant(),
            1 => self.shadow_function(),
            _ => {
                let first = self.any_word();
                self.line(format!("let x = {first};"));
                self.shadow_local(2);
            }
        }
    }

    /// Rebinds `x`, an integer, in a few ways, and records it after each.
    fn shadow_local(&mut self, depth: u8) {
        for _ in 0..self.rng.u8(1..3) {
            let (ty, n) = (self.integer_type(), self.any_below(3));
            let next = format!("(x as {ty} * 3 + 1)");
            let (opening, closing) = match self.rng.u8(..if depth > 0 { 8 } else { 3 }) {
                0 => (format!("let x = {next};"), None),
                1 => (format!("let (x, y) = ({next}, x); let x = x ^ y as {ty};"), None),
                2 => (format!("let x = {{ let x = {next}; x >> 1 }} ^ x as {ty};"), None),
                3 => ("{".into(), Some("}")),
                4 => (format!("for x in [{next}, x as {ty}] {{"), Some("}")),
                5 => (format!("if let (1.., x) = ({n}, {next}) {{"), Some("}")),
                6 => (format!("if let (0, x) = ({n}, {next}) {{}} else {{"), Some("}")),
                _ => (
                    format!("match ({n}, {next}) {{ (0, x) if x % 2 == 0 => {{}} (_, y) => {{"),
                    Some("}}"),
                ),
            };
            self.line(opening);
            if let Some(closing) = closing {
                self.shadow_local(depth - 1);
                self.line(closing);
            }
            self.record("(!x)", ty);
        }
    }

    fn shadow_constant(&mut self) {
        let (constant, other, helper) = (self.name("C"), self.name("C"), self.name("helper"));
        self.items.push(format!("const {constant}: usize = 2; const {other}: usize = 3;"));
        let mut body = format!("sum = sum * 7 + {constant};");
        for value in 4..self.rng.u8(5..8) {
            let item = match self.rng.u8(..4) {
                0 => format!("use self::{other} as {constant};"),
                1 => String::new(),
                _ => format!("const {constant}: usize = {value};"),
            };
            let reading = match self.rng.u8(..3) {
                0 => format!("[0u8; {constant}].len()"),
                1 => format!("self::{constant}"),
                _ => constant.clone(),
            };
            // An item is in scope in all of its block, before it as well.
            body = format!("{{ sum = sum * 7 + {reading}; {body} {item} }} sum += {constant};");
        }
        let (parameter, argument) = match self.chance(50) {
            true => (format!("<const {constant}: usize>"), "::<9>"),
            false => (String::new(), ""),
        };
        self.items
            .push(format!("fn {helper}{parameter}(mut sum: usize) -> usize {{ {body} sum }}"));
        let start = self.any_below(9);
        self.record(&format!("{helper}{argument}({start})"), Ty::Usize);
    }

    fn shadow_function(&mut self) {
        let (first, second, x) = (self.name("helper"), self.name("helper"), self.any_word());
        self.items.push(format!("fn {first}(a: u32, b: u32) -> u32 {{ a + b }}"));
        self.items.push(format!(
            "fn {second}({first}: u32, b: u32) -> u32 {{ self::{first}({first}, b) * 3 }}"
        ));
        let hider = match self.rng.u8(..4) {
            0 => format!("use self::{second} as {first};"),
            1 => format!("use std::cmp::min as {first};"),
            2 => format!("type {first} = u8;"),
            _ => format!("let {second} = {first}(1, 2);"),
        };
        self.record(&format!("({{ {hider} {first}({x}, 40) }} ^ {first}({x}, 7))"), Ty::U32);
    }
}
