//! Scopes, namespaces, paths, imports and conditional compilation.

use crate::harness::rules;

mod other {
    pub mod names_mean_the_innermost_declaration {
        pub const LIMIT: u32 = 70;
        pub const TABLE: [u32; 2] = [71, 72];
    }

    pub mod glob {
        pub const LIMIT: u32 = 80;
    }
}

#[streamexecutor::kernels]
mod library {
    pub const LIMIT: u32 = 90;

    pub fn twice(n: u32) -> u32 {
        n * 2 + hidden()
    }

    fn hidden() -> u32 {
        1000
    }
}

rules! {
    #[allow(non_camel_case_types, non_upper_case_globals, non_snake_case, unused)]
    fn names_mean_the_innermost_declaration(a, b) {
        items {
            use std::cmp::max as larger;

            const LIMIT: u32 = 5;
            const TABLE: [u32; 2] = [6, 7];
            const E: f32 = 100.0;
            const three: u32 = 3;
            type Word = u8;

            struct Pair(u32, u32);
            struct both { both: u32 }
            struct Float2 { y: u32, x: u32 }

            impl Pair {
                const LEN: usize = size_of::<u16>() + 1;
                const HALF: f32 = 0.5;

                fn swapped(self) -> Self {
                    let Self(x, y) = self;
                    Self(y + [0; Self::LEN * 2].len() as u32, (x as f32 * Self::HALF) as u32)
                }
            }

            fn both(both: both) -> u32 { both.both + 1 }
            fn min(x: u32, y: u32) -> u32 { x + y }
            fn r#match(r#in: u32) -> u32 { r#in + 1 }

            fn parameter<const N: u32>(n: u32) -> u32 {
                let outer = N;
                let inner = { const N: u32 = 40; N + [0; N as usize].len() as u32 };
                outer * 1000 + inner + n
            }

            fn length<const N: usize>(x: [u32; N]) -> u32 {
                let copy = { const N: usize = 1; let y: [u32; N] = [x[0]]; y.len() + x.len() };
                (copy + N) as u32
            }

            fn narrowed<T: streamexecutor::Scalar>(x: T) -> u32 {
                let wide = x.cast::<u32>() + 300;
                { type T = u8; wide as T as u32 + T::MAX as u32 + x.cast::<u32>() }
            }

            fn hidden_parameter(n: u32) -> u32 {
                const n: u32 = 11;
                n
            }
        }
        "names.scopes.items.module" { self::LIMIT + LIMIT + TABLE[a as usize % 2] }
        "names.scopes.items.statement" { let before = LIMIT; const LIMIT: u32 = 9; before + self::LIMIT }
        "names.scopes.items.statement" { let inner = { const LIMIT: u32 = 9; LIMIT }; inner * 10 + LIMIT }
        "names.scopes.items.statement" { let x = a; { const x: u32 = 50; x } }
        "names.scopes.items.statement" { let x = a; { static x: u32 = 51; x } }
        "names.scopes.items.statement" { let x = a; { use self::LIMIT as x; x } }
        "names.scopes.items.statement" { let mem = a; { use std::mem; mem::replace(&mut 4, 0) + mem } }
        "names.scopes.items.statement" { const TABLE: [u32; 2] = [8, 9]; TABLE[a as usize % 2] + self::TABLE[0] }
        "names.scopes.items.statement" { type Word = u16; (a + 300) as Word as u32 + (a + 300) as self::Word as u32 }
        "names.scopes.items.shadow-prelude" { type u8 = u16; (a + 300) as u8 as u32 + u8::MAX as u32 }
        "names.scopes.items.shadow-prelude" { let v = Float2 { x: a, y: b }; v.x * 10 + v.y }
        "names.scopes.pattern-bindings.let" { let a = a + 1; let a = { let a = a * 2; a + 1 } + a; a }
        "names.scopes.pattern-bindings.let" { 'l: { let (0, a) = (a, b) else { break 'l a + 50 }; a } }
        "names.scopes.pattern-bindings.parameter" { hidden_parameter(a) }
        "names.scopes.pattern-bindings.loop" { let mut n = 0; for a in 0..a { n += a; } n * 10 + a }
        "names.scopes.pattern-bindings.let-chains" { if let (a, 1) = (b + 5, a) { a } else { a + 100 } }
        "names.scopes.pattern-bindings.match-arm" { match b { a if a > 4 => a, _ => a + 100 } }
        "names.scopes.pattern-bindings.shadow" { let min = min(a, b); let larger = larger(min, 4); larger }
        "names.scopes.pattern-bindings.shadow" { match a { three => 1, LIMIT => 2, other => other + 10 } }
        "names.scopes.generic-parameters.shadow" { parameter::<2>(a) + parameter::<{ LIMIT + 1 }>(b) }
        "names.scopes.generic-parameters.shadow" { length([a, b, a]) }
        "names.scopes.generic-parameters.shadow" { narrowed(a) }
        "names.scopes.loop-label.scope" {
            let mut n = a;
            'l: while { if n > 3 { break 'r#l; } true } { n += 1; }
            n
        }
        "names.scopes.self.impl-scope" { let Pair(x, y) = Pair(a, b).swapped(); x * 10 + y }
        "names.namespaces.kinds" { 'both: { let both = both(both { both: a }); break 'both both; } }
        "names.resolution.expansion.imports.shadowing" { use std::cmp::*; min(a, b) }
        "names.resolution.expansion.imports.shadowing" { use std::cmp::min as larger; larger(a, b) }
        "names.resolution.expansion.imports.shadowing" { use std::f64::consts::*; (E * 1e8) as u32 }
        "names.resolution.expansion.imports.shadowing" { use super::other::glob::*; LIMIT + a }
        "items.use.glob.shadowing" { use std::f32::consts::*; const PI: f32 = 3.0; (PI * 100.0 + TAU) as u32 }
        "paths.qualifiers.crate" { crate::names::other::names_mean_the_innermost_declaration::LIMIT }
        "paths.qualifiers.super" { super::other::names_mean_the_innermost_declaration::TABLE[a as usize % 2] }
        "paths.qualifiers.super" { super::names_mean_the_innermost_declaration::LIMIT }
        "paths.qualifiers.global-root" { ::core::cmp::min(a, b) + <u32>::MAX % 7 + core::primitive::u8::MAX as u32 }
        "ident.raw" { r#match(a) + r#LIMIT + r#a }
    }
}

