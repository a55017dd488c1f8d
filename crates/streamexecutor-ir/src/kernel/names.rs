//! Names for the generated code: the user's own, made safe for any of the languages.

use super::{Kernel, Mem, Node};

/// Lower-case ASCII that starts with a letter.
pub fn plain(name: &str, fallback: &str) -> String {
    let ascii = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40);
    let name = ascii.collect::<String>().to_lowercase();
    let name = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches('_');
    // The C prelude's own names start with `se_`.
    if name.is_empty() || name == "se" || name.starts_with("se_") {
        fallback.into()
    } else {
        name.into()
    }
}

/// Ends in a number of its own, which also keeps it from being a keyword or a built-in.
pub fn of(kernel: &Kernel, node: Node) -> String {
    let (values, vars) = (kernel.memories.len(), kernel.memories.len() + kernel.values.len());
    let (name, number) = match node {
        Node::Array(mem) => (Some(&kernel.memories[mem.0].name), mem.0),
        Node::Value(value) => (kernel.values[value.0].name.as_ref(), values + value.0),
        Node::Var(var) => (kernel.vars[var.0].name.as_ref(), vars + var.0),
    };
    format!("{}_{number}", plain(name.map_or("", String::as_str), "v"))
}

/// The name of a memory in any space.
pub fn of_memory(kernel: &Kernel, mem: Mem) -> String {
    of(kernel, Node::Array(mem))
}
