"""The package's own functions, on SimpleITK and itk images."""

import copy

import numpy as np
import pytest
from images import speckle

import voxfilt

SPACING = (0.5, 1.0, 2.5, 4.0)
ORIGIN = (-3.0, 40.0, 7.5, 1.0)


def direction(count):
    return np.linalg.qr(np.random.default_rng(count).normal(size=(count, count)))[0]


class Sitk:
    def __init__(self):
        self.module = pytest.importorskip("SimpleITK")

    def make(self, array, vector=False):
        image = self.module.GetImageFromArray(array, isVector=vector)
        count = image.GetDimension()
        image.SetSpacing(SPACING[:count])
        image.SetOrigin(ORIGIN[:count])
        self.turn(image, direction(count))
        image["patient"] = "phantom"
        return image

    def turn(self, image, matrix):
        image.SetDirection(matrix.ravel().tolist())

    def array(self, image):
        return self.module.GetArrayFromImage(image)

    def keys(self, image):
        return image.GetMetaDataKeys()


class Itk:
    def __init__(self):
        self.module = pytest.importorskip("itk")

    def make(self, array, vector=False):
        image = self.module.image_from_array(array, is_vector=vector)
        count = image.GetImageDimension()
        image.SetSpacing(SPACING[:count])
        image.SetOrigin(ORIGIN[:count])
        self.turn(image, direction(count))
        image["patient"] = "phantom"
        return image

    def turn(self, image, matrix):
        image.SetDirection(self.module.matrix_from_array(matrix))

    def array(self, image):
        return self.module.array_from_image(image)

    def keys(self, image):
        return tuple(image.GetMetaDataDictionary().GetKeys())


@pytest.fixture(params=[Sitk, Itk])
def kind(request):
    return request.param()


@pytest.fixture
def voxels(rng):
    return rng.integers(0, 200, (7, 12, 15), np.int16)


def place(image, index):
    return pytest.approx(tuple(image.TransformIndexToPhysicalPoint(index)), abs=1e-9)


def assert_like(kind, result, image, expected, first=(0, 0, 0)):
    """`first` is the image's index on which the result starts."""
    assert type(result).__module__ == type(image).__module__
    np.testing.assert_array_equal(kind.array(result), expected, strict=True)
    count = len(image.GetSpacing())
    assert tuple(result.GetSpacing()) == SPACING[:count]
    for index in np.vstack([np.zeros(count, int), np.eye(count, dtype=int)]):
        shifted = index + (*first, 0)[:count]
        assert place(image, shifted.tolist()) == tuple(
            result.TransformIndexToPhysicalPoint(index.tolist())
        )
    assert kind.keys(result) == ("patient",) and result["patient"] == "phantom"


@pytest.mark.parametrize("function", ["median", "mean", "std", "gaussian"])
def test_values_are_x_y_z(function, kind, voxels, backend):
    run = getattr(voxfilt, function)
    image = kind.make(voxels)
    expected = run(voxels, (0, 1, 4), backend=backend)
    assert_like(kind, run(image, (4, 1, 0), backend=backend), image, expected)
    result = run(image, (2, 1, 0), units="mm", backend=backend)
    assert_like(kind, result, image, expected)
    result = run(image, (1, 4), axes=(1, 0), backend=backend)
    assert_like(kind, result, image, expected)
    assert np.array_equal(kind.array(image), voxels)


def test_pairs_types_and_chains(kind, voxels):
    image = kind.make(voxels)
    pair = voxfilt.local_stats(image, (2, 1, 0))
    for result, expected in zip(
        pair, voxfilt.local_stats(voxels, (0, 1, 2)), strict=True
    ):
        assert_like(kind, result, image, expected)
    expected = voxfilt.mean(voxels, 1, output_type="uint8")
    assert_like(kind, voxfilt.mean(image, 1, output_type="uint8"), image, expected)
    chain = voxfilt.Chain().median(1).gaussian(1.5, units="mm")
    assert_like(kind, chain(image), image, chain(voxels, spacing=SPACING[2::-1]))


