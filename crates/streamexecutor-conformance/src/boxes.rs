//! Copies of boxes with strides.

use streamexecutor::{Device, Dims, ErrorKind, Graph, Layout, Result, Stream, kernels};

use crate::case::Check;
use crate::support::*;

part! {
    group: "boxes",
    cases: [
        every_face_of_a_field_is_packed_and_unpacked,
        boxes_of_any_shape_go_by_every_route,
        a_periodic_halo_is_filled_in_place_and_in_a_graph,
        a_box_goes_to_another_shape_in_its_own_allocation,
        boxes_pass_between_devices,
        a_box_waits_for_its_memory,
        a_bad_box_queues_nothing,
        a_box_cleans_no_gap_after_a_fault,
    ],
    kernels: [failing::store()],
}

#[kernels]
mod failing {
    #[kernel(block = 1)]
    pub fn store(x: &mut [u32], at: usize) {
        x[at] = 1;
    }
}

type Axes = (usize, usize, usize);

/// An array's shape, and a box's corner in it.
#[derive(Clone, Copy, Debug)]
struct Side(Axes, Axes);

impl Side {
    fn layout(self) -> Layout {
        Layout::new(self.0).at(self.1)
    }

    fn len(self) -> usize {
        self.0.0 * self.0.1 * self.0.2
    }

    fn indices(self, size: Axes) -> impl Iterator<Item = usize> {
        let Self((nx, ny, _), (x, y, z)) = self;
        let rows =
            (z..z + size.2).flat_map(move |z| (y..y + size.1).map(move |y| (z * ny + y) * nx));
        rows.flat_map(move |row| row + x..row + x + size.0)
    }
}

fn copy_by_hand<T: Copy>(from: (&[T], Side), to: (&mut [T], Side), size: Axes) {
    from.1.indices(size).zip(to.1.indices(size)).for_each(|(i, j)| to.0[j] = from.0[i]);
}

/// The interior and a halo of one cell.
const FIELD: Axes = (13, 7, 10);

/// Each face's size, its corner in the interior, and that of the halo on the opposite side.
const FACES: [(Axes, Axes, Axes); 6] = [
    ((1, 5, 8), (1, 1, 1), (12, 1, 1)),
    ((1, 5, 8), (11, 1, 1), (0, 1, 1)),
    ((13, 1, 8), (0, 1, 1), (0, 6, 1)),
    ((13, 1, 8), (0, 5, 1), (0, 0, 1)),
    ((13, 7, 1), (0, 0, 1), (0, 0, 9)),
    ((13, 7, 1), (0, 0, 8), (0, 0, 0)),
];

fn field(seed: u64) -> Vec<u32> {
    numbers(Side(FIELD, FIELD).len(), seed)
}

fn with_periodic_halo(mut field: Vec<u32>) -> Vec<u32> {
    for (size, inner, halo) in FACES {
        copy_by_hand((&field.clone(), Side(FIELD, inner)), (&mut field, Side(FIELD, halo)), size);
    }
    field
}

fn every_face_of_a_field_is_packed_and_unpacked(device: &Device) -> Check {
    let (stream, mut memory) = (device.create_stream()?, device.upload(&field(1))?);
    for (size, inner, halo) in FACES {
        let mut face = stream.alloc::<u32>(size.0 * size.1 * size.2)?;
        stream.copy_box(
            (&memory, Side(FIELD, inner).layout()),
            (&mut face, Layout::PACKED),
            size,
        )?;
        stream.copy_box(
            (&face, Layout::PACKED),
            (&mut memory, Side(FIELD, halo).layout()),
            size,
        )?;
    }
    assert_same(&memory.to_vec()?, &with_periodic_halo(field(1)));
    Ok(())
}

