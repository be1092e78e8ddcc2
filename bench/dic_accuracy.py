#!/usr/bin/env python3
"""Measures `voxfilt track` on Samples 5 and 14 of the DIC Challenge. Needs NumPy and Matplotlib."""

import argparse
import csv
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

COLOURS = {"cpcorr": "#0072b2", "quadratic": "#009e73", "refined": "#d55e00"}
SAMPLE5_SHIFTS = {
    "Sample5-000_X0.00_Y0.00_N2_C75_R10.tif": 0.0,
    "Sample5-001_X0.10_Y0.10_N2_C100_R20.tif": 0.1,
}


@dataclass
class Tracked:
    """The points that were found."""

    x: Values
    dx: Values
    dy: Values
    failed: int

    def column_means(self) -> tuple[Values, Values]:
        columns = np.unique(self.x)
        return columns, np.array([self.dx[self.x == x].mean() for x in columns])


def track(voxfilt: str, reference: Path, frame: Path, method: str) -> Tracked:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "points.csv")
        call = [voxfilt, "track", str(reference), str(frame), f"--out={table}"]
        call += ["--grid=10", "--radius=15", f"--method={method}", "--quiet", "--force"]
        if method == "cpcorr":
            call.append("--round=0.001")
        subprocess.run(call, check=True)
        rows = list(csv.DictReader(table.read_text().splitlines()))
    found = [row for row in rows if row["status"] == "ok"]
    x, dx, dy = (np.array([float(row[c]) for row in found]) for c in ("x", "dx", "dy"))
    return Tracked(x, dx, dy, len(rows) - len(found))


def print_errors(case: str, method: str, errors: Values, failed: int) -> None:
    figures = errors.mean(), errors.std(), np.sqrt(np.mean(errors**2))
    print(case, method, errors.size, failed, *(f"{f:.4f}" for f in figures), sep="\t")


def measure_sample5(voxfilt: str, folder: Path) -> None:
    for name, shift in SAMPLE5_SHIFTS.items():
        for method in COLOURS:
            found = track(
                voxfilt, folder / "Sample5_Reference.tif", folder / name, method
            )
            for axis, values in (("dx", found.dx), ("dy", found.dy)):
                case = f"sample 5, {axis} of {shift}"
                print_errors(case, method, values - shift, found.failed)


def measure_sample14(voxfilt: str, folder: Path, plot: Path | None) -> None:
    x, commanded = np.loadtxt(folder / "command.csv", delimiter=",", usecols=(0, 5)).T
    images = folder / "Sample14_Reference.tif", folder / "Sample14_L5_Amp0.1b.tif"
    figure, (above, below) = plt.subplots(
        2, sharex=True, height_ratios=(2, 1), figsize=(9, 5), layout="constrained"
    )
    above.plot(x, commanded, color="black", linewidth=1, label="commanded")
    for method, colour in COLOURS.items():
        found = track(voxfilt, *images, method)
        errors = found.dx - np.interp(found.x, x, commanded)
        print_errors("sample 14, dx", method, errors, found.failed)
        columns, means = found.column_means()
        errors = means - np.interp(columns, x, commanded)
        print_errors("sample 14, column means", method, errors, found.failed)
        above.plot(columns, means, ".", color=colour, markersize=4, label=method)
        below.plot(columns, errors, color=colour, linewidth=1)
    above.set(title="DIC Challenge Sample 14, 31 x 31 subsets: each column's mean")
    above.set(ylabel="dx (pixels)")
    below.set(xlabel="x (pixels)", ylabel="error (pixels)")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    for axes in (above, below):
        axes.grid(alpha=0.3)
    if plot:
        figure.savefig(plot, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds dic_sample5 and dic_sample14")
    parser.add_argument("--voxfilt", default="build/bin/voxfilt", help="the program")
    parser.add_argument("--plot", type=Path, help="Sample 14's: .svg, .png or .pdf")
    arguments = parser.parse_args()
    print("case", "method", "count", "failed", "bias", "spread", "rms", sep="\t")
    measure_sample5(arguments.voxfilt, arguments.data / "dic_sample5")
    measure_sample14(arguments.voxfilt, arguments.data / "dic_sample14", arguments.plot)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"dic_accuracy.py: {error}")
