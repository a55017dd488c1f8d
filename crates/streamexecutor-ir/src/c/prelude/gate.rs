//! Closing a stream's gate at a fault, and the ways in which a kernel finds it closed.
//!
//! The nearest caches of a GPU are not coherent: a plain load may never see what another block
//! stored. A `volatile` one does, but is too slow for every thread to start with. So a few threads
//! make one, and store back what they find, which their neighbours then see.

use crate::c::Dialect;
use crate::kernel::MESSAGE_WORDS;

/// Whether a kernel that uses these names must be given a gate.
pub fn is_needed(uses: impl Fn(&str) -> bool) -> bool {
    uses("se_fault") || uses("se_begin_fault") || uses("se_is_closed")
}

pub fn define(name: &str, dialect: Dialect) -> Option<String> {
    let gate = dialect.pick("u32* gate", "global se_record* gate");
    let test = |extra: &str, cuda: &str, opencl: &str| {
        dialect.function(&format!("bool {name}({gate}{extra})"), dialect.pick(cuda, opencl))
    };
    Some(match name {
        "se_record" => format!(
            "typedef struct {{ u32 tag, site; u64 index, len, block[3]; u32 thread[3]; \
             u64 words[{MESSAGE_WORDS}]; }} se_record;"
        ),
        // Only the kernel's own function knows where a piece of a grid lies.
        "SE_POSITION" => "#define SE_POSITION get_group_id(0), get_group_id(1), get_group_id(2), \
                          get_local_id(0), get_local_id(1), get_local_id(2)"
            .into(),
        "se_fault" => fault("void se_fault", "return;", "se_end_fault(record, tag);", dialect),
        // For a check that has words to add. It tells whether this thread is the first.
        "se_begin_fault" => fault("bool se_begin_fault", "return false;", "return true;", dialect),
        "se_end_fault" => dialect.pick(CUDA_END_FAULT, "#define se_end_fault(record, tag)").into(),
        // OpenCL 1.2 has no atomic load. A plain one of a word that changes once will do, where an
        // atomic update from every thread would be slow. But Oclgrind would report it as a race.
        "SE_GATE" => "#ifdef SE_OCLGRIND\n#define SE_GATE(record) atomic_or(&(record)->tag, 0)\n\
                      #else\n#define SE_GATE(record) (record)->tag\n#endif"
            .into(),
        "SE_IS_CPU" => "#if defined(__x86_64__) || defined(__aarch64__)\n#define SE_IS_CPU 1\n\
                        #else\n#define SE_IS_CPU 0\n#endif"
            .into(),
        // For a kernel that cannot close the gate itself.
        "se_starts_closed" => test("", "return *gate != 0;", "return gate && SE_GATE(gate) != 0;"),
        "se_is_closed" => test("", CUDA_IS_CLOSED, OPENCL_IS_CLOSED),
        // It may be late in seeing a fault of this launch.
        "se_seems_closed" => test("", CUDA_SEEMS_CLOSED, OPENCL_SEEMS_CLOSED),
        // These two are CUDA's only. They give the tag, which a kernel need not wait for at once.
        "se_first_glance" => dialect.function("u32 se_first_glance(u32* gate)", FIRST_GLANCE),
        "se_glance" => dialect.function("u32 se_glance(u32* gate)", GLANCE),
        "SE_NEED" => {
            r#"#define SE_NEED(value) asm volatile("" :: "r"((u32)((value) == 0)))"#.into()
        }
        // These two are OpenCL's only: CUDA has a barrier that votes.
        "se_block_stops" => test(", local u8* room", "", BLOCK_STOPS),
        "se_spread_death" => test(", bool dead", "", SPREAD_DEATH),
        _ => return None,
    })
}

/// A function that closes the gate and, if this thread is the first to, fills in the record.
fn fault(head: &str, if_late: &str, if_first: &str, dialect: Dialect) -> String {
    let (qualifiers, params, close, block, thread) = dialect.pick(
        (
            "static __device__ __noinline__",
            "u32* gate, volatile se_record* record, u32 tag SE_BLOCK_PARAM",
            "atomicCAS(gate, 0, tag)",
            ["blockIdx.x", "blockIdx.y", "blockIdx.z"],
            ["threadIdx.x", "threadIdx.y", "threadIdx.z"],
        ),
        (
            "static __attribute__((noinline))",
            "global se_record* record, u32 tag, u64 bx, u64 by, u64 bz, u32 tx, u32 ty, u32 tz",
            "atomic_cmpxchg(&record->tag, 0, tag)",
            ["bx", "by", "bz"],
            ["tx", "ty", "tz"],
        ),
    );
    let position = [0, 1, 2].map(|axis| {
        format!(
            "record->block[{axis}] = {}; record->thread[{axis}] = {};",
            block[axis], thread[axis]
        )
    });
    format!(
        "{qualifiers} {head}(
    {params}, u32 site, u64 index, u64 len) {{
    if ({close} != 0) {if_late}
    record->site = site;
    record->index = index;
    record->len = len;
    {}
    {if_first}
}}",
        position.join("\n    ")
    )
}

const CUDA_END_FAULT: &str = "\
static __device__ __forceinline__ void se_end_fault(volatile se_record* record, u32 tag) {
    __threadfence_system();
    record->tag = tag;
}";

const CUDA_IS_CLOSED: &str = "\
const u32 tag = *(volatile u32*)gate;
if (tag != 0) *(volatile u32*)gate = tag;
return tag != 0;";

const OPENCL_IS_CLOSED: &str = "\
#ifdef SE_OCLGRIND
return SE_GATE(gate) != 0;
#else
volatile global u32* word = &gate->tag;
const u32 tag = *word;
if (tag != 0) *word = tag;
return tag != 0;
#endif";

const FIRST_GLANCE: &str = r#"u32 tag;
asm volatile("ld.global.nc.u32 %0, [%1];" : "=r"(tag) : "l"(gate));
return tag;"#;

const GLANCE: &str = r#"u32 tag;
asm volatile("{ .reg .pred p; setp.eq.u32 p, %2, 0; @p ld.volatile.global.u32 %0, [%1]; @!p ld.global.ca.u32 %0, [%1]; }"
    : "=r"(tag) : "l"(gate), "r"(threadIdx.x | blockIdx.x % 8));
return tag;"#;

const CUDA_SEEMS_CLOSED: &str = "\
const u32 tag = se_glance(gate);
if (tag != 0) *(volatile u32*)gate = tag;
return tag != 0;";

// A CPU's caches are coherent. Only a CPU runs pieces, whose block is known to the kernel's own function alone.
const OPENCL_SEEMS_CLOSED: &str = "\
#ifndef SE_PIECEWISE
if (!SE_IS_CPU && (get_local_id(0) | get_group_id(0) % 8) == 0) return se_is_closed(gate);
#endif
return SE_GATE(gate) != 0;";

// On a CPU a block's threads are a loop, which shrinks to one turn if all do the same.
const BLOCK_STOPS: &str = "\
const bool is_closed = se_seems_closed(gate);
if (SE_IS_CPU || se_thread() == 0) *room = is_closed;
barrier(CLK_LOCAL_MEM_FENCE);
if (*room) return true;
barrier(CLK_LOCAL_MEM_FENCE);
return false;";

const SPREAD_DEATH: &str = "\
if (dead) se_is_closed(gate);
SE_BARRIER;
return SE_GATE(gate) != 0;";
