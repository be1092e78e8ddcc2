"""The Gaussian's derivatives and its recursive form, against SciPy and SimpleITK."""

import numpy as np
import pytest
from images import BOUNDARIES, assert_close, noise

import voxfilt
from voxfilt import Chain, gaussian, gradient_magnitude, laplace

ndimage = pytest.importorskip("scipy.ndimage")

SIGMA = (1.5, 2.25, 1.8)
# SciPy's taps are not corrected, which from a sigma of 1.5 costs 1e-3 of the largest value.
NEAR_SCIPY = 0.12


def stripes(rng):
    """Its derivatives are far above the bound, and differ by axis."""
    z, y, x = np.indices((9, 14, 23))
    return (noise(rng) / 2 + 30 + 30 * np.sin(z / 2 + y / 3 - x / 4)).astype("float32")


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_they_agree_with_scipy(rng, backend, boundary):
    image = stripes(rng)
    how = {"boundary": boundary, "backend": backend}
    for turned in (image, np.asfortranarray(image)):
        for order in ((1, 0, 0), (0, 2, 0), (0, 1, 2), 1):
            expected = ndimage.gaussian_filter(image, SIGMA, order, mode=boundary)
            assert_close(
                gaussian(turned, SIGMA, order=order, **how), expected, NEAR_SCIPY
            )
        for ours, theirs in (
            (gradient_magnitude, ndimage.gaussian_gradient_magnitude),
            (laplace, ndimage.gaussian_laplace),
        ):
            expected = theirs(image, SIGMA, mode=boundary)
            assert_close(ours(turned, SIGMA, **how), expected, NEAR_SCIPY)


def test_they_are_per_unit_of_the_spacing_and_may_be_normalized():
    spacing, sigma, inner = (2.0, 0.5), (3.0, 0.4), np.s_[7:-7, 7:-7]
    y, x = np.indices((20, 24)) * np.reshape(spacing, (2, 1, 1))
    image = 3 * y + x**2
    how = {"sigma": sigma, "units": "um", "spacing": spacing}
    for result, expected in (
        (gaussian(image, order=(1, 0), **how), 3),
        (gaussian(image, order=(1, 0), scale_normalize=True, **how), 9),
        (gaussian(image, (1.5, 0.8), order=(1, 0)), 6),
        (laplace(image, **how), 2),
        (laplace(image, scale_normalize=True, **how), 2 * 0.4**2),
        (gradient_magnitude(image, **how), np.hypot(3, 2 * x)[inner]),
    ):
        np.testing.assert_allclose(result[inner], expected, 1e-9)


@pytest.mark.parametrize("function", [gaussian, gradient_magnitude, laplace])
def test_fwhm_is_another_way_to_say_sigma(rng, function):
    image, fwhm = noise(rng), np.multiply(SIGMA, np.sqrt(8 * np.log(2)))
    assert_close(function(image, fwhm=fwhm), function(image, SIGMA), 1e-4)


def test_axes_without_a_sigma_are_a_batch(rng):
    image = noise(rng, (2, 5, 14, 23))
    for function, order in ((gaussian, {"order": (0, 1)}), (laplace, {})):
        expected = [
            [function(each, (1, 2), **order) for each in item] for item in image
        ]
        result = function(image, (1, 2), axes=(2, 3), **order)
        assert_close(result, np.array(expected), 1e-4)


def test_the_recursive_form_is_simpleitks_on_an_oblique_grid(rng, backend):
    sitk = pytest.importorskip("SimpleITK")
    image = sitk.GetImageFromArray(stripes(rng))
    image.SetSpacing((0.7, 0.9, 1.6))
    image.SetDirection(sitk.VersorTransform((1, -2, 3), 2.2).GetMatrix())
    image.SetMetaData("0028|1054", "HU")
    how = {"units": "mm", "form": "recursive", "backend": backend}
    for result, stock in (
        (gaussian(image, SIGMA, **how), sitk.SmoothingRecursiveGaussian(image, SIGMA)),
        (
            gradient_magnitude(image, 2, **how),
            sitk.GradientMagnitudeRecursiveGaussian(image, 2),
        ),
        (
            laplace(image, 2, scale_normalize=True, **how),
            sitk.LaplacianRecursiveGaussian(image, 2, True),
        ),
    ):
        assert result.IsSameImageGeometryAs(stock)
        expected = sitk.GetArrayFromImage(stock)
        assert_close(sitk.GetArrayFromImage(result), expected, 1e-4 * np.ptp(expected))


def test_a_derivative_loses_the_images_units(rng):
    xarray = pytest.importorskip("xarray")
    image = xarray.DataArray(noise(rng), attrs={"units": "K", "valid_range": (0, 120)})
    assert gaussian(image, 1, order=(0, 0, 0)).attrs == image.attrs
    assert gaussian(image, 1, order=(0, 0, 1)).attrs == laplace(image, 1).attrs == {}


@pytest.mark.parametrize("form", ["sampled", "recursive"])
def test_chains_and_dask_give_the_same(rng, form):
    da = pytest.importorskip("dask.array")
    image, how = noise(rng, (40, 50)), {"form": form}
    chain = (
        Chain()
        .gaussian(fwhm=(2, 1), order=(0, 1), **how)
        .gradient_magnitude(0.7, **how)
        .laplace(0.6, **how)
    )
    expected = voxfilt.gaussian(image, fwhm=(2, 1), order=(0, 1), **how)
    expected = laplace(gradient_magnitude(expected, 0.7, **how), 0.6, **how)
    for result in (chain(image), chain(da.from_array(image, (20, 25))).compute()):
        assert_close(result, expected, 1e-4 * np.ptp(expected))


@pytest.mark.parametrize(
    "cause, keywords",
    [
        ("either sigma or fwhm", {"sigma": 1, "fwhm": 2}),
        ("sigma or fwhm is required", {}),
        ("order is 3", {"sigma": 1, "order": 3}),
        ("order.* 3", {"sigma": 1, "order": (0, 3, 0)}),
        ("order is 0.5", {"sigma": 1, "order": 0.5}),
        ("order has 2 values", {"sigma": 1, "order": (0, 1)}),
        ("axis 0", {"sigma": (0, 1, 1), "order": (1, 0, 0)}),
        ("mask", {"sigma": 1, "order": 1, "mask": np.ones((9, 14, 23))}),
        ("recursive", {"sigma": 1, "form": "recursive", "nan": "omit"}),
    ],
)
def test_the_cause_is_named(rng, cause, keywords):
    with pytest.raises(ValueError, match=cause):
        gaussian(noise(rng), **keywords)


def test_an_order_along_a_batch_is_not_passed_over(rng):
    with pytest.raises(ValueError, match="4 axes"):
        gaussian(noise(rng, (5, 5, 6, 7)), (0, 1, 1, 1), order=(1, 0, 0, 0))