crate::harness::mapping! {
    #[streamexecutor::kernels(import(super::library))]
    mod importer(u32) -> [u32; 4] {
        const LIMIT: u32 = 5;

        fn twice(n: u32) -> u32 {
            n + hidden()
        }

        fn hidden() -> u32 {
            7
        }

        pub fn results(n: u32) -> [u32; 4] {
            let inner = {
                use super::library::*;
                twice(LIMIT) + hidden()
            };
            [twice(n), LIMIT, inner, super::library::twice(super::library::LIMIT)]
        }
    }
}

/// `items.use.glob.shadowing`, `vis.access`
#[test]
fn a_glob_hides_outer_names_and_yields_to_its_own_scope() {
    crate::harness::assert_agrees(importer::map, importer::results, &[0, 3]);
}

macro_rules! with_a_label {
    ($module:ident, |$n:ident| $label:lifetime: $body:block) => {
        crate::harness::mapping! {
            #[streamexecutor::kernels]
            mod $module(u32) -> u32 {
                pub fn results(mut $n: u32) -> u32 {
                    $label: loop {
                        'done: loop {
                            $body
                            break 'done;
                        }
                        $n += 100;
                        break;
                    }
                    $n
                }
            }
        }
    };
}

with_a_label!(labels, |n| 'done: {
    if n > 2 {
        break 'done;
    }
});

/// `names.scopes.loop-label.shadow`, `macro.decl.hygiene`
#[test]
fn a_macros_labels_stay_apart_from_its_arguments() {
    crate::harness::assert_agrees(labels::map, labels::results, &[0, 3]);
}

