"""Every value differs by axis, so that a swapped order shows."""

from itertools import permutations

import numpy as np
import pytest
from images import BOUNDARIES, TYPES, assert_close, noise
from scipy import ndimage, signal
from skimage import feature, filters

import voxfilt

RADIUS = (1, 3, 2)
SIZE = (3, 7, 5)
SIGMA = (0.6, 1.7, 1.1)
BOUND = 2e-6 * 120


def edges(boundary):
    value = 17 if boundary == "constant" else 0
    return {"boundary": boundary, "value": value}, {"mode": boundary, "cval": value}


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_mean_and_std_are_scipys(rng, backend, boundary):
    image = noise(rng)
    ours, theirs = edges(boundary)
    exact = image.astype(float)
    mean = ndimage.uniform_filter(exact, SIZE, **theirs)
    variance = ndimage.uniform_filter(exact**2, SIZE, mode=boundary, cval=17**2)
    variance -= mean**2
    count = np.prod(SIZE)

    assert_close(voxfilt.mean(image, RADIUS, backend=backend, **ours), mean, BOUND)
    population = voxfilt.std(image, RADIUS, ddof=0, backend=backend, **ours)
    np.testing.assert_allclose(population, np.sqrt(variance), 1e-5, 1e-7 * 120)
    both = voxfilt.local_stats(image, RADIUS, backend=backend, **ours)
    assert_close(both[0], mean, BOUND)
    sample = np.sqrt(variance * count / (count - 1))
    np.testing.assert_allclose(both[1], sample, 1e-5, 1e-7 * 120)
    assert voxfilt.last_report().backend == backend


def test_crop_counts_the_voxels_inside(rng, backend):
    image = noise(rng)
    sums, counts = (
        ndimage.uniform_filter(each, SIZE, float, "constant")
        for each in (image, np.ones(image.shape))
    )
    result = voxfilt.mean(image, RADIUS, boundary="crop", backend=backend)
    assert_close(result, sums / counts, BOUND)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("dtype", TYPES)
def test_median_is_scipys(rng, backend, boundary, dtype):
    image = noise(rng, dtype=dtype)
    ours, theirs = edges(boundary)
    result = voxfilt.median(image, RADIUS, backend=backend, **ours)
    expected = ndimage.median_filter(image, SIZE, **theirs)
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_gaussian_is_scipys(rng, backend, boundary):
    image = noise(rng)
    ours, theirs = edges(boundary)
    for cut in ({}, {"truncate": 2.5}, {"radius": RADIUS}):
        result = voxfilt.gaussian(image, SIGMA, backend=backend, **ours, **cut)
        expected = ndimage.gaussian_filter(image, SIGMA, output=float, **theirs, **cut)
        assert_close(result, expected, BOUND)


def test_gaussian_and_median_are_scikit_images(rng, backend):
    image = noise(rng, (19, 26, 3), "uint8")
    blurred = filters.gaussian(image, (0.8, 2), channel_axis=-1, preserve_range=True)
    result = voxfilt.gaussian(image, (0.8, 2), axes=(0, 1), backend=backend)
    assert_close(result, blurred, BOUND)
    np.testing.assert_array_equal(
        voxfilt.median(image, (2, 1, 0), backend=backend),
        filters.median(image, np.ones((5, 3, 1))),
    )


def test_millimetres_follow_the_arrays_spacing(rng, backend):
    image, spacing = noise(rng), np.array([2.5, 0.5, 0.8])
    options = {"units": "mm", "spacing": spacing, "backend": backend}
    blurred = ndimage.gaussian_filter(image, 1.2 / spacing, 0, float, "nearest")
    assert_close(voxfilt.gaussian(image, 1.2, **options), blurred, BOUND)
    np.testing.assert_array_equal(
        voxfilt.median(image, 1.5, **options),
        ndimage.median_filter(image, SIZE, mode="nearest"),
    )


@pytest.mark.parametrize("method", ["auto", "direct", "fft"])
@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_convolution_is_scipys(rng, backend, boundary, method):
    image, kernel = noise(rng), rng.normal(size=(2, 5, 4))
    ours, theirs = edges(boundary)
    result = voxfilt.convolve(image, kernel, method=method, backend=backend, **ours)
    expected = ndimage.convolve(image, kernel, float, **theirs)
    assert_close(result, expected, 1e-5 * 120 * abs(kernel).sum())


@pytest.mark.parametrize("method", ["auto", "direct", "fft", "separable"])
@pytest.mark.parametrize("shape", ["full", "valid"])
def test_taps_are_their_outer_product(rng, backend, shape, method):
    image, taps = noise(rng), [[1, 2], None, [3, -1, 0, 5]]
    kernel = np.multiply.outer(taps[0], taps[2])[:, None] / 21
    result = voxfilt.convolve(
        image, taps=taps, shape=shape, method=method, normalize=True, backend=backend
    )
    expected = signal.convolve(image.astype(float), kernel, shape)
    assert_close(result, expected, 1e-5 * 120 * abs(kernel).sum())


