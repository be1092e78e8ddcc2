"""Holds `voxfilt track` to the known motion of the DIC Challenge's Samples 5 and 14.

usage: VOXFILT_TEST_DATA=FOLDER dic_challenge_test.py VOXFILT sample5|sample14
"""

import csv
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, pstdev

SKIPPED = 77

# What was measured, its size in pixels, and its bound.
Check = tuple[str, float, float]


def track(voxfilt: str, reference: Path, frame: Path) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "points.csv")
        call = [voxfilt, "track", str(reference), str(frame), f"--out={table}"]
        subprocess.run([*call, "--grid=10", "--radius=15"], check=True)
        rows = list(csv.DictReader(table.read_text().splitlines()))
    failed = sum(row["status"] != "ok" for row in rows)
    if failed or len(rows) < 2000:
        sys.exit(f"{frame.name}: {failed} of {len(rows)} points failed")
    return rows


def rms(errors: list[float]) -> float:
    return fmean(error**2 for error in errors) ** 0.5


def sample5(voxfilt: str, folder: Path) -> Iterator[Check]:
    for name, shift in (
        ("Sample5-000_X0.00_Y0.00_N2_C75_R10.tif", 0.0),
        ("Sample5-001_X0.10_Y0.10_N2_C100_R20.tif", 0.1),
    ):
        rows = track(voxfilt, folder / "Sample5_Reference.tif", folder / name)
        for axis in ("dx", "dy"):
            errors = [float(row[axis]) - shift for row in rows]
            yield f"bias of {axis} at {shift}", abs(fmean(errors)), 0.002
            yield f"spread of {axis} at {shift}", pstdev(errors), 0.005


def sample14(voxfilt: str, folder: Path) -> Iterator[Check]:
    command = csv.reader((folder / "command.csv").read_text().splitlines())
    commanded = {float(row[0]): float(row[5]) for row in command}
    images = folder / "Sample14_Reference.tif", folder / "Sample14_L5_Amp0.1b.tif"
    columns = defaultdict(list)
    for row in track(voxfilt, *images):
        columns[float(row["x"])].append(float(row["dx"]))
    errors = [dx - commanded[x] for x, column in columns.items() for dx in column]
    yield "RMS error, on an amplitude of 0.1", rms(errors), 0.015
    # Noise averages out along a column. An affine subset sees the curve's mean over its width.
    errors = [
        fmean(column) - fmean(commanded[x + offset] for offset in range(-15, 16))
        for x, column in columns.items()
    ]
    yield "RMS error of the columns' means", rms(errors), 0.005


def main(voxfilt: str, sample: str) -> int:
    data = os.environ.get("VOXFILT_TEST_DATA")
    if not data:
        print("skipped: set VOXFILT_TEST_DATA to the folder of real images")
        return SKIPPED
    measure = {"sample5": sample5, "sample14": sample14}[sample]
    checks = list(measure(voxfilt, Path(data, f"dic_{sample}")))
    for what, size, bound in checks:
        print(f"{what}: {size:.4f} px, of {bound} allowed")
    return int(not all(size <= bound for _, size, bound in checks))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
