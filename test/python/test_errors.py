"""A wrong call raises an error that names its cause."""

from array import array

import numpy as np
import pytest

import voxfilt
from voxfilt import Chain, convolve, gaussian, local_stats, mean, median, ncc, track

IMAGE = np.arange(6 * 8, dtype=np.float32).reshape(6, 8)
BATCH = np.zeros((3, 2, 6, 8), np.float32)
READ_ONLY = np.frombuffer(bytes(IMAGE.nbytes), np.float32).reshape(6, 8)


def blank(shape=IMAGE.shape, dtype=np.float32):
    return np.zeros(shape, dtype)


WRONG_TYPES = [
    ("keyword argument 'size'", lambda: median(IMAGE, size=3)),
    ("complex64", lambda: mean(blank(dtype=np.complex64), 1)),
    ("object", lambda: median(blank(dtype=object), 1)),
    ("list", lambda: mean([[1, 2]], 1)),
    ("NoneType", lambda: mean(None, 1)),
    ("str", lambda: mean("ct.nii", 1)),
    ("template has masked", lambda: ncc(IMAGE, np.ma.masked_less(IMAGE, 3))),
    ("peaks cannot", lambda: ncc(np.ma.masked_less(IMAGE, 3), IMAGE[:2], peaks=1)),
    ("masked array", lambda: mean(np.ma.masked_less(IMAGE, 3), 1, out=blank())),
    ("radius is '2mm'", lambda: mean(IMAGE, "2mm")),
    (r"radius is \{0: 2", lambda: mean(IMAGE, {0: 2, 1: 2})),
    (r"radius is \{1, 2", lambda: mean(IMAGE, {2, 1})),
    ("of type array.array", lambda: mean(array("f", [1, 2]), 1)),
    ("strain_form=", lambda: track(IMAGE, IMAGE, grid=2, strain="green")),
    ("percent is None", lambda: voxfilt.percentile(IMAGE, None, 1)),
    ("threshold", lambda: voxfilt.despeckle(IMAGE, 1)),
    ("mask is of type str", lambda: mean(IMAGE, 1, mask="roi.nii")),
    (r"outside is \[1", lambda: mean(IMAGE, 1, mask=IMAGE, outside=[1])),
    ("'window'", lambda: gaussian(IMAGE, 1, window="ball")),
    ("output_type is int64", lambda: mean(IMAGE, 1, output_type=int)),
    ("'mode'", lambda: mean(IMAGE, 1, mode="reflect")),
    ("threads is 1.5", lambda: mean(IMAGE, 1, threads=1.5)),
    ("progress", lambda: mean(IMAGE, 1, progress=True)),
    ("out is float64", lambda: mean(IMAGE, 1, out=blank(dtype=float))),
    ("out is of type list", lambda: mean(IMAGE, 1, out=[])),
    ("out must be a tuple of 2", lambda: local_stats(IMAGE, 1, out=blank())),
    ("kernel is of type complex", lambda: convolve(IMAGE, [[1j]])),
    ("grid or points", lambda: track(IMAGE, IMAGE)),
]