@pytest.mark.parametrize(
    "shape", [(12, 15, 3), (7, 12, 15, 2), (12, 15, 5), (12, 15, 1)]
)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_channels_are_filtered_alone(shape, dtype, kind, rng):
    array = rng.uniform(0, 200, shape).astype(dtype)
    image = kind.make(array, vector=True)
    radius = (2, 1, 0)[: len(shape) - 1]
    for run in (voxfilt.median, voxfilt.mean):
        expected = run(array, (*radius[::-1], 0)).reshape(kind.array(image).shape)
        assert_like(kind, run(image, radius), image, expected)


def test_time_points_are_filtered_alone(kind, rng):
    array = rng.random((3, 7, 12, 15), np.float32)
    image = kind.make(array)
    expected = voxfilt.median(array, (0, 1, 1, 1))
    assert_like(kind, voxfilt.median(image, 1), image, expected)
    expected = voxfilt.median(array, (1, 0, 0, 0))
    assert_like(kind, voxfilt.median(image, 1, axes=3), image, expected)


@pytest.mark.parametrize(
    "function, shape, first",
    [
        ("convolve", "same", (0, 0, 0)),
        ("convolve", "valid", (2, 1, 0)),
        ("convolve", "full", (-2, -2, -1)),
        ("ncc", "valid", (2, 2, 1)),
        ("ncc", "full", (-2, -1, 0)),
    ],
)
def test_a_shape_moves_the_origin(function, shape, first, kind, voxels, rng):
    run = getattr(voxfilt, function)
    image, kernel = kind.make(voxels), rng.random((2, 4, 5), np.float32)
    expected = run(voxels, kernel, shape=shape)
    for given in (kernel, kind.make(kernel)):
        assert_like(kind, run(image, given, shape=shape), image, expected, first)


def test_out_takes_the_geometry_and_the_metadata(kind, voxels, rng):
    image, kernel = kind.make(voxels), rng.random((3, 3, 5))
    expected = voxfilt.convolve(voxels, kernel, shape="valid")
    out = kind.make(np.zeros_like(expected))
    out.SetSpacing([9.0] * 3)
    out["stale"] = "gone"
    assert voxfilt.convolve(image, kernel, shape="valid", out=out) is out
    assert_like(kind, out, image, expected, (2, 1, 1))


def test_tracking_gives_a_physical_field(kind, rng):
    scene = voxfilt.gaussian(rng.random((70, 90), np.float32), 1.5)
    fixed, moving = kind.make(scene), kind.make(np.roll(scene, (-1, 3), (0, 1)))
    tracks = voxfilt.track(
        fixed,
        moving,
        grid=(12, 9),
        radius=8,
        search=4,
        field=True,
        output_type="float32",
    )
    found = tracks.displacement[tracks.status == "ok"]
    assert len(found) > 10 and abs(found - (3, -1)).max() < 0.01
    assert tracks.points[:, 0].max() > scene.shape[0]
    field = kind.array(tracks.field)
    assert field.shape == (70, 90, 2) and field.dtype == np.float32
    assert abs(field - direction(2) @ np.multiply((3, -1), SPACING[:2])).max() < 0.01
    assert place(fixed, [5, 9]) == tuple(
        tracks.field.TransformIndexToPhysicalPoint([5, 9])
    )
    assert not kind.keys(tracks.field)


def test_errors_name_the_cause(kind, voxels):
    image = kind.make(voxels)
    colours = kind.make(np.ones((5, 6, 3), np.uint8), vector=True)
    for error, text, subject, keywords in [
        (ValueError, "exactly", kind.make(~voxels.astype("uint64")), {}),
        (TypeError, "out is a NumPy array", image, {"out": voxels}),
        (TypeError, "out is float32", image, {"out": kind.make(voxels.astype("f"))}),
        (ValueError, r"size \(15, 12, 6\)", image, {"out": kind.make(voxels[1:])}),
        (ValueError, "overlap", image, {"out": image}),
        (ValueError, "spacing is for arrays", image, {"spacing": 1}),
        (ValueError, "has 2 axes", colours, {"axes": 2}),
    ]:
        with pytest.raises(error, match=text):
            voxfilt.median(subject, 1, **keywords)
    with pytest.raises(ValueError, match="radius has 2 values"):
        voxfilt.median(image, (1, 1))
    with pytest.raises(ValueError, match="3 channels"):
        voxfilt.convolve(image, colours)
    assert np.array_equal(kind.array(image), voxels)


