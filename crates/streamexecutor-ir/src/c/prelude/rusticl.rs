//! Macros that keep Mesa's Rusticl 22.3 from giving wrong answers. Elsewhere they do nothing.
//!
//! They hide a value from its optimiser by way of the global offset, which is always zero.

pub fn define(name: &str) -> Option<String> {
    let (params, on_rusticl, elsewhere) = match name {
        // Where a constant meets a number that was widened from 8 or 16 bits, as in `c ? 2.0f : (float)x`,
        // Mesa narrows the constant to the wrong type.
        "SE_WIDEN" => ("(a)", "((int)(a) ^ (int)get_global_offset(0))", "(a)"),
        // It takes `x + 0` for `x`, and `x * 0` and `x - x` for 0, whatever the sign or the infinity.
        "SE_HIDE" => ("(a, axis)", "as_float(as_int(a) ^ (int)get_global_offset(axis))", "(a)"),
        // Its `fma` returns a product of zero as it is, and so gives -0 for -0 plus 0.
        "SE_FMA" => (
            "(a, b, c)",
            "(a == 0 || b == 0 ? se_add_f32(se_mul_f32(a, b), c) : fma(a, b, c))",
            "fma(a, b, c)",
        ),
        // A hook for a driver that may leave a loop by itself: see `backend/opencl/llvmpipe.rs`.
        "SE_STOP_IF_CUT" => return Some(format!("#ifndef {name}\n#define {name}\n#endif")),
        _ => return None,
    };
    let head = format!("#define {name}{params}");
    Some(format!("#ifdef SE_RUSTICL\n{head} {on_rusticl}\n#else\n{head} {elsewhere}\n#endif"))
}
