//! `match`, and above all its guards.

use crate::harness::{assert_agrees, mapping, rules};

rules! {
    #[allow(unreachable_patterns, unreachable_code, unused_parens, overlapping_range_endpoints)]
    fn guards_run_when_and_as_often_as_in_rust(a, b) {
        items {
            struct Pair { x: u32, y: [u32; 2] }

            fn bump(n: &mut u32) -> u32 {
                *n += 1;
                *n
            }

            fn first_above(limit: u32, value: u32) -> u32 {
                let mut n = 0;
                match value {
                    0..5 | 2..9 | _ if { if bump(&mut n) > limit { return n; } false } => 50,
                    _ => 100 + n,
                }
            }
        }
        "expr.match.scrutinee-value" {
            let mut n = a;
            match bump(&mut n) { 1 => 7, 2 | 3 => 8, v if bump(&mut n) > 7 => v, v => v + n }
        }
        "expr.match.or-pattern expr.match.pattern-vars" {
            let v = 100;
            match a { 0 | 9 => v, v @ (1 | 2) => v, 2..=4 => 3, _ => v + 1 }
        }
        "expr.match.guard.behavior" {
            let mut log = 0;
            let arm = match a {
                0 | 1 if note(&mut log, 1) > b => 1,
                1..5 if note(&mut log, 4) > b => 2,
                _ if note(&mut log, 7) > b => 3,
                _ => 4,
            };
            log * 10 + arm
        }
        "expr.match.guard.next" {
            let mut n = 0;
            let arm = match (a, b) { (3, _) | (_, 3) | (..5, ..5) if bump(&mut n) > 2 => 10, _ => 20 };
            arm + n
        }
        "expr.match.guard.next" { let mut n = 0; match a { _ | _ | 1 if bump(&mut n) > b => n, _ => n + 10 } }
        "expr.match.guard.next" { let mut n = 0; match a { 1 | 1 | 2 if bump(&mut n) > b => n, _ => n + 10 } }
        "expr.match.guard.next" { first_above(b, a) }
        "expr.match.guard.next" {
            let mut n = 0;
            matches!(a, 1..4 | 3.. | 3 if bump(&mut n) > b) as u32 + 2 * n
        }
        "patterns.behavior.nested-or-patterns" {
            let mut n = 0;
            match (a, b) { (1 | ..4 | _, 2.. | (3 | 3..6)) if bump(&mut n) > 7 => n + 50, _ => n }
        }
        "patterns.behavior.nested-or-patterns" {
            let mut n = 0;
            match &(Pair { x: a, y: [b, a] }) {
                Pair { x: x @ (0..4 | 2..), y: [_ | _, 1 | 0..3] } if bump(&mut n) > 2 + *x => n + 50,
                &Pair { y: [3 | 2.., ..], .. } | _ if bump(&mut n) > 4 => n + 100,
                _ => n,
            }
        }
        "expr.match.guard.next" {
            let mut seen = [0; 3];
            match a {
                0 => 1, 1 => 2, 2 => 3, 10 => 4, 11 => 5, 12 => 6, 13 => 7, 14 => 8,
                3.. | 5.. | 9 if bump(&mut seen[b as usize % 3]) > 2 => 9,
                _ => 10 + seen[0] + 4 * seen[1] + 16 * seen[2],
            }
        }
        "expr.match.guard.next" {
            let mut n = 0;
            for i in 0..4 {
                match i { 1 | 0..3 if { if bump(&mut n) == a { continue; } if n == b { break; } false } => {} _ => n += 2 }
            }
            n
        }
        "expr.match.scrutinee-place" {
            let mut s = (a, 0);
            match s { (k, _) if bump(&mut s.1) > b => k, (_, j) => j + 10 }
        }
        "expr.match.scrutinee-place" {
            let mut n = a;
            match n { _ if bump(&mut n) > 8 => 0, _ if { n *= 2; n < b } => 1, v => v + 10 }
        }
        "expr.match.scrutinee-place" {
            let mut p = Pair { x: a, y: [b, 1] };
            match p {
                Pair { x: 1..4 | 3, .. } if bump(&mut p.y[1]) > 5 => 0,
                Pair { y, x } => y[0] + 10 * y[1] + 100 * x,
            }
        }
        "expr.match.scrutinee-place" {
            let (mut list, mut at) = ([(a, 1), (b, 2)], 0);
            match list[at] {
                (3, _) => 0,
                _ if { list[0].1 = 7; at = 1; false } => 1,
                (x, y) => x + 10 * y + 100 * at as u32,
            }
        }
        "expr.match.scrutinee-place" {
            let mut s = (a, 0);
            match s {
                (0, _) => 1, (1, _) => 2, (10, _) => 3, (11, _) => 4, (12, _) => 5, (13, _) => 6,
                (_, _) if bump(&mut s.1) > b => 7,
                (5, j) => 20 + j,
                (_, j) => 30 + j,
            }
        }
        "expr.match.scrutinee-value" {
            let mut s = (a, 0);
            match { s } { _ if bump(&mut s.1) > b => 1, (_, j) => j + 10 * s.1 }
        }
        "expr.match.guard.bound-variables expr.match.guard.shared-ref" {
            match (a, &b) { (x, y) if x > *y => x - y, (x, &y) if x == y => 20, (_, y) => 30 + y }
        }
        "expr.match.guard.value expr.match.pattern-var-binding" {
            let mut s = (a, b);
            let copy = match s { (mut x, _) if x > 4 => { x += 1; x } (_, ref mut y) if *y > 2 => { *y += 1; 0 } _ => 50 };
            copy + 100 * s.0 + 1000 * s.1
        }
        "expr.match.diverging expr.match.type" {
            'done: { let v: u32 = match a { 0 => break 'done 5, 1 => match break 'done 6 { _ => 0 }, _ => b }; v + 10 }
        }
    }
}

mapping! {
    #[streamexecutor::kernels]
    mod dividing(u32) -> u32 {
        fn set(cell: &mut u32, value: u32) -> bool {
            *cell = value;
            false
        }

        // expr.match.guard.behavior: a guard whose pattern does not match cannot panic.
        pub fn results(n: u32) -> u32 {
            let mut cells = [n, 0];
            match cells[1] {
                _ if set(&mut cells[1], n + 1) => 0,
                v => match v {
                    2.. if 60 / (v - 5) > 9 => 1,
                    _ if 60 / (v ^ 6) > 9 => 2,
                    _ => v,
                },
            }
        }
    }
}

#[test]
fn a_guard_faults_only_if_it_is_reached() {
    assert_agrees(dividing::map, dividing::results, &[0, 4, 5, 6, 40]);
}
