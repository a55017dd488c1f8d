//! Macros by which a back end gets another form of a kernel, where the usual one does not suit
//! the device. The `c` module says what each form takes.

/// The locals hide CUDA's own variables. The launch may have some blocks to spare.
const UNFOLD_GRID: &str = "\\
    const u64 se_block = ((u64)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; \\
    const u64 se_row = se_block / se_grid.x, se_layer = se_row / se_grid.y; \\
    if (se_layer >= se_grid.z) return; \\
    const uint3 gridDim = se_grid; \\
    const uint3 blockIdx = {(u32)(se_block % se_grid.x), (u32)(se_row % se_grid.y), (u32)se_layer}";

pub fn define(name: &str) -> Option<String> {
    let (switch, params, on, off) = match name {
        "SE_GRID_PARAM" => ("SE_FOLDED", "", ", const uint3 se_grid", ""),
        // A function's own `blockIdx` would be that of the folded grid.
        "SE_BLOCK_PARAM" => ("SE_FOLDED", "", ", const uint3 blockIdx", ""),
        "SE_BLOCK_ARG" => ("SE_FOLDED", "", ", blockIdx", ""),
        "SE_UNFOLD_GRID" => ("SE_FOLDED", "", UNFOLD_GRID, ""),
        // Unfolding takes registers, which could otherwise leave room for fewer threads.
        "SE_FOLDED_BOUNDS" => ("SE_FOLDED", "", "__launch_bounds__(SE_FOLDED)", ""),
        "SE_FIRST_ONLY" => ("SE_ALONE", "", "if (get_local_id(0) != 0) return", ""),
        "SE_PIECE_FIELDS" => ("SE_PIECEWISE", "", "usize first[3], grid[3];", ""),
        "SE_TABLE_PARAM" => ("SE_TABLE_BUFFER", "", ", global const u8* restrict se_tables", ""),
        "SE_VALUE_PARAM" => (
            "SE_VALUE_BUFFERS",
            "(T, x)",
            "global const T* restrict x",
            "const x##_passed x##_param",
        ),
        // Mesa 22 crashes on a computed index into a struct that is passed by value, but not a copy.
        "SE_COPY_VALUE" => ("SE_VALUE_BUFFERS", "(T, x)", "", "const T x = x##_param.value"),
        "SE_COPY_WORDS" => (
            "SE_VALUE_BUFFERS",
            "(T, x)",
            "",
            "const union { x##_passed words; T value; } x##_both = {x##_param}; const T x = x##_both.value",
        ),
        "SE_VALUE" => ("SE_VALUE_BUFFERS", "(x)", "(*x)", "x"),
        _ => return None,
    };
    let head = format!("#define {name}{params}");
    Some(format!("#ifdef {switch}\n{head} {on}\n#else\n{head} {off}\n#endif"))
}
