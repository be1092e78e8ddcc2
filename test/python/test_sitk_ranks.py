"""voxfilt.sitk's ranks and morphology equal SimpleITK's at every voxel."""

import definitions
import numpy as np
import pytest
from images import TYPES
from numpy.testing import assert_array_equal

import voxfilt

stock = pytest.importorskip("SimpleITK")
sitk = pytest.importorskip("voxfilt.sitk")

FORMS = ["Dilate", "Erode", "MorphologicalOpening", "MorphologicalClosing"]
NAMES = ["Rank", "BinaryMedian"]
NAMES += [kind + form for kind in ("Grayscale", "Binary") for form in FORMS]
KERNELS = [stock.sitkBox, stock.sitkBall, stock.sitkCross]


def drawn_image(rng, name):
    """SimpleITK's grey filters are wrong on an axis of under three pixels."""
    is_binary, count = name.startswith("Binary"), rng.integers(2, 4)
    shape = rng.integers(1 if is_binary else 3, 40 if count == 2 else 12, count)
    dtype = rng.choice(TYPES[:6] if is_binary else TYPES)
    if is_binary:
        coarse = rng.choice(3, shape, p=rng.dirichlet([1, 1, 1]))
        values = coarse[np.ix_(*[np.arange(n) // rng.integers(1, 5) for n in shape])]
    else:
        channels = [3] if name == "Rank" and rng.random() < 0.2 else []
        values = rng.uniform(0 if dtype[0] == "u" else -120, 120, [*shape, *channels])
    image = stock.GetImageFromArray(values.astype(dtype), values.ndim > count)
    image.SetSpacing((0.7, 1.1, 2.5)[:count])
    image.SetOrigin((-3.0, 40.0, 7.5)[:count])
    image.SetMetaData("note", "kept by no filter")
    return image


def drawn_settings(rng, name, image):
    size, kernel = image.GetSize(), KERNELS[rng.integers(3)]
    radius = rng.integers(0, rng.choice([3, 12 if len(size) == 2 else 5]), len(size))
    if name.startswith("Grayscale") and kernel == stock.sitkBox:
        # SimpleITK is wrong beyond these, or crashes.
        radius = radius.clip(1, np.subtract(size, 1))
    foreground, background = rng.permutation([0, 1, 2, 1, 9.7])[:2].tolist()
    background = 100 if foreground == background else background
    settings = {
        "Radius": radius.tolist(),
        "KernelRadius": radius.tolist(),
        "KernelType": kernel,
        "Rank": float(rng.choice([0, 0.1, 0.5, 0.7, 1, -1, 2, *rng.random(5)])),
        "ForegroundValue": foreground,
        "BackgroundValue": background,
        "BoundaryToForeground": rng.random() < 0.5,
        "SafeBorder": rng.random() < 0.5,
    }
    own = getattr(stock, f"{name}ImageFilter")
    return {
        key[0].lower() + key[1:]: value
        for key, value in settings.items()
        if hasattr(own, f"Set{key}")
    }


def assert_as_stock(name, image, **settings):
    result, expected = (getattr(m, name)(image, **settings) for m in (sitk, stock))
    for fact in ("PixelID", "Origin", "Spacing", "Direction", "MetaDataKeys"):
        assert getattr(result, f"Get{fact}")() == getattr(expected, f"Get{fact}")()
    ours, theirs = map(stock.GetArrayFromImage, (result, expected))
    assert_array_equal(ours, theirs, f"{settings}", strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_drawn_images_and_settings(rng, name, backend, monkeypatch):
    monkeypatch.setenv("VOXFILT_BACKEND", backend)
    for trial in range(60):
        image = drawn_image(rng, name)
        settings = drawn_settings(rng, name, image) if trial > 5 else {}
        assert_as_stock(name, image, **settings)
        assert voxfilt.last_report().backend == backend


@pytest.mark.parametrize(
    "reason, name, settings",
    [
        ("kernel is not", "GrayscaleDilate", {"kernelType": stock.sitkAnnulus}),
        ("kernel is not", "BinaryErode", {"kernelType": stock.sitkPolygon3}),
        ("uint8 does not hold", "BinaryDilate", {"foregroundValue": 257}),
        ("are the same", "BinaryMorphologicalOpening", {"backgroundValue": 1}),
    ],
)
def test_stock_code_runs_the_rest(rng, reason, name, settings, monkeypatch):
    monkeypatch.setenv("VOXFILT_BACKEND", "cpu")
    image = stock.GetImageFromArray(rng.integers(0, 2, (20, 30), np.uint8))
    assert_as_stock(name, image, kernelRadius=[3, 3], **settings)
    report = voxfilt.last_report()
    assert report.backend == "stock" and reason in report.method


@pytest.mark.parametrize("shape", [(1, 9), (5, 2, 6), (4, 8)])
@pytest.mark.parametrize("reach", [0, 1, 7])
def test_the_definition_holds_where_simpleitk_is_wrong(rng, shape, reach):
    values, radius = rng.integers(0, 99, shape, np.int16), [reach] * len(shape)
    image = stock.GetImageFromArray(values)
    for kernel, window in zip(
        KERNELS, [definitions.box, definitions.ball], strict=False
    ):
        most = definitions.percentile_of(100)
        expected = definitions.filtered(values, window(radius), most, boundary="crop")
        for result in (
            sitk.GrayscaleDilate(image, radius, kernel),
            sitk.Rank(image, 1, radius, kernel),
        ):
            assert_array_equal(stock.GetArrayFromImage(result), expected)
