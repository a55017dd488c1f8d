//! What fences and warp calls order, and what they do not.

use streamexecutor::{Dims, kernels};

use crate::{assert_clean, assert_found, debug, fault_of};

#[kernels]
mod handing {
    use streamexecutor::thread::*;

    #[kernel(block = 1)]
    pub fn to_the_last_block(x: &mut [u32], done: &mut [u32], releases: bool, acquires: bool) {
        let (own, blocks) = (block_idx().x, grid_dim().x);
        x[own] = own as u32;
        if releases {
            fence();
        }
        if atomic_add(&mut done[0], 1) as usize == blocks - 1 {
            if acquires {
                fence();
            }
            x[blocks] = x[..blocks].iter().sum();
        }
    }

    #[kernel(block = 64)]
    pub fn to_a_neighbour(x: &mut [u32], mask: usize, syncs: bool) {
        let (mut tile, t) = (shared::<[u32; 64]>(), thread_idx().x);
        tile[t] = t as u32;
        let lanes = warp_sum(1u32);
        if syncs {
            sync_warp();
        }
        x[t] = tile[t ^ mask] + lanes;
    }
}

#[test]
fn handing_data_to_another_block_takes_a_fence_on_each_side() {
    let run = |releases, acquires| {
        let (mut x, mut done) = (debug().zeros(5).unwrap(), debug().zeros(1).unwrap());
        fault_of(
            handing::to_the_last_block(),
            Dims::grid(4),
            (&mut x, &mut done, releases, acquires),
        )
    };
    assert_clean(run(true, true));
    assert_found(run(true, false), &["race", "`x"]);
    assert_found(run(false, true), &["race", "`x"]);
}

#[test]
fn only_sync_warp_orders_lanes_and_only_those_of_one_warp() {
    let run = |mask: usize, syncs| {
        fault_of(
            handing::to_a_neighbour(),
            Dims::grid(1),
            (&mut debug().zeros(64).unwrap(), mask, syncs),
        )
    };
    assert_clean(run(1, true));
    assert_found(run(1, false), &["race", "`tile"]);
    assert_found(run(32, true), &["race", "`tile"]);
}
