"""Memory for large results. Clearing new pages takes nearly as long as an operator does.

So the memory of a result that has died waits for the next of its size, as it would in `malloc` if
it were smaller. A request that finds none first frees as much of what waits as it takes.
"""

import contextlib
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from gravane._arrays import Array, empty_aligned

_MOST_IDLE = 256 << 20  # Bytes.

# A result can die on any thread, and in the middle of any function here. So there is no lock, and
# whoever takes a block out of the queue owns it.
_idle: deque[Array] = deque()


def _free(count: int) -> None:
    with contextlib.suppress(IndexError):
        while count > 0:
            count -= _idle.popleft().nbytes


class _Lease:
    """The base of a result and of all its views."""

    def __init__(self, block: Array, shape: Sequence[int], dtype: str) -> None:
        self._block = block
        self.__array_interface__ = block.view(dtype).reshape(shape).__array_interface__

    def __del__(self) -> None:
        with contextlib.suppress(Exception):  # The interpreter may be half gone.
            _idle.append(self._block)
            _free(sum(block.nbytes for block in _idle.copy()) - _MOST_IDLE)


def _take(count: int) -> Array:
    with contextlib.suppress(IndexError):
        for _ in range(len(_idle)):
            block = _idle.pop()
            if block.nbytes == count:
                return block
            _idle.appendleft(block)
    _free(count)
    return empty_aligned((count,), "uint8")


def empty_reused(shape: Sequence[int], dtype: str) -> Array:
    count = math.prod(shape) * np.dtype(dtype).itemsize
    if count > _MOST_IDLE or min(shape) < 0:
        _free(count)
        return empty_aligned(shape, dtype)
    return np.asarray(_Lease(_take(count), shape, dtype))
