#!/usr/bin/env python3
"""Times a DICOM CT through a 3x3x3 median to .nii.gz, whole process against SimpleITK's."""

import argparse
import importlib.util
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pydicom
from pydicom.uid import generate_uid

PEER = """
import sys, time
import SimpleITK as sitk
laps = [time.perf_counter()]
image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(sys.argv[1]))
laps.append(time.perf_counter())
image = sitk.Median(image, [1, 1, 1])
laps.append(time.perf_counter())
sitk.WriteImage(image, sys.argv[2])
laps.append(time.perf_counter())
ms = [1000 * (end - start) for start, end in zip(laps, laps[1:])]
print("read {} ms, filter {} ms, write {} ms".format(*ms), file=sys.stderr)
"""

COMPARE = """
import sys
import SimpleITK as sitk
ours, theirs = (sitk.ReadImage(name, sitk.sitkFloat32) for name in sys.argv[1:])
sys.exit(int(sitk.GetArrayFromImage(ours - theirs).any()))
"""


def write_series(source: Path, folder: Path, count: int) -> None:
    """Repeats the source's axial slices, 1 mm apart."""
    slices = [
        pydicom.dcmread(path)
        for path in source.iterdir()
        if pydicom.misc.is_dicom(path)
    ]
    slices.sort(key=lambda item: float(item.ImagePositionPatient[2]))
    x, y, z = (float(value) for value in slices[0].ImagePositionPatient)
    folder.mkdir()
    for index in range(count):
        item = slices[index % len(slices)]
        item.ImagePositionPatient = [x, y, round(z + index, 3)]
        item.InstanceNumber = index + 1
        item.SOPInstanceUID = item.file_meta.MediaStorageSOPInstanceUID = generate_uid()
        item.save_as(folder / f"{index:04}.dcm")


def time_process(name: str, call: list[str], output: Path, runs: int) -> None:
    rows = []
    for _ in range(runs):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        log = subprocess.run(call, check=True, capture_output=True, text=True).stderr
        total = 1000 * (time.perf_counter() - start)
        rows.append(
            [total, *map(float, re.findall(r"(?:read|filter|write) ([\d.]+) ms", log))]
        )
    medians = (f"{statistics.median(column):.0f}" for column in zip(*rows, strict=True))
    print(name, *medians, f"{output.stat().st_size / 1e6:.1f}", sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voxfilt")
    parser.add_argument("ct", type=Path, help="a folder with one axial series")
    parser.add_argument("--slices", type=int, default=300)
    parser.add_argument("--backends", default="cpu")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        series, ours, theirs = (
            Path(folder, name) for name in ("ct", "a.nii.gz", "b.nii.gz")
        )
        write_series(options.ct, series, options.slices)
        print("program\ttotal_ms\tread_ms\tfilter_ms\twrite_ms\toutput_mb")
        for backend in options.backends.split(","):
            call = [
                options.voxfilt,
                "median",
                str(series),
                str(ours),
                "--radius=1",
                "--verbose",
            ]
            time_process(
                f"voxfilt {backend}",
                [*call, f"--backend={backend}"],
                ours,
                options.runs,
            )
        if importlib.util.find_spec("SimpleITK"):
            call = [sys.executable, "-c", PEER, str(series), str(theirs)]
            time_process("SimpleITK", call, theirs, options.runs)
            if subprocess.run([sys.executable, "-c", COMPARE, ours, theirs]).returncode:
                sys.exit("the two results differ")


if __name__ == "__main__":
    main()
