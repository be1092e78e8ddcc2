"""Times filters of files that hold no NaN, by default and under --nan propagate, which does not search for any.

usage: nan_search.py VOXFILT [FOLDER]

A radius of 0 leaves little but reading and writing, so no back end pays a larger share than that row shows.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SHAPE = (128, 512, 512)
TYPES = {"float32": "MET_FLOAT", "float64": "MET_DOUBLE"}
CALLS = (
    "median --radius 0",
    "median --radius 1",
    "gaussian --sigma 1",
    "gaussian --sigma 1 --memory 32M",
)
PAIRS = 15


def seconds_of(voxfilt: str, call: str, folder: str) -> float:
    Path(folder, "out.mha").unlink(missing_ok=True)
    start = time.perf_counter()
    subprocess.run(
        [voxfilt, *call.split(), f"{folder}/in.mhd", f"{folder}/out.mha"], check=True
    )
    return time.perf_counter() - start


def main(voxfilt: str, place: str | None = None) -> None:
    print("type\tcall\tms under propagate\tms by default\tmedian ratio")
    for dtype, element in TYPES.items():
        with tempfile.TemporaryDirectory(dir=place) as folder:
            voxels = np.random.default_rng(1).random(SHAPE).astype(dtype)
            voxels.tofile(Path(folder, "in.raw"))
            Path(folder, "in.mhd").write_text(
                f"NDims = 3\nDimSize = {' '.join(map(str, SHAPE[::-1]))}\n"
                f"ElementType = {element}\nElementDataFile = in.raw\n"
            )
            for call in CALLS:
                plain, searched = [], []
                for _ in range(PAIRS):
                    plain.append(seconds_of(voxfilt, f"{call} --nan propagate", folder))
                    searched.append(seconds_of(voxfilt, call, folder))
                ratio = statistics.median(
                    b / a for a, b in zip(plain, searched, strict=True)
                )
                print(
                    f"{dtype}\t{call}\t{min(plain) * 1e3:.0f}\t{min(searched) * 1e3:.0f}\t{ratio:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
