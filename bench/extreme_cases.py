#!/usr/bin/env python3
"""Times strains and fields on points that lie awkwardly, and windows far wider than the image."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sweeps import run_script

import voxfilt

WIDTH, COUNT = 768, 10_000


def layouts(random: np.random.Generator) -> dict[str, Any]:
    """Each lies between 0 and 1."""
    along, scattered = random.random(COUNT), random.random((COUNT, 2))
    corners = np.array([[0, 0], [0.9, 0.1], [0.3, 0.9]])[np.arange(COUNT) % 3]
    turn = 2 * np.pi * along
    return {
        "scattered": scattered,
        "one place": np.full((COUNT, 2), 0.5),
        "three clusters": corners + 1e-6 * scattered,
        "cluster and outlier": np.r_[0.01 * scattered[1:], [[1, 1]]],
        "row": np.c_[np.full(COUNT, 0.5), along],
        "diagonal": np.c_[along, along],
        "circle": 0.5 + 0.5 * np.c_[np.cos(turn), np.sin(turn)],
    }


def seconds(run: Callable[[], Any]) -> str:
    """Of all threads together."""
    start = time.process_time()
    run()
    return f"{time.process_time() - start:.2f}"


def main() -> None:
    random = np.random.default_rng(1)
    image = voxfilt.gaussian(random.random((WIDTH, WIDTH), np.float32), 1.5)

    print("points", "tracking", "with strain", "with field", sep="\t")
    for name, places in layouts(random).items():
        points = 35 + places * (WIDTH - 70)
        track = partial(voxfilt.track, image, image, points=points, backend="cpu")
        runs = track, partial(track, strain=True), partial(track, field=True)
        print(name, *[seconds(run) for run in runs], sep="\t", flush=True)

    print("\nboundary", "sigma 20000", "std of radius 100000", sep="\t")
    for boundary in ("nearest", "constant", "reflect", "mirror", "wrap"):
        options: Any = {"boundary": boundary, "backend": "cpu"}
        gaussian = seconds(partial(voxfilt.gaussian, image, 20_000, **options))
        std = seconds(partial(voxfilt.std, image, 100_000, **options))
        print(boundary, gaussian, std, sep="\t", flush=True)


if __name__ == "__main__":
    run_script(main)
