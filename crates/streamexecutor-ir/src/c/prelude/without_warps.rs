//! Collectives through shared memory, for OpenCL without sub-groups.
//!
//! Each step between two barriers does two levels of a tree, with the threads side by side.

use super::Target;
use super::block::with_scratch;
use super::number::Number;
use crate::kernel::{MAX_BLOCK_THREADS, WARP};

/// A call of the whole block, or else of each of its warps.
pub fn define(
    name: &str,
    is_block: bool,
    op: &str,
    ty: Number,
    target: Target<'_>,
) -> Option<String> {
    let threads = target.kernel.known_threads().map_or(MAX_BLOCK_THREADS, |n| n as usize);
    let reduce = || reduction(if is_block { threads } else { threads.min(WARP) }, is_block);
    let body = match op {
        "sum" | "min" | "max" => reduce(),
        "ballot" => format!("v <<= t % 32;\n{}", reduce()),
        "exclusive_sum" => [SCAN, if is_block { EARLIER_WARPS } else { "" }, SCAN_END].concat(),
        "broadcast" => BROADCAST.into(),
        "read" => READ.into(),
        _ => return None,
    };
    Some(with_scratch(name, op, ty, target.dialect, &body))
}

/// Of groups of at most so many threads.
fn reduction(threads: usize, is_block: bool) -> String {
    let gaps = [16, 8, 4, 2, 1, 512, 256, 128, 64, 32].into_iter().filter(|gap| *gap < threads);
    let gaps = Vec::from_iter(gaps);
    let (mut text, mut done) = (String::from("slots[t] = v;\nSE_BARRIER;\n"), 0);
    let steps = gaps.chunks(2);
    let last = steps.len();
    for (number, step) in (1..).zip(steps) {
        done |= step.iter().sum::<usize>();
        // Every thread makes the last step, and so has the result.
        let (opening, at) = match number == last {
            true => ("{".into(), if is_block { "0" } else { "t / 32 * 32" }),
            false => (format!("if ((t & {done}) == 0) {{"), "t"),
        };
        let pair = |name: &str, at: &str| {
            format!(
                "{name} = SE_READ_ONCE($T, slots[{at}]);\n    \
                 if ({at} + {gap} < n) {name} = COMBINE({name}, SE_READ_ONCE($T, slots[{at} + {gap}]));",
                gap = step[0]
            )
        };
        text += &format!("{opening}\n    const u32 i = {at};\n    {}\n", pair("v", "i"));
        if let Some(gap) = step.get(1) {
            let other = pair("w", &format!("i + {gap}")).replace("\n", "\n    ");
            text += &format!(
                "    if (i + {gap} < n) {{\n        $T {other}\n        v = COMBINE(v, w);\n    }}\n"
            );
        }
        text +=
            if number == last { "}\nSE_BARRIER;\n" } else { "    slots[t] = v;\n}\nSE_BARRIER;\n" };
    }
    text + "return v;"
}

const BROADCAST: &str = "\
if (t == from) slots[0] = v;
SE_BARRIER;
v = SE_READ_ONCE($T, slots[0]);
SE_BARRIER;
return v;";

// A thread that is dead or not running may ask for any lane.
const READ: &str = "\
slots[t] = v;
SE_BARRIER;
v = SE_READ_ONCE($T, slots[min(t / 32 * 32 + from % 32, n - 1)]);
SE_BARRIER;
return v;";

// It leaves the sums of 16 in the slots. Whoever reads them makes the last level.
const SCAN: &str = "\
const u32 lane = t % 32;
#define SE_SLOT(i) SE_READ_ONCE($T, slots[i])
#define SE_TWO_LEVELS(gap) \\
    if (lane >= gap) v = COMBINE(v, SE_SLOT(t - gap)); \\
    if (lane >= 3 * gap) v = COMBINE(v, COMBINE(SE_SLOT(t - 2 * gap), SE_SLOT(t - 3 * gap))); \\
    else if (lane >= 2 * gap) v = COMBINE(v, SE_SLOT(t - 2 * gap)); \\
    SE_BARRIER; \\
    slots[t] = v; \\
    SE_BARRIER
slots[t] = v;
SE_BARRIER;
SE_TWO_LEVELS(1);
SE_TWO_LEVELS(4);
$T before = 0;
";

const EARLIER_WARPS: &str = "\
for (u32 last = 31; last < t; last += 32) before = COMBINE(before, COMBINE(SE_SLOT(last), SE_SLOT(last - 16)));
";

const SCAN_END: &str = "\
v = 0;
if (lane > 0) v = SE_SLOT(t - 1);
if (lane > 16) v = COMBINE(v, SE_SLOT(t - 17));
SE_BARRIER;
#undef SE_TWO_LEVELS
#undef SE_SLOT
return COMBINE(before, v);";
