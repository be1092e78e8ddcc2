"""Runs the manual's MATLAB examples, and the rows of its table for MATLAB users, in Octave.

usage: octave_test.py VOXFILT SOURCE_DIR
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

VOXFILT, SOURCE = (Path(word).absolute() for word in sys.argv[1:3])

CPCORR_BEFORE = """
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
CPCORR_AFTER = """
assert(ok', [true true false]);
assert(adjusted(1:2, :), fixedPoints(1:2, :) + [3.3 -1.6], 0.05);
assert(adjusted(3, :), movingPoints(3, :));
"""


TABLE = """
function agree(expected, command, flags)
  raw = ' out.raw --size 40,30 --input-type float32 --byte-order little --quiet --force ';
  assert(system(['voxfilt ' command raw flags]), 0);
  file = fopen('out.raw'); found = fread(file, size(expected), 'single'); fclose(file);
  assert(found, expected, 1e-4);
end
A = double(A);
K = rand(3, 5);
dlmwrite('k.txt', K', 'precision', 15);
dlmwrite('turned.txt', rot90(K, 2)', 'precision', 15);
agree(imfilter(A, fspecial('average', 5), 'replicate'), 'mean in.raw', '--radius 2');
agree(stdfilt(A, ones(5), 'symmetric'), 'std in.raw', '--radius 2 --boundary reflect');
agree(imfilter(A, fspecial('gaussian', 7, 1.2), 'replicate'), 'gaussian in.raw', '--sigma 1.2 --radius 3');
agree(conv2(A, K), 'convolve in.raw k.txt', '--shape full');
agree(imfilter(A, K), 'convolve in.raw turned.txt', '');
"""


def example(page):
    text = (SOURCE / "docs" / page).read_text("utf-8")
    return "".join(re.findall(r"```matlab\n(.*?)```", text, re.S))


if not shutil.which("octave-cli"):
    print("skipped: there is no octave-cli")
    sys.exit(77)
script = [
    "try pkg load image; catch exit(77); end",
    CPCORR_BEFORE,
    example("cpcorr.md"),
    CPCORR_AFTER,
    example("migrating.md"),
    TABLE,
]
os.environ["PATH"] = f"{VOXFILT.parent}{os.pathsep}{os.environ['PATH']}"
os.environ["VOXFILT_BACKEND"] = "cpu"
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "manual.m").write_text("\n".join(script))
    status = subprocess.call(["octave-cli", "--norc", "manual.m"], cwd=folder)
sys.exit(status)
