#!/usr/bin/env python3
"""Times the Python package beside the rows of `voxfilt bench`, and on a tiny array."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sweeps import (
    Noise,
    bench_rows,
    installed,
    print_machine,
    run_script,
    time_checked,
    voxels_of,
)

import voxfilt

CT = (512, 512, 256)


class Job(NamedTuple):
    image: Noise
    call: Callable[..., Any]


def cube(width: int) -> Any:
    return np.random.default_rng(2).random((width,) * 3, np.float32)


SHORTS, FLOATS = Noise(CT, "int16"), Noise(CT, "float32")
JOBS = {
    "median-ct-i16-k3": Job(SHORTS, partial(voxfilt.median, radius=1)),
    "median-ct-i16-k5": Job(SHORTS, partial(voxfilt.median, radius=2)),
    "stats-ct-i16-r2": Job(SHORTS, partial(voxfilt.local_stats, radius=2)),
    "chain-ct": Job(SHORTS, voxfilt.Chain().median(1).gaussian(1.5).std(2)),
    "gauss-ct-s2": Job(FLOATS, partial(voxfilt.gaussian, sigma=2)),
    "conv-ct-k5": Job(FLOATS, partial(voxfilt.convolve, kernel=cube(5))),
    "conv-ct-k31": Job(FLOATS, partial(voxfilt.convolve, kernel=cube(31))),
    "ncc-ct-t32": Job(FLOATS, partial(voxfilt.ncc, template=cube(32))),
}

TINY: dict[str, Callable[..., Any]] = {
    "median-4-k3": partial(voxfilt.median, radius=(1, 1, 1)),
    "gauss-4-s1": partial(voxfilt.gaussian, sigma=(1, 1, 1)),
    "conv-4-k2": partial(voxfilt.convolve, kernel=cube(2)),
}


class Library(NamedTuple):
    name: str
    mode: str
    upload: Callable[[Any], Any] = np.asarray
    download: Callable[[Any], Any] = np.asarray
    wait: Callable[[], None] = lambda: None


def libraries() -> list[Library]:
    found = [Library("NumPy", "cpu")]
    if not voxfilt.devices():
        return found
    found.append(Library("NumPy", "host"))
    if cupy := installed("cupy"):
        wait = cupy.cuda.runtime.deviceSynchronize
        found.append(Library("CuPy", "device", cupy.asarray, cupy.asnumpy, wait))
    if torch := installed("torch"):
        upload = partial(torch.as_tensor, device="cuda")
        found.append(
            Library(
                "PyTorch", "device", upload, torch.Tensor.cpu, torch.cuda.synchronize
            )
        )
    return found


def last_of(result: Any) -> Any:
    return result[-1] if isinstance(result, tuple) else result


def time_alone(run: Callable[[], Any]) -> float:
    """As `voxfilt bench` times a host row: the result is freed off the clock."""

    def once() -> float:
        start = time.perf_counter()
        result = run()
        seconds = time.perf_counter() - start
        del result
        return seconds * 1e3

    return statistics.median(once() for _ in range(5))


def time_job(job: Job, library: Library) -> float:
    voxels = voxels_of(job.image)
    expected = last_of(job.call(voxels[:48, :48, :48], backend="cpu"))[:8, :8, :8]

    def check(result: Any) -> None:
        corner = library.download(last_of(result)[:8, :8, :8])
        np.testing.assert_allclose(corner, expected, 1e-4, 1e-4 * abs(expected).max())

    backend = "cpu" if library.mode == "cpu" else "cuda"
    run = partial(job.call, library.upload(voxels), backend=backend)
    check(run())
    if library.mode == "device":
        return time_checked(run, check, library.wait)
    return time_alone(run)


def time_tiny(call: Callable[..., Any], library: Library) -> float:
    voxels = voxels_of(Noise((4, 4, 4), "float32"))
    expected = call(voxels, backend="cpu")

    def check(result: Any) -> None:
        np.testing.assert_allclose(library.download(result), expected, 1e-4)

    run = partial(call, library.upload(voxels))
    check(run())
    return time_checked(run, check, library.wait)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="of the workloads")
    parser.add_argument("--voxfilt", default="build/bin/voxfilt", help="the program")
    arguments = parser.parse_args()
    print_machine(arguments.voxfilt)
    found = libraries()
    print("workload", "mode", "array", "ms", "bench_ms", "ratio", sep="\t")
    names = [name for name in TINY | JOBS if name.startswith(tuple(arguments.prefixes))]
    if not names:
        parser.error("no workload starts like that")
    rows = {
        (row["workload"], row["mode"]): float(row["ms"])
        for row in bench_rows(arguments.voxfilt, *names)
    }
    for name in names:
        for library in found:
            if name in JOBS:
                ms = time_job(JOBS[name], library)
            elif library.mode != "host":
                ms = time_tiny(TINY[name], library)
            else:
                continue
            theirs = rows[name, library.mode]
            figures = (f"{each:.4f}" for each in (ms, theirs, ms / theirs))
            print(name, library.mode, library.name, *figures, sep="\t", flush=True)


if __name__ == "__main__":
    run_script(main)
