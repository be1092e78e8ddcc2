"""Filters that leave voxels out: those outside a mask, NaNs, and those that a masked array hides."""

import definitions
import numpy as np
import pytest
from definitions import ball, bell, box, mean_of, percentile_of, std_of
from images import BOUNDARIES, assert_close, count_runs, noise
from numpy.testing import assert_array_equal

import voxfilt
from voxfilt import Chain, VoxfiltWarning, median

SHAPE = (11, 14)
# The keywords of each, and its definition.
FILTERS = {
    "mean": ({"radius": (1, 2)}, box((1, 2)), mean_of),
    "std": ({"radius": 2, "window": "ball"}, ball((2, 2)), std_of),
    "gaussian": ({"sigma": 1, "radius": 2}, bell(1, (2, 2)), mean_of),
    "median": ({"radius": 1}, box((1, 1)), percentile_of(50)),
    "percentile": (
        {"percent": 30, "footprint": ball((1, 3))},
        ball((1, 3)),
        percentile_of(30),
    ),
    "minimum": ({"radius": 1}, box((1, 1)), percentile_of(0)),
    "maximum": ({"radius": 2, "window": "ball"}, ball((2, 2)), percentile_of(100)),
}
OWN_KEYWORDS = {name: each[0] for name, each in FILTERS.items()} | {
    "opening": {"radius": 1},
    "closing": {"radius": (2, 1), "window": "ball"},
    "despeckle": {"radius": 1, "threshold": 20},
}
OUTSIDES = [None, "keep", "fill", -3.0]


@pytest.fixture
def mask(rng):
    """Some windows have nothing to count."""
    values = rng.random(SHAPE) - 0.3
    values[:6, :7] = 0
    return values


@pytest.fixture
def holes(rng):
    return rng.random(SHAPE) < 0.06


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


def countings(mask):
    yield {"mask": mask}
    yield {"nan": "omit"}
    yield {"mask": mask, "nan": "omit"}


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("boundary", [*BOUNDARIES, "crop"])
def test_only_the_voxels_that_count_enter_a_window(
    rng, mask, holes, backend, name, boundary
):
    image = np.where(holes, np.nan, noise(rng, SHAPE))
    own, weights, statistic = FILTERS[name]
    edge = {"boundary": boundary, "value": 7 * (boundary == "constant")}
    for counting in countings(mask):
        for outside in OUTSIDES:
            how = {"outside": outside, **counting, **edge}
            result = getattr(voxfilt, name)(image, **own, **how, backend=backend)
            expected = definitions.filtered(image, weights, statistic, **how)
            assert_close(result, expected, 1e-3 * (statistic in (mean_of, std_of)))


def test_filters_that_are_made_of_others(rng, mask, backend):
    image, how = noise(rng, SHAPE), {"radius": 1, "mask": mask, "backend": backend}
    least, most = voxfilt.minimum(image, **how), voxfilt.maximum(image, **how)
    assert_array_equal(voxfilt.opening(image, **how), voxfilt.maximum(least, **how))
    assert_array_equal(voxfilt.closing(image, **how), voxfilt.minimum(most, **how))
    middle = median(image, **how)
    assert_array_equal(
        voxfilt.despeckle(image, threshold=20, **how),
        np.where(abs(image - middle) > 20, middle, image),
    )
    mean, std = voxfilt.local_stats(image, **how)
    assert_close(mean, voxfilt.mean(image, **how), 1e-3)
    assert_close(std, voxfilt.std(image, **how), 1e-3)


@pytest.mark.parametrize(
    "dtype", ["uint8", "int8", "uint16", "int64", "float16", ">f4"]
)
def test_a_mask_of_any_type_counts_as_it_is_now(rng, mask, dtype):
    image = noise(rng, SHAPE)
    given = (mask * 100).clip(0 if dtype[0] == "u" else None).astype(dtype)
    for _ in range(2):
        expected = definitions.filtered(image, box((1, 1)), percentile_of(50), given)
        assert_array_equal(median(image, 1, mask=given), expected)
        given[2:5] = 2


@pytest.mark.parametrize(
    "dtype, outside, held",
    [
        ("int64", -70000.4, -70000),
        ("int64", 2.0**40 + 1, 2**40 + 1),
        ("int64", 0, 0),
        ("uint64", -5, 0),
        ("uint8", 300, 255),
        ("bool", 7, True),
        ("bool", 0.2, False),
        ("float16", 1000.3, 1000.5),
        ("float32", np.nan, np.nan),
    ],
)
def test_a_number_outside_is_rounded_to_the_results_type(
    rng, mask, da, dtype, outside, held
):
    image = rng.integers(0, 2, SHAPE).astype(dtype)
    expected = median(image, 1, mask=mask)
    expected[mask <= 0] = held
    how = {"radius": 1, "mask": mask, "outside": outside}
    for each in (image, da.from_array(image, 6)):
        assert_array_equal(np.asarray(median(each, **how)), expected, strict=True)
        wide = np.asarray(median(each, **how, output_type="float64"))
        assert_array_equal(wide[mask <= 0], outside)


