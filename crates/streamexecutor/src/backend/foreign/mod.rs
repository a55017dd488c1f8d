//! Kernels that were written without this library, as back ends see them.

#[cfg(any(feature = "cuda", feature = "opencl"))]
mod cache;
#[cfg(any(feature = "cuda", feature = "opencl"))]
mod headers;
mod opencl_type;
#[cfg(any(feature = "cuda", feature = "opencl"))]
mod unit;

use std::path::PathBuf;
use std::sync::Arc;

#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) use cache::ModuleCache;
#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) use headers::{HeaderStamp, Headers, Search};
pub(crate) use opencl_type::OpenClType;
#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) use unit::Unit;

use crate::Error;
use crate::error::error;

/// Every form in which a foreign kernel was supplied. A back end picks the one that it can load.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ForeignCode {
    /// The kernel's name in the code, which may be mangled.
    pub entry: String,
    /// CUDA C.
    pub cuda: Option<Arc<str>>,
    /// A file of CUDA C++, in place of that.
    pub cuda_file: Option<PathBuf>,
    /// PTX, each with the compute capability that it needs.
    pub ptx: Vec<((u32, u32), Arc<str>)>,
    /// A whole CUDA fat binary.
    pub fatbin: Option<Arc<[u8]>>,
    /// A whole CUDA binary.
    pub cubin: Option<Arc<[u8]>>,
    /// Options for NVRTC.
    pub cuda_options: Vec<String>,
    /// OpenCL C.
    pub opencl: Option<Arc<str>>,
    /// A file of OpenCL C, in place of that.
    pub opencl_file: Option<PathBuf>,
    /// Options for the OpenCL compiler.
    pub opencl_options: Vec<String>,
    /// A function for the host device.
    pub host: Option<HostFunction>,
    /// The `#define` lines that belong in front of a file. A source that is given as text has them.
    pub macros: String,
    /// Folders in which either source finds its headers.
    pub include_folders: Vec<PathBuf>,
    /// Headers for either source, by name.
    pub headers: Vec<(String, Arc<str>)>,
    /// Instances of C++ templates to compile with the source.
    pub instances: Vec<String>,
    /// Whether all the blocks of a launch must run at once.
    pub is_cooperative: bool,
}

impl ForeignCode {
    /// The PTX with the greatest compute capability that is not above a device's.
    pub fn ptx_for(&self, capability: (u32, u32)) -> Option<&str> {
        let usable = self.ptx.iter().filter(|(needed, _)| *needed <= capability);
        usable.max_by_key(|(needed, _)| *needed).map(|(_, text)| &**text)
    }

    /// The error for a device that can load none of these forms. `wanted` names those that it can.
    pub fn lacks(&self, wanted: &str) -> Error {
        let forms = self.forms();
        let given = if forms.is_empty() { "no code".into() } else { forms.join(", ") };
        error!(Unsupported, "the device needs {wanted}, and the spec has {given}")
    }

    pub(crate) fn forms(&self) -> Vec<String> {
        let single = [
            ("CUDA C++", self.cuda.is_some() || self.cuda_file.is_some()),
            ("a fatbin", self.fatbin.is_some()),
            ("a cubin", self.cubin.is_some()),
            ("OpenCL C", self.opencl.is_some() || self.opencl_file.is_some()),
            ("a host function", self.host.is_some()),
        ];
        let given = single.into_iter().filter(|(_, given)| *given).map(|(form, _)| form.into());
        let ptx = self.ptx.iter().map(|((major, minor), _)| format!("PTX for {major}.{minor}"));
        given.chain(ptx).collect()
    }
}

/// Drops the byte-order mark that editors write and the terminator that compilers write.
pub(crate) fn program_text(file: &str) -> Arc<str> {
    file.trim_start_matches('\u{feff}').trim_end_matches('\0').into()
}

/// Where a variable lies in its [module](super::Kernel::module).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Where it starts.
    pub byte_offset: usize,
    /// Its size.
    pub byte_len: usize,
    /// Whether it is known that no kernel can write it.
    pub is_constant: bool,
}

/// Runs one block of a foreign kernel on the host. A panic becomes the stream's fault.
pub type HostFunction = Arc<dyn Fn(&ForeignBlock<'_>) + Send + Sync>;

/// What a [`HostFunction`] is called with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ForeignBlock<'a> {
    /// Blocks along x, y and z.
    pub grid: [usize; 3],
    /// Threads of a block along x, y and z.
    pub block: [usize; 3],
    /// This block's place in the grid.
    pub block_idx: [usize; 3],
    /// The bytes of each argument: a value (read-only, at any alignment), a slice, or this block's
    /// shared memory. The last two are aligned for their elements, and not null even if empty.
    pub args: &'a [*mut [u8]],
}

/// What a driver says about one parameter of a foreign kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportedParam {
    /// Its size. A pointer's is eight.
    pub byte_len: Option<usize>,
    /// Where it points, if it is a pointer.
    pub space: Option<AddressSpace>,
    /// Its type as the source spells it, such as `float*`.
    pub type_name: Option<String>,
    /// Whether it points to `const`.
    pub is_const: bool,
}

/// The address space of an OpenCL parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressSpace {
    /// Passed by value.
    Private,
    /// Device memory.
    Global,
    /// Read-only device memory.
    Constant,
    /// Shared memory.
    Local,
}
