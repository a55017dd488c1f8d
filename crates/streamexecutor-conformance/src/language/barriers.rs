//! Shared memory, and control flow around barriers.

use streamexecutor::{Device, Dims, SharedMemory, kernels};

use super::BLOCKS;
use crate::case::Check;
use crate::support::{assert_same, numbers};

part! {
    group: "language",
    cases: [
        each_block_has_its_own_shared_memory,
        variables_survive_barriers_in_loops_and_branches,
        a_barrier_orders_global_memory_within_a_block,
        a_place_that_is_read_again_after_a_barrier_has_its_new_value,
        a_value_outlives_the_place_that_it_was_read_from,
        a_tiled_product_of_any_size,
        an_array_is_filled_from_shared_memory_and_copied,
        threads_keep_their_own_branches_where_a_barrier_may_be_skipped,
        threads_return_one_by_one_from_nested_loops_after_a_barrier,
    ],
    kernels: [tiles::neighbour(), tiles::relay(), tiles::through_global(), tiles::reread(), tiles::outlive(), tiles::outlast(), tiles::matmul::<8>(), tiles::rejoin(), tiles::leave(), tiles::refill()],
}

#[kernels]
mod tiles {
    use streamexecutor::SharedMemory;
    use streamexecutor::thread::*;

    /// A driver finds the first array to be unused only once it has unrolled the loop.
    #[kernel(block = 8)]
    pub fn refill(x: &mut [u32], turns: u32) {
        let (mut tile, t) = (shared::<[u32; 66]>(), thread_idx().x);
        for i in (t..64).step_by(8) {
            tile[i + i / 32] = x[i];
        }
        sync_threads();
        let mut own: [u32; 8] = std::array::from_fn(|i| tile[8 * t + i + (8 * t + i) / 32]);
        for turn in 0..turns as usize {
            own[turn % 8] += own[(turn + 1) % 8];
            sync_threads();
        }
        x[t] = own[t];
    }

    #[kernel(block = 8)]
    pub fn outlive(x: &mut [u32], turns: u32) {
        let own = x[thread_idx().x];
        let mut scale = 1;
        for _ in 0..turns {
            scale *= 3;
            sync_threads();
        }
        let last = block_broadcast(own, 7) * scale;
        let sum = block_sum(own) + scale;
        let before = block_exclusive_sum(own);
        x[thread_idx().x] = block_min(own) + last + 7 * sum + 11 * before;
    }

    /// PoCL may put barriers of its own in a loop that all threads go round together.
    #[kernel(block = 8)]
    pub fn outlast(x: &mut [u32], y: &mut [u32], turns: usize) {
        let t = thread_idx().x;
        let old = x[t];
        for turn in 0..turns {
            x[(t + 8 * turn) & 15] = turn as u32;
        }
        y[t] = old;
    }

    #[derive(Clone, Copy)]
    struct Owner {
        block: u16,
        thread: u16,
    }

    #[kernel(block = 48)]
    pub fn neighbour(out: &mut [[u16; 3]]) {
        let mut owners = shared::<[Owner; 48]>();
        let mut single = shared::<u16>();
        let (block, t) = (block_idx().x as u16, thread_idx().x);
        owners[t] = Owner { block, thread: t as u16 };
        if t == 47 {
            *single = 1000 + block;
        }
        sync_threads();
        let next = owners[(t + 1) % owners.len()];
        out[global_idx().x] = [next.block, next.thread, *single];
    }

    /// Gives each thread the value of the next one.
    fn pass(ring: &mut [u32], t: usize, value: u32) -> u32 {
        ring[t] = value;
        sync_threads();
        let received = ring[(t + 1) % ring.len()];
        sync_threads();
        received
    }

    /// Takes a different number of steps in each thread.
    pub fn stir(mut value: u32) -> u32 {
        for _ in 0..value % 3 {
            value = value.rotate_left(5) ^ 0x9E37;
        }
        value
    }

    /// `plan` has a number for each block, which decides the way that the block takes.
    #[kernel]
    pub fn relay(x: &mut [u32], plan: &[u32], mut ring: SharedMemory<u32>) {
        let (size, at) = (block_dim(), thread_idx());
        let t = (at.z * size.y + at.y) * size.x + at.x;
        let (i, rounds) = (block_idx().x * ring.len() + t, plan[block_idx().x]);
        if rounds == 0 {
            return;
        }
        let (mut value, odd) = (x[i], t % 2 == 1);
        let mut history = [0u32; 3];
        for round in 0..rounds {
            if round == 2 {
                continue;
            }
            if odd {
                value = stir(value);
            }
            history[value as usize % 3] ^= value;
            if round % 2 == 0 {
                value = pass(&mut ring, t, value);
            } else {
                value ^= pass(&mut ring, t, round + t as u32);
            }
            if round == 5 {
                break;
            }
        }
        // No barrier follows, so threads may now leave one by one.
        if t % 5 == 4 {
            return;
        }
        x[i] = value ^ history[0] ^ history[1] >> 1 ^ history[2] >> 2;
    }