WRONG_VALUES = [
    (r"shape \(0, 3\)", lambda: mean(blank((0, 3)), 1)),
    (r"shape \(\)", lambda: mean(blank(()), 1)),
    ("4 axes.*axes=", lambda: mean(BATCH, 1)),
    ("radius has 3 values", lambda: mean(IMAGE, (1, 2, 3))),
    ("radius along axis 0", lambda: mean(IMAGE, (-1, 2))),
    ("radius along axis 1", lambda: mean(IMAGE, (1, 2.5))),
    (r"^the radius is negative \(-1\)", lambda: mean(IMAGE, -1)),
    ("^the radius is 2.5; in voxels", lambda: mean(IMAGE, 2.5)),
    (
        r"^the sigma is negative \(-1\)",
        lambda: gaussian(IMAGE, -1, units="um", spacing=2),
    ),
    (r"^the radius is negative \(-1\)", lambda: track(IMAGE, IMAGE, grid=2, radius=-1)),
    ("radius", lambda: mean(IMAGE, 1e30)),
    ("sigma", lambda: gaussian(IMAGE, np.nan)),
    ("window", lambda: median(IMAGE, 5000)),
    ("axes is", lambda: mean(IMAGE, 1, axes=2)),
    ("axes is", lambda: mean(IMAGE, 1, axes=(0, 0))),
    ("spacing=", lambda: mean(IMAGE, 1, units="mm")),
    ("spacing", lambda: mean(IMAGE, 1, units="mm", spacing=(1, -1))),
    ("spacing", lambda: mean(IMAGE, 1, units="mm", spacing=(1, 0))),
    ("units is 'cm'", lambda: mean(IMAGE, 1, units="cm")),
    ("boundary is 'edge'", lambda: mean(IMAGE, 1, boundary="edge")),
    ("crop", lambda: convolve(IMAGE, [[1]], boundary="crop")),
    ("radius or footprint is required", lambda: mean(IMAGE, None)),
    ("either radius or footprint", lambda: median(IMAGE, 1, footprint=[[1]])),
    ("either window or footprint", lambda: mean(IMAGE, footprint=[[1]], window="ball")),
    ("units has no effect", lambda: mean(IMAGE, footprint=[[1]], units="mm")),
    ("window is 'disk'", lambda: median(IMAGE, 1, window="disk")),
    ("footprint.*along axis 1.*odd", lambda: median(IMAGE, footprint=np.ones((3, 2)))),
    ("footprint is empty", lambda: voxfilt.maximum(IMAGE, footprint=blank((3, 3)))),
    ("footprint has shape", lambda: voxfilt.minimum(IMAGE, footprint=[1, 1, 1])),
    ("ball", lambda: voxfilt.maximum(IMAGE, 3000, window="ball")),
    ("percent is 101", lambda: voxfilt.percentile(IMAGE, 101, 1)),
    ("percent is -1", lambda: voxfilt.percentile(IMAGE, -1, 1)),
    ("threshold is -1", lambda: voxfilt.despeckle(IMAGE, 1, threshold=-1)),
    ("which is 'hot'", lambda: voxfilt.despeckle(IMAGE, 1, threshold=1, which="hot")),
    ("nan is 'skip'", lambda: mean(IMAGE, 1, nan="skip")),
    ("outside is 'zero'.*number", lambda: mean(IMAGE, 1, mask=IMAGE, outside="zero")),
    ("outside has no effect without mask", lambda: gaussian(IMAGE, 1, outside=0)),
    ("the mask is True", lambda: mean(IMAGE, 1, mask=True)),
    (r"\(8, 6\), but the image \(6, 8\)", lambda: mean(IMAGE, 1, mask=IMAGE.T)),
    ("each of the 2 axes", lambda: mean(IMAGE, 1, mask=IMAGE[0])),
    ("different grids", lambda: mean(IMAGE, 1, mask=IMAGE[:1])),
    (
        "several sets of axes",
        lambda: mean(blank((2, 2, 5)), (0, 0, 1), mask=blank((2, 5))),
    ),
    (
        "value has no effect without boundary='constant'",
        lambda: mean(IMAGE, 1, value=3),
    ),
    ("ddof is 2", lambda: voxfilt.std(IMAGE, 1, ddof=2)),
    ("truncate", lambda: gaussian(IMAGE, 1, truncate=0)),
    ("backend is 'gpu'", lambda: mean(IMAGE, 1, backend="gpu")),
    ("threads is 0", lambda: mean(IMAGE, 1, threads=0)),
    ("gpu_memory", lambda: mean(IMAGE, 1, gpu_memory="lots")),
    (r"out has shape \(8, 6\)", lambda: mean(IMAGE, 1, out=blank((8, 6)))),
    ("out is read-only", lambda: mean(IMAGE, 1, out=READ_ONLY)),
    ("overlap", lambda: mean(IMAGE, 1, out=IMAGE)),
    ("overlap", lambda: mean(IMAGE, 1, out=IMAGE[::-1])),
    ("overlap", lambda: mean(BATCH[1:], 1, axes=(2, 3), out=BATCH[:-1])),
    ("overlap", lambda: local_stats(IMAGE, 1, out=[blank()] * 2)),
    ("kernel or taps", lambda: convolve(IMAGE)),
    ("kernel has shape", lambda: convolve(IMAGE, [1, 2, 1])),
    ("kernel is empty", lambda: convolve(IMAGE, [[]])),
    ("rows of the kernel", lambda: convolve(IMAGE, [[1, 2], [3]])),
    ("sum", lambda: convolve(IMAGE, [[1, -1]], normalize=True)),
    ("flat", lambda: ncc(IMAGE, np.ones((2, 2)))),
    ("along axis 0", lambda: ncc(IMAGE, IMAGE.T)),
    ("mask has shape", lambda: ncc(IMAGE, IMAGE[:2], mask=IMAGE.T)),
    ("value has no effect", lambda: ncc(IMAGE, IMAGE[:2], mask=IMAGE, value=3)),
    (r"axes is \(1,\)", lambda: ncc(IMAGE, [1, 2], mask=IMAGE, axes=1)),
    (r"axes is \(1,\)", lambda: mean(IMAGE, 1, spacing=(1, 2), axes=1)),
    ("peaks is 0", lambda: ncc(IMAGE, IMAGE[:2], peaks=0)),
    ("no steps", lambda: Chain()(IMAGE)),
    ("step 2, mean", lambda: Chain().median(1).mean((1, -1))(IMAGE)),
    ("wrap", lambda: Chain().mean(1).mean(1, boundary="wrap")(IMAGE)),
    (
        "deformed image has shape",
        lambda: track(IMAGE, IMAGE.T, points=[[3, 3]], radius=1),
    ),
    ("points has shape", lambda: track(IMAGE, IMAGE, points=[[1, 2, 3]])),
    ("no frames", lambda: track(IMAGE, [], points=[[3, 3]], radius=1)),
    ("2 or 3 axes", lambda: track(BATCH, BATCH, grid=5)),
]


