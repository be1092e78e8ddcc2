#!/usr/bin/env python3
"""Streams folders of 1024 x 1024 TIFF slices through a 3x3x3 median, to show that time grows with their number alone.

usage: slice_folder.py VOXFILT [FOLDER]

FOLDER needs 9 GB; it is the system's temporary one by default.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from streaming import RUNS, median


def main(voxfilt: str, place: str | None = None) -> None:
    noise = np.random.default_rng(1).integers(0, 4096, (1024, 1024), np.uint16)
    print("slices\tseconds\tCPU seconds\tpeak MB")
    for count in (200, 2000):
        with tempfile.TemporaryDirectory(dir=place) as folder:
            source, result = Path(folder, "in"), Path(folder, "out")
            source.mkdir()
            for index in range(count):
                tifffile.imwrite(source / f"z{index}.tif", np.roll(noise, index))
            rows = []
            for _ in range(RUNS):
                rows.append(
                    median(voxfilt, source, result / "z{}.tif", "--memory=256M")
                )
                shutil.rmtree(result)
            seconds, cpu, peak = min(rows)
            print(f"{count}\t{seconds:.2f}\t{cpu:.2f}\t{peak:.0f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
