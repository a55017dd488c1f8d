//! cuBLAS, cuFFT and CLBlast, which are looked for when they are first of use.

mod blas;
mod clblast;
mod cublas;
mod cufft;
mod plans;
mod search;
mod shared;
mod sys;

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use streamexecutor::{
    Device, DeviceSlice, DeviceSliceMut, Error, ErrorKind, Float, Result, Stream,
};

use self::blas::{Gemm, Operands};
use self::clblast::Clblast;
use self::cublas::Cublas;
use self::plans::Plans;
use crate::element::Element;
use crate::matrix::Product;
use crate::sync::lock;
use crate::transform::{Kind, Transform};
use streamexecutor::backend::loader::Found;

/// Whose code does an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    /// This crate's.
    BuiltIn,
    /// NVIDIA's cuBLAS.
    Cublas,
    /// NVIDIA's cuFFT.
    Cufft,
    /// CLBlast.
    Clblast,
}

impl fmt::Display for Provider {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::BuiltIn => "built-in",
            Self::Cublas => "cuBLAS",
            Self::Cufft => "cuFFT",
            Self::Clblast => "CLBlast",
        })
    }
}

/// A device's use of cuBLAS, cuFFT and CLBlast.
///
/// A library that is installed does the products or the transforms that it can do in full precision,
/// and this crate does the rest. The settings belong to the device, and last while it is open.
/// `STREAMEXECUTOR_CUBLAS`, `STREAMEXECUTOR_CUFFT` and `STREAMEXECUTOR_CLBLAST` each name a file to
/// load instead of searching, or are `none`.
///
/// ```
/// use streamexecutor_ops::Libraries;
///
/// let libraries = Libraries::of(&streamexecutor::Device::best()?)?;
/// match libraries.gemm_library() {
///     Ok(file) => println!("products go to {}", file.display()),
///     Err(reason) => println!("{reason}"),
/// }
/// libraries.set_enabled(false);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
#[derive(Clone)]
pub struct Libraries {
    /// It comes first, so that the device has the last reference and drops that in its context.
    state: Arc<State>,
    device: Device,
}

#[derive(Default)]
struct State {
    is_off: AtomicBool,
    last_gemm: Mutex<Option<Provider>>,
    last_fft: Mutex<Option<Provider>>,
    cublas: OnceLock<Result<Found<Arc<Cublas>>>>,
    clblast: OnceLock<Result<Found<Arc<Clblast>>>>,
    cufft: OnceLock<Result<Found<Plans>>>,
}

impl Libraries {
    /// Those of a device. Nothing is loaded yet.
    #[inline]
    pub fn of(device: &Device) -> Result<Self> {
        Ok(Self { state: device.attachment(State::default)?, device: device.clone() })
    }

    /// Lets later calls on the device use libraries, as they do at first, or not. What is queued or
    /// recorded stays as it is.
    #[inline]
    pub fn set_enabled(&self, is_enabled: bool) {
        self.state.is_off.store(!is_enabled, Relaxed);
    }

    /// Whether calls on the device may use libraries.
    #[inline]
    pub fn is_enabled(&self) -> bool {
        !self.state.is_off.load(Relaxed)
    }

    /// Who got the device's latest `gemm` or `gemv` that was not empty, from any thread.
    #[inline]
    pub fn last_gemm(&self) -> Option<Provider> {
        *lock(&self.state.last_gemm)
    }

    /// Who got the device's latest Fourier transform that was not empty, from any thread.
    #[inline]
    pub fn last_fft(&self) -> Option<Provider> {
        *lock(&self.state.last_fft)
    }

    /// Starts cuBLAS or CLBlast if need be, and gives its file, or the reason why there is none.
    #[inline]
    pub fn gemm_library(&self) -> Result<&Path> {
        if self.is_on("CUDA") {
            Ok(&self.cublas()?.file)
        } else if self.is_on("OpenCL") {
            let Found { file, library } = self.clblast()?;
            library.check(&self.device).map(|()| &**file)
        } else {
            Err(self.has_none("products"))
        }
    }

    /// Starts cuFFT if need be, and gives its file, or the reason why there is none.
    #[inline]
    pub fn fft_library(&self) -> Result<&Path> {
        if self.is_on("CUDA") { Ok(&self.cufft()?.file) } else { Err(self.has_none("transforms")) }
    }

    #[inline]
    fn is_on(&self, platform: &str) -> bool {
        self.device.platform().name() == platform
    }

    #[inline]
    fn has_none(&self, work: &str) -> Error {
        Error::new(ErrorKind::Unsupported, format!("no library does {work} on {}", self.device))
    }

    #[inline]
    fn cublas(&self) -> Result<&Found<Arc<Cublas>>> {
        self.state.cublas.get_or_init(|| Cublas::find(&self.device)).as_ref().map_err(Error::clone)
    }

    #[inline]
    fn clblast(&self) -> Result<&Found<Arc<Clblast>>> {
        self.state.clblast.get_or_init(Clblast::find).as_ref().map_err(Error::clone)
    }

    #[inline]
    fn cufft(&self) -> Result<&Found<Plans>> {
        self.state.cufft.get_or_init(|| Plans::find(&self.device)).as_ref().map_err(Error::clone)
    }

    /// Queues a product if a library takes it, and says which has.
    #[inline]
    fn offer(
        &self,
        stream: &Stream,
        gemm: Gemm,
        operands: Operands<'_>,
    ) -> Result<Option<Provider>> {
        // Without a product there is only `c` to scale.
        if !self.is_enabled() || gemm.k == 0 || gemm.alpha == 0.0 {
            Ok(None)
        } else if self.is_on("CUDA")
            && Cublas::takes(&self.device, &gemm)
            && let Ok(found) = self.cublas()
        {
            Ok(found.library.gemm(stream, gemm, operands)?.then_some(Provider::Cublas))
        } else if self.is_on("OpenCL")
            && Clblast::takes(&gemm, &operands)
            && let Ok(found) = self.clblast()
        {
            Ok(found.library.gemm(stream, gemm, operands)?.then_some(Provider::Clblast))
        } else {
            Ok(None)
        }
    }
}

impl fmt::Debug for Libraries {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Libraries({}, {})", self.device, if self.is_enabled() { "on" } else { "off" })
    }
}

/// Says whether a library has queued the product.
pub fn gemm<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
    stream: &Stream,
    product: &mut Product<'_, A, B, C>,
) -> Result<bool> {
    let (libraries, (gemm, operands)) = (Libraries::of(stream.device())?, Gemm::of(product)?);
    let taker = libraries.offer(stream, gemm, operands)?;
    *lock(&libraries.state.last_gemm) = taker.or(Some(Provider::BuiltIn));
    Ok(taker.is_some())
}

/// Says whether a library has queued the transform.
pub fn fft<T: Float>(
    stream: &Stream,
    kind: Kind,
    transform: Transform,
    from: DeviceSlice<'_, T>,
    to: &mut DeviceSliceMut<'_, T>,
) -> Result<bool> {
    let libraries = Libraries::of(stream.device())?;
    let is_taken = if libraries.is_enabled()
        && libraries.is_on("CUDA")
        && let Some(key) = cufft::key(kind, transform, from, to.slice(..)?)
        && let Ok(found) = libraries.cufft()
    {
        cufft::fft(stream, (&found.library, key), (kind, transform), from, to)?
    } else {
        false
    };
    *lock(&libraries.state.last_fft) =
        Some(if is_taken { Provider::Cufft } else { Provider::BuiltIn });
    Ok(is_taken)
}
