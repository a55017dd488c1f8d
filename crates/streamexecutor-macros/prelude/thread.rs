//! The runtime's `thread` module.

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

pub fn global_idx() -> Dim3;
pub fn thread_idx() -> Dim3;
pub fn block_idx() -> Dim3;
pub fn block_dim() -> Dim3;
pub fn grid_dim() -> Dim3;
pub const WARP: usize = 32;

pub fn lane_idx() -> usize;
pub fn warp_idx() -> usize;

pub fn sync_threads();
pub fn sync_warp();
pub fn fence();
pub fn shared<T>() -> Shared<T>;

impl<T> SharedMemory<T> {
    pub fn len(&self) -> usize {
        (**self).len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

pub fn atomic_load<T>(source: &T) -> T;
pub fn atomic_store<T>(target: &mut T, value: T);
pub fn atomic_add<T>(target: &mut T, value: T) -> T;
pub fn atomic_sub<T>(target: &mut T, value: T) -> T;
pub fn atomic_min<T>(target: &mut T, value: T) -> T;
pub fn atomic_max<T>(target: &mut T, value: T) -> T;
pub fn atomic_and<T>(target: &mut T, value: T) -> T;
pub fn atomic_or<T>(target: &mut T, value: T) -> T;
pub fn atomic_xor<T>(target: &mut T, value: T) -> T;
pub fn atomic_swap<T>(target: &mut T, value: T) -> T;
pub fn atomic_compare_exchange<T>(target: &mut T, current: T, new: T) -> T;

pub fn block_sum<T: Collective>(value: T) -> T {
    value.across::<0>(0)
}

pub fn block_min<T: Collective>(value: T) -> T {
    value.across::<1>(0)
}

pub fn block_max<T: Collective>(value: T) -> T {
    value.across::<2>(0)
}

pub fn block_exclusive_sum<T: Collective>(value: T) -> T {
    value.across::<3>(0)
}

pub fn block_broadcast<T: Collective>(value: T, thread: usize) -> T {
    value.across::<4>(thread)
}

pub fn block_any(condition: bool) -> bool {
    max_of_block(condition as u32) != 0
}

pub fn block_all(condition: bool) -> bool {
    !block_any(!condition)
}

pub fn warp_sum<T: Collective>(value: T) -> T {
    value.across::<5>(0)
}

pub fn warp_min<T: Collective>(value: T) -> T {
    value.across::<6>(0)
}

pub fn warp_max<T: Collective>(value: T) -> T {
    value.across::<7>(0)
}

pub fn warp_exclusive_sum<T: Collective>(value: T) -> T {
    value.across::<8>(0)
}

pub fn warp_shuffle<T: Collective>(value: T, lane: usize) -> T {
    value.across::<9>(lane)
}

pub fn warp_shuffle_xor<T: Collective>(value: T, mask: usize) -> T {
    value.across::<10>(mask)
}

pub fn warp_shuffle_up<T: Collective>(value: T, n: usize) -> T {
    value.across::<11>(n)
}

pub fn warp_shuffle_down<T: Collective>(value: T, n: usize) -> T {
    value.across::<12>(n)
}

pub fn warp_ballot(condition: bool) -> u32 {
    ballot_of_warp(condition as u32)
}

pub fn warp_any(condition: bool) -> bool {
    warp_ballot(condition) != 0
}

pub fn warp_all(condition: bool) -> bool {
    !warp_any(!condition)
}

pub trait Collective: Copy {
    /// Makes one of the calls above, by its number, for each number in the value.
    #[doc(hidden)]
    fn across<const CALL: u8>(self, thread: usize) -> Self;
}

impl<T: Number> Collective for T {
    fn across<const CALL: u8>(self, thread: usize) -> T {
        number_across::<T, CALL>(self, thread)
    }
}

impl<T: Collective, const N: usize> Collective for [T; N] {
    fn across<const CALL: u8>(self, thread: usize) -> Self {
        self.map(|part| part.across::<CALL>(thread))
    }
}

fn number_across<T, const CALL: u8>(value: T, thread: usize) -> T {
    match CALL {
        0 => sum_of_block(value),
        1 => min_of_block(value),
        2 => max_of_block(value),
        3 => exclusive_sum_of_block(value),
        4 => broadcast_of_block(value, thread),
        5 => sum_of_warp(value),
        6 => min_of_warp(value),
        7 => max_of_warp(value),
        8 => exclusive_sum_of_warp(value),
        9 => shuffle_of_warp(value, thread),
        10 => shuffle_xor_of_warp(value, thread),
        11 => shuffle_up_of_warp(value, thread),
        _ => shuffle_down_of_warp(value, thread),
    }
}

fn sum_of_block<T>(value: T) -> T;
fn min_of_block<T>(value: T) -> T;
fn max_of_block<T>(value: T) -> T;
fn exclusive_sum_of_block<T>(value: T) -> T;
fn broadcast_of_block<T>(value: T, thread: usize) -> T;
fn sum_of_warp<T>(value: T) -> T;
fn min_of_warp<T>(value: T) -> T;
fn max_of_warp<T>(value: T) -> T;
fn exclusive_sum_of_warp<T>(value: T) -> T;
fn ballot_of_warp<T>(value: T) -> T;
fn shuffle_of_warp<T>(value: T, by: usize) -> T;
fn shuffle_xor_of_warp<T>(value: T, by: usize) -> T;
fn shuffle_up_of_warp<T>(value: T, by: usize) -> T;
fn shuffle_down_of_warp<T>(value: T, by: usize) -> T;

pub trait Scalar: Arithmetic + Collective {
    fn cast<U: Primitive>(self) -> U {
        self as U
    }
}

impl<T: Number> Scalar for T {}

pub trait Float: Scalar + Real {
    fn erf(self) -> Self;
    fn erfc(self) -> Self;
}

impl Float for f32 {}
impl Float for f64 {}

pub trait FloatStorage: Primitive + Default {
    fn to_f32(self) -> f32 {
        self as f32
    }

    fn from_f32(value: f32) -> Self {
        value as Self
    }
}

impl FloatStorage for f32 {}
impl FloatStorage for f16 {}
impl FloatStorage for bf16 {}
