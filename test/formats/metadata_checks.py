from pathlib import Path
from xml.etree import ElementTree

import nibabel as nib
import nrrd
import numpy as np
import SimpleITK as sitk
import tifffile
from PIL import Image, PngImagePlugin
from running import copy, expect_close, expect_equal, noise, start, voxfilt

STEPS = np.diag([2.0, 2, 3])
GRADIENTS = {
    "modality": "DWMRI",
    "DWMRI_b-value": "800",
    "DWMRI_gradient_0000": "0 0 0",
    "DWMRI_gradient_0001": "0 0.6 0.8",
}


def expect_one_warning(call, *names):
    messages = voxfilt(call)
    assert messages.count("\n") == 1, (call, messages)
    assert all(name in messages for name in names), (call, messages)


def check_a_diffusion_scan():
    for place in (0, 3):
        fields = GRADIENTS | {
            "space": "right-anterior-superior",
            "space directions": np.insert(STEPS, place, np.nan, 0),
            "space origin": np.array([1.0, 2, 3]),
            "kinds": ["space"] * place + ["list"] + ["space"] * (3 - place),
            "measurement frame": np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
            "thicknesses": np.insert([np.nan, np.nan, 2.5], place, np.nan),
            "centerings": ["cell"] * place + ["???"] + ["cell"] * (3 - place),
            "content": "brain",
        }
        values = np.moveaxis(noise((2, 6, 7, 8)), 0, place)
        nrrd.write("in.nrrd", values, dict(fields))
        for flags in ("", "--compress", "--memory 2K"):
            assert copy("in.nrrd", "out.nrrd", flags) == "" or flags == "--memory 2K"
            expect_equal(nrrd.read("out.nrrd")[0], values)
            nrrd.write("in.nrrd", values, fields | {"encoding": "raw"})
        assert voxfilt("gaussian in.nrrd out.nhdr --sigma 1") == ""
        written = nrrd.read_header("out.nhdr")
        for key, value in fields.items():
            expect_equal(written[key], value)
    expect_one_warning("mean in.nrrd out.nii --radius 1", "gradients", "frame")
    expect_one_warning("mean in.nrrd out.mha --radius 1", "measurement frame")
    image = sitk.ReadImage("out.mha")
    assert {key: image.GetMetaData(key) for key in GRADIENTS} == GRADIENTS


def check_segments_last_as_long_as_their_labels():
    fields = {
        "Segment0_Name": "liver",
        "Segment0_Extent": "0 3 0 3 0 0",
        "note": "mine",
    }
    nrrd.write("in.seg.nrrd", noise((4, 4), "uint8") % 2, dict(fields))
    assert voxfilt("median in.seg.nrrd out.nrrd --radius 1") == ""
    assert fields.items() <= nrrd.read_header("out.nrrd").items()
    expect_one_warning("median in.seg.nrrd out.nii --radius 1", "segments", "'note'")
    expect_one_warning("mean in.seg.nrrd out.nrrd --radius 1", "no longer true")
    assert fields.keys() & nrrd.read_header("out.nrrd").keys() == {"note"}


def check_text_in_a_header_stays_text():
    lines = ["NRRD0004", "type: uchar", "dimension: 2", "sizes: 2 1", "encoding: raw"]
    pairs = ["note:=a\\\\b\\nsizes: 9 9", "ElementDataFile:=other.raw", "plain:=1 = 2"]
    Path("in.nrrd").write_text("\n".join(lines + pairs) + "\n\nab")
    copy("in.nrrd", "out.nrrd")
    assert set(pairs) <= set(Path("out.nrrd").read_text().splitlines())
    expect_one_warning("median in.nrrd o.mha --radius 0", "'note'", "'ElementDataFile'")
    assert sitk.ReadImage("o.mha").GetMetaData("plain") == "1 = 2"
    assert sitk.GetArrayFromImage(sitk.ReadImage("o.mha")).tobytes() == b"ab"


def check_nifti_extensions_and_intent():
    for kind, order in ((nib.Nifti1Image, ">"), (nib.Nifti2Image, "<")):
        header = kind.header_class(endianness=order)
        image = kind(noise((6, 5, 4)), np.eye(4), header, dtype="int16")
        image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"x" * 99))
        image.header.set_intent("label", name="atlas")
        nib.save(image, "in.nii")
        for name in ("out.nii.gz", "out.hdr"):
            assert voxfilt(f"median in.nii {name} --radius 1") == ""
            written = nib.load(name).header
            assert written.get_intent() == ("label", (), "atlas")
            assert written.extensions[0].get_content() == b"x" * 99
            assert written["sizeof_hdr"] == image.header["sizeof_hdr"]
    expect_one_warning("mean in.nii out.nii --radius 1", "no longer true", "label")
    assert nib.load("out.nii").header.get_intent()[0] == "none"
    expect_one_warning("median in.nii out.nrrd --radius 1", "extensions", "intent")


def check_metaimage_fields():
    fields = "Modality = MET_MOD_CT\nStudy = knee, left\nDistanceUnits = um\n"
    layout = (
        "NDims = 2\nDimSize = 2 1\nElementSpacing = 0.4 0.4\nElementType = MET_UCHAR\n"
    )
    Path("in.mha").write_text(f"{layout}{fields}ElementDataFile = LOCAL\nab")
    assert copy("in.mha", "out.mhd") == ""
    written = Path("out.mhd").read_text().splitlines()
    assert {*fields.splitlines(), "ElementSpacing = 0.4 0.4"} <= set(written)
    expect_one_warning("median in.mha out.nii --radius 0", "'Study'")
    expect_close(nib.load("out.nii").header.get_zooms(), [0.0004] * 2)