def test_64_bit_integers_are_taken(kind, voxels):
    wide = voxels.astype(np.uint64) + 2**40
    image = kind.make(wide)
    expected = voxfilt.median(voxels, 1).astype(np.uint64) + 2**40
    assert_like(kind, voxfilt.median(image, 1), image, expected)
    out = kind.make(wide * 0)
    assert_like(kind, voxfilt.median(image, 1, out=out), image, expected)


def test_metadata_that_is_no_longer_true_is_left_out(kind, voxels):
    image = kind.make(voxels)
    labels = {"intent_code", "Segment0_Name"}
    window, units, stored, place = "0028|1050", "0054|1001", "datatype", "0020|0032"
    every = {"patient", window, units, stored, place, *labels}
    for key in [*every, "0008|0018", "0028|0107"]:
        image[key] = "1002"
    mean, std = voxfilt.local_stats(image, 1)
    blurred = every - labels - {stored}
    for result, remaining in [
        (voxfilt.median(image, 1), every),
        (voxfilt.gaussian(image, 1, output_type="int16"), every - labels),
        (mean, blurred),
        (std, blurred - {window}),
        (voxfilt.Chain().std(1).median(1)(image), blurred - {window}),
        (voxfilt.convolve(image, [0.25, 0.75], shape="valid"), blurred - {place}),
        (voxfilt.convolve(image, [1, -1]), {"patient", place}),
        (voxfilt.ncc(image, [1, 2, 4]), {"patient"}),
    ]:
        assert set(kind.keys(result)) == remaining
    assert len(kind.keys(image)) == len(every) + 2


@pytest.mark.parametrize("what", ["origin", "spacing", "direction"])
def test_a_mask_must_lie_on_its_image(kind, voxels, what):
    def moved(array):
        mask = kind.make(array)
        if what == "direction":
            kind.turn(mask, -direction(3))
        else:
            getattr(mask, f"Set{what.title()}")([0.5, 1.0, 3.0])
        return mask

    inside, patch = (voxels > 20).astype(np.uint8), voxels[:3, :4, :5].copy()
    image, template = kind.make(voxels), kind.make(patch)
    corner = inside[:3, :4, :5].copy()
    expected = voxfilt.ncc(voxels, patch, mask=inside, template_mask=corner)
    for given in (kind.make, np.asarray):
        scores = voxfilt.ncc(
            image, template, mask=given(inside), template_mask=given(corner)
        )
        assert np.array_equal(kind.array(scores), expected)
    with pytest.raises(ValueError, match=f"mask and the image differ in .*{what}"):
        voxfilt.ncc(image, template, mask=moved(inside))
    with pytest.raises(ValueError, match=f"the template differ in .*{what}"):
        voxfilt.ncc(image, template, template_mask=moved(corner))


def test_a_mask_in_a_chain_lies_on_its_steps_input(kind, voxels):
    image, patch = kind.make(voxels), voxels[:3, :4, :5]
    first = voxfilt.Chain().convolve(np.ones((1, 3, 5)), shape="valid")
    mask = first(image)
    expected = kind.array(voxfilt.ncc(mask, patch, mask=mask))
    scores = kind.array(first.ncc(patch, mask=mask)(image))
    np.testing.assert_allclose(scores, expected, atol=2e-5)
    with pytest.raises(ValueError, match="origin"):
        first.ncc(patch, mask=kind.make(kind.array(mask)))(image)


@pytest.mark.parametrize("shape", [(7, 12, 15), (3, 7, 12, 15)])
def test_sitk_out_leaves_its_copies_alone(shape, rng):
    kind = Sitk()
    array = rng.random(shape, np.float32)
    image = kind.make(array)
    bystander, mean, std = (copy.copy(image) for _ in range(3))
    voxfilt.local_stats(image, 1, out=(mean, std))
    expected = voxfilt.local_stats(array, 1, axes=(-3, -2, -1))
    assert image["patient"] == bystander["patient"] == "phantom"
    for each, values in zip((mean, std), expected, strict=True):
        assert_like(kind, each, image, values)
    for each in (image, bystander):
        assert np.array_equal(kind.array(each), array)
    with pytest.raises(ValueError, match="overlap"):
        voxfilt.mean(image, 1, out=image)


