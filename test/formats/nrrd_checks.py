import gzip
from pathlib import Path

import nrrd
import numpy as np
from running import affine_of, copy, expect_close, expect_equal, noise, seen, voxfilt

STEPS = np.array([[0, 0.5, 0], [0.7, 0, 0], [0, 0.1, -2]])
PLACED = {"space": "right-anterior-superior", "space origin": [1.0, 2, 3]}
AFFINE = np.block([[STEPS.T, np.c_[[1, 2, 3]]], [0, 0, 0, 1]])


def check_encodings_and_byte_orders():
    for encoding, dtype in (
        ("raw", ">i2"),
        ("gzip", ">f8"),
        ("gzip", "<u4"),
        ("ascii", "i1"),
    ):
        values = noise((6, 5, 4), dtype)
        for name in ("in.nrrd", "the in.nhdr"):
            nrrd.write(
                name, values, PLACED | {"encoding": encoding, "space directions": STEPS}
            )
            actual, header = seen(name)
            expect_equal(actual, values)
            expect_close(affine_of(header), AFFINE)


def check_a_fourth_axis():
    values = noise((6, 5, 4, 3))
    for kind, place in (
        ("list", 0),
        ("list", 3),
        ("vector", 1),
        ("time", 3),
        (None, 3),
    ):
        header = PLACED | {"space directions": np.insert(STEPS, place, np.nan, 0)}
        if kind:
            header["kinds"] = ["domain"] * place + [kind] + ["domain"] * (3 - place)
        nrrd.write("in.nrrd", np.moveaxis(values, 3, place), header)
        actual, header = seen("in.nrrd")
        expect_equal(actual, np.moveaxis(values, 3, 3 if place == 3 else 0))
        expect_close(affine_of(header), AFFINE)


def check_a_space_that_includes_time():
    values = noise((6, 5, 4, 3))
    steps = np.block([[STEPS, np.zeros((3, 1))], [0, 0, 0, 2]])
    for space, signs in (
        ("right-anterior", [1, 1, 1, 1]),
        ("left-anterior", [-1, 1, 1, 1]),
        ("left-posterior", [-1, -1, 1, 1]),
    ):
        header = {
            "space": f"{space}-superior-time",
            "space directions": steps * signs,
            "space origin": np.multiply([1.0, 2, 3, 0], signs),
        }
        nrrd.write("in.nrrd", values, header)
        actual, header = seen("in.nrrd")
        expect_equal(actual, values)
        expect_close(affine_of(header), AFFINE)


def check_skips_and_several_data_files():
    start = "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\n"
    Path("data").mkdir()
    Path("data/a").write_bytes(b"a line\n..abcd")
    Path("b.gz").write_bytes(gzip.compress(b"...abcd"))
    Path("c1").write_bytes(b"ab")
    Path("c2").write_bytes(b"cd")
    for rest in (
        "encoding: raw\nline skip: 1\nbyte skip: 2\ndata file: data/a",
        "encoding: raw\nbyte skip: -1\ndata file: ./data/a",
        f"encoding: gzip\nbyte skip: 3\ndata file: {Path('b.gz').resolve()}",
        "encoding: raw\ndata file: c%d 1 2 1",
        "encoding: raw\ndata file: LIST\nc1\nc2",
    ):
        Path("in.nhdr").write_text(f"{start}{rest}\n")
        assert seen("in.nhdr")[0].tobytes("F") == b"abcd", rest


def check_units_are_kept():
    in_space = PLACED | {"space directions": STEPS, "space units": ["um", "um", "nm"]}
    in_time = {
        "space directions": np.insert(STEPS, 3, np.nan, 0),
        "units": ["", "", "", "ms"],
    }
    in_colour = {
        "space directions": np.insert(STEPS, 0, np.nan, 0),
        "kinds": ["vector"] + ["domain"] * 3,
    }
    for shape, header, units in (
        ((4, 4, 4), in_space, ["um", "um", "nm"]),
        ((4, 4, 4, 2), in_space | in_time, ["um", "um", "nm"]),
        ((2, 4, 4, 4), in_space | in_colour, ["um", "um", "nm"]),
        ((4, 4), {"spacings": [2, 2], "units": ["light year", ""]}, ["light year", ""]),
        ((4, 4), {"spacings": [2, 2]}, None),
    ):
        nrrd.write("in.nrrd", noise(shape), header)
        copy("in.nrrd", "out.nhdr")
        written = seen("out.nhdr")[1]
        assert written.get("space units") == units, header
        assert ("ms" in written.get("units", "")) == ("ms" in header.get("units", ""))


def check_quotes_in_a_unit_stay_text():
    start = (
        "NRRD0004\ntype: uchar\ndimension: 1\nsizes: 2\nencoding: raw\nspacings: 2\n"
    )
    Path("in.nrrd").write_text(start + 'units: "1\\" \\""\n\nab')
    copy("in.nrrd", "out.nrrd")
    assert '1" ", counts as 1 mm' in voxfilt("mean out.nrrd again.nrrd --radius 2mm")


def check_a_header_as_it_is_typed():
    Path("data").mkdir()
    Path("data/a.raw").write_bytes(b"abcd")
    text = "NRRD0004\r\ntype: uchar \r\ndimension: 2\n  \nsizes: 2 2\nencoding: raw\t\ndata file: a.raw"
    Path("data/in.nhdr").write_text(text, newline="")
    assert seen("data/in.nhdr")[0].tobytes("F") == b"abcd"
