use streamexecutor::kernels;

#[kernels]
mod some_lanes {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn behind_a_guard(x: &mut [u32]) {
        let i = global_idx().x;
        if i < x.len() {
            x[i] = warp_sum(x[i]);
        }
    }

    #[kernel]
    pub fn after_a_return(x: &mut [u32]) {
        if lane_idx() > 15 {
            return;
        }
        x[0] = warp_ballot(true);
    }

    #[kernel(block = 48)]
    pub fn in_a_block_that_splits_warps(x: &mut [u32]) {
        for _ in 0..global_idx().x / WARP {
            sync_warp();
        }
        x[0] = 1;
    }

    #[kernel]
    pub fn a_barrier_for_one_warp(x: &mut [u32]) {
        if warp_idx() == 0 {
            sync_threads();
        }
        x[0] = 1;
    }
}

fn main() {}