fn boxes_of_any_shape_go_by_every_route(device: &Device) -> Check {
    let (stream, mut rng) = (device.create_stream()?, fastrand::Rng::with_seed(2));
    for turn in 0..120 {
        // The last are large enough to be shared between threads.
        let most = if turn < 116 { 4 } else { 40 };
        let mut count = || rng.usize(most / 2 - 1..=most);
        let size = (count(), count(), count());
        let mut side = || {
            let [x, y, z, right, below, behind] = [(); 6].map(|()| rng.usize(..3) * rng.usize(..2));
            Side((x + size.0 + right, y + size.1 + below, z + size.2 + behind), (x, y, z))
        };
        let (source, target) = (side(), side());
        // Elements of three bytes, in slices that start after their allocations do.
        let values = |len, seed| -> Vec<[u8; 3]> {
            numbers(len + 1, seed)
                .iter()
                .map(|n| [*n as u8, (n >> 8) as u8, (n >> 16) as u8])
                .collect()
        };
        let (from, mut to) = (values(source.len(), turn), values(target.len(), !turn));
        let (near, mut other) = (device.upload(&from)?, device.upload(&to)?);
        let (pinned, mut host) =
            (device.register_host(from.clone())?, device.register_host(to.clone())?);
        copy_by_hand((&from[1..], source), (&mut to[1..], target), size);
        let (from, into) = (source.layout(), target.layout());
        match turn % 4 {
            0 => stream.copy_box((near.slice(1..)?, from), (other.slice_mut(1..)?, into), size),
            1 => stream.copy_box((pinned.slice(1..)?, from), (other.slice_mut(1..)?, into), size),
            2 => stream.copy_box((near.slice(1..)?, from), (host.slice_mut(1..)?, into), size),
            _ => stream.copy_box((pinned.slice(1..)?, from), (host.slice_mut(1..)?, into), size),
        }?;
        let got = if turn % 4 < 2 { other.to_vec()? } else { host.into_vec()? };
        assert!(got == to, "turn {turn}: {size:?} from {source:?} to {target:?}");
    }
    Ok(())
}

fn a_periodic_halo_is_filled_in_place_and_in_a_graph(device: &Device) -> Check {
    let (stream, mut memory) = (device.create_stream()?, device.upload(&field(3))?);
    let mut last_face = device.alloc_host::<u32>(40)?;
    let mut exchange = |stream: &Stream| -> Result<()> {
        for (size, inner, halo) in FACES {
            stream.copy_box_within(
                &mut memory,
                Side(FIELD, inner).layout(),
                Side(FIELD, halo).layout(),
                size,
            )?;
        }
        let (size, inner, _) = FACES[1];
        stream
            .copy_box(
                (&memory, Side(FIELD, inner).layout()),
                (&mut last_face, Layout::PACKED),
                size,
            )
            .map(drop)
    };
    exchange(&stream)?;
    let recording = Graph::record(device)?;
    exchange(&recording)?;
    let graph = recording.finish()?;
    for seed in 3..6 {
        let expected = with_periodic_halo(field(seed));
        assert_same(&memory.to_vec()?, &expected);
        let face = Side(FIELD, FACES[1].1).indices(FACES[1].0).map(|i| expected[i]);
        assert_same(&last_face.read()?, &face.collect::<Vec<_>>());
        memory.copy_from_slice(&field(seed + 1))?;
        stream.replay(&graph)?;
    }
    Ok(stream.synchronize()?)
}

fn a_box_goes_to_another_shape_in_its_own_allocation(device: &Device) -> Check {
    let mut memory = device.upload(&Vec::from_iter(0..16))?;
    let (image, mut column) = memory.split_at_mut(11)?;
    // The image's last row has no padding.
    let from = (&image, Layout::new((4, 3)).at((2, 0)));
    device.create_stream()?.copy_box(from, (&mut column, Layout::new((2, 3))), (1, 3))?;
    assert_eq!(column.to_vec()?, [2, 12, 6, 14, 10]);
    Ok(())
}

