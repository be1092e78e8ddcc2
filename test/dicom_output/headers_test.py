"""Checks the geometry and the other attributes of DICOM output.

usage: headers_test.py VOXFILT
"""

import unittest

from made_series import COPY, RAMP, MadeSeries, item, uid
from series_check import errors_of, np, positions_of, pydicom, sitk


class Headers(MadeSeries):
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

    def test_enhanced_frames_keep_their_acquisition(self):
        def enhance(data, _):
            data.set_pixel_data(
                np.array([RAMP, RAMP + 1], np.uint16), "MONOCHROME2", 12
            )
            data.SharedFunctionalGroupsSequence = item(
                MREchoSequence=item(EffectiveEchoTime=100 / 3),
                MRModifierSequence=item(
                    InversionRecovery="YES", InversionTimes=[900.0, 1200.0]
                ),
            )
            data.PerFrameFunctionalGroupsSequence = [
                item(
                    PlanePositionSequence=item(ImagePositionPatient=[1, 2, 3]),
                    FrameContentSequence=item(TemporalPositionIndex=index),
                    MRDiffusionSequence=item(
                        DiffusionBValue=500.0 * index,
                        DiffusionGradientDirectionSequence=item(
                            DiffusionGradientOrientation=[0.0, 0.6, 0.8]
                        ),
                    ),
                )[0]
                for index in (2, 1)
            ]

        folder = self.make(
            [RAMP],
            edit=enhance,
            SOPClassUID=uid.EnhancedMRImageStorage,
            Modality="MR",
            EchoPulseSequence="SPIN",
        )
        series = self.filtered(*COPY, folder)
        self.assert_reads_back(series, [RAMP + 1, RAMP], exact=True)
        self.assert_adds_no_error(series, [])
        self.assertEqual([data.DiffusionBValue for data in series], [500, 1000])
        data = series[0]
        self.assertEqual(data.SourceImageSequence[0].ReferencedFrameNumber, 2)
        self.assertEqual(data.DiffusionGradientOrientation, [0, 0.6, 0.8])
        self.assertEqual(
            (data.ScanningSequence, data.InversionTime), (["SE", "IR"], 900)
        )
        self.assertAlmostEqual(data.EchoTime, 100 / 3)

    def test_a_source_with_an_invalid_uid_is_not_referred_to(self):
        for invalid in ("9999.12.3", "1.2.034.5", "a3f9c2e1"):

            def anonymise(data, _, invalid=invalid):
                data.SOPInstanceUID = invalid

            with self.subTest(invalid), pydicom.config.disable_value_validation():
                series = self.filtered(*COPY, self.make([RAMP], edit=anonymise))
                self.assertNotIn("SourceImageSequence", series[0])
                self.assert_adds_no_error(series, [self.sources[0].filename])

    def test_a_class_without_frames_is_referred_to_without_their_numbers(self):
        def add_frames(data, _):
            data.set_pixel_data(np.array([RAMP] * 2, np.uint16), "MONOCHROME2", 12)

        for sop_class, frame in (
            (uid.SecondaryCaptureImageStorage, None),
            (uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage, 2),
        ):
            folder = self.make([RAMP], edit=add_frames, SOPClassUID=sop_class)
            series = self.filtered(*COPY, folder)
            self.check(series)
            source = series[1].SourceImageSequence[0]
            self.assertEqual(source.get("ReferencedFrameNumber"), frame)

    def test_stale_attributes_go(self):
        def add_stale(data, _):
            for key in (
                "SmallestImagePixelValue",
                "LargestImagePixelValue",
                "PixelPaddingValue",
            ):
                data.add_new(key, "US", 99)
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
        self.assertIn("overlays", self.warnings)

    def test_equal_time_points_of_another_format_stay_apart(self):
        self.filtered(*COPY, self.save(np.ones((2, 3, 4, 5), np.uint8), "in.nii"))
        self.assertIn("no time step", self.warnings)
        self.succeed(*COPY, "out 1", "back.nii")
        self.assertEqual(
            sitk.ReadImage(self.folder / "back.nii").GetSize(), (5, 4, 3, 2)
        )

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


if __name__ == "__main__":
    unittest.main()
