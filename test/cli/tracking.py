"""Images with known motion, and runs of `voxfilt track` on them. The program is the first argument."""

import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

try:
    import numpy as np
    import SimpleITK as sitk
    import tifffile
    from PIL import Image
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

__all__ = [
    "VOXFILT",
    "Image",
    "TrackTest",
    "columns",
    "main",
    "np",
    "sitk",
    "texture",
    "tifffile",
]

VOXFILT = Path(sys.argv[1]).absolute()


def texture(
    size: tuple[int, ...], source: Callable = lambda place: place
) -> np.ndarray:
    """`source` tells where the matter at each place came from. All is x first."""
    waves = np.random.default_rng(5).uniform(-0.8, 0.8, (40, len(size)))
    phases = source(np.indices(size).T.astype(float)) @ waves.T + np.arange(40)
    return (128 + 6 * np.sin(phases).sum(axis=-1)).astype("float32")


def columns(table: np.ndarray, names: str) -> np.ndarray:
    return np.column_stack([table[name] for name in names.split()])


class TrackTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)

    def run_track(self, words: str, status: int) -> subprocess.CompletedProcess:
        call = [VOXFILT, "track", "--out=-", "--force", "--backend=cpu", *words.split()]
        run = subprocess.run(call, capture_output=True, text=True)
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def track(self, words: str) -> np.ndarray:
        lines = self.run_track(words, 0).stdout.splitlines()
        return np.genfromtxt(lines, delimiter=",", names=True, dtype=None, ndmin=1)

    def refuse(self, words: str, status: int, *causes: str) -> None:
        run = self.run_track(words, status)
        self.assertEqual(run.stdout, "")
        for cause in causes:
            self.assertIn(cause, run.stderr)

    def save(self, name: str, voxels: np.ndarray, **geometry: tuple) -> sitk.Image:
        image = sitk.GetImageFromArray(voxels)
        for what, value in geometry.items():
            getattr(image, f"Set{what.title()}")(value)
        sitk.WriteImage(image, name)
        return image

    def load(self, name: str) -> np.ndarray:
        return sitk.GetArrayFromImage(sitk.ReadImage(name))


def main() -> None:
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
