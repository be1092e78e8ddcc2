"""Folders are sorted into series, parts and volumes, and no voxel is misplaced.

usage: series_test.py VOXFILT
"""

import shutil
import struct
import unittest

from scans import AXIAL, ScanTest, groups, image, item, np, uid


class Choice(ScanTest):
    def test_several_series_are_listed_and_picked(self):
        for number, name in ((10, "bone"), (2, "brain")):
            for z in range(2):
                data = image(number + z, z, SeriesNumber=number, SeriesDescription=name)
                self.save(f"{z}/{name}", data)
        self.assertRegex(self.info(), r'2 +3 x 2 x 2 .*"brain".*\n +10 .*"bone"')
        self.refused("2 series", "--series 2", "bone", "2.25.1000")
        self.refused("no series '3'", "brain", flags=["--series=3"])
        for choice in ("10", "10.1", "2.25.1000"):
            self.assertEqual(self.corners("--series", choice), [10, 11])

    def test_a_modality_or_a_description_picks(self):
        kinds = {
            2: ("CT", "Low dose for PET"),
            4: ("PT", "WB CTAC 3D"),
            5: ("MR", "t1"),
            6: ("MR", "T1 post"),
            7: ("OT", "2"),
        }
        self.save_all(
            image(number, SeriesNumber=number, Modality=kind, SeriesDescription=name)
            for number, (kind, name) in kinds.items()
        )
        picks = {"CT": 2, "ct": 2, "pt": 4, "PET": 4, "T1": 5, "POST": 6, "2": 2}
        for choice, number in picks.items():
            self.assertEqual(self.corners("--series", choice), [number], choice)
        self.refused("2 series that match 'MR'", '"t1"', "post", flags=["--series=MR"])
        self.assertNotIn("CTAC", self.info("--series=MR"))
        for choice in ("3", "flair"):
            self.refused(f"no series '{choice}'", "CTAC", flags=["--series", choice])

    def test_series_that_share_a_number(self):
        self.save_all(image(v, SeriesInstanceUID=f"2.25.{v}") for v in (4, 5))
        self.refused("2 series", "--series 1.1", "1.2", flags=["--series=1"])
        self.assertEqual(self.corners("--series=1.2"), [5])

    def test_a_localiser_is_a_part_of_its_own(self):
        scout = image(9, ImageOrientationPatient=[0, 1, 0, 0, 0, -1])
        self.save_all([scout, image(1, 0), image(2, 1)])
        self.refused("mixed orientations", "sagittal", "--series 1.1")
        self.assertEqual(self.corners("--series=1.1"), [1, 2])
        self.assertEqual(self.corners("--series=1.2"), [9])

    def test_mixed_grids(self):
        self.save("a", image())
        self.save("b", image(1, 1, PixelSpacing=[1, 1]))
        self.refused("mixed pixel spacings")
        self.save("b", image(np.ones((3, 3), np.uint16), 1))
        self.refused("mixed sizes")

    def test_descriptions_are_printed_as_utf8(self):
        sets = {"ISO_IR 100": "Schädel", "ISO_IR 144": "Череп", "ISO_IR 192": "脑\n!"}
        for characters, text in sets.items():
            self.save(
                "a", image(SpecificCharacterSet=characters, SeriesDescription=text)
            )
            self.assertIn(text.replace("\n", " "), self.info())


