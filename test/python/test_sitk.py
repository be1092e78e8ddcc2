"""voxfilt.sitk gives what SimpleITK gives."""

import numpy as np
import pytest

import voxfilt

stock = pytest.importorskip("SimpleITK")
sitk = pytest.importorskip("voxfilt.sitk")

BOXES = ["Median", "Mean", "Noise", "BoxMean", "BoxSigma"]
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
SHAPES = [(17, 23), (9, 12, 15)]


@pytest.fixture(autouse=True)
def on_each_backend(backend, monkeypatch):
    monkeypatch.setenv("VOXFILT_BACKEND", backend)


@pytest.fixture
def make(rng):
    turns = {n: np.linalg.qr(rng.normal(size=(n, n)))[0] for n in (2, 3, 4)}

    def image_of(shape, dtype="float32", vector=False, low=0, high=100):
        values = rng.uniform(low, high, shape).astype(dtype)
        image = stock.GetImageFromArray(values, isVector=vector)
        count = image.GetDimension()
        image.SetSpacing((0.7, 1.1, 2.5, 3.0)[:count])
        image.SetOrigin((-3.0, 40.0, 7.5, 1.0)[:count])
        image.SetDirection(turns[count].ravel().tolist())
        image.SetMetaData("note", "kept by no filter")
        return image

    return image_of


@pytest.fixture
def agree(backend):
    def check(name, *arguments, within=None, **keywords):
        expected = getattr(stock, name)(*arguments, **keywords)
        result = getattr(sitk, name)(*arguments, **keywords)
        assert voxfilt.last_report().backend == backend
        assert type(result) is stock.Image
        for fact in ("PixelID", "Size", "Spacing", "Direction", "MetaDataKeys"):
            assert getattr(result, f"Get{fact}")() == getattr(expected, f"Get{fact}")()
        assert result.GetOrigin() == pytest.approx(expected.GetOrigin(), abs=1e-12)
        ours, theirs = map(stock.GetArrayFromImage, (result, expected))
        if within is None:
            within = {"float32": 1e-3, "float64": 1e-7}.get(ours.dtype.name, 1)
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=0, atol=within)
        return ours

    return check


@pytest.mark.parametrize("name", BOXES)
def test_boxes(name, make, agree):
    within = 0 if name == "Median" else None
    for dtype in TYPES:
        agree(name, make(SHAPES[1], dtype), [3, 1, 2], within=within)
    agree(name, make(SHAPES[0]), within=within)
    agree(name, image1=make(SHAPES[0]), radius=[2, 0, 7, 9], within=within)
    for shape in [(17, 23, 3), (9, 12, 15, 2), (17, 23, 1)]:
        agree(name, make(shape, vector=True), [3, 1, 2], within=within)


def test_mean_of_a_series(make, agree):
    agree("Mean", make((5, 6, 7, 8)), [2, 1, 1, 0])
    agree("Mean", make((5, 6, 7, 8, 2), vector=True), [2, 0, 0, 1])


def test_integers_are_rounded_once_and_saturate(make):
    image = make(SHAPES[1], "uint8")
    exact = stock.Cast(image, stock.sitkFloat64)
    kernel = np.array([[[3, 0, 2]]])
    for run in (
        lambda s, i: s.Mean(i, [2, 1, 0]),
        lambda s, i: s.DiscreteGaussian(i, 3.0),
        lambda s, i: s.Convolution(
            i, s.Cast(s.GetImageFromArray(kernel), i.GetPixelID())
        ),
    ):
        expected = stock.GetArrayFromImage(run(stock, exact)).clip(0, 255)
        assert abs(stock.GetArrayFromImage(run(sitk, image)) - expected).max() < 0.501


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gaussian(shape, dtype, make, agree):
    image = make(shape, dtype)
    # SimpleITK's Bessel functions have about seven digits.
    within = 2e-4
    agree("DiscreteGaussian", image, within=within)
    agree("DiscreteGaussian", image, 2.0, within=within)
    agree("DiscreteGaussian", image, [4, 0, 9], 32, [0.001, 0.1, 0.02], within=within)
    agree(
        "DiscreteGaussian",
        image1=image,
        variance=[1, 6, 2],
        maximumError=0.05,
        useImageSpacing=False,
        within=within,
    )
    for width in (1, 4):
        with pytest.warns(voxfilt.VoxfiltWarning) as caught:
            agree("DiscreteGaussian", image, 9.0, width, within=within)
        assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["Convolution", "FFTConvolution"])
