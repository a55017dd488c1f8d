//! Kernels written in CUDA C++, in OpenCL C and as host functions, and raw handles.

mod arguments;
mod cooperative;
mod faults;
mod files;
mod headers;
mod libraries;
mod loading;
mod raw;
mod tasks;
mod variables;
mod vectors;

use streamexecutor::{Device, In, InOut, KernelSpec};

use crate::case::{Check, Part, skip};
use crate::support::is_debug;

pub(crate) const PARTS: &[Part] = &[
    arguments::PART,
    faults::PART,
    loading::PART,
    headers::PART,
    files::PART,
    vectors::PART,
    variables::PART,
    cooperative::PART,
    raw::PART,
    libraries::PART,
    tasks::PART,
];

/// Lets one text be both CUDA C++ and OpenCL C.
const PORTABLE: &str = r#"
#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#define GLOBAL
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
typedef unsigned char uchar;
typedef unsigned int uint;
#else
#define KERNEL kernel
#define GLOBAL global
#define ID get_global_id(0)
#endif
"#;

/// A spec with this source, which may use the macros of [`PORTABLE`], for both compilers.
fn portable(entry: &str, source: &str) -> KernelSpec {
    let source = [PORTABLE, source].concat();
    KernelSpec::new(entry).cuda(&source).opencl(&source)
}

type StepInto = (InOut<u32>, In<u32>, u32, u32);

/// Takes `(out, input, len, key)`, and computes what the generated kernel of that name does.
fn step_into() -> KernelSpec {
    let source = "
        KERNEL void step_into(GLOBAL uint* out, GLOBAL const uint* input, uint len, uint key) {
            if (ID < len) out[ID] = input[ID] * 3 + key;
        }";
    portable("step_into", source).host::<StepInto>(|block, (mut out, input, len, key)| {
        for i in block.global_x().take_while(|&i| i < len as usize) {
            out[i] = input[i].wrapping_mul(3).wrapping_add(key);
        }
    })
}

/// The debug device runs host functions as the host does.
fn is_on(device: &Device, platform: &str) -> bool {
    let own = if is_debug(device) { "Host" } else { device.platform().name() };
    own.eq_ignore_ascii_case(platform)
}

fn only_on(device: &Device, platforms: &[&str]) -> Check {
    if platforms.iter().any(|platform| is_on(device, platform)) {
        return Ok(());
    }
    skip(format!("it applies to {}", platforms.join(" and ")))
}
