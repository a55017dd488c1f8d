//! Ordinary Rust as work on a stream of the host device.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use bytemuck::Pod;

use super::HostParam;
use super::host::elements;
use crate::backend::{HostTask, Workers};
use crate::order::{Bound, Loaded};
use crate::sync::lock;
use crate::{Args, Bool, Dims, In, InOut, Param, Result, Signature, Stream};

impl Stream {
    /// Queues a Rust function on the host device, with its memory as ordinary slices.
    ///
    /// It is for algorithms that suit a CPU better than a grid of threads does. It is checked,
    /// ordered and recorded like a launch whose parameters are `S`. A worker calls it once, and
    /// [`Cores`] shares its loops with the others. A panic becomes the stream's fault. It must not
    /// wait for work of this device, which may need its worker.
    ///
    /// ```
    /// use streamexecutor::{Device, InOut};
    ///
    /// let device = Device::open("host")?;
    /// let mut rows = device.upload(&[3, 1, 2, 9, 8, 7])?;
    /// device.create_stream()?.run_on_host::<(InOut<i32>,)>("sort_rows", (&mut rows,), |cores, (rows,)| {
    ///     cores.for_each(rows.chunks_mut(3), |row| row.sort());
    /// })?;
    /// assert_eq!(rows.to_vec()?, [1, 2, 3, 7, 8, 9]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Unsupported` on any other device, and those of [`launch`](Self::launch).
    pub fn run_on_host<S: TaskSignature>(
        &self,
        name: &str,
        args: impl Args<S>,
        function: impl for<'a> Fn(&mut Cores<'_>, S::Views<'a>) + Send + Sync + 'static,
    ) -> Result<&Self> {
        let task: HostTask = Box::new(move |args, workers| {
            // SAFETY: the launch below gives it arguments of this signature, and while it runs,
            // nothing else touches what it writes or writes what it reads.
            function(&mut Cores(workers), unsafe { S::views(args) })
        });
        // SAFETY: the arguments fit `S`, and safe code stays within its slices.
        unsafe { self.launch_task(name, task, args.bind().as_ref()) }
    }

    /// # Safety
    ///
    /// The task expects these arguments, and touches them only as they allow.
    unsafe fn launch_task(&self, name: &str, task: HostTask, args: &[Bound<'_>]) -> Result<&Self> {
        let context = self.device().context()?;
        let kernel = (context.backend.load_task(task))
            .map_err(|error| error.during(format_args!("run `{name}` on {}", self.device())))?;
        let kernel = Loaded::foreign(context, name, kernel, None);
        // SAFETY: the caller's contract.
        unsafe { self.launch_bound(self.device(), &kernel, Dims::grid(1).block(1), args) }
    }
}

/// The host device's workers, as a function of [`Stream::run_on_host`] has them.
pub struct Cores<'a>(&'a mut dyn Workers);

impl Cores<'_> {
    /// The number of workers, the function's own included.
    pub fn count(&self) -> usize {
        self.0.count()
    }

    /// Calls `body` with each item, on all the workers that are free, and returns when all is done.
    ///
    /// The items are taken in order and under a lock, so each should be microseconds of work or more.
    /// One that is taken is started at once, so a call may wait for that of an earlier item.
    ///
    /// # Panics
    ///
    /// If `body` does, after the calls that have started are over.
    pub fn for_each<I>(&mut self, items: I, body: impl Fn(I::Item) + Sync)
    where
        I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
    {
        let items = items.into_iter();
        let (times, items) = (items.len(), Mutex::new(items));
        self.repeat(times, &|| {
            let item = lock(&items).next();
            item.map(&body);
        });
    }

    fn repeat(&mut self, times: usize, body: &(dyn Fn() + Sync)) {
        let panic = Mutex::new(None);
        self.0.repeat(times, &|| {
            let Err(payload) = catch_unwind(AssertUnwindSafe(body)) else { return true };
            // Dropping a payload could panic again.
            std::mem::forget(lock(&panic).replace(payload));
            false
        });
        if let Some(payload) = lock(&panic).take() {
            resume_unwind(payload);
        }
    }
}

impl fmt::Debug for Cores<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cores").field("count", &self.count()).finish()
    }
}

/// A parameter as a function of [`Stream::run_on_host`] receives it: a `Pod` value as it is,
/// [`Bool`] as `bool`, [`In<T>`] as `&[T]` and [`InOut<T>`] as `&mut [T]`.
pub trait TaskParam: Param {
    /// What the function gets.
    type View<'a>;

    /// # Safety
    ///
    /// `bytes` are those of this parameter's argument, which the caller may use for `'a`.
    #[doc(hidden)]
    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a>;
}

macro_rules! as_for_host_functions {
    ($([$($generics:tt)*] $param:ty => $view:ty;)*) => {$(
        impl<$($generics)*> TaskParam for $param {
            type View<'a> = $view;

            unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a> {
                // SAFETY: the contract is the same.
                unsafe { <Self as HostParam>::view(bytes) }
            }
        }
    )*};
}

as_for_host_functions! {
    [T: Pod] T => T;
    [] Bool => bool;
    [T: Pod] In<T> => &'a [T];
}

impl<T: Pod> TaskParam for InOut<T> {
    type View<'a> = &'a mut [T];

    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a> {
        // SAFETY: the caller's contract. The argument overlaps no other.
        unsafe { &mut *elements(bytes) }
    }
}

/// A tuple of one [`TaskParam`] or more.
pub trait TaskSignature: Signature {
    /// What the function gets: a tuple with a [`TaskParam::View`] for each parameter.
    type Views<'a>;

    /// # Safety
    ///
    /// As for [`TaskParam::view`], for each parameter.
    #[doc(hidden)]
    unsafe fn views(args: &[*mut [u8]]) -> Self::Views<'_>;
}

macro_rules! task_signatures {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: TaskParam, $($rest: TaskParam),*> TaskSignature for ($first, $($rest),*) {
            type Views<'a> = ($first::View<'a>, $($rest::View<'a>),*);

            unsafe fn views(args: &[*mut [u8]]) -> Self::Views<'_> {
                let mut args = args.iter().copied();
                let mut next = || args.next().expect("there is one for each parameter");
                // SAFETY: the caller's contract.
                unsafe { ($first::view(next()), $($rest::view(next())),*) }
            }
        }
        task_signatures!($($rest)*);
    };
}
task_signatures!(A B C D E F G H I J K L M N O P);
