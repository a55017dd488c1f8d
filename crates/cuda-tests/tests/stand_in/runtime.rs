//! The driver calls behind boxes, cooperative launches and variables.

use streamexecutor::{Device, Dims, ErrorKind, Graph, InOut, KernelSpec, Layout, Result, Stream};

use crate::harness::NVRTC;
use crate::sim;
use crate::support::*;

tests! {
    a_face_is_one_call_and_one_node,
    rows_past_the_largest_pitch_are_copied_singly => |child| child.set("CUDA_SIM_MAX_PITCH", "16"),
    a_cooperative_group_spans_the_grid[NVRTC],
    ptx_and_fatbins_have_variables,
}

/// Copies the face at x = 4 and y > 0 of a 5 x 3 x 2 array, on a stream and by a graph.
fn copy_face(to: &Device) -> Result<()> {
    let (device, face) = (gpu()?, Layout::new((5, 3, 2)).at((4, 1, 0)));
    let (field, mut out) = (device.upload(&Vec::from_iter(0..30))?, to.zeros::<i32>(8)?);
    let (stream, recording) = (device.create_stream()?, Graph::record(&device)?);
    for (stream, half) in [(&stream, 0..4), (&*recording, 4..8)] {
        Stream::copy_box(
            stream,
            (&field, face),
            (out.slice_mut(half)?, Layout::PACKED),
            (1, 2, 2),
        )?;
    }
    stream.replay(&recording.finish()?)?;
    assert_eq!(out.to_vec()?, [9, 14, 24, 29].repeat(2));
    stream.synchronize()
}

fn calls() -> [i64; 4] {
    [c"cuMemcpy3DAsync", c"cuGraphAddMemcpyNode", c"cuMemcpy3DPeerAsync", c"cuMemcpyDtoDAsync"]
        .map(|name| sim::calls(Some(name)))
}

fn a_face_is_one_call_and_one_node() -> Result<()> {
    copy_face(&gpu()?)?;
    assert_eq!(calls(), [1, 1, 0, 0]);
    copy_face(&Device::open("cuda:1")?)?;
    assert_eq!(calls(), [1, 1, 2, 0]);
    Ok(())
}

fn rows_past_the_largest_pitch_are_copied_singly() -> Result<()> {
    copy_face(&gpu()?)?;
    assert_eq!(calls(), [0, 4, 0, 4]);
    copy_face(&Device::open("cuda:1")?)
}

fn a_cooperative_group_spans_the_grid() -> Result<()> {
    let source = "
        #include <cooperative_groups.h>
        __global__ void reverse(int* x) {
            auto grid = cooperative_groups::this_grid();
            int other = x[grid.size() - 1 - grid.thread_rank()];
            grid.sync();
            x[grid.thread_rank()] = other;
        }";
    let device = gpu()?;
    let reverse = device
        .load_foreign::<(InOut<i32>,)>(&KernelSpec::new("reverse").cuda(source).cooperative())?;
    let (stream, mut x) = (device.create_stream()?, device.upload(&Vec::from_iter(0..200))?);
    // SAFETY: there is a thread for each element, and all read before any writes.
    unsafe { stream.launch_foreign(&reverse, Dims::grid(5).block(40), (&mut x,))? };
    assert_eq!(x.to_vec()?, Vec::from_iter((0..200).rev()));
    stream.synchronize()
}

fn ptx_and_fatbins_have_variables() -> Result<()> {
    let declared = STORE_PTX
        .replace(".visible .entry", ".const .align 4 .u32 _ZN4blur4gainE = 5;\n.visible .entry");
    let ptx = declared.replace("ld.param.u32 %r1, [value]", "ld.const.u32 %r1, [_ZN4blur4gainE]");
    // The stand-in takes text for any binary, whose symbols are not read.
    // SAFETY: it reads the text up to the NUL that loading adds.
    let binary = unsafe { KernelSpec::new("store").fatbin(&ptx) };
    for spec in [KernelSpec::new("store").ptx((7, 5), &ptx), binary] {
        let kernel = gpu()?.load_untyped(&spec)?;
        kernel.variable::<u32>("blur::gain")?.copy_from_slice(&[6])?;
        assert_eq!(run_store(kernel.device(), &spec)?, 6);
        assert_fails(kernel.variable::<u32>("gain"), ErrorKind::InvalidArgument, &["gain"]);
    }
    Ok(())
}
