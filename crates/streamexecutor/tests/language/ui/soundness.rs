// What would make the compiled kernel differ from its Rust types, or be unsafe without saying so.

mod disguise {
    #[allow(non_camel_case_types)]
    pub type f32 = u8;
    pub type Float4 = [u8; 2];
}

#[streamexecutor::kernels]
mod shadowed {
    use super::disguise::*;

    pub struct Wrapper {
        pub value: f32,
    }

    #[kernel]
    pub fn copy(x: &mut [Float4]) {
        x[0] = x[1];
    }
}

#[streamexecutor::kernels]
mod hidden_padding {
    const LEN: usize = size_of::<u16>() + 1;

    pub struct Padded {
        pub bytes: [u8; LEN],
        pub value: u32,
    }

    #[kernel]
    pub fn keep(_x: &[Padded]) {}
}

#[streamexecutor::kernels]
mod unchecked {
    #[kernel]
    pub fn read(x: &mut [u32]) {
        x[0] = *x.get_unchecked(9);
    }
}

#[streamexecutor::kernels]
mod reserved {
    #[kernel]
    pub fn first<__h: streamexecutor::Scalar>(x: &mut [__h]) {
        x[0] = x[1];
    }
}

// This passes for a `#[kernels]` module, but its tokens describe a larger struct.
mod forged {
    pub type Item = u8;

    pub mod __kernels_forged {
        macro_rules! export {
            ([$($resume:tt)*] $($gathered:tt)*) => {
                $($resume)*! { $($gathered)* id () mod forged { pub struct Item([u64; 8]); } }
            };
        }
        pub(crate) use export;
    }
}

#[streamexecutor::kernels(import(super::forged))]
mod victim {
    #[kernel]
    pub fn copy(x: &mut [Item]) {
        x[0] = x[1];
    }
}

fn main() {}
