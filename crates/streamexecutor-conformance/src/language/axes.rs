//! Kernels whose x is a matrix's row. The host runs them with x and y swapped.

use streamexecutor::{Device, Dims, ErrorKind, kernels};

use super::BLOCKS;
use crate::case::Check;
use crate::support::{assert_fails, assert_same, numbers};

part! {
    group: "language",
    cases: [a_kernel_whose_x_is_the_row_sees_its_own_launch, a_fault_in_a_kernel_whose_x_is_the_row_names_its_thread],
    kernels: [rows::product::<u32>(), rows::positions()],
}

#[kernels]
mod rows {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn product<T: Scalar>(out: &mut [T], a: &[T], b: &[T], rows: usize, columns: usize) {
        let (row, column) = (global_idx().x, global_idx().y);
        if row < rows && column < columns && global_idx().z == 0 {
            for k in 0..columns {
                out[row * columns + column] += a[row * columns + k] * b[k * columns + column];
            }
        }
    }

    #[kernel(block = (4, 16))]
    pub fn positions(out: &mut [u32], x: &[u32]) {
        let (thread, block) = (thread_idx(), block_idx());
        let at = global_idx().x * grid_dim().y * block_dim().y + global_idx().y;
        out[at] = x[at] + (thread.x + 10 * thread.y + 1000 * block.x + 10_000 * block.y) as u32;
    }
}

fn a_kernel_whose_x_is_the_row_sees_its_own_launch(device: &Device) -> Check {
    let (stream, product) = (device.create_stream()?, device.load(rows::product::<u32>())?);
    let (rows, columns) = (21, 37);
    let small = |len, seed| Vec::from_iter(numbers(len, seed).into_iter().map(|n| n % 100));
    let (a, b) = (small(rows * columns, 1), small(columns * columns, 2));
    let dot = |at: usize| {
        (0..columns).map(|k| a[at / columns * columns + k] * b[k * columns + at % columns]).sum()
    };
    let expected: Vec<u32> = (0..rows * columns).map(dot).collect();
    let (a, b) = (device.upload(&a)?, device.upload(&b)?);
    for block in BLOCKS {
        let mut out = device.zeros::<u32>(rows * columns)?;
        let dims = Dims::cover((rows, columns, 1)).block(block);
        stream.launch(&product, dims, (&mut out, &a, &b, rows, columns))?;
        assert_same(&out.to_vec()?, &expected);
    }

    let (mut out, zeros) = (device.zeros::<u32>(12 * 32)?, device.zeros::<u32>(12 * 32)?);
    stream.launch(&device.load(rows::positions())?, Dims::grid((3, 2)), (&mut out, &zeros))?;
    let position = |x: u32, y: u32| x % 4 + 10 * (y % 16) + 1000 * (x / 4) + 10_000 * (y / 16);
    assert_same(&out.to_vec()?, &Vec::from_iter((0..12 * 32).map(|at| position(at / 32, at % 32))));
    Ok(())
}

fn a_fault_in_a_kernel_whose_x_is_the_row_names_its_thread(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(rows::positions())?);
    let (mut out, short) = (device.zeros::<u32>(12 * 32)?, device.zeros::<u32>(12 * 32 - 1)?);
    stream.launch(&kernel, Dims::grid((3, 2)), (&mut out, &short))?;
    let place = "thread (3, 15, 0) of block (2, 1, 0)";
    assert_fails(stream.synchronize(), ErrorKind::Fault, &["index 383", place]);
    Ok(())
}