@pytest.mark.parametrize("kernel_shape", [(3, 5), (4, 3), (2, 5, 4), (3, 1, 6)])
def test_convolution(name, kernel_shape, make, agree):
    image = make(SHAPES[len(kernel_shape) - 2])
    kernel = make(kernel_shape, high=0.1)
    kernel.SetSpacing([9.0] * 3)
    names = getattr(stock, f"{name}ImageFilter")
    agree(name, image, kernel)
    for edge in (names.ZERO_PAD, names.ZERO_FLUX_NEUMANN_PAD, names.PERIODIC_PAD):
        agree(name, image, kernel, True, edge)
    agree(name, image=image, kernelImage=kernel, outputRegionMode=names.VALID)


@pytest.mark.parametrize("template_shape", [(3, 5), (4, 3), (2, 5, 4)])
@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_normalized_correlation(template_shape, dtype, make, agree):
    shape = SHAPES[len(template_shape) - 2]
    mask = stock.Cast(
        make(shape, "int16", low=-2, high=2), make(shape, dtype).GetPixelID()
    )
    scores = agree(
        "NormalizedCorrelation",
        make(shape, dtype),
        mask,
        make(template_shape, dtype),
        within=1e-5,
    )
    assert np.array_equal(scores == 0, stock.GetArrayViewFromImage(mask) == 0)


@pytest.mark.parametrize(
    "moving_shape, dtype",
    [((6, 5), "int16"), ((19, 30), "float64"), ((4, 5, 6), "float32")],
)
def test_correlation_over_the_overlap(moving_shape, dtype, make, agree):
    shape = SHAPES[len(moving_shape) - 2]
    images = [make(each, "int16", high=4000) for each in (shape, moving_shape)]
    # SimpleITK squares the voxels in their own type, which is exact for these.
    images = [stock.Cast(each, make(shape, dtype).GetPixelID()) for each in images]
    masks = [make(each, dtype, low=-2, high=9) for each in (shape, moving_shape)]
    for name, inputs in [
        ("FFTNormalizedCorrelation", images),
        ("MaskedFFTNormalizedCorrelation", images + masks),
    ]:
        agree(name, *inputs, within=1e-5)
        agree(name, *inputs, 8, within=1e-5)
        agree(name, *inputs, 2**40, within=1e-5)
        for fraction in (0.3, 0.7, 1.5):
            agree(
                name, *inputs, requiredFractionOfOverlappingPixels=fraction, within=1e-5
            )


@pytest.mark.parametrize("module", [stock, sitk], ids=["stock", "ours"])
@pytest.mark.parametrize("fact", ["Origin", "Spacing", "Direction"])
def test_a_mask_that_lies_elsewhere_is_refused(module, fact, make):
    image, mask, elsewhere = (make(SHAPES[0]) for _ in range(3))
    getattr(elsewhere, f"Set{fact}")(
        np.multiply(getattr(image, f"Get{fact}")(), 1.0001).tolist()
    )
    for run in (
        lambda: module.NormalizedCorrelation(image, elsewhere, make((3, 3))),
        lambda: module.MaskedFFTNormalizedCorrelation(image, image, elsewhere, mask),
        lambda: module.MaskedFFTNormalizedCorrelation(image, image, mask, elsewhere),
    ):
        with pytest.raises(RuntimeError, match=f"(?i){fact}"):
            run()


def test_a_real_ct(data, agree):
    files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(
        str(data / "ct_philips_axial")
    )
    ct = sitk.ReadImage(files[:4])[200:300, 200:300]
    agree("Median", ct, [2, 2, 1], within=0)
    agree("BoxSigma", ct, [2, 2, 1])
