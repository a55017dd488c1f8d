//! Matrix products and transposes.

use streamexecutor::bytemuck::{Pod, cast_slice_mut};
use streamexecutor::half::{bf16, f16};
use streamexecutor::{Arg, Device, ErrorKind, Graph, In, Result, Scalar};
use streamexecutor_ops::{Element, Matrix, Ops};

use crate::support::devices;

/// Matrices in a slice, at an odd offset and with gaps between their rows and between each other.
#[derive(Clone, Copy, Debug)]
struct Spread {
    sizes: [usize; 3],
    by_columns: bool,
}

impl Spread {
    const OFFSET: usize = 3;

    /// The sizes as they are stored, and the strides.
    fn stored(self) -> ([usize; 3], [usize; 2]) {
        let [batches, rows, columns] = self.sizes;
        let [lines, len] = if self.by_columns { [columns, rows] } else { [rows, columns] };
        let stride = if len == 1 { 1 } else { len + 1 };
        ([batches, lines, len], [lines * stride + 2, stride])
    }

    fn len(self) -> usize {
        Self::OFFSET + self.sizes[0] * self.stored().1[0]
    }

    /// A single matrix stands for every one of a batch.
    fn index(self, [batch, row, column]: [usize; 3]) -> usize {
        let [batch_stride, stride] = self.stored().1;
        let [line, place] = if self.by_columns { [column, row] } else { [row, column] };
        Self::OFFSET + batch % self.sizes[0] * batch_stride + line * stride + place
    }

    fn positions(self) -> impl Iterator<Item = [usize; 3]> {
        let [batches, rows, columns] = self.sizes;
        (0..batches * rows * columns)
            .map(move |i| [i / columns / rows, i / columns % rows, i % columns])
    }

    /// `memory` starts at the offset.
    fn matrix<T: Pod, M: Arg<In<T>>>(self, memory: M) -> Result<Matrix<M, T>> {
        let (sizes, strides) = self.stored();
        let matrix = Matrix::with_strides(memory, sizes, strides)?;
        Ok(if self.by_columns { matrix.transposed() } else { matrix })
    }

    /// Random elements, and NaN in the gaps.
    fn random<E: Element>(self, rng: &mut fastrand::Rng) -> Vec<E> {
        let mut all = vec![E::from_sum(f64::NAN.cast()); self.len()];
        for position in self.positions() {
            all[self.index(position)] = E::from_sum((rng.f64() - 0.5).cast());
        }
        all
    }
}

fn exact<E: Element>(element: E) -> f64 {
    element.to_sum().cast()
}

/// Half the step from 1 to the next value.
fn unit<E: Element>() -> f64 {
    let is_lost = |step: &f64| exact(E::from_sum((1.0 + step).cast())) == 1.0;
    (1..).map(|bits| 0.5_f64.powi(bits)).find(is_lost).unwrap()
}

/// The sum of products in twice the precision of `f64`, and the sum of their magnitudes.
fn dot(pairs: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let (mut sum, mut lost, mut magnitude) = (0.0, 0.0, 0.0);
    for (a, b) in pairs {
        let (product, next) = (a * b, sum + a * b);
        let added = next - sum;
        lost += a.mul_add(b, -product) + ((sum - (next - added)) + (product - added));
        (sum, magnitude) = (next, magnitude + product.abs());
    }
    (sum + lost, magnitude)
}

/// Checks a product against the documented bound, and that the gaps of `c` are kept. The bits of
/// `layout` store `a`, `b` and `c` by columns, and make `b` one matrix for the whole batch.
fn check<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
    devices: &[Device],
    sizes @ [batches, m, n, k]: [usize; 4],
    layout: usize,
    [alpha, beta]: [f64; 2],
) -> Result<()> {
    let bit = |bit: usize| layout >> bit & 1 == 1;
    let a_at = Spread { sizes: [batches, m, k], by_columns: bit(0) };
    let b_at = Spread { sizes: [if bit(3) { 1 } else { batches }, k, n], by_columns: bit(1) };
    let c_at = Spread { sizes: [batches, m, n], by_columns: bit(2) };
    let rng = &mut fastrand::Rng::with_seed(1);
    let (a, b, mut c) = (a_at.random::<A>(rng), b_at.random::<B>(rng), c_at.random::<C>(rng));
    if beta == 0.0 {
        c.fill(C::from_sum(f64::NAN.cast()));
    }

    let mut expected = vec![(f64::NAN, 0.0); c.len()];
    let (sum_unit, c_unit) = (unit::<C::Sum>(), unit::<C>());
    for position @ [batch, row, column] in c_at.positions() {
        let pair = |i| (a[a_at.index([batch, row, i])], b[b_at.index([batch, i, column])]);
        let (sum, magnitude) = dot((0..k).map(pair).map(|(a, b)| (exact(a), exact(b))));
        let old = if beta == 0.0 { 0.0 } else { beta * exact(c[c_at.index(position)]) };
        let value = alpha * sum + old;
        let bound = (k + 3) as f64 * sum_unit * (alpha.abs() * magnitude + old.abs());
        // The floor is where `f16` turns subnormal.
        expected[c_at.index(position)] =
            (value, bound + c_unit * value.abs().max(0.5_f64.powi(14)));
    }

    for device in devices.iter().filter(|it| size_of::<C>() < 8 || it.info().has_f64) {
        let (a, b, mut c) = (device.upload(&a)?, device.upload(&b)?, device.upload(&c)?);
        device.create_stream()?.gemm(
            alpha.cast(),
            a_at.matrix(a.slice(Spread::OFFSET..)?)?,
            b_at.matrix(b.slice(Spread::OFFSET..)?)?,
            beta.cast(),
            c_at.matrix(c.slice_mut(Spread::OFFSET..)?)?,
        )?;
        for (i, (got, &(value, bound))) in c.to_vec()?.into_iter().zip(&expected).enumerate() {
            let got = exact(got);
            assert!(
                (got - value).abs() <= bound || (got.is_nan() && value.is_nan()),
                "{got} is not {value} at {i} of {sizes:?} in layout {layout:04b} on {device}"
            );
        }
    }
    Ok(())
}

