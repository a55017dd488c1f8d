//! Waking futures. One job for each rail does their waiting, while any is pending.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Waker;

use super::crew;
use super::rail::{Point, Rail};
use crate::Result;
use crate::sync::{catch_panic, lock};

#[derive(Default)]
pub(super) struct Watch {
    /// By submission number, then by the future's key.
    wakers: BTreeMap<(u64, u64), Waker>,
    last_key: u64,
    is_watched: bool,
}

impl Point {
    /// Has `waker` woken once the point retires, in place of the one left under `key` before.
    pub fn wake_when_retired(&self, key: &mut Option<u64>, waker: Waker) -> Result<()> {
        let mut watch = lock(&self.rail.watch);
        // The watcher may have gone past the point since the caller looked, and be held up there.
        if self.is_retired() {
            drop(watch);
            waker.wake();
            return Ok(());
        }
        if !watch.is_watched {
            let rail = self.rail.clone();
            crew::try_run(Box::new(move || rail.watch()))?;
            watch.is_watched = true;
        }
        watch.last_key += 1;
        let key = *key.get_or_insert(watch.last_key);
        let replaced = watch.wakers.insert((self.seq, key), waker);
        // Dropping a waker can drop a task, and with it another future of this rail.
        drop(watch);
        drop(replaced);
        Ok(())
    }

    pub fn forget_waker(&self, key: u64) {
        let removed = lock(&self.rail.watch).wakers.remove(&(self.seq, key));
        drop(removed);
    }
}

impl Rail {
    /// Goes marker by marker, because a future for an earlier event can arrive at any time.
    fn watch(self: &Arc<Self>) {
        loop {
            let mut watch = lock(&self.watch);
            let next = self.retired() + 1;
            let later = watch.wakers.split_off(&(next, 0));
            let ready = std::mem::replace(&mut watch.wakers, later);
            let is_watched = !watch.wakers.is_empty();
            watch.is_watched = is_watched;
            drop(watch);
            for waker in ready.into_values() {
                if let Err(message) = catch_panic(|| waker.wake()) {
                    log::warn!("a waker panicked: {message}");
                }
            }
            let rail = self.clone();
            if !is_watched || self.at(next).reach(move || rail.watch()).is_none() {
                return;
            }
        }
    }
}
