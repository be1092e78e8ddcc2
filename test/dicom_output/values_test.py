"""Checks that DICOM output holds every value, or is not written at all.

usage: values_test.py VOXFILT
"""

import glob
import signal
import subprocess
import time
import unittest

from made_series import COPY, RAMP, MadeSeries, uid
from series_check import (
    VOXFILT,
    np,
    sitk,
    step_of,
    values_of,
)


class Values(MadeSeries):
    def test_the_rescale_fits_the_values(self):
        for dtype, values in (
            ("f4", [1.75, 0.29, 400, -1.75]),
            ("f4", [1e-9, 3e-9, 0, -2e-9]),
            ("f4", [30000.25, 30000.5, 30001, 30000]),
            ("f4", [3e38, -3e38, 0, 1]),
            ("f4", [1000.1] * 4),
            ("f8", [1e9 + 1e-6, 1e9, 1e9, 1e9]),
            ("f8", [-1e-200, -3e-200, -2e-200, -1.5e-200]),
            ("i4", [-(2**31), 2**31 - 1, 0, 5]),
            ("u4", [2**32 - 1, 0, 70000, 1]),
            ("i4", [65536, 0, 65535, 1]),
        ):
            with self.subTest(values):
                image = np.array(values, dtype).reshape(1, 2, 2)
                series = self.filtered(*COPY, self.save(image))
                self.assert_reads_back(series, image)
                self.assert_adds_no_error(series, [])
                span = np.ptp(image.astype(float))
                self.assertLess(
                    step_of(series[0]), max(span / 64000, 2e-8 * abs(values[0]))
                )

    def test_whole_numbers_stay_exact(self):
        for dtype, values in (
            ("u1", [0, 255, 7]),
            ("i1", [-128, 127, 0]),
            ("u2", [0, 65535, 7]),
            ("i2", [-32768, 32767, 0]),
            ("i4", [-1000, 64535, 0]),
            ("u4", [2**32 - 1, 2**32 - 65536, 2**32 - 7]),
            ("f4", [-70000, -4465, -5000]),
        ):
            with self.subTest(values):
                image = np.array(values, dtype).reshape(1, 1, 3)
                series = self.filtered(*COPY, self.save(image))
                self.assert_reads_back(series, image, exact=True)
                self.assert_adds_no_error(series, [])

    def test_each_class_gets_a_rescale_that_it_allows(self):
        planes = np.array([RAMP * 100, RAMP + 900])
        (self.folder / "kernel.txt").write_text("-0.25")
        for modality, source_class, output_class in (
            ("CT", uid.CTImageStorage, None),
            ("MR", uid.MRImageStorage, None),
            ("PT", uid.PositronEmissionTomographyImageStorage, None),
            ("CR", uid.ComputedRadiographyImageStorage, None),
            ("OT", uid.SecondaryCaptureImageStorage, None),
            (
                "DX",
                uid.DigitalXRayImageStorageForPresentation,
                uid.SecondaryCaptureImageStorage,
            ),
        ):
            with self.subTest(modality):
                folder = self.make(
                    planes,
                    SOPClassUID=source_class,
                    Modality=modality,
                    RescaleType="US",
                )
                same = self.filtered(*COPY, folder)
                self.assertEqual(
                    (same[0].SOPClassUID, same[0].BitsStored), (source_class, 12)
                )
                self.assert_reads_back(same, planes, exact=True)
                self.check(same)
                scaled = self.filtered("convolve", folder, "kernel.txt")
                self.assertEqual(scaled[0].SOPClassUID, output_class or source_class)
                self.assertEqual(
                    "secondary capture" in self.warnings, bool(output_class)
                )
                self.assert_reads_back(scaled, planes * -0.25)
                self.assertLess(step_of(scaled[0]), 0.02)
                self.check(scaled)

    def test_slopes_that_differ_become_one(self):
        def set_slope(data, index):
            data.RescaleSlope = (1, 0.5, 100)[index]

        series = self.filtered(*COPY, self.make([RAMP * 0 + 1001] * 3, edit=set_slope))
        stack = sitk.GetArrayFromImage(
            sitk.ReadImage([data.filename for data in series])
        )
        np.testing.assert_allclose(
            stack[:, 0, 0], [1001, 500.5, 100100], atol=step_of(series[0]) / 2
        )

    def test_a_median_keeps_a_fractional_rescale(self):
        folder = self.make(
            [RAMP] * 2, RescaleSlope="0.24420024420024", RescaleIntercept=-500
        )
        series = self.filtered(*COPY, folder)
        self.assertEqual(step_of(series[0]), 0.24420024420024)
        np.testing.assert_array_equal(series[0].pixel_array, RAMP)

    def test_monochrome1_keeps_its_flag_and_values(self):
        folder = self.make([RAMP], PhotometricInterpretation="MONOCHROME1")
        series = self.filtered(*COPY, folder)
        self.assertEqual(series[0].PhotometricInterpretation, "MONOCHROME1")
        self.assert_reads_back(series, [RAMP], exact=True)
        mean = self.filtered("mean", "--radius=1", folder)[0]
        self.assertAlmostEqual(values_of(mean)[0, 0], 7 / 3, delta=step_of(mean) / 2)
        # ITK inverts it as it does the input.
        self.assertAlmostEqual(
            sitk.ReadImage(mean.filename)[0, 0, 0], 4095 - values_of(mean)[0, 0]
        )

    def test_colour(self):
        colours = np.arange(45, dtype=np.uint8).reshape(3, 5, 3) * 5
        series = self.filtered(*COPY, self.save(colours, "in.png", colour=True))
        self.assert_reads_back(series, [colours], exact=True)
        self.assert_adds_no_error(series, [])
        rounded = self.filtered("convolve", "--taps=0.3", series[0].filename)
        self.assertIn("rounded", self.warnings)
        self.assert_reads_back(rounded, [colours * 0.3], slack=1e-6)
        self.assert_adds_no_error(rounded, [])
        self.refuse("--output-type uint8", "convolve", "--taps=-1", "in.png", "out/")
        vectors = self.save(np.zeros((3, 5, 2), np.float32), colour=True)
        self.refuse("not these 2 channels", *COPY, vectors, "out/")

    def test_what_dicom_cannot_hold_is_refused(self):
        image = self.save(np.array([[1, np.nan, np.inf, -np.inf]], np.float32))
        self.refuse("NaN or infinity.* 3 such.*--output-type", *COPY, image, "out/")
        series = self.filtered(*COPY, "--output-type=int16", image)
        self.assert_reads_back(series, [[[1, 0, 32767, -32768]]], exact=True)
        self.refuse("65535", *COPY, self.save(np.zeros((1, 65536), np.uint8)), "out/")

    def test_a_signal_in_the_middle_of_writing_leaves_nothing(self):
        self.save(np.zeros((30000, 2, 2), np.uint8))
        (self.folder / "old.nii.gz").write_text("old")
        (self.folder / "empty").mkdir()
        before = sorted(self.folder.rglob("*"))
        for stop, series in ((signal.SIGINT, "new/"), (signal.SIGTERM, "empty/")):
            job = subprocess.Popen(
                [
                    VOXFILT,
                    "stats",
                    "--radius=0",
                    "--backend=cpu",
                    "in.nrrd",
                    "--mean=old.nii.gz",
                    "--force",
                    f"--std={series}",
                ],
                cwd=self.folder,
                stderr=subprocess.DEVNULL,
                # A shell ignores Ctrl-C for a job in the background.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            while job.poll() is None and not glob.glob(
                f"{self.folder}/**/*.dcm", recursive=True, include_hidden=True
            ):
                time.sleep(0.005)
            job.send_signal(stop)
            self.assertEqual(job.wait(), 1)
            self.assertEqual(sorted(self.folder.rglob("*")), before)
            self.assertEqual((self.folder / "old.nii.gz").read_text(), "old")


if __name__ == "__main__":
    unittest.main()
