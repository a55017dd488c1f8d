from typing import Any, Protocol, final

class _Tensor(Protocol):
    def __dlpack__(self) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class KernelFault(RuntimeError): ...

@final
class Array:
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

def saxpy(a: float, x: _Tensor, y: _Tensor) -> None: ...
def black_scholes(
    spots: _Tensor, strikes: _Tensor, years: _Tensor, rate: float, volatility: float
) -> Array: ...
