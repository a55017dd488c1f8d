//! The kinds of work that a stream or a graph holds, and what each does when it runs.

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::context::CALLER;
use super::library::Routine;
use super::{Driver, Handle};
use crate::memory::{Allocation, Kind, Span, Word, address_space};
use crate::ptx::{self, Fault, Grid, Kernel, Program};
use crate::status::{Result, Status};

pub type HostFn = unsafe extern "C" fn(*mut c_void);
pub type StreamCallback = unsafe extern "C" fn(Handle, Status, *mut c_void);

#[derive(Clone)]
pub enum Work {
    /// Does nothing but note the time, for a timed event.
    Marker(Option<Arc<OnceLock<Instant>>>),
    Kernel(Arc<Launch>),
    Routine(Arc<Routine>),
    Copy {
        to: Span,
        from: Span,
    },
    CopyBox(BoxCopy),
    Fill(Fill),
    Host(HostCall),
    WaitValue(Value, Condition),
    WriteValue(Value),
    Free(Arc<Allocation>),
}

#[derive(Clone)]
pub struct Launch {
    pub context: Handle,
    pub module: Handle,
    pub program: Arc<Program>,
    pub kernel: Arc<Kernel>,
    pub grid: Grid,
    pub is_cooperative: bool,
}

/// `size` is in bytes, rows and planes. Each side reaches from its box's first byte to its last.
#[derive(Clone)]
pub struct BoxCopy {
    pub to: (Span, Pitch),
    pub from: (Span, Pitch),
    pub size: [usize; 3],
}

/// The bytes from one row to the next, and from one plane to the next.
pub type Pitch = [usize; 2];

impl BoxCopy {
    /// Where each row starts.
    pub fn starts(&self, [row, plane]: Pitch) -> impl Iterator<Item = usize> + use<> {
        let [_, rows, planes] = self.size;
        (0..planes).flat_map(move |z| (0..rows).map(move |y| z * plane + y * row))
    }

    pub fn run(&self) {
        let (Self { to, from, .. }, width) = (self, self.size[0]);
        for (target, source) in self.starts(to.1).zip(self.starts(from.1)) {
            to.0.part(target, width).copy_from(&from.0.part(source, width));
        }
    }
}

/// `rows` runs of `width` bytes, `pitch` apart.
#[derive(Clone)]
pub struct Fill {
    pub span: Span,
    pub pattern: u32,
    pub width: usize,
    pub pitch: usize,
    pub rows: usize,
}

/// A caller's function and the address to pass it.
#[derive(Clone, Copy)]
pub enum HostCall {
    Function(HostFn, usize),
    /// From `cuStreamAddCallback`: it also runs, and is told, after a fault.
    Callback(StreamCallback, Handle, usize),
}

/// An aligned word of 4 or 8 bytes, and an operand for it.
#[derive(Clone)]
pub struct Value {
    pub span: Span,
    pub operand: u64,
}

#[derive(Clone, Copy)]
pub enum Condition {
    CyclicAtLeast,
    Equal,
    And,
    Nor,
}

impl Value {
    fn with_word<T>(&self, action: impl FnOnce(Word) -> T) -> Option<T> {
        self.span.window().word(self.span.address(), self.span.range.len() as u8).map(action)
    }

    fn satisfies(&self, condition: Condition) -> bool {
        // At the top of 64 bits, both sizes wrap and compare alike.
        let spare = 64 - 8 * self.span.range.len();
        let found = self.with_word(|word| word.load()).unwrap_or(0) << spare;
        let operand = self.operand << spare;
        match condition {
            Condition::CyclicAtLeast => found.wrapping_sub(operand) as i64 >= 0,
            Condition::Equal => found == operand,
            Condition::And => found & operand != 0,
            Condition::Nor => !(found | operand) >> spare != 0,
        }
    }
}

impl HostCall {
    fn call(self, fault: Option<Status>) {
        CALLER.with(|caller| caller.in_host_function.set(true));
        // SAFETY: whoever queued the function promised that it can be called with this argument.
        unsafe {
            match (self, fault) {
                (Self::Function(function, data), None) => function(data as *mut c_void),
                (Self::Function(..), Some(_)) => {}
                (Self::Callback(callback, stream, data), _) => {
                    callback(stream, fault.unwrap_or(Status::SUCCESS), data as *mut c_void);
                }
            }
        }
        CALLER.with(|caller| caller.in_host_function.set(false));
    }
}

