//! Enums, closures, traits, references and the library, as programs combine them.

use crate::harness::{assert_agrees, mapping, pairs, rules};

rules! {
    fn enums_closures_and_traits(a, b) {
        items {
            use std::cmp::Ordering;
            use std::num::Wrapping;

            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
            #[repr(i8)]
            enum Level { Low = -2, #[default] Middle, High = 40 }

            enum Either<L, R> { Left(L), Right { value: R }, Neither }

            struct Odd(u32);
            struct Failure(u32);

            impl From<Odd> for Failure {
                fn from(Odd(n): Odd) -> Self { Failure(n + 100) }
            }

            fn halved(n: u32) -> Result<u32, Odd> {
                if n % 2 == 0 { Ok(n / 2) } else { Err(Odd(n)) }
            }

            fn both(a: u32, b: u32) -> Result<u32, Failure> {
                Ok(halved(a)? * 10 + halved(b)?)
            }

            fn counter(mut next: u32) -> impl FnMut(u32) -> u32 {
                move |step| { next += step; next }
            }

            trait Named { const ID: u32; }

            trait Shape: Named {
                type Size: Into<u32>;
                fn size(&self) -> Self::Size;
                fn score(&self) -> u32 { Self::ID + self.size().into() }
            }

            struct Row<'a, T, const N: usize>(&'a [T; N]);

            impl<T, const N: usize> Named for Row<'_, T, N> { const ID: u32 = 7 * N as u32; }

            impl<T: Copy + Into<u32>, const N: usize> Shape for Row<'_, T, N> {
                type Size = T;
                fn size(&self) -> T { self.0[N - 1] }
            }

            struct Bits(u32);

            impl Iterator for Bits {
                type Item = u32;
                fn next(&mut self) -> Option<u32> {
                    let lowest = (self.0 != 0).then(|| self.0.trailing_zeros())?;
                    self.0 &= self.0 - 1;
                    Some(lowest)
                }
            }

            impl FromIterator<u32> for Bits {
                fn from_iter<I: IntoIterator<Item = u32>>(items: I) -> Self {
                    Bits(items.into_iter().fold(0, |set, bit| set | 1 << bit))
                }
            }

            impl Bits {
                fn above(&self, least: u32) -> impl Iterator<Item = u32> + '_ {
                    (least..32).filter(|bit| self.0 >> bit & 1 == 1)
                }
            }

            fn digest(items: impl Iterator<Item = u32>) -> u32 {
                items.fold(17, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
            }

            mod nested {
                pub(super) const fn cube(n: u32) -> u32 { n * n * n }

                pub struct Inner { pub len: u32 }
                pub struct Outer { len: u32, inner: Inner }

                pub fn outer(len: u32) -> Outer {
                    let outer = Outer { len, inner: Inner { len: 0 } };
                    Outer { inner: Inner { len: outer.len + 50 }, ..outer }
                }

                impl std::ops::Deref for Outer {
                    type Target = Inner;
                    fn deref(&self) -> &Inner { &self.inner }
                }
            }
        }
        "items.enum.discriminant expr.as.enum" {
            let level = [Level::Low, Level::default(), Level::High][a as usize % 3];
            (level as i32 * 3 + level.cmp(&Level::Middle) as i32) as u32 ^ b
        }
        "patterns.tuple-struct patterns.struct" {
            let either = match a.cmp(&b) {
                Ordering::Less => Either::Left((a as u8, true)),
                Ordering::Greater => Either::Right { value: [a, b] },
                Ordering::Equal => Either::Neither,
            };
            match either { Either::Left((n, _)) => n.into(), Either::Right { value: [x, y] } => x * y + 50, Either::Neither => 999 }
        }
        "expr.try" { both(a, b).unwrap_or_else(|Failure(n)| n) }
        "expr.if.chains" { if let Some(gap) = a.checked_sub(b) && let Ok(small) = i8::try_from(gap * 30) && small > 0 { small as u32 } else { 1 } }
        "type.closure.capture" {
            let (mut total, mut count) = (a, counter(b));
            let mut add = |n| total += count(n);
            add(1);
            add(2);
            let copied = move || total;
            total += 1000;
            copied() + total
        }
        "expr.closure.syntax" { (|n| if a < n { a } else { n } * 3)(b) }
        "type.fn-pointer" {
            let table: [fn(u32, u32) -> u32; 3] = [u32::wrapping_sub, u32::max, |x, y| x * y];
            table[b as usize % 3](a, b)
        }
        "items.traits" { Row(&[1, a as u8]).score() + Row(&[2, 3, b]).score() * 100 }
        "an iterator of the user's" {
            let mut bits = Bits(a * 0x1357 + b);
            let first = digest(bits.by_ref().take(2));
            first ^ digest(bits.above(6)) ^ bits.map(|bit| 31 - bit).collect::<Bits>().0
        }
        "adapters" {
            let rows = [[a, 2], [3, b], [a, b]];
            let evens = rows.iter().flatten().copied().filter(|n| n % 2 == 0);
            digest(evens.chain(0..b).scan(0, |sum, n| { *sum += n; Some(*sum) }).skip_while(|&n| n < 3))
                ^ rows.iter().map(|row| row[0]).rev().position(|n| n == 3).map_or(9, |at| at as u32)
                ^ rows.iter().max_by_key(|row| row[0] + row[1]).map_or(0, |row| row[0])
        }
        "items.mod items.fn.const expr.block.const" { nested::cube(a) + const { nested::cube(3) } }
        "expr.field.autoref-deref, past a private field" { nested::outer(a).len }
        "Wrapping" { (Wrapping(a) - Wrapping(b) * Wrapping(0x8000_0001) << 33).0 }
    }
}

