"""CuPy and PyTorch arrays. Those on a GPU stay there, on their library's current stream."""

import importlib
from contextlib import contextmanager

import numpy as np
import pytest
from conftest import skip_or_fail
from images import (
    LAYOUTS_OF_BATCHES,
    MORE_TYPES,
    TYPES,
    assert_close,
    count_runs,
    noise,
    of_more_type,
    shifted,
    speckle,
)

import voxfilt


def library(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        skip_or_fail(f"{name} is not installed")


class Cupy:
    def __init__(self):
        self.module = library("cupy")
        self.kind = self.module.ndarray
        self.upload = self.module.asarray
        self.download = self.module.asnumpy

    def is_on_gpu(self, array):
        return isinstance(array, self.kind)

    @contextmanager
    def busy_stream(self):
        """Gives a stream that does not wait for the default one, and its test for being idle."""
        spin = "long long t = clock64(); while (clock64() - t < 1000000000LL);"
        kernel = self.module.RawKernel(
            f'extern "C" __global__ void spin() {{ {spin} }}', "spin"
        )
        with self.module.cuda.Stream(non_blocking=True) as stream:
            yield lambda: kernel((1,), (1,), ()), lambda: stream.done

    @contextmanager
    def counting_allocations(self):
        pool = self.module.cuda.MemoryPool()
        with self.module.cuda.using_allocator(pool.malloc):
            yield pool.total_bytes


class Torch:
    def __init__(self):
        self.module = library("torch")
        self.kind = self.module.Tensor

    def upload(self, array):
        return self.module.from_numpy(array).cuda()

    def download(self, tensor):
        return tensor.cpu().numpy()

    def is_on_gpu(self, array):
        return isinstance(array, self.kind) and array.is_cuda

    @contextmanager
    def busy_stream(self):
        cuda = self.module.cuda
        stream = cuda.Stream()
        with cuda.stream(stream):
            yield lambda: cuda._sleep(1_000_000_000), stream.query

    @contextmanager
    def counting_allocations(self):
        def total():
            return self.module.cuda.memory_stats()["allocation.all.allocated"]

        before = total()
        yield lambda: total() - before


@pytest.fixture(params=[Cupy, Torch])
def arrays(request, gpu):
    return request.param()


KERNEL = np.random.default_rng(3).random((2, 5, 4)) / 20


def inside(shape):
    return np.random.default_rng(4).random(shape) > 0.3


FILTERS = {
    "mean": lambda image, **more: voxfilt.mean(image, (1, 3, 2), **more),
    "std": lambda image, **more: voxfilt.std(image, (1, 3, 2), **more),
    "median": lambda image, **more: voxfilt.median(image, (1, 3, 2), **more),
    "gaussian": lambda image, **more: voxfilt.gaussian(image, (0.6, 1.7, 1), **more),
    "direct": lambda image, **more: voxfilt.convolve(image, KERNEL, **more),
    "fft": lambda image, **more: voxfilt.convolve(
        image, KERNEL, shape="full", method="fft", **more
    ),
    "ncc": lambda image, **more: voxfilt.ncc(image, KERNEL, **more),
    "masked": lambda image, **more: voxfilt.closing(
        image, (1, 1, 2), window="ball", mask=inside(image.shape), outside=5, **more
    ),
    "chain": voxfilt.Chain().median((0, 1, 1)).gaussian((1, 0.5, 2)).std(1),
}


def assert_as_on_cpu(arrays, name, result, image):
    assert arrays.is_on_gpu(result)
    expected = FILTERS[name](image, backend="cpu")
    result = arrays.download(result)
    assert result.dtype == expected.dtype
    assert_close(
        result, expected, {"median": 0, "masked": 0, "ncc": 4e-5}.get(name, 2e-5 * 120)
    )


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", TYPES)
def test_no_voxel_leaves_the_gpu(rng, arrays, name, dtype):
    image = noise(rng, dtype=dtype)
    result = FILTERS[name](arrays.upload(image))
    report = voxfilt.last_report()
    assert report.backend == "cuda"
    assert report.bytes_uploaded == report.bytes_downloaded == 0
    assert_as_on_cpu(arrays, name, result, image)


VIEWS = {
    "window": lambda a: a[1:, 3:, 1:-2],
    "stepped": lambda a: a[::2, 1::2, ::3],
    "turned": lambda a: a.swapaxes(0, 2),
    "reversed": lambda a: a[::-1, :, ::-1],
}


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("view", VIEWS)
def test_views_are_read_and_written_in_place(rng, arrays, name, view):
    if view == "reversed" and isinstance(arrays, Torch):
        view = "stepped"  # PyTorch has no negative strides.
    cut, image = VIEWS[view], noise(rng, (12, 20, 33))
    result = FILTERS[name](cut(arrays.upload(image)))
    assert_as_on_cpu(arrays, name, result, cut(image))
    if result.shape == cut(image).shape:
        canvas = arrays.upload(np.full_like(image, -1))
        FILTERS[name](arrays.upload(cut(image).copy()), out=cut(canvas))
        assert_as_on_cpu(arrays, name, cut(canvas), cut(image))
        assert int((canvas != -1).sum()) == cut(image).size


def test_a_batch_of_channels_is_filtered(rng, arrays):
    image = noise(rng, (2, 3, 9, 14, 23))
    results = voxfilt.local_stats(arrays.upload(image), (1, 3, 2), axes=(2, 3, 4))
    expected = voxfilt.local_stats(image, (0, 0, 1, 3, 2), backend="cpu")
    for result, each in zip(results, expected, strict=True):
        assert_close(arrays.download(result), each, 2e-5 * 120)


@pytest.mark.parametrize("layout", LAYOUTS_OF_BATCHES)
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "float64"])
def test_any_batch_is_one_run_with_no_copy(rng, arrays, layout, dtype):
    shape, axes = LAYOUTS_OF_BATCHES[layout]
    image = noise(rng, shape, dtype)
    there, kernel = arrays.upload(image), rng.random([3] * len(axes)) / 20
    for function, second in [
        (voxfilt.median, 1),
        (voxfilt.mean, 2),
        (voxfilt.std, 2),
        (voxfilt.gaussian, 1.3),
        (voxfilt.convolve, kernel),
    ]:
        expected = function(image, second, axes=axes, backend="cpu")
        counted, runs = count_runs(function, there, second, axes=axes)
        assert runs == 1
        # The second of these is a repeat.
        for result in (counted, *[function(there, second, axes=axes) for _ in "12"]):
            assert arrays.is_on_gpu(result)
            result = arrays.download(result)
            assert (result.dtype, result.strides) == (expected.dtype, expected.strides)
            assert_close(
                result, expected, 0 if function is voxfilt.median else 2e-5 * 120
            )
        assert voxfilt.last_report().bytes_uploaded == 0


