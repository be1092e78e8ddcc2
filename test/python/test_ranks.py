"""The rank filters, balls and footprints."""

import definitions
import numpy as np
import pytest
from images import BOUNDARIES, MORE_TYPES, TYPES, assert_close, noise, of_more_type
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxfilt

RANKS = {
    "median": {},
    "percentile": {"percent": 30},
    "minimum": {},
    "maximum": {},
    "opening": {},
    "closing": {},
    "despeckle": {"threshold": 0.5},
}


def windows(rng):
    """Our keywords, and SciPy's footprint."""
    lopsided = rng.random((3, 5, 7)) > 0.6
    return [
        ({"radius": (1, 0, 2)}, definitions.box((1, 0, 2))),
        ({"radius": 2, "window": "ball"}, definitions.ball((2, 2, 2))),
        ({"radius": (0, 4, 3), "window": "ball"}, definitions.ball((0, 4, 3))),
        ({"footprint": np.where(lopsided, 0.5, -1)}, lopsided),
    ]


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_ranks_equal_scipys(rng, backend, boundary, dtype):
    image, value = noise(rng, dtype=dtype), 50 * (boundary == "constant")
    for window, footprint in windows(rng):
        ours = {"boundary": boundary, "value": value, "backend": backend, **window}
        theirs = {"mode": boundary, "cval": value, "footprint": footprint}
        for percent in (0, 10, 33.3, 75, 99.9, 100):
            assert_array_equal(
                voxfilt.percentile(image, percent, **ours),
                ndimage.percentile_filter(image, percent, **theirs),
                strict=True,
            )
        least = ndimage.minimum_filter(image, **theirs)
        most = ndimage.maximum_filter(image, **theirs)
        mirrored = theirs | {"footprint": np.flip(footprint)}
        for function, expected in [
            (voxfilt.median, ndimage.median_filter(image, **theirs)),
            (voxfilt.minimum, least),
            (voxfilt.maximum, most),
            (voxfilt.opening, ndimage.grey_opening(image, **theirs)),
            (voxfilt.closing, ndimage.minimum_filter(most, **mirrored)),
        ]:
            assert_array_equal(function(image, **ours), expected, strict=True)


@pytest.mark.parametrize("boundary", ["reflect", "crop"])
def test_means_and_medians_in_any_window(rng, backend, boundary):
    image = noise(rng, (4, 7, 9))
    for window, footprint in windows(rng):
        how = {"boundary": boundary, "backend": backend, **window}
        for result, statistic in [
            (voxfilt.mean(image, **how), definitions.mean_of),
            (voxfilt.std(image, **how), definitions.std_of),
            (voxfilt.local_stats(image, **how)[1], definitions.std_of),
            (voxfilt.median(image, **how), definitions.percentile_of(50)),
        ]:
            expected = definitions.filtered(
                image, footprint, statistic, boundary=boundary
            )
            assert_close(result, expected, 1e-3)


@pytest.mark.parametrize("dtype", TYPES)
def test_despeckle_replaces_only_what_is_further_than_the_threshold(
    rng, backend, dtype
):
    image = noise(rng).round().astype(dtype)
    median = ndimage.median_filter(image, 3, mode="nearest")
    excess = image.astype(float) - median
    for which, far in [("both", abs(excess)), ("bright", excess), ("dark", -excess)]:
        result = voxfilt.despeckle(image, 1, threshold=20, which=which, backend=backend)
        assert_array_equal(result, np.where(far > 20, median, image), strict=True)


def test_true_and_false_differ_by_1(rng):
    image = rng.random((9, 12)) > 0.5
    for threshold, expected in [(0.9, voxfilt.median(image, 1)), (1, image)]:
        result = voxfilt.despeckle(image, 1, threshold=threshold)
        assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("case", MORE_TYPES)
def test_each_rank_keeps_any_type(rng, backend, case):
    image = of_more_type(rng, case)
    for name, own in RANKS.items():
        how = {"radius": 1, "window": "ball", "backend": backend, **own}
        expected = getattr(voxfilt, name)(image.astype(float), **how)
        result = getattr(voxfilt, name)(image, **how)
        assert_array_equal(result, expected.astype(image.dtype), strict=True)


def test_a_footprint_follows_the_axes_and_the_layout(rng):
    image, footprint = noise(rng), rng.random((3, 5)) > 0.5
    expected = ndimage.maximum_filter(image, None, footprint[:, None], mode="nearest")
    for each in (image, np.asfortranarray(image)):
        for given, axes in [(footprint, (0, 2)), (footprint.T.tolist(), (2, 0))]:
            assert_array_equal(
                voxfilt.maximum(each, footprint=given, axes=axes), expected
            )


def test_a_ball_in_millimetres_is_round_in_space(rng):
    image = noise(rng)
    assert_array_equal(
        voxfilt.minimum(image, 2, window="ball", units="mm", spacing=(2, 1, 0.5)),
        voxfilt.minimum(image, footprint=definitions.ball((1, 2, 4))),
    )


@pytest.mark.parametrize("name", RANKS)
def test_chains_and_chunks_give_what_single_calls_do(rng, backend, name):
    da = pytest.importorskip("dask.array")
    image, function = noise(rng, dtype="int16"), getattr(voxfilt, name)
    lazy = da.from_array(image, (5, 14, 8))
    for window, _ in windows(rng)[1::2]:
        how = window | RANKS[name]
        for boundary in ("wrap", "crop"):
            result = function(lazy, **how, boundary=boundary, backend=backend)
            expected = function(image, **how, boundary=boundary)
            assert_array_equal(result.compute(), expected, strict=True)
        chain = getattr(voxfilt.Chain().median(1), name)(**how)
        expected = function(voxfilt.median(image, 1), **how)
        for each in (image, lazy):
            assert_array_equal(np.asarray(chain(each, backend=backend)), expected)
