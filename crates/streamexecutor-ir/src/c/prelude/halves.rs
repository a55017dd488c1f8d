//! Arithmetic on one `f16` or on two, in CUDA's assembly. Only a lean form has any.

use crate::c::Dialect;

pub fn define(name: &str) -> Option<String> {
    let (op, ty) = name.strip_prefix("se_")?.split_once('_')?;
    let (signature, body) = match (op, ty) {
        ("add" | "sub" | "mul", "f16") => (
            format!("f16 {name}(f16 a, f16 b)"),
            format!(
                "#if __CUDA_ARCH__ >= 530\n\
                 asm(\"{op}.rn.f16 %0, %0, %1;\" : \"+h\"(a) : \"h\"(b));\nreturn a;\n#else\n\
                 return se_cast_f16_f32(se_{op}_f32(se_cast_f32_f16(a), se_cast_f32_f16(b)));\n#endif"
            ),
        ),
        ("add" | "sub" | "mul", "f16x2") => (
            format!("u32 {name}(f16 a0, f16 a1, f16 b0, f16 b1)"),
            format!(
                "#if __CUDA_ARCH__ >= 530\nu32 r;\n\
                 asm(\"{op}.rn.f16x2 %0, %1, %2;\" : \"=r\"(r) : \"r\"(se_join_f16x2(a0, a1)), \"r\"(se_join_f16x2(b0, b1)));\n\
                 return r;\n#else\nreturn se_join_f16x2(se_{op}_f16(a0, b0), se_{op}_f16(a1, b1));\n#endif"
            ),
        ),
        ("join", "f16x2") => (
            format!("u32 {name}(f16 low, f16 high)"),
            "u32 r;\nasm(\"mov.b32 %0, {%1, %2};\" : \"=r\"(r) : \"h\"(low), \"h\"(high));\nreturn r;".into(),
        ),
        ("low" | "high", "f16x2") => (
            format!("f16 {name}(u32 both)"),
            format!("f16 low, high;\nasm(\"mov.b32 {{%0, %1}}, %2;\" : \"=h\"(low), \"=h\"(high) : \"r\"(both));\nreturn {op};"),
        ),
        _ => return None,
    };
    Some(Dialect::Cuda.function(&signature, &body))
}
