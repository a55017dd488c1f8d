//! Turns a loop that llvmpipe cuts short into a fault.
//!
//! Mesa's driver for the CPU allows the threads of one vector 65,535 turns of all their loops
//! together. After that it leaves every loop at the end of its first turn, by any of its exits, and
//! says nothing. A loop of four turns, more than Mesa peels off, tells whether that has happened.

use crate::backend::LOOP_CUT_SHORT;

/// Defines the hooks of the generated C. The global offset is zero, which Mesa cannot see.
pub fn preamble() -> String {
    format!(
        "\
static bool se_is_cut(void) {{
    uint turns = 0;
    do turns++; while (turns < 4 + (uint)get_global_offset(0));
    return turns < 4;
}}
static void se_report_cut(global uint* record, uint tag) {{
    if (!se_is_cut()) return;
    const uint old = atomic_cmpxchg(record, 0, tag);
    if (old == 0 || old == tag) record[1] = {LOOP_CUT_SHORT}u;
}}
#define SE_END se_report_cut((global uint*)se_report, se_tag)
#define SE_STOP_IF_CUT if (se_is_cut()) return
"
    )
}
