//! A loaded kernel, without its signature.

use std::sync::Arc;

use crate::backend::{self, Fault, FaultRecord, KernelLimits, Launch};
use crate::codegen::{
    Compiled, Dialect, LOOP_CUT_SHORT, Lean, MAX_BLOCK_THREADS, Site, SiteKind, Source,
};
use crate::error::error;
use crate::order::{Context, Gating};
use crate::{Error, Result};

pub struct Loaded {
    pub name: String,
    pub backend: Box<dyn backend::Kernel>,
    pub limits: KernelLimits,
    /// As [`Compiled::updated`]. Nothing is known of a foreign kernel.
    pub updated: &'static [usize],
    gating: Gating,
    lean_can_fault: bool,
    sites: &'static [Site],
    lean: Option<(Lean, Box<dyn backend::Kernel>)>,
}

impl Loaded {
    pub fn generated(device: &Context, compiled: &Compiled) -> Result<Arc<Self>> {
        let (needed, available) = (compiled.shared_bytes, device.info.max_shared_bytes);
        if needed > available {
            return Err(error!(
                Unsupported,
                "it has {needed} bytes of shared memory, over the limit of {available} on {}",
                device.name
            ));
        }
        let backend = &*device.backend;
        let mut loaded = Self::new(device, compiled.name, backend.load(compiled)?);
        // Both forms are compiled now: a launch must not wait for a compiler.
        if let Some(lean) = compiled.lean.filter(|_| backend.compiles_c()) {
            let kernel = backend.load(&Compiled { source: lean.source, ..*compiled })?;
            let (own, whole) = (kernel.limits(), loaded.limits);
            let takes_as_much = own.max_block_threads >= whole.max_block_threads
                && own.max_dynamic_shared_bytes >= whole.max_dynamic_shared_bytes;
            loaded.lean_can_fault = can_fault(lean.source);
            loaded.lean = takes_as_much.then_some((lean, kernel));
        }
        loaded.limits.max_block_threads = loaded.limits.max_block_threads.min(MAX_BLOCK_THREADS);
        (loaded.limits.block, loaded.sites) = (compiled.block, compiled.sites);
        loaded.gating.can_fault = loaded.gating.can_fault || can_fault(compiled.source);
        (loaded.gating.ignores_gate, loaded.updated) = (false, compiled.updated);
        Ok(Arc::new(loaded))
    }

    pub fn foreign(device: &Context, name: &str, backend: Box<dyn backend::Kernel>) -> Arc<Self> {
        Arc::new(Self::new(device, name, backend))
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
            lean_can_fault: false,
            sites: &[],
            lean: None,
        }
    }

    /// The launch, with the form of the kernel that has the fewest checks and is safe for it.
    #[inline]
    pub fn leanest<'a>(&'a self, launch: Launch<'a>) -> Launch<'a> {
        match &self.lean {
            Some((lean, kernel)) if (lean.applies)(&launch) => {
                Launch { kernel: &**kernel, ..launch }
            }
            _ => launch,
        }
    }

    /// How a launch from [`Loaded::leanest`] and its stream's gate affect each other.
    #[inline]
    pub fn gating(&self, launch: &Launch<'_>) -> Gating {
        match std::ptr::addr_eq(launch.kernel, &*self.backend) {
            true => self.gating,
            false => Gating { can_fault: self.lean_can_fault, ..self.gating },
        }
    }

    /// Puts one of its faults into words.
    pub fn explain(&self, fault: &Fault) -> Error {
        let what = match fault {
            Fault::Check(record) => self.explain_check(record),
            Fault::Other { message, .. } => message.clone(),
        };
        error!(Fault, "kernel `{}` faulted: {what}", self.name)
    }

    fn explain_check(&self, &FaultRecord { site, index, len, .. }: &FaultRecord) -> String {
        if site == LOOP_CUT_SHORT {
            return "the driver cut a loop short, as llvmpipe does after 65,535 turns in all; give \
                    each thread less to do, or use another device"
                .into();
        }
        let Some(Site { kind, text, file, line }) = self.sites.get(site as usize) else {
            return format!("unknown check {site} failed");
        };
        let what = match kind {
            SiteKind::Index => {
                format!("index {index} is out of bounds for `{text}` of length {len}")
            }
            SiteKind::Range => format!("range bound {index} is past {len} when slicing `{text}`"),
            SiteKind::DivideByZero => format!("division by zero in `{text}`"),
            SiteKind::DivideOverflow => format!("division overflows in `{text}`"),
            SiteKind::Assert => format!("assertion failed: {text}"),
        };
        format!("{what}, at {file}:{line}")
    }
}

fn can_fault(source: fn(Dialect) -> Source) -> bool {
    [Dialect::Cuda, Dialect::OpenCl].into_iter().any(|dialect| source(dialect).can_fault)
}