fn boxes_pass_between_devices(device: &Device) -> Check {
    for other in other_devices(device)? {
        let (size, source, target) = ((2, 5, 8), Side(FIELD, (3, 1, 2)), Side(FIELD, (9, 2, 0)));
        let (near, mut far) = (device.upload(&field(6))?, other.upload(&field(7))?);
        let (mut face, mut expected) = (device.alloc::<u32>(80)?, field(7));
        let stream = device.create_stream()?;
        stream.copy_box((&near, source.layout()), (&mut far, target.layout()), size)?;
        stream.copy_box((&far, target.layout()), (&mut face, Layout::PACKED), size)?;
        copy_by_hand((&field(6), source), (&mut expected, target), size);
        assert_same(&far.to_vec()?, &expected);
        assert_same(&face.to_vec()?, &Vec::from_iter(target.indices(size).map(|i| expected[i])));
    }
    Ok(())
}

fn a_box_waits_for_its_memory(device: &Device) -> Check {
    let (first, second) = (device.create_stream()?, device.create_stream()?);
    let (mut from, mut to) = (device.zeros::<u32>(6)?, device.zeros::<u32>(6)?);
    let (hold, column) = (Hold::new(&first)?, Layout::new((2, 3)).at((1, 0)));
    first.fill(from.slice_mut(5..)?, 9)?;
    assert_pending(&second.copy_box((&from, column), (&mut to, column), (1, 3))?.record()?);
    drop(from);
    assert_eq!(hold.release_during(|| to.slice(4..)?.to_vec())?, [0, 9]);
    Ok(())
}

fn a_bad_box_queues_nothing(device: &Device) -> Check {
    let (stream, values) = (device.create_stream()?, numbers(24, 8));
    let (memory, other) = (device.upload(&values)?.into_arc(), device.zeros::<u32>(24)?);
    let (shape, huge) = (Layout::new((4, 3, 2)), Layout::new((usize::MAX, 2, 2)));
    for (from, to, size, words) in [
        (shape.at((3, 0, 0)), shape, (2, 1, 1), "source's shape of [4, 3, 2]"),
        (shape, shape.at((0, 0, usize::MAX)), (1, 1, 1), "destination's shape"),
        (shape, shape.at((5, 0, 0)), (0, 1, 1), "destination's shape"),
        (shape, Layout::new((4, 3, 3)), (4, 3, 3), "source's shape"),
        (shape, Layout::new((5, 3, 2)), (4, 3, 2), "needs 29 elements, and the destination has 24"),
        (huge, shape, (1, 2, 2), "over 2^63 bytes"),
    ] {
        assert_fails(
            stream.copy_box((&other, from), (&memory, to), size),
            ErrorKind::InvalidArgument,
            &[words],
        );
    }
    let overlapping = stream.copy_box_within(&memory, shape, shape.at((1, 1, 0)), (2, 2, 2));
    assert_fails(overlapping, ErrorKind::InvalidArgument, &["overlap"]);
    let reshaped =
        stream.copy_box((&memory, shape), (&memory, Layout::new((3, 8)).at((1, 0))), (1, 3));
    assert_fails(reshaped, ErrorKind::InvalidArgument, &["one shape"]);
    stream.copy_box((&other, shape), (&memory, shape.at((4, 0, 0))), (0, 3, 2))?.synchronize()?;
    assert_same(&memory.to_vec()?, &values);
    Ok(())
}

fn a_box_cleans_no_gap_after_a_fault(device: &Device) -> Check {
    let (stream, store) = (device.create_stream()?, device.load(failing::store())?);
    let (clean, mut spoilt) = (device.zeros::<u32>(6)?, device.zeros::<u32>(6)?);
    assert_faulted(stream.launch(&store, Dims::grid(1), (&mut spoilt, 6))?.synchronize());
    let (rows, mut copied) = (Layout::new((2, 3)), device.zeros::<u32>(6)?);
    device.create_stream()?.copy_box((&spoilt, rows), (&mut copied, rows), (1, 3))?;
    assert_faulted(copied.to_vec());
    device.create_stream()?.copy_box((&clean, rows), (&mut spoilt, rows), (1, 3))?;
    assert_faulted(spoilt.slice(1..2)?.to_vec());
    Ok(())
}
