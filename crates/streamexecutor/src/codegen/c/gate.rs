//! Closing a stream's gate at a fault, and the ways in which a kernel finds it closed.
//!
//! The nearest caches of a GPU are not coherent: a plain load may never see what another block
//! stored. A `volatile` one does, but is too slow for every thread to start with. So a few threads
//! make one, and store back what they find, which their neighbours then see.

use crate::codegen::Dialect;

/// Whether a kernel that uses these names must be given a gate.
pub fn is_needed(uses: impl Fn(&str) -> bool) -> bool {
    uses("se_fault") || uses("se_is_closed")
}

pub fn define(name: &str, dialect: Dialect) -> Option<String> {
    let gate = dialect.pick("u32* gate", "global se_record* gate");
    let test = |extra: &str, cuda: &str, opencl: &str| {
        dialect.function(&format!("bool {name}({gate}{extra})"), dialect.pick(cuda, opencl))
    };
    Some(match name {
        "se_record" => "typedef struct { u32 tag, site; u64 index, len; } se_record;".into(),
        "se_fault" => dialect.pick(CUDA_FAULT, OPENCL_FAULT).into(),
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
        // These two are OpenCL's only: CUDA has a barrier that votes.
        "se_block_stops" => test(", local u8* room", "", BLOCK_STOPS),
        "se_spread_death" => test(", bool dead", "", SPREAD_DEATH),
        _ => return None,
    })
}

const CUDA_FAULT: &str = "\
static __device__ __noinline__ void se_fault(
    u32* gate, volatile se_record* record, u32 tag, u32 site, u64 index, u64 len) {
    if (atomicCAS(gate, 0, tag) != 0) return;
    record->site = site;
    record->index = index;
    record->len = len;
    __threadfence_system();
    record->tag = tag;
}";

const OPENCL_FAULT: &str = "\
static __attribute__((noinline)) void se_fault(
    global se_record* record, u32 tag, u32 site, u64 index, u64 len) {
    if (atomic_cmpxchg(&record->tag, 0, tag) != 0) return;
    record->site = site;
    record->index = index;
    record->len = len;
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

const CUDA_SEEMS_CLOSED: &str = "return SE_RARELY((threadIdx.x | blockIdx.x % 8) == 0) ? se_is_closed(gate) : __ldca(gate) != 0;";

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
