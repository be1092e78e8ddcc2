"""Every file of VOXFILT_TEST_DATA that is not DICOM."""

import os
import sys
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import SimpleITK as sitk
import tifffile
from nifti_checks import expect_same_fields
from peers_test import SKIPPED
from PIL import Image
from running import (
    affine_of,
    copy,
    expect_close,
    expect_equal,
    seen,
    spacing_of,
    steps_of,
    voxfilt,
)

if not os.environ.get("VOXFILT_TEST_DATA"):
    print("skipped: VOXFILT_TEST_DATA is not set")
    sys.exit(SKIPPED)


def files(pattern):
    found = sorted(Path(os.environ["VOXFILT_TEST_DATA"]).glob(pattern))
    assert found
    return found


def check_nifti():
    for path in files("nifti/*.nii*"):
        original = nib.load(path)
        values, header = seen(path)
        expect_equal(values, original.get_fdata().astype(values.dtype))
        expect_close(affine_of(header), original.affine)
        copy(path, "out.nii.gz")
        expect_same_fields("out.nii.gz", original)
        expect_equal(nib.load("out.nii.gz").get_fdata(), values)


def check_nrrd():
    for path in files("nrrd/*.nrrd"):
        (values, header), (expected, original) = seen(path), nrrd.read(str(path))
        expect_equal(values, expected)
        expect_close(affine_of(header), affine_of(original))


def check_tiff():
    for path in files("tiff*/*.tif") + files("dic_*/*.tif"):
        values, header = seen(path)
        with tifffile.TiffFile(path) as original:
            expect_equal(values.T, original.asarray())
            page = original.pages[0]
            unit = page.tags.valueof("ResolutionUnit")
        spacing = 25.4 / np.array(page.resolution) if unit == 2 else (1, 1)
        expect_close(np.diag(steps_of(header)), spacing)


def check_pictures():
    for path in files("dic_*/*.bmp") + files("dic_*/*.png"):
        picture = Image.open(path)
        picture = picture.convert("L") if picture.mode in "1P" else picture
        expect_equal(seen(path)[0].T, picture)


def check_what_release_1_0_0_wrote():
    (folder,) = files("written_by_1.0.0")
    original = sitk.ReadImage(folder / "blurred.nrrd")
    values = sitk.GetArrayFromImage(original)
    corner = original.TransformIndexToPhysicalPoint(original.GetSize())
    for path in files("written_by_1.0.0/blurred*"):
        copy(path, "out.mha")
        result = sitk.ReadImage("out.mha")
        step = np.ptp(values) / 60000 if path.is_dir() else 0
        assert np.abs(sitk.GetArrayFromImage(result) - values).max() <= step, path
        expect_close(spacing_of(path), original.GetSpacing())
        if path.suffix != ".tif":
            place = result.TransformIndexToPhysicalPoint(original.GetSize())
            np.testing.assert_allclose(place, corner, atol=1e-3)
    table = np.genfromtxt(folder / "motion.csv", names=True, delimiter=",")
    rows = (folder / "motion.csv").read_text().splitlines()
    first = table[table["frame"] == 1]
    Path("points.csv").write_text("\n".join(rows[: len(first) + 1]))
    frames = f"{files('dic_sample5/*Reference*')[0]} {files('dic_sample5/*-000*')[0]}"
    voxfilt(f"track {frames} --points points.csv --out again.csv")
    again = np.genfromtxt("again.csv", names=True, delimiter=",")
    expect_equal(again[["x", "y"]].tolist(), first[["x", "y"]].tolist())