rules! {
    fn conditions_are_rustcs(a, b) {
        items {
            #[cfg(false)]
            type Word = u8;
            #[cfg(not(false))]
            type Word = u16;

            #[cfg(target_pointer_width = "64")]
            use std::cmp::max as pick;
            #[cfg(target_pointer_width = "16")]
            use std::cmp::min as pick;

            #[cfg_attr(true, derive(PartialEq), cfg_attr(true, repr(align(8))))]
            struct P { #[cfg(false)] unused: u8, x: u32, #[cfg(true)] y: u32 }

            #[cfg(any(false, true))]
            impl P { fn get(self) -> u32 { self.x } }
            #[cfg(all(false, true))]
            impl P { fn get(self) -> u32 { self.y } }
            impl P {
                #![cfg(false)]
                fn get(self) -> u32 { 0 }
            }
            impl P {
                #[cfg(true)]
                const K: u32 = 1;
                #[cfg(false)]
                const K: u32 = 2;
            }

            use std::cmp::*;
            #[cfg(false)]
            fn min(x: u32, y: u32) -> u32 { x + y }
            #[cfg_attr(true, cfg(false))]
            fn max(x: u32, y: u32) -> u32 { x * y }

            fn first(#[cfg(false)] x: u32, #[cfg(true)] y: u32) -> u32 { y }
        }
        "cfg.attr.effect" { (a + 300) as Word as u32 + pick(a, b) }
        "cfg.attr.effect" { P { x: a, #[cfg(false)] unused: 0, y: b }.get() * 10 + P::K }
        "cfg.attr.effect" { min(a, b) }
        "cfg.attr.allowed-positions" { let n = a; #[cfg(false)] let n = b; #[cfg(true)] let n = n + 1; n }
        "cfg.attr.allowed-positions" { #[cfg(false)] { a } #[cfg(true)] { b } }
        "cfg.attr.allowed-positions" { match a { #[cfg(false)] 1 => 5, #[cfg(true)] 2 => 6, _ => 7 } }
        "cfg.attr.allowed-positions" { [#[cfg(false)] a, b][0] + (#[cfg(false)] 1, a).0 * 10 + first(#[cfg(false)] 0, a) }
        "cfg.cfg_attr.behavior" { max(a, b) + (P { x: a, y: 1 } == P { x: b, y: 1 }) as u32 }
    }
}

rules! {
    #[allow(non_upper_case_globals, non_camel_case_types, unused)]
    fn each_kind_of_name_has_its_own_scope(a, b) {
        items {
            use core::f32::consts::*;
            use std::f32::consts::*;

            const size: u32 = 30;

            struct Counter { size: u32, next: u32 }
            struct Option(u32);

            impl Counter {
                const size: u32 = 40;
                const BYTES: usize = size_of::<Self>();

                fn sizes(&self) -> u32 { size * 10_000 + Self::size * 100 + self.size }
                fn next(&self) -> u32 { self.next + 100 }
            }

            fn drop(n: u32) -> u32 { n + 9 }
            fn last<T: streamexecutor::Scalar, const N: usize>(x: [T; N]) -> T { x[N - 1] }
            fn lengths<const N: usize, const M: usize>(_: [u32; M], _: [u32; N]) -> u32 { (N * 10 + M) as u32 }
            fn first<'a, 'b: 'a>(x: &'a [u32], _: &'b u32) -> &'a u32 { &x[0] }
        }
        "names.resolution.expansion.imports.ambiguity.glob-vs-glob" { (PI * 1e6) as u32 }
        "names.resolution.expansion.imports.shadowing.shared-scope" { use std::f64::consts::PI; (PI * 1e8) as u32 }
        "names.namespaces.without.fields expr.field.not-method-call" { let c = Counter { size, next: a }; c.size + c.next * 1000 + c.next() }
        "names.namespaces.sub-namespaces" { let matches = a; 'a: { if matches!(matches, 3) { break 'a a; } b } }
        "names.scopes.associated-items.scope names.scopes.self.def-scope" { Counter { size: a, next: b }.sizes() + Counter::BYTES as u32 }
        "names.scopes.pattern-bindings.items" { let x = a; { const Y: u32 = size + 1; x + Y } }
        "names.scopes.generic-parameters.param-list names.scopes.generic-parameters.order-independent" { last([a, b]) + lengths([a], [a, b]) + lengths::<1, 2>([a, b], [a]) }
        "names.scopes.lifetimes.generic" { *first(&[a, b], &b) }
        "names.scopes.prelude.shadow names.scopes.prelude.layers" { let Option(n) = Option(drop(a)); n }
        "names.preludes.extern.core names.preludes.extern.std" { core::cmp::max(a, 4) + std::cmp::min(b, 4) }
    }
}

#[streamexecutor::kernels]
#[rustfmt::skip]
mod seeds {
    fn one() -> u32 { const SEED: u32 = line!(); SEED }
    fn other() -> u32 { const SEED: u32 = line!(); SEED }

    pub fn both() -> [u32; 2] { [one(), other()] }
}

crate::harness::mapping! {
    #[streamexecutor::kernels(import(super::seeds))]
    mod seeded(u32) -> [u32; 2] {
        pub fn results(_: u32) -> [u32; 2] {
            both()
        }
    }
}

/// `names.scopes.items.statement`
#[test]
fn constants_with_the_same_text_keep_their_own_values() {
    crate::harness::assert_agrees(seeded::map, seeded::results, &[0]);
}
