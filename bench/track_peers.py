#!/usr/bin/env python3
"""Times quadratic tracking on the CPU against a loop over OpenCV's matchTemplate.

Prints a TSV table. OpenCV finds only the whole-pixel peak. Its points are shared among
threads, and then among processes, which do not wait for Python's lock; the speedup is
over the faster. Needs NumPy and OpenCV.
"""

import argparse
import importlib
import math
import sys
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from speckle import Speckle
from sweeps import (
    bench_rows,
    installed,
    numbers,
    print_machine,
    run_script,
    threads_of,
    time_checked,
)

SHIFT = (1, -1)

Pixel = tuple[int, int]


@dataclass(frozen=True)
class Job:
    size: tuple[int, ...]
    count: int
    radius: int
    search: int

    def workload(self) -> str:
        size = "x".join(map(str, self.size))
        return f"track-2d-{self.count}-{size}-r{self.radius}-s{self.search}"

    def points(self) -> list[Pixel]:
        margin, side = self.radius + self.search, math.ceil(math.sqrt(self.count))
        xs, ys = (np.linspace(margin, n - 1 - margin, side) for n in self.size)
        return [(int(x), int(y)) for y in ys for x in xs][: self.count]


@lru_cache(maxsize=1)
def prepare(size: tuple[int, ...]) -> tuple[Any, list[NDArray[np.float32]]]:
    """OpenCV without threads of its own, and the two images: once in each process."""
    cv2 = importlib.import_module("cv2")
    cv2.setNumThreads(1)
    speckle = Speckle(*size)
    return cv2, [speckle.moved_by(0, 0), speckle.moved_by(*SHIFT)]


def match(job: Job, points: list[Pixel]) -> list[Pixel]:
    cv2, (reference, frame) = prepare(job.size)
    half, reach = job.radius, job.radius + job.search
    peaks = []
    for x, y in points:
        subset = reference[y - half : y + half + 1, x - half : x + half + 1]
        area = frame[y - reach : y + reach + 1, x - reach : x + reach + 1]
        scores = cv2.matchTemplate(area, subset, cv2.TM_CCOEFF_NORMED)
        peaks.append(cv2.minMaxLoc(scores)[3])
    return peaks


def time_opencv(job: Job, pool: Executor, workers: int) -> float:
    points = job.points()
    shares = [points[first::workers] for first in range(workers)]
    expected = (job.search + SHIFT[0], job.search + SHIFT[1])

    def run() -> list[list[Pixel]]:
        return list(pool.map(partial(match, job), shares))

    def check(found: list[list[Pixel]]) -> None:
        if any(peak != expected for share in found for peak in share):
            raise ValueError("matchTemplate did not find the shift at every point")

    with pool:
        run()  # starts the workers
        return min(time_checked(run, check) for _ in range(3))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--voxfilt", default="build/bin/voxfilt", help="the program")
    add("--threads", type=int, default=0, help="for OpenCV too; 0 for all")
    add("--size", type=numbers, default="2048,2048", help="of the float32 pictures")
    add("--points", type=int, default=10000, help="how many to track")
    add("--radii", type=numbers, default="15", help="of the subsets")
    add("--searches", type=numbers, default="15", help="each is timed at each radius")
    options = parser.parse_args()
    if len(options.size) != 2:
        parser.error("--size takes X,Y")
    return options


def main() -> None:
    options = parse_arguments()
    threads = threads_of(print_machine(options.voxfilt), options.threads)
    if not installed("cv2"):
        sys.exit("track_peers.py: install OpenCV, as with pip install opencv-python")
    print(f"# threads: {threads}")
    print(
        *"workload ms opencv_threads_ms opencv_processes_ms speedup".split(), sep="\t"
    )
    size = tuple(options.size)
    for radius in options.radii:
        for search in options.searches:
            job = Job(size, options.points, radius, search)
            flags = ("--mode", "cpu", "--threads", str(threads))
            ms = float(bench_rows(options.voxfilt, job.workload(), *flags)[0]["ms"])
            prepare(size)
            peers = [
                time_opencv(
                    job, pool(threads, initializer=partial(prepare, size)), threads
                )
                for pool in (ThreadPoolExecutor, ProcessPoolExecutor)
            ]
            cells = [f"{value:.5g}" for value in (ms, *peers)]
            print(
                job.workload(), *cells, f"{min(peers) / ms:.2f}", sep="\t", flush=True
            )


if __name__ == "__main__":
    run_script(main)
