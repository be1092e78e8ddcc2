"""Checks that DICOM output can still be measured: its stored values, factors, mappings and times.

usage: measurements_test.py VOXFILT
"""

import struct
import unittest

from made_series import COPY, RAMP, MadeSeries, item, uid
from series_check import np, sitk, step_of, values_of

PET = {"SOPClassUID": uid.PositronEmissionTomographyImageStorage, "Modality": "PT"}
MR = {"SOPClassUID": uid.MRImageStorage, "Modality": "MR"}
SUV, ACTIVITY = 0x70531000, 0x70531009
SLOPES = (30, 0.3, 0.01)
# The mean of each pixel and the one before it.
BLUR = ("convolve", "--taps=0,0.5,0.5", "--boundary=nearest")


def blurred(planes):
    planes = np.asarray(planes, float)
    return (planes + np.concatenate([planes[..., :1], planes[..., :-1]], -1)) / 2


def private_tags(data):
    return {element.tag for element in data.iterall() if element.is_private}


def add_factors(data, suv, activity):
    block = data.private_block(0x7053, "Philips PET Private Group", create=True)
    block.add_new(0x00, "DS", suv)
    block.add_new(0x09, "DS", activity)
    block.add_new(0x03, "ST", "original file name")


def set_slope(data, index):
    data.RescaleSlope = SLOPES[index]


class Slopes(MadeSeries):
    stored = np.array([RAMP * 171] * 3)
    values = stored * np.reshape(SLOPES, (3, 1, 1))

    def test_a_quiet_slice_keeps_its_precision(self):
        for kind in (PET, MR, {}):
            with self.subTest(kind):
                folder = self.make(self.stored, edit=set_slope, **kind)
                same = self.filtered(*COPY, folder)
                self.assertEqual(tuple(map(step_of, same)), SLOPES)
                np.testing.assert_array_equal(
                    [d.pixel_array for d in same], self.stored
                )
                series = self.filtered(*BLUR, folder)
                self.check(series)
                expected = blurred(self.values)
                self.assert_reads_back(series, expected, slack=2e-7)
                for data, plane in zip(series, expected, strict=True):
                    self.assertLess(step_of(data), plane.max() / 32000)
                    self.assertEqual(data.RescaleIntercept, 0)

    def test_itk_reads_fractions_after_a_blank_or_loud_slice(self):
        for first in (0, 1e7):
            folder = self.make(
                [RAMP * (first > 0), RAMP],
                edit=lambda d, z, s=first: d.update(
                    {"RescaleSlope": 1 if z else s or 1}
                ),
                **PET,
            )
            series = self.filtered(*BLUR, folder)
            stack = sitk.ReadImage([data.filename for data in series])
            seen = sitk.GetArrayFromImage(stack)[1]
            np.testing.assert_allclose(seen, blurred(RAMP), atol=1e-3)

    def test_ct_and_mr_with_one_rescale_keep_one(self):
        for kind in (MR, {}):
            series = self.filtered(*BLUR, self.make([RAMP * 171, RAMP % 2], **kind))
            rescales = {(d.RescaleSlope, d.RescaleIntercept) for d in series}
            self.assertEqual(len(rescales), 1)

    def test_a_quiet_slice_of_another_format(self):
        series = self.filtered(*COPY, self.save(self.values.astype("f4")))
        for data, plane in zip(series, self.values, strict=True):
            np.testing.assert_allclose(values_of(data), plane, atol=plane.max() / 60000)


class Int16Readers(MadeSeries):
    def assert_casts(self, series):
        for data in series:
            np.testing.assert_array_equal(
                data.pixel_array.astype("i2"), data.pixel_array
            )

    def test_blurred_values(self):
        for kind in ({"RescaleIntercept": -1024}, MR, PET):
            for scale in (171, 2801):
                with self.subTest(kind, scale=scale):
                    folder = self.make([RAMP * scale], bits=16, **kind)
                    series = self.filtered(*BLUR, folder)
                    self.assert_casts(series)
                    expected = blurred([RAMP * scale]) + kind.get("RescaleIntercept", 0)
                    self.assert_reads_back(series, expected)
                    self.assertLess(step_of(series[0]), 2 if kind is PET else 1)

    def test_fractions_that_fill_the_range_of_uint16(self):
        image = np.array([[[5.25, 65531]]], np.float32)
        series = self.filtered(*COPY, self.save(image))
        self.assert_casts(series)
        self.assert_reads_back(series, image)

    def test_blurred_monochrome1(self):
        folder = self.make([RAMP * 171], PhotometricInterpretation="MONOCHROME1")
        self.assert_casts(self.filtered(*BLUR, folder))

    def test_sums_that_outgrow_the_source(self):
        for kind in ({}, MR, PET):
            folder = self.make([RAMP * 171], bits=16, **kind)
            series = self.filtered("convolve", "--taps=16", folder)
            self.assert_casts(series)
            self.assert_reads_back(series, [RAMP * 171 * 16], exact=kind is not PET)

    def test_whole_numbers_of_another_format(self):
        for values in (
            [0, 65534],
            [1, 65535],
            [40000, 40001],
            [-1000, 64535],
            [70000, 130000],
        ):
            image = np.array([[values]], np.int32)
            series = self.filtered(*COPY, self.save(image))
            self.assert_casts(series)
            self.assert_reads_back(series, image, exact=True)

    def test_a_median_of_high_stored_values_is_exact(self):
        high = RAMP * 2849
        for slope in (1, 0.25):
            folder = self.make(
                [high], bits=16, RescaleSlope=slope, RescaleIntercept=-1024
            )
            series = self.filtered(*COPY, folder)
            self.assert_casts(series)
            self.assert_reads_back(series, [high * slope - 1024], exact=True)
            self.check(series)
        # These classes have no intercept.
        for kind in (
            MR,
            PET,
            {"SOPClassUID": uid.DigitalXRayImageStorageForProcessing},
        ):
            series = self.filtered(*COPY, self.make([high], bits=16, **kind))
            np.testing.assert_array_equal(series[0].pixel_array, high)
            self.assertEqual(series[0].SOPClassUID, kind["SOPClassUID"])