def test_halves_are_read_and_written_where_they_lie(rng, arrays):
    image = noise(rng, (40, 50, 60), "float16")
    there, out = arrays.upload(image), arrays.upload(np.zeros_like(image))
    with arrays.counting_allocations() as count:
        voxfilt.median(there, 1, out=out)
        assert count() == 0
    np.testing.assert_array_equal(
        arrays.download(out), voxfilt.median(image, 1, backend="cpu"), strict=True
    )


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize("dtype", ["bool", "float32"])
def test_a_mask_on_the_gpu_is_read_there_without_a_wait(rng, arrays, method, dtype):
    image, mask = noise(rng), (noise(rng) > 30).astype(dtype)
    with arrays.busy_stream() as (hold_up, is_idle):
        there, source, late = map(arrays.upload, (image, mask, mask))
        # Loading a kernel and allocating may wait for the GPU, so they come first.
        late[...] = arrays.upload(np.ones_like(mask))
        out = voxfilt.ncc(there, KERNEL, mask=late, method=method)
        hold_up()
        late[...] = source
        voxfilt.ncc(there, KERNEL, mask=late, method=method, out=out)
        # The FFT's passes depend on a tally that the host reads.
        assert method == "fft" or not is_idle()
        expected = voxfilt.ncc(image, KERNEL, mask=mask, backend="cpu")
        assert_close(arrays.download(out), expected, 4e-5)


