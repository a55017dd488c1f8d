//! Walking and extending the IR.

use std::collections::BTreeSet;

use super::{
    AtomicOp, BinaryOp, Builtin, Check, CollectiveOp, Expr, Kernel, Label, Len, Mem, Memory, Named,
    Place, Scalar, SiteId, Space, Step, Stmt, Table, Value, Var, WARP, WarpOp,
};

/// Visits every statement, outer ones first.
pub fn walk<'a>(stmts: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in stmts {
        visit(stmt);
        for list in stmt.lists() {
            walk(list, visit);
        }
    }
}

/// The same, to change them. The lists inside a statement are visited as it was left.
pub fn walk_mut(stmts: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in stmts {
        visit(stmt);
        for list in stmt.lists_mut() {
            walk_mut(list, visit);
        }
    }
}

/// Keeps the statements, at any depth, that pass the test. It visits them in the order of [`walk`].
pub fn retain(stmts: &mut Vec<Stmt>, test: &mut impl FnMut(&mut Stmt) -> bool) {
    stmts.retain_mut(|stmt| {
        let is_kept = test(stmt);
        if is_kept {
            stmt.lists_mut().for_each(|list| retain(list, test));
        }
        is_kept
    });
}

/// Whether a statement at any depth passes the test.
pub fn any_stmt(stmts: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    stmts.iter().any(|stmt| test(stmt) || stmt.lists().any(|list| any_stmt(list, test)))
}

/// The labels outside these statements that they break to.
pub fn escapes(stmts: &[Stmt]) -> BTreeSet<Label> {
    let (mut inner, mut targets) = (BTreeSet::new(), BTreeSet::new());
    walk(stmts, &mut |stmt| match stmt {
        Stmt::Block(label, _) | Stmt::Loop(label, _) => _ = inner.insert(*label),
        Stmt::Break(label) if !inner.contains(label) => _ = targets.insert(*label),
        _ => {}
    });
    targets
}

impl Stmt {
    /// The statement lists directly inside.
    pub fn lists(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        let lists = match self {
            Stmt::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Stmt::Block(_, body) | Stmt::Loop(_, body) | Stmt::Debug(body) => [Some(body), None],
            _ => [None, None],
        };
        lists.into_iter().flatten()
    }

    /// The same, to be changed.
    pub fn lists_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let lists = match self {
            Stmt::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Stmt::Block(_, body) | Stmt::Loop(_, body) | Stmt::Debug(body) => [Some(body), None],
            _ => [None, None],
        };
        lists.into_iter().flatten()
    }

    /// The value that this statement defines.
    pub fn defines(&self) -> Option<Value> {
        match self {
            Stmt::Let(value, _)
            | Stmt::Atomic { old: value, .. }
            | Stmt::Collective { result: value, .. }
            | Stmt::Warp { result: value, .. } => Some(*value),
            _ => None,
        }
    }

    /// The same, to be changed.
    pub fn defines_mut(&mut self) -> Option<&mut Value> {
        match self {
            Stmt::Let(value, _)
            | Stmt::Atomic { old: value, .. }
            | Stmt::Collective { result: value, .. }
            | Stmt::Warp { result: value, .. } => Some(value),
            _ => None,
        }
    }

    /// The place that it loads from or stores to.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Stmt::Let(_, Expr::Load(place) | Expr::LoadIf(_, place))
            | Stmt::Store(place, _)
            | Stmt::Atomic { place, .. } => Some(place),
            _ => None,
        }
    }

    /// Whether the whole block meets at it.
    pub fn is_barrier(&self) -> bool {
        matches!(self, Stmt::Barrier(_) | Stmt::Collective { .. })
    }

    /// Whether the whole warp meets at it, and not the block.
    pub fn is_warp_call(&self) -> bool {
        matches!(self, Stmt::SyncWarp(_) | Stmt::Warp { .. })
    }

    /// Whether it is a warp call, or holds one.
    pub fn has_warp_call(&self) -> bool {
        any_stmt(std::slice::from_ref(self), &Stmt::is_warp_call)
    }

    /// Whether other threads take part in it.
    pub fn is_meeting(&self) -> bool {
        self.is_barrier() || self.is_warp_call()
    }

    /// Whether other threads' stores may have to be seen after it.
    pub fn orders_accesses(&self) -> bool {
        self.is_barrier() || matches!(self, Stmt::SyncWarp(_) | Stmt::Fence)
    }

    /// The values that it uses itself, apart from the lists inside.
    pub fn operands(&self) -> Vec<Value> {
        match self {
            Stmt::If(condition, ..) => vec![*condition],
            Stmt::Block(..) | Stmt::Loop(..) | Stmt::Debug(_) => Vec::new(),
            _ => self.clone().operands_mut().into_iter().map(|value| *value).collect(),
        }
    }

    /// The same, to be changed.
    pub fn operands_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Stmt::Let(_, expr) => match expr {
                Expr::Load(place) => place.indices_mut(),
                Expr::LoadIf(condition, place) => {
                    [condition].into_iter().chain(place.indices_mut()).collect()
                }
                Expr::Unary(_, a) | Expr::Cast(a) | Expr::Bitcast(a) | Expr::Word(a) => vec![a],
                Expr::Binary(_, a, b) | Expr::Compare(_, a, b) => vec![a, b],
                Expr::MulAdd(a, b, c) | Expr::Select(a, b, c) => vec![a, b, c],
                _ => Vec::new(),
            },
            Stmt::Set(_, a) | Stmt::If(a, ..) => vec![a],
            Stmt::Check(Check::NonZero(a) | Check::True(a), _, shown) => {
                [a].into_iter().chain(shown).collect()
            }
            Stmt::Check(
                Check::Below(a, b) | Check::AtMost(a, b) | Check::NoOverflow(a, b),
                _,
                shown,
            ) => [a, b].into_iter().chain(shown).collect(),
            Stmt::Collective {
                operand: a,
                op: CollectiveOp::Broadcast(b) | CollectiveOp::Warps(WarpOp::Shuffle(_, b)),
                ..
            }
            | Stmt::Warp { operand: a, op: WarpOp::Shuffle(_, b), .. } => vec![a, b],
            Stmt::Collective { operand, .. } | Stmt::Warp { operand, .. } => vec![operand],
            Stmt::Store(place, value) => {
                let mut operands = place.indices_mut();
                operands.push(value);
                operands
            }
            Stmt::Atomic { op, place, operand, .. } => {
                let mut operands = place.indices_mut();
                operands.push(operand);
                if let AtomicOp::CompareExchange(expected) = op {
                    operands.push(expected);
                }
                operands
            }
            _ => Vec::new(),
        }
    }
}

