import numpy as np
import SimpleITK as sitk
import tifffile
from PIL import Image
from running import (
    copy,
    expect_close,
    expect_equal,
    expect_refusal,
    noise,
    seen,
    spacing_of,
    voxfilt,
)


def check_tiff_types_and_layouts():
    for dtype, options in (
        ("uint16", {"byteorder": ">", "rowsperstrip": 7}),
        ("float64", {"bigtiff": True}),
        ("int32", {"tile": (16, 32), "compression": "zlib", "predictor": True}),
        ("int8", {"metadata": None}),
    ):
        values = noise((5, 37, 41), dtype)
        tifffile.imwrite("in.tif", values, **options)
        copy("in.tif", "out.tif")
        expect_equal(seen("in.tif")[0], values.T)
        expect_equal(tifffile.imread("out.tif"), values)
        assert tifffile.imread("out.tif").dtype == dtype


def check_tiff_colour():
    values = noise((37, 41, 3), "uint8")
    expected = values.transpose(2, 1, 0)
    tifffile.imwrite(
        "planes.tif",
        np.moveaxis(values, 2, 0),
        photometric="rgb",
        planarconfig="separate",
        tile=(16, 16),
    )
    Image.fromarray(values).save("lzw.tif", compression="tiff_lzw")
    for name in ("planes.tif", "lzw.tif"):
        expect_equal(seen(name)[0], expected)
    copy("lzw.tif", "out.tif")
    expect_equal(np.asarray(Image.open("out.tif")), values)
    Image.fromarray(values).quantize().save("palette.tif")
    voxfilt("mean palette.tif out.tif --radius 0 --output-type uint8")
    expect_equal(tifffile.imread("out.tif"), Image.open("palette.tif").convert("RGB"))
    Image.fromarray(values).convert("CMYK").save("cmyk.tif")
    expect_refusal("cmyk.tif", "CMYK")


def check_a_private_tag_of_undefined_type():
    values = noise((8, 9), "uint16")
    tifffile.imwrite(
        "in.tif", values, extratags=[(33723, 7, 7, b"\x1c\2\0\0\2\0\4", True)]
    )
    expect_equal(seen("in.tif")[0], values.T)


def check_a_screen_resolution_is_no_calibration():
    tifffile.imwrite(
        "in.tif", noise((8, 9)), resolution=(72, 72), resolutionunit="inch"
    )
    copy("in.tif", "out.tif")
    for name in ("in.tif", "out.tif"):
        assert "72 dpi is a screen default" in voxfilt(
            f"mean {name} a.tif --radius 1mm"
        )
    assert voxfilt("mean in.tif a.tif --radius 1") == ""


def check_imagej_hyperstacks():
    values = noise((2, 4, 3, 5, 6), "uint16")
    facts = {"axes": "TZCYX", "spacing": 2.5, "unit": "um", "finterval": 0.5}
    tifffile.imwrite("in.tif", values, imagej=True, resolution=(4, 5), metadata=facts)
    expect_equal(seen("in.tif")[0], values.transpose(2, 4, 3, 1, 0))
    expect_close(spacing_of("in.tif") * 1000, [0.25, 0.2, 2.5, 500])
    for flags in ("", "--compress"):
        assert copy("in.tif", "out.tif", flags) == ""
        with tifffile.TiffFile("out.tif") as result:
            expect_equal(result.asarray(), values)
            assert result.pages[0].resolution == (4, 5)
            written = result.imagej_metadata | {"axes": result.series[0].axes}
            assert facts.items() <= written.items()


def check_imagej_stacks_with_one_index_or_a_colour_table():
    values = noise((4, 5, 6), "uint16")
    tifffile.imwrite(
        "in.tif",
        values,
        imagej=True,
        truncate=True,
        byteorder=">",
        metadata={"axes": "ZYX"},
    )
    expect_equal(seen("in.tif")[0], values.T)
    table = noise((3, 256), "uint16") * 256
    tifffile.imwrite(
        "in.tif",
        values.astype("uint8"),
        imagej=True,
        colormap=table,
        metadata={"axes": "ZYX"},
    )
    expect_equal(seen("in.tif")[0], values.T)


def check_ome_and_arrays():
    values = noise((2, 3, 7, 5, 6))
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 3}
    for options in ({"ome": True}, {}):
        tifffile.imwrite(
            "in.tif", values, metadata={"axes": "CTZYX"} | sizes, **options
        )
        expect_equal(seen("in.tif")[0], values.transpose(0, 4, 3, 2, 1))
        if options:
            expect_close(spacing_of("in.tif")[:3] * 1000, list(sizes.values()))
    tifffile.imwrite("in.tif", values[0])
    expect_equal(seen("in.tif")[0], values[0].T)
    tifffile.imwrite("in.tif", values)
    expect_refusal("in.tif", "several axes")


def check_itk_reads_our_pixel_size():
    image = sitk.GetImageFromArray(noise((4, 5, 6)))
    image.SetSpacing((0.4, 0.7, 2.5))
    sitk.WriteImage(image, "in.nrrd")
    copy("in.nrrd", "out.tif")
    expect_close(sitk.ReadImage("out.tif").GetSpacing()[:2], (0.4, 0.7))
    expect_close(spacing_of("out.tif"), (0.4, 0.7, 2.5))


def check_png():
    for shape, dtype in (
        ((5, 6), "uint16"),
        ((5, 6, 3), "uint8"),
        ((5, 6, 4), "uint8"),
        ((5, 6, 2), "uint8"),
    ):
        values = noise(shape, dtype) * (500 if dtype == "uint16" else 1)
        Image.fromarray(values).save("in.png")
        copy("in.png", "out.png")
        expect_equal(np.asarray(Image.open("out.png")), values)
    Image.fromarray(noise((5, 6, 3), "uint8")).quantize().save("in.png")
    copy("in.png", "out.png")
    expect_equal(
        np.asarray(Image.open("out.png").convert("RGB")),
        np.asarray(Image.open("in.png").convert("RGB")),
    )


def check_millimetres_in_a_png():
    Image.fromarray(noise((5, 6), "uint8")).save("in.png", dpi=(300, 300))
    assert "taken to be 1 mm" in voxfilt("median in.png out.png --radius 1mm")
    image = sitk.ReadImage("in.png")
    image.SetSpacing((0.5, 0.5))
    sitk.WriteImage(image, "in.png")
    assert voxfilt("median in.png out.png --radius 1mm") == ""


def check_a_stack_of_two_pages():
    values = noise((2, 7, 9), "uint8")
    tifffile.imwrite("in.tif", values)
    copy("in.tif", "out.tif")
    expect_equal(tifffile.imread("out.tif"), values)
    expect_equal(tifffile.memmap("out.tif"), values)
