//! The printed form of a kernel. It is for people: nothing parses it.
//!
//! Names are those of the generated code. A literal is written where it is used.

use std::collections::HashMap;
use std::fmt::{self, Write};

use super::{
    AtomicOp, Builtin, Check, CollectiveOp, Expr, Kernel, Layout, Len, Mem, Node, Place, Scalar,
    SiteId, Space, Step, Stmt, Table, Value, names, walk,
};

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { kernel: self, literals: HashMap::new() };
        walk(&self.body, &mut |stmt| {
            if let Stmt::Let(value, Expr::Literal(bits)) = *stmt {
                printer.literals.insert(value, bits);
            }
        });
        printer.header(f)?;
        printer.list(f, &self.body, 1)?;
        writeln!(f, "}}")
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    literals: HashMap<Value, u64>,
}

impl Printer<'_> {
    fn header(&self, f: &mut impl Write) -> fmt::Result {
        let kernel = self.kernel;
        write!(f, "kernel {}", kernel.name)?;
        if !kernel.type_params.is_empty() {
            write!(f, "<{}>", kernel.type_params.join(", "))?;
        }
        let params = Vec::from_iter(kernel.params.iter().map(|mem| self.declaration(*mem)));
        write!(f, "({})", params.join(", "))?;
        if let Some(block) = kernel.block {
            write!(f, " block({})", block.map(|len| self.len(len)).join(", "))?;
        }
        if kernel.fast_math {
            write!(f, " fast_math")?;
        }
        writeln!(f, " {{")?;
        for mem in (0..kernel.memories.len()).map(Mem) {
            if !kernel.params.contains(&mem) && !kernel.is_private(mem) {
                writeln!(f, "    {}", self.declaration(mem))?;
            }
        }
        Ok(())
    }

    fn declaration(&self, mem: Mem) -> String {
        let memory = &self.kernel.memories[mem.0];
        let (name, ty) = (names::of_memory(self.kernel, mem), self.layout(&memory.layout));
        match &memory.space {
            Space::Param => format!("{name}: {ty}"),
            Space::Global { writable: false } => format!("{name}: &{ty}"),
            Space::Global { writable: true } => format!("{name}: &mut {ty}"),
            Space::Shared => format!("shared {name}: {ty}"),
            Space::Private => format!("array {name}: {ty}"),
            Space::Table(Table::Known(_)) => format!("table {name}: {ty}"),
            Space::Table(Table::Symbolic(symbol)) => {
                format!("table {name}: {ty} = `{}`", self.kernel.symbols[symbol])
            }
        }
    }

    fn layout(&self, layout: &Layout) -> String {
        match layout {
            Layout::Scalar(ty) => self.scalar(*ty),
            Layout::Array(element, len) => {
                format!("[{}; {}]", self.layout(element), self.len(*len))
            }
            Layout::Record(record) => record.name.clone(),
            Layout::Slice(element) => format!("[{}]", self.layout(element)),
        }
    }

    fn scalar(&self, ty: Scalar) -> String {
        match ty {
            Scalar::Generic(number) => self.kernel.type_params[number].clone(),
            _ => ty.rust_name().into(),
        }
    }

    fn len(&self, len: Len) -> String {
        match len {
            Len::Known(len) => len.to_string(),
            Len::Symbolic(symbol) => format!("`{}`", self.kernel.symbols[&symbol]),
        }
    }

    fn list(&self, f: &mut impl Write, stmts: &[Stmt], depth: usize) -> fmt::Result {
        let indent = "    ".repeat(depth);
        for stmt in stmts.iter().filter(|stmt| !matches!(stmt, Stmt::Let(_, Expr::Literal(_)))) {
            writeln!(f, "{indent}{}", self.stmt(stmt))?;
            match stmt {
                Stmt::If(_, then, otherwise) if !then.is_empty() && !otherwise.is_empty() => {
                    self.list(f, then, depth + 1)?;
                    writeln!(f, "{indent}}} else {{")?;
                    self.list(f, otherwise, depth + 1)?;
                }
                _ => stmt.lists().try_for_each(|list| self.list(f, list, depth + 1))?,
            }
            if stmt.lists().next().is_some() {
                writeln!(f, "{indent}}}")?;
            }
        }
        Ok(())
    }

    /// Its first line.
    fn stmt(&self, stmt: &Stmt) -> String {
        let var = |var| names::of(self.kernel, Node::Var(var));
        let define = |value, text: String| {
            let ty = self.scalar(self.kernel.type_of(value));
            format!("{}: {ty} = {text}", names::of(self.kernel, Node::Value(value)))
        };
        match *stmt {
            Stmt::Let(value, ref expr) => define(value, self.expr(value, expr)),
            Stmt::Declare(own) => {
                format!("var {}: {}", var(own), self.scalar(self.kernel.vars[own.0].ty))
            }
            Stmt::DeclareArray(mem) => self.declaration(mem),
            Stmt::Set(own, value) => format!("set {}, {}", var(own), self.value(value)),
            Stmt::Store(ref place, value) => {
                format!("store {}, {}", self.place(place), self.value(value))
            }
            Stmt::Check(check, site, ref shown) => self.check(check, site, shown),
            Stmt::Atomic { old, op, ref place, operand } => {
                let operands = match op {
                    AtomicOp::CompareExchange(expected) => self.values(&[expected, operand]),
                    _ => self.value(operand),
                };
                define(old, format!("atomic_{} {}, {operands}", op.name(), self.place(place)))
            }
            Stmt::If(condition, ref then, ref otherwise) => {
                let word = if then.is_empty() && !otherwise.is_empty() { "unless" } else { "if" };
                format!("{word} {} {{", self.value(condition))
            }
            Stmt::Block(label, _) => format!("block '{} {{", label.0),
            Stmt::Loop(label, _) => format!("loop '{} {{", label.0),
            Stmt::Break(label) => format!("break '{}", label.0),
            Stmt::Barrier(_) => "barrier".into(),
            Stmt::SyncWarp(_) => "sync_warp".into(),
            Stmt::Fence => "fence".into(),
            Stmt::Gate => "gate".into(),
            Stmt::Collective { result, op, .. } => {
                let group = if matches!(op, CollectiveOp::Warps(_)) { "warps" } else { "block" };
                define(result, format!("{group}_{} {}", op.name(), self.values(&stmt.operands())))
            }
            Stmt::Warp { result, op, .. } => {
                define(result, format!("warp_{} {}", op.name(), self.values(&stmt.operands())))
            }
            Stmt::Debug(_) => "debug {".into(),
        }
    }

    fn check(&self, check: Check, site: SiteId, shown: &[Value]) -> String {
        let test = match check {
            Check::Below(a, b) => format!("{} < {}", self.value(a), self.value(b)),
            Check::AtMost(a, b) => format!("{} <= {}", self.value(a), self.value(b)),
            Check::NonZero(b) => format!("{} != 0", self.value(b)),
            Check::NoOverflow(a, b) => format!("{} / {} fits", self.value(a), self.value(b)),
            Check::True(condition) => self.value(condition),
        };
        let shown = match shown {
            [] => String::new(),
            _ => format!(" showing {}", self.values(shown)),
        };
        format!("check {test}{shown}  // site {}, line {}", site.0, self.kernel.sites[site.0].line)
    }

    fn expr(&self, value: Value, expr: &Expr) -> String {
        let call = |name: &str, operands: &[Value]| format!("{name} {}", self.values(operands));
        match *expr {
            Expr::Literal(bits) => literal(self.kernel.type_of(value), bits),
            Expr::Constant(symbol) => format!("`{}`", self.kernel.symbols[&symbol]),
            Expr::Builtin(builtin @ (Builtin::LaneIdx | Builtin::WarpIdx), _) => {
                builtin.name().into()
            }
            Expr::Builtin(builtin, axis) => format!("{}.{}", builtin.name(), ["x", "y", "z"][axis]),
            Expr::Len(mem) => format!("len {}", names::of_memory(self.kernel, mem)),
            Expr::Read(var) => format!("read {}", names::of(self.kernel, Node::Var(var))),
            Expr::Load(ref place) => format!("load {}", self.place(place)),
            Expr::LoadIf(condition, ref place) => {
                format!("load {} if {}", self.place(place), self.value(condition))
            }
            Expr::Unary(op, a) => call(op.name(), &[a]),
            Expr::Binary(op, a, b) => call(op.name(), &[a, b]),
            Expr::Compare(op, a, b) => call(op.name(), &[a, b]),
            Expr::MulAdd(a, b, c) => call("mul_add", &[a, b, c]),
            Expr::Select(condition, a, b) => call("select", &[condition, a, b]),
            Expr::Cast(a) => call("cast", &[a]),
            Expr::Bitcast(a) => call("bitcast", &[a]),
            Expr::Word(a) => call("word", &[a]),
        }
    }

    fn place(&self, place: &Place) -> String {
        let mut text = names::of_memory(self.kernel, place.mem);
        let mut layout = Some(&self.kernel.memories[place.mem.0].layout);
        for step in &place.path {
            text += &match (*step, layout) {
                (Step::Index(index), _) => format!("[{}]", self.value(index)),
                (Step::Field(field), Some(Layout::Record(record)))
                    if field < record.fields.len() =>
                {
                    format!(".{}", record.fields[field].0)
                }
                (Step::Field(field), _) => format!(".{field}"),
            };
            layout = layout.and_then(|layout| layout.try_after(*step));
        }
        text
    }

    fn value(&self, value: Value) -> String {
        match self.literals.get(&value) {
            Some(bits) => literal(self.kernel.type_of(value), *bits),
            None => names::of(self.kernel, Node::Value(value)),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        Vec::from_iter(values.iter().map(|value| self.value(*value))).join(", ")
    }
}

fn literal(ty: Scalar, bits: u64) -> String {
    match ty {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if ty.int_bits().is_some() => ty.integer(bits).to_string(),
        _ => format!("{bits:#x}"),
    }
}
