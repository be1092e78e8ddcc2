import gzip
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import SimpleITK as sitk
from running import (
    RAS_TO_LPS,
    affine_of,
    copy,
    expect_close,
    expect_equal,
    expect_refusal,
    noise,
    seen,
    steps_of,
    voxfilt,
)

TURNED = np.array(
    [[0.24, 0, 2, -12.5], [0.32, 0, -1.5, 3], [0, 0.7, 0, 100], [0, 0, 0, 1]]
)
SHEARED = np.array([[1, 0.001, 0, 5], [0, 1, 0.3, 6], [0, 0, 2, 7], [0, 0, 0, 1]])
KEPT = (
    "dim pixdim xyzt_units toffset dim_info slice_code slice_duration descrip qform_code sform_code "
    "quatern_b quatern_c quatern_d qoffset_x qoffset_y qoffset_z srow_x srow_y srow_z"
).split()


def save(name, values, sform=(TURNED, 1), qform=(TURNED, 1), endianness="<", **fields):
    header = nib.Nifti1Header(endianness=endianness)
    header.set_data_dtype(values.dtype)
    header.set_data_shape(values.shape)
    header.set_qform(*qform)
    header.set_sform(*sform)
    image = nib.Nifti1Image(values, None, header)
    for key, value in fields.items():
        image.header[key] = value
    nib.save(image, name)
    return nib.load(name)


def expect_same_fields(name, original):
    header = nib.load(name).header
    for key in KEPT:
        expect_equal(header[key], original.header[key])


def check_both_forms_are_written_back():
    for sform, qform in (
        ((SHEARED, 2), (None, 0)),
        ((SHEARED, 4), (TURNED, 1)),
        ((None, 0), (TURNED, 3)),
    ):
        original = save(
            "in.nii",
            noise((6, 5, 4, 1)),
            sform,
            qform,
            ">",
            xyzt_units=18,
            toffset=3,
            dim_info=57,
            slice_code=3,
            descrip="mine",
        )
        for name in ("out.nii.gz", "out.hdr"):
            assert voxfilt(f"gaussian in.nii {name} --sigma 1mm") == ""
            expect_same_fields(name, original)
        expect_close(affine_of(seen("in.nii")[1]), original.affine)
        assert ("input's qform" in copy("in.nii", "out.mha")) == (sform[1] == 4)


def check_both_forms_move_with_the_first_voxel():
    original = save("in.nii", noise((9, 8, 7)), (SHEARED, 4)).header
    for shape, sign in (("valid", 1), ("full", -1)):
        voxfilt(f"convolve in.nii out.nii --taps 0,1,0;0,0,1,0,0;0,1,0 --shape {shape}")
        moved = nib.affines.from_matvec(np.eye(3), sign * np.array([1, 2, 1]))
        header = nib.load("out.nii").header
        expect_close(header.get_sform(), original.get_sform() @ moved)
        expect_close(header.get_qform(), original.get_qform() @ moved)
        assert (header["sform_code"], header["qform_code"]) == (4, 1)


def check_scaled_time_points_are_each_filtered():
    stored = noise((70, 80, 30, 2))
    for name in ("in.nii", "in.nii.gz"):
        save(name, stored, endianness=">", scl_slope=0.5, scl_inter=-10)
        voxfilt(f"mean {name} out.nii --radius 0,0,1")
        values = np.pad(stored * 0.5 - 10, [(0, 0), (0, 0), (1, 1), (0, 0)], "edge")
        expected = (values[:, :, :-2] + values[:, :, 1:-1] + values[:, :, 2:]) / 3
        np.testing.assert_allclose(nib.load("out.nii").get_fdata(), expected, atol=1e-4)


def check_nan_and_infinity_stay():
    values = noise((4, 3, 2), "float32")
    values[1, 1] = np.nan, -np.inf
    save("in.nii.gz", values, endianness=">")
    copy("in.nii.gz", "out.nii")
    expect_equal(nib.load("out.nii").get_fdata(), values)


