//! The lean forms of a loaded kernel, and which of them a launch runs.

use std::sync::{Arc, OnceLock};

use crate::Result;
use crate::backend::ir::lean::{self, Example, Proof, Target};
use crate::backend::{self, Compiled, KernelLimits, Launch};

/// The most forms that are compiled for launches which the loaded one does not serve.
const LATER: usize = 3;

pub struct Forms {
    loaded: Form,
    later: Option<Box<Later>>,
}

/// Places are filled in order and for good, so a launch gets the same form whenever it asks.
struct Later {
    maker: Maker,
    for_launches: [OnceLock<Form>; LATER],
    /// It asks nothing of alignment or of the size of indices.
    last: OnceLock<Form>,
}

struct Maker {
    device: Arc<dyn backend::Device>,
    whole: Compiled,
    limits: KernelLimits,
}

/// There is none if it would be no leaner, or would take fewer launches than the whole kernel.
type Form = Option<Lean>;

pub struct Lean {
    proof: Proof,
    pub kernel: Box<dyn backend::Kernel>,
    pub can_fault: bool,
}

impl Forms {
    /// Compiles the form that most launches run. `limits` are those of the whole kernel.
    pub fn new(
        device: &Arc<dyn backend::Device>,
        whole: &Compiled,
        limits: KernelLimits,
    ) -> Result<Self> {
        let (target, maker) =
            (device.lean_target(), Maker { device: device.clone(), whole: whole.clone(), limits });
        let loaded = maker.make(target, &maker.example())?;
        let later =
            || Box::new(Later { maker, for_launches: Default::default(), last: OnceLock::new() });
        Ok(Self { loaded, later: (target == Target::Cuda).then(later) })
    }

    /// The form that most launches run.
    pub fn usual(&self) -> Option<&Lean> {
        self.loaded.as_ref()
    }

    /// The first form that is safe for a launch.
    #[inline]
    pub fn for_launch(&self, launch: &Launch<'_>) -> Option<&Lean> {
        let loaded = self.loaded.as_ref()?;
        if loaded.proof.holds(launch) {
            Some(loaded)
        } else {
            self.later.as_ref()?.for_launch(launch)
        }
    }

    /// The form that has this kernel.
    #[inline]
    pub fn with_kernel(&self, kernel: &dyn backend::Kernel) -> Option<&Lean> {
        let later =
            self.later.iter().flat_map(|later| later.for_launches.iter().chain([&later.last]));
        let mut all = self.loaded.iter().chain(later.filter_map(|place| place.get()?.as_ref()));
        all.find(|form| std::ptr::addr_eq(&*form.kernel, kernel))
    }
}

impl Later {
    /// A form that fails to compile is left out, since the whole kernel gives the same results.
    fn for_launch(&self, launch: &Launch<'_>) -> Option<&Lean> {
        let maker = &self.maker;
        let own = || maker.make(Target::Cuda, launch).ok().flatten();
        let last = || maker.make(Target::Any, &maker.example()).ok().flatten();
        let forms = self.for_launches.iter().map(|place| place.get_or_init(own));
        let mut forms = forms.chain(std::iter::once_with(|| self.last.get_or_init(last)));
        forms.find_map(|form| form.as_ref().filter(|form| form.proof.holds(launch)))
    }
}

impl Maker {
    fn example(&self) -> Example {
        Example::of(&self.whole.optimised().kernel)
    }

    #[cold]
    fn make(&self, target: Target, example: &dyn lean::Launch) -> Result<Form> {
        let Some((form, proof)) = self.whole.lean(target, example) else { return Ok(None) };
        let kernel = self.device.load(&form)?;
        let (own, whole) = (kernel.limits(), self.limits);
        let takes_as_much = own.max_block_threads >= whole.max_block_threads
            && own.max_dynamic_shared_bytes >= whole.max_dynamic_shared_bytes;
        Ok(takes_as_much.then(|| Lean { proof, kernel, can_fault: form.can_fault() }))
    }
}
