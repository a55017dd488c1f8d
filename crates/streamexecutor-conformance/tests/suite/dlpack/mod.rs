//! The feature `dlpack`, with host memory. `cuda-tests` has CUDA's memory and streams.

mod producer;

use std::sync::Mutex;
use std::sync::mpsc::channel;
use std::time::Duration;

use libtest_mimic::Failed;
use producer::{Offer, Producer};
use streamexecutor::dlpack::sys::*;
use streamexecutor::dlpack::{Element, Managed, Tensor};
use streamexecutor::{Device, ErrorKind, Graph, InOut, Result};

use crate::Test;

pub const TESTS: &[(&str, Test)] = &[
    ("dlpack::every_host_layout_is_read_in_row_major_order", layouts),
    ("dlpack::a_bad_tensor_is_refused_by_name_and_deleted", refusals),
    ("dlpack::an_export_describes_the_memory_and_comes_back_as_it", exports),
    ("dlpack::pinned_memory_is_exported_and_kept_from_graphs", pinned),
];

/// Those that need a device which shares host memory.
pub const HOST_TESTS: &[(&str, Test)] = &[
    ("dlpack::only_what_can_be_shared_is_written", writes),
    ("dlpack::a_deleter_waits_for_queued_work_and_holds_none_up", deleters),
    ("dlpack::imports_of_the_same_bytes_are_kept_apart", overlaps),
    ("dlpack::spoilt_memory_is_not_exported", faults),
];

const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
fn assert_names<T>(result: Result<T>, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("no error says {words:?}"));
    assert!(error.message().contains(words), "the message lacks {words:?}: {error}");
}

fn layouts(device: &Device) -> Result<(), Failed> {
    let (stream, producer) = (device.create_stream()?, Producer::new());
    let is_cpu = ["host", "debug"].contains(&&*device.to_string());
    let check = |shape: &[i64], strides: &[i64], offset: u64, is_shared, expected: &[u32]| {
        [Offer::versioned, Offer::legacy].into_iter().try_for_each(|form| -> Result<()> {
            let tensor =
                Tensor::<u32>::import(&stream, form(producer.offer(shape, strides, offset))?)?;
            assert!(tensor.shape().iter().map(|&len| len as i64).eq(shape.iter().copied()));
            assert_eq!(tensor.memory().to_vec()?, expected, "{shape:?}, {strides:?}");
            let address = tensor.memory().raw_handle().as_u64();
            assert_eq!(address == producer.address() + offset, is_shared && is_cpu);
            drop(tensor);
            assert_eq!(producer.count_deletions(), 1);
            Ok(())
        })
    };
    check(&[2, 2], &[], 8, true, &[2, 3, 4, 5])?;
    check(&[1, 2, 1, 2], &[-7, 2, i64::MAX, 1], 0, true, &[0, 1, 2, 3])?;
    check(&[], &[], 20, true, &[5])?;
    check(&[3, 0], &[5, 5], 0, false, &[])?;
    check(&[2, 3], &[1, 2], 0, false, &[0, 2, 4, 1, 3, 5])?;
    check(&[2, 2], &[-2, -1], 12, false, &[3, 2, 1, 0])?;
    check(&[2, 2], &[0, 3], 0, false, &[0, 3, 0, 3])?;
    check(&[2, 2, 2], &[12, 2, 1], 0, false, &[0, 1, 2, 3, 12, 13, 14, 15])?;
    check(&[2], &[1], 3, false, &[1 << 8, 2 << 8])?;
    check(&[2], &[2], 3, false, &[1 << 8, 3 << 8])?;

    let pairs = producer.offer(&[2], &[2], 0).with(|it| it.dl_tensor.dtype.lanes = 2);
    let pairs = Tensor::<[u32; 2]>::import(&stream, pairs.versioned()?)?;
    assert_eq!(pairs.memory().to_vec()?, [[0, 1], [4, 5]]);
    Ok(())
}

