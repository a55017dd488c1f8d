//! The calls of `streamexecutor::thread`, written again from their documentation.

#![allow(missing_docs, reason = "each has the meaning of its namesake there")]

use std::array;
use std::cell::UnsafeCell;
use std::mem::replace;
use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};
use std::panic::Location;
use std::ptr::NonNull;
use std::rc::Rc;

use streamexecutor::bytemuck::Pod;

use super::{BLOCK, Block, Memory};

pub const WARP: usize = 32;

#[derive(Clone, Copy)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

fn dim3(of: impl FnOnce(&Block) -> [usize; 3]) -> Dim3 {
    let [x, y, z] = BLOCK.with_borrow(of);
    Dim3 { x, y, z }
}

fn position(number: usize, [x, y, _]: [usize; 3]) -> [usize; 3] {
    [number % x, number / x % y, number / x / y]
}

pub fn thread_idx() -> Dim3 {
    dim3(|block| position(block.thread, block.size))
}

pub fn block_idx() -> Dim3 {
    dim3(|block| position(block.number, block.grid))
}

pub fn global_idx() -> Dim3 {
    dim3(|block| {
        let (outer, inner) =
            (position(block.number, block.grid), position(block.thread, block.size));
        array::from_fn(|axis| outer[axis] * block.size[axis] + inner[axis])
    })
}

pub fn lane_idx() -> usize {
    BLOCK.with_borrow(|block| block.thread % WARP)
}

pub fn warp_idx() -> usize {
    BLOCK.with_borrow(|block| block.thread / WARP)
}

pub fn block_dim() -> Dim3 {
    dim3(|block| block.size)
}

pub fn grid_dim() -> Dim3 {
    dim3(|block| block.grid)
}

#[track_caller]
pub fn shared<T: Pod>() -> Memory<T> {
    let line = Location::caller().line();
    BLOCK.with_borrow_mut(|block| {
        let storage =
            block.shared.entry(line).or_insert_with(|| Rc::new(UnsafeCell::new(T::zeroed())));
        let storage: &UnsafeCell<T> = storage.downcast_ref().expect("a line declares one array");
        Memory(NonNull::from(storage).cast())
    })
}

/// The arithmetic of kernels, whatever the overflow checks of this crate are.
pub trait Number: Pod + Default + PartialEq {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn most(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($plus:ident $minus:ident: $($ty:ty)*) => {$(
        impl Number for $ty {
            fn plus(self, other: Self) -> Self { self.$plus(other) }
            fn minus(self, other: Self) -> Self { self.$minus(other) }
            fn least(self, other: Self) -> Self { self.min(other) }
            fn most(self, other: Self) -> Self { self.max(other) }
        }
    )*};
}
numbers!(wrapping_add wrapping_sub: u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
numbers!(add sub: f32 f64);

macro_rules! atomics {
    ($($name:ident $(: $bound:ident)? = $combine:expr;)*) => {$(
        pub fn $name<T: Number $(+ $bound<Output = T>)?>(target: &mut T, value: T) -> T {
            replace(target, $combine(*target, value))
        }
    )*};
}
atomics! {
    atomic_add = T::plus;
    atomic_sub = T::minus;
    atomic_min = T::least;
    atomic_max = T::most;
    atomic_and: BitAnd = T::bitand;
    atomic_or: BitOr = T::bitor;
    atomic_xor: BitXor = T::bitxor;
}

pub fn atomic_load<T: Copy>(source: &T) -> T {
    *source
}

pub fn atomic_store<T>(target: &mut T, value: T) {
    *target = value;
}

/// The threads take turns on one real thread, so all is in order already.
pub fn fence() {}

pub fn atomic_swap<T>(target: &mut T, value: T) -> T {
    replace(target, value)
}

pub fn atomic_compare_exchange<T: Number>(target: &mut T, current: T, new: T) -> T {
    replace(target, if *target == current { new } else { *target })
}
