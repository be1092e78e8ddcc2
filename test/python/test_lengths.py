"""Units, spacings, and the axes that one length is for."""

import numpy as np
import pytest
from images import noise, speckle
from numpy.testing import assert_array_equal

import voxfilt
from voxfilt import Chain

FILTERS = ["mean", "std", "local_stats", "median", "gaussian"]


def function_and_chain(name):
    def chained(image, length, units=None, **options):
        return getattr(Chain(), name)(length, units=units)(image, **options)

    return getattr(voxfilt, name), chained


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("name", FILTERS)
def test_one_length_on_what_may_be_a_picture_asks_for_axes(rng, name, channels):
    picture = noise(rng, (8, 9, channels))
    for run in function_and_chain(name):
        with pytest.raises(ValueError, match=r"axes=\(0, 1\) for a picture"):
            run(picture, 1)
        assert_array_equal(run(picture, 1, axes=(0, 1)), run(picture, (1, 1, 0)))
        assert_array_equal(run(picture, 1, axes=(0, 1, 2)), run(picture, (1, 1, 1)))


def test_one_sigma_asks_for_axes_if_its_radius_reaches_the_colours(rng):
    picture = noise(rng, (8, 9, 3))
    with pytest.raises(ValueError, match="for a picture"):
        voxfilt.gaussian(picture, 1, radius=(2, 2, 2))
    assert_array_equal(
        voxfilt.gaussian(picture, 1, radius=(2, 2, 0)),
        voxfilt.gaussian(picture, 1, radius=2, axes=(0, 1)),
    )


def test_green_stays_green():
    green = np.zeros((8, 9, 3), np.uint8) + np.uint8([0, 255, 0])
    assert_array_equal(voxfilt.median(green, 1, axes=(0, 1)), green)
    for run in (voxfilt.convolve, voxfilt.ncc):
        with pytest.raises(ValueError, match="axes="):
            run(green, np.eye(3))


@pytest.mark.parametrize("name", FILTERS)
def test_a_spacing_needs_units(rng, name):
    image = noise(rng)
    for run in function_and_chain(name):
        with pytest.raises(ValueError, match="spacing= has no effect without units="):
            run(image, 2, spacing=(2, 1, 1))
        assert_array_equal(run(image, 2, units="voxels", spacing=5), run(image, 2))


def test_a_chains_spacing_serves_the_steps_that_have_units(rng):
    image = noise(rng)
    assert_array_equal(
        Chain().median(1).mean(2, units="um")(image, spacing=(2, 1, 0.5)),
        Chain().median(1).mean((1, 2, 4))(image),
    )
    with pytest.raises(ValueError, match="the steps have mm and um"):
        Chain().median(1, units="mm").mean(2, units="um")(image, spacing=1)


@pytest.mark.parametrize("units, count", [("mm", 1), ("um", 1e3), ("nm", 1e6)])
def test_a_spacing_is_in_the_lengths_units_and_an_images_in_mm(rng, units, count):
    array = noise(rng)
    expected = voxfilt.median(array, (1, 2, 4))
    assert_array_equal(
        voxfilt.median(array, 2, units=units, spacing=(2, 1, 0.5)), expected
    )
    sitk = pytest.importorskip("SimpleITK")
    image = sitk.GetImageFromArray(array)
    image.SetSpacing((0.5, 1, 2))
    result = voxfilt.median(image, 2 * count, units=units)
    assert_array_equal(sitk.GetArrayFromImage(result), expected)


def test_tracking_takes_units_too(rng):
    image = speckle(rng, (60, 70))
    expected = voxfilt.track(image, image, grid=10, radius=6, search=2)
    tracks = voxfilt.track(
        image, image, grid=500, radius=300, search=100, units="nm", spacing=50
    )
    assert_array_equal(tracks.points, expected.points)
    with pytest.raises(ValueError, match="without units="):
        voxfilt.track(image, image, grid=10, radius=6, spacing=50)


@pytest.mark.parametrize("name", FILTERS)
def test_a_length_that_rounds_to_nothing_warns_each_time(rng, name):
    image = noise(rng)
    for run in 2 * function_and_chain(name):
        with pytest.warns(voxfilt.VoxfiltWarning, match="a single voxel") as caught:
            run(image, 0.1, units="mm", spacing=1)
        assert caught[0].filename == __file__
    # Thick slices are meant to be left alone.
    run(image, 1, units="mm", spacing=(50, 1, 1))


def test_the_warning_names_a_chains_step_and_comes_before_dask_computes(rng):
    lazy = pytest.importorskip("dask.array").from_array(noise(rng), 5)
    with pytest.warns(voxfilt.VoxfiltWarning, match="step 2, std: .* single voxel"):
        Chain().median(1).std(0.4, units="mm")(lazy, spacing=1)


@pytest.mark.parametrize("name", FILTERS)
def test_a_window_that_is_long_only_across_a_single_slice_warns(rng, name):
    for run in function_and_chain(name):
        with pytest.warns(voxfilt.VoxfiltWarning, match="a single voxel"):
            run(noise(rng, (1, 9, 9)), 1, units="mm", spacing=(1, 50, 50))