fn refusals(device: &Device) -> Result<(), Failed> {
    let (stream, producer) = (device.create_stream()?, Producer::new());
    let check = |offer: Offer, words| {
        assert_names(offer.versioned().and_then(|it| Tensor::<u32>::import(&stream, it)), words);
        assert_eq!(producer.count_deletions(), 1, "{words}");
    };
    let four = || producer.offer(&[4], &[], 0);
    check(four().with(|it| it.version.major = 2), "DLPack 2.0");
    check(four().with(|it| it.dl_tensor.dtype = f32::DTYPE), "holds float32, not uint32");
    check(four().with(|it| it.dl_tensor.dtype.lanes = 4), "in 4 lanes");
    check(four().with(|it| it.dl_tensor.device.device_type = 8), "device type 8");
    check(
        four().with(|it| it.dl_tensor.device = DLDevice { device_type: DL_CUDA, device_id: 99 }),
        "cuda:99",
    );
    check(four().with(|it| it.dl_tensor.ndim = -1), "-1 axes");
    check(four().with(|it| it.dl_tensor.shape = std::ptr::null_mut()), "no shape");
    check(four().with(|it| it.dl_tensor.data = std::ptr::null_mut()), "null");
    check(producer.offer(&[-4], &[], 0), "shape of [-4]");
    check(producer.offer(&[1 << 32, 1 << 32], &[0, 0], 0), "no tensor can have");
    check(producer.offer(&[3], &[i64::MIN / 8], 0), "address space");
    check(producer.offer(&[3], &[], u64::MAX), "address space");
    check(producer.offer(&[1 << 58], &[0], 0), "no room");
    Ok(())
}

fn exports(device: &Device) -> Result<(), Failed> {
    let (stream, memory) = (device.create_stream()?, device.zeros::<u32>(7)?.into_arc());
    let refused = Tensor::new(memory.clone(), &[2, 3]).unwrap_err();
    assert_eq!(refused.take_argument::<streamexecutor::DeviceArc<u32>>().unwrap().len(), 7);
    let tensor = Tensor::new(memory.slice(1..)?, &[2, 3])?;
    if device.platform().name() == "OpenCL" {
        assert_names(tensor.export(None), "no address");
        return Ok(());
    }
    let raw = tensor.export(None)?.into_versioned();
    // SAFETY: the header is live, and is given back once.
    let (described, managed) = unsafe { (raw.as_ref().dl_tensor, Managed::from_versioned(raw)?) };
    assert_eq!(described.data as u64 + described.byte_offset, memory.raw_handle().as_u64() + 4);
    assert_eq!((managed.shape(), managed.strides()), (&[2, 3][..], Some(&[3, 1][..])));
    assert_eq!((managed.dtype(), managed.is_read_only()), (u32::DTYPE, false));
    // SAFETY: as above.
    let managed = unsafe { Managed::from_legacy(managed.into_legacy()?) }?;
    let back = Tensor::<u32>::import_mut(&stream, managed)?;
    assert_names(stream.copy(tensor.memory(), back.memory_mut()?), "overlap");

    let read_only = tensor.into_read_only();
    assert_names(read_only.export(None)?.into_legacy(), "read-only");
    assert_names(Tensor::<u32>::import_mut(&stream, read_only.export(None)?), "read-only");
    stream.fill(back.memory_mut()?, 4)?;
    let host = Device::open("host")?.create_stream()?;
    assert_eq!(Tensor::<u32>::import(&host, read_only.export(None)?)?.memory().to_vec()?, [4; 6]);

    let (raw, used) = (back.export(None)?.into_versioned(), device.memory_stats().used_bytes);
    drop((memory, back, read_only));
    assert_eq!(device.memory_stats().used_bytes, used);
    // SAFETY: this is the consumer's one call.
    unsafe { raw.as_ref().deleter.unwrap()(raw.as_ptr()) };
    assert_eq!(device.memory_stats().used_bytes, used - 28);
    Ok(())
}

fn pinned(device: &Device) -> Result<(), Failed> {
    let (stream, recording) = (device.create_stream()?, Graph::record(device)?);
    let mut memory = device.alloc_host::<u32>(2)?;
    recording.copy(&device.upload(&[5, 6])?, &mut memory)?;
    let graph = recording.finish()?;
    stream.replay(&graph)?;
    let managed = Managed::from_host(memory, &[2])?;
    assert_eq!(managed.device().device_type == DL_CUDA_HOST, device.platform().name() == "CUDA");
    assert_names(stream.replay(&graph), "guard");
    assert_eq!(Tensor::<u32>::import(&stream, managed)?.memory().to_vec()?, [5, 6]);
    Ok(stream.replay(&graph)?.synchronize()?)
}

