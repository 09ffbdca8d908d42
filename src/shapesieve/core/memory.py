"""Working memory that outlives a search, so that the next one meets no page faults.

Allocators give large blocks back to the system, and touching fresh pages can take as long as
searching a small image.
"""

import weakref

import numpy as np

LINE = 64
"""The bytes of a cache line, on which every array starts."""

_WORTH_COUNTING, _LARGEST_KEPT, _MOST_KEPT = 1 << 20, 1 << 25, 1 << 27
_BYTE = np.dtype(np.uint8)

_spare: dict[int, list[memoryview]] = {1 << n: [] for n in range(_LARGEST_KEPT.bit_length())}
_lent: dict[int, tuple[weakref.ref, memoryview]] = {}


def scratch(count: int, dtype: np.dtype = _BYTE) -> np.ndarray:
    """Like `np.empty`. Its memory is used again once the array and its views are gone."""
    length = count * dtype.itemsize
    if length > _LARGEST_KEPT:
        return np.frombuffer(_aligned(length), dtype)
    size = 1 << (length - 1).bit_length()
    try:
        block = _spare[size].pop()
    except IndexError:
        block = _aligned(size)
    array = np.frombuffer(block, dtype, count)
    watch = weakref.ref(array, _give_back)
    _lent[id(watch)] = watch, block
    return array


def _give_back(watch: weakref.ref) -> None:
    block = _lent.pop(id(watch))[1]
    if len(block) >= _WORTH_COUNTING and len(block) + _spare_bytes() > _MOST_KEPT:
        for blocks in _spare.values():  # they suited images of other sizes
            blocks.clear()
    _spare[len(block)].append(block)


def _spare_bytes() -> int:
    return sum(size * len(blocks) for size, blocks in _spare.items())


def _aligned(length: int) -> memoryview:
    block = np.empty(length + LINE, np.uint8)
    return block[-block.ctypes.data % LINE :][:length].data
