"""The axes that are not filtered go to the core together."""

from itertools import pairwise

import numpy as np
import pytest
from images import LAYOUTS_OF_BATCHES, assert_close, count_runs, noise
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxfilt


def window(image, axes, width):
    return [width if axis in axes else 1 for axis in range(image.ndim)]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("layout", LAYOUTS_OF_BATCHES)
def test_a_batch_is_one_run_and_keeps_its_order(rng, backend, layout, order):
    shape, axes = LAYOUTS_OF_BATCHES[layout]
    image = np.asarray(noise(rng, shape, "int16"), order=order)
    result, runs = count_runs(voxfilt.median, image, 1, axes=axes, backend=backend)
    assert runs == 1 and result.strides == image.strides
    assert_array_equal(
        result, ndimage.median_filter(image, window(image, axes, 3), mode="nearest")
    )
    kernel = rng.random([3] * len(axes))
    result, runs = count_runs(
        voxfilt.convolve, image, kernel, axes=axes, backend=backend
    )
    spread = kernel.reshape(window(image, axes, 3))
    assert runs == 1
    assert_close(
        result,
        ndimage.convolve(image, spread, float, "constant"),
        1e-5 * 120 * kernel.sum(),
    )


@pytest.mark.parametrize(
    "shape, cut, axes, expected",
    [
        ((3, 5, 8, 9, 10), np.s_[:, :4], (2, 3, 4), 3),
        ((4, 8, 9, 10, 3), np.s_[...], (1, 2, 3), 4),
        ((3, 4, 8, 9, 10), np.s_[:, ::2], (2, 3, 4), 1),
        ((3, 4, 8, 9, 10), np.s_[::-1, ::-1], (2, 3, 4), 1),
        ((3, 4, 8, 9, 10), np.s_[::-1], (2, 3, 4), 3),
    ],
    ids=["a gap", "both ends", "steps", "reversed", "one reversed"],
)
def test_only_axes_that_cannot_merge_are_looped_over(
    rng, backend, shape, cut, axes, expected
):
    image = noise(rng, shape)[cut]
    result, runs = count_runs(voxfilt.median, image, 1, axes=axes, backend=backend)
    assert runs == expected
    assert_array_equal(
        result, ndimage.median_filter(image, window(image, axes, 3), mode="nearest")
    )


def test_an_output_with_gaps_keeps_axes_apart(rng, backend):
    image, canvas = noise(rng, (2, 3, 8, 9, 10)), np.full((2, 4, 8, 9, 10), -1, "f")
    how = {"axes": (2, 3, 4), "backend": backend}
    _, runs = count_runs(voxfilt.median, image, 1, out=canvas[:, :3], **how)
    assert runs == 2 and (canvas[:, 3] == -1).all()
    assert_array_equal(canvas[:, :3], voxfilt.median(image, 1, **how))


def test_an_output_that_overlaps_another_run_is_refused(rng):
    stack = noise(rng, (5, 8, 9, 10, 3))
    before = stack.copy()
    with pytest.raises(ValueError, match="overlap"):
        voxfilt.median(stack[:-1], 1, axes=(1, 2, 3), out=stack[1:])
    assert_array_equal(stack, before)


def test_a_chain_on_time_points_gives_what_its_steps_do(rng, backend):
    image, sigmas = noise(rng, (9, 10, 12)), [(1, 2, 0), (1, 0, 0), (0, 1, 1)]
    for first, second in pairwise(sigmas):
        chain = voxfilt.Chain().gaussian(first).gaussian(second)
        between = voxfilt.gaussian(image, first, backend=backend)
        assert_array_equal(
            chain(image, backend=backend),
            voxfilt.gaussian(between, second, backend=backend),
        )


def test_a_template_that_is_thin_along_the_fastest_axis_has_peaks(rng):
    image = noise(rng)
    _, peaks = voxfilt.ncc(image, image[2:7, 3:9, 11:12], peaks=1)
    assert peaks.position.round().tolist() == [[2, 3, 11]]
