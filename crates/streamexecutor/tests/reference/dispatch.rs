//! Which `impl` a method call, a path or an operator means.

use crate::harness::{assert_agrees, mapping, rules};

trait Outside {
    fn outside(&self) -> u32;
}

rules! {
    #[allow(dead_code, suspicious_double_ref_op, unstable_name_collisions)]
    fn methods_are_probed_in_rusts_order(a, b) {
        items {
            use streamexecutor::thread::*;
            use super::Outside as _;

            struct P { v: u32 }

            trait A { fn f(self) -> u32; const K: u32; fn make(v: u32) -> Self; }
            trait B { fn f(self) -> u32; const K: u32; }
            impl A for P { fn f(self) -> u32 { self.v + Self::make(1).v } const K: u32 = 10; fn make(v: u32) -> P { P { v } } }
            impl B for P { fn f(self) -> u32 { self.v + 2 } const K: u32 = 20; }

            trait ByValue { fn early(self) -> u32; fn tie(self) -> u32; const TIE: u32; }
            impl ByValue for P { fn early(self) -> u32 { 1 } fn tie(self) -> u32 { 2 } const TIE: u32 = 3; }
            impl P {
                const TIE: u32 = 4;
                fn early(&self) -> u32 { 5 }
                fn tie(self) -> u32 { 6 }
                fn late(&mut self) -> u32 { 7 }
                fn into_iter(self) -> u32 { 8 }
                fn scaled<const N: u32>(self) -> u32 { self.v * N }
            }
            trait ByReference { fn late(&self) -> u32; }
            impl ByReference for P { fn late(&self) -> u32 { 9 } }

            trait Depth { fn depth(self) -> u32; }
            impl Depth for P { fn depth(self) -> u32 { 0 } }
            impl Depth for &P { fn depth(self) -> u32 { 1 } }
            impl Depth for &mut P { fn depth(self) -> u32 { 2 } }
            impl<'a> Depth for &'a &'a P { fn depth(self) -> u32 { 3 } }

            trait Array { fn len(&self) -> usize; fn reverse(self) -> u32; }
            impl Array for [u32; 2] { fn len(&self) -> usize { 77 } fn reverse(self) -> u32 { self[1] } }
            trait Slice { fn total(&self) -> u32; }
            impl Slice for [u32] { fn total(&self) -> u32 { self[0] + self[self.len() - 1] } }

            trait Number { fn abs(self) -> u32; fn pow(self, n: u32) -> u32; fn width<const ON: bool>(self) -> u32; const MAX: u32; }
            impl Number for u32 {
                fn abs(self) -> u32 { self + 40 }
                fn pow(self, n: u32) -> u32 { self + n }
                fn width<const ON: bool>(self) -> u32 { 32 * ON as u32 }
                const MAX: u32 = 3;
            }
            trait Size { fn size(self) -> u32; }
            impl Size for u8 { fn size(self) -> u32 { 1 } }
            impl Size for i32 { fn size(self) -> u32 { 4 } }

            impl super::Outside for P { fn outside(&self) -> u32 { self.v + 60 } }

            // Not in scope, so the inherent method is found although it takes a reference.
            impl core::ops::Sub for P { type Output = u32; fn sub(self, _: P) -> u32 { 1 } }
            impl P { fn sub(&self, _: P) -> u32 { 2 } }

            fn larger<T: Ord + Copy>(x: T, y: &T) -> T { x.max(y.clone()) }
            fn magnitude<T: Float>(x: &T) -> T { T::sqrt(x.abs()).max(<T as Scalar>::ONE) + T::ZERO }
        }
        "expr.call.desugar.explicit-path" { <P as A>::f(P { v: a }) * 100 + <P as B>::f(P { v: b }) }
        "expr.call.desugar.explicit-path" { B::f(P { v: a }) * 100 + A::f(<P as A>::make(b)) }
        "expr.call.desugar.explicit-path" { ByValue::tie(P { v: a }) * 10 + P::tie(P { v: a }) }
        "paths.qualified.intro" { <P as A>::K + <P as B>::K * 10 + P::TIE * 1000 + <P as ByValue>::TIE }
        "paths.qualified.intro" { u32::MAX % 1000 + <u32 as Number>::MAX }
        "expr.method.candidate-search" { P { v: a }.tie() }
        "expr.method.candidate-receivers-refs" { let p = P { v: a }; p.early() * 10 + (&p).early() }
        "expr.method.candidate-receivers-refs" { let mut p = P { v: a }; p.late() * 10 + (&mut p).late() }
        "expr.method.candidate-receivers" {
            let mut p = P { v: a };
            p.depth() + (&p).depth() * 10 + (&mut p).depth() * 100 + (&&p).depth() * 1000 + (&&&p).depth() * 10000
        }
        "expr.method.candidate-receivers" { let x = [a, b]; (x.len() * 100 + x[..].len() * 10 + [a].len()) as u32 }
        "expr.method.candidate-receivers" { [a, b].reverse() + [a, 1, b].total() * 10 }
        "expr.method.candidate-search" { a.abs() + (a as i32 - 4).abs() as u32 * 100 }
        "expr.method.candidate-search" { a.pow(2) * 100 + Number::pow(a, b) }
        "expr.method.candidate-search" { 1.size() * 10 + (a as u8).size() }
        "expr.method.candidate-search" { let n = 1; let size = n.size(); size + (n + a as u8) as u32 }
        "expr.method.candidate-search" { P { v: a }.sub(P { v: b }) * 10 + (P { v: a } - P { v: b }) }
        "expr.method.candidate-search" { P { v: a }.outside() + P { v: a }.into_iter() }
        "expr.method.candidate-search" { larger(a, &b) + magnitude(&(a as f32 - 20.0)) as u32 }
        "expr.method.autoref-deref" { let r = &&a; *r.clone() + (*r).clone() + r.count_ones() }
        "expr.method.syntax" { P { v: a }.scaled::<3>() + a.width::<true>() + b.width::<false>() }
    }
}

