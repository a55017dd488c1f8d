//! The OpenCL back end beside another library.

#![cfg(feature = "opencl")]

use std::ffi::c_void;
use std::sync::mpsc;
use std::{ptr, thread};

use libloading::Library;
use streamexecutor::{ArgList, Device, RawSlice, Result};
use test_support::needed;

type Handle = *mut c_void;

/// `CLBlastSaxpy`: the length, the factor, then a buffer, an offset and a stride for each of the
/// input and the output, the queue, and an optional event.
type Saxpy = unsafe extern "C" fn(
    usize,
    f32,
    Handle,
    usize,
    usize,
    Handle,
    usize,
    usize,
    *mut Handle,
    *mut Handle,
) -> i32;

fn clblast_saxpy() -> Result<Saxpy, String> {
    let names = ["libclblast.so.1".into(), libloading::library_filename("clblast")];
    // SAFETY: CLBlast may be initialised at any time.
    let library = names.into_iter().find_map(|name| unsafe { Library::new(&name) }.ok());
    let library = Box::leak(Box::new(library.ok_or("CLBlast is not installed")?));
    // SAFETY: that is its type in `clblast_c.h`, and the library stays loaded.
    unsafe { library.get::<Saxpy>("CLBlastSaxpy") }.map(|f| *f).map_err(|error| error.to_string())
}

#[test]
fn clblast_works_on_our_memory_in_stream_order() -> Result<()> {
    const LEN: usize = 50_001;
    let Some((device, saxpy)) =
        needed("opencl", Device::open("opencl")).zip(needed("opencl", clblast_saxpy()))
    else {
        return Ok(());
    };
    let (producer, stream) = (device.create_stream()?, device.create_stream()?);
    let start: Vec<f32> = (0..LEN + 3).map(|i| i as f32).collect();
    let (source, mut x, mut y) =
        (device.upload(&start)?, device.zeros(LEN + 3)?, device.zeros(LEN + 2)?);

    // The input comes from another stream, and the output is first written behind a callback.
    let (release, released) = mpsc::channel::<()>();
    producer.callback(move || _ = released.recv())?.copy(&source, &mut x)?;
    stream.wait(&producer.record()?)?.fill(&mut y, 0.5f32)?;
    thread::spawn(move || drop(release));

    let element = |slice: RawSlice| (slice.handle.as_ptr(), slice.byte_offset / size_of::<f32>());
    let enqueue = |queue: streamexecutor::RawHandle, slices: &[RawSlice]| {
        let ((x, x_at), (y, y_at)) = (element(slices[0]), element(slices[1]));
        // SAFETY: both slices have `LEN` elements, and only the second is written.
        unsafe { saxpy(LEN, 2.0, x, x_at, 1, y, y_at, 1, &mut queue.as_ptr(), ptr::null_mut()) }
    };
    for _ in 0..20 {
        let mut memory = ArgList::new();
        memory.input(x.slice(3..)?).in_out(y.slice_mut(1..=LEN)?);
        assert_eq!(stream.with_raw_handles(&memory, enqueue)?, 0);
    }
    // Neither of these is told to wait for CLBlast.
    producer.fill(&mut x, -1.0)?;
    let got = y.to_vec()?;

    let sums = start[3..].iter().map(|x| 0.5 + 40.0 * x);
    assert!(got.into_iter().eq([0.5].into_iter().chain(sums).chain([0.5])));
    Ok(())
}
