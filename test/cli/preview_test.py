"""Reads back the pictures that a filter's --preview draws.

usage: preview_test.py VOXFILT
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77

try:
    import nibabel
    import numpy as np
    from PIL import Image
    from scipy import ndimage
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)

VOXFILT = Path(sys.argv[1]).absolute()
NAN_COLOUR = (255, 0, 255)


def run(words: str) -> subprocess.CompletedProcess:
    return subprocess.run(
        [VOXFILT, *words.split(), "--force"], capture_output=True, text=True
    )


def panels(words: str) -> list[np.ndarray]:
    """Row by row. A panel is what is not the ground, and larger than any letter."""
    outcome = run(f"{words} --preview look.png")
    assert outcome.returncode == 0, outcome.stderr
    picture = np.asarray(Image.open("look.png"))
    labels, _ = ndimage.label((picture != picture[0, 0]).any(axis=2))
    parts = [picture[box] for box in ndimage.find_objects(labels)]
    return [part for part in parts if max(part.shape[:2]) > 20]


def save(name: str, voxels: np.ndarray, spacing=(1, 1, 1)) -> nibabel.Nifti1Image:
    """The axes run to the patient's right, front and head."""
    image = nibabel.Nifti1Image(voxels.astype("float32"), np.diag([*spacing, 1]))
    image.to_filename(name)
    return image


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(100, 200, shape)


def bright_corner(panel: np.ndarray) -> tuple[str, str]:
    down, across = (
        np.array(ndimage.center_of_mass(panel[..., 0] > 128)) / panel.shape[:2]
    )
    return "top" if down < 0.5 else "bottom", "left" if across < 0.5 else "right"


class Preview(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)

    def test_planes_are_upright_and_to_scale_however_they_are_stored(self):
        voxels = np.zeros((33, 17, 5))
        # To the right, the back and the head, from the middle on.
        voxels[16:, :9, 2:] = 1
        image = save("ras.nii", voxels, (1, 1, 2))
        image.as_reoriented([[2, -1], [0, 1], [1, -1]]).to_filename("turned.nii")
        shown = panels("median ras.nii out.nii --radius 0")
        self.assertEqual(
            [p.shape[:2] for p in shown], [(264, 512), (155, 512), (155, 264)] * 2
        )
        self.assertEqual(
            [bright_corner(panel) for panel in shown],
            [("bottom", "left"), ("top", "left"), ("top", "right")] * 2,
        )
        for turned, panel in zip(
            panels("median turned.nii out.nii --radius 0"), shown, strict=True
        ):
            np.testing.assert_array_equal(turned, panel)

    def test_the_window_is_shared_only_where_the_units_agree(self):
        save("in.nii", noise(96, 24))
        before, mean, std = panels("stats in.nii --mean m.nii --std s.nii --radius 2")
        self.assertLess(mean.std(), before.std() / 3)
        self.assertEqual((std.min(), std.max()), (0, 255))
        before, same = panels(
            "convolve in.nii out.nii --taps 0.2,0.2,0.2,0.2,0.2 --boundary wrap"
        )
        self.assertLess(same.std(), before.std() * 0.55)
        _, summed = panels("convolve in.nii out.nii --taps 1,1,1,1,1 --boundary wrap")
        self.assertLess((summed == 255).mean(), 0.02)

    def test_padding_outliers_and_nan_leave_the_window_alone(self):
        voxels = noise(96, 24)
        voxels[:24] = -3000
        voxels[30, :4] = 1e9, np.inf, -np.inf, np.nan
        save("in.nii", voxels)
        before, after = panels("median in.nii out.nii --radius 0")
        np.testing.assert_array_equal(before, after)
        self.assertAlmostEqual(before[:, 320:].std(), 255 / 12**0.5, delta=5)
        self.assertEqual((before == NAN_COLOUR).all(axis=2).sum(), 10 * 10)

    def test_a_series_shows_its_first_time_point(self):
        voxels = noise(32, 4, 3, 2)
        save("series.nii", voxels)
        save("first.nii", voxels[..., 0])
        for one, other in zip(
            *(panels(f"mean {n}.nii out.nii --radius 1") for n in ("series", "first")),
            strict=True,
        ):
            np.testing.assert_array_equal(one, other)

    def test_colour_stays(self):
        colours = np.zeros((8, 96, 3), "uint8")
        colours[:, :48, 0] = colours[:, 48:, 2] = 200
        Image.fromarray(colours).save("in.png")
        for panel in panels("gaussian in.png out.nrrd --sigma 1"):
            self.assertEqual(panel[40, [9, -9]].tolist(), [[255, 0, 0], [0, 0, 255]])

    def test_scores_are_cut_through_the_best_match(self):
        voxels = noise(64, 12, 10)
        save("in.nii", voxels)
        save("t.nii", voxels[3:8, 1:4, 6:9])
        shown = panels("ncc in.nii t.nii out.nii")
        # The white of each plane is one voxel, of 8 pixels each way.
        self.assertEqual([(p[..., 0] == 255).sum() for p in shown[3:]], [64] * 3)

    def test_a_batch_names_each_after_its_input(self):
        for name in ("a.nii", "b.nii.gz"):
            save(name, noise(96, 4))
        self.assertEqual(
            run(
                "median a.nii b.nii.gz --out-dir out --radius 1 --preview out/{}.png"
            ).returncode,
            0,
        )
        self.assertEqual(
            sorted(os.listdir("out")), ["a.nii", "a.png", "b.nii.gz", "b.png"]
        )

    def test_refusals_change_no_file(self):
        for name in ("a.png", "b.png", "a.tif"):
            Image.fromarray(noise(9, 9).astype("uint8")).save(name)
        Image.fromarray(noise(3, 3).astype("uint8")).save("k.png")
        os.symlink("a.png", "link.png")
        before = {path: path.read_bytes() for path in Path().iterdir()}
        for words, cause in (
            ("a.png k.png o.nii --preview link.png", "would replace the input"),
            ("a.png k.png o.nii --preview k.png", "would replace the input"),
            ("a.png k.png o.png --preview ./o.png", "another output"),
            ("a.png k.png o.nii --preview look.tif", "must end in .png"),
            ("a.png k.png o.nii --preview absent/look.png", "does not exist"),
            ("a.png b.png k.png --out-dir o --preview look.png", "put {} in it"),
            (
                "a.png b.png k.png --out-dir o --preview {}.png",
                "would replace the input",
            ),
            ("a.png a.tif k.png --out-dir o --preview o/{}_look.png", "another output"),
        ):
            outcome = run(f"convolve {words}")
            self.assertIn(cause, outcome.stderr)
            self.assertIn(outcome.returncode, (1, 2))
            self.assertEqual(
                {path: path.read_bytes() for path in Path().iterdir()}, before
            )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
