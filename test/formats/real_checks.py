"""Every file of VOXFILT_TEST_DATA that is not DICOM."""

import os
import sys
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import tifffile
from nifti_checks import expect_same_fields
from peers_test import SKIPPED
from running import (
    affine_of,
    copy,
    expect_close,
    expect_equal,
    expect_refusal,
    seen,
    steps_of,
)

if not os.environ.get("VOXFILT_TEST_DATA"):
    print("skipped: VOXFILT_TEST_DATA is not set")
    sys.exit(SKIPPED)


def files(pattern):
    found = sorted(Path(os.environ["VOXFILT_TEST_DATA"]).glob(pattern))
    assert found
    return found


def check_nifti():
    for path in files("*/*.nii*"):
        original = nib.load(path)
        if isinstance(original, nib.Nifti2Image):
            expect_refusal(path, "NIfTI-2")
            continue
        values, header = seen(path)
        expect_equal(values, original.get_fdata().astype(values.dtype))
        expect_close(affine_of(header), original.affine)
        copy(path, "out.nii.gz")
        expect_same_fields("out.nii.gz", original)
        expect_equal(nib.load("out.nii.gz").get_fdata(), values)


def check_nrrd():
    for path in files("*/*.nrrd"):
        (values, header), (expected, original) = seen(path), nrrd.read(str(path))
        expect_equal(values, expected)
        expect_close(affine_of(header), affine_of(original))


def check_tiff():
    for path in files("*/*.tif"):
        values, header = seen(path)
        with tifffile.TiffFile(path) as original:
            expect_equal(values.T, original.asarray())
            page = original.pages[0]
            unit = page.tags.valueof("ResolutionUnit")
        spacing = 25.4 / np.array(page.resolution) if unit == 2 else (1, 1)
        expect_close(np.diag(steps_of(header)), spacing)
