//! Coercions, and the types that inference gives to literals.

use crate::harness::rules;

rules! {
    #[allow(unused_parens, unused_braces, unreachable_code)]
    fn references_coerce_where_rust_says(a, b) {
        items {
            const SLICE: &[u32] = &[4, 5, 6];

            fn ends(x: &[u32]) -> u32 { x[0] * 10 + x[x.len() - 1] + x.len() as u32 * 100 }
            fn read(x: &u32) -> u32 { *x }
            fn bump(x: &mut u32) { *x += 1; }
            fn as_slice(x: &mut [u32; 3]) -> &[u32] { x }
            fn same<T>(x: T) -> T { x }
            fn fail() -> ! { panic!() }

            trait Kind { fn kind(self) -> u32; }
            impl Kind for &[u32] { fn kind(self) -> u32 { 1 } }
            impl Kind for &[u32; 2] { fn kind(self) -> u32 { 2 } }
            impl Kind for &mut [u32] { fn kind(self) -> u32 { 3 } }
            impl Kind for &mut [u32; 2] { fn kind(self) -> u32 { 4 } }
        }
        "coerce.site.let coerce.unsize.slice" { let x = [a, b]; let s: &[u32] = &x; s.kind() * 10 + (&x).kind() }
        "coerce.site.let coerce.types.mut-reborrow" { let mut x = [a, b]; let s: &[u32; 2] = &mut x; s.kind() * 10 + (&mut x).kind() }
        "coerce.site.value" { ends(SLICE) + SLICE.kind() }
        "coerce.site.argument" { ends(&[a, 1, b]) + ends(&mut [b]) + read(&mut 4) }
        "coerce.site.return" { let mut x = [a, 2, b]; as_slice(&mut x).kind() + ends(as_slice(&mut x)) }
        "coerce.site.tuple" { let (s, n): (&[u32], &u32) = (&[a, b], &mut 3); s.kind() + *n }
        "coerce.site.parenthesis coerce.site.block" { let s: &[u32] = ({ &[a, b] }); s.kind() + ends(s) }
        "coerce.site.argument" { let x = [a, b]; let s: &[u32] = same(&x); s.kind() * 10 + same(&x).kind() }
        "coerce.as" { let mut x = [a, b]; (&mut x as &mut [u32]).kind() * 10 + (&x as &[u32]).kind() }
        "coerce.as" { let x = [a, b]; (x as [u32; 2])[0] = 50; x[0] }
        "coerce.types.deref" { read(&&&a) + ends(&&[a, b][..]) }
        "coerce.types.deref-mut" { let mut n = a; bump(&mut &mut n); n }
        "coerce.types.never" { let n: u32 = if a > 100 { fail() } else { b }; n + match b { 100 => unreachable!(), n => n } }
        "coerce.least-upper-bound" { let n = if a > 3 { !0 } else if a > 1 { b as u8 } else { 1 }; n as u32 }
        "coerce.least-upper-bound" { [!0, b as u16, 1][a as usize % 3] as u32 }
    }
}

rules! {
    #[allow(unused_parens, unused_braces, unused_unsafe, unused_labels, unused_assignments, redundant_semicolons)]
    fn literals_have_the_types_that_rustc_infers(a, b) {
        items {
            use streamexecutor::thread::*;

            fn widen<T: Into<u8>>(x: T) -> u32 { let y: u8 = x.into(); y as u32 }
            fn stored<W: FloatStorage>(w: W) -> u32 { w.to_f32().to_bits() }
            fn size<T: Scalar>(_: T) -> u32 { T::MAX.cast::<u32>() }
        }
        "expr.literal.int.infer" { (!0 >> 4) as u8 as u32 + (!0 as u64 >> 40) as u32 }
        "expr.literal.int.infer" {
            // SAFETY: the block holds only a literal.
            ({ !0 } as u64 >> 40) as u32 + ((unsafe { 0x1_0000_0001 }) as u64 >> 32) as u32
        }
        "expr.literal.int.infer" { (('l: { 0x3_0000_0000 }) as u64 >> 32) as u32 + (const { 0x5_0000_0000 } as u64 >> 32) as u32 }
        "expr.literal.int.infer" { (('l: { if a > 3 { break 'l !0 >> 1; } 1 }) as u8) as u32 }
        "expr.literal.int.infer" { (if a > 3 { !0 >> 1 } else { 1 }) as u8 as u32 + (match b { 0 => !0 >> 1, _ => 2 }) as u8 as u32 }
        "expr.literal.int.infer" { u8::from(!0 >> 4) as u32 + i8::from(1 << 7 >> 7) as u32 % 1000 }
        "expr.literal.int.infer" { let n: u8 = (!0 >> 1).into(); n as u32 + widen(!0 >> 2) }
        "expr.literal.int.infer" { let n = !0 >> 1; debug_assert!(n > a as u8); n as u32 }
        "expr.literal.int.inference-default" { size(0) / 1000 + i64::from(1 << 31 >> 31) as u32 % 7 }
        "expr.literal.float.infer" { (({ 16_777_217.0 }) as f32 as f64 + (16_777_217.0 - 1e-9) as f32 as f64) as u32 }
        "expr.literal.float.infer" { let x = 1e8; (f32::from(x + 1.0 - x) * 10.0) as u32 }
        "expr.literal.float.infer" { let x = 1e8; let y = 1e8; stored(x + 1.0 - x) + (y + 2.0 - y).to_f32() as u32 }
        "expr.literal.float.inference-default" { let x = 1e8; (x + 1.0 - x).cast::<u32>() }
        "expr.block.null-statement" { let n = a;; n }
        "expr.place-value.parenthesis" { let (mut x, mut y) = (0, 0); ((x, y)) = (a, b); (((y, x)), _) = ((x, y), 0); x * 10 + y }
        "expr.compound-assign.operand-order" { let (mut log, mut x) = (0, [0; 2]); x[note(&mut log, 1) as usize] += &note(&mut log, 2); log + x[1] }
    }
}

rules! {
    #[allow(unused_assignments, unreachable_code)]
    fn coercions_chain_and_reach_into_aggregates(a, b) {
        items {
            fn ends(x: &[u32]) -> u32 { x[0] * 10 + x[x.len() - 1] + x.len() as u32 * 100 }
            fn stop() -> ! { unreachable!() }
        }
        "coerce.site.constructor coerce.site.array coerce.site.repeat" {
            if a > 100 { let _: ([u32; 2], [u32; 3]) = ([1, stop()], [stop(); 3]); }
            b
        }
        "coerce.types.reflexive coerce.types.transitive coerce.types.unsize" { let mut x = [a, 3, b]; let r = &mut x; ends(r) + ends(r) }
        "coerce.least-upper-bound.computation-replace" { (match a { 100 => stop(), 1 => !0, _ => b as u8 }) as u32 }
        "coerce.least-upper-bound.computation-identity coerce.least-upper-bound.target" { let n: u16 = match a { 1 => !0, 100 => stop(), _ => 2 }; n as u32 }
    }
}
