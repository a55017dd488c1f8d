//! Checks that a kernel keeps the rules that passes, writers and the interpreter rely on.

use std::collections::HashSet;
use std::fmt;

use super::{
    AtomicOp, BinaryOp, Check, CollectiveOp, Expr, Kernel, Label, Layout, Len, MAX_BLOCK_THREADS,
    MESSAGE_WORDS, Mem, Memory, Node, Place, Scalar, SiteId, Space, Step, Stmt, Symbol, Table,
    UnaryOp, Value, WarpOp,
};

/// A rule of the IR that a kernel breaks, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(String);

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the IR is invalid: {}", self.0)
    }
}

impl std::error::Error for Invalid {}

type Verdict<T = ()> = Result<T, &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    holds.then_some(()).ok_or(rule)
}

impl Kernel {
    /// Checks its scopes, its types and its numbering. Whether indices are in bounds, and whether
    /// all threads reach its barriers, are matters for [`passes`](crate::passes).
    pub fn validate(&self) -> Result<(), Invalid> {
        let mut validator = Validator {
            kernel: self,
            seen: HashSet::new(),
            visible: HashSet::new(),
            labels: HashSet::new(),
            open: Vec::new(),
            in_debug: None,
        };
        validator.declarations().map_err(|rule| Invalid(rule.into()))?;
        validator.list(&self.body)
    }
}

struct Validator<'a> {
    kernel: &'a Kernel,
    seen: HashSet<Node>,
    visible: HashSet<Node>,
    labels: HashSet<Label>,
    /// The labels that may be broken to.
    open: Vec<Label>,
    /// In a [`Stmt::Debug`], what has been declared in it.
    in_debug: Option<HashSet<Node>>,
}