@pytest.mark.parametrize("fraction", [0, 0.7])
def test_a_mask_follows_its_image_to_either_memory(rng, arrays, fraction):
    image, mask, template = (
        noise(rng, (20, 23, 3)),
        noise(rng, (20, 23)) - 30,
        KERNEL[0],
    )
    how = {"min_overlap": fraction, "shape": "same"}
    clean = voxfilt.median(image, 1, axes=(0, 1), backend="cpu")
    expected = voxfilt.ncc(
        clean, template, mask=mask, **how, axes=(0, 1), backend="cpu"
    )
    for each in (mask, arrays.upload(mask)):
        chain = voxfilt.Chain().median(1).ncc(template, mask=each, **how)
        for result in (
            voxfilt.ncc(arrays.upload(clean), template, mask=each, **how, axes=(0, 1)),
            chain(arrays.upload(image), axes=(0, 1)),
        ):
            assert_close(arrays.download(result), expected, 4e-5)
        assert_close(chain(image, axes=(0, 1)), expected, 4e-5)


@pytest.mark.parametrize("name", FILTERS)
def test_work_is_queued_on_the_current_stream(rng, arrays, name):
    image = noise(rng)
    with arrays.busy_stream() as (hold_up, is_idle):
        source, late = arrays.upload(image), arrays.upload(image * 0)
        # Loading a kernel and allocating may wait for the GPU, so they come first.
        late[...] = source * 0
        out = FILTERS[name](late)
        hold_up()
        late[...] = source
        FILTERS[name](late, out=out)
        assert not is_idle()
        # A plan that is dropped must outlast its queued work.
        voxfilt.trim()
        assert_as_on_cpu(arrays, name, out, image)


def test_templates_and_peaks_may_be_on_the_gpu(rng, arrays):
    image = arrays.upload(noise(rng, (40, 50)))
    scores, peaks = voxfilt.ncc(image, image[7:16, 21:32], peaks=2)
    assert all(map(arrays.is_on_gpu, [scores, *peaks]))
    assert_close(arrays.download(peaks.position)[0], np.array([7, 21]), 0.2)


def test_tracking_reads_device_images(rng, arrays):
    image = speckle(rng, (90, 120))
    frames = np.stack([shifted(image, (1.3, -2.6))] * 2)
    tracks = voxfilt.track(
        arrays.upload(image), arrays.upload(frames), grid=9, search=4, field=True
    )
    assert arrays.is_on_gpu(tracks.displacement) and arrays.is_on_gpu(tracks.field)
    assert abs(arrays.download(tracks.displacement) - (1.3, -2.6)).max() < 0.01


def test_wrong_places_are_named(rng, arrays):
    image = noise(rng)
    there = arrays.upload(image)
    with pytest.raises(TypeError, match="out is a NumPy array"):
        voxfilt.mean(there, 1, out=image)
    with pytest.raises(ValueError, match="overlap"):
        voxfilt.mean(there, 1, out=there)
    with pytest.raises(ValueError, match="(?i)cpu"):
        voxfilt.mean(there, 1, backend="cpu")
    with pytest.raises(TypeError, match="complex64"):
        voxfilt.mean(arrays.upload(image.astype(np.complex64)), 1)