def check_ome():
    names = ["DAPI", "GFP <&> µ"]
    facts = {"axes": "ZCYX", "Channel": {"Name": names}, "Name": "well 3"}
    facts |= {"PhysicalSizeX": 250, "PhysicalSizeY": 250, "PhysicalSizeZ": 2}
    facts |= {"PhysicalSizeXUnit": "nm", "PhysicalSizeYUnit": "nm"}
    facts |= {"Plane": {"DeltaT": list(range(10))}}
    values = noise((5, 2, 7, 6), "uint16")
    tifffile.imwrite("in.ome.tif", values, metadata=facts)
    assert voxfilt("mean in.ome.tif out.ome.tif --radius 0") == ""
    with tifffile.TiffFile("out.ome.tif") as result:
        assert result.is_ome and result.series[0].axes == "ZCYX"
        assert result.series[0].name == "well 3"
        expect_equal(result.asarray(), values)
        pixels = ElementTree.fromstring(result.ome_metadata).find("*/{*}Pixels")
    assert [each.get("Name") for each in pixels.findall("{*}Channel")] == names
    assert (pixels.get("Type"), pixels.get("PhysicalSizeXUnit")) == ("float", "nm")
    assert len(pixels.findall("{*}Plane")) == 10
    expect_one_warning("mean in.ome.tif out.nrrd --radius 0", "channel names")
    expect_one_warning("mean in.ome.tif out.tif --radius 0", "OME metadata")
    assert tifffile.TiffFile("out.tif").imagej_metadata["Labels"] == names * 5
    for source in ("out.tif", "out.nrrd"):
        copy(source, "new.ome.tif")
        with tifffile.TiffFile("new.ome.tif") as result:
            expect_equal(result.asarray(), values)
            pixels = ElementTree.fromstring(result.ome_metadata).find("*/{*}Pixels")
        expect_close([float(pixels.get(f"PhysicalSize{a}")) for a in "XZ"], [0.25, 2])
        named = [each.get("Name") for each in pixels.findall("{*}Channel")]
        assert named == (names if source == "out.tif" else [None, None])


def check_imagej_labels_and_tags():
    labels = [f"z={index} µ" for index in range(5)]
    facts = {"Labels": labels, "Info": "a\nb", "vunit": "counts", "fps": 7}
    for order in "<>":
        tifffile.imwrite(
            "in.tif",
            noise((5, 7, 6), "uint16"),
            imagej=True,
            byteorder=order,
            metadata=facts | {"axes": "ZYX", "Ranges": [1.0, 99.0]},
            extratags=[(315, "s", 0, "Artist", True), (34682, "s", 0, "[Beam]", True)],
        )
        assert voxfilt("gaussian in.tif out.tif --sigma 1") == ""
        with tifffile.TiffFile("out.tif") as result:
            assert facts.items() <= result.imagej_metadata.items()
            expect_equal(result.imagej_metadata["Ranges"], [1, 99])
            assert result.pages[0].tags[315].value == "Artist"
        assert b"[Beam]\0" in Path("out.tif").read_bytes()
    voxfilt("convolve in.tif out.tif --taps '1;1;1,1,-2' --shape valid")
    written = tifffile.TiffFile("out.tif").imagej_metadata
    assert written["Labels"] == labels[1:4] and "vunit" not in written
    expect_one_warning("mean in.tif out.nii --radius 1", "labels", "Artist", "34682")


def check_dpi_and_text_in_pictures():
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "somebody")
    Image.fromarray(noise((5, 6), "uint8")).save("in.png", dpi=(300, 600), pnginfo=text)
    assert voxfilt("gaussian in.png out.png --sigma 1") == ""
    assert Image.open("out.png").info["Author"] == "somebody"
    for name in ("out.png", "out.bmp", "out.jpg", "out.tif"):
        assert "dpi" not in copy("in.png", name)
        assert [round(float(dpi)) for dpi in Image.open(name).info["dpi"]] == [300, 600]
    expect_one_warning("median in.png out.nrrd --radius 1", "dpi", "text")


def check_a_mask_must_lie_on_its_image():
    def save(name, values, shift=0.0, turn=1):
        image = sitk.GetImageFromArray(values)
        image.SetOrigin((10 + shift, 20))
        image.SetDirection((turn, 0, 0, 1))
        sitk.WriteImage(image, name)

    values = noise((12, 14))
    save("in.nrrd", values)
    save("t.nrrd", values[2:6, 3:8])
    ones = np.ones_like(values)
    call = "ncc in.nrrd t.nrrd out.nrrd --force --mask"
    for options, cause in (({"shift": 3}, "origin"), ({"turn": -1}, "direction")):
        save("m.nii", ones, **options)
        outcome = start(f"{call} m.nii")
        assert outcome.returncode == 1 and f"another {cause}" in outcome.stderr
    save("m.nii", ones)
    tifffile.imwrite("m.tif", ones)
    assert voxfilt(f"{call} m.nii") == voxfilt(f"{call} m.tif") == ""
    save("tm.nrrd", ones[2:6, 3:8], shift=1)
    assert "than the template" in start(f"{call} m.nii --template-mask tm.nrrd").stderr
    steps = "chain in.nrrd out.nrrd --force 'convolve --taps 1,1,1 --shape valid' 'ncc t.nrrd --mask m.nii'"
    for shift, status in ((0, 1), (1, 0)):
        save("m.nii", ones[:, 2:], shift=shift)
        assert start(steps).returncode == status