impl Validator<'_> {
    fn declarations(&self) -> Verdict {
        let kernel = self.kernel;
        kernel.values.iter().chain(&kernel.vars).try_for_each(|named| self.scalar(named.ty))?;
        let has_file = kernel.sites.iter().all(|site| site.file < kernel.files.len());
        require(has_file, "a site names no file")?;
        kernel.block.iter().flatten().try_for_each(|len| self.len(*len))?;
        let known = (0..3).filter_map(|axis| kernel.known_block(axis));
        let threads = known.fold(1, u64::saturating_mul);
        require((1..=MAX_BLOCK_THREADS as u64).contains(&threads), "the block is past its limits")?;
        let is_last = kernel.log.is_none_or(|log| kernel.params.last() == Some(&log));
        require(is_last, "the log is not the last parameter")?;
        let params: HashSet<_> = kernel.params.iter().collect();
        require(params.len() == kernel.params.len(), "a memory is two parameters")?;
        params.iter().try_for_each(|mem| self.memory(**mem).map(drop))?;
        for (number, Memory { space, layout, .. }) in kernel.memories.iter().enumerate() {
            let (is_slice, contents) = match layout {
                Layout::Slice(element) => (true, &**element),
                _ => (false, layout),
            };
            self.layout(contents)?;
            let is_param = params.contains(&Mem(number));
            let fits = match space {
                Space::Param => is_param && !is_slice,
                Space::Global { .. } => is_param && is_slice,
                Space::Shared => is_param == is_slice,
                Space::Private | Space::Table(_) => {
                    !is_param && matches!(layout, Layout::Array(..))
                }
            };
            require(fits, "a memory's layout, or being a parameter, does not suit its space")?;
            match space {
                Space::Table(Table::Symbolic(symbol)) => self.symbol(*symbol)?,
                Space::Table(Table::Known(bytes)) if !kernel.is_generic() => {
                    require(bytes.0.len() == layout.byte_size(), "a table is not of its size")?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn layout(&self, layout: &Layout) -> Verdict {
        match layout {
            Layout::Scalar(ty) => self.scalar(*ty),
            Layout::Array(element, len) => self.len(*len).and(self.layout(element)),
            Layout::Record(record) => record.fields.iter().try_for_each(|f| self.layout(&f.1)),
            Layout::Slice(_) => Err("a slice is part of another layout"),
        }
    }

    fn scalar(&self, ty: Scalar) -> Verdict {
        let is_unknown = matches!(ty, Scalar::Generic(n) if n >= self.kernel.type_params.len());
        require(!is_unknown, "a generic type is no parameter")
    }

    fn len(&self, len: Len) -> Verdict {
        if let Len::Symbolic(symbol) = len { self.symbol(symbol) } else { Ok(()) }
    }

    fn symbol(&self, symbol: Symbol) -> Verdict {
        require(self.kernel.symbols.contains_key(&symbol), "a symbol is not listed")
    }

    fn memory(&self, mem: Mem) -> Verdict<&Memory> {
        self.kernel.memories.get(mem.0).ok_or("there is no such memory")
    }

    fn site(&self, site: SiteId) -> Verdict {
        require(site.0 < self.kernel.sites.len(), "there is no such site")
    }

    fn list(&mut self, stmts: &[Stmt]) -> Result<(), Invalid> {
        let mut declared = Vec::new();
        for (at, stmt) in stmts.iter().enumerate() {
            let blame = |rule| {
                let mut alone = stmt.clone();
                alone.lists_mut().for_each(Vec::clear);
                Invalid(format!("{rule}, in {alone:?}"))
            };
            let is_early_break = matches!(stmt, Stmt::Break(_)) && at + 1 < stmts.len();
            require(!is_early_break, "a break is not last in its list").map_err(blame)?;
            declared.extend(self.stmt(stmt).map_err(blame)?);
            match stmt {
                Stmt::Block(label, body) | Stmt::Loop(label, body) => {
                    self.open.push(*label);
                    self.list(body)?;
                    self.open.pop();
                }
                Stmt::Debug(body) => {
                    let outer =
                        (std::mem::take(&mut self.open), self.in_debug.replace(HashSet::new()));
                    self.list(body)?;
                    (self.open, self.in_debug) = outer;
                }
                _ => stmt.lists().try_for_each(|list| self.list(list))?,
            }
        }
        declared.iter().for_each(|node| _ = self.visible.remove(node));
        Ok(())
    }

    /// Gives what it brings into scope.
    fn stmt(&mut self, stmt: &Stmt) -> Verdict<Option<Node>> {
        let kernel = self.kernel;
        let in_scope = |value| self.visible.contains(&Node::Value(value));
        require(stmt.operands().into_iter().all(in_scope), "a value is not in scope")?;
        let is_listed = stmt.defines().is_none_or(|value| value.0 < kernel.values.len());
        require(is_listed, "there is no such value")?;
        let ty = |value: Value| kernel.type_of(value);
        let mut declared = stmt.defines().map(Node::Value);
        match *stmt {
            Stmt::Let(value, ref expr) => {
                require(self.expr(ty(value), expr)?, "the types do not suit the operation")?;
            }
            Stmt::Declare(var) => {
                require(var.0 < kernel.vars.len(), "there is no such variable")?;
                declared = Some(Node::Var(var));
            }
            Stmt::DeclareArray(mem) => {
                require(self.memory(mem)?.space == Space::Private, "the array is not private")?;
                declared = Some(Node::Array(mem));
            }
            Stmt::Set(var, value) => {
                require(self.visible.contains(&Node::Var(var)), "a variable is not in scope")?;
                self.change(Node::Var(var))?;
                require(kernel.vars[var.0].ty == ty(value), "the variable has another type")?;
            }
            Stmt::Store(ref place, value) => self.store(place, &[value])?,
            Stmt::Check(check, site, ref shown) => {
                self.site(site)?;
                require(self.suits(check), "the types do not suit the check")?;
                let can_show = shown.len() <= MESSAGE_WORDS
                    && shown.iter().all(|value| ty(*value) != Scalar::Bool);
                require(can_show, "a check shows too much, or a `bool`")?;
            }
            Stmt::Atomic { old, op, ref place, operand } => {
                let expected = if let AtomicOp::CompareExchange(value) = op { value } else { old };
                self.store(place, &[old, operand, expected])?;
                let is_bitwise = matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor);
                let suits = ty(old).byte_size().is_none_or(|size| size >= 4)
                    && (is_integer(ty(old)) || !is_bitwise);
                require(suits && !kernel.is_private(place.mem), "the place has no such atomic")?;
            }
            Stmt::If(condition, ..) => {
                require(ty(condition) == Scalar::Bool, "it tests no `bool`")?
            }
            Stmt::Block(label, _) | Stmt::Loop(label, _) => {
                let is_new = label.0 < kernel.labels && self.labels.insert(label);
                require(is_new, "a label is unknown, or is used twice")?;
            }
            Stmt::Break(label) => require(self.open.contains(&label), "it is outside its label")?,
            Stmt::Barrier(site) | Stmt::SyncWarp(site) => self.site(site)?,
            Stmt::Warp { result, op, operand, site }
            | Stmt::Collective { result, op: CollectiveOp::Warps(op), operand, site } => {
                self.site(site)?;
                let suits = is_number(ty(result))
                    && ty(result) == ty(operand)
                    && (op != WarpOp::Ballot || ty(result) == Scalar::U32)
                    && op.picker().is_none_or(|by| ty(by) == Scalar::U32);
                require(suits, "the types do not suit the warp call")?;
            }
            Stmt::Collective { result, op, operand, site } => {
                self.site(site)?;
                let suits = is_number(ty(result))
                    && ty(result) == ty(operand)
                    && !matches!(op, CollectiveOp::Broadcast(from) if ty(from) != Scalar::Usize);
                require(suits, "the types do not suit the collective")?;
            }
            Stmt::Fence | Stmt::Gate | Stmt::Debug(_) => {}
        }
        if let Some(node) = declared {
            require(self.seen.insert(node), "it is defined twice")?;
            self.visible.insert(node);
            self.in_debug.iter_mut().for_each(|own| _ = own.insert(node));
        }
        Ok(declared)
    }

    fn change(&self, node: Node) -> Verdict {
        let is_allowed = self.in_debug.as_ref().is_none_or(|own| own.contains(&node));
        require(is_allowed, "a debug check changes what is outside it")
    }

    fn store(&self, place: &Place, values: &[Value]) -> Verdict {
        let ty = self.place(place)?;
        require(!self.kernel.is_read_only(place.mem), "the memory is read-only")?;
        self.change(Node::Array(place.mem))?;
        let suits = values.iter().all(|value| self.kernel.type_of(*value) == ty);
        require(suits, "the place has another type")
    }

    fn place(&self, place: &Place) -> Verdict<Scalar> {
        let memory = self.memory(place.mem)?;
        self.site(place.site)?;
        let in_scope =
            memory.space != Space::Private || self.visible.contains(&Node::Array(place.mem));
        require(in_scope, "an array is not in scope")?;
        let is_usize = |index| self.kernel.type_of(index) == Scalar::Usize;
        require(place.indices().all(is_usize), "an index is no `usize`")?;
        let follow = |layout, step: &Step| Layout::try_after(layout, *step);
        match place.path.iter().try_fold(&memory.layout, follow) {
            Some(Layout::Scalar(ty)) => Ok(*ty),
            _ => Err("the path does not lead to a scalar"),
        }
    }

    fn suits(&self, check: Check) -> bool {
        let ty = |value| self.kernel.type_of(value);
        match check {
            Check::Below(a, b) | Check::AtMost(a, b) => [ty(a), ty(b)] == [Scalar::Usize; 2],
            Check::NonZero(b) => is_number(ty(b)),
            Check::NoOverflow(a, b) => is_number(ty(a)) && ty(a) == ty(b),
            Check::True(condition) => ty(condition) == Scalar::Bool,
        }
    }

    /// Whether the expression can have this type.
    fn expr(&self, result: Scalar, expr: &Expr) -> Verdict<bool> {
        let ty = |value| self.kernel.type_of(value);
        let is_bits = is_integer(result) || result == Scalar::Bool;
        let may_be_float = result.is_float() || matches!(result, Scalar::Generic(_));
        Ok(match *expr {
            Expr::Literal(bits) => {
                let width = if result == Scalar::Bool {
                    Some(1)
                } else {
                    result.byte_size().map(|n| 8 * n)
                };
                width.is_some_and(|width| u128::from(bits) >> width == 0)
            }
            Expr::Constant(symbol) => self.symbol(symbol).map(|()| true)?,
            Expr::Builtin(_, axis) => axis < 3 && result == Scalar::Usize,
            Expr::Len(mem) => {
                matches!(self.memory(mem)?.layout, Layout::Slice(_)) && result == Scalar::Usize
            }
            Expr::Read(var) => {
                require(self.visible.contains(&Node::Var(var)), "a variable is not in scope")?;
                self.kernel.vars[var.0].ty == result
            }
            Expr::Load(ref place) => self.place(place)? == result,
            Expr::LoadIf(condition, ref place) => {
                self.place(place)? == result
                    && ty(condition) == Scalar::Bool
                    && !self.kernel.is_private(place.mem)
            }
            Expr::Unary(op, a) => {
                use UnaryOp::*;
                let suits = match op {
                    Neg | Abs => is_number(result),
                    Not => is_bits,
                    CountOnes | LeadingZeros | TrailingZeros | ReverseBits | SwapBytes => {
                        is_integer(result)
                    }
                    _ => may_be_float,
                };
                suits && ty(a) == result
            }
            Expr::Binary(op, a, b) => {
                use BinaryOp::*;
                let suits = match op {
                    Add | Sub | Mul => is_number(result) || result == Scalar::F16,
                    Div | Rem | Min | Max => is_number(result),
                    And | Or | Xor => is_bits,
                    MulHigh => result == Scalar::U32,
                    Shl | Shr | SaturatingAdd | SaturatingSub => is_integer(result),
                    Copysign | Powf | Atan2 | Hypot => may_be_float,
                };
                suits && [ty(a), ty(b)] == [result; 2]
            }
            Expr::Compare(_, a, b) => result == Scalar::Bool && is_number(ty(a)) && ty(a) == ty(b),
            Expr::MulAdd(a, b, c) => may_be_float && [a, b, c].map(ty) == [result; 3],
            Expr::Select(condition, a, b) => {
                [condition, a, b].map(ty) == [Scalar::Bool, result, result]
            }
            Expr::Cast(a) => match (ty(a), result) {
                (from, to) if from == to => true,
                (Scalar::Bool, to) => is_integer(to),
                (Scalar::F16 | Scalar::Bf16, other) | (other, Scalar::F16 | Scalar::Bf16) => {
                    other == Scalar::F32
                }
                (_, to) => to != Scalar::Bool,
            },
            Expr::Bitcast(a) => {
                result.byte_size() > Some(1) && ty(a).byte_size() == result.byte_size()
            }
            Expr::Word(a) => result == Scalar::U64 && ty(a) != Scalar::Bool,
        })
    }
}

fn is_integer(ty: Scalar) -> bool {
    ty.int_bits().is_some()
}

/// Whether it has arithmetic.
fn is_number(ty: Scalar) -> bool {
    !matches!(ty, Scalar::Bool | Scalar::F16 | Scalar::Bf16)
}
