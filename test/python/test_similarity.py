"""Local NCC and SSIM, against NumPy and scikit-image, with a second image of any kind."""

import numpy as np
import pytest
from images import BOUNDARIES, MORE_TYPES, assert_close, noise, of_more_type
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

from voxfilt import Chain, VoxfiltWarning, local_ncc, median, ssim

RADIUS = (1, 3, 2)
PADDING = {"nearest": "edge", "reflect": "symmetric", "mirror": "reflect"}


def correlation(a, b, radius=RADIUS, boundary="nearest", counts=True):
    """In float64, from the voxels that count."""

    def deviations(image):
        coded = np.where(counts, image, np.nan).astype(float)
        wide = np.pad(coded, [(r, r) for r in radius], PADDING.get(boundary, boundary))
        windows = sliding_window_view(wide, [2 * r + 1 for r in radius])
        windows = windows.reshape(*image.shape, -1)
        return windows - np.nanmean(windows, -1, keepdims=True)

    u, v = deviations(a), deviations(b)
    spread = np.sqrt(np.nansum(u * u, -1) * np.nansum(v * v, -1))
    return np.nansum(u * v, -1) / np.where(spread > 0, spread, 1)


@pytest.fixture
def pair(rng):
    a = noise(rng)
    return a, (a * np.linspace(-1, 1, 23) + rng.normal(0, 20, a.shape)).astype("int16")


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_local_ncc_is_the_windows_correlation(pair, backend, boundary):
    a, b = pair[0] + 30000, pair[1]
    expected = correlation(a, b, boundary=boundary)
    for turn, other_turn in ("CC", "CF", "FC"):
        given = np.asarray(a, order=turn), np.asarray(b, order=other_turn)
        result = local_ncc(*given, RADIUS, boundary=boundary, backend=backend)
        assert_close(result, expected, 1e-4)


def test_ssim_is_scikit_images(pair, backend):
    metrics = pytest.importorskip("skimage.metrics")
    a, b = (each.astype(float) for each in pair)
    mean, expected = metrics.structural_similarity(
        a, b, win_size=5, data_range=200, full=True
    )
    result = ssim(*pair, 2, data_range=200, backend=backend)
    assert_close(result, expected, 1e-4)
    assert result[2:-2, 2:-2, 2:-2].mean() == pytest.approx(mean, abs=1e-5)


def test_masks_nans_and_hidden_voxels_are_left_out(pair, rng):
    a, b = pair[0], pair[1].astype("float32")
    mask, gaps = rng.random((2, *a.shape)) > 0.2
    expected = correlation(a, b, counts=mask & gaps)
    holed = local_ncc(a, np.where(gaps, b, np.nan), RADIUS, mask=mask, nan="omit")
    assert_close(holed[gaps], np.where(mask, expected, 0)[gaps], 1e-4)
    assert np.isnan(holed[mask & ~gaps]).all()
    for how, counts in (({"mask": mask}, mask & gaps), ({}, gaps)):
        hidden = local_ncc(np.ma.array(a, mask=~gaps), b, RADIUS, nan="omit", **how)
        assert_array_equal(hidden.mask, ~gaps)
        assert_close(
            hidden.data[counts], correlation(a, b, counts=counts)[counts], 1e-4
        )


def test_only_a_mask_can_be_empty(pair):
    a, b = pair
    assert not local_ncc(a, 0 * b, 1).any()
    with pytest.warns(VoxfiltWarning, match="the mask is empty"):
        local_ncc(a, b, 1, mask=0 * b)


@pytest.mark.parametrize("case", MORE_TYPES)
def test_the_other_image_may_have_any_type(pair, rng, case):
    b = of_more_type(rng, case)
    expected = correlation(pair[0], (b.astype(object) - b.min().item()).astype(float))
    assert_close(local_ncc(pair[0], b, RADIUS), expected, 1e-4)


def test_one_image_may_serve_a_batch_or_each_have_its_own(rng):
    a, b = noise(rng, (2, 2, 9, 14, 23))
    for other, each in ((b, b), (b[0], [b[0]] * 2), (b[:1], [b[0]] * 2)):
        expected = np.array(list(map(correlation, a, each)))
        assert_close(local_ncc(a, other, (0, *RADIUS)), expected, 1e-4)


