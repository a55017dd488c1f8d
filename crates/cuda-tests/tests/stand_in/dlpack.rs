//! DLPack tensors in CUDA memory. The stand-in runs work only as far as a wait needs, so a missing
//! wait gives old values.

use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use streamexecutor::dlpack::sys::*;
use streamexecutor::dlpack::{Element, Managed, Tensor};
use streamexecutor::{Device, DeviceMemory, Dims, ErrorKind, Result, Stream};

use crate::harness::{Child, NVRTC};
use crate::sim;
use crate::support::*;

tests! {
    an_import_follows_the_producers_work_on_every_stream => lazy,
    memory_that_cannot_be_shared_is_refused,
    a_consumers_stream_follows_the_work_and_keeps_the_memory => lazy,
    a_fault_stops_an_export_to_any_stream[NVRTC],
}

fn lazy(child: &mut Child) {
    child.set("CUDA_SIM_DELAY_MS", "5000");
}

static DELETIONS: AtomicUsize = AtomicUsize::new(0);

/// Two elements of `memory`, as another library would offer them.
fn offer(memory: &DeviceMemory<u32>, stride: &'static i64) -> Result<Managed> {
    unsafe extern "C" fn delete(_: *mut DLManagedTensor) {
        DELETIONS.fetch_add(1, SeqCst);
    }
    let dl_tensor = DLTensor {
        data: memory.raw_handle().as_ptr(),
        device: DLDevice { device_type: DL_CUDA, device_id: 0 },
        ndim: 1,
        dtype: u32::DTYPE,
        shape: std::ptr::from_ref(&2).cast_mut(),
        strides: std::ptr::from_ref(stride).cast_mut(),
        byte_offset: 4,
    };
    let header = DLManagedTensor { dl_tensor, manager_ctx: null_mut(), deleter: Some(delete) };
    // SAFETY: each test keeps the memory, and leaves it alone while the tensor has work.
    unsafe { Managed::from_legacy(NonNull::from(Box::leak(Box::new(header)))) }
}

/// Queues work behind the runtime's back, as another library does.
fn set(stream: &Stream, address: u64, value: u32, count: usize) -> Result<()> {
    // SAFETY: the stream is alive, and each test's address has that many words.
    let set =
        || unsafe { sim::cuMemsetD32Async(address, value, count, stream.raw_handle().as_ptr()) };
    stream.device().with_context(set).map(|status| assert_eq!(status, 0))
}

fn an_import_follows_the_producers_work_on_every_stream() -> Result<()> {
    let device = gpu()?;
    let (stream, other) = (device.create_stream()?, device.create_stream()?);
    let (theirs, mut copy) = (device.upload(&[0; 4])?, device.alloc(2)?);
    set(&stream, theirs.raw_handle().as_u64(), 5, 4)?;
    other.copy(Tensor::<u32>::import(&stream, offer(&theirs, &1)?)?.memory(), &mut copy)?;
    assert_eq!(DELETIONS.load(SeqCst), 0);
    assert_eq!((copy.to_vec()?, DELETIONS.load(SeqCst)), (vec![5, 5], 1));

    let waits =
        || sim::calls(Some(c"cuEventSynchronize")) + sim::calls(Some(c"cuStreamSynchronize"));
    let before = waits();
    for value in [6, 7] {
        stream
            .fill(Tensor::<u32>::import_mut(&stream, offer(&theirs, &1)?)?.memory_mut()?, value)?;
    }
    assert_eq!(waits(), before);
    stream.synchronize()?;
    assert_eq!((theirs.to_vec()?, DELETIONS.load(SeqCst)), (vec![5, 7, 7, 5], 3));
    Ok(())
}

fn memory_that_cannot_be_shared_is_refused() -> Result<()> {
    let theirs = gpu()?.upload(&[0; 4])?;
    for (name, stride, words) in
        [("cuda:0", &2, "not contiguous"), ("cuda:1", &1, "of cuda:0"), ("host", &1, "of cuda:0")]
    {
        let tensor =
            Tensor::<u32>::import(&Device::open(name)?.create_stream()?, offer(&theirs, stride)?);
        assert_fails(tensor, ErrorKind::InvalidArgument, &[words]);
    }
    assert_eq!(DELETIONS.load(SeqCst), 3);
    Ok(())
}

fn a_consumers_stream_follows_the_work_and_keeps_the_memory() -> Result<()> {
    let device = gpu()?;
    let (ours, theirs) = (device.create_stream()?, device.create_stream()?);
    // SAFETY: `theirs` outlives the results and their work.
    let consumer = || unsafe { device.import_stream(theirs.raw_handle()) };
    let tensor = Tensor::new(device.zeros::<u32>(2)?, &[2])?;
    let address = tensor.memory().raw_handle().as_u64();
    ours.fill(tensor.memory_mut()?, 1)?;
    let managed = tensor.export(Some(consumer()?))?;
    assert_eq!(managed.device(), DLDevice { device_type: DL_CUDA, device_id: 0 });
    set(&theirs, address, 2, 1)?;
    theirs.synchronize()?;
    assert_eq!(tensor.memory().to_vec()?, [2, 1]);

    set(&theirs, address, 3, 2)?;
    drop((tensor, managed));
    let next = device.upload(&[4_u32, 4])?;
    theirs.synchronize()?;
    assert_eq!(next.to_vec()?, [4, 4]);
    // This waits for the consumer's stream as the runtime knows it.
    device.trim()
}

fn a_fault_stops_an_export_to_any_stream() -> Result<()> {
    let device = gpu()?;
    let (count, at) = (device.load(math::count())?, device.upload(&[9])?);
    for is_same in [false, true] {
        let (stream, tensor) = (device.create_stream()?, Tensor::new(device.zeros(2)?, &[2])?);
        stream.launch(&count, Dims::grid(1), (tensor.memory_mut()?, &at))?;
        let first = if is_same { stream } else { device.create_stream()? };
        for consumer in [Some(first), Some(device.create_stream()?), None] {
            assert_fails(tensor.export(consumer), ErrorKind::Fault, &["count"]);
        }
    }
    Ok(())
}
