//! A map that forgets what was learnt in a statement list when the list ends.

use std::collections::HashMap;
use std::hash::Hash;

pub struct Scoped<K, V> {
    map: HashMap<K, V>,
    undo: Vec<(K, Option<V>)>,
}

/// A point that a [`Scoped`] can go back to.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Self { map: HashMap::new(), undo: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V: Copy> Scoped<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.map.get(key).copied()
    }

    pub fn insert(&mut self, key: K, value: V) {
        let old = self.map.insert(key.clone(), value);
        self.undo.push((key, old));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.undo.len())
    }

    pub fn rewind(&mut self, mark: Mark) {
        for (key, old) in self.undo.drain(mark.0..).rev() {
            match old {
                Some(old) => self.map.insert(key, old),
                None => self.map.remove(&key),
            };
        }
    }
}
