"""nibabel's images, through files and back."""

import numpy as np
import pytest
from images import assert_close, noise, speckle
from numpy.testing import assert_allclose, assert_array_equal

import voxfilt

nibabel = pytest.importorskip("nibabel")

# Zooms of 2, 1 and 0.5.
AFFINE = np.array([[0, 1, 0, 5], [-2, 0, 0, 7], [0, 0, 0.5, -9], [0, 0, 0, 1]])
KERNEL = np.random.default_rng(1).random((3, 5, 7))


@pytest.fixture
def reread(tmp_path):
    def through_file(image):
        ending = image.valid_exts[0]
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{ending}"
        image.to_filename(path)
        return type(image).from_filename(path)

    return through_file


def voxels_of(image):
    return np.asarray(image.dataobj)


@pytest.mark.parametrize(
    "name", ["Nifti1Image", "Nifti2Image", "Nifti1Pair", "MGHImage", "Spm2AnalyzeImage"]
)
def test_zooms_are_the_spacing(rng, reread, name):
    array = noise(rng, dtype="int16")
    image = reread(getattr(nibabel, name)(array, AFFINE))
    for run in (voxfilt.median, voxfilt.mean):
        result = run(image, 2, units="mm")
        assert type(result) is type(image)
        assert_array_equal(voxels_of(result), run(array, (1, 2, 4)), strict=True)
        assert_array_equal(voxels_of(reread(result)), voxels_of(result))
        assert_allclose(reread(result).affine, AFFINE, atol=1e-5)


@pytest.mark.parametrize(
    "unit, length, units",
    [("micron", 2, "um"), ("micron", 0.002, "mm"), ("meter", 2000, "mm")],
)
def test_the_zooms_units_count(rng, unit, length, units):
    array = noise(rng)
    image = nibabel.Nifti1Image(array, AFFINE)
    image.header.set_xyzt_units(unit, "sec")
    result = voxfilt.median(image, length, units=units)
    assert_array_equal(voxels_of(result), voxfilt.median(array, (1, 2, 4)))
    assert result.header.get_xyzt_units() == (unit, "sec")


def test_a_type_that_the_format_lacks_is_stored_as_one_that_it_has(rng, reread):
    array = noise(rng)
    mask = nibabel.Nifti1Image(array > 60, AFFINE, nibabel.Nifti1Header())
    result = reread(voxfilt.median(mask, 1))
    expected = voxfilt.median((array > 60).astype(np.uint8), 1)
    assert_array_equal(voxels_of(result), expected, strict=True)
    result = voxfilt.mean(nibabel.MGHImage(array, AFFINE), 1, output_type="float64")
    assert_close(voxels_of(reread(result)), voxfilt.mean(array, 1), 1e-3)


def test_scaled_voxels_are_filtered_and_saved_as_their_values(rng, reread):
    stored = noise(rng, dtype="int16")
    image = nibabel.Nifti1Image(stored, AFFINE)
    image.header.set_slope_inter(0.25, -1000)
    image = reread(image)
    for run in (voxfilt.median, voxfilt.gaussian):
        expected = run(stored * 0.25 - 1000, 1)
        assert_close(reread(run(image, 1)).get_fdata(), expected, 1e-9)


@pytest.mark.parametrize(
    "shape", [(9, 14, 23, 3), (9, 14, 23, 1, 3), (14, 23), (9, 14, 3)]
)
def test_axes_past_the_third_are_filtered_one_by_one(rng, shape):
    array = noise(rng, shape)
    result = voxfilt.median(nibabel.Nifti1Image(array, AFFINE), 1)
    expected = voxfilt.median(array, 1, axes=range(min(len(shape), 3)))
    assert_array_equal(voxels_of(result), expected, strict=True)


