"""The command line and the Slicer module give the physical strain of a tilted scan.

usage: sheared_strain_test.py VOXFILT SLICER_MODULE
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

# The columns are a voxel's steps. The slices move sideways as they rise.
STEPS = np.array([[1, 0, 0], [0, 1, 0.6], [0, 0, 0.8]]) * (0.5, 0.6, 0.9)
STRAIN = np.array([[0.02, 0.004, -0.006], [0.004, -0.01, 0.008], [-0.006, 0.008, 0.03]])
SIZE = 40


def save(name: str, stretch: np.ndarray) -> None:
    places = np.indices((SIZE,) * 3).T - SIZE / 2
    source = places @ (np.linalg.inv(stretch @ STEPS) @ STEPS).T
    waves = np.random.default_rng(1).uniform(-0.6, 0.6, (30, 3))
    values = np.sin(source @ waves.T + np.arange(30)).sum(axis=-1)
    directions = " ".join(f"({x},{y},{z})" for x, y, z in STEPS.T)
    header = (
        f"NRRD0004\ntype: float\ndimension: 3\nspace: left-posterior-superior\nsizes: {SIZE} {SIZE} {SIZE}\n"
        f"space directions: {directions}\nspace origin: (0,0,0)\nendian: little\nencoding: raw\n\n"
    )
    Path(name).write_bytes(header.encode() + values.astype("<f4").tobytes())


def check(program: list[str], table: str) -> None:
    flags = f"--grid 6 --radius 6 --search 3 --strain --out {table} ref.nrrd frame.nrrd"
    outcome = subprocess.run([*program, *flags.split()], capture_output=True, text=True)
    assert (outcome.returncode, outcome.stderr) == (0, ""), outcome.stderr
    rows = np.genfromtxt(table, delimiter=",", names=True)
    for name in ("exx", "eyy", "ezz", "exy", "exz", "eyz"):
        expected = STRAIN["xyz".index(name[1]), "xyz".index(name[2])]
        np.testing.assert_allclose(rows[name], expected, atol=3e-4, err_msg=name)


if __name__ == "__main__":
    voxfilt, module = (os.path.abspath(word) for word in sys.argv[1:])
    os.environ["VOXFILT_BACKEND"] = "cpu"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        save("ref.nrrd", np.eye(3))
        save("frame.nrrd", np.eye(3) + STRAIN)
        check([voxfilt, "track"], "typed.csv")
        check([module], "slicer.csv")
