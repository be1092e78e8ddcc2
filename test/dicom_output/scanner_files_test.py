"""Writes each scanner's folder of VOXFILT_TEST_DATA as a derived series, and reads it with other libraries.

usage: scanner_files_test.py VOXFILT
"""

import os
import subprocess
import sys
import unittest
import warnings
from pathlib import Path

from series_check import (
    SKIPPED,
    VOXFILT,
    SeriesTest,
    np,
    positions_of,
    pydicom,
    step_of,
    values_of,
)

try:
    from scipy import ndimage
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)

DATA = Path(os.environ.get("VOXFILT_TEST_DATA", ""))
FOLDERS = (
    "ct_enhanced",
    "ct_ge_tilt_uneven",
    "ct_philips_axial",
    "mr_canon_oblique",
    "mr_enhanced_philips_fieldmap",
    "mr_enhanced_xa10",
    "mr_ge_4d",
    "mr_jpegls_series",
    "mr_siemens_sag",
    "xray_mono1",
)


def source_plane(data, sources):
    """The values and the position of the slice or frame that `data` refers to."""
    reference = data.SourceImageSequence[0]
    source = sources[reference.ReferencedSOPInstanceUID]
    if "ReferencedFrameNumber" not in reference:
        return values_of(source), source.get("ImagePositionPatient")
    frame = reference.ReferencedFrameNumber - 1
    groups = pydicom.Dataset()
    groups.update(source.SharedFunctionalGroupsSequence[0])
    groups.update(source.PerFrameFunctionalGroupsSequence[frame])
    rescale = groups.PixelValueTransformationSequence[0]
    values = source.pixel_array[frame] * float(rescale.RescaleSlope)
    position = groups.PlanePositionSequence[0].ImagePositionPatient
    return values + float(rescale.RescaleIntercept), position


def mean_past_padding(planes, source):
    padding = float(source.get("PixelPaddingValue", "nan")) * step_of(source)
    counts = planes != padding + float(source.get("RescaleIntercept", 0))
    sums, shares = (
        ndimage.uniform_filter(each, (1, 3, 3), mode="nearest")
        for each in (planes * counts, 1.0 * counts)
    )
    return np.divide(sums, shares, out=planes, where=counts)


class ScannerFiles(SeriesTest):
    def setUp(self):
        super().setUp()
        # Some published headers hold invalid values.
        warnings.filterwarnings("ignore", module="pydicom")

    def check_folder(self, name):
        files = sorted((DATA / name).iterdir())
        sources = {data.SOPInstanceUID: data for data in map(pydicom.dcmread, files)}
        first = next(iter(sources.values()))
        for operation, radius in (("median", "0"), ("mean", "1,1,0")):
            series = self.filtered(operation, f"--radius={radius}", DATA / name)
            frames = sum(int(s.get("NumberOfFrames", 1)) for s in sources.values())
            self.assertEqual(len(series), frames)
            self.assert_derived(series, list(sources.values()))
            self.assert_adds_no_error(series, [files[0], files[-1]])
            planes, positions = zip(
                *(source_plane(d, sources) for d in series), strict=True
            )
            if operation == "mean":
                planes = mean_past_padding(np.array(planes), first)
            # What float32 loses on the way is a small part of a step.
            whole = np.array_equal(planes, np.round(planes))
            self.assert_reads_back(series, planes, exact=whole, slack=4e-7)
            if positions[0] is not None:
                np.testing.assert_allclose(positions_of(series), positions, atol=1e-9)
            for data in series:
                self.assertEqual(list(data.ImageType[:2]), ["DERIVED", "SECONDARY"])
                for key in ("Modality", "PhotometricInterpretation"):
                    self.assertEqual(data.get(key), first.get(key))
        self.assertEqual(self.layout(DATA / name), self.layout(f"out {self.outputs}"))

    def layout(self, folder):
        """The size that Voxfilt itself reads."""
        report = subprocess.check_output(
            [VOXFILT, "info", folder],
            cwd=self.folder,
            text=True,
            stderr=subprocess.DEVNULL,
        )
        (size,) = (line for line in report.splitlines() if line.startswith("size"))
        return size.split()

    def test_every_folder(self):
        for name in FOLDERS:
            with self.subTest(name):
                self.check_folder(name)

    def test_only_echo_planar_images_miss_what_siemens_keeps_private(self):
        for name, warns in (("mr_enhanced_xa10", True), ("mr_siemens_sag", False)):
            self.filtered("median", "--radius=0", DATA / name)
            self.assertEqual("phase encoding" in self.warnings, warns)
            self.assertEqual("slice times" in self.warnings, warns)

    def test_tilt_is_refused_for_other_formats(self):
        tilted = DATA / "ct_ge_tilt_uneven"
        self.refuse("tilt.*end OUT in /", "median", "--radius=1", tilted, "out.nii")

    def test_mosaics_become_slices(self):
        for file in sorted((DATA / "mr_syntaxes").iterdir()):
            with self.subTest(file.name):
                source = pydicom.dcmread(file)
                series = self.filtered("median", "--radius=0", file)
                self.assert_derived(series, [source])
                self.assert_adds_no_error(series, [file])
                self.assertNotIn("MOSAIC", series[0].ImageType)
                self.assertFalse(series[0].group_dataset(0x0029))
                count = source[0x0019100A].value
                self.assertIn("sign of phase encoding", self.warnings)
                times = [float(data.AcquisitionTime) for data in series]
                np.testing.assert_allclose(
                    np.subtract(times, float(source.AcquisitionTime)) * 1000,
                    source[0x00191029].value,
                    atol=1e-3,
                )
                tiles = values_of(source).reshape(6, 64, 6, 64).swapaxes(1, 2)
                self.assert_reads_back(
                    series, tiles.reshape(36, 64, 64)[:count], exact=True
                )
                x, y = np.reshape(source.ImageOrientationPatient, (2, 3))
                corner = source.ImagePositionPatient + 160 * source.PixelSpacing[0] * (
                    x + y
                )
                steps = np.outer(
                    range(count), np.cross(x, y) * source.SpacingBetweenSlices
                )
                np.testing.assert_allclose(
                    positions_of(series), corner + steps, atol=1e-3
                )


if __name__ == "__main__":
    if not (DATA / FOLDERS[0]).is_dir():
        print("skipped: VOXFILT_TEST_DATA names no data")
        sys.exit(SKIPPED)
    unittest.main()
