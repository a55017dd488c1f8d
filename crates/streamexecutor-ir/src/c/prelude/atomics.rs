//! Atomics in C: the device's own operation where it has one, else a compare-and-swap loop.

use super::number::{Family, Number};
use crate::c::Dialect;

pub fn is_64_bit(name: &str) -> bool {
    let is_atomic = name.starts_with("se_global_") || name.starts_with("se_shared_");
    let ty = name.rsplit('_').next().and_then(Number::named);
    is_atomic && ty.is_some_and(|ty| ty.bits == 64)
}

/// `space` is "global" or "shared".
pub fn define(name: &str, space: &str, op: &str, ty: Number, dialect: Dialect) -> Option<String> {
    let qualifier =
        dialect.pick("", if space == "shared" { "volatile local " } else { "volatile global " });
    let word = ty.unsigned();
    let (to_word, from_word) =
        (format!("se_bitcast_{word}_{ty}"), format!("se_bitcast_{ty}_{word}"));
    let words = format!("({qualifier}{word}*)p");
    let builtin = |cuda: &str, opencl: &str| {
        let prefix = if ty.bits == 64 { "atom" } else { "atomic" };
        dialect.pick(format!("atomic{cuda}"), format!("{prefix}_{opencl}"))
    };
    let on_words =
        |function: String| format!("return {from_word}({function}({words}, {to_word}(v)));");
    let swap_if_equal = builtin("CAS", "cmpxchg");
    let is_float = ty.family == Family::Float;
    // OpenCL's other 64-bit operations are an extension of their own.
    let is_native = !is_float && (dialect == Dialect::Cuda || ty.bits == 32);
    let body = match op {
        "compare_exchange" => {
            let signature = format!("{ty} {name}({qualifier}{ty}* p, {ty} expected, {ty} v)");
            let old = format!("{swap_if_equal}({words}, {to_word}(expected), {to_word}(v))");
            return Some(dialect.function(&signature, &format!("return {from_word}({old});")));
        }
        "swap" => on_words(builtin("Exch", "xchg")),
        "sub" => format!("return se_{space}_add_{ty}(p, se_neg_{ty}(v));"),
        "add" if !is_float => on_words(builtin("Add", "add")),
        "add" if dialect == Dialect::Cuda => "return atomicAdd(p, v);".into(),
        "and" if is_native => on_words(builtin("And", "and")),
        "or" if is_native => on_words(builtin("Or", "or")),
        "xor" if is_native => on_words(builtin("Xor", "xor")),
        "min" if is_native => format!("return {}(p, v);", builtin("Min", "min")),
        "max" if is_native => format!("return {}(p, v);", builtin("Max", "max")),
        _ => {
            let old = format!("{from_word}(guess)");
            let new = match op {
                "and" => format!("{old} & v"),
                "or" => format!("{old} | v"),
                "xor" => format!("{old} ^ v"),
                "add" | "min" | "max" => format!("se_{op}_{ty}({old}, v)"),
                _ => return None,
            };
            // The first guess is not read from memory: a plain load would race with the others.
            format!(
                "for ({word} guess = 0;;) {{\n    \
                     const {word} found = {swap_if_equal}({words}, guess, {to_word}({new}));\n    \
                     if (found == guess) return {old};\n    \
                     guess = found;\n\
                 }}"
            )
        }
    };
    Some(dialect.function(&format!("{ty} {name}({qualifier}{ty}* p, {ty} v)"), &body))
}
