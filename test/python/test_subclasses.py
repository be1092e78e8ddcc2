"""Subclasses of arrays, and xarray's, come back as they went in, with metadata that is still true."""

import numpy as np
import pytest
from images import assert_close, noise
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxfilt

AFFINE = np.array([[0, 1, 0, 5], [-2, 0, 0, 7], [0, 0, 0.5, -9], [0, 0, 0, 1]])
KERNEL = np.random.default_rng(1).random((3, 5, 7))
# The image's index on which the result starts.
each_shape = pytest.mark.parametrize(
    "shape, first", [("same", (0, 0, 0)), ("valid", (1, 2, 3)), ("full", (-1, -2, -3))]
)


def moved(first):
    affine = AFFINE.copy()
    affine[:, 3] = AFFINE @ [*first, 1]
    return affine


class Scan(np.ndarray):
    def __array_finalize__(self, source):
        self.notes = getattr(source, "notes", None)


def scan_of(array, affine=AFFINE):
    scan = array.view(Scan)
    scan.notes, scan.affine = {"patient": "phantom"}, affine.copy()
    return scan


@each_shape
def test_a_subclass_keeps_its_attributes_and_moves_its_affine(rng, shape, first):
    array = noise(rng)
    scan, expected = scan_of(array), voxfilt.convolve(array, KERNEL, shape=shape)
    chain = voxfilt.Chain().convolve(KERNEL, shape=shape).local_stats(0)
    out = np.zeros_like(expected).view(Scan)
    assert voxfilt.convolve(scan, KERNEL, shape=shape, out=out) is out
    for result in (voxfilt.convolve(scan, KERNEL, shape=shape), chain(scan)[0], out):
        assert type(result) is Scan and result.notes == scan.notes
        assert_allclose(result, expected, 1e-5)
        assert_array_equal(result.affine, moved(first))
        result.notes.clear()
        result.affine[...] = 0
    assert scan.notes and np.array_equal(scan.affine, AFFINE)


def test_an_affine_gives_the_spacing_and_the_place_of_a_mask(rng):
    array = noise(rng, (9, 14, 23, 2))
    scan = scan_of(array)
    expected = voxfilt.median(array, (1, 2, 4, 0))
    assert_array_equal(voxfilt.median(scan, 2, units="mm"), expected)
    assert_array_equal(voxfilt.median(scan, (1, 2, 4, 0)), expected)
    inside = array[..., 0] > 9
    assert_array_equal(
        voxfilt.ncc(scan, KERNEL, mask=scan_of(inside)),
        voxfilt.ncc(array, KERNEL, mask=inside, axes=(0, 1, 2)),
    )
    with pytest.raises(ValueError, match="origin"):
        voxfilt.ncc(scan, KERNEL, mask=scan_of(inside, moved((0, 1, 0))))


def test_a_mask_of_another_kind_is_refused(rng):
    scan = scan_of(noise(rng))
    scan.mask, scan.filled = np.asarray(scan) > 9, None
    with pytest.raises(TypeError, match="mask of its own kind"):
        voxfilt.mean(scan, 1)


def test_a_result_maps_no_file(rng, tmp_path):
    np.save(tmp_path / "image.npy", noise(rng))
    assert type(voxfilt.mean(np.load(tmp_path / "image.npy", "r"), 1)) is np.ndarray


@pytest.fixture
def masked(rng):
    array, hidden = noise(rng), rng.random((9, 14, 23)) < 0.003
    return np.ma.array(np.where(hidden, 1e30, array), mask=hidden, fill_value=-7)


