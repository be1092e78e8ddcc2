"""Holds `voxfilt track` to the known motion of the DIC Challenge's images.

usage: VOXFILT_TEST_DATA=FOLDER dic_challenge_test.py VOXFILT sample5|sample14|open_hole|star
"""

import csv
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import fmean, pstdev

SKIPPED = 77

try:
    from PIL import Image
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)

# What was measured, its size, and its bound.
Check = tuple[str, float, float]


def table(voxfilt: str, *words: Path | str, points: str = "") -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        call = [voxfilt, "track", *words, "--out=-"]
        if points:
            Path(folder, "points.csv").write_text(points)
            call.append(f"--points={folder}/points.csv")
        run = subprocess.run(call, stdout=subprocess.PIPE, text=True, check=True)
    return list(csv.DictReader(run.stdout.splitlines()))


def track(voxfilt: str, reference: Path, frame: Path) -> list[dict[str, str]]:
    rows = table(voxfilt, reference, frame, "--grid=10", "--radius=15", "--details")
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
            ratio = rms([float(row[f"{axis}_error"]) for row in rows]) / pstdev(errors)
            yield "factor between that and its stated error", max(ratio, 1 / ratio), 1.5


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


def open_hole(voxfilt: str, folder: Path) -> Iterator[Check]:
    roi = Image.open(folder / "roi.png")
    for step, flags in product((5, 10), ([], [f"--mask={folder / 'roi.png'}"])):
        rows = table(
            voxfilt,
            *sorted(folder.glob("oht*.png")),
            f"--grid={step}",
            "--strain",
            *flags,
        )
        for frame in ("1", "2"):
            strains = [
                float(row["eyy"])
                for row in rows
                if row["frame"] == frame
                and roi.getpixel((int(row["x"]), int(row["y"])))
            ]
            measured = [strain for strain in strains if not math.isnan(strain)]
            assert len(strains) > 250000 / step**2
            case = (
                f"step {step}, frame {frame}, {'with' if flags else 'without'} the mask"
            )
            yield f"{case}: share not measured", 1 - len(measured) / len(strains), 0.07
            yield f"{case}: greatest eyy", max(measured), 0.03
            yield f"{case}: greatest -eyy", -min(measured), 0.005


def star(voxfilt: str, folder: Path) -> Iterator[Check]:
    """Along the middle row dy is 0.5, on a wave whose period grows from 10 to 150."""
    images = [
        folder / f"DIC_Challenge_Wave_{name}_Noisy.bmp"
        for name in ("Reference", "Deformed")
    ]
    width = Image.open(images[0]).width
    places = range(20, width - 20)
    points = "".join(f"{x},250\n" for x in places)
    rows = table(voxfilt, *images, "--radius=15", "--order=2", points=points)
    # Noise averages out over the columns whose periods lie within 5 pixels.
    bands = defaultdict(list)
    for x, row in zip(places, rows, strict=True):
        bands[(10 + 140 * x / width + 2.5) // 5 * 5].append(abs(float(row["dy"])))
    for period, band in bands.items():
        if period >= 45:
            yield (
                f"amplitude lost at a period of {period:.0f}",
                1 - fmean(band) / 0.5,
                0.1,
            )


def main(voxfilt: str, sample: str) -> int:
    data = os.environ.get("VOXFILT_TEST_DATA")
    if not data:
        print("skipped: set VOXFILT_TEST_DATA to the folder of real images")
        return SKIPPED
    measure = {test.__name__: test for test in (sample5, sample14, open_hole, star)}[
        sample
    ]
    checks = list(measure(voxfilt, Path(data, f"dic_{sample}")))
    for what, size, bound in checks:
        print(f"{what}: {size:.4f}, of {bound} allowed")
    return int(not all(size <= bound for _, size, bound in checks))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
