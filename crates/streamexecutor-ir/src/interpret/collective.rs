//! Reductions and scans over a block, in the order that every platform uses.

const GROUP: usize = 32;

/// By a halving tree in each group, and then among the groups. It overwrites the values.
pub fn reduce(values: &mut [u64], combine: impl Fn(u64, u64) -> u64) -> u64 {
    let tree = |group: &mut [u64]| {
        for half in [16, 8, 4, 2, 1] {
            for at in 0..half.min(group.len().saturating_sub(half)) {
                group[at] = combine(group[at], group[at + half]);
            }
        }
        group[0]
    };
    tree(&mut Vec::from_iter(values.chunks_mut(GROUP).map(tree)))
}

/// Replaces each value with the sum of those before it.
pub fn exclusive_sum(values: &mut [u64], add: impl Fn(u64, u64) -> u64) {
    let mut before = 0;
    for group in values.chunks_mut(GROUP) {
        for back in [1, 2, 4, 8, 16] {
            for at in (back..group.len()).rev() {
                group[at] = add(group[at], group[at - back]);
            }
        }
        let mut previous = 0;
        for value in group {
            let inclusive = std::mem::replace(value, add(before, previous));
            previous = inclusive;
        }
        before = add(before, previous);
    }
}
