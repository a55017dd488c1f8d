//! Macros that keep PoCL from miscompiling kernels. Elsewhere they do nothing.
//!
//! PoCL optimises a kernel for one thread, and then cuts it at its barriers into loops over the
//! threads. The second step fails on some of the shapes that the first one makes.

use super::number::Number;

/// SPIR, which some of PoCL's devices take, has no inline assembly or computed `goto`.
const IS_POCL: &str =
    "defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__SPIR__) && !defined(__SPIRV__)";

pub fn define(name: &str) -> Option<String> {
    let (params, on_pocl, elsewhere) = match name {
        // Where a path through a barrier meets one that skipped it, PoCL copies the rest of the
        // kernel for each edge, and sends all threads along thread 0's. So only one edge may arrive.
        "SE_REJOIN" => ("", "SE_BARRIER", ""),
        // LLVM would undo that, by moving the barriers that end two branches to where they meet.
        // It moves nothing past assembly.
        "SE_UNMERGED" => ("", r#"__asm__ volatile("" :: "i"(__COUNTER__))"#, ""),
        // Clang sends a `goto` that ends lifetimes through a `switch`, with an edge to the kernel's
        // exit that is never taken. PoCL then takes the jump for uniform, since it could skip a
        // barrier. A function with a computed `goto` gets no lifetimes, and so no such `switch`.
        "SE_DIRECT_JUMPS" => ("", "se_start: if (0) goto *&&se_start", ""),
        // PoCL can crash on a variable that crosses barriers in a register, or give it the wrong
        // value. This keeps it in each thread's own memory.
        "SE_PIN" => ("(x)", r#"__asm__ volatile("" :: "r"(&x))"#, ""),
        // PoCL 7 crashes on an array, or a part of one, that LLVM has left with no use. This is one.
        "SE_KEEP_ARRAY" => {
            ("(x)", r#"if (__clang_major__ > 15) __asm__ volatile("" :: "r"(x))"#, "")
        }
        // PoCL 7 may repeat a load after a barrier instead of keeping its value, although the place
        // has been written since. It never repeats a `volatile` one.
        "SE_READ_ONCE" => ("(type, x)", "(*(volatile local type*)&x)", "x"),
        // Without `volatile`, threads can lose what they set a flag to before a barrier.
        "SE_CARRIED_BOOL" => ("", "volatile bool", "bool"),
        // PoCL 7 can take a loop for uniform although threads leave it at different turns, and so
        // any loop inside it. This branch on the thread, which is never taken, shows it otherwise.
        "SE_DIVERGENT_LOOP" => ("", "if (get_local_id(0) >> 30) break", ""),
        // LLVM can hoist all that decides whether a thread skips a loop. PoCL 7 then finds that
        // branch right after a barrier, and sends all threads one way. This stays between the two.
        "SE_AFTER_BARRIER" => ("", "SE_UNMERGED", ""),
        // Where PoCL 7 runs the first thread ahead of the others, it resets that thread's local id
        // but leaves its global id one past the block.
        "SE_GLOBAL_ID" => {
            ("(a)", "(get_group_id(a) * get_local_size(a) + get_local_id(a))", "get_global_id(a)")
        }
        "SE_GUARDED" => ("(is_safe, call)", "((is_safe) ? (call) : a)", "(call)"),
        _ => return None,
    };
    let head = format!("#define {name}{params}");
    Some(format!("#if {IS_POCL}\n{head} {on_pocl}\n#else\n{head} {elsewhere}\n#endif"))
}

/// Given a constant NaN or a huge constant `a`, PoCL compiles some functions to an undefined value,
/// and may delete the code around the call. For those values their result is `a` itself.
pub fn guard(op: &str, ty: Number, call: &str) -> Option<String> {
    let is_safe = match op {
        "floor" | "ceil" | "trunc" | "round" | "round_ties_even" => {
            if ty.bits == 32 {
                "fabs(a) < 0x1p23f"
            } else {
                "fabs(a) < 0x1p52"
            }
        }
        "exp" | "exp2" | "exp_m1" | "sinh" | "tanh" => "a == a",
        _ => return None,
    };
    Some(format!("SE_GUARDED({is_safe}, {call})"))
}
