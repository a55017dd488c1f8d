//! Slices of scalars for pointers to vectors.

use streamexecutor::{ArgList, Device, Dims, ErrorKind, In, InOut, SharedMemory};

use super::{only_on, portable};
use crate::case::Check;
use crate::support::*;

part! {
    group: "foreign",
    cases: [scalars_stand_for_their_vectors, scalars_that_are_no_whole_vectors_are_refused],
}

const FLIP: &str = "
    KERNEL void flip(GLOBAL float4* out, GLOBAL const float4* x) {
        float4 v = x[ID], w = {v.w, v.z, v.y, v.x};
        out[ID] = w;
    }";

type Flip = (InOut<f32>, In<f32>);

fn scalars_stand_for_their_vectors(device: &Device) -> Check {
    only_on(device, &["CUDA", "OpenCL"])?;
    let (stream, flip) =
        (device.create_stream()?, device.load_foreign::<Flip>(&portable("flip", FLIP))?);
    let (mut out, x) =
        (device.zeros::<f32>(8)?, device.upload(&Vec::from_iter((0..12u8).map(f32::from)))?);
    // SAFETY: both hold two aligned vectors.
    unsafe { stream.launch_foreign(&flip, Dims::grid(1).block(2), (&mut out, x.slice(4..)?))? };
    assert_eq!(out.to_vec()?, [7.0, 6.0, 5.0, 4.0, 11.0, 10.0, 9.0, 8.0]);
    Ok(())
}

fn scalars_that_are_no_whole_vectors_are_refused(device: &Device) -> Check {
    // CUDA does not report what a pointer is to.
    only_on(device, &["OpenCL"])?;
    let (spec, stream) = (portable("flip", FLIP), device.create_stream()?);
    assert_fails(
        device.load_foreign::<(InOut<i32>, In<f32>)>(&spec),
        ErrorKind::Signature,
        &["float4"],
    );
    let (flip, dims) = (device.load_foreign::<Flip>(&spec)?, Dims::grid(1).block(1));
    let (mut out, x) = (device.zeros::<f32>(8)?, device.zeros::<f32>(8)?);
    for bad in [0..6, 2..6] {
        // SAFETY: it is refused.
        let launched = unsafe { stream.launch_foreign(&flip, dims, (&mut out, x.slice(bad)?)) };
        assert_fails(
            launched,
            ErrorKind::InvalidArgument,
            &["argument 1", "float4", "multiples of 4"],
        );
    }
    let tiled = device
        .load_untyped(&portable("tiled", "kernel void tiled(local int2* tile, float2 by) {}"))?;
    for (len, is_vector, kind) in
        [(3, true, ErrorKind::InvalidArgument), (4, false, ErrorKind::Signature)]
    {
        let mut args = ArgList::new();
        args.shared(SharedMemory::<i32>::new(len));
        if is_vector {
            args.value([0f32; 2])
        } else {
            args.value(0f32)
        };
        // SAFETY: it is refused.
        assert_fails(unsafe { stream.launch_untyped(&tiled, dims, &args) }, kind, &[]);
    }
    Ok(stream.synchronize()?)
}
