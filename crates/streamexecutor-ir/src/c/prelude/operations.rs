//! Rust's arithmetic in C: wrapping, masking and saturating where C leaves the result undefined.

use super::number::{Family, Number};
use super::pocl;
use crate::c::Dialect;

/// The function for an operation on `ty`. Its operands are `a`, `b` and `c`, as far as it has them.
pub fn define(name: &str, op: &str, ty: Number, dialect: Dialect) -> Option<String> {
    if op == "select" {
        let signature = format!("{ty} {name}(bool c, {ty} a, {ty} b)");
        let [a, b] = ["a", "b"].map(|arm| promoted(arm, ty, dialect));
        return Some(dialect.function(&signature, &format!("return c ? {a} : {b};")));
    }
    let (result, operands, body) = if let Some(to) = op.strip_prefix("cast_") {
        (to, 1, cast(ty, Number::named(to)?, dialect))
    } else if let Some(to) = op.strip_prefix("bitcast_") {
        (to, 1, bitcast(ty, Number::named(to)?, dialect))
    } else {
        let is_float = ty.family == Family::Float;
        let (operands, body) =
            if is_float { float(op, ty, dialect)? } else { integer(op, ty, dialect)? };
        let is_test = matches!(op, "is_zero_divisor" | "division_overflows");
        (if is_test { "bool" } else { ty.name }, operands, body)
    };
    let params: Vec<_> =
        ["a", "b", "c"][..operands].iter().map(|name| format!("{ty} {name}")).collect();
    let body = if body.contains("return ") { body } else { format!("return ({result})({body});") };
    Some(dialect.function(&format!("{result} {name}({})", params.join(", ")), &body))
}

/// An integer of 8 or 16 bits, where it is made wider. Any other number stays as it is.
fn promoted(value: &str, ty: Number, dialect: Dialect) -> String {
    let is_narrow = ty.bits < 32 && ty.family != Family::Storage;
    if is_narrow { dialect.pick(value.into(), format!("SE_WIDEN({value})")) } else { value.into() }
}

fn float(op: &str, ty: Number, dialect: Dialect) -> Option<(usize, String)> {
    let infix = |op| {
        let is_hidden = dialect == Dialect::OpenCl && ty.bits == 32;
        let [a, b] = if is_hidden { ["SE_HIDE(a, 0)", "SE_HIDE(b, 1)"] } else { ["a", "b"] };
        Some((2, format!("{a} {op} {b}")))
    };
    let (operands, function) = match op {
        "neg" => return Some((1, "-a".into())),
        "inverse_sqrt" => (1, "rsqrt"),
        "is_zero_divisor" => return Some((1, "false".into())),
        "division_overflows" => return Some((2, "false".into())),
        "add" => return infix("+"),
        "sub" => return infix("-"),
        "mul" => return infix("*"),
        "div" => return infix("/"),
        "abs" => (1, "fabs"),
        "round_ties_even" => (1, "rint"),
        "exp_m1" => (1, "expm1"),
        "ln" => (1, "log"),
        "ln_1p" => (1, "log1p"),
        "sqrt" | "floor" | "ceil" | "trunc" | "round" | "exp" | "exp2" | "log2" | "log10"
        | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "cbrt"
        | "erf" | "erfc" => (1, op),
        "rem" => (2, "fmod"),
        "min" => (2, "fmin"),
        "max" => (2, "fmax"),
        "powf" => (2, "pow"),
        "copysign" | "atan2" | "hypot" => (2, op),
        "mul_add" if ty.bits == 32 => (3, dialect.pick("fma", "SE_FMA")),
        "mul_add" => (3, "fma"),
        _ => return None,
    };
    let suffix = if ty.bits == 32 { dialect.pick("f", "") } else { "" };
    let call = format!("{function}{suffix}({})", ["a", "b", "c"][..operands].join(", "));
    Some((operands, dialect.pick(None, pocl::guard(op, ty, &call)).unwrap_or(call)))
}

