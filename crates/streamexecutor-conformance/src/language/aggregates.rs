//! Tuples, arrays, structs, slices, constants and generics.

use streamexecutor::{Device, Dims, Scalar, kernels};

use super::{check_map, pairs};
use crate::case::Check;
use crate::support::{assert_same, numbers};

part! {
    group: "language",
    cases: [
        tuples_arrays_and_constants,
        structs_in_memory_and_in_variables,
        an_array_of_arrays_is_passed_by_value,
        helpers_take_parts_of_slices,
        each_generic_instance_is_its_own_kernel,
        names_that_c_reserves_are_ordinary,
    ],
    kernels: [
        values::arrays(),
        values::structs(),
        values::cells(),
        values::rows(),
        values::horner::<i8, 3>(),
        values::horner::<i8, 5>(),
        values::horner::<f32, 3>(),
        values::float(),
    ],
}

#[kernels]
#[allow(clippy::manual_swap, reason = "it tests each way of writing things")]
mod values {
    use streamexecutor::thread::*;

    const SIDE: usize = 3;
    const CELLS: usize = SIDE * SIDE;
    const PRIMES: [u16; 5] = [2, 3, 5, 7, 11];
    const GRID: [[i8; 2]; SIDE] = [[1, -2], [3, -4], [5, -6]];
    const ORIGIN: Span = Span { start: 4, len: 9 };

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Span {
        pub start: i16,
        pub len: u16,
    }

    impl Span {
        fn new(start: i16) -> Self {
            Self { start, len: 2 }
        }

        fn end(self) -> i32 {
            self.start as i32 + self.len as i32
        }

