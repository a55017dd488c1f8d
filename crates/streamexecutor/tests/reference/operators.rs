//! Operators, and the order in which operands are evaluated.

use crate::harness::{assert_agrees, mapping, pairs, rules};

rules! {
    #[allow(unused_assignments)]
    fn operands_are_evaluated_in_rusts_order(a, b) {
        items {
            use std::ops::{AddAssign, Not, Sub};

            struct Point { x: u32, y: u32, z: u32 }
            struct Pair(u32, u32);

            impl Point {
                fn code(&self) -> u32 { self.x + 100 * self.y + 10_000 * self.z }
                fn plus(self, more: u32) -> u32 { self.x + 100 * more }
                fn grow(&mut self, by: u32) { self.x += by; }
            }

            impl Sub for Pair {
                type Output = u32;
                fn sub(self, other: Pair) -> u32 { self.0 + 100 * other.0 }
            }

            impl Not for Pair {
                type Output = Pair;
                fn not(self) -> Pair { Pair(self.1, self.0) }
            }

            impl AddAssign<u32> for Pair {
                fn add_assign(&mut self, more: u32) { self.1 += more; }
            }

            fn bump(n: &mut u32) -> u32 {
                *n += 1;
                *n
            }

            fn slot(n: &mut u32) -> usize {
                bump(n) as usize % 3
            }

            fn code([x, y, z]: [u32; 3]) -> u32 {
                x + 100 * y + 10_000 * z
            }

            fn three(x: u32, list: [u32; 3], y: u32) -> u32 {
                code([x, list[0], y])
            }

            fn add_at<T: AddAssign + Copy>(list: &mut [T; 3], from: [T; 3], n: &mut u32) {
                list[slot(n)] += from[slot(n)];
            }
        }
        "expr.precedence expr.paren.override-precedence" {
            (1 + a * 2 << 1 & 0x3E ^ b | 64) + (!a as u8 as u32 % 7) * (90 - b - a) + (a < b || a == 9 && b == 0) as u32
        }
        "expr.operand-order.operands-before-primary" { let mut n = a; n + bump(&mut n) * 10 + n * bump(&mut n) * 100 }
        "expr.operand-order.default expr.cmp.behavior" { let mut n = a; (n < bump(&mut n)) as u32 + 2 * (bump(&mut n) == n) as u32 }
        "expr.operand-order.default expr.array.array-behavior" { let mut n = a; code([n, bump(&mut n), n]) }
        "expr.operand-order.default expr.tuple.fields" { let mut n = a; let t = (n, (bump(&mut n),), n); code([t.0, t.1.0, t.2]) }
        "expr.operand-order.default expr.struct.field.intro" {
            let mut n = a;
            Point { z: n, x: bump(&mut n), y: bump(&mut n) }.code()
        }
        "expr.operand-order.default expr.call.intro" {
            let (mut n, mut list) = (a, [b; 3]);
            three(n, list, { list[0] = 50; bump(&mut n) }) + list[0]
        }
        "expr.operand-order.default expr.method.intro" {
            let mut p = Point { x: a, y: 0, z: 0 };
            let by_value = p.plus({ p.x = b; 1 });
            p.grow(p.x);
            let mut n = a;
            by_value + 1000 * p.x + 100_000 * n.max({ n = 20; b })
        }
        "expr.operand-order.default expr.array.index.array" {
            let (mut n, mut grid) = (a, [[1, 2, 3], [4, 5, 6], [7, 8, 9]]);
            let first = grid[slot(&mut n)][slot(&mut n)];
            let mut row = b as usize % 3;
            first + 10 * grid[row][{ grid[row][0] = 0; row = 0; row }]
        }
        "expr.operand-order.default expr.range.behavior" {
            let (mut n, list) = (a as usize % 2, [1, 2, 3, 4]);
            list[n..{ n += 2; n }].len() as u32
        }
        "expr.operator.trait expr.overload" { let mut p = Pair(a, b); p - { p = !p; p } }
        "expr.array.repeat-non-const expr.array.repeat-behavior" {
            let mut n = a;
            let list = [bump(&mut n); 3];
            code(list) + 1_000_000 * n
        }
        "expr.struct.update.fields" {
            let mut base = Point { x: a, y: b, z: 1 };
            Point { x: bump(&mut base.y), ..base }.code()
        }
        "expr.struct.update.intro expr.struct.tuple-field expr.struct.field.named" {
            let (mut n, z) = (a, b);
            let p = Pair { 1: bump(&mut n), ..Pair(bump(&mut n), bump(&mut n)) };
            Point { x: p.0, y: p.1, z }.code()
        }
        "expr.bool-logic.conditional-evaluation" {
            let mut log = 0;
            let lazy = note(&mut log, a) > 3 && note(&mut log, b) > 3 || note(&mut log, 1) > a;
            let eager = (note(&mut log, a) > 3) & (note(&mut log, 2) > b);
            log ^ lazy as u32 ^ 2 * eager as u32
        }
        "expr.assign.evaluation-order" {
            let (mut n, mut list) = (a, [0; 3]);
            list[slot(&mut n)] = bump(&mut n);
            list[slot(&mut n)] = n;
            code(list)
        }
        "expr.assign.result expr.compound-assign.result" { let mut n = 0; let ((), ()) = (n = a, n += b); n }
        "expr.assign.destructuring-order expr.assign.behavior-destructuring" {
            let (mut n, mut list) = (a, [0; 3]);
            (list[slot(&mut n)], n, list[slot(&mut n)]) = (bump(&mut n), b, n);
            code(list)
        }
        "expr.assign.destructure.intro expr.assign.destructure.repeat-ident" {
            let (mut list, mut n) = ([a, b, 7], 0);
            [list[2], list[0], list[1]] = list;
            (n, n) = (a, b);
            code(list) + 1_000_000 * n
        }
        "expr.assign.destructure.assignee expr.assign.destructure.discard-value expr.placeholder.intro" {
            let (mut x, mut y, mut z, mut n) = (0, 0, 0, a);
            Point { y: x, .. } = Point { x: 1, y: a, z: 2 };
            (_, Pair(.., y), [z, ..]) = (bump(&mut n), Pair(3, b), [n, 4]);
            _ = bump(&mut n);
            code([x, y, z + n])
        }
        "expr.compound-assign.primitives" {
            let (mut n, mut list) = (a, [1; 3]);
            list[slot(&mut n)] += bump(&mut n);
            n *= bump(&mut n);
            code(list) + 1_000_000 * n
        }
        "expr.compound-assign.trait" {
            let (mut n, mut list) = (a, [Pair(0, 0); 3]);
            list[slot(&mut n)] += bump(&mut n);
            code([list[0].1, list[1].1, list[2].1])
        }
        "expr.compound-assign.operand-order" { let (mut n, mut list) = (a, [0; 3]); add_at(&mut list, [1, 2, 3], &mut n); code(list) }
    }
}

