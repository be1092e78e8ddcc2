"""Gives `voxfilt track` masks as other programs save them.

usage: track_mask_test.py VOXFILT
"""

from pathlib import Path

from tracking import Image, TrackTest, columns, main, np, texture, tifffile

SIZE = (128, 96)
PAIR = "ref.nrrd frame.nrrd --radius 8 "
# The specimen lies left of this, before a background that stays.
EDGE = 70
INSIDE = np.indices(SIZE)[0].T < EDGE


class Masks(TrackTest):
    def setUp(self) -> None:
        super().setUp()
        moved = texture(SIZE, lambda place: place / (1, 1.02) - (0, 1.5))
        self.save("ref.nrrd", texture(SIZE))
        self.save("frame.nrrd", np.where(INSIDE, moved, texture(SIZE)))
        Image.fromarray(INSIDE).save("mask.png")

    def test_it_chooses_points_subsets_strains_and_fields(self) -> None:
        table = self.track(
            PAIR
            + "--grid 4 --mask mask.png --strain --field u.nrrd --strain-field e.nrrd"
        )
        self.assertEqual(table["x"].max(), 68)
        # Those at the edge too, whose subsets reach over the background.
        np.testing.assert_allclose(table["dy"], 0.02 * table["y"] + 1.53, atol=0.05)
        np.testing.assert_allclose(table["eyy"], 0.02, atol=0.002)
        np.testing.assert_array_equal(np.isfinite(self.load("u.nrrd")).all(-1), INSIDE)
        strain = self.load("e.nrrd")
        self.assertTrue(np.isnan(strain[~INSIDE]).all())
        np.testing.assert_allclose(strain[16:76, 16:EDGE, 1], 0.02, atol=0.002)

    def test_points_outside_it_are_masked(self) -> None:
        Path("points.csv").write_text("40,40\n100,40\n")
        table = self.track(PAIR + "--points points.csv --mask mask.png")
        self.assertEqual(list(table["status"]), ["ok", "masked"])

    def test_every_way_to_save_it_gives_the_same(self) -> None:
        one, none = INSIDE.astype("uint8"), np.zeros_like(INSIDE, "uint8")
        white, full = 255 * one, none + 255
        pictures = {
            "ones.png": [one],
            "white.bmp": [white],
            "white.jpg": [white],
            "blue.png": [none, none, one],
            "opaque.png": [white, white, white, full],
            "white_on_clear.png": [full, full, full, white],
            "black_on_clear.png": [none, none, none, white],
            "grey_and_alpha.png": [white, full],
        }
        for name, channels in pictures.items():
            Image.fromarray(np.dstack(channels).squeeze()).save(name)
        labels = Image.fromarray(2 * one)
        labels.putpalette([0, 0, 90, 0, 255, 0, 255, 0, 0])
        labels.save("labels.png")
        Image.fromarray(INSIDE).save("bits.tif", compression="group4")
        Image.fromarray(INSIDE).save("white_is_0.tif", tiffinfo={262: 0})
        Image.fromarray(INSIDE).save("bits.bmp")
        tifffile.imwrite("bool.tif", INSIDE)
        self.save("float.nrrd", np.where(INSIDE, 0.25, np.nan))
        others = "labels.png bits.tif white_is_0.tif bits.bmp bool.tif float.nrrd"
        expected = columns(self.track(PAIR + "--grid 13 --mask mask.png"), "x y dy")
        self.assertEqual(expected[:, 0].max(), 68)
        for name in [*pictures, *others.split()]:
            table = self.track(PAIR + f"--grid 13 --mask {name}")
            np.testing.assert_array_equal(columns(table, "x y dy"), expected, name)

    def test_a_bad_mask_is_named(self) -> None:
        Image.new("RGBA", SIZE, (0, 0, 0, 255)).save("black.png")
        Image.new("L", (96, 128), 255).save("turned.png")
        self.save("moved.nrrd", INSIDE.astype("uint8"), origin=(5, 0))
        self.save("finer.nrrd", INSIDE.astype("uint8"), spacing=(0.5, 0.5))
        for name, cause in {
            "black.png": "it is empty",
            "turned.png": "it is 96 x 128, but the reference is 128 x 96",
            "moved.nrrd": "its origin differs",
            "finer.nrrd": "its spacing differs",
            "absent.png": "there is no such file",
        }.items():
            self.refuse(PAIR + f"--grid 9 --mask {name}", 1, f"'{name}': {cause}")

    def test_no_output_replaces_it(self) -> None:
        flags = "--grid 9 --mask mask.png --preview mask.png"
        self.refuse(PAIR + flags, 2, "would replace the input 'mask.png'")


if __name__ == "__main__":
    main()
