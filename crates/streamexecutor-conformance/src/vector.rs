//! Vectors as device memory, and back.

use streamexecutor::{Device, DeviceMemory, Dims, ErrorKind, Graph};

use crate::case::Check;
use crate::kernels::{after_steps, step, step_into};
use crate::support::*;

part! {
    group: "sharing",
    cases: [
        a_vector_comes_back_with_its_results,
        a_cast_vector_comes_back_as_the_new_type,
        a_dropped_vector_outlives_its_work,
        a_graph_keeps_its_memory_when_the_vector_is_taken,
        a_refused_vector_or_memory_is_returned,
        a_vector_can_be_given_up_as_a_raw_handle,
    ],
}

fn a_vector_comes_back_with_its_results(device: &Device) -> Check {
    let (stream, step) = (device.create_stream()?, device.load(step())?);
    for (len, spare) in [(0, 0), (0, 9), (1, 0), (LEN, 77)] {
        let mut values = numbers(len, 1);
        values.reserve_exact(spare);
        let allocation = (values.as_ptr(), values.capacity());
        let mut memory = DeviceMemory::from_vec(device, values)?;
        let hold = Hold::new(&stream)?;
        stream.launch(&step, Dims::cover(len), (&mut memory, 5))?;
        let values = hold.release_during(|| memory.into_vec())?;
        assert_same(&values, &after_steps(&numbers(len, 1), &[5]));
        assert!(!is_host(device) || (values.as_ptr(), values.capacity()) == allocation);
    }
    assert_same(&device.upload(&[1, 2])?.into_vec()?, &[1, 2]);
    Ok(())
}

fn a_cast_vector_comes_back_as_the_new_type(device: &Device) -> Check {
    let ones = vec![1.0_f32.to_bits(); 4];
    let address = ones.as_ptr().addr();
    let floats = DeviceMemory::from_vec(device, ones)?.into_cast::<f32>()?.into_vec()?;
    assert_same(&floats, &[1.0; 4]);
    assert!(!is_host(device) || floats.as_ptr().addr() == address);

    let bytes = DeviceMemory::from_vec(device, vec![0x0707_u16; 3])?.into_cast::<u8>()?;
    assert_same(&bytes.into_vec()?, &[7; 6]);
    Ok(())
}

fn a_dropped_vector_outlives_its_work(device: &Device) -> Check {
    let (stream, mut out) = (device.create_stream()?, device.alloc(LEN)?);
    let hold = Hold::new(&stream)?;
    stream.copy(&DeviceMemory::from_vec(device, numbers(LEN, 1))?, &mut out)?;
    churn(device)?;
    hold.release();
    assert_same(&out.to_vec()?, &numbers(LEN, 1));
    Ok(())
}

fn a_graph_keeps_its_memory_when_the_vector_is_taken(device: &Device) -> Check {
    let (stream, recording) = (device.create_stream()?, Graph::record(device)?);
    let (mut x, mut out) = (DeviceMemory::from_vec(device, numbers(LEN, 1))?, device.alloc(LEN)?);
    recording.launch(&device.load(step())?, Dims::cover(LEN), (&mut x, 1))?.copy(&x, &mut out)?;
    let graph = recording.finish()?;
    stream.replay(&graph)?;
    let taken = x.into_vec()?;
    stream.replay(&graph)?;
    assert_same(&out.to_vec()?, &after_steps(&numbers(LEN, 1), &[1, 1]));
    assert_same(&taken, &after_steps(&numbers(LEN, 1), &[1]));
    Ok(())
}

fn a_refused_vector_or_memory_is_returned(device: &Device) -> Check {
    let refused = DeviceMemory::from_vec(device, vec![(); 3]).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::InvalidArgument);
    assert_eq!(refused.take_argument::<Vec<u8>>(), None);
    assert_eq!(refused.clone().take_argument(), Some(vec![(); 3]));
    assert_eq!(refused.take_argument::<Vec<()>>(), None);

    let (mut out, short) = (DeviceMemory::from_vec(device, vec![0; 3])?, device.zeros(2)?);
    let args = (&mut out, &short, 0);
    device.create_stream()?.launch(&device.load(step_into())?, Dims::cover(3), args)?;
    let refused = out.into_vec().unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Fault);
    let mut out: DeviceMemory<u32> = refused.take_argument().unwrap();
    out.clear_fault()?;
    assert_same(&out.into_vec()?, &[0; 3]);
    Ok(())
}

fn a_vector_can_be_given_up_as_a_raw_handle(device: &Device) -> Check {
    let raw = DeviceMemory::from_vec(device, numbers(LEN, 1))?.into_raw()?;
    churn(device)?;
    // SAFETY: `into_raw` gave up that many elements.
    let back = unsafe { DeviceMemory::<u32>::from_raw(device, raw, LEN) }?;
    assert_same(&back.to_vec()?, &numbers(LEN, 1));
    Ok(())
}
