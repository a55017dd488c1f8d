//! The headers that nvcc takes from the host's compiler, and that NVRTC therefore lacks.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The header that stands for all that nvcc includes by itself.
pub(super) const PRELUDE: &str = "streamexecutor/nvcc.h";

macro_rules! own {
    ($($file:literal => $names:literal,)*) => {
        &[$((concat!("streamexecutor/", $file), include_str!(concat!("include/", $file)), $names),)*]
    };
}

/// Our own: the name that they have among themselves, which no header of a user's hides, the text,
/// and the names that it serves as. NVRTC itself has `new` and the like.
const OWN: &[(&str, &str, &str)] = own! {
    "algorithm" => "algorithm functional numeric",
    "array" => "array",
    "assert.h" => "assert.h cassert",
    "complex" => "complex",
    "cub.cuh" => "cub/cub.cuh",
    "float.h" => "cfloat float.h",
    "hidden_integers.h" => "",
    "inttypes.h" => "cinttypes inttypes.h",
    "limits" => "limits",
    "limits.h" => "climits limits.h",
    "math.h" => "cmath math.h",
    "numbers" => "numbers",
    "nvcc.h" => "",
    "reals.h" => "",
    "stddef.h" => "cctype cerrno cstdarg cstddef ctype.h errno.h initializer_list new stdalign.h stdarg.h \
        stdbool.h stddef.h",
    "stdint.h" => "cstdint stdint.h sys/types.h",
    "stdlib.h" => "cstdio cstdlib cstring ctime memory.h stdio.h stdlib.h string.h time.h",
    "thrust_complex.h" => "thrust/complex.h",
    "type_traits" => "type_traits",
    // Device code can use nothing else of these, yet its files often include them.
    "utility" => "utility chrono deque exception fstream iomanip iostream list map memory mutex ostream queue \
        random set sstream stack stdexcept string sys/time.h thread unistd.h unordered_map unordered_set vector",
};

/// Those that libcu++ serves as, each with its names.
const FROM_LIBCUDACXX: &[(&str, &str)] = &[
    (
        "atomic",
        "atomic atomic_thread_fence memory_order memory_order_acq_rel memory_order_acquire \
         memory_order_relaxed memory_order_release memory_order_seq_cst",
    ),
    (
        "bit",
        "bit_cast bit_ceil bit_floor bit_width countl_one countl_zero countr_one countr_zero \
         has_single_bit popcount rotl rotr",
    ),
    (
        "concepts",
        "convertible_to floating_point integral same_as signed_integral unsigned_integral",
    ),
    ("iterator", "advance distance iterator_traits next prev random_access_iterator_tag"),
    ("optional", "make_optional nullopt nullopt_t optional"),
    ("ratio", "ratio"),
    ("span", "dynamic_extent span"),
    ("tuple", "apply forward_as_tuple get ignore make_tuple tie tuple tuple_cat"),
    ("variant", "get get_if holds_alternative monostate variant visit"),
];

/// The toolkit's, whose contents NVRTC has built in. They need not be installed.
const BUILT_IN: &str = "builtin_types.h cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h \
    device_functions.h device_launch_parameters.h device_types.h driver_types.h math_functions.h \
    sm_20_atomic_functions.h sm_30_intrinsics.h sm_32_intrinsics.h sm_61_intrinsics.h \
    texture_types.h vector_functions.h vector_types.h";

/// The headers that come before the toolkit's, with their text.
pub(super) fn headers() -> impl Iterator<Item = (&'static str, Cow<'static, str>)> {
    let aliases = OWN.iter().flat_map(|(own, _, names)| {
        names.split_whitespace().map(move |name| (name, format!("#include <{own}>\n").into()))
    });
    let borrowed = FROM_LIBCUDACXX.iter().map(|&(name, items)| {
        let items = items.replace(' ', "; using ::cuda::std::");
        let using = format!("namespace std {{ using ::cuda::std::{items}; }}");
        (
            name,
            format!("#include <cuda/std/{name}>\n#include <streamexecutor/utility>\n{using}\n")
                .into(),
        )
    });
    OWN.iter().map(|&(name, text, _)| (name, text.into())).chain(aliases).chain(borrowed)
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

/// The names of the [`headers`] and the [`substitutes`].
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let own = OWN.iter().flat_map(|(own, _, names)| names.split_whitespace().chain([*own]));
    let borrowed = FROM_LIBCUDACXX.iter().map(|header| header.0);
    own.chain(borrowed).chain(substitutes().map(|(name, _)| name))
}

pub(super) fn is_standard(name: &str) -> bool {
    names().any(|own| own == name)
}

/// Whether a header is of libcu++, or includes it.
pub(super) fn needs_libcudacxx(name: &str) -> bool {
    ["cuda/", "cub/", "thrust/", "cooperative_groups", "curand"]
        .iter()
        .any(|start| name.starts_with(start))
        || declares_long_long(name)
        || name == "complex"
        || FROM_LIBCUDACXX.iter().any(|header| header.0 == name)
}

/// Whether a header of the toolkit's declares `uint64_t` by itself under NVRTC, as `long long`.
pub(super) fn declares_long_long(name: &str) -> bool {
    ["cuda_awbarrier", "cuda_pipeline", "cooperative_groups/memcpy_async"]
        .iter()
        .any(|start| name.starts_with(start))
}
