//! The driver's state: one lock around every handle.

pub mod clique;
pub mod context;
pub mod graph;
pub mod ledger;
pub mod library;
mod schedule;
mod settings;
pub mod stream;
pub mod work;

use std::collections::{BTreeMap, HashMap};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::memory::Allocation;
use crate::ptx::{Kernel, Program};
use crate::status::{Result, Status};
use clique::{Group, Member};
use context::Context;
use graph::{Capture, Executable, Graph};
use ledger::Ledger;
use library::{Blas, Plans};
use schedule::Threads;
use settings::Settings;
use stream::{Event, Stream};

/// An opaque pointer to the caller. Handles are never reused, and are not host addresses.
pub type Handle = u64;

/// The live handles of one kind.
pub struct Table<T>(BTreeMap<Handle, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Table<T> {
    #[cold]
    fn dead(handle: Handle) -> crate::status::Error {
        let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        Status::INVALID_HANDLE.violation(format!("{handle:#x} is not a live {kind}"))
    }

    pub fn live(&self, handle: Handle) -> Result<&T> {
        self.0.get(&handle).ok_or_else(|| Self::dead(handle))
    }

    pub fn live_mut(&mut self, handle: Handle) -> Result<&mut T> {
        self.0.get_mut(&handle).ok_or_else(|| Self::dead(handle))
    }

    pub fn destroy(&mut self, handle: Handle) -> Result<T> {
        self.0.remove(&handle).ok_or_else(|| Self::dead(handle))
    }

    pub fn add(&mut self, value: T) -> Handle {
        let handle = new_handle();
        self.0.insert(handle, value);
        handle
    }
}

impl<T> Deref for Table<T> {
    type Target = BTreeMap<Handle, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Table<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

pub fn new_handle() -> Handle {
    use std::sync::atomic::{AtomicU64, Ordering};
    static NEXT: AtomicU64 = AtomicU64::new(0x7800_0000_0000_0000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

pub struct Module {
    pub context: Handle,
    pub program: Arc<Program>,
    pub variables: Vec<Arc<Allocation>>,
    pub functions: HashMap<String, Handle>,
}

pub struct Function {
    pub context: Handle,
    pub module: Handle,
    pub program: Arc<Program>,
    pub kernel: Arc<Kernel>,
    pub max_dynamic_shared: u32,
    pub carveout: i32,
}

#[derive(Default)]
pub struct State {
    pub settings: Settings,
    pub ledger: Ledger,
    pub initialized: bool,
    /// Those that have given up the lock for a while.
    pub calls_in_progress: usize,
    pub contexts: Table<Context>,
    pub streams: Table<Stream>,
    pub events: Table<Event>,
    pub modules: Table<Module>,
    pub functions: Table<Function>,
    pub graphs: Table<Graph>,
    pub captures: Table<Capture>,
    pub executables: Table<Executable>,
    pub blas: Table<Blas>,
    pub plans: Plans,
    pub members: Table<Member>,
    /// By thread.
    pub groups: HashMap<u64, Group>,
    /// By thread, the contexts under the current one.
    context_stacks: HashMap<u64, Vec<Handle>>,
    threads: Threads,
}

impl State {
    /// Goes back to how the library was loaded. Only its threads remain.
    pub fn reset(&mut self) {
        for context in self.contexts.keys().copied().collect::<Vec<_>>() {
            self.clear_context(context);
        }
        let (threads, calls_in_progress) =
            (std::mem::take(&mut self.threads), self.calls_in_progress);
        *self = Self { threads, calls_in_progress, ..Self::default() };
    }
}

static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

/// The lock on the state, in a form that can be given up for a while through `&mut`.
pub struct Driver(Option<MutexGuard<'static, State>>);

impl Driver {
    #[inline]
    pub fn lock() -> Self {
        Self(Some(STATE.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Any handle may be gone when this returns.
    pub fn unlocked<T>(&mut self, slow: impl FnOnce() -> T) -> T {
        self.0 = None;
        let result = slow();
        *self = Self::lock();
        result
    }

    fn sleep(&mut self, signal: &Condvar, limit: Option<Duration>) {
        self.0 = self.0.take().map(|guard| match limit {
            Some(limit) => {
                signal.wait_timeout(guard, limit).unwrap_or_else(PoisonError::into_inner).0
            }
            None => signal.wait(guard).unwrap_or_else(PoisonError::into_inner),
        });
    }
}

impl Deref for Driver {
    type Target = State;

    #[inline]
    fn deref(&self) -> &State {
        self.0.as_ref().expect("the guard is only absent inside `unlocked` and `sleep`")
    }
}

impl DerefMut for Driver {
    #[inline]
    fn deref_mut(&mut self) -> &mut State {
        self.0.as_mut().expect("the guard is only absent inside `unlocked` and `sleep`")
    }
}