rules! {
    fn references_slices_and_numbers(a, b) {
        items {
            fn first_above(list: &mut [u32], least: u32) -> Option<&mut u32> {
                for item in list {
                    if *item > least { return Some(item); }
                }
                None
            }

            fn digest(items: &[u32]) -> u32 {
                items.iter().fold(0, |hash: u32, item| hash.wrapping_mul(31) ^ item)
            }
        }
        "a reference that a branch chooses" {
            let (mut x, mut list) = (1, [2, 3]);
            *if a < b { &mut x } else { &mut list[a as usize % 2] } += 10;
            x * 1000 + digest(&list)
        }
        "one that is returned early" {
            let mut list = [1, 8, 3, 5];
            first_above(&mut list, a).into_iter().for_each(|item| *item = b);
            digest(&list)
        }
        "two that are swapped" {
            let (mut even, mut odd) = ([a, 1, 2], [0; 3]);
            let (mut from, mut to) = (&mut even, &mut odd);
            for _ in 0..b {
                *to = [from[1], from[2], from[0] + from[1]];
                std::mem::swap(&mut from, &mut to);
            }
            digest(from) + digest(&odd)
        }
        "patterns.slice" {
            let (list, mut log) = ([a, 7, b, 2, 9], 0);
            let mut rest = &list[a as usize % 3..];
            while let [first, middle @ .., last] = rest {
                note(&mut log, first * last);
                rest = middle;
            }
            log + rest.len() as u32
        }
        "destructors.scope.const-promotion" {
            let (mut latest, mut log): (&[u32], _) = (&[], 0);
            for len in 0..b as usize % 4 {
                note(&mut log, digest(latest));
                latest = &[3, 1, 4][..len];
            }
            log
        }
        "reordering" {
            let mut list: [u32; 23] = std::array::from_fn(|i| (i as u32 * (a + 3) + b) % 17);
            list[b as usize..].sort_unstable_by(|x, y| y.cmp(x));
            list.rotate_left(a as usize);
            list.copy_within(2..9, b as usize);
            digest(&list) + list.as_chunks::<4>().1[0]
        }
        "splitting" {
            let (mut list, mut log) = ([a, 2, 3, b, 5, 3], 0);
            let is_cut = |n: &u32| n % 3 == 0;
            for part in list.split(is_cut).rev().chain(list.rsplitn(b as usize, is_cut)).chain(list.split_inclusive(is_cut)) {
                note(&mut log, digest(part));
            }
            list.splitn_mut(2, is_cut).for_each(<[u32]>::reverse);
            log ^ digest(&list)
        }
        "a table of tuples" {
            const STEPS: &[(i32, bool)] = &[(-1, true), (4, false), (9, true)];
            STEPS.iter().skip(a as usize % 3).filter(|step| step.1).map(|step| step.0).sum::<i32>() as u32
        }
        "searching" {
            let list = [1, 3, 4, 9];
            list.binary_search(&a).unwrap_or_else(|at| at + 10) as u32 + list.get(b as usize).map_or(500, |n| n * 20)
        }
        "128 bits" {
            let wide = (u128::MAX / (a as u128 + 3)).wrapping_mul(b as u128 + 1).rotate_left(a * 9);
            (wide.isqrt() % 1_000_003) as u32 ^ (wide as i128 >> 100) as u32 ^ wide.to_le_bytes()[9] as u32
        }
        "text" {
            let symbol = char::from(b"aZ3 _\n~xQ9"[a as usize]);
            symbol.to_ascii_uppercase() as u32 + symbol.to_digit(16).unwrap_or(77) * 256 + "añ€".chars().nth(b as usize).map_or(0, u32::from)
        }
        "ordering floats" {
            let list = [f32::NAN, -0.0, 0.0, -1.5];
            let (x, y) = (list[a as usize % 4], list[b as usize % 4]);
            (x.total_cmp(&y) as i32 * 10 + x.partial_cmp(&y).map_or(5, |order| order as i32)) as u32
        }
        "f16 and bf16" {
            use streamexecutor::half::{bf16, f16};
            let (x, y) = (f16::from_f32(a as f32 / 3.0), bf16::from_f32(b as f32 / 7.0));
            u32::from((x * x - x / f16::from_f32(1.7)).to_bits()) << 16 | u32::from((-y * y + y).to_bits())
        }
        "Complex" {
            let z = num_complex::Complex::new(a as f32 + 0.5, -(b as f32));
            let w = (z * z.conj() + z.powu(3) - 2.0) / z;
            w.re.to_bits() ^ w.im.to_bits().rotate_left(7)
        }
    }
}

