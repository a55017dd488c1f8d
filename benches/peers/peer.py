"""NumPy and SciPy as peers of a Rust benchmark, which starts this and takes turns with it.

Each line of input is a request, and gets one line in reply.

    CASE DTYPE FILE NUMBER...   prepares a case on the array in the file
    run                         runs it, and gives the seconds that it took
    save FILE                   writes its last result
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

Array = NDArray[Any]
# A case does what should not be timed, and returns what should.
Case = Callable[[Array, list[int]], Callable[[], Array]]


def sort(keys: Array, _: list[int]) -> Callable[[], Array]:
    """In place, as ours is."""
    copy = keys.copy()

    def run() -> Array:
        copy.sort()
        return copy

    return run


def sort_pairs(keys: Array, _: list[int]) -> Callable[[], Array]:
    """Packs each key with its position, which is several times as fast as a stable `argsort`."""
    positions = np.arange(len(keys), dtype=np.uint64)

    def run() -> Array:
        packed = keys.astype(np.uint64)
        packed <<= np.uint64(32)
        packed |= positions
        packed.sort()
        return packed.astype(np.uint32)

    return run


def uniform(like: Array, _: list[int]) -> Callable[[], Array]:
    """Into memory that is already there."""
    generator = np.random.Generator(np.random.Philox(42))
    return lambda: generator.random(dtype=like.dtype, out=like)


def transform(name: str) -> Case:
    """A function of `scipy.fft` on a batch of arrays. The numbers are the workers and the shape."""

    def case(x: Array, numbers: list[int]) -> Callable[[], Array]:
        workers, *shape = numbers
        last = shape[-1] // 2 + 1 if name == "irfftn" else shape[-1]
        function, batch = getattr(scipy.fft, name), x.reshape(-1, *shape[:-1], last)
        return lambda: function(batch, shape, workers=workers)

    return case


CASES: dict[str, Case] = {case.__name__: case for case in [sort, sort_pairs, uniform]}
CASES |= {name: transform(name) for name in ["fftn", "ifftn", "rfftn", "irfftn"]}


def main() -> None:
    case, numbers = CASES["sort"], list[int]()
    given = result = np.empty(0)
    for line in sys.stdin:
        match line.rstrip("\n").split("\t"):
            case ["run"]:
                run = case(given, numbers)
                start = time.perf_counter()
                result = run()
                print(time.perf_counter() - start, flush=True)
            case ["save", file]:
                result.tofile(file)
                print(0, flush=True)
            case [name, dtype, file, *rest]:
                case, numbers = CASES[name], [int(number) for number in rest]
                given = np.fromfile(file, dtype)
                print(0, flush=True)


if __name__ == "__main__":
    main()
