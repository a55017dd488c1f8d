"""The installed module, on NumPy arrays and PyTorch tensors."""

import gc
import math
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
import torch
from numpy.typing import NDArray

import my_kernels
from my_kernels import black_scholes, saxpy

Floats = NDArray[np.float32]


def ramp(*shape: int) -> Floats:
    return np.arange(1, math.prod(shape) + 1, dtype=np.float32).reshape(shape)


def prices_of(spots: Any) -> my_kernels.Array:
    ones = np.ones(spots.shape, np.float32)
    return black_scholes(spots, 40 * ones, 0.5 * ones, 0.1, 0.2)


class Legacy:
    """A producer from before DLPack 1."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self, stream: None = None) -> Any:
        return self.array.__dlpack__()

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,), (1, 5, 1), (7, 131)])
@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy, Legacy])
def test_saxpy_writes_in_place(shape: tuple[int, ...], wrap: Any) -> None:
    x, y = ramp(*shape), ramp(*shape)
    saxpy(2, wrap(x), wrap(y))
    np.testing.assert_array_equal(y, 3 * x)


def test_a_view_is_written_and_its_neighbours_are_not() -> None:
    y = torch.zeros(6)
    saxpy(1, ramp(3), y[1:4])
    assert y.tolist() == [0, 1, 2, 3, 0, 0]


def test_prices_agree_with_the_formula() -> None:
    spots = 30 + ramp(4, 5)
    spread, normal = 0.2 * math.sqrt(0.5), torch.special.ndtr
    exact = torch.from_numpy(spots).double()
    d = (torch.log(exact / 40) + 0.05) / spread + spread / 2
    expected = exact * normal(d) - 40 * math.exp(-0.05) * normal(d - spread)
    np.testing.assert_allclose(np.from_dlpack(prices_of(spots)), expected.numpy(), atol=1e-4)


def test_a_result_is_shared_and_outlives_its_object() -> None:
    result = prices_of(40 + ramp(3))
    array, tensor = np.from_dlpack(result), torch.from_dlpack(result)
    assert array.ctypes.data == tensor.data_ptr() == np.from_dlpack(Legacy(result)).ctypes.data
    expected = array + ramp(3)
    saxpy(1, ramp(3), result)
    del result, tensor
    prices_of(ramp(3))
    np.testing.assert_array_equal(array, expected)


def test_a_result_that_no_consumer_takes_is_freed() -> None:
    address = np.from_dlpack(prices_of(ramp(3000))).ctypes.data
    prices_of(ramp(3000)).__dlpack__(max_version=(1, 0))
    prices_of(ramp(3000)).__dlpack__()
    assert np.from_dlpack(prices_of(ramp(3000))).ctypes.data == address


def test_arguments_are_let_go_after_a_call_and_after_a_refusal() -> None:
    x, y, other = ramp(3), ramp(3), ramp(4)
    saxpy(1, x, y)
    with pytest.raises(ValueError, match="shapes differ"):
        saxpy(1, other, y)
    references = [weakref.ref(array) for array in (x, y, other)]
    del x, y, other
    gc.collect()
    assert all(reference() is None for reference in references)


def test_arguments_may_overlap_only_if_they_are_read() -> None:
    x = ramp(8)
    black_scholes(x[:4], x[2:6], x[:4], 0.1, 0.2)
    result = prices_of(x)
    pairs: list[tuple[Any, Any]] = [(x, x), (x[:4], x[3:7]), (torch.from_numpy(x), x)]
    pairs += [(result, np.from_dlpack(result)), (np.from_dlpack(result), result)]
    for read, written in pairs:
        with pytest.raises(ValueError, match="y: .*overlaps"):
            saxpy(1, read, written)
    saxpy(1, x[:4], x[4:])
    assert x.tolist() == [1, 2, 3, 4, 6, 8, 10, 12]


def test_a_read_only_array_is_read_but_not_written() -> None:
    fixed, y = ramp(3), ramp(3)
    fixed.flags.writeable = False
    saxpy(1, fixed, y)
    with pytest.raises(ValueError, match="y: .*read-only"):
        saxpy(1, y, fixed)
    assert (fixed.tolist(), y.tolist()) == ([1, 2, 3], [2, 4, 6])


@pytest.mark.parametrize(
    "view",
    [
        ramp(3, 2).T,
        ramp(2, 6)[:, ::2],
        ramp(2, 3)[::-1, ::-1],
        torch.arange(3.0).expand(2, 3),
        np.frombuffer(bytearray(b"?" + ramp(6).tobytes()), np.float32, offset=1).reshape(2, 3),
    ],
)
def test_other_layouts_are_read_but_not_written(view: Any) -> None:
    y = np.zeros((2, 3), np.float32)
    saxpy(1, view, y)
    assert y.tolist() == view.tolist()
    with pytest.raises(ValueError, match="y: .*not (contiguous|aligned)"):
        saxpy(1, y, view)


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (np.ones(2), TypeError, "x holds float64, not float32"),
        (torch.ones(2, dtype=torch.bfloat16), TypeError, "x holds bfloat16"),
        ([1.0, 2.0], TypeError, "not list"),
        (np.ones(2, ">f4"), BufferError, "byte order"),
        (torch.ones(2, requires_grad=True), BufferError, "detach"),
        (torch.ones(2, dtype=torch.complex64).conj().imag, BufferError, "resolve_neg"),
    ],
)
def test_what_would_be_misread_is_refused(x: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        saxpy(1, x, ramp(2))


def test_a_fault_is_an_exception_and_the_next_call_works() -> None:
    x = ramp(3)
    with pytest.raises(my_kernels.KernelFault, match="the option has expired"):
        black_scholes(x, x, x - 1, 0.1, 0.2)
    assert np.from_dlpack(black_scholes(x, x, x, 0.1, 0.2)).min() > 0


def test_threads_share_an_input_and_keep_their_faults() -> None:
    x = ramp(1000)

    def work(a: int) -> None:
        y = np.zeros_like(x)
        for _ in range(10):
            saxpy(a, x, y)
            with pytest.raises(my_kernels.KernelFault):
                black_scholes(x, x, -x, 0.1, 0.2)
        np.testing.assert_array_equal(y, 10 * a * x)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_python_runs_while_a_kernel_does() -> None:
    x, y = np.ones(1 << 18, np.float32), np.zeros(1 << 18, np.float32)
    seen = threading.Event()

    def add() -> None:
        for _ in range(1000):
            if not seen.is_set():
                saxpy(1, x, y)

    thread = threading.Thread(target=add)
    thread.start()
    while thread.is_alive():
        # This reads all its values under the GIL, so they differ only in the middle of a kernel.
        if len(set(y[::4096].tolist())) > 1:
            seen.set()
    assert seen.is_set()


def test_the_interpreter_exits_with_results_alive_and_a_thread_calling() -> None:
    script = """
import threading, numpy as np, my_kernels
x, started = np.ones(1000, np.float32), threading.Event()
kept = np.from_dlpack(my_kernels.black_scholes(x, x, x, 0.1, 0.2))
def forever():
    while True:
        my_kernels.saxpy(1, np.ones(2000, np.float32)[::2], x)
        started.set()
threading.Thread(target=forever, daemon=True).start()
started.wait()
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=120, check=False
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