impl Expr {
    /// Whether the result is only promised to within some ulps.
    pub fn is_transcendental(&self) -> bool {
        match self {
            Expr::Unary(op, _) => op.is_transcendental(),
            Expr::Binary(op, ..) => {
                matches!(op, BinaryOp::Powf | BinaryOp::Atan2 | BinaryOp::Hypot)
            }
            _ => false,
        }
    }
}

impl Place {
    /// The values among its steps.
    pub fn indices(&self) -> impl Iterator<Item = Value> {
        self.path.iter().filter_map(|step| match step {
            Step::Index(index) => Some(*index),
            Step::Field(_) => None,
        })
    }

    fn indices_mut(&mut self) -> Vec<&mut Value> {
        let steps = self.path.iter_mut();
        steps
            .filter_map(|step| if let Step::Index(index) = step { Some(index) } else { None })
            .collect()
    }
}

impl Memory {
    /// Its bytes, if it is a table of a specialised kernel.
    pub fn table(&self) -> Option<&[u8]> {
        if let Space::Table(Table::Known(bytes)) = &self.space { Some(&bytes.0) } else { None }
    }
}

impl Check {
    /// The values that it tests.
    pub fn operands(self) -> Vec<Value> {
        Stmt::Check(self, SiteId(0), Vec::new()).operands()
    }
}

impl Kernel {
    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Scalar {
        self.values[value.0].ty
    }

    /// Where a memory lives.
    pub fn space_of(&self, mem: Mem) -> &Space {
        &self.memories[mem.0].space
    }

    /// Whether the memory holds the same values throughout the launch.
    pub fn is_read_only(&self, mem: Mem) -> bool {
        matches!(
            self.space_of(mem),
            Space::Param | Space::Table(_) | Space::Global { writable: false }
        )
    }

    /// Whether each thread has the memory to itself.
    pub fn is_private(&self, mem: Mem) -> bool {
        matches!(self.space_of(mem), Space::Private)
    }

    /// The block's size along an axis, if it is fixed and known.
    pub fn known_block(&self, axis: usize) -> Option<u64> {
        match self.block.as_ref()?[axis] {
            Len::Known(len) => Some(len),
            Len::Symbolic(_) => None,
        }
    }

    /// The threads in its block, if that is fixed and known.
    pub fn known_threads(&self) -> Option<u64> {
        (0..3).map(|axis| self.known_block(axis)).product()
    }

    /// The fewest lanes that one of its warps may have.
    pub fn fewest_lanes(&self) -> u64 {
        match self.known_threads() {
            Some(threads) => (threads - 1) % WARP as u64 + 1,
            None if self.is_warp_wide => WARP as u64,
            None => 1,
        }
    }

