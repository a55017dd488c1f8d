//! Places against values, copies against aliases, and temporaries.

use crate::harness::rules;

rules! {
    #[allow(const_item_mutation, unused_braces, unused_parens)]
    fn a_write_reaches_the_places_that_it_does_in_rust(a, b) {
        items {
            const TABLE: [u32; 3] = [1, 2, 3];
            static FIXED: [u32; 3] = [4, 5, 6];

            struct Counter { n: u32, list: [u32; 2] }

            impl Counter {
                fn bump(&mut self) -> u32 {
                    self.n += 1;
                    self.n
                }

                fn last(&mut self) -> &mut u32 { &mut self.list[1] }
            }

            struct Word(u32, [u32; 2]);

            impl Clone for Word {
                fn clone(&self) -> Word { Word(self.0, self.1) }
            }

            struct Odd(u32);

            impl Clone for Odd {
                fn clone(&self) -> Odd { Odd(self.0 + 1) }
            }

            fn counter(n: u32) -> Counter {
                Counter { n, list: [n; 2] }
            }

            fn code([x, y, z]: [u32; 3]) -> u32 {
                x + 100 * y + 10_000 * z
            }

            fn changed(mut list: [u32; 3], ref mut n: u32) -> u32 {
                *n += 1;
                list[1] = *n;
                code(list)
            }
        }
        "expr.move.copy" {
            let mut list = [a, b, 1];
            let (before, mut copy) = (list, list);
            list[0] = 20;
            copy[1] = 30;
            code([before[0], list[1], copy[0]]) + changed(list, a) + list[1]
        }
        "expr.move.intro" {
            let (mut list, mut log) = ([a, b], 0);
            let mut previous = list;
            for _ in 0..3 {
                let now = list;
                list = [now[1] + previous[0], list[0]];
                previous = now;
                note(&mut log, now[0]);
            }
            log
        }
        "expr.array.repeat-copy" {
            let mut row = [a; 2];
            let mut grid = [row; 3];
            row[0] = 20;
            grid[b as usize % 3][0] += 1;
            code([grid[0][0], grid[1][0], row[0]])
        }
        "expr.array.repeat-const-item" { let mut grid = [TABLE; 2]; grid[0][1] = a; code([grid[0][1], grid[1][1], TABLE[1]]) }
        "expr.place-value.place-expr-kinds expr.field.mut expr.deref.mut expr.tuple-index.result expr.array.index.zero-index" {
            let mut t = (counter(a), 0);
            t.0.list[0] += 10;
            *t.0.last() += b;
            *&mut t.1 = 5;
            code([t.0.list[0], t.0.list[1], t.1])
        }
        "expr.paren.place-or-value" { let mut c = counter(a); (c).bump(); ((c.list))[0] = b; (c.n) += 1; code([c.n, c.list[0], 0]) }
        "expr.block.value expr.place-value.value-expr-kinds" {
            let c = counter(a);
            let moved = { c }.bump() + (if b > 3 { c } else { counter(b) }).bump() + (c,).0.bump();
            *&mut { c.n } = 50;
            code([moved, c.n, 0])
        }
        "expr.block.value" { let mut list = [a, b]; ({ list })[{ list[0] = 20; 0 }] + list[0] }
        "expr.path.place expr.path.const" {
            TABLE[0] = a;
            let lent = &mut TABLE;
            lent[1] = b;
            code([TABLE[0], lent[1] + TABLE[1], FIXED[a as usize % 3] + u32::BITS])
        }
        "expr.temporary expr.mut.valid-places expr.operator.borrow.temporary" {
            let mut log = 0;
            for _ in 0..2 {
                let (n, c) = (&mut 5, &mut counter(a));
                *n += c.bump();
                note(&mut log, *n + c.bump() + counter(b).bump());
            }
            log
        }
        "expr.place-value.place-context" {
            let mut c = counter(a);
            let Counter { ref mut n, .. } = c;
            *n += 1;
            if let [_, ref mut last @ 2..6] = c.list { *last = 0; }
            code([c.n, c.list[1], 0])
        }
        "expr.temporary patterns.ident.ref" {
            let ref mut list = [a, b, 0];
            list[2] = 7;
            let mut total = match counter(a).n { ref mut n => { *n += 1; *n } };
            for ref mut i in 0..3 { *i *= 2; total += *i; }
            code(*list) + 1_000_000 * total
        }
        "expr.operator.borrow.result expr.operator.borrow.mut expr.deref.result" {
            let (mut list, mut at) = ([1, 2, 3], a as usize % 3);
            let element = &mut list[at];
            at = b as usize % 3;
            **&mut &mut *element += 10;
            code(list) + list[at]
        }
        "expr.field.autoref-deref expr.field.borrow expr.array.index.trait expr.method.autoref-deref" {
            let mut c = counter(a);
            let (n, list) = (&mut c.n, &&c.list);
            *n += list[1] + b;
            (&mut &mut c).bump() + (&&&c).list[0]
        }
        "expr.array.index.trait" {
            let mut list = [1, 2, 3, 4, 5, 6];
            let (front, back) = list[1..][..4].split_at_mut(a as usize % 4);
            front.fill(b);
            back.reverse();
            back.swap(0, back.len() - 1);
            code([list[1], list[3], list[4]])
        }
        "`mem::swap` and `mem::replace` of arrays" {
            let (mut x, mut y) = ([a, 1, 2], [b, 3, 4]);
            std::mem::swap(&mut x, &mut y);
            let old = std::mem::replace(&mut x, y);
            y[0] = 20;
            code([old[0], x[0], y[0]])
        }
        "a `clone` of one's own" {
            let mut words = [Word(a, [1, 2]); 2].clone();
            words.fill((Word(b, [3, 4]), 0).clone().0);
            let mut sum = Odd(a).clone().0;
            for word in words.iter().cloned() { sum += word.0 + word.1[1]; }
            sum
        }
    }
}

