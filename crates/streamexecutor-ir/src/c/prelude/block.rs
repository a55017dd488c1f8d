//! What a block does together in C: barriers, votes and collectives.
//!
//! Every collective leaves its scratch memory free for the next, and combines values in the order
//! that the host does.

use super::Target;
use super::number::Number;
use crate::c::Dialect;

/// The definitions that do not depend on a type.
pub fn support(name: &str, Target { dialect, kernel, .. }: Target<'_>) -> Option<String> {
    let size = |axis: usize| {
        kernel.known_block(axis).map_or_else(
            || {
                dialect.pick(
                    format!("blockDim.{}", ["x", "y", "z"][axis]),
                    format!("get_local_size({axis})"),
                )
            },
            |len| len.to_string(),
        )
    };
    let index = |axis: usize| {
        dialect
            .pick(format!("threadIdx.{}", ["x", "y", "z"][axis]), format!("get_local_id({axis})"))
    };

    let define = |head: &str, cuda: &str, opencl: &str| {
        format!("#define {head} {}", dialect.pick(cuda, opencl))
    };
    Some(match name {
        "SE_ALIGN" => define("SE_ALIGN(n)", "__align__(n)", "__attribute__((aligned(n)))"),
        "SE_RARELY" => define("SE_RARELY(c)", "__builtin_expect(c, 0)", "(c)"),
        "SE_BARRIER" => define(
            name,
            "__syncthreads()",
            "do { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); SE_UNMERGED; } while (0)",
        ),
        "se_dynamic" => "extern __shared__ __align__(16) u8 se_dynamic[];".into(),
        "se_thread" => {
            let axes = (0..3).rev().filter(|axis| kernel.known_block(*axis) != Some(1));
            let add = |outer: Option<String>, axis| {
                Some(outer.map_or(index(axis), |outer| {
                    format!("({outer}) * {} + {}", size(axis), index(axis))
                }))
            };
            dialect.function(
                "u32 se_thread(void)",
                &format!("return {};", axes.fold(None, add).unwrap_or("0".into())),
            )
        }
        "se_threads" => dialect.function(
            "u32 se_threads(void)",
            &format!("return {};", [0, 1, 2].map(size).join(" * ")),
        ),
        "se_any" => dialect.function(
            &format!("bool se_any({}u64* scratch, bool vote)", dialect.pick("", "local ")),
            dialect.pick("return __syncthreads_or(vote);", OPENCL_ANY),
        ),
        _ => return None,
    })
}

const OPENCL_ANY: &str = "\
volatile local u32* flag = (local u32*)scratch;
if (se_thread() == 0) *flag = 0;
SE_BARRIER;
if (vote) atomic_xchg(flag, 1);
SE_BARRIER;
vote = *flag != 0;
SE_BARRIER;
return vote;";

/// A collective, on a device that has warps.
pub fn collective(name: &str, op: &str, ty: Number, dialect: Dialect) -> Option<String> {
    let body = match op {
        "sum" | "min" | "max" => REDUCE,
        "exclusive_sum" => SCAN,
        "broadcast" => BROADCAST,
        _ => return None,
    };
    Some(with_scratch(name, op, ty, dialect, body))
}

/// In the body, `$T` is the type, `$OP` the operation's name, and `COMBINE` its function.
pub fn with_scratch(name: &str, op: &str, ty: Number, dialect: Dialect, body: &str) -> String {
    let local = dialect.pick("", "local ");
    let extra = if body.contains("from") { ", u32 from" } else { "" };
    let body = format!(
        "{local}$T* slots = ({local}$T*)scratch;\nconst u32 t = se_thread(), n = se_threads();\n{body}"
    );
    let body = body.replace("$LOCAL ", local);
    dialect.function(
        &format!("{ty} {name}({local}u64* scratch, {ty} v{extra})"),
        &filled(&body, op, ty),
    )
}

pub fn filled(body: &str, op: &str, ty: Number) -> String {
    let combine = format!("se_{}_{ty}", if matches!(op, "min" | "max") { op } else { "add" });
    body.replace("COMBINE", &combine).replace("$OP", op).replace("$T", ty.name)
}

const BROADCAST: &str = "\
if (t == from) slots[0] = v;
SE_BARRIER;
v = slots[0];
SE_BARRIER;
return v;";

// The result goes in the last word, which nothing else uses, so no third barrier is needed.
const REDUCE: &str = "\
$LOCAL $T* result = ($LOCAL $T*)&scratch[32];
const u32 warps = (n + 31) / 32;
v = se_warp_first_$OP_$T(v, se_lanes());
if (t % 32 == 0) slots[t / 32] = v;
SE_BARRIER;
if (t < 32) {
    if (t < warps) v = slots[t];
    v = se_warp_first_$OP_$T(v, warps);
    if (t == 0) *result = v;
}
SE_BARRIER;
return *result;";

const SCAN: &str = "\
v = se_warp_inclusive_sum_$T(v);
if (t % 32 == 31) slots[t / 32] = v;
v = se_warp_up_$T(v, 1);
SE_BARRIER;
$T before = 0;
for (u32 warp = 0; warp + 1 < (n + 31) / 32; warp++)
    if (warp < t / 32) before = COMBINE(before, slots[warp]);
SE_BARRIER;
return COMBINE(before, t % 32 == 0 ? ($T)0 : v);";
