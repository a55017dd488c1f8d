//! Printing, and assertions with their messages.
//!
//! A kernel only sends numbers. The host puts them together again as values of their Rust types,
//! and gives those to Rust's own formatting. So no text of the user's gets into the kernel.

use proc_macro2::TokenStream;
use quote::quote;

use super::control::is_cheap;
use super::object::Object;
use super::{Flow, Lowering, Stop};
use crate::check::tree::{Expr, Message, Shown};
use crate::ir::{
    self, AtomicOp, BinaryOp, Check, CompareOp, Layout, MESSAGE_WORDS, Place, Scalar, SiteKind,
    Space, Step, Stmt, Value, Var, log,
};
use crate::resolve::ty::Ty;

/// A message whose arguments have been evaluated.
struct Evaluated {
    values: Vec<(Ty, Object)>,
    /// Takes their numbers from `__words`, and writes the message to `__text`.
    write: TokenStream,
}

impl Lowering<'_> {
    pub(super) fn assert(
        &mut self,
        expr: &Expr,
        condition: &Expr,
        messages: &[Message],
    ) -> Flow<Object> {
        let condition = self.condition(condition)?;
        self.fault_unless(condition, SiteKind::Assert, expr, messages).map(|()| Object::unit())
    }

    /// No `Break` follows the check, as that would put later barriers under a varying condition.
    pub(super) fn panic(&mut self, expr: &Expr, message: &Option<Message>) -> Flow<Object> {
        let never = self.boolean(false);
        self.fault_unless(never, SiteKind::Panic, expr, message.as_slice())?;
        Err(Stop::Diverged)
    }

    /// A message that a fault record has no room for, or that kernels cannot evaluate, is left out.
    fn fault_unless(
        &mut self,
        condition: Value,
        kind: SiteKind,
        expr: &Expr,
        messages: &[Message],
    ) -> Flow<()> {
        let (mut statements, mut shown, mut writes, mut brief) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        for message in messages {
            let mut numbers = Vec::new();
            let room = MESSAGE_WORDS - shown.len();
            let evaluated = self.aside(false, |this| {
                let Evaluated { values, write } = this.evaluate(message)?;
                for (ty, object) in &values {
                    this.fixed_numbers(ty, object, &mut numbers, room)?;
                }
                Ok(write)
            });
            if let Some((own, Some(write))) = evaluated {
                statements.extend(own);
                shown.extend(numbers);
                writes.push(write);
                brief = brief.or(message.brief.clone());
            }
        }
        self.locate(&expr.at);
        let site = self.site(kind, brief.unwrap_or_else(|| self.source_text()));
        if let [first, rest @ ..] = &writes[..] {
            self.messages.push((site, quote!(#first #(__text.push_str("; "); #rest)*)));
        }
        if is_cheap(&statements) || kind == SiteKind::Panic {
            self.kernel.body.extend(statements);
            self.emit(Stmt::Check(Check::True(condition), site, shown));
            return Ok(());
        }
        statements.push(Stmt::Check(Check::True(self.boolean(false)), site, shown));
        self.emit_nested(Stmt::If(condition, Vec::new(), statements))
    }

    pub(super) fn print(
        &mut self,
        expr: &Expr,
        message: &Message,
        kind: SiteKind,
        ends_line: bool,
    ) -> Flow<Object> {
        let Evaluated { values, write } = self.evaluate(message)?;
        self.locate(&expr.at);
        let site = self.site(kind, String::new());
        let end = ends_line.then(|| quote!(__text.push('\n');));
        self.messages.push((site, quote!(#write #end)));

        let mut numbers = self.usize(0);
        for (ty, object) in &values {
            let more = self.count_numbers(ty, object)?;
            numbers = self.binary(BinaryOp::SaturatingAdd, numbers, more)?;
        }
        // A record that is too long asks for nothing, so that it does not use up the log.
        let [most, two, head, zero] =
            [log::MAX_NUMBERS, 2, log::HEAD, 0].map(|n| self.usize(n as u64));
        let is_short = self.compare(CompareOp::Le, numbers, most)?;
        let halves = self.binary(BinaryOp::Mul, numbers, two)?;
        let len = self.binary(BinaryOp::Add, halves, head)?;
        let len = self.select(is_short, len, zero)?;
        let start = self.change_log(AtomicOp::Add, log::TAKEN, len)?;
        let [first, room] = [log::RECORDS, log::LEN - log::RECORDS].map(|n| self.usize(n as u64));
        let end = self.binary(BinaryOp::Add, start, len)?;
        let fits = self.compare(CompareOp::Le, end, room)?;
        let fits = self.binary(BinaryOp::And, is_short, fits)?;
        let send = |this: &mut Self| {
            let (next, at) = (
                this.new_var(Scalar::Usize, Some("next")),
                this.binary(BinaryOp::Add, first, start)?,
            );
            this.emit(Stmt::Set(next, at));
            let mark = this.usize(site.0 as u64 + 1);
            this.append(next, &[mark, len])?;
            for (ty, object) in &values {
                this.each_number(ty, object, &mut |this, number| {
                    let (low, half) =
                        (this.define(Scalar::U64, ir::Expr::Word(number)), this.usize(32));
                    let high = this.binary(BinaryOp::Shr, low, half)?;
                    this.append(next, &[low, high])
                })?;
            }
            Ok(Object::unit())
        };
        self.branch(fits, send, |this| {
            let [full, one] = [log::LEN, 1].map(|n| this.usize(n as u64));
            this.change_log(AtomicOp::Min, log::TAKEN, full)?;
            this.change_log(AtomicOp::Add, log::DROPPED, one).map(|_| Object::unit())
        })
    }

    fn in_log(&mut self, index: Value) -> Place {
        let mem = self.kernel.log.unwrap_or_else(|| {
            let layout = Layout::Slice(Box::new(Layout::Scalar(Scalar::U32)));
            self.memory("log".into(), Space::Global { writable: true }, layout)
        });
        self.kernel.log = Some(mem);
        Place { mem, path: vec![Step::Index(index)], site: self.access_site() }
    }

    /// Gives what the element was, as a `usize`.
    fn change_log(&mut self, op: AtomicOp, index: usize, operand: Value) -> Flow<Value> {
        let (index, operand) = (self.usize(index as u64), self.cast(operand, Scalar::U32)?);
        let (place, old) = (self.in_log(index), self.new_value(Scalar::U32));
        self.emit(Stmt::Atomic { old, op, place, operand });
        self.cast(old, Scalar::Usize)
    }

    /// Stores the low half of each integer in the log, from `next` on.
    fn append(&mut self, next: Var, integers: &[Value]) -> Flow<()> {
        for &integer in integers {
            let (at, one) = (self.define(Scalar::Usize, ir::Expr::Read(next)), self.usize(1));
            let (place, half) = (self.in_log(at), self.cast(integer, Scalar::U32)?);
            let following = self.binary(BinaryOp::Add, at, one)?;
            self.emit(Stmt::Store(place, half));
            self.emit(Stmt::Set(next, following));
        }
        Ok(())
    }

    fn evaluate(&mut self, message: &Message) -> Flow<Evaluated> {
        let (mut values, mut arguments) = (Vec::new(), Vec::new());
        for (name, shown) in &message.arguments {
            let argument = match shown {
                Shown::Text(text) => text.clone(),
                Shown::Value(expr) => {
                    let (ty, place) = (self.concrete(&expr.ty)?, self.place(expr, false)?);
                    self.locate(&expr.at);
                    // Rust borrows each argument, so the later ones cannot change it.
                    let (rebuilt, place) = (self.rebuilt(&ty)?, self.printable(&ty, &place, None)?);
                    values.push((ty, place));
                    rebuilt
                }
            };
            let name = name.iter();
            arguments.push(quote!(#(#name =)* #argument));
        }
        let format = &message.format;
        let write = quote!(__g::write(__text, ::core::format_args!(#format #(, #arguments)*)););
        Ok(Evaluated { values, write })
    }
}