def test_images_are_matched_by_their_axes_and_grids(pair):
    sitk, nibabel = map(pytest.importorskip, ("SimpleITK", "nibabel"))
    a, b = map(sitk.GetImageFromArray, pair)
    turn = np.reshape(sitk.VersorTransform((1, -2, 3), 2.2).GetMatrix(), (3, 3))
    spacing, affine = (1.0, 0.7, 2.0), np.eye(4)
    for each in (a, b):
        each.SetSpacing(spacing)
        each.SetDirection(turn.ravel())
    affine[:3, :3] = np.diag([-1, -1, 1]) @ turn * spacing
    for other in (b, pair[1], nibabel.Nifti1Image(pair[1].T, affine)):
        result = local_ncc(a, other, 2, units="mm")
        assert result.IsSameImageGeometryAs(a)
        assert_close(sitk.GetArrayFromImage(result), correlation(*pair), 1e-4)
    b.SetOrigin((0, 0, 1))
    with pytest.raises(ValueError, match="other image and the image differ in origin"):
        local_ncc(a, b, 1)


def test_channels_are_compared_in_pairs(rng):
    sitk = pytest.importorskip("SimpleITK")
    a, b = noise(rng, (2, 14, 23, 3), "uint8")
    image, other = (sitk.GetImageFromArray(each, isVector=True) for each in (a, b))
    for given, values in (
        (other, b),
        (sitk.GetImageFromArray(b[..., 0]), b[..., [0] * 3]),
    ):
        result = sitk.GetArrayFromImage(local_ncc(image, given, (2, 1)))
        assert_close(result, correlation(a, values, (1, 2, 0)), 1e-4)
    with pytest.raises(ValueError, match="the other image has shape"):
        local_ncc(sitk.GetImageFromArray(a[..., 0]), other, 1)


def test_a_chain_holds_a_copy_of_the_other_image(pair):
    a, b = pair
    chain = (
        Chain()
        .median(1)
        .local_ncc(b, RADIUS, mask=a > 9)
        .ssim(a / 120, 1, data_range=2)
    )
    expected = ssim(
        local_ncc(median(a, 1), b, RADIUS, mask=a > 9), a / 120, 1, data_range=2
    )
    b[:] = 0
    assert_close(chain(a), expected, 1e-4)


def test_dask_cuts_the_other_image_and_leaves_it_lazy(pair):
    da = pytest.importorskip("dask.array")
    a, b = pair
    made = []

    def make(block_info):
        made.append(place := block_info[None]["array-location"])
        return b[tuple(slice(*each) for each in place)].astype("int64")

    lazy = da.map_blocks(
        make, chunks=((9,), (7, 7), (5, 6, 6, 6)), meta=np.empty((0, 0, 0), "int64")
    )
    image = da.from_array(a, (5, 14, 8))
    result = local_ncc(image, lazy, RADIUS)
    assert not made
    expected = correlation(a, b)
    assert_close(result[..., :4].compute(), expected[..., :4], 1e-4)
    assert len(made) == 4
    for each in (result, local_ncc(image, b, RADIUS), local_ncc(a, lazy, RADIUS)):
        assert_close(np.asarray(each), expected, 1e-4)


def test_tensors_take_any_kind_beside_them(pair):
    torch = pytest.importorskip("torch")
    a, b = pair
    for given in (
        (torch.tensor(a), torch.tensor(b)),
        (torch.tensor(a), b),
        (a, torch.tensor(b)),
    ):
        assert_close(np.asarray(local_ncc(*given, RADIUS)), correlation(a, b), 1e-4)


def test_arrays_on_the_gpu_stay_there(pair, gpu):
    cupy = pytest.importorskip("cupy")
    a, b = pair
    for other in (cupy.asarray(b), b):
        assert_close(
            local_ncc(cupy.asarray(a), other, RADIUS).get(), correlation(a, b), 1e-4
        )


def test_the_cause_is_named(pair):
    a, b = pair
    for kind, cause, call in (
        (
            ValueError,
            "other image has shape.*different grids",
            lambda: local_ncc(a, b[1:], 1),
        ),
        (ValueError, "other image is 3", lambda: local_ncc(a, 3, 1)),
        (ValueError, "data_range is 0", lambda: ssim(a, b, 1, data_range=0)),
        (ValueError, "overlap", lambda: local_ncc(b, a, 1, out=a)),
        (TypeError, "other image is of type complex", lambda: local_ncc(a, a * 1j, 1)),
        (
            TypeError,
            "other image has masked",
            lambda: local_ncc(a, np.ma.masked_less(a, 9), 1),
        ),
    ):
        with pytest.raises(kind, match=cause):
            call()