@pytest.mark.parametrize("method", ["direct", "fft"])
def test_ncc_is_scikit_images(rng, backend, method):
    image = noise(rng)
    template = image[2:5, 3:10, 11:16]
    scores, peaks = voxfilt.ncc(
        image, template, method=method, peaks=3, backend=backend
    )
    expected = feature.match_template(image.astype(float), template.astype(float))
    assert_close(scores, expected, 2e-5)
    assert_close(peaks.position[0], np.array([2, 3, 11]), 0.2)
    assert peaks.score[0] == pytest.approx(1, abs=1e-5)
    assert len(peaks.score) == 3


def test_masked_voxels_do_not_count(rng, backend):
    image = noise(rng, (20, 31))
    template = image[4:11, 9:18].copy()
    mask, template_mask = np.ones(image.shape, bool), np.ones(template.shape, bool)
    image[5, 10:14], mask[5, 10:14] = 9999, False
    template[6, 2], template_mask[6, 2] = -9999, False
    scores = voxfilt.ncc(
        image, template, mask=mask, template_mask=template_mask, backend=backend
    )
    assert scores[4, 9] == pytest.approx(1, abs=1e-5)
    assert voxfilt.ncc(image, template, backend=backend)[4, 9] < 0.5


def test_a_chain_gives_what_its_steps_do(rng, backend):
    image, kernel = noise(rng, dtype="int16"), rng.random((2, 1, 3))
    chain = voxfilt.Chain().median(RADIUS).gaussian(SIGMA)
    chain = chain.convolve(kernel, shape="valid", normalize=True).local_stats((0, 1, 2))
    step = ndimage.median_filter(image, SIZE, mode="nearest")
    step = ndimage.gaussian_filter(step, SIGMA, 0, float, "nearest")
    step = signal.convolve(step, kernel / kernel.sum(), "valid")
    expected = voxfilt.local_stats(step, (0, 1, 2))
    for result, each in zip(chain(image, backend=backend), expected, strict=True):
        assert_close(result, each, 2e-5 * 120)


@pytest.mark.parametrize(
    ("size", "shape"),
    [((40, 30, 5), "full"), ((30, 1, 20), "full"), ((40, 30, 9), "valid")],
)
def test_a_chain_that_changes_which_axes_are_narrow_keeps_the_bits(
    rng, backend, size, shape
):
    image, kernel = rng.random(size), rng.random((4, 4, 4))
    how = {"shape": shape, "method": "direct"}
    chain = voxfilt.Chain().convolve(kernel, **how).gaussian(SIGMA)
    step = voxfilt.convolve(image, kernel, **how, backend=backend)
    expected = voxfilt.gaussian(step, SIGMA, backend=backend)
    assert np.array_equal(chain(image, backend=backend), expected)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("shape", ["same", "full"])
def test_a_chain_through_axes_of_one_voxel_keeps_the_bits(rng, backend, order, shape):
    image = rng.random((2, 20, 7)).transpose(order).copy().transpose(np.argsort(order))
    chain, expected = voxfilt.Chain(), image
    for size, own_shape in [
        ((2, 1, 7), "valid"),
        ((1, 3, 1), "same"),
        ((3, 2, 5), shape),
        ((2, 3, 3), "same"),
    ]:
        how = {"shape": own_shape, "method": "direct", "boundary": "nearest"}
        kernel = rng.random(size)
        chain = chain.convolve(kernel, **how)
        expected = voxfilt.convolve(expected, kernel, **how, backend=backend)
    assert np.array_equal(chain(image, backend=backend), expected)


def test_an_integer_result_is_rounded_and_saturates(backend):
    image = np.array([0.4, 0.6, -3, 300, np.nan], np.float32)
    with pytest.warns(voxfilt.VoxfiltWarning, match="NaN") as caught:
        result = voxfilt.mean(image, 0, output_type=np.uint8, backend=backend)
    assert result.tolist() == [0, 1, 0, 255, 0]
    assert caught[0].filename == __file__


@pytest.mark.parametrize("shape", [(2, 20, 20), (2, 16, 24)])
def test_a_mask_lies_on_the_image_whatever_the_order_of_axes(rng, backend, shape):
    image, template = rng.random(shape), rng.random((3, 5))
    shared = {"mask": rng.random(shape[1:]) > 0.3, "backend": backend}
    turned = voxfilt.ncc(image, template.T, axes=(2, 1), **shared)
    for scores, picture in zip(turned, image, strict=True):
        assert_close(scores, voxfilt.ncc(picture, template, **shared), 1e-5)
