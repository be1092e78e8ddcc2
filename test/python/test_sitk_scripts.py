"""What scripts written for SimpleITK rely on, beyond the voxels."""

import inspect
import pickle
import re
import threading

import numpy as np
import pytest

import voxfilt

stock = pytest.importorskip("SimpleITK")
sitk = pytest.importorskip("voxfilt.sitk")

REPLACED = """Median Mean Noise BoxMean BoxSigma DiscreteGaussian Convolution FFTConvolution
NormalizedCorrelation FFTNormalizedCorrelation MaskedFFTNormalizedCorrelation
Rank BinaryMedian GrayscaleDilate GrayscaleErode BinaryDilate BinaryErode
GrayscaleMorphologicalOpening GrayscaleMorphologicalClosing
BinaryMorphologicalOpening BinaryMorphologicalClosing
SmoothingRecursiveGaussian RecursiveGaussian LaplacianRecursiveGaussian GradientRecursiveGaussian
GradientMagnitudeRecursiveGaussian GradientMagnitude Laplacian""".split()
both = pytest.mark.parametrize("module", [stock, sitk], ids=["stock", "ours"])


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("VOXFILT_BACKEND", "cpu")


@pytest.fixture
def image(rng):
    return stock.GetImageFromArray(rng.integers(0, 99, (6, 20, 30), np.int16))


def same(first, second):
    return first.GetPixelID() == second.GetPixelID() and np.array_equal(
        stock.GetArrayViewFromImage(first),
        stock.GetArrayViewFromImage(second),
        equal_nan=True,
    )


def test_every_other_name_passes_through():
    public = {name for name in dir(stock) if not name.startswith("_")}
    starred = {}
    exec("from voxfilt.sitk import *", starred)
    assert starred.keys() - {"__builtins__"} == public <= set(dir(sitk))
    assert {name for name in public if starred[name] is not getattr(stock, name)} == {
        name + ending for name in REPLACED for ending in ("", "ImageFilter")
    }
    assert sitk.__version__ == stock.__version__
    assert not hasattr(sitk, "NoSuchFilter")
    assert pickle.loads(pickle.dumps(sitk.Median)) is sitk.Median


@pytest.mark.parametrize("name", REPLACED)
def test_signatures_and_classes(name):
    theirs = getattr(stock, name)
    names = list(inspect.signature(theirs).parameters)
    if names == ["args", "kwargs"]:
        names = re.findall(
            r"(?:\(|, )(?:unsigned )?[A-Za-z][\w:]* (\w+)", theirs.__doc__
        )
    assert list(inspect.signature(getattr(sitk, name)).parameters) == names

    our_class, their_class = (getattr(m, name + "ImageFilter") for m in (sitk, stock))
    assert isinstance(our_class(), their_class)
    assert str(our_class()) == str(their_class())
    assert list(inspect.signature(our_class.Execute).parameters) == list(
        inspect.signature(their_class.Execute).parameters
    )


def test_a_filter_follows_its_setters(image):
    ours = sitk.MedianImageFilter()
    for radius, stored in [(2, (2, 2, 2)), ([1, 3, 0], (1, 3, 0))]:
        ours.SetRadius(radius)
        assert ours.GetRadius() == stored
        assert same(ours.Execute(image1=image), stock.Median(image, stored))


@pytest.mark.parametrize(
    "reason, run",
    [
        ("64-bit", lambda s, i: s.Median(s.Cast(i, s.sitkInt64))),
        ("complex", lambda s, i: s.Mean(s.Cast(i, s.sitkComplexFloat32))),
        ("4 axes", lambda s, i: s.Mean(s.JoinSeries([i, i + 9]), [1] * 4)),
        ("flat", lambda s, i: s.FFTNormalizedCorrelation(i, i * 0)),
        ("window", lambda s, i: s.Median(i[:2, :1, 0], [600, 600])),
    ],
)
def test_stock_code_runs_what_the_core_cannot(reason, run, image, monkeypatch):
    assert same(run(sitk, image), run(stock, image))
    report = voxfilt.last_report()
    assert report.backend == "stock" and reason in report.method
    monkeypatch.setenv("VOXFILT_BACKEND", "CUDA")
    with pytest.raises(voxfilt.UnavailableError, match=reason):
        run(sitk, image)


def test_a_filters_backend_comes_before_the_variable(image, backend, monkeypatch):
    monkeypatch.setenv("VOXFILT_BACKEND", "cuda" if backend == "cpu" else "cpu")
    median = sitk.MedianImageFilter()
    median.SetBackend(backend)
    median.Execute(image)
    assert voxfilt.last_report().backend == median.GetBackend() == backend
    median.SetBackend("cuda")
    with pytest.raises(voxfilt.UnavailableError, match="64-bit"):
        median.Execute(stock.Cast(image, stock.sitkUInt64))
    with pytest.raises(ValueError, match="backend is 'gpu'"):
        median.SetBackend("gpu")


