//! AVX2 and AVX-512, each as tables from operations to intrinsics.
//!
//! A gang of 32-bit lanes fills one register, and a gang of 64-bit lanes two.

/// Gives functions the target features of an instruction set, as `Isa::is_supported` lists them.
macro_rules! features {
    (avx2 $($function:item)*) => {$(
        #[inline]
        #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt")]
        $function
    )*};
    (avx512 $($function:item)*) => {
        features! { avx2 $(
            #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
            $function
        )* }
    };
}

mod avx2;
mod avx2_memory;
mod avx512;
mod avx512_memory;
mod pair;
mod strips;

use std::arch::x86_64::{
    _MM_FROUND_NO_EXC, _MM_FROUND_TO_NEAREST_INT, _MM_FROUND_TO_NEG_INF, _MM_FROUND_TO_POS_INF,
    _MM_FROUND_TO_ZERO,
};

pub use avx2::Avx2;
pub use avx512::Avx512;
pub use pair::Avx2Pair;

const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;
const INWARD: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