class Volumes(ScanTest):
    def test_time_points(self):
        self.save_all(
            image(10 * t + z, z, InstanceNumber=9 - t, TriggerTime=40 * t)
            for z in range(2)
            for t in range(3)
        )
        self.assertEqual(self.corners(), [[0, 1], [10, 11], [20, 21]])
        self.assertAlmostEqual(self.steps[3, 3], 0.04)
        (self.folder / "I999").unlink()
        self.refused("incomplete", "I998")

    def test_time_points_that_each_lack_a_slice(self):
        kept = ((0, 1), (0, 2), (1, 1), (1, 3))
        self.save_all(image(1, z, TemporalPositionIdentifier=t) for z, t in kept)
        self.refused("incomplete")

    def test_time_runs_past_midnight(self):
        self.save("a", image(2, AcquisitionDate="20240301", AcquisitionTime="000001.5"))
        self.save("b", image(1, AcquisitionDate="20240229", AcquisitionTime="235959"))
        self.assertEqual(self.corners(), [[1], [2]])
        self.assertAlmostEqual(self.steps[3, 3], 2.5)

    def test_echoes_and_phase(self):
        self.save_all(
            image(
                100 * kind + echo + z,
                z,
                EchoTime=echo,
                InstanceNumber=kind,
                ImageType=["ORIGINAL", "PRIMARY", "MP"[kind]],
            )
            for kind in range(2)
            for echo in (10, 4)
            for z in range(2)
        )
        expected = [[4, 5], [10, 11], [104, 105], [110, 111]]
        self.assertEqual(self.corners(warning="TE 10 ms"), expected)
        self.assertEqual(self.corners("--series=1.3"), expected[2])

    def test_diffusion_images_in_another_order_at_each_position(self):
        order = ((0, 0), (0, 800), (1, 800), (1, 0))
        self.save_all(
            image(b + z, z, InstanceNumber=n, DiffusionBValue=b)
            for n, (z, b) in enumerate(order)
        )
        self.assertEqual(self.corners(warning="diffusion"), [[0, 1], [800, 801]])

    def test_overlapping_acquisitions(self):
        scans = {1: (0, 2, 4), 2: (3, 5, 7)}
        self.save_all(image(z, z, AcquisitionNumber=n) for n in scans for z in scans[n])
        self.refused("different slices", "acquisition 2")
        self.assertEqual(self.corners("--series=1.2"), [3, 5, 7])

    def test_images_that_nothing_tells_apart(self):
        self.save_all(image(value, value // 2) for value in range(4))
        self.refused("repeat a position", "I999", "I998")

    def test_images_without_a_position_are_not_stacked(self):
        self.save_all(
            image(n, InstanceNumber=n, ImagePositionPatient=None) for n in (1, 2)
        )
        self.assertEqual(self.corners(warning="where they lie"), [[1], [2]])


class Copies(ScanTest):
    def test_a_slice_that_was_exported_twice(self):
        self.save_all(image(z, z, InstanceNumber=z) for z in range(3))
        for changes in (
            {"InstanceNumber": 1},
            {"InstanceNumber": 9},
            {"AcquisitionNumber": 2, "AcquisitionTime": "120000"},
            {"ImagePositionPatient": [0, 0, 1.001]},
        ):
            self.save("again", image(1, 1, **changes))
            self.assertEqual(self.corners(warning="1 file with a copy"), [0, 1, 2])

    def test_a_series_that_was_exported_twice(self):
        for numbers in ((1, 2, 1, 2), (1, 2, 3, 4), (None,) * 4):
            images = [
                image(index % 2, index % 2, InstanceNumber=number)
                for index, number in enumerate(numbers)
            ]
            images[3].compress(uid.RLELossless)
            self.save_all(images)
            self.assertEqual(self.corners(warning="2 files with a copy"), [0, 1])

    def test_other_values_are_no_copy(self):
        same = {"SOPInstanceUID": "2.25.9"}
        self.save_all(image(1, z, **same) for z in range(3))
        for other in (
            image(np.array([[1, 1, 1], [1, 1, 2]], np.uint16), 1, **same),
            image(1, 1, RescaleSlope=2, **same),
        ):
            self.save("other", other)
            self.refused("repeats positions")

    def test_time_points_may_have_equal_slices(self):
        self.save_all(
            image(t * (z == 0), z, InstanceNumber=3 * t + z)
            for t in range(2)
            for z in range(3)
        )
        self.assertEqual(self.corners(), [[0, 0, 0], [1, 0, 0]])
        self.save("again", image(0, 2, InstanceNumber=5))
        self.assertEqual(self.corners(warning="1 file"), [[0, 0, 0], [1, 0, 0]])

    def test_equal_volumes_at_stated_times(self):
        for key in ("AcquisitionNumber", "TemporalPositionIdentifier", "TriggerTime"):
            self.save_all(image(z, z, **{key: t}) for t in (1, 2) for z in range(2))
            self.assertEqual(self.corners(), [[0, 1], [0, 1]])

    def test_a_file_of_frames_is_a_copy_only_as_a_whole(self):
        for last, expected, warning in (
            (2, [1, 2], "a copy"),
            (3, [1, 1, 2, 3], "uneven"),
        ):
            for name, value in (("a", 2), ("b", last)):
                frames = np.array([1, value], np.uint16).repeat(6).reshape(2, 2, 3)
                self.save(name, image(frames, FrameTime=50))
            self.assertEqual(np.ravel(self.corners(warning=warning)).tolist(), expected)


class Geometry(ScanTest):
    def test_ultrasound_regions_give_the_pixel_size(self):
        def region(unit, x, y):
            units = {"PhysicalUnitsXDirection": unit, "PhysicalUnitsYDirection": 3}
            return item(PhysicalDeltaX=x, PhysicalDeltaY=y, **units)

        tissue, trace = region(3, 0.02, 0.03), region(4, 0.5, 0.5)
        for other, expected in ((trace, [0.2, 0.3]), (region(3, 0.1, 0.1), [1, 1])):
            regions = [tissue, other]
            self.save(
                "a", image(PixelSpacing=None, SequenceOfUltrasoundRegions=regions)
            )
            self.read()
            np.testing.assert_allclose(np.diag(self.steps)[:2], expected)

    def test_slices_with_no_orientation(self):
        self.save_all(image(z, z, ImageOrientationPatient=None) for z in (2, 4))
        self.assertEqual(self.corners(warning="taken as axial"), [2, 4])

    def test_tilt_is_a_shear(self):
        tilted = [1, 0, 0, 0, 0.8, -0.6]
        self.save_all(image(z, z, ImageOrientationPatient=tilted) for z in (1, 3, 5))
        self.assertEqual(self.corners(warning="tilt of 36.9"), [1, 3, 5])
        expected = [[0.25, 0, 0], [0, 0.4, -0.3], [0, 0, 2]]
        np.testing.assert_allclose(self.steps, expected, atol=1e-9)
        np.testing.assert_allclose(self.origin, [0, 0, 1])

    def test_slices_off_the_grid(self):
        cases = {
            "a gap": [(0, 0), (0, 1), (0, 3), (0, 4)],
            "uneven steps": [(0, 0), (0, 1), (0, 2.3), (0, 4)],
            "shifted sideways": [(0, 0), (1, 1), (0, 2), (0, 3)],
        }
        for cause, places in cases.items():
            self.save_all(image(ImagePositionPatient=[x, 0, z]) for x, z in places)
            self.assertIn(cause, self.info())
            self.refused(cause)

    def test_an_uneven_series_has_no_millimetres_along_z(self):
        self.save_all(image(z, z) for z in (0, 1, 3, 4))
        out = f"{self.root}/out/"
        for arguments, cure in (
            (["gaussian", self.folder, out, "--sigma", "1mm"], "give voxels"),
            (["median", self.folder, out, "--radius", "0,0,2mm"], "give voxels"),
            (["track", self.folder, self.folder, "--grid=9", "--out=-"], "resample"),
        ):
            outcome = self.call(*arguments)
            self.assertEqual(outcome.returncode, 1)
            self.assertRegex(outcome.stderr, f"a gap.*{cure}")
        outcome = self.call("gaussian", self.folder, out, "--sigma", "1,1,0mm")
        self.assertEqual(outcome.returncode, 0, outcome.stderr)

    def test_rounded_positions(self):
        self.save_all(image(z, round(z * 0.625, 2)) for z in range(5))
        self.assertEqual(self.corners(), [0, 1, 2, 3, 4])
        self.save_all(image(z, 5 * z + 0.1 * (z == 2)) for z in range(5))
        self.read(warning="0.1 mm from its place")

    def test_enhanced_frames(self):
        places = [(1, 3), (2, 0), (1, 0), (2, 3)]
        frames = [
            groups(
                PlanePosition={"ImagePositionPatient": [7, 8, z]},
                FrameContent={"TemporalPositionIndex": 3 - t},
                PixelValueTransformation={"RescaleSlope": t, "RescaleIntercept": z},
            )
            for t, z in places
        ]
        data = image(
            np.full((4, 2, 3), 100, np.uint8),
            ImagePositionPatient=None,
            ImageOrientationPatient=None,
            PerFrameFunctionalGroupsSequence=frames,
            SharedFunctionalGroupsSequence=[
                groups(
                    PlaneOrientation={"ImageOrientationPatient": AXIAL},
                    PixelMeasures={"PixelSpacing": [2, 1]},
                )
            ],
        )
        self.save("a", data)
        self.assertEqual(self.corners(), [[200, 203], [100, 103]])
        np.testing.assert_allclose(np.diag(self.steps)[:3], [1, 2, 3])
        np.testing.assert_allclose(self.origin[:3], [7, 8, 0])
        del data.PerFrameFunctionalGroupsSequence[0]
        self.save("a", data)
        self.refused("4 frames, but describes 3")

    def test_classic_frames(self):
        pixels = np.arange(3, dtype=np.uint16).repeat(6).reshape(3, 2, 3)
        self.save("a", image(pixels, FrameTime=50))
        self.assertEqual(self.corners(), [[0], [1], [2]])
        self.assertAlmostEqual(self.steps[3, 3], 0.05)
        self.save(
            "a", image(pixels, GridFrameOffsetVector=[0, -2, -4], DoseGridScaling=0.5)
        )
        self.assertEqual(self.corners(), [1, 0.5, 0])
        self.assertEqual((self.origin[2], self.steps[2, 2]), (-4, 2))
        detector = item(ImagePositionPatient=[0, 0, 9], ImageOrientationPatient=AXIAL)
        nuclear = image(
            pixels,
            ImagePositionPatient=None,
            ImageOrientationPatient=None,
            DetectorInformationSequence=[detector],
            SliceVector=[1, 2, 3],
            SpacingBetweenSlices=-3,
        )
        self.save("a", nuclear)
        self.assertEqual(self.corners(), [2, 1, 0])
        self.assertEqual((self.origin[2], self.steps[2, 2]), (3, 3))
        self.save("a", image(pixels))
        self.assertEqual(self.corners(warning="in their order"), [0, 1, 2])

    def test_mosaic_that_runs_against_the_normal(self):
        def field(name, *values):
            items = (struct.pack("<4I8s", 8, 8, 77, 8, b"%d" % v) for v in values)
            return struct.pack("<64s20x", name) + b"".join(items)

        pixels = np.arange(24, dtype=np.uint16).reshape(4, 6)
        data = image(pixels, ImageType=["ORIGINAL", "MOSAIC"], SpacingBetweenSlices=2)
        self.save("a", data)
        self.refused("mosaic", "dcm2niix")
        header = b"SV10" + field(b"NumberOfImagesInMosaic", 3)
        header += field(b"SliceNormalVector", 0, 0, -1)
        data.private_block(0x29, "SIEMENS CSA HEADER", True).add_new(0x10, "OB", header)
        self.save("a", data)
        tiles = [pixels[2:, :3], pixels[:2, 3:], pixels[:2, :3]]
        np.testing.assert_array_equal(self.read(), tiles)
        np.testing.assert_allclose(self.origin, [0.375, 0.5, -4])


class Folders(ScanTest):
    def test_other_files_copies_and_loops(self):
        first = self.save("a/b/1.dcm", image(1, 0))
        self.save("a/b/2.dcm", image(2, 1))
        report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="2.25.7")
        report.file_meta = image().file_meta
        self.save("a/b/3.dcm", report)
        for name in ("notes.txt", ".DS_Store", "._1.dcm", "VERSION"):
            (first.parent / name).write_bytes(b"\x08\0 not an image")
        (first.parent / "loop").symlink_to(self.folder)
        (first.parent / "self").symlink_to("self")
        self.assertEqual(self.corners(warning="4 files with no DICOM image"), [1, 2])
        shutil.copy(first, self.folder / "1 (copy).dcm")
        self.assertEqual(self.corners(warning="a copy"), [1, 2])

    def test_damage_in_another_series_is_no_obstacle(self):
        self.save("a", image(5))
        path = self.save("b", image(SeriesNumber=2))
        path.write_bytes(path.read_bytes()[:-2])
        self.assertIn("'b': it is a truncated", self.info())
        self.assertEqual(self.corners("--series=1"), [5])
        self.refused("'b'", "truncated", flags=["--series=2"])


if __name__ == "__main__":
    unittest.main()
