//! Roots of unity, and the cache of the tables that are made of them.

use std::any::Any;
use std::sync::{Arc, Mutex};

use streamexecutor::{Float, Scalar};

use crate::fft::number::{Circle, Number};
use crate::sync::lock;

const CACHE_BYTES: usize = 32 << 20;
const CACHE_TABLES: usize = 64;

/// `exp(-2πi k / parts)`, worked out in `f64`.
#[inline(never)]
pub fn root<T: Float>(k: usize, parts: usize) -> [T; 2] {
    let root = Circle::<f64>::new(parts).root(k);
    [root.re.cast(), root.im.cast()]
}

/// Every root of a circle, as the product of two from tables of about √parts.
pub struct Roots {
    shift: u32,
    coarse: Vec<Number<f64>>,
    fine: Vec<Number<f64>>,
}

impl Roots {
    pub fn of(parts: usize) -> Arc<Self> {
        cached([parts, 0], &|| {
            let (shift, circle) = (parts.ilog2().div_ceil(2), Circle::new(parts));
            let table = |end, step| (0..end).step_by(step).map(|k| circle.root(k)).collect();
            let roots =
                Self { shift, coarse: table(parts, 1 << shift), fine: table(1 << shift, 1) };
            let bytes = size_of_val(&roots.coarse[..]) + size_of_val(&roots.fine[..]);
            (roots, bytes)
        })
    }

    #[inline(always)]
    pub fn get<T: Float>(&self, k: usize) -> Number<T> {
        let root = self.coarse[k >> self.shift] * self.fine[k & (self.fine.len() - 1)];
        Number { re: root.re.cast(), im: root.im.cast() }
    }
}

/// Tells apart the tables of one type.
pub type Key = [usize; 2];
type Table = Arc<dyn Any + Send + Sync>;

/// The table of this type and key. `build` gives it and its bytes, if the cache does not have it.
pub fn cached<V: Any + Send + Sync>(key: Key, build: &dyn Fn() -> (V, usize)) -> Arc<V> {
    let table = find(key, |table| table.is::<V>()).unwrap_or_else(|| {
        let (table, bytes) = build();
        keep(key, Arc::new(table), bytes)
    });
    table.downcast().expect("it was chosen by its type")
}

/// The one that was used last comes last.
static CACHE: Mutex<Vec<(Key, Table, usize)>> = Mutex::new(Vec::new());

fn find(key: Key, has_type: fn(&Table) -> bool) -> Option<Table> {
    let mut cache = lock(&CACHE);
    let at = cache.iter().rposition(|(own, table, _)| *own == key && has_type(table))?;
    let entry = cache.remove(at);
    let table = entry.1.clone();
    cache.push(entry);
    Some(table)
}

fn keep(key: Key, table: Table, bytes: usize) -> Table {
    let mut cache = lock(&CACHE);
    cache.push((key, table.clone(), bytes));
    while cache.len() > CACHE_TABLES || cache.iter().map(|kept| kept.2).sum::<usize>() > CACHE_BYTES
    {
        cache.remove(0);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_kept_until_others_need_its_room() {
        let get = |key, value: u8| *cached([key, 0], &|| (value, CACHE_BYTES / 3));
        assert_eq!([get(1, 1), get(2, 2), get(1, 0)], [1, 2, 1]);
        assert_eq!([get(3, 3), get(4, 4), get(1, 0), get(2, 0)], [3, 4, 1, 0]);
    }
}
