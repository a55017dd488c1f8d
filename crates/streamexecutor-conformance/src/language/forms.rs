//! Kernels for which a back end may choose a form by the launch: with wide accesses, short indices, or
//! checks that are made early or late. Every launch must give what the source says.

use streamexecutor::{Device, Dims, ErrorKind, half::f16, kernels};

use crate::case::Check;
use crate::support::{assert_fails, assert_same, numbers};

part! {
    group: "language",
    cases: [
        neighbours_are_right_at_any_alignment,
        halves_are_rounded_as_if_alone,
        a_loop_on_indices_from_memory_reports_its_first_bad_one,
no_unchecked_load_takes_an_index_that_a_fault_spoilt,
    ],
    kernels: [chosen::rotate(), chosen::halves(), chosen::rows(), chosen::gather()],
}

#[kernels]
mod chosen {
    use streamexecutor::{half::f16, thread::*};

    #[kernel(block = 8)]
    pub fn gather(out: &mut [u32], x: &[u32], indices: &[u32]) {
        let i = global_idx().x;
        // SAFETY: it is launched only behind a kernel that writes indices of `x`.
        out[i] = unsafe { *x.get_unchecked(indices[i] as usize) };
    }

    /// Each turn reads what an earlier or a later one writes.
    #[kernel(block = 8)]
    pub fn rotate(x: &mut [u32], y: &[u32], width: usize) {
        let start = block_idx().x * width + 4 * thread_idx().x;
        for k in 0..4 {
            x[start + k] = 3 * x[start + (k + 1) % 4] + y[start + k];
        }
    }

    #[kernel(block = 8)]
    pub fn halves(out: &mut [f16], a: &[f16], b: &[f16]) {
        let (start, mut running) = (4 * global_idx().x, b[0]);
        for k in start..start + 4 {
            running = a[k] - running;
            out[k] = (a[k] * b[k] + a[k]) * running;
        }
    }

    #[kernel(block = 8)]
    pub fn rows(sums: &mut [u32], seen: &mut [u32], starts: &[u32], columns: &[u32], x: &[u32]) {
        let (row, mut sum) = (global_idx().x, 1);
        for entry in starts[row] as usize..starts[row + 1] as usize {
            let column = columns[entry] as usize;
            sum = 3 * sum + x[column];
            atomic_add(&mut seen[column], 1);
        }
        sums[row] = sum;
    }
}

fn neighbours_are_right_at_any_alignment(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(chosen::rotate())?);
    let (mut x, y) = (numbers(128, 1), numbers(128, 2));
    let (mut own, other) = (device.upload(&x)?, device.upload(&y)?);
    // They fall apart in more ways than a kernel gets forms.
    for (from, at, width) in
        [(0, 0, 32), (0, 1, 32), (1, 0, 32), (0, 0, 34), (0, 0, 33), (4, 8, 36)]
    {
        stream.launch(
            &kernel,
            Dims::grid(3),
            (own.slice_mut(from..)?, other.slice(at..)?, width),
        )?;
        for start in (0..3).flat_map(|block| (0..8).map(move |thread| block * width + 4 * thread)) {
            for k in 0..4 {
                x[from + start + k] =
                    x[from + start + (k + 1) % 4].wrapping_mul(3).wrapping_add(y[at + start + k]);
            }
        }
        assert_same(&own.to_vec()?, &x);
    }
    let short = stream
        .launch(&kernel, Dims::grid(3), (&mut own, other.slice(..95)?, 32usize))?
        .synchronize();
    assert_fails(short, ErrorKind::Fault, &["index 95", "length 95"]);
    Ok(())
}

fn halves_are_rounded_as_if_alone(device: &Device) -> Check {
    const LEN: usize = 2048;
    let [a, b] = [3, 4].map(|seed| {
        Vec::from_iter(numbers(LEN, seed).iter().map(|bits| f16::from_bits(*bits as u16 & 0xcfff)))
    });
    let mut out = device.zeros(LEN)?;
    let args = (&mut out, &device.upload(&a)?, &device.upload(&b)?);
    device.create_stream()?.launch(&device.load(chosen::halves())?, Dims::cover(LEN / 4), args)?;
    let mut running = b[0];
    let expected = (0..LEN).map(|k| {
        running = a[k] - if k % 4 == 0 { b[0] } else { running };
        ((a[k] * b[k] + a[k]) * running).to_bits()
    });
    assert_same(
        &Vec::from_iter(out.to_vec()?.iter().map(|half| half.to_bits())),
        &Vec::from_iter(expected),
    );
    Ok(())
}

fn a_loop_on_indices_from_memory_reports_its_first_bad_one(device: &Device) -> Check {
    let kernel = device.load(chosen::rows())?;
    let (x, starts) = (numbers(50, 5), [0u32, 0, 1, 8, 16, 25, 60, 60, 100]);
    let run = |columns: &[u32]| {
        let (mut sums, mut seen) = (device.zeros::<u32>(8)?, device.zeros::<u32>(40)?);
        let args = (
            &mut sums,
            &mut seen,
            &device.upload(&starts)?,
            &device.upload(columns)?,
            &device.upload(&x)?,
        );
        device.create_stream()?.launch(&kernel, Dims::grid(1), args)?.synchronize()?;
        Ok((sums.to_vec()?, seen.to_vec()?))
    };
    let mut columns = Vec::from_iter(numbers(100, 6).iter().map(|bits| bits % 40));
    let (sums, seen) = run(&columns)?;
    let sum = |row: &[u32]| {
        columns[row[0] as usize..row[1] as usize]
            .iter()
            .fold(1u32, |sum, column| sum.wrapping_mul(3).wrapping_add(x[*column as usize]))
    };
    assert_same(&sums, &Vec::from_iter(starts.windows(2).map(sum)));
    assert_same(
        &seen,
        &Vec::from_iter(
            (0..40).map(|own| columns.iter().filter(|column| **column == own).count() as u32),
        ),
    );

    assert_fails(
        run(&columns[..97]),
        ErrorKind::Fault,
        &["index 97", "`columns`", "thread (7, 0, 0)"],
    );
    columns[44] = u32::MAX;
    assert_fails(run(&columns), ErrorKind::Fault, &["index 4294967295", "`x`", "thread (5, 0, 0)"]);
    columns[43] = 45;
    assert_fails(run(&columns), ErrorKind::Fault, &["index 45", "`seen`", "thread (5, 0, 0)"]);
    Ok(())
}

fn no_unchecked_load_takes_an_index_that_a_fault_spoilt(device: &Device) -> Check {
    let (rows, gather) = (device.load(chosen::rows())?, device.load(chosen::gather())?);
    let (stream, x) = (device.create_stream()?, device.upload(&[0u32; 8])?);
    let (mut indices, mut out) = (device.upload(&[u32::MAX / 4; 8])?, device.zeros(8)?);
    // Each row would give the index 3, but that its column is out of bounds.
    let (starts, columns) = (device.upload(&Vec::from_iter(0..9))?, device.upload(&[8u32; 8])?);
    stream.launch(&rows, Dims::grid(1), (&mut indices, &mut out, &starts, &columns, &x))?;
    let ended = stream
        .launch(&gather, Dims::grid(1), (&mut out, &x, &indices))
        .and_then(|_| stream.synchronize());
    assert_fails(ended, ErrorKind::Fault, &["`rows`", "index 8"]);
    assert_same(&x.to_vec()?, &[0; 8]);
    Ok(())
}