class PrivateAttributes(MadeSeries):
    def test_suv_factors_stay_while_the_units_do(self):
        def edit(data, _):
            add_factors(data, "0.00125", "1.7")

        folder = self.make([RAMP * 171], edit=edit, Units="CNTS", RescaleSlope=3, **PET)
        self.succeed("stats", "--radius=1", folder, "--mean=m/", "--std=s/")
        mean, deviation = self.load("m")[0], self.load("s")[0]
        self.assertEqual(private_tags(mean), {0x70530010, SUV, ACTIVITY})
        self.assertEqual((mean[SUV].value, mean[ACTIVITY].value), (0.00125, 1.7))
        self.assertEqual((private_tags(deviation), deviation.Units), (set(), "NONE"))

    def test_factors_of_stored_values_follow_the_slope(self):
        for syntax in (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian):

            def edit(data, _, syntax=syntax):
                add_factors(data, "0.00125", "2.5")
                data.file_meta.TransferSyntaxUID = syntax

            folder = self.make([RAMP], edit=edit, Units="BQML", RescaleSlope=2.5, **PET)
            (data,) = self.filtered(*BLUR, folder)
            self.assertEqual(data[ACTIVITY].value, data.RescaleSlope)
            suv = data.pixel_array * data[SUV].value
            np.testing.assert_allclose(suv, blurred(RAMP) * 0.00125, atol=1e-6)

    def test_suv_factors_in_a_block_with_no_name(self):
        folder = self.make([RAMP], edit=lambda d, _: d.add_new(SUV, "DS", "0.5"), **PET)
        self.assertEqual(self.filtered(*BLUR, folder)[0][SUV].value, 0.5)

    def test_none_hides_in_a_sequence(self):
        def secret(**attributes):
            (data,) = item(**attributes)
            data.private_block(0x11, "A SITE", create=True).add_new(1, "LO", "secret")
            add_factors(data, "1", "1")
            return [data]

        for syntax in (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian):

            def edit(data, _, syntax=syntax):
                data.RadiopharmaceuticalInformationSequence = secret(
                    RadionuclideTotalDose=3e8,
                    RadionuclideCodeSequence=secret() + secret(CodeValue="C-111A1"),
                )
                # As a later edition of the standard may add.
                data.add_new(0x00540FF0, "SQ", secret())
                data.file_meta.TransferSyntaxUID = syntax

            (data,) = self.filtered(*COPY, self.make([RAMP], edit=edit, **PET))
            self.assertEqual(private_tags(data), set())
            with open(data.filename, "rb") as file:
                self.assertNotIn(b"secret", file.read())
            drug = data.RadiopharmaceuticalInformationSequence[0]
            self.assertEqual(drug.RadionuclideTotalDose, 3e8)
            self.assertEqual(drug.RadionuclideCodeSequence[1].CodeValue, "C-111A1")

    def mosaic(self, **fields):
        header = b"SV10"
        layout = {"NumberOfImagesInMosaic": [3], "SliceNormalVector": [0, 0.6, 0.8]}
        for name, values in (fields | layout).items():
            header += struct.pack("<64s20x", name.encode())
            for value in values:
                header += struct.pack("<4I8s", 8, 8, 77, 8, b"%g" % value)

        def edit(data, _):
            block = data.private_block(0x29, "SIEMENS CSA HEADER", create=True)
            block.add_new(0x10, "OB", header)

        return self.make(
            [RAMP],
            edit=edit,
            ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"],
            SpacingBetweenSlices=2,
            ScanningSequence="EP",
            AcquisitionDate="20231231",
            AcquisitionTime="235959.5",
            **MR,
        )

    def test_the_csa_header_becomes_standard_attributes(self):
        folder = self.mosaic(
            MosaicRefAcqTimes=[0, 1002.5, 250],
            B_value=[800],
            DiffusionGradientDirection=[0, 0.6, -0.8],
        )
        series = self.filtered(*COPY, folder)
        self.assertEqual(self.warnings, "")
        self.check(series)
        self.assertEqual(
            [data.AcquisitionDate + data.AcquisitionTime for data in series],
            ["20231231235959.500000", "20240101000000.502500", "20231231235959.750000"],
        )
        self.assertEqual(series[2].DiffusionBValue, 800)
        self.assertEqual(series[2].DiffusionGradientOrientation, [0, 0.6, -0.8])

    def test_the_rest_of_it_is_named(self):
        folder = self.mosaic(
            B_value=[], MosaicRefAcqTimes=[0, -5, 9], PhaseEncodingDirectionPositive=[0]
        )
        series = self.filtered(*COPY, folder)
        self.assertRegex(self.warnings, "^.*sign of phase encoding.*slice times\n$")
        self.assertEqual({data.AcquisitionTime for data in series}, {"235959.5"})
        self.assertNotIn("DiffusionBValue", series[0])


