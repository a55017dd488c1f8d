//! A `#[kernel]` function, as back ends see it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::ir;
use super::ir::analysis::Analysed;
use super::ir::c::{self, Dialect, Footprint, Source};
use super::ir::lean::{Launch, Proof, Target};
use super::ir::passes::{self, Pipeline};
use crate::codegen::Definition;

/// One instance of a `#[kernel]` function. Each of its forms is made when it is first asked for.
/// Clones are cheap.
///
/// A back end can give [`source`](Self::source) to a driver, translate
/// [`optimised`](Self::optimised) itself, or [interpret](ir::interpret) [`ir`](Self::ir). A launch
/// has one argument for each of the IR's parameters, and a failed check is reported as a
/// [`Fault::Check`](super::Fault::Check).
#[derive(Clone)]
pub struct Compiled(Arc<Forms>);

struct Forms {
    definition: Definition,
    optimised: OnceLock<Analysed>,
    cuda: OnceLock<Source>,
    opencl: OnceLock<Source>,
}

impl Compiled {
    pub(crate) fn new(definition: Definition) -> Self {
        Self::with(definition, OnceLock::new())
    }

    fn with(definition: Definition, optimised: OnceLock<Analysed>) -> Self {
        Self(Arc::new(Forms {
            definition,
            optimised,
            cuda: OnceLock::new(),
            opencl: OnceLock::new(),
        }))
    }

    pub(crate) fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.definition().name
    }

    /// The one block that it is launched with, if it fixes that.
    pub fn block(&self) -> Option<[usize; 3]> {
        self.definition().block
    }

    /// The bytes of all `shared::<T>()` arrays. Drivers report more: the C has some of its own.
    pub fn shared_bytes(&self) -> usize {
        self.definition().shared_bytes
    }

    /// The IR for all instances.
    pub(crate) fn lowered(&self) -> ir::Kernel {
        ir::Kernel::decode(self.definition().ir).expect("the macro is of this version")
    }

    /// Its IR as it was written, with its types and constants filled in and its debug checks.
    pub fn ir(&self) -> ir::Kernel {
        let mut kernel = self.lowered();
        passes::specialise(&mut kernel, &(self.definition().instance)());
        kernel
    }

    /// Its IR after the passes, with what they found.
    pub fn optimised(&self) -> &Analysed {
        self.0.optimised.get_or_init(|| self.analyse(Pipeline::default()))
    }

    pub(crate) fn analyse(&self, mut pipeline: Pipeline<'_>) -> Analysed {
        let analysed = pipeline.analyse(self.lowered(), Some(&(self.definition().instance)()));
        analysed.expect("the macro has accepted the kernel")
    }

    /// Its C. [`ir::c`] says what arguments that takes.
    pub fn source(&self, dialect: Dialect) -> &Source {
        let source = if dialect == Dialect::Cuda { &self.0.cuda } else { &self.0.opencl };
        source.get_or_init(|| c::write(self.optimised(), dialect))
    }

    /// What its C takes of the things that drivers limit.
    pub fn footprint(&self) -> Footprint {
        Footprint::of(self.optimised())
    }

    /// Whether its C can close a gate.
    pub(crate) fn can_fault(&self) -> bool {
        self.0.cuda.get().unwrap_or_else(|| self.source(Dialect::OpenCl)).can_fault
    }

    /// The form for launches like this one, if it is any leaner.
    pub(crate) fn lean(&self, target: Target, example: &dyn Launch) -> Option<(Self, Proof)> {
        let (lean, proof) = Pipeline::default().lean(self.optimised(), target, example)?;
        Some((Self::with(*self.definition(), lean.into()), proof))
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Compiled").field(&self.name()).finish()
    }
}
