"""Reads back the details, the millimetres and the strain images of `voxfilt track`.

usage: track_results_test.py VOXFILT
"""

import re
import subprocess
from pathlib import Path

from tracking import (
    VOXFILT,
    Image,
    TrackTest,
    columns,
    main,
    np,
    sitk,
    texture,
    tifffile,
)

PAIR = "ref.nrrd frame.nrrd --radius 6 --search 4 --grid 8 "
GRADIENT = np.array(
    [[0.02, 0.01, -0.005], [-0.015, -0.01, 0.008], [0.004, 0.012, 0.015]]
)
OBLIQUE = {
    "spacing": (0.5, 0.8, 2),
    "origin": (10, -20, 30),
    "direction": (0.6, 0, -0.8, 0.8, 0, 0.6, 0, -1, 0),
}


def read_vtk(name: str) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The place of each point of a binary legacy file, and its arrays by name."""
    with open(name, "rb") as file:

        def words() -> list[str]:
            return file.readline().decode().split()

        def numbers(count: int, width: int, kind: str) -> np.ndarray:
            dtype = {"float": ">f4", "double": ">f8"}[kind]
            values = np.fromfile(file, dtype, count * width).reshape(count, width)
            assert words() == []
            return values

        assert words()[:4] == ["#", "vtk", "DataFile", "Version"]
        assert words() and words() == ["BINARY"]
        dataset, size = words()[1], [int(word) for word in words()[1:]]
        count = int(np.prod(size))
        if dataset == "STRUCTURED_GRID":
            assert words() == ["POINTS", str(count), "double"]
            places = numbers(count, 3, "double")
        else:
            assert dataset == "STRUCTURED_POINTS"
            grid = {key: np.array(rest, float) for key, *rest in (words(), words())}
            places = (
                grid["ORIGIN"] + np.indices(size).T.reshape(-1, 3) * grid["SPACING"]
            )
        assert words() == ["POINT_DATA", str(count)]
        keyword, name, kind = words()[:3]
        assert keyword == "VECTORS" or words() == ["LOOKUP_TABLE", "default"]
        arrays = {name: numbers(count, {"VECTORS": 3, "SCALARS": 1}[keyword], kind)}
        if field := words():
            for _ in range(int(field[2])):
                name, width, length, kind = words()
                arrays[name] = numbers(int(length), int(width), kind)
        assert file.read() == b""
    return places, arrays


def places_of(image: sitk.Image, indices: np.ndarray) -> np.ndarray:
    return np.array(
        [image.TransformContinuousIndexToPhysicalPoint(i) for i in indices.tolist()]
    )


class Results(TrackTest):
    def deform(
        self, size: tuple[int, ...], one_slice: bool = False, **geometry: tuple
    ) -> sitk.Image:
        axes = len(size)
        back = np.linalg.inv(np.eye(axes) + GRADIENT[:axes, :axes])
        noise = np.random.default_rng(3).normal(0, 0.05, size[::-1])
        images = texture(size, lambda place: place @ back.T) + noise, texture(size)
        frame, reference = (image[None] if one_slice else image for image in images)
        self.save("frame.nrrd", frame, **geometry)
        return self.save("ref.nrrd", reference, **geometry)

    def test_details_come_last(self) -> None:
        self.deform((96, 80))
        table = self.track(PAIR + "--details --strain")
        self.assertEqual(
            " ".join(table.dtype.names),
            "frame x y dx dy score status exx eyy exy dudx dudy dvdx dvdy dx_error dy_error",
        )
        gradients = columns(table, "dudx dudy dvdx dvdy")
        np.testing.assert_allclose(gradients - GRADIENT[:2, :2].ravel(), 0, atol=0.001)

    def test_a_failed_point_has_no_details(self) -> None:
        self.deform((96, 80))
        Path("points.csv").write_text("1,1\n")
        table = self.track(
            "ref.nrrd frame.nrrd --points points.csv --details --units mm"
        )
        self.assertTrue(np.isnan(columns(table, "dx_mm dudx dvdy dy_error_mm")).all())

    def test_a_subset_of_order_2_follows_a_bend(self) -> None:
        def bend(x: np.ndarray) -> np.ndarray:
            return 0.001 * (x - 48) ** 2

        self.save("ref.nrrd", texture((96, 80)))
        self.save(
            "frame.nrrd", texture((96, 80), lambda p: p - bend(p[..., :1]) * (0, 1))
        )
        tables = (
            self.track(f"ref.nrrd frame.nrrd --grid 8 --order {n}") for n in (1, 2)
        )
        affine, bent = (abs(table["dy"] - bend(table["x"])) for table in tables)
        self.assertGreater(affine.min(), 0.04)
        self.assertLess(bent.max(), 0.005)

    def test_millimetres_are_in_the_space_of_the_field(self) -> None:
        image = self.deform((40, 36, 32), **OBLIQUE)
        voxels = self.track(PAIR + "--details")
        table = self.track(PAIR + "--details --units mm --field u.nrrd")
        gradient = " ".join(f"d{u}d{x}" for u in "uvw" for x in "xyz")
        self.assertEqual(
            " ".join(table.dtype.names),
            f"frame x_mm y_mm z_mm dx_mm dy_mm dz_mm score status {gradient} dx_error_mm dy_error_mm dz_error_mm",
        )
        places = places_of(image, columns(voxels, "x y z"))
        np.testing.assert_allclose(columns(table, "x_mm y_mm z_mm"), places, atol=1e-6)
        field = self.load("u.nrrd")[voxels["z"], voxels["y"], voxels["x"]]
        np.testing.assert_allclose(
            columns(table, "dx_mm dy_mm dz_mm"), field, atol=1e-6
        )
        steps = np.reshape(OBLIQUE["direction"], (3, 3)) * OBLIQUE["spacing"]
        physical = steps @ GRADIENT @ np.linalg.inv(steps)
        np.testing.assert_allclose(
            columns(table, gradient) - physical.ravel(), 0, atol=0.002
        )
        errors = np.sqrt(
            columns(voxels, "dx_error dy_error dz_error") ** 2 @ steps.T**2
        )
        self.assertGreater(errors.min(), 2e-5)
        np.testing.assert_allclose(
            columns(table, "dx_error_mm dy_error_mm dz_error_mm"), errors, atol=2e-6
        )

    def test_a_slice_has_its_place_in_space(self) -> None:
        image = self.deform((64, 56), one_slice=True, **OBLIQUE)
        voxels, table = self.track(PAIR), self.track(PAIR + "--units mm")
        moved = columns(voxels, "x y") + columns(voxels, "dx dy")
        np.testing.assert_allclose(
            columns(table, "x_mm y_mm z_mm") + columns(table, "dx_mm dy_mm dz_mm"),
            places_of(image, np.pad(moved, ((0, 0), (0, 1)))),
            atol=1e-5,
        )

    def test_with_millimetres_strains_lie_along_physical_axes(self) -> None:
        direction = np.reshape(OBLIQUE["direction"], (3, 3))
        names = "exx eyy ezz exy exz eyz"
        for size in ((40, 36, 32), (64, 56)):
            axes = len(size)
            self.deform(size, one_slice=axes == 2, **OBLIQUE)
            voxels = self.track(PAIR + "--strain")
            table = self.track(PAIR + "--strain --units mm --strain-field e.nrrd")
            own = np.zeros((len(table), 3, 3))
            for i, j in zip(*np.triu_indices(axes), strict=True):
                own[:, i, j] = own[:, j, i] = voxels["e" + "xyz"[i] + "xyz"[j]]
            turned = direction @ own @ direction.T
            expected = turned[:, (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
            np.testing.assert_allclose(columns(table, names), expected, atol=1e-7)
            at_points = voxels["z"] if axes == 3 else 0, voxels["y"], voxels["x"]
            np.testing.assert_allclose(
                self.load("e.nrrd")[at_points], expected, atol=1e-7
            )

    def test_tiny_pixels_keep_their_digits(self) -> None:
        self.deform((64, 56))
        table = self.track(PAIR + "--units mm --spacing 2nm")
        np.testing.assert_allclose(
            columns(table, "x_mm dy_mm") / 2e-6,
            columns(self.track(PAIR), "x dy"),
            atol=2e-6,
        )

    def test_a_dpi_is_no_calibration(self) -> None:
        picture = Image.fromarray(texture((64, 56)).astype("uint8"))
        picture.save("plain.png")
        for name, dpi in {
            "a.png": 300,
            "a.jpg": 300,
            "a.tif": 300,
            "b.tif": 72,
        }.items():
            picture.save(name, dpi=(dpi, dpi))
        flags = "--grid 8 --radius 6 --units mm"
        for name in ("plain.png", "a.png", "a.jpg", "a.tif", "b.tif"):
            self.refuse(f"{name} {name} {flags}", 2, f"'{name}'", "--spacing")
            table = self.track(f"{name} {name} {flags} --spacing 0.25mm")
            self.assertEqual(table["x_mm"][1] - table["x_mm"][0], 2)
        calibration = {"resolution": (4, 4), "metadata": {"unit": "um"}}
        tifffile.imwrite("c.tif", np.array(picture), imagej=True, **calibration)
        self.assertAlmostEqual(
            np.diff(self.track(f"c.tif c.tif {flags}")["x_mm"])[0], 0.002
        )

    def test_strain_images_hold_the_tables_strains(self) -> None:
        for size, names in (
            ((96, 80), "exx eyy exy"),
            ((40, 36, 32), "exx eyy ezz exy exz eyz"),
        ):
            image = self.deform(size, **(OBLIQUE if len(size) == 3 else {}))
            table = self.track(PAIR + "--strain --strain-form green")
            at_points = tuple(table[axis] for axis in "zyx"[-len(size) :])
            for name, key in {
                "e.nrrd": "components",
                "e.mha": "components",
                "e.nii": "descrip",
            }.items():
                self.track(PAIR + f"--strain-field {name} --strain-form green")
                stored = sitk.ReadImage(name)
                self.assertEqual(stored.GetMetaData(key), names)
                np.testing.assert_allclose(
                    stored.GetDirection(), image.GetDirection(), atol=1e-6
                )
                strain = sitk.GetArrayFromImage(stored)
                np.testing.assert_allclose(
                    strain[at_points], columns(table, names), atol=1e-7
                )
            # No subset reaches the corner.
            self.assertTrue(np.isnan(self.load("e.nrrd")[(0,) * len(size)]).all())

    def test_a_tiff_has_a_named_channel_for_each_strain(self) -> None:
        self.deform((64, 56))
        for name in ("e.nrrd", "e.tif", "e.ome.tif"):
            self.track(PAIR + f"--strain-field {name}")
        with tifffile.TiffFile("e.tif") as tiff, tifffile.TiffFile("e.ome.tif") as ome:
            self.assertEqual(tiff.imagej_metadata["Labels"], ["exx", "eyy", "exy"])
            self.assertEqual(
                re.findall(r'Name="(e..)"', ome.ome_metadata), ["exx", "eyy", "exy"]
            )
            self.assertEqual(tiff.asarray().dtype, "float32")
            np.testing.assert_array_equal(
                np.dstack(tiff.asarray()), self.load("e.nrrd")
            )

    def test_each_frame_gets_strain_images_with_gaps(self) -> None:
        self.save("ref.nrrd", texture((160, 96)))
        for frame in (1, 2):
            voxels = texture(
                (160, 96), lambda place, n=frame: place / (1 + 0.01 * n, 1)
            )
            voxels[30:66, 86:122] = 100
            self.save(f"f{frame}.nrrd", voxels)
        self.track(
            "ref.nrrd f1.nrrd f2.nrrd --grid 6 --radius 8 --strain-field e{}.nrrd"
        )
        for frame in (1, 2):
            exx = self.load(f"e000{frame}.nrrd")[..., 0]
            self.assertTrue(np.isnan(exx[40:56, 96:112]).all())
            np.testing.assert_allclose(exx[12:80, 12:20], 0.01 * frame, atol=5e-4)

    def test_vtk_has_vectors_and_named_strains_in_their_places(self) -> None:
        upright = {"spacing": (0.5, 0.8), "origin": (10, -20)}
        mirrored = upright | {"direction": (-1, 0, 0, 1)}
        for size, geometry in (
            ((64, 56), upright),
            ((64, 56), mirrored),
            ((36, 32, 30), OBLIQUE),
        ):
            image, axes = self.deform(size, **geometry), len(size)
            for ending in ("nrrd", "vtk"):
                self.track(PAIR + f"--field u.{ending} --strain-field e.{ending}")
            in_space = ((0, 0), (0, 3 - axes))
            expected = np.pad(
                places_of(image, np.indices(size).T.reshape(-1, axes)), in_space
            )
            (places, vectors), (strain_places, strains) = map(
                read_vtk, ("u.vtk", "e.vtk")
            )
            np.testing.assert_allclose(
                [places, strain_places], [expected] * 2, atol=1e-9
            )
            field = np.pad(self.load("u.nrrd").reshape(-1, axes), in_space)
            np.testing.assert_array_equal(vectors["displacement"], field)
            self.assertEqual(
                " ".join(strains), sitk.ReadImage("e.nrrd").GetMetaData("components")
            )
            np.testing.assert_array_equal(
                np.hstack([*strains.values()]).ravel(), self.load("e.nrrd").ravel()
            )
            if geometry is upright:
                np.testing.assert_array_equal(self.load("u.vtk").reshape(-1, 3), field)

    def test_vtk_is_only_written_and_only_for_fields(self) -> None:
        self.deform((64, 56))
        self.track(PAIR + "--field u.vtk")
        self.refuse(PAIR + "--mask u.vtk", 1, "'u.vtk'", "are not read")
        call = [VOXFILT, "mean", "ref.nrrd", "mean.vtk", "--radius=1"]
        run = subprocess.run(call, capture_output=True, text=True)
        self.assertEqual(run.returncode, 2)
        self.assertIn("only for track's fields", run.stderr)


if __name__ == "__main__":
    main()
