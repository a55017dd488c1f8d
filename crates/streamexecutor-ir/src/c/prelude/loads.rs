//! Loads that C cannot ask for, in CUDA's assembly.

use super::number::{Family, Number};
use crate::c::Dialect;

/// A load that is made only if a condition holds, with no branch around it. A compiler can then start
/// those of several turns at once.
pub fn predicated(name: &str, space: &str, ty: Number) -> Option<String> {
    let (instruction, address, effects) = match space {
        "constant" => ("global.nc", "global", ["", ""]),
        "global" | "shared" => (space, space, [" volatile", " : \"memory\""]),
        _ => return None,
    };
    let (held, register) = match (ty.family, ty.bits) {
        (Family::Float, bits) => (ty.name.into(), if bits == 32 { "f" } else { "d" }),
        (_, bits) => (ty.wide(), if bits == 64 { "l" } else { "r" }),
    };
    let ([volatile, clobber], bits) = (effects, ty.bits);
    let body = format!(
        "{held} r;\n\
         asm{volatile}(\"{{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.{instruction}.b{bits} %0, [%1]; }}\"\n    \
         : \"={register}\"(r) : \"l\"(__cvta_generic_to_{address}(p)), \"r\"((u32)is_made){clobber});\n\
         return ({ty})r;"
    );
    Some(Dialect::Cuda.function(&format!("{ty} {name}(bool is_made, const {ty}* p)"), &body))
}