@pytest.mark.parametrize(
    "shape, vector",
    [((5, 9, 8), False), ((5, 9, 8, 3), True), ((9, 8), False), ((2, 5, 9, 8), False)],
)
@pytest.mark.parametrize("extent, start", [("same", 0), ("valid", 1), ("full", -1)])
def test_sitk_results_made_by_a_filter(shape, vector, extent, start, rng, monkeypatch):
    """Large ones are, and here all count as large."""
    kind = Sitk()
    monkeypatch.setattr("voxfilt._kinds.sitk_allocation._LEAST_BYTES", 0)
    array = rng.integers(0, 99, shape, np.int16)
    image = kind.make(array, vector)
    for dtype in ("int16", "float32"):
        keywords = {"shape": extent, "output_type": dtype, "threads": 2}
        result = voxfilt.convolve(image, [1, 2, 3], **keywords)
        assert result.IsUnique() and np.array_equal(kind.array(image), array)
        expected = voxfilt.convolve(array, [1, 2, 3], axes=-1 - vector, **keywords)
        assert_like(kind, result, image, expected, (start, 0, 0))


def test_sitk_metadata_that_is_not_utf8(tmp_path):
    sitk = Sitk().module
    path = tmp_path / "latin.nrrd"
    path.write_bytes(
        b"NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: raw\nunit:=\xb5m\n\xe9:=1\n\nabcd"
    )
    with pytest.warns(voxfilt.VoxfiltWarning, match="'é' is left out"):
        assert voxfilt.median(sitk.ReadImage(str(path)), 1)["unit"] == "µm"


def test_sitk_text_follows_dicoms_character_set(tmp_path):
    sitk = Sitk().module
    path = tmp_path / "cyrillic.nrrd"
    path.write_bytes(
        b"NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: raw\n"
        + "0008|0005:=ISO_IR 144\n0010|0010:=Иванов\n\nabcd".encode("iso8859-5")
    )
    result = voxfilt.median(sitk.ReadImage(str(path)), 1)
    assert (result["0010|0010"], result["0008|0005"]) == ("Иванов", "ISO_IR 192")


def test_sitk_label_maps_and_empty_images_are_refused():
    sitk = Sitk().module
    with pytest.raises(TypeError, match="label map"):
        voxfilt.median(sitk.Image([4, 4], sitk.sitkLabelUInt8), 1)
    with pytest.raises(ValueError, match="empty"):
        voxfilt.median(sitk.Image(), 1)


def test_itk_start_index_and_pipeline(voxels):
    kind = Itk()
    itk, image = kind.module, kind.make(voxels)
    region = image.GetLargestPossibleRegion()
    region.SetIndex([4, -2, 9])
    image.SetRegions(region)
    result = voxfilt.convolve(image, np.ones((3, 3, 5)), shape="valid")
    first = result.GetLargestPossibleRegion().GetIndex()
    assert place(image, [6, -1, 10]) == tuple(
        result.TransformIndexToPhysicalPoint(first)
    )

    extract = itk.ExtractImageFilter[type(image), type(image)].New(Input=image)
    extract.SetExtractionRegion(itk.ImageRegion[3]([5, 0, 9], [8, 6, 4]))
    result = voxfilt.median(extract.GetOutput(), 1)
    assert np.array_equal(kind.array(result), voxfilt.median(voxels[:4, 2:8, 1:9], 1))


def test_itk_images_that_give_no_array_are_refused():
    itk = Itk().module
    image = itk.Image[itk.F, 2].New()
    with pytest.raises(ValueError, match="empty"):
        voxfilt.median(image, 1)
    image.SetRegions([4, 4])
    with pytest.raises(ValueError, match="allocate"):
        voxfilt.median(image, 1)
    image = itk.Image[itk.B, 2].New()
    image.SetRegions([4, 4])
    image.Allocate()
    with pytest.raises(TypeError, match="itkImageB2"):
        voxfilt.median(image, 1)


@pytest.mark.parametrize("what", ["Origin", "Spacing"])
def test_tracking_warns_of_a_frame_that_lies_elsewhere(kind, rng, what):
    scene = speckle(rng, (40, 50)).astype(np.float32)
    reference, frame = kind.make(scene), kind.make(scene)
    getattr(frame, f"Set{what}")([7.0, 9.0])
    with pytest.warns(voxfilt.VoxfiltWarning, match=what.lower()):
        tracks = voxfilt.track(reference, frame, points=[25, 20], radius=6, search=2)
    assert abs(tracks.displacement).max() < 1e-3
