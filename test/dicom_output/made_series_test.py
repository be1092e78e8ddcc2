"""Writes small series of many kinds, filters them to DICOM, and reads the result with other libraries.

usage: made_series_test.py VOXFILT
"""

import glob
import signal
import subprocess
import time
import unittest

from series_check import (
    VOXFILT,
    SeriesTest,
    errors_of,
    np,
    positions_of,
    pydicom,
    sitk,
    step_of,
    values_of,
)

uid = pydicom.uid
RAMP = np.arange(24).reshape(4, 6)
COPY = ("median", "--radius=0")


class MadeSeries(SeriesTest):
    def make(self, planes, positions=None, edit=None, **attributes):
        """Writes a series of 16-bit planes, CT unless told otherwise, and returns its folder."""
        folder = self.folder / f"Schädel {len(list(self.folder.iterdir()))}"
        folder.mkdir()
        shared = {
            "SOPClassUID": uid.CTImageStorage,
            "Modality": "CT",
            "PatientName": "Doe^Jo",
            "PatientID": "7",
            "StudyInstanceUID": uid.generate_uid(),
            "SeriesInstanceUID": uid.generate_uid(),
            "FrameOfReferenceUID": uid.generate_uid(),
            "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
            "ImageOrientationPatient": [1, 0, 0, 0, 0.8, -0.6],
            "PixelSpacing": [2, 0.5],
            "ImagerPixelSpacing": [2, 0.5],
            "RescaleSlope": 1,
            "RescaleIntercept": 0,
            "WindowCenter": 10,
            "WindowWidth": 12,
        }
        self.sources = []
        for index, plane in enumerate(planes):
            data = pydicom.Dataset()
            data.set_pixel_data(np.asarray(plane, np.uint16), "MONOCHROME2", 12)
            data.update(shared | attributes)
            data.InstanceNumber = index + 1
            data.ImagePositionPatient = (
                positions[index] if positions else [5, 3 * index, 4 * index]
            )
            if edit:
                edit(data, index)
            data.save_as(folder / f"{index}.dcm", enforce_file_format=True)
            self.sources.append(pydicom.dcmread(folder / f"{index}.dcm"))
        return folder

    def save(self, values, name="in.nrrd", colour=False):
        sitk.WriteImage(
            sitk.GetImageFromArray(values, isVector=colour), self.folder / name
        )
        return name

    def check(self, series):
        self.assert_derived(series, self.sources)
        self.assert_adds_no_error(series, [self.sources[0].filename])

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

    def test_tilt_and_gaps_keep_every_position(self):
        positions = [[5, 7, z] for z in (0, 1, 3, 6)]
        folder = self.make([RAMP + z for z in range(4)], positions)
        self.refuse("gap.*tilt", *COPY, folder, "out.nrrd")
        np.testing.assert_array_equal(
            positions_of(self.filtered(*COPY, folder)), positions
        )
        impulse = np.zeros((3, 3, 5), np.float32)
        impulse[1, 1, 2] = 1
        kernel = self.save(impulse)
        margin = np.array([2 * 0.5, 2 * 0.8, 2 * -0.6])
        valid = self.filtered("convolve", "--shape=valid", folder, kernel)
        self.assert_reads_back(
            valid, [(RAMP + z)[1:-1, 2:-2] for z in (1, 2)], exact=True
        )
        np.testing.assert_allclose(positions_of(valid), positions[1:3] + margin)
        full = self.filtered("convolve", "--shape=full", folder, kernel)
        np.testing.assert_allclose(
            positions_of(full), [[5, 7, -1], *positions, [5, 7, 9]] - margin
        )
        self.check(full)

    def test_time_points_keep_their_own_headers(self):
        def set_time(data, index):
            data.AcquisitionNumber = data.TemporalPositionIdentifier = index // 3 + 1

        planes = [RAMP + index for index in range(6)]
        positions = [[5, 3 * z, 4 * z] for z in range(3)] * 2
        folder = self.make(planes, positions, set_time)
        series = self.filtered("convolve", "--shape=valid", "--taps=1;1;0,1,0", folder)
        self.assert_reads_back(series, planes[1::3], exact=True)
        self.assertEqual([data.AcquisitionNumber for data in series], [1, 2])
        np.testing.assert_array_equal(positions_of(series), positions[1::3])

    def test_stale_attributes_go(self):
        def add_stale(data, _):
            for key in (
                "SmallestImagePixelValue",
                "LargestImagePixelValue",
                "PixelPaddingValue",
            ):
                data.add_new(key, "US", 0)
            data.IconImageSequence = data.RealWorldValueMappingSequence = [
                pydicom.Dataset()
            ]
            data.add_new(0x60000102, "US", 15)
            data.add_new(0x60023000, "OW", bytes(4))
            data.private_block(
                0x2005, "Philips MR Imaging DD 001", create=True
            ).add_new(0x0E, "FL", 0.5)
            data.private_block(0x0019, "SIEMENS MR HEADER", create=True).add_new(
                0x0C, "IS", 1000
            )

        folder = self.make([RAMP] * 2, edit=add_stale, LossyImageCompression="01")
        data = self.filtered("mean", "--radius=1", folder)[0]
        gone = {element.tag for element in self.sources[0]} - {
            element.tag for element in data
        }
        self.assertEqual(
            gone,
            {0x00280106, 0x00280107, 0x00280120, 0x00409096, 0x00880200}
            | {0x60000102, 0x20050010, 0x2005100E},
        )
        self.assertEqual(data.LossyImageCompression, "01")
        cropped = self.filtered("convolve", "--shape=valid", "--taps=1,1", folder)[0]
        self.assertNotIn(0x60023000, cropped)

    def test_windows_stay_only_while_they_fit(self):
        self.succeed(
            "stats", "--radius=1", self.make([RAMP] * 2), "--mean=m/", "--std=s/"
        )
        mean, deviation = self.load("m")[0], self.load("s")[0]
        self.assertEqual((mean.WindowCenter, mean.WindowWidth), (10, 12))
        self.assertNotIn("RescaleType", mean)
        shown = pydicom.pixels.apply_modality_lut(deviation.pixel_array, deviation)
        self.assertAlmostEqual(deviation.WindowWidth, np.ptp(shown), 3)
        self.assertEqual(deviation.RescaleType, "US")
        self.assertNotEqual(mean.SeriesInstanceUID, deviation.SeriesInstanceUID)
        self.assertEqual((mean.SeriesNumber, deviation.SeriesNumber), (1000, 2000))
        self.assertRegex(mean.SeriesDescription, "mean")
        self.assertRegex(deviation.SeriesDescription, "std|deviation")
        far = self.filtered(*COPY, self.make([RAMP + 1000] * 2))[0]
        self.assertEqual((far.WindowCenter, far.WindowWidth), (1012, 24))

    def test_descriptions_fit_their_fields(self):
        for character_set, name, start, kept in (
            ("ISO_IR 100", "Müller", "Schädel", "Schädel"),
            ("ISO_IR 192", "山田", "CT " + "頭" * 20, "CT"),
            (["", "ISO 2022 IR 87"], "山田", "頭" * 20, ""),
            ("ISO_IR 100", "Doe", "x" * 64, "x" * 21),
        ):
            with self.subTest(start):
                folder = self.make(
                    [RAMP],
                    SpecificCharacterSet=character_set,
                    PatientName=name,
                    SeriesDescription=start,
                    DerivationDescription="y" * 1024,
                )
                series = self.filtered(
                    "convolve", "--taps=−1," + "0," * 25 + "1", folder
                )
                self.check(series)
                older, _, newer = series[0].SeriesDescription.rpartition(" - ")
                self.assertEqual(older.strip(), kept)
                self.assertRegex(newer, "^convol")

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

    def test_a_radiograph_gets_no_position(self):
        def unplace(data, _):
            del data.ImagePositionPatient, data.ImageOrientationPatient
            del data.FrameOfReferenceUID, data.PixelSpacing

        folder = self.make(
            [RAMP],
            edit=unplace,
            SOPClassUID=uid.DigitalXRayImageStorageForPresentation,
            Modality="DX",
        )
        for output_type in ("float32", "uint16"):
            series = self.filtered(
                "mean", "--radius=1", "--output-type", output_type, folder
            )
            self.check(series)
            self.assertEqual(
                series[0].SOPClassUID == self.sources[0].SOPClassUID,
                output_type == "uint16",
            )
            self.assertNotIn("ImagePositionPatient", series[0])
            self.assertEqual(
                sitk.ReadImage(series[0].filename).GetSpacing()[:2], (0.5, 2)
            )

    def test_frames_of_other_classes_become_secondary_captures(self):
        def add_frames(data, _):
            data.set_pixel_data(
                np.array([RAMP, RAMP + 1, RAMP + 2], np.uint16), "MONOCHROME2", 16
            )
            data.update({"GridFrameOffsetVector": [0, 5, 10], "DoseGridScaling": 0.25})

        folder = self.make(
            [RAMP], edit=add_frames, SOPClassUID=uid.RTDoseStorage, Modality="RTDOSE"
        )
        series = self.filtered(*COPY, folder)
        self.assertIn("secondary capture", self.warnings)
        self.check(series)
        self.assert_reads_back(series, [(RAMP + z) / 4 for z in range(3)])
        np.testing.assert_allclose(
            positions_of(series), [[5, 3 * z, 4 * z] for z in range(3)]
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

    def test_other_formats_become_a_secondary_capture_in_place(self):
        image = sitk.GetImageFromArray(np.array([RAMP, RAMP * 2, -RAMP], np.int16))
        image.SetOrigin((10, -20.5, 1 / 3))
        image.SetSpacing((0.5, 2, 3))
        image.SetDirection((0, 0.6, 0.8, 1, 0, 0, 0, -0.8, 0.6))
        sitk.WriteImage(image, self.folder / "in.nrrd")
        self.succeed("stats", "--radius=0", "in.nrrd", "--mean=m/", "--std=s/")
        self.assertIn("secondary capture", self.warnings)
        series = self.load("m")
        self.assert_reads_back(series, sitk.GetArrayFromImage(image), exact=True)
        self.assertEqual(errors_of(data.filename for data in series), set())
        for z, data in enumerate(series):
            corner = sitk.ReadImage(data.filename).TransformIndexToPhysicalPoint(
                (5, 3, 0)
            )
            np.testing.assert_allclose(
                corner, image.TransformIndexToPhysicalPoint((5, 3, z))
            )
        for key in ("StudyInstanceUID", "FrameOfReferenceUID"):
            self.assertEqual(
                len({data.get(key) for data in series + self.load("s")}), 1
            )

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
