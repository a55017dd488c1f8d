//! Expressions and places.

use super::Dialect;
use super::prelude::Number;
use super::writer::Writer;
use crate::kernel::{
    BinaryOp, Builtin, CompareOp, Expr, Layout, Node, Place, Scalar, Space, Step, UnaryOp, Value,
    names,
};

impl Writer<'_> {
    pub fn type_of(&self, value: Value) -> &'static str {
        self.kernel.type_of(value).rust_name()
    }

    pub fn literal(&self, ty: Scalar, bits: u64) -> String {
        match Number::named(ty.rust_name()) {
            Some(number) if self.dialect == Dialect::Cuda => number.expression(bits),
            Some(number) => number.literal(bits, self.dialect),
            None => bits.to_string(),
        }
    }

    /// A literal is written where it is used.
    pub fn value(&self, value: Value) -> String {
        match self.analysed.definitions[value.0] {
            Some(Expr::Literal(bits)) => self.literal(self.kernel.type_of(value), bits),
            _ => self.name(Node::Value(value)),
        }
    }

    /// The bits of a number, zero-extended to a `u64`.
    pub fn word(&self, value: Value) -> String {
        // An untyped literal in a message is an `f64`, which the device need not have.
        if let Some(Expr::Literal(bits)) = self.analysed.definitions[value.0] {
            return self.literal(Scalar::U64, bits);
        }
        let bits = 8 * self.kernel.type_of(value).byte_size().expect("the kernel is specialised");
        let unsigned = self.call(&format!("bitcast_u{bits}"), &[value]);
        if bits == 64 { unsigned } else { format!("se_cast_u64_u{bits}({unsigned})") }
    }

    pub fn place(&self, place: &Place) -> String {
        let memory = &self.kernel.memories[place.mem.0];
        let (mut text, mut layout) = (self.memory(place.mem), &memory.layout);
        for step in &place.path {
            text += &match (*step, layout) {
                (Step::Index(index), _) => format!("[{}]", self.value(index)),
                (Step::Field(field), Layout::Record(record)) => {
                    format!(".{}", Self::field_name(record, field))
                }
                (Step::Field(_), _) => unreachable!("only a record has fields"),
            };
            layout = layout.after(*step);
        }
        text
    }

    /// The qualifier of a pointer to the place.
    pub fn address_space(&self, place: &Place) -> &'static str {
        match self.kernel.space_of(place.mem) {
            Space::Shared => self.syntax.shared_pointer,
            _ => self.syntax.global,
        }
    }

    /// A call to the prelude's function for an operation on the first operand's type.
    pub fn call(&self, op: &str, operands: &[Value]) -> String {
        let ty = self.type_of(operands[0]);
        let operands: Vec<_> = operands.iter().map(|operand| self.value(*operand)).collect();
        format!("se_{op}_{ty}({})", operands.join(", "))
    }

    pub fn expr(&self, value: Value, expr: &Expr) -> String {
        let (ty, c_type) = (self.kernel.type_of(value), self.type_of(value));
        let infix = |a, op, b| format!("{} {op} {}", self.value(a), self.value(b));
        match *expr {
            Expr::Literal(_) => self.value(value),
            Expr::Constant(_) => unreachable!("the kernel is specialised"),
            Expr::Builtin(Builtin::BlockDim, axis)
                if let Some(len) = self.kernel.known_block(axis) =>
            {
                len.to_string()
            }
            Expr::Builtin(builtin, axis) => {
                (self.syntax.builtin)(builtin, axis, self.kernel.known_block(axis))
            }
            Expr::Len(mem) => format!("{}_len", names::of_memory(self.kernel, mem)),
            Expr::Read(var) => self.name(Node::Var(var)),
            Expr::Load(ref place) if self.hazards.is_volatile(value, place, self.kernel) => {
                format!("*(volatile {}{c_type}*)&{}", self.address_space(place), self.place(place))
            }
            Expr::Load(ref place) => self.place(place),
            Expr::LoadIf(condition, ref place) => {
                let space = match self.kernel.space_of(place.mem) {
                    Space::Global { writable: false } | Space::Table(_) => "constant",
                    Space::Global { .. } => "global",
                    _ => "shared",
                };
                format!("se_if_{space}_{c_type}({}, &{})", self.value(condition), self.place(place))
            }
            Expr::Unary(UnaryOp::Not, a) if ty == Scalar::Bool => format!("!{}", self.value(a)),
            Expr::Unary(op, a) => self.call(op.name(), &[a]),
            Expr::Binary(BinaryOp::Sub, most, least)
                if let [Some(Expr::Binary(BinaryOp::Max, a, b)), Some(least)] =
                    [most, least].map(|it| self.analysed.definitions[it.0].clone())
                    && least == Expr::Binary(BinaryOp::Min, a, b)
                    && self.dialect == Dialect::Cuda
                    && ty.int_bits().is_some_and(|bits| bits <= 32) =>
            {
                self.call("abs_diff", &[a, b])
            }
            Expr::Binary(op, a, b) => {
                // C's own operators serve where they neither overflow nor promote to a signed type.
                // Those of `f32` go by the prelude, which has Rusticl to mind.
                let wraps = self.analysed.hints.exact.contains(&value)
                    || ty == Scalar::F64
                    || ty.is_unsigned() && ty.int_bits() >= Some(32);
                match op {
                    BinaryOp::Add if wraps => infix(a, "+", b),
                    BinaryOp::Sub if wraps => infix(a, "-", b),
                    BinaryOp::Mul if wraps => infix(a, "*", b),
                    BinaryOp::Div if ty == Scalar::F64 => infix(a, "/", b),
                    BinaryOp::And => infix(a, "&", b),
                    BinaryOp::Or => infix(a, "|", b),
                    BinaryOp::Xor => infix(a, "^", b),
                    _ => self.call(op.name(), &[a, b]),
                }
            }
            Expr::Compare(op, a, b) => {
                let op = match op {
                    CompareOp::Eq => "==",
                    CompareOp::Ne => "!=",
                    CompareOp::Lt => "<",
                    CompareOp::Le => "<=",
                    CompareOp::Gt => ">",
                    CompareOp::Ge => ">=",
                };
                infix(a, op, b)
            }
            Expr::MulAdd(a, b, c) => self.call("mul_add", &[a, b, c]),
            // So do this and the widening of a narrow integer.
            Expr::Select(condition, a, b) if ty == Scalar::I8 => {
                format!(
                    "se_select_{c_type}({}, {}, {})",
                    self.value(condition),
                    self.value(a),
                    self.value(b)
                )
            }
            Expr::Select(condition, a, b) => {
                format!("{} ? {}", self.value(condition), infix(a, ":", b))
            }
            Expr::Cast(a) => {
                let from = self.kernel.type_of(a);
                let rounds_a_long = from.int_bits() == Some(64) && ty == Scalar::F32;
                let is_plain = from == Scalar::Bool
                    || from.int_bits() >= Some(32)
                        && (ty.is_float() && !rounds_a_long || ty.int_bits().is_some());
                match is_plain {
                    true => format!("({c_type}){}", self.value(a)),
                    false => self.call(&format!("cast_{c_type}"), &[a]),
                }
            }
            Expr::Bitcast(a) => self.call(&format!("bitcast_{c_type}"), &[a]),
            Expr::Word(a) => self.word(a),
        }
    }
}
