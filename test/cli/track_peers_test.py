"""Uses `voxfilt track` from other programs.

usage: track_peers_test.py VOXFILT simpleitk|octave

SimpleITK warps a frame back by its field, and Octave runs the code in docs/cpcorr.md.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn


def skip(reason: object) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(77)


def warp_back_with_simpleitk(voxfilt: str) -> None:
    try:
        import numpy as np
        import SimpleITK as sitk
    except ImportError as missing:
        skip(missing)

    directions = {
        2: (0.6, -0.8, 0.8, 0.6),
        3: (0.6, 0, -0.8, 0.8, 0, 0.6, 0, -1, 0),
    }
    for axes, size in ((2, 96), (3, 40)):
        random = np.random.default_rng(axes)
        waves = random.uniform(-0.6, 0.6, (30, axes))
        places = np.indices((size,) * axes).T
        shift = np.array((1.3, -0.8, 0.5))[:axes]
        for name, source in (("ref", places), ("frame", (places - shift) / 1.02)):
            values = np.sin(source @ waves.T + np.arange(30)).sum(axis=-1)
            image = sitk.GetImageFromArray(values)
            image.SetSpacing((0.5, 0.8, 2)[:axes])
            image.SetOrigin((10, -20, 30)[:axes])
            image.SetDirection(directions[axes])
            sitk.WriteImage(image, f"{name}.nrrd")
        reference, frame = sitk.ReadImage("ref.nrrd"), sitk.ReadImage("frame.nrrd")

        for field in ("u.nrrd", "u.nhdr", "u.mha", "u.nii", "u.nii.gz"):
            flags = f"--grid 8 --radius 6 --search 4 --out out.csv --field {field}"
            call = [voxfilt, "track", "ref.nrrd", "frame.nrrd", *flags.split()]
            subprocess.run(call, check=True)
            transform = sitk.DisplacementFieldTransform(sitk.ReadImage(field))
            back = sitk.Resample(frame, reference, transform, sitk.sitkBSpline)
            inner = (slice(6, -6),) * axes
            expected = sitk.GetArrayFromImage(reference)[inner]
            error = np.std(sitk.GetArrayFromImage(back)[inner] - expected)
            assert error < 0.01 * np.std(expected), (axes, field, error)


OCTAVE_BEFORE = """
[x, y] = meshgrid(1:140, 1:120);
rand('seed', 1);
waves = 1.2 * rand(30, 2) - 0.6;
function image = pattern(x, y, waves)
  image = reshape(sum(sin([x(:) y(:)] * waves' + (1:30)), 2), size(x));
  image = uint16(32768 + 1000 * image);
end
fixed = pattern(x, y, waves);
moving = pattern(x - 3.3, y + 1.6, waves);
fixedPoints = [50 60; 90 45; 30 60];
movingPoints = fixedPoints + [2 -1];
"""

# One-based x = 30 lies one pixel too near the edge for a half-size of 15.
OCTAVE_AFTER = """
assert(ok', [true true false]);
assert(adjusted(1:2, :), fixedPoints(1:2, :) + [3.3 -1.6], 0.05);
assert(adjusted(3, :), movingPoints(3, :));
"""


def run_the_manual_in_octave(voxfilt: str) -> None:
    octave = shutil.which("octave-cli") or skip("there is no octave-cli")
    page = (Path(__file__).parents[2] / "docs" / "cpcorr.md").read_text()
    code = "".join(re.findall(r"```matlab\n(.*?)```", page, re.DOTALL))
    Path("manual.m").write_text(OCTAVE_BEFORE + code + OCTAVE_AFTER)
    os.environ["PATH"] = f"{Path(voxfilt).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run([octave, "--norc", "manual.m"], check=True)


if __name__ == "__main__":
    program = os.path.abspath(sys.argv[1])
    peers = {"simpleitk": warp_back_with_simpleitk, "octave": run_the_manual_in_octave}
    os.environ["VOXFILT_BACKEND"] = "cpu"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        peers[sys.argv[2]](program)
