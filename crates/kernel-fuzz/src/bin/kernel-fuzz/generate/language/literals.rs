//! Literals without a suffix, whose type is settled by something else, or by nothing.

use super::{Generator, Ty};

impl Generator {
    pub(super) fn probe_literals(&mut self) {
        for _ in 0..3 {
            let ty =
                if self.chance(25) { self.pick(&[Ty::F32, Ty::F64]) } else { self.integer_type() };
            if self.chance(40) { self.cast_literal(ty) } else { self.settle_later(ty) }
        }
    }

    /// An expression of literals, whose value depends on the width that they get.
    fn untyped(&mut self, is_float: bool) -> String {
        if is_float {
            return self.pick(&["0.1", "(0.1 * 3.0)", "(16777217.0 - 1.5)", "(1.0 / 3.0)"]).into();
        }
        let shift = self.any_below(40);
        match self.rng.u8(..6) {
            0 => "0x1_8000_8080".into(),
            1 => "(!0)".into(),
            2 => format!("(0x55 << {shift})"),
            3 => format!("(!0x10 >> {shift})"),
            4 => "(100 * 100 * 100 * 100 * 100 / 7)".into(),
            _ => "3_000_000_200".into(),
        }
    }

    /// The value inside expressions that may or may not pass an expected type on to it.
    fn disguised(&mut self, mut value: String, is_float: bool) -> String {
        for _ in 0..self.rng.u8(..3) {
            let (other, choice) = (self.untyped(is_float), self.any_below(3));
            value = match self.rng.u8(..10) {
                0 | 1 => format!("({{ {value} }})"),
                2 => format!("(if {choice} > 0 {{ {value} }} else {{ {other} }})"),
                3 => format!("(match {choice} {{ 0 => {other}, _ => {value} }})"),
                4 => format!("({{ let inner = {value}; inner }})"),
                5 => format!("[{value}, {other}, {other}][{choice}]"),
                6 => format!("({value}, 0).0"),
                7 => format!("(loop {{ break {value}; }})"),
                8 => format!("(*&{value})"),
                _ if is_float => format!("(-{value})"),
                _ => format!("(!{value})"),
            };
        }
        value
    }

    fn cast_literal(&mut self, to: Ty) {
        let is_float = self.chance(if to.is_float() { 70 } else { 15 });
        let value = self.untyped(is_float);
        let value = self.disguised(value, is_float);
        self.record(&format!("({value} as {to})"), to);
    }

    fn settle_later(&mut self, ty: Ty) {
        let (name, value) = (self.name("v"), self.untyped(ty.is_float()));
        let value = self.disguised(value, ty.is_float());
        self.line(format!("let {name} = {value};"));
        let wide = if ty.is_float() { Ty::F64 } else { Ty::I64 };
        self.record(&format!("({name} as {wide})"), wide);
        let (typed, helper) = (self.literal(ty), self.name("helper"));
        let settler = match self.rng.u8(..10) {
            0 => format!("let _: {ty} = {name};"),
            1 => format!("let _ = {typed} + {name};"),
            2 => format!("let _ = {name} < {typed};"),
            3 => format!("let _ = [{name}, {typed}];"),
            4 => format!("let _ = {typed}.max({name});"),
            5 => format!("let mut sum = {typed}; sum += {name};"),
            6 => {
                self.items.push(format!("fn {helper}<T>(_: &T, _: (T, u8)) {{}}"));
                format!("{helper}(&{name}, ({typed}, 0));")
            }
            // These three leave it to the fallback.
            7 if ty.is_integer() => format!("let _ = {typed} << {name};"),
            8 => format!("let _ = {}::from({name});", if ty.is_float() { "f64" } else { "i64" }),
            _ => return,
        };
        self.line(settler);
    }
}
