//! What kernels have of `bytemuck`.

pub trait Zeroable {
    fn zeroed() -> Self;
}

impl<T: Copy> Zeroable for T {}