@pytest.mark.parametrize(
    "shape, mask_shape, spread, how",
    [
        ((3, 6, 7, 8), (6, 7, 8), np.s_[None], {"radius": (0, 1, 1, 1)}),
        ((6, 6, 6, 6), (6, 6, 6), np.s_[..., None], {"radius": (1, 1, 1, 0)}),
        (
            (6, 6, 7, 8),
            (6, 7, 8),
            np.s_[None],
            {"radius": (1, 1, 0), "axes": (3, 2, 1)},
        ),
        ((3, 6, 7, 8), (3, 6, 7, 8), ..., {"radius": 1, "axes": (1, 2, 3)}),
        ((9, 12, 3), (9, 12), np.s_[..., None], {"radius": 1, "axes": (0, 1)}),
        ((9, 12, 3), (9, 12, 3), ..., {"radius": 1, "axes": (0, 1)}),
        ((2, 3, 7, 8), (2, 7, 8), np.s_[:, None], {"radius": 1, "axes": (2, 3)}),
        ((2, 2, 5, 7, 8), (2, 1, 5, 7, 8), ..., {"radius": 1, "axes": (2, 3, 4)}),
    ],
)
def test_a_mask_repeats_along_the_axes_that_it_lacks(
    rng, backend, da, shape, mask_shape, spread, how
):
    image, mask = noise(rng, shape), rng.random(mask_shape) > 0.4
    radius = np.zeros(len(shape), int)
    radius[list(how.get("axes", range(len(shape))))] = how["radius"]
    expected = definitions.filtered(image, box(radius), percentile_of(50), mask[spread])
    chunks = [size // 2 + (size > 3) for size in shape]
    for each in (image, np.asfortranarray(image), da.from_array(image, chunks)):
        for given in (mask, da.from_array(mask, 4)):
            result = median(each, mask=given, **how, backend=backend)
            assert_array_equal(np.asarray(result), expected)


def test_a_batch_with_its_masks_is_one_run(rng):
    image = noise(rng, (4, 6, 7, 8))
    for mask in (image > 30, image[0] > 30):
        assert count_runs(median, image, (0, 1, 1, 1), mask=mask)[1] == 1


def test_a_volumes_mask_serves_each_time_point_of_any_kind(rng):
    sitk, nibabel, xarray = map(pytest.importorskip, ["SimpleITK", "nibabel", "xarray"])
    series, mask = noise(rng, (6,) * 4), (rng.random((6,) * 3) > 0.4).astype("uint8")
    expected = median(series, (0, 1, 1, 1), mask=np.broadcast_to(mask, series.shape))
    in_sitk = sitk.GetImageFromArray(series, isVector=False)
    for given in (mask, sitk.GetImageFromArray(mask)):
        assert_array_equal(
            sitk.GetArrayFromImage(median(in_sitk, 1, mask=given)), expected
        )
    nifti = nibabel.Nifti1Image(series.T, np.eye(4))
    for given in (mask.T, nibabel.Nifti1Image(mask.T, np.eye(4))):
        assert_array_equal(median(nifti, 1, mask=given).get_fdata().T, expected)
    each_own = series > 40
    assert_array_equal(
        median(nifti, 1, mask=each_own.T).get_fdata().T,
        median(series, (0, 1, 1, 1), mask=each_own),
    )
    named = xarray.DataArray(series, dims=list("tzyx"))
    turned = xarray.DataArray(mask, dims=list("zyx")).transpose("x", "z", "y")
    assert_array_equal(
        median(named, (0, 0, 1, 1), mask=turned),
        median(series, (0, 0, 1, 1), mask=mask[None]),
    )


def test_the_channels_of_an_itk_image_share_a_mask(rng, mask):
    itk = pytest.importorskip("itk")
    colours, labels = noise(rng, (*SHAPE, 3), "uint8"), (mask > 0).astype("uint8")
    image = itk.image_from_array(colours, is_vector=True)
    result = voxfilt.closing(image, 1, mask=itk.image_from_array(labels))
    expected = voxfilt.closing(colours, 1, mask=mask, axes=(0, 1))
    assert_array_equal(itk.array_from_image(result), expected)


def test_a_mask_on_another_grid_is_refused(rng):
    sitk = pytest.importorskip("SimpleITK")
    image = sitk.GetImageFromArray(noise(rng))
    moved = image > 9
    moved.SetOrigin((0, 1, 0))
    with pytest.raises(ValueError, match="the mask and the image differ in origin"):
        voxfilt.mean(image, 1, mask=moved)
    with pytest.raises(ValueError, match=r"\(14, 23\), but the image \(9, 14, 23\)"):
        voxfilt.mean(image, 1, mask=(image > 9)[:, :, 0])


def test_a_number_outside_outdates_the_range_of_values(rng, mask):
    xarray = pytest.importorskip("xarray")
    facts = {"valid_range": (0, 120), "units": "K", "flag_values": (1, 2)}
    image = xarray.DataArray(noise(rng, SHAPE), attrs=facts)
    image.encoding = {"dtype": "uint8"}
    kept = voxfilt.opening(image, 1, mask=mask)
    assert (kept.attrs, kept.encoding) == (facts, image.encoding)
    marked = voxfilt.opening(image, 1, mask=mask, outside=-1)
    assert (marked.attrs.keys(), marked.encoding) == ({"units", "flag_values"}, {})


def test_an_empty_mask_gives_one_warning(rng, da):
    image = noise(rng, (2, 5, 6, 7, 3))
    how = {"radius": (0, 1, 1, 1, 0), "mask": -np.ones((5, 6, 7))}
    for run in (
        lambda: median(image, **how),
        lambda: Chain().median(**how).median(**how)(image),
        lambda: median(da.from_array(image, (1, 5, 6, 7, 3)), **how).compute(),
        lambda: median(image, how["radius"], mask=da.from_array(how["mask"], 4)),
        lambda: median(np.ma.masked_less(image, 0.5), **how).filled(image),
    ):
        with pytest.warns(VoxfiltWarning, match="the mask is empty") as caught:
            assert_array_equal(run(), image)
        assert [each.filename for each in caught] == [__file__]


def test_a_mask_that_is_empty_for_one_image_of_a_batch_gives_none(rng, da):
    image = noise(rng, (2, 5, 6, 7, 3))
    mask = image > 9
    mask[0] = False
    for each in (image, da.from_array(image, (1, 5, 6, 7, 3))):
        assert_array_equal(median(each, (0, 1, 1, 1, 0), mask=mask)[0], image[0])


@pytest.mark.parametrize("name", OWN_KEYWORDS)
def test_chunks_and_chains_give_what_a_single_call_does(
    rng, mask, holes, backend, da, name
):
    image = np.where(holes, np.nan, noise(rng, SHAPE))
    function, lazy = getattr(voxfilt, name), da.from_array(image, (6, 5))
    bound = 1e-3 * (name in ("mean", "std", "gaussian"))
    for outside in (None, "fill"):
        how = OWN_KEYWORDS[name] | {"mask": mask, "nan": "omit", "outside": outside}
        expected = function(image, **how)
        assert_close(function(lazy, **how, backend=backend).compute(), expected, bound)
        chain = getattr(Chain(), name)(**how).maximum(1, mask=-mask)
        expected = voxfilt.maximum(expected, 1, mask=-mask)
        for each in (image, lazy):
            assert_close(np.asarray(chain(each, backend=backend)), expected, bound)


def test_no_task_holds_the_whole_mask(rng, da):
    from dask.callbacks import Callback

    image, mask = noise(rng, (50, 40, 40)), rng.random((40, 40)) > 0.3
    lazy = median(da.from_array(image, (50, 10, 10)), (0, 1, 1), mask=mask)
    held = list(dict(lazy.dask).values())
    with Callback(posttask=lambda key, result, *_: held.append(result)):
        assert_array_equal(lazy.compute(), median(image, (0, 1, 1), mask=mask))
    sizes = [each.size for each in held if getattr(each, "dtype", None) == np.bool_]
    assert max(sizes) == 12 * 12


@pytest.mark.parametrize("name", OWN_KEYWORDS)
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_a_hidden_voxel_acts_as_a_nan(rng, mask, holes, name, dtype):
    values, function = noise(rng, SHAPE).round(), getattr(voxfilt, name)
    image = np.ma.array(np.where(holes, 30000, values).astype(dtype), mask=holes)
    for counting in countings(mask):
        for outside in OUTSIDES:
            how = OWN_KEYWORDS[name] | counting | {"outside": outside}
            result = function(image, **how)
            expected = function(np.where(holes, np.nan, values), **how)
            assert result.dtype == function(image.data, **how).dtype
            assert_array_equal(np.ma.getmaskarray(result), np.isnan(expected))
            assert_close(result.astype(float).filled(np.nan), expected, 1e-3)


def test_hidden_voxels_in_chains_and_chunks_and_beside_nans(rng, mask, holes, da):
    values = noise(rng, (2, *SHAPE))
    values[:, 8, 9] = np.nan
    hidden = np.broadcast_to(holes, values.shape) & ~np.isnan(values)
    image = np.ma.array(values, mask=hidden)
    how = {"radius": (0, 1, 1), "nan": "omit"}
    assert_array_equal(median(image, **how).mask, hidden)
    chain = Chain().median(**how, mask=mask).maximum((0, 0, 1)).local_stats(**how)
    expected = chain(image.filled(np.nan))
    for each in (image, da.from_array(image, (1, 6, 7), asarray=False)):
        for result, wanted in zip(da.compute(*chain(each)), expected, strict=True):
            assert_close(result.filled(np.nan), wanted, 1e-3)