rules! {
    #[allow(unused_parens, unused_assignments, unreachable_code, unused_mut)]
    fn aggregates_are_built_in_order(a, b) {
        items {
            #[derive(PartialEq, Eq)]
            struct Cell { x: u32, y: u32 }

            const ORIGIN: Cell = Cell { x: 0, y: 0 };
            const PAIR: (u32, u32) = (1, 2);
            const ROW: [u32; 2] = [3, 4];

            fn noted(log: &mut u32, n: u32) -> Cell { Cell { x: note(log, n), y: note(log, n + 1) } }
        }
        "expr.array.repeat-operand" { let mut log = 0; let x = [note(&mut log, a); 3]; log + x[2] }
        "expr.array.length-operand" { [a; ROW[1] as usize + 1].len() as u32 }
        "expr.struct.update" { let mut log = 0; let c = Cell { y: note(&mut log, b), ..noted(&mut log, a) }; log + c.x * 7 + c.y }
        "expr.tuple.unary-tuple-restriction expr.tuple.unit expr.tuple.value" { let (one, (), two) = ((a,), (), (b)); one.0 * 10 + two }
        "expr.tuple-index.index-name-operand" { ((a, b), 3).0.1 }
        "expr.assign.destructure.irrefutable expr.placeholder.lhs-assignment-only" { let (mut x, mut log) = (0, 0); Cell { y: x, x: _ } = noted(&mut log, a); _ = note(&mut log, b); log + x }
        "expr.compound-assign.no-value" { let mut n = a; let () = (n += b); n }
        "expr.block.attributes.inner-attributes expr.match.attributes.outer" { { #![allow(unused)] match a { #[allow(unused)] 1 => b, _ => 0 } } }
        "expr.loop.infinite.diverging" { let n: u32 = 'out: { loop { break 'out a; }; }; n }
        "patterns.const.structural-equality" { match (Cell { x: a, y: b }) { ORIGIN => 1, _ => 2 } }
        "patterns.const.structural-equality patterns.path.refutable" { matches!((a, b), PAIR) as u32 + matches!([a, b], ROW) as u32 * 10 }
        "patterns.slice.refutable-slice" { match [a, b, 3] { [1, ..] => 1, [.., 2, _] => 2, _ => 3 } }
    }
}
