import numpy as np

import shapesieve as ss
from shapesieve.core import memory
from shapesieve.core.memory import scratch
from testbed.generators import glyph_page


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


def test_a_search_does_not_depend_on_what_its_memory_held(rng):
    case = glyph_page(rng, 6, 333, 451)
    model, outcomes = ss.Model.build(case.templates), []
    model.find(case.image)
    for byte in 0, 255:
        for blocks in memory._spare.values():
            for block in blocks:
                np.frombuffer(block, np.uint8).fill(byte)
        matches = model.find(case.image)
        outcomes.append((matches.levels, [match.to_dict() for match in matches]))
    assert outcomes[0] == outcomes[1]


def test_neither_many_sizes_nor_a_peak_leave_more_than_the_cap():
    for power in range(20, 26):
        held = [scratch(1 << power) for _ in range(9)]
        del held
        assert sum(len(block) for blocks in memory._spare.values() for block in blocks) <= 1 << 27
