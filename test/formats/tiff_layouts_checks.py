import struct
from pathlib import Path

import numpy as np
import tifffile
from running import (
    copy,
    expect_close,
    expect_equal,
    expect_refusal,
    noise,
    seen,
    spacing_of,
    start,
    voxfilt,
)

STACK = noise((5, 12, 16), "uint16")


def save_metamorph(name, step):
    """One directory, whose strip is the first plane."""
    tags_at = 8 + STACK.nbytes
    texts = struct.pack("<4I", 1, 4, 1, 2) + struct.pack("<I3sx", 3, b"um")
    pairs = [3, 1, 4, tags_at, 5, tags_at + 8, 6, tags_at + 16] + [0] * 8
    settings = struct.pack("<16I", *pairs)
    planes = struct.pack("<6I", step, 2, 0, 0, 0, 0) * len(STACK)
    places = np.cumsum([tags_at, len(texts), len(settings), len(planes)])
    plain = {256: 16, 257: 12, 258: 16, 262: 1, 273: 8, 278: 12, 279: STACK[0].nbytes}
    entries = [(tag, 4, 1, value) for tag, value in plain.items()]
    entries += [(33628, 4, 8, places[1]), (33629, 5, len(STACK), places[2])]
    directory = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    Path(name).write_bytes(
        struct.pack("<2sHI", b"II", 42, places[3])
        + STACK.astype("<u2").tobytes()
        + texts
        + settings
        + planes
        + struct.pack(f"<H{len(directory)}sI", len(entries), directory, 0)
    )


def save_ome(name, pages, pixels, data, root=""):
    sizes = 'Type="uint16" SizeX="16" SizeY="12"'
    text = f'<?xml version="1.0"?><OME {root}><Image ID="Image:0"><Pixels {sizes} {pixels}>{data}</Pixels></Image></OME>'
    tifffile.imwrite(name, pages, description=text, metadata=None, photometric=1)


def check_metamorph():
    save_metamorph("in.tif", step=1)
    expect_equal(seen("in.tif")[0], STACK.T)
    expect_close(spacing_of("in.tif") * 1000, [0.25, 0.5, 0.5])
    save_metamorph("in.tif", step=0)
    expect_equal(seen("in.tif")[0], STACK.T[:, :, None])


def check_planes_with_no_directory():
    for options in (
        {"truncate": True},
        {"truncate": True, "byteorder": ">", "rowsperstrip": 5},
        {"volumetric": True},
        {"volumetric": True, "metadata": None},
        {"volumetric": True, "tile": (2, 16, 16), "compression": "zlib"},
        {"volumetric": True, "tile": (16, 16, 16), "byteorder": ">"},
    ):
        tifffile.imwrite("in.tif", STACK, photometric="minisblack", **options)
        # The libtiff inside ITK 5 is too old for deep tiles.
        if "this libtiff" in start("median in.tif x.tif --radius 0 --force").stderr:
            continue
        expect_equal(seen("in.tif")[0], STACK.T)
        copy("in.tif", "out.tif", "--memory 2K")
        expect_equal(tifffile.imread("out.tif"), STACK)
    tifffile.imwrite("in.tif", STACK, volumetric=True, compression="zlib")
    expect_refusal("in.tif", "5 planes in one page")
    tifffile.imwrite("in.tif", STACK, truncate=True)
    Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:-400])
    expect_refusal("in.tif", "truncated")


def check_a_hyperstack_as_imagej_writes_it_past_4_gb():
    values = noise((2, 4, 3, 5, 6), "float32")
    options = {"truncate": True, "byteorder": ">", "metadata": {"axes": "TZCYX"}}
    tifffile.imwrite("in.tif", values, imagej=True, **options)
    for flags in ("", "--memory 1K"):
        copy("in.tif", "out.tif", flags)
        expect_equal(tifffile.imread("out.tif"), values)


def check_several_images_in_a_file():
    for name in ("in.ome.tif", "in.tif"):
        with tifffile.TiffWriter(name) as writer:
            writer.write(np.full_like(STACK, 100), metadata={"axes": "ZYX"})
            writer.write(STACK[:2, :9], metadata={"axes": "ZYX", "Name": "B2"})
        expect_refusal(name, "--series 0")
        assert "16 x 9 x 2" in start(f"info {name}").stdout
        voxfilt(f"gaussian {name} out.ome.tif --sigma 2 --series 0")
        expect_close(tifffile.imread("out.ome.tif"), np.full(STACK.shape, 100))
        copy(name, "out.ome.tif", "--series 1")
        expect_equal(tifffile.imread("out.ome.tif"), STACK[:2, :9])
        assert len(tifffile.TiffFile("out.ome.tif").series) == 1
    copy("in.ome.tif", "out.tif", "--series b2")
    expect_equal(tifffile.imread("out.tif"), STACK[:2, :9])
    for picture in STACK:
        tifffile.imwrite("appended.tif", picture, append=True)
    expect_equal(seen("appended.tif")[0], STACK.T)


