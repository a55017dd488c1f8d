//! What iterators give, and what they leave behind. The judge here is the standard library.

use crate::harness::{assert_agrees, rules};

rules! {
    fn adapters_give_the_items_that_rusts_do(a, b) {
        items {
            const LIST: [u32; 9] = [3, 1, 4, 15, 9, 26, 5, 35, 8];

            fn fold(wide: u64) -> u32 {
                (wide >> 32) as u32 ^ (wide as u32).rotate_left(7)
            }
        }
        "expr.loop.for.condition expr.range.for" { let mut log = 0; for i in a..b { note(&mut log, i); } log }
        "expr.loop.for.desugar" {
            let (mut log, mut end) = (0, b);
            for mut i in a..end { end += 1; i += end; note(&mut log, i); }
            log
        }
        "expr.loop.for.desugar" {
            let (mut log, mut list) = (0, [a, b, 1]);
            for v in list { list[2] += 1; note(&mut log, v + list[2]); }
            log
        }
        "inclusive, at the top of the type" {
            let mut log = 0;
            for i in 250 + a as u8 / 2..=u8::MAX - b as u8 { note(&mut log, i as u32); }
            for i in (i8::MIN..=i8::MAX).step_by(b as usize * 17 + 51).rev() { note(&mut log, i as u32); }
            log
        }
        "step_by, past the top of the type" {
            let mut log = 0;
            for i in (i8::MIN + a as i8..i8::MAX).step_by(100 + 30 * b as usize) { note(&mut log, i as u32); }
            log
        }
        "2^64 items" {
            let mut log = 0;
            for i in (0..=u64::MAX).skip(usize::MAX - a as usize) { note(&mut log, fold(i)); }
            for i in (i64::MIN..=i64::MAX).rev().skip(usize::MAX - b as usize) { note(&mut log, fold(i as u64)); }
            for i in (0..=usize::MAX).step_by(1).skip(usize::MAX - 1) { note(&mut log, fold(i as u64)); }
            for i in (0..=u64::MAX).step_by(usize::MAX / 3) { note(&mut log, fold(i)); }
            log
        }
        "no end" {
            let mut log = 0;
            for (i, v) in (a..).step_by(3).skip(b as usize).zip(LIST) { note(&mut log, i * v); }
            log
        }
        "rev after step_by, skip and enumerate" {
            let mut log = 0;
            for (i, v) in LIST.iter().step_by(a as usize + 1).enumerate().skip(b as usize % 4).rev() {
                note(&mut log, i as u32 * 100 + v);
            }
            log
        }
        "rev before step_by, skip and enumerate" {
            let mut log = 0;
            for (i, v) in LIST.into_iter().rev().skip(b as usize).step_by(a as usize + 1).enumerate() {
                note(&mut log, i as u32 * 100 + v);
            }
            log
        }
        "rev after zip and take" {
            let mut log = 0;
            for (v, i) in LIST.iter().cloned().take(b as usize).zip(a..8).rev() { note(&mut log, i * 100 + v); }
            log
        }
        "chunks and windows from the back" {
            let (mut log, size) = (0, a as usize + 1);
            for part in LIST[b as usize..].chunks(size).rev() { note(&mut log, part[0] + 100 * part.len() as u32); }
            for part in LIST[b as usize..].chunks_exact(size).rev().skip(1) { note(&mut log, part[0]); }
            for part in LIST[b as usize..].windows(size).rev().step_by(2) { note(&mut log, part[size - 1]); }
            log
        }
    }
}

