//! Builds the syntax tree.

use super::Rejection;
use super::lex::{Token, is_word_byte, lex};
use super::softfloat::Format;
use super::syntax::{Function, Instruction, Module, Operand, Space, Statement, Type, Variable};

type Result<T = ()> = std::result::Result<T, Rejection>;

/// Blocks and lists nest no deeper, which bounds the recursion here and in the decoder.
const MAX_DEPTH: u32 = 64;
/// The largest variable, in bytes.
const MAX_VARIABLE: u32 = 1 << 30;

pub fn parse(source: &str) -> Result<Module<'_>> {
    Parser { tokens: lex(source)?, at: 0, depth: 0 }.module()
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: u32,
}

impl<'a> Parser<'a> {
    /// The next token, or nothing at the end.
    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.text)
    }

    fn line(&self) -> u32 {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(1, |token| token.line)
    }

    fn expected(&self, what: &str) -> Rejection {
        let message = format!("expected {what} but found `{}`", self.peek());
        Rejection { line: self.line(), message }
    }

    /// Consumes the next token if `read` makes something of it.
    fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let value = read(self.peek())?;
        self.at += 1;
        Some(value)
    }

    fn demand<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.accept(read).ok_or_else(|| self.expected(what))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.accept(|found| (found == text).then_some(())).is_some()
    }

    fn expect(&mut self, text: &str) -> Result {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Result<&'a str> {
        let starts_name = |byte: u8| is_word_byte(byte) && byte != b'.' && !byte.is_ascii_digit();
        self.demand("a name", |text| text.bytes().next().is_some_and(starts_name).then_some(text))
    }

    fn count(&mut self) -> Result<u32> {
        self.demand("a number", |text| integer(text)?.try_into().ok())
    }

    fn skip_line(&mut self) {
        let line = self.line();
        self.at += self.tokens[self.at..].iter().take_while(|token| token.line == line).count();
    }

    fn skip_past(&mut self, end: &str) -> Result {
        self.at += self.tokens[self.at..].iter().take_while(|token| token.text != end).count();
        self.expect(end)
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.expected("shallower nesting"));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Items separated by commas, and then `end`.
    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.nested(&item)?);
        }
        Ok(items)
    }

    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = self.header()?;
        loop {
            match self.peek() {
                "" => return Ok(module),
                ".visible" | ".extern" | ".weak" | ".common" => self.at += 1,
                ".file" => self.skip_line(),
                ".section" => self.skip_past("}")?,
                ".pragma" => self.skip_past(";")?,
                ".entry" | ".func" => module.functions.push(self.function()?),
                _ => {
                    module.variables.push(self.variable()?);
                    self.expect(";")?;
                }
            }
        }
    }

    fn header(&mut self) -> Result<Module<'a>> {
        self.expect(".version")?;
        let version = self.demand("a version", |text| {
            let (major, minor) = text.split_once('.')?;
            Some((major.parse().ok()?, minor.parse().ok()?))
        })?;
        self.expect(".target")?;
        let target_is_exact = self.peek().ends_with(['a', 'f']);
        let target = self.demand("an architecture", |text| {
            text.split_once('_')?.1.trim_end_matches(['a', 'f']).parse().ok()
        })?;
        while self.eat(",") {
            self.name()?;
        }
        self.expect(".address_size")?;
        self.expect("64")?;
        Ok(Module { version, target, target_is_exact, ..Module::default() })
    }

    fn function(&mut self) -> Result<Function<'a>> {
        let mut function = Function { is_kernel: self.peek() == ".entry", ..Function::default() };
        self.at += 1;
        if self.eat("(") {
            function.results = self.list(")", Self::variable)?;
        }
        function.name = self.name()?;
        if self.eat("(") {
            function.params = self.list(")", Self::variable)?;
        }
        loop {
            if self.eat(".maxntid") {
                function.max_threads = Some(self.extent()?);
            } else if self.eat(".reqntid") {
                function.required_threads = Some(self.extent()?);
            } else if self.eat(".minnctapersm") || self.eat(".maxnreg") {
                self.count()?;
            } else if self.eat(".pragma") {
                self.skip_past(";")?;
            } else if !self.eat(".noreturn") {
                break;
            }
        }
        if !self.eat(";") {
            function.body = Some(self.block()?);
        }
        Ok(function)
    }

    fn extent(&mut self) -> Result<[u32; 3]> {
        let mut extent = [self.count()?, 1, 1];
        for length in &mut extent[1..] {
            if self.eat(",") {
                *length = self.count()?;
            }
        }
        Ok(extent)
    }

    fn space(&mut self) -> Option<Space> {
        self.accept(|text| Space::named(text.strip_prefix('.')?))
    }

    fn element(&mut self) -> Result<Type> {
        self.demand("a type", |text| Type::named(text.strip_prefix('.')?))
    }

    fn alignment(&mut self) -> Result<Option<u32>> {
        let read = |text: &str| text.parse().ok().filter(|n: &u32| n.is_power_of_two());
        self.eat(".align").then(|| self.demand("a power of two", read)).transpose()
    }

    fn variable(&mut self) -> Result<Variable<'a>> {
        let line = self.line();
        let space = self.space().ok_or_else(|| self.expected("a declaration"))?;
        let align = self.alignment()?;
        let element = self.element()?;
        if self.eat(".ptr") {
            // These describe what is pointed to, not the parameter.
            self.space();
            self.alignment()?;
        }
        let name = self.name()?;
        let mut size = u32::from(element.bytes());
        let align = align.unwrap_or(size);
        while self.eat("[") {
            size = size.saturating_mul(if self.peek() == "]" { 0 } else { self.count()? });
            self.expect("]")?;
        }
        let mut initial = Vec::new();
        if self.eat("=") {
            flatten(self.operand()?, &mut initial);
        }
        let filled = initial.len() as u32 * u32::from(element.bytes());
        if size > MAX_VARIABLE || (size != 0 && filled > size) {
            return Err(Rejection { line, message: format!("`{name}` is too large") });
        }
        Ok(Variable { line, name, space, element, align, size: size.max(filled), initial })
    }

    fn block(&mut self) -> Result<Vec<Statement<'a>>> {
        self.expect("{")?;
        let (mut statements, mut used_bytes) = (Vec::new(), None);
        while !self.eat("}") {
            match self.peek() {
                "{" => statements.push(Statement::Block(self.nested(Self::block)?)),
                ";" => self.at += 1,
                ".loc" => self.skip_line(),
                ".pragma" => {
                    self.at += 1;
                    let mask = self.peek().trim_matches('"').strip_prefix("used_bytes_mask ");
                    used_bytes = mask.and_then(|mask| mask.parse().ok());
                    self.skip_past(";")?;
                }
                ".reg" => {
                    self.at += 1;
                    self.element()?;
                    statements.extend(self.list(";", Self::register)?);
                }
                directive if directive.starts_with('.') => {
                    statements.push(Statement::Variable(self.variable()?));
                    self.expect(";")?;
                }
                _ => {
                    let mut statement = self.label_or_instruction()?;
                    if let (Statement::Instruction(it), Some(mask)) =
                        (&mut statement, used_bytes.take())
                    {
                        it.used_bytes = mask;
                    }
                    statements.push(statement);
                }
            }
        }
        Ok(statements)
    }

    fn register(&mut self) -> Result<Statement<'a>> {
        let name = self.name()?;
        if !self.eat("<") {
            return Ok(Statement::Register(name));
        }
        let count = self.count()?;
        self.expect(">")?;
        Ok(Statement::Registers(name, count))
    }

    fn label_or_instruction(&mut self) -> Result<Statement<'a>> {
        let line = self.line();
        let guard = self.eat("@").then(|| self.operand()).transpose()?;
        let name = self.name()?;
        if guard.is_some() || !self.eat(":") {
            let operands = self.list(";", Self::operand)?;
            return Ok(Statement::Instruction(Instruction {
                line,
                guard,
                opcode: name,
                operands,
                used_bytes: u64::MAX,
            }));
        }
        if self.eat(".branchtargets") {
            return Ok(Statement::Targets(name, self.list(";", Self::operand)?));
        }
        if self.eat(".callprototype") || self.eat(".calltargets") {
            self.skip_past(";")?;
        }
        Ok(Statement::Label(name))
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        if self.eat("[") {
            let inner = self.nested(Self::operand)?;
            self.expect("]")?;
            return Ok(Operand::Address(Box::new(inner)));
        }
        for (open, close) in [("{", "}"), ("(", ")")] {
            if self.eat(open) {
                return Ok(Operand::List(self.list(close, Self::operand)?));
            }
        }
        if self.eat("!") {
            return Ok(Operand::Not(self.name()?));
        }
        if self.peek().starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
            return self.literal();
        }
        let mut name = self.name()?;
        if name == "generic" && self.eat("(") {
            name = self.name()?;
            self.expect(")")?;
        }
        if self.eat("|") {
            return Ok(Operand::Both(name, self.name()?));
        }
        if !self.eat("+") && self.peek() != "-" {
            return Ok(Operand::Name(name, 0));
        }
        match self.literal()? {
            Operand::Integer(offset) => Ok(Operand::Name(name, offset as i64)),
            _ => Err(self.expected("an integer offset")),
        }
    }

    fn literal(&mut self) -> Result<Operand<'a>> {
        let negative = self.eat("-");
        self.demand("a number", |text| {
            let hexadecimal = || u64::from_str_radix(&text[2..], 16).ok();
            let (format, bits) = match (text.get(..2), integer(text)) {
                (_, Some(n)) if negative => return Some(Operand::Integer(n.wrapping_neg())),
                (_, Some(n)) => return Some(Operand::Integer(n)),
                (Some("0f" | "0F"), _) => (Format::F32, hexadecimal()?),
                (Some("0d" | "0D"), _) => (Format::F64, hexadecimal()?),
                _ => (Format::F64, text.parse::<f64>().ok()?.to_bits()),
            };
            Some(Operand::Float(format, bits ^ format.sign(negative)))
        })
    }
}

fn integer(text: &str) -> Option<u64> {
    let text = text.strip_suffix('U').unwrap_or(text);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

fn flatten<'a>(operand: Operand<'a>, flat: &mut Vec<Operand<'a>>) {
    match operand {
        Operand::List(items) => items.into_iter().for_each(|item| flatten(item, flat)),
        single => flat.push(single),
    }
}
