//! What all operations promise: graphs, no blocking, and refusals.

use std::sync::mpsc;

use streamexecutor::{Device, Graph, Result};
use streamexecutor_ops::num_complex::Complex;
use streamexecutor_ops::{Matrix, Ops};

use crate::harness::{floats, host, refusal, run, streams};

#[test]
fn a_graph_replays_operations_on_new_inputs_without_blocking() -> Result<()> {
    for stream in streams::<f32>() {
        let (device, len) = (stream.device(), 2500);
        let (mut x, mut sums, mut total) =
            (device.alloc::<f32>(len)?, device.alloc(len)?, device.alloc(1)?);
        let (mut counts, mut place) = (device.alloc::<u32>(3)?, device.alloc::<u32>(1)?);
        let recording = Graph::record(device)?;
        recording.argmin(&x, &mut place)?.sort(&mut x)?.inclusive_sum(&x, &mut sums)?;
        recording.sum(&sums, &mut total)?.histogram(&x, 0.0..3.0, &mut counts)?;
        let graph = recording.finish()?;
        for round in 0..2 {
            let mut values = floats(len + round)[..len].to_vec();
            x.copy_from_slice(&values)?;
            let (open, gate) = mpsc::channel::<()>();
            stream.callback(move || gate.recv().unwrap())?.replay(&graph)?.sort(&mut x)?;
            open.send(()).unwrap();

            let least = values[place.to_vec()?[0] as usize];
            values.sort_by(f32::total_cmp);
            assert_eq!((least, x.to_vec()?), (values[0], values.clone()));
            let expected =
                run(&host(), (&values, len), |stream, x, out| stream.inclusive_sum(x, out));
            assert_eq!(
                total.to_vec()?,
                run(&host(), (&expected, 1), |stream, x, out| stream.sum(x, out))
            );
            assert_eq!(
                counts.to_vec()?,
                [0.0, 1.0, 2.0]
                    .map(|bin| values.iter().filter(|x| x.floor() == bin).count() as u32)
            );
        }
    }
    Ok(())
}

#[test]
fn a_refusal_names_the_shapes_and_changes_nothing() -> Result<()> {
    for stream in streams::<f32>() {
        let device = stream.device();
        let (x, mut out, mut count) = (
            device.upload(&[1.0_f32; 6])?,
            device.upload(&[7.0_f32, 5.0])?,
            device.upload(&[7_u32])?,
        );
        let (matrix, mut spectrum) = (Matrix::new(&x, 3, 2)?, device.zeros::<Complex<f32>>(3)?);
        let (shared, elsewhere) = (
            device.zeros::<f32>(6)?.into_arc(),
            Device::open(if device.to_string() == "host" { "debug" } else { "host" })?,
        );
        let refusals = [
            (refusal(stream.sum(&x, &mut out)), "sum: the result is 1 element, but `out` has 2"),
            (
                refusal(stream.max_rows(matrix, &mut out)),
                "3 rows in a matrix of 3×2, but `out` has 2",
            ),
            (
                refusal(stream.argmin(x.slice(..0)?, &mut count)),
                "argmin: a slice or a row of 0 elements",
            ),
            (refusal(stream.exclusive_sum(&x, &mut out)), "`x` has 6 elements, but `out` has 2"),
            (refusal(stream.inclusive_sum(&shared, &shared)), "`out` overlaps `x`"),
            (
                refusal(stream.sum(&elsewhere.zeros(9)?, out.slice_mut(..1)?)),
                "`x` is of another device",
            ),
            (refusal(stream.select(&x, &x, &mut out, &mut count)), "they have 6, 2 and 1"),
            (refusal(stream.sort_by_key(&mut out, &mut count)), "2 keys, but 1 values"),
            (refusal(stream.histogram(&x, 1.0..1.0, &mut count)), "the range 1.0..1.0 is empty"),
            (refusal(stream.histogram(&x, 0.0..=f32::INFINITY, &mut count)), "from 0.0 to inf"),
            (
                refusal(stream.gemm(1.0, matrix, matrix, 0.0, Matrix::new(&mut out, 1, 2)?)),
                "a matrix of 3×2 times a matrix of 3×2 cannot give a matrix of 1×2",
            ),
            (
                refusal(stream.gemv(1.0, matrix, &x, 0.0, &mut out)),
                "a matrix of 3×2 times 6 elements cannot give 2",
            ),
            (
                refusal(
                    stream.transpose(matrix, Matrix::with_strides(&shared, [2, 1, 3], [2, 3])?),
                ),
                "they overlap",
            ),
            (
                refusal(stream.rfft(&x, &mut spectrum, [6])),
                "shape [6] turns 6 elements into 4, but the input has 6 and the output 3",
            ),
            (refusal(Matrix::new(&x, usize::MAX, 2)), "6 elements cannot be a matrix of"),
            (
                refusal(Matrix::with_row_stride(&x, 2, 3, 4)),
                "6 elements cannot hold a matrix of 2×3 with a row stride of 4",
            ),
        ];
        refusals.iter().for_each(|(message, part)| assert!(message.contains(part), "{message}"));
        stream.synchronize()?;
        assert_eq!((out.to_vec()?, count.to_vec()?), (vec![7.0, 5.0], vec![7]));
    }
    Ok(())
}
