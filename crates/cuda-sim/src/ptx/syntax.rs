//! The syntax tree of a PTX module.

use super::softfloat::Format;

#[derive(Default)]
pub struct Module<'a> {
    /// The ISA version, major and minor.
    pub version: (u32, u32),
    /// The capability, as 10 × major + minor.
    pub target: u32,
    /// Whether the target has a suffix, as `sm_90a` does, that rules out later devices.
    pub target_is_exact: bool,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    /// Also `.const`, whose variables have global addresses here.
    Global,
    Shared,
    Local,
    Param,
}

impl Space {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" | "const" => Self::Global,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Predicate,
    /// Also the untyped `.b` types.
    Unsigned(u8),
    Signed(u8),
    Float(Format),
    /// Two 16-bit floats in one register.
    Pair(Format),
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "pred" => Self::Predicate,
            "b8" | "u8" => Self::Unsigned(8),
            "b16" | "u16" => Self::Unsigned(16),
            "b32" | "u32" => Self::Unsigned(32),
            "b64" | "u64" => Self::Unsigned(64),
            "s8" => Self::Signed(8),
            "s16" => Self::Signed(16),
            "s32" => Self::Signed(32),
            "s64" => Self::Signed(64),
            "f16" => Self::Float(Format::F16),
            "bf16" => Self::Float(Format::Bf16),
            "f32" => Self::Float(Format::F32),
            "f64" => Self::Float(Format::F64),
            "f16x2" => Self::Pair(Format::F16),
            "bf16x2" => Self::Pair(Format::Bf16),
            _ => return None,
        })
    }

    pub fn bits(self) -> u8 {
        match self {
            Self::Predicate => 8,
            Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::Float(format) => format.bits(),
            Self::Pair(_) => 32,
        }
    }

    pub fn bytes(self) -> u8 {
        self.bits() / 8
    }
}

pub struct Variable<'a> {
    pub line: u32,
    pub name: &'a str,
    pub space: Space,
    pub element: Type,
    pub align: u32,
    /// In bytes; zero for an array of unstated length.
    pub size: u32,
    pub initial: Vec<Operand<'a>>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub params: Vec<Variable<'a>>,
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    /// `None` for a declaration.
    pub body: Option<Vec<Statement<'a>>>,
}

pub enum Statement<'a> {
    Block(Vec<Statement<'a>>),
    Register(&'a str),
    /// `%r<5>`, which declares `%r0` to `%r4`.
    Registers(&'a str, u32),
    Variable(Variable<'a>),
    Label(&'a str),
    /// A named list of labels for `brx.idx`.
    Targets(&'a str, Vec<Operand<'a>>),
    Instruction(Instruction<'a>),
}

pub struct Instruction<'a> {
    pub line: u32,
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
    /// A bit for each byte of a load that is needed. A compiler may round a load up, past the end of an array.
    pub used_bytes: u64,
}

#[derive(Debug)]
pub enum Operand<'a> {
    /// A register, variable, label or function, plus an offset.
    Name(&'a str, i64),
    Integer(u64),
    /// The bits of a float literal.
    Float(Format, u64),
    Not(&'a str),
    /// The two results of `d|p`.
    Both(&'a str, &'a str),
    /// `[name+offset]`.
    Address(Box<Operand<'a>>),
    /// `{a, b}` or `(a, b)`.
    List(Vec<Operand<'a>>),
}
