"""voxfilt.sitk's recursive Gaussians and derivatives give what SimpleITK gives."""

import numpy as np
import pytest

import voxfilt

stock = pytest.importorskip("SimpleITK")
sitk = pytest.importorskip("voxfilt.sitk")

KINDS = ["Smoothing", "Laplacian", "GradientMagnitude", "Gradient", ""]
RECURSIVE = [f"{kind}RecursiveGaussian" for kind in KINDS]
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
SHAPES = [(37, 53), (9, 22, 35)]


@pytest.fixture(autouse=True)
def on_each_backend(backend, monkeypatch):
    monkeypatch.setenv("VOXFILT_BACKEND", backend)


@pytest.fixture
def make(rng):
    def image_of(shape, dtype="float32", vector=False):
        """Noise on a slope, so that a wide blur still has a range."""
        slope = np.indices(shape).sum(axis=0) * 60 / sum(shape)
        values = (slope + rng.uniform(0, 60, shape)).astype(dtype)
        image = stock.GetImageFromArray(values, isVector=vector)
        count = image.GetDimension()
        image.SetSpacing((0.7, 1.1, 2.5)[:count])
        image.SetOrigin((-3.0, 40.0, 7.5)[:count])
        turn = np.linalg.qr(rng.normal(size=(count, count)))[0]
        image.SetDirection(turn.ravel().tolist())
        image.SetMetaData("note", "kept by no filter")
        return image

    return image_of


def assert_near(ours, theirs, share=1e-4):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=share * np.ptp(theirs))


@pytest.fixture
def agree(backend):
    def check(name, *arguments, share=1e-4, **keywords):
        expected = getattr(stock, name)(*arguments, **keywords)
        result = getattr(sitk, name)(*arguments, **keywords)
        assert voxfilt.last_report().backend == backend
        facts = ("PixelID", "Size", "Origin", "Spacing", "Direction", "MetaDataKeys")
        for fact in facts:
            assert getattr(result, f"Get{fact}")() == getattr(expected, f"Get{fact}")()
        assert_near(*map(stock.GetArrayFromImage, (result, expected)), share)

    return check


@pytest.mark.parametrize("name", RECURSIVE)
@pytest.mark.parametrize("shape", SHAPES)
def test_at_any_sigma(name, shape, make, agree):
    image = make(shape)
    agree(name, image)
    for sigma in (0.2, 1.7, 6.0, 40.0):
        agree(name, image, sigma)
        agree(name, image1=image, sigma=sigma, normalizeAcrossScale=True)


@pytest.mark.parametrize("name", [*RECURSIVE, "GradientMagnitude"])
def test_of_every_type(name, make, agree):
    for dtype in TYPES:
        agree(name, make(SHAPES[1], dtype))


def test_a_sigma_for_each_axis(make, agree):
    for shape in SHAPES:
        agree("SmoothingRecursiveGaussian", make(shape), [4.0, 0.6, 9.0])


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("normalize", [False, True])
def test_each_order_along_each_axis(order, normalize, make, agree):
    for shape in SHAPES:
        for direction in range(len(shape)):
            for sigma in (1.3, 8.0):
                image = make(shape, "int16")
                agree("RecursiveGaussian", image, sigma, normalize, order, direction)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_gradient_in_physical_directions(shape, make, agree):
    agree("GradientRecursiveGaussian", make(shape), 1.5, True, useImageDirection=True)


@pytest.mark.parametrize("shape", [(17, 23, 3), (9, 12, 15, 2), (17, 23, 1)])
def test_vector_images(shape, make, agree):
    image = make(shape, "uint8", vector=True)
    agree("SmoothingRecursiveGaussian", image, [1.0, 2.0, 3.0])
    agree("RecursiveGaussian", image, 2.0, True, 1, 1)
    agree("GradientRecursiveGaussian", image, 2.0)

    # SimpleITK turns only the first component's gradient, and spoils the others.
    turned = sitk.GradientRecursiveGaussian(image, 2.0, False, True)
    components = [stock.VectorIndexSelectionCast(image, i) for i in range(shape[-1])]
    each = [stock.GradientRecursiveGaussian(c, 2.0, False, True) for c in components]
    expected = np.concatenate(list(map(stock.GetArrayFromImage, each)), axis=-1)
    assert_near(stock.GetArrayFromImage(turned), expected)


