"""Time rivals side by side, so that the machine's noise falls on both."""

import statistics
import time


def side_by_side(*jobs, seconds=1.0, turns=5):
    """The median time of each job in milliseconds, over alternating turns."""
    times = [[] for _ in jobs]
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times[0]) < turns:
        for job, own in zip(jobs, times, strict=True):
            for _ in range(2):  # the first call refills the caches that the rival emptied
                start = time.perf_counter()
                job()
                elapsed = time.perf_counter() - start
            own.append(1000 * elapsed)
    return [statistics.median(own) for own in times]
