//! The state of the doubles for cuBLAS and cuFFT, and the work that they queue.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Handle;
use super::context::{thread_id, top};
use crate::memory::{Allocation, Span};
use crate::status::{Result, Status};

/// Where the calls on a handle or a plan go.
pub struct Binding {
    pub context: Handle,
    /// The library's own device memory, which its queued work reads.
    pub tables: Arc<Allocation>,
    stream: Handle,
    /// The threads that have set the stream, and the last of them.
    setters: (HashSet<u64>, u64),
}

impl Binding {
    pub fn new(tables: Arc<Allocation>) -> Self {
        Self { context: top(), tables, stream: 0, setters: Default::default() }
    }

    pub fn set_stream(&mut self, stream: Handle) {
        self.stream = stream;
        self.setters.0.insert(thread_id());
        self.setters.1 = thread_id();
    }

    /// The stream, if this thread can rely on it. `failure` is the library's code for when not.
    pub fn stream(&self, failure: Status) -> Result<Handle> {
        let (setters, last) = &self.setters;
        if self.context != top() {
            Err(failure.violation("it was made in another context than the current one"))
        } else if *last != thread_id() && setters.contains(&thread_id()) {
            Err(failure.violation("another thread has changed the stream that this one set"))
        } else {
            Ok(self.stream)
        }
    }
}

/// A `cublasHandle_t`.
pub struct Blas {
    pub binding: Binding,
    pub math_mode: i32,
    /// The caller's address and size, if it has given a workspace since it set the stream.
    pub workspace: Option<(u64, usize)>,
    /// The stream that has used the default workspace.
    pub default_user: Option<Handle>,
}

/// A `cufftHandle`.
pub struct Plan {
    pub binding: Binding,
    pub allocates: bool,
    pub transform: Option<Transform>,
    pub work_area: Option<u64>,
}

#[derive(Clone)]
pub struct Transform {
    /// A `cufftType`.
    pub kind: i32,
    pub extents: Vec<usize>,
    pub batches: usize,
}

#[derive(Default)]
pub struct Plans {
    pub live: HashMap<i32, Plan>,
    pub made: i32,
}

/// A computation, and the memory that it touches.
pub struct Routine {
    pub memory: Vec<Span>,
    pub run: Box<dyn Fn() + Send + Sync>,
}
