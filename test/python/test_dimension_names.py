"""The names of a DataArray's dimensions decide what lies along what."""

import numpy as np
import pytest
from images import noise, speckle
from numpy.testing import assert_allclose, assert_array_equal

import voxfilt

xarray = pytest.importorskip("xarray")


def named(array, dims="zyx"):
    return xarray.DataArray(array, dims=dims and list(dims))


@pytest.mark.parametrize("dims", ["zyx", None])
@pytest.mark.parametrize("form", ["bare", "placed", "lazy"])
@pytest.mark.parametrize("turned", ["template", "mask", "template_mask"])
def test_a_template_and_masks_are_matched_by_name(rng, turned, form, dims):
    image = named(rng.random((9, 9, 9)), dims)
    if form == "placed":
        image = image.assign_coords({d: np.arange(9) * 2.0 for d in image.dims})
    template = image[2:5, 3:6, 1:5]
    given = {"template": template, "mask": image > 0.2, "template_mask": template > 0.1}
    plain = {name: each.values for name, each in given.items()}
    given[turned] = given[turned].transpose(*np.roll(image.dims, 1))
    if form == "lazy":
        pytest.importorskip("dask")
    result = voxfilt.ncc(image.chunk(5) if form == "lazy" else image, **given)
    assert_allclose(result, voxfilt.ncc(image.values, **plain), atol=1e-9)


def test_a_template_mask_lies_on_its_template(rng):
    image, template = rng.random((9, 9)), named(rng.random((4, 4)), "yx")
    inside = template > 0.2
    expected = voxfilt.ncc(image, template.values, template_mask=inside.values)
    assert_array_equal(voxfilt.ncc(image, template, template_mask=inside.T), expected)
    result = voxfilt.ncc(named(image, "yx"), template.T, template_mask=inside.values.T)
    assert_array_equal(result, expected)


def test_a_kernel_is_matched_by_name_or_else_by_position(rng):
    image, kernel = noise(rng), rng.random((3, 5))
    expected = voxfilt.convolve(image, kernel, axes=(1, 2))
    for dims, given, axes in [
        ("zyx", named(kernel, "yx").T, (1, 2)),
        ("zyx", named(kernel, "yx"), ("x", "y")),
        ("zyx", named(kernel, "vu"), ("y", "x")),
        (None, named(kernel, None), (1, 2)),
    ]:
        result = voxfilt.convolve(named(image, dims), given, axes=axes)
        assert_array_equal(result, expected)
    for dims in ("xu", "zx"):
        with pytest.raises(ValueError, match="would lie along another"):
            voxfilt.convolve(named(image), named(kernel, dims), axes=(1, 2))


def test_tracked_frames_are_matched_by_name(rng):
    image = named(speckle(rng, (60, 60)), "yx")
    frame = image.roll(y=2, x=-1)
    for deformed in (frame.T, xarray.concat([frame, frame], "time").T):
        tracks = voxfilt.track(image, deformed, points=[[30, 30]], radius=9, search=3)
        assert_allclose(tracks.displacement - (2, -1), 0, atol=1e-3)


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("name", ["band", "Channel", "c", "rgb", "color"])
def test_one_length_across_named_channels_asks_for_axes(rng, name, count):
    picture = named(noise(rng, (count, 8, 9)), (name, "y", "x"))
    with pytest.raises(ValueError, match=r"axes=\(1, 2\) for a picture"):
        voxfilt.mean(picture, 1)
    assert_array_equal(
        voxfilt.mean(picture, 1, axes=("y", "x")), voxfilt.mean(picture, (0, 1, 1))
    )
    for volume in (picture.values, picture.rename({name: "z"})):
        assert_array_equal(voxfilt.mean(volume, 1), voxfilt.mean(picture, (1, 1, 1)))


def test_an_axis_may_be_one_name(rng):
    image = named(noise(rng), ("time", "y", "x"))
    assert_array_equal(
        voxfilt.std(image, 1, axes="time"), voxfilt.std(image, (1, 0, 0))
    )
    with pytest.raises(ValueError, match="'z', but the image's dimensions are"):
        voxfilt.std(image, 1, axes="z")
    with pytest.raises(TypeError, match="whole number"):
        voxfilt.std(image.values, 1, axes="x")
