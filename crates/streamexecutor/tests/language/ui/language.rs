// Valid Rust that is not in the kernel language. Each gets one error, and `main` gets none.

const OUTSIDE: u32 = 3;

fn on_the_host(x: f32) -> f32 {
    x
}

#[streamexecutor::kernels]
mod kernels {
    use streamexecutor::thread::*;

    pub struct Padded {
        pub flag: u8,
        pub value: u32,
    }

    pub struct Flagged {
        pub flag: bool,
    }

    fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }

    pub fn never_called(n: *const u32) -> bool {
        n.is_null()
    }

    struct Guard(u32);

    impl Drop for Guard {
        fn drop(&mut self) {}
    }

    #[kernel]
    pub fn padded(_x: &[Padded]) {}

    #[kernel]
    pub fn flagged(_x: Flagged) {}

    #[kernel]
    pub fn dropping(x: &mut [u32]) {
        x[0] = Guard(1).0;
    }

    #[kernel]
    pub fn dynamic(x: &mut [f32]) {
        let double: &dyn Fn(f32) -> f32 = &|v| v * 2.0;
        x[0] = double(x[1]);
    }

    #[kernel]
    pub fn collecting(x: &mut [f32]) {
        x[0] = x.iter().copied().collect::<Vec<_>>()[1];
    }

    #[kernel]
    pub fn boxing(x: &mut [u32]) {
        x[0] = *Box::new(1);
    }

    #[kernel]
    pub fn waiting() {
        let _later = async {};
    }

    #[kernel]
    pub fn parsing(x: &mut [u32]) {
        x[0] = "1".parse().unwrap_or(0);
    }

    #[kernel]
    pub fn printing(x: &[f32]) {
        dbg!(x[0]);
    }

    #[kernel]
    pub fn host_function(x: &mut [f32]) {
        x[0] = super::on_the_host(1.0);
    }

    #[kernel]
    pub fn untyped_constant(x: &mut [f32]) {
        for _ in 0..super::OUTSIDE {
            x[0] += 1.0;
        }
    }

    #[kernel]
    pub fn recursion(x: &mut [u32]) {
        x[0] = factorial(5);
    }

    #[kernel]
    pub fn barrier_in_a_filter(x: &[f32]) {
        x.iter().filter(|&&v| v > thread_idx().x as f32).for_each(|_| sync_threads());
    }

    #[kernel]
    pub fn divergent_barrier(x: &mut [f32]) {
        if global_idx().x < x.len() {
            sync_threads();
        }
    }

    #[kernel]
    pub fn narrow_atomic(x: &mut [u8]) {
        atomic_add(&mut x[0], 1);
    }

    #[kernel]
    pub fn private_atomic(mut n: u32) {
        atomic_add(&mut n, 1);
    }

    #[kernel]
    pub fn large_array(x: &mut [f32]) {
        let mut all = [0.0; 5000];
        all[x.len()] = 1.0;
        x[0] = all[global_idx().x];
    }

    #[kernel]
    pub fn tuple_parameter(_pair: (u8, u32)) {}

    #[kernel]
    pub fn returning() -> u32 {
        1
    }

    #[kernel]
    pub fn unbounded<T: Copy>(_x: &[T]) {}

    #[kernel]
    pub unsafe fn not_safe() {}

    #[kernel(block = (64, 32))]
    pub fn large_block() {}

    #[kernel(threads = 64)]
    pub fn unknown_option() {}
}

#[streamexecutor::kernels]
fn not_a_module() {}

fn main() {
    use streamexecutor::{InOut, KernelDef};

    let _: KernelDef<(InOut<f32>,)> = kernels::dynamic();
}
