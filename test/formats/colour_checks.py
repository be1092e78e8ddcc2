import struct
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from running import copy, expect_equal, expect_refusal, noise, seen, voxfilt
from scipy.ndimage import median_filter


def check_the_median_of_labels_is_a_label():
    labels = noise((20, 30), "uint8") % 3
    image = Image.fromarray(labels)
    image.putpalette([255, 0, 0, 0, 255, 0, 0, 0, 255])
    expected = median_filter(labels, 3, mode="nearest")
    for ending in ("png", "tif", "bmp"):
        image.save(f"in.{ending}")
        assert voxfilt(f"median in.{ending} out.{ending} --radius 1") == ""
        result = Image.open(f"out.{ending}")
        expect_equal(np.asarray(result), expected)
        assert result.getpalette()[:9] == image.getpalette()
        assert "palette" in voxfilt(f"median in.{ending} out.nrrd --radius 1")
        voxfilt(f"mean in.{ending} out.png --radius 0")
        expect_equal(np.asarray(Image.open("out.png")), image.convert("RGB"))


def check_grey_palettes():
    values = noise((12, 16), "uint8")
    ramp = np.arange(256, dtype="uint16")
    for table, expected in ((ramp, values), ((255 - ramp) * 257, 255 - values)):
        tifffile.imwrite("in.tif", values, colormap=np.stack([table] * 3))
        expect_equal(seen("in.tif")[0], expected.T)


def check_alpha_stays():
    for channels in (2, 4):
        values = noise((20, 30, channels), "uint8")
        values[:10, :, -1] = 255
        for ending in ("png", "tif"):
            Image.fromarray(values).save(f"in.{ending}")
            for step in ("std --radius 1", "gaussian --sigma 2 --boundary constant"):
                voxfilt(f"{step} in.{ending} out.png")
                result = np.asarray(Image.open("out.png"))
                expect_equal(result[..., -1], values[..., -1])
                assert (result[..., 0] != values[..., 0]).mean() > 0.9
    voxfilt("convolve in.png out.tif --taps 1,2,1 --shape full --output-type uint16")
    wide = np.pad(values[..., 3].astype(int) * 257, [(0, 0), (1, 1)], "edge")
    expect_equal(tifffile.imread("out.tif")[..., 3], wide)
    tifffile.imwrite("in.tif", values.astype("uint16"))
    assert "alpha" in voxfilt("std in.tif out.tif --radius 1 --output-type uint16")
    expect_equal(tifffile.imread("out.tif")[..., 3], values[..., 3])
    Image.fromarray(values[4:9, 3:9]).save("t.png")
    voxfilt("ncc in.png t.png out.nrrd")


def check_float_colour_has_a_page_for_each_channel():
    values = noise((700, 130, 3), "uint8")
    Image.fromarray(values).save("in.tif")
    assert voxfilt("mean in.tif whole.tif --radius 0") == ""
    expect_equal(tifffile.imread("whole.tif"), np.moveaxis(values, 2, 0))
    voxfilt("mean in.tif parts.tif --radius 0 --memory 200K")
    assert Path("parts.tif").read_bytes() == Path("whole.tif").read_bytes()
    copy("whole.tif", "back.tif", "--output-type uint8")
    expect_equal(np.asarray(Image.open("back.tif")), values)


def save_bmp(name, width, height, bits, compression, rest, pixels, info=40):
    start = 54 + len(rest)
    fields = (start, info, width, height, 1, bits, compression)
    Path(name).write_bytes(
        struct.pack("<2s8xIIiiHHI20x", b"BM", *fields) + rest + pixels
    )


def check_bmp():
    for shape in ((7, 5), (7, 5, 3)):
        values = noise(shape, "uint8")
        Image.fromarray(values).save("in.bmp")
        expect_equal(seen("in.bmp")[0], values.T)
        assert copy("in.bmp", "out.bmp") == ""
        expect_equal(np.asarray(Image.open("out.bmp")), values)
    Image.fromarray(values[..., 0] > 60).save("in.bmp")
    expect_equal(seen("in.bmp")[0], (values[..., 0].T > 60) * 255)
    values = noise((7, 5, 4), "uint8")
    Image.fromarray(values).save("in.png")
    copy("in.png", "out.bmp")
    expect_equal(np.asarray(Image.open("out.bmp")), values)
    expect_equal(seen("out.bmp")[0], values.T)


def check_rarer_bmp():
    greys = b"".join(bytes([level] * 3 + [0]) for level in range(256))
    save_bmp("in.bmp", 3, -2, 8, 0, greys, b"abc.def.")
    assert seen("in.bmp")[0].tobytes("F") == b"abcdef"
    save_bmp("in.bmp", 5, 2, 8, 1, greys, b"\2a\0\3bcd.\0\0\0\2\1\0\4e\0\1")
    assert seen("in.bmp")[0].tobytes("F") == b"\0eeeeaabcd"
    save_bmp("in.bmp", 3, 1, 4, 2, greys[:64], b"\3\x12\0\1")
    assert seen("in.bmp")[0].tobytes() == b"\1\2\1"
    masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
    save_bmp("in.bmp", 2, 1, 16, 3, masks, struct.pack("<2H", 0xF800, 0x41F))
    expect_equal(seen("in.bmp")[0].T, [[[255, 0, 0], [0, 130, 255]]])
    for compression in (0, 1):
        save_bmp("in.bmp", 10**6, 10**6, 8, compression, greys, b"\0\1")
        expect_refusal("in.bmp", "truncated")


def check_jpeg():
    for shape in ((40, 50), (40, 50, 3)):
        exif = Image.Exif()
        exif[274] = 6
        Image.fromarray(noise(shape, "uint8")).save(
            "in.jpg", exif=exif, icc_profile=b"colours", subsampling=0
        )
        values = np.asarray(Image.open("in.jpg")).astype(int)
        assert np.abs(seen("in.jpg")[0].T - values).max() <= 2
        assert "lossy" in copy("in.jpg", "out.jpeg")
        assert np.abs(np.asarray(Image.open("out.jpeg")) - values).mean() < 4
        assert Image.open("out.jpeg").getexif()[274] == 6
    assert voxfilt("median in.jpg --out-dir out --radius 0") == ""
    assert Image.open("out/in.png").getexif()[274] == 6
    assert Image.open("out/in.png").info["icc_profile"] == b"colours"
    expect_equal(np.asarray(Image.open("out/in.png")), seen("in.jpg")[0].T)
    Image.open("in.jpg").convert("CMYK").save("in.jpg")
    expect_refusal("in.jpg", "CMYK")


def check_cut_pictures():
    image = Image.fromarray(noise((90, 80, 3), "uint8"))
    for name, options in (
        ("in.bmp", {}),
        ("in.png", {}),
        ("in.jpg", {}),
        ("in.jpeg", {"progressive": True}),
    ):
        image.save(name, **options)
        whole = Path(name).read_bytes()
        for length in (20, len(whole) // 2, len(whole) - 30):
            Path(name).write_bytes(whole[:length])
            expect_refusal(name, "truncated")


def check_an_animation_is_refused():
    frames = [Image.fromarray(picture) for picture in noise((3, 9, 8), "uint8")]
    frames[0].save("in.png", save_all=True, append_images=frames[1:])
    expect_refusal("in.png", "animated")