def check_ome_orders_its_pages():
    order = [3, 0, 4, 1, 2]
    pixels = 'DimensionOrder="XYZCT" SizeZ="5" SizeC="1" SizeT="1"'
    data = "".join(f"<TiffData FirstZ='{z}' IFD='{i}'/>" for i, z in enumerate(order))
    save_ome("in.tif", STACK[order], pixels, data)
    expect_equal(seen("in.tif")[0], STACK.T)
    save_ome("in.tif", STACK[:4], pixels, "<TiffData/>")
    expect_refusal("in.tif", "4 planes of an OME image")
    save_ome("in.tif", STACK, pixels, "<TiffData>")
    expect_refusal("in.tif", "OME-XML is damaged")


def check_ome_that_leaves_pages_out():
    pixels = 'DimensionOrder="XYZCT" SizeZ="{}" SizeC="1" SizeT="1"'
    save_ome("in.tif", STACK, pixels.format(1), "<TiffData/>")
    expect_equal(seen("in.tif")[0], STACK.T)
    save_ome("in.tif", STACK, pixels.format(2), "<TiffData/>")
    expect_refusal("in.tif", "describes 2 of its 5 pages")
    for big in (False, True):
        tifffile.imwrite("in.ome.tif", STACK, bigtiff=big, metadata={"axes": "CYX"})
        Path("in.ome.tif").write_bytes(Path("in.ome.tif").read_bytes()[:-20])
        expect_refusal("in.ome.tif", "truncated")


def check_ome_that_spans_files():
    pixels = 'DimensionOrder="XYZCT" SizeZ="5" SizeC="2" SizeT="1"'
    data = "".join(
        f'<TiffData FirstC="{c}" PlaneCount="5"><UUID FileName="{c}.tif">u{c}</UUID></TiffData>'
        for c in (0, 1)
    )
    save_ome("1.tif", STACK, pixels, data, 'UUID="u1"')
    assert "spans files" in copy("1.tif", "out.tif")
    expect_equal(tifffile.imread("out.tif"), STACK)


def check_named_axes_in_any_order():
    sizes = {"C": 2, "X": 6, "Y": 7, "Z": 5, "T": 3}
    for axes in ("YXC", "ZYXC", "TZYXC", "XYZ", "YXZ", "YXT", "ZCYX", "YCX"):
        values = noise([sizes[name] for name in axes], "uint16")
        tifffile.imwrite("in.tif", values, photometric=1, metadata={"axes": axes})
        ours = [axes.index(name) for name in "CXYZT" if name in axes]
        expect_equal(seen("in.tif")[0].squeeze(), values.transpose(ours))
        assert ("time points" in start("info in.tif").stdout) == ("T" in axes)
    values = np.zeros((12, 16, 2), "uint16") + np.uint16([900, 0])
    tifffile.imwrite("in.tif", values, metadata={"axes": "YXC"})
    voxfilt("mean in.tif out.tif --radius 1")
    expect_close(tifffile.imread("out.tif").mean((1, 2)), [900, 0])
    tifffile.imwrite("in.tif", values)
    assert "taken for x" in copy("in.tif", "out.tif")


def check_slices_that_are_tagged_as_colour():
    for count in (3, 4):
        planar = {"photometric": "rgb", "planarconfig": "separate"}
        tifffile.imwrite("in.tif", STACK[:count], **planar)
        assert "tagged as colour" in voxfilt("std in.tif out.tif --radius 0")
        expect_equal(tifffile.imread("out.tif"), 0 * STACK[:count])
    tifffile.imwrite("in.tif", STACK[:3], metadata={"axes": "ZYX"}, **planar)
    expect_equal(seen("in.tif")[0], STACK[:3].T)


def check_layouts_that_are_not_understood():
    plain = {"metadata": None, "photometric": 1}
    tifffile.imwrite("in.tif", STACK, software="SI.LINE_FORMAT_VERSION = 1", **plain)
    expect_refusal("in.tif", "ScanImage")
    tifffile.imwrite("in.tif", STACK, extratags=[(34412, 1, 8, bytes(8))], **plain)
    expect_refusal("in.tif", "Zeiss LSM")
    tifffile.imwrite("in.tif", STACK, description='{"shape": [5, 20, 30]}', **plain)
    expect_equal(seen("in.tif")[0], STACK.T)
    tifffile.imwrite("in.tif", STACK, description='{"shape": [3, 2, 12, 16]}', **plain)
    expect_refusal("in.tif", "does not fit")
    tifffile.imwrite("in.tif", STACK, description="ImageJ=1\nslices=4", **plain)
    expect_refusal("in.tif", "hyperstack of 4")


def check_calibrated_values():
    def save(values, **line):
        tifffile.imwrite("in.tif", values, imagej=True, metadata={"axes": "ZYX"} | line)

    save(STACK + 31768, cf=0, c0=-32768.0, c1=1.0, min=32608, max=33008)
    for step, least in (("median", 32608), ("mean", -160)):
        voxfilt(f"{step} in.tif out.tif --radius 1")
        assert tifffile.TiffFile("out.tif").imagej_metadata["min"] == least
    expect_equal(seen("in.tif")[0], STACK.T - 1000.0)
    assert seen("in.tif")[0].dtype == "int16"
    save(STACK.astype("uint8"), cf=0, c0=2.5, c1=-0.5)
    copy("in.tif", "out.tif", "--memory 4K")
    expect_equal(seen("out.tif")[0], 2.5 - 0.5 * STACK.T)
    save(STACK, cf=1, c0=0, c1=1, c2=1)
    expect_refusal("in.tif", "calibrated by a curve")
