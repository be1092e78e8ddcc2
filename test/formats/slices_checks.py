import os
import shutil
from pathlib import Path

import numpy as np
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
    tree,
    voxfilt,
)
from scipy.ndimage import median_filter

VOLUME = noise((12, 20, 30), "uint8")


def save_slices(pattern, first=1, step=1):
    shutil.rmtree("in", ignore_errors=True)
    os.mkdir("in")
    for index, picture in enumerate(VOLUME):
        Image.fromarray(picture).save(f"in/{pattern.format(first + index * step)}")


def check_slices_go_by_number():
    for pattern, step in (("s{}.tif", 1), ("k7_{:04}_a2.png", 5), ("{:03}.BMP", 1)):
        save_slices(pattern, step=step)
        Path("in/scan.log").write_text("notes")
        Path(f"in/._{pattern.format(1)}").write_text("hidden")
        expect_equal(seen("in")[0], VOLUME.T)
        voxfilt(f"median in/ --out-dir out{len(pattern)} --radius 0")
        for index, picture in enumerate(VOLUME):
            name = f"out{len(pattern)}/in/{pattern.format(1 + index * step)}"
            expect_equal(np.asarray(Image.open(name)), picture)


def check_slices_in_and_out_and_streamed():
    save_slices("s{:02}.png")
    expected = median_filter(VOLUME, 3, mode="nearest")
    for ending in ("tif", "png"):
        for folder, flags in (("whole", ""), ("parts", "--memory 4K")):
            call = f"median in {folder}/{ending}/z_{{}}.{ending} --radius 1 {flags}"
            assert voxfilt(call) == ""
            expect_equal(seen(f"{folder}/{ending}")[0], expected.T)
            assert min(os.listdir(f"{folder}/{ending}")) == f"z_01.{ending}"
    assert list(tree("whole").values()) == list(tree("parts").values())


def check_a_stack_becomes_slices_and_comes_back():
    labels = [f"plane {index}" for index in range(12)]
    facts = {"axes": "ZYX", "spacing": 2, "unit": "um", "Labels": labels}
    tifffile.imwrite("in.tif", VOLUME, imagej=True, resolution=(4, 4), metadata=facts)
    assert copy("in.tif", "out/slice_{}.tif") == ""
    assert copy("out", "again/{}.tif") == ""
    assert tifffile.TiffFile("again/0007.tif").imagej_metadata["Labels"] == "plane 7"
    expect_close(spacing_of("again") * 1000, [0.25, 0.25, 2])
    assert "slice spacing" in copy("in.tif", "out/slice_{}.png")
    expect_equal(seen("out/slice_{}.png")[0], VOLUME.T)
    voxfilt("convolve in.tif out/slice_{}.tif --taps '1;1;0,1,0' --shape valid")
    expect_equal(seen("out/slice_{}.tif")[0], VOLUME[1:-1].T)


def check_bad_and_mixed_folders():
    def shorten(name):
        Path(name).write_bytes(Path(name).read_bytes()[:300])

    def saver(values):
        return lambda name: Image.fromarray(values).save(name)

    for name, spoil, cause in (
        ("s5.tif", os.remove, "is missing"),
        ("s5.tif", shorten, "truncated"),
        ("s5.tif", lambda name: Path(name).write_text(""), "empty"),
        ("s5.tif", saver(VOLUME[0, :9]), "30 x 9"),
        ("s5.tif", saver(VOLUME[0].astype("uint16")), "uint16"),
        ("s5.tif", lambda name: tifffile.imwrite(name, VOLUME), "not one slice"),
        ("s05.tif", saver(VOLUME[0]), "same number"),
        ("s13.png", saver(VOLUME[0]), "not one of its slices"),
        ("dark1.tif", saver(VOLUME[0]), "or name 'in/s{}.tif'"),
    ):
        save_slices("s{}.tif")
        spoil(f"in/{name}")
        for wanted in (cause, f"'{name}'"):
            expect_refusal("in", wanted, "out/{}.tif")
    expect_equal(seen("in/s{}.tif")[0], VOLUME.T)


def check_a_slice_that_fails_late_leaves_nothing():
    save_slices("s{}.jpg")
    Path("in/s11.jpg").write_bytes(Path("in/s11.jpg").read_bytes()[:-50])
    expect_refusal("in", "'s11.jpg': it is truncated", "out/{}.tif --memory 4K")


def check_pictures_beside_dicom():
    save_slices("s{}.tif")
    copy("in", "series/")
    Image.fromarray(VOLUME[0]).save("series/thumbnail1.png")
    expect_equal(seen("series")[0], VOLUME.T)
    shutil.copy("series/0001.dcm", "in")
    expect_refusal("in", "'0001.dcm'")