@pytest.mark.parametrize("case", MORE_TYPES)
def test_more_types_are_converted_on_the_gpu(rng, arrays, case):
    image = of_more_type(rng, case)
    there = arrays.upload(image)
    out = arrays.upload(np.zeros_like(image))
    for result in (voxfilt.median(there, 1), voxfilt.median(there, 1, out=out)):
        assert arrays.is_on_gpu(result) and voxfilt.last_report().bytes_uploaded == 0
        np.testing.assert_array_equal(
            arrays.download(result), voxfilt.median(image, 1), strict=True
        )
    patch = np.s_[2:5, 3:8, 4:11]
    mask = image[::-1].copy()
    scores = voxfilt.ncc(there, there[patch], mask=arrays.upload(mask))
    expected = voxfilt.ncc(image, image[patch], mask=mask, backend="cpu")
    assert_close(arrays.download(scores), expected, 4e-5)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_inexact_integers_on_the_gpu_are_refused(arrays, dtype):
    for odd in (2**53 + 1, np.iinfo(dtype).max):
        with pytest.raises(ValueError, match="exactly"):
            voxfilt.median(arrays.upload(np.array([0, odd, 2**60], dtype)), 1)


def test_a_subclass_on_the_gpu_keeps_its_class(rng, arrays):
    class Tagged(arrays.kind):
        pass

    plain = arrays.upload(noise(rng))
    is_torch = isinstance(arrays, Torch)
    image = plain.as_subclass(Tagged) if is_torch else plain.view(type=Tagged)
    image.patient, image.affine = "phantom", np.diag([2.0, 3, 4, 1])
    result = voxfilt.convolve(image, np.ones((3, 5, 7)), shape="valid")
    assert type(result) is Tagged and arrays.is_on_gpu(result)
    assert result.patient == "phantom" and result.affine[:3, 3].tolist() == [2, 6, 12]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_bfloat16_tensors(rng, device, request):
    torch = library("torch")
    if device == "cuda":
        request.getfixturevalue("gpu")
    image = torch.from_numpy(speckle(rng, (50, 60))).to(device, torch.bfloat16)
    wide = image.float()
    for result in (
        voxfilt.median(image, 2),
        voxfilt.median(image, 2, out=torch.empty_like(image)),
    ):
        assert result.dtype == torch.bfloat16
        assert torch.equal(result.float(), voxfilt.median(wide, 2))
    blurred = voxfilt.gaussian(image, 1.5)
    assert blurred.dtype == torch.float32
    assert (
        blurred - voxfilt.gaussian(wide, 1.5)
    ).abs().max() <= 4e-6 * wide.abs().max()
    assert torch.equal(
        voxfilt.median(wide, 2, output_type=torch.bfloat16), voxfilt.median(image, 2)
    )
    _, peaks = voxfilt.ncc(image, image[7:16, 21:32], mask=image, peaks=1)
    assert peaks.position.round().tolist() == [[7, 21]]
    scores = voxfilt.ncc(image, image[:5, :6], mask=image)
    assert torch.equal(scores, voxfilt.ncc(wide, wide[:5, :6], mask=wide))
    tracks = voxfilt.track(image, image.roll(1, 1), grid=9, radius=6, search=2)
    assert_close(tracks.displacement[0].cpu().numpy(), np.array([0, 1]), 1e-3)


@pytest.mark.parametrize("case", MORE_TYPES)
def test_more_types_of_host_tensors(rng, case):
    image = of_more_type(rng, case)
    result = voxfilt.median(library("torch").from_numpy(image), 1)
    np.testing.assert_array_equal(result.numpy(), voxfilt.median(image, 1), strict=True)


def test_host_tensors_stay_on_the_host(rng, backend):
    torch = library("torch")
    image = noise(rng)
    tensor = torch.from_numpy(image).permute(2, 0, 1)
    result = voxfilt.median(tensor, (2, 1, 3), backend=backend)
    assert result.is_cpu and result.stride() == tensor.stride()
    expected = voxfilt.median(image, (1, 3, 2)).transpose(2, 0, 1)
    np.testing.assert_array_equal(result.numpy(), expected)
    with pytest.raises(ValueError, match="detach"):
        voxfilt.mean(tensor.requires_grad_(), 1)
    with pytest.raises(ValueError, match=r"axes=\(1, 2\)"):
        voxfilt.median(torch.zeros(3, 20, 30), 1)
    with torch.no_grad():
        assert type(voxfilt.mean(torch.nn.Parameter(tensor), 1)) is torch.Tensor
