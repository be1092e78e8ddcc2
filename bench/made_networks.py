#!/usr/bin/env python3
"""Calls rank filters over and over on the GPU until their network is compiled, and prints what each stage takes.

Set CUDA_CACHE_DISABLE=1 to time the driver's compiler, and not its cache.
"""

import statistics
import time
from typing import Any

import cupy

import voxfilt

PICTURE, VOLUME = (4096, 4096), (256, 512, 512)
JOBS: list[tuple[Any, ...]] = [
    (PICTURE, "box", (3, 1), 50),
    (PICTURE, "ball", 2, 50),
    (PICTURE, "box", 4, 20),
    (PICTURE, "box", 7, 50),
    (PICTURE, "ball", 8, 50),
    (VOLUME, "ball", 1, 50),
    (VOLUME, "ball", 2, 50),
    (VOLUME, "box", 2, 90),
]
MOST_SECONDS = 10


def timed_call(
    image: Any, window: Any, radius: Any, percent: float
) -> tuple[float, str]:
    start = time.perf_counter()
    voxfilt.percentile(image, percent, radius, window=window)
    cupy.cuda.Device().synchronize()
    elapsed, report = time.perf_counter() - start, voxfilt.last_report()
    return elapsed * 1e3, report.method if report else ""


def main() -> None:
    print(
        "axes\twindow\tradius\tpercent\tfirst_ms\tgeneral_ms\tcalls\twait_ms\tmade_ms"
    )
    for shape, *job in JOBS:
        image = cupy.random.randint(0, 4096, shape, "uint16")
        # Another rank loads the general kernel, which is a cost of any first call.
        timed_call(image, job[0], job[1], 30)
        calls = [timed_call(image, *job)]
        deadline = time.perf_counter() + MOST_SECONDS
        while calls[-1][1] != "made-network" and time.perf_counter() < deadline:
            calls.append(timed_call(image, *job))
        general = statistics.median(ms for ms, _ in calls)
        row = [len(shape), *job, f"{calls[0][0]:.2f}", f"{general:.2f}"]
        if calls[-1][1] == "made-network":
            made = statistics.median(timed_call(image, *job)[0] for _ in range(21))
            row += [len(calls), f"{calls[-1][0]:.0f}", f"{made:.2f}"]
        print(*row, sep="\t", flush=True)


if __name__ == "__main__":
    main()