    /// Whether it has a warp call, or asks for a thread's lane or warp.
    pub fn has_warps(&self) -> bool {
        any_stmt(&self.body, &|stmt| {
            stmt.is_warp_call()
                || matches!(
                    stmt,
                    Stmt::Let(_, Expr::Builtin(Builtin::LaneIdx | Builtin::WarpIdx, _))
                )
        })
    }

    /// Adds the statements that count the lanes of a thread's warp, as a `usize`.
    pub fn define_lanes(&mut self, stmts: &mut Vec<Stmt>) -> Value {
        let is_whole = self.fewest_lanes() == WARP as u64;
        let mut define = |expr| self.define(Scalar::Usize, expr, stmts);
        let most = define(Expr::Literal(WARP as u64));
        if is_whole {
            return most;
        }
        let [x, y, z] = [0, 1, 2].map(|axis| define(Expr::Builtin(Builtin::BlockDim, axis)));
        let plane = define(Expr::Binary(BinaryOp::Mul, x, y));
        let threads = define(Expr::Binary(BinaryOp::Mul, plane, z));
        let warp = define(Expr::Builtin(Builtin::WarpIdx, 0));
        let before = define(Expr::Binary(BinaryOp::Mul, warp, most));
        let left = define(Expr::Binary(BinaryOp::Sub, threads, before));
        define(Expr::Binary(BinaryOp::Min, left, most))
    }

    /// Adds a value, for a statement to define.
    pub fn fresh_value(&mut self, ty: Scalar) -> Value {
        self.values.push(Named { ty, name: None });
        Value(self.values.len() - 1)
    }

    /// Adds a value, and to `stmts` the statement that defines it.
    pub fn define(&mut self, ty: Scalar, expr: Expr, stmts: &mut Vec<Stmt>) -> Value {
        let value = self.fresh_value(ty);
        stmts.push(Stmt::Let(value, expr));
        value
    }

    /// Adds a variable, for a statement to declare.
    pub fn fresh_var(&mut self, ty: Scalar, name: &str) -> Var {
        self.vars.push(Named { ty, name: Some(name.into()) });
        Var(self.vars.len() - 1)
    }

    /// Lets `change` alter each statement, inner ones first, and add others in front of it.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Self, &mut Stmt, &mut Vec<Stmt>)) {
        fn list(
            kernel: &mut Kernel,
            stmts: &mut Vec<Stmt>,
            change: &mut impl FnMut(&mut Kernel, &mut Stmt, &mut Vec<Stmt>),
        ) {
            for mut stmt in std::mem::take(stmts) {
                stmt.lists_mut().for_each(|inner| list(kernel, inner, change));
                change(kernel, &mut stmt, stmts);
                stmts.push(stmt);
            }
        }
        let mut body = std::mem::take(&mut self.body);
        list(self, &mut body, change);
        self.body = body;
    }

    /// Adds a label.
    pub fn fresh_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Whether it has a type or a constant that rustc has yet to give.
    pub fn is_generic(&self) -> bool {
        !self.type_params.is_empty() || !self.symbols.is_empty()
    }

    /// The file and line of a site.
    pub fn location(&self, site: SiteId) -> (&str, u32) {
        let site = &self.sites[site.0];
        (&self.files[site.file], site.line)
    }

    /// The expression that defines each value; none for atomics, collectives and warp calls.
    pub fn definitions(&self) -> Vec<Option<Expr>> {
        let mut definitions = vec![None; self.values.len()];
        walk(&self.body, &mut |stmt| {
            if let Stmt::Let(value, expr) = stmt {
                definitions[value.0] = Some(expr.clone());
            }
        });
        definitions
    }
}

/// Something that is a thread's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    /// A value.
    Value(Value),
    /// A variable.
    Var(Var),
    /// A private array.
    Array(Mem),
}

impl Node {
    /// What a statement gives a value to, if that is the thread's own.
    pub fn written_by(stmt: &Stmt, kernel: &Kernel) -> Option<Node> {
        match stmt {
            Stmt::Declare(var) | Stmt::Set(var, _) => Some(Node::Var(*var)),
            Stmt::DeclareArray(mem) => Some(Node::Array(*mem)),
            Stmt::Store(place, _) if kernel.is_private(place.mem) => Some(Node::Array(place.mem)),
            _ => stmt.defines().map(Node::Value),
        }
    }

    /// What of the thread's own a statement reads, apart from the lists inside it.
    pub fn read_by(stmt: &Stmt, kernel: &Kernel) -> impl Iterator<Item = Node> + use<> {
        let storage = match stmt {
            Stmt::Let(_, Expr::Read(var)) => Some(Node::Var(*var)),
            Stmt::Let(_, Expr::Load(place)) if kernel.is_private(place.mem) => {
                Some(Node::Array(place.mem))
            }
            _ => None,
        };
        stmt.operands().into_iter().map(Node::Value).chain(storage)
    }
}
