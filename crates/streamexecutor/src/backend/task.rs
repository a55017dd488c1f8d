//! A function that the host device calls once, and that shares its own loops between the workers.

/// It gets the bytes of each argument, as a [`ForeignBlock`](super::ForeignBlock) has them, and
/// the workers. A panic becomes the stream's fault.
pub type HostTask = Box<dyn Fn(&[*mut [u8]], &mut dyn Workers) + Send + Sync>;

/// The threads that a [`HostTask`] can use.
pub trait Workers {
    /// How many there are, the task's own included.
    fn count(&self) -> usize;

    /// Calls `body` `times` times, on as many threads as are free, and waits for those calls. Once
    /// one returns `false`, others may be left out. `body` does not unwind.
    fn repeat(&mut self, times: usize, body: &(dyn Fn() -> bool + Sync));
}
