//! Compiles a source once, however many kernels are taken from it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

/// Past this many modules, those that no kernel uses are dropped. More saves recompiles; fewer
/// saves memory in a program that generates sources for ever.
const KEPT_MODULES: usize = 256;

type Entry<M> = Arc<Mutex<Option<Arc<M>>>>;

/// The modules `M` of one device, by the source `K` that they were compiled from.
pub(crate) struct ModuleCache<K, M> {
    entries: Mutex<HashMap<K, Entry<M>>>,
}

impl<K, M> Default for ModuleCache<K, M> {
    fn default() -> Self {
        Self { entries: Mutex::default() }
    }
}

impl<K: Clone + Eq + Hash, M> ModuleCache<K, M> {
    /// The module for `key`. Threads that ask for the same one wait for a single `compile`; others
    /// go on. A failure is not kept.
    pub(crate) fn get_or_compile<E>(
        &self,
        key: &K,
        compile: impl FnOnce() -> Result<M, E>,
    ) -> Result<Arc<M>, E> {
        let entry = {
            let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
            if entries.len() >= KEPT_MODULES && !entries.contains_key(key) {
                entries.retain(|_, entry| is_in_use(entry));
            }
            Arc::clone(entries.entry(key.clone()).or_default())
        };
        let mut module = entry.lock().unwrap_or_else(PoisonError::into_inner);
        match &*module {
            Some(module) => Ok(Arc::clone(module)),
            None => Ok(Arc::clone(module.insert(Arc::new(compile()?)))),
        }
    }
}

fn is_in_use<M>(entry: &Entry<M>) -> bool {
    // Only a thread that holds a clone of the entry locks it, so this never waits for a compile.
    Arc::strong_count(entry) > 1
        || entry.lock().is_ok_and(|held| held.as_ref().is_some_and(|m| Arc::strong_count(m) > 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_compiled_once_but_a_failure_is_retried() {
        let cache = ModuleCache::default();
        assert_eq!(cache.get_or_compile(&"a", || Err("no")), Err("no"));
        assert_eq!(cache.get_or_compile(&"a", || Ok::<_, ()>(1)), Ok(Arc::new(1)));
        assert_eq!(cache.get_or_compile(&"a", || Ok::<_, ()>(2)), Ok(Arc::new(1)));
    }

    #[test]
    fn a_full_cache_drops_only_modules_that_nothing_uses() {
        let cache = ModuleCache::default();
        let get = |key: usize, module| cache.get_or_compile(&key, || Ok::<_, ()>(module)).unwrap();
        let _held = get(0, "first");
        (1..=KEPT_MODULES).for_each(|key| drop(get(key, "first")));
        assert_eq!((*get(0, "second"), *get(1, "second")), ("first", "second"));
    }
}
