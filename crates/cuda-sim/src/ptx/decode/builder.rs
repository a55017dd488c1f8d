//! Decodes one function: its scopes, slots and labels.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{SystemTime, UNIX_EPOCH};

use super::instruction::Instruction;
use super::{Item, Items, Result, control, literal, place};
use crate::memory::JUNK;
use crate::ptx::Rejection;
use crate::ptx::program::{
    Binary, FIRST_ADDRESS, FUNCTION_BASE, Function, Input, Op, RankInput, Slot, Wide,
};
use crate::ptx::syntax::{self, Operand, Space, Statement, Type};

/// Always holds zero, and stands in for operands that an operation ignores.
pub const ZERO: Slot = 0;
/// Takes results that nobody reads.
pub const SINK: Slot = 1;
/// The carry flag.
pub const CARRY: Slot = 2;
/// The most local memory a thread may have.
const MAX_FRAME: usize = 512 * 1024;

/// What a function refers to, from which a kernel's shared memory is worked out.
#[derive(Default)]
pub struct Reach {
    pub shared: Vec<usize>,
    pub functions: Vec<usize>,
    pub calls_pointers: bool,
}

#[derive(Clone)]
pub enum Symbol<'a> {
    Register(Slot),
    Frame(Range<usize>),
    KernelParam(usize),
    Item(Item),
    Label(u32),
    Targets(&'a [Operand<'a>]),
}

#[derive(Default)]
struct Scope<'a> {
    symbols: HashMap<&'a str, Symbol<'a>>,
    /// Prefixes and counts of numbered registers, which get a slot on first use.
    numbered: Vec<(&'a str, u32)>,
}

pub struct Builder<'a, 'm> {
    items: &'m mut Items<'a>,
    pub function: Function,
    pub reach: Reach,
    pub is_kernel: bool,
    scopes: Vec<Scope<'a>>,
    constants: HashMap<u64, Slot>,
    inputs: HashMap<Input, Slot>,
    /// Scratch slots, and how many the current instruction has taken.
    scratch: (Vec<Slot>, usize),
    labels: Vec<u32>,
    frame_end: usize,
    line: u32,
}

impl<'a, 'm> Builder<'a, 'm> {
    pub fn build(
        items: &'m mut Items<'a>,
        source: &'a syntax::Function<'a>,
    ) -> Result<(Function, Reach), Rejection> {
        let mut builder = Self {
            items,
            function: Function {
                name: source.name.into(),
                slots: vec![0; 3],
                ..Default::default()
            },
            reach: Reach::default(),
            is_kernel: source.is_kernel,
            scopes: Vec::new(),
            constants: HashMap::from([(0, ZERO)]),
            inputs: HashMap::new(),
            scratch: (Vec::new(), 0),
            labels: Vec::new(),
            frame_end: 0,
            line: 1,
        };
        builder.whole(source).map_err(|message| Rejection { line: builder.line, message })?;
        Ok((builder.function, builder.reach))
    }

    fn whole(&mut self, source: &'a syntax::Function<'a>) -> Result {
        self.scopes.push(Scope::default());
        let mut arguments_end = 0;
        for param in &source.params {
            let range = if self.is_kernel {
                let range = place(&mut arguments_end, param);
                self.define(param.name, Symbol::KernelParam(range.start));
                range
            } else {
                self.place_in_frame(param)?
            };
            self.function.params.push(range);
        }
        for result in &source.results {
            let range = self.place_in_frame(result)?;
            self.function.results.push(range);
        }
        if let Some(body) = &source.body {
            self.block(body)?;
        } else if let Some(op) = control::builtin(source.name) {
            self.emit(op);
        }
        self.emit(Op::Return);

        let targets = self.function.ops.iter_mut().filter_map(|op| match op {
            Op::Jump { target } | Op::JumpIf { target, .. } => Some(target),
            _ => None,
        });
        for target in targets.chain(self.function.jump_tables.iter_mut().flatten()) {
            *target = self.labels[*target as usize];
        }
        Ok(())
    }

