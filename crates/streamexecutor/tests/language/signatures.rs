//! What a kernel may take and be generic over, and barriers behind closures, on every device.

use num_complex::Complex;
use streamexecutor::{Device, Dims, ErrorKind, Float2, Result, kernels};

#[kernels]
mod steps {
    pub trait Step {
        const TIMES: u32 = 1;
        fn step(&self, x: i32) -> i32;
    }

    pub struct Shift(pub i32);

    impl Step for Shift {
        fn step(&self, x: i32) -> i32 {
            x + self.0
        }
    }
}

#[kernels(import(super::steps))]
mod launched {
    use num_complex::Complex;
    use streamexecutor::thread::*;

    pub struct Scale {
        pub by: i32,
    }

    impl Step for Scale {
        const TIMES: u32 = 2;
        fn step(&self, x: i32) -> i32 {
            x * self.by
        }
    }

    pub struct Totals {
        pub sum: i32,
        pub count: u32,
    }

    #[kernel]
    pub fn apply<S: Step + streamexecutor::bytemuck::Pod>(
        x: &[i32],
        step: &S,
        totals: &mut Totals,
    ) {
        if let Some(&x) = x.get(global_idx().x) {
            atomic_add(&mut totals.sum, (0..S::TIMES).fold(x, |x, _| step.step(x)));
            atomic_add(&mut totals.count, 1);
        }
    }

    fn between_barriers<T>(work: impl FnOnce() -> T) -> T {
        sync_threads();
        let result = work();
        sync_threads();
        result
    }

    #[kernel(block = 8)]
    pub fn scan(x: &mut [Complex<f32>], total: &mut Float2) {
        let (mut tile, t) = (shared::<[Complex<f32>; 8]>(), thread_idx().x);
        tile[t] = x[t];
        let sum = block_sum(Float2::new(x[t].re, x[t].im));
        std::iter::successors(Some(1_usize), |gap| Some(gap * 2))
            .take_while(|&gap| gap < 8)
            .for_each(|gap| {
                let before = between_barriers(|| t.checked_sub(gap).map(|at| tile[at]));
                tile[t] += before.unwrap_or_default();
            });
        // Whether a barrier is reached depends on what a thread's array holds.
        for _ in [Some(block_dim().x / 8), None, Some(1)]
            .into_iter()
            .flatten()
            .flat_map(|times| 0..times)
        {
            tile[t] = between_barriers(|| tile[7 - t]);
        }
        x[t] = tile[t];
        if t == 0 {
            *total = sum;
        }
    }

    pub mod special {
        use streamexecutor::thread::*;

        #[kernel]
        pub fn gelu(x: &mut [f32]) {
            if let Some(x) = x.get_mut(global_idx().x) {
                *x *= 0.5 * (1.0 + Float::erf(*x * std::f32::consts::FRAC_1_SQRT_2));
            }
        }
    }
}

#[test]
fn a_kernel_is_generic_over_a_trait_and_takes_references() -> Result<()> {
    for device in Device::all() {
        let (stream, x, dims) =
            (device.create_stream()?, device.upload(&[1, 2, 3])?, Dims::cover(3));
        let (shift, scale) = (device.load(launched::apply())?, device.load(launched::apply())?);
        let mut totals = device.zeros(1)?;
        stream.launch(&shift, dims, (&x, &device.upload(&[steps::Shift(10)])?, &mut totals))?;
        stream.launch(
            &scale,
            dims,
            (&x, &device.upload(&[launched::Scale { by: 10 }])?, &mut totals),
        )?;
        let launched::Totals { sum, count } = totals.to_vec()?[0];
        assert_eq!((sum, count), (636, 6), "on {device}");

        let outcome =
            stream.launch(&shift, dims, (&x, &device.zeros(0)?, &mut totals))?.synchronize();
        assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::Fault), "on {device}");
    }
    Ok(())
}

#[test]
fn barriers_stand_in_closures_and_iterators() -> Result<()> {
    for device in Device::all() {
        let mut x = device.upload(&[Complex::new(1.0, -2.0); 8])?;
        let (kernel, mut total) = (device.load(launched::scan())?, device.zeros(1)?);
        device.create_stream()?.launch(&kernel, Dims::grid(1), (&mut x, &mut total))?;
        let sums = Vec::from_iter((1..=8).map(|n| Complex::new(1.0, -2.0) * n as f32));
        assert_eq!(
            (x.to_vec()?, total.to_vec()?),
            (sums, vec![Float2::new(8.0, -16.0)]),
            "on {device}"
        );
    }
    Ok(())
}

#[test]
fn a_kernel_stands_in_a_nested_module() -> Result<()> {
    for device in Device::all() {
        let (kernel, mut x) = (device.load(launched::special::gelu())?, device.upload(&[1.0])?);
        device.create_stream()?.launch(&kernel, Dims::cover(1), (&mut x,))?;
        assert!((x.to_vec()?[0] - 0.841_344_7).abs() < 1e-6, "on {device}");
    }
    Ok(())
}
