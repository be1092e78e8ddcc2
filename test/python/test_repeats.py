"""A repeated call skips its checks, so any change must be noticed."""

import tracemalloc

import numpy as np
import pytest
from images import noise
from numpy.testing import assert_array_equal

import voxfilt


def afresh(function, *arguments, **keywords):
    """A progress function makes a call one of its own."""
    return function(*arguments, **keywords, progress=lambda fraction: None)


def test_each_change_of_an_argument_or_the_image_counts(rng):
    cube, kernel, radius = noise(rng, (9, 9, 9)), rng.random((2, 3, 1)), [1, 2, 0]
    images = [cube, cube.T, cube.view("int32"), cube[1:], cube.astype(">f4"), -cube]
    calls = [
        (voxfilt.mean, radius, {}),
        (voxfilt.std, radius, {}),
        (voxfilt.std, radius, {"ddof": 0}),
        (voxfilt.mean, radius, {"axes": (2, 1, 0)}),
        (voxfilt.mean, radius, {"output_type": np.float64}),
        (voxfilt.local_stats, np.int64(1), {}),
        (voxfilt.local_stats, np.int64(2), {}),
        (voxfilt.convolve, kernel, {}),
        (voxfilt.convolve, kernel.reshape(3, 2, 1), {}),
        (voxfilt.convolve, kernel.T, {}),
        (voxfilt.convolve, kernel.astype("f").view("i"), {}),
        (voxfilt.convolve, kernel.astype("f"), {}),
    ]
    cases = [(image, *call) for image in images[:2] for call in calls]
    cases += [(image, *calls[0]) for image in images]
    for _ in range(3):
        for image, function, second, keywords in cases:
            for _ in range(2):
                expected = afresh(function, image, second, **keywords)
                assert_array_equal(
                    function(image, second, **keywords), expected, strict=True
                )
        radius[2] += 1
        kernel[0, 0] += 1


def test_a_repeat_reads_no_argument_and_makes_a_new_result(rng, monkeypatch):
    image, kernel = noise(rng, (9, 14, 3)), rng.random((3, 3))
    chain, out = voxfilt.Chain().median(1).local_stats(1), np.empty_like(image)
    calls = [
        lambda: voxfilt.gaussian(image, [1.5, 2], axes=(0, 1)),
        lambda: voxfilt.convolve(image, kernel, axes=(0, 1), output_type="float64"),
        lambda: voxfilt.mean(image, 1, axes=(0, 1), out=out).copy(),
        lambda: chain(image, axes=(0, 1))[1],
    ]
    for call in calls:
        first = call()
        with monkeypatch.context() as patch:
            patch.setattr("voxfilt._calls.Call", None)
            second = call()
        assert not np.shares_memory(first, second)
        assert_array_equal(first, second, strict=True)


def test_a_repeat_still_refuses_and_warns(rng):
    image = noise(rng)
    voxfilt.mean(image, 1, threads=1)
    with pytest.raises(TypeError, match="threads is 1.0"):
        voxfilt.mean(image, 1, threads=1.0)
    with pytest.raises(ValueError, match="overlap"):
        voxfilt.mean(image, 1, threads=1, out=image[::-1])
    with pytest.raises(TypeError, match="output_type is"):
        voxfilt.mean(image, 1, output_type=[])
    endless = []
    endless.append(endless)
    with pytest.raises(TypeError, match="a value of radius"):
        voxfilt.mean(image, endless)
    image[0, 0, 0] = np.nan
    for _ in range(2):
        with pytest.warns(voxfilt.VoxfiltWarning, match="NaN") as caught:
            voxfilt.mean(image, 1, output_type="uint8")
        assert caught[0].filename == __file__


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "float16", "float64"])
def test_the_cores_types_are_not_copied(rng, dtype):
    image = noise(rng, (100, 100, 30), dtype)
    out = np.empty_like(image)
    tracemalloc.start()
    voxfilt.median(image, 1, axes=(0, 1), out=out)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < image.nbytes / 4
