"""Holds our TIFFs and despeckle against ImageJ itself, from Debian's libij-java."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import nrrd
import numpy as np
import tifffile
from PIL import Image
from running import copy, expect_close, expect_equal, noise, voxfilt

JAR = "/usr/share/java/ij.jar"
if not os.path.exists(JAR) or not shutil.which("xvfb-run"):
    raise ModuleNotFoundError("ImageJ", name="ImageJ")

# A line for each file: its sizes, calibration and last label, and then its values.
MACRO = """
names = split(getArgument(), ",");
for (i = 0; i < names.length; i++) {
  open(names[i]);
  if (bitDepth() == 24) run("Make Composite");
  getDimensions(w, h, c, z, t);
  if (c > 1 && !is("composite")) print("its channels are no composite");
  getVoxelSize(dx, dy, dz, unit);
  line = "" + t + " " + z + " " + c + " " + h + " " + w + "|";
  line += d2s(dx, -8) + " " + d2s(dy, -8) + " " + d2s(dz, -8) + "|" + unit + "|";
  values = "";
  for (s = 1; s <= nSlices; s++) {
    setSlice(s);
    for (y = 0; y < h; y++)
      for (x = 0; x < w; x++) values += " " + d2s(getValue(x, y), 5);
  }
  print(line + getMetadata("Label") + "|" + values);
}
"""


# Its footprint is what its maximum makes of one bright pixel.
OUTLIERS = """
names = split(getArgument(), ",");
for (i = 0; i < names.length; i++) {
  words = split(File.getName(names[i]), "_");
  open(names[i]);
  run("Remove Outliers...", "radius=" + words[0] + " threshold=20 which=" + words[1]);
  saveAs("Tiff", names[i] + "_clean.tif");
  newImage("dot", "8-bit black", 15, 15, 1);
  setPixel(7, 7, 1);
  run("Maximum...", "radius=" + words[0]);
  saveAs("Tiff", names[i] + "_footprint.tif");
}
"""


def run_macro(macro, names):
    """Returns the lines that it prints."""
    Path("tell.ijm").write_text(macro)
    files = ",".join(os.path.abspath(name) for name in names)
    java = ["xvfb-run", "-a", "java", f"-Duser.home={os.getcwd()}", "-cp", JAR]
    call = [*java, "ij.ImageJ", "-batch", os.path.abspath("tell.ijm"), files]
    return subprocess.check_output(call, text=True, timeout=200).splitlines()


def opened(*names):
    """For each file its values as TZCYX, spacing, unit and last label."""
    lines = run_macro(MACRO, names)
    assert len(lines) == len(names), lines
    for line in lines:
        shape, spacing, unit, label, values = line.split("|")
        values = np.array(values.split(), float).reshape(np.array(shape.split(), int))
        yield values, np.array(spacing.split(), float), unit, label


def check_types_and_calibration():
    expected = {}
    header = {"space": "LPS", "space directions": np.diag([0.4, 0.7, 2.5])}
    for dtype in ("uint8", "uint16", "int16", "int32", "float32"):
        values = (noise((4, 5, 6)) - (0 if "u" in dtype else 50)).astype(dtype)
        nrrd.write("in.nrrd", values.T, header)
        for flags in ("", "--compress"):
            assert copy("in.nrrd", f"{dtype}{flags}.tif", flags) == ""
            expected[f"{dtype}{flags}.tif"] = values
    results = zip(expected.values(), opened(*expected), strict=True)
    for values, (actual, spacing, unit, _) in results:
        expect_equal(actual, values[None, :, None])
        expect_close(spacing, [0.04, 0.07, 0.25])
        assert unit == "cm"
    for dtype in ("float64", "int8"):
        assert "ImageJ" in copy("in.nrrd", "out.tif", f"--output-type {dtype}")


def check_hyperstacks_and_colour():
    values = noise((2, 4, 3, 5, 6), "uint16")
    labels = [f"p{index}" for index in range(24)]
    facts = {"axes": "TZCYX", "spacing": 2.5, "unit": "nm", "Labels": labels}
    tifffile.imwrite("in.tif", values, imagej=True, resolution=(4, 5), metadata=facts)
    voxfilt("mean in.tif hyper.tif --radius 0")
    copy("in.tif", "hyper.ome.tif")
    colour = noise((5, 6, 3), "uint8")
    Image.fromarray(colour).save("rgb.tif")
    names = [f"{dtype}.tif" for dtype in ("uint8", "uint16", "float32")]
    for name in names:
        voxfilt(f"mean rgb.tif {name} --radius 0 --output-type {name[:-4]}")
    hyper, ome, *pictures = opened("hyper.tif", "hyper.ome.tif", *names)
    expect_equal(hyper[0], values)
    expect_close(hyper[1], [0.25, 0.2, 2.5])
    assert hyper[2:] == ("nm", "p23")
    expect_equal(ome[0].ravel(), values.ravel())
    expect_close(ome[1][:2] * (1e7 if ome[2] == "cm" else 1e3), [0.25, 0.2])
    for picture in pictures:
        expect_equal(picture[0][0, 0], np.moveaxis(colour, 2, 0))


def check_stacks_of_rgb():
    values = noise((5, 4, 6, 3), "uint8")
    for dtype in ("uint8", "uint16"):
        tifffile.imwrite("in.tif", values.astype(dtype))
        copy("in.tif", f"{dtype}.tif")
    for actual, *_ in opened("uint8.tif", "uint16.tif"):
        expect_equal(actual[0], np.moveaxis(values, 3, 1))


def check_despeckle_equals_remove_outliers():
    cases = itertools.product(
        (1, 2, 2.5, 5), ("Bright", "Dark"), ("uint8", "uint16", "float32")
    )
    names = ["_".join(map(str, case)) + "_.tif" for case in cases]
    for name in names:
        tifffile.imwrite(name, noise((37, 43), name.split("_")[2]))
    assert run_macro(OUTLIERS, names) == []
    for name in names:
        flags = f"--threshold 20 --which {name.split('_')[1]}"
        voxfilt(f"despeckle {name} out.tif --footprint {name}_footprint.tif {flags}")
        expected = tifffile.imread(f"{name}_clean.tif")
        assert np.any(expected != tifffile.imread(name))
        expect_equal(tifffile.imread("out.tif"), expected)
    y, x = np.ogrid[-7:8, -7:8]
    circle = tifffile.imread("5_Dark_uint8_.tif_footprint.tif")
    expect_equal(circle, x**2 + y**2 <= 5**2 + 1)