fn host() -> Result<[Device; 1]> {
    Ok([Device::open("host")?])
}

#[test]
fn tiles_are_within_the_bound_in_every_layout() -> Result<()> {
    for layout in 0..8 {
        check::<f32, f32, f32>(devices(), [1, 19, 23, 17], layout, [1.5, layout as f64 / 4.0])?;
    }
    check::<f32, f32, f32>(devices(), [2, 67, 71, 3], 0b1010, [-1.0, 1.0])
}

#[test]
fn many_tiles_take_the_kernel_with_four_quadrants() -> Result<()> {
    // The devices that interpret kernels would take too long.
    let compiled =
        devices().iter().filter(|it| it.platform().name().eq_ignore_ascii_case("opencl"));
    check::<f32, f32, f32>(&Vec::from_iter(compiled.cloned()), [128, 65, 66, 2], 0b1001, [1.0, 0.0])
}

#[test]
fn thin_and_tiny_products_are_within_the_bound() -> Result<()> {
    let shapes = [[1, 1, 1, 1], [2, 1, 37, 67], [1, 11, 1, 167], [1, 3, 29, 5], [37, 2, 3, 4]];
    for (sizes, layout) in shapes.into_iter().flat_map(|it| [(it, 0b1000), (it, 0b0111)]) {
        check::<f32, f32, f32>(devices(), sizes, layout, [0.5, (layout % 2) as f64])?;
    }
    Ok(())
}

#[test]
fn a_deep_product_with_few_outputs_is_summed_in_slices() -> Result<()> {
    check::<f32, f32, f32>(devices(), [2, 2, 3, 2111], 0b0110, [2.0, -1.0])?;
    check::<f32, f32, f32>(devices(), [1, 5, 1, 101], 0b0001, [2.0, 0.0])?;
    check::<f32, f32, f32>(devices(), [1, 17, 17, 521], 0b0100, [1.0, 0.5])?;
    check::<f32, f32, f32>(&host()?, [2, 8, 8, 2053], 0b0100, [2.0, -1.0])?;
    check::<f32, f32, f32>(&host()?, [1, 1, 521, 263], 0, [2.0, -1.0])
}

#[test]
fn the_host_crosses_the_edges_of_its_blocks() -> Result<()> {
    check::<f64, f64, f64>(&host()?, [1, 7, 141, 259], 0b0000, [1.0, 0.5])?;
    check::<f64, f64, f64>(&host()?, [1, 53, 17, 261], 0b0011, [1.0, 0.0])?;
    check::<f64, f64, f64>(&host()?, [1, 1, 2053, 5], 0b0000, [1.0, 2.0])?;
    check::<f64, f64, f64>(&host()?, [1, 5, 1, 2053], 0b0000, [1.0, 2.0])
}

#[test]
fn doubles_and_mixed_halves_keep_their_precision() -> Result<()> {
    check::<f64, f64, f64>(devices(), [1, 18, 21, 33], 0b0010, [1.0, 0.25])?;
    check::<bf16, f16, f16>(devices(), [2, 18, 21, 33], 0b0101, [1.0, 0.25])?;
    check::<f16, bf16, bf16>(devices(), [1, 35, 1, 37], 0b0000, [1.0, 0.25])?;
    for layout in [0b0001, 0b0010] {
        check::<bf16, f16, f16>(&host()?, [1, 1, 35, 37], layout, [1.0, 0.0])?;
        check::<f16, bf16, bf16>(&host()?, [1, 9, 35, 37], layout, [1.0, 0.0])?;
    }
    Ok(())
}

#[test]
fn no_depth_scales_the_output_and_no_output_is_no_error() -> Result<()> {
    check::<f32, f32, f32>(devices(), [2, 3, 5, 0], 0b0100, [1.0, -2.0])?;
    check::<f32, f32, f32>(devices(), [1, 3, 5, 0], 0, [1.0, 0.0])?;
    check::<f32, f32, f32>(devices(), [1, 0, 5, 3], 0, [1.0, 0.0])
}

