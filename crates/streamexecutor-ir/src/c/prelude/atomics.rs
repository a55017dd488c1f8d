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
        // OpenCL 1.2 has no atomic load.
        "load" => dialect.pick(
            cuda_access(ty, true),
            format!("return {from_word}({}({words}, 0));", builtin("Add", "add")),
        ),
        "store" => dialect.pick(cuda_access(ty, false), on_words(builtin("Exch", "xchg"))),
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

/// A relaxed load or store. Before compute capability 7.0, `volatile` is the nearest that there is.
fn cuda_access(ty: Number, loads: bool) -> String {
    let (word, bits, register) = (ty.unsigned(), ty.bits, if ty.bits == 64 { "l" } else { "r" });
    let (strong, volatile) = match loads {
        true => (
            format!(r#""ld.relaxed.gpu.b{bits} %0, [%1];" : "={register}"(w) : "l"(p)"#),
            format!("w = *(volatile {word}*)p"),
        ),
        false => (
            format!(r#""st.relaxed.gpu.b{bits} [%1], %0;" :: "{register}"(w), "l"(p)"#),
            format!("*(volatile {word}*)p = w"),
        ),
    };
    format!(
        "{word} w = se_bitcast_{word}_{ty}(v);\n#if __CUDA_ARCH__ >= 700\nasm volatile({strong} : \"memory\");\n\
         #else\n{volatile};\n#endif\nreturn se_bitcast_{ty}_{word}(w);"
    )
}

pub fn fence(name: &str, dialect: Dialect) -> Option<String> {
    (name == "SE_FENCE").then(|| dialect.pick(CUDA_FENCE, OPENCL_FENCE).into())
}

const CUDA_FENCE: &str = r#"#if __CUDA_ARCH__ >= 700
#define SE_FENCE asm volatile("fence.sc.gpu;" ::: "memory")
#else
#define SE_FENCE __threadfence()
#endif"#;

// `mem_fence` orders only what a block sees. That is enough for a simulator, or a driver whose
// compiler makes it the processor's own fence.
const OPENCL_FENCE: &str = r#"#if defined(SE_SCOPED_FENCE)
#define SE_FENCE atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)
#elif defined(SE_PTX_FENCE)
#define SE_FENCE asm volatile("membar.gl;" ::: "memory")
#elif defined(__x86_64__) || defined(__aarch64__)
#define SE_FENCE __atomic_thread_fence(__ATOMIC_SEQ_CST)
#else
#define SE_FENCE mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif"#;
