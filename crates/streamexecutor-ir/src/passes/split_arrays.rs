//! Turns the short arrays that decide branches into variables, which a `select` chooses among.
//!
//! A thread's array is never uniform, so without this no barrier could depend on what it holds, as
//! one does in `for size in [2, 4, 8]` around a loop up to `size`.

use std::collections::HashMap;
use std::mem;

use crate::analysis::Dependence;
use crate::kernel::{
    BinaryOp, CompareOp, Expr, Kernel, Layout, Len, Mem, Node, Place, Scalar, Stmt, Value, Var,
    walk,
};

const MOST_ELEMENTS: u64 = 32;

pub fn run(kernel: &mut Kernel) {
    let mut conditions = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::If(condition, ..) = stmt {
            conditions.push(*condition);
        }
    });
    let deciding = Dependence::of(kernel).sources(conditions);
    let mut arrays = HashMap::new();
    for mem in
        (0..kernel.memories.len()).map(Mem).filter(|mem| deciding.contains(&Node::Array(*mem)))
    {
        let memory = kernel.memories[mem.0].clone();
        if let Some((ty, lens)) = shape(&memory.layout).filter(|_| kernel.is_private(mem))
            && let count @ ..=MOST_ELEMENTS =
                lens.iter().fold(1, |count: u64, len| count.saturating_mul(*len))
        {
            let vars = (0..count).map(|_| kernel.fresh_var(ty, &memory.name)).collect();
            arrays.insert(mem, Array { ty, lens, vars });
        }
    }
    let body = mem::take(&mut kernel.body);
    kernel.body = rewritten(kernel, body, &arrays);
}

struct Array {
    ty: Scalar,
    /// From the outermost array inward.
    lens: Vec<u64>,
    vars: Vec<Var>,
}

fn shape(layout: &Layout) -> Option<(Scalar, Vec<u64>)> {
    match layout {
        Layout::Scalar(ty) => Some((*ty, Vec::new())),
        Layout::Array(inner, Len::Known(len)) => {
            shape(inner).map(|(ty, lens)| (ty, [vec![*len], lens].concat()))
        }
        _ => None,
    }
}

fn rewritten(kernel: &mut Kernel, stmts: Vec<Stmt>, arrays: &HashMap<Mem, Array>) -> Vec<Stmt> {
    let mut out = Vec::new();
    for mut stmt in stmts {
        stmt.lists_mut().for_each(|list| *list = rewritten(kernel, mem::take(list), arrays));
        match stmt {
            Stmt::DeclareArray(mem) if let Some(array) = arrays.get(&mem) => {
                // A store reads every variable. A type parameter has no literals.
                let zero = kernel.define(Scalar::F32, Expr::Literal(0), &mut out);
                let zero = match array.ty {
                    Scalar::Generic(_) => kernel.define(array.ty, Expr::Cast(zero), &mut out),
                    ty => kernel.define(ty, Expr::Literal(0), &mut out),
                };
                out.extend(
                    array.vars.iter().flat_map(|&var| [Stmt::Declare(var), Stmt::Set(var, zero)]),
                );
            }
            Stmt::Let(value, Expr::Load(ref place)) if let Some(array) = arrays.get(&place.mem) => {
                let mut chosen = Expr::Read(array.vars[0]);
                for (var, is_it) in array.elements(kernel, place, &mut out).into_iter().skip(1) {
                    let earlier = kernel.define(array.ty, chosen, &mut out);
                    chosen = Expr::Select(
                        is_it,
                        kernel.define(array.ty, Expr::Read(var), &mut out),
                        earlier,
                    );
                }
                out.push(Stmt::Let(value, chosen));
            }
            Stmt::Store(ref place, value) if let Some(array) = arrays.get(&place.mem) => {
                for (var, is_it) in array.elements(kernel, place, &mut out) {
                    let old = kernel.define(array.ty, Expr::Read(var), &mut out);
                    let new = kernel.define(array.ty, Expr::Select(is_it, value, old), &mut out);
                    out.push(Stmt::Set(var, new));
                }
            }
            _ => out.push(stmt),
        }
    }
    out
}

impl Array {
    /// Each variable, and whether it is the one at this place.
    fn elements(
        &self,
        kernel: &mut Kernel,
        place: &Place,
        out: &mut Vec<Stmt>,
    ) -> Vec<(Var, Value)> {
        let mut flat = kernel.define(Scalar::Usize, Expr::Literal(0), out);
        for (index, len) in place.indices().zip(&self.lens) {
            let len = kernel.define(Scalar::Usize, Expr::Literal(*len), out);
            let start = kernel.define(Scalar::Usize, Expr::Binary(BinaryOp::Mul, flat, len), out);
            flat = kernel.define(Scalar::Usize, Expr::Binary(BinaryOp::Add, start, index), out);
        }
        let test = |(number, &var)| {
            let number = kernel.define(Scalar::Usize, Expr::Literal(number), out);
            (var, kernel.define(Scalar::Bool, Expr::Compare(CompareOp::Eq, flat, number), out))
        };
        (0..).zip(&self.vars).map(test).collect()
    }
}