mapping! {
    #[streamexecutor::kernels]
    mod panics([u8; 2]) -> u8 {
        pub fn results([way, n]: [u8; 2]) -> u8 {
            let mut list = [5_u8, 6, 7];
            match way {
                0 => n.checked_sub(2).unwrap(),
                1 => list.iter().copied().find(|&item| item == n + 5).expect("an item"),
                2 => { list.rotate_left(n.into()); list[0] }
                3 => <[u8; 2]>::try_from(&list[..usize::from(n).min(3)]).unwrap()[1],
                _ => (100 / u128::from(n)) as u8,
            }
        }
    }
}

#[test]
fn the_library_faults_where_rusts_panics() {
    assert_agrees(panics::map, panics::results, &pairs(&[0, 1, 2, 3, 4]));
}

rules! {
    fn effects_run_as_often_as_in_the_standard_library(a, b) {
        items {
            struct Counted(u32);

            impl Clone for Counted {
                fn clone(&self) -> Self { Counted(self.0 + 1) }
            }

            fn twin<T: Clone>(original: &T) -> T { original.clone() }
        }
        "a generic clone" { twin(&Counted(a)).0 }
        "fill" { let mut list = [Counted(0); 3]; list.fill(Counted(a)); list[b as usize % 3].0 }
        "cloned" { [Counted(a), Counted(b), Counted(5)].iter().cloned().skip(b as usize % 2).fold(0, |all, it| all * 16 + it.0) }
        "what is left behind `take`" {
            let (list, mut log) = ([a, 1, 2, 3, 4, b], 0);
            let mut rest = list.iter();
            for item in rest.by_ref().take(a as usize).copied().rev().skip(b as usize) { note(&mut log, item); }
            for &item in rest { note(&mut log, item + 100); }
            log
        }
    }
}