rules! {
    #[allow(dead_code)]
    fn operators_and_conversions_take_the_impl_for_their_types(a, b) {
        items {
            use std::ops::{Add, AddAssign, Mul, Neg, Not};

            struct P { v: u32 }
            impl Add for P { type Output = P; fn add(self, o: P) -> P { P { v: self.v + o.v } } }
            impl Add<&P> for P { type Output = P; fn add(self, o: &P) -> P { P { v: self.v + o.v + 100 } } }
            impl<'a> Add<&'a P> for &'a P { type Output = P; fn add(self, o: &P) -> Self::Output { P { v: self.v + o.v + 200 } } }
            impl AddAssign for P { fn add_assign(&mut self, o: P) { self.v += o.v; } }
            impl AddAssign<&P> for P { fn add_assign(&mut self, o: &P) { self.v += o.v * 10; } }
            impl Neg for P { type Output = u32; fn neg(self) -> u32 { 1 } }
            impl Neg for &P { type Output = u32; fn neg(self) -> u32 { 2 } }
            impl Mul<f32> for P { type Output = P; fn mul(self, _: f32) -> P { P { v: self.v * 10 + 1 } } }
            impl Mul<f64> for P { type Output = P; fn mul(self, _: f64) -> P { P { v: self.v * 10 + 2 } } }
            impl Mul<u8> for P { type Output = P; fn mul(self, by: u8) -> P { P { v: by as u32 } } }
            impl Mul<P> for f32 { type Output = u32; fn mul(self, _: P) -> u32 { self.to_bits() } }

            // A method of this name is no operator.
            trait Lookalike { fn not(self) -> u32; }
            impl Lookalike for P { fn not(self) -> u32 { 1 } }
            impl Not for P { type Output = u32; fn not(self) -> u32 { 2 } }

            impl PartialEq for P { fn eq(&self, o: &P) -> bool { self.v % 2 == o.v % 2 } fn ne(&self, _: &P) -> bool { self.v > 3 } }
            impl PartialEq<u32> for P { fn eq(&self, o: &u32) -> bool { self.v > *o } }

            #[derive(PartialEq)]
            struct Q { v: u32 }
            impl Q { fn eq(&self, _: &Q) -> bool { true } }
            impl PartialEq<&Q> for Q { fn eq(&self, _: &&Q) -> bool { self.v > 4 } }
            impl Default for Q { fn default() -> Q { Q { v: 33 } } }
            impl Clone for Q { fn clone(&self) -> Q { Q { v: self.v + 1 } } }

            impl From<u8> for P { fn from(v: u8) -> P { P { v: v as u32 + 1000 } } }
            impl From<i32> for P { fn from(v: i32) -> P { P { v: v as u32 + 2000 } } }
            impl From<Q> for P { fn from(q: Q) -> P { P { v: q.v + 3000 } } }
            impl From<P> for u32 { fn from(p: P) -> u32 { p.v + 4000 } }
        }
        "expr.arith-logic.behavior" { let (p, q) = (P { v: a }, P { v: b }); (p + q).v + (p + &q).v * 3 + (&p + &q).v * 7 }
        "expr.arith-logic.behavior" { let p: P = P { v: a } * 0.5; p.v * 100 + (P { v: a } * 0.5_f32).v }
        "expr.arith-logic.behavior" { let k = 0.5; let p: P = P { v: a } * k * 2.0; let _: f32 = k; p.v }
        "expr.arith-logic.behavior" { (P { v: a } * (!0 >> 1)).v + 0.1 * P { v: a } % 1000 }
        "expr.compound-assign.trait" { let mut p = P { v: a }; p += P { v: b }; p += &P { v: b }; p.v }
        "expr.negate.results" { -P { v: a } * 100 + -&P { v: a } * 10 + !P { v: a } }
        "expr.cmp.trait" { let (p, q) = (P { v: a }, P { v: b }); (p == q) as u32 + (p != q) as u32 * 2 + (&p == &q) as u32 * 4 }
        "expr.cmp.trait" { (P { v: a } == b) as u32 + (P { v: a } != 4) as u32 * 2 }
        "expr.cmp.trait" { let (p, q) = (Q { v: a }, Q { v: b }); (p == q) as u32 + (p == &q) as u32 * 2 + p.eq(&q) as u32 * 4 }
        "expr.call.desugar.fully-qualified" { Add::add(P { v: a }, &P { v: b }).v + P { v: a }.add(P { v: b }).v * 1000 }
        "expr.call.desugar.fully-qualified" { <P as Add>::add(P { v: a }, P { v: b }).v + <P as Mul<u8>>::mul(P { v: a }, 7).v * 100 }
        "expr.call.desugar.ambiguity" { P::from(a as u8).v + P::from(5).v * 3 + P::from(Q { v: b }).v * 7 }
        "expr.call.desugar.ambiguity" { let p: P = (a as u8).into(); let n: u32 = p.into(); n + u32::from(p) + u32::from(b as u8) }
        "expr.call.desugar.ambiguity" { let p: P = From::from(Q { v: a }); p.v + <P as From<u8>>::from(1).v }
        "expr.call.desugar.ambiguity" { let (q, n): (Q, u32) = (Default::default(), Default::default()); q.v + n + Q::default().v }
        "expr.method.candidate-search" { Q { v: a }.clone().v * 10 + P { v: a }.clone().v }
    }
}

#[streamexecutor::kernels]
mod shapes {
    pub struct Square(pub u32);

    pub trait Area {
        fn area(self) -> u32;
    }

    impl Area for Square {
        fn area(self) -> u32 {
            self.0 * self.0
        }
    }

    impl Square {
        fn area(self) -> u32 {
            1
        }

        pub fn at_home(&self) -> u32 {
            self.area() + self.side()
        }

        fn side(self) -> u32 {
            self.0
        }
    }
}

mapping! {
    #[streamexecutor::kernels(import(super::shapes))]
    mod user(u32) -> [u32; 3] {
        trait Side {
            fn side(self) -> u32;
        }

        impl Side for &Square {
            fn side(self) -> u32 {
                500
            }
        }

        pub fn results(n: u32) -> [u32; 3] {
            [Square(n).area(), Square(n).at_home(), Square(n).side()]
        }
    }
}

/// `expr.method.candidate-search`, `vis.access`
#[test]
fn a_module_calls_only_the_methods_that_are_visible_in_it() {
    assert_agrees(user::map, user::results, &[2, 7]);
}
