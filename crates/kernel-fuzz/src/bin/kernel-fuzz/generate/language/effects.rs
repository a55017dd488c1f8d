//! Operands that change the variables which their neighbours read.

use super::{Generator, Ty};

/// The names in one probe. Its variables are the `u32` `count` and the `[u32; 3]` `list`.
#[derive(Clone)]
struct State {
    bump: String,
    /// Set while an element of the list is borrowed.
    is_list_lent: bool,
}

impl Generator {
    pub(super) fn probe_effects(&mut self) {
        let state = State { bump: self.bump_function(), is_list_lent: false };
        let (count, element) = (self.any_word(), self.any_word());
        self.line(format!("let (mut count, mut list) = ({count}, [{element}, 5, 9]);"));
        for _ in 0..2 {
            let statement = self.effect(&state, 2);
            self.line(statement);
        }
        let value = self.operand(&state, 3);
        self.line(format!("let value = {value};"));
        self.record("(value + 3 * count + 5 * list[0] + 7 * list[1] + 11 * list[2])", Ty::U32);
    }

    /// A `u32`.
    fn operand(&mut self, state: &State, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.rng.u8(..5) {
                0 | 1 => format!("{}(&mut count)", state.bump),
                2 => format!("list[{}]", self.rng.u8(..3)),
                _ => "count".into(),
            };
        };
        let (a, b) = (self.operand(state, depth), self.lesser_operand(state, depth));
        match self.rng.u8(..13) {
            0 | 1 => format!("({a} {} {b})", self.pick(&["-", "*", "^", "<<"])),
            2 => format!("(({a} {} {b}) as u32)", self.pick(&["<", "==", ">="])),
            3 => {
                format!("((({a} % 2 == 0) {} ({b} % 3 > 0)) as u32)", self.pick(&["&&", "||", "&"]))
            }
            4 => format!("{a}.{}({b})", self.pick(&["wrapping_sub", "rotate_left", "min"])),
            5 => format!("u32::wrapping_sub({a}, {b})"),
            6 => format!("list[{a} as usize % 3]"),
            7 => format!("[{a}, {b}, count][count as usize % 3]"),
            8 => format!("({{ list }})[{a} as usize % 3]"),
            9 => format!("({{ let (x, y, z) = ({a}, list, {b}); x - y[1] * z }})"),
            10 => format!("(if {a} % 2 == 0 {{ {b} }} else {{ count }})"),
            _ => format!("({{ {} {b} }})", self.effect(state, depth)),
        }
    }

    fn lesser_operand(&mut self, state: &State, depth: u32) -> String {
        let depth = self.rng.u32(..=depth);
        self.operand(state, depth)
    }

    /// A statement.
    fn effect(&mut self, state: &State, depth: u32) -> String {
        let (value, op) = (self.operand(state, depth), self.pick(&["=", "+=", "-=", "*=", "^="]));
        if state.is_list_lent {
            return format!("count {op} {value};");
        }
        let index = format!("{} as usize % 3", self.lesser_operand(state, depth));
        match self.rng.u8(..8) {
            0 | 1 => format!("count {op} {value};"),
            2 | 3 => format!("list[{index}] {op} {value};"),
            4 => format!(
                "(list[{index}], count, list[count as usize % 3]) = ({value}, list[0], count);"
            ),
            5 => format!("list = [list[2], {value}, list[0]];"),
            // With a reference on the right this is a call, whose left side comes first.
            6 => {
                let lent = State { is_list_lent: true, ..state.clone() };
                format!("list[{index}] += &{{ {} }};", self.operand(&lent, depth))
            }
            _ => format!("{{ let at = {index}; list.swap(at, count as usize % 3); }}"),
        }
    }
}