#[test]
fn nan_and_infinity_reach_only_their_own_row_unless_alpha_is_zero() -> Result<()> {
    const SIDE: usize = 17;
    let mut a = [1.0; SIDE * SIDE];
    (a[SIDE - 1], a[SIDE * SIDE - 1]) = (f32::NAN, f32::INFINITY);
    for device in devices() {
        let (a, b) = (device.upload(&a)?, device.upload(&[1.0_f32; SIDE * SIDE])?);
        let (a, b) = (Matrix::new(&a, SIDE, SIDE)?, Matrix::new(&b, SIDE, SIDE)?);
        let (stream, mut c) = (device.create_stream()?, device.upload(&[2.0_f32; SIDE * SIDE])?);
        stream.gemm(0.0, a, b, 3.0, Matrix::new(&mut c, SIDE, SIDE)?)?;
        stream.gemm(1.0, a, b, 1.0, Matrix::new(&mut c, SIDE, SIDE)?)?;
        let c = c.to_vec()?;
        assert!(c[..SIDE].iter().all(|it| it.is_nan()), "on {device}");
        assert_eq!(c[SIDE..][..SIDE * (SIDE - 2)], [23.0; SIDE * (SIDE - 2)], "on {device}");
        assert_eq!(c[SIDE * (SIDE - 1)..], [f32::INFINITY; SIDE], "on {device}");
    }
    Ok(())
}

#[test]
fn a_graph_replays_products_and_transposes_on_new_inputs() -> Result<()> {
    const DEPTH: usize = 2100;
    for device in devices() {
        let (mut a, x) = (device.alloc::<f32>(2 * DEPTH)?, device.upload(&[1.0_f32; DEPTH])?);
        let (mut turned, mut y) = (device.alloc::<f32>(2 * DEPTH)?, device.zeros::<f32>(2)?);
        let recording = Graph::record(device)?;
        recording
            .transpose(Matrix::new(&a, DEPTH, 2)?, Matrix::new(&mut turned, 2, DEPTH)?)?
            .gemv(1.0, Matrix::new(&turned, 2, DEPTH)?, &x, 1.0, &mut y)?;
        let (graph, stream) = (recording.finish()?, device.create_stream()?);
        for pair in [[1.0, 2.0], [10.0, 20.0]] {
            a.copy_from_slice(&pair.repeat(DEPTH))?;
            stream.replay(&graph)?;
        }
        assert_eq!(y.to_vec()?, [11.0 * DEPTH as f32, 22.0 * DEPTH as f32], "on {device}");
    }
    Ok(())
}

fn check_transpose<T: Pod + PartialEq>(sizes: [usize; 3], by_columns: [bool; 2]) -> Result<()> {
    let from_at = Spread { sizes, by_columns: by_columns[0] };
    let to_at = Spread { sizes: [sizes[0], sizes[2], sizes[1]], by_columns: by_columns[1] };
    let mut rng = fastrand::Rng::with_seed(1);
    let [from, to] = [from_at, to_at].map(|at| {
        let mut all = vec![T::zeroed(); at.len()];
        rng.fill(cast_slice_mut(&mut all));
        all
    });
    let mut expected = to.clone();
    for position @ [batch, row, column] in from_at.positions() {
        expected[to_at.index([batch, column, row])] = from[from_at.index(position)];
    }
    for device in devices() {
        let (from, mut to) = (device.upload(&from)?, device.upload(&to)?);
        device.create_stream()?.transpose(
            from_at.matrix(from.slice(Spread::OFFSET..)?)?,
            to_at.matrix(to.slice_mut(Spread::OFFSET..)?)?,
        )?;
        assert!(to.to_vec()? == expected, "{from_at:?} to {to_at:?} on {device}");
    }
    Ok(())
}

#[test]
fn a_transpose_moves_any_element_and_keeps_the_gaps() -> Result<()> {
    for by_columns in [[false, false], [false, true], [true, false], [true, true]] {
        for sizes in [[2, 37, 71], [1, 1, 5], [3, 5, 1], [1, 0, 3]] {
            check_transpose::<u32>(sizes, by_columns)?;
        }
    }
    check_transpose::<u32>([1, 3, 263], [false, false])?;
    check_transpose::<[u32; 5]>([2, 7, 131], [false, false])?;
    check_transpose::<[u8; 3]>([1, 19, 33], [false, false])
}

#[test]
fn shapes_that_disagree_are_named() -> Result<()> {
    let [device] = host()?;
    let (stream, a, mut c) =
        (device.create_stream()?, device.zeros::<f32>(6)?, device.zeros::<f32>(4)?);
    let a = Matrix::new(&a, 2, 3)?;
    let error = stream.gemm(1.0, a, a, 0.0, Matrix::new(&mut c, 2, 2)?).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    let shapes = "a matrix of 2×3 times a matrix of 2×3 cannot give a matrix of 2×2";
    assert!(error.to_string().contains(shapes), "{error}");
    Ok(())
}
