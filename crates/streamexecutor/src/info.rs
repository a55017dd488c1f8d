//! What a device is and what it allows.

/// The class of a device's hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The processors that run the program itself.
    Cpu,
    /// A graphics processor.
    Gpu,
    /// Another accelerator, or a simulator.
    Other,
}

/// The properties and limits of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "DeviceDescription")]
pub struct DeviceInfo {
    /// The product's name.
    pub name: String,
    /// Its maker.
    pub vendor: String,
    /// The driver and its version.
    pub driver: String,
    /// The class of hardware.
    pub kind: DeviceKind,
    /// Multiprocessors, compute units or worker threads.
    pub compute_units: usize,
    /// The size of its memory.
    pub memory_bytes: usize,
    /// The size of the largest single allocation.
    pub max_alloc_bytes: usize,
    /// The most threads in a block. A kernel may allow fewer or, if it fixes its block, more.
    pub max_block_threads: usize,
    /// The most threads that a compute unit holds at once, if the platform says.
    pub max_threads_per_unit: Option<usize>,
    /// The most threads of a block along x, y and z.
    pub max_block: [usize; 3],
    /// The most blocks of a grid along x, y and z, for a kernel of any kind. A `#[kernel]` function
    /// may take more: see [`Kernel::max_grid`](crate::Kernel::max_grid).
    pub max_grid: [usize; 3],
    /// The most shared memory of a block, static and dynamic together.
    pub max_shared_bytes: usize,
    /// Whether kernels may compute with `f64`.
    pub has_f64: bool,
    /// Whether kernels may use 64-bit atomics.
    pub has_atomics64: bool,
    /// Whether division and square root are correctly rounded and subnormals are kept, so that
    /// they give the same bits as on the host.
    pub exact_math: bool,
    /// The major and minor compute capability of a CUDA device.
    pub compute_capability: Option<(u32, u32)>,
    /// What tells a CUDA device from all others, in any process and on any machine.
    pub uuid: Option<[u8; 16]>,
    /// The instruction set that the host device runs kernels with: `baseline`, `avx2` or `avx512`.
    pub isa: Option<&'static str>,
}

impl DeviceInfo {
    /// A device with no optional features and one-thread blocks, for a back end to fill in.
    pub fn new(name: impl Into<String>, kind: DeviceKind) -> Self {
        Self {
            name: name.into(),
            vendor: String::new(),
            driver: String::new(),
            kind,
            compute_units: 1,
            memory_bytes: usize::MAX,
            max_alloc_bytes: usize::MAX,
            max_block_threads: 1,
            max_threads_per_unit: None,
            max_block: [1; 3],
            max_grid: [usize::MAX; 3],
            max_shared_bytes: 0,
            has_f64: false,
            has_atomics64: false,
            exact_math: false,
            compute_capability: None,
            uuid: None,
            isa: None,
        }
    }
}

/// What a loaded kernel takes of its device. A figure is `None` where the platform does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("KernelMetadata", "cudaFuncAttributes"))]
pub struct Resources {
    /// The registers of each thread.
    pub registers: Option<usize>,
    /// Each thread's memory besides registers: its stack and spills. OpenCL calls it private.
    pub local_bytes: Option<usize>,
    /// Each block's shared memory, without the [`SharedMemory`](crate::SharedMemory) arguments.
    pub static_shared_bytes: Option<usize>,
}

/// How many blocks of a kernel a device runs at once.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// On each of its [compute units](DeviceInfo::compute_units).
    pub blocks_per_unit: usize,
    /// On all of them. This is the largest grid of a cooperative launch.
    pub resident_blocks: usize,
    /// Their threads, as a share of [`DeviceInfo::max_threads_per_unit`].
    pub fraction: Option<f64>,
}

/// Which streams' work a device starts first. It is a hint, which a driver may ignore.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[doc(alias = "StreamPriority")]
pub enum Priority {
    /// After other streams.
    Low,
    /// The priority of `Device::create_stream`.
    #[default]
    Normal,
    /// Before other streams.
    High,
}

/// A driver's own name for an object, for passing to and from other libraries.
///
/// | Object | CUDA | OpenCL | Host |
/// |---|---|---|---|
/// | device | `CUdevice` | `cl_device_id` | none |
/// | context | `CUcontext` | `cl_context` | none |
/// | stream | `CUstream` | `cl_command_queue` | none |
/// | memory | `CUdeviceptr` | `cl_mem` | address |
/// | kernel | `CUfunction` | `cl_kernel` | none |
///
/// Where there is none, and for empty memory, the handle is [`RawHandle::NULL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct RawHandle(u64);

impl RawHandle {
    /// No object.
    pub const NULL: Self = Self(0);

    /// Wraps a handle that is a pointer.
    pub fn from_ptr<T>(pointer: *mut T) -> Self {
        Self(pointer.expose_provenance() as u64)
    }

    /// Wraps a handle that is a number.
    pub const fn from_u64(value: u64) -> Self {
        Self(value)
    }

    /// The handle as a pointer.
    pub fn as_ptr<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0 as usize)
    }

    /// The handle as a number.
    pub const fn as_u64(self) -> u64 {
        self.0
    }
}
