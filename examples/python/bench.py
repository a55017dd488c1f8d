"""Times the kernels against the same functions in Numba, on the same number of threads."""

import math
import os
import statistics
import time
from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from numpy.typing import NDArray

import my_kernels

Floats = NDArray[np.float32]
F = np.float32
ROUNDS = 9
PAUSE_S = 0.05


def saxpy(a: F, x: Floats, y: Floats) -> None:
    for i in numba.prange(len(y)):
        y[i] += a * x[i]


def plain_normal(d: F) -> F:
    k = F(1) / (F(1) + F(0.2316419) * abs(d))
    series = F(1.7814779) + k * (F(-1.821256) + k * F(1.3302745))
    series = k * (F(0.31938154) + k * (F(-0.35656378) + k * series))
    tail = F(0.3989423) * F(math.exp(F(-0.5) * d * d)) * series
    return F(1) - tail if d > 0 else tail


normal = numba.njit(fastmath=True, error_model="numpy")(plain_normal)


def black_scholes(spots: Floats, strikes: Floats, years: Floats, rate: F, volatility: F) -> Floats:
    prices = np.empty_like(spots)
    for i in numba.prange(len(prices)):
        spread = volatility * math.sqrt(years[i])
        d = (math.log(spots[i] / strikes[i]) + rate * years[i]) / spread + F(0.5) * spread
        discounted = strikes[i] * math.exp(-rate * years[i])
        prices[i] = spots[i] * normal(d) - discounted * normal(d - spread)
    return prices


def our_prices(spots: Floats, strikes: Floats, years: Floats) -> NDArray[np.generic]:
    return np.from_dlpack(my_kernels.black_scholes(spots, strikes, years, 0.02, 0.3))


def compare(name: str, calls: int, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    """Prints the median times of a call. The two sides take turns."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(ROUNDS):
        for function, own in zip((ours, peer), times, strict=True):
            time.sleep(PAUSE_S)  # The other side's threads spin for a while before they sleep.
            function()
            start = time.perf_counter()
            for _ in range(calls):
                function()
            own.append((time.perf_counter() - start) / calls * 1e6)
    our_us, peer_us = map(statistics.median, times)
    print(f"{name:<26}{our_us:>10.1f} µs   Numba {peer_us:>10.1f} µs {our_us / peer_us:>7.2f}×")


def main() -> None:
    threads = os.environ.setdefault("STREAMEXECUTOR_HOST_THREADS", str(numba.get_num_threads()))
    numba.set_num_threads(int(threads))
    parallel = numba.njit(parallel=True, fastmath=True, error_model="numpy")
    peer_saxpy, peer_prices = parallel(saxpy), parallel(black_scholes)
    random = np.random.default_rng(1)
    print(f"{threads} threads, Numba {numba.__version__}")
    for size, calls in [(1 << 24, 2), (1 << 20, 20), (1000, 1000)]:
        x, y, years = (random.uniform(0.25, 10, size).astype(F) for _ in range(3))

        sums = [y.copy(), y.copy()]
        ours = partial(my_kernels.saxpy, 0.5, x, sums[0])
        compare(f"saxpy, {size:,}", calls, ours, partial(peer_saxpy, F(0.5), x, sums[1]))
        np.testing.assert_array_equal(sums[0], sums[1])

        peer = partial(peer_prices, x, y, years, F(0.02), F(0.3))
        compare(f"black_scholes, {size:,}", calls, partial(our_prices, x, y, years), peer)
        np.testing.assert_allclose(our_prices(x, y, years).astype(F), peer(), atol=1e-4)


if __name__ == "__main__":
    main()
