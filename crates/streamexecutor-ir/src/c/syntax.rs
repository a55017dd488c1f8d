//! Where the text of a kernel differs between CUDA C and OpenCL C.

use crate::kernel::Builtin;

pub struct Syntax {
    /// Qualifiers, each empty or with a space after it.
    pub global: &'static str,
    pub shared_pointer: &'static str,
    pub shared: &'static str,
    pub table: &'static str,
    /// With a space before it.
    pub restrict: &'static str,
    pub barrier: &'static str,
    /// Whether a barrier can tell each thread if any of them was dead.
    pub barrier_votes: bool,
    /// Whether the text has PoCL's macros, such as `SE_REJOIN`, which gathers the threads between a
    /// region and a branch or join of the skeleton.
    pub suits_pocl: bool,
    /// Whether it has the macros of `exits.rs`.
    pub marks_exits: bool,
    /// Whether a slice is a buffer and an offset, each shared slice is a buffer of its own, and
    /// the offsets, the lengths and the tag come in one struct.
    pub has_buffers: bool,
    /// Whether there are forms that take tables, and arrays and structs, in buffers.
    pub can_overflow: bool,
    /// The parameters that come before the tag.
    pub fault_params: &'static str,
    pub gate: &'static str,
    pub fault_args: &'static str,
    pub kernel: fn(Option<[u64; 3]>) -> String,
    /// Is given the block's size along the axis, if that is fixed.
    pub builtin: fn(Builtin, usize, Option<u64>) -> String,
}

pub const CUDA: Syntax = Syntax {
    global: "",
    shared_pointer: "",
    shared: "__shared__ ",
    table: "static __device__ const ",
    restrict: " __restrict__",
    barrier: "__syncthreads();",
    barrier_votes: true,
    suits_pocl: false,
    marks_exits: false,
    has_buffers: false,
    can_overflow: false,
    fault_params: "u32* se_gate, se_record* se_report",
    gate: "se_gate",
    fault_args: "se_gate, se_report, se_tag SE_BLOCK_ARG",
    kernel: |block| {
        let bounds = block.map(|[x, y, z]| format!("__launch_bounds__({x} * {y} * {z})"));
        format!("extern \"C\" __global__ void {}", bounds.as_deref().unwrap_or("SE_FOLDED_BOUNDS"))
    },
    builtin: |builtin, axis, size| {
        let axis = ["x", "y", "z"][axis];
        match builtin {
            Builtin::GlobalIdx => {
                let size = size.map_or(format!("blockDim.{axis}"), |size| size.to_string());
                format!("(usize)blockIdx.{axis} * {size} + threadIdx.{axis}")
            }
            Builtin::ThreadIdx => format!("threadIdx.{axis}"),
            Builtin::BlockIdx => format!("blockIdx.{axis}"),
            Builtin::BlockDim => format!("blockDim.{axis}"),
            Builtin::GridDim => format!("gridDim.{axis}"),
            Builtin::LaneIdx => "se_lane()".into(),
            Builtin::WarpIdx => "se_thread() / 32".into(),
        }
    },
};

pub const OPENCL: Syntax = Syntax {
    global: "global ",
    shared_pointer: "local ",
    shared: "local ",
    table: "constant ",
    restrict: " restrict",
    barrier: "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
    barrier_votes: false,
    suits_pocl: true,
    marks_exits: true,
    has_buffers: true,
    can_overflow: true,
    fault_params: "global se_record* se_report",
    gate: "se_report",
    fault_args: "se_report, se_tag, SE_POSITION",
    kernel: |block| {
        let size =
            block.map(|[x, y, z]| format!(" __attribute__((reqd_work_group_size({x}, {y}, {z})))"));
        format!("kernel{} void", size.unwrap_or_default())
    },
    builtin: |builtin, axis, _| {
        let query = match builtin {
            Builtin::GlobalIdx => return format!("SE_GLOBAL_ID({axis})"),
            Builtin::ThreadIdx => "local_id",
            Builtin::BlockIdx => "group_id",
            Builtin::BlockDim => "local_size",
            Builtin::GridDim => "num_groups",
            Builtin::LaneIdx => return "se_lane()".into(),
            Builtin::WarpIdx => return "se_thread() / 32".into(),
        };
        format!("get_{query}({axis})")
    },
};
