import numpy as np

from shapesieve.memory import scratch


def address(array):
    return array.ctypes.data


def test_memory_is_used_again_only_when_every_view_is_gone():
    first = scratch(300_001)
    start, view = address(first), first[5:].reshape(2, -1)
    del first
    second = scratch(300_001)
    assert not np.shares_memory(second, view)
    del view
    assert address(scratch(290_000)) == start


def test_arrays_are_writable_and_start_on_a_cache_line():
    for count in 1, 1000, 5_000_000:
        array = scratch(count, np.dtype(np.int64))
        array[-1] = 7
        assert (len(array), array[-1], address(array) % 64) == (count, 7, 0)