fn writes(device: &Device) -> Result<(), Failed> {
    let (stream, producer) = (device.create_stream()?, Producer::new());
    let import = |offer: Offer| Tensor::<u32>::import_mut(&stream, offer.versioned()?);
    assert_names(
        import(producer.offer(&[2], &[], 0).with(|it| it.flags = FLAG_READ_ONLY)),
        "read-only",
    );
    assert_names(import(producer.offer(&[2], &[2], 0)), "not contiguous");
    assert_names(import(producer.offer(&[2], &[], 2)), "not aligned");
    let read = Tensor::<u32>::import(&stream, producer.offer(&[2], &[], 0).versioned()?)?;
    assert_names(read.memory_mut(), "read-only");
    assert!(read.export(None)?.is_read_only());
    drop(read);

    stream.fill(import(producer.offer(&[2], &[], 4))?.memory_mut()?, 9)?.synchronize()?;
    assert_eq!((&producer.words()[..4], producer.count_deletions()), (&[0, 9, 9, 3][..], 5));
    Ok(())
}

fn deleters(device: &Device) -> Result<(), Failed> {
    let (stream, producer) = (device.create_stream()?, Producer::new());
    let ((release, released), (unlock, unlocked), (ran, has_run)) =
        (channel(), channel(), channel());
    // It stands for a deleter that waits for the GIL, whose holder waits for the stream.
    let offer = producer.offer_with(&[24], &[], 0, move || _ = unlocked.recv());
    let tensor = Tensor::<u32>::import_mut(&stream, offer.versioned()?)?;
    let released = Mutex::new(released);
    stream.run_on_host::<(InOut<u32>,)>("late", (tensor.memory_mut()?,), move |_, (x,)| {
        _ = released.lock().unwrap().recv();
        x.fill(1);
    })?;
    drop(tensor);
    stream.callback(move || _ = ran.send(()))?;
    assert_eq!(producer.count_deletions(), 0);
    release.send(())?;
    has_run.recv_timeout(PATIENCE)?;
    unlock.send(())?;
    producer.deletions.recv_timeout(PATIENCE)?;
    assert_eq!(producer.words(), [1; 24]);
    Ok(())
}

fn overlaps(device: &Device) -> Result<(), Failed> {
    let ((first, second), producer) =
        ((device.create_stream()?, device.create_stream()?), Producer::new());
    let four = |from: u64| producer.offer(&[4], &[], 4 * from).versioned();
    let readers = [Tensor::<u32>::import(&first, four(0)?)?, Tensor::import(&first, four(2)?)?];
    assert_names(Tensor::<u32>::import_mut(&first, four(5)?), "overlaps");
    let writer = Tensor::<u32>::import_mut(&first, four(6)?)?;
    assert_names(Tensor::<u32>::import(&first, four(9)?), "overlaps");
    assert_names(
        Tensor::<u32>::import(&first, producer.offer(&[2], &[7], 0).versioned()?),
        "overlaps",
    );
    drop((readers, writer));

    // Once the handles are gone, a new import follows their work, on whichever stream it is used.
    for (value, importer) in [(7, &first), (8, &second)] {
        let writer = Tensor::<u32>::import_mut(&first, four(0)?)?;
        first.run_on_host::<(InOut<u32>,)>("slow", (writer.memory_mut()?,), move |_, (x,)| {
            std::thread::sleep(Duration::from_millis(20));
            x.fill(value);
        })?;
        drop(writer);
        assert_eq!(Tensor::<u32>::import(importer, four(0)?)?.memory().to_vec()?, [value; 4]);
    }
    Ok(first.synchronize()?)
}

fn faults(device: &Device) -> Result<(), Failed> {
    let (stream, tensor) = (device.create_stream()?, Tensor::new(device.zeros::<u32>(2)?, &[2])?);
    let (release, released) = channel::<()>();
    stream.callback(move || std::panic::resume_unwind(Box::new(released.recv())))?;
    stream.fill(tensor.memory_mut()?, 1)?;
    drop(release);
    assert_eq!(tensor.export(None).unwrap_err().kind(), ErrorKind::Fault);
    Ok(())
}