def cases(kind, table):
    return [pytest.param(kind, *row, id=row[0]) for row in table]


@pytest.mark.parametrize(
    ("kind", "cause", "call"),
    cases(TypeError, WRONG_TYPES) + cases(ValueError, WRONG_VALUES),
)
def test_the_cause_is_named(kind, cause, call):
    with pytest.raises(kind, match=cause):
        call()
    assert IMAGE.ravel().tolist() == list(range(48))


def test_an_absent_gpu_is_an_error_and_no_fallback():
    with pytest.raises(voxfilt.UnavailableError, match="CUDA|GPU"):
        mean(IMAGE, 1, backend="cuda", devices=99)


def test_a_budget_too_small_is_a_memory_error(gpu):
    with pytest.raises(MemoryError, match="budget"):
        median(blank((200, 200, 200)), 40, backend="cuda", gpu_memory="1M")


@pytest.mark.filterwarnings("ignore:the mask is empty")
def test_no_mix_of_odd_arguments_crashes(rng):
    odd = [None, -1, 0, 1, 2.5, 2**70, 1e300, np.nan, np.inf, "1", b"", (), (1, 2)]
    odd += [[[1]], [None, 1], IMAGE, IMAGE[0], IMAGE[:2, :3], object(), True, {}]
    shared = "units boundary value output_type out axes spacing threads devices"
    keywords = {
        mean: shared + " window footprint mask outside nan",
        median: shared + " window footprint mask outside nan",
        gaussian: shared + " truncate radius max_error max_kernel_width",
        convolve: shared + " shape normalize",
        ncc: shared + " mask template_mask min_overlap min_overlap_voxels peaks",
        track: "points guesses radius search round min_score passes strain_neighbours",
    }
    outcomes = set()
    for function, names in keywords.items():
        usual = {convolve: IMAGE[:2, :3], ncc: IMAGE[:2, :3], track: IMAGE}
        for _ in range(400):
            chosen = rng.choice(names.split(), rng.integers(0, 3)).tolist()
            given = {name: odd[rng.integers(len(odd))] for name in chosen}
            if function is track:
                given = {"points": [[3, 3]], "radius": 1, "strain": True, **given}
            second = usual.get(function, 1) if chosen else odd[rng.integers(len(odd))]
            if "out" in given and isinstance(given["out"], np.ndarray):
                given["out"] = given["out"].copy()
            try:
                function(IMAGE, second, backend="cpu", **given)
                outcomes.add(None)
            except (TypeError, ValueError) as error:
                outcomes.add(type(error))
    assert outcomes == {None, TypeError, ValueError}
