//! A radix sort on the host. It splits the keys by their top bits until the parts fit in the cache, so
//! most inputs pass through memory only twice.

use streamexecutor::bytemuck::Pod;
use streamexecutor::{Cores, Scalar};

use super::leaf::{self, Room};
use super::run::{Run, Spread, rank};
use crate::buffers::Buffers;
use crate::cache::{LINE, prefetch};
use crate::simd::Isa;

/// The most bits that a split takes. More buckets would have more lines open than the caches hold.
const SPLIT_BITS: u32 = 10;
const BUCKETS: usize = 1 << SPLIT_BITS;

/// A run of up to this many bytes is not split.
const LEAF_BYTES: usize = 512 << 10;

/// A split aims at buckets of this many elements.
const BUCKET_LEN: usize = 2 << 10;

/// Sorts `run`. `spare` is as long, and its values do not matter.
pub fn sort<K: Scalar, V: Pod + Send + Sync>(
    cores: &mut Cores<'_>,
    isa: Isa,
    run: Run<'_, K, V>,
    spare: Run<'_, K, V>,
) {
    Sorter { isa, rooms: Buffers::new() }.sort(Crew(Some(cores)), run, spare, false);
}

/// All the workers, or this one alone.
struct Crew<'a, 'b>(Option<&'a mut Cores<'b>>);

impl Crew<'_, '_> {
    fn count(&self) -> usize {
        self.0.as_ref().map_or(1, |cores| cores.count())
    }

    fn for_each<I: ExactSizeIterator + Send>(&mut self, items: I, body: &(dyn Fn(I::Item) + Sync)) {
        match &mut self.0 {
            Some(cores) => cores.for_each(items, body),
            None => items.for_each(body),
        }
    }
}

struct Sorter<K, V> {
    isa: Isa,
    rooms: Buffers<Room<K, V>>,
}

impl<K: Scalar, V: Pod + Send + Sync> Sorter<K, V> {
    /// Leaves the result in `run`, or in `spare` if it `moves`.
    fn sort<'a>(
        &self,
        mut crew: Crew<'_, '_>,
        mut run: Run<'a, K, V>,
        mut spare: Run<'a, K, V>,
        moves: bool,
    ) {
        let (len, workers) = (run.len(), crew.count());
        let leaf_len = (LEAF_BYTES / (size_of::<K>() + size_of::<V>())).max(1);
        if len <= leaf_len {
            return self.rooms.with(|room| leaf::sort(self.isa, run, moves.then_some(spare), room));
        }
        let Some(lens) = self.split(&mut crew, &run, &mut spare) else {
            if moves {
                spare.copy_from(&run);
            }
            return;
        };
        let buckets = lens
            .into_iter()
            .filter(|&len| len > 0)
            .map(|len| (spare.split_off(len), run.split_off(len)));
        // A bucket that would hold up the others gets all the workers.
        let (large, small): (Vec<_>, Vec<_>) =
            buckets.partition(|(bucket, _)| bucket.len() > leaf_len.max(len / (4 * workers)));
        for (bucket, spare) in large {
            self.sort(Crew(crew.0.as_deref_mut()), bucket, spare, !moves);
        }
        crew.for_each(small.into_iter(), &|(bucket, spare)| {
            self.sort(Crew(None), bucket, spare, !moves)
        });
    }

    /// Moves the elements to `to`, bucket by bucket, and gives the buckets' lengths. If they are in
    /// order already, it does nothing.
    fn split(
        &self,
        crew: &mut Crew<'_, '_>,
        from: &Run<'_, K, V>,
        to: &mut Run<'_, K, V>,
    ) -> Option<Vec<usize>> {
        let (keys, values) = (&*from.keys, &*from.values);
        assert!(to.keys.len() == keys.len() && to.values.len() == keys.len());
        if keys.is_sorted_by_key(|&key| rank(key)) {
            return None;
        }
        let share = keys
            .len()
            .div_ceil(if crew.count() > 1 { 4 * crew.count() } else { 1 })
            .max(16 * BUCKETS);
        let mut spreads = vec![Spread::NONE; keys.len().div_ceil(share)];
        crew.for_each(keys.chunks(share).zip(&mut spreads), &|(keys, spread)| {
            *spread = Spread::of(self.isa, keys)
        });
        let spread = spreads.iter().copied().fold(Spread::NONE, Spread::and);
        let shift =
            spread.bits().saturating_sub((keys.len() / BUCKET_LEN).max(16).ilog2().min(SPLIT_BITS));
        let bucket = move |key: K| ((rank(key) - spread.least) >> shift) as usize % BUCKETS;

        let mut places = vec![[0; BUCKETS]; spreads.len()];
        crew.for_each(keys.chunks(share).zip(&mut places), &|(keys, counts)| {
            keys.iter().for_each(|&key| counts[bucket(key)] += 1);
        });
        let (mut next, mut lens) = (0, Vec::with_capacity(BUCKETS));
        for bucket in 0..BUCKETS {
            let start = next;
            places
                .iter_mut()
                .for_each(|places| next += std::mem::replace(&mut places[bucket], next));
            lens.push(next - start);
        }

        let to = &Scattered(to.keys.as_mut_ptr(), to.values.as_mut_ptr());
        crew.for_each(keys.chunks(share).zip(values.chunks(share)).zip(&mut places), &|(
            (keys, values),
            places,
        )| {
            let Scattered(to_keys, to_values) = *to;

            for (&key, &value) in keys.iter().zip(values) {
                let next = &mut places[bucket(key)];
                let place = std::mem::replace(next, *next + 1);
                // SAFETY: these keys were counted by the same function, so each place is in the range
                // that this share has of its bucket. Those ranges are disjoint, and make up `to`.
                unsafe {
                    to_keys.add(place).write(key);
                    to_values.add(place).write(value);
                }
                // The processor follows only a few streams by itself.
                prefetch::<false>(to_keys.wrapping_add(place).cast::<u8>().wrapping_add(LINE));
                if size_of::<V>() > 0 {
                    prefetch::<false>(
                        to_values.wrapping_add(place).cast::<u8>().wrapping_add(LINE),
                    );
                }
            }
        });
        Some(lens)
    }
}

/// Keys and values that several workers write, each in places of its own.
struct Scattered<K, V>(*mut K, *mut V);

// SAFETY: it gives no access by itself, and what is written through it may be sent.
unsafe impl<K: Send, V: Send> Sync for Scattered<K, V> {}