@pytest.mark.parametrize("name", ["GradientMagnitude", "Laplacian"])
@pytest.mark.parametrize("shape", [*SHAPES, (1, 2, 35)])
def test_differences(name, shape, make, agree):
    for dtype in ("float32", "float64"):
        share = 1e-14 if (name, dtype) == ("Laplacian", "float64") else 2e-6
        agree(name, make(shape, dtype), share=share)
        agree(name, make(shape, dtype), useImageSpacing=False, share=share)


@pytest.mark.parametrize(("dtype", "offset"), [("uint32", 4e9), ("int32", -(2**25))])
def test_faint_detail_of_large_integers_has_its_gradient(dtype, offset, agree):
    values = offset + np.random.default_rng(1).integers(0, 100, (20, 24))
    agree(
        "GradientMagnitude", stock.GetImageFromArray(values.astype(dtype)), share=2e-6
    )


@pytest.mark.parametrize("name", RECURSIVE)
@pytest.mark.parametrize("shape", [(1, 12, 15), (3, 12, 15), (12, 2), (5, 12, 1)])
def test_thin_images_are_as_if_their_edges_went_on(name, shape, make):
    image = make(shape)
    along = (False, 0, int(np.argmin(image.GetSize()))) if name == RECURSIVE[-1] else ()
    with pytest.raises(RuntimeError, match="less than 4"):
        getattr(stock, name)(image, 2.0, *along)
    count = image.GetDimension()
    padded = stock.ZeroFluxNeumannPad(image, [0] * count, [3] * count)
    expected = stock.GetArrayFromImage(getattr(stock, name)(padded, 2.0, *along))
    result = stock.GetArrayFromImage(getattr(sitk, name)(image, 2.0, *along))
    assert_near(result, expected[tuple(map(slice, shape))])


@pytest.mark.parametrize(
    "run, words",
    [
        (lambda s, i: s.SmoothingRecursiveGaussian(i, [1, 0, 1]), "greater than zero"),
        (lambda s, i: s.SmoothingRecursiveGaussian(i, [1, 1]), "length"),
        (lambda s, i: s.LaplacianRecursiveGaussian(i, -1), "greater than zero"),
        (lambda s, i: s.GradientRecursiveGaussian(i, 0), "greater than zero"),
        (lambda s, i: s.RecursiveGaussian(i, 0), "greater than zero"),
        (lambda s, i: s.RecursiveGaussian(i, direction=3), "Direction"),
        (lambda s, i: s.RecursiveGaussian(i, order=3), "Order"),
        (lambda s, i: s.LaplacianRecursiveGaussian(s.Compose(i, i)), "not supported"),
        (lambda s, i: s.GradientMagnitude(s.JoinSeries([i, i])), "not supported"),
        (lambda s, i: s.Laplacian(s.Cast(i, s.sitkInt16)), "not supported"),
    ],
)
def test_errors_are_simpleitks(run, words, make, monkeypatch):
    monkeypatch.setenv("VOXFILT_BACKEND", "cpu")
    for module in (stock, sitk):
        with pytest.raises(RuntimeError, match=words):
            run(module, make(SHAPES[1]))


def test_a_gradients_progress_spans_its_components(make):
    gradient, told = sitk.GradientRecursiveGaussianImageFilter(), []
    gradient.AddCommand(
        stock.sitkProgressEvent, lambda: told.append(gradient.GetProgress())
    )
    gradient.Execute(make(SHAPES[1]))
    assert told == sorted(told) and told[0] <= 1 / 3 and told[-1] == 1


def test_a_repeat_follows_the_images_spacing(make, agree):
    image = make(SHAPES[0])
    for spacing in (1.0, 3.0):
        image.SetSpacing([spacing, 0.5])
        agree("LaplacianRecursiveGaussian", image, 2.0)


def test_a_real_mr_with_thick_slices(data, agree):
    image = stock.ReadImage(data / "nrrd" / "brain2_image.nrrd")[64:192, 64:192]
    for sigma in (1.0, 3.0, 5.0):
        agree("LaplacianRecursiveGaussian", image, sigma, True)
