"""Half floats, and bool and 64-bit integers, which the core lacks."""

import numpy as np
import pytest
from images import MORE_TYPES, assert_close, of_more_type, speckle
from numpy.testing import assert_array_equal

import voxfilt

each_case = pytest.mark.parametrize("case", MORE_TYPES)


def sorted_median(image, radius, **padding):
    padded = np.pad(image, radius, **padding)
    size = (2 * radius + 1,) * image.ndim
    windows = np.lib.stride_tricks.sliding_window_view(padded, size)
    return np.sort(windows.reshape(*image.shape, -1))[..., np.prod(size) // 2]


@each_case
def test_a_median_keeps_the_type(rng, backend, case):
    image = of_more_type(rng, case)
    expected = sorted_median(image, 1, mode="edge")
    assert_array_equal(voxfilt.median(image, 1, backend=backend), expected, strict=True)
    swapped = np.asfortranarray(image.astype(image.dtype.newbyteorder()))
    assert_array_equal(voxfilt.median(swapped, 1), expected, strict=True)
    out = np.zeros_like(image)
    assert voxfilt.median(image, 1, out=out, backend=backend) is out
    assert_array_equal(out, expected)
    twice = voxfilt.Chain().median(1).median(1)(image, backend=backend)
    assert_array_equal(twice, sorted_median(expected, 1, mode="edge"), strict=True)


@each_case
def test_other_results_are_those_of_the_type_it_is_treated_as(rng, case):
    image = of_more_type(rng, case)
    patch = np.s_[2:5, 3:8, 4:11]
    for run in (
        lambda a: voxfilt.local_stats(a, 1),
        lambda a: voxfilt.median(a, 1, output_type="float64"),
        lambda a: voxfilt.convolve(a, a[patch], method="direct"),
        lambda a: voxfilt.ncc(a, a[patch], mask=a[::-1], template_mask=a[::-1][patch]),
        lambda a: voxfilt.ncc(a, a[patch], peaks=1)[1].position,
        voxfilt.Chain().median(1).gaussian(1),
    ):
        expected = run(image.astype(MORE_TYPES[case][-1]))
        assert_array_equal(run(image), expected, strict=True)


@pytest.mark.parametrize(
    "dtype, value, held",
    [
        ("int64", -70000.4, -70000),
        ("int64", 2.0**40 + 1, 2**40 + 1),
        ("uint64", -5, 0),
        ("bool", 7, True),
        ("float16", 1e9, 65504),
        ("float16", 1000.3, 1000.5),
    ],
)
def test_a_medians_edge_is_rounded_to_the_images_own_type(rng, dtype, value, held):
    image = rng.integers(0, 2, (5, 6)).astype(dtype)
    edge = {"boundary": "constant", "value": value}
    expected = sorted_median(image, 2, mode="constant", constant_values=held)
    assert_array_equal(voxfilt.median(image, 2, **edge), expected, strict=True)
    chained = voxfilt.Chain().median(2, **edge).mean(0, output_type="float64")(image)
    assert_array_equal(chained, expected.astype(float))


def test_any_byte_but_0_is_true():
    """Pillow's 1-bit pictures hold 255."""
    image = np.full((5, 6), 255, np.uint8).view(bool)
    assert (voxfilt.mean(image, 1) == 1).all()


@pytest.mark.parametrize(
    "values", [[0, 2**53 + 1, 2**60], [-(2**53) - 1, 0], [0, 2**63 - 1], [0, 2**64 - 1]]
)
def test_integers_that_no_type_holds_are_refused(values):
    wide = np.array(values, np.uint64 if max(values) >= 2**63 else np.int64)
    with pytest.raises(ValueError, match=f"the image is u?int64 .* to {max(values)},"):
        voxfilt.median(wide, 1)
    with pytest.raises(ValueError, match="the kernel is u?int64"):
        voxfilt.convolve(np.ones(9), wide)


def test_the_refusal_tells_the_images_values_from_its_edge():
    with pytest.raises(ValueError, match=f"from {2**60 + 1} to {2**60 + 2}, which"):
        voxfilt.median(np.array([2**60 + 1, 2**60 + 2]), 1)
    with pytest.raises(ValueError, match=f"from 1 to 2 and {2**63} beyond its edges"):
        voxfilt.median(np.array([1, 2]), 1, boundary="constant", value=1e30)


def test_a_mask_may_hold_any_integers(rng):
    image, inside = rng.random((12, 15)), rng.random((12, 15)) > 0.3
    assert_array_equal(
        voxfilt.ncc(image, image[:3, :4], mask=inside * (2**63 - 1)),
        voxfilt.ncc(image, image[:3, :4], mask=inside),
    )


def test_bfloat16_arrays(rng):
    image = rng.random((12, 15)).astype(pytest.importorskip("ml_dtypes").bfloat16)
    wide = image.astype(np.float32)
    result = voxfilt.median(image, 1)
    assert result.dtype == image.dtype
    assert_array_equal(result.astype(np.float32), voxfilt.median(wide, 1))
    assert_array_equal(voxfilt.ncc(image, image[:3]), voxfilt.ncc(wide, wide[:3]))


def test_a_half_is_an_output_type_where_the_library_has_it(rng, backend):
    image = rng.random((12, 15))
    result = voxfilt.median(image, 1, output_type=np.float16, backend=backend)
    assert_array_equal(result, voxfilt.median(image, 1).astype("e"), strict=True)
    with pytest.raises(TypeError, match="bfloat16, which a NumPy array lacks"):
        voxfilt.mean(image, 1, output_type="bfloat16")
    picture = pytest.importorskip("SimpleITK").GetImageFromArray(image)
    with pytest.raises(TypeError, match="float16, which a SimpleITK image lacks"):
        voxfilt.mean(picture, 1, output_type="float16")


@pytest.mark.parametrize("dtype", ["bool", "float16", "int64", "uint64"])
def test_frames_are_tracked(rng, backend, dtype):
    image = (speckle(rng, (60, 70)).clip(0) / 4).astype(dtype)
    gain = True if dtype == "bool" else 300
    frames = [np.roll(image, 1, 0), np.roll(image, 2, 1) * gain]
    tracks = voxfilt.track(
        image, frames, points=[[30, 35]], radius=9, search=3, backend=backend
    )
    assert_close(tracks.displacement[:, 0], np.array([[1, 0], [0, 2]]), 1e-3)


@each_case
def test_dask_chunks(rng, case):
    da = pytest.importorskip("dask.array")
    image = of_more_type(rng, case)
    image[:6] = 0
    lazy = da.from_array(image, (4, 9, 12))
    median, mean = voxfilt.median(lazy, 1), voxfilt.mean(lazy, 1)
    blended = np.float64 if image.dtype.kind in "iu" else np.float32
    assert (median.dtype, mean.dtype) == (image.dtype, blended)
    assert_array_equal(median.compute(), voxfilt.median(image, 1), strict=True)
    assert mean.blocks[-1, 0, 0].compute().dtype == blended
    largest = abs(image.astype(float)).max()
    assert_close(mean.compute(), voxfilt.mean(image, 1), 2e-6 * largest)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("offset, step", [(2**40, 3), (2**30, 3), (2**40, 2**17)])
def test_dask_loses_nothing_of_64_bit_integers(dtype, offset, step):
    image = (offset + step * np.arange(8) ** 2).astype(dtype)
    lazy = pytest.importorskip("dask.array").from_array(image, 4)
    for run in (
        lambda a: voxfilt.mean(a, 1),
        lambda a: voxfilt.convolve(a, [0.3, 0.7]),
        voxfilt.Chain().median(1).gaussian(1).mean(1),
    ):
        assert run(lazy).dtype == np.float64
        assert_close(run(lazy).compute(), run(image.astype(float)), 0.01)
    assert voxfilt.mean(lazy, 1, output_type="float32").compute().dtype == np.float32
