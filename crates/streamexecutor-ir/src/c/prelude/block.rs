//! What a block does together in C: barriers, votes and collectives.
//!
//! Every collective leaves its scratch memory free for the next, and combines values in the order
//! that the host does.

use super::number::Number;
use crate::c::Dialect;

/// The definitions that do not depend on a type.
pub fn support(name: &str, dialect: Dialect) -> Option<String> {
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
        // In words of 64 bits: one for each warp and one more, or room for a value of each thread.
        "SE_SCRATCH" => define("SE_SCRATCH(threads, size)", "33", "((threads) * (size) + 7) / 8"),
        "se_dynamic" => "extern __shared__ __align__(16) u8 se_dynamic[];".into(),
        "se_thread" => dialect.function(
            "u32 se_thread(void)",
            dialect.pick(
                "return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;",
                "return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);",
            ),
        ),
        "se_threads" => dialect.function(
            "u32 se_threads(void)",
            dialect.pick(
                "return blockDim.x * blockDim.y * blockDim.z;",
                "return get_local_size(0) * get_local_size(1) * get_local_size(2);",
            ),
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

/// In the bodies below, `$T` is the type and `COMBINE` the operation.
pub fn collective(name: &str, op: &str, ty: Number, dialect: Dialect) -> Option<String> {
    let (extra, body) = match op {
        "sum" | "min" | "max" => ("", dialect.pick(CUDA_REDUCE, OPENCL_REDUCE)),
        "exclusive_sum" => ("", dialect.pick(CUDA_SCAN, OPENCL_SCAN)),
        "broadcast" => (", usize from", dialect.pick(CUDA_BROADCAST, OPENCL_BROADCAST)),
        _ => return None,
    };
    let local = dialect.pick("", "local ");
    let combine = format!("se_{}_{ty}", if op.ends_with("sum") { "add" } else { op });
    let body = format!(
        "{local}$T* slots = ({local}$T*)scratch;\nconst u32 t = se_thread(), n = se_threads();\n{body}"
    );
    let body = body.replace("COMBINE", &combine).replace("$T", ty.name);
    Some(dialect.function(&format!("{ty} {name}({local}u64* scratch, {ty} v{extra})"), &body))
}

const CUDA_BROADCAST: &str = "\
if (t == from) slots[0] = v;
SE_BARRIER;
v = slots[0];
SE_BARRIER;
return v;";

const OPENCL_BROADCAST: &str = "\
if (t == from) slots[0] = v;
SE_BARRIER;
v = SE_READ_ONCE($T, slots[0]);
SE_BARRIER;
return v;";

// The result goes in the last word, which nothing else uses, so no third barrier is needed.
const CUDA_REDUCE: &str = "\
$T* result = ($T*)&scratch[32];
const u32 lane = t % 32, lanes = min(32u, n - (t - lane)), warps = (n + 31) / 32;
const u32 mask = 0xFFFFFFFFu >> (32 - lanes);
for (u32 half = 16; half > 0; half /= 2) {
    const $T other = ($T)__shfl_down_sync(mask, +v, half);
    if (lane + half < lanes) v = COMBINE(v, other);
}
if (lane == 0) slots[t / 32] = v;
SE_BARRIER;
if (t < 32) {
    if (t < warps) v = slots[t];
    for (u32 half = 16; half > 0; half /= 2) {
        const $T other = ($T)__shfl_down_sync(mask, +v, half);
        if (lane + half < warps) v = COMBINE(v, other);
    }
    if (t == 0) *result = v;
}
SE_BARRIER;
return *result;";

const CUDA_SCAN: &str = "\
const u32 lane = t % 32, lanes = min(32u, n - (t - lane));
const u32 mask = 0xFFFFFFFFu >> (32 - lanes);
for (u32 back = 1; back < 32; back *= 2) {
    const $T other = ($T)__shfl_up_sync(mask, +v, back);
    if (lane >= back) v = COMBINE(v, other);
}
if (lane == 31) slots[t / 32] = v;
v = ($T)__shfl_up_sync(mask, +v, 1);
SE_BARRIER;
$T before = 0;
for (u32 warp = 0; warp < t / 32; warp++) before = COMBINE(before, slots[warp]);
SE_BARRIER;
return COMBINE(before, lane == 0 ? ($T)0 : v);";

const OPENCL_REDUCE: &str = "\
slots[t] = v;
SE_BARRIER;
if (t % 32 == 0)
    for (u32 step = 16; step > 0; step /= 2)
        for (u32 i = t; i < t + step && i + step < n; i++) slots[i] = COMBINE(slots[i], slots[i + step]);
SE_BARRIER;
if (t == 0)
    for (u32 step = 512; step >= 32; step /= 2)
        for (u32 i = 0; i < step && i + step < n; i += 32) slots[i] = COMBINE(slots[i], slots[i + step]);
SE_BARRIER;
v = SE_READ_ONCE($T, slots[0]);
SE_BARRIER;
return v;";

const OPENCL_SCAN: &str = "\
slots[t] = v;
SE_BARRIER;
if (t % 32 == 0)
    for (u32 back = 1; back < 32; back *= 2)
        for (u32 i = min(t + 31, n - 1); i >= t + back; i--) slots[i] = COMBINE(slots[i], slots[i - back]);
SE_BARRIER;
$T before = 0;
for (u32 last = 31; last < t; last += 32) before = COMBINE(before, SE_READ_ONCE($T, slots[last]));
v = 0;
if (t % 32 != 0) v = SE_READ_ONCE($T, slots[t - 1]);
SE_BARRIER;
return COMBINE(before, v);";
