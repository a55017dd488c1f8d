//! The description of a kernel that was written elsewhere.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{HostBlock, HostSignature};
use crate::Result;
use crate::backend::foreign::program_text;
use crate::backend::{ForeignBlock, ForeignCode};
use crate::error::error;
use crate::kernel::ParamInfo;

/// A kernel that was not written with `#[kernel]`: its name, and its code for each platform.
///
/// Give any number of forms. A device loads the one that it can run, so one spec serves a program
/// on every platform. Clones share the code.
///
/// ```
/// use streamexecutor::KernelSpec;
///
/// let scale = KernelSpec::new("scale")
///     .cuda(r#"extern "C" __global__ void scale(float* x) { x[threadIdx.x] *= FACTOR; }"#)
///     .opencl("kernel void scale(global float* x) { x[get_local_id(0)] *= FACTOR; }")
///     .define("FACTOR", "2.0f");
/// assert_eq!(scale.entry_name(), "scale");
/// ```
#[doc(alias = "MultiKernelLoaderSpec", alias = "KernelLoaderSpec")]
#[derive(Clone)]
#[must_use]
pub struct KernelSpec {
    code: ForeignCode,
    host_params: Option<&'static [ParamInfo]>,
    defines: Vec<(String, String)>,
}

impl KernelSpec {
    /// Starts a spec for the kernel of that name. A C++ kernel goes by its mangled name.
    pub fn new(entry_name: impl Into<String>) -> Self {
        let code = ForeignCode { entry: entry_name.into(), ..ForeignCode::default() };
        Self { code, host_params: None, defines: Vec::new() }
    }

    /// Names another kernel of the same code. A device compiles that code once for all of them.
    ///
    /// A host function and [`cooperative`](Self::cooperative) are of one kernel, so they are left behind.
    pub fn with_entry(&self, entry_name: impl Into<String>) -> Self {
        let mut spec = self.clone();
        (spec.code.entry, spec.code.host, spec.host_params) = (entry_name.into(), None, None);
        spec.code.is_cooperative = false;
        spec
    }

    /// Sets the CUDA C++ source, which NVRTC compiles at load.
    pub fn cuda(mut self, source: impl AsRef<str>) -> Self {
        (self.code.cuda, self.code.cuda_file) = (Some(program_text(source.as_ref())), None);
        self
    }

    /// Sets a file of CUDA C++, which each load reads. It can include its neighbours, and the
    /// compiler's log has its name.
    pub fn cuda_file(mut self, path: impl AsRef<Path>) -> Self {
        (self.code.cuda, self.code.cuda_file) = (None, Some(anchored(path.as_ref())));
        self
    }

    /// Adds instances of CUDA C++ templates, such as `scale<float>`, to compile with the source.
    ///
    /// An instance that neither this nor the source asks for is compiled apart when it is loaded,
    /// so it cannot share the source's [variables](super::ForeignKernel::variable).
    pub fn instances(mut self, kernels: impl IntoIterator<Item: Into<String>>) -> Self {
        self.code.instances.extend(kernels.into_iter().map(Into::into));
        self
    }

    /// Adds options for NVRTC, such as `--use_fast_math` or `-std=c++20`.
    pub fn cuda_options(mut self, options: impl IntoIterator<Item: Into<String>>) -> Self {
        self.code.cuda_options.extend(options.into_iter().map(Into::into));
        self
    }

    /// Adds PTX for devices of compute capability `(major, minor)` and above.
    ///
    /// A device takes the PTX with the greatest capability that is not above its own.
    #[doc(alias = "addCUDAPTXInMemory", alias = "AddCudaPtxInMemory")]
    pub fn ptx(mut self, capability: (u32, u32), text: impl AsRef<str>) -> Self {
        self.code.ptx.retain(|(earlier, _)| *earlier != capability);
        self.code.ptx.push((capability, program_text(text.as_ref())));
        self
    }

