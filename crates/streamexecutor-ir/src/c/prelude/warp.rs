//! What a warp does together in C, on a device that has warps or sub-groups of 32.
//!
//! A shuffle's number is at most 32.

use super::Target;
use super::block::filled;
use super::number::{Family, Number};
use crate::c::Dialect;
use crate::kernel::WARP;

/// The definitions that do not depend on a type.
pub fn support(name: &str, Target { dialect, kernel, .. }: Target<'_>) -> Option<String> {
    let function = |ty: &str, params: &str, body: &str| {
        dialect.function(&format!("{ty} {name}({params})"), &format!("return {body};"))
    };
    Some(match name {
        "se_lane" => function("u32", "void", "se_thread() % 32"),
        "se_lanes" if kernel.fewest_lanes() == WARP as u64 => function("u32", "void", "32"),
        "se_lanes" => function("u32", "void", "min(32u, se_threads() - se_thread() / 32 * 32)"),
        "se_mask" => function("u32", "void", "0xFFFFFFFFu >> (32 - se_lanes())"),
        "se_warp_any" => function(
            "bool",
            "bool vote",
            dialect.pick("__any_sync(se_mask(), vote)", "sub_group_any(vote)"),
        ),
        "SE_SYNC_WARP" => {
            let call = dialect.pick(
                "__syncwarp(se_mask())",
                "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
            );
            format!("#define {name} {call}")
        }
        _ => return None,
    })
}

pub fn define(name: &str, op: &str, ty: Number, dialect: Dialect) -> Option<String> {
    // These four give any value if there is no such lane.
    let raw = |cuda: &str, lane: &str| {
        let call = dialect.pick(
            format!("__shfl{cuda}_sync(se_mask(), +v, by)"),
            format!("intel_sub_group_shuffle(+v, ({lane}) % 32)"),
        );
        format!("return ($T){call};")
    };
    let or_own = |raw: &str, exists: &str| {
        format!("const $T other = se_warp_{raw}_$T(v, by);\nreturn {exists} ? other : v;")
    };
    // CUDA's own shuffles up and down do that at the ends of a whole warp.
    let is_handled = dialect.pick("by < 32 && se_lanes() == 32", "false");
    let (op, body) = match op {
        "read" => (op, raw("", "by")),
        "across" => (op, raw("_xor", "se_lane() ^ by")),
        "up" => (op, raw("_up", "se_lane() - by")),
        "down" => (op, raw("_down", "se_lane() + by")),
        "shuffle" => (op, or_own("read", "by < se_lanes()")),
        "shuffle_xor" => (op, or_own("across", "(se_lane() ^ by) < se_lanes()")),
        "shuffle_up" => (op, or_own("up", &format!("{is_handled} || by <= se_lane()"))),
        "shuffle_down" => {
            (op, or_own("down", &format!("{is_handled} || se_lane() + by < se_lanes()")))
        }
        "ballot" => (
            op,
            dialect
                .pick(
                    "return __ballot_sync(se_mask(), v);",
                    "return sub_group_reduce_add(v << se_lane());",
                )
                .into(),
        ),
        "inclusive_sum" => (op, INCLUSIVE_SUM.into()),
        "exclusive_sum" => (op, EXCLUSIVE_SUM.into()),
        "sum" | "min" | "max" => {
            (op, [&*at_once(op, ty, dialect), dialect.pick(BUTTERFLY, ""), REDUCE].concat())
        }
        _ => (op.strip_prefix("first_")?, FIRST.into()),
    };
    let by = if body.contains("by") { ", u32 by" } else { "" };
    Some(dialect.function(&format!("{ty} {name}({ty} v{by})"), &filled(&body, op, ty)))
}

/// Integers come out the same in any order, and newer GPUs have an instruction for them.
fn at_once(op: &str, ty: Number, dialect: Dialect) -> String {
    if dialect != Dialect::Cuda || ty.family == Family::Float || ty.bits != 32 {
        return String::new();
    }
    let (op, sign) =
        (if op == "sum" { "add" } else { op }, if ty.family == Family::Signed { "s" } else { "u" });
    format!(
        "#if __CUDA_ARCH__ >= 800\n\
         asm volatile(\"redux.sync.{op}.{sign}32 %0, %0, %1;\" : \"+r\"(v) : \"r\"(se_mask()));\n\
         return v;\n#endif\n"
    )
}

// Every lane combines the same pairs, and CUDA's operations give the same bits either way round.
const BUTTERFLY: &str = "\
if (se_lanes() == 32) {
    for (u32 gap = 16; gap > 0; gap /= 2) v = COMBINE(v, se_warp_across_$T(v, gap));
    return v;
}
";

const REDUCE: &str = "return se_warp_read_$T(se_warp_first_$OP_$T(v, se_lanes()), 0);";

// Combines the first `by` lanes, for lane 0 alone. If they are a power of two, all that it needs are there.
const FIRST: &str = "\
for (u32 gap = 16; gap > 0; gap /= 2) {
    if (gap >= by) continue;
    const $T other = se_warp_down_$T(v, gap);
    if ((by & (by - 1)) == 0 || se_lane() + gap < by) v = COMBINE(v, other);
}
return v;";

const INCLUSIVE_SUM: &str = "\
for (u32 gap = 1; gap < 32; gap *= 2) {
    const $T other = se_warp_up_$T(v, gap);
    if (se_lane() >= gap) v = COMBINE(v, other);
}
return v;";

const EXCLUSIVE_SUM: &str = "\
v = se_warp_up_$T(se_warp_inclusive_sum_$T(v), 1);
return COMBINE(($T)0, se_lane() == 0 ? ($T)0 : v);";
