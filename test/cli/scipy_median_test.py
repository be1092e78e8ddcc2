"""Holds `voxfilt median` against SciPy's median_filter, through raw files.

usage: scipy_median_test.py VOXFILT
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77

try:
    import numpy as np
    from numpy.typing import NDArray
    from scipy import ndimage
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)

BOUNDARIES = ("nearest", "constant", "reflect", "mirror", "wrap")
TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
EDGE_VALUE = 50
# Sizes and radii, x first. The last two windows pass the image.
BOXES = (
    ((67, 23), (1, 2)),
    ((67, 23), (4, 0)),
    ((41, 37), (12, 7)),
    ((19, 14, 9), (2, 2, 1)),
    ((19, 14, 9), (0, 1, 3)),
    ((17, 13, 11), (5, 3, 4)),
    ((5, 9), (11, 2)),
    ((6, 4, 2), (1, 5, 3)),
)


def noise(size: tuple[int, ...], dtype: str) -> NDArray[np.generic]:
    random = np.random.default_rng(size)
    if dtype.startswith("float"):
        return random.normal(0, 100, size[::-1]).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max + 1, size[::-1]).astype(dtype)


def voxfilt_median(
    voxfilt: str, image: NDArray[np.generic], radius: tuple[int, ...], boundary: str
) -> NDArray[np.generic]:
    stored = image.dtype.newbyteorder(">")
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in.raw"), Path(folder, "out.raw")
        image.astype(stored).tofile(source)
        call = [voxfilt, "median", str(source), str(result), "--byte-order=big"]
        call.append(f"--size={','.join(map(str, image.shape[::-1]))}")
        call.append(f"--radius={','.join(map(str, radius))}")
        call += [f"--input-type={image.dtype}", f"--boundary={boundary}"]
        if boundary == "constant":
            call.append(f"--value={EDGE_VALUE}")
        subprocess.run(call, check=True)
        return np.fromfile(result, stored).reshape(image.shape)


def main(voxfilt: str) -> int:
    failures = 0
    # The counts of types and of boundaries share no factor, so every pair comes up.
    cases = zip(itertools.product(BOXES, BOUNDARIES), itertools.cycle(TYPES))
    for ((size, radius), boundary), dtype in cases:
        image = noise(size, dtype)
        window = [2 * length + 1 for length in radius[::-1]]
        if boundary == "reflect" and np.greater(window, image.shape).any():
            continue  # SciPy's own reflection goes astray that far out.
        expected = ndimage.median_filter(image, window, mode=boundary, cval=EDGE_VALUE)
        actual = voxfilt_median(voxfilt, image, radius, boundary)
        wrong = np.count_nonzero(actual != expected)
        print(f"{size} {dtype}, radius {radius}, {boundary}: {wrong} voxels differ")
        failures += bool(wrong)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
