//! The feature `ndarray`.

use libtest_mimic::Failed;
use streamexecutor::ndarray::{Array, Array2, Array3, ArrayD, IxDyn, ShapeBuilder, arr0, array, s};
use streamexecutor::{Device, DeviceMemory, ErrorKind};

use crate::Test;

pub const TESTS: &[(&str, Test)] = &[
    ("ndarray::an_array_of_any_layout_goes_in_row_major_order_and_back", owned),
    ("ndarray::a_view_of_any_layout_is_lent_in_row_major_order", views),
    ("ndarray::what_does_not_fit_is_refused", refusals),
];

fn cube() -> Array3<u32> {
    Array::from_shape_fn((4, 3, 2), |(i, j, k)| (100 * i + 10 * j + k) as u32)
}

/// Arrays that own more than they show, or show it in another order.
fn layouts() -> Vec<ArrayD<u32>> {
    vec![
        cube().into_dyn(),
        cube().slice_move(s![1..3, .., ..]).into_dyn(),
        cube().slice_move(s![2, 1..2, ..]).into_dyn(),
        cube().slice_move(s![..;-1, .., ..]).into_dyn(),
        cube().slice_move(s![.., ..;2, 1]).into_dyn(),
        cube().slice_move(s![2..2, .., ..]).into_dyn(),
        cube().permuted_axes([1, 0, 2]).into_dyn(),
        Array::from_shape_vec((2, 3).f(), (0..6).collect()).unwrap().into_dyn(),
        arr0(7).into_dyn(),
    ]
}

fn owned(device: &Device) -> Result<(), Failed> {
    for array in layouts() {
        let (expected, address) = (array.clone(), array.as_ptr());
        let is_shared =
            device.to_string() == "host" && array.is_standard_layout() && !array.is_empty();
        let (memory, shape) = DeviceMemory::from_array(device, array)?;
        assert!(memory.to_vec()?.iter().eq(&expected));
        let back = memory.into_array(shape)?;
        assert_eq!(back, expected);
        assert!(!is_shared || back.as_ptr() == address);
    }
    let (last, _) = DeviceMemory::from_array(device, cube().slice_move(s![3, 1, ..]))?;
    assert_eq!(last.into_vec()?, [310, 311]);
    Ok(())
}

fn views(device: &Device) -> Result<(), Failed> {
    let stream = device.create_stream()?;
    for mut array in layouts() {
        let (old, address) = (array.clone(), array.as_ptr());
        let is_shared =
            device.to_string() == "host" && array.is_standard_layout() && !array.is_empty();
        let new: Vec<u32> = (1000..).take(array.len()).collect();
        device.lend((&mut array, &old, &new), |((array, shape), (copy, _), new)| {
            assert_eq!(shape, old.raw_dim());
            assert!(array.to_vec()?.iter().eq(&old) && copy.to_vec()?.iter().eq(&old));
            assert!(!is_shared || array.raw_handle().as_ptr::<u32>().cast_const() == address);
            stream.copy(new, array)
        })?;
        assert!(array.iter().eq(&new));
    }
    let (row, mut grid) = (array![1, 2], Array2::zeros((2, 3)));
    let lent = (row.broadcast((2, 2)).unwrap(), grid.slice_mut(s![.., ..;-2]));
    device.lend(lent, |((rows, _), (edges, _))| stream.copy(rows, edges))?;
    assert_eq!(grid, array![[2, 0, 1], [2, 0, 1]]);
    Ok(())
}

fn refusals(device: &Device) -> Result<(), Failed> {
    for shape in [&[2, 2][..], &[5], &[], &[usize::MAX, 2]] {
        let refused = device.upload(&[1, 2, 3])?.into_array(IxDyn(shape)).unwrap_err();
        assert!(refused.message().contains("3 elements do not have a shape of"));
        let memory: DeviceMemory<i32> = refused.take_argument().unwrap();
        assert_eq!(memory.into_array(3)?, array![1, 2, 3]);
    }
    assert_eq!(
        DeviceMemory::from_array(device, array![(), ()]).unwrap_err().take_argument(),
        Some(array![(), ()])
    );
    let one = arr0(1_u8);
    let vast = device.lend(one.broadcast(1 << 60).unwrap(), |_| Ok(()));
    assert_eq!(vast.unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}
