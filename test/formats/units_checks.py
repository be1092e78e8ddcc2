import nibabel as nib
import nrrd
import numpy as np
import SimpleITK as sitk
import tifffile
from PIL import Image
from running import copy, expect_close, noise, spacing_of, start, voxfilt


def radius_of(call):
    return voxfilt(f"{call} --verbose").split("radius ")[1].split()[0]


def check_nrrd_units():
    for unit, size in (("microns", 1e-3), ("nm", 1e-6), ("cm", 10), ("m", 1e3)):
        header = {"space directions": np.eye(3) * 0.4, "space dimension": 3}
        header |= {"space origin": [1.0, 2, 3], "space units": [unit] * 3}
        nrrd.write("in.nrrd", noise((4, 4, 4)), header)
        assert copy("in.nrrd", "out.nii") == ""
        expect_close(nib.load("out.nii").affine[2] / size, [0, 0, 0.4, 3])
        copy("in.nrrd", "out.nrrd")
        written = nrrd.read_header("out.nrrd")
        assert written["space units"] == [unit] * 3
        assert written["space directions"][0, 0] == 0.4
    nrrd.write("in.nrrd", noise((4, 4)), {"spacings": [2, 2], "units": ["mm", "um"]})
    expect_close(spacing_of("in.nrrd"), [2, 0.002])
    nrrd.write("in.nrrd", noise((4, 4)), {"spacings": [2, 2], "units": ["ell"] * 2})
    assert "ell, counts as 1 mm" in voxfilt("mean in.nrrd out.nrrd --radius 2mm")


def check_tiff_units():
    for unit, size in (
        (b"micrometer", 1e-3),
        (b"\\u00B5m", 1e-3),
        (b"\xb5m", 1e-3),
        (b"\\u00C5", 1e-7),
        ("Å".encode(), 1e-7),
        (b"Nanometres", 1e-6),
    ):
        tifffile.imwrite(
            "in.tif",
            noise((5, 4, 6)),
            description=b"ImageJ=1.54\nslices=5\nspacing=-2\nunit=" + unit,
            resolution=(4, 4),
            resolutionunit=1,
            metadata=None,
        )
        copy("in.tif", "out.tif")
        copy("in.tif", "out.mha")
        copy("out.mha", "again.tif")
        for name in ("in.tif", "out.tif", "again.tif"):
            expect_close(spacing_of(name) / size, [0.25, 0.25, 2])


def check_lengths_in_any_unit():
    tifffile.imwrite("in.tif", noise((5, 9, 9)))
    call = "mean in.tif out.tif --spacing 0.4,0.4,2um --radius"
    for length in ("2um", "2000nm", "0.002mm", "2µm", "2um,2000nm,0.002mm"):
        assert radius_of(f"{call} {length}") == "5,5,1"
    expect_close(spacing_of("out.tif") * 1000, [0.4, 0.4, 2])
    for wrong in ("0.4", "0,1,1mm", "1,1mm", "1km"):
        assert start(f"mean in.tif no.tif --radius 1 --spacing {wrong}").returncode == 2


def check_a_window_that_only_reaches_past_one_slice():
    nrrd.write("in.nrrd", noise((9, 9, 1)), {"spacings": [5, 5, 1]})
    assert "single voxel" in voxfilt("std in.nrrd out.nrrd --radius 1,1,2mm")


def check_spacing_replaces_that_of_any_format():
    image = sitk.GetImageFromArray(noise((4, 5, 6)))
    image.SetSpacing((2, 3, 4))
    image.SetDirection((0, 1, 0, -1, 0, 0, 0, 0, 1))
    sitk.WriteImage(image, "in.nrrd")
    for name in ("a.nii", "a.nrrd", "a.mha", "a.mrc", "a.tif", "a.ome.tif", "a/"):
        copy("in.nrrd", name)
        copy(name, f"b{name}", "--spacing 50,50,200um")
        expect_close(spacing_of(f"b{name}"), [0.05, 0.05, 0.2])
    expect_close(nib.load("ba.nii").get_qform(), nib.load("ba.nii").get_sform())
    Image.fromarray(noise((5, 6), "uint8")).save("in.png")
    assert voxfilt("median in.png out.png --radius 1mm --spacing 0.5mm") == ""
    expect_close(spacing_of("out.png"), [0.5, 0.5])
    noise((5, 6), "uint8").tofile("in.raw")
    call = "mean in.raw out.nii --size 6,5 --input-type uint8 --spacing 0.5mm"
    assert radius_of(f"{call} --radius 1mm") == "2,2,0"


def check_a_slice_keeps_its_height():
    affine = np.eye(4)
    affine[:3, 3] = 1, 2, 30
    nib.save(nib.Nifti1Image(noise((4, 5)), affine), "in.nii")
    copy("in.nii", "out.nrrd")
    assert sitk.ReadImage("out.nrrd").GetOrigin() == (-1, -2, 30)
    header = {"space": "RAS", "space origin": [1.0, 2, 30]}
    nrrd.write("in.nrrd", noise((4, 5)), header | {"space directions": np.eye(3)[:2]})
    copy("in.nrrd", "out.nii")
    expect_close(nib.load("out.nii").affine, affine)