    /// Sets a CUDA fat binary.
    ///
    /// # Safety
    ///
    /// `bytes` is a whole, well-formed fat binary. The driver takes no length, and follows the
    /// sizes and offsets inside.
    #[doc(alias = "addCUDAFatbinInMemory")]
    pub unsafe fn fatbin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.code.fatbin = Some(bytes.as_ref().into());
        self
    }

    /// Sets a CUDA binary, which serves one architecture.
    ///
    /// # Safety
    ///
    /// `bytes` is a whole, well-formed cubin. The driver takes no length, and follows the sizes and
    /// offsets inside.
    #[doc(alias = "AddCudaCubinInMemory")]
    pub unsafe fn cubin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.code.cubin = Some(bytes.as_ref().into());
        self
    }

    /// Sets the OpenCL C source, which the driver compiles at load.
    #[doc(alias = "addOpenCLTextInMemory")]
    pub fn opencl(mut self, source: impl AsRef<str>) -> Self {
        (self.code.opencl, self.code.opencl_file) = (Some(program_text(source.as_ref())), None);
        self
    }

    /// Sets a file of OpenCL C, which each load reads. It can include its neighbours, and the
    /// compiler's log has its name.
    pub fn opencl_file(mut self, path: impl AsRef<Path>) -> Self {
        (self.code.opencl, self.code.opencl_file) = (None, Some(anchored(path.as_ref())));
        self
    }

    /// Adds options for the OpenCL compiler, such as `-cl-fast-relaxed-math` or `-cl-std=CL3.0`.
    pub fn opencl_options(mut self, options: impl IntoIterator<Item: Into<String>>) -> Self {
        self.code.opencl_options.extend(options.into_iter().map(Into::into));
        self
    }

    /// Sets the function that the host device runs, for a kernel whose parameters are `S`.
    ///
    /// It is called once for each block, on all cores at once, with a tuple of the arguments: see
    /// [`HostParam`](super::HostParam). It does the work of all the block's threads, so a barrier
    /// is the end of one loop over them. A panic becomes the stream's fault.
    ///
    /// ```
    /// use streamexecutor::{In, InOut, KernelSpec};
    ///
    /// let saxpy = KernelSpec::new("saxpy").host::<(f32, InOut<f32>, In<f32>)>(
    ///     |block, (a, mut x, y)| {
    ///         for i in block.global_x().take_while(|&i| i < y.len()) {
    ///             x[i] = a * x[i] + y[i];
    ///         }
    ///     },
    /// );
    /// ```
    pub fn host<S: HostSignature>(
        mut self,
        function: impl for<'a> Fn(HostBlock, S::Views<'a>) + Send + Sync + 'static,
    ) -> Self {
        self.host_params = Some(S::PARAMS);
        self.code.host = Some(Arc::new(move |block: &ForeignBlock<'_>| {
            // SAFETY: a launch's arguments were checked against `host_params`.
            function(HostBlock::new(block), unsafe { S::views(block) });
        }));
        self
    }

    /// Defines a macro for the CUDA and OpenCL sources. The value may hold spaces, but is one line.
    pub fn define(mut self, name: impl Into<String>, value: impl Display) -> Self {
        let name = name.into();
        self.defines.retain(|(earlier, _)| *earlier != name);
        self.defines.push((name, value.to_string()));
        self
    }

    /// Adds a folder, of any name, in which the CUDA and OpenCL sources find their headers.
    pub fn include_folder(mut self, path: impl AsRef<Path>) -> Self {
        self.code.include_folders.push(anchored(path.as_ref()));
        self
    }

    /// Gives the CUDA and OpenCL sources a header from memory. It comes before any file of that name.
    ///
    /// ```
    /// let spec = streamexecutor::KernelSpec::new("scale")
    ///     .header("tuning/factor.h", "#define FACTOR 2.0f")
    ///     .opencl("#include <tuning/factor.h>\nkernel void scale(global float* x) { *x *= FACTOR; }");
    /// ```
    pub fn header(mut self, name: impl Into<String>, text: impl AsRef<str>) -> Self {
        let name = name.into();
        self.code.headers.retain(|(earlier, _)| *earlier != name);
        self.code.headers.push((name, program_text(text.as_ref())));
        self
    }

    /// Makes every launch run all its blocks at once, so that they can wait for each other, as
    /// `cooperative_groups::this_grid().sync()` does.
    ///
    /// A grid of more than [`Occupancy::resident_blocks`](crate::Occupancy::resident_blocks) is
    /// refused. Only CUDA has such launches: elsewhere, loading gives `Unsupported`.
    #[doc(alias("launch_cooperative", "cudaLaunchCooperativeKernel", "cuLaunchCooperativeKernel"))]
    pub fn cooperative(mut self) -> Self {
        self.code.is_cooperative = true;
        self
    }

    /// The name of the kernel in its code.
    pub fn entry_name(&self) -> &str {
        &self.code.entry
    }

    /// The PTX that a device of this compute capability takes.
    #[doc(alias = "getCode")]
    pub fn ptx_for(&self, capability: (u32, u32)) -> Option<&str> {
        self.code.ptx_for(capability)
    }

    pub(super) fn host_params(&self) -> Option<&'static [ParamInfo]> {
        self.host_params
    }

    /// The code as back ends take it: with the macros defined, and fit to become C strings.
    pub(crate) fn code(&self) -> Result<ForeignCode> {
        let mut code = self.code.clone();
        // OpenCL splits its options at spaces, so `-D` could not carry every value.
        let macros = self.macros()?;
        for source in [&mut code.cuda, &mut code.opencl].into_iter().flatten() {
            if !macros.is_empty() {
                *source = format!("{macros}#line 1\n{source}").into();
            }
        }
        code.macros = macros;
        code.headers.iter().try_for_each(|(name, _)| check_header_name(name))?;
        if let Some(folder) = code.include_folders.iter().find(|folder| !folder.is_dir()) {
            return Err(error!(InvalidArgument, "there is no include folder {}", folder.display()));
        }
        let options = code.cuda_options.iter().chain(&code.opencl_options);
        let texts = [("the entry name", code.entry.as_str())]
            .into_iter()
            .chain(code.cuda.as_deref().map(|text| ("the CUDA C++", text)))
            .chain(code.opencl.as_deref().map(|text| ("the OpenCL C", text)))
            .chain(code.ptx.iter().map(|(_, text)| ("the PTX", &**text)))
            .chain(code.headers.iter().map(|(_, text)| ("a header", &**text)))
            .chain([("a macro", code.macros.as_str())])
            .chain(options.map(|option| ("an option", option.as_str())));
        for (what, text) in texts {
            if text.contains('\0') {
                return Err(error!(InvalidArgument, "{what} has a NUL, where a driver would stop"));
            }
        }
        Ok(code)
    }

    fn macros(&self) -> Result<String> {
        let define = |(name, value): &(String, String)| {
            if name.is_empty() || name.contains(|c: char| c.is_control()) {
                return Err(error!(InvalidArgument, "{name:?} cannot name a macro"));
            }
            if value.contains(['\n', '\r']) || value.trim_end().ends_with('\\') {
                return Err(error!(InvalidArgument, "the value of `{name}` is not one line"));
            }
            Ok(format!("#define {name} {value}\n"))
        };
        self.defines.iter().map(define).collect()
    }
}

