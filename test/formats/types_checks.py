import nibabel as nib
import nrrd
import numpy as np
import SimpleITK as sitk
import tifffile
from PIL import Image
from running import copy, expect_equal, expect_refusal, noise, seen, voxfilt


def save_in_each_format(values):
    nib.save(nib.Nifti1Image(values, np.eye(4), dtype=values.dtype), "in.nii.gz")
    nrrd.write("in.nrrd", values.astype(values.dtype.newbyteorder(">")))
    sitk.WriteImage(sitk.GetImageFromArray(values.T), "in.mha")
    tifffile.imwrite("in.tif", values.T)
    return ["in.nii.gz", "in.nrrd", "in.mha", "in.tif"]


def check_64_bit_integers_take_the_narrowest_type():
    for stored, extreme, narrowest in (
        ("int64", 255, "uint8"),
        ("int64", -1000, "int16"),
        ("uint64", 2**32 - 1, "uint32"),
        ("int64", -(2**53) + 1, "float64"),
    ):
        values = noise((6, 7, 5), stored)
        values[-1, -1, -1] = extreme
        for name in save_in_each_format(values):
            for flags in ("", "--memory 1K"):
                copy(name, "out.nrrd", flags)
                actual = nrrd.read("out.nrrd")[0]
                assert actual.dtype == narrowest, name
                expect_equal(actual.astype(stored), values)
    for extreme in (2**53 + 1, 2**64 - 1):
        for name in save_in_each_format(np.full((6, 7, 5), extreme, "uint64")):
            expect_refusal(name, str(extreme))


def check_every_half_float():
    values = np.arange(2**16, dtype="uint16").view("float16").reshape(256, 256)
    tifffile.imwrite("in.tif", values, byteorder=">")
    expect_equal(seen("in.tif")[0], values.T.astype("float32"))


def check_bits():
    values = noise((5, 13, 21)) > 60
    tifffile.imwrite("in.tif", values)
    expect_equal(seen("in.tif")[0], values.T)
    Image.fromarray(values[0]).save("in.tif", compression="group4")
    expect_equal(seen("in.tif")[0], values[0].T)


def check_nifti_2_holds_long_axes():
    values = noise((40000, 2))
    nrrd.write("in.nrrd", values)
    assert "NIfTI-2" in copy("in.nrrd", "out.nii.gz")
    expect_equal(nib.load("out.nii.gz").dataobj, values)
    expect_equal(seen("out.nii.gz")[0], values)


def check_a_format_without_floats_gets_the_input_type():
    values = noise((20, 30), "uint16") * 500
    Image.fromarray(values).save("in.png")
    assert voxfilt("gaussian in.png out.png --sigma 1") == ""
    voxfilt("gaussian in.png exact.tif --sigma 1")
    actual = np.asarray(Image.open("out.png"))
    assert actual.dtype == "uint16"
    assert np.abs(actual - tifffile.imread("exact.tif")).max() < 0.51


def check_saturation_is_counted():
    values = noise((9, 20, 30), "uint8") * 2
    tifffile.imwrite("in.tif", values)
    edges = np.diff(values.astype(int), axis=2)
    for flags in ("", "--memory 4K"):
        call = (
            f"convolve in.tif out.tif --taps 1,-1 --shape valid {flags} --output-type"
        )
        assert f" {(edges < 0).sum()} of its {edges.size} " in voxfilt(f"{call} uint8")
        expect_equal(tifffile.imread("out.tif"), edges.clip(0))
        assert voxfilt(f"{call} int16") == ""
    tifffile.imwrite("in.tif", values.astype("uint16") + 100)
    messages = voxfilt("median in.tif out.tif --radius 0 --output-type uint8")
    assert f" {(values > 155).sum()} of its " in messages
