"""Every slice of real scans has the values and the place that pydicom gives it.

usage: scanners_test.py VOXFILT, with VOXFILT_TEST_DATA naming the folder of scans
"""

import os
import sys
import unittest
from pathlib import Path

from scans import ScanTest, np, pydicom

DATA = Path(os.environ.get("VOXFILT_TEST_DATA", ""))


def frames_of(path):
    """The values of each frame, its position, and its steps along x and y."""
    data = pydicom.dcmread(path)
    for index, stored in enumerate(
        data.pixel_array.reshape(-1, data.Rows, data.Columns)
    ):
        found = {element.keyword: element.value for element in data}
        if "PerFrameFunctionalGroupsSequence" in data:
            shared = data.SharedFunctionalGroupsSequence[0]
            for group in (*shared, *data.PerFrameFunctionalGroupsSequence[index]):
                if not group.is_private and group.value:
                    found |= {element.keyword: element.value for element in group[0]}
        cosines = np.array(found.get("ImageOrientationPatient", [1, 0, 0, 0, 1, 0]))
        spacing = np.array(found.get("PixelSpacing", [1, 1]))[::-1, None]
        yield (
            stored * float(found.get("RescaleSlope", 1))
            + float(found.get("RescaleIntercept", 0)),
            np.array(found.get("ImagePositionPatient", [0, 0, 0])),
            cosines.reshape(2, 3) * spacing,
        )


class Scanners(ScanTest):
    def check(self, name, shape, warning=None):
        """In these folders, files and frames at one position are in the order of time."""
        voxels = self.read(source=DATA / name, warning=warning)
        self.assertEqual(voxels.shape, shape)
        volumes = voxels.reshape(-1, *shape[-3:])
        origin, steps = self.origin[:3], self.steps[:3, :3]
        seen = [0] * shape[-3]
        for path in sorted((DATA / name).iterdir()):
            for values, position, in_plane in frames_of(path):
                z = round(np.linalg.solve(steps.T, position - origin)[2])
                np.testing.assert_allclose(origin + z * steps[2], position, atol=1e-3)
                np.testing.assert_allclose(steps[:2], in_plane, atol=1e-5)
                np.testing.assert_array_equal(
                    volumes[seen[z], z], values.astype(voxels.dtype)
                )
                seen[z] += 1
        self.assertEqual(set(seen), {len(volumes)})
        return voxels

    def test_plain_series(self):
        self.check("ct_philips_axial", (12, 512, 512))
        self.check("mr_canon_oblique", (40, 80, 80))
        self.check("mr_siemens_sag", (5, 64, 42))
        self.check("mr_jpegls_series", (4, 256, 256))

    def test_enhanced(self):
        self.check("ct_enhanced", (2, 512, 512))
        self.check("mr_enhanced_xa10", (2, 6, 64, 64))

    def test_field_map(self):
        field = self.check(
            "mr_enhanced_philips_fieldmap", (2, 32, 64, 64), "FIELD_MAP"
        )[1]
        np.testing.assert_allclose(
            [field.min(), field.max()], [-495.6, 497.3], atol=0.05
        )

    def test_time_points(self):
        self.check("mr_ge_4d", (2, 4, 64, 64))
        np.testing.assert_allclose(np.diag(self.steps), [3, 3, 3.6, 2.5])

    def test_lossy_monochrome1(self):
        self.check("xray_mono1", (1, 1760, 1760), warning="as a negative")

    def test_tilt_with_uneven_steps(self):
        self.refused("uneven steps", "tilt of 18.5", source=DATA / "ct_ge_tilt_uneven")

    def test_mosaic_in_six_syntaxes(self):
        from nibabel.nicom.dicomwrappers import wrapper_from_file

        folder = DATA / "mr_syntaxes"
        self.refused("6 series", source=folder)
        mosaic = wrapper_from_file(folder / "1.dcm")
        for number in (1, 3, 4, 5, 7, 9):
            voxels = self.read(f"--series={number}", source=folder)
            np.testing.assert_array_equal(voxels, mosaic.get_data().transpose(2, 0, 1))
            np.testing.assert_allclose(self.origin, mosaic.affine[:3, 3], atol=1e-3)
            np.testing.assert_allclose(
                self.steps, mosaic.affine.T[[1, 0, 2], :3], atol=1e-5
            )


if __name__ == "__main__":
    if not DATA.name:
        print("skipped: VOXFILT_TEST_DATA does not name a folder of scanner files")
        sys.exit(77)
    unittest.main()
