//! The headers that nvcc takes from the host's compiler, and that NVRTC therefore lacks.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The header that stands for all that nvcc includes by itself.
pub(super) const PRELUDE: &str = "streamexecutor/nvcc.h";

macro_rules! own {
    ($($name:expr => $file:literal,)*) => { &[$(($name, include_str!(concat!("include/", $file))),)*] };
}

/// Our own.
const OWN: &[(&str, &str)] = own! {
    PRELUDE => "nvcc.h",
    "algorithm" => "algorithm",
    "array" => "array",
    "cub/cub.cuh" => "cub.cuh",
    "float.h" => "float.h",
    "inttypes.h" => "inttypes.h",
    "limits" => "limits",
    "limits.h" => "limits.h",
    "math.h" => "math.h",
    "stddef.h" => "stddef.h",
    "stdint.h" => "stdint.h",
    "stdlib.h" => "stdlib.h",
    "type_traits" => "type_traits",
    "utility" => "utility",
};

/// Each of ours with the others that it serves as. NVRTC itself has `assert`, `new` and the like.
const ALIASES: &[(&str, &str)] = &[
    ("algorithm", "functional numeric"),
    ("float.h", "cfloat"),
    ("inttypes.h", "cinttypes"),
    ("limits.h", "climits"),
    ("math.h", "cmath"),
    (
        "stddef.h",
        "assert.h cassert cstdarg cstddef initializer_list new stdalign.h stdarg.h stdbool.h",
    ),
    ("stdint.h", "cstdint sys/types.h"),
    ("stdlib.h", "cstdio cstdlib cstring ctime memory.h stdio.h string.h time.h"),
    // Device code can use nothing of their own, yet its files often include them.
    (
        "utility",
        "chrono exception fstream iomanip iostream map memory mutex ostream set sstream stdexcept \
         string thread unordered_map vector",
    ),
];

const COMPLEX: &str =
    "complex abs arg conj cos cosh exp imag log norm polar pow real sin sinh sqrt tan tanh";

/// Those that libcu++ serves as: each with its header there, its namespace, and its names.
const FROM_LIBCUDACXX: &[(&str, &str, &str, &str)] = &[
    (
        "atomic",
        "atomic",
        "std",
        "atomic atomic_thread_fence memory_order memory_order_acq_rel memory_order_acquire memory_order_relaxed memory_order_release memory_order_seq_cst",
    ),
    (
        "bit",
        "bit",
        "std",
        "bit_cast bit_ceil bit_floor bit_width countl_one countl_zero countr_one countr_zero has_single_bit popcount rotl rotr",
    ),
    ("complex", "complex", "std", COMPLEX),
    (
        "iterator",
        "iterator",
        "std",
        "advance begin distance end iterator_traits next prev random_access_iterator_tag size",
    ),
    ("optional", "optional", "std", "make_optional nullopt nullopt_t optional"),
    ("span", "span", "std", "dynamic_extent span"),
    (
        "tuple",
        "tuple",
        "std",
        "forward_as_tuple get ignore make_tuple tie tuple tuple_cat tuple_element_t",
    ),
    ("variant", "variant", "std", "get get_if holds_alternative monostate variant visit"),
    // Thrust's own needs the host's streams.
    ("thrust/complex.h", "complex", "thrust", COMPLEX),
];

/// The toolkit's, whose contents NVRTC has built in. They need not be installed.
const BUILT_IN: &str = "builtin_types.h cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h \
    device_functions.h device_launch_parameters.h device_types.h driver_types.h math_functions.h \
    sm_20_atomic_functions.h sm_30_intrinsics.h sm_32_intrinsics.h sm_61_intrinsics.h \
    texture_types.h vector_functions.h vector_types.h";

/// The headers that come before the toolkit's, with their text.
pub(super) fn headers() -> impl Iterator<Item = (&'static str, Cow<'static, str>)> {
    let aliases = ALIASES.iter().flat_map(|(own, names)| {
        names.split(' ').map(move |name| (name, format!("#include <{own}>\n").into()))
    });
    let borrowed = FROM_LIBCUDACXX.iter().map(|&(name, theirs, namespace, items)| {
        let items = items.replace(' ', "; using ::cuda::std::");
        let using = format!("namespace {namespace} {{ using ::cuda::std::{items}; }}");
        (name, format!("#include <cuda/std/{theirs}>\n{using}\n").into())
    });
    OWN.iter().map(|&(name, text)| (name, text.into())).chain(aliases).chain(borrowed)
}

/// The headers that stand in for the toolkit's where it is not installed.
pub(super) fn substitutes() -> impl Iterator<Item = (&'static str, Cow<'static, str>)> {
    let empty = BUILT_IN.split(' ').map(|name| (name, "".into()));
    empty.chain([("cuda.h", include_str!("include/cuda.h").into())])
}

/// Differs between releases of this crate whose headers do.
pub(super) fn digest() -> u64 {
    let mut hasher = DefaultHasher::new();
    headers().chain(substitutes()).for_each(|header| header.hash(&mut hasher));
    hasher.finish()
}

/// Whether it is one of the [`headers`].
pub(super) fn is_supplied(name: &str) -> bool {
    let aliases = ALIASES.iter().flat_map(|(_, names)| names.split(' '));
    let borrowed = FROM_LIBCUDACXX.iter().map(|header| header.0);
    OWN.iter().map(|header| header.0).chain(aliases).chain(borrowed).any(|own| own == name)
}

/// Whether it is one of the [`headers`] or the [`substitutes`].
pub(super) fn is_standard(name: &str) -> bool {
    is_supplied(name) || substitutes().any(|(own, _)| own == name)
}

/// Whether a header has libcu++'s `int64_t`, or one like it, which ours must then agree with.
pub(super) fn has_long_long(name: &str) -> bool {
    let starts =
        ["cuda/", "cub/", "thrust/", "cooperative_groups", "cuda_awbarrier", "cuda_pipeline"];
    starts.iter().any(|start| name.starts_with(start))
        || FROM_LIBCUDACXX.iter().any(|header| header.0 == name)
}
