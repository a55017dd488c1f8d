//! More than 2^32 elements, on the device that `STREAMEXECUTOR_DEVICE` names. It takes 14 GB, and an
//! optimised build: `cargo test --release -p streamexecutor-ops --test huge`.

use streamexecutor::{Device, DeviceMemory, Result};
use streamexecutor_ops::{Ops, Philox};

const LEN: usize = (1 << 32) + 1031;

fn last(x: &DeviceMemory<u8>, count: usize) -> Result<Vec<u8>> {
    x.slice(LEN - count..)?.to_vec()
}

#[test]
fn places_and_counts_pass_32_bits() -> Result<()> {
    let device = Device::best()?;
    let stream = device.create_stream()?;
    let (mut x, mut out) = (device.alloc::<u8>(LEN)?, device.alloc::<u8>(LEN)?);
    let (mut byte, mut index, mut counts) =
        (device.alloc(1)?, device.alloc::<u64>(1)?, device.alloc::<u64>(2)?);

    stream
        .fill_bits(&mut x, 5)?
        .fill_bits(&mut byte, Philox::new(5).with_offset(LEN as u64 - 1))?;
    assert_eq!(last(&x, 1)?, byte.to_vec()?);

    // Ones, but for a 0 at the start and a 9 near the end.
    stream.fill(&mut x, 1)?.fill(x.slice_mut(..1)?, 0)?.fill(x.slice_mut(LEN - 2..LEN - 1)?, 9)?;
    let total = (LEN + 7) as u8;
    stream.sum(&x, &mut byte)?.argmax(&x, &mut index)?.histogram(&x, 0..2, &mut counts)?;
    assert_eq!((byte.to_vec()?, index.to_vec()?), (vec![total], vec![LEN as u64 - 2]));
    assert_eq!(counts.to_vec()?, [1, LEN as u64 - 2]);
    let refused = stream.argmax(&x, &mut device.alloc::<u32>(1)?).unwrap_err();
    assert!(refused.message().contains("too much for `u32`"), "{refused}");

    stream.inclusive_sum(&x, &mut out)?;
    assert_eq!(last(&out, 3)?, [total - 10, total - 1, total]);
    stream.fill(&mut out, 7)?.select(&x, &x, &mut out, &mut index)?;
    assert_eq!((last(&out, 4)?, index.to_vec()?), (vec![1, 9, 1, 7], vec![LEN as u64 - 1]));

    drop(out);
    stream.fill(x.slice_mut(5..6)?, 200)?.sort(&mut x)?;
    assert_eq!(
        (x.slice(..9)?.to_vec()?, last(&x, 3)?),
        (vec![0, 1, 1, 1, 1, 1, 1, 1, 1], vec![1, 9, 200])
    );
    Ok(())
}
