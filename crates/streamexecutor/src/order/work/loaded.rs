//! A loaded kernel, without its signature.

use std::sync::Arc;

use super::explain::Sites;
use super::forms::Forms;
use super::{Call, Enqueue, Variables};
use crate::backend::ir::MAX_BLOCK_THREADS;
use crate::backend::{self, Compiled, Fault, KernelLimits, Launch, dump};
use crate::error::error;
use crate::order::{Context, Gating};
use crate::{DeviceInfo, Error, ErrorKind, Occupancy, Resources, Result};

pub struct Loaded {
    pub name: String,
    pub backend: Box<dyn backend::Kernel>,
    pub limits: KernelLimits,
    /// As in its [`Definition`](crate::codegen::Definition). Nothing is known of a foreign kernel.
    pub updated: &'static [usize],
    pub prints: bool,
    /// None for a foreign kernel.
    pub sites: Option<Sites>,
    /// Those of a foreign kernel's module.
    pub variables: Option<Arc<Variables>>,
    is_call: bool,
    gating: Gating,
    lean: Option<Forms>,
}

impl Loaded {
    pub fn generated(device: &Context, compiled: &Compiled) -> Result<Arc<Self>> {
        dump::ir(compiled, device.backend.lean_target())?;
        let (needed, available) = (compiled.shared_bytes(), device.info.max_shared_bytes);
        if needed > available {
            return Err(error!(
                Unsupported,
                "it has {needed} bytes of shared memory, over the limit of {available} on {}",
                device.name
            ));
        }
        let backend = &*device.backend;
        let mut loaded = Self::new(device, compiled.name(), backend.load(compiled)?);
        if backend.compiles_c() {
            loaded.lean = Some(Forms::new(&device.backend, compiled, loaded.limits)?);
        }
        loaded.limits.max_block_threads = loaded.limits.max_block_threads.min(MAX_BLOCK_THREADS);
        (loaded.limits.block, loaded.sites) = (compiled.block(), Some(Sites::of(compiled)));
        loaded.gating.can_fault = loaded.gating.can_fault || compiled.can_fault();
        loaded.gating.ignores_gate = false;
        (loaded.updated, loaded.prints) =
            (compiled.definition().updated, compiled.definition().prints);
        Ok(Arc::new(loaded))
    }

    pub fn foreign(
        device: &Context,
        name: &str,
        backend: Box<dyn backend::Kernel>,
        variables: Option<Arc<Variables>>,
    ) -> Arc<Self> {
        Arc::new(Self { variables, ..Self::new(device, name, backend) })
    }

    /// Like a copy, a library's work runs whatever the gate holds, and retiring taints what it writes.
    pub fn of_call(device: &Arc<Context>, name: &str, enqueue: Enqueue) -> Arc<Self> {
        let call = Box::new(Call::new(device.clone(), enqueue));
        Arc::new(Self { is_call: true, gating: Gating::default(), ..Self::new(device, name, call) })
    }

    /// The call that it stands for, if it is no kernel of the back end's.
    #[inline]
    pub fn call(&self) -> Option<&Call> {
        self.is_call.then(|| backend::downcast(&*self.backend))
    }

    fn new(device: &Context, name: &str, backend: Box<dyn backend::Kernel>) -> Self {
        let mut limits = backend.limits();
        if limits.block.is_none() {
            limits.max_block_threads = limits.max_block_threads.min(device.info.max_block_threads);
        }
        // Host code can panic, and is started only while the gate is open. C that is not ours knows
        // nothing of the gate.
        let is_c = device.backend.compiles_c();
        let gating = Gating { has_kernel: true, can_fault: !is_c, ignores_gate: is_c };
        Self {
            name: name.into(),
            backend,
            limits,
            updated: &[],
            gating,
            variables: None,
            prints: false,
            is_call: false,
            sites: None,
            lean: None,
        }
    }

    /// The form that most launches run.
    fn usual(&self) -> &dyn backend::Kernel {
        self.lean.as_ref().and_then(Forms::usual).map_or(&*self.backend, |form| &*form.kernel)
    }

    pub fn resources(&self) -> Resources {
        self.usual().resources()
    }

    pub fn occupancy(
        &self,
        device: &DeviceInfo,
        threads: usize,
        shared_bytes: usize,
    ) -> Result<Occupancy> {
        let KernelLimits { max_block_threads, max_dynamic_shared_bytes, .. } = self.limits;
        let count = || {
            if !(1..=max_block_threads).contains(&threads)
                || shared_bytes > max_dynamic_shared_bytes
            {
                return Err(error!(
                    InvalidArgument,
                    "a block has 1 to {max_block_threads} threads and at most \
                     {max_dynamic_shared_bytes} bytes of `SharedMemory`, not {threads} and {shared_bytes}"
                ));
            }
            self.usual().blocks_per_unit(threads, shared_bytes)
        };
        let blocks_per_unit = count().map_err(|error| error.during("occupancy"))?;
        let fraction = device
            .max_threads_per_unit
            .map(|most| (blocks_per_unit * threads) as f64 / most as f64);
        Ok(Occupancy {
            blocks_per_unit,
            resident_blocks: blocks_per_unit * device.compute_units,
            fraction,
        })
    }

    /// The launch, with the form of the kernel that has the fewest checks and is safe for it.
    #[inline]
    pub fn leanest<'a>(&'a self, launch: Launch<'a>) -> Launch<'a> {
        match self.lean.as_ref().and_then(|forms| forms.for_launch(&launch)) {
            Some(form) => Launch { kernel: &*form.kernel, ..launch },
            None => launch,
        }
    }

    /// How a launch from [`Loaded::leanest`] and its stream's gate affect each other.
    #[inline]
    pub fn gating(&self, launch: &Launch<'_>) -> Gating {
        match self.lean.as_ref().and_then(|forms| forms.with_kernel(launch.kernel)) {
            Some(form) => Gating { can_fault: form.can_fault, ..self.gating },
            None => self.gating,
        }
    }

    /// Puts one of its faults into words.
    pub fn explain(&self, fault: &Fault) -> Error {
        let (what, record) = match (fault, &self.sites) {
            (Fault::Check(record), Some(sites)) => (sites.failed_check(record), Some(record)),
            (Fault::Check(record), None) => (format!("unknown check {} failed", record.site), None),
            (Fault::Found { record, message }, _) => (message.clone(), Some(record)),
            (Fault::Other { message, .. }, _) => (message.clone(), None),
        };
        let place =
            self.sites.as_ref().zip(record).and_then(|(sites, record)| sites.locate(record));
        Error::located(ErrorKind::Fault, format!("kernel `{}` faulted: {what}", self.name), place)
    }
}