rules! {
    fn operators_mean_what_they_do_in_rust(a, b) {
        items {
            #[derive(PartialEq)]
            struct Reading { value: f32, flags: [u16; 2] }
        }
        "expr.negate.results" { (-(a as i32) ^ !(b as i32)) as u32 ^ !(a > b) as u32 ^ (-(a as f32)).to_bits() }
        "expr.arith-logic.behavior" { let (x, y) = (a as i32 - 5, 2 * b as i32 - 7); (x / y * 100 + x % y) as u32 }
        "expr.arith-logic.behavior" { (-100i8 >> (a % 8)) as u8 as u32 + 256 * (200u8 >> (b as i64 % 8)) as u32 }
        "expr.arith-logic.behavior" { ((a as f32 - 5.5) % (b as f32 + 0.75)).to_bits() }
        "expr.arith-logic.behavior" { let (x, y) = (a > 2, b > 2); (x & y) as u32 + 2 * (x | y) as u32 + 4 * (x ^ y) as u32 }
        "expr.cmp.behavior" { let (x, y) = (a > 2, b > 2); (x < y) as u32 + 2 * (x >= y) as u32 + 4 * ((a as i8 - 4) <= b as i8) as u32 }
        "expr.cmp.behavior" {
            let x = if a > 3 { f32::NAN } else { -0.0 };
            let reading = Reading { value: x, flags: [b as u16; 2] };
            (x != x) as u32 + 2 * (x >= 0.0) as u32 + 4 * (reading == Reading { value: 0.0, flags: [1, 1] }) as u32
        }
        "expr.cmp.place expr.implicit-borrow.application" {
            let list = [1, 2, 1, 2, 3];
            (list[..a as usize % 3] == list[2..2 + b as usize % 3]) as u32 + 2 * ((a, [b]) != (1, [2])) as u32 + 4 * (&a < &b) as u32
        }
    }
}

mapping! {
    #[streamexecutor::kernels]
    mod panicking([i8; 2]) -> i8 {
        pub fn results([a, b]: [i8; 2]) -> i8 {
            // expr.array.index.const patterns.wildcard.no-binding: the index is checked though
            // nothing is read.
            let _ = [0; 200][a as u8 as usize % 201];
            // statement.expr.intro expr.operator.int-overflow.div
            _ = a % (b | 1);
            a / b
        }
    }
}

#[test]
fn what_panics_in_rust_faults_even_if_its_value_is_not_used() {
    assert_agrees(panicking::map, panicking::results, &pairs(&[i8::MIN, -56, -2, -1, 0, 7]));
}

mapping! {
    #[streamexecutor::kernels]
    mod overflowing([i8; 2]) -> [i8; 6] {
        pub fn results([a, b]: [i8; 2]) -> [i8; 6] {
            [a + b, a - b, a * b, -a, a << b, a >> b]
        }
    }
}

/// expr.operator.int-overflow.binary-arith expr.operator.int-overflow.unary-neg
/// expr.operator.int-overflow.shift. The tests have overflow checks, so the judge spells it out.
#[test]
fn overflow_wraps_as_in_a_release_build() {
    let in_release = |[a, b]: [i8; 2]| {
        let (sum, difference, product) = (a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b));
        let (left, right) = (a.wrapping_shl(b as u32), a.wrapping_shr(b as u32));
        [sum, difference, product, a.wrapping_neg(), left, right]
    };
    assert_eq!(overflowing::results([5, 2]), in_release([5, 2]));
    assert_agrees(overflowing::map, in_release, &pairs(&[i8::MIN, -3, 0, 8, 9, 100, i8::MAX]));
}