def mapping(**attributes):
    unit = item(CodeValue="ms", CodingSchemeDesignator="UCUM", CodeMeaning="ms")
    (data,) = item(
        LUTLabel="T1",
        LUTExplanation="T1",
        MeasurementUnitsCodeSequence=unit,
        **attributes,
    )
    data.add_new("RealWorldValueFirstValueMapped", "US", 0)
    data.add_new("RealWorldValueLastValueMapped", "US", 4095)
    return [data]


def line(slope, intercept=0.0):
    return mapping(RealWorldValueSlope=slope, RealWorldValueIntercept=intercept)


class Mappings(MadeSeries):
    def assert_maps(self, series, expected):
        self.check(series)
        for data, planes in zip(series, expected, strict=True):
            stored = data.pixel_array
            for own, plane in zip(
                data.RealWorldValueMappingSequence, planes, strict=True
            ):
                slope = own.RealWorldValueSlope
                real = stored * slope + own.RealWorldValueIntercept
                np.testing.assert_allclose(real, plane, atol=0.51 * abs(slope))
                self.assertLessEqual(own.RealWorldValueFirstValueMapped, stored.min())
                self.assertGreaterEqual(own.RealWorldValueLastValueMapped, stored.max())
                self.assertEqual(own.MeasurementUnitsCodeSequence[0].CodeValue, "ms")

    def test_lines_follow_the_encoding(self):
        stored = RAMP * 171
        for kind in (MR, {}):
            folder = self.make(
                [stored] * 2,
                RescaleSlope=2,
                RescaleIntercept=-100,
                RealWorldValueMappingSequence=line(0.5, 7.0) + line(-3.0),
                **kind,
            )
            for words, plane in ((COPY, stored), (BLUR, blurred(stored))):
                series = self.filtered(*words, folder)
                self.assertEqual(self.warnings, "")
                self.assert_maps(series, [[plane * 0.5 + 7, plane * -3]] * 2)
        deviation = self.filtered("std", "--radius=1", folder)[0]
        self.assertNotIn("RealWorldValueMappingSequence", deviation)

    def test_lines_of_slices_with_their_own_slopes(self):
        def edit(data, index):
            set_slope(data, index)
            data.RealWorldValueMappingSequence = line(SLOPES[index] / 8)

        series = self.filtered(*BLUR, self.make([RAMP] * 3, edit=edit, **PET))
        self.assert_maps(series, [[blurred(RAMP) * slope / 8] for slope in SLOPES])

    def test_the_line_of_an_enhanced_image(self):
        groups = item(RealWorldValueMappingSequence=line(0.5))
        folder = self.make(
            [RAMP],
            SOPClassUID=uid.EnhancedCTImageStorage,
            SharedFunctionalGroupsSequence=groups,
        )
        self.assert_maps(self.filtered(*BLUR, folder), [[blurred(RAMP) / 2]])

    def test_tables_and_lines_that_disagree_are_named(self):
        table = mapping(RealWorldValueLUTData=[1.0] * 4096)
        for pair in ((table, table), (line(1.0), line(2.0))):

            def edit(data, index, pair=pair):
                data.RealWorldValueMappingSequence = pair[index]

            series = self.filtered(*BLUR, self.make([RAMP] * 2, edit=edit, **MR))
            self.assertIn("real-world value mapping", self.warnings)
            self.assertNotIn("RealWorldValueMappingSequence", series[1])


if __name__ == "__main__":
    unittest.main()
