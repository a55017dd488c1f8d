//! The approximate functions of a `fast_math` kernel, on CUDA. OpenCL has a build option for its own.

use super::number::Number;
use crate::c::Dialect;

pub fn define(name: &str, op: &str, ty: Number, dialect: Dialect) -> Option<String> {
    if dialect != Dialect::Cuda || ty.name != "f32" {
        return None;
    }
    let instruction = |name: &str| {
        format!("f32 r;\nasm(\"{name}.approx.ftz.f32 %0, %1;\" : \"=f\"(r) : \"f\"(a));\nreturn r;")
    };
    let (params, body) = match op {
        "sqrt" | "sin" | "cos" => ("", instruction(op)),
        "inverse_sqrt" => ("", instruction("rsqrt")),
        "reciprocal" => ("", instruction("rcp")),
        "exp2" => ("", instruction("ex2")),
        "log2" => ("", instruction("lg2")),
        "div" => (", f32 b", "return a * se_reciprocal_f32(b);".into()),
        "exp" => ("", "return se_exp2_f32(a * 1.442695f);".into()),
        "ln" => ("", "return se_log2_f32(a) * 0.6931472f;".into()),
        "log10" => ("", "return se_log2_f32(a) * 0.30103f;".into()),
        "tan" => ("", "return se_div_f32(se_sin_f32(a), se_cos_f32(a));".into()),
        // The instruction of this name has only 11 bits.
        "tanh" => (
            "",
            "return fmaf(se_reciprocal_f32(se_exp2_f32(a * 2.88539f) + 1.0f), -2.0f, 1.0f);".into(),
        ),
        "powf" => (", f32 b", POWER.into()),
        _ => return None,
    };
    Some(dialect.function(&format!("f32 {name}(f32 a{params})"), &body))
}

const POWER: &str = "\
const f32 r = b == 0 ? 1.0f : se_exp2_f32(b * se_log2_f32(fabsf(a)));
if (!(a < 0)) return r;
return truncf(b) != b ? __int_as_float(0x7FFFFFFF) : truncf(0.5f * b) != 0.5f * b ? -r : r;";
