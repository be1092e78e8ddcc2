"""What the tests of windows, masks and missing voxels share. Arrays have z first."""

import os
import shlex
import subprocess
import sys
import tempfile
import unittest

try:
    import nrrd
    import numpy as np
    from scipy import ndimage
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

VOXFILT = os.path.abspath(sys.argv.pop(1))


def noise(shape, dtype="int16"):
    return np.random.default_rng(shape).uniform(1, 120, shape).astype(dtype)


def ball(*radii):
    offsets = np.meshgrid(*(np.arange(-r, r + 1) for r in radii), indexing="ij")
    return sum((d / (r + 0.5)) ** 2 for d, r in zip(offsets, radii, strict=True)) <= 1


def rank(percent):
    return lambda v: np.sort(v)[min(len(v) * percent // 100, len(v) - 1)]


def of_counted(statistic, image, counts, footprint, mode="nearest"):
    """Of the voxels in each window that count; NaN where there is none."""

    def apply(window):
        values = window[~np.isnan(window)]
        return statistic(values) if len(values) else np.nan

    mode = "constant" if mode == "crop" else mode
    coded = np.where(counts, image, np.nan).astype(float)
    return ndimage.generic_filter(
        coded, apply, footprint=footprint, mode=mode, cval=np.nan
    )


def blur_counted(image, counts, sigma):
    sums, weights = (
        ndimage.gaussian_filter(each.astype(float), sigma, mode="nearest")
        for each in (np.where(counts, image, 0), counts)
    )
    return sums / np.maximum(weights, 1e-300)


def save(name, values, **header):
    nrrd.write(name, values, header, index_order="C")


def load(name="out.nrrd"):
    return nrrd.read(name, index_order="C")[0]


class FilterTest(unittest.TestCase):
    def setUp(self):
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, words):
        call = [VOXFILT, *shlex.split(words), "--backend=cpu", "--force"]
        outcome = subprocess.run(call, capture_output=True, text=True)
        self.said, self.printed = outcome.stderr, outcome.stdout
        return outcome.returncode

    def result(self, words, warning=None):
        """Of a call that writes out.nrrd, with that one warning or none."""
        self.assertEqual(self.call(words), 0, self.said)
        warnings = [line for line in self.said.splitlines() if "warning" in line]
        self.assertEqual(len(warnings), warning is not None, self.said)
        self.assertIn(warning or "", self.said)
        return load()

    def refuse(self, words, *causes, status=2):
        before = os.listdir()
        self.assertEqual(self.call(words), status, self.said)
        for cause in causes:
            self.assertIn(cause, self.said)
        self.assertEqual(os.listdir(), before)
