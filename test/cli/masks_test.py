"""Holds masks and missing voxels against NumPy and SciPy.

usage: masks_test.py VOXFILT
"""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from filtering import (
    VOXFILT,
    FilterTest,
    ball,
    blur_counted,
    load,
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
    import nibabel as nib
    import tifffile
    from PIL import Image
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

SHAPE = (12, 9, 11)
BOX = np.ones((3, 3, 3))
MEMORY = ("", "--memory 4K")


def std(values):
    return np.std(values, ddof=len(values) > 1)


class Masks(FilterTest):
    def setUp(self):
        super().setUp()
        self.image = noise(SHAPE)
        self.labels = noise(SHAPE[::-1], "uint8").T % 3 * 7
        self.labels[:4] = 0
        self.inside = self.labels > 0
        save("in.nrrd", self.image)
        save("m.nrrd", self.labels)

    def test_each_filter_with_each_outside(self):
        image, inside = self.image, self.inside
        for command, inner, usual in (
            ("mean --radius 1", of_counted(np.mean, image, inside, BOX), image),
            ("std --radius 1", of_counted(std, image, inside, BOX), 0),
            ("median --radius 1", of_counted(rank(50), image, inside, BOX), image),
            (
                "min --radius 1 --window ball",
                of_counted(np.min, image, inside, ball(1, 1, 1)),
                image,
            ),
        ):
            for flag, outside in (
                ("", usual),
                ("--outside keep", image),
                ("--outside Fill", np.where(np.isnan(inner), usual, inner)),
                ("--outside -5", -5),
            ):
                for memory in MEMORY:
                    call = f"{command} in.nrrd out.nrrd --mask m.nrrd {flag} {memory}"
                    expected = np.where(inside, inner, outside)
                    assert_allclose(
                        self.result(call), expected, atol=1e-3, err_msg=call
                    )

    def test_a_mask_serves_every_time_point(self):
        series = noise((3, *SHAPE))
        nib.save(nib.Nifti1Image(series.T, np.eye(4)), "in.nii")
        expected = [
            np.where(self.inside, blur_counted(each, self.inside, 0.5), np.nan)
            for each in series
        ]
        for memory in ("", "--memory 6K", "--memory 16K"):
            call = "gaussian in.nii out.nii --sigma 0.5 --mask m.tif --outside nan"
            tifffile.imwrite("m.tif", self.labels)
            self.assertEqual(self.call(f"{call} {memory}"), 0, self.said)
            assert_allclose(nib.load("out.nii").get_fdata().T, expected, atol=1e-3)

    def test_each_time_point_may_have_its_own(self):
        series, masks = noise((3, *SHAPE)), noise((3, *SHAPE), "float32") * 7 // 1 % 2
        for name, values in (("in", series), ("m", masks), ("two", masks[:2])):
            nib.save(nib.Nifti1Image(values.T, np.eye(4)), f"{name}.nii")
        expected = [
            np.where(mask, blur_counted(each, mask, 0.5), each)
            for each, mask in zip(series, masks, strict=True)
        ]
        call = "gaussian in.nii out.nii --sigma 0.5 --mask"
        for memory in ("", "--memory 6K", "--memory 26K"):
            self.assertEqual(self.call(f"{call} m.nii {memory}"), 0, self.said)
            assert_allclose(nib.load("out.nii").get_fdata().T, expected, atol=1e-3)
        self.refuse(f"{call} two.nii", "has 2 time points, but the image has 3")

    def test_each_step_of_a_chain_has_its_own(self):
        save("n.nrrd", 7 - self.labels.astype("int8"))
        steps = [
            "median --radius 1 --mask m.nrrd",
            "max --radius 1,0,0",
            "mean --radius 1 --mask n.nrrd --outside nan",
            "gaussian --sigma 0.5",
        ]
        save("out.nrrd", self.image)
        for step in steps:
            expected = self.result(f"{step} out.nrrd out.nrrd")
        assert_array_equal(np.isnan(expected), self.inside)
        for memory in MEMORY:
            call = f"chain in.nrrd out.nrrd {memory} " + " ".join(map(repr, steps))
            assert_allclose(self.result(call), expected, atol=1e-3)

    def test_pictures_as_masks(self):
        image, inside = noise((32, 48), "uint8"), np.zeros((32, 48), bool)
        inside[5:21, 9:30] = True
        save("in.nrrd", image)
        median = of_counted(rank(50), image, inside, BOX[0])
        grey = inside.astype("uint8") * 255
        labels = Image.fromarray(inside.astype("uint8"), "P")
        labels.putpalette([255, 255, 255, 0, 0, 90])
        labels.save("palette.png")
        Image.fromarray(inside).save("bits.png")
        Image.fromarray(inside).save("bits.tif")
        Image.fromarray(inside).save("white_is_0.tif", tiffinfo={262: 0})
        Image.fromarray(np.dstack([0 * grey, grey, 0 * grey])).save("green.png")
        Image.fromarray(np.dstack([0 * grey] * 3 + [grey])).save("clear.png")
        Image.fromarray(grey).save("lossy.jpg")
        np.savetxt("text.txt", inside, "%d")
        masks = "palette.png bits.png bits.tif white_is_0.tif green.png clear.png lossy.jpg text.txt"
        for mask in masks.split():
            for memory in ("", "--memory 2K"):
                call = f"median in.nrrd out.nrrd --radius 1 --mask {mask} {memory}"
                assert_array_equal(
                    self.result(call), np.where(inside, median, image), call
                )

    def test_a_number_outside_keeps_a_palette(self):
        labels = Image.fromarray(self.labels[6] // 7, "P")
        labels.putpalette([0, 0, 0, 200, 0, 0, 0, 0, 90])
        labels.save("in.png")
        save("m.nrrd", self.labels[7])
        call = "max in.png out.png --radius 0 --mask m.nrrd --outside 5"
        self.assertEqual((self.call(call), self.said), (0, ""))
        result = Image.open("out.png")
        assert_array_equal(result, np.where(self.inside[7], labels, 5))
        self.assertEqual(result.getpalette()[:9], labels.getpalette()[:9])

    def test_segments_outlast_0_outside_but_no_new_label(self):
        save("in.nrrd", self.labels, Segment0_Name="liver")
        call = "median in.nrrd out.nrrd --radius 1 --mask m.nrrd --outside"
        self.result(f"{call} 0")
        self.assertIn("Segment0_Name", nrrd.read_header("out.nrrd"))
        self.result(f"{call} 3", "no longer true")

    def test_a_number_that_saturates_is_counted(self):
        count = f": {np.sum(~self.inside)} of its {self.image.size} values saturated"
        call = "in.nrrd out.nrrd --radius 1 --mask m.nrrd --outside"
        for memory in MEMORY:
            self.result(f"median {call} 40000 {memory}", count)
            self.result(f"mean {call} -1 --output-type uint8 {memory}", count)
        self.result(f"median {call} 32767")
        self.result(f"median {call} nan", "were NaN and became 0")

    def test_an_empty_mask_gives_one_warning(self):
        save("m.nrrd", 0 * self.labels)
        for memory in MEMORY:
            call = f"mean in.nrrd out.nrrd --radius 1 --mask m.nrrd {memory}"
            assert_array_equal(self.result(call, "mask 'm.nrrd' is empty"), self.image)
        Path("t.txt").write_text("1 2 4")
        self.refuse("ncc in.nrrd t.txt scores.nrrd --mask m.nrrd", "is empty")

    def test_a_preview_passes_through_the_mask(self):
        """The one voxel inside is the only one that is not NaN, which is magenta."""
        self.labels[:] = 0
        self.labels[1, 1, 1] = 1
        save("m.nrrd", self.labels)
        self.result(
            "mean in.nrrd out.nrrd --radius 1 --mask m.nrrd --outside nan --preview a.png"
        )
        magenta = np.all(np.asarray(Image.open("a.png")) == (255, 0, 255), 2)
        holes = ndimage.binary_fill_holes(magenta) & ~magenta
        self.assertEqual(
            ndimage.label(ndimage.binary_erosion(holes, iterations=9))[1], 3
        )

    def test_wrong_calls_are_named(self):
        mean = "mean in.nrrd out.nrrd --radius 1"
        save("small.nrrd", self.labels[1:])
        self.refuse(
            f"{mean} --mask small.nrrd",
            "mask 'small.nrrd' is 11 x 9 x 11, but the image is 11 x 9 x 12",
        )
        for name, origin in (("in.nrrd", 0), ("m.nrrd", 2)):
            place = {"space directions": np.eye(3), "space origin": [origin, 0, 0]}
            save(name, self.labels, space="LPS", **place)
        self.refuse(f"{mean} --mask m.nrrd", "'m.nrrd' has another origin", status=1)
        self.refuse(f"{mean} --outside zero", "keep, fill, or")
        self.refuse(f"{mean} --outside 0 --nan propagate", "no effect without --mask")
        self.refuse(
            "chain in.nrrd out.nrrd 'max --radius 1 --outside -1' 'mean --radius 1'",
            "step 1, max: --outside is -1",
        )


class Nans(FilterTest):
    def setUp(self):
        super().setUp()
        self.image = noise(SHAPE, "float32")
        self.image[0, :, :4] = self.image[2, 4, 5] = np.nan
        self.known = ~np.isnan(self.image)
        save("in.nrrd", self.image)

    def test_the_help_gives_the_default(self):
        for command in ("mean", "gaussian", "open", "chain"):
            text = subprocess.check_output([VOXFILT, command, "--help"], text=True)
            self.assertRegex(text, r"--nan omit\|propagate \[omit\]")

    def test_they_are_left_out_and_stay(self):
        for dtype in ("float32", "float64"):
            save("in.nrrd", self.image.astype(dtype))
            for command, expected in (
                ("gaussian --sigma 0.5", blur_counted(self.image, self.known, 0.5)),
                ("std --radius 1", of_counted(std, self.image, self.known, BOX)),
                ("median --radius 1", of_counted(rank(50), self.image, True, BOX)),
            ):
                for memory in ("", "--memory 6K"):
                    assert_allclose(
                        self.result(f"{command} in.nrrd out.nrrd {memory}"),
                        np.where(self.known, expected, np.nan),
                        atol=1e-3,
                    )

    def test_an_image_of_nothing_else_gives_a_warning(self):
        for last, warning in ((np.nan, "holds nothing but NaNs"), (1, None)):
            self.image[:], self.image[-1, -1, -1] = np.nan, last
            save("in.nrrd", self.image)
            for memory in ("", "--memory 6K"):
                self.result(f"mean in.nrrd out.nrrd --radius 1 {memory}", warning)

    def test_fill_closes_the_gaps(self):
        filled = self.result("mean in.nrrd out.nrrd --radius 1 --outside fill")
        assert_allclose(filled, of_counted(np.mean, self.image, True, BOX), atol=1e-3)

    def test_propagate_spreads_them(self):
        def spread(call):
            return np.isnan(self.result(call))

        once, twice = (ndimage.binary_dilation(~self.known, BOX, n) for n in (1, 2))
        assert_array_equal(
            spread("mean in.nrrd out.nrrd --radius 1 --nan propagate"), once
        )
        chain = (
            "chain in.nrrd out.nrrd --nan propagate 'mean --radius 1' 'max --radius 1"
        )
        assert_array_equal(spread(f"{chain}'"), twice)
        assert_array_equal(spread(f"{chain} --nan omit'"), once)
        self.refuse("chain in.nrrd o.nrrd --nan omit 'convolve --taps 1'", "no effect")

    def test_the_last_voxel_is_found_and_none_is_made_up(self):
        image = noise((3, 701, 1001), "float32")
        for last, omits in ((3e38, False), (np.nan, True)):
            image[-1, -1, -1] = last
            save("in.nrrd", image, encoding="raw")
            result = self.result("min in.nrrd out.nrrd --radius 1,0,0 --verbose")
            self.assertEqual("missing voxels were left out" in self.said, omits)
            self.assertEqual(np.isnan(result).sum(), omits)

    def test_one_is_found_at_any_place(self):
        for place in range(7):
            save("in.nrrd", np.where(np.arange(7) == place, np.nan, [np.ones(7)]))
            result = self.result("mean in.nrrd out.nrrd --radius 1")
            assert_array_equal(np.flatnonzero(np.isnan(result)), [place])

    def test_convolution_and_ncc_count_what_they_spoil(self):
        save("k.nrrd", noise((3, 3, 3), "float32"))
        save("m.nrrd", np.arange(self.image.size).reshape(SHAPE) // 99 * 1.0)
        spoiled = ndimage.binary_dilation(~self.known, BOX)
        for call, count in (
            ("convolve in.nrrd k.nrrd out.nrrd", spoiled.sum()),
            ("convolve in.nrrd k.nrrd out.nrrd --value nan", spoiled.sum()),
            ("ncc in.nrrd k.nrrd out.nrrd", spoiled[1:-1, 1:-1, 1:-1].sum()),
            ("ncc in.nrrd k.nrrd out.nrrd --mask m.nrrd", 27),
            (
                "chain in.nrrd out.nrrd 'convolve k.nrrd' 'mean --radius 1'",
                spoiled.sum(),
            ),
        ):
            for memory in ("", "--memory 6K"):
                self.result(f"{call} {memory}", f"'out.nrrd': {count} of its")
        self.call("convolve in.nrrd k.nrrd out.nrrd --output-type int32 --memory 6K")
        self.assertIn(f"{spoiled.sum()} of its {spoiled.size} values are", self.said)
        self.result(
            "chain in.nrrd out.nrrd 'median --radius 0 --outside 0' 'convolve k.nrrd'"
        )
        self.assertFalse(np.isnan(load()).any())

    def test_a_chain_counts_what_its_own_nans_spoil(self):
        save("in.nrrd", noise(SHAPE, "float32"))
        inside = np.ones(SHAPE, "uint8")
        inside[2, 2, 2] = 0
        save("m.nrrd", inside)
        steps = "'mean --radius 1 --mask m.nrrd --outside nan' 'laplace --sigma 0.1'"
        self.result(f"chain in.nrrd out.nrrd {steps}", "'out.nrrd': 27 of its")

    @unittest.skipUnless(os.environ.get("VOXFILT_TEST_DATA"), "needs VOXFILT_TEST_DATA")
    def test_a_real_map_keeps_its_nans_and_gets_no_more(self):
        path = Path(os.environ["VOXFILT_TEST_DATA"], "nifti/resampled_anat_moved.nii")
        call = f"gaussian '{path}' out.nii --sigma {6 / np.sqrt(8 * np.log(2))}mm"
        self.assertEqual(self.call(call), 0, self.said)
        before, after = (np.isnan(nib.load(n).get_fdata()) for n in (path, "out.nii"))
        self.assertEqual(before.sum(), 153)
        assert_array_equal(after, before)


if __name__ == "__main__":
    unittest.main()