@pytest.mark.parametrize(
    "run",
    [
        lambda s, i: s.Median(np.ones((3, 3))),
        lambda s, i: s.Median(i, [1, 1]),
        lambda s, i: s.Median(i, "wide"),
        lambda s, i: s.Median(i, sigma=1),
        lambda s, i: s.Median(s.JoinSeries([i, i]), [1, 1, 1, 0]),
        lambda s, i: s.Mean(s.Image([4, 4], s.sitkLabelUInt8)),
        lambda s, i: s.DiscreteGaussian(s.Compose(i, i)),
        lambda s, i: s.DiscreteGaussian(i, maximumError=1.5),
        lambda s, i: s.Convolution(i, s.Cast(i, s.sitkFloat32)),
        lambda s, i: s.Convolution(i, i[:, :, 0]),
        lambda s, i: s.NormalizedCorrelation(i, i[1:], i[:3, :3, :3]),
        lambda s, i: s.MaskedFFTNormalizedCorrelation(i, i, i[1:], i),
        lambda s, i: s.MaskedFFTNormalizedCorrelation(i, i, i, i[1:]),
        lambda s, i: s.Rank(i, 0.5, [1, 1]),
        lambda s, i: s.GrayscaleErode(s.Compose(i, i)),
        lambda s, i: s.GrayscaleDilate(i, [1, 1, -1]),
        lambda s, i: s.BinaryDilate(s.Cast(i, s.sitkFloat32)),
        lambda s, i: s.BinaryMedian(s.Cast(i, s.sitkFloat64)),
        lambda s, i: s.BinaryErode(i, foregroundValue="one"),
        lambda s, i: s.BinaryMorphologicalClosing(i, backgroundValue=0),
    ],
)
def test_errors_have_simpleitks_types(run, image):
    with pytest.raises((TypeError, RuntimeError)) as theirs:
        run(stock, image)
    with pytest.raises(theirs.type):
        run(sitk, image)


@pytest.mark.parametrize("variance", [-1.0, np.nan, np.inf])
def test_a_bad_variance_is_refused(variance, image):
    with pytest.raises(RuntimeError, match="Variance"):
        sitk.DiscreteGaussian(image, variance)


def test_thread_limits():
    image = stock.Image([256, 256, 32], stock.sitkInt16)
    for setter in ("SetNumberOfThreads", "SetNumberOfWorkUnits"):
        median = sitk.MedianImageFilter()
        getattr(median, setter)(1)
        median.Execute(image)
        assert voxfilt.last_report().threads == 1
    before = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()
    try:
        for count in (1, 2):
            sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(count)
            sitk.Median(image)
            used = voxfilt.last_report().threads
            voxfilt.median(image, 1, threads=count)
            assert used == voxfilt.last_report().threads <= count
    finally:
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(before)


def watched(module):
    median, seen = module.MedianImageFilter(), []
    median.SetNumberOfThreads(1)
    for event in ("Start", "Progress", "Abort", "End", "Delete"):
        median.AddCommand(
            getattr(stock, f"sitk{event}Event"), lambda event=event: seen.append(event)
        )
    return median, seen


@both
@pytest.mark.parametrize("pixel", [stock.sitkInt16, stock.sitkInt64])
def test_events(module, pixel, image):
    median, seen = watched(module)
    fractions, any_event = [], []
    median.AddCommand(
        stock.sitkProgressEvent, lambda: fractions.append(median.GetProgress())
    )
    median.AddCommand(stock.sitkAnyEvent, lambda: any_event.append(1))
    assert median.HasCommand(stock.sitkEndEvent) and median.GetProgress() == 0
    median.Execute(stock.Cast(image, pixel))
    assert seen == ["Start", *["Progress"] * len(fractions), "End", "Delete"]
    assert len(any_event) >= len(seen)
    assert fractions == sorted(fractions) and 0 < fractions[-1] <= 1
    assert median.GetProgress() == pytest.approx(1, abs=1e-3)
    seen.clear()
    median.RemoveAllCommands()
    median.Execute(image)
    assert not seen


@both
def test_abort_from_another_thread(module, image):
    median, seen = watched(module)

    def abort():
        thread = threading.Thread(target=median.Abort)
        thread.start()
        thread.join()

    median.AddCommand(stock.sitkProgressEvent, abort)
    with pytest.raises(RuntimeError, match="(?i)abort"):
        median.Execute(image)
    assert seen[-2:] == ["Abort", "Delete"] and "End" not in seen
    median.RemoveAllCommands()
    assert same(median.Execute(image), stock.Median(image))


@both
def test_command_objects_and_failing_commands(module, image):
    median, calls = module.MedianImageFilter(), []

    class Counter(module.Command):
        def Execute(self):
            calls.append(1)

    command = Counter()
    median.AddCommand(stock.sitkEndEvent, command)
    median.Execute(image)
    del command
    median.Execute(image)
    assert calls == [1]
    median.AddCommand(stock.sitkStartEvent, lambda: 1 / 0)
    with pytest.raises(RuntimeError):
        median.Execute(image)
