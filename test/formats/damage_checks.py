import gzip
import struct
import zlib
from pathlib import Path

import nrrd
import tifffile
from running import copy, expect_refusal, noise

VOXEL_FILES = {
    "ä b.nii.gz": "ä b.nii.gz",
    "ä b.nrrd": "ä b.nrrd",
    "ä b.nhdr": "ä b.raw.gz",
    "ä b.mha": "ä b.mha",
    "ä b.mhd": "ä b.zraw",
    "ä b.tif": "ä b.tif",
    "ä b.png": "ä b.png",
}


def check_compressed_files_that_are_cut_or_changed():
    nrrd.write("in.nrrd", noise((90, 80), "uint8"))
    for name, voxel_file in VOXEL_FILES.items():
        copy("in.nrrd", name, "--compress")
        whole = Path(voxel_file).read_bytes()
        middle = len(whole) // 2
        for damaged in (whole[:middle], whole[:middle] + b"!?" + whole[middle + 2 :]):
            Path(voxel_file).write_bytes(damaged)
            expect_refusal(name, "damaged")


def check_headers_that_claim_a_terabyte():
    nrrd.write("in.nrrd", noise((8, 8), "uint8"))
    for name in ("a.nii", "a.hdr", "a.png"):
        copy("in.nrrd", name)
    for name in ("a.nii", "a.hdr"):
        header = bytearray(Path(name).read_bytes())
        struct.pack_into("4h", header, 40, 3, 10000, 10000, 10000)
        Path(name).write_bytes(header)
    Path("a.nii.gz").write_bytes(gzip.compress(Path("a.nii").read_bytes()))
    start = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 10000 10000 10000\nencoding: "
    Path("a.nrrd").write_bytes(start + b"raw\n\nabcd")
    Path("b.nrrd").write_bytes(start + b"gzip\n\n" + gzip.compress(b"abcd"))
    Path("c.nrrd").write_bytes(start + b"ascii\n\n1 2 3")
    start = b"NDims = 3\nDimSize = 10000 10000 10000\nElementType = MET_UCHAR\n"
    end = b"ElementDataFile = LOCAL\n" + zlib.compress(b"abcd")
    Path("a.mha").write_bytes(start + end)
    Path("b.mha").write_bytes(
        start + b"CompressedData = True\nCompressedDataSize = 1000000000000\n" + end
    )
    for name, flags in (("a.tif", ""), ("b.tif", "--compress")):
        copy("in.nrrd", name, flags)
        with tifffile.TiffFile(name, mode="r+") as file:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                file.pages[0].tags[tag].overwrite(10**6, dtype="I")
    png = bytearray(Path("a.png").read_bytes())
    struct.pack_into(">2I", png, 16, 10**6, 10**6)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    Path("a.png").write_bytes(png)

    for name in "a.nii a.hdr a.nii.gz a.nrrd b.nrrd a.mha b.mha a.tif a.png".split():
        expect_refusal(name, "truncated")
    for name in ("c.nrrd", "b.tif"):
        expect_refusal(name, "not enough memory")
