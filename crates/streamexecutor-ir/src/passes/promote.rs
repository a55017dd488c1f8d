//! Turns a thread's array into variables, if every index into it is a literal.
//!
//! Each element then has a level of its own, and a region takes only those that it uses.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use crate::analysis::linear::known_len;
use crate::kernel::{Expr, Kernel, Mem, Place, Stmt, Value, Var, walk};

/// A larger array would not stay in registers.
const MOST_ELEMENTS: u64 = 64;

/// Whether it is a thread's own, and worth keeping in variables.
pub fn is_small_array(kernel: &Kernel, mem: Mem) -> bool {
    kernel.is_private(mem)
        && known_len(&kernel.memories[mem.0].layout).is_some_and(|len| len <= MOST_ELEMENTS)
}

pub fn run(kernel: &mut Kernel) {
    let definitions = kernel.definitions();
    let mut body = mem::take(&mut kernel.body);
    let element = |place: &Place| -> Option<Vec<u64>> {
        let literal = |index: Value| match definitions[index.0] {
            Some(Expr::Literal(bits)) => Some(bits),
            _ => None,
        };
        place.indices().map(literal).collect()
    };
    let (mut accesses, mut indexed) = (Vec::new(), HashSet::new());
    walk(&body, &mut |stmt| {
        if let Stmt::Let(value, Expr::Load(place)) | Stmt::Store(place, value) = stmt
            && is_small_array(kernel, place.mem)
        {
            match element(place) {
                Some(at) => accesses.push((place.mem, at, kernel.type_of(*value))),
                None => _ = indexed.insert(place.mem),
            }
        }
    });
    let mut vars = Elements::new();
    for (mem, at, ty) in accesses.into_iter().filter(|(mem, ..)| !indexed.contains(mem)) {
        let name = kernel.memories[mem.0].name.clone();
        vars.entry(mem).or_default().entry(at).or_insert_with(|| kernel.fresh_var(ty, &name));
    }
    rewrite(&mut body, &vars, &|place| vars.get(&place.mem)?.get(&element(place)?).copied());
    kernel.body = body;
}

type Elements = HashMap<Mem, BTreeMap<Vec<u64>, Var>>;

fn rewrite(stmts: &mut Vec<Stmt>, vars: &Elements, var_at: &dyn Fn(&Place) -> Option<Var>) {
    for mut stmt in mem::take(stmts) {
        stmt.lists_mut().for_each(|list| rewrite(list, vars, var_at));
        match stmt {
            Stmt::DeclareArray(mem) if let Some(elements) = vars.get(&mem) => {
                stmts.extend(elements.values().copied().map(Stmt::Declare));
            }
            Stmt::Let(value, Expr::Load(ref place)) if let Some(var) = var_at(place) => {
                stmts.push(Stmt::Let(value, Expr::Read(var)));
            }
            Stmt::Store(ref place, value) if let Some(var) = var_at(place) => {
                stmts.push(Stmt::Set(var, value));
            }
            _ => stmts.push(stmt),
        }
    }
}
