#!/usr/bin/env python3
"""Times a whole `voxfilt track` process on a series of 16-bit TIFF files.

Writes the files to a scratch folder, so they are read from the system's cache, and
prints a TSV table. Options that are not listed here go to `voxfilt track`. Needs NumPy.
"""

import argparse
import csv
import math
import struct
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from speckle import Speckle
from sweeps import numbers, print_machine, run_script

LAST_SHIFT = (9.7, -4.6)


def shift_of(frame: int, frames: int) -> tuple[float, float]:
    return LAST_SHIFT[0] * frame / frames, LAST_SHIFT[1] * frame / frames


def write_tiff(path: Path, pixels: NDArray[np.float32]) -> None:
    """One uncompressed strip, as cameras write it."""
    height, width = pixels.shape
    data = np.rint(pixels).astype("<u2").tobytes()
    short, long, header_size = 3, 4, 8
    fields = [
        (256, long, width),
        (257, long, height),
        (258, short, 16),  # bits per sample
        (259, short, 1),  # no compression
        (262, short, 1),  # 0 is black
        (273, long, header_size),  # where the strip starts
        (277, short, 1),  # samples per pixel
        (278, long, height),  # rows per strip
        (279, long, len(data)),
    ]
    with path.open("wb") as file:
        file.write(struct.pack("<2sHI", b"II", 42, header_size + len(data)))
        file.write(data)
        file.write(struct.pack("<H", len(fields)))
        for tag, kind, value in fields:
            file.write(struct.pack("<HHII", tag, kind, 1, value))
        file.write(struct.pack("<I", 0))


def write_series(folder: Path, size: list[int], frames: int) -> list[Path]:
    """The reference, then the frames."""
    speckle = Speckle(*size)

    def write(frame: int) -> Path:
        path = folder / f"frame{frame:04}.tif"
        write_tiff(path, speckle.moved_by(*shift_of(frame, frames)))
        return path

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(write, range(frames + 1)))


def check_table(table: Path, frames: int) -> tuple[int, float]:
    """The number of points in a frame, and the RMS error of all of them in pixels."""
    rows, squares, frame = 0, 0.0, 0
    with table.open(newline="") as file:
        for row in csv.DictReader(file):
            frame = int(row["frame"])
            found = (float(row["dx"] or "nan"), float(row["dy"] or "nan"))
            error = math.dist(found, shift_of(frame, frames))
            if not error < 0.5:
                sys.exit(f"track_series.py: a point was not found: {row}")
            rows, squares = rows + 1, squares + error**2
    if frame != frames:
        sys.exit(f"track_series.py: the table ends at frame {frame} of {frames}")
    return rows // frames, math.sqrt(squares / rows)


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--voxfilt", default="build/bin/voxfilt", help="the program")
    add("--frames", type=int, default=200, help="after the reference")
    add("--size", type=numbers, default="2048,2048", help="of a frame")
    add("--grid", default="20", help="the step between points")
    add("--backends", default="auto", help="each is timed, as in cpu,cuda")
    add("--runs", type=int, default=3, help="the fastest counts")
    add("--scratch", help="where to make the folder, if not among temporary files")
    options, flags = parser.parse_known_args()
    if len(options.size) != 2 or min(options.frames, options.runs, *options.size) < 1:
        parser.error("--size takes X,Y; those, --frames and --runs are 1 or more")
    return options, flags


def main() -> None:
    options, flags = parse_arguments()
    print_machine(options.voxfilt)
    columns = "backend frames points seconds ms_per_frame points_per_s rms_error_px"
    print(*columns.split(), sep="\t", flush=True)
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        files = write_series(Path(folder), options.size, options.frames)
        table = Path(folder, "motions.csv")
        call = [options.voxfilt, "track", *files, "--grid", options.grid, *flags]
        for backend in options.backends.split(","):
            seconds = math.inf
            for _ in range(options.runs):
                table.unlink(missing_ok=True)
                start = time.perf_counter()
                status = subprocess.call(
                    [
                        *call,
                        "--out",
                        table,
                        "--backend",
                        backend,
                        "--verbose",
                        "--force",
                    ]
                )
                seconds = min(seconds, time.perf_counter() - start)
                if status != 0:
                    sys.exit(f"track_series.py: voxfilt track ended with {status}")
            points, error = check_table(table, options.frames)
            rate = options.frames / seconds
            cells = (f"{seconds:.3f}", f"{1e3 / rate:.2f}", f"{points * rate:.0f}")
            row = (backend, options.frames, points, *cells, f"{error:.2g}")
            print(*row, sep="\t", flush=True)


if __name__ == "__main__":
    run_script(main)
