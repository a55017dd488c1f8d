//! A module's own `macro_rules!` and its conditions mean in a kernel what they mean to rustc.

use streamexecutor::kernels;

use crate::{assert_agrees, mapping, pairs};

mapping! {
    #[kernels]
    mod expanded([u32; 2]) -> [u32; 10] {
        macro_rules! wrapper {
            ($(#[$meta:meta])* $vis:vis $name:ident($ty:ty)) => {
                $(#[$meta])* $vis struct $name { pub bits: $ty }
            };
        }
        wrapper!(/** A word. */ #[derive(Debug)] pub Word(u32));

        macro_rules! operators {
            ($($name:ident $method:ident $op:tt),+ $(,)?) => {$(
                impl core::ops::$name for Word {
                    type Output = Word;
                    fn $method(self, other: Word) -> Word {
                        let bits = self.bits $op (other.bits % 32);
                        Word { bits }
                    }
                }
            )+};
        }
        operators!(BitXor bitxor ^, Shr shr >>,);

        macro_rules! count {
            () => { 0 };
            ($head:tt $($rest:tt)*) => { 1 + count!($($rest)*) };
        }

        macro_rules! stack {
            ([$top:expr]) => { $top };
            ([$b:expr, $a:expr $(, $under:expr)*] - $($rest:tt)*) => {
                stack!([$a - $b $(, $under)*] $($rest)*)
            };
            ([$($under:expr),*] $value:tt $($rest:tt)*) => { stack!([$value $(, $under)*] $($rest)*) };
        }

        macro_rules! rounds {
            ($state:ident: $([$($turn:literal)*])*) => {$(
                let x = $state;
                $($state = $state.rotate_left($turn).wrapping_add(x);)*
                $state ^= x >> 3;
            )*};
        }

        macro_rules! thrice {
            ($body:block) => {
                'outer: for i in 0..3 {
                    if i == 2 { break 'outer; }
                    $body
                }
            };
        }

        macro_rules! kind {
            (x) => { 1 };
            ($name:ident) => { 2 };
            ($value:literal) => { 3 };
            ($value:expr) => { 4 };
        }

        macro_rules! forward {
            ($($value:expr),*) => { 0 $(+ kind!($value))* };
        }

        macro_rules! small { () => { 0 | 1 | 7 }; }
        macro_rules! row { ($ty:ty) => { [$ty; count!(a 'b >>=)] }; }

        pub fn results([x, i]: [u32; 2]) -> [u32; 10] {
            let mut hash = i;
            rounds!(hash: [1 5] [] [13]);

            let mut sum = 0;
            'outer: for _ in 0..2 {
                thrice!({
                    sum += i % 8 + 1;
                    if x == 7 { break 'outer; }
                });
            }

            macro_rules! getter {
                ($name:ident, $value:expr) => { macro_rules! $name { () => { $value ^ i }; } };
            }
            getter!(first, x);
            let (x, i) = (i / 2, x / 3);
            let mut row: row!(u32) = [x; 3];
            macro_rules! configured {
                ($($statement:stmt);*) => {
                    #[cfg(any())] { row[0] = 1; }
                    #[cfg_attr(all(), cfg(all()))] { row[1] = u32::from(cfg!(not(any()))); }
                    $($statement)*
                };
            }
            configured!(let y = i; #[cfg(any())] let y = 0; row[2] = y);
            assert!(count!(a b) == [1, #[cfg(any())] 2, 3].len() && !cfg!(any()), "{x} {}", first!());

            let word = (Word { bits: x } ^ Word { bits: i }) >> Word { bits: 1 };
            [
                hash, sum, first!(), word.bits, row[0] ^ row[1], row[2],
                2 * count!(a b c),
                stack!([] 100 (x % 8 + 8) (i % 8) - -),
                kind!(x) + 10 * kind!(y) + 100 * forward!(x, -1, "a b"),
                u32::from(matches!(x, small!())),
            ]
        }
    }
}

#[test]
fn macros_expand_as_rustc_expands_them() {
    assert_agrees(expanded::map(), expanded::results, &pairs(&[0, 2, 7, 14, 1000, u32::MAX]));
}

#[kernels]
mod stamped {
    macro_rules! kernel {
        ($name:ident, |$input:ident| $value:expr) => {
            #[kernel]
            pub fn $name(inputs: &[u32], outputs: &mut [u32]) {
                let i = streamexecutor::thread::global_idx().x;
                if i < inputs.len() {
                    let $input = inputs[i];
                    outputs[i] = $value * 2;
                }
            }

            pub fn label() -> String {
                format!("{}!", stringify!($name))
            }
        };
    }

    kernel!(double, |i| i + 1);
}

#[test]
fn a_macro_can_write_a_kernel() {
    assert_agrees(stamped::double(), |i| (i + 1) * 2, &[5, 0, 9]);
    assert_eq!(stamped::label(), "double!");
}
