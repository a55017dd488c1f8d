// Valid Rust in which a name means something that the macro cannot see. Each would give a wrong value.

use streamexecutor::kernels;

impl inherent_method::P {
    pub fn neg(self) -> u32 {
        2
    }
}

#[kernels]
mod inherent_method {
    use std::ops::Neg;

    pub struct P(pub u32);

    impl Neg for P {
        type Output = u32;

        fn neg(self) -> u32 {
            1
        }
    }

    pub fn answer() -> u32 {
        P(0).neg()
    }
}

trait Length {
    fn len(&self) -> usize {
        9
    }
}

impl Length for [u32; 2] {}

#[kernels]
mod earlier_method {
    use super::Length;

    pub fn answer(x: [u32; 2]) -> usize {
        x.len()
    }
}

pub trait Root {
    fn sqrt(self) -> Self;
}

#[kernels]
mod method_of_a_bound {
    pub fn answer<T: super::Root>(x: T) -> T {
        x.sqrt()
    }
}

mod mine {
    pub struct Float2 {
        pub y: f32,
        pub x: f32,
    }

    #[allow(non_upper_case_globals)]
    pub const limit: u32 = 3;

    pub fn block_any(_: bool) -> bool {
        true
    }

    pub mod length {
        pub const N: usize = 3;
    }

    pub trait One {
        const ONE: Self;
    }

    impl One for u32 {
        const ONE: u32 = 2;
    }
}

#[kernels]
mod own_type {
    use super::mine::Float2;

    pub fn answer() -> f32 {
        Float2 { x: 1.0, y: 2.0 }.x
    }
}

#[kernels]
#[allow(non_upper_case_globals)]
mod constant_in_a_pattern {
    use super::mine::limit;

    pub fn answer(n: u32) -> u32 {
        match n {
            limit => 1,
            _ => 2,
        }
    }
}

#[kernels]
mod own_function {
    use super::mine::*;

    pub fn answer() -> bool {
        block_any(false)
    }
}

#[kernels]
mod length {
    const N: usize = 2;

    pub fn answer() -> usize {
        [0_u8; super::mine::length::N].len() + N
    }
}

#[kernels]
mod own_constant {
    use super::mine::One;

    pub fn answer() -> u32 {
        u32::ONE
    }
}

pub trait Small {}

impl Small for u8 {}

#[kernels]
mod bound_with_one_impl {
    fn take<T: super::Small>(_: T) {}

    pub fn answer() -> u32 {
        let n = !0;
        take(n);
        n as u32
    }
}

#[kernels]
#[streamexecutor::kernels]
mod attribute_after_ours {}

macro_rules! debug_assert {
    ($condition:expr) => {
        assert!($condition)
    };
}

#[kernels]
mod own_macro {
    pub fn answer(n: u32) {
        debug_assert!(n > 0);
    }
}

fn main() {}
