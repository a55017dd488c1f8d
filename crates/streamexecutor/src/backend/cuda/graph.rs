//! Native graphs, made of the same work that would have run the commands.

use std::sync::Arc;

use super::driver::{Handle, call};
use super::fault::{END_OF_REPLAY, Gate};
use super::kernel::Kernel;
use super::launch;
use super::memory::Pinned;
use super::module::{Code, Modules};
use super::nodes::Chain;
use super::sink::Sink;
use super::stream::{Queue, push};
use super::sys::cuda::*;
use super::transfer;
use crate::Result;
use crate::backend::{self, Command, Place, TAG_LIMIT, downcast};

pub(super) struct Graph {
    exec: Handle<CUgraphExec_st>,
    /// The gate of the stream that built it, whose address its kernels hold.
    gate: Arc<Gate>,
    /// [`END_OF_REPLAY`], if any of its kernels can report a fault.
    end: Option<Kernel>,
}

impl Graph {
    /// Gives `None` for commands that a CUDA graph cannot hold.
    ///
    /// # Safety
    ///
    /// As for [`backend::Stream::build_graph`].
    pub(super) unsafe fn build(
        commands: &[Command<'_>],
        gate: &Arc<Gate>,
        modules: &Modules,
    ) -> Result<Option<Self>> {
        let context = &gate.context;
        let is_local = |place| match place {
            Place::Host(host) => Pinned::covers(host),
            Place::Device(region) => transfer::owner(&region).raw() == context.raw(),
        };
        let mut can_fault = false;
        for command in commands {
            match *command {
                Command::Copy { from, to, .. } | Command::CopyBox { from, to, .. }
                    if !(is_local(from) && is_local(to)) =>
                {
                    return Ok(None);
                }
                Command::Launch(launch) => {
                    can_fault |= downcast::<Kernel>(launch.kernel).is_generated()
                }
                _ => {}
            }
        }
        let (entry, source) = END_OF_REPLAY;
        let load_end = || Kernel::named(modules, &Code::cuda(source.into(), Vec::new()), entry);
        let end = can_fault.then(load_end).transpose()?;

        let _current = context.enter()?;
        let chain = Chain::new(context)?;
        // SAFETY: the context is current, and the caller vouches for the commands.
        let exec = unsafe {
            add_nodes(&chain, commands, gate, end.as_ref())?;
            chain.instantiate()?
        };
        Ok(Some(Self { exec: Handle(exec), gate: Arc::clone(gate), end }))
    }

    /// # Safety
    ///
    /// The context is current, and the contract of [`backend::Stream::replay`] holds.
    pub(super) unsafe fn launch(&self, queue: &Queue, first_tag: u32) -> Result<()> {
        // SAFETY: queueing calls come one at a time, so no other thread is using the graph.
        let launch =
            || unsafe { call!(queue.context.driver, cuGraphLaunch(self.exec.0, queue.raw())) };
        if self.end.is_some() { self.gate.replay(first_tag, launch) } else { launch() }
    }
}

/// # Safety
///
/// As for [`push`], for each command. `end` is [`END_OF_REPLAY`].
unsafe fn add_nodes(
    chain: &Chain<'_>,
    commands: &[Command<'_>],
    gate: &Gate,
    end: Option<&Kernel>,
) -> Result<()> {
    for (command, tag) in commands.iter().zip(TAG_LIMIT..) {
        // SAFETY: this is the caller's contract.
        unsafe { push(chain, command, gate, tag) }?;
    }
    let Some(end) = end else { return Ok(()) };
    let addresses = gate.replay_addresses();
    let mut params = addresses.each_ref().map(launch::param);
    // SAFETY: these are its parameters, and the graph keeps the gate and the kernel.
    unsafe { chain.start(end, [1; 3], [1; 3], 0, &mut params) }
}

impl backend::Graph for Graph {}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: we made it, and its replays have finished.
        self.gate
            .context
            .destroy("cuGraphExecDestroy", |api| unsafe { (api.cuGraphExecDestroy)(self.exec.0) });
    }
}