    #[kernel(block = 40)]
    pub fn through_global(x: &mut [u32]) {
        let (i, mirror) = (global_idx().x, block_idx().x * 40 + 39 - thread_idx().x);
        let own = x[i];
        x[i] = !own;
        sync_threads();
        let other = x[mirror];
        sync_threads();
        x[i] = other ^ own >> 1;
    }

    /// Twice moves the elements of both slices down by one. No thread writes where it reads.
    #[kernel(block = 40)]
    pub fn reread(x: &mut [f32], mut pad: SharedMemory<f32>) {
        let t = thread_idx().x;
        pad[t] = t as f32;
        pad[t + 40] = 0.0;
        sync_threads();
        let first = (x[t + 1], pad[t + 1]);
        sync_threads();
        (x[t], pad[t]) = first;
        sync_threads();
        let second = x[t + 1] + 100.0 * pad[t + 1];
        sync_threads();
        x[t] = second;
    }

    /// In the odd blocks, the threads part after a barrier that the even blocks skip.
    #[kernel(block = 40)]
    pub fn rejoin(x: &mut [u32]) {
        let i = global_idx().x;
        if block_idx().x % 2 == 1 {
            let other = x[i ^ 1];
            sync_threads();
            if other.is_multiple_of(3) {
                x[i] = other;
            }
        }
        x[i] = !x[i];
    }

    /// Leaves two loops at once for some values, and only the inner one for others.
    pub fn search(start: u32, table: &[u32]) -> (bool, u32) {
        let mut sum = start;
        for outer in 0..start % 4 {
            for inner in 0..start % 5 {
                if inner > outer + 1 {
                    break;
                }
                sum ^= table[sum as usize % 64];
                if sum % 4 == 1 {
                    return (false, 0);
                }
            }
            sum /= 3;
        }
        (true, sum)
    }

    #[kernel(block = 40)]
    pub fn leave(x: &mut [u32], table: &[u32], n: usize) {
        let i = global_idx().x;
        let other = x[i ^ 1];
        sync_threads();
        let (found, sum) = search(other ^ table[n], table);
        if !found {
            return;
        }
        x[i] = sum;
    }

    #[kernel(block = (N, N))]
    pub fn matmul<const N: usize>(c: &mut [i32], a: &[i32], b: &[i32], n: usize) {
        let mut tiles = shared::<[[[i32; N]; N]; 2]>();
        let (x, y, col, row) = (thread_idx().x, thread_idx().y, global_idx().x, global_idx().y);
        let (mut sum, mut start) = (0, 0);
        while start < n {
            tiles[0][y][x] = if row < n && start + x < n { a[row * n + start + x] } else { 0 };
            tiles[1][y][x] = if col < n && start + y < n { b[(start + y) * n + col] } else { 0 };
            sync_threads();
            for k in 0..N {
                sum += tiles[0][y][k] * tiles[1][k][x];
            }
            sync_threads();
            start += N;
        }
        if row < n && col < n {
            c[row * n + col] = sum;
        }
    }
}

fn each_block_has_its_own_shared_memory(device: &Device) -> Check {
    let (kernel, mut out) = (device.load(tiles::neighbour())?, device.zeros(64 * 48)?);
    device.create_stream()?.launch(&kernel, Dims::grid(64), (&mut out,))?;
    let expected = (0..64 * 48).map(|i| [i / 48, (i + 1) % 48, 1000 + i / 48]);
    assert_same(&out.to_vec()?, &Vec::from_iter(expected));
    Ok(())
}

/// One block of `relay`, a round at a time.
fn relay(x: &mut [u32], rounds: u32) {
    let mut values = x.to_vec();
    let mut histories = vec![[0; 3]; x.len()];
    for round in (0..rounds.min(6)).filter(|&round| round != 2) {
        values.iter_mut().skip(1).step_by(2).for_each(|value| *value = tiles::stir(*value));
        histories.iter_mut().zip(&values).for_each(|(history, v)| history[*v as usize % 3] ^= v);
        if round % 2 == 0 {
            values.rotate_left(1);
        } else {
            let next = (1..x.len() as u32).chain([0]);
            values.iter_mut().zip(next).for_each(|(value, next)| *value ^= round + next);
        }
    }
    for (t, [a, b, c]) in histories.into_iter().enumerate().filter(|(t, _)| t % 5 != 4) {
        x[t] = values[t] ^ a ^ b >> 1 ^ c >> 2;
    }
}

fn variables_survive_barriers_in_loops_and_branches(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(tiles::relay())?);
    let rounds = [3, 0, 1, 9, 2, 5];
    let plan = device.upload(&rounds)?;
    for block in BLOCKS {
        let threads = block.0 * block.1 * block.2;
        let mut model = numbers(rounds.len() * threads, 1);
        let mut x = device.upload(&model)?;
        let dims = Dims::grid(rounds.len()).block(block);
        stream.launch(&kernel, dims, (&mut x, &plan, SharedMemory::new(threads)))?;
        model.chunks_mut(threads).zip(rounds).for_each(|(x, rounds)| relay(x, rounds));
        assert_same(&x.to_vec()?, &model);
    }
    Ok(())
}

