//! Fills in the types and constants that only rustc knows.

use std::collections::HashMap;

use crate::kernel::{
    Bytes, Expr, Kernel, Layout, Len, Scalar, Space, Stmt, Symbol, Table, walk_mut,
};

/// What rustc knows about one instance of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// One for each of [`Kernel::type_params`].
    pub types: Vec<Scalar>,
    /// The bytes of each of [`Kernel::symbols`]: a scalar, a `usize` length or a whole table.
    pub symbols: HashMap<Symbol, Bytes>,
}

/// Leaves the kernel without generic types and symbols.
///
/// # Panics
///
/// If the instance lacks one.
pub fn specialise(kernel: &mut Kernel, instance: &Instance) {
    let fill_type = |ty: &mut Scalar| {
        if let Scalar::Generic(number) = *ty {
            *ty = instance.types[number];
        }
    };
    let fill_len = |len: &mut Len| {
        if let Len::Symbolic(symbol) = len {
            *len = Len::Known(Scalar::Usize.read(&instance.symbols[symbol].0));
        }
    };
    kernel.block.iter_mut().flatten().for_each(fill_len);
    kernel.values.iter_mut().chain(&mut kernel.vars).for_each(|named| fill_type(&mut named.ty));
    for memory in &mut kernel.memories {
        memory.layout.walk_mut(&mut |layout| match layout {
            Layout::Scalar(ty) => fill_type(ty),
            Layout::Array(_, len) => fill_len(len),
            Layout::Record(_) | Layout::Slice(_) => {}
        });
        if let Space::Table(Table::Symbolic(symbol)) = memory.space {
            memory.space = Space::Table(Table::Known(instance.symbols[&symbol].clone()));
        }
    }
    walk_mut(&mut kernel.body, &mut |stmt| {
        if let Stmt::Let(value, Expr::Constant(symbol)) = *stmt {
            let bits = kernel.values[value.0].ty.read(&instance.symbols[&symbol].0);
            *stmt = Stmt::Let(value, Expr::Literal(bits));
        }
    });
    kernel.type_params.clear();
    kernel.symbols.clear();
}