        fn grow(&mut self, by: u16) {
            self.len = self.len.wrapping_add(by);
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Record {
        pub id: u64,
        pub spans: [Span; 2],
        pub weight: f32,
        pub flags: [u8; 4],
    }

    fn divide(a: u32, b: u32) -> (u32, (u32, bool)) {
        (a / (b | 1), (a % (b | 1), a > b))
    }

    fn sorted<const N: usize>(mut values: [u32; N]) -> [u32; N] {
        for i in 1..N {
            let mut j = i;
            while j > 0 && values[j - 1] > values[j] {
                let moved = values[j];
                values[j] = values[j - 1];
                values[j - 1] = moved;
                j -= 1;
            }
        }
        values
    }

    pub fn array_results(pair: [u32; 2]) -> [u32; 8] {
        let [a, b] = pair;
        let (i, j) = (a as usize % SIDE, b as usize % SIDE);
        let mut tuple = divide(a, b);
        tuple.1.0 ^= 1;
        let (quotient, (rest, greater)) = tuple;

        let mut matrix = [[7u32; SIDE]; SIDE];
        let before = matrix;
        matrix[i][j] = a;
        matrix[j] = [1, matrix[i][0], 3];
        let mut hash = before[i][j];
        for cell in 0..CELLS {
            hash = hash.wrapping_mul(31) ^ matrix[cell / SIDE][cell % SIDE];
        }

        let mut seen = [false; 5];
        seen[a as usize % seen.len()] = true;
        let mut mixed = [(0u8, 1.5f32); 4];
        mixed[j] = (a as u8, -2.0);
        let other = mixed[i].0 as u32 + (mixed[i].1 * 2.0) as u32 + seen[b as usize % 5] as u32;

        let chosen = if greater { [a, 5, b, 9] } else { [b, 100, a, 0] };
        let table = PRIMES[b as usize % PRIMES.len()] as i32 * GRID[i][j % 2] as i32;
        let order = sorted(chosen);
        [quotient, rest, hash, other, order[1], order[i + 1], sorted([b, a])[0], table as u32]
    }

    #[kernel]
    pub fn arrays(out: &mut [[u32; 8]], pairs: &[[u32; 2]]) {
        let i = global_idx().x;
        if i < pairs.len() {
            out[i] = array_results(pairs[i]);
        }
    }

    /// Changes some fields in place, and returns a new value.
    pub fn update(record: &mut Record, key: u32) -> Record {
        let which = key as usize % 2;
        let Span { start, len } = record.spans[which];
        record.spans[1 - which].grow(len);
        record.flags[key as usize / 2 % 4] ^= 0x81;
        record.weight += ORIGIN.end() as f32;
        let mut spans = [Span::new(start), ORIGIN];
        spans[which].start ^= 1;
        Record { id: record.id << 1 | (spans[0].end() < 0) as u64, spans, ..*record }
    }

    #[kernel(block = 6)]
    pub fn cells(out: &mut [i16], grid: [[i16; 2]; SIDE], scale: i16) {
        let i = thread_idx().x;
        out[i] = grid[i % SIDE][i / SIDE] * scale;
    }

    #[kernel]
    pub fn structs(made: &mut [Record], records: &mut [Record], keys: &[u32]) {
        let i = global_idx().x;
        if i < keys.len() {
            made[i] = update(&mut records[i], keys[i]);
        }
    }

    fn total(values: &[u32]) -> u32 {
        let mut sum = values.len() as u32;
        for i in 0..values.len() {
            sum = sum.wrapping_mul(3).wrapping_add(values[i]);
        }
        sum
    }

    pub fn summarise(out: &mut [u32], row: &[u32]) {
        let cut = row[0] as usize % (row.len() + 1);
        let (front, back) = (&row[..cut], &row[cut..]);
        out[0] = total(front);
        out[1] = if back.is_empty() { 0 } else { total(&back[1..]) };
        let own = [row[1], 5, row[2]];
        out[2] = total(&own) ^ total(&row[2..=4]);
        let last = &mut out[3];
        *last = row[row.len() - 1];
        *last ^= 1;
    }

    #[kernel]
    pub fn rows(out: &mut [u32], input: &[u32], width: usize) {
        let row = global_idx().x;
        if row < input.len() / width {
            summarise(&mut out[4 * row..4 * row + 4], &input[row * width..][..width]);
        }
    }

    pub fn polynomial<T: Scalar, const N: usize>(x: T, coefficients: [T; N]) -> T {
        let mut sum = T::ZERO;
        for k in (0..N).rev() {
            sum = (sum * x + coefficients[k]) % 11u8.cast::<T>();
        }
        sum.abs().max(T::ONE).min(T::MAX) + N.cast::<T>()
    }

    #[kernel(block = N)]
    pub fn horner<T: Scalar, const N: usize>(x: &mut [T], coefficients: [T; N]) {
        let i = global_idx().x;
        x[i] = polynomial(x[i], coefficients);
    }

    pub fn reserved(int: u32, größe: u32) -> [u32; 1] {
        let (kernel, global, local, half, r#match) = (int ^ 1, größe ^ 2, int | 3, größe & 4, 5);
        let (__syncthreads, get_global_id) = (kernel ^ global, local ^ half);
        [__syncthreads.wrapping_mul(get_global_id) ^ r#match]
    }

    #[kernel]
    pub fn float(double: &mut [[u32; 1]], restrict: &[[u32; 2]]) {
        let signed = global_idx().x;
        if signed < restrict.len() {
            double[signed] = reserved(restrict[signed][0], restrict[signed][1]);
        }
    }
}

fn tuples_arrays_and_constants(device: &Device) -> Check {
    let inputs = pairs(&[0, 1, 2, 3, 4, 5, 8, 99, 256, 1000, 77_777, !0]);
    check_map(device, values::arrays(), &inputs, values::array_results)
}

fn structs_in_memory_and_in_variables(device: &Device) -> Check {
    let span = |x: u32| values::Span { start: x as i16, len: (x >> 16) as u16 };
    let record = |x: &[u32]| values::Record {
        id: u64::from(x[0]) << 20,
        spans: [span(x[1]), span(x[2])],
        weight: x[3] as f32 * 1e-8,
        flags: x[3].to_le_bytes(),
    };
    let mut model: Vec<_> = numbers(4 * 300, 1).chunks(4).map(record).collect();
    let keys = numbers(300, 2);
    let (mut made, mut records) = (device.alloc(300)?, device.upload(&model)?);
    let args = (&mut made, &mut records, &device.upload(&keys)?);
    device.create_stream()?.launch(&device.load(values::structs())?, Dims::cover(300), args)?;

    let updates = model.iter_mut().zip(keys).map(|(record, key)| values::update(record, key));
    assert_same(&made.to_vec()?, &Vec::from_iter(updates));
    assert_same(&records.to_vec()?, &model);
    Ok(())
}

fn helpers_take_parts_of_slices(device: &Device) -> Check {
    let (rows, width) = (300, 7usize);
    let input = numbers(rows * width, 1);
    let mut out = device.alloc(4 * rows)?;
    let args = (&mut out, &device.upload(&input)?, width);
    device.create_stream()?.launch(&device.load(values::rows())?, Dims::cover(rows), args)?;

    let mut expected = vec![0; 4 * rows];
    expected.chunks_mut(4).zip(input.chunks(width)).for_each(|(o, row)| values::summarise(o, row));
    assert_same(&out.to_vec()?, &expected);
    Ok(())
}

fn each_generic_instance_is_its_own_kernel(device: &Device) -> Check {
    fn horner<T: Scalar, const N: usize>(device: &Device, coefficients: [T; N]) -> Check {
        let input: Vec<T> = (0..15i32).map(|x| (x - 7).cast()).collect();
        let (kernel, mut x) = (device.load(values::horner::<T, N>())?, device.upload(&input)?);
        device.create_stream()?.launch(&kernel, Dims::cover(15), (&mut x, coefficients))?;
        let expected = input.iter().map(|&x| values::polynomial(x, coefficients));
        assert_same(&x.to_vec()?, &Vec::from_iter(expected));
        Ok(())
    }
    horner(device, [3i8, -5, 2])?;
    horner(device, [3i8, -5, 2, 9, -1])?;
    horner(device, [0.5f32, -5.25, 2.0])
}

fn an_array_of_arrays_is_passed_by_value(device: &Device) -> Check {
    let mut out = device.zeros(6)?;
    let args = (&mut out, [[1, 4], [2, 5], [3, 6]], -10);
    device.create_stream()?.launch(&device.load(values::cells())?, Dims::grid(1), args)?;
    assert_same(&out.to_vec()?, &[-10, -20, -30, -40, -50, -60]);
    Ok(())
}

fn names_that_c_reserves_are_ordinary(device: &Device) -> Check {
    check_map(device, values::float(), &pairs(&numbers(5, 1)), |[a, b]| values::reserved(a, b))
}
