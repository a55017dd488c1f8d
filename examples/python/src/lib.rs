//! Rust kernels for NumPy arrays and PyTorch tensors. To write your own, change this file alone.

mod call;
mod exchange;

use streamexecutor::kernels;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_idx().x;
        if i < y.len() {
            y[i] += a * x[i];
        }
    }

    /// The normal distribution function, by Abramowitz and Stegun's polynomial.
    fn normal(d: f32) -> f32 {
        let k = 1.0 / (1.0 + 0.2316419 * d.abs());
        let series = k
            * (0.31938154 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302745))));
        let tail = 0.3989423 * (-0.5 * d * d).exp() * series;
        if d > 0.0 { 1.0 - tail } else { tail }
    }

    #[kernel]
    pub fn black_scholes(
        spots: &[f32],
        strikes: &[f32],
        years: &[f32],
        rate: f32,
        volatility: f32,
        prices: &mut [f32],
    ) {
        let i = global_idx().x;
        if i < prices.len() {
            let (spot, strike, time) = (spots[i], strikes[i], years[i]);
            assert!(time > 0.0, "the option has expired");
            let spread = volatility * time.sqrt();
            let d = ((spot / strike).ln() + rate * time) / spread + 0.5 * spread;
            prices[i] = spot * normal(d) - strike * (-rate * time).exp() * normal(d - spread);
        }
    }
}

#[pyo3::pymodule]
mod my_kernels {
    use pyo3::prelude::*;
    use streamexecutor::Dims;
    use streamexecutor::dlpack::Tensor;

    #[pymodule_export]
    use crate::call::KernelFault;
    use crate::call::{Call, check_shapes};
    use crate::device;
    #[pymodule_export]
    use crate::exchange::Array;

    /// Adds `a * x` to `y` in place. Both hold float32 and have one shape, and `y` is contiguous.
    #[pyfunction]
    fn saxpy(a: f32, x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> PyResult<()> {
        let call = Call::beside(y)?;
        let (x, y) = (call.input("x", x)?, call.output("y", y)?);
        check_shapes(&[x.shape(), y.shape()])?;
        call.run(|stream| {
            let (kernel, y) = (stream.device().load(device::saxpy())?, y.memory_mut()?);
            stream.launch(&kernel, Dims::cover(y.len()), (a, x.memory(), y)).map(drop)
        })
    }

    /// The prices of European calls. The arrays hold float32 and have one shape.
    #[pyfunction]
    fn black_scholes(
        spots: &Bound<'_, PyAny>,
        strikes: &Bound<'_, PyAny>,
        years: &Bound<'_, PyAny>,
        rate: f32,
        volatility: f32,
    ) -> PyResult<Array> {
        let call = Call::beside(spots)?;
        let spots = call.input("spots", spots)?;
        let (strikes, years) = (call.input("strikes", strikes)?, call.input("years", years)?);
        check_shapes(&[spots.shape(), strikes.shape(), years.shape()])?;
        let prices = call.run(|stream| {
            let kernel = stream.device().load(device::black_scholes())?;
            let mut prices = stream.alloc(spots.memory().len())?;
            let dims = Dims::cover(prices.len());
            let args =
                (spots.memory(), strikes.memory(), years.memory(), rate, volatility, &mut prices);
            stream.launch(&kernel, dims, args)?;
            Tensor::new(prices, spots.shape())
        });
        prices.map(Array::new)
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let stop = wrap_pyfunction!(crate::exchange::stop_deleters, module)?;
        module.py().import("atexit")?.call_method1("register", (stop,)).map(drop)
    }
}
