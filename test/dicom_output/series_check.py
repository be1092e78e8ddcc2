"""What the tests of DICOM output share: running a filter, and holding its series against other readers."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77

try:
    import numpy as np
    import pydicom
    import SimpleITK as sitk
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)

if not shutil.which("dciodvfy"):
    print("skipped: dciodvfy is missing")
    sys.exit(SKIPPED)

VOXFILT = os.path.abspath(sys.argv.pop(1))


def errors_of(files):
    """dciodvfy's errors, without the values that they quote."""
    errors = set()
    for file in files:
        report = subprocess.run(["dciodvfy", file], capture_output=True, check=False)
        lines = report.stderr.decode(errors="replace").splitlines()
        errors |= {re.sub(r" = <.*?>", "", line) for line in lines if "Error" in line}
    return errors


def step_of(data):
    return float(data.get("RescaleSlope", 1))


def values_of(data):
    return data.pixel_array * step_of(data) + float(data.get("RescaleIntercept", 0))


def positions_of(series):
    return np.array([data.ImagePositionPatient for data in series], float)


class SeriesTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.outputs = 0

    def call(self, *words):
        command = [VOXFILT, *map(str, words), "--backend=cpu"]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False
        )

    def succeed(self, *words):
        outcome = self.call(*words)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.warnings = outcome.stderr

    def refuse(self, cause, *words):
        before = sorted(self.folder.rglob("*"))
        outcome = self.call(*words)
        self.assertEqual(outcome.returncode, 1, outcome.stderr)
        self.assertRegex(outcome.stderr, cause)
        self.assertEqual(sorted(self.folder.rglob("*")), before)

    def load(self, name):
        return [
            pydicom.dcmread(file) for file in sorted((self.folder / name).iterdir())
        ]

    def filtered(self, *words):
        """The slices of the series that the call writes, with OUT appended to it."""
        self.outputs += 1
        self.succeed(*words, f"out {self.outputs}/")
        return self.load(f"out {self.outputs}")

    def assert_adds_no_error(self, series, sources):
        found = errors_of({series[0].filename, series[-1].filename})
        self.assertEqual(found and found - errors_of(sources), set())

    def assert_reads_back(self, series, expected, exact=False, slack=1e-12):
        """Through pydicom and SimpleITK, within half a step."""
        self.assertEqual(len(series), len(expected))
        for data, plane in zip(series, expected, strict=True):
            rounding = slack * np.abs(np.asarray(plane, float)).max()
            bound = 0 if exact else step_of(data) / 2 + rounding
            np.testing.assert_allclose(values_of(data), plane, rtol=0, atol=bound)
            # A long series is sampled, since this reader is slow.
            if len(series) > 12 and data.InstanceNumber % 8 != 1:
                continue
            image = sitk.ReadImage(data.filename)
            # ITK inverts MONOCHROME1.
            if data.PhotometricInterpretation != "MONOCHROME1":
                seen = sitk.GetArrayViewFromImage(image)[0]
                np.testing.assert_allclose(seen, plane, rtol=0, atol=bound)
            if "ImagePositionPatient" in data:
                axes = np.reshape(image.GetDirection(), (3, 3)).T[:2].ravel()
                np.testing.assert_allclose(
                    axes, data.ImageOrientationPatient, atol=1e-4
                )
                np.testing.assert_allclose(image.GetOrigin(), data.ImagePositionPatient)
                np.testing.assert_allclose(image.GetSpacing()[1::-1], data.PixelSpacing)

    def assert_derived(self, series, sources):
        old = {
            s.get(key)
            for s in sources
            for key in ("SOPInstanceUID", "SeriesInstanceUID")
        }
        new = {data.SOPInstanceUID for data in series} | {
            d.SeriesInstanceUID for d in series
        }
        self.assertEqual(len(new - old), len(series) + 1)
        for number, data in enumerate(series, 1):
            self.assertEqual(data.InstanceNumber, number)
            self.assertEqual(
                data.file_meta.MediaStorageSOPInstanceUID, data.SOPInstanceUID
            )
            self.assertEqual(data.ImageType[0], "DERIVED")
            self.assertIn("Voxfilt", data.DerivationDescription)
            self.assertIn(data.SourceImageSequence[0].ReferencedSOPInstanceUID, old)
            for key in (
                "PatientName",
                "PatientID",
                "StudyInstanceUID",
                "FrameOfReferenceUID",
            ):
                if sources[0].get(key):
                    self.assertEqual(data.get(key), sources[0].get(key))
