//! The symbolic phase of squaring a sparse matrix: a thread counts the distinct columns in a row
//! of the product with a small hash table. A row that outgrows it gets -1, for a later pass.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const SLOTS: usize = 128;
    const MOST: i32 = 96;
    const EMPTY: u32 = u32::MAX;

    /// Returns whether the column is new.
    fn insert(table: &mut [u32; SLOTS], column: u32) -> bool {
        let mut slot = column.wrapping_mul(107) as usize % SLOTS;
        while table[slot] != EMPTY {
            if table[slot] == column {
                return false;
            }
            slot = (slot + 1) % SLOTS;
        }
        table[slot] = column;
        true
    }

    #[kernel(block = 64)]
    pub fn spgemm_count(counts: &mut [i32], starts: &[u32], columns: &[u32], rows: u32) {
        let row = global_idx().x;
        if row < rows as usize {
            let mut table = [EMPTY; SLOTS];
            let mut count = 0;
            'row: for entry in starts[row]..starts[row + 1] {
                let k = columns[entry as usize] as usize;
                for other in starts[k]..starts[k + 1] {
                    if insert(&mut table, columns[other as usize]) {
                        count += 1;
                        if count > MOST {
                            count = -1;
                            break 'row;
                        }
                    }
                }
            }
            counts[row] = count;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(30_000, 200));
    let matrix = random.sparse(n, 6.0);
    let inputs = (Out(n), matrix.starts, matrix.columns, n as u32);
    Workload::new(device::spgemm_count(), Dims::cover(n).block(64), inputs)
}
