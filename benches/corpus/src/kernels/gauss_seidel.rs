//! One colour of a Gauss-Seidel sweep in `f64`, over sparse rows that are padded to one length.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 128)]
    pub fn gauss_seidel(
        x: &mut [f64],
        rows: &[i32],
        columns: &[i32],
        values: &[f64],
        diagonal: &[f64],
        b: &[f64],
        count: i32,
        width: i32,
    ) {
        let i = global_idx().x as i32;
        if i >= count {
            return;
        }
        let row = rows[i as usize] as usize;
        let mut sum = b[row];
        for k in 0..width {
            let at = (k * count + i) as usize;
            let column = columns[at];
            if column >= 0 {
                sum -= values[at] * x[column as usize];
            }
        }
        x[row] = sum / diagonal[row];
    }
}

/// A cube's 27-point matrix. The colour is that of the points whose coordinates are all even.
pub fn workload(size: Size) -> Workload {
    let (mut random, side): (_, i32) = (Random::new(1), size.pick(112, 12));
    let n = side.pow(3) as usize;
    let place = |i: i32, side: i32| [i % side, i / side % side, i / (side * side)];
    let is_even = |&i: &i32| place(i, side).iter().all(|c| c % 2 == 0);
    let rows: Vec<i32> = (0..n as i32).filter(is_even).collect();
    let mut columns = Vec::new();
    for [dx, dy, dz] in (0..27).filter(|&k| k != 13).map(|k| place(k, 3).map(|d| d - 1)) {
        columns.extend(rows.iter().map(|&row| {
            let [x, y, z] = place(row, side);
            let is_inside = [x + dx, y + dy, z + dz].iter().all(|c| (0..side).contains(c));
            if is_inside { row + (dz * side + dy) * side + dx } else { -1 }
        }));
    }
    let mut doubles = |len, low, high| random.many(len, |r| f64::from(r.float(low..high)));
    let (x, values) = (doubles(n, 0.0, 1.0), doubles(columns.len(), -1.0, -0.5));
    let (diagonal, b, count) = (doubles(n, 26.0, 28.0), doubles(n, -1.0, 1.0), rows.len());
    let inputs = (x, rows, columns, values, diagonal, b, count as i32, 26);
    Workload::new(device::gauss_seidel(), Dims::cover(count).block(128), inputs)
}
