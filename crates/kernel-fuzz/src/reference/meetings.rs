//! The calls that the threads of a block, or of a warp, make together.

#![allow(missing_docs, reason = "each has the meaning of its namesake in `streamexecutor::thread`")]

use std::any::Any;
use std::mem::replace;
use std::ops::{BitAnd, BitOr};
use std::pin::Pin;
use std::task::{Context, Poll};

use super::intrinsics::{Number, WARP, lane_idx};
use super::{BLOCK, Block};

/// A `Vec<T>` each: what the threads have given to a call, and what the last one gave back.
#[derive(Default)]
pub(super) struct Meeting {
    offered: Option<Box<dyn Any>>,
    combined: Option<Box<dyn Any>>,
}

/// Pending the first time that it is polled.
pub struct Barrier<T> {
    has_waited: bool,
    result: fn() -> T,
}

impl<T> Future for Barrier<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<T> {
        if replace(&mut self.has_waited, true) {
            Poll::Ready((self.result)())
        } else {
            Poll::Pending
        }
    }
}

pub fn sync_threads() -> Barrier<()> {
    Barrier { has_waited: false, result: || () }
}

pub fn sync_warp() -> Barrier<()> {
    collective::<_, true>((), &|_| ())
}

/// `combine` turns what each thread gave into what each gets.
fn collective<T: Copy + 'static, const OF_WARP: bool>(
    value: T,
    combine: &dyn Fn(&mut [T]),
) -> Barrier<T> {
    fn values<T: 'static>(list: &mut Option<Box<dyn Any>>) -> &mut Vec<T> {
        let list = list.get_or_insert_with(|| Box::new(Vec::<T>::new()));
        list.downcast_mut().expect("all threads are at one collective")
    }
    BLOCK.with_borrow_mut(|block| {
        let all: usize = block.size.iter().product();
        let threads = if OF_WARP { WARP.min(all - block.thread / WARP * WARP) } else { all };
        block.warp_goes_on |= OF_WARP;
        let meeting = &mut block.meetings[usize::from(OF_WARP)];
        let offered = values(&mut meeting.offered);
        offered.push(value);
        if offered.len() == threads {
            combine(offered);
            meeting.combined = meeting.offered.take();
        }
    });
    let result = || {
        BLOCK.with_borrow_mut(|block: &mut Block| {
            let own = if OF_WARP { block.thread % WARP } else { block.thread };
            values(&mut block.meetings[usize::from(OF_WARP)].combined)[own]
        })
    };
    Barrier { has_waited: false, result }
}

fn reduce<T: Copy + 'static, const OF_WARP: bool>(value: T, op: fn(T, T) -> T) -> Barrier<T> {
    let tree = |values: &mut [T]| {
        for half in [16, 8, 4, 2, 1] {
            for i in 0..half.min(values.len().saturating_sub(half)) {
                values[i] = op(values[i], values[i + half]);
            }
        }
        values[0]
    };
    collective::<_, OF_WARP>(value, &|values| {
        let mut groups: Vec<_> = values.chunks_mut(WARP).map(tree).collect();
        values.fill(tree(&mut groups));
    })
}

macro_rules! reductions {
    ($($of_block:ident $of_warp:ident $(<$t:ident>)? ($ty:ty) = $op:expr;)*) => {$(
        pub fn $of_block$(<$t: Number>)?(value: $ty) -> Barrier<$ty> { reduce::<_, false>(value, $op) }
        pub fn $of_warp$(<$t: Number>)?(value: $ty) -> Barrier<$ty> { reduce::<_, true>(value, $op) }
    )*};
}
reductions! {
    block_sum warp_sum<T>(T) = T::plus;
    block_min warp_min<T>(T) = T::least;
    block_max warp_max<T>(T) = T::most;
    block_any warp_any(bool) = bool::bitor;
    block_all warp_all(bool) = bool::bitand;
}

pub fn warp_ballot(condition: bool) -> Barrier<u32> {
    reduce::<_, true>(u32::from(condition) << lane_idx(), u32::bitor)
}

fn scan<T: Number>(values: &mut [T]) {
    let mut before = T::default();
    for group in values.chunks_mut(WARP) {
        for back in [1, 2, 4, 8, 16] {
            (back..group.len()).rev().for_each(|i| group[i] = group[i].plus(group[i - back]));
        }
        group.rotate_right(1);
        let total = std::mem::take(&mut group[0]);
        group.iter_mut().for_each(|value| *value = before.plus(*value));
        before = before.plus(total);
    }
}

pub fn block_exclusive_sum<T: Number>(value: T) -> Barrier<T> {
    collective::<_, false>(value, &scan)
}

pub fn warp_exclusive_sum<T: Number>(value: T) -> Barrier<T> {
    collective::<_, true>(value, &scan)
}

#[track_caller]
pub fn block_broadcast<T: Number>(value: T, thread: usize) -> Barrier<T> {
    let threads: usize = BLOCK.with_borrow(|block| block.size.iter().product());
    assert!(thread < threads, "no thread {thread} among {threads}");
    collective::<_, false>(value, &|values| values.fill(values[thread]))
}

pub async fn warp_shuffle<T: Number>(value: T, lane: usize) -> T {
    let pick = |offers: &mut [(T, usize)]| {
        let before = offers.to_vec();
        offers.iter_mut().for_each(|own| own.0 = before.get(own.1).map_or(own.0, |other| other.0));
    };
    collective::<_, true>((value, lane), &pick).await.0
}

pub async fn warp_shuffle_xor<T: Number>(value: T, mask: usize) -> T {
    warp_shuffle(value, lane_idx() ^ mask).await
}

pub async fn warp_shuffle_up<T: Number>(value: T, n: usize) -> T {
    warp_shuffle(value, lane_idx().checked_sub(n).unwrap_or(WARP)).await
}

pub async fn warp_shuffle_down<T: Number>(value: T, n: usize) -> T {
    warp_shuffle(value, lane_idx().saturating_add(n)).await
}
