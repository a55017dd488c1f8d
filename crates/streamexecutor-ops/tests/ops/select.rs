//! Compaction and histograms.

use streamexecutor_ops::Ops;

use crate::harness::{Padded, everywhere, floats, host, integers, run, streams};

#[test]
fn the_flagged_elements_come_first_and_the_rest_of_the_output_stays() {
    for (len, share) in [(0, 1), (1, 1), (97, 0), (513, 4), (5003, 1), (33_000, 3)] {
        let x = Vec::from_iter((0..len as u16).map(|i| [i, !i, 7]));
        let flags = Vec::from_iter(
            integers(len).into_iter().map(|bits| if bits % 4 < share { bits as u8 | 2 } else { 0 }),
        );
        let mut expected =
            Vec::from_iter(x.iter().zip(&flags).filter(|(_, flag)| **flag != 0).map(|(x, _)| *x));
        let kept = expected.len() as u64;
        expected.resize(len + 1, [9; 3]);
        for stream in streams::<u16>() {
            let (x, flags) = (Padded::new(&stream, &x), Padded::new(&stream, &flags));
            let (mut out, mut count) =
                (Padded::new(&stream, &vec![[9; 3]; len + 1]), Padded::new(&stream, &[u64::MAX]));
            stream.select(x.get(), flags.get(), out.get_mut(), count.get_mut()).unwrap();
            assert!(
                count.to_vec() == [kept] && out.to_vec() == expected,
                "{len} elements on {}",
                stream.device()
            );
        }
    }
}

#[test]
fn bins_share_out_a_range_of_integers_exactly() {
    let wide =
        Vec::from_iter(integers(9001).into_iter().map(|x| x as i64).chain([i64::MIN, i64::MAX]));
    let narrow = Vec::from_iter(wide.iter().map(|x| x % 120));
    for (x, low, last, bins) in [
        (&wide, i64::MIN, i64::MAX, 7),
        (&narrow, -100, 99, 200),
        (&narrow, -7, 93, 10),
        (&narrow, 0, 6, 5000),
    ] {
        let mut expected = vec![0_u64; bins];
        for &x in x.iter().filter(|x| (low..=last).contains(x)) {
            expected[((x as i128 - low as i128) * bins as i128 / (last as i128 - low as i128 + 1))
                as usize] += 1;
        }
        assert_eq!(
            everywhere::<_, u64>((x, bins), |stream, x, counts| stream.histogram(
                x,
                low..=last,
                counts
            )),
            expected
        );
    }
    assert_eq!(
        run::<u8, u32>(&host(), (&[0, 127, 128, 255, 255], 2), |stream, x, counts| stream
            .histogram(x, .., counts)),
        [2, 3]
    );
    assert_eq!(
        everywhere::<i64, u32>((&[], 2), |stream, x, counts| stream.histogram(x, 0..2, counts)),
        [0, 0]
    );
}

#[test]
fn a_float_on_an_edge_is_in_the_bin_above() {
    let edges = Vec::from_iter((0..=10).map(|bin| bin as f32 * (3.0 / 10.0) - 1.0));
    let mut x = [floats(6000), vec![2.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY]].concat();
    x.extend(edges.iter().flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]));
    let mut expected = vec![0_u32; 10];
    for x in x.iter().filter(|x| (-1.0..2.0).contains(*x)) {
        expected[edges[1..10].partition_point(|edge| edge <= x)] += 1;
    }
    assert_eq!(
        everywhere::<_, u32>((&x, 10), |stream, x, counts| stream.histogram(x, -1.0..2.0, counts)),
        expected
    );
    expected[9] += x.iter().filter(|&&x| x == 2.0).count() as u32;
    assert_eq!(
        everywhere::<_, u32>((&x, 10), |stream, x, counts| stream.histogram(x, -1.0..=2.0, counts)),
        expected
    );
}