@pytest.mark.parametrize("boundary", ["nearest", "wrap", "constant"])
def test_a_masked_voxel_masks_the_windows_that_hold_it(masked, backend, boundary):
    edge = {"boundary": boundary, "backend": backend}
    for run, size in [
        (lambda a: voxfilt.median(a, (0, 1, 2), **edge), (1, 3, 5)),
        (lambda a: voxfilt.local_stats(a, 1, output_type="uint8", **edge)[1], 3),
        (lambda a: voxfilt.gaussian(a, 0.5, **edge), 5),
        (lambda a: voxfilt.convolve(a, KERNEL, method="fft", **edge), KERNEL.shape),
        (lambda a: voxfilt.ncc(a, KERNEL, shape="same", **edge), KERNEL.shape),
    ]:
        result, plain = run(masked), run(masked.filled(50))
        spoiled = ndimage.maximum_filter(masked.mask, size, mode=boundary)
        assert type(result) is np.ma.MaskedArray and result.dtype == plain.dtype
        assert_array_equal(result.mask, spoiled)
        assert_allclose(result.compressed(), plain[~spoiled], 1e-4, 1e-5)
        assert result.fill_value == -7 or result.dtype == np.uint8


def test_masked_arrays_as_out_in_chains_and_with_nothing_masked(masked):
    chain = voxfilt.Chain().median(1).convolve(np.ones((1, 2, 3)), shape="valid")
    expected = voxfilt.convolve(
        voxfilt.median(masked, 1), np.ones((1, 2, 3)), shape="valid"
    )
    out = np.ma.masked_all(expected.shape, np.float32)
    assert chain(masked, out=out) is out
    assert_array_equal(out.mask, expected.mask)
    assert_array_equal(out.compressed(), expected.compressed())
    whole = voxfilt.median(np.ma.array(scan_of(masked.filled())), 1)
    assert whole.count() == masked.size and whole.data.notes == {"patient": "phantom"}


def test_masked_dask_chunks(masked):
    da = pytest.importorskip("dask.array")
    lazy = da.from_array(masked, 6, asarray=False)
    result, expected = voxfilt.median(lazy, 1).compute(), voxfilt.median(masked, 1)
    assert_array_equal(result.mask, expected.mask)
    assert_array_equal(result.compressed(), expected.compressed())
    undeclared = lazy.map_blocks(lambda chunk: chunk, meta=masked.data)
    with pytest.raises(TypeError, match="a chunk has masked voxels"):
        voxfilt.median(undeclared, 1).compute()


@each_shape
@pytest.mark.parametrize("chunks", [-1, 12])
def test_dask_chunks_keep_their_class(rng, shape, first, chunks):
    da = pytest.importorskip("dask.array")
    scan = scan_of(noise(rng))
    lazy = da.from_array(scan, chunks, asarray=False)
    chunk = voxfilt.convolve(lazy, KERNEL, shape=shape).blocks[0, 0, 0].compute()
    assert type(chunk) is Scan and chunk.notes == scan.notes
    expected = voxfilt.convolve(scan, KERNEL, shape=shape)
    assert_allclose(chunk, expected[tuple(map(slice, chunk.shape))], 1e-5, 1e-2)


@pytest.fixture
def labelled(rng):
    xarray = pytest.importorskip("xarray")
    coordinates = {
        "time": np.datetime64("2020-01-10", "s") + np.arange(9) * 60,
        "y": ("y", 5 - 0.5 * np.arange(14), {"units": "um"}),
        "x": np.arange(23, dtype=np.uint8),
        "height": (("y", "x"), rng.random((14, 23))),
        "well": "B2",
    }
    attributes = {"patient": "phantom", "units": "K", "actual_range": [0, 120]}
    array = xarray.DataArray(
        noise(rng), coordinates, ("time", "y", "x"), "heat", attributes
    )
    array.encoding["dtype"] = "int16"
    return array