fn integer(op: &str, ty: Number, dialect: Dialect) -> Option<(usize, String)> {
    let (bits, wide, unsigned) = (ty.bits, ty.wide(), ty.unsigned());
    let (is_signed, [min, max]) = (ty.family == Family::Signed, ty.limits(dialect));
    let long = if bits == 64 { "ll" } else { "" };
    let popcount = dialect.pick(format!("__popc{long}"), "popcount".into());
    let extended = format!("({wide})({unsigned})a");
    let [a, b, r] = ["a", "b", "r"].map(|value| promoted(value, ty, dialect));
    Some(match op {
        "neg" => (1, format!("0 - ({wide})a")),
        "not" => (1, "~a".into()),
        "abs" if is_signed => (1, format!("a < 0 ? 0 - ({wide})a : ({wide}){a}")),
        "abs" => (1, "a".into()),
        "count_ones" => (1, format!("{popcount}({extended})")),
        "leading_zeros" => {
            let clz = dialect.pick(format!("__clz{long}"), "clz".into());
            (1, format!("{clz}({extended}) - {}", bits.max(32) - bits))
        }
        "trailing_zeros" if dialect == Dialect::Cuda && bits >= 32 => {
            (1, format!("__clz{long}(__brev{long}(a))"))
        }
        "reverse_bits" if dialect == Dialect::Cuda => {
            (1, format!("__brev{long}({extended}) >> {}", bits.max(32) - bits))
        }
        "trailing_zeros" => {
            (1, format!("se_count_ones_{ty}(({ty})(~({wide})a & (({wide})a - 1)))"))
        }
        "swap_bytes" => {
            let byte = |at| format!("({extended} >> {at} & 255) << {}", bits - 8 - at);
            (1, (0..bits).step_by(8).map(byte).collect::<Vec<_>>().join(" | "))
        }
        "reverse_bits" => {
            let swap = |(by, every): (u32, u32)| {
                format!(
                    "r = (r >> {by} & ~({wide})0 / {every}) | (r & ~({wide})0 / {every}) << {by};\n"
                )
            };
            let swaps = [(1, 3), (2, 5), (4, 17)].map(swap).concat();
            (1, format!("{wide} r = {extended};\n{swaps}return se_swap_bytes_{ty}(({ty})r);"))
        }
        "is_zero_divisor" => (1, "a == 0".into()),
        "division_overflows" if is_signed => (2, format!("a == {min} && b == -1")),
        "division_overflows" => (2, "false".into()),
        "add" => (2, format!("({wide})a + ({wide})b")),
        "sub" => (2, format!("({wide})a - ({wide})b")),
        "mul" => (2, format!("({wide})a * ({wide})b")),
        "abs_diff" => (2, if is_signed { "__sad(a, b, 0)" } else { "__usad(a, b, 0)" }.into()),
        "mul_high" => (2, dialect.pick("__umulhi(a, b)", "mul_hi(a, b)").into()),
        "div" => (2, "a / b".into()),
        "rem" => (2, "a % b".into()),
        "shl" => (2, format!("({wide})a << (b & {})", bits - 1)),
        "shr" => (2, format!("a >> (b & {})", bits - 1)),
        "min" => (2, format!("a < b ? {a} : {b}")),
        "max" => (2, format!("a > b ? {a} : {b}")),
        "saturating_add" | "saturating_sub" => {
            let adds = op == "saturating_add";
            let (overflows, limit) = match (is_signed, adds) {
                (true, true) => ("((a ^ r) & (b ^ r)) < 0", format!("a < 0 ? {min} : {max}")),
                (true, false) => ("((a ^ r) & (a ^ b)) < 0", format!("a < 0 ? {min} : {max}")),
                (false, true) => ("r < a", max),
                (false, false) => ("a < b", min),
            };
            let wrapping = if adds { "add" } else { "sub" };
            (
                2,
                format!(
                    "{ty} r = se_{wrapping}_{ty}(a, b);\nreturn {overflows} ? ({limit}) : {r};"
                ),
            )
        }
        _ => return None,
    })
}

fn cast(from: Number, to: Number, dialect: Dialect) -> String {
    match (from.name, to.name) {
        ("f16", "f32") => dialect
            .pick(
                "f32 r;\nasm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(r) : \"h\"(a));\nreturn r;",
                "vload_half(0, (private const half*)&a)",
            )
            .into(),
        ("f32", "f16") => dialect
            .pick(
                "f16 r;\nasm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(r) : \"f\"(a));\nreturn r;",
                "f16 r;\nvstore_half_rte(a, 0, (private half*)&r);\nreturn r;",
            )
            .into(),
        ("bf16", "f32") => "se_bitcast_f32_u32((u32)a << 16)".into(),
        ("f32", "bf16") => "u32 r = se_bitcast_u32_f32(a);\n\
            return (bf16)(a != a ? r >> 16 | 0x40 : (r + 0x7FFF + (r >> 16 & 1)) >> 16);"
            .into(),
        // Oclgrind rounds a signed `long` twice, by way of `double`.
        ("i64" | "isize", "f32") if dialect == Dialect::OpenCl => "#ifdef SE_OCLGRIND\n\
            if (a < 0) return -(f32)(0 - (u64)a);\nreturn (f32)(u64)a;\n\
            #else\nreturn (f32)a;\n#endif"
            .into(),
        // The instruction saturates, and gives 0 for NaN unless either type has 64 bits.
        _ if dialect == Dialect::Cuda
            && from.family == Family::Float
            && to.family != Family::Float =>
        {
            let register = |bits| match bits {
                64 => "l",
                _ => "r",
            };
            let (sign, source) = (
                if to.family == Family::Signed { "s" } else { "u" },
                if from.bits == 32 { "f" } else { "d" },
            );
            let result = if from.bits.max(to.bits) == 64 { "a != a ? 0 : r" } else { "r" };
            format!(
                "{} r;\nasm(\"cvt.rzi.{sign}{}.{from} %0, %1;\" : \"={}\"(r) : \"{source}\"(a));\nreturn ({to})({result});",
                to.wide(),
                to.bits,
                register(to.bits)
            )
        }
        _ if from.family == Family::Float && to.family != Family::Float => {
            let [min, max] = to.limits(dialect);
            let within = promoted(&format!("({to})a"), to, dialect);
            format!(
                "a != a ? 0 : a <= ({from}){min} ? {min} : a >= ({from}){max} ? {max} : {within}"
            )
        }
        _ => promoted("a", from, dialect),
    }
}

fn bitcast(from: Number, to: Number, dialect: Dialect) -> String {
    let function = match (from.name, to.name) {
        _ if from.name == to.name => "",
        ("f32", _) => dialect.pick("__float_as_uint", "as_uint"),
        ("f64", _) => dialect.pick("__double_as_longlong", "as_ulong"),
        (_, "f32") => dialect.pick("__uint_as_float", "as_float"),
        (_, "f64") => dialect.pick("__longlong_as_double", "as_double"),
        _ => "",
    };
    format!("{function}(a)")
}
