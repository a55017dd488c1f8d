//! Statements.

use super::writer::Writer;
use crate::kernel::{
    AtomicOp, Check, Expr, Label, Layout, Node, Scalar, SiteId, Space, Step, Stmt, Value, any_stmt,
    names,
};

impl Writer<'_> {
    pub fn list(&mut self, stmts: &[Stmt]) {
        let (leads_out, mut is_marked) = (self.leads_out(stmts), false);
        let mut at = 0;
        while let Some(stmt) = stmts.get(at) {
            if self.pair_of_halves(&stmts[at..]).is_some() {
                at += 2;
                continue;
            }
            if *stmt == Stmt::Gate {
                self.keep_loads_ahead(&stmts[..at], stmts.get(at + 1));
            }
            at += 1;
            let has_access =
                || any_stmt(std::slice::from_ref(stmt), &|stmt| stmt.place().is_some());
            if leads_out && !is_marked && has_access() {
                self.mark_exit();
                is_marked = true;
            }
            self.stmt(stmt);
            // What follows a branch may be moved without what came before it.
            is_marked &= stmt.lists().next().is_none();
        }
    }

    /// Writes the first two statements as one, if they are the same operation on `f16`s.
    fn pair_of_halves(&mut self, stmts: &[Stmt]) -> Option<()> {
        let [Stmt::Let(x, Expr::Binary(op, a, b)), Stmt::Let(y, Expr::Binary(same, c, d)), ..] =
            *stmts
        else {
            return None;
        };
        let are_halves = [x, y].iter().all(|value| self.kernel.type_of(*value) == Scalar::F16);
        (are_halves && op == same && ![c, d].contains(&x)).then_some(())?;
        let (both, [a, b, c, d]) =
            (format!("se_both{}", x.0), [a, b, c, d].map(|half| self.value(half)));
        self.line(format!("const u32 {both} = se_{}_f16x2({a}, {c}, {b}, {d});", op.name()));
        self.define(x, format!("se_low_f16x2({both})"));
        self.define(y, format!("se_high_f16x2({both})"));
        Some(())
    }

    /// A compiler would move loads behind the test of the gate, where they would wait for it.
    fn keep_loads_ahead(&mut self, before: &[Stmt], next: Option<&Stmt>) {
        let loaded = before.iter().filter_map(|stmt| match *stmt {
            Stmt::Let(value, Expr::Load(ref place))
                if matches!(self.kernel.space_of(place.mem), Space::Global { .. }) =>
            {
                Some(value)
            }
            _ => None,
        });
        let needed = match next {
            Some(&Stmt::Store(_, value)) => vec![value],
            _ => loaded.collect(),
        };
        for value in needed {
            self.line(format!("SE_NEED({});", self.value(value)));
        }
    }

    pub fn is_carried(&self, node: Node) -> bool {
        self.schedule.carried.contains(&node) || self.hoisted.contains(&node)
    }

    pub fn define(&mut self, value: Value, text: String) {
        let name = self.name(Node::Value(value));
        self.line(match self.is_carried(Node::Value(value)) {
            true => format!("{name} = {text};"),
            false => format!("const {} {name} = {text};", self.type_of(value)),
        });
    }

    pub fn stmt(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Let(_, Expr::Literal(_)) => {}
            Stmt::Let(value, ref expr) => self.define(value, self.expr(value, expr)),
            Stmt::Declare(var) if !self.is_carried(Node::Var(var)) => {
                let (ty, name) = (self.kernel.vars[var.0].ty, self.name(Node::Var(var)));
                match self.analysed.has_barriers && self.region.is_none() {
                    true => self.declare_carried(ty, &name),
                    // A cheap branch is evaluated even if it is not taken, and may read it unset.
                    false => self.line(format!("{} {name} = 0;", ty.rust_name())),
                }
            }
            Stmt::DeclareArray(mem) if !self.is_carried(Node::Array(mem)) => {
                self.declare_array(mem);
            }
            Stmt::Declare(_) | Stmt::DeclareArray(_) => {}
            Stmt::Set(var, value) => {
                self.line(format!("{} = {};", self.name(Node::Var(var)), self.value(value)))
            }
            Stmt::Store(ref place, value) => {
                self.line(format!("{} = {};", self.place(place), self.value(value)))
            }
            Stmt::Check(check, site, ref shown) => self.check(check, site, shown),
            Stmt::Atomic { old, op, ref place, operand } => {
                let is_shared = matches!(self.kernel.space_of(place.mem), Space::Shared);
                let space = if is_shared { "shared" } else { "global" };
                let expected = match op {
                    AtomicOp::CompareExchange(expected) => format!("{}, ", self.value(expected)),
                    _ => String::new(),
                };
                let (op, ty, place, operand) =
                    (op.name(), self.type_of(old), self.place(place), self.value(operand));
                self.define(old, format!("se_{space}_{op}_{ty}(&{place}, {expected}{operand})"));
            }
            Stmt::If(condition, ref then, ref otherwise) => {
                self.branch(condition, then, otherwise, Self::list)
            }
            Stmt::Block(label, ref body) => self.labelled("{", label, |this| this.list(body)),
            Stmt::Loop(label, ref body) => {
                self.own_loop(label, body, self.analysed.uniformity.is_uniform(stmt))
            }
            Stmt::Break(label) => {
                if self.leaves_marked_loop(label) {
                    self.landings.insert(label);
                }
                self.line(format!("goto end{};", label.0))
            }
            Stmt::SyncWarp(_) => self.line("SE_SYNC_WARP;"),
            Stmt::Warp { result, op, operand, .. } => self.warp_call(result, op, operand),
            Stmt::Fence => self.line("SE_FENCE;"),
            Stmt::Gate => self.line(format!(
                "if (se_closed) {{ {}return; }}",
                if self.hazards.can_fault { "*(volatile u32*)se_gate = se_closed; " } else { "" }
            )),
            Stmt::Barrier(_) | Stmt::Collective { .. } => {
                unreachable!("barriers are in the skeleton")
            }
            Stmt::Debug(_) => unreachable!("an analysed kernel has none"),
        }
    }

    pub fn branch<T>(
        &mut self,
        condition: Value,
        then: &[T],
        otherwise: &[T],
        write: fn(&mut Self, &[T]),
    ) {
        let (not, first, second) =
            if then.is_empty() { ("!", otherwise, then) } else { ("", then, otherwise) };
        self.line(format!("if ({not}{}) {{", self.value(condition)));
        write(self, first);
        if !second.is_empty() {
            self.line("} else {");
            write(self, second);
        }
        self.line("}");
    }

    pub fn labelled(&mut self, opening: &str, label: Label, body: impl FnOnce(&mut Self)) {
        let start = self.text.len();
        self.line(opening);
        self.open.push(label);
        body(self);
        self.open.pop();
        self.line("}");
        if self.text[start..].contains(&format!("goto end{};", label.0)) {
            self.line(format!("end{}:;", label.0));
        }
        if self.landings.remove(&label) {
            self.mark_exit();
        }
    }

    /// Compares in 32 bits where that tells the same. A negative index is beyond a small length either way.
    fn against_length(&self, index: Value, op: &str, len: Value) -> String {
        let small = &self.analysed.hints.small;
        let is_widened = matches!(self.analysed.definitions[index.0], Some(Expr::Cast(a)) if self.kernel.type_of(a).int_bits().is_some_and(|bits| bits <= 32));
        let cut = if (is_widened || small.contains(&index)) && small.contains(&len) {
            "(u32)"
        } else {
            ""
        };
        format!("{cut}{} {op} {cut}{}", self.value(index), self.value(len))
    }

    fn check(&mut self, check: Check, site: SiteId, shown: &[Value]) {
        let (failed, bounds) = match check {
            Check::Below(a, b) => (self.against_length(a, ">=", b), Some((a, b))),
            Check::AtMost(a, b) => (self.against_length(a, ">", b), Some((a, b))),
            Check::NonZero(b) => (self.call("is_zero_divisor", &[b]), None),
            Check::NoOverflow(a, b) => (self.call("division_overflows", &[a, b]), None),
            Check::True(condition) => (format!("!{}", self.value(condition)), None),
        };
        let bounds =
            bounds.map_or("0, 0".into(), |(a, b)| format!("{}, {}", self.value(a), self.value(b)));
        let (record, site, leave) = (self.syntax.fault_args, site.0, self.give_up());
        if shown.is_empty() {
            return self.line(format!(
                "if (SE_RARELY({failed})) {{ se_fault({record}, {site}, {bounds}); {leave} }}"
            ));
        }
        self.line(format!("if (SE_RARELY({failed})) {{"));
        self.line(format!("if (se_begin_fault({record}, {site}, {bounds})) {{"));
        for (number, value) in shown.iter().enumerate() {
            self.line(format!("se_report->words[{number}] = {};", self.word(*value)));
        }
        self.line("se_end_fault(se_report, se_tag);");
        self.line("}");
        self.line(leave);
        self.line("}");
    }

    /// A dead thread has skipped the checks that differ between threads, and one of them may be all
    /// that keeps a uniform load in bounds. If it is out of bounds, the whole block is dead.
    pub fn guard_uniform_load(&mut self, stmt: &Stmt) {
        let Some(place) = stmt.place() else { return };
        let mut layout = &self.kernel.memories[place.mem.0].layout;
        for step in &place.path {
            if let Step::Index(index) = *step {
                let len = match layout {
                    Layout::Array(_, len) => len.known().to_string(),
                    _ => format!("{}_len", names::of_memory(self.kernel, place.mem)),
                };
                self.line(format!("if ({} >= {len}) return;", self.value(index)));
            }
            layout = layout.after(*step);
        }
    }
}