@each_shape
@pytest.mark.parametrize("lazy", [False, True])
def test_xarray_coordinates_follow_the_voxels(labelled, shape, first, lazy):
    if lazy:
        pytest.importorskip("dask")
    expected = voxfilt.convolve(labelled.values, KERNEL, shape=shape)
    result = voxfilt.convolve(
        labelled.chunk(6) if lazy else labelled, KERNEL, shape=shape
    )
    assert type(result) is type(labelled) and bool(result.chunks) == lazy
    assert (result.dims, result.name, result.well) == (labelled.dims, "heat", "B2")
    assert_allclose(result, expected, 1e-5, 1e-2)
    time, y, x = (np.arange(n) + i for n, i in zip(result.shape, first, strict=True))
    assert_array_equal(result.time, labelled.time.values[0] + 60 * time)
    assert_array_equal(result.y, 5 - 0.5 * y)
    assert_array_equal(result.x, x)
    assert result.y.attrs == {"units": "um"}
    assert_array_equal(result.height, labelled.height.reindex(y=5 - 0.5 * y, x=x))


def test_xarray_attributes_out_and_masks(labelled):
    median, mean = voxfilt.median(labelled, 1), voxfilt.mean(labelled, 1)
    assert median.attrs == mean.attrs == {"patient": "phantom", "units": "K"}
    assert median.encoding == labelled.encoding and not mean.encoding
    scores = voxfilt.ncc(labelled, KERNEL, mask=labelled > 9)
    assert scores.attrs == {"patient": "phantom"}
    out = type(labelled)(np.zeros_like(scores), dims=labelled.dims, attrs={"stale": 1})
    assert voxfilt.ncc(labelled, KERNEL, mask=labelled > 9, out=out) is out
    assert out.identical(scores)
    with pytest.raises(ValueError, match="dimensions"):
        voxfilt.ncc(labelled, KERNEL, out=out.rename(x="w"))
    with pytest.raises(ValueError, match="direction"):
        voxfilt.ncc(labelled, KERNEL, mask=labelled[:, ::-1])


@pytest.fixture
def monai():
    return pytest.importorskip("monai")


@each_shape
@pytest.mark.parametrize("leading", [(), (1,), (2,)], ids=["bare", "grey", "channels"])
def test_a_metatensor_keeps_its_place(rng, monai, leading, shape, first):
    array = noise(rng, (*leading, 9, 14, 23))
    image = monai.data.MetaTensor(
        array, AFFINE, {"patient": "phantom"}, [{"class": "A"}]
    )
    result = voxfilt.convolve(image, KERNEL, shape=shape)
    assert type(result) is type(image) and result.meta["patient"] == "phantom"
    assert result.applied_operations == image.applied_operations
    expected = voxfilt.convolve(array, KERNEL, shape=shape, axes=(-3, -2, -1))
    assert_array_equal(result.numpy(), expected)
    assert_array_equal(result.affine, moved(first))
    assert_array_equal(image.affine, AFFINE)


def test_a_batch_of_metatensors_and_a_picture(rng, monai):
    affines = [AFFINE, moved((1, 1, 1))]
    batch = monai.data.list_data_collate(
        [monai.data.MetaTensor(noise(rng, (1, 9, 14, 23)), each) for each in affines]
    )
    result = voxfilt.convolve(batch, KERNEL, shape="valid")
    assert_array_equal(result[1].affine, moved((2, 3, 4)))
    picture = monai.data.MetaTensor(noise(rng, (3, 14, 23)), AFFINE)
    result = voxfilt.convolve(picture, KERNEL[0], shape="valid")
    assert_array_equal(result.affine, moved((2, 3, 0)))


@pytest.mark.parametrize("channels_first", [False, True])
def test_a_series_that_monai_read(rng, monai, tmp_path, channels_first):
    nibabel = pytest.importorskip("nibabel")
    array = noise(rng, (9, 14, 23, 12))
    nibabel.Nifti1Image(array, AFFINE).to_filename(tmp_path / "series.nii")
    load = monai.transforms.LoadImage(ensure_channel_first=channels_first)
    result = voxfilt.median(load(tmp_path / "series.nii"), 2, units="mm").numpy()
    assert_close(
        np.moveaxis(result, 0, -1) if channels_first else result,
        voxfilt.median(array, (1, 2, 4, 0)),
        0,
    )
