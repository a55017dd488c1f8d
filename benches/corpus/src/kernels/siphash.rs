//! SipHash-2-4 of a message for each thread. The messages are whole words, and differ in length.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    struct State {
        a: u64,
        b: u64,
        c: u64,
        d: u64,
    }

    impl State {
        fn round(&mut self) {
            self.a = self.a.wrapping_add(self.b);
            self.b = self.b.rotate_left(13) ^ self.a;
            self.a = self.a.rotate_left(32);
            self.c = self.c.wrapping_add(self.d);
            self.d = self.d.rotate_left(16) ^ self.c;
            self.a = self.a.wrapping_add(self.d);
            self.d = self.d.rotate_left(21) ^ self.a;
            self.c = self.c.wrapping_add(self.b);
            self.b = self.b.rotate_left(17) ^ self.c;
            self.c = self.c.rotate_left(32);
        }

        fn absorb(&mut self, word: u64) {
            self.d ^= word;
            self.round();
            self.round();
            self.a ^= word;
        }
    }

    #[kernel]
    pub fn siphash(tags: &mut [u64], words: &[u64], starts: &[u32], k0: u64, k1: u64, n: u32) {
        let i = global_idx().x;
        if i >= n as usize {
            return;
        }
        let message = &words[starts[i] as usize..starts[i + 1] as usize];
        let mut state = State {
            a: k0 ^ 0x736f_6d65_7073_6575,
            b: k1 ^ 0x646f_7261_6e64_6f6d,
            c: k0 ^ 0x6c79_6765_6e65_7261,
            d: k1 ^ 0x7465_6462_7974_6573,
        };
        for &word in message {
            state.absorb(word);
        }
        state.absorb((message.len() as u64 * 8) << 56);
        state.c ^= 0xff;
        for _ in 0..4 {
            state.round();
        }
        tags[i] = state.a ^ state.b ^ state.c ^ state.d;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(400_000, 300));
    let mut starts = vec![0];
    for i in 0..n {
        starts.push(starts[i] + 2 + random.below(15));
    }
    let halves = random.words(2 * starts[n] as usize);
    let words: Vec<u64> =
        halves.chunks(2).map(|pair| (pair[0] as u64) << 32 | pair[1] as u64).collect();
    let inputs =
        (Out(n), words, starts, 0x0706_0504_0302_0100u64, 0x0f0e_0d0c_0b0a_0908u64, n as u32);
    Workload::new(device::siphash(), Dims::cover(n).block(256), inputs)
}