fn a_barrier_orders_global_memory_within_a_block(device: &Device) -> Check {
    let input = numbers(5 * 40, 1);
    let (kernel, mut x) = (device.load(tiles::through_global())?, device.upload(&input)?);
    device.create_stream()?.launch(&kernel, Dims::grid(5), (&mut x,))?;
    let mirrored = input.chunks(40).flat_map(|block| block.iter().rev());
    let expected = mirrored.zip(&input).map(|(other, own)| !other ^ own >> 1);
    assert_same(&x.to_vec()?, &Vec::from_iter(expected));
    Ok(())
}

fn a_place_that_is_read_again_after_a_barrier_has_its_new_value(device: &Device) -> Check {
    let input = Vec::from_iter((0..41).map(|i| if i < 40 { i as f32 } else { 0.0 }));
    let (kernel, mut x) = (device.load(tiles::reread())?, device.upload(&input)?);
    device.create_stream()?.launch(&kernel, Dims::grid(1), (&mut x, SharedMemory::new(80)))?;
    let expected = (0..41).map(|i| 101.0 * input[40.min(i + 2)]);
    assert_same(&x.to_vec()?, &Vec::from_iter(expected));
    Ok(())
}

fn a_value_outlives_the_place_that_it_was_read_from(device: &Device) -> Check {
    let input = Vec::from_iter(numbers(16, 1).iter().map(|x| x >> 12));
    let (stream, mut x) = (device.create_stream()?, device.upload(&input)?);
    let (mut y, own) = (device.alloc(8)?, &input[..8]);
    stream.launch(&device.load(tiles::outlast())?, Dims::grid(1), (&mut x, &mut y, 5))?;
    assert_same(&y.to_vec()?, own);

    stream.launch(&device.load(tiles::outlive())?, Dims::grid(1), (&mut y, 2))?;
    let sum = |end: usize| own[..end].iter().sum::<u32>();
    let common = own.iter().min().unwrap() + 9 * own[7] + 7 * (sum(8) + 9);
    assert_same(&y.to_vec()?, &Vec::from_iter((0..8).map(|t| common + 11 * sum(t))));
    Ok(())
}

fn a_tiled_product_of_any_size(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(tiles::matmul::<8>())?);
    for n in [1usize, 8, 21] {
        let matrix =
            |seed| Vec::from_iter(numbers(n * n, seed).iter().map(|&x| i32::from(x as i8)));
        let (a, b, mut c) = (matrix(1), matrix(2), device.zeros(n * n)?);
        let args = (&mut c, &device.upload(&a)?, &device.upload(&b)?, n);
        stream.launch(&kernel, Dims::cover((n, n)), args)?;
        let cell = |i: usize| (0..n).map(|k| a[i / n * n + k] * b[k * n + i % n]).sum::<i32>();
        assert_same(&c.to_vec()?, &Vec::from_iter((0..n * n).map(cell)));
    }
    Ok(())
}

fn threads_keep_their_own_branches_where_a_barrier_may_be_skipped(device: &Device) -> Check {
    let input = numbers(6 * 40, 1);
    let (kernel, mut x) = (device.load(tiles::rejoin())?, device.upload(&input)?);
    device.create_stream()?.launch(&kernel, Dims::grid(6), (&mut x,))?;
    let takes_other = |i: usize| i / 40 % 2 == 1 && input[i ^ 1].is_multiple_of(3);
    let expected = (0..input.len()).map(|i| !input[i ^ usize::from(takes_other(i))]);
    assert_same(&x.to_vec()?, &Vec::from_iter(expected));
    Ok(())
}

fn threads_return_one_by_one_from_nested_loops_after_a_barrier(device: &Device) -> Check {
    let (input, table) = (numbers(6 * 40, 1), numbers(64, 2));
    let (kernel, mut x) = (device.load(tiles::leave())?, device.upload(&input)?);
    device.create_stream()?.launch(&kernel, Dims::grid(6), (&mut x, &device.upload(&table)?, 9))?;
    let expected = (0..input.len()).map(|i| match tiles::search(input[i ^ 1] ^ table[9], &table) {
        (true, sum) => sum,
        (false, _) => input[i],
    });
    assert_same(&x.to_vec()?, &Vec::from_iter(expected));
    Ok(())
}

fn an_array_is_filled_from_shared_memory_and_copied(device: &Device) -> Check {
    let mut x = device.upload(&Vec::from_iter(0..64))?;
    device.create_stream()?.launch(&device.load(tiles::refill())?, Dims::grid(1), (&mut x, 2))?;
    assert_same(&x.slice(..8)?.to_vec()?, &[1, 19, 18, 27, 36, 45, 54, 63]);
    Ok(())
}
