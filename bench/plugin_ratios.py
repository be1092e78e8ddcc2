#!/usr/bin/env python3
"""Runs a stock ITK program and SimpleITK, each without and with the plug-in.

Prints a TSV table of CPU times on one thread, and of how far the results lie apart. Run it with
a Python that has NumPy and conda-forge's SimpleITK, on the ITK version that built the plug-in.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sitk = importlib.import_module("SimpleITK")

PROGRAMS = Path(__file__).resolve().parent / "unchanged_programs"


def write_inputs(image_file: Path | None, work: Path) -> list[Path]:
    random = np.random.default_rng(1)
    if image_file:
        image = sitk.ReadImage(image_file)
    else:
        z, y, x = np.ix_(*(np.linspace(-1, 1, n) for n in (64, 256, 256)))
        ball = np.where(x**2 + y**2 + z**2 < 0.7, 40, -1000)
        image = sitk.GetImageFromArray(np.rint(random.normal(ball, 20)))
    kernel = sitk.GetImageFromArray(random.integers(0, 10, (5, 5, 5), np.int16))
    files = [work / "image.mha", work / "kernel.mha"]
    sitk.WriteImage(image, files[0])
    sitk.WriteImage(kernel, files[1])
    return files


def build_stock_program(itk: Path, build: Path) -> Path:
    options = [f"-DCMAKE_PREFIX_PATH={itk.resolve()}", "-DCMAKE_BUILD_TYPE=Release"]
    for arguments in (["-S", PROGRAMS, "-B", build, *options], ["--build", build]):
        subprocess.run(["cmake", *map(str, arguments)], check=True, stdout=sys.stderr)
    return build / "stock_filters"


def run(command: list[Path], folder: Path, autoload_path: str) -> dict[str, float]:
    folder.mkdir(exist_ok=True)
    environment = os.environ | {
        "ITK_AUTOLOAD_PATH": autoload_path,
        "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1",
        "VOXFILT_BACKEND": "cpu",
    }
    table = subprocess.check_output([*command, folder], env=environment, text=True)
    return {name: float(time) for name, time in map(str.split, table.splitlines())}


def differences(stock_file: Path, our_file: Path) -> str:
    """Ours less the stock result where that is finite, and how often it is not."""
    stock, ours = (
        sitk.GetArrayFromImage(sitk.ReadImage(file)).astype(float)
        for file in (stock_file, our_file)
    )
    finite = np.isfinite(stock)
    apart = (ours - stock)[finite]
    return (
        f"{apart.min():.2g}\t{apart.mean():.2g}\t{apart.max():.2g}\t{np.sum(~finite)}"
    )


def compare(program: str, command: list[Path], plugin: Path, work: Path) -> None:
    stock = run(command, work / "stock", "")
    ours = run(command, work / "ours", str(plugin.resolve()))
    for name, seconds in stock.items():
        apart = differences(*(work / by / f"{name}.mha" for by in ("stock", "ours")))
        times = (
            f"{seconds * 1e3:.1f}\t{ours[name] * 1e3:.1f}\t{seconds / ours[name]:.1f}"
        )
        print(program, name, times, apart, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", type=Path, help="the folder lib/voxfilt-plugin")
    parser.add_argument("itk", type=Path, help="the prefix of the plug-in's ITK")
    parser.add_argument("--image", type=Path, help="a volume, in place of a noisy ball")
    arguments = parser.parse_args()
    if not any(arguments.plugin.glob("*itkVoxfiltPlugin*")):
        parser.error(f"{arguments.plugin} does not hold the plug-in")

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        inputs = write_inputs(arguments.image, work)
        commands = {
            "ITK": [build_stock_program(arguments.itk, work / "build")],
            "SimpleITK": [Path(sys.executable), PROGRAMS / "simpleitk_filters.py"],
        }
        header = "program filter stock_ms plugin_ms ratio least mean most not_finite"
        print(*header.split(), sep="\t")
        for program, command in commands.items():
            compare(program, command + inputs, arguments.plugin, work)


if __name__ == "__main__":
    main()
