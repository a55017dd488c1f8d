//! What patterns match, and what they bind.

use crate::harness::rules;

rules! {
    fn patterns_match_and_bind_as_in_rust(a, b) {
        items {
            #[derive(PartialEq)]
            struct Point { x: u32, y: u32 }
            struct Triple(u32, u32, Point);

            impl Point {
                const UNIT: Point = Point { x: 1, y: 1 };
                const SIDE: u32 = 4;
            }

            const LOW: i32 = -2;
            const PAIR: (u32, bool) = (2, true);
            const ROW: [u32; 2] = [3, 4];
            const HALF: f32 = 0.5;

            fn parts(Triple(first, _, Point { mut y, .. }): Triple, &(_, [last]): &(u32, [u32; 1])) -> u32 {
                y += 1;
                first + 10 * y + 1000 * last
            }
        }
        "patterns.let patterns.param patterns.destructure.intro patterns.tuple-struct.intro patterns.tuple.intro" {
            let (t, ()) = (Triple(a, 0, Point { x: 0, y: b }), ());
            parts(t, &(0, [7])) + t.2.y
        }
        "patterns.for" { let mut log = 0; for (i, &[x, _]) in [[a, 1], [b, 2]].iter().enumerate() { note(&mut log, x << i); } log }
        "patterns.literal.intro patterns.match" {
            match (a as i8 - 3, b > 3, b as u8 + 47) { (-3, true, _) => 1, (-1, false, _) => 2, (_, _, b'0') => 3, _ => 4 }
        }
        "patterns.literal.intro patterns.const.float" {
            match [-0.0, 0.5, f32::NAN, -1.5][a as usize % 4] { 0.0 => 1, HALF => 2, -1.5 => 3, _ => 4 }
        }
        "patterns.ident.scope patterns.ident.bare" { let (a, b) = (b, a); let mut a = a; a += 1; a + 100 * b }
        "patterns.ident.scrutinized patterns.precedence" {
            match (a, b) { (x @ 1..4, _) => x, mut whole @ (_, y @ (5 | 7)) => { whole.1 = 0; whole.0 + whole.1 + 10 * y } _ => 0 }
        }
        "patterns.ident.move patterns.ident.ref patterns.ident.ref-ignored patterns.ident.binding.mixed" {
            let mut t = (a, b, 1);
            let (mut copy, ref mut alias, ref shared) = t;
            copy += 10;
            *alias += copy + shared;
            t.0 + 100 * t.1
        }
        "patterns.ident.binding.auto-deref patterns.ident.binding.ref-mut patterns.ident.binding.nested-references" {
            let mut p = Point { x: a, y: b };
            let (Point { x, y: _ }, n) = &mut &mut (&mut p, 5);
            *x += *n;
            p.x
        }
        "patterns.ident.binding.ref patterns.ident.binding.non-reference patterns.ident.binding.top-down" {
            match &(a, &mut (b, 1)) { (3, (y, _)) => *y, (x, (2..5, z)) => x + z, whole => whole.0 + 20 }
        }
        "patterns.ref.intro patterns.ref.ref-ref patterns.ref.mut patterns.paren.intro" {
            let mut n = b;
            let (&&x, &mut mut y) = (&&a, &mut n);
            y += 1;
            match &x { &(0..=3) => y, _ => n + 20 }
        }
        "patterns.wildcard.intro patterns.wildcard.struct-matcher patterns.destructure.wildcard" {
            let mut log = 0;
            let (_, v, _) = (note(&mut log, a), b, note(&mut log, 1));
            let _ = note(&mut log, v);
            log
        }
        "patterns.rest.intro patterns.rest.allowed-patterns" {
            let ((first, .., last), (.., only), Triple(.., p)) = ((a, 1, 2, b), (3,), Triple(0, 0, Point::UNIT));
            let [x, .., y] = [4, 5];
            first + 10 * last + 100 * only + 1000 * (p.y + x * y)
        }
        "patterns.range.exclusive patterns.range.inclusive patterns.range.from patterns.range.negation" {
            match a as i32 - b as i32 { -7..-4 => 1, -4..=0 => 2, 5.. => 3, _ => 4 }
        }
        "patterns.range.to-exclusive patterns.range.to-inclusive patterns.range.path-value" {
            match a as i32 - b as i32 { ..LOW => 1, ..=1 => 2, 4..=i32::MAX => 3, _ => 4 }
        }
        "patterns.range.refutable patterns.range.literal-value patterns.range.float-restriction" {
            let v @ 0..=255 = a as u8;
            match [f32::NAN, 0.5, -0.0, 2.0][b as usize % 4] { 0.0..HALF => 1, HALF..=2.0 => 2, _ => 10 + v as u32 }
        }
        "patterns.struct.intro patterns.struct.ignore-rest patterns.struct.binding-shorthand patterns.destructure.named-field-shorthand" {
            match Triple(a, 0, Point { x: b, y: 6 }) {
                Triple { 2: Point { y, x: 3 }, .. } => y,
                Triple { 2: Point { ref x, .. }, 0: first, .. } => x + 10 * first,
            }
        }
        "patterns.slice.intro patterns.slice.refutable-array patterns.slice.restriction" {
            match [[a, 1], [2, b]] { [[(5..), _], ..] => 1, [.., [_, y @ ..3]] => 2 + y, [[x, _], [_, y]] => 10 * x + y }
        }
        "patterns.path.unqualified patterns.path.qualified patterns.ident.precedent patterns.const.primitive" {
            match (a, b as i32 - 4) { (Point::SIDE, _) => 1, (_, LOW) => 2, (<u32>::MIN, _) => 3, _ => 4 }
        }
        "patterns.const.builtin-aggregate patterns.const.aggregate patterns.const.translation" {
            match ((a, b > 3), [a, b], Point { x: a, y: b }) { (PAIR, ..) => 1, (_, ROW, _) => 2, (.., Point::UNIT) => 3, _ => 4 }
        }
        "patterns.or patterns.constraints.exhaustiveness-or-pattern" {
            match (a > 3, b) { (true, 0 | 2) | (false, 1) => 1, (true | false, _) => 2 }
        }
    }
}
