//! Locks that nest, and the order in which they do. Debug builds panic at a lock that is out of
//! order, whether or not it would have deadlocked this time.

use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use self::claim::Claim;

/// A thread waits for a lock only if all that it holds have an earlier rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// The exception: several may be held, taken by ascending address.
    Rail,
    Pool,
    Ledger,
}

/// What a [`RankedMutex`] can protect.
pub trait Ranked {
    const RANK: Rank;
}

/// A mutex with a place in the lock order. Like [`lock`](super::lock), it does not mind poison.
#[derive(Default)]
pub struct RankedMutex<T>(Mutex<T>);

pub struct RankedGuard<'a, T> {
    guard: MutexGuard<'a, T>,
    claim: Claim,
}

impl<T: Ranked> RankedMutex<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn lock(&self) -> RankedGuard<'_, T> {
        let claim = Claim::in_order(T::RANK, std::ptr::from_ref(self).addr());
        RankedGuard { guard: super::lock(&self.0), claim }
    }

    /// Trying cannot deadlock, so it may be done in any order.
    #[inline]
    pub fn try_lock(&self) -> Option<RankedGuard<'_, T>> {
        let guard = self.0.try_lock().ok()?;
        Some(RankedGuard { guard, claim: Claim::new(T::RANK, std::ptr::from_ref(self).addr()) })
    }
}

impl<T> RankedGuard<'_, T> {
    /// Unlocks until `condition` is signalled.
    pub fn wait(self, condition: &Condvar) -> Self {
        let Self { guard, claim } = self;
        Self { guard: condition.wait(guard).unwrap_or_else(PoisonError::into_inner), claim }
    }
}

impl<T> Deref for RankedGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for RankedGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

#[cfg(debug_assertions)]
mod claim {
    use std::cell::RefCell;

    use smallvec::SmallVec;

    use super::Rank;

    /// A lock's rank and address.
    type Key = (Rank, usize);

    thread_local! {
        /// The locks that this thread holds, sorted. A usual launch must not allocate for them.
        static HELD: RefCell<SmallVec<[Key; 8]>> = const { RefCell::new(SmallVec::new_const()) };
    }

    /// Counts a lock as this thread's. Nothing is counted once the thread's locals have gone.
    pub struct Claim(Key);

    impl Claim {
        pub fn new(rank: Rank, address: usize) -> Self {
            let key = (rank, address);
            _ = HELD.try_with(|held| {
                let mut held = held.borrow_mut();
                let place = held.partition_point(|other| *other < key);
                held.insert(place, key);
            });
            Self(key)
        }

        #[track_caller]
        pub fn in_order(rank: Rank, address: usize) -> Self {
            if let Ok(Some((last, at))) = HELD.try_with(|held| held.borrow().last().copied()) {
                assert!(
                    last < rank || (last == Rank::Rail && at < address),
                    "lock order: {rank:?} at {address:#x} is taken under {last:?} at {at:#x}"
                );
            }
            Self::new(rank, address)
        }
    }

    impl Drop for Claim {
        fn drop(&mut self) {
            _ = HELD.try_with(|held| {
                let mut held = held.borrow_mut();
                if let Ok(place) = held.binary_search(&self.0) {
                    held.remove(place);
                }
            });
        }
    }
}

#[cfg(not(debug_assertions))]
mod claim {
    use super::Rank;

    pub struct Claim;

    impl Claim {
        #[inline]
        pub fn new(_: Rank, _address: usize) -> Self {
            Self
        }

        #[inline]
        pub fn in_order(_: Rank, _address: usize) -> Self {
            Self
        }
    }

    const _: () = assert!(
        size_of::<super::RankedGuard<'_, u8>>() == size_of::<std::sync::MutexGuard<'_, u8>>()
    );
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    macro_rules! ranked {
        ($($rank:ident)*) => {$(
            #[derive(Default)]
            struct $rank;

            impl Ranked for $rank {
                const RANK: Rank = Rank::$rank;
            }
        )*};
    }
    ranked!(Rail Pool Ledger);

    /// Two of a rank, by ascending address.
    fn pair<T: Default>() -> [RankedMutex<T>; 2] {
        Default::default()
    }

    fn is_refused<T: Ranked>(mutex: &RankedMutex<T>) -> bool {
        catch_unwind(AssertUnwindSafe(|| drop(mutex.lock())))
            .is_err_and(|panic| panic.downcast::<String>().unwrap().starts_with("lock order"))
    }

    #[test]
    fn only_a_later_rank_may_be_taken() {
        let (rails, pools, ledgers) = (pair::<Rail>(), pair::<Pool>(), pair::<Ledger>());
        let refused = || [is_refused(&rails[1]), is_refused(&pools[1]), is_refused(&ledgers[1])];
        let _rail = rails[0].lock();
        assert_eq!(refused(), [false, false, false]);
        let pool = pools[0].lock();
        assert_eq!(refused(), [true, true, false]);
        let ledger = ledgers[0].lock();
        drop(pool);
        assert_eq!(refused(), [true, true, true]);
        drop(ledger);
        assert_eq!(refused(), [false, false, false]);
    }

    #[test]
    fn an_earlier_rail_may_only_be_tried() {
        let [low, high] = &pair::<Rail>();
        let held = high.lock();
        assert!(is_refused(low));
        let _tried = low.try_lock().unwrap();
        drop(held);
        assert!(is_refused(low), "a lock that was tried counts as held");
        assert!(!is_refused(high));
    }
}
