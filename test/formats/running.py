"""What the checks share."""

import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import nrrd
import numpy as np

VOXFILT = os.path.abspath(sys.argv[1])
RAS_TO_LPS = np.diag([-1.0, -1, 1, 1])


def start(call, **options):
    return subprocess.run(
        [VOXFILT, *shlex.split(call)],
        capture_output=True,
        text=True,
        env=os.environ | {"VOXFILT_BACKEND": "cpu"},
        **options,
    )


def voxfilt(call):
    """Replaces its outputs, and returns its messages."""
    outcome = start(f"{call} --force")
    assert outcome.returncode == 0, (call, outcome.stderr)
    return outcome.stderr


def copy(source, result, flags=""):
    return voxfilt(f"median '{source}' '{result}' --radius 0 {flags}")


def expect_refusal(source, cause, result="refused.nrrd"):
    """Under a memory cap of 1 GB."""
    before = sorted(os.listdir())
    outcome = start(
        f"median '{source}' {result} --radius 1 --threads 2",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)),
    )
    assert outcome.returncode == 1, (source, outcome)
    assert outcome.stderr.startswith("voxfilt: cannot "), (source, outcome.stderr)
    assert cause in outcome.stderr, (source, outcome.stderr)
    assert f"{source}'" in outcome.stderr or f"{result}'" in outcome.stderr
    assert sorted(os.listdir()) == before


def seen(source):
    """The values that voxfilt reads, channels and then x first, and their NRRD header."""
    copy(source, "seen.nrrd")
    return nrrd.read("seen.nrrd")


def spacing_of(source):
    """In millimetres and seconds."""
    lines = start(f"info '{source}'").stdout.splitlines()
    line = next(line for line in lines if line.startswith("spacing:"))
    return np.array(line.split(":")[1].split("(")[0].split(","), float)


def tree(folder="."):
    """The bytes of each file in it, by name."""
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path): path.read_bytes() for path in files}


def steps_of(header):
    """A row for each axis of space or time."""
    steps = np.asarray(header["space directions"])
    return steps[~np.isnan(steps[:, 0])]


def affine_of(header):
    """From voxel indices to RAS millimetres."""
    affine = np.eye(4)
    affine[:3, :3] = steps_of(header)[:3, :3].T
    affine[:3, 3] = header["space origin"][:3]
    right, anterior = header.get("space", "left-posterior").split("-")[:2]
    signs = [1 if right == "right" else -1, 1 if anterior == "anterior" else -1, 1, 1]
    return np.diag(signs) @ affine


def noise(shape, dtype="int16"):
    return np.random.default_rng(shape).uniform(0, 127, shape).astype(dtype)


def expect_equal(actual, expected):
    assert np.shape(actual) == np.shape(expected), (
        np.shape(actual),
        np.shape(expected),
    )
    np.testing.assert_array_equal(actual, expected)


def expect_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=2e-6, atol=1e-7)