def test_the_header_keeps_what_is_still_true(rng, reread):
    image = nibabel.Nifti1Image(
        noise(rng, (9, 14, 23, 4), "int64"), AFFINE, dtype="int64"
    )
    header = image.header
    header.set_zooms((2, 1, 0.5, 2.5))
    header.set_intent("label", name="atlas")
    header.set_dim_info(slice=2)
    header["descrip"], header["cal_max"], header["slice_end"] = "phantom", 120, 22
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"a note"))
    image = reread(image)
    assert reread(voxfilt.median(image, 1)).header == image.header

    mean, std = map(reread, voxfilt.local_stats(image, 1))
    cut = reread(voxfilt.convolve(image, KERNEL, shape="valid", normalize=True))
    for result, largest, last in [(mean, 120, 22), (std, 0, 22), (cut, 120, 0)]:
        header = result.header
        assert header.get_intent() == ("none", (), "")
        assert (header["cal_max"], header["slice_end"]) == (largest, last)
        assert header["descrip"] == b"phantom" and header.get_zooms()[3] == 2.5
        assert header.extensions[0].get_content() == b"a note"
    later = voxfilt.convolve(image, [1, 1, 1], axes=3, shape="valid")
    assert later.header["toffset"] == 2.5 and image.header["toffset"] == 0


@pytest.mark.parametrize("shape, first", [("valid", (1, 2, 3)), ("full", (-1, -2, -3))])
def test_both_affines_move_and_keep_their_codes(rng, reread, shape, first):
    array = noise(rng)
    image = nibabel.Nifti1Image(array, AFFINE)
    image.set_qform(np.diag([2, 1, 0.5, 1]), "scanner")
    image.set_sform(AFFINE, "mni")
    shift = nibabel.affines.from_matvec(np.eye(3), first)
    for kernel in (KERNEL, nibabel.Nifti1Image(KERNEL, np.eye(4))):
        result = reread(voxfilt.convolve(image, kernel, shape=shape))
        assert_close(
            voxels_of(result), voxfilt.convolve(array, kernel, shape=shape), 0.1
        )
        assert_allclose(result.get_qform(), image.get_qform() @ shift)
        assert_allclose(result.get_sform(), AFFINE @ shift)
        assert (result.header["qform_code"], result.header["sform_code"]) == (1, 4)
    assert_array_equal(image.get_sform(), AFFINE)


def test_masks_and_peaks_are_in_its_own_order(rng, reread):
    array = noise(rng)
    image, inside = nibabel.Nifti1Image(array, AFFINE), (array > 9).astype(np.uint8)
    mask, patch = reread(nibabel.Nifti1Image(inside, AFFINE)), array[2:5, 3:8, 4:11]
    expected = voxfilt.ncc(array, patch, mask=inside)
    assert_array_equal(voxfilt.ncc(array, patch, mask=mask), expected)
    sitk = pytest.importorskip("SimpleITK")
    for given in (inside, mask, sitk.ReadImage(mask.get_filename())):
        scores, peaks = voxfilt.ncc(image, patch, mask=given, peaks=1)
        assert_close(voxels_of(scores), expected, 2e-5)
        assert peaks.position.round().tolist() == [[2, 3, 4]]
    with pytest.raises(ValueError, match="direction"):
        voxfilt.ncc(image, patch, mask=mask.slicer[::-1])
    with pytest.raises(TypeError, match="out cannot be a nibabel image"):
        voxfilt.median(image, 1, out=nibabel.Nifti1Image(array.copy(), AFFINE))


@pytest.mark.parametrize("shape", [(50, 60), (26, 28, 30)])
def test_tracking_gives_a_field_in_the_affines_space(rng, reread, shape):
    count, array = len(shape), speckle(rng, shape)
    shift = (1, -2, 1)[:count]
    image, deformed = (
        nibabel.Nifti1Image(each, AFFINE)
        for each in (array, np.roll(array, shift, range(count)))
    )
    tracks = voxfilt.track(image, deformed, grid=5, radius=5, search=3, field=True)
    assert abs(tracks.displacement - shift).max() < 1e-3
    field = reread(tracks.field)
    assert field.shape == (*(*shape, 1, 1)[:4], count)
    assert abs(field.get_fdata() - AFFINE[:count, :count] @ shift).max() < 0.01
    assert_array_equal(field.affine, AFFINE)


def test_a_fourth_axis_is_tracked_as_a_series(rng):
    array = speckle(rng, (26, 28, 30))
    series = np.stack([np.roll(array, count, 1) for count in range(3)], axis=-1)
    image = nibabel.Nifti1Image(series, AFFINE)
    tracks = voxfilt.track(
        image.slicer[..., 0], image, points=[13, 14, 15], radius=5, search=3
    )
    assert_close(tracks.displacement[:, 0], np.outer(range(3), [0, 1, 0]), 1e-3)