impl Work {
    /// Whether the host could be waiting for it without telling the driver.
    pub fn is_visible_to_host(&self) -> bool {
        matches!(self, Self::Host(_) | Self::WriteValue(_))
    }

    /// The address of the allocation that it frees, if any.
    pub fn frees(&self) -> Option<u64> {
        if let Self::Free(allocation) = self { Some(allocation.address) } else { None }
    }

    pub fn is_ready(&self) -> bool {
        let Self::WaitValue(value, condition) = self else { return true };
        value.span.allocation.is_released() || value.satisfies(*condition)
    }

    pub fn allocations(&self) -> impl Iterator<Item = &Allocation> {
        let spans = match self {
            Self::Copy { to, from } => [Some(to), Some(from)],
            Self::CopyBox(copy) => [Some(&copy.to.0), Some(&copy.from.0)],
            Self::Fill(Fill { span, .. })
            | Self::WaitValue(Value { span, .. }, _)
            | Self::WriteValue(Value { span, .. }) => [Some(span), None],
            _ => [None; 2],
        };
        let more = if let Self::Routine(routine) = self { &routine.memory[..] } else { &[] };
        spans.into_iter().flatten().chain(more).map(|span| &*span.allocation)
    }
}

impl Driver {
    /// Runs an item of a stream of `context`. An error becomes the context's sticky one.
    pub(super) fn perform(&mut self, work: &Work, context: Handle) -> Result {
        let fault = self.active(context)?.fault;
        match work {
            Work::Host(host) => self.unlocked(|| host.call(fault)),
            Work::Free(allocation) => self.free(allocation),
            _ if fault.is_some() => {}
            _ if work.allocations().any(Allocation::is_released) => {
                return Err(
                    Status::ILLEGAL_ADDRESS.violation("its memory was released before it ran")
                );
            }
            Work::Marker(stamp) => stamp.iter().for_each(|stamp| _ = stamp.set(Instant::now())),
            Work::Kernel(launch) => self.run_kernel(launch)?,
            Work::Routine(routine) => self.unlocked(&routine.run),
            Work::Copy { to, from } => self.unlocked(|| to.copy_from(from)),
            Work::CopyBox(copy) => self.unlocked(|| copy.run()),
            Work::Fill(Fill { span, pattern, width, pitch, rows }) => self.unlocked(|| {
                (0..*rows).for_each(|row| span.part(row * pitch, *width).fill(*pattern));
            }),
            Work::WaitValue(..) => {}
            Work::WriteValue(value) => _ = value.with_word(|word| word.store(value.operand)),
        }
        Ok(())
    }

    fn run_kernel(&mut self, launch: &Launch) -> Result {
        if !self.modules.contains_key(&launch.module) {
            return Err(
                Status::INVALID_PC.violation("a kernel's module was unloaded before it ran")
            );
        }
        let peers = self.active(launch.context)?.peers.clone();
        let may_use = |allocation: &Allocation| match allocation.kind {
            _ if allocation.context == launch.context => true,
            Kind::Pinned | Kind::Registered { portable: true } => true,
            kind => kind.on_device() && peers.contains(&allocation.context),
        };
        // `cooperative_groups` finds a size and a zeroed barrier there.
        let allocate = || self.allocate(launch.context, Kind::Variable, 8, |_| ());
        let workspace = launch.is_cooperative.then(allocate).transpose()?;
        workspace.iter().for_each(|workspace| Span::whole(workspace.clone()).fill(0));
        let address = workspace.as_ref().map(|workspace| workspace.address);
        let ran = self.unlocked(|| {
            ptx::run(&launch.program, &launch.kernel, &launch.grid, address, &may_use)
        });
        workspace.iter().for_each(|workspace| self.free(workspace));
        let Err(fault) = ran else { return Ok(()) };
        let Fault { status, message, unmapped } = *fault;
        self.say(&format!("kernel fault: {message}"));
        if unmapped.is_some_and(|address| address_space().was_released(address)) {
            return Err(status.violation(format!("a kernel used released memory: {message}")));
        }
        Err(status.into())
    }
}
