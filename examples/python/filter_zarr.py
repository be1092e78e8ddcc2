#!/usr/bin/env python3
"""Filters a Zarr array of any size into a new one, on a local Dask cluster.

The cluster has a worker for each GPU, or CPU workers if there is none.
Needs dask[array,distributed] and Zarr 3.
"""

import argparse
import functools
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.array as da
import zarr
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, SpecCluster, as_completed, futures_of
from distributed.system import MEMORY_LIMIT

import voxfilt

FILTERS = ("median", "mean", "std", "gaussian")
LOCAL = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def environments(gpus: int, workers: int | None) -> list[dict[str, str]]:
    """One for each worker. A GPU's worker sees that GPU alone."""
    if not gpus:
        return [{"VOXFILT_BACKEND": "cpu"}] * (workers or max(1, CPU_COUNT // 4))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else [str(gpu) for gpu in range(gpus)]
    return [
        {"VOXFILT_BACKEND": "cuda", "CUDA_VISIBLE_DEVICES": names[worker % gpus]}
        for worker in range(workers or gpus)
    ]


@contextmanager
def local_cluster(workers: int | None, memory: str | None) -> Iterator[Any]:
    """Gives a client. Each worker is a process, which its nanny restarts if it dies."""
    gpus = 0 if os.environ.get("VOXFILT_BACKEND") == "cpu" else len(voxfilt.devices())
    each = environments(gpus, workers)
    share = {
        **LOCAL,
        "silence_logs": logging.WARNING,
        "nthreads": max(1, min(CPU_COUNT // len(each), 4)),
        "memory_limit": memory or MEMORY_LIMIT // len(each),
    }
    nannies = {
        number: {"cls": Nanny, "options": {**share, "env": environment}}
        for number, environment in enumerate(each)
    }
    scheduler = {"cls": Scheduler, "options": LOCAL}
    with (
        SpecCluster(nannies, scheduler, silence_logs=logging.WARNING) as cluster,
        Client(cluster) as client,
    ):
        yield client


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Gives a path to write, which becomes the target only if all goes well."""
    if target.exists():
        raise FileExistsError(f"{target} exists already")
    with TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as folder:
        partial = Path(folder, target.name).absolute()
        yield partial
        partial.rename(target)


def filter_zarr(
    source: Path,
    target: Path,
    chain: Callable[[Any], Any],
    workers: int | None,
    memory: str | None,
    progress: Callable[[float], object],
) -> None:
    volume = zarr.open_array(source.absolute(), mode="r")
    filtered = chain(da.from_zarr(volume))

    # The cluster ends first, so that no worker writes while a failed result is removed.
    with staged(target) as partial, local_cluster(workers, memory) as client:
        result = zarr.create_array(
            partial,
            shape=filtered.shape,
            dtype=filtered.dtype,
            chunks=volume.chunks,
            compressors="auto" if volume.compressors else None,
            attributes=dict(volume.attrs),
            dimension_names=getattr(volume.metadata, "dimension_names", None),
        )
        # Each task writes a chunk of its own, so none needs a lock.
        stored = client.persist(da.store(filtered, result, lock=False, compute=False))
        chunks = futures_of(stored)
        for done, (chunk, _) in enumerate(as_completed(chunks, with_results=True), 1):
            # Or else Dask would make it again, if its worker died.
            chunk.release()
            progress(done / len(chunks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a Zarr array")
    parser.add_argument("target", type=Path, help="the Zarr array to make")
    parser.add_argument("filter", choices=FILTERS)
    parser.add_argument("size", type=float, help="the radius or sigma, in voxels")
    parser.add_argument("--axes", type=int, nargs="+", help="to filter along, from 0")
    parser.add_argument("--workers", type=int, help="the number of processes")
    parser.add_argument("--memory", help="the limit of each, such as 4GB")
    given = parser.parse_args()
    if given.workers is not None and given.workers < 1:
        parser.error("--workers must be at least 1")

    def show(fraction: float) -> None:
        print(f"{fraction:4.0%}", end="\r" if fraction < 1 else "\n", file=sys.stderr)

    try:
        steps = getattr(voxfilt.Chain(), given.filter)(given.size)
        chain = functools.partial(steps, axes=given.axes)
        filter_zarr(
            given.source, given.target, chain, given.workers, given.memory, show
        )
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
