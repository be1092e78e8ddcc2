import io
import struct
from pathlib import Path

import mrcfile
import nrrd
import numpy as np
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


def save(name, values):
    file = mrcfile.new(name, values, overwrite=True)
    file.voxel_size = (1.5, 1.5, 3)
    return file


def check_types_and_byte_orders():
    for dtype in ("i1", "<i2", ">u2", "<f2", ">f4"):
        values = (noise((5, 6, 7)) - (0 if "u" in dtype else 50)).astype(dtype)
        save("in.ali", values).close()
        expect_equal(seen("in.ali")[0], values.T)
        expect_close(spacing_of("in.ali") * 1e7, [1.5, 1.5, 3])
        copy("in.ali", "out.mrc", "--memory 1K")
        expect_equal(mrcfile.read("out.mrc"), values)
        assert mrcfile.validate("out.mrc", io.StringIO())


def check_the_header_stays():
    with save("in.mrc", noise((5, 6, 7))) as file:
        file.header.origin = (10, 20, 30)
        file.add_label("from the microscope")
        file.set_extended_header(np.arange(8, dtype="uint8"))
    assert voxfilt("gaussian in.mrc out.mrc --sigma 0.3nm") == ""
    with mrcfile.open("out.mrc") as file:
        assert file.get_labels()[-1] == "from the microscope"
        assert file.extended_header.tobytes() == bytes(range(8))
        assert file.voxel_size.item() == (1.5, 1.5, 3)
    voxfilt("convolve in.mrc out.mrc --taps 1,1,1 --shape valid")
    with mrcfile.open("out.mrc") as file:
        expect_close(file.header.origin.item(), (11.5, 20, 30))
        assert file.voxel_size.item() == (1.5, 1.5, 3)


def check_a_stack_of_pictures_is_not_a_volume():
    values = np.arange(5, dtype="float32")[:, None, None] ** 2 + np.zeros((6, 7), "f4")
    with save("in.mrc", values) as file:
        file.set_image_stack()
    save("in.mrcs", values).close()
    for name in ("in.mrc", "in.mrcs"):
        voxfilt(f"mean {name} out.mrc --radius 1")
        with mrcfile.open("out.mrc") as file:
            assert file.is_image_stack()
            expect_close(file.data, values)


def check_the_order_of_axes():
    with save("in.mrc", noise((6, 6, 6))) as file:
        file.header.mapc, file.header.maps = 3, 1
    steps = seen("in.mrc")[1]["space directions"] * 1e7
    expect_close(steps, [[0, 0, 3], [0, 1.5, 0], [1.5, 0, 0]])


def check_unsigned_bytes():
    values = noise((5, 6, 7), "uint8") + 100
    nrrd.write("in.nrrd", values.T)
    copy("in.nrrd", "out.mrc")
    expect_equal(mrcfile.read("out.mrc"), values)
    save("in.mrc", values.view("int8")).close()
    with open("in.mrc", "r+b") as file:
        file.seek(152)
        file.write(b"IMOD" + bytes(4))
    expect_equal(seen("in.mrc")[0], values.T)


def check_damage():
    save("in.mrc", noise((5, 6, 7))).close()
    whole = Path("in.mrc").read_bytes()
    for spoilt in (whole[:-1], struct.pack("<3i", *[10**4] * 3) + whole[12:]):
        Path("in.mrc").write_bytes(spoilt)
        expect_refusal("in.mrc", "truncated")
