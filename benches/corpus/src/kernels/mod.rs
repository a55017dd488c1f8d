//! The kernels. Each is `NAME.rs` with a twin `NAME.c`, and needs no other: for a quick build,
//! comment out the rest.

// The kernels are written as for a GPU: with indexed loops, and a parameter for each array.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments, clippy::manual_memcpy)]

use corpus::workload::{Size, Workload};

pub struct Entry {
    pub name: &'static str,
    pub c: &'static str,
    pub workload: fn(Size) -> Workload,
}

macro_rules! entries {
    ($list:ident: $($name:ident)*) => {
        $(mod $name;)*

        pub const $list: &[Entry] = &[$(Entry {
            name: stringify!($name),
            c: include_str!(concat!(stringify!($name), ".c")),
            workload: $name::workload,
        }),*];
    };
}

pub(crate) use entries;

entries! {
    CORPUS:
    gemm_4x4
    gemm_8x8
    flash_attention
    philox
    xxhash
    kmeans
    matvec_rows
    particles
    alpha_blend
    spmv
    binary_search
    bvh_walk
    filter_5x5
    life
    softmax
    layer_norm
    scan
    dot_int8
    dot_q4
    black_scholes
    rays
    noise
    bfs
    pagerank
    bitonic_sort
    radix_count
    hotspot
    pathfinder
    needleman_wunsch
    srad
    lennard_jones
    coulomb
    mri_q
    binomial
    stencil_3d
    fdtd
    lattice_boltzmann
    resize
    median
    dct
    sha256
    chacha20
    aes
    rope
    attention_int8
    fft
    syrk
    angle_forces
    cholesky
    doitgen
    euler_flux
    haar_wavelet
    motion_search
    rms_quantize
    segment_sort
    siphash
    spmm
    triangle_count
    volume_render
    adi_sweep
    advect
    bellman_ford
    bilateral
    expert_router
    gauss_seidel
    keccak
    lava_md
    rank_sort
    ray_triangles
    selective_scan
    tpacf
    backprop
    demosaic
    gram_schmidt
    graph_colouring
    poly1305
    sddmm
    shake
    sphere_tracing
    split_sort
    swiglu
    texture_compress
    weno
    batched_lu
    canny
    charge_spread
    floyd_warshall
    merge_path
    nl_means
    ntt
    random_walks
    shallow_water
    spgemm_count
    top_p
    voxel_walk
}
