//! The stack that PoCL runs a block on.
//!
//! It keeps the private memory of all the block's threads there at once, and nothing checks that it
//! fits. So its threads are given large stacks where that can be done, and blocks are limited to
//! what the stacks really hold.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::{Arc, OnceLock};
use std::thread;

use super::driver::{Object, call};
use super::event::Signal;
use crate::Result;
use crate::backend::ir::c::Footprint;
use crate::error::error;

/// For the largest block, with the largest arrays and 6,000 scalars in each thread. Untouched stack
/// costs only addresses.
const ROOMY_BYTES: usize = 64 << 20;

/// For the frames that a block has once: those of the driver and of its maths library.
const RESERVED_BYTES: usize = 32 << 10;

/// For each object that a thread keeps: the widest scalar, or an array's padding.
const OBJECT_BYTES: usize = 8;

/// For what any thread may keep, such as its position and what a collective needs.
const THREAD_BYTES: usize = 128;

/// Any thread that can run the driver's compiler has this much to spare.
const ALWAYS_FREE_BYTES: usize = 64 << 10;

/// Whose stack holds a block's private memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// One of the driver's threads.
    Worker,
    /// The thread that queues the launch.
    Caller,
}

/// The stack that a thread of a generated kernel takes, given the size of the values that it copies.
pub fn thread_bytes(footprint: &Footprint, copied_bytes: usize) -> usize {
    footprint.array_bytes + copied_bytes + footprint.kept_objects * OBJECT_BYTES + THREAD_BYTES
}

impl Owner {
    /// The stack that there is for the threads of a block. `queue` has no work.
    pub fn room(self, queue: &Object) -> Result<usize> {
        let free_bytes = match self {
            Self::Worker => free_on_worker(queue)?,
            Self::Caller => ROOMY_BYTES,
        };
        Ok(free_bytes.saturating_sub(RESERVED_BYTES))
    }

    /// Whether a block that takes this much has to be launched [on a roomy thread](on_roomy_thread).
    #[inline]
    pub fn needs_thread(self, block_bytes: usize) -> bool {
        self == Self::Caller && block_bytes > ALWAYS_FREE_BYTES
    }
}

#[cold]
pub fn on_roomy_thread(launch: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("streamexecutor".into()).stack_size(ROOMY_BYTES);
        let thread = builder
            .spawn_scoped(scope, launch)
            .map_err(|error| error!(OutOfMemory, "no thread to run the launch on: {error}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Asks a worker, since another library may have started the driver before this one did.
fn free_on_worker(queue: &Object) -> Result<usize> {
    unsafe extern "system" fn measure(args: *mut c_void) {
        // SAFETY: the driver calls this once, with a copy of the reference that was leaked for it.
        unsafe { Arc::from_raw(args.cast::<*const OnceLock<usize>>().read_unaligned()) }
            .get_or_init(free_here);
    }
    let (api, queue, answer) = (queue.api(), queue.raw(), Arc::new(OnceLock::<usize>::new()));
    let mut leaked = Arc::into_raw(Arc::clone(&answer));
    let (args, size) = ((&raw mut leaked).cast(), size_of_val(&leaked));
    // SAFETY: the queue is valid, `measure` takes what is passed, and the call stores an event.
    let measured = unsafe {
        Signal::of(api, |event| {
            call!(
                api,
                clEnqueueNativeKernel(
                    queue,
                    measure,
                    args,
                    size,
                    0,
                    null(),
                    null_mut(),
                    0,
                    null(),
                    event
                )
            )
        })
    }?;
    measured.wait()?;
    answer.get().copied().ok_or_else(|| error!(Driver, "the driver did not run a native kernel"))
}

/// What is left of this thread's stack.
#[cfg(target_os = "linux")]
fn free_here() -> usize {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut lowest, mut size) = (null_mut(), 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return RESERVED_BYTES + ALWAYS_FREE_BYTES;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    // Under a sanitizer, locals may lie elsewhere.
    (&raw const size).addr().wrapping_sub(lowest.addr()).min(size)
}

#[cfg(target_vendor = "apple")]
fn free_here() -> usize {
    // SAFETY: the thread is alive.
    unsafe { libc::pthread_get_stacksize_np(libc::pthread_self()) }
}

/// Windows gives a thread this much, unless the program was linked with another size.
#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn free_here() -> usize {
    1 << 20
}

/// Runs `start`. Threads that are made meanwhile with the default stack get a large one.
///
/// PoCL makes its workers so when devices are first listed, and that default follows `ulimit -s`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn with_roomy_default<R>(start: impl FnOnce() -> R) -> R {
    unsafe extern "C" {
        fn pthread_getattr_default_np(attributes: *mut libc::pthread_attr_t) -> libc::c_int;
        fn pthread_setattr_default_np(attributes: *const libc::pthread_attr_t) -> libc::c_int;
    }
    let (mut attributes, mut usual) = (std::mem::MaybeUninit::uninit(), 0);
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are used only once they have been filled in. A call that fails changes
    // nothing, and then the stacks are measured as they are.
    unsafe {
        if pthread_getattr_default_np(attributes) != 0 {
            return start();
        }
        libc::pthread_attr_getstacksize(attributes, &mut usual);
        let set_default = |byte_len| {
            libc::pthread_attr_setstacksize(attributes, byte_len);
            pthread_setattr_default_np(attributes);
        };
        set_default(usual.max(ROOMY_BYTES));
        let started = start();
        set_default(usual);
        libc::pthread_attr_destroy(attributes);
        started
    }
}

/// Runs `start`. Only the GNU C library has a default that can be changed and put back.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn with_roomy_default<R>(start: impl FnOnce() -> R) -> R {
    start()
}
