//! The score of aligning two sequences. A block takes a pair, and fills its table by anti-diagonals.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const LEN: usize = 32;
    const GAP: i32 = 4;

    #[kernel(block = LEN)]
    pub fn needleman_wunsch(scores: &mut [i32], a: &[u8], b: &[u8], similarity: &[i32]) {
        let mut table = shared::<[[i32; LEN + 1]; LEN + 1]>();
        let (t, base) = (thread_idx().x, block_idx().x * LEN);
        table[0][t + 1] = -GAP * (t as i32 + 1);
        table[t + 1][0] = -GAP * (t as i32 + 1);
        if t == 0 {
            table[0][0] = 0;
        }
        let letter = a[base + t] as usize;
        sync_threads();
        for diagonal in 0..2 * LEN - 1 {
            if diagonal >= t && diagonal - t < LEN {
                let j = diagonal - t;
                let paired = table[t][j] + similarity[letter * 20 + b[base + j] as usize];
                table[t + 1][j + 1] = paired.max(table[t][j + 1].max(table[t + 1][j]) - GAP);
            }
            sync_threads();
        }
        if t == 0 {
            scores[block_idx().x] = table[LEN][LEN];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, pairs) = (Random::new(1), size.pick(4096, 6));
    let a = random.many(pairs * device::LEN, |random| random.below(20) as u8);
    let mutate = |&letter: &u8| if random.below(3) == 0 { random.below(20) as u8 } else { letter };
    let b: Vec<u8> = a.iter().map(mutate).collect();
    let score = |i| if i / 20 == i % 20 { 6 } else { random.below(5) as i32 - 3 };
    let similarity: Vec<i32> = (0..400).map(score).collect();
    let dims = Dims::grid(pairs).block(device::LEN);
    Workload::new(device::needleman_wunsch(), dims, (Out(pairs), a, b, similarity))
}
