"""Holds `voxfilt convolve` and `voxfilt ncc` against another program.

usage: convolution_peers_test.py VOXFILT octave|scipy|skimage

Each case runs by each method, on the CPU and on a GPU if there is one.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn


def skip(reason: object) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(77)


try:
    import numpy as np
    from numpy.typing import NDArray
    from scipy import io, ndimage
except ImportError as missing:
    skip(missing)

Array = NDArray[np.float64]

SHAPES = ("same", "full", "valid")
# An image's size and a kernel's, in array order: odd, even, prime and one voxel thick.
SIZES: tuple[tuple[tuple[int, ...], tuple[int, ...]], ...] = (
    ((37, 53), (5, 7)),
    ((41, 29), (4, 6)),
    ((31, 47), (1, 8)),
    ((61, 67), (23, 18)),
    ((11, 13, 17), (3, 4, 5)),
    ((7, 19, 23), (2, 5, 2)),
)
# Ours, and NumPy's.
PADDINGS = {
    "constant": "constant",
    "nearest": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
}


@dataclass
class Case:
    command: str
    image: Array
    kernel: Array
    flags: list[str]
    expected: Array

    def tolerance(self) -> float:
        if self.command == "ncc":
            return 1e-5
        return float(1e-5 * np.abs(self.kernel).sum() * np.abs(self.image).max())


def noise(size: tuple[int, ...]) -> Array:
    """Values that float32 holds exactly."""
    return np.random.default_rng(size).integers(-400, 1600, size) / 8


def octave_cases(folder: Path) -> Iterator[Case]:
    if shutil.which("octave") is None:
        skip("Octave is not installed")
    larger_kernel = ((5, 6), (9, 8))
    calls: list[tuple[str, str, Array, Array, list[str]]] = []
    for sizes in (*SIZES, larger_kernel):
        image, kernel = map(noise, sizes)
        function = "conv2" if image.ndim == 2 else "convn"
        for shape in SHAPES[:2] if sizes == larger_kernel else SHAPES:
            formula = f"{function}(a, k, '{shape}')"
            calls.append((formula, "convolve", image, kernel, [f"--shape={shape}"]))
        if sizes != larger_kernel:
            # Octave surrounds the image with its mean, and MATLAB with 0.
            flags = ["--shape=full", f"--value={float(image.mean())!r}"]
            calls.append(("normxcorr2(k, a)", "ncc", image, kernel, flags))

    arrays: dict[str, Array] = {}
    script = ["try pkg load image; catch exit(77); end"]
    for index, (formula, _, image, kernel, _) in enumerate(calls):
        arrays |= {f"a{index}": image, f"k{index}": kernel}
        script.append(f"a = a{index}; k = k{index}; r{index} = {formula};")
    io.savemat(folder / "in.mat", arrays)
    program = "\n".join(["load in.mat", *script, "save -v6 out.mat r*"])
    octave = ["octave", "--no-gui", "--norc", "--no-history", "--eval", program]
    status = subprocess.run(octave, cwd=folder, check=False)
    if status.returncode == 77:
        skip("Octave's image package is not installed")
    status.check_returncode()
    results = io.loadmat(folder / "out.mat")
    for index, (_, command, image, kernel, flags) in enumerate(calls):
        yield Case(command, image, kernel, flags, results[f"r{index}"])


def scipy_cases(_: Path) -> Iterator[Case]:
    for sizes, boundary in zip(SIZES * 2, itertools.cycle(PADDINGS)):
        image, kernel = map(noise, sizes)
        expected = ndimage.convolve(image, kernel, mode=boundary)
        yield Case("convolve", image, kernel, [f"--boundary={boundary}"], expected)


def skimage_cases(_: Path) -> Iterator[Case]:
    try:
        from skimage.feature import match_template
    except ImportError as missing:
        skip(missing)
    for sizes in SIZES:
        image, template = map(noise, sizes)
        yield Case("ncc", image, template, [], match_template(image, template))
    for sizes, boundary in zip(SIZES * 2, itertools.cycle(PADDINGS)):
        image, template = map(noise, sizes)
        scores = match_template(image, template, True, PADDINGS[boundary])
        flags = ["--shape=same", f"--boundary={boundary}"]
        yield Case("ncc", image, template, flags, scores)


def save_image(path: Path, image: Array) -> None:
    sizes = " ".join(map(str, image.shape[::-1]))
    header = f"NRRD0004\ntype: float\ndimension: {image.ndim}\nsizes: {sizes}\n"
    header += "endian: little\nencoding: raw\n\n"
    path.write_bytes(header.encode() + image.astype("<f4").tobytes())


def load_image(path: Path) -> Array:
    header, voxels = path.read_bytes().split(b"\n\n", 1)
    sizes = header.split(b"sizes:")[1].split(b"\n")[0].split()
    values = np.frombuffer(voxels, np.float32).astype(np.float64)
    return values.reshape([int(size) for size in sizes[::-1]])


def save_kernel(path: Path, kernel: Array, form: int) -> None:
    """In turn, each way in which NumPy makes text of an array."""
    if kernel.ndim == 2 and form % 4 < 2:
        np.savetxt(path, kernel, delimiter=" ,"[form % 2], header="a kernel")
    else:
        path.write_text(repr(kernel) if form % 2 else str(kernel))


def backends(voxfilt: str) -> list[str]:
    devices = subprocess.check_output([voxfilt, "info"], text=True)
    gpu = "gpu 0:" in devices or os.environ.get("VOXFILT_REQUIRE_GPU") == "1"
    return ["cpu", "cuda"] if gpu else ["cpu"]


def main(voxfilt: str, peer: str) -> int:
    cases = {"octave": octave_cases, "scipy": scipy_cases, "skimage": skimage_cases}
    runs = list(itertools.product(backends(voxfilt), ("direct", "fft")))
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [folder / "in.nrrd", folder / "kernel.txt", folder / "out.nrrd"]
        for index, case in enumerate(cases[peer](folder)):
            save_image(files[0], case.image)
            save_kernel(files[1], case.kernel, index)
            for backend, method in runs:
                flags = [*case.flags, f"--backend={backend}", f"--method={method}"]
                subprocess.run(
                    [voxfilt, case.command, "--force", *files, *flags], check=True
                )
                actual = load_image(files[2])
                error = np.inf
                if actual.shape == case.expected.shape:
                    error = np.abs(actual - case.expected).max() / case.tolerance()
                sizes = case.image.shape, case.kernel.shape
                print(case.command, *sizes, *flags, f"{error:.3f} of the bound")
                failures += not error <= 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