def check_units_become_millimetres_and_seconds():
    image = save("in.nii", noise((4, 3, 2, 2)))
    image.header.set_xyzt_units("micron", "msec")
    image.header["pixdim"][4] = 2500
    nib.save(image, "units.nii")
    header = seen("units.nii")[1]
    expect_close(affine_of(header)[:3], TURNED[:3] / 1000)
    expect_close(steps_of(header)[3, 3], 2.5)


def check_an_upright_slice_stays_upright():
    original = save("in.nii", noise((4, 3)))
    expect_close(affine_of(seen("in.nii")[1]), TURNED)
    copy("in.nii", "out.nii")
    expect_same_fields("out.nii", original)


def check_colour_and_vectors():
    values = noise((3, 6, 5, 4), "uint8")
    save("rgb.nii", np.rec.fromarrays(values, names="R,G,B"))
    save("vectors.nii.gz", np.moveaxis(values, 0, -1)[:, :, :, None], intent_code=1007)
    for name in ("rgb.nii", "vectors.nii.gz"):
        expect_equal(seen(name)[0], values)
        copy("seen.nrrd", f"out_{name}")
        expect_equal(nib.load(f"out_{name}").dataobj[:], nib.load(name).dataobj[:])
        expect_equal(sitk.GetArrayFromImage(sitk.ReadImage(f"out_{name}")), values.T)


def check_extensions_gzip_members_and_pairs():
    values = noise((6, 5, 4))
    image = nib.Nifti1Image(values, TURNED)
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"x" * 999))
    whole = image.to_bytes()
    Path("one.nii.gz").write_bytes(gzip.compress(whole))
    Path("two.nii.gz").write_bytes(
        gzip.compress(whole[:99]) + gzip.compress(whole[99:])
    )
    Path("plain.nii.gz").write_bytes(whole)
    nib.save(nib.Nifti1Pair(values, TURNED), "pair.hdr")
    nib.save(nib.AnalyzeImage(values, np.eye(4)), "analyze.hdr")
    expect_refusal("pair.img", "voxels of 'pair.hdr'; name that")
    for name in ("one.nii.gz", "two.nii.gz", "plain.nii.gz", "pair.hdr", "analyze.hdr"):
        expect_equal(seen(name)[0], values)
    copy("one.nii.gz", "out.nii")
    assert nib.load("out.nii").header.extensions == image.header.extensions


def check_geometry_from_another_format():
    for affine in (TURNED, TURNED * [-1, 1, 1, 1], SHEARED):
        lps = RAS_TO_LPS @ affine
        header = {
            "space": "LPS",
            "space directions": lps[:3, :3].T,
            "space origin": lps[:3, 3],
        }
        nrrd.write("in.nrrd", noise((6, 5, 4)), header)
        assert ("tilted" in copy("in.nrrd", "out.nii")) == (affine is SHEARED)
        written = nib.load("out.nii").header
        expect_close(written.get_sform(), affine)
        if affine is SHEARED:
            assert written["qform_code"] == 0
            expect_refusal("in.nrrd", "tilted", "out.tif")
        else:
            np.testing.assert_allclose(written.get_qform(), affine, atol=1e-6)
        for name in ("out.nrrd", "out.mha") + ("out.nii",) * (affine is not SHEARED):
            copy("in.nrrd", name)
            place = sitk.ReadImage(name).TransformIndexToPhysicalPoint((5, 4, 3))
            expect_close(place, (lps @ [5, 4, 3, 1])[:3])


def check_a_flat_sform_is_refused():
    save("in.nii", noise((4, 3, 2)), (np.diag([1, 0, 1, 1]), 1))
    expect_refusal("in.nii", "sform is damaged")


def check_analyze_with_a_scale():
    image = nib.Spm2AnalyzeImage(
        noise((4, 3, 2), "float32") / 7, np.eye(4), dtype="int16"
    )
    nib.save(image, "in.hdr")
    expect_close(seen("in.hdr")[0], nib.load("in.hdr").get_fdata())