    fn define(&mut self, name: &'a str, symbol: Symbol<'a>) {
        self.innermost().symbols.insert(name, symbol);
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the parameters' scope is always open")
    }

    fn place_in_frame(&mut self, variable: &syntax::Variable<'a>) -> Result<Range<usize>> {
        let range = place(&mut self.frame_end, variable);
        if range.end > MAX_FRAME {
            return Err(format!("`{}` needs too much local memory", variable.name));
        }
        self.function.frame_size = self.function.frame_size.max(range.end as u32);
        self.define(variable.name, Symbol::Frame(range.clone()));
        Ok(range)
    }

    fn block(&mut self, statements: &'a [Statement<'a>]) -> Result {
        let frame_end = self.frame_end;
        self.scopes.push(Scope::default());
        for statement in statements {
            match statement {
                Statement::Label(name) => {
                    let label = self.new_label();
                    self.define(name, Symbol::Label(label));
                }
                Statement::Targets(name, labels) => self.define(name, Symbol::Targets(labels)),
                _ => {}
            }
        }
        statements.iter().try_for_each(|statement| self.statement(statement))?;
        self.scopes.pop();
        self.frame_end = frame_end;
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Result {
        match statement {
            Statement::Block(inner) => self.block(inner)?,
            Statement::Register(name) => {
                let slot = self.new_register();
                self.define(name, Symbol::Register(slot));
            }
            Statement::Registers(prefix, count) => self.innermost().numbered.push((prefix, *count)),
            Statement::Variable(variable) => {
                self.line = variable.line;
                if matches!(variable.space, Space::Local | Space::Param) {
                    self.place_in_frame(variable)?;
                } else {
                    let item = self.items.declare(variable)?;
                    self.define(variable.name, Symbol::Item(item));
                }
            }
            Statement::Label(name) => {
                let label = self.label(&Operand::Name(name, 0))?;
                self.bind(label);
            }
            Statement::Targets(..) => {}
            Statement::Instruction(source) => {
                (self.line, self.scratch.1) = (source.line, 0);
                self.guarded(source)
                    .map_err(|why| format!("cannot run `{}`: {why}", source.opcode))?;
            }
        }
        Ok(())
    }

    fn guarded(&mut self, source: &'a syntax::Instruction<'a>) -> Result {
        let mut instruction = Instruction::new(source);
        let guard = match &source.guard {
            Some(Operand::Not(name)) => Some((self.register(name)?, false)),
            Some(plain) => Some((self.source(plain, Type::Predicate)?, true)),
            None => None,
        };
        if instruction.name == "bra" {
            self.branch(&mut instruction, guard)?;
        } else {
            let skip = self.new_label();
            if let Some((predicate, runs_if)) = guard {
                self.emit(Op::JumpIf { is: !runs_if, predicate, target: skip });
            }
            self.instruction(&mut instruction)?;
            self.bind(skip);
        }
        instruction
            .modifiers
            .first()
            .map_or(Ok(()), |left| Err(format!("`.{left}` is unknown here")))
    }

    fn instruction(&mut self, it: &mut Instruction<'a>) -> Result {
        let name = it.name;
        match name {
            "mov" => self.mov(it),
            "ld" | "ldu" | "st" => self.load_or_store(it),
            "atom" | "red" => self.atomic(it),
            "cvta" | "isspacep" => self.address_space(it),
            "cvt" => self.convert(it),
            "setp" | "set" => self.compare(it),
            "selp" => self.select(it),
            "testp" => self.classify(it),
            "call" => self.call(it),
            "brx" => self.branch_indexed(it),
            "bar" | "barrier" if !it.flag("warp") => self.barrier(it),
            "bar" | "shfl" | "vote" | "match" | "redux" => self.warp(it),
            "ret" | "exit" | "trap" | "nanosleep" | "membar" | "fence" | "activemask" => {
                self.simple(it)
            }
            "and" | "or" | "xor" | "not" | "cnot" | "shl" | "shr" | "shf" | "lop3" | "prmt"
            | "bfe" | "bfi" | "bfind" | "bmsk" | "szext" | "brev" | "clz" | "popc" => {
                self.bitwise(it)
            }
            _ => match it.ty()? {
                Type::Float(format) => self.float(it, format),
                Type::Pair(format) => self.float_pair(it, format),
                ty => self.integer(it, ty),
            },
        }
    }

    pub fn emit(&mut self, op: Op) {
        self.function.ops.push(op);
        self.function.lines.push(self.line);
    }

    pub fn binary(&mut self, to: Slot, from: [Slot; 2], apply: Binary) {
        self.emit(Op::Binary { to, from, apply });
    }

    pub fn wide(&mut self, to: Slot, from: [Slot; 4], apply: Wide) {
        self.emit(Op::Wide { to, from, apply });
    }

    /// Computes a value that lasts until the end of the instruction.
    pub fn compute(&mut self, from: [Slot; 2], apply: Binary) -> Slot {
        let to = self.scratch();
        self.binary(to, from, apply);
        to
    }

    /// As `compute`, with a constant for the second operand.
    pub fn adjust(&mut self, value: Slot, constant: u64, apply: Binary) -> Slot {
        let constant = self.constant(constant);
        self.compute([value, constant], apply)
    }

    fn new_label(&mut self) -> u32 {
        self.labels.push(0);
        self.labels.len() as u32 - 1
    }

    fn bind(&mut self, label: u32) {
        self.labels[label as usize] = self.function.ops.len() as u32;
    }

    fn new_slot(&mut self, value: u64) -> Slot {
        self.function.slots.push(value);
        self.function.slots.len() as Slot - 1
    }

    fn new_register(&mut self) -> Slot {
        self.new_slot(u64::from(JUNK) * 0x1_0000_0001)
    }

    pub fn scratch(&mut self) -> Slot {
        if self.scratch.1 == self.scratch.0.len() {
            let slot = self.new_register();
            self.scratch.0.push(slot);
        }
        self.scratch.1 += 1;
        self.scratch.0[self.scratch.1 - 1]
    }

    pub fn constant(&mut self, value: u64) -> Slot {
        self.constants.get(&value).copied().unwrap_or_else(|| {
            let slot = self.new_slot(value);
            self.constants.insert(value, slot);
            slot
        })
    }

    pub fn input(&mut self, input: Input) -> Slot {
        self.inputs.get(&input).copied().unwrap_or_else(|| {
            let slot = self.new_register();
            self.inputs.insert(input, slot);
            self.function.inputs.push((slot, input));
            slot
        })
    }

    pub fn lookup(&mut self, name: &'a str) -> Option<Symbol<'a>> {
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            if let Some(symbol) = scope.symbols.get(name) {
                return Some(symbol.clone());
            }
            let number = |prefix| name.strip_prefix(prefix)?.parse::<u32>().ok();
            if scope.numbered.iter().any(|&(prefix, n)| number(prefix).is_some_and(|i| i < n)) {
                let symbol = Symbol::Register(self.new_register());
                self.scopes[depth].symbols.insert(name, symbol.clone());
                return Some(symbol);
            }
        }
        self.items.names.get(name).map(|item| Symbol::Item(*item))
    }

    pub fn symbol(&mut self, operand: &Operand<'a>) -> Option<Symbol<'a>> {
        let Operand::Name(name, 0) = operand else { return None };
        self.lookup(name)
    }

    pub fn label(&mut self, operand: &Operand<'a>) -> Result<u32> {
        match self.symbol(operand) {
            Some(Symbol::Label(label)) => Ok(label),
            _ => Err(format!("{operand:?} is not a label")),
        }
    }

    fn register(&mut self, name: &'a str) -> Result<Slot> {
        match self.lookup(name) {
            Some(Symbol::Register(slot)) => Ok(slot),
            _ if name == "_" => Ok(SINK),
            _ => Err(format!("`{name}` is not a declared register")),
        }
    }

    pub fn target(&mut self, operand: &Operand<'a>) -> Result<Slot> {
        let Operand::Name(name, 0) = operand else {
            return Err(format!("{operand:?} is not a register"));
        };
        self.register(name)
    }

    /// The results `d|p`, or `d` alone.
    pub fn targets(&mut self, operand: &Operand<'a>) -> Result<[Slot; 2]> {
        match operand {
            Operand::Both(first, second) => Ok([self.register(first)?, self.register(second)?]),
            single => Ok([self.target(single)?, SINK]),
        }
    }

    pub fn source(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Slot> {
        match operand {
            Operand::Name(name, 0) => Ok(self.value(name)?.0),
            Operand::Name(name, offset) => {
                let (base, _) = self.value(name)?;
                Ok(self.adjust(base, *offset as u64, u64::wrapping_add))
            }
            Operand::Not(name) => {
                let predicate = self.register(name)?;
                Ok(self.adjust(predicate, 1, |a, b| a ^ b))
            }
            _ => Ok(self.constant(literal(operand, ty)?)),
        }
    }

    /// The result and `count` sources of an instruction. The sources left over are `ZERO`.
    pub fn operands(
        &mut self,
        it: &Instruction<'a>,
        ty: Type,
        count: usize,
    ) -> Result<(Slot, [Slot; 4])> {
        if it.operands.len() != count + 1 {
            return Err(format!("it takes {} operands", count + 1));
        }
        let mut from = [ZERO; 4];
        for (slot, operand) in from.iter_mut().zip(&it.operands[1..]) {
            *slot = self.source(operand, ty)?;
        }
        Ok((self.target(&it.operands[0])?, from))
    }

    /// A register's value, or a variable's address and the space that address is in.
    pub fn value(&mut self, name: &'a str) -> Result<(Slot, Option<Space>)> {
        Ok(match self.lookup(name) {
            Some(Symbol::Register(slot)) => (slot, None),
            Some(Symbol::Frame(range)) => {
                (self.input(Input::Local(range.start as u32)), Some(Space::Local))
            }
            Some(Symbol::KernelParam(offset)) => {
                (self.constant(u64::from(FIRST_ADDRESS) + offset as u64), Some(Space::Param))
            }
            Some(Symbol::Item(Item::Global(at))) => (self.constant(at), Some(Space::Global)),
            Some(Symbol::Item(Item::Shared(index))) => {
                self.reach.shared.push(index);
                (self.input(Input::Shared(index)), Some(Space::Shared))
            }
            Some(Symbol::Item(Item::Function(index))) => {
                self.reach.functions.push(index);
                (self.constant(FUNCTION_BASE + index as u64), None)
            }
            _ => (self.special(name).ok_or_else(|| format!("`{name}` is not defined"))?, None),
        })
    }

    fn special(&mut self, name: &str) -> Option<Slot> {
        let (name, axis) = name.split_once('.').unwrap_or((name, ""));
        let axis = ["x", "y", "z"].iter().position(|letter| *letter == axis);
        let lanes = |chosen| Input::Rank(RankInput::Lanes(chosen));
        let input = match name {
            "%tid" => Input::ThreadIndex(axis?),
            "%ntid" => Input::BlockSize(axis?),
            "%ctaid" => Input::BlockIndex(axis?),
            "%nctaid" => Input::GridSize(axis?),
            "%laneid" => Input::Rank(RankInput::Lane),
            "%warpid" => Input::Rank(RankInput::Warp),
            "%lanemask_lt" => lanes([true, false, false]),
            "%lanemask_le" => lanes([true, true, false]),
            "%lanemask_eq" => lanes([false, true, false]),
            "%lanemask_ge" => lanes([false, true, true]),
            "%lanemask_gt" => lanes([false, false, true]),
            "%dynamic_smem_size" => Input::DynamicSharedSize,
            "%envreg1" => Input::Workspace(32),
            "%envreg2" => Input::Workspace(0),
            "%smid" => return Some(ZERO),
            "WARP_SZ" => return Some(self.constant(32)),
            "%clock" | "%clock64" | "%globaltimer" => {
                return Some(self.compute([ZERO; 2], |_, _| {
                    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |t| t.as_nanos() as u64)
                }));
            }
            _ => return None,
        };
        Some(self.input(input))
    }
}
