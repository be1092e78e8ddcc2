"""Holds the rank family, balls and footprints against SciPy.

usage: windows_test.py VOXFILT
"""

import sys
import unittest
from pathlib import Path

from filtering import (
    FilterTest,
    ball,
    ndimage,
    noise,
    np,
    nrrd,
    of_counted,
    rank,
    save,
)
from numpy.testing import assert_allclose, assert_array_equal

try:
    import tifffile
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

LOPSIDED = np.array([[[1, 1, 0, 0, 0], [0, 1, 1, 0, 1], [0, 0, 1, 0, 0]]], "uint8")
WINDOWS = {
    "--radius 2,1,1": np.ones((3, 3, 5)),
    "--radius 3,2,1 --window ball": ball(1, 2, 3),
    "--footprint f.txt": LOPSIDED,
}


class Windows(FilterTest):
    def setUp(self):
        super().setUp()
        self.image = noise((7, 9, 13))
        save("in.nrrd", self.image, spacings=[0.5, 0.5, 2])
        np.savetxt("f.txt", LOPSIDED[0], "%d")

    def test_each_filter_in_each_window(self):
        def despeckled(image, **window):
            median = ndimage.median_filter(image, **window)
            return np.where(abs(image - median) > 30, median, image)

        def percentile(image, **window):
            return ndimage.percentile_filter(image, 30, **window)

        for command, peer in {
            "median": ndimage.median_filter,
            "percentile --percent 30": percentile,
            "min": ndimage.minimum_filter,
            "max": ndimage.maximum_filter,
            "open": ndimage.grey_opening,
            "despeckle --threshold 30": despeckled,
        }.items():
            for flags, footprint in WINDOWS.items():
                with self.subTest(command=command, flags=flags):
                    actual = self.result(f"{command} in.nrrd out.nrrd {flags}")
                    expected = peer(self.image, footprint=footprint, mode="nearest")
                    assert_array_equal(actual, expected, strict=True)

    def test_closing_mirrors_its_second_window(self):
        dilated = ndimage.maximum_filter(self.image, footprint=LOPSIDED, mode="wrap")
        assert_array_equal(
            self.result("close in.nrrd out.nrrd --footprint f.txt --boundary wrap"),
            ndimage.minimum_filter(dilated, footprint=np.flip(LOPSIDED), mode="wrap"),
        )

    def test_mean_and_std_in_each_window(self):
        for flags, footprint in WINDOWS.items():
            for command, statistic in (("mean", np.mean), ("std --ddof 0", np.std)):
                assert_allclose(
                    self.result(f"{command} in.nrrd out.nrrd {flags}"),
                    of_counted(statistic, self.image, True, footprint),
                    atol=1e-3,
                )

    def test_a_chain_lends_crop_and_streams(self):
        inner = of_counted(rank(50), self.image, True, ball(1, 1, 1), "crop")
        expected = of_counted(np.max, inner, True, LOPSIDED, "crop")
        steps = "'median --radius 1 --window ball' 'max --footprint f.txt'"
        for memory in ("", "--memory 2K"):
            call = f"chain in.nrrd out.nrrd {steps} --boundary crop {memory}"
            assert_array_equal(self.result(call), expected)

    def test_an_opening_streams(self):
        assert_array_equal(
            self.result("open in.nrrd out.nrrd --radius 1 --memory 2K --verbose"),
            ndimage.grey_opening(self.image, 3, mode="nearest"),
        )
        self.assertIn("slabs of", self.said)

    def test_a_footprints_spacing_means_nothing(self):
        save("f.nrrd", LOPSIDED, spacings=[3, 3, 3])
        assert_array_equal(
            self.result("max in.nrrd out.nrrd --footprint f.nrrd"),
            ndimage.maximum_filter(self.image, footprint=LOPSIDED, mode="nearest"),
        )

    def test_a_footprint_that_was_saved_as_colour_is_warned_of(self):
        cross = ball(1, 1, 1).astype("uint8")
        tifffile.imwrite("f.tif", cross, photometric="rgb")
        self.result("max in.nrrd out.nrrd --footprint f.tif", warning="is in colour")
        tifffile.imwrite("f.tif", cross, photometric="minisblack")
        assert_array_equal(
            self.result("max in.nrrd out.nrrd --footprint f.tif"),
            ndimage.maximum_filter(self.image, footprint=cross, mode="nearest"),
        )

    def test_a_segments_box_follows_its_dilation(self):
        labels = np.zeros((5, 6, 7), "uint8")
        labels[2, 2, 2] = 1
        save("in.nrrd", labels, Segment0_Name="dot", Segment0_Extent="2 2 2 2 2 2")
        self.assertEqual(self.result("max in.nrrd out.nrrd --radius 1").sum(), 27)
        header = nrrd.read_header("out.nrrd")
        self.assertEqual(header["Segment0_Extent"], "0 6 0 5 0 4")
        self.assertEqual(header["Segment0_Name"], "dot")

    def test_rows_without_separators_are_no_column(self):
        for text in ("010\n111\n010\n", "111\n111\n111\n", "101"):
            Path("f.txt").write_text(text)
            self.refuse(
                "max in.nrrd out.nrrd --footprint f.txt", "no separators", status=1
            )
        Path("k.txt").write_text("010\n111\n010\n")
        self.refuse("convolve in.nrrd k.txt out.nrrd", "no separators", status=1)
        Path("k.txt").write_text("10\n11\n10\n")
        self.assertEqual(self.call("convolve in.nrrd k.txt out.nrrd"), 0, self.said)

    def test_an_unknown_format_is_not_sent_to_raw(self):
        np.save("f.npy", LOPSIDED)
        self.refuse("max in.nrrd out.nrrd --footprint f.npy", ".nrrd", status=1)
        self.assertNotIn(".raw", self.said)

    def test_two_passes_have_the_radius_of_one(self):
        for name in ("open", "close"):
            self.result(f"{name} in.nrrd out.nrrd --radius 2,1,0 --verbose")
            self.assertIn("radius 2,1,0 voxels", self.said)

    def test_wrong_windows_are_named(self):
        Path("even.txt").write_text("1 1\n1 1\n")
        Path("empty.txt").write_text("0 0 0\n")
        median = "median in.nrrd out.nrrd"
        self.refuse(median, "--radius or --footprint is required")
        self.refuse(f"{median} --footprint even.txt", "footprint", "odd")
        self.refuse(f"{median} --footprint empty.txt", "footprint", "empty")
        self.refuse(f"{median} --footprint f.txt --radius 1", "--radius or --footprint")
        self.refuse(f"{median} --footprint f.txt --window ball", "--window or --foot")
        self.refuse(f"{median} --radius 1 --window disc", "box, ball")
        for percent in ("-1", "100.5", "nan", "5%"):
            call = f"percentile in.nrrd out.nrrd --radius 1 --percent={percent}"
            self.refuse(call, f"--percent is '{percent}'", "0 to 100")
        self.refuse("despeckle in.nrrd out.nrrd --radius 1", "--threshold is required")


if __name__ == "__main__":
    unittest.main()
