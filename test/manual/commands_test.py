"""Runs each voxfilt command of the manual's shell examples, on made-up files of the names that it reads.

usage: commands_test.py VOXFILT SOURCE_DIR
"""

import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

VOXFILT, SOURCE = (Path(word).absolute() for word in sys.argv[1:3])
ENVIRONMENT = os.environ | {"PATH": f"{VOXFILT.parent}:{os.environ['PATH']}"}
COMMAND = r"^(?:build/bin/)?(voxfilt (?!bench).*)"
VOLUMES = "recon/slice_{}.tif ct/ mr/ patient1/ before/ after/ scan.mhd huge.mhd stack.tif stack.nii brain.nrrd fixed.nii moved.nii"
PICTURES = "frame_1.tif frame_2.tif plate.tif photo.png chest.dcm"
SIZES = {
    "plate_0.png": (128, 96, 1),
    "plate_1.png": (128, 96, 1),
    "specimen.png": (128, 96, 1),
    **dict.fromkeys(VOLUMES.split(), (24, 24, 24)),
    **dict.fromkeys(PICTURES.split(), (96, 96, 1)),
    **dict.fromkeys(["marker.tif", "psf.tif"], (9, 9, 1)),
}


def run(line, folder):
    outcome = subprocess.run(
        line, shell=True, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert outcome.returncode == 0, (line, outcome.stderr)


def make_inputs(folder):
    noise = random.Random(1).randbytes(1580 * 1050 * 2)
    for name, (x, y, z) in SIZES.items():
        (folder / "noise").write_bytes(noise[: x * y * z])
        size = f"{x},{y},{z}".removesuffix(",1")
        raw = f"--size {size} --input-type uint8"
        run(f"voxfilt median noise {name} --radius 0 {raw}", folder)
    (folder / "xray.raw").write_bytes(noise)
    (folder / "my kernel.txt").write_text("1 2\n3 4\n")
    (folder / "points.csv").write_text("48,48\n")


def copy_inputs(line, inputs, folder):
    """Those that the line names, with their data files. A bare *.tif means the frames."""
    line = line.replace(" *.tif", " frame*.tif").replace("'", '" "')
    for word in shlex.split(line, comments=True):
        for pattern in (word.rstrip("/"), word.replace(".mhd", ".raw")):
            for path in inputs.glob(pattern):
                if not (folder / path.name).exists():
                    copy = shutil.copytree if path.is_dir() else shutil.copy
                    copy(path, folder / path.name)


def commands():
    for page in (SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))):
        for fence in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S):
            yield from re.findall(COMMAND, fence.replace("\\\n", " "), re.M)


with tempfile.TemporaryDirectory() as inputs:
    make_inputs(Path(inputs))
    lines = list(commands())
    assert lines
    for line in lines:
        print(line, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            copy_inputs(line, Path(inputs), Path(folder))
            before = os.listdir(folder)
            run(line, folder)
            assert line.startswith("voxfilt info") or len(os.listdir(folder)) > len(
                before
            )
