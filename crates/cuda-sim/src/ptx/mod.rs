//! The PTX interpreter: text is split (`lex`), parsed (`parse`), lowered to a few kinds of
//! operation over numbered slots (`decode`, `program`) and executed (`run`).

mod decode;
mod lex;
mod parse;
mod program;
mod run;
mod softfloat;
mod syntax;

pub use decode::decode;
pub use parse::parse;
pub use program::{Kernel, Program};
pub use run::{Fault, Grid, run};
pub use softfloat::{Direction, Format, Rounding};

/// Why some PTX was refused.
#[derive(Debug)]
pub struct Rejection {
    pub line: u32,
    pub message: String,
}
