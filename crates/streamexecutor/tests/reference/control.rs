//! Blocks, statements, branches and loops.

use crate::harness::rules;

rules! {
    #[allow(unreachable_code, unused_labels, irrefutable_let_patterns, unused_unsafe)]
    fn control_goes_where_it_does_in_rust(a, b) {
        items {
            fn early(log: &mut u32, a: u32) -> u32 {
                for i in 0..4 {
                    if i == a { return note(log, i); }
                }
                note(log, 5) + if a > 5 { return 6 } else { note(log, 7) }
            }

            fn never_called(log: &mut u32, a: u32) -> u32 {
                note(log, 1) + note(log, { return a; })
            }

            fn doubled<const N: u32>() -> u32 {
                const { N * 2 }
            }
        }
        "expr.block.sequential-evaluation expr.block.evaluation expr.block.result" {
            let mut log = 0;
            let value = { note(&mut log, a); note(&mut log, b); note(&mut log, 3) };
            log + value
        }
        "expr.block.namespace statement.let.scope statement.item.scope" {
            let x = a;
            let y = { let x = x + INNER; const INNER: u32 = 10; let x = x * 2; x };
            x + 100 * y
        }
        "expr.block.value-no-trailing-expr expr.block.value-diverges-no-trailing-expr expr.block.diverging" {
            'out: { let mut n = b; let () = { note(&mut n, 1); }; let v: u32 = if a > 3 { break 'out 1; } else { n }; v + 2 }
        }
        "expr.block.const.intro expr.block.const.generic-params expr.block.unsafe.intro" {
            // SAFETY: the block only reads a variable.
            doubled::<4>() + const { [1, 2, 3] }[a as usize % 3] + unsafe { b }
        }
        "statement.expr.restriction-semicolon" { let r = &a; if b > 3 {} *r + 1 }
        "statement.let.intro statement.let.inference" {
            let (x, y);
            if a > b { (x, y) = (a, 1); } else { y = 2; x = b; }
            x + 10 * y
        }
        "statement.let.behavior" {
            let mut log = 0;
            for i in 0..4 {
                let (2..6, v) = (note(&mut log, a + i), b) else { note(&mut log, 50); continue };
                note(&mut log, v);
            }
            log
        }
        "expr.if.condition-true expr.if.else-if expr.if.else expr.if.result" {
            let mut log = 0;
            let arm = if note(&mut log, a) > 6 { 1 } else if note(&mut log, b) > 6 { 2 } else { note(&mut log, 3) };
            if a == b { log += 1000 }
            log * 4 + arm
        }
        "expr.if.diverging" { 'out: { if { if a > 3 { break 'out 1; } b > 3 } { break 'out 2 } else { break 'out 3 } } }
        "expr.if.let.intro expr.if.let.or-pattern" {
            let v = 50;
            if let (1 | 3, v) = (a, b) { v } else if let [0, _] | [_, 0] = [a, b] { v } else { 20 }
        }
        "expr.loop.infinite.intro expr.loop.infinite.break expr.loop.break-value.intro expr.loop.break-value.type" {
            let mut n = a;
            let pair = loop { n += 2; if n % 5 == 0 { break [n, 1]; } if n > b + 4 { break [2, n]; } };
            pair[0] + 100 * pair[1]
        }
        "expr.loop.while.repeat expr.loop.while.exit expr.loop.continue.while" {
            let (mut log, mut n) = (0, 0);
            while note(&mut log, n) < a { n += 1; if n == b { continue; } note(&mut log, 20); }
            log
        }
        "expr.loop.while.let.intro expr.loop.while.let.desugar expr.loop.while.let.or-pattern" {
            let (mut state, mut log) = ((a, b), 0);
            while let (1..3 | 5, v) = state { state = (state.0 + 1, v + 2); note(&mut log, v); }
            log
        }
        "expr.loop.break.intro expr.loop.break.label expr.loop.continue.for expr.loop.continue.label expr.loop.label.control-flow" {
            let mut log = 0;
            'rows: for row in 0..4 {
                for column in 0..4 {
                    if column == a { continue 'rows; }
                    if row * column == b + 2 { break 'rows; }
                    if column > row { break; }
                    if column == 1 { continue; }
                    note(&mut log, row * 4 + column);
                }
                note(&mut log, 20);
            }
            log
        }
        "expr.loop.block-labels.intro expr.loop.block-labels.type expr.loop.break-value.implicit-value" {
            let mut n = 0;
            'outer: { n += 'inner: { if a > 4 { break 'outer; } if b > 4 { break 'inner 1; } 2 }; n += 10; }
            n
        }
        "expr.loop.break.diverging expr.loop.continue.diverging expr.loop.break-value.diverging" {
            let mut log = 0;
            for i in 0..5 {
                log += [note(&mut { i }, 1), if i == a { continue } else { i }, if i == b { break } else { 2 }][1];
            }
            'out: loop { loop { break break 'out log; } }
        }
        "expr.return.behavior expr.call.convergence" { let mut log = 0; early(&mut log, a) + 10 * log }
        "expr.return.diverging" { let mut log = 0; never_called(&mut log, a) + 10 * log }
    }
}