impl fmt::Debug for KernelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelSpec")
            .field("entry_name", &self.code.entry)
            .field("forms", &self.code.forms())
            .finish_non_exhaustive()
    }
}

/// The file that a path names now, whatever the working directory is later.
fn anchored(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// Drivers write a header to a file of its name, in a folder of their own.
fn check_header_name(name: &str) -> Result<()> {
    let is_plain = |part: &str| !["", ".", ".."].contains(&part);
    if name.split('/').all(is_plain)
        && !name.contains(|c: char| c.is_control() || "\"\\:".contains(c))
    {
        return Ok(());
    }
    Err(error!(InvalidArgument, "{name:?} cannot name a header; use a path such as `math/vec.h`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_is_the_greatest_capability_not_above_the_device() {
        let spec = KernelSpec::new("k").ptx((3, 0), "three").ptx((1, 0), "one");
        assert_eq!(spec.ptx_for((0, 5)), None);
        assert_eq!(spec.ptx_for((1, 0)), Some("one"));
        assert_eq!(spec.ptx_for((2, 0)), Some("one"));
        assert_eq!(spec.ptx_for((3, 0)), Some("three"));
        assert_eq!(spec.ptx_for((12, 1)), Some("three"));
    }

    #[test]
    fn a_later_definition_replaces_an_earlier_one() {
        let spec = KernelSpec::new("k").opencl("\u{feff}N\0").define("N", 1).define("N", "2 + 2");
        assert_eq!(&*spec.code().unwrap().opencl.unwrap(), "#define N 2 + 2\n#line 1\nN");
    }

    #[test]
    fn text_that_a_driver_would_misread_is_refused() {
        let spec = KernelSpec::new("k").opencl("");
        let refusal = |spec: KernelSpec| spec.code().err().unwrap().to_string();
        assert!(refusal(spec.clone().cuda("a\0b")).contains("the CUDA C++ has a NUL"));
        assert!(refusal(spec.clone().define("N", "1\n#error")).contains("not one line"));
        assert!(refusal(spec.clone().define("N", "1 \\")).contains("not one line"));
        for name in ["", "../up.h", "/root.h", "a\"b.h", "C:a.h"] {
            assert!(
                refusal(spec.clone().header(name, "")).contains("cannot name a header"),
                "{name}"
            );
        }
        assert!(refusal(spec.define("", 1)).contains("cannot name a macro"));
    }
}
