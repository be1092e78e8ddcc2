from pathlib import Path

import SimpleITK as sitk
from running import copy, expect_equal, expect_refusal, noise, seen, start


def check_files_of_itk_go_through_unchanged():
    for shape, vectors in (
        ((4, 5, 6), False),
        ((4, 5, 6, 2), True),
        ((3, 4, 5, 6), False),
    ):
        image = sitk.GetImageFromArray(noise(shape), vectors)
        image.SetSpacing((0.1, 1 / 3, 2.5, 7)[: image.GetDimension()])
        image.SetOrigin((-1e-9, 200.125, 3, 4)[: image.GetDimension()])
        if image.GetDimension() == 3:
            image.SetDirection((0.6, 0, -0.8, 0.8, 0, 0.6, 0, -1, 0))
        for name, compress in (("a.mha", False), ("b.mha", True), ("c.mhd", True)):
            sitk.WriteImage(image, name, compress)
            copy(name, f"out_{name}", "--compress" * compress)
            back = sitk.ReadImage(f"out_{name}")
            expect_equal(sitk.GetArrayFromImage(back), noise(shape))
            for part in ("GetSpacing", "GetOrigin", "GetDirection"):
                assert getattr(back, part)() == getattr(image, part)()


def check_headers_written_by_hand():
    values = noise((2, 3, 4), ">u2")
    head = "NDims = 3\r\nDimSize = 4 3 2\r\nElementType = MET_USHORT\r\nElementByteOrderMSB = True\r\n"
    Path("skip.raw").write_bytes(b"12345" + values.tobytes())
    for index, one in enumerate(values):
        Path(f"s{index + 1:02}.raw").write_bytes(one.tobytes())
    for rest in (
        b"ElementDataFile = LOCAL\r\n" + values.tobytes(),
        b"HeaderSize = 5\nElementDataFile = skip.raw\n",
        b"HeaderSize = -1\nElementDataFile = skip.raw\n",
        b"ElementDataFile = LIST\ns01.raw\ns02.raw\n",
        b"ElementDataFile = s%02d.raw 1 2 1\n",
    ):
        Path("in.mhd").write_bytes(head.encode() + rest)
        expect_equal(seen("in.mhd")[0], values.T)
    for pattern in ("s%02d.raw 1 2", "s%s%n.raw", "s%02d.raw 1 2 0"):
        Path("in.mhd").write_text(f"{head}ElementDataFile = {pattern}\n")
        expect_refusal("in.mhd", "no pattern")
    for names in ("s01.raw\n", "s01.raw\r\n\r\ns02.raw\r\n"):
        Path("in.mhd").write_text(f"{head}ElementDataFile = LIST\n{names}")
        expect_refusal("in.mhd", "after 1 of the 2 files")


def check_numbered_slices_within_a_memory_limit():
    values = noise((12, 16, 16), "uint8")
    for index, one in enumerate(values):
        Path(f"s{index + 1}.raw").write_bytes(one.tobytes())
    head = "NDims = 3\nDimSize = 16 16 6\nElementType = MET_UCHAR\nElementDataFile = s%d.raw"
    Path("in.mhd").write_text(f"{head} 3 8 1\n")
    copy("in.mhd", "out.mha", "--memory 1K --force")
    expect_equal(seen("out.mha")[0], values[2:8].T)
    Path("in.mhd").write_text(f"{head} 1 11 2\n")
    expect_equal(seen("in.mhd")[0], values[::2].T)
    outcome = start("median in.mhd out.mha --radius 0 --memory 1K --force")
    assert "can only be read whole" in outcome.stderr, outcome


def check_values_that_metaio_would_misread():
    layout = "NDims = 2\nDimSize = 2 1\nElementType = MET_UCHAR\n"
    for line, cause in (
        ("Offset = 1,5 2", "comma"),
        ("ElementByteOrderMSB = yes", "True or False"),
    ):
        Path("in.mha").write_text(f"{layout}{line}\nElementDataFile = LOCAL\nab")
        expect_refusal("in.mha", cause)