rules! {
    fn a_borrowed_iterator_goes_on_where_it_stopped(a, b) {
        items {
            use std::ops::Range;

            const LIST: [u32; 9] = [3, 1, 4, 15, 9, 26, 5, 35, 8];

            fn some(log: &mut u32, range: &mut Range<u32>, n: u32) {
                for i in range.take(n as usize) { note(log, i); }
            }

            fn rest(mut log: u32, range: Range<u32>) -> u32 {
                for i in range { note(&mut log, i + 100); }
                log
            }

            fn twice(mut range: Range<u32>, n: u32) -> u32 {
                let mut log = 0;
                some(&mut log, &mut range, n);
                rest(log, range)
            }
        }
        "take" {
            let (mut log, mut it) = (0, LIST.iter());
            for &v in (&mut it).take(a as usize) { note(&mut log, v); }
            for &v in it { note(&mut log, v + 100); }
            log
        }
        "through a helper" { twice(a..8, b) }
        "break, continue and the end" {
            let (mut log, mut it) = (0, 1..8);
            for i in &mut it { if i == a { continue; } if i == b { break; } note(&mut log, i); }
            rest(log, it)
        }
        "in an outer loop" {
            let (mut log, mut it) = (0, LIST.into_iter().enumerate());
            'rounds: for round in 0..4 {
                for (i, v) in it.by_ref().take(a as usize) {
                    if i as u32 == b { continue 'rounds; }
                    note(&mut log, round * 1000 + i as u32 * 100 + v);
                }
            }
            log
        }
        "under a branch" {
            let (mut log, mut it) = (0, 0..7);
            if a > 3 { some(&mut log, &mut it, b); }
            rest(log, it)
        }
        "a temporary, a field and a `ref mut`" {
            let (mut log, temporary, mut pair) = (0, &mut (0..6), (a, 2..9));
            let ref mut bound = 3..7;
            for _ in 0..2 {
                some(&mut log, temporary, a);
                some(&mut log, &mut pair.1, b);
                some(&mut log, bound, pair.0);
            }
            log
        }
        "a clone goes on by itself" {
            let (mut log, mut it) = (0, 0..8);
            some(&mut log, &mut it, a);
            let (mut copy, mut both) = (it.clone(), (it.clone(), 1).clone());
            some(&mut log, &mut copy, b);
            some(&mut log, &mut both.0, both.1);
            some(&mut log, &mut it, 2);
            rest(rest(rest(log, copy), both.0), it)
        }
        "a clone of an array of them goes on by itself" {
            let (mut log, mut it) = (0, 0..8);
            some(&mut log, &mut it, a);
            let list = [it; 1];
            for copy in list.clone() { log = twice(copy, b); }
            for original in list { log = rest(log, original); }
            log
        }
        "a move keeps the position" {
            let (mut log, mut it) = (0, 0..8);
            some(&mut log, &mut it, a);
            let mut moved = it.rev();
            for i in (&mut moved).take(b as usize) { note(&mut log, i); }
            for i in moved { note(&mut log, i + 100); }
            log
        }
        "`contains` and indexing see what is left" {
            let (mut log, mut it) = (0, 1..8);
            for _ in (&mut it).take(a as usize) {}
            for _ in (&mut it).rev().take(b as usize) {}
            for i in 0..9 { note(&mut log, it.contains(&i) as u32); }
            for &v in &LIST[it] { note(&mut log, v); }
            log
        }
        "an inclusive range that is used up" {
            let (mut log, mut top, mut bottom) = (0, 252..=u8::MAX, 0..=3);
            for _ in (&mut top).take(a as usize) {}
            for _ in (&mut bottom).rev().take(b as usize) {}
            for i in [0, 252, 254, 255] { note(&mut log, top.contains(&i) as u32); }
            for i in top { note(&mut log, i as u32); }
            log ^ LIST[bottom].len() as u32
        }
        "2^64 items, and no end" {
            let (mut log, mut all, mut open) = (0, (0..=u64::MAX).rev(), a..);
            for _ in (&mut all).skip(usize::MAX - a as usize).take(b as usize) {}
            for i in all.take(12) { note(&mut log, i as u32); }
            for _ in (&mut open).step_by(2).take(b as usize) {}
            for i in open.take(2) { note(&mut log, i); }
            log
        }
        "`iter_mut`" {
            let mut list = [1, 2, 3, 4];
            let mut it = list.iter_mut();
            for v in it.by_ref().take(a as usize) { *v += 4; }
            for v in it { *v = 0; }
            list[0] + 10 * list[1] + 100 * list[2] + 1000 * list[3]
        }
    }
}

/// Rules that loop over some adapters of a borrowed iterator until `b` items have come, and then
/// show what is left of it.
macro_rules! leftovers {
    ($test:ident($it:ident, $n:ident) { $($rule:literal { $($chain:tt)* })* }) => {
        rules! {
            fn $test(a, b) {
                items {}
                $($rule {
                    let (mut log, mut seen, mut range, $n) = (0, 0, 1..9u32, a as usize);
                    let $it = &mut range;
                    for _ in { $($chain)* } {
                        seen += 1;
                        if seen == b { break; }
                    }
                    for i in range { note(&mut log, i); }
                    log ^ seen
                })*
            }
        }
    };
}

leftovers! {
    adapters_drop_the_items_that_rusts_do(it, n) {
        "zip drops one from its first side" { it.zip(0..n) }
        "zip drops none from its second side" { (0..n).zip(it) }
        "take stops zip in time" { it.zip(0..n).take(3) }
        "zip from the back trims the longer side" { it.zip(0..n).rev() }
        "zip from the back, with the borrow second" { (0..n).zip(it.take(5)).rev() }
        "skip over zip" { it.zip(0..4).skip(n) }
        "step_by over zip" { it.zip(0..5).step_by(n + 1) }
        "skip drops nothing until it is asked" { it.skip(3).take(n) }
        "skip over take" { it.take(5).skip(n) }
        "skip from the back keeps the front" { it.skip(n).rev() }
        "take from the back drops the tail" { it.take(n).rev() }
        "skip over take from the back" { it.take(n).rev().skip(2) }
        "step_by over take from the back" { it.take(n).rev().step_by(2) }
        "step_by drops before an item" { it.step_by(n + 1).take(2) }
        "step_by from the back" { it.step_by(n + 1).rev().take(2) }
        "skip over step_by" { it.step_by(3).skip(n) }
        "skip over step_by from the back" { it.step_by(2).enumerate().rev().skip(n) }
        "an adapter that is itself used in part" {
            let mut part = it.take(7).step_by(2);
            for _ in (&mut part).take(n % 3) {}
            for _ in (&mut part).rev().take(n / 4) {}
            part
        }
    }
}

#[streamexecutor::kernels]
mod lockstep {
    use streamexecutor::thread::*;

    #[kernel(block = 8)]
    pub fn map(inputs: &[u32], outputs: &mut [u32]) {
        let (mut sum, mut rounds, mut tries) = (0, 0..inputs.len() as u32, 0);
        for (round, _) in rounds.by_ref().zip(0..3) {
            sum += block_max(round);
        }
        for round in rounds {
            match round {
                4 | 4..6 if bump(&mut tries) == block_max(3) => sum += 100,
                _ => sum += block_max(round) * 1000,
            }
        }
        outputs[global_idx().x] = sum + inputs[global_idx().x];
    }

    fn bump(n: &mut u32) -> u32 {
        *n += 1;
        *n
    }
}

#[test]
fn barriers_may_stand_in_loops_over_borrowed_iterators_and_in_repeated_guards() {
    // `zip` drops round 3. The guard fails twice in round 4, and holds in round 5.
    let expected = |input| input + (1 + 2) + 100 + (4 + 6 + 7) * 1000;
    assert_agrees(lockstep::map, expected, &[0, 1, 2, 3, 4, 5, 6, 7]);
}
