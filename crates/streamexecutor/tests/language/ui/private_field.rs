// rustc looks at privacy only in a program that has no other error.
use streamexecutor::kernels;

#[kernels]
mod wrapper {
    pub struct Inner {
        pub len: u32,
    }

    pub struct Outer {
        len: u32,
        inner: Inner,
    }

    impl core::ops::Deref for Outer {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }
}

#[kernels(import(super::wrapper))]
mod user {
    pub fn answer(outer: Outer) -> u32 {
        outer.len
    }
}

fn main() {}
